/* Exact window sums of 8-bit pixels at a cost that is flat in the window's size. A block marches
 * down a band of rows. Each thread keeps running sums for four columns, in up to five lanes; for
 * each row the block takes their prefix sums, and a window is the difference of two. The prefixes
 * may wrap round, as long as one window's sum fits in 32 bits. */

/* Shared memory is laid out for the largest block, which makes most offsets constants. */
enum { LANES = GPU_SQUARE_LANES, GROUP = GPU_MARCH_GROUP, PITCH = GPU_MARCH_THREADS };

/* Three lanes are those of an RGB box. */
INLINE i32 channels_of(const gpu_march_args *args, i32 lanes) {
    return lanes == 3 ? 3 : args->source.channels;
}

typedef struct lane_sums {
    u32 at[LANES][4];
} lane_sums;

/* For a box, the lanes are the channels. */
INLINE void add_quad(lane_sums *sums, pixel_quad packed, const gpu_march_args *args, i32 lanes,
                     bool subtracts) {
    pixel_quad pixels = spread_quad(packed, channels_of(args, lanes));
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u32 word = pixels.word[i];
        u32 red = byte_of(word, 0), green = byte_of(word, 1), blue = byte_of(word, 2);
        u32 terms[LANES] = {red, green, blue, byte_of(word, 3), 0};
        if (lanes == GPU_SQUARE_LANES && args->squares.guide == GPU_GUIDE_COLOR) {
            terms[4] = red * red + green * green + blue * blue;
        } else if (lanes == GPU_SQUARE_LANES) {
            u32 luma = (54 * red + 183 * green + 19 * blue + 128) >> 8;
            terms[3] = args->squares.guide == GPU_GUIDE_VALUE
                           ? (u32)greater(greater((i32)red, (i32)green), (i32)blue)
                       : args->source.channels < 3 ? red
                                                   : luma;
            terms[4] = terms[3] * terms[3];
        }
        UNROLL
        for (i32 lane = 0; lane < LANES; lane++)
            if (lane < lanes)
                sums->at[lane][i] += subtracts ? 0 - terms[lane] : terms[lane];
    }
}

/* Replaces values by the sum of those before them, and returns the sum of all. */
INLINE u32 scan_serially(LOCAL u32 *values, i32 stride, i32 count) {
    u32 terms[GROUP], sum = 0;
    UNROLL
    for (i32 i = 0; i < GROUP; i++)
        terms[i] = i < count ? values[i * stride] : 0;
    UNROLL
    for (i32 i = 0; i < GROUP; i++) {
        if (i < count)
            values[i * stride] = sum;
        sum += terms[i];
    }
    return sum;
}

/* Leaves in `prefixes` the sum of the columns before each one. Column 4 * t + i lies at
 * i * PITCH + t, and each group of threads' totals is followed by the group's own, so neither
 * suffers bank conflicts. */
INLINE void scan_columns(LOCAL u32 *prefixes, const lane_sums *columns, i32 lanes) {
    const i32 groups = THREADS / GROUP, lane_size = PITCH / GROUP * (GROUP + 1);
    const i32 own = THREAD + THREAD / GROUP, own_group = THREAD / GROUP * (GROUP + 1) + GROUP;
    LOCAL u32 *totals = prefixes + lanes * 4 * PITCH;
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++)
        if (lane < lanes)
            totals[lane * lane_size + own] = columns->at[lane][0] + columns->at[lane][1] +
                                             columns->at[lane][2] + columns->at[lane][3];
    BARRIER();
    for (i32 i = THREAD; i < lanes * (PITCH / GROUP); i += THREADS) {
        LOCAL u32 *group = totals + i * (GROUP + 1);
        if (i % (PITCH / GROUP) < groups)
            group[GROUP] = scan_serially(group, 1, GROUP);
    }
    BARRIER();
    if (THREAD < lanes)
        scan_serially(totals + THREAD * lane_size + GROUP, GROUP + 1, groups);
    BARRIER();
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++) {
        if (lane >= lanes)
            continue;
        u32 sum = totals[lane * lane_size + own] + totals[lane * lane_size + own_group];
        UNROLL
        for (i32 i = 0; i < 4; i++) {
            prefixes[(lane * 4 + i) * PITCH + THREAD] = sum;
            sum += columns->at[lane][i];
        }
    }
    BARRIER();
}

