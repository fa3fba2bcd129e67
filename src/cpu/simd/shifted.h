/* Moving samples across lanes, mostly in order to read vectors that are not aligned. With AVX-512
 * each such load would span two cache lines, which takes twice as long, and longer still while
 * memory is busy. So there the vectors are shifted out of fewer loads, in registers. Other
 * instruction sets just load them. */
#ifndef SFU_CPU_SIMD_SHIFTED_H
#define SFU_CPU_SIMD_SHIFTED_H

#include "cpu/simd/simd.h"

enum { MOST_RUN_VECTORS = 8 };

#if defined(__AVX512BW__) && SIMD_BYTES == 64
#define SIMD_SHIFTS_IN_REGISTERS 1
#else
#define SIMD_SHIFTS_IN_REGISTERS 0
#endif

/* ---- Within one vector ---- */

#if defined(__AVX2__) && SIMD_HAS_SHUFFLE
#define SIMD_HAS_PERMUTE 1
#else
#define SIMD_HAS_PERMUTE 0
#endif

/* Lane i of the result is lane indices[i] of the values. It is quick only with SIMD_HAS_PERMUTE. */
INLINE vu32 permute_u32(vu32 values, vu32 indices) {
#if SIMD_HAS_PERMUTE && SIMD_BYTES == 64
    return (vu32)_mm512_permutexvar_epi32((__m512i)indices, (__m512i)values);
#elif SIMD_HAS_PERMUTE
    return (vu32)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)indices);
#else
    vu32 picked;
    UNROLLED(i, LANES32) picked[i] = values[indices[i]];
    return picked;
#endif
}

/* ---- One run of vectors, at several shifts ---- */

typedef struct vector_run {
    const char *start;
    vu8 vectors[MOST_RUN_VECTORS + 1];
} vector_run;

/* The run has `count` vectors and then `more` bytes, which is at most another vector. */
INLINE void load_run(vector_run *run, const void *start, int count, size_t more) {
    run->start = start;
#if SIMD_SHIFTS_IN_REGISTERS
    UNROLLED(v, count) run->vectors[v] = load_u8(run->start + v * SIMD_BYTES);
    __mmask64 wanted = more < SIMD_BYTES ? (UINT64_C(1) << more) - 1 : UINT64_MAX;
    run->vectors[count] = (vu8)_mm512_maskz_loadu_epi8(wanted, run->start + count * SIMD_BYTES);
#else
    (void)count, (void)more;
#endif
}

/* A distance along a run, of whole samples of `size` bytes. Keeping it as a vector saves building
 * that for each shift. */
typedef struct run_shift {
    size_t size, bytes;
    vu16 order;
} run_shift;

INLINE run_shift move_shift(run_shift shift, ptrdiff_t bytes) {
    shift.bytes += (size_t)bytes;
    shift.order += (uint16_t)(bytes >> (shift.size == 2 ? 1 : 2));
    return shift;
}

#define LANE_FROM(first, lane) ((first) + (lane))

INLINE run_shift shift_by(size_t size, size_t bytes) {
    run_shift none = {.size = size};
#if SIMD_SHIFTS_IN_REGISTERS
    none.order = size == 2 ? (vu16){EACH_BYTE(LANE_FROM, 0), EACH_BYTE(LANE_FROM, 16)}
                           : (vu16)(vu32){EACH_BYTE(LANE_FROM, 0)};
#endif
    return move_shift(none, (ptrdiff_t)bytes);
}

/* The vector that starts that far after vector v of the run. */
INLINE vu8 shifted_vector(const vector_run *run, int v, run_shift shift) {
#if SIMD_SHIFTS_IN_REGISTERS
    __m512i low = (__m512i)run->vectors[v], high = (__m512i)run->vectors[v + 1];
    return (vu8)(shift.size == 2 ? _mm512_permutex2var_epi16(low, (__m512i)shift.order, high)
                                 : _mm512_permutex2var_epi32(low, (__m512i)shift.order, high));
#else
    return load_u8(run->start + v * SIMD_BYTES + shift.bytes);
#endif
}

/* ---- A whole row, at one shift ---- */

/* A row of floats or doubles. Only cache lines that hold some of the wanted samples are read, so no
 * other page is touched, but a sanitizer would object to the rest of those lines. */
#if SIMD_SHIFTS_IN_REGISTERS && !defined(SFU_SANITIZED)

typedef struct shifted_row {
    const char *lines; /* from the one in which the first vector ends */
    __m512i before, order;
} shifted_row;

INLINE shifted_row begin_shifted(const void *row) {
    const char *start = row, *last = start + SIMD_BYTES - sizeof(float);
    size_t offset = (uintptr_t)last % SIMD_BYTES;
    return (shifted_row){last - offset, _mm512_load_si512(start - (uintptr_t)start % SIMD_BYTES),
                         (__m512i)shift_by(sizeof(float), offset + sizeof(float)).order};
}

/* `at` counts bytes. It starts at 0, and grows by a vector with each call. */
INLINE vu8 next_shifted(shifted_row *row, size_t at) {
    __m512i before = row->before;
    row->before = _mm512_load_si512(row->lines + at);
    KEEP_IN_REGISTER(row->before);
    return (vu8)_mm512_permutex2var_epi32(before, row->order, row->before);
}

#else

typedef struct shifted_row {
    const char *start;
} shifted_row;

INLINE shifted_row begin_shifted(const void *row) {
    return (shifted_row){row};
}

INLINE vu8 next_shifted(shifted_row *row, size_t at) {
    return load_u8(row->start + at);
}

#endif

#endif
