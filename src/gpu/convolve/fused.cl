/* Small weighted sums and means in one launch; see fused.c. A block makes GPU_RUN rows of outputs,
 * through a tile in shared memory whose rows hold GPU_FUSED_PITCH floats. Each kernel passes a
 * constant `type`, GPU_U8 or GPU_F32, to the functions here. Precisions: single. */
#include "gpu/convolve/arguments.h"
#include "gpu/convolve/taps.h"

enum { PITCH = GPU_FUSED_PITCH };

/* A block's channel, and its first output. */
typedef struct tile_place {
    i32 channel, x, y;
} tile_place;

/* Channels vary fastest, so that the blocks that share interleaved pixels run together. */
INLINE tile_place find_tile(const gpu_fused_args *args, i32 planes) {
    u32 block = BLOCK;
    tile_place tile;
    tile.channel = next_coordinate(&block, planes);
    tile.x = args->destination.rect.x + args->step * next_coordinate(&block, args->across);
    tile.y = args->destination.rect.y + GPU_RUN * (i32)block;
    return tile;
}

/* ---- Loading ------------------------------------------------------------------------------- */

INLINE real load_as(GLOBAL const u8 *sample, i32 type) {
    return type == GPU_U8 ? byte_as_float(*sample, 0) : *(GLOBAL const float *)sample;
}

OUT_OF_LINE real load_from_any_row(GLOBAL const u8 *samples, const gpu_fused_args *args, i32 y,
                                   i32 type) {
    i32 row = held_row(&args->source, &args->format, y);
    return row < 0 ? 0 : load_as(samples + row * args->source.row_stride, type);
}

/* One channel of a column of the source, to be read downward. */
typedef struct column_reader {
    GLOBAL const u8 *samples; /* the next one if `is_inside`, and otherwise the source's first */
    i32 y;
    bool is_inside; /* the source holds all the rows that will be read */
} column_reader;

INLINE column_reader start_reading(GLOBAL const u8 *samples, const gpu_fused_args *args, i32 y,
                                   i32 rows) {
    i32 row = y - args->source.rect.y;
    bool is_inside = row >= 0 && row + rows <= args->source.rect.height;
    column_reader reader = {samples + (is_inside ? row : 0) * args->source.row_stride, y,
                            is_inside};
    return reader;
}

INLINE void read_rows(real *values, column_reader *reader, const gpu_fused_args *args, i32 count,
                      i32 type) {
    if (reader->is_inside) {
        UNROLL
        for (i32 i = 0; i < count; i++, reader->samples += args->source.row_stride)
            values[i] = load_as(reader->samples, type);
    } else {
        UNROLL
        for (i32 i = 0; i < count; i++)
            values[i] = load_from_any_row(reader->samples, args, reader->y++, type);
    }
}

/* Finds one channel of a column of the bordered image. False if the border has none there. */
INLINE bool find_column(const gpu_fused_args *args, i32 channel, i32 x, i64 *offset) {
    i32 column = held_column(&args->source, &args->format, x);
    *offset = column * args->source.pixel_stride + channel_offset(&args->source, channel);
    return column >= 0;
}

/* ---- Storing ------------------------------------------------------------------------------- */

/* Under the renormalize border, divides a sum by the share of its weights that lie inside. */
OUT_OF_LINE real renormalize(real sum, GLOBAL const real *table, const gpu_fused_args *args, i32 x,
                             i32 y) {
    const gpu_window *window = &args->window;
    const gpu_rect rect = args->destination.rect;
    if (x >= rect.x + rect.width || y >= rect.y + rect.height)
        return sum;
    if (window->kernels == 0)
        return sum / ((real)window_area(window, &args->format, x, y) * args->unit);
    if (!is_renormalized(window, &args->format, x, y))
        return sum;
    return sum / inside_weight(table, window, &args->format, 0, x, y) * table[0];
}

