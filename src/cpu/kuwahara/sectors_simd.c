#include "cpu/kuwahara/sectors_simd.h"

#include "cpu/kuwahara/sectors_flat.h"
#include "cpu/kuwahara/sectors_weights.h"

/* A run of columns whose vectors have the same window, and so share their weights. */
typedef struct column_run {
    const sfu_sector_strip *strip;
    int32_t first, end;
    const sfu_tap_strips *taps; /* of the current batch */
    sector_axes sectors;
    bool has_moments; /* from an earlier batch */
} column_run;

/* ---- Moments ---- */

/* A sector's moments are its total weight, then for each plane the weighted sums of the samples and
 * of their squares. The pixel's own value is first subtracted from the samples. It has weight
 * in every sector, so the variance suffers little cancellation, however bright the picture is. */
INLINE int moment_count(const sfu_sector_strip *strip) {
    return 1 + 2 * (strip->channels + strip->has_non_finite);
}

INLINE vreal *moments_at(const column_run *run, int32_t x, int sector) {
    ptrdiff_t index = (ptrdiff_t)((uint32_t)(x - run->first) / COLUMNS) * SFU_SECTORS + sector;
    return (vreal *)run->strip->moments + index * moment_count(run->strip);
}

INLINE void add_moment(const column_run *run, vreal *moment, vreal sum) {
    *moment = run->has_moments ? *moment + sum : sum;
}

/* Opposite sectors have the same weights, so both are summed in one loop if their moments fit in
 * the registers, and no weight depends on which pixels are present. Sets with 64-byte vectors have
 * 32 registers. */
INLINE int sides_at_once(int planes, bool is_complete) {
    return is_complete && planes <= (SIMD_BYTES >= 64 ? GROUP : 2) ? 2 : 1;
}

/* Sums one sector, or it and its opposite, for a group of `planes` from `first` on. */
INLINE void sum_sector(const column_run *run, int planes, bool is_complete, bool has_blocks,
                       int32_t x, int first, int sector) {
    const sfu_sector_strip *strip = run->strip;
    const tap_batch *batch = strip->taps;
    const tap_list *list = &batch->lists[sector % AXES];
    const real *samples[GROUP], *variances[GROUP];
    const real *valid = taps_at(strip, run->taps, sfu_valid_plane(strip->channels), x);
    const int sides = sides_at_once(planes, is_complete);
    vreal centre[GROUP], total = {0}, sums[2][GROUP] = {0}, square_sums[2][GROUP] = {0};
    UNROLLED(p, planes) {
        samples[p] = taps_at(strip, run->taps, first + p, x);
        centre[p] = middle_at(strip, first + p, x);
        KEEP_ADDRESS(samples[p]);
        if (has_blocks) {
            variances[p] =
                taps_at(strip, run->taps, sfu_variance_plane(strip->channels, first + p), x);
            KEEP_ADDRESS(variances[p]);
        }
    }
    /* Each tap is loaded one iteration early, or the processor would wait for it. */
    vreal next_weight = weight_of(batch, list, 0);
    ptrdiff_t next_offset = offset_of(list, 0);
    for (size_t i = 0, end = batch->lengths[sector % AXES]; i < end; i++) {
        vreal weight = next_weight;
        ptrdiff_t offset = sides == 2 || sector < AXES ? next_offset : -next_offset;
        next_weight = weight_of(batch, list, i + 1);
        next_offset = offset_of(list, i + 1);
        if (!is_complete)
            weight *= load_real(valid + offset);
        total += weight;
        UNROLLED(side, sides) {
            UNROLLED(p, planes) {
                ptrdiff_t at = side ? -offset : offset;
                vreal difference = centre[p] - load_real(samples[p] + at);
                if (has_blocks) {
                    vreal square = fma_real(difference, difference, load_real(variances[p] + at));
                    sums[side][p] = fnma_real(weight, difference, sums[side][p]);
                    square_sums[side][p] = fma_real(weight, square, square_sums[side][p]);
                } else {
                    vreal weighted = weight * difference;
                    sums[side][p] -= weighted;
                    square_sums[side][p] = fma_real(weighted, difference, square_sums[side][p]);
                }
            }
        }
    }
    UNROLLED(side, sides) {
        vreal *moments = moments_at(run, x, sector + side * AXES);
        if (first == 0)
            add_moment(run, moments, total);
        UNROLLED(p, planes) {
            add_moment(run, &moments[1 + 2 * (first + p)], sums[side][p]);
            add_moment(run, &moments[2 + 2 * (first + p)], square_sums[side][p]);
        }
    }
}

