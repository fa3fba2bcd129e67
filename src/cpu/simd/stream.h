/* Non-temporal stores, which write to memory without first reading it into the cache. Only x86 has
 * them here; elsewhere they are plain stores. cpu/tile/streaming.h says when they pay. */
#ifndef SFU_CPU_SIMD_STREAM_H
#define SFU_CPU_SIMD_STREAM_H

#include "cpu/simd/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

INLINE bool can_stream(const void *to) {
    return (uintptr_t)to % BLOCK == 0;
}

/* The vector goes in blocks, since rows are seldom aligned to more than that. The processor
 * combines them into whole cache lines. */
INLINE void stream_u8(void *to, vu8 value) {
#if defined(__x86_64__)
    union {
        vu8 whole;
        __m128i blocks[SIMD_BYTES / BLOCK];
    } parts = {value};
    UNROLLED(i, SIMD_BYTES / BLOCK) _mm_stream_si128((__m128i *)to + i, parts.blocks[i]);
#else
    store_u8(to, value);
#endif
}

/* Other threads see a thread's non-temporal stores only after this. */
static inline void fence_streams(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

#endif