/* Turns the sums of `width` columns from (x, y), in reading order, into results. */
INLINE void finish_sums(real *sums, GLOBAL const real *table, const gpu_fused_args *args, i32 x,
                        i32 y, i32 width) {
    const gpu_window *window = &args->window;
    if (is_renormalized(window, &args->format, x, y) ||
        is_renormalized(window, &args->format, x + width - 1, y + GPU_RUN / width - 1)) {
        UNROLL
        for (i32 i = 0; i < GPU_RUN; i++)
            sums[i] = renormalize(sums[i], table, args, x + i % width, y + i / width);
    } else if (window->kernels == 0) {
        UNROLL
        for (i32 i = 0; i < GPU_RUN; i++)
            sums[i] /= (real)(window->width * window->height) * args->unit;
    }
    UNROLL
    for (i32 i = 0; i < GPU_RUN; i++)
        sums[i] += args->offset;
}

INLINE void store_as(GLOBAL u8 *sample, real value, i32 type) {
    if (type == GPU_U8)
        *sample = (u8)round_sample(value, 255);
    else
        *(GLOBAL float *)sample = value;
}

/* Stores the first `count` of `most` values, `stride` bytes apart. */
INLINE void store_line(GLOBAL u8 *out, i64 stride, const real *values, i32 count, i32 most,
                       i32 type) {
    UNROLL
    for (i32 i = 0; i < most; i++, out += stride)
        if (i < count)
            store_as(out, values[i], type);
}

INLINE GLOBAL u8 *output_at(GLOBAL u8 *data, const gpu_view *view, i32 channel, i32 x, i32 y) {
    return data + pixel_offset(view, x, y) + channel_offset(view, channel);
}

/* ---- Direct sums --------------------------------------------------------------------------- */

/* Applies one column of weights. Bytes are finite, so they need not skip the zeros among them. */
INLINE void apply_column(real *sums, LOCAL const real *column, GLOBAL const real *weights,
                         i32 height, i32 type) {
    real values[GPU_RUN + GPU_CHUNK - 1];
    real4 four;
    UNROLL
    for (i32 i = 0; i < GPU_RUN - 1; i++)
        values[i] = column[i * PITCH];
    UNROLL
    for (i32 tap = 0; tap < GPU_CHUNK; tap++) {
        if (tap >= height)
            return;
        if (tap % 4 == 0)
            four = *(GLOBAL const real4 *)(weights + tap);
        values[GPU_RUN - 1 + tap] = column[(GPU_RUN - 1 + tap) * PITCH];
        if (type == GPU_U8 || four.at[tap % 4] != 0)
            apply_weight(sums, values + tap, four.at[tap % 4]);
    }
}

/* Filters a tile whose rows have `channels` interleaved, and stores the results. Each thread takes
 * a column of samples, so the channels need no unpacking. */
INLINE void correlate_tile(GLOBAL u8 *out, LOCAL const real *tile, GLOBAL const real *table,
                           const gpu_fused_args *args, tile_place place, i32 channels, i32 type) {
    const gpu_window *window = &args->window;
    const gpu_view *view = &args->destination;
    const i32 samples = channels * lesser(args->step, view->rect.x + view->rect.width - place.x);
    ROLLED
    for (i32 sample = THREAD; sample < samples; sample += THREADS) {
        real sums[GPU_RUN] = {0};
        GLOBAL const real *weights = table + window->weights;
        ROLLED
        for (i32 j = 0; j < window->width; j++, weights += padded_taps(window->height))
            apply_column(sums, tile + sample + j * channels, weights, window->height, type);
        u32 column = (u32)sample;
        i32 channel = place.channel + next_coordinate(&column, channels), x = place.x + (i32)column;
        finish_sums(sums, table, args, x, place.y, 1);
        store_line(output_at(out, view, channel, x, place.y), view->row_stride, sums,
                   view->rect.y + view->rect.height - place.y, GPU_RUN, type);
    }
}

