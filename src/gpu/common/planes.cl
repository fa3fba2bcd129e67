/* Loads pixels into planes of reals, and stores filtered planes as pixels. Types, layouts, alpha,
 * light, missing samples, masks, highlights and the unsharp mask are all handled here, so the
 * kernels in between filter each plane by itself. Integer planes serve only exact means of plain
 * channels. Precisions: single, double, integer. */

/* Moves (x, y) to where this output's window lies, if that is given. False if it has no window. */
INLINE bool find_window(GLOBAL const gpu_point *positions, const gpu_store_args *args, i32 *x,
                        i32 *y) {
    if (!args->has_positions)
        return true;
    *x = positions[ITEM].x;
    *y = positions[ITEM].y;
    return *x != GPU_NO_WINDOW;
}

#ifdef REAL_IS_integer

/* Buffers: source, planes. */
KERNEL(load_planes, gpu_load_args) {
    i32 x, y;
    i64 offset;
    if (!thread_pixel(planes_rect(&args.planes), &x, &y))
        return;
    bool exists = find_pixel(&args.source, &args.format, x, y, &offset);
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    for (i32 c = 0; c < args.planes.count; c++)
        out[c * args.planes.size] =
            exists ? load_sample(BUFFER(const u8, 0) + offset, &args.source, c) : 0;
}

/* Buffers: source, destination, sums, table, positions. */
KERNEL(store_planes, gpu_store_args) {
    const gpu_view *destination = &args.destination;
    i32 x, y;
    if (!thread_pixel(destination->rect, &x, &y))
        return;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    find_window(BUFFER(const gpu_point, 4), &args, &x, &y);
    GLOBAL const real *sums = BUFFER(const real, 2) + offset_at(&args.planes, x, y);
    u64 area = (u64)window_area(&args.window, &args.format, x, y);
    u64 lift = destination->type == GPU_I16 ? 32768 : 0; /* so that the division rounds down */
    ROLLED
    for (i32 c = 0; c < args.planes.count; c++) {
        GLOBAL u8 *sample = out + channel_offset(destination, c);
        real sum = sums[c * args.planes.size];
        u64 mean = ((u64)sum + lift * area + (args.round_down ? 0 : area / 2)) / area;
        if (destination->type == GPU_U8)
            *sample = (u8)mean;
        else if (!destination->is_float)
            *(GLOBAL u16 *)sample = (u16)(mean - lift);
#if HAS_DOUBLE
        else if (destination->type == GPU_F64)
            *(GLOBAL double *)sample = (double)sum / (double)area;
#endif
        else
            *(GLOBAL float *)sample = (float)sum / (float)area;
    }
}

#else

