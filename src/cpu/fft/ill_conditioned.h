/* Outputs that will be divided by so small a sum, of alpha, of valid samples or of the weights
 * inside the image, that a transform's noise would show. */
#ifndef SFU_CPU_FFT_ILL_CONDITIONED_H
#define SFU_CPU_FFT_ILL_CONDITIONED_H

#include "cpu/fft/worker.h"

/* Whether the precision in use will do for the renormalize border in this tile. */
bool sfu_fft_trusts_border(const sfu_fft_worker *worker);

/* Whether it will do for dividing by a plane whose results are in `samples`, but for a few outputs
 * that can be settled. */
bool sfu_fft_trusts_divisor(const sfu_fft_worker *worker, int plane);

/* Given all results in `samples`, sums the doubtful ones again tap by tap, in double precision. */
void sfu_fft_settle_doubts(sfu_fft_worker *worker);

#endif
