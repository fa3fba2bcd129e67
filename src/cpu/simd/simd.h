/* Vectors at the native width of the instruction set that this file is compiled for. Arithmetic
 * uses the compiler's vector operators; the set's own header adds what those do badly. */
#ifndef SFU_CPU_SIMD_SIMD_H
#define SFU_CPU_SIMD_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cpu/simd/isa.h"

/* UNROLL stands before a loop whose count is a constant once it is inlined. A sanitizer would take
 * minutes to instrument all the copies that these two make. */
#if defined(SFU_SANITIZED)
#define INLINE static inline
#define UNROLL
#define UNROLL_LONG
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#define UNROLL_LONG UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_LONG _Pragma("GCC unroll 64")
#endif

/* Such a loop, from 0. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define UNROLLED(i, count) UNROLL for (int i = 0; i < (count); i++)

/* For a loop that needs all the registers, which a large caller would leave it short of. */
#define OUT_OF_LINE static __attribute__((noinline))

/* Steps `at` through a length of at least one chunk. The last chunk overlaps the one before, so the
 * loop's output must not be its input. */
#define EACH_CHUNK(at, length, chunk)                                                              \
    for (size_t next_ = 0, (at) = 0;                                                               \
         next_<(length); next_ += (chunk), (at) = next_ + (chunk)>(length) ? (length) - (chunk)    \
                                                                           : next_)

/* Makes loads use this address as it is: with an index, a fused load and fma takes two slots. */
#define KEEP_ADDRESS(pointer) __asm__("" : "+r"(pointer))

/* Stops the compiler from loading a vector again, or from regrouping the sums around it. */
#if SFU_GENERIC_VECTOR_BYTES > 16 /* such vectors fit no register */
#define KEEP_IN_REGISTER(vector) (void)(vector)
#elif defined(__x86_64__)
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#elif defined(__aarch64__)
#define KEEP_IN_REGISTER(vector) __asm__("" : "+w"(vector))
#else
#define KEEP_IN_REGISTER(vector) (void)(vector)
#endif

#define SIMD_PASTE_(a, b, c, d, e) a##b##c##d##e
#define SIMD_PASTE(a, b, c, d, e) SIMD_PASTE_(a, b, c, d, e)

/* A file whose data would not fill wider vectors defines SIMD_AT_MOST_32_BYTES first. */
#define SIMD_NATIVE_BYTES SIMD_PASTE(SFU_VECTOR_BYTES_, SIMD_ISA, , , )
#if defined(SIMD_AT_MOST_32_BYTES) && SIMD_NATIVE_BYTES > 32
#define SIMD_BYTES 32
#else
#define SIMD_BYTES SIMD_NATIVE_BYTES
#endif
_Static_assert(SIMD_BYTES <= SFU_MAX_VECTOR_BYTES, "scratch allows for the widest vector");

enum { LANES8 = SIMD_BYTES, LANES16 = LANES8 / 2, LANES32 = LANES8 / 4, LANES64 = LANES8 / 8 };

/* Defines the type vNAME, with load_NAME and store_NAME, which need no alignment, and splat_NAME,
 * and select_NAME(mask, where_set, elsewhere), whose mask comes from a comparison. */
#define SIMD_TYPE(name, scalar, mask)                                                              \
    typedef scalar v##name __attribute__((vector_size(SIMD_BYTES)));                               \
    typedef scalar v##name##_in_memory                                                             \
        __attribute__((vector_size(SIMD_BYTES), aligned(1), may_alias));                           \
    INLINE v##name load_##name(const void *from) {                                                 \
        return *(const v##name##_in_memory *)from;                                                 \
    }                                                                                              \
    INLINE void store_##name(void *to, v##name value) {                                            \
        *(v##name##_in_memory *)to = value;                                                        \
    }                                                                                              \
    INLINE v##name splat_##name(scalar value) {                                                    \
        return value - (v##name){0};                                                               \
    }                                                                                              \
    INLINE v##name select_##name(v##mask where, v##name set, v##name elsewhere) {                  \
        return (v##name)((where & (v##mask)set) | (~where & (v##mask)elsewhere));                  \
    }

SIMD_TYPE(i8, int8_t, i8)
SIMD_TYPE(u8, uint8_t, i8)
SIMD_TYPE(i16, int16_t, i16)
SIMD_TYPE(u16, uint16_t, i16)
SIMD_TYPE(i32, int32_t, i32)
SIMD_TYPE(u32, uint32_t, i32)
SIMD_TYPE(i64, int64_t, i64)
SIMD_TYPE(u64, uint64_t, i64)
SIMD_TYPE(f32, float, i32)
SIMD_TYPE(f64, double, i64)

/* One block of 16 bytes, for work that runs along a row and so gains nothing from wider vectors. */
typedef uint8_t block_u8 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint16_t block_u16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint32_t block_u32 __attribute__((vector_size(16), aligned(1), may_alias));

enum { BLOCK = 16, NO_BYTE = 0x80 };

/* The list f(..., 0) to f(..., 15), from which a shuffle's indices fold to a constant. */
#define FOUR_BYTES(f, at, ...)                                                                     \
    f(__VA_ARGS__, at), f(__VA_ARGS__, (at) + 1), f(__VA_ARGS__, (at) + 2), f(__VA_ARGS__, (at) + 3)
#define EACH_BYTE(f, ...)                                                                          \
    FOUR_BYTES(f, 0, __VA_ARGS__), FOUR_BYTES(f, 4, __VA_ARGS__), FOUR_BYTES(f, 8, __VA_ARGS__),   \
        FOUR_BYTES(f, 12, __VA_ARGS__)

/* SHUFFLE(block, f, ...) makes byte i of a block the byte f(..., i) of `block`. */
#define SHUFFLE(block, ...) shuffle_block(block, (block_u8){EACH_BYTE(__VA_ARGS__)})

/* generic.h says what each helper does. */
#if defined(__AVX512VBMI__) && SIMD_BYTES < SIMD_NATIVE_BYTES
#include "cpu/simd/avx2.h"
#else
#include SIMD_HEADER
#endif

/* The name of a family's table for this instruction set: see cpu/simd/isa.h. */
#define KERNEL_TABLE(family) SIMD_PASTE(sfu_, family, _, SIMD_ISA, )

#endif
