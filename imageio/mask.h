/* What a picture selects when it is given as a mask. The first rule that applies decides:
 *
 *   1. If its alpha varies, the alpha selects.
 *   2. If it is in colour it holds labels, and all that is not black is selected.
 *   3. Otherwise its grey selects.
 *
 * A constant alpha multiplies the last two. Integers with nothing above 1 are boolean. */
#ifndef IO_MASK_H
#define IO_MASK_H

#include <stdbool.h>

#include <sfumato.h>

/* What has been seen of a mask. Start it zeroed, and keep it for all frames of a clip, so that a
 * frame that happens to be blank or opaque is read like those before it. */
typedef struct io_mask_traits {
    bool alpha_varies, is_above_one;
    double brightest, largest_tint; /* a tint is a pixel's largest colour less its least */
    double label_noise; /* for the caller to set: labels up to this share of white count as black */
} io_mask_traits;

/* Turns a packed picture of one or three colours, and perhaps alpha, into one channel in place. */
bool io_mask_from_picture(sfu_image *picture, io_mask_traits *traits, sfu_error *error);

#endif
