/* Ill-conditioned outputs: those that will be divided by so small a sum that a transform's noise
 * would show. The sum is of alpha, of a mask, of valid samples, or of the weights inside the image.
 * They are found, and recomputed tap by tap.
 *
 * `flags` has a byte for each output, and the layout's `step.width` bytes to a row. */
#ifndef SFU_CPU_FFT_ILL_CONDITIONED_H
#define SFU_CPU_FFT_ILL_CONDITIONED_H

#include "cpu/fft/plane.h"

/* Whether the renormalize border leaves any output too little weight. `flags` may be NULL. */
bool sfu_fft_flag_cut_windows(const sfu_fft_correlator *correlator, uint8_t *flags);

/* Counts the divisors in a filtered plane that are too small, and stops soon after `most`. `flags`
 * may be NULL. */
int64_t sfu_fft_flag_small_divisors(const sfu_fft_correlator *correlator,
                                    const sfu_fft_plane *plane, int64_t most, uint8_t *flags);

/* Correlates the plane's samples, which are doubles, with the current piece at each flagged output.
 * The first piece replaces what `results` holds there, and later ones add to it. `results` has the
 * precision and the pitch of `made_by`. */
void sfu_fft_recompute(const sfu_fft_correlator *correlator, const sfu_fft_plane *plane,
                       const uint8_t *flags, const sfu_fft_transform *made_by, void *results);

#endif
