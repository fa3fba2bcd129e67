#define SIMD_AT_MOST_32_BYTES /* which one level of a histogram fills */

#include "cpu/median/histogram_simd.h"

#include "cpu/median/keys_simd.h"
#include "cpu/simd/simd.h"

enum { PARTS = SFU_BINS / LANES16 };

typedef struct bins {
    vu16 part[PARTS];
} bins;

/* Adding this to both sides makes a signed comparison serve for unsigned counts. */
#define BIAS 0x8000

INLINE bins load_bins(const char *columns, size_t column) {
    bins loaded;
    UNROLLED(i, PARTS)
    loaded.part[i] = load_u16(columns + column * SFU_BINS_BYTES + i * SIMD_BYTES);
    return loaded;
}

INLINE void store_bins(char *columns, size_t column, bins value) {
    UNROLLED(i, PARTS) store_u16(columns + column * SFU_BINS_BYTES + i * SIMD_BYTES, value.part[i]);
}

INLINE bins plus(bins a, bins b) {
    UNROLLED(i, PARTS) a.part[i] += b.part[i];
    return a;
}

INLINE bins minus(bins a, bins b) {
    UNROLLED(i, PARTS) a.part[i] -= b.part[i];
    return a;
}

/* ---- Columns ---- */

/* For each bin, the fine histogram of one sample in it. The coarse one is that of the next bin. */
typedef struct steps {
    _Alignas(SFU_BINS_BYTES) char of_bin[(SFU_BINS + 1) * SFU_BINS_BYTES];
} steps;

INLINE void make_steps(steps *table, uint16_t weight) {
    vu16 lanes;
    UNROLLED(i, LANES16) lanes[i] = (uint16_t)i;
    for (int bin = 0; bin <= SFU_BINS; bin++) {
        bins step;
        UNROLLED(i, PARTS)
        step.part[i] = (vu16)(lanes + (uint16_t)(i * LANES16) >= (uint16_t)bin) & weight;
        store_bins(table->of_bin, (size_t)bin, step);
    }
}

/* For some samples of a row, the offsets in bytes of their steps and of their fine bins. Vectors
 * compute these in far fewer instructions than the loop that uses them could. */
enum { BATCH = 64 };
typedef struct offsets {
    uint16_t coarse_step[BATCH], fine_step[BATCH];
    uint32_t fine[BATCH];
} offsets;

INLINE void find_offsets(offsets *restrict to, const uint8_t *keys, size_t count, uint32_t pitch) {
    for (uint32_t i = 0; i < count; i++) {
        to->coarse_step[i] = (uint16_t)((keys[i] / SFU_BINS + 1) * SFU_BINS_BYTES);
        to->fine_step[i] = (uint16_t)(keys[i] % SFU_BINS * SFU_BINS_BYTES);
        to->fine[i] = keys[i] / SFU_BINS * pitch + i * SFU_BINS_BYTES;
    }
}

INLINE bins step_at(const steps *table, size_t offset) {
    return load_bins(table->of_bin + offset, 0);
}

INLINE void add_to(char *column, bins change) {
    store_bins(column, 0, plus(load_bins(column, 0), change));
}

static void replace(sfu_columns columns, const uint8_t *entering, const uint8_t *leaving,
                    size_t count) {
    steps table;
    make_steps(&table, 1);
    for (size_t x = 0; x < count; x += BATCH) {
        size_t some = count - x < BATCH ? count - x : BATCH;
        char *coarse = columns.coarse + x * SFU_BINS_BYTES,
             *fine = columns.fine + x * SFU_BINS_BYTES;
        offsets in, out;
        find_offsets(&in, entering + x, some, (uint32_t)columns.pitch);
        find_offsets(&out, leaving + x, some, (uint32_t)columns.pitch);
#pragma GCC unroll 4
        for (size_t i = 0; i < some; i++) {
            char *gaining = fine + in.fine[i], *losing = fine + out.fine[i];
            bins gain = step_at(&table, in.fine_step[i]), loss = step_at(&table, out.fine_step[i]);
            add_to(coarse + i * SFU_BINS_BYTES,
                   minus(step_at(&table, in.coarse_step[i]), step_at(&table, out.coarse_step[i])));
            add_to(gaining, gain);
            store_bins(losing, 0, minus(load_bins(losing, 0), loss));
        }
    }
}

