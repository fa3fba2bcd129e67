/* Prefetching for a row that takes several short passes. Memory should be busy during all of them,
 * so each pass prefetches a share of the next rows, and leaves the rest to those that follow. */
#ifndef SFU_CPU_MORPHOLOGY_PACED_PREFETCH_H
#define SFU_CPU_MORPHOLOGY_PACED_PREFETCH_H

#include "cpu/tile/prefetch.h"

/* A pass works on this many vectors at a time, which is called a chunk. */
enum { SFU_CHUNK_VECTORS = 8 };

/* Work is counted in loads and stores of a whole chunk. */
typedef struct sfu_paced_prefetch {
    int count;
    const char *rows[SFU_MAX_PREFETCH_ROWS];
    size_t bytes, done; /* of each row */
    size_t pace;        /* bytes of each row for SFU_PACE_UNIT of work */
    size_t work;        /* of all passes so far */
} sfu_paced_prefetch;

enum { SFU_PACE_UNIT = 256 };

/* Call once for each chunk. */
static inline __attribute__((always_inline)) void sfu_prefetch_share(sfu_paced_prefetch *paced,
                                                                     int work) {
    paced->work += (size_t)work;
    size_t due = paced->work * paced->pace / SFU_PACE_UNIT, at = paced->done;
    for (; at < due && at < paced->bytes; at += SFU_CACHE_LINE)
        for (int i = 0; i < paced->count; i++)
            __builtin_prefetch(paced->rows[i] + at);
    paced->done = at;
}

#endif
