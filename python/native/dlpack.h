/* The layouts of DLPack 1.x, as far as a reader of tensors needs them. */
#ifndef SFU_PYTHON_DLPACK_H
#define SFU_PYTHON_DLPACK_H

#include <stdint.h>

#define DLPACK_CAPSULE "dltensor_versioned"
#define DLPACK_LEGACY_CAPSULE "dltensor"

enum { DLPACK_MAJOR_VERSION = 1 };
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_PINNED = 3, DLPACK_CUDA_MANAGED = 13 };
enum { DLPACK_SIGNED = 0, DLPACK_UNSIGNED = 1, DLPACK_FLOAT = 2 };
enum { DLPACK_READ_ONLY = 1, DLPACK_COPIED = 2 };

/* A legacy capsule's struct starts with this. */
typedef struct dlpack_tensor {
    void *data;
    int32_t device_type, device_index;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape;
    const int64_t *strides; /* in samples; NULL for row-major without gaps */
    uint64_t byte_offset;
} dlpack_tensor;

/* Under another major version, nothing after the deleter may be read. */
typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dlpack_versioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

#endif
