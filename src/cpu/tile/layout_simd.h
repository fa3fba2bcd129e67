/* Moving samples between pixels and planes. Each kernel is indexed by a sample's size in bytes,
 * and touches nothing beyond `count` pixels. */
#ifndef SFU_CPU_TILE_LAYOUT_SIMD_H
#define SFU_CPU_TILE_LAYOUT_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"

#define SFU_SAMPLE_SIZES (sizeof(double) + 1)

typedef struct sfu_layout_kernels {
    /* Pixels of 2 to 4 slots become one plane for each slot whose plane is not NULL. */
    void (*split[SFU_SAMPLE_SIZES])(void *const planes[], const void *pixels, int slots,
                                    size_t count);

    /* The reverse, for all slots; but if the last of four planes is NULL, that slot is padding, and
     * is not written. */
    void (*merge[SFU_SAMPLE_SIZES])(void *pixels, void *const planes[], int slots, size_t count);

    /* Copies samples that lie any number of bytes apart. */
    void (*stride[SFU_SAMPLE_SIZES])(void *to, ptrdiff_t to_stride, const void *from,
                                     ptrdiff_t from_stride, size_t count);
} sfu_layout_kernels;

SFU_DECLARE_KERNELS(layout)

#endif
