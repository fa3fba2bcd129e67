#include "cpu/morphology/extreme_keys_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

#if REAL_BITS == 32
#define LAST_KEY INT32_MAX
#else
#define LAST_KEY INT64_MAX
#endif
#define OUTSIDE LAST_KEY
#define SKIPPED (LAST_KEY - 1)
#define SPREADING (-LAST_KEY)

enum { CHUNK = SFU_CHUNK_VECTORS * SIMD_BYTES };

/* Sets `count` samples of `to` to an expression of `a` and `b`, which are vectors of `first` and of
 * `second`. */
#define MAP(to, first, second, count, prefetch, expression)                                        \
    do {                                                                                           \
        size_t bytes = (count) * sizeof(real), at = 0;                                             \
        while (at + CHUNK <= bytes) {                                                              \
            sfu_prefetch_share(prefetch, 3);                                                       \
            UNROLL for (int i = 0; i < SFU_CHUNK_VECTORS; i++, at += SIMD_BYTES)                   \
                MAP_BYTES(to, first, second, at, SIMD_BYTES, expression);                          \
        }                                                                                          \
        for (; at + SIMD_BYTES <= bytes; at += SIMD_BYTES)                                         \
            MAP_BYTES(to, first, second, at, SIMD_BYTES, expression);                              \
        for (; at < bytes; at += sizeof(real))                                                     \
            MAP_BYTES(to, first, second, at, sizeof(real), expression);                            \
    } while (0)

#define MAP_BYTES(to, first, second, at, bytes, expression)                                        \
    do {                                                                                           \
        vreal a = load_part((const char *)(first) + (at), bytes);                                  \
        vreal b = load_part((const char *)(second) + (at), bytes);                                 \
        store_part((char *)(to) + (at), expression, bytes);                                        \
        (void)b;                                                                                   \
    } while (0)

/* Each moves a whole vector, or its first lane. */
INLINE vreal load_part(const void *from, size_t bytes) {
    if (bytes == SIMD_BYTES)
        return load_real(from);
    real first;
    memcpy(&first, from, sizeof first);
    return (vreal){first};
}

INLINE void store_part(void *to, vreal value, size_t bytes) {
    if (bytes == SIMD_BYTES)
        store_real(to, value);
    else
        memcpy(to, &(real){value[0]}, sizeof(real));
}

INLINE vreal splat_key(int64_t key) {
    vmask keys = {0};
    return (vreal)(keys + (__typeof__(keys[0]))key);
}

/* Turns sign and magnitude into two's complement, or back. */
INLINE vmask reorder(vmask bits) {
    return bits ^ ((bits < 0) & LAST_KEY);
}

INLINE vreal replace_nan(vreal value, vreal tested, vreal replacement) {
    // NOLINTNEXTLINE(misc-redundant-expression)
    return select_real(tested != tested, replacement, value);
}

static void encode(void *keys, const void *reals, bool is_greatest, bool skip_nan, size_t count,
                   sfu_paced_prefetch *prefetch) {
    vreal flip = splat_key(-is_greatest), missing = splat_key(skip_nan ? SKIPPED : SPREADING);
    MAP(keys, reals, reals, count, prefetch,
        replace_nan((vreal)(reorder((vmask)a) ^ (vmask)flip), b, missing));
}

INLINE vreal real_of(vreal key, vreal flip) {
    vreal value = (vreal)reorder((vmask)key ^ (vmask)flip);
    return replace_nan(value, value, splat_real(NAN));
}

static void decode(void *reals, const void *keys, bool is_greatest, size_t count,
                   sfu_paced_prefetch *prefetch) {
    vreal flip = splat_key(-is_greatest);
    MAP(reals, keys, keys, count, prefetch, real_of(a, flip));
}

static void skip_invisible(void *keys, const void *alpha, size_t count) {
    sfu_paced_prefetch none = {0};
    MAP(keys, keys, alpha, count, &none, select_real(b == 0, splat_key(SKIPPED), a));
}

static void clear_invisible(void *reals, const void *alpha, size_t count) {
    sfu_paced_prefetch none = {0};
    MAP(reals, reals, alpha, count, &none, keep_real(b != 0, a));
}

static void mark_outside(void *keys, size_t count) {
    vreal outside = splat_key(OUTSIDE);
    for (size_t i = 0; i < count; i++)
        memcpy((real *)keys + i, &outside, sizeof(real));
}

static void replace_outside(void *keys, const void *others, size_t count) {
    sfu_paced_prefetch none = {0};
    MAP(keys, keys, others, count, &none, select_real((vmask)a == OUTSIDE, b, a));
}

const sfu_extreme_keys_kernels REAL_KERNEL_TABLE(extreme_keys) = {
    encode, decode, skip_invisible, clear_invisible, mark_outside, replace_outside};
