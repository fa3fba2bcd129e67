#include "cpu/convolve/symmetric_simd.h"

#include "cpu/simd/simd.h"

/* Each vector needs three registers: for the running sum, the pair and the column. */
enum { VECTORS = 4, CHUNK = VECTORS * SIMD_BYTES };
_Static_assert(2 * CHUNK <= SFU_SLACK, "the last chunk runs into the slack, even if it is widened");

/* One source serves both kinds of sample. Its vectors hold 16-bit lanes, or else floats. */
typedef enum variant { FIXED_TO_BYTES, FIXED_TO_FLOATS, FLOATS } variant;

/* The loops are unrolled for the columns of these discs, which saves a third of their instructions.
 * Below, `disc` is the radius of one of them, or 0 for any other kernel. */
enum { SMALLEST_DISC = 2, LARGEST_DISC = 8 };
static const struct {
    int32_t advances, rim;
} discs[][LARGEST_DISC + 1] = {
    {{1, 2}, {1, 1}, {0, 1}},
    {{1, 2}, {1, 1}, {1, 1}, {0, 1}},
    {{1, 3}, {0, 2}, {0, 2}, {0, 1}, {0, 1}},
    {{1, 3}, {1, 1}, {1, 1}, {1, 1}, {0, 1}, {0, 1}},
    {{1, 3}, {1, 2}, {0, 2}, {0, 1}, {1, 1}, {0, 1}, {0, 1}},
    {{1, 3}, {1, 2}, {1, 1}, {1, 1}, {0, 1}, {1, 1}, {0, 1}, {0, 1}},
    {{1, 3}, {1, 2}, {1, 2}, {0, 1}, {1, 1}, {0, 1}, {1, 1}, {0, 1}, {0, 1}},
};

static int disc_of(const sfu_columns *columns) {
    int radius = columns->reach;
    if (radius < SMALLEST_DISC || radius > LARGEST_DISC || columns->count != radius + 1)
        return 0;
    for (int i = 0; i <= radius; i++) {
        sfu_column column = columns->each[i];
        if (column.restarts != (i == 0) ||
            column.advances != discs[radius - SMALLEST_DISC][i].advances ||
            column.rim != discs[radius - SMALLEST_DISC][i].rim)
            return 0;
    }
    return radius;
}

INLINE size_t sample_size(variant kind) {
    return kind == FLOATS ? sizeof(float) : sizeof(uint16_t);
}

INLINE vu16 add(variant kind, vu16 a, vu16 b) {
    return kind == FLOATS ? (vu16)((vf32)a + (vf32)b) : a + b;
}

INLINE vu16 splat_weight(variant kind, sfu_column_weight weight) {
    return kind == FLOATS ? (vu16)splat_f32(weight.real) : splat_u16(weight.fixed);
}

INLINE vu16 add_product(variant kind, vu16 sum, vu16 values, vu16 weight) {
    return kind == FLOATS ? (vu16)fma_f32((vf32)values, (vf32)weight, (vf32)sum)
                          : sum + mul_high_u16(values, weight);
}

static void to_fixed(uint16_t *to, const uint8_t *from, uint16_t gain, size_t count) {
    size_t i = 0;
    _Pragma("GCC unroll 4") for (; i + LANES16 <= count; i += LANES16)
        store_u16(to + i, load_u8_as_u16(from + i) * gain);
    for (; i < count; i++)
        to[i] = (uint16_t)(from[i] * gain);
}

/* ---- Down the columns. Places and lengths count bytes. ---- */

typedef struct walk {
    vu16 core[VECTORS], pair[VECTORS];
    const void *(*next)[2];
    const sfu_column_weight *weight;
} walk;

INLINE void advance(variant kind, walk *down, vu16 full, size_t at) {
    const char *above = (const char *)(*down->next)[0] + at,
               *below = (const char *)(*down->next)[1] + at;
    KEEP_ADDRESS(above);
    KEEP_ADDRESS(below);
    down->next++;
    UNROLLED(v, VECTORS) {
        down->core[v] = kind == FLOATS ? add_product(kind, down->core[v], down->pair[v], full)
                                       : down->core[v] + down->pair[v];
        down->pair[v] =
            add(kind, load_u16(above + v * SIMD_BYTES), load_u16(below + v * SIMD_BYTES));
    }
}

