#include "cpu/fft/range_simd.h"

#include <math.h>

#include "base/geometry.h"
#include "cpu/simd/real.h"

typedef struct extremes {
    vreal peak, floor, lowest;
} extremes;

INLINE void scan_blocks(const real *samples, ptrdiff_t pitch, int32_t width, sfu_size block,
                        real *columns, extremes *found) {
    const vreal infinity = splat_real(INFINITY);
    for (int32_t x = 0; x < width; x += LANES) {
        vreal peak = {0}, lowest = {0};
        for (int32_t y = 0; y < block.height; y++) {
            vreal value = min_real(load_real(samples + y * pitch + x), infinity);
            peak = max_real(value, peak);
            lowest = min_real(value, lowest);
        }
        peak = max_real(-lowest, peak);
        store_real(columns + x, peak);
        found->peak = max_real(peak, found->peak);
        found->lowest = min_real(lowest, found->lowest);
    }
    /* With this, a block that runs past the end of the row cannot lower the floor. */
    store_real(columns + width, infinity);
    for (int32_t x = 0; x + block.width <= width; x += LANES) {
        vreal peak = load_real(columns + x);
        for (int32_t j = 1; j < block.width; j++)
            peak = max_real(load_real(columns + x + j), peak);
        found->floor = min_real(peak, found->floor);
    }
}

static sfu_fft_range scan(const void *samples, ptrdiff_t pitch, sfu_size size, sfu_size block,
                          void *spare) {
    extremes found = {.floor = splat_real(INFINITY)};
    for (int32_t y = 0; y < size.height; y += block.height) {
        const real *top = (const real *)samples + SFU_MIN(y, size.height - block.height) * pitch;
        scan_blocks(top, pitch, size.width, block, spare, &found);
    }
    sfu_fft_range result = {.floor = INFINITY};
    for (int lane = 0; lane < LANES; lane++) {
        result.peak = SFU_MAX(result.peak, found.peak[lane]);
        result.floor = SFU_MIN(result.floor, found.floor[lane]);
        result.has_negative |= found.lowest[lane] < 0;
    }
    return result;
}

static bool remove_non_finite(void *samples, void *counts, void *signs, size_t count) {
    const vreal zero = {0}, one = splat_real(1), infinity = splat_real(INFINITY);
    vmask infinite = {0};
    for (size_t i = 0; i < count; i += LANES) {
        vreal value = load_real((real *)samples + i);
        vmask finite = abs_real(value) < infinity;
        vreal sign =
            select_real(value == infinity, one, zero) - select_real(value == -infinity, one, zero);
        infinite |= (vmask)sign;
        store_real((real *)samples + i, select_real(finite, value, zero));
        store_real((real *)counts + i, select_real(finite, zero, one));
        store_real((real *)signs + i, sign);
    }
    return any_set((vi32)infinite);
}

static void restore_non_finite(void *results, const void *counts, const void *signs, size_t count) {
    const vreal half = splat_real((real)0.5), infinity = splat_real(INFINITY);
    for (size_t i = 0; i < count; i += LANES) {
        vreal number = load_real((const real *)counts + i), special = splat_real(NAN);
        if (signs) {
            /* The sum is infinite only if all its non-finite terms are infinities of one sign. */
            vreal balance = load_real((const real *)signs + i);
            special = select_real(balance > number - half, infinity, special);
            special = select_real(balance < half - number, -infinity, special);
        }
        real *at = (real *)results + i;
        store_real(at, select_real(number > half, special, load_real(at)));
    }
}

static sfu_fft_gap extract_band(void *to, const void *samples, sfu_fft_band band, size_t count) {
    const vreal zero = {0}, infinity = splat_real(INFINITY);
    real low = (real)band.low, high = (real)band.high, scale = (real)(1 / band.unit);
    vreal above = infinity, below = zero;
    for (size_t i = 0; i < count; i += LANES) {
        vreal value = load_real((const real *)samples + i), magnitude = abs_real(value);
        vmask is_above = (magnitude >= low) & (magnitude > 0);
        above = min_real(select_real(is_above, magnitude, infinity), above);
        below = max_real(select_real(is_above, zero, magnitude), below);
        store_real((real *)to + i,
                   select_real(is_above & (magnitude <= high), value, zero) * scale);
    }
    sfu_fft_gap gap = {INFINITY, 0};
    for (int lane = 0; lane < LANES; lane++) {
        gap.above = SFU_MIN(gap.above, above[lane]);
        gap.below = SFU_MAX(gap.below, below[lane]);
    }
    return gap;
}

static void mask_results(void *to, const void *results, const void *reach, double threshold,
                         double unit, double least, size_t count) {
    const vreal zero = {0}, floor = splat_real((real)least);
    for (size_t i = 0; i < count; i += LANES) {
        vreal value = max_real(load_real((const real *)results + i) * (real)unit, floor);
        vmask is_reached = load_real((const real *)reach + i) > (real)threshold;
        store_real((real *)to + i, select_real(is_reached, value, zero));
    }
}

static void add(void *sums, const void *results, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        real *at = (real *)sums + i;
        store_real(at, load_real(at) + load_real((const real *)results + i));
    }
}

static void add_weighted(void *sums, const void *samples, ptrdiff_t stride, const void *weights,
                         int32_t taps, int32_t width) {
    enum { VECTORS = SFU_FFT_SUM_VECTORS };
    for (int32_t x = 0; x < width; x += VECTORS * LANES) {
        vreal sum[VECTORS] = {0};
        const real *from = (const real *)samples + x;
        for (int32_t t = 0; t < taps; t++) {
            vreal weight = splat_real(((const real *)weights)[t]);
            UNROLL for (int v = 0; v < VECTORS; v++) {
                sum[v] = fma_real(weight, load_real(from + t * stride + v * LANES), sum[v]);
            }
        }
        UNROLL for (int v = 0; v < VECTORS; v++) {
            real *to = (real *)sums + x + v * LANES;
            store_real(to, load_real(to) + sum[v]);
        }
    }
}

const sfu_range_kernels REAL_KERNEL_TABLE(range) = {
    scan, remove_non_finite, restore_non_finite, extract_band, mask_results, add, add_weighted};
