#include "cpu/morphology/extreme_simd.h"

#include "base/geometry.h"
#include "cpu/simd/simd.h"

enum { VECTORS = SFU_CHUNK_VECTORS, CHUNK = VECTORS * SIMD_BYTES };

/* Taking a minimum twice changes nothing, so the last chunk may overlap even in place. */
#define EACH_EXTREME_CHUNK(at, bytes) EACH_CHUNK(at, SFU_MAX(bytes, CHUNK), CHUNK)

/* What a loop is compiled for. */
typedef struct order {
    size_t size;
    bool is_greatest, is_signed;
} order;

INLINE vu8 pick(order by, vu8 a, vu8 b) {
    switch (by.size) {
    case 1:
        return by.is_greatest ? max_u8(a, b) : min_u8(a, b);
    case 2:
        if (by.is_signed)
            return (vu8)(by.is_greatest ? max_i16((vi16)a, (vi16)b) : min_i16((vi16)a, (vi16)b));
        return (vu8)(by.is_greatest ? max_u16((vu16)a, (vu16)b) : min_u16((vu16)a, (vu16)b));
    case 4:
        return (vu8)(by.is_greatest ? max_i32((vi32)a, (vi32)b) : min_i32((vi32)a, (vi32)b));
    default:
        return (vu8)min_i64((vi64)a, (vi64)b);
    }
}

INLINE void take_in(order by, vu8 chunk[], int vectors, const void *row, size_t at) {
    const char *first = (const char *)row + at;
    KEEP_ADDRESS(first);
    UNROLLED(i, vectors)
    chunk[i] = pick(by, chunk[i], load_u8(first + i * LANES8));
}

INLINE void load_terms(order by, vu8 chunk[], int vectors, const sfu_terms *terms, size_t at) {
    UNROLLED(i, vectors)
    chunk[i] = load_u8(terms->rows[0] + at + i * LANES8);
    for (int term = 1; term < terms->count; term++)
        take_in(by, chunk, vectors, terms->rows[term], at);
}

INLINE void store_chunk(void *row, size_t at, const vu8 chunk[], int vectors) {
    UNROLLED(i, vectors)
    store_u8((char *)row + at + i * LANES8, chunk[i]);
}

INLINE void combine(order by, void *to, const sfu_terms *terms, size_t bytes,
                    sfu_paced_prefetch *prefetch) {
    EACH_EXTREME_CHUNK(at, bytes) {
        sfu_prefetch_share(prefetch, terms->count + 1);
        vu8 chunk[VECTORS];
        load_terms(by, chunk, VECTORS, terms, at);
        store_chunk(to, at, chunk, VECTORS);
    }
}

INLINE void accumulate(order by, void *const targets[], int count, const sfu_terms *terms,
                       size_t bytes, sfu_paced_prefetch *prefetch) {
    EACH_EXTREME_CHUNK(at, bytes) {
        sfu_prefetch_share(prefetch, terms->count + 2 * count);
        vu8 chunk[VECTORS];
        load_terms(by, chunk, VECTORS, terms, at);
        for (int target = 0; target < count; target++) {
            char *row = (char *)targets[target] + at;
            UNROLLED(i, VECTORS)
            store_u8(row + i * LANES8, pick(by, chunk[i], load_u8(row + i * LANES8)));
        }
    }
}

/* Each of the two rows has half of a chunk's vectors. */
INLINE void join(order by, const sfu_row_pair *pair, size_t bytes, sfu_paced_prefetch *prefetch) {
    enum { HALF = VECTORS / 2 };
    char *columns = pair->columns;
    if (columns) /* an overlapping chunk would meet the other row's end among the shared terms */
        bytes = (size_t)sfu_round_up((int64_t)bytes, CHUNK / 2);
    EACH_CHUNK(at, SFU_MAX(bytes, CHUNK / 2), CHUNK / 2) {
        sfu_prefetch_share(prefetch, (pair->shared.count + 5) / 2 + pair->own[0].count);
        vu8 chunks[2][HALF], both[HALF];
        load_terms(by, both, HALF, &pair->shared, at);
        UNROLLED(row, 2) {
            UNROLLED(i, HALF)
            chunks[row][i] = both[i];
            take_in(by, chunks[row], HALF, pair->ends[row], at);
        }
        if (columns) {
            UNROLLED(i, HALF)
            both[i] = pick(by, chunks[0][i], chunks[1][i]);
            store_chunk(columns, at, both, HALF);
        }
        for (int term = 0; term < pair->own[0].count; term++)
            UNROLLED(row, 2)
        take_in(by, chunks[row], HALF, pair->own[row].rows[term], at);
        UNROLLED(row, 2)
        store_chunk(pair->results[row], at, chunks[row], HALF);
    }
}

INLINE void suffixes(order by, void *const rows[], int count, size_t bytes) {
    EACH_EXTREME_CHUNK(at, bytes) {
        vu8 chunk[VECTORS];
        load_terms(by, chunk, VECTORS, &(sfu_terms){1, {rows[count - 1]}}, at);
        for (int row = count - 2; row >= 0; row--) {
            take_in(by, chunk, VECTORS, rows[row], at);
            store_chunk(rows[row], at, chunk, VECTORS);
        }
    }
}

