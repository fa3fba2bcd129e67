/* Runs stages on a volume, one slice of the output at a time: the median, and morphology.
 *
 * A stage whose footprint spans slices gets all of them in its job. Each stage's results are kept
 * in a ring of slices for as long as a later stage reads them, so none is computed twice, and
 * memory follows the window's depth. On a GPU the rings lie in its memory, and a source in host
 * memory is uploaded into one. */
#ifndef SFU_ENGINE_SLICE_STAGES_H
#define SFU_ENGINE_SLICE_STAGES_H

#include "engine/reach.h"
#include "engine/volume.h"

/* The source's slices that these of the output need. Under wrap they may lie past an end. */
sfu_interval sfu_slice_stages_reach(const sfu_stages *stages, sfu_interval output);

/* The job's destination does not overlap its source. */
sfu_status sfu_slice_stages_run(sfu_device *device, const sfu_stages *stages,
                                const sfu_slab_job *job, sfu_error *error);

#endif
