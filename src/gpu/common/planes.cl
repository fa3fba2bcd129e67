/* A mean or a weighted sum as planes of reals that are each filtered on their own. Types, layouts,
 * alpha, light, missing samples, highlights and the unsharp mask end here. */

/* Where a destination pixel's window lies: at the pixel, or at the square that was chosen for it.
 * False if no square was. */
INLINE bool find_window(GLOBAL const u8 *choices, const gpu_squares *squares, i32 *x, i32 *y) {
    if (squares->side == 0)
        return true;
    i32 square = choices[ITEM];
    *x = square_left(squares, square, *x);
    *y = square_top(squares, square, *y);
    return square != GPU_NO_SQUARE;
}

#ifdef REAL_IS_whole

/* Buffers: source, planes. */
KERNEL(import_planes, gpu_import_args) {
    i32 x, y;
    i64 offset;
    if (!own_pixel(planes_rect(&args.planes), &x, &y))
        return;
    bool exists = find_pixel(&args.source, &args.picture, x, y, &offset);
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    for (i32 c = 0; c < args.planes.count; c++)
        out[c * args.planes.size] =
            exists ? load_sample(BUFFER(const u8, 0) + offset, &args.source, c) : 0;
}

/* Buffers: source, destination, sums, table, choices. */
KERNEL(export_planes, gpu_export_args) {
    const gpu_view *destination = &args.destination;
    i32 x, y;
    if (!own_pixel(destination->rect, &x, &y))
        return;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    find_window(BUFFER(const u8, 4), &args.squares, &x, &y);
    GLOBAL const real *sums = BUFFER(const real, 2) + offset_at(&args.planes, x, y);
    u64 area = (u64)window_area(&args.window, &args.picture, x, y);
    ROLLED
    for (i32 c = 0; c < args.planes.count; c++) {
        GLOBAL u8 *sample = out + channel_offset(destination, c);
        u64 sum = (u64)sums[c * args.planes.size];
        u64 mean = (sum + (args.round_down ? 0 : area / 2)) / area;
        if (destination->type == GPU_U8)
            *sample = (u8)mean;
        else if (destination->type == GPU_U16)
            *(GLOBAL u16 *)sample = (u16)mean;
#if HAS_DOUBLE
        else if (destination->type == GPU_F64)
            *(GLOBAL double *)sample = (double)sum / (double)area;
#endif
        else
            *(GLOBAL float *)sample = (float)sum / (float)area;
    }
}

#else

/* Buffers: source, planes, depths. */
KERNEL(import_planes, gpu_import_args) {
    const gpu_view *source = &args.source;
    const gpu_picture *picture = &args.picture;
    const gpu_layout *layout = &args.layout;
    i32 x, y;
    i64 offset, size = args.planes.size;
    if (!own_pixel(planes_rect(&args.planes), &x, &y))
        return;
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    if (!find_pixel(source, picture, x, y, &offset)) {
        /* The zero border's samples are not missing, but they are invisible. */
        i32 first_valid = layout->alpha < 0 ? layout->divisors : layout->alpha_divisor;
        bool is_valid = picture->border == GPU_ZERO && first_valid >= 0;
        for (i32 plane = 0; plane < args.planes.count; plane++)
            out[plane * size] = is_valid && plane >= first_valid ? 1 : 0;
        return;
    }

    GLOBAL const u8 *pixel = BUFFER(const u8, 0) + offset;
    real alpha = load_alpha(pixel, source, picture), boost = 1;
    bool lacks_alpha = layout->skip_nan == GPU_SKIP_PIXELS ? has_nan(pixel, source, picture)
                                                           : layout->skip_nan && is_nan(alpha);
    /* Without planes that count what is there, a missing pixel is NaN in all. */
    real missing = layout->divisors < 0 ? REAL_NAN : 0;
    real weight = lacks_alpha ? missing : layout->alpha < 0 ? 1 : alpha;
    real gain = NUMBER(args.gain), radius = NUMBER(args.radius);
    if (radius != 0)
        gain *= fmin(REAL(1.0), fabs(BUFFER(real, 2)[offset_at(&args.planes, x, y)]) * radius / 4);
    if (gain != 0)
        boost += gain * load_highlight(pixel, source, picture, alpha, NUMBER(args.threshold));
    ROLLED
    for (i32 c = 0; c < picture->colours; c++) {
        real colour = load_colour(pixel, source, picture, c, alpha) * boost;
        real share = layout->skip_nan == GPU_SKIP_SAMPLES && is_nan(colour) ? 0 : weight;
        out[c * size] = premultiply(colour, share);
        if (layout->divisors >= 0)
            out[(layout->divisors + c) * size] = share;
    }
    if (layout->alpha >= 0)
        out[layout->alpha * size] = weight;
    if (layout->alpha_divisor >= 0)
        out[layout->alpha_divisor * size] = lacks_alpha ? 0 : 1;
}

/* What the weights are to add up to, and what those that count do add up to. */
typedef struct totals {
    real wanted, counted;
} totals;

INLINE totals plane_totals(GLOBAL const real *table, const gpu_export_args *args, i32 plane, i32 x,
                           i32 y) {
    const gpu_window *window = &args->window;
    totals result = {1, 0};
    if (window->kernels == 0) {
        result.counted = (real)window_area(window, &args->picture, x, y) * NUMBER(args->unit);
        return result;
    }
    i32 which = plane_kernel(window, &args->layout, args->picture.colours, plane);
    result.wanted = result.counted = table[which * window->record_size];
    if (is_renormalized(window, &args->picture, x, y))
        result.counted = inside_weight(table, window, &args->picture, which, x, y);
    return result;
}

