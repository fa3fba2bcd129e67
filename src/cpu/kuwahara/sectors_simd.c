#include "cpu/kuwahara/sectors_simd.h"

#include "cpu/kuwahara/sectors_flat.h"
#include "cpu/kuwahara/sectors_weights.h"

/* Columns whose vectors share their weights. */
typedef struct stroke {
    const sfu_sector_band *band;
    int32_t first, end;
    fan sectors;
    bool has_moments; /* from an earlier batch */
} stroke;

/* ---- Moments ---- */

/* A sector's moments are its total weight, then for each plane the weighted sums of the samples and
 * of their squares. Unless the band has squares, samples count from the pixel itself. That has
 * weight in every sector, so they cannot cancel much, however bright it is. */
INLINE int moment_count(const sfu_sector_band *band) {
    return 1 + 2 * (band->channels + band->has_spoilt);
}

INLINE vreal *moments_at(const stroke *self, int32_t x, int sector) {
    ptrdiff_t index = (ptrdiff_t)((uint32_t)(x - self->first) / COLUMNS) * SFU_SECTORS + sector;
    return (vreal *)self->band->moments + index * moment_count(self->band);
}

/* Each loop over a list is compiled for one of these. */
typedef struct form {
    int planes;
    bool has_squares;
    bool is_whole; /* every pixel in reach is present */
    int sides;     /* 2 where the registers hold the moments of opposite sectors together */
} form;

INLINE void add_moment(const stroke *self, vreal *moment, vreal sum) {
    *moment = self->has_moments ? *moment + sum : sum;
}

/* Where a group's planes lie, and their values at the pixel itself. */
typedef struct group {
    const real *samples[GROUP], *squares[GROUP];
    vreal middle[GROUP];
} group;

INLINE void add_tap(form loop, const group *from, ptrdiff_t offset, vreal weight, vreal sums[GROUP],
                    vreal square_sums[GROUP]) {
    UNROLLED(p, loop.planes) {
        vreal sample = load_real(from->samples[p] + offset);
        if (loop.has_squares) {
            sums[p] = fma_real(weight, sample, sums[p]);
            square_sums[p] = fma_real(weight, load_real(from->squares[p] + offset), square_sums[p]);
        } else {
            vreal difference = from->middle[p] - sample, weighted = weight * difference;
            sums[p] -= weighted;
            square_sums[p] = fma_real(weighted, difference, square_sums[p]);
        }
    }
}

INLINE void sum_sector(const stroke *self, form loop, int32_t x, int first, int sector) {
    const sfu_sector_band *band = self->band;
    const tap_batch *batch = band->taps;
    const tap_list *list = &batch->lists[sector % AXES];
    const real *present = (const real *)band->present + place_of(band, 0, x);
    group from;
    UNROLLED(p, loop.planes) {
        from.samples[p] = plane_at(band, first + p, x);
        from.squares[p] = loop.has_squares ? plane_at(band, band->channels + first + p, x) : NULL;
        from.middle[p] = load_real(from.samples[p]);
        KEEP_ADDRESS(from.samples[p]);
        KEEP_ADDRESS(from.squares[p]);
    }
    vreal total = {0}, sums[2][GROUP] = {0}, square_sums[2][GROUP] = {0};
    /* Fetched a turn early, or the processor would wait for them. */
    vreal next_weight = weight_of(batch, list, 0);
    ptrdiff_t next_offset = offset_of(list, 0);
    for (size_t i = 0, end = batch->lengths[sector % AXES]; i < end; i++) {
        vreal weight = next_weight;
        ptrdiff_t offset = loop.sides == 2 || sector < AXES ? next_offset : -next_offset;
        next_weight = weight_of(batch, list, i + 1);
        next_offset = offset_of(list, i + 1);
        if (!loop.is_whole)
            weight *= load_real(present + offset);
        total += weight;
        add_tap(loop, &from, offset, weight, sums[0], square_sums[0]);
        if (loop.sides == 2)
            add_tap(loop, &from, -offset, weight, sums[1], square_sums[1]);
    }
    UNROLLED(side, loop.sides) {
        vreal *moments = moments_at(self, x, sector + side * AXES);
        if (first == 0)
            add_moment(self, moments, total);
        UNROLLED(p, loop.planes) {
            add_moment(self, &moments[1 + 2 * (first + p)], sums[side][p]);
            add_moment(self, &moments[2 + 2 * (first + p)], square_sums[side][p]);
        }
    }
}

INLINE void sum_sectors(const stroke *self, form loop, int32_t x, int first) {
    loop.sides = loop.is_whole && loop.planes <= (loop.has_squares ? 3 : 2) ? 2 : 1;
    for (int sector = 0; sector < SFU_SECTORS / loop.sides; sector++)
        sum_sector(self, loop, x, first, sector);
}

OUT_OF_LINE void sum_group(const stroke *self, int32_t x, int first, int planes) {
    const sfu_sector_band *band = self->band;
    bool is_whole = is_whole_at(band, x);
    UNROLLED(last, GROUP) {
        UNROLLED(variant, 4) {
            form loop = {last + 1, variant & 1, variant & 2, 0};
            if (loop.planes == planes && loop.has_squares == has_squares(band) &&
                loop.is_whole == is_whole)
                sum_sectors(self, loop, x, first);
        }
    }
}

OUT_OF_LINE void sum_batch(stroke *self) {
    int planes = self->band->channels + self->band->has_spoilt;
    finish_batch(self->band->taps, &self->sectors);
    for (int32_t x = self->first; x < self->end; x += COLUMNS)
        for (int first = 0; first < planes; first += GROUP)
            sum_group(self, x, first, SFU_MIN(planes - first, GROUP));
    self->has_moments = true;
    clear_batch(self->band->taps);
}

