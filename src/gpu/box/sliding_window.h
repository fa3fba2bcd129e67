/* Exact window sums of 8-bit pixels. A block slides down a band of rows. Each thread keeps running
 * sums for four columns, in one lane for each quantity that is summed. For each row the block takes
 * their prefix sums, and a window's sum is the difference of two. The prefix sums may overflow, as
 * long as one window's sum fits in 32 bits. */

/* Shared memory is laid out for the largest block, which makes most offsets constants. */
enum { LANES = GPU_MAX_LANES, GROUP = GPU_SCAN_GROUP, PITCH = GPU_SLIDING_THREADS };

typedef struct lane_sums {
    u32 at[LANES][4];
} lane_sums;

/* The including file defines these. The first is given a pixel's channels in `terms`, and may
 * change or add lanes. The second stores the results for the four windows from (x, y). */
INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args);
INLINE void store_windows(GLOBAL u8 *out, const gpu_sliding_args *args, const lane_sums *sums,
                          pixel4 means, const u32 *areas, i32 x, i32 y);

INLINE void add_pixel4(lane_sums *sums, pixel4 packed, const gpu_sliding_args *args, i32 lanes,
                       i32 channels, bool subtracts) {
    pixel4 pixels = unpack_pixel4(packed, channels);
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u32 word = pixels.word[i];
        u32 terms[LANES] = {byte_of(word, 0), byte_of(word, 1), byte_of(word, 2), byte_of(word, 3),
                            0};
        extend_terms(terms, args);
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

/* Writes to `prefixes` the sum of the columns before each one. To avoid bank conflicts, column
 * 4 * t + i lies at i * PITCH + t, and each group's total follows those of its threads. */
INLINE void scan_columns(LOCAL u32 *prefixes, const lane_sums *columns, i32 lanes) {
    const i32 groups = THREADS / GROUP, lane_size = PITCH / GROUP * (GROUP + 1);
    const i32 thread_slot = THREAD + THREAD / GROUP,
              group_slot = THREAD / GROUP * (GROUP + 1) + GROUP;
    LOCAL u32 *totals = prefixes + lanes * 4 * PITCH;
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++)
        if (lane < lanes)
            totals[lane * lane_size + thread_slot] = columns->at[lane][0] + columns->at[lane][1] +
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
        u32 sum = totals[lane * lane_size + thread_slot] + totals[lane * lane_size + group_slot];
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

INLINE divisor divisor_of(const gpu_sliding_args *args, i32 area) {
    divisor result = {(u32)area, 0xFFFFFFFFu / (u32)area, args->round_down ? 0 : (u32)area / 2};
    return result;
}

OUT_OF_LINE divisor divisor_at(const gpu_sliding_args *args, i32 x, i32 y) {
    return divisor_of(args, greater(window_area(&args->window, &args->format, x, y), 1));
}

/* Divides one pixel's sums exactly. The product with the reciprocal is at most 1 too small. */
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

/* Turns the prefixes into this thread's four outputs. */
INLINE void finish_row(GLOBAL u8 *out, LOCAL const u32 *prefixes, const gpu_sliding_args *args,
                       i32 lanes, i32 channels, divisor usual, i32 x, i32 y) {
    const gpu_window *window = &args->window;
    const i32 skew = -window->anchor_x & 3;
    bool is_at_edge = is_renormalized(window, &args->format, x, y) ||
                      is_renormalized(window, &args->format, x + 3, y);
    lane_sums sums;
    pixel4 means;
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
        means.word[i] = mean_pixel(&sums, i, area, channels);
    }
    store_windows(out, args, &sums, means, areas, x, y);
}

INLINE void slide(GLOBAL const u8 *in, GLOBAL u8 *out, LOCAL u32 *prefixes,
                  const gpu_sliding_args *args, i32 lanes, i32 channels) {
    const gpu_view *source = &args->source;
    const gpu_format *format = &args->format;
    const gpu_window *window = &args->window;
    const gpu_rect rect = args->rect;
    u32 block = BLOCK;
    i32 left = args->step * next_coordinate(&block, ceil_div(rect.width, args->step));
    i32 width = lesser(args->step, rect.width - left), top = rect.y + args->band * (i32)block;
    i32 bottom = lesser(top + args->band, rect.y + rect.height);

    /* Loads start a multiple of 4 before the outputs, so that both are aligned. */
    i32 skew = -window->anchor_x & 3, x = rect.x + left + 4 * THREAD;
    i32 in_x = x - window->anchor_x - skew, in_y = top - window->anchor_y;
    bool loads = 4 * THREAD < skew + width + window->width - 1;
    divisor usual = divisor_of(args, window->width * window->height);

    lane_sums columns = {{{0}}};
    const pixel4 none = {{0, 0, 0, 0}};
    ROLLED
    for (i32 row = 0; loads && row < window->height; row += 4) {
        pixel4 rows[4];
        UNROLL
        for (i32 i = 0; i < 4; i++)
            rows[i] = row + i < window->height
                          ? load_pixel4(in, source, format, in_x, in_y + row + i)
                          : none;
        UNROLL
        for (i32 i = 0; i < 4; i++)
            add_pixel4(&columns, rows[i], args, lanes, channels, false);
    }

    ROLLED
    for (i32 y = top; y < bottom; y++, in_y++) {
        /* The next row's loads are in flight during the scan. */
        pixel4 leaving = none, entering = none;
        if (loads && y + 1 < bottom) {
            leaving = load_pixel4(in, source, format, in_x, in_y);
            entering = load_pixel4(in, source, format, in_x, in_y + window->height);
        }
        scan_columns(prefixes, &columns, lanes);
        add_pixel4(&columns, leaving, args, lanes, channels, true);
        add_pixel4(&columns, entering, args, lanes, channels, false);
        if (4 * THREAD < width)
            finish_row(out, prefixes, args, lanes, channels, usual, x, y);
    }
}