static void update(sfu_columns columns, const uint8_t *keys, const uint8_t *states, bool removes,
                   size_t count) {
    uint16_t weight = removes ? UINT16_MAX : 1;
    steps table;
    make_steps(&table, weight);
    for (size_t x = 0; x < count; x++) {
        if (states && states[x] != SFU_PRESENT)
            continue;
        size_t upper = keys[x] / SFU_BINS, lower = keys[x] % SFU_BINS, at = x * SFU_BINS_BYTES;
        add_to(columns.coarse + at, load_bins(table.of_bin, upper + 1));
        add_to(columns.fine + upper * columns.pitch + at, load_bins(table.of_bin, lower));
        columns.present[x] += weight;
    }
}

/* ---- Windows. Their counts and ranks are biased. ---- */

INLINE bins sum_window(const char *columns, size_t x, size_t width) {
    bins sum, other = {0};
    UNROLLED(i, PARTS) sum.part[i] = splat_u16(BIAS);
    for (size_t i = 0; i + 1 < width; i += 2) {
        sum = plus(sum, load_bins(columns, x + i));
        other = plus(other, load_bins(columns, x + i + 1));
    }
    return plus(width % 2 ? plus(sum, load_bins(columns, x + width - 1)) : sum, other);
}

/* From the window at x to the next. */
INLINE bins slide(bins window, const char *columns, size_t x, size_t width) {
    return plus(window, minus(load_bins(columns, x + width), load_bins(columns, x)));
}

/* How many bins have a count of at most `limit`. */
INLINE unsigned bins_up_to(bins window, uint16_t limit) {
    unsigned above = 0;
    UNROLLED(i, PARTS) above += count_set_i16((vi16)window.part[i] > (vi16)splat_u16(limit));
    return SFU_BINS - above;
}

/* A window's fine bins for one coarse bin, and the column at which they were last up to date. */
typedef struct fine_window {
    bins counts;
    ptrdiff_t x;
} fine_window;

INLINE bins catch_up(const fine_window *last, const char *columns, size_t x, size_t width) {
    if (2 * ((ptrdiff_t)x - last->x) >= (ptrdiff_t)width)
        return sum_window(columns, x, width);
    bins counts = last->counts;
    for (size_t at = (size_t)last->x; at < x; at++)
        counts = slide(counts, columns, at, width);
    return counts;
}

/* Only the fine bins that the result lies in follow the window, and the inner loop runs for as long
 * as it stays in them. */
static void select_row(uint8_t *results, sfu_columns columns, size_t width, const uint16_t *ranks,
                       size_t count) {
    enum { COUNTS = SFU_BINS_BYTES / sizeof(uint16_t) };
    fine_window windows[SFU_BINS];
    UNROLLED(bin, SFU_BINS) windows[bin].x = -(ptrdiff_t)width;
    bins coarse = sum_window(columns.coarse, 0, width);
    for (size_t x = 0; x < count;) {
        size_t bin = (bins_up_to(coarse, ranks[x] ^ BIAS) - 1) % SFU_BINS;
        const char *fine_columns = columns.fine + bin * columns.pitch;
        const uint16_t *columns_below = (const uint16_t *)columns.coarse + bin;
        uint16_t counts[COUNTS];
        store_bins((char *)counts, 0, coarse);
        int32_t below = (counts[bin] ^ BIAS) - BIAS, rank = ranks[x] - below;
        bins fine = catch_up(&windows[bin], fine_columns, x, width);
        unsigned fine_bin = bins_up_to(fine, (uint16_t)rank);
        do {
            results[x] = (uint8_t)(bin * SFU_BINS + fine_bin);
            coarse = slide(coarse, columns.coarse, x, width);
            fine = slide(fine, fine_columns, x, width);
            below += columns_below[(x + width) * COUNTS] - columns_below[x * COUNTS];
            rank = ranks[++x] - below;
            fine_bin = bins_up_to(fine, (uint16_t)rank);
        } while (x < count && rank >= BIAS && fine_bin < SFU_BINS);
        windows[bin] = (fine_window){fine, (ptrdiff_t)x};
    }
}

const sfu_histogram_kernels KERNEL_TABLE(histogram) = {replace, update, select_row};
