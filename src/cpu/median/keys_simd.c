/* These loops are simple enough for the compiler to vectorise. */
#include "cpu/median/keys_simd.h"

#include <math.h>

#include "cpu/simd/simd.h"

/* A negative float's other bits grow as it falls, so flipping them puts all floats in order. */
#define FLOAT_KEYS(name, key, largest, infinity)                                                   \
    static bool to_keys_##name(void *to, const void *from, size_t count) {                         \
        key has_nan = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            key bits = ((const key *)from)[i];                                                     \
            has_nan |= (infinity) - (bits & (largest));                                            \
            ((key *)to)[i] = bits < 0 ? bits ^ (largest) : bits;                                   \
        }                                                                                          \
        return has_nan < 0;                                                                        \
    }                                                                                              \
    static void to_samples_##name(void *to, const void *from, size_t count) {                      \
        to_keys_##name(to, from, count);                                                           \
    }

static bool to_keys_i16(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)to)[i] = ((const uint16_t *)from)[i] ^ 0x8000;
    return false;
}

static void to_samples_i16(void *to, const void *from, size_t count) {
    to_keys_i16(to, from, count);
}

/* As for the wider floats, but with the sign flipped too, since keys of two bytes are unsigned. */
static bool to_keys_f16(void *to, const void *from, size_t count) {
    int16_t has_nan = 0;
    for (size_t i = 0; i < count; i++) {
        int16_t bits = ((const int16_t *)from)[i];
        has_nan = (int16_t)(has_nan | (0x7C00 - (bits & INT16_MAX)));
        ((int16_t *)to)[i] = (int16_t)(bits < 0 ? ~bits : bits | INT16_MIN);
    }
    return has_nan < 0;
}

static void to_samples_f16(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int16_t key = ((const int16_t *)from)[i];
        ((int16_t *)to)[i] = (int16_t)(key < 0 ? key & INT16_MAX : ~key);
    }
}

/* Halves are compared by their bits, in which -0 must first become 0. */
static inline uint16_t half_bits(uint16_t half) {
    return half == 0x8000 ? 0 : half;
}
#define HALF_OF(number) half_bits(sfu_half_from_float((float)(number)))
#define HALF_IS_NAN(half) (((half)&0x7FFF) > 0x7C00)

#define SAME(value) (value)
#define IS_NAN(value) (isnan((float)(value)) != 0)

/* `of_number` turns a double, and `comparable` a sample, into what == compares. */
#define GAPS(name, sample, key, largest, of_number, comparable, is_nan)                            \
    static bool find_missing_##name(uint8_t *restrict states, const void *samples, double nodata,  \
                                    uint8_t state, size_t count) {                                 \
        uint8_t found = 0, has_mark = !isnan(nodata);                                              \
        sample mark = has_mark ? (sample)of_number(nodata) : 0;                                    \
        for (size_t i = 0; i < count; i++) {                                                       \
            sample value = comparable(((const sample *)samples)[i]);                               \
            uint8_t is_missing = is_nan(value) | (has_mark & (value == mark));                     \
            states[i] = is_missing ? state : SFU_PRESENT;                                          \
            found |= is_missing;                                                                   \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    static bool has_zero_##name(const void *alpha, size_t count) {                                 \
        key found = 0;                                                                             \
        for (size_t i = 0; i < count; i++)                                                         \
            found |= comparable(((const sample *)alpha)[i]) == 0;                                  \
        return found;                                                                              \
    }                                                                                              \
    static void leave_out_zeros_##name(uint8_t *restrict states, const void *alpha,                \
                                       size_t count) {                                             \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint8_t state = states[i];                                                             \
            states[i] = comparable(((const sample *)alpha)[i]) == 0 ? SFU_LEFT_OUT : state;        \
        }                                                                                          \
    }                                                                                              \
    static void fill_gaps_##name(void *to, const void *from, const uint8_t *restrict states,       \
                                 size_t count) {                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            key value = ((const key *)from)[i];                                                    \
            ((key *)to)[i] = states[i] == SFU_PRESENT ? value : (largest);                         \
        }                                                                                          \
    }

FLOAT_KEYS(f32, int32_t, INT32_MAX, INT32_C(0xFF) << 23)
FLOAT_KEYS(f64, int64_t, INT64_MAX, INT64_C(0x7FF) << 52)

GAPS(u8, uint8_t, uint8_t, UINT8_MAX, SAME, SAME, IS_NAN)
GAPS(u16, uint16_t, uint16_t, UINT16_MAX, SAME, SAME, IS_NAN)
GAPS(i16, int16_t, uint16_t, UINT16_MAX, SAME, SAME, IS_NAN)
GAPS(f16, uint16_t, uint16_t, UINT16_MAX, HALF_OF, half_bits, HALF_IS_NAN)
GAPS(f32, float, int32_t, INT32_MAX, SAME, SAME, IS_NAN)
GAPS(f64, double, int64_t, INT64_MAX, SAME, SAME, IS_NAN)

#define GAP_FUNCTIONS(name)                                                                        \
    find_missing_##name, has_zero_##name, leave_out_zeros_##name, fill_gaps_##name

const sfu_keys_kernels KERNEL_TABLE(keys) = {{
    [SFU_U8] = {NULL, NULL, GAP_FUNCTIONS(u8)},
    [SFU_U16] = {NULL, NULL, GAP_FUNCTIONS(u16)},
    [SFU_I16] = {to_keys_i16, to_samples_i16, GAP_FUNCTIONS(i16)},
    [SFU_F16] = {to_keys_f16, to_samples_f16, GAP_FUNCTIONS(f16)},
    [SFU_F32] = {to_keys_f32, to_samples_f32, GAP_FUNCTIONS(f32)},
    [SFU_F64] = {to_keys_f64, to_samples_f64, GAP_FUNCTIONS(f64)},
}};
