/* Exact window sums of 8-bit pixels. A block slides down a band of rows. Each thread keeps running
 * sums for four columns, in one lane for each quantity that is summed. For each row the block takes
 * their prefix sums, and a window's sum is the difference of two. The prefix sums may overflow, as
 * long as one window's sum fits in 32 bits. */

/* Shared memory is laid out for the largest block, which makes most offsets constants. */
enum { LANES = GPU_MAX_LANES, GROUP = GPU_SCAN_GROUP, PITCH = GPU_SLIDING_THREADS };

/* Up to this area, a product with the reciprocal divides exactly: 256 area^2 <= 2^32. */
enum { LARGEST_EXACT_AREA = 4096 };

/* A kernel for a common case passes constants here. */
typedef struct sliding_shape {
    i32 lanes, channels;
} sliding_shape;

typedef struct lane_sums {
    u32 at[LANES][4];
} lane_sums;

/* Four adjacent windows. */
typedef struct window_sums {
    lane_sums sums;
    pixel4 means;
    u32 areas[4], reciprocals[4]; /* a reciprocal is (2^32 - 1) / area */
    i32 rows;                     /* that count toward those areas */
} window_sums;

typedef struct __attribute__((aligned(16))) word4 {
    u32 at[4];
} word4;

/* The including file defines these. The first is given a pixel's channels in `terms`, and may
 * change or add lanes. The second stores the results for the windows in row y of `columns`. */
INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args, sliding_shape shape);
INLINE void store_windows(const window_sums *windows, const gpu_sliding_args *args,
                          sliding_shape shape, GLOBAL u8 *out, column4 columns, i32 y);

INLINE void add_pixel4(lane_sums *sums, pixel4 packed, const gpu_sliding_args *args,
                       sliding_shape shape, bool subtracts) {
    pixel4 pixels = unpack_pixel4(packed, shape.channels);
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u32 word = pixels.word[i];
        u32 terms[LANES] = {byte_of(word, 0), byte_of(word, 1), byte_of(word, 2), byte_of(word, 3),
                            0};
        extend_terms(terms, args, shape);
        UNROLL
        for (i32 lane = 0; lane < LANES; lane++)
            if (lane < shape.lanes)
                sums->at[lane][i] += subtracts ? 0 - terms[lane] : terms[lane];
    }
}

/* ---- Prefix sums, in three steps with a barrier between them --------------------------------- */

INLINE i32 total_slot(i32 lane) {
    return lane * GPU_LANE_TOTALS +
           (i32)((u32)THREAD / GROUP * GPU_SCAN_PITCH + (u32)THREAD % GROUP);
}

INLINE void write_totals(LOCAL u32 *totals, const lane_sums *columns, i32 lanes) {
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++)
        if (lane < lanes)
            totals[total_slot(lane)] = columns->at[lane][0] + columns->at[lane][1] +
                                       columns->at[lane][2] + columns->at[lane][3];
}

/* Replaces each thread's total by the sum of those before it in its group. */
INLINE void scan_groups(LOCAL u32 *totals, i32 lanes) {
    if (THREAD >= lanes * (THREADS / GROUP))
        return;
    LOCAL u32 *group = totals + THREAD % lanes * GPU_LANE_TOTALS + THREAD / lanes * GPU_SCAN_PITCH;
    u32 sum = 0;
    UNROLL
    for (i32 i = 0; i < GROUP; i += 4) {
        word4 terms = *(LOCAL word4 *)(group + i), before;
        UNROLL
        for (i32 k = 0; k < 4; k++) {
            before.at[k] = sum;
            sum += terms.at[k];
        }
        *(LOCAL word4 *)(group + i) = before;
    }
    group[GROUP] = sum;
}

/* Writes the sum of the columns before each one. To avoid bank conflicts, column 4 * t + i lies at
 * i * PITCH + t. */
INLINE void write_prefixes(LOCAL u32 *prefixes, LOCAL const u32 *totals, const lane_sums *columns,
                           i32 lanes) {
    u32 sums[LANES];
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++)
        sums[lane] = lane < lanes ? totals[total_slot(lane)] : 0;
    ROLLED
    for (i32 slot = GROUP; slot < total_slot(0); slot += GPU_SCAN_PITCH) {
        UNROLL
        for (i32 lane = 0; lane < LANES; lane++)
            sums[lane] += lane < lanes ? totals[lane * GPU_LANE_TOTALS + slot] : 0;
    }
    UNROLL
    for (i32 lane = 0; lane < LANES; lane++) {
        UNROLL
        for (i32 i = 0; lane < lanes && i < 4; i++) {
            prefixes[(lane * 4 + i) * PITCH + THREAD] = sums[lane];
            sums[lane] += columns->at[lane][i];
        }
    }
}

INLINE u32 prefix_at(LOCAL const u32 *prefixes, i32 lane, i32 column) {
    return prefixes[(lane * 4 + (column & 3)) * PITCH + (column >> 2) + THREAD];
}

/* ---- Means --------------------------------------------------------------------------------- */