INLINE void sum_column(variant kind, walk *down, vu16 full, int32_t advances, int32_t rim,
                       size_t at, char *to) {
    for (int32_t left = advances; left > 0; left--)
        advance(kind, down, full, at);
    vu16 sums[VECTORS], share = splat_weight(kind, *down->weight++);
    UNROLLED(v, VECTORS) sums[v] = add_product(kind, down->core[v], down->pair[v], share);
    for (int32_t left = rim - 1; left > 0; left--) {
        advance(kind, down, full, at);
        share = splat_weight(kind, *down->weight++);
        UNROLLED(v, VECTORS) sums[v] = add_product(kind, sums[v], down->pair[v], share);
    }
    UNROLLED(v, VECTORS) store_u16(to + v * SIMD_BYTES, sums[v]);
}

/* Stores one chunk of each column's sums, `pitch` apart. */
INLINE void sum_columns(variant kind, int disc, const sfu_column_task *task, size_t at, char *to,
                        size_t pitch) {
    const sfu_columns *columns = task->columns;
    const vu16 full = splat_weight(kind, columns->full);
    walk down = {.next = task->pairs, .weight = columns->weights};
    if (disc) {
        UNROLLED(i, disc + 1) {
            sum_column(kind, &down, full, discs[disc - SMALLEST_DISC][i].advances,
                       discs[disc - SMALLEST_DISC][i].rim, at, to);
            to += pitch;
            KEEP_ADDRESS(to);
        }
        return;
    }
    for (const sfu_column *column = columns->each, *end = column + columns->count; column < end;
         column++, to += pitch) {
        if (column->restarts) {
            UNROLLED(v, VECTORS) down.core[v] = down.pair[v] = (vu16){0};
            KEEP_IN_REGISTER(down.core[0]);
        }
        sum_column(kind, &down, full, column->advances, column->rim, at, to);
    }
}

/* ---- Along the row ---- */

/* Where in the scratch the first output finds each column and its mirror image. The middle column
 * has none, and comes last. */
typedef struct column_places {
    int32_t mirrored;
    bool has_middle;
    const char *left[SFU_MAX_COLUMNS], *right[SFU_MAX_COLUMNS];
    sfu_column_weight full;
    uint16_t start;
} column_places;

INLINE void add_column(variant kind, vu16 sums[VECTORS], const char *left, const char *right,
                       vu16 full, bool is_mirrored) {
    KEEP_ADDRESS(left);
    KEEP_ADDRESS(right);
    UNROLLED(v, VECTORS) {
        vu16 both = load_u16(left + v * SIMD_BYTES);
        if (is_mirrored)
            both = add(kind, both, load_u16(right + v * SIMD_BYTES));
        sums[v] =
            kind == FLOATS ? add(kind, sums[v], both) : add_product(kind, sums[v], both, full);
    }
}

INLINE void sum_across(variant kind, int disc, const column_places *places, size_t at, char *to) {
    vu16 sums[VECTORS], full = splat_weight(kind, places->full);
    UNROLLED(v, VECTORS) sums[v] = kind == FLOATS ? (vu16){0} : splat_u16(places->start);
    const int32_t mirrored = disc ? disc : places->mirrored;
    for (int32_t i = 0; i < mirrored; i++)
        add_column(kind, sums, places->left[i] + at, places->right[i] + at, full, true);
    if (disc || places->has_middle)
        add_column(kind, sums, places->left[mirrored] + at, NULL, full, false);
    UNROLLED(v, VECTORS) {
        if (kind == FLOATS) {
            store_u16(to + v * SIMD_BYTES, sums[v]);
        } else if (kind == FIXED_TO_FLOATS) {
            uint16_t lanes[LANES16];
            store_u16(lanes, sums[v]);
            UNROLLED(half, 2) {
                vf32 sum = __builtin_convertvector(load_u16_as_i32(lanes + half * LANES32), vf32);
                store_f32(to + (2 * v + half) * SIMD_BYTES,
                          sum * (1.0f / (1 << SFU_COLUMN_FRACTION_BITS)));
            }
        } else if (v % 2) {
            store_u8(to + v / 2 * SIMD_BYTES, narrow_u16(sums[v - 1] >> SFU_COLUMN_FRACTION_BITS,
                                                         sums[v] >> SFU_COLUMN_FRACTION_BITS));
        }
    }
}