OUT_OF_LINE void gather_moments(stroke *self, const outline *shape) {
    tap_batch *batch = self->band->taps;
    start_batch(batch, &self->sectors);
    self->has_moments = false;
    for (int32_t dy = 0; dy < shape->rows; dy++)
        for (int32_t dx = shape->left[dy], count; dx <= shape->right[dy]; dx += count) {
            if (batch->pairs == SFU_TAP_BATCH)
                sum_batch(self);
            count = SFU_MIN(shape->right[dy] + 1 - dx, SFU_TAP_BATCH - batch->pairs);
            weigh(batch, &self->sectors, self->band->row_stride, dx, dy, count);
        }
    sum_batch(self);
}

/* ---- The blend ---- */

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
            /* What is this small counts for nothing, and would go on to be a slow denormal. */
            vreal base =
                keep_real(bases[sector] > (real)(REAL_BITS == 32 ? 1e-12 : 1e-100), bases[sector]);
            if (whole & 1)
                results[sector] *= base;
            bases[sector] = base * base;
        }
    }
}

/* Turns the sums into means, and returns the least deviation. An empty sector's is infinite. */
INLINE vreal find_deviations(const sfu_sector_band *band, vreal *const moments[SFU_SECTORS],
                             vreal deviations[SFU_SECTORS]) {
    const vreal zero = {0}, endless = splat_real(INFINITY);
    vreal inverses[SFU_SECTORS], least = endless;
    UNROLLED(sector, SFU_SECTORS) {
        inverses[sector] = keep_real(moments[sector][0] > 0, 1 / moments[sector][0]);
        deviations[sector] = keep_real(moments[sector][0] == 0, endless);
    }
    /* Summed squares carry this much noise, which must not pass for a deviation. */
    const real trust = has_squares(band) ? 1 - (real)0x1p-21 : 1;
    for (int c = 0; c < band->channels; c++) {
        vreal variances[SFU_SECTORS];
        UNROLLED(sector, SFU_SECTORS) {
            vreal mean = moments[sector][1 + 2 * c] *= inverses[sector];
            variances[sector] =
                fnma_real(mean, mean, moments[sector][2 + 2 * c] * trust * inverses[sector]);
        }
        UNROLLED(sector, SFU_SECTORS) {
            deviations[sector] += sqrt_real(max_real(variances[sector], zero));
        }
    }
    UNROLLED(sector, SFU_SECTORS) {
        deviations[sector] = max_real(deviations[sector],
                                      splat_real((real)(SFU_DEVIATION_FLOOR * band->full_scale)));
        least = min_real(deviations[sector], least);
    }
    return least;
}

OUT_OF_LINE void blend_moments(const stroke *self, int32_t x, real *result) {
    const sfu_sector_band *band = self->band;
    const vreal zero = {0}, endless = splat_real(INFINITY);
    vreal *moments[SFU_SECTORS], deviations[SFU_SECTORS];
    UNROLLED(sector, SFU_SECTORS) {
        moments[sector] = moments_at(self, x, sector);
    }
    vreal least = find_deviations(band, moments, deviations);
    vmask spoilt = {0};
    if (band->has_spoilt)
        spoilt = load_real(plane_at(band, band->channels, x)) > 0;
    for (int sector = 0; band->has_spoilt && sector < SFU_SECTORS; sector++)
        spoilt |= moments[sector][2 + 2 * band->channels] > 0;

    vreal ratios[SFU_SECTORS], shares[SFU_SECTORS], total = zero;
    UNROLLED(sector, SFU_SECTORS) {
        ratios[sector] = least / deviations[sector];
    }
    raise_all(ratios, band->sector->sharpness, shares);
    UNROLLED(sector, SFU_SECTORS) {
        shares[sector] = keep_real(deviations[sector] < endless, shares[sector]);
        total += shares[sector];
    }
    vreal inverse = select_real(spoilt | (total == 0), splat_real(NAN), 1 / total);
    for (int c = 0; c < band->channels; c++) {
        vreal sum = zero;
        for (int sector = 0; sector < SFU_SECTORS; sector++)
            sum = fma_real(shares[sector], moments[sector][1 + 2 * c], sum);
        vreal origin =
            has_squares(band) ? splat_real(SFU_MIDDLE_LEVEL) : load_real(plane_at(band, c, x));
        store_real(result + place_of(band, c, x), fma_real(sum, inverse, origin));
    }
}

static void blend(const sfu_sector_band *band, void *result, int32_t count) {
    sfu_sector_shape shape = sfu_sector_shape_of(band->sector);
    stroke self = {.band = band};
    real inverse_radius = 1 / (real)band->sector->radius;
    for (; self.first < count; self.first = self.end) {
        self.end = band->tensor ? self.first + COLUMNS : count;
        ellipse window =
            band->tensor ? ellipse_at(band, self.first, inverse_radius) : circle_of(inverse_radius);
        outline covered;
        find_outline(band, &window, &covered);
        if (may_be_calm(band, self.first) &&
            average_if_calm(band, self.first, &window, &covered, result))
            continue;
        set_fan(&self.sectors, &window, shape);
        gather_moments(&self, &covered);
        for (int32_t x = self.first; x < self.end; x += COLUMNS)
            blend_moments(&self, x, result);
    }
}

const sfu_sectors_kernels REAL_KERNEL_TABLE(sectors) = {blend};
