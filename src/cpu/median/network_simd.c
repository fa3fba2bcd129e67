#include "cpu/median/network_simd.h"

#include "cpu/median/keys_simd.h"
#include "cpu/simd/simd.h"
#include "cpu/tile/prefetch.h"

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

INLINE wire lesser_of(int size, wire a, wire b) {
    exchange(size, &a, &b);
    return a;
}

INLINE wire greater_of(int size, wire a, wire b) {
    exchange(size, &a, &b);
    return b;
}

enum { LONGEST_LIST = 64, LONGEST_SIDE = 2 * SFU_COMPILED_RADIUS + 1 };
#define MERGE_FUNCTION INLINE
#define MERGE_LOOP UNROLL_LONG
#include "cpu/median/merge.h"

/* Batcher's network for 8 wires. Without the exchanges that a shorter list lacks, it is still the
 * smallest for 3, 5 and 7. */
INLINE void sort_few(int size, wire wires[], int count) {
    static const uint8_t pairs[][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}, {4, 5}, {6, 7},
                                       {4, 6}, {5, 7}, {5, 6}, {0, 4}, {2, 6}, {2, 4}, {1, 5},
                                       {3, 7}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    UNROLL_LONG for (size_t i = 0; i < SFU_COUNT(pairs); i++) {
        if (pairs[i][1] < count)
            exchange(size, &wires[pairs[i][0]], &wires[pairs[i][1]]);
    }
}

/* The smallest network for 9 wires. */
INLINE void sort_nine(int size, wire wires[]) {
    static const uint8_t pairs[][2] = {{0, 3}, {1, 7}, {2, 5}, {4, 8}, {0, 7}, {2, 4}, {3, 8},
                                       {5, 6}, {0, 2}, {1, 3}, {4, 5}, {7, 8}, {1, 4}, {3, 6},
                                       {5, 7}, {0, 1}, {2, 4}, {3, 5}, {6, 8}, {2, 3}, {4, 5},
                                       {6, 7}, {1, 2}, {3, 4}, {5, 6}};
    UNROLL_LONG for (size_t i = 0; i < SFU_COUNT(pairs); i++) {
        exchange(size, &wires[pairs[i][0]], &wires[pairs[i][1]]);
    }
}

/* For up to 16 wires. */
INLINE void sort(int size, wire wires[], int count) {
    if (count < 9) {
        sort_few(size, wires, count);
    } else if (count == 9) {
        sort_nine(size, wires);
    } else {
        sort_few(size, wires, 8);
        sort_few(size, wires + 8, count - 8);
        merge(size, wires, wires, 8, wires + 8, count - 8);
    }
}

/* ---- Networks held as data ---- */

/* Unrolling these loops gains nothing, and would take most of this file's time to compile. */
#define ROLLED _Pragma("GCC unroll 1")

/* Rows are too many for the hardware prefetcher to follow. */
INLINE void prefetch_next_chunk(const char *chunk) {
    UNROLLED(line, SFU_NETWORK_CHUNK / SFU_CACHE_LINE)
    __builtin_prefetch(chunk + SFU_NETWORK_CHUNK + (line + 1) * SFU_CACHE_LINE, 0, 2);
}

INLINE void store_block(int keys, char *to, const wire block[]) {
    UNROLLED(i, keys) store_u8(to + i * SFU_NETWORK_CHUNK, block[i]);
}

INLINE void sort_block(int size, int keys, const uint32_t operands[], int count,
                       sfu_network_rows rows, const char *largest, char *to) {
    const char *samples[SFU_LARGEST_BLOCK];
    UNROLLED(i, keys) {
        samples[i] = i < count ? (const char *)rows.inputs[operands[i] / SFU_NETWORK_COLUMNS] +
                                     operands[i] % SFU_NETWORK_COLUMNS * rows.pixel_bytes + rows.at
                               : largest;
    }
    prefetch_next_chunk(samples[0]);
    ROLLED for (size_t at = 0; at < SFU_NETWORK_CHUNK; at += SIMD_BYTES) {
        wire block[SFU_LARGEST_BLOCK];
        UNROLLED(i, keys) block[i] = load_wire(samples[i] + at);
        sort(size, block, keys);
        store_block(keys, to + at, block);
    }
}

INLINE void merge_blocks(int size, int keys, sfu_network_step step, char *memory, bool lesser,
                         bool greater) {
    ROLLED for (char *end = memory + SFU_NETWORK_CHUNK; memory < end; memory += SIMD_BYTES) {
        wire both[2 * SFU_LARGEST_BLOCK];
        UNROLLED(i, keys) {
            both[i] = load_wire(memory + step.first + i * SFU_NETWORK_CHUNK);
            both[keys + i] = load_wire(memory + step.second + i * SFU_NETWORK_CHUNK);
        }
        merge(size, both, both, keys, both + keys, keys);
        if (lesser)
            store_block(keys, memory + step.lesser, both);
        if (greater)
            store_block(keys, memory + step.greater, both + keys);
    }
}