/* ---- A row, in segments whose column sums fit the scratch ---- */

INLINE void place_columns(variant kind, const sfu_column_task *task, size_t pitch,
                          column_places *places) {
    const sfu_columns *columns = task->columns;
    size_t pixel = task->step * sample_size(kind);
    for (int32_t i = 0; i < columns->count; i++) {
        const char *sums = (const char *)task->scratch + (size_t)i * pitch;
        places->left[i] = sums + (size_t)(columns->reach - columns->each[i].offset) * pixel;
        places->right[i] = sums + (size_t)(columns->reach + columns->each[i].offset) * pixel;
    }
    places->has_middle = columns->each[columns->count - 1].offset == 0;
    places->mirrored = columns->count - places->has_middle;
    places->full = columns->full;
    places->start = (uint16_t)(columns->start +
                               (kind == FIXED_TO_BYTES ? 1 << (SFU_COLUMN_FRACTION_BITS - 1) : 0));
}

INLINE void sum_segments(variant kind, int disc, const sfu_column_task *task, char *to) {
    const size_t size = sample_size(kind), out_size = kind == FIXED_TO_BYTES ? 1 : sizeof(float);
    const size_t length = task->count * size,
                 halo = 2 * (size_t)task->columns->reach * task->step * size;
    const size_t pitch = sfu_column_pitch(task->columns->count, halo);
    const size_t segment = (pitch - halo) / CHUNK * CHUNK - CHUNK;
    column_places places;
    place_columns(kind, task, pitch, &places);
    for (size_t first = 0; first < length; first += segment) {
        size_t outputs = length - first < segment ? length - first : segment;
        for (size_t at = 0; at < outputs + halo; at += CHUNK) {
            if (at < outputs)
                sfu_prefetch_samples(&task->prefetch, (first + at) / size, CHUNK / size);
            sum_columns(kind, disc, task, first + at, (char *)task->scratch + at, pitch);
        }
        for (size_t at = 0; at < outputs; at += CHUNK) {
            char last[CHUNK / 2], *target = to + (first + at) / size * out_size;
            bool is_partial = kind == FIXED_TO_BYTES && outputs - at < CHUNK;
            sum_across(kind, disc, &places, at, is_partial ? last : target);
            if (is_partial)
                memcpy(target, last, (outputs - at) / size);
        }
    }
}

INLINE void sum_row(variant kind, const sfu_column_task *task, char *to) {
    int disc = disc_of(task->columns);
    if (disc == 0)
        sum_segments(kind, 0, task, to);
    UNROLLED(i, LARGEST_DISC - SMALLEST_DISC + 1) {
        if (disc == SMALLEST_DISC + i)
            sum_segments(kind, SMALLEST_DISC + i, task, to);
    }
}

static void fixed_to_bytes(const sfu_column_task *task, void *to) {
    sum_row(FIXED_TO_BYTES, task, to);
}

static void fixed_to_floats(const sfu_column_task *task, void *to) {
    sum_segments(FIXED_TO_FLOATS, 0, task, to);
}

static void floats_to_floats(const sfu_column_task *task, void *to) {
    sum_row(FLOATS, task, to);
}

const sfu_symmetric_kernels KERNEL_TABLE(symmetric) = {to_fixed, fixed_to_bytes, fixed_to_floats,
                                                       floats_to_floats};
