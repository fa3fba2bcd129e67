/* Masks: stretching one over an image, and finding where one has any effect. */
#ifndef SFU_PREPARE_MASK_H
#define SFU_PREPARE_MASK_H

#include "base/view.h"

/* The smallest part of `rect` outside which a mask is 0, if it is in host memory. */
sfu_rect sfu_mask_bounds(const sfu_view *mask, sfu_rect rect);

/* sfu_mask_resize, for arguments that have been checked. */
sfu_status sfu_mask_stretch(const sfu_image *mask, sfu_size size, sfu_point origin,
                            const sfu_image *resized, sfu_error *error);

#endif
