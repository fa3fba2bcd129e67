/* CUDA's built-in names, for compiling its prelude and the kernels as host C. */
#ifndef TESTS_GPU_MOCK_DRIVER_CUDA_HOST_H
#define TESTS_GPU_MOCK_DRIVER_CUDA_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <tgmath.h>
#undef I
#undef complex

#include "blocks.h"

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __shared__
#define __grid_constant__
#define __launch_bounds__(threads, blocks)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define __powf powf
#define __fdividef(a, b) ((a) / (b))
#define __syncthreads() mock_barrier(__LINE__)

/* The prelude's array becomes a pointer to one, so that each launch gets just what it asks for. */
#define shared_bytes (*mock_shared)

static inline unsigned atomicAdd(unsigned *address, unsigned value) {
    *address += value;
    return *address - value;
}

static inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

static inline unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((unsigned long long)a * b >> 32);
}

static inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned long long)((unsigned __int128)a * b >> 64);
}

#define REINTERPRET(name, from, to)                                                                \
    static inline to name(from value) {                                                            \
        to result;                                                                                 \
        memcpy(&result, &value, sizeof result);                                                    \
        return result;                                                                             \
    }
REINTERPRET(__uint_as_float, unsigned, float)
REINTERPRET(__float_as_uint, float, unsigned)
REINTERPRET(__double_as_longlong, double, long long)

#endif
