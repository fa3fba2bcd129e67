#include "cpu/pointwise/formula_simd.h"

#include "cpu/simd/simd.h"

/* Defines subtract_NAME by an expression of the vectors `a` and `b`. */
#define SUBTRACT(name, scalar, expression)                                                         \
    static void subtract_##name(void *to, const void *first, const void *second, size_t count) {   \
        size_t bytes = count * sizeof(scalar), at = 0;                                             \
        for (; at + SIMD_BYTES <= bytes; at += SIMD_BYTES) {                                       \
            v##name a = load_##name((const char *)first + at);                                     \
            v##name b = load_##name((const char *)second + at);                                    \
            store_##name((char *)to + at, expression);                                             \
        }                                                                                          \
        v##name a = {0}, b = {0};                                                                  \
        memcpy(&a, (const char *)first + at, bytes - at);                                          \
        memcpy(&b, (const char *)second + at, bytes - at);                                         \
        v##name rest = expression;                                                                 \
        memcpy((char *)to + at, &rest, bytes - at);                                                \
    }

SUBTRACT(u8, uint8_t, max_u8(a, b) - b)
SUBTRACT(u16, uint16_t, select_u16(a > b, a, b) - b)

/* The first operand is clamped to what gives a difference that fits. */
INLINE vi16 saturated_difference(vi16 a, vi16 b) {
    vi16 zero = {0};
    return min_i16(max_i16(a, max_i16(b, zero) + INT16_MIN), min_i16(b, zero) + INT16_MAX) - b;
}

SUBTRACT(i16, int16_t, saturated_difference(a, b))
SUBTRACT(f32, float, a - b)
SUBTRACT(f64, double, a - b)

const sfu_formula_kernels KERNEL_TABLE(formula) = {{[SFU_U8] = subtract_u8,
                                                    [SFU_U16] = subtract_u16,
                                                    [SFU_I16] = subtract_i16,
                                                    [SFU_F32] = subtract_f32,
                                                    [SFU_F64] = subtract_f64}};
