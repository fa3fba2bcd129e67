/* Writing 8-bit sums straight to the destination wherever they only need rounding. */
#ifndef SFU_CPU_CONVOLVE_BYTES_H
#define SFU_CPU_CONVOLVE_BYTES_H

#include "cpu/tile/planes.h"

/* Makes the sums of one plane along part of a row: rounded to bytes, or as floats. */
typedef void sfu_sum_maker(const void *worker, int plane, sfu_span part, bool bytes, void *to);

/* `buffers` has a row of floats for each plane. */
void sfu_write_bytes(const sfu_planes *planes, sfu_span span, void *const buffers[],
                     sfu_sum_maker *make, const void *worker);

#endif
