/* Kuwahara's squares on 8-bit pixels; see squares.c. The lanes are three colours, the guide unless
 * it is the colours themselves, and the guide's square.
 * Precisions: integer. */
#include "gpu/box/arguments.h"
#include "gpu/box/sliding_window.h"
#include "gpu/kuwahara/arguments.h"
#include "gpu/kuwahara/variance.h"

INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args) {
    i32 guide = ((const gpu_sliding_squares_args *)args)->squares.guide;
    u32 red = terms[0], green = terms[1], blue = terms[2];
    if (guide == GPU_GUIDE_COLOR) {
        terms[4] = red * red + green * green + blue * blue;
        return;
    }
    u32 luma = args->source.channels < 3 ? red : (54 * red + 183 * green + 19 * blue + 128) >> 8;
    terms[3] =
        guide == GPU_GUIDE_VALUE ? (u32)greater(greater((i32)red, (i32)green), (i32)blue) : luma;
    terms[4] = terms[3] * terms[3];
}

typedef struct __attribute__((aligned(16))) word4 {
    u32 at[4];
} word4;

/* Stores the means and spreads of four squares. */
INLINE void store_windows(GLOBAL u8 *out, const gpu_sliding_args *sliding, const lane_sums *sums,
                          pixel4 means, const u32 *areas, i32 x, i32 y) {
    const gpu_sliding_squares_args *args = (const gpu_sliding_squares_args *)sliding;
    word4 mean, low, high;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u64 spread = (u64)areas[i] * sums->at[4][i];
        UNROLL
        for (i32 lane = 0; lane < 4; lane++)
            if (lane == 3 || args->squares.guide == GPU_GUIDE_COLOR)
                spread -= (u64)sums->at[lane][i] * sums->at[lane][i];
        mean.at[i] = means.word[i];
        low.at[i] = (u32)spread;
        high.at[i] = (u32)(spread >> 32);
    }
    GLOBAL u32 *records = (GLOBAL u32 *)out +
                          plane_offset(&args->records, 0, x - sliding->rect.x, y - sliding->rect.y);
    *(GLOBAL word4 *)records = mean;
    *(GLOBAL word4 *)(records + args->records.size) = low;
    if (args->records.count > 2)
        *(GLOBAL word4 *)(records + 2 * args->records.size) = high;
}

/* Finds the mean and spread of the square that starts at each pixel. Buffers: source, records. */
KERNEL(measure_squares, gpu_sliding_squares_args) {
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args.sliding, GPU_MAX_LANES,
          lesser(args.sliding.source.channels, 3));
}

/* Gives each pixel the mean of its square of least variance. Buffers: records, destination. */
KERNEL(choose_bytes, gpu_sliding_squares_args) {
    const gpu_sliding_args *sliding = &args.sliding;
    const gpu_rect rect = sliding->destination.rect;
    const gpu_squares *squares = &args.squares;
    GLOBAL const u32 *means = BUFFER(const u32, 0), *lows = means + args.records.size;
    u32 item = ITEM;
    i32 x = rect.x + 4 * next_coordinate(&item, ceil_div(rect.width, 4)), y = rect.y + (i32)item;
    if (item >= (u32)rect.height)
        return;
    bool is_at_edge = is_renormalized(&sliding->window, &sliding->format, x + squares->first,
                                      y + squares->first) ||
                      is_renormalized(&sliding->window, &sliding->format, x + 3 + squares->second,
                                      y + squares->second);
    pixel4 result;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u64 least = 0;
        i32 least_area = 0;
        i64 winner = 0;
        UNROLL
        for (i32 square = 0; square < 4; square++) {
            i32 left = square_left(squares, square, lesser(x + i, rect.x + rect.width - 1));
            i32 top = square_top(squares, square, y);
            i64 offset =
                plane_offset(&args.records, 0, left - sliding->rect.x, top - sliding->rect.y);
            u64 spread = lows[offset];
            if (args.records.count > 2)
                spread |= (u64)lows[offset + args.records.size] << 32;
            i32 area = is_at_edge ? square_area(squares, &sliding->format, left, top) : 1;
            if (area > 0 && (least_area == 0 ||
                             varies_no_more(to_u128(spread), area, to_u128(least), least_area))) {
                least = spread;
                least_area = area;
                winner = offset;
            }
        }
        result.word[i] = means[winner];
    }
    store_pixel4(BUFFER(u8, 1), &sliding->destination, x, y, result);
}
