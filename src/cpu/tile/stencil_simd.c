#include "cpu/tile/stencil_simd.h"

#include "cpu/simd/simd.h"

/* Adding 1 to the largest exponent carries into the sign. */
static bool order_as_integers(const char *floats, size_t bytes) {
    vu32 signs = {0};
    EACH_CHUNK(at, bytes, SIMD_BYTES) {
        vu32 bits = load_u32(floats + at);
        signs |= bits | (bits + (UINT32_C(1) << 23));
    }
    return !any_set((vi32)signs < 0);
}

const sfu_stencil_kernels KERNEL_TABLE(stencil) = {order_as_integers};
