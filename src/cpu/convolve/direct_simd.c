#include "cpu/convolve/direct_simd.h"

#include "base/geometry.h"
#include "cpu/simd/real.h"
#include "cpu/simd/shifted.h"
#include "cpu/simd/stream.h"

enum { ROWS = SFU_TAP_ROWS };

/* ---- Blocks of any shape ---- */

/* The sums take half of the registers. */
enum { VECTORS = SIMD_BYTES == 64 ? SFU_TAP_VECTORS : 2, CHUNK = VECTORS * LANES };

/* `height` is a constant here. Each input row is loaded once for each column of the block. */
INLINE void add_block(int height, vreal sums[ROWS][VECTORS], void *const rows[], size_t at,
                      size_t step, int32_t width, const real *weights) {
    do {
        vreal splats[SFU_MAX_BLOCK_HEIGHT];
        UNROLLED(i, height + ROWS - 1) {
            if (i < height)
                splats[i] = splat_real(weights[i]);
            UNROLLED(v, VECTORS) {
                vreal samples = load_real((const real *)rows[i] + at + v * LANES);
                if (height > 1)
                    KEEP_IN_REGISTER(samples);
                UNROLLED(sum, ROWS) {
                    if (i >= sum && i - sum < height)
                        sums[sum][v] = fma_real(samples, splats[i - sum], sums[sum][v]);
                }
            }
        }
        at += step;
        weights += height;
    } while (--width);
}

/* The same for a block one row high, whose loads would each serve only one sum. Instead each serves
 * all the columns that lie within a vector. */
INLINE void add_by_shifts(vreal sums[ROWS][VECTORS], void *const rows[], size_t at, size_t step,
                          int32_t width, const real *weights) {
    enum { PAIR = 2 };
    const int32_t together = LANES / (int32_t)step + 1;
    for (int32_t first = 0; first < width; first += together) {
        int32_t end = first + together < width ? first + together : width;
        UNROLL for (int top = 0; top < ROWS; top += PAIR) {
            vector_run runs[PAIR];
            UNROLLED(i, PAIR)
            load_run(&runs[i], (const real *)rows[top + i] + at + (size_t)first * step, VECTORS,
                     (size_t)(end - first - 1) * step * sizeof(real));
            run_shift shift = shift_by(sizeof(real), 0);
            int32_t column = first;
            do {
                vreal weight = splat_real(weights[column]);
                UNROLLED(i, PAIR) {
                    UNROLLED(v, VECTORS)
                    sums[top + i][v] = fma_real((vreal)shifted_vector(&runs[i], v, shift), weight,
                                                sums[top + i][v]);
                }
                shift = move_shift(shift, (ptrdiff_t)(step * sizeof(real)));
            } while (++column < end);
        }
    }
}

/* Unless `only_height` is 0, the step has a single block, of that height. */
INLINE void weigh_chunk(int only_height, const sfu_tap_step *taps, void *const rows[], size_t at,
                        size_t step, bool streams) {
    vreal sums[ROWS][VECTORS] = {0};
    const real *weights = taps->weights;
    for (int32_t i = 0; i < (only_height ? 1 : taps->block_count); i++) {
        sfu_tap_block block = taps->blocks[i];
        size_t first = at + (size_t)block.column * step;
        UNROLLED(fewer, SFU_MAX_BLOCK_HEIGHT) {
            if (SIMD_SHIFTS_IN_REGISTERS && only_height == 1 && fewer == 0)
                add_by_shifts(sums, rows + block.row, first, step, block.width, weights);
            else if ((only_height ? only_height : block.height) == fewer + 1)
                add_block(fewer + 1, sums, rows + block.row, first, step, block.width, weights);
        }
        weights += block.height * block.width;
    }
    UNROLLED(sum, ROWS) {
        real *to = (real *)rows[taps->target + sum] + at;
        if (streams && can_stream(to))
            UNROLLED(v, VECTORS) stream_u8(to + v * LANES, (vu8)sums[sum][v]);
        else
            UNROLLED(v, VECTORS) store_real(to + v * LANES, sums[sum][v]);
    }
}

INLINE void prefetch(const sfu_tap_extent *extent, size_t at) {
    UNROLLED(i, 2) sfu_prefetch_rows(extent->upcoming[i], ROWS, at, CHUNK);
}

INLINE void weigh_blocks(int only_height, sfu_tap_step step, void *const rows[],
                         sfu_tap_extent extent) {
    size_t length = extent.count < CHUNK ? CHUNK : extent.count;
    EACH_CHUNK(at, length, CHUNK) {
        prefetch(&extent, at);
        weigh_chunk(only_height, &step, rows, at, extent.step, extent.streams);
    }
}

/* The first step leads by this many samples, so that no load waits for a recent store. */
enum { LEAD = 2 * CHUNK };