INLINE void step(order by, sfu_block_step rows, const sfu_terms *terms, size_t bytes,
                 sfu_paced_prefetch *prefetch) {
    EACH_EXTREME_CHUNK(at, bytes) {
        sfu_prefetch_share(prefetch, terms->count + 5);
        vu8 chunk[VECTORS];
        load_terms(by, chunk, VECTORS, terms, at);
        store_chunk(rows.entering, at, chunk, VECTORS);
        take_in(by, chunk, VECTORS, rows.prefix_before, at);
        store_chunk(rows.prefix, at, chunk, VECTORS);
        take_in(by, chunk, VECTORS, rows.suffix, at);
        store_chunk(rows.result, at, chunk, VECTORS);
    }
}

INLINE void stencil(order by, bool has_corners, const sfu_stencil_step *given) {
    const sfu_stencil_step rows = *given;
    const char *inputs[SFU_STENCIL_ROWS + 2];
    UNROLLED(y, SFU_STENCIL_ROWS + 2) inputs[y] = rows.inputs[y];
    EACH_CHUNK(at, rows.bytes, SIMD_BYTES) {
        if (at % SFU_CACHE_LINE == 0)
            sfu_stencil_prefetch(&rows, SFU_STENCIL_ROWS, 1, at);
        vu8 middles[SFU_STENCIL_ROWS + 2], runs[SFU_STENCIL_ROWS + 2];
        UNROLLED(y, SFU_STENCIL_ROWS + 2) {
            const char *left = inputs[y] + at;
            middles[y] = load_u8(left + rows.pixel_bytes);
            runs[y] =
                pick(by, pick(by, middles[y], load_u8(left)), load_u8(left + 2 * rows.pixel_bytes));
        }
        const vu8 *ends = has_corners ? runs : middles;
        UNROLLED(y, SFU_STENCIL_ROWS)
        store_u8((char *)rows.outputs[y] + at,
                 pick(by, pick(by, ends[y], ends[y + 2]), runs[y + 1]));
    }
}

static void clear_invisible(void *to, const void *from, const void *alpha, uint64_t mask,
                            size_t size, size_t bytes) {
    EACH_CHUNK(at, SFU_MAX(bytes, LANES8), LANES8) {
        vu64 opacity = load_u64((const char *)alpha + at) & mask;
        vu8 is_clear = size == 1   ? (vu8)((vu8)opacity == 0)
                       : size == 2 ? (vu8)((vu16)opacity == 0)
                       : size == 4 ? (vu8)((vu32)opacity == 0)
                                   : (vu8)(opacity == 0);
        store_u8((char *)to + at, load_u8((const char *)from + at) & ~is_clear);
    }
}

/* X(the table's member, a sample's size, whether it takes the greatest, whether it is signed) */
/* clang-format off */
#define EACH_ORDER(X) \
    X(least, 1, false, false) \
    X(least, 2, false, false) \
    X(least, 4, false, true) \
    X(least, 8, false, true) \
    X(greatest, 1, true, false) \
    X(greatest, 2, true, false) \
    X(greatest, 4, true, true) \
    X(least_signed, 2, false, true) \
    X(greatest_signed, 2, true, true)
/* clang-format on */

#define DEFINE_LOOPS(name, size, ...)                                                              \
    static void combine_##name##size(void *to, const sfu_terms *terms, size_t bytes,               \
                                     sfu_paced_prefetch *prefetch) {                               \
        combine((order){size, __VA_ARGS__}, to, terms, bytes, prefetch);                           \
    }                                                                                              \
    static void accumulate_##name##size(void *const targets[], int count, const sfu_terms *terms,  \
                                        size_t bytes, sfu_paced_prefetch *prefetch) {              \
        accumulate((order){size, __VA_ARGS__}, targets, count, terms, bytes, prefetch);            \
    }                                                                                              \
    static void join_##name##size(const sfu_row_pair *pair, size_t bytes,                          \
                                  sfu_paced_prefetch *prefetch) {                                  \
        join((order){size, __VA_ARGS__}, pair, bytes, prefetch);                                   \
    }                                                                                              \
    static void suffixes_##name##size(void *const rows[], int count, size_t bytes) {               \
        suffixes((order){size, __VA_ARGS__}, rows, count, bytes);                                  \
    }                                                                                              \
    static void step_##name##size(const sfu_block_step *rows, const sfu_terms *terms,              \
                                  size_t bytes, sfu_paced_prefetch *prefetch) {                    \
        step((order){size, __VA_ARGS__}, *rows, terms, bytes, prefetch);                           \
    }                                                                                              \
    static void square_##name##size(const sfu_stencil_step *rows) {                                \
        stencil((order){size, __VA_ARGS__}, true, rows);                                           \
    }                                                                                              \
    static void cross_##name##size(const sfu_stencil_step *rows) {                                 \
        stencil((order){size, __VA_ARGS__}, false, rows);                                          \
    }
#define LIST_LOOPS(name, size, ...)                                                                \
    .name[size] = {combine_##name##size, accumulate_##name##size, join_##name##size,               \
                   step_##name##size,    suffixes_##name##size,   square_##name##size,             \
                   cross_##name##size},

EACH_ORDER(DEFINE_LOOPS)

const sfu_extreme_kernels KERNEL_TABLE(extreme) = {.clear_invisible = clear_invisible,
                                                   EACH_ORDER(LIST_LOOPS)};
