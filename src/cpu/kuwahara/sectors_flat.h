/* A shortcut for 8-bit results where a picture is smooth. If a window is so flat that its sectors
 * get about equal shares, their blend is the mean of the window. For sectors_simd.c only. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_FLAT_H
#define SFU_CPU_KUWAHARA_SECTORS_FLAT_H

#include "cpu/kuwahara/sectors_outline.h"

_Static_assert(SFU_MAX_FLAT_CHANNELS <= GROUP, "channels are averaged all at once");

/* Squares of 8-bit levels are smallest, and so most precise, when measured from here. */
#define MIDDLE_LEVEL 128

static void find_energy(void *row, ptrdiff_t stride, int channels, int32_t count) {
    for (real *at = row; at < (real *)row + count; at += LANES) {
        vreal energy = {0};
        for (int c = 0; c < channels; c++) {
            vreal level = load_real(at + c * stride) - MIDDLE_LEVEL;
            energy = fma_real(level, level, energy);
        }
        store_real(at + channels * stride, energy);
    }
}

/* A window is flat if its channels' variances sum to less than this. With C channels, a sector
 * loses share only once its own variances sum to more than floor^2 / C. The window's variance is
 * the mean of the sectors' plus the variance of their means. So few sectors can lose much share,
 * and their means differ little. Up to a sharpness of 8, the blend is within 0.9 levels of the
 * window's mean. */
INLINE real flat_variance(const sfu_sector_strip *strip) {
    real floor = (real)(SFU_DEVIATION_FLOOR * strip->white);
    return floor * floor * (strip->channels < 4 ? (real)0.8 / 3 : (real)0.8 / 4);
}

/* A quick test by the structure tensor, whose trace is about twice the variance of noise. */
INLINE bool may_be_flat(const sfu_sector_strip *strip, int32_t x) {
    if (REAL_BITS != 32 || !strip->tensor || !strip->has_energy || !is_complete_at(strip, x))
        return false;
    vreal trace = load_real((const real *)strip->tensor + place_of(strip, 2, x));
    return all_negative_real(trace - (real)2.5 * flat_variance(strip));
}

#define RADIAL_SCALE ((real)1.6)

/* The radial weight, up to a constant factor and within 2%, which hardly moves the mean of a flat
 * window. `inside` is RADIAL_SCALE * (1 - rho^2), where rho is the distance on the unit disc. */
INLINE vreal radial_weight(vreal inside) {
    inside = max_real(inside, splat_real(0));
    vreal square = inside * inside;
    return fma_real(square, square, fma_real(square, splat_real((real)1.17), inside));
}

INLINE bool average_channels(const sfu_sector_strip *strip, int channels, int32_t x,
                             const ellipse *window, const outline *covered, real *result) {
    /* Opposite offsets are summed in pairs, so the pixel itself counts as half a pair. */
    const vreal centre = radial_weight(splat_real(RADIAL_SCALE));
    const sfu_tap_strips *taps = &strip->pixels;
    const real *samples[GROUP], *energies = pixels_at(strip, channels, x);
    vreal pairs = centre / 2, sums[GROUP], energy = centre * load_real(energies);
    UNROLLED(c, channels) {
        samples[c] = pixels_at(strip, c, x);
        KEEP_ADDRESS(samples[c]);
        sums[c] = centre * load_real(samples[c]);
    }
    KEEP_ADDRESS(energies);
    /* Along a row, `inside` is a parabola, whose steps change by `bend`. */
    const vreal xx = RADIAL_SCALE * window->xx, bend = -2 * xx;
    for (int32_t dy = 0; dy < covered->rows; dy++) {
        int32_t left = covered->left[dy];
        vreal dx = splat_real((real)left), skew = window->xy * (2 * RADIAL_SCALE * (real)dy);
        vreal inside = fnma_real(fma_real(xx, dx, skew), dx,
                                 RADIAL_SCALE - window->yy * (RADIAL_SCALE * (real)(dy * dy)));
        vreal step = fma_real(bend, dx, -(skew + xx));
        ptrdiff_t at = dy * taps->row_stride + (ptrdiff_t)left * BLOCK_LANES;
        for (int32_t rest = covered->right[dy] - left; rest >= 0; rest--, at += BLOCK_LANES) {
            vreal weight = radial_weight(inside);
            inside += step, step += bend;
            KEEP_IN_REGISTER(weight);
            UNROLLED(c, channels) {
                vreal both = load_real(samples[c] + at) + load_real(samples[c] - at);
                sums[c] = fma_real(weight, both, sums[c]);
            }
            energy = fma_real(weight, load_real(energies + at) + load_real(energies - at), energy);
            pairs += weight;
        }
    }
    vreal inverse = (real)0.5 / pairs, variance = energy * inverse;
    UNROLLED(c, channels) {
        vreal mean = sums[c] * inverse;
        variance = fnma_real(mean - MIDDLE_LEVEL, mean - MIDDLE_LEVEL, variance);
        store_real(result + place_of(strip, c, x), mean);
    }
    return all_negative_real(variance - flat_variance(strip));
}

/* Writes the windows' means, and returns whether all are flat. */
OUT_OF_LINE bool average_if_flat(const sfu_sector_strip *strip, int32_t x, const ellipse *window,
                                 const outline *covered, real *result) {
    bool is_flat = false;
    UNROLLED(last, GROUP) {
        if (strip->channels == last + 1)
            is_flat = average_channels(strip, last + 1, x, window, covered, result);
    }
    return is_flat;
}

#endif
