/* Kuwahara's squares on 8-bit pixels; see squares.c. The lanes are three colours, the guide's
 * square, and the guide unless it is the colours themselves.
 * Precisions: integer. */
#include "gpu/box/arguments.h"
#include "gpu/box/sliding_window.h"
#include "gpu/kuwahara/arguments.h"
#include "gpu/kuwahara/variance.h"

enum { SQUARE_LANE = 3, GUIDE_LANE = 4 };

INLINE i32 guide_of(const gpu_sliding_args *args, sliding_shape shape) {
    return shape.lanes > GUIDE_LANE ? ((const gpu_sliding_squares_args *)args)->squares.guide
                                    : GPU_GUIDE_COLOR;
}

INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args, sliding_shape shape) {
    i32 guide = guide_of(args, shape);
    u32 red = terms[0], green = terms[1], blue = terms[2];
    if (guide == GPU_GUIDE_COLOR) {
        terms[SQUARE_LANE] = red * red + green * green + blue * blue;
        return;
    }
    u32 luma = shape.channels < 3 ? red : (54 * red + 183 * green + 19 * blue + 128) >> 8;
    terms[GUIDE_LANE] =
        guide == GPU_GUIDE_VALUE ? (u32)greater(greater((i32)red, (i32)green), (i32)blue) : luma;
    terms[SQUARE_LANE] = terms[GUIDE_LANE] * terms[GUIDE_LANE];
}

/* Stores the means and spreads of four squares. */
INLINE void store_windows(const window_sums *windows, const gpu_sliding_args *sliding,
                          sliding_shape shape, GLOBAL u8 *out, column4 columns, i32 y) {
    const gpu_sliding_squares_args *args = (const gpu_sliding_squares_args *)sliding;
    const lane_sums *sums = &windows->sums;
    word4 mean, low, high;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u64 squared_sums = (u64)sums->at[GUIDE_LANE][i] * sums->at[GUIDE_LANE][i];
        UNROLL
        for (i32 lane = 0; lane < 3; lane++)
            if (guide_of(sliding, shape) == GPU_GUIDE_COLOR)
                squared_sums += (u64)sums->at[lane][i] * sums->at[lane][i];
        u64 spread = (u64)windows->areas[i] * sums->at[SQUARE_LANE][i] - squared_sums;
        mean.at[i] = windows->means.word[i];
        low.at[i] = (u32)spread;
        high.at[i] = (u32)(spread >> 32);
    }
    GLOBAL u32 *records = (GLOBAL u32 *)out + offset_at(&args->records, columns.x, y);
    *(GLOBAL word4 *)records = mean;
    *(GLOBAL word4 *)(records + args->records.size) = low;
    if (args->records.count > 2)
        *(GLOBAL word4 *)(records + 2 * args->records.size) = high;
}

/* Finds the mean and spread of the square that starts at each pixel. Buffers: source, records. */
BOUNDED_KERNEL(measure_squares, gpu_sliding_squares_args, GPU_SLIDING_THREADS, GPU_SLIDING_BLOCKS) {
    const sliding_shape shape = {GPU_MAX_LANES, lesser(args.sliding.source.channels, 3)};
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args.sliding, shape);
}

/* The same for three channels that are their own guide. */
BOUNDED_KERNEL(measure_rgb, gpu_sliding_squares_args, GPU_SLIDING_THREADS, GPU_RGB_BLOCKS) {
    const sliding_shape shape = {GUIDE_LANE, 3};
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args.sliding, shape);
}

/* The mean of a pixel's square of least variance. */
OUT_OF_LINE u32 choose_anywhere(GLOBAL const u32 *means, const gpu_sliding_squares_args *args,
                                i32 x, i32 y) {
    const gpu_squares *squares = &args->squares;
    GLOBAL const u32 *lows = means + args->records.size;
    u64 least = 0;
    i32 least_area = 0;
    i64 winner = 0;
    UNROLL
    for (i32 square = 0; square < 4; square++) {
        i32 left = square_left(squares, square, x), top = square_top(squares, square, y);
        i64 offset = offset_at(&args->records, left, top);
        u64 spread = lows[offset];
        if (args->records.count > 2)
            spread |= (u64)lows[offset + args->records.size] << 32;
        i32 area = square_area(squares, &args->sliding.format, left, top);
        if (area > 0 && (least_area == 0 ||
                         varies_no_more(to_u128(spread), area, to_u128(least), least_area))) {
            least = spread;
            least_area = area;
            winner = offset;
        }
    }
    return means[winner];
}

/* The same for four pixels whose squares are whole, and have spreads of one word. */
INLINE pixel4 choose_inside(GLOBAL const u32 *means, const gpu_sliding_squares_args *args, i32 x,
                            i32 y) {
    const gpu_squares *squares = &args->squares;
    const i32 across = squares->second - squares->first, down = across * args->records.pitch;
    means += offset_at(&args->records, x + squares->first, y + squares->first);
    GLOBAL const u32 *spreads = means + args->records.size;
    pixel4 result;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u32 least = spreads[i];
        i32 winner = 0;
        UNROLL
        for (i32 square = 1; square < 4; square++) {
            i32 offset = (square & 1 ? across : 0) + (square & 2 ? down : 0);
            u32 spread = (spreads + offset)[i];
            winner = spread <= least ? offset : winner;
            least = spread <= least ? spread : least;
        }
        result.word[i] = (means + winner)[i];
    }
    return result;
}

/* Buffers: records, destination. */
KERNEL(choose_bytes, gpu_sliding_squares_args) {
    const gpu_sliding_args *sliding = &args.sliding;
    const gpu_rect rect = sliding->destination.rect;
    const gpu_squares *squares = &args.squares;
    u32 item = ITEM;
    i32 x = rect.x + 4 * next_coordinate(&item, ceil_div(rect.width, 4)), y = rect.y + (i32)item;
    if (item >= (u32)rect.height)
        return;
    i32 last = rect.x + rect.width - 1, reach = squares->second + squares->side;
    pixel4 result;
    if (args.records.count == 2 && x + 3 <= last && lesser(x, y) + squares->first >= 0 &&
        x + 3 + reach <= sliding->format.width && y + reach <= sliding->format.height) {
        result = choose_inside(BUFFER(const u32, 0), &args, x, y);
    } else {
        UNROLL
        for (i32 i = 0; i < 4; i++)
            result.word[i] = choose_anywhere(BUFFER(const u32, 0), &args, lesser(x + i, last), y);
    }
    store_pixel4(BUFFER(u8, 1), &sliding->destination, x, y, result);
}
