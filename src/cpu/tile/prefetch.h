/* Fetching the next rows while a kernel computes. A tile's rows are too short and too far apart for
 * the processor to do that by itself, so without it memory and arithmetic take turns. */
#ifndef SFU_CPU_TILE_PREFETCH_H
#define SFU_CPU_TILE_PREFETCH_H

#include <stddef.h>

#define SFU_MAX_PREFETCH_ROWS 4

/* A cache line of the smallest samples: a good stretch to fetch at a time. */
enum { SFU_PREFETCH_SAMPLES = 64 };

typedef struct sfu_prefetch {
    int count;
    struct {
        const char *start;
        size_t stride; /* bytes for each sample that the kernel computes */
    } rows[SFU_MAX_PREFETCH_ROWS];
} sfu_prefetch;

/* Part `part` of the rows, for work that is done in `parts` passes. */
static inline sfu_prefetch sfu_prefetch_share(const sfu_prefetch *prefetch, int part, int parts) {
    sfu_prefetch share = {0};
    for (int i = part; prefetch && i < prefetch->count; i += parts)
        share.rows[share.count++] = prefetch->rows[i];
    return share;
}

/* For samples [at, at + samples). `prefetch` may be NULL. */
static inline __attribute__((always_inline)) void sfu_prefetch_samples(const sfu_prefetch *prefetch,
                                                                       size_t at, size_t samples) {
    for (int i = 0; prefetch && i < prefetch->count; i++) {
        size_t stride = prefetch->rows[i].stride, byte = 0;
        do
            __builtin_prefetch(prefetch->rows[i].start + at * stride + byte);
        while ((byte += 64) < samples * stride);
    }
}

#endif
