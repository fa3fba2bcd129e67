/* Converts between RGBA bytes with straight alpha and four planes of floats, in one pass. The bits
 * are those that the loops of sample_simd.h give in several. Exactly `count` pixels are touched,
 * except that planes may be read one vector further. */
#ifndef SFU_CPU_TILE_RGBA_SIMD_H
#define SFU_CPU_TILE_RGBA_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"

enum { SFU_RGBA = 4, SFU_RGBA_ALPHA = 3 };

/* `count` is at least this. */
#define SFU_LEAST_RGBA_PIXELS (SFU_MAX_VECTOR_BYTES / 4)

typedef struct sfu_rgba_planes {
    float *planes[SFU_RGBA];
    int slots[SFU_RGBA]; /* where each lies in a pixel */
} sfu_rgba_planes;

typedef struct sfu_rgba_kernels {
    /* Alpha runs from 0 to 1, and the colours are multiplied by it. */
    void (*premultiply)(const sfu_rgba_planes *to, const void *pixels, size_t count);

    /* A colour is gain * plane / divisor, or 0 where alpha rounds to 0. */
    void (*unpremultiply)(void *pixels, const sfu_rgba_planes *from, const float *divisors,
                          float gain, size_t count);
} sfu_rgba_kernels;

SFU_DECLARE_KERNELS(rgba)

#endif
