/* Moving pixels between layouts and types, and mixing them by a mask.
 * Precisions: single, double. */

/* Buffers: source, destination. */
KERNEL(copy_pixels, gpu_copy_args) {
    i32 x, y;
    if (thread_pixel(args.destination.rect, &x, &y))
        copy_pixel(BUFFER(const u8, 0) + pixel_offset(&args.source, x, y), &args.source,
                   BUFFER(u8, 1) + pixel_offset(&args.destination, x, y), &args.destination);
}

/* Buffers: source, destination (which holds the filtered pixels), mask. */
KERNEL(blend_pixels, gpu_copy_args) {
    const gpu_view *source = &args.source, *destination = &args.destination;
    const gpu_format *format = &args.format;
    i32 x, y;
    if (!thread_pixel(destination->rect, &x, &y))
        return;
    GLOBAL const u8 *in = BUFFER(const u8, 0) + pixel_offset(source, x, y);
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    real share =
        load_share(BUFFER(const u8, 2) + pixel_offset(&args.mask.view, x, y), &args.mask, format);
    if (share == 0)
        copy_pixel(in, source, out, destination);
    if (share == 0 || share == 1)
        return;
    real old_alpha = load_alpha(in, source, format);
    real new_alpha = load_alpha(out, destination, format);
    real alpha = old_alpha + share * (new_alpha - old_alpha);
    bool keeps = args.keeps_premultiplied;
    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        real before = load_linear_colour(in, source, format, keeps, c, old_alpha);
        real after = load_linear_colour(out, destination, format, keeps, c, new_alpha);
        real mixed = keeps ? (1 - share) * before + share * after
                           : ((1 - share) * premultiply(before, old_alpha) +
                              share * premultiply(after, new_alpha)) /
                                 alpha;
        store_linear_colour(out, destination, format, keeps, c, mixed, 0, alpha);
    }
    store_alpha(out, destination, format, alpha);
}
