/* Choosing the layers of a defocus, and drawing the aperture for each. */
#ifndef SFU_FILTERS_DEFOCUS_LAYERS_H
#define SFU_FILTERS_DEFOCUS_LAYERS_H

#include "filters/filter.h"

/* Gives `operation` a window of layers, for a positive radius. */
sfu_status sfu_layers_build(const sfu_params *params, double radius, sfu_operation *operation,
                            sfu_error *error);

#endif
