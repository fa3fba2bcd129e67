/* The sample types. Nothing else may assume a type's number. */
#ifndef SFU_BASE_TYPES_H
#define SFU_BASE_TYPES_H

#include <stdbool.h>

#include "sfumato.h"

/* X(sfu_type, name, C type, whether it is a float, the value of white and of opaque) */
#define SFU_EACH_TYPE(X)                                                                           \
    X(SFU_U8, u8, uint8_t, false, 255)                                                             \
    X(SFU_U16, u16, uint16_t, false, 65535)                                                        \
    X(SFU_F32, f32, float, true, 1)                                                                \
    X(SFU_F64, f64, double, true, 1)

typedef struct sfu_type_info {
    const char *name;
    size_t size;
    bool is_float;
    double white;
} sfu_type_info;

#define SFU_TYPE_ROW(type, name, c_type, is_float, white)                                          \
    [type] = {#name, sizeof(c_type), is_float, white},
static const sfu_type_info sfu_types[] = {SFU_EACH_TYPE(SFU_TYPE_ROW)};

/* The length of a table that is indexed by type, and a type's place in a set of types. */
#define SFU_TYPE_SLOTS (sizeof sfu_types / sizeof sfu_types[0])
#define SFU_TYPE_BIT(type) (1u << (type))

static inline double sfu_sample_get(const void *sample, int32_t type) {
#define SFU_GET_IF(which, name, c_type, ...) type == (which) ? (double)*(const c_type *)sample:
    return SFU_EACH_TYPE(SFU_GET_IF) 0;
}

#endif