/* The tile holds all channels, from a column of the source that is a multiple of 4. */
INLINE void correlate_bytes(GLOBAL const u8 *in, GLOBAL u8 *out, GLOBAL const real *table,
                            LOCAL real *tile, const gpu_fused_args *args, i32 channels) {
    const gpu_window *window = &args->window;
    const tile_place place = find_tile(args, 1);
    const i32 left = place.x - window->anchor_x, skew = (left - args->source.rect.x) & 3;
    const i32 groups = PITCH / 4 / channels, cells = groups * (GPU_RUN + window->height - 1);
    ROLLED
    for (i32 cell = THREAD; cell < cells; cell += THREADS) {
        u32 row = (u32)cell;
        i32 group = next_coordinate(&row, groups);
        column4 columns = find_column4(in, &args->source, &args->format, left - skew + 4 * group);
        pixel4 packed = load_column4(in, &args->source, &args->format, columns,
                                     place.y - window->anchor_y + (i32)row, channels);
        UNROLL
        for (i32 i = 0; i < 4; i++) {
            u32 word = packed.word[i];
            real4 four = {{byte_as_float(word, 0), byte_as_float(word, 1), byte_as_float(word, 2),
                           byte_as_float(word, 3)}};
            if (i < channels)
                ((LOCAL real4 *)(tile + row * PITCH))[group * channels + i] = four;
        }
    }
    BARRIER();
    correlate_tile(out, tile + skew * channels, table, args, place, channels, GPU_U8);
}

/* Buffers, for every kernel here: source, destination, table. */
KERNEL(direct_bytes, gpu_fused_args) {
    correlate_bytes(BUFFER(const u8, 0), BUFFER(u8, 1), BUFFER(const real, 2), SHARED(real), &args,
                    args.source.channels);
}

KERNEL(direct_rgb, gpu_fused_args) {
    correlate_bytes(BUFFER(const u8, 0), BUFFER(u8, 1), BUFFER(const real, 2), SHARED(real), &args,
                    3);
}

/* The tile holds one channel, and its height is padded to a multiple of GPU_TAPS. */
KERNEL(direct_floats, gpu_fused_args) {
    const gpu_window *window = &args.window;
    const tile_place place = find_tile(&args, args.source.channels);
    const i32 rows = padded_taps(GPU_RUN + window->height - 1);
    LOCAL real *tile = SHARED(real);
    ROLLED
    for (i32 column = THREAD; column < args.step + window->width - 1; column += THREADS) {
        i64 offset;
        bool exists =
            find_column(&args, place.channel, place.x - window->anchor_x + column, &offset);
        column_reader reader =
            start_reading(BUFFER(const u8, 0) + offset, &args, place.y - window->anchor_y, rows);
        ROLLED
        for (i32 row = 0; row < rows; row += GPU_TAPS) {
            real values[GPU_TAPS] = {0};
            if (exists)
                read_rows(values, &reader, &args, GPU_TAPS, GPU_F32);
            UNROLL
            for (i32 i = 0; i < GPU_TAPS; i++)
                tile[(row + i) * PITCH + column] = values[i];
        }
    }
    BARRIER();
    correlate_tile(BUFFER(u8, 1), tile, BUFFER(const real, 2), &args, place, 1, GPU_F32);
}

/* ---- Separable sums ------------------------------------------------------------------------ */

/* The vertical pass, for GPU_RUN outputs from row y down. */
INLINE void sum_down(real *sums, GLOBAL const u8 *samples, GLOBAL const real *table,
                     const gpu_fused_args *args, i32 y, i32 type) {
    column_reader reader = start_reading(samples, args, y - args->window.anchor_y,
                                         GPU_RUN - 1 + padded_taps(args->window.height));
    real values[SPAN];
    read_rows(values, &reader, args, GPU_RUN - 1, type);
    ROLLED
    for (i32 tap = 0; tap < args->window.height; tap += GPU_TAPS) {
        read_rows(values + GPU_RUN - 1, &reader, args, GPU_TAPS, type);
        apply_taps(sums, values, table + args->window.weights + tap);
        advance_values(values);
    }
}

INLINE void load_square(real4 *square, LOCAL const real *corner) {
    UNROLL
    for (i32 row = 0; row < 4; row++)
        square[row] = *(LOCAL const real4 *)(corner + row * PITCH);
}

