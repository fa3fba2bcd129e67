/* From a depth map or a matte as it was measured to each pixel's share of the blur radius, in host
 * memory. */
#ifndef SFU_PREPARE_DEPTH_H
#define SFU_PREPARE_DEPTH_H

#include "base/pool.h"
#include "sfumato.h"

/* The built-in maps: the bottom is near, or the centre is. */
typedef enum sfu_ramp { SFU_RAMP_NONE, SFU_RAMP_TILT, SFU_RAMP_RADIAL } sfu_ramp;

/* The parameters are resolved, and the images are checked. The results have the image's size and
 * overlap nothing. */
typedef struct sfu_depth_task {
    const sfu_defocus_params *params;
    double radius;
    const sfu_image *image;

    /* Each may be left out, but not all. A depth map and a ramp exclude each other. */
    const sfu_image *depth, *matte;
    sfu_ramp ramp;

    const sfu_image *shares;  /* gets floats from -1 (far) through 0 (in focus) to 1 (near) */
    const sfu_image *outline; /* optional without a matte; gets the matte of ops/layers.h */
    const sfu_image *used;    /* optional; gets the depths from 0 to 1 */
    sfu_summary *summary;
    sfu_pool *pool;
} sfu_depth_task;

sfu_status sfu_depth_shares(const sfu_depth_task *task, sfu_error *error);

#endif