/* Areas change only near the top and the bottom of the image. */
INLINE void update_areas(window_sums *windows, const gpu_sliding_args *args, i32 x, i32 y) {
    const gpu_window *window = &args->window;
    i32 rows = overlap(y - window->anchor_y, window->height, args->format.height);
    if (rows == windows->rows)
        return;
    windows->rows = rows;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        windows->areas[i] = (u32)greater(window_area(window, &args->format, x + i, y), 1);
        windows->reciprocals[i] = 0xFFFFFFFFu / windows->areas[i];
    }
}

/* The product of sum + 1 with the reciprocal is at most 1 below the quotient. */
INLINE void divide_sums(window_sums *windows, const gpu_sliding_args *args, i32 channels,
                        bool corrects) {
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        u32 area = windows->areas[i], bias = args->round_down ? 1 : area / 2 + 1, pixel = 0;
        UNROLL
        for (i32 channel = 3; channel >= 0; channel--) {
            if (channel >= channels)
                continue;
            u32 sum = windows->sums.at[channel][i] + bias;
            u32 mean = high_product_32(sum, windows->reciprocals[i]);
            pixel = pixel * 256 + mean + (corrects && sum - mean * area > area ? 1 : 0);
        }
        windows->means.word[i] = pixel;
    }
}

/* Turns the prefixes into this thread's four windows. */
INLINE void finish_windows(window_sums *windows, LOCAL const u32 *prefixes,
                           const gpu_sliding_args *args, sliding_shape shape) {
    const gpu_window *window = &args->window;
    const i32 skew = -window->anchor_x & 3;
    UNROLL
    for (i32 i = 0; i < 4; i++) {
        UNROLL
        for (i32 lane = 0; lane < LANES; lane++)
            windows->sums.at[lane][i] = lane < shape.lanes
                                            ? prefix_at(prefixes, lane, skew + i + window->width) -
                                                  prefix_at(prefixes, lane, skew + i)
                                            : 0;
    }
    if (window->width * window->height <= LARGEST_EXACT_AREA)
        divide_sums(windows, args, shape.channels, false);
    else
        divide_sums(windows, args, shape.channels, true);
}

/* ---- The band ------------------------------------------------------------------------------ */

INLINE pixel4 load_row(GLOBAL const u8 *in, const gpu_sliding_args *args, sliding_shape shape,
                       column4 columns, i32 y) {
    return load_column4(in, &args->source, &args->format, columns, y, shape.channels);
}

/* The sums of a window's height of rows from `top`, with four loads in flight. */
INLINE lane_sums sum_columns(GLOBAL const u8 *in, const gpu_sliding_args *args, sliding_shape shape,
                             column4 columns, i32 top) {
    const i32 height = args->window.height;
    const pixel4 none = {{0, 0, 0, 0}};
    lane_sums sums = {{{0}}};
    ROLLED
    for (i32 row = 0; row < height; row += 4) {
        pixel4 rows[4];
        UNROLL
        for (i32 i = 0; i < 4; i++)
            rows[i] = row + i < height ? load_row(in, args, shape, columns, top + row + i) : none;
        UNROLL
        for (i32 i = 0; i < 4; i++)
            add_pixel4(&sums, rows[i], args, shape, false);
    }
    return sums;
}

/* Three rows are under way at once, which leaves two barriers for each: one row is loaded, the
 * totals of the one before are scanned, and the one before that is stored. */
INLINE void slide(GLOBAL const u8 *in, GLOBAL u8 *out, LOCAL u32 *prefixes,
                  const gpu_sliding_args *args, sliding_shape shape) {
    const gpu_window *window = &args->window;
    const gpu_rect rect = args->rect;
    LOCAL u32 *totals = prefixes + shape.lanes * 4 * PITCH;
    u32 block = BLOCK;
    i32 left = args->step * next_coordinate(&block, ceil_div(rect.width, args->step));
    i32 width = lesser(args->step, rect.width - left), top = rect.y + args->band * (i32)block;
    i32 bottom = lesser(top + args->band, rect.y + rect.height);

    /* Loads start a multiple of 4 before the outputs, so that both are aligned. */
    i32 skew = -window->anchor_x & 3, x = rect.x + left + 4 * THREAD;
    column4 inputs = find_column4(in, &args->source, &args->format, x - window->anchor_x - skew);
    if (4 * THREAD >= skew + width + window->width - 1)
        inputs = empty_column4();
    column4 outputs = find_column4(out, &args->destination, &args->format, x);

    lane_sums columns = sum_columns(in, args, shape, inputs, top - window->anchor_y);
    window_sums windows = {.rows = -1};
    ROLLED
    for (i32 y = top; y <= bottom; y++) {
        write_totals(totals, &columns, shape.lanes);
        pixel4 leaving = load_row(in, args, shape, inputs, y - window->anchor_y);
        pixel4 entering = load_row(in, args, shape, inputs, y - window->anchor_y + window->height);
        BARRIER();
        scan_groups(totals, shape.lanes);
        if (y > top && 4 * THREAD < width) {
            update_areas(&windows, args, x, y - 1);
            finish_windows(&windows, prefixes, args, shape);
            store_windows(&windows, args, shape, out, outputs, y - 1);
        }
        BARRIER();
        write_prefixes(prefixes, totals, &columns, shape.lanes);
        add_pixel4(&columns, leaving, args, shape, true);
        add_pixel4(&columns, entering, args, shape, false);
    }
}
