/* A shortcut for 8-bit results where a picture is smooth: the blend of a calm window's sectors is
 * the window's own mean, at a fraction of the work. For sectors.c only. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_FLAT_H
#define SFU_CPU_KUWAHARA_SECTORS_FLAT_H

#include "cpu/kuwahara/sectors_ellipses.h"

_Static_assert(SFU_MOST_SQUARED_CHANNELS <= GROUP, "channels are averaged all at once");

/* The most that a calm window's variances sum to. With C channels, a sector only loses share once
 * its own sum to more than floor^2 / C. The window's sum is the mean of the sectors' sums plus the
 * spread of their means, which leaves room for few to lose much, and for their means to differ
 * little. Up to a sharpness of 8, the blend is then within 0.9 levels of the window's mean. */
INLINE real calm_variance(const sfu_sector_band *band) {
    real floor = (real)(SFU_DEVIATION_FLOOR * band->full_scale);
    return floor * floor * (band->channels < 4 ? (real)0.8 / 3 : (real)0.8 / 4);
}

/* That takes sectors of about equal weight, which the smallest windows do not have. Noise gives a
 * trace of about twice its variance. */
INLINE bool may_be_calm(const sfu_sector_band *band, int32_t x) {
    if (!has_squares(band) || !band->tensor || band->sector->radius < 3 || !is_whole_at(band, x))
        return false;
    vreal trace = load_real((const real *)band->tensor + place_of(band, 2, x));
    return all_negative_real(trace - (real)2.5 * calm_variance(band));
}

#define FADE_SCALE ((real)1.6)

/* From `inside`, which is FADE_SCALE * (1 - rho^2), the fade up to a constant and within 2%. That
 * moves the mean of samples this close by very little. */
INLINE vreal rough_fade(vreal inside) {
    inside = max_real(inside, splat_real(0));
    vreal square = inside * inside;
    return fma_real(square, square, fma_real(square, splat_real((real)1.17), inside));
}

INLINE bool average_channels(const sfu_sector_band *band, int channels, int32_t x,
                             const ellipse *window, const outline *covered, real *result) {
    /* Offsets come in pairs, of which the pixel itself is half a one. */
    const vreal own = rough_fade(splat_real(FADE_SCALE));
    const real *samples[GROUP], *energies = plane_at(band, 2 * channels, x);
    vreal pairs = own / 2, sums[GROUP], energy = own * load_real(energies);
    UNROLLED(c, channels) {
        samples[c] = plane_at(band, c, x);
        KEEP_ADDRESS(samples[c]);
        sums[c] = own * load_real(samples[c]);
    }
    KEEP_ADDRESS(energies);
    /* Along a row, `inside` is a parabola, whose steps change by `bend`. */
    const vreal xx = FADE_SCALE * window->xx, bend = -2 * xx;
    for (int32_t dy = 0; dy < covered->rows; dy++) {
        int32_t left = covered->left[dy];
        vreal dx = splat_real((real)left), skew = window->xy * (2 * FADE_SCALE * (real)dy);
        vreal inside = fnma_real(fma_real(xx, dx, skew), dx,
                                 FADE_SCALE - window->yy * (FADE_SCALE * (real)(dy * dy)));
        vreal step = fma_real(bend, dx, -(skew + xx));
        ptrdiff_t at = dy * band->row_stride + place_of(band, 0, left);
        for (int32_t rest = covered->right[dy] - left; rest >= 0; rest--, at += BLOCK_LANES) {
            vreal fade = rough_fade(inside);
            inside += step, step += bend;
            KEEP_IN_REGISTER(fade);
            UNROLLED(c, channels) {
                vreal both = load_real(samples[c] + at) + load_real(samples[c] - at);
                sums[c] = fma_real(fade, both, sums[c]);
            }
            energy = fma_real(fade, load_real(energies + at) + load_real(energies - at), energy);
            pairs += fade;
        }
    }
    vreal inverse = (real)0.5 / pairs, variance = energy * inverse;
    UNROLLED(c, channels) {
        vreal mean = sums[c] * inverse;
        variance = fnma_real(mean, mean, variance);
        store_real(result + place_of(band, c, x), mean + SFU_MIDDLE_LEVEL);
    }
    return all_negative_real(variance - calm_variance(band));
}

/* Writes the windows' means, and returns whether all are calm. */
OUT_OF_LINE bool average_if_calm(const sfu_sector_band *band, int32_t x, const ellipse *window,
                                 const outline *covered, real *result) {
    bool is_calm = false;
    UNROLLED(last, GROUP) {
        if (band->channels == last + 1)
            is_calm = average_channels(band, last + 1, x, window, covered, result);
    }
    return is_calm;
}

#endif
