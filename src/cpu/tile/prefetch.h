/* Prefetching the next rows while an inner loop computes. A tile's rows are too short and too far
 * apart for the hardware prefetcher, so without this the loop would wait for memory at each row. */
#ifndef SFU_CPU_TILE_PREFETCH_H
#define SFU_CPU_TILE_PREFETCH_H

#include <stddef.h>

#define SFU_MAX_PREFETCH_ROWS 4
#define SFU_CACHE_LINE 64

/* A good number of samples to prefetch at a time: one cache line of the smallest. */
enum { SFU_PREFETCH_SAMPLES = SFU_CACHE_LINE };

typedef struct sfu_prefetch {
    int count;
    struct {
        const char *start;
        size_t stride; /* bytes for each sample that the loop computes */
    } rows[SFU_MAX_PREFETCH_ROWS];
} sfu_prefetch;

/* Prefetches what corresponds to the loop's samples [at, at + samples). `prefetch` may be NULL. */
static inline __attribute__((always_inline)) void sfu_prefetch_samples(const sfu_prefetch *prefetch,
                                                                       size_t at, size_t samples) {
    for (int i = 0; prefetch && i < prefetch->count; i++) {
        size_t stride = prefetch->rows[i].stride, byte = 0;
        do
            __builtin_prefetch(prefetch->rows[i].start + at * stride + byte);
        while ((byte += SFU_CACHE_LINE) < samples * stride);
    }
}

/* Consecutive rows of an image, for a loop that takes several at once. */
typedef struct sfu_prefetch_block {
    const char *start;
    size_t stride;   /* bytes for each sample that the loop computes; 0 to prefetch nothing */
    ptrdiff_t pitch; /* bytes from one row to the next */
} sfu_prefetch_block;

static inline __attribute__((always_inline)) void
sfu_prefetch_rows(sfu_prefetch_block block, int rows, size_t at, size_t samples) {
    for (size_t byte = 0; byte < samples * block.stride; byte += SFU_CACHE_LINE)
        for (int i = 0; i < rows; i++)
            __builtin_prefetch(block.start + at * block.stride + byte + i * block.pitch);
}

#endif