static void weigh_both(const sfu_tap_step sums[2], void *const rows[], const sfu_tap_extent *given,
                       size_t halo) {
    const sfu_tap_extent extent = *given;
    const sfu_tap_block only_block = *sums[1].blocks;
    sfu_tap_step first = sums[0], second = sums[1];
    second.blocks = &only_block;
    size_t length = SFU_MAX(extent.count, CHUNK), wider = SFU_MAX(extent.count + halo, CHUNK);
    size_t made = 0;
    EACH_CHUNK(at, length, CHUNK) {
        prefetch(&extent, at);
        for (; made < SFU_MIN(at + CHUNK + halo + LEAD, wider); made += CHUNK)
            weigh_chunk(0, &first, rows, SFU_MIN(made, wider - CHUNK), extent.step, false);
        weigh_chunk(1, &second, rows, at, extent.step, extent.streams);
    }
}

/* ---- One long row of taps ---- */

/* The vectors of sums lie LANES pixels apart, so taps that lie LANES apart can share their loads.
 * More than ten sums would spill from the registers. Short rows take fewer. */
enum { MOST_SUMS = 10, MOST_SHARED = 3 };

INLINE void add_shared(int vectors, int taps, vreal sums[], const real *from, size_t stride,
                       const real *weights) {
    vreal splats[MOST_SHARED];
    UNROLLED(tap, taps) splats[tap] = splat_real(weights[tap * LANES]);
    UNROLLED(v, vectors + taps - 1) {
        vreal samples = load_real(from);
        from += stride;
        KEEP_ADDRESS(from);
        if (taps > 1)
            KEEP_IN_REGISTER(samples);
        UNROLLED(later, taps) {
            int tap = taps - 1 - later;
            if (v >= tap && v - tap < vectors)
                sums[v - tap] = fma_real(samples, splats[tap], sums[v - tap]);
        }
    }
}

/* This rounds differently from weigh_blocks, so only the step may decide between the two. */
INLINE void weigh_row(int vectors, real *to, const real *from, const real *weights, size_t taps,
                      const sfu_tap_extent *extent, int row) {
    size_t step = extent->step, stride = LANES * step, chunk = (size_t)vectors * stride;
    size_t length = extent->count < chunk ? chunk : extent->count;
    sfu_prefetch_block upcoming[2] = {extent->upcoming[0], extent->upcoming[1]};
    UNROLLED(i, 2) {
        if (upcoming[i].stride)
            upcoming[i].start += row * upcoming[i].pitch;
    }
    EACH_CHUNK(start, length, chunk) {
        for (size_t at = start; at < start + stride; at += LANES) {
            vreal sums[MOST_SUMS] = {0};
            UNROLLED(i, 2)
            sfu_prefetch_rows(upcoming[i], 1, start + (at - start) * (size_t)vectors,
                              (size_t)vectors * LANES);
            for (size_t phase = 0; phase < LANES; phase++) {
                size_t tap = phase;
                for (; tap + 2 * LANES < taps; tap += MOST_SHARED * LANES)
                    add_shared(vectors, 3, sums, from + at + tap * step, stride, weights + tap);
                if (tap + LANES < taps)
                    add_shared(vectors, 2, sums, from + at + tap * step, stride, weights + tap);
                else if (tap < taps)
                    add_shared(vectors, 1, sums, from + at + tap * step, stride, weights + tap);
            }
            UNROLLED(v, vectors) store_real(to + at + (size_t)v * stride, sums[v]);
        }
    }
}

static void weigh_across(const sfu_tap_step *sums, void *const rows[],
                         const sfu_tap_extent *extent) {
    sfu_tap_block block = *sums->blocks;
    for (int i = 0; i < ROWS; i++) {
        real *to = rows[sums->target + i];
        const real *from = (const real *)rows[block.row + i] + (size_t)block.column * extent->step;
        if (extent->count >= 2 * MOST_SUMS * LANES * extent->step)
            weigh_row(MOST_SUMS, to, from, sums->weights, (size_t)block.width, extent, i);
        else
            weigh_row(SFU_TAP_VECTORS, to, from, sums->weights, (size_t)block.width, extent, i);
    }
}

static bool is_short_row(const sfu_tap_step *sums) {
    return sums->block_count == 1 && sums->blocks->height == 1 &&
           sums->blocks->width <= LANES * 3 / 2;
}

static void weigh(const sfu_tap_step *sums, void *const rows[], const sfu_tap_extent *extent) {
    int32_t only_height = sums->block_count == 1 ? sums->blocks->height : 0;
    if (only_height == 1 && !is_short_row(sums)) {
        weigh_across(sums, rows, extent);
        return;
    }
    UNROLLED(height, SFU_MAX_BLOCK_HEIGHT + 1) {
        if (only_height == height)
            weigh_blocks(height, *sums, rows, *extent);
    }
}

const sfu_taps_kernels REAL_KERNEL_TABLE(taps) = {weigh, weigh_both, is_short_row, fence_streams};