INLINE u32 prefix_at(LOCAL const u32 *prefixes, i32 lane, i32 column) {
    return prefixes[(lane * 4 + (column & 3)) * PITCH + (column >> 2) + THREAD];
}

typedef struct divisor {
    u32 value, reciprocal, bias;
} divisor;

INLINE divisor divisor_of(const gpu_march_args *args, i32 area) {
    divisor result = {(u32)area, 0xFFFFFFFFu / (u32)area, args->round_down ? 0 : (u32)area / 2};
    return result;
}

OUT_OF_LINE divisor divisor_at(const gpu_march_args *args, i32 x, i32 y) {
    return divisor_of(args, greater(window_area(&args->window, &args->picture, x, y), 1));
}

/* Divides the sums of one pixel, exactly. The estimate is at most 1 too small. */
INLINE u32 mean_pixel(const lane_sums *sums, i32 i, divisor area, i32 channels) {
    u32 pixel = 0;
    UNROLL
    for (i32 channel = 0; channel < 4; channel++) {
        if (channel >= channels)
            continue;
        u32 sum = sums->at[channel][i] + area.bias;
        u32 mean = high_product_32(sum, area.reciprocal);
        pixel |= (mean + (sum - mean * area.value >= area.value ? 1 : 0)) << 8 * channel;
    }
    return pixel;
}

typedef struct __attribute__((aligned(16))) word4 {
    u32 at[4];
} word4;

/* Stores the means and spreads of four squares. */
INLINE void store_records(GLOBAL u32 *records, const gpu_march_args *args, const lane_sums *sums,
                          pixel_quad means, const u32 *areas, i32 x, i32 y) {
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
    records += plane_offset(&args->records, 0, x - args->rect.x, y - args->rect.y);
    *(GLOBAL word4 *)records = mean;
    *(GLOBAL word4 *)(records + args->records.size) = low;
    if (args->records.count > 2)
        *(GLOBAL word4 *)(records + 2 * args->records.size) = high;
}

/* Turns the prefixes into this thread's four outputs. */
INLINE void finish_row(GLOBAL u8 *out, LOCAL const u32 *prefixes, const gpu_march_args *args,
                       i32 lanes, divisor usual, i32 x, i32 y) {
    const gpu_window *window = &args->window;
    const i32 skew = -window->anchor_x & 3;
    bool is_at_edge = is_renormalized(window, &args->picture, x, y) ||
                      is_renormalized(window, &args->picture, x + 3, y);
    lane_sums sums;
    pixel_quad means;
    u32 areas[4];
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        UNROLL
        for (i32 lane = 0; lane < LANES; lane++)
            sums.at[lane][i] = lane < lanes ? prefix_at(prefixes, lane, skew + i + window->width) -
                                                  prefix_at(prefixes, lane, skew + i)
                                            : 0;
        divisor area = usual;
        if (is_at_edge)
            area = divisor_at(args, x + i, y);
        areas[i] = area.value;
        means.word[i] =
            mean_pixel(&sums, i, area, lanes == GPU_SQUARE_LANES ? 3 : channels_of(args, lanes));
    }
    if (lanes == GPU_SQUARE_LANES)
        store_records((GLOBAL u32 *)out, args, &sums, means, areas, x, y);
    else
        store_quad(out, &args->destination, x, y, means);
}

