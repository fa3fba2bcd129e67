/* IEEE 754 half-precision floats (binary16), held as their bits, since C11 has no such type. */
#ifndef SFU_BASE_HALF_H
#define SFU_BASE_HALF_H

#include <stdint.h>
#include <string.h>

#define SFU_HALF_MAX 65504
#define SFU_HALF_EPSILON 0x1p-10
#define SFU_HALF_UNDERFLOW 0x1p-25f /* the largest magnitude that rounds to 0 */

static inline float sfu_half_to_float(uint16_t half) {
    /* Moved into a float's fields, a normal number needs only the difference of the biases. */
    uint32_t magnitude = half & 0x7fffu, bits = (magnitude << 13) + (112u << 23);
    if (magnitude >= 0x7c00) /* infinity or NaN */
        bits |= 0x7f800000;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (magnitude < 0x400) /* subnormal */
        value = (float)magnitude * 0x1p-24f;
    return half & 0x8000 ? -value : value;
}

/* The nearest half, with ties to even. What is too large becomes infinite. */
static inline uint16_t sfu_half_from_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (magnitude >= 0x47800000) /* from 2^16 on */
        return (uint16_t)(sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (magnitude < 0x38800000) {
        /* Floats near 0.5 are spaced as subnormal halves are, so this sum does the rounding. */
        float sum = (sign ? -value : value) + 0.5f;
        memcpy(&bits, &sum, sizeof bits);
        return (uint16_t)(sign | (bits - 0x3f000000));
    }
    return (uint16_t)(sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
}

#endif
