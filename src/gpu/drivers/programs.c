#include "gpu/drivers/programs.h"

#include <stdio.h>
#include <string.h>

/* The build embeds these. */
#ifdef SFU_NVCC_MAJOR
#define IMAGE(name, precision) sfu_fatbin_##name##_##precision
#define DECLARE_IMAGE(name, precision) extern const char IMAGE(name, precision)[];
SFU_GPU_PROGRAMS(DECLARE_IMAGE)
#else
#define IMAGE(name, precision) NULL
#endif
#define DECLARE_TEXT(name, precision) extern const char sfu_text_##name[];
SFU_GPU_PROGRAMS(DECLARE_TEXT) /* NOLINT(readability-redundant-declaration) */

#define PROGRAM(name, precision) {#name, #precision, sfu_text_##name, IMAGE(name, precision)},
const sfu_gpu_program sfu_gpu_programs[] = {SFU_GPU_PROGRAMS(PROGRAM)};

sfu_gpu_entry sfu_gpu_entry_of(sfu_gpu_kernel kernel, sfu_precision precision) {
#define NAMES(file, name) {#file, #name},
    static const struct { const char *file, *name; } kernels[] = {SFU_GPU_KERNELS(NAMES)};
    static const char *const precisions[] = {"single", "double", "integer"};

    sfu_gpu_entry entry = {0};
    for (int i = 0; i < SFU_PROGRAM_COUNT; i++)
        if (strcmp(sfu_gpu_programs[i].name, kernels[kernel].file) == 0 &&
            strcmp(sfu_gpu_programs[i].precision, precisions[precision]) == 0)
            entry.program = i;
    snprintf(entry.symbol, sizeof entry.symbol, "%s_%s", kernels[kernel].name,
             precisions[precision]);
    return entry;
}
