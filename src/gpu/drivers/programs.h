/* The compiled kernels. A program is one .cl file at one precision, which makes its type `real` a
 * float, a double or a 64-bit integer. The build lists the programs and their kernels. */
#ifndef SFU_GPU_DRIVERS_PROGRAMS_H
#define SFU_GPU_DRIVERS_PROGRAMS_H

#include <stddef.h>
#include <stdint.h>

#include "gpu_programs.h"

typedef enum sfu_precision { SFU_SINGLE, SFU_DOUBLE, SFU_INTEGER, SFU_PRECISIONS } sfu_precision;

static inline size_t sfu_real_size(sfu_precision precision) {
    return precision == SFU_SINGLE ? 4 : 8;
}

#define SFU_GPU_KERNEL_ID(file, name) sfu_kernel_##name,
typedef enum sfu_gpu_kernel { SFU_GPU_KERNELS(SFU_GPU_KERNEL_ID) SFU_KERNEL_COUNT } sfu_gpu_kernel;

#define SFU_GPU_PROGRAM_ID(name, precision) sfu_program_##name##_##precision,
enum { SFU_GPU_PROGRAMS(SFU_GPU_PROGRAM_ID) SFU_PROGRAM_COUNT };

typedef struct sfu_gpu_program {
    const char *name, *precision;
    const char *text;  /* of its file, for OpenCL */
    const char *image; /* compiled for CUDA, or NULL if the build had no nvcc */
} sfu_gpu_program;

extern const sfu_gpu_program sfu_gpu_programs[SFU_PROGRAM_COUNT];

/* What comes before a program's text in OpenCL. */
extern const char sfu_opencl_headers[];

/* Where a kernel is found at one precision. */
typedef struct sfu_gpu_entry {
    int program;
    char symbol[48];
} sfu_gpu_entry;

/* The kernel's file must list that precision. */
sfu_gpu_entry sfu_gpu_entry_of(sfu_gpu_kernel kernel, sfu_precision precision);

#endif