/* Applies four weights along the rows of two adjacent squares of 4 by 4 values. */
INLINE void apply_across(real *sums, const real4 *left, const real4 *right,
                         GLOBAL const real *weights) {
    const real4 four = *(GLOBAL const real4 *)weights;
    UNROLL
    for (i32 tap = 0; tap < 4; tap++) {
        real values[GPU_RUN];
        UNROLL
        for (i32 i = 0; i < GPU_RUN; i++)
            values[i] = (i % 4 + tap < 4 ? left : right)[i / 4].at[(i + tap) % 4];
        if (four.at[tap] != 0)
            apply_weight(sums, values, four.at[tap]);
    }
}

/* The horizontal pass, for a square of 4 by 4 outputs. */
INLINE void sum_across(real *sums, LOCAL const real *corner, GLOBAL const real *weights,
                       i32 width) {
    real4 even[4], odd[4];
    load_square(even, corner);
    ROLLED
    for (i32 tap = 0; tap < width; tap += 8) {
        load_square(odd, corner + tap + 4);
        apply_across(sums, even, odd, weights + tap);
        if (tap + 4 >= width)
            break;
        load_square(even, corner + tap + 8);
        apply_across(sums, odd, even, weights + tap + 4);
    }
}

INLINE void store_square(GLOBAL u8 *out, const gpu_view *view, const real *values, i32 columns,
                         i32 rows, i32 type) {
    bool in_vectors = type == GPU_F32 && columns >= 4 && view->pixel_stride == sizeof(float) &&
                      (((size_t)out | (size_t)view->row_stride) & (sizeof(real4) - 1)) == 0;
    UNROLL
    for (i32 row = 0; row < 4; row++, values += 4, out += view->row_stride) {
        real4 four = {{values[0], values[1], values[2], values[3]}};
        if (row < rows && in_vectors)
            *(GLOBAL real4 *)out = four;
        else if (row < rows)
            store_line(out, view->pixel_stride, values, columns, 4, type);
    }
}

INLINE void separate(GLOBAL const u8 *in, GLOBAL u8 *out, GLOBAL const real *table,
                     LOCAL real *tile, const gpu_fused_args *args, i32 type) {
    const gpu_window *window = &args->window;
    const gpu_view *view = &args->destination;
    const tile_place place = find_tile(args, view->channels);
    const i32 width = lesser(args->step, view->rect.x + view->rect.width - place.x);
    const i32 height = view->rect.y + view->rect.height - place.y;
    ROLLED
    for (i32 column = THREAD; column < width + window->width - 1; column += THREADS) {
        real sums[GPU_RUN] = {0};
        i64 offset;
        if (find_column(args, place.channel, place.x - window->anchor_x + column, &offset))
            sum_down(sums, in + offset, table, args, place.y, type);
        UNROLL
        for (i32 i = 0; i < GPU_RUN; i++)
            tile[i * PITCH + column] = sums[i];
    }
    BARRIER();

    /* Each 32 threads take 32 columns, as 8 by 4 squares. */
    ROLLED
    for (i32 item = THREAD; item < args->step; item += THREADS) {
        i32 column = (item & ~31) + 4 * (item & 7), row = 4 * (item >> 3 & 3);
        if (column >= width || row >= height)
            continue;
        real sums[GPU_RUN] = {0};
        sum_across(sums, tile + row * PITCH + column, table + args->row_weights, window->width);
        finish_sums(sums, table, args, place.x + column, place.y + row, 4);
        store_square(output_at(out, view, place.channel, place.x + column, place.y + row), view,
                     sums, width - column, height - row, type);
    }
}

KERNEL(separable_bytes, gpu_fused_args) {
    separate(BUFFER(const u8, 0), BUFFER(u8, 1), BUFFER(const real, 2), SHARED(real), &args,
             GPU_U8);
}

KERNEL(separable_floats, gpu_fused_args) {
    separate(BUFFER(const u8, 0), BUFFER(u8, 1), BUFFER(const real, 2), SHARED(real), &args,
             GPU_F32);
}
