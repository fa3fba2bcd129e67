/* Fetching the next rows while a kernel computes. A tile's rows are too short and too far apart for
 * the processor to do that by itself, so without it memory and arithmetic take turns. */
#ifndef SFU_CPU_TILE_PREFETCH_H
#define SFU_CPU_TILE_PREFETCH_H

#include <stddef.h>

#define SFU_MAX_AHEAD 4

/* A cache line of the smallest samples: a good stretch to fetch at a time. */
enum { FETCH_SAMPLES = 64 };

typedef struct sfu_ahead {
    int count;
    struct {
        const char *start;
        size_t stride; /* bytes for each sample that the kernel computes */
    } rows[SFU_MAX_AHEAD];
} sfu_ahead;

/* Part `part` of the rows, for work that is done in `parts` passes. */
static inline sfu_ahead sfu_ahead_share(const sfu_ahead *ahead, int part, int parts) {
    sfu_ahead share = {0};
    for (int i = part; ahead && i < ahead->count; i += parts)
        share.rows[share.count++] = ahead->rows[i];
    return share;
}

/* For samples [at, at + samples). `ahead` may be NULL. */
static inline __attribute__((always_inline)) void sfu_fetch_ahead(const sfu_ahead *ahead, size_t at,
                                                                  size_t samples) {
    for (int i = 0; ahead && i < ahead->count; i++) {
        size_t stride = ahead->rows[i].stride, byte = 0;
        do
            __builtin_prefetch(ahead->rows[i].start + at * stride + byte);
        while ((byte += 64) < samples * stride);
    }
}

#endif
