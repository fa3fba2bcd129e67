#include "cpu/median/network_simd.h"

#include "cpu/median/keys_simd.h"
#include "cpu/simd/simd.h"

_Static_assert(SFU_NETWORK_CHUNK % SIMD_BYTES == 0, "a chunk is whole vectors");

/* A vector of keys, whose size is a constant once these functions are inlined. */
typedef vu8 wire;
typedef int circuit;

/* Otherwise the compiler would load it twice: for a minimum, and for a maximum. */
INLINE wire load_wire(const void *from) {
    wire value = load_u8(from);
    KEEP_IN_REGISTER(value);
    return value;
}

#define EXCHANGE(type)                                                                             \
    (*lesser = (wire)min_##type((v##type)a, (v##type)b),                                           \
     *greater = (wire)max_##type((v##type)a, (v##type)b))

INLINE void exchange(int size, wire *lesser, wire *greater) {
    wire a = *lesser, b = *greater;
    if (size == 1)
        EXCHANGE(u8);
    else if (size == 2)
        EXCHANGE(u16);
    else if (size == 4)
        EXCHANGE(i32);
    else
        EXCHANGE(i64);
}

enum { LONGEST_LIST = 32, LONGEST_SIDE = 2 * SFU_COMPILED_RADIUS + 1 };
#define MERGE_FUNCTION INLINE
#define MERGE_LOOP UNROLL_LONG
#include "cpu/median/merge.h"

/* Batcher's network for 8 wires. Without the exchanges that a shorter list lacks, it is still the
 * smallest for 3, 5 and 7. */
INLINE void sort(int size, wire wires[], int count) {
    static const uint8_t pairs[][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}, {4, 5}, {6, 7},
                                       {4, 6}, {5, 7}, {5, 6}, {0, 4}, {2, 6}, {2, 4}, {1, 5},
                                       {3, 7}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    UNROLL_LONG for (size_t i = 0; i < SFU_COUNT(pairs); i++) {
        if (pairs[i][1] < count)
            exchange(size, &wires[pairs[i][0]], &wires[pairs[i][1]]);
    }
}

/* ---- Networks held as data ---- */

enum { KEYS = SFU_NETWORK_BLOCK };

INLINE void store_block(char *to, const wire block[]) {
    UNROLLED(i, KEYS) store_u8(to + i * SFU_NETWORK_CHUNK, block[i]);
}

INLINE void sort_block(int size, const uint32_t samples[], char *memory, uint32_t to) {
    for (char *end = memory + SFU_NETWORK_CHUNK; memory < end; memory += SIMD_BYTES) {
        wire block[KEYS];
        UNROLLED(i, KEYS) block[i] = load_wire(memory + samples[i]);
        sort(size, block, KEYS);
        store_block(memory + to, block);
    }
}

INLINE void merge_blocks(int size, sfu_network_step step, char *memory, bool lesser, bool greater) {
    for (char *end = memory + SFU_NETWORK_CHUNK; memory < end; memory += SIMD_BYTES) {
        wire both[2 * KEYS];
        UNROLLED(i, KEYS) {
            both[i] = load_wire(memory + step.first + i * SFU_NETWORK_CHUNK);
            both[KEYS + i] = load_wire(memory + step.second + i * SFU_NETWORK_CHUNK);
        }
        merge(size, both, both, KEYS, both + KEYS, KEYS);
        if (lesser)
            store_block(memory + step.lesser, both);
        if (greater)
            store_block(memory + step.greater, both + KEYS);
    }
}

INLINE void select_keys(int size, const uint32_t pairs[], uint32_t count, char *memory,
                        uint32_t to) {
    enum { VECTORS = SFU_NETWORK_CHUNK / SIMD_BYTES };
    wire least[VECTORS];
    UNROLLED(v, VECTORS) least[v] = load_u8(memory + v * SIMD_BYTES);
    for (const uint32_t *pair = pairs; pair < pairs + 2 * count; pair += 2)
        UNROLLED(v, VECTORS) {
            wire lesser = load_u8(memory + pair[0] + v * SIMD_BYTES);
            wire greater = load_u8(memory + pair[1] + v * SIMD_BYTES);
            exchange(size, &lesser, &greater);
            exchange(size, &least[v], &greater);
        }
    UNROLLED(v, VECTORS) store_u8(memory + to + v * SIMD_BYTES, least[v]);
}

INLINE void run(int size, const sfu_network *network, char *memory) {
    wire largest = size == 8   ? (wire)splat_i64(INT64_MAX)
                   : size == 4 ? (wire)splat_i32(INT32_MAX)
                               : splat_u8(UINT8_MAX);
    UNROLLED(v, SFU_NETWORK_CHUNK / SIMD_BYTES) store_u8(memory + v * SIMD_BYTES, largest);
    for (size_t i = 0; i < network->count; i++) {
        sfu_network_step step = network->steps[i];
        if (step.kind == SFU_STEP_SORT)
            sort_block(size, network->operands + step.first, memory, step.lesser);
        else if (step.kind == SFU_STEP_SELECT)
            select_keys(size, network->operands + step.first, step.second, memory, step.lesser);
        else if (!step.greater)
            merge_blocks(size, step, memory, true, false);
        else if (!step.lesser)
            merge_blocks(size, step, memory, false, true);
        else
            merge_blocks(size, step, memory, true, true);
    }
}

static void count_present(uint16_t *counts, const sfu_footprint *footprint, void *const states[],
                          size_t at, size_t count) {
    for (size_t done = 0; done < count; done += LANES16) {
        vu16 sum = {0}, seen = {0};
        for (int32_t i = 0; i < footprint->chord_count; i++) {
            sfu_chord chord = footprint->chords[i];
            const uint8_t *row = states[sfu_chord_row(footprint, chord)];
            row += at + done + (size_t)(chord.x - footprint->bounds.x);
            for (int32_t x = 0; x < chord.length; x++) {
                vu16 state = load_u8_as_u16(row + x);
                sum += state;
                seen |= state;
            }
        }
        store_u16(counts + done, sum & (vu16)((seen & SFU_PROPAGATES) == 0));
    }
}

/* ---- Compiled networks. The compiler removes the exchanges that no median depends on. ---- */

INLINE void copy_wires(wire to[], const wire *from, int count) {
    UNROLLED(i, count) to[i] = from[i];
}

INLINE void sort_row(int size, int side, wire row[], const char *keys, size_t pixel_bytes) {
    UNROLLED(x, side) row[x] = load_wire(keys + (size_t)x * pixel_bytes);
    sort(size, row, side);
}

/* The median of a sorted row and of the `side + 1` middle samples of the other rows. */
INLINE wire finish_median(int size, int side, const wire middle[], const wire row[]) {
    wire median = middle[side];
    UNROLLED(i, side) {
        wire lesser = middle[side - 1 - i], greater = row[i];
        exchange(size, &lesser, &greater);
        exchange(size, &median, &greater);
    }
    return median;
}

/* Merges the newest pair of rows with those that are kept, and puts it in place of the oldest.
 * Returns the `side + 1` middle samples: none can be the median that has more than half of a window
 * to one side. */
INLINE const wire *merge_pairs(int size, int radius, wire shared[], const wire newest[],
                               const wire kept[], wire oldest[]) {
    const int side = 2 * radius + 1, pair = 2 * side, middle = side * side / 2 - side;
    if (radius == 1)
        return newest + middle;
    const int count = (radius - 1) * pair, dropped = radius == 3 ? count - 1 - side * side / 2 : 0;
    if (radius == 2)
        copy_wires(shared, kept, pair);
    else
        merge(size, shared, kept, pair, kept + pair, pair);
    copy_wires(oldest, newest, pair);
    merge(size, shared, shared + dropped, count - 2 * dropped, newest, pair);
    return shared + middle - dropped;
}

/* The two windows share all rows but the first and the last, and those rows come in pairs. Each
 * step merges one new pair. Sorting the first row again costs no more than keeping it would. */
INLINE void square(int size, int radius, const sfu_square_step *step) {
    const int side = 2 * radius + 1;
    const char *inputs[LONGEST_SIDE + 1];
    UNROLLED(y, side + 1) inputs[y] = step->inputs[y];
    char *upper = step->outputs[0], *lower = step->outputs[1];
    size_t bytes = step->bytes, pixel_bytes = step->pixel_bytes;

    /* What is kept: the last row, and then `radius - 1` pairs. */
    wire *kept = step->kept;
    int oldest_pair = side + (radius == 3 ? step->number % 2 : 0) * 2 * side;

    /* The general prefetch takes almost as many instructions as a 3x3 median does. */
    const char *upcoming[SFU_MAX_PREFETCH_ROWS];
    bool is_packed = step->prefetch.count == SFU_MAX_PREFETCH_ROWS;
    UNROLLED(i, SFU_MAX_PREFETCH_ROWS) {
        upcoming[i] = step->prefetch.rows[i].start;
        is_packed &= step->prefetch.rows[i].stride == (size_t)size;
    }
    EACH_CHUNK(at, bytes, SIMD_BYTES) {
        if (at % SFU_CACHE_LINE == 0 && is_packed)
            UNROLLED(i, SFU_MAX_PREFETCH_ROWS) __builtin_prefetch(upcoming[i] + at);
        else if (at % SFU_CACHE_LINE == 0)
            sfu_prefetch_samples(&step->prefetch, at / (size_t)size, SFU_CACHE_LINE / (size_t)size);
        wire first[LONGEST_SIDE], last[LONGEST_SIDE], pair[2 * LONGEST_SIDE];
        wire shared[LONGEST_SIDE * (LONGEST_SIDE - 1)];
        sort_row(size, side, pair + side, inputs[side - 1] + at, pixel_bytes);
        if (radius == 1)
            sort_row(size, side, pair, inputs[1] + at, pixel_bytes);
        else
            copy_wires(pair, kept, side);
        merge(size, pair, pair, side, pair + side, side);
        const wire *middle =
            merge_pairs(size, radius, shared, pair, kept + side, kept + oldest_pair);
        sort_row(size, side, first, inputs[0] + at, pixel_bytes);
        store_u8(upper + at, finish_median(size, side, middle, first));
        sort_row(size, side, last, inputs[side] + at, pixel_bytes);
        store_u8(lower + at, finish_median(size, side, middle, last));
        if (radius > 1) {
            copy_wires(kept, last, side);
            kept += SFU_KEPT_VECTORS(radius);
        }
    }
}

/* One row of a cube, in its three slices. */
enum { CUBE_ROW = 9 };

/* By the smallest network for 9 wires. */
INLINE void sort_cube_row(int size, wire row[], const char *const slices[], size_t at,
                          size_t pixel_bytes) {
    static const uint8_t pairs[][2] = {{0, 3}, {1, 7}, {2, 5}, {4, 8}, {0, 7}, {2, 4}, {3, 8},
                                       {5, 6}, {0, 2}, {1, 3}, {4, 5}, {7, 8}, {1, 4}, {3, 6},
                                       {5, 7}, {0, 1}, {2, 4}, {3, 5}, {6, 8}, {2, 3}, {4, 5},
                                       {6, 7}, {1, 2}, {3, 4}, {5, 6}};
    UNROLLED(i, CUBE_ROW) row[i] = load_wire(slices[i / 3] + at + (size_t)(i % 3) * pixel_bytes);
    UNROLL_LONG for (size_t i = 0; i < SFU_COUNT(pairs); i++) {
        exchange(size, &row[pairs[i][0]], &row[pairs[i][1]]);
    }
}

/* The two windows have four rows, and share the middle two. The upper two are kept, sorted, from
 * the step before. */
INLINE void cube(int size, const sfu_square_step *step) {
    const char *third[3], *fourth[3];
    UNROLLED(slice, 3) {
        third[slice] = step->inputs[6 + slice];
        fourth[slice] = step->inputs[9 + slice];
    }
    char *upper = step->outputs[0], *lower = step->outputs[1];
    size_t bytes = step->bytes, pixel_bytes = step->pixel_bytes;
    wire *kept = step->kept;
    EACH_CHUNK(at, bytes, SIMD_BYTES) {
        if (at % SFU_CACHE_LINE == 0)
            UNROLLED(i, SFU_CUBE_UPCOMING_ROWS) __builtin_prefetch(step->upcoming[i] + at);
        wire row[CUBE_ROW], shared[2 * CUBE_ROW];
        const wire *middle = shared + 3 * CUBE_ROW / 2 - CUBE_ROW;
        sort_cube_row(size, row, third, at, pixel_bytes);
        merge(size, shared, kept + CUBE_ROW, CUBE_ROW, row, CUBE_ROW);
        store_u8(upper + at, finish_median(size, CUBE_ROW, middle, kept));
        copy_wires(kept, row, CUBE_ROW);
        sort_cube_row(size, row, fourth, at, pixel_bytes);
        store_u8(lower + at, finish_median(size, CUBE_ROW, middle, row));
        copy_wires(kept + CUBE_ROW, row, CUBE_ROW);
        kept += SFU_CUBE_KEPT_VECTORS;
    }
}

#define SQUARE(radius, size)                                                                       \
    static void square##radius##_##size(const sfu_square_step *step) {                             \
        square(size, radius, step);                                                                \
    }
#define FOR_SIZE(size)                                                                             \
    SQUARE(1, size)                                                                                \
    SQUARE(2, size)                                                                                \
    SQUARE(3, size)                                                                                \
    static void cube_##size(const sfu_square_step *step) {                                         \
        cube(size, step);                                                                          \
    }                                                                                              \
    static void run_##size(const sfu_network *network, char *memory) {                             \
        run(size, network, memory);                                                                \
    }

FOR_SIZE(1)
FOR_SIZE(2)
FOR_SIZE(4)
FOR_SIZE(8)

#define BY_SIZE(name)                                                                              \
    { [1] = name##_1, [2] = name##_2, [4] = name##_4, [8] = name##_8 }

const sfu_network_kernels KERNEL_TABLE(network) = {
    {BY_SIZE(square1), BY_SIZE(square2), BY_SIZE(square3)},
    BY_SIZE(cube),
    BY_SIZE(run),
    count_present};
