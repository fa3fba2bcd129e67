#include "cpu/median/ordinal_simd.h"

#include "cpu/simd/simd.h"

_Static_assert(SFU_COLUMN_GROUP % LANES16 == 0 && SFU_SEGMENT % LANES8 == 0, "whole vectors");

static void count_below(int32_t *restrict counts, const int16_t *pivots, const int16_t *segments,
                        const int32_t *offsets, size_t offset_count, int sign, size_t columns) {
    enum { VECTORS = SFU_COLUMN_GROUP / LANES16 };
    for (size_t x = 0; x < columns; x += SFU_COLUMN_GROUP)
        for (size_t done = 0; done < offset_count; done += INT16_MAX) {
            size_t end = offset_count - done < INT16_MAX ? offset_count : done + INT16_MAX;
            vi16 limits[VECTORS], sums[VECTORS] = {0};
            UNROLLED(v, VECTORS) limits[v] = load_i16(pivots + x + v * LANES16);
#pragma GCC unroll 2
            for (size_t i = done; i < end; i++) {
                const int16_t *row = segments + x + offsets[i];
                UNROLLED(v, VECTORS) sums[v] -= limits[v] > load_i16(row + v * LANES16);
            }
            int16_t changes[SFU_COLUMN_GROUP];
            UNROLLED(v, VECTORS) store_i16(changes + v * LANES16, sums[v] * (int16_t)sign);
            for (size_t i = 0; i < SFU_COLUMN_GROUP; i++)
                counts[x + i] += changes[i];
        }
}

INLINE vi16 splat_position(int32_t x, int32_t y) {
    sfu_position position = {(int16_t)x, (int16_t)y};
    int32_t both;
    memcpy(&both, &position, sizeof both);
    return (vi16)splat_i32(both);
}

/* A bit for each sample of a segment that lies in the window at (x, y). */
INLINE uint64_t find_members(sfu_shape shape, sfu_ordinal_window window,
                             const sfu_position *segment, int32_t x, int32_t y) {
    /* Measured from a corner that is moved by INT16_MIN, a signed comparison tests both sides. */
    int32_t radius = window.width / 2, shift = shape == SFU_SHAPE_DISC ? radius : INT16_MIN;
    vi16 origin = (vi16)((vu16)splat_position(shift, y + shift) +
                         (vu16)splat_i32(x) /* x is the lower half */);
    vi16 last = splat_position(window.width - 1 + INT16_MIN, window.height - 1 + INT16_MIN);
    uint64_t members = 0;
    UNROLLED(part, SFU_SEGMENT / LANES8) {
        vi32 outside[4];
        UNROLLED(v, 4) {
            vi16 offset = (vi16)(load_u16(segment + part * LANES8 + v * LANES32) - (vu16)origin);
            outside[v] = shape == SFU_SHAPE_DISC ? dot_i16(offset, offset) > radius * radius
                                                 : (vi32)(offset > last);
        }
        members |= zero_lanes_i32(outside) << part * LANES8;
    }
    for (uint64_t left = members; shape == SFU_SHAPE_OTHER && left; left &= left - 1) {
        int bit = __builtin_ctzll(left);
        sfu_position at = segment[bit];
        members ^= (uint64_t)!window.mask[(at.y - y) * window.width + at.x - x] << bit;
    }
    return members;
}

#define EACH_BYTE_ONE UINT64_C(0x0101010101010101)

/* How many bytes of `sums` are at most `limit`. All are below 128. */
INLINE int bytes_up_to(uint64_t sums, uint64_t limit) {
    return __builtin_popcountll(((limit | 0x80) * EACH_BYTE_ONE - sums) & EACH_BYTE_ONE * 0x80);
}

/* The place of set bit number n, by SWAR sums (Vigna 2008, "Broadword implementation of
 * rank/select queries"). */