/* Picks the loop that was compiled for this many planes, and for complete windows or for any. */
INLINE void sum_group(const column_run *run, bool has_blocks, int32_t x, int first, int planes) {
    int wanted = 2 * (planes - 1) + is_complete_at(run->strip, x);
    UNROLLED(variant, 2 * GROUP) {
        int sectors = SFU_SECTORS / sides_at_once(variant / 2 + 1, variant % 2);
        for (int sector = 0; variant == wanted && sector < sectors; sector++)
            sum_sector(run, variant / 2 + 1, variant % 2, has_blocks, x, first, sector);
    }
}

OUT_OF_LINE void sum_pixels(const column_run *run, int32_t x, int first, int planes) {
    sum_group(run, false, x, first, planes);
}

OUT_OF_LINE void sum_blocks(const column_run *run, int32_t x, int first, int planes) {
    sum_group(run, true, x, first, planes);
}

OUT_OF_LINE void sum_batch(column_run *run) {
    int planes = run->strip->channels + run->strip->has_non_finite;
    finish_batch(run->strip->taps, &run->sectors);
    for (int32_t x = run->first; x < run->end; x += COLUMNS)
        for (int first = 0; first < planes; first += GROUP)
            (run->taps->grid.step > 1 ? sum_blocks : sum_pixels)(run, x, first,
                                                                 SFU_MIN(planes - first, GROUP));
    run->has_moments = true;
    clear_batch(run->strip->taps);
}

/* Adds the offsets from (left, dy) to (right, dy), and their opposites. */
INLINE void add_offsets(column_run *run, int32_t left, int32_t right, int32_t dy, real area) {
    tap_batch *batch = run->strip->taps;
    for (int32_t dx = left, count; dx <= right; dx += count) {
        if (batch->pairs == SFU_TAP_BATCH)
            sum_batch(run);
        count = SFU_MIN(right + 1 - dx, SFU_TAP_BATCH - batch->pairs);
        weigh(batch, &run->sectors, run->taps, dx, dy, count);
        if (area != 1)
            set_area(batch, count, area);
    }
}

/* Finds the moments of an exact window. */
OUT_OF_LINE void gather_pixels(column_run *run, const outline *shape) {
    run->has_moments = false;
    start_batch(run->strip->taps, &run->sectors);
    for (int32_t dy = 0; dy < shape->rows; dy++)
        add_offsets(run, shape->left[dy], shape->right[dy], dy, 1);
    sum_batch(run);
}

/* Adds the moments of one grid of a window by blocks. The first grid starts them. */
OUT_OF_LINE void gather_blocks(column_run *run, const outline *shape) {
    const sfu_tap_grid grid = run->taps->grid, finest = run->strip->grids[0].grid;
    const real area = (real)(grid.step * grid.step) / (real)(finest.step * finest.step);
    run->has_moments = run->taps != run->strip->grids;
    if (!run->has_moments)
        start_batch(run->strip->taps, &run->sectors);
    for (int32_t dy = 0; dy < shape->rows; dy++) {
        /* A row has up to three parts: its two ends, and its middle, which is `inner` steps wide on
         * each side. */
        int32_t left = shape->left[dy], right = shape->right[dy];
        int32_t inner = grid.is_cut ? grid.reach : dy < grid.hole ? grid.hole : INT32_MAX;
        real row_area = grid.is_cut && dy == grid.reach ? area / 2 : area;
        for (int32_t end; left <= right; left = end + 1) {
            bool is_middle = left > -inner && left < inner;
            end = SFU_MIN(right, is_middle ? inner - 1 : left < 0 ? -inner : right);
            if (!is_middle || dy >= grid.hole)
                add_offsets(run, left, end, dy,
                            grid.is_cut && !is_middle ? row_area / 2 : row_area);
        }
    }
    sum_batch(run);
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

OUT_OF_LINE void blend_moments(const column_run *run, int32_t x, real *result) {
    const sfu_sector_strip *strip = run->strip;
    const vreal zero = {0}, infinite = splat_real(INFINITY);
    vreal *moments[SFU_SECTORS], deviations[SFU_SECTORS];
    UNROLLED(sector, SFU_SECTORS) {
        moments[sector] = moments_at(run, x, sector);
    }
    vreal least = find_deviations(strip, moments, deviations);
    vmask non_finite = {0};
    if (strip->has_non_finite)
        non_finite = middle_at(strip, strip->channels, x) > 0;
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
        vreal origin = middle_at(strip, c, x);
        store_real(result + place_of(strip, c, x), fma_real(sum, inverse, origin));
    }
}