INLINE void select_keys(int size, const uint32_t pairs[], uint32_t count, const char *memory,
                        char *to) {
    enum { VECTORS = SFU_NETWORK_CHUNK / SIMD_BYTES };
    wire least[VECTORS];
    prefetch_next_chunk(to);
    UNROLLED(v, VECTORS) least[v] = load_u8(memory + v * SIMD_BYTES);
    for (const uint32_t *pair = pairs; pair < pairs + 2 * count; pair += 2)
        UNROLLED(v, VECTORS) {
            wire greater = greater_of(size, load_u8(memory + pair[0] + v * SIMD_BYTES),
                                      load_u8(memory + pair[1] + v * SIMD_BYTES));
            least[v] = lesser_of(size, least[v], greater);
        }
    UNROLLED(v, VECTORS) store_u8(to + v * SIMD_BYTES, least[v]);
}

INLINE void run(int size, int keys, const sfu_network *network, char *memory,
                sfu_network_rows rows) {
    wire largest = size == 8   ? (wire)splat_i64(INT64_MAX)
                   : size == 4 ? (wire)splat_i32(INT32_MAX)
                               : splat_u8(UINT8_MAX);
    UNROLLED(v, SFU_NETWORK_CHUNK / SIMD_BYTES) store_u8(memory + v * SIMD_BYTES, largest);
    const uint32_t *operands = network->operands;
    for (const sfu_network_step *next = network->steps, *end = next + network->count; next < end;) {
        sfu_network_step step = *next++;
        if (step.kind == SFU_STEP_SORT)
            sort_block(size, keys, operands + step.first, (int)step.second, rows, memory,
                       memory + step.lesser);
        else if (step.kind == SFU_STEP_SELECT)
            select_keys(size, operands + step.first, step.second, memory,
                        (char *)rows.outputs[step.lesser] + rows.at);
        else if (!step.greater)
            merge_blocks(size, keys, step, memory, true, false);
        else if (!step.lesser)
            merge_blocks(size, keys, step, memory, false, true);
        else
            merge_blocks(size, keys, step, memory, true, true);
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
    UNROLL_LONG for (int i = 0; i < count; i++) to[i] = from[i];
}

INLINE void sort_row(int size, int side, wire row[], const char *keys, size_t pixel_bytes) {
    UNROLLED(x, side) row[x] = load_wire(keys + (size_t)x * pixel_bytes);
    sort(size, row, side);
}

/* The median of a sorted row and of the `side + 1` middle samples of the other rows. */
INLINE wire finish_median(int size, int side, const wire middle[], const wire row[]) {
    wire median = middle[side];
    UNROLLED(i, side)
    median = lesser_of(size, median, greater_of(size, middle[side - 1 - i], row[i]));
    return median;
}

/* With its rows sorted, the median of 3 x 3 is that of three samples: the greatest of the least,
 * the median of the medians, and the least of the greatest. Windows share two rows in pairs. */
INLINE void smallest_square(int size, const sfu_stencil_step *given) {
    const sfu_stencil_step step = *given;
    const char *inputs[SFU_STENCIL_ROWS + 2];
    UNROLLED(y, SFU_STENCIL_ROWS + 2) inputs[y] = step.inputs[y];
    EACH_CHUNK(at, step.bytes, SIMD_BYTES) {
        if (at % SFU_CACHE_LINE == 0)
            sfu_stencil_prefetch(&step, SFU_STENCIL_ROWS, 1, at);
        wire rows[SFU_STENCIL_ROWS + 2][3];
        UNROLLED(y, 2) sort_row(size, 3, rows[y], inputs[y] + at, step.pixel_bytes);
        UNROLLED(y, SFU_STENCIL_ROWS) {
            sort_row(size, 3, rows[y + 2], inputs[y + 2] + at, step.pixel_bytes);
            const wire *upper = rows[y | 1], *lower = rows[(y | 1) + 1],
                       *own = rows[y % 2 ? y + 2 : y];
            wire medians[3] = {upper[1], lower[1], own[1]};
            sort(size, medians, 3);
            wire three[3] = {greater_of(size, greater_of(size, upper[0], lower[0]), own[0]),
                             lesser_of(size, lesser_of(size, upper[2], lower[2]), own[2]),
                             medians[1]};
            sort(size, three, 3);
            store_u8((char *)step.outputs[y] + at, three[1]);
        }
    }
}

/* Merges the newest pair of rows with those that are kept, and puts it in place of the oldest.
 * Returns the `side + 1` middle samples: none can be the median that has more than half of a window
 * to one side. `turn` is 0 and 1 in alternate steps. */
INLINE const wire *merge_pairs(int size, int radius, wire shared[], const wire newest[],
                               wire kept[], int turn) {
    const int side = 2 * radius + 1, pair = 2 * side, middle = side * side / 2 - side;
    if (radius == 2) {
        merge(size, shared, kept, pair, newest, pair);
        copy_wires(kept, newest, pair);
        return shared + middle;
    }
    if (radius == 3) {
        const int dropped = 2 * pair - 1 - side * side / 2;
        merge(size, shared, kept, pair, kept + pair, pair);
        copy_wires(kept + turn * pair, newest, pair);
        merge(size, shared, shared + dropped, 2 * (pair - dropped), newest, pair);
        return shared + middle - dropped;
    }
    /* Two pairs are merged once, as the lower half of these windows. Two steps later they are the
     * upper half. */
    wire lower[4 * LONGEST_SIDE], *upper = kept + pair + turn * 2 * pair;
    merge(size, lower, kept, pair, newest, pair);
    copy_wires(kept, newest, pair);
    merge(size, shared, upper, 2 * pair, lower, 2 * pair);
    copy_wires(upper, lower, 2 * pair);
    return shared + middle;
}

/* The two windows share all rows but the first and the last, and those rows come in pairs. Each
 * step merges one new pair. Sorting the first row again costs no more than keeping it would. */
INLINE void square(int size, int radius, const sfu_stencil_step *given) {
    const sfu_stencil_step step = *given;
    const int side = 2 * radius + 1;
    const char *top = step.inputs[0], *above_bottom = step.inputs[side - 1],
               *bottom = step.inputs[side];
    wire *kept = step.kept; /* the last row, and then what merge_pairs keeps */
    EACH_CHUNK(at, step.bytes, SIMD_BYTES) {
        if (at % SFU_CACHE_LINE == 0)
            sfu_stencil_prefetch(&step, 2, 1, at);
        wire first[LONGEST_SIDE], last[LONGEST_SIDE], pair[2 * LONGEST_SIDE];
        wire shared[LONGEST_SIDE * (LONGEST_SIDE - 1)];
        sort_row(size, side, pair + side, above_bottom + at, step.pixel_bytes);
        merge(size, pair, kept, side, pair + side, side);
        const wire *middle = merge_pairs(size, radius, shared, pair, kept + side, step.number % 2);
        sort_row(size, side, first, top + at, step.pixel_bytes);
        store_u8((char *)step.outputs[0] + at, finish_median(size, side, middle, first));
        sort_row(size, side, last, bottom + at, step.pixel_bytes);
        store_u8((char *)step.outputs[1] + at, finish_median(size, side, middle, last));
        copy_wires(kept, last, side);
        kept += SFU_KEPT_VECTORS(radius);
    }
}

/* One row of a cube, in its three slices. */
enum { CUBE_ROW = 9 };

INLINE void sort_cube_row(int size, wire row[], const char *const slices[], size_t at,
                          size_t pixel_bytes) {
    UNROLLED(i, CUBE_ROW) row[i] = load_wire(slices[i / 3] + at + (size_t)(i % 3) * pixel_bytes);
    sort(size, row, CUBE_ROW);
}

/* The two windows have four rows, and share the middle two. The upper two are kept, sorted, from
 * the step before. */
INLINE void cube(int size, const sfu_stencil_step *step) {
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
            sfu_stencil_prefetch(step, 2, SFU_STENCIL_SLICES, at);
        wire row[CUBE_ROW], shared[2 * CUBE_ROW];
        const wire *middle = shared + 3 * CUBE_ROW / 2 - CUBE_ROW;
        sort_cube_row(size, row, third, at, pixel_bytes);
        merge(size, shared, kept + CUBE_ROW, CUBE_ROW, row, CUBE_ROW);
        store_u8(upper + at, finish_median(size, CUBE_ROW, middle, kept));
        copy_wires(kept, row, CUBE_ROW);
        sort_cube_row(size, row, fourth, at, pixel_bytes);
        store_u8(lower + at, finish_median(size, CUBE_ROW, middle, row));
        copy_wires(kept + CUBE_ROW, row, CUBE_ROW);
        kept += SFU_STENCIL_KEPT_VECTORS;
    }
}