INLINE int nth_set_bit(uint64_t bits, uint64_t n) {
    uint64_t sums = bits - (bits >> 1 & EACH_BYTE_ONE * 0x55);
    sums = (sums & EACH_BYTE_ONE * 0x33) + (sums >> 2 & EACH_BYTE_ONE * 0x33);
    sums = ((sums + (sums >> 4)) & EACH_BYTE_ONE * 0x0F) * EACH_BYTE_ONE;
    int start = 8 * bytes_up_to(sums, n);
    uint64_t spread = (bits >> start & 0xFF) * EACH_BYTE_ONE & UINT64_C(0x8040201008040201);
    spread = (spread + EACH_BYTE_ONE * 0x7F) >> 7 & EACH_BYTE_ONE;
    return start + bytes_up_to(spread * EACH_BYTE_ONE, n - (sums << 8 >> start & 0xFF));
}

/* Columns that are searched together. Each has a bit in a word. */
enum { GROUP = 64 };

/* A segment as one window sees it. `place` is that of the result among its members. */
typedef struct visit {
    int32_t segment, place, inside;
    uint64_t members;
} visit;

INLINE bool has_result(visit at) {
    return (uint32_t)at.place < (uint32_t)at.inside;
}

/* Visits the segment before a pivot if `falls` is 1, or else the one after. `place` is the rank
 * less the samples below the pivot. */
INLINE visit step(sfu_shape shape, const sfu_ordinal_row *row, int32_t x, int32_t pivot,
                  int32_t place, int32_t falls) {
    visit at = {.segment = pivot - falls};
    at.members =
        find_members(shape, row->window, row->positions + at.segment * SFU_SEGMENT, x, row->y);
    at.inside = __builtin_popcountll(at.members);
    at.place = place + (at.inside & -falls);
    return at;
}

/* Puts the pivot at the end of the segment that is nearer to the result. */
INLINE void move_pivot(const sfu_ordinal_row *row, int32_t x, visit at) {
    int32_t is_after = 2 * at.place >= at.inside;
    row->pivots[x] = (int16_t)(at.segment + is_after);
    row->below[x] = row->ranks[x] - at.place + (at.inside & -is_after);
}

/* Most results lie in one of the segments beside their pivot. So the first step has no branch that
 * depends on the data, and the columns overlap in the processor's pipeline. */
INLINE void search_group(sfu_shape shape, sfu_ordinal_row row, int32_t first, int32_t count) {
    uint64_t wanted = 0, pending = 0;
    visit visits[GROUP];
    for (int32_t i = 0; i < count; i++) {
        int32_t x = first + i, place = row.ranks[x] - row.below[x];
        if (row.ranks[x] < 0)
            continue;
        visits[i] = step(shape, &row, x, row.pivots[x], place, place < 0);
        wanted |= UINT64_C(1) << i;
        pending |= (uint64_t)!has_result(visits[i]) << i;
    }
    for (; pending; pending &= pending - 1) {
        int32_t i = __builtin_ctzll(pending);
        visit at = visits[i];
        int32_t falls = at.place < 0;
        do
            at = step(shape, &row, first + i, at.segment + 1 - falls,
                      at.place - (at.inside & (falls - 1)), falls);
        while (!has_result(at));
        visits[i] = at;
    }
    for (; wanted; wanted &= wanted - 1) {
        int32_t i = __builtin_ctzll(wanted);
        visit at = visits[i];
        move_pivot(&row, first + i, at);
        row.results[first + i] =
            row.positions[at.segment * SFU_SEGMENT + nth_set_bit(at.members, (uint64_t)at.place)];
    }
}

static void search(const sfu_ordinal_row *row, int32_t first, int32_t end) {
    for (int32_t x = first; x < end; x += GROUP) {
        int32_t count = end - x < GROUP ? end - x : GROUP;
        if (row->window.shape == SFU_SHAPE_RECTANGLE)
            search_group(SFU_SHAPE_RECTANGLE, *row, x, count);
        else if (row->window.shape == SFU_SHAPE_DISC)
            search_group(SFU_SHAPE_DISC, *row, x, count);
        else
            search_group(SFU_SHAPE_OTHER, *row, x, count);
    }
}

const sfu_ordinal_kernels KERNEL_TABLE(ordinal) = {count_below, search};
