#include "gpu/drivers/programs.h"

#include <stdio.h>
#include <string.h>

#include "sfumato.h"

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(GPU_U8, SFU_U8) && SAME(GPU_U16, SFU_U16) && SAME(GPU_F32, SFU_F32) &&
                   SAME(GPU_F64, SFU_F64),
               "types");
_Static_assert(SAME(GPU_RGBA, SFU_ORDER_RGBA) && SAME(GPU_BGRA, SFU_ORDER_BGRA) &&
                   SAME(GPU_ARGB, SFU_ORDER_ARGB) && SAME(GPU_ABGR, SFU_ORDER_ABGR),
               "orders");
_Static_assert(SAME(GPU_NO_ALPHA, SFU_ALPHA_NONE) && SAME(GPU_STRAIGHT, SFU_ALPHA_STRAIGHT) &&
                   SAME(GPU_PREMULTIPLIED, SFU_ALPHA_PREMULTIPLIED),
               "kinds of alpha");
_Static_assert(SAME(GPU_RENORMALIZE, SFU_BORDER_RENORMALIZE) &&
                   SAME(GPU_REFLECT, SFU_BORDER_REFLECT) && SAME(GPU_MIRROR, SFU_BORDER_MIRROR) &&
                   SAME(GPU_NEAREST, SFU_BORDER_NEAREST) && SAME(GPU_WRAP, SFU_BORDER_WRAP) &&
                   SAME(GPU_ZERO, SFU_BORDER_ZERO),
               "borders");
_Static_assert(SAME(GPU_GUIDE_COLOR, SFU_GUIDE_COLOR) && SAME(GPU_GUIDE_VALUE, SFU_GUIDE_VALUE) &&
                   SAME(GPU_GUIDE_LUMA, SFU_GUIDE_LUMA),
               "guides");

/* The build embeds these. */
#ifdef SFU_NVCC_MAJOR
#define IMAGE(family, precision) sfu_fatbin_##family##_##precision
#define DECLARE_IMAGE(family, precision) extern const char IMAGE(family, precision)[];
SFU_GPU_PROGRAMS(DECLARE_IMAGE)
#else
#define IMAGE(family, precision) NULL
#endif
#define DECLARE_TEXT(family, precision) extern const char sfu_text_##family[];
SFU_GPU_PROGRAMS(DECLARE_TEXT) /* NOLINT(readability-redundant-declaration) */

#define PROGRAM(family, precision)                                                                 \
    {#family, #precision, sfu_text_##family, IMAGE(family, precision)},
const sfu_gpu_program sfu_gpu_programs[] = {SFU_GPU_PROGRAMS(PROGRAM)};

sfu_gpu_entry sfu_gpu_entry_of(sfu_gpu_kernel kernel, sfu_precision precision) {
#define NAMES(family, name) {#family, #name},
    static const struct { const char *family, *name; } kernels[] = {SFU_GPU_KERNELS(NAMES)};
    static const char *const precisions[] = {"single", "double", "whole"};

    sfu_gpu_entry entry = {0};
    for (int i = 0; i < SFU_PROGRAM_COUNT; i++)
        if (strcmp(sfu_gpu_programs[i].family, kernels[kernel].family) == 0 &&
            strcmp(sfu_gpu_programs[i].precision, precisions[precision]) == 0)
            entry.program = i;
    snprintf(entry.symbol, sizeof entry.symbol, "%s_%s", kernels[kernel].name,
             precisions[precision]);
    return entry;
}
