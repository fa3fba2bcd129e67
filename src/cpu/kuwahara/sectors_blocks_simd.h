/* The inner loops of sectors.c for wide windows, whose taps are the blocks of ops/sector.h. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_BLOCKS_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_BLOCKS_SIMD_H

#include "cpu/kuwahara/sectors_simd.h"

/* A row of blocks starts with the planes of a row of pixels, which hold the blocks' means and their
 * numbers of valid pixels. The contrast follows, and then the variances. */
static inline int sfu_contrast_plane(int channels) {
    return channels + 2;
}

static inline int sfu_variance_plane(int channels, int plane) {
    return channels + 3 + plane;
}

typedef struct sfu_block_level {
    void *planes;
    ptrdiff_t stride, row_stride; /* in samples */
} sfu_block_level;

/* The size of a leaf, which is a block that serves as a tap. */
#define SFU_LEAF_REALS(planes) (3 + 2 * (ptrdiff_t)(planes))

typedef struct sfu_pyramid {
    sfu_size size; /* of level 0, which is the pixels */
    int top;
    double contrast_scale;
    sfu_block_level levels[SFU_MAX_BLOCK_LEVEL + 1];

    /* Scratch for one cell: lists of blocks, the leaves, and a vector for each
     * plane's origin. */
    sfu_point *lists[3];
    void *leaves, *origins;
} sfu_pyramid;

typedef struct sfu_sector_blocks_kernels {
    /* Makes the levels above the pixels. */
    void (*build)(const sfu_sector_strip *strip, const sfu_pyramid *pyramid);

    /* Blends a row of cells that is `count` pixels long, and starts at `corner` of the pyramid. It
     * is several strips high. In the pixels, the tensor and the result, each strip's planes follow
     * those of the strip above. */
    void (*blend)(const sfu_sector_strip *strip, const sfu_pyramid *pyramid, sfu_point corner,
                  void *result, int32_t count);
} sfu_sector_blocks_kernels;

SFU_DECLARE_REAL_KERNELS(sector_blocks)

#endif
