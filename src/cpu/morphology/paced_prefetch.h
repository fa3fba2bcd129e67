/* Prefetching for a row that takes several short passes. Memory should be busy during all of them,
 * so each pass prefetches a share of the next rows, and leaves the rest to those that follow. */
#ifndef SFU_CPU_MORPHOLOGY_PACED_PREFETCH_H
#define SFU_CPU_MORPHOLOGY_PACED_PREFETCH_H

#include "cpu/tile/prefetch.h"

/* A pass works on this many vectors at a time, which is called a chunk. */
enum { SFU_CHUNK_VECTORS = 8 };

typedef struct sfu_paced_prefetch {
    const char *source, *destination;
    size_t bytes;       /* of each row */
    size_t stride;      /* the share of them for each chunk */
    size_t chunks_done; /* by all passes so far */
} sfu_paced_prefetch;

/* Call once for each chunk. The rows go to the second-level cache, as the passes fill the first. */
static inline __attribute__((always_inline)) void sfu_prefetch_share(sfu_paced_prefetch *paced) {
    size_t start = paced->chunks_done++ * paced->stride;
    for (size_t at = start; start < paced->bytes && at < start + paced->stride;
         at += SFU_CACHE_LINE) {
        __builtin_prefetch(paced->source + at, 0, 2);
        __builtin_prefetch(paced->destination + at, 0, 2);
    }
}

#endif
