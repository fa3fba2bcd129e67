/* The blend of the sectors of a vector of pixels, from their moments. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_BLEND_H
#define SFU_CPU_KUWAHARA_SECTORS_BLEND_H

#include "cpu/kuwahara/sectors_ellipses.h"

/* A sector's moments are its total weight, then for each plane the weighted sums of the samples and
 * of their squares. An origin near the pixel's own value is first subtracted from the samples. That
 * value has weight in every sector, so the variance suffers little cancellation, however bright the
 * picture is. */
INLINE int moment_count(const sfu_sector_strip *strip) {
    return 1 + 2 * (strip->channels + strip->has_non_finite);
}

/* Raises each sector's base, from 0 to 1, to a power. */
INLINE void raise_all(vreal bases[SFU_SECTORS], double exponent, vreal results[SFU_SECTORS]) {
    unsigned whole = (unsigned)exponent;
    UNROLLED(sector, SFU_SECTORS) {
        results[sector] = splat_real(1);
    }
    for (int i = 0; exponent > whole && i < SFU_SECTORS * LANES; i++)
        results[i / LANES][i % LANES] = (real)pow(bases[i / LANES][i % LANES], exponent - whole);
    for (; whole; whole >>= 1) {
        UNROLLED(sector, SFU_SECTORS) {
            /* A base this small adds nothing, and squaring it would give slow denormals. */
            vreal base =
                keep_real(bases[sector] > (real)(REAL_BITS == 32 ? 1e-12 : 1e-100), bases[sector]);
            if (whole & 1)
                results[sector] *= base;
            bases[sector] = base * base;
        }
    }
}

/* Turns the sums into means, and returns the least deviation. An empty sector's is infinite. */
INLINE vreal find_deviations(const sfu_sector_strip *strip, vreal *const moments[SFU_SECTORS],
                             vreal deviations[SFU_SECTORS]) {
    const vreal zero = {0}, infinite = splat_real(INFINITY);
    vreal inverses[SFU_SECTORS], least = infinite;
    UNROLLED(sector, SFU_SECTORS) {
        inverses[sector] = keep_real(moments[sector][0] > 0, 1 / moments[sector][0]);
        deviations[sector] = keep_real(moments[sector][0] == 0, infinite);
    }
    for (int c = 0; c < strip->channels; c++) {
        vreal variances[SFU_SECTORS];
        UNROLLED(sector, SFU_SECTORS) {
            vreal mean = moments[sector][1 + 2 * c] *= inverses[sector];
            variances[sector] =
                fnma_real(mean, mean, moments[sector][2 + 2 * c] * inverses[sector]);
        }
        UNROLLED(sector, SFU_SECTORS) {
            deviations[sector] += sqrt_real(max_real(variances[sector], zero));
        }
    }
    UNROLLED(sector, SFU_SECTORS) {
        deviations[sector] =
            max_real(deviations[sector], splat_real((real)(SFU_DEVIATION_FLOOR * strip->white)));
        least = min_real(deviations[sector], least);
    }
    return least;
}

/* `all` has the moments of one sector after another. Each plane has a vector of origins, and these
 * lie `apart` samples apart. */
OUT_OF_LINE void blend_moments(const sfu_sector_strip *strip, vreal *all, const real *origins,
                               ptrdiff_t apart, real *result) {
    const vreal zero = {0}, infinite = splat_real(INFINITY);
    vreal *moments[SFU_SECTORS], deviations[SFU_SECTORS];
    UNROLLED(sector, SFU_SECTORS) {
        moments[sector] = all + (ptrdiff_t)sector * moment_count(strip);
    }
    vreal least = find_deviations(strip, moments, deviations);
    vmask non_finite = {0};
    if (strip->has_non_finite)
        non_finite = load_real(origins + strip->channels * apart) > 0;
    for (int sector = 0; strip->has_non_finite && sector < SFU_SECTORS; sector++)
        non_finite |= moments[sector][2 + 2 * strip->channels] > 0;

    vreal ratios[SFU_SECTORS], shares[SFU_SECTORS], total = zero;
    UNROLLED(sector, SFU_SECTORS) {
        ratios[sector] = least / deviations[sector];
    }
    raise_all(ratios, strip->sector->sharpness, shares);
    UNROLLED(sector, SFU_SECTORS) {
        shares[sector] = keep_real(deviations[sector] < infinite, shares[sector]);
        total += shares[sector];
    }
    vreal inverse = select_real(non_finite | (total == 0), splat_real(NAN), 1 / total);
    for (int c = 0; c < strip->channels; c++) {
        vreal sum = zero;
        for (int sector = 0; sector < SFU_SECTORS; sector++)
            sum = fma_real(shares[sector], moments[sector][1 + 2 * c], sum);
        vreal origin = load_real(origins + c * apart);
        store_real(result + c * strip->stride, fma_real(sum, inverse, origin));
    }
}

#endif