/* Buffers: source, destination, sums, table, choices. */
KERNEL(export_planes, gpu_export_args) {
    const gpu_view *source = &args.source, *destination = &args.destination;
    const gpu_picture *picture = &args.picture;
    const gpu_layout *layout = &args.layout;
    GLOBAL const real *table = BUFFER(const real, 3);
    i32 x, y;
    i64 offset, size = args.planes.size;
    if (!own_pixel(destination->rect, &x, &y))
        return;
    find_pixel(source, picture, x, y, &offset);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + offset;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    bool renormalizes = picture->border == GPU_RENORMALIZE;
    bool has_window = find_window(BUFFER(const u8, 4), &args.squares, &x, &y);
    totals total = {0, 0};
    if (has_window)
        total = plane_totals(table, &args, args.planes.count, x, y);
    if (renormalizes && total.counted == 0) {
        copy_pixel(in, source, out, destination);
        return;
    }

    GLOBAL const real *sums = BUFFER(const real, 2) + offset_at(&args.planes, x, y);
    bool weighs = layout->alpha >= 0 && !args.unsharp;
    real own_alpha = load_alpha(in, source, picture), alpha = own_alpha;
    if (weighs && layout->alpha_divisor >= 0)
        alpha = sums[layout->alpha * size] / sums[layout->alpha_divisor * size];
    else if (weighs)
        alpha = total.counted == 0 ? 0 : sums[layout->alpha * size] / total.counted;

    ROLLED
    for (i32 c = 0; c < picture->colours; c++) {
        if (args.window.kernels > 1)
            total = plane_totals(table, &args, c, x, y);
        real value = sums[c * size];
        i32 divisor = layout->divisors >= 0 ? layout->divisors + c : layout->alpha;
        bool is_empty = renormalizes && total.counted == 0;
        if (divisor >= 0) {
            real weight = sums[divisor * size];
            value = weight != 0 ? value / weight * total.wanted : layout->skip_nan ? REAL_NAN : 0;
        } else if (total.counted != total.wanted) {
            value = value / total.counted * total.wanted;
        }
        if (args.unsharp || is_empty) {
            real own = load_colour(in, source, picture, c, own_alpha), detail = own - value;
            bool is_kept = is_empty || fabs(detail) < NUMBER(args.threshold);
            value = is_kept ? own : own + NUMBER(args.amount) * detail;
        }
        if (layout->alpha >= 0)
            store_visible_colour(out, destination, picture, c, value, NUMBER(args.offset), alpha);
        else
            store_colour(out, destination, picture, c, value, NUMBER(args.offset), alpha);
    }
    store_alpha(out, destination, picture, alpha);
}

#endif

/* A sum in two levels, whose rounding error stays small however long it grows. */
typedef struct long_sum {
    real settled, recent;
} long_sum;

INLINE real add_term(long_sum *sum, real term, i32 index) {
    sum->recent += term;
    real total = sum->settled + sum->recent;
    if ((index & 63) == 0) {
        sum->settled = total;
        sum->recent = 0;
    }
    return total;
}

/* Sums a window down each column without ever subtracting, so that a huge value or a NaN stays in
 * its own windows. The column is cut into blocks as long as the window, and a window is one block's
 * suffix plus the next one's prefix. Buffers: planes, sums. */
KERNEL(sum_windows, gpu_windows_args) {
    u32 item = ITEM;
    i32 column = take(&item, args.in.x.count), length = args.length;
    i32 start = (args.first_block + take(&item, args.blocks)) * length;
    if (item >= (u32)args.in.count)
        return;
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, (i32)item, column, 0);
    GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, (i32)item, column, 0);
    i64 pitch = args.in.pitch;
    real scale = NUMBER(args.scale);

    /* The window that starts at row `start + i` belongs in row `shift + i` of the sums. */
    i32 shift = start + args.before - args.out.y.first;
    i32 first = greater(-shift, 0), end = lesser(args.out.y.count - shift, length);
    long_sum suffix = {0, 0}, prefix = {0, 0};
    for (i32 i = length - 1; i >= first; i--) {
        real sum = add_term(&suffix, scale * in[axis_index(args.in.y, start + i) * pitch], i);
        if (i < end)
            out[(shift + i) * pitch] = sum;
    }
    for (i32 i = 1; i < end; i++) {
        i32 row = axis_index(args.in.y, start + length + i - 1);
        real sum = add_term(&prefix, scale * in[row * pitch], i);
        if (i >= first)
            out[(shift + i) * pitch] += sum;
    }
}

/* Buffers: planes, transposed planes. */
KERNEL(transpose_planes, gpu_transpose_args) {
    const i32 side = GPU_TRANSPOSE_SIDE, width = args.in.x.count, height = args.in.y.count;
    u32 block = BLOCK;
    i32 left = side * take(&block, ceil_div(width, side));
    i32 top = side * take(&block, ceil_div(height, side));
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, (i32)block, left, top);
    GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, (i32)block, top, left);
    LOCAL real *tile = SHARED(real);
    i32 across = THREAD % side;
    for (i32 down = THREAD / side; down < side; down += THREADS / side)
        if (left + across < width && top + down < height)
            tile[down * (side + 1) + across] = in[(i64)down * args.in.pitch + across];
    BARRIER();
    for (i32 down = THREAD / side; down < side; down += THREADS / side)
        if (left + down < width && top + across < height)
            out[(i64)down * args.out.pitch + across] = tile[across * (side + 1) + down];
}
