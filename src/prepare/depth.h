/* From a depth map as it was measured to each pixel's share of the blur radius, in host memory. */
#ifndef SFU_PREPARE_DEPTH_H
#define SFU_PREPARE_DEPTH_H

#include "base/pool.h"
#include "sfumato.h"

/* Fills `shares` with floats from -1 (far) through 0 (in focus) to 1 (near). It has the image's
 * size and overlaps nothing. The parameters are resolved, and the images are checked. */
sfu_status sfu_depth_shares(const sfu_defocus_params *params, double radius, const sfu_image *image,
                            const sfu_image *depth, const sfu_image *shares, sfu_pool *pool,
                            sfu_error *error);

#endif
