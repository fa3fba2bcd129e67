/* The sample types. Nothing else may assume a type's number. */
#ifndef SFU_BASE_TYPES_H
#define SFU_BASE_TYPES_H

#include <float.h>
#include <stdbool.h>

#include "base/half.h"
#include "sfumato.h"

/* X(sfu_type, name, C type, what reads it as a number, whether it is a float, the value of white
 * and of opaque, the lowest and the highest finite value) */
#define SFU_EACH_TYPE(X)                                                                           \
    X(SFU_U8, u8, uint8_t, (double), false, 255, 0, 255)                                           \
    X(SFU_U16, u16, uint16_t, (double), false, 65535, 0, 65535)                                    \
    X(SFU_F32, f32, float, (double), true, 1, -FLT_MAX, FLT_MAX)                                   \
    X(SFU_F64, f64, double, (double), true, 1, -DBL_MAX, DBL_MAX)                                  \
    X(SFU_I16, i16, int16_t, (double), false, 32767, -32768, 32767)                                \
    X(SFU_F16, f16, uint16_t, sfu_half_to_float, true, 1, -SFU_HALF_MAX, SFU_HALF_MAX)

typedef struct sfu_type_info {
    const char *name;
    size_t size;
    bool is_float;
    double white, lowest, highest;
} sfu_type_info;

#define SFU_TYPE_ROW(type, name, c_type, read, ...) [type] = {#name, sizeof(c_type), __VA_ARGS__},
static const sfu_type_info sfu_types[] = {SFU_EACH_TYPE(SFU_TYPE_ROW)};

/* The length of a table that is indexed by type, and a type's place in a set of types. */
#define SFU_TYPE_SLOTS (sizeof sfu_types / sizeof sfu_types[0])
#define SFU_TYPE_BIT(type) (1u << (type))

/* Whether samples lie from 0 to white, as those of a picture do. Other types hold measurements or
 * linear light, in a range that is not known. */
static inline bool sfu_is_unsigned(int32_t type) {
    return sfu_types[type].lowest == 0;
}

static inline double sfu_sample_get(const void *sample, int32_t type) {
#define SFU_GET_IF(which, name, c_type, read, ...) type == (which) ? read(*(const c_type *)sample):
    return SFU_EACH_TYPE(SFU_GET_IF) 0;
}

/* Stores a value that the type holds, or for a float type the nearest to it. */
static inline void sfu_sample_set(void *sample, int32_t type, double value) {
#define SFU_SET_IF(which, name, c_type, ...)                                                       \
    if (type == (which))                                                                           \
        *(c_type *)sample = (which) == SFU_F16 ? sfu_half_from_float((float)value) : (c_type)value;
    SFU_EACH_TYPE(SFU_SET_IF)
}

/* `value` at the precision of a float type. Any other type leaves it as it is. */
static inline double sfu_round_to_precision(int32_t type, double value) {
    return type == SFU_F16   ? sfu_half_to_float(sfu_half_from_float((float)value))
           : type == SFU_F32 ? (float)value
                             : value;
}

#endif
