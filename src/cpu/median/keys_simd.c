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

#define GAPS(name, sample, key, largest)                                                           \
    static bool find_missing_##name(uint8_t *restrict states, const void *samples, double nodata,  \
                                    uint8_t state, size_t count) {                                 \
        uint8_t found = 0, has_mark = !isnan(nodata);                                              \
        sample mark = has_mark ? (sample)nodata : 0;                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            sample value = ((const sample *)samples)[i];                                           \
            uint8_t is_missing = (isnan((float)value) != 0) | (has_mark & (value == mark));        \
            states[i] = is_missing ? state : SFU_PRESENT;                                          \
            found |= is_missing;                                                                   \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    static bool has_zero_##name(const void *alpha, size_t count) {                                 \
        key found = 0;                                                                             \
        for (size_t i = 0; i < count; i++)                                                         \
            found |= ((const sample *)alpha)[i] == 0;                                              \
        return found;                                                                              \
    }                                                                                              \
    static void leave_out_zeros_##name(uint8_t *restrict states, const void *alpha,                \
                                       size_t count) {                                             \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint8_t state = states[i];                                                             \
            states[i] = ((const sample *)alpha)[i] == 0 ? SFU_LEFT_OUT : state;                    \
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

GAPS(u8, uint8_t, uint8_t, UINT8_MAX)
GAPS(u16, uint16_t, uint16_t, UINT16_MAX)
GAPS(f32, float, int32_t, INT32_MAX)
GAPS(f64, double, int64_t, INT64_MAX)

#define GAP_FUNCTIONS(name)                                                                        \
    find_missing_##name, has_zero_##name, leave_out_zeros_##name, fill_gaps_##name

const sfu_keys_kernels KERNEL_TABLE(keys) = {{
    [SFU_U8] = {NULL, NULL, GAP_FUNCTIONS(u8)},
    [SFU_U16] = {NULL, NULL, GAP_FUNCTIONS(u16)},
    [SFU_F32] = {to_keys_f32, to_samples_f32, GAP_FUNCTIONS(f32)},
    [SFU_F64] = {to_keys_f64, to_samples_f64, GAP_FUNCTIONS(f64)},
}};
