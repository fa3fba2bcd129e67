/* The choice among four squares of whole numbers, where doubles find it too close to call. */
#ifndef SFU_CPU_KUWAHARA_EXACT_CHOICE_H
#define SFU_CPU_KUWAHARA_EXACT_CHOICE_H

#include "cpu/kuwahara/squares_doubles_simd.h"

/* Writes pixel x of `means`. */
void sfu_choose_exactly(const sfu_square_planes *planes, const sfu_double_squares four[4],
                        double *means, int32_t x);

#endif
