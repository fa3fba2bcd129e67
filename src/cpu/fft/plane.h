/* Filtering one plane of a tile so that no sample disturbs an output that does not weigh it. */
#ifndef SFU_CPU_FFT_PLANE_H
#define SFU_CPU_FFT_PLANE_H

#include "cpu/fft/worker.h"

/* Replaces the plane's samples with their correlation with the piece in hand, and raises its peak.
 * In single precision it may refuse, and spoils the samples all the same. */
bool sfu_fft_filter_plane(sfu_fft_worker *worker, int plane);

/* For finite doubles whose magnitudes span too much for one transform. An output is exactly 0 if it
 * weighs only zeros. Any other is at least `least`, which is negative if products may cancel. */
void sfu_fft_filter_in_strata(sfu_fft_worker *worker, int plane, sfu_survey survey, double least);

#endif
