#include "cpu/pointwise/highlights_simd.h"

#include "cpu/simd/real.h"
#include "ops/highlights.h"

INLINE vreal get(const void *row, size_t at) {
    return load_real((const real *)row + at);
}

/* NaN gives 0. */
INLINE vreal clamp_to_unit(vreal value) {
    return keep_real(value > 0, min_real(value, splat_real(1)));
}

/* If `low` is `high`, this is a step. */
INLINE vreal smoothstep(double low, double high, vreal x) {
    vreal t = clamp_to_unit((x - (real)low) / (real)(high - low));
    return select_real(x >= (real)high, splat_real(1), t * t * (3 - 2 * t));
}

static void maximum(void *row, const void *other, size_t count) {
    for (size_t at = 0; at < count; at += LANES)
        store_real((real *)row + at, max_real(get(other, at), get(row, at)));
}

static void bright(const sfu_formula *formula, double white, void *row, const void *alpha,
                   size_t count) {
    double start = sfu_bright_start(formula->threshold) * white;
    for (size_t at = 0; at < count; at += LANES) {
        vreal share = smoothstep(start, start + SFU_BRIGHT_RAMP * white, get(row, at));
        store_real((real *)row + at, alpha ? share * clamp_to_unit(get(alpha, at)) : share);
    }
}

static void gains(const sfu_formula *given, double white, void *row, void *const inputs[],
                  size_t count) {
    const sfu_formula formula = *given;
    for (size_t at = 0; at < count; at += LANES) {
        vreal density = get(inputs[0], at), depth = splat_real(1);
        if (formula.has_depths) {
            depth = clamp_to_unit(abs_real(get(inputs[2], at)));
            vreal nearness =
                (1 / (depth * depth) - 1) / (SFU_DENSITY_RATIO * SFU_DENSITY_RATIO - 1);
            density += clamp_to_unit(nearness) * (get(inputs[1], at) - density);
        }
        vreal share = clamp_to_unit(depth * (real)(formula.radius / SFU_HIGHLIGHT_RADIUS)) *
                      smoothstep(formula.threshold * white, white, get(row, at)) *
                      (1 - smoothstep(SFU_LAMP_DENSITY, SFU_AREA_DENSITY, density));
        store_real((real *)row + at, 1 + (real)formula.gain * share);
    }
}

const sfu_highlights_kernels REAL_KERNEL_TABLE(highlights) = {maximum, bright, gains};
