#include "cpu/kuwahara/sectors_simd.h"

#include "cpu/kuwahara/sectors_blend.h"
#include "cpu/kuwahara/sectors_flat.h"
#include "cpu/kuwahara/sectors_pairs.h"

/* A run of columns whose vectors have the same window, and so share their weights. */
typedef struct column_run {
    const sfu_sector_strip *strip;
    int32_t first, end;
    sector_axes sectors;
    bool has_moments; /* from an earlier batch */
} column_run;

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
INLINE void sum_sector(const column_run *run, int planes, bool is_complete, int32_t x, int first,
                       int sector) {
    const sfu_sector_strip *strip = run->strip;
    const tap_batch *batch = strip->taps;
    const tap_list *list = &batch->lists[sector % AXES];
    const real *samples[GROUP];
    const real *valid = pixels_at(strip, sfu_valid_plane(strip->channels), x);
    const int sides = sides_at_once(planes, is_complete);
    vreal centre[GROUP], total = {0}, sums[2][GROUP] = {0}, square_sums[2][GROUP] = {0};
    UNROLLED(p, planes) {
        samples[p] = pixels_at(strip, first + p, x);
        centre[p] = load_real(samples[p]);
        KEEP_ADDRESS(samples[p]);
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
                vreal weighted = weight * difference;
                sums[side][p] -= weighted;
                square_sums[side][p] = fma_real(weighted, difference, square_sums[side][p]);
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
OUT_OF_LINE void sum_group(const column_run *run, int32_t x, int first, int planes) {
    int wanted = 2 * (planes - 1) + is_complete_at(run->strip, x);
    UNROLLED(variant, 2 * GROUP) {
        int sectors = SFU_SECTORS / sides_at_once(variant / 2 + 1, variant % 2);
        for (int sector = 0; variant == wanted && sector < sectors; sector++)
            sum_sector(run, variant / 2 + 1, variant % 2, x, first, sector);
    }
}

OUT_OF_LINE void sum_batch(column_run *run) {
    int planes = run->strip->channels + run->strip->has_non_finite;
    finish_batch(run->strip->taps, &run->sectors);
    for (int32_t x = run->first; x < run->end; x += COLUMNS)
        for (int first = 0; first < planes; first += GROUP)
            sum_group(run, x, first, SFU_MIN(planes - first, GROUP));
    run->has_moments = true;
    clear_batch(run->strip->taps);
}

/* Adds the offsets from (left, dy) to (right, dy), and their opposites. */
INLINE void add_offsets(column_run *run, int32_t left, int32_t right, int32_t dy) {
    tap_batch *batch = run->strip->taps;
    for (int32_t dx = left, count; dx <= right; dx += count) {
        if (batch->pairs == SFU_TAP_BATCH)
            sum_batch(run);
        count = SFU_MIN(right + 1 - dx, SFU_TAP_BATCH - batch->pairs);
        weigh(batch, &run->sectors, &run->strip->pixels, dx, dy, count);
    }
}

OUT_OF_LINE void gather_moments(column_run *run, const outline *shape) {
    run->has_moments = false;
    start_batch(run->strip->taps, &run->sectors);
    for (int32_t dy = 0; dy < shape->rows; dy++)
        add_offsets(run, shape->left[dy], shape->right[dy], dy);
    sum_batch(run);
}

static void blend(const sfu_sector_strip *strip, void *result, int32_t count) {
    sfu_sector_shape shape = sfu_sector_shape_of(strip->sector);
    column_run run = {.strip = strip};
    real inverse_radius = 1 / (real)strip->sector->radius;
    for (; run.first < count; run.first = run.end) {
        run.end = strip->tensor ? run.first + COLUMNS : count;
        ellipse window = ellipse_at(strip, place_of(strip, 0, run.first), inverse_radius);
        outline covered;
        find_outline(strip->pixels.reach, &window, &covered);
        if (may_be_flat(strip, run.first) &&
            average_if_flat(strip, run.first, &window, &covered, result))
            continue;
        set_axes(&run.sectors, &window, shape);
        gather_moments(&run, &covered);
        for (int32_t x = run.first; x < run.end; x += COLUMNS)
            blend_moments(strip, moments_at(&run, x, 0), pixels_at(strip, 0, x), strip->stride,
                          (real *)result + place_of(strip, 0, x));
    }
}

const sfu_sectors_kernels REAL_KERNEL_TABLE(sectors) = {blend, find_energy};