#define SQUARE(radius, size)                                                                       \
    static void square##radius##_##size(const sfu_stencil_step *step) {                            \
        square(size, radius, step);                                                                \
    }
#define RUN(keys, size)                                                                            \
    static void run##keys##_##size(const sfu_network *network, char *memory,                       \
                                   const sfu_network_rows *rows) {                                 \
        run(size, keys, network, memory, *rows);                                                   \
    }
#define FOR_SIZE(size)                                                                             \
    static void square1_##size(const sfu_stencil_step *step) {                                     \
        smallest_square(size, step);                                                               \
    }                                                                                              \
    SQUARE(2, size)                                                                                \
    SQUARE(3, size)                                                                                \
    SQUARE(4, size)                                                                                \
    static void cube_##size(const sfu_stencil_step *step) {                                        \
        cube(size, step);                                                                          \
    }                                                                                              \
    SFU_EACH_BLOCK_SIZE(RUN, size)

FOR_SIZE(1)
FOR_SIZE(2)
FOR_SIZE(4)
FOR_SIZE(8)

#define BY_SIZE(name)                                                                              \
    { [1] = name##_1, [2] = name##_2, [4] = name##_4, [8] = name##_8 }

#define LIST_RUN(keys, unused) [keys] = BY_SIZE(run##keys),

const sfu_network_kernels KERNEL_TABLE(network) = {
    {BY_SIZE(square1), BY_SIZE(square2), BY_SIZE(square3), BY_SIZE(square4)},
    BY_SIZE(cube),
    {SFU_EACH_BLOCK_SIZE(LIST_RUN, )},
    count_present};