/* Buffers: source, planes, gains, mask. */
KERNEL(load_planes, gpu_load_args) {
    const gpu_view *source = &args.source;
    const gpu_format *format = &args.format;
    const gpu_layout *layout = &args.layout;
    i32 x, y;
    i64 offset, size = args.planes.size;
    if (!thread_pixel(planes_rect(&args.planes), &x, &y))
        return;
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    if (!find_pixel(source, format, x, y, &offset)) {
        /* Samples of the zero border count as present and selected, with alpha 0. */
        i32 first_valid = layout->divides_by_alpha ? layout->alpha_divisor
                          : layout->divisors >= 0  ? layout->divisors
                                                   : layout->mask;
        bool is_valid = format->border == GPU_ZERO && first_valid >= 0;
        for (i32 plane = 0; plane < args.planes.count; plane++)
            out[plane * size] = is_valid && plane >= first_valid && plane != layout->alpha ? 1 : 0;
        return;
    }

    GLOBAL const u8 *pixel = BUFFER(const u8, 0) + offset;
    real alpha = load_alpha(pixel, source, format);
    bool lacks_alpha = layout->skip_nan == GPU_SKIP_PIXELS
                           ? has_nan(pixel, source, format)
                           : layout->skip_nan && layout->alpha >= 0 && is_nan(alpha);
    real selected = 1;
    if (layout->weighs_by_mask && find_pixel(&args.mask.view, format, x, y, &offset))
        selected = load_share(BUFFER(const u8, 3) + offset, &args.mask, format);
    /* Where there are no divisors, a missing pixel is marked by NaN in every plane. */
    real missing = layout->divisors < 0 ? REAL_NAN : 0;
    real weight = lacks_alpha ? missing : premultiply(layout->alpha < 0 ? 1 : alpha, selected);
    real gain = args.has_gains ? load_plane(BUFFER(const u8, 2), &args.gains, format, x, y) : 1;
    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        real colour =
            load_linear_colour(pixel, source, format, layout->keeps_premultiplied, c, alpha) * gain;
        real share = weight;
        if (layout->alpha >= 0 && !layout->divides_by_alpha) {
            colour = layout->keeps_premultiplied ? colour : premultiply(colour, alpha);
            share = selected;
        }
        share = layout->skip_nan == GPU_SKIP_SAMPLES && is_nan(colour) ? 0 : share;
        out[c * size] = premultiply(colour, share);
        if (layout->divisors >= 0)
            out[(layout->divisors + c) * size] = share;
    }
    if (layout->alpha >= 0)
        out[layout->alpha * size] = weight;
    if (layout->alpha_divisor >= 0)
        out[layout->alpha_divisor * size] = lacks_alpha ? 0 : selected;
    else if (layout->mask >= 0)
        out[layout->mask * size] = selected;
}

/* The sum of all of a window's weights, and of those that the border lets count. */
typedef struct totals {
    real wanted, counted;
} totals;

INLINE totals plane_totals(GLOBAL const real *table, const gpu_store_args *args, i32 plane, i32 x,
                           i32 y) {
    const gpu_window *window = &args->window;
    totals result = {1, 0};
    if (window->kernels == 0) {
        result.counted = (real)window_area(window, &args->format, x, y) * NUMBER(args->unit);
        return result;
    }
    i32 which = plane_kernel(window, &args->layout, args->format.colours, plane);
    result.wanted = result.counted = table[which * window->record_size];
    if (is_renormalized(window, &args->format, x, y))
        result.counted = inside_weight(table, window, &args->format, which, x, y);
    return result;
}

/* Where alpha is copied, this lets a filtered colour fit it (see sfu_divides_by_alpha). */
INLINE real fit_own_alpha(const gpu_store_args *args, real value, real own, real own_alpha,
                          real filtered_alpha, real whole_weight) {
    if (args->layout.keeps_premultiplied && own_alpha == 0)
        return own == 0 ? 0 : value;
    if (!args->has_negative_weights)
        return args->layout.keeps_premultiplied ? value * (own_alpha / filtered_alpha) : value;
    if (args->layout.keeps_premultiplied)
        value *= own_alpha;
    return is_finite(own) ? value + own * (whole_weight - filtered_alpha) : value;
}

/* Stores the input as the result, for an output whose window has no weight inside the image. */
INLINE void store_input(GLOBAL const u8 *in, GLOBAL u8 *out, const gpu_store_args *args) {
    const gpu_format *format = &args->format;
    bool keeps = args->layout.keeps_premultiplied;
    real alpha = load_alpha(in, &args->source, format);
    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        real colour = load_linear_colour(in, &args->source, format, keeps, c, alpha);
        store_linear_colour(out, &args->destination, format, keeps, c, colour, NUMBER(args->offset),
                            alpha);
    }
    store_alpha(out, &args->destination, format, alpha);
    preserve_missing(in, &args->source, out, &args->destination, format);
}