/* Prefetches the column of coarse blocks that the windows will soon reach. Their strips do not fit
 * the cache, and are too many for the processor to follow. */
static void prefetch_blocks(const sfu_sector_strip *strip, int32_t rows, int32_t x) {
    const sfu_tap_strips *taps = &strip->grids[strip->grid_count - 1];
    const real *ahead = taps_at(strip, taps, 0, x + taps->reach.x * taps->grid.step * 7 / 8);
    for (int32_t dy = 1 - rows; dy < rows; dy++) {
        const real *row = ahead + dy * taps->row_stride;
        for (int c = 0; c < strip->channels; c++) {
            __builtin_prefetch(row + c * strip->stride, 0, 2);
            __builtin_prefetch(row + sfu_variance_plane(strip->channels, c) * strip->stride, 0, 2);
        }
    }
}

/* These two return false if the windows are flat, and they have written the result instead. */
INLINE bool gather_exactly(column_run *run, const ellipse *window, sfu_sector_shape shape,
                           real *result) {
    const sfu_sector_strip *strip = run->strip;
    outline covered;
    run->taps = strip->grids;
    find_outline(run->taps->reach, window, &covered);
    if (may_be_flat(strip, run->first) &&
        average_if_flat(strip, run->first, window, &covered, result))
        return false;
    set_axes(&run->sectors, window, shape);
    gather_pixels(run, &covered);
    return true;
}

OUT_OF_LINE bool gather_by_blocks(column_run *run, const ellipse *window, sfu_sector_shape shape,
                                  real *result) {
    enum { FINE, COARSE };
    const sfu_sector_strip *strip = run->strip;
    ellipse windows[] = {in_steps(window, strip->grids[FINE].grid.step),
                         in_steps(window, strip->grids[COARSE].grid.step)};
    outline covered[2];
    find_outline(strip->grids[COARSE].reach, &windows[COARSE], &covered[COARSE]);
    if (may_be_flat(strip, run->first) &&
        average_if_flat(strip, run->first, &windows[COARSE], &covered[COARSE], result))
        return false;
    if (strip->tensor)
        prefetch_blocks(strip, covered[COARSE].rows, run->first);
    find_outline(strip->grids[FINE].reach, &windows[FINE], &covered[FINE]);
    for (int i = FINE; i <= COARSE; i++) {
        run->taps = &strip->grids[i];
        set_axes(&run->sectors, &windows[i], shape);
        gather_blocks(run, &covered[i]);
    }
    return true;
}

static void blend(const sfu_sector_strip *strip, void *result, int32_t count) {
    sfu_sector_shape shape = sfu_sector_shape_of(strip->sector);
    column_run run = {.strip = strip};
    real inverse_radius = 1 / (real)strip->sector->radius;
    for (; run.first < count; run.first = run.end) {
        run.end = strip->tensor ? run.first + COLUMNS : count;
        ellipse window = strip->tensor ? ellipse_at(strip, run.first, inverse_radius)
                                       : circle_of(inverse_radius);
        if (strip->grid_count > 1 ? !gather_by_blocks(&run, &window, shape, result)
                                  : !gather_exactly(&run, &window, shape, result))
            continue;
        for (int32_t x = run.first; x < run.end; x += COLUMNS)
            blend_moments(&run, x, result);
    }
}

const sfu_sectors_kernels REAL_KERNEL_TABLE(sectors) = {blend, find_energy};
