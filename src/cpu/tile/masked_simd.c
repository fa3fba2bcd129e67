#include "cpu/tile/masked_simd.h"

#include "cpu/simd/real.h"

/* The vectors of floats that one vector of bytes becomes. */
enum { PARTS = SIMD_BYTES / LANES };

INLINE vf32 load_levels(const void *bytes, size_t at) {
    return __builtin_convertvector(load_u8_as_i32((const uint8_t *)bytes + at), vf32);
}

static void weigh(void *const to[], sfu_masked_rows rows) {
    for (int p = 0; p < rows.planes; p++) {
        const void *bytes = rows.bytes[p];
        float *weighted = to[p];
        EACH_CHUNK(at, rows.count, SIMD_BYTES) {
            UNROLLED(i, PARTS) {
                size_t x = at + i * LANES;
                store_f32(weighted + x, load_levels(bytes, x) * load_f32(rows.shares + x));
            }
        }
    }
}

static void mix(void *const to[], sfu_masked_rows rows, void *const sums[], const float *divisors,
                float gain, float bias) {
    EACH_CHUNK(at, rows.count, SIMD_BYTES) {
        vf32 of_sum[PARTS], of_source[PARTS];
        UNROLLED(i, PARTS) {
            vf32 share = load_f32(rows.shares + at + i * LANES);
            vf32 divisor = load_f32(divisors + at + i * LANES);
            of_sum[i] = keep_real(divisor != 0, share * gain / divisor);
            of_source[i] = 1 - share;
        }
        for (int p = 0; p < rows.planes; p++) {
            vi32 levels[PARTS];
            UNROLLED(i, PARTS) {
                size_t x = at + i * LANES;
                vf32 kept = fma_f32(load_levels(rows.bytes[p], x), of_source[i], splat_f32(bias));
                vf32 mixed = fma_f32(load_f32((const float *)sums[p] + x), of_sum[i], kept);
                levels[i] = __builtin_convertvector(before_truncation(mixed, 255), vi32);
            }
            store_u8((uint8_t *)to[p] + at,
                     narrow_i32_to_u8(levels[0], levels[1], levels[2], levels[3]));
        }
    }
}

const sfu_masked_kernels KERNEL_TABLE(masked) = {weigh, mix};
