/* The stages that find the gains of a lens's highlights, which ops/highlights.h defines. */
#ifndef SFU_FILTERS_HIGHLIGHTS_H
#define SFU_FILTERS_HIGHLIGHTS_H

#include "filters/filter.h"

/* Appends the last stage of bokeh or defocus, which reads the source and the filter's `input_count`
 * other inputs. If the lens has highlights, the stages for their gains come before it. The first
 * input, if there is one, is the depth map. The caller gives the stage a window. */
sfu_status sfu_add_lens_stage(const sfu_bokeh_params *lens, double radius, int input_count,
                              sfu_stages *stages, sfu_stage **added, sfu_error *error);

#endif
