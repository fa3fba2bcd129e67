/* The kernels as the host knows them. */
#ifndef SFU_GPU_DRIVERS_PROGRAMS_H
#define SFU_GPU_DRIVERS_PROGRAMS_H

#include <stddef.h>
#include <stdint.h>

#include "gpu/drivers/list.h"

/* The kernel language's names for these. */
typedef int32_t i32;
typedef int64_t i64;
#define HAS_DOUBLE 1
#include "gpu/common/arguments.h"

typedef enum sfu_precision { SFU_SINGLE, SFU_DOUBLE, SFU_WHOLE, SFU_PRECISIONS } sfu_precision;

static inline size_t sfu_real_size(sfu_precision precision) {
    return precision == SFU_SINGLE ? 4 : 8;
}

#define SFU_GPU_KERNEL_ID(family, name) sfu_kernel_##name,
typedef enum sfu_gpu_kernel { SFU_GPU_KERNELS(SFU_GPU_KERNEL_ID) SFU_KERNEL_COUNT } sfu_gpu_kernel;

#define SFU_GPU_PROGRAM_ID(family, precision) sfu_program_##family##_##precision,
enum { SFU_GPU_PROGRAMS(SFU_GPU_PROGRAM_ID) SFU_PROGRAM_COUNT };

typedef struct sfu_gpu_program {
    const char *family, *precision;
    const char *text;  /* of the family's file */
    const char *image; /* compiled for CUDA, or NULL if the build had no nvcc */
} sfu_gpu_program;

extern const sfu_gpu_program sfu_gpu_programs[SFU_PROGRAM_COUNT];

/* What comes before a family's text in OpenCL. */
extern const char sfu_opencl_headers[];

/* Where a kernel is found at one precision. */
typedef struct sfu_gpu_entry {
    int program;
    char symbol[48];
} sfu_gpu_entry;

/* kernels/list.h must have the kernel's family at that precision. */
sfu_gpu_entry sfu_gpu_entry_of(sfu_gpu_kernel kernel, sfu_precision precision);

#endif