INLINE void march(GLOBAL const u8 *in, GLOBAL u8 *out, LOCAL u32 *prefixes,
                  const gpu_march_args *args, i32 lanes) {
    const gpu_view *source = &args->source;
    const gpu_picture *picture = &args->picture;
    const gpu_window *window = &args->window;
    const gpu_rect rect = args->rect;
    u32 block = BLOCK;
    i32 left = args->step * take(&block, ceil_div(rect.width, args->step));
    i32 width = lesser(args->step, rect.width - left), top = rect.y + args->band * (i32)block;
    i32 bottom = lesser(top + args->band, rect.y + rect.height);

    /* Loads start a multiple of 4 before the outputs, so that both are aligned. */
    i32 skew = -window->anchor_x & 3, x = rect.x + left + 4 * THREAD;
    i32 in_x = x - window->anchor_x - skew, in_y = top - window->anchor_y;
    bool loads = 4 * THREAD < skew + width + window->width - 1;
    divisor usual = divisor_of(args, window->width * window->height);

    lane_sums columns;
    UNROLL
    for (i32 i = 0; i < 4 * LANES; i++)
        columns.at[i / 4][i % 4] = 0;
    const pixel_quad none = {{0, 0, 0, 0}};
    ROLLED
    for (i32 row = 0; loads && row < window->height; row += 4) {
        pixel_quad rows[4];
        UNROLL
        for (i32 i = 0; i < 4; i++)
            rows[i] = row + i < window->height
                          ? load_quad(in, source, picture, in_x, in_y + row + i)
                          : none;
        UNROLL
        for (i32 i = 0; i < 4; i++)
            add_quad(&columns, rows[i], args, lanes, false);
    }

    ROLLED
    for (i32 y = top; y < bottom; y++, in_y++) {
        /* The next row's loads are in flight during the scan. */
        pixel_quad leaving = none, entering = none;
        if (loads && y + 1 < bottom) {
            leaving = load_quad(in, source, picture, in_x, in_y);
            entering = load_quad(in, source, picture, in_x, in_y + window->height);
        }
        scan_columns(prefixes, &columns, lanes);
        add_quad(&columns, leaving, args, lanes, true);
        add_quad(&columns, entering, args, lanes, false);
        if (4 * THREAD < width)
            finish_row(out, prefixes, args, lanes, usual, x, y);
    }
}

/* Buffers: source, destination. */
KERNEL(box_bytes, gpu_march_args) {
    march(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, GPU_BOX_LANES);
}

KERNEL(box_rgb, gpu_march_args) {
    march(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, 3);
}

/* Finds the mean and the spread of the square that starts at each pixel. Buffers: source, records.
 */
KERNEL(measure_squares, gpu_march_args) {
    march(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, GPU_SQUARE_LANES);
}

/* Gives each pixel the mean of its calmest square. Buffers: records, destination. */
KERNEL(choose_bytes, gpu_march_args) {
    const gpu_rect rect = args.destination.rect;
    const gpu_squares *squares = &args.squares;
    GLOBAL const u32 *means = BUFFER(const u32, 0), *lows = means + args.records.size;
    u32 item = ITEM;
    i32 x = rect.x + 4 * take(&item, ceil_div(rect.width, 4)), y = rect.y + (i32)item;
    if (item >= (u32)rect.height)
        return;
    bool is_at_edge =
        is_renormalized(&args.window, &args.picture, x + squares->first, y + squares->first) ||
        is_renormalized(&args.window, &args.picture, x + 3 + squares->second, y + squares->second);
    pixel_quad result;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u64 least = 0;
        i32 least_area = 0;
        i64 winner = 0;
        UNROLL
        for (i32 square = 0; square < 4; square++) {
            i32 left = square_left(squares, square, lesser(x + i, rect.x + rect.width - 1));
            i32 top = square_top(squares, square, y);
            i64 offset = plane_offset(&args.records, 0, left - args.rect.x, top - args.rect.y);
            u64 spread = lows[offset];
            if (args.records.count > 2)
                spread |= (u64)lows[offset + args.records.size] << 32;
            i32 area = is_at_edge ? square_area(squares, &args.picture, left, top) : 1;
            if (area > 0 && (least_area == 0 ||
                             varies_no_more(widen(spread), area, widen(least), least_area))) {
                least = spread;
                least_area = area;
                winner = offset;
            }
        }
        result.word[i] = means[winner];
    }
    store_quad(BUFFER(u8, 1), &args.destination, x, y, result);
}