/* Buffers: source, destination, sums, table, positions, mask. */
KERNEL(store_planes, gpu_store_args) {
    const gpu_view *source = &args.source, *destination = &args.destination;
    const gpu_format *format = &args.format;
    const gpu_layout *layout = &args.layout;
    GLOBAL const real *table = BUFFER(const real, 3);
    i32 x, y;
    i64 offset, size = args.planes.size;
    if (!thread_pixel(destination->rect, &x, &y))
        return;
    find_pixel(source, format, x, y, &offset);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + offset;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    real share = 1;
    if (args.mask.view.type && find_pixel(&args.mask.view, format, x, y, &offset))
        share = load_share(BUFFER(const u8, 5) + offset, &args.mask, format);
    bool renormalizes = format->border == GPU_RENORMALIZE;
    if (share == 0 || !find_window(BUFFER(const gpu_point, 4), &args, &x, &y)) {
        copy_pixel(in, source, out, destination);
        return;
    }
    totals total = plane_totals(table, &args, args.planes.count, x, y);
    if (renormalizes && total.counted == 0) {
        store_input(in, out, &args);
        return;
    }

    GLOBAL const real *sums = BUFFER(const real, 2) + offset_at(&args.planes, x, y);
    if (layout->mask >= 0 && !(sums[layout->mask * size] > 0)) {
        copy_pixel(in, source, out, destination);
        return;
    }
    bool copies_alpha = args.unsharp || args.has_negative_weights;
    real original_alpha = load_alpha(in, source, format), filtered_alpha = original_alpha;
    if (layout->alpha >= 0) {
        real weight =
            layout->alpha_divisor >= 0 ? sums[layout->alpha_divisor * size] : total.counted;
        filtered_alpha = sums[layout->alpha * size];
        if (!args.has_negative_weights)
            filtered_alpha =
                total.counted == 0 && layout->alpha_divisor < 0 ? 0 : filtered_alpha / weight;
        else if (layout->alpha_divisor >= 0)
            filtered_alpha = weight > 0 ? filtered_alpha / weight * total.wanted : REAL_NAN;
    }
    real alpha = copies_alpha ? original_alpha : filtered_alpha;

    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        if (args.window.kernels > 1)
            total = plane_totals(table, &args, c, x, y);
        real value = sums[c * size];
        i32 divisor = layout->divisors >= 0      ? layout->divisors + c
                      : layout->divides_by_alpha ? layout->alpha
                                                 : layout->mask;
        bool is_empty = renormalizes && total.counted == 0;
        if (divisor >= 0) {
            real weight = sums[divisor * size];
            /* Negative weights can make the valid total negative, which counts as none. */
            bool has_weight = layout->divides_by_alpha ? weight != 0 : weight > 0;
            value = has_weight ? value / weight * total.wanted : layout->skip_nan ? REAL_NAN : 0;
            /* Without alpha or missing samples, only a mask can leave a colour no weight. */
            is_empty = is_empty || (!has_weight && layout->alpha < 0 && !layout->skip_nan);
        } else if (total.counted != total.wanted) {
            value = value / total.counted * total.wanted;
        }
        if (args.unsharp || is_empty || (copies_alpha && layout->alpha >= 0)) {
            real original = load_linear_colour(in, source, format, layout->keeps_premultiplied, c,
                                               original_alpha);
            value =
                fit_own_alpha(&args, value, original, original_alpha, filtered_alpha, total.wanted);
            real detail = original - value;
            if (is_empty || (args.unsharp && fabs(detail) < NUMBER(args.threshold)))
                value = original;
            else if (args.unsharp)
                value = original + NUMBER(args.amount) * detail;
        }
        if (share < 1)
            value = share * clamp_to_type(destination, format, value) +
                    (1 - share) * load_colour(in, source, format, c, 1);
        if (layout->alpha >= 0)
            store_linear_colour(out, destination, format, layout->keeps_premultiplied, c, value,
                                NUMBER(args.offset), alpha);
        else
            store_colour(out, destination, format, c, value, NUMBER(args.offset), alpha);
    }
    store_alpha(out, destination, format, alpha);
    preserve_missing(in, source, out, destination, format);
}

#endif
