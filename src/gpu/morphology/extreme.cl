/* Erosion and dilation on planes of keys; see extreme.c.
 * Precisions: single, double. */
#include "gpu/morphology/arguments.h"
#include "gpu/morphology/key.h"

/* Turns sign and magnitude into two's complement, or back. */
INLINE key reorder(key bits) {
    return bits < 0 ? bits ^ LAST_KEY : bits;
}

INLINE key key_of(real value, const gpu_extreme_args *args) {
    real_bits sample;
    sample.value = value;
    if (is_nan(value))
        return args->format.skip_nan ? SKIPPED_KEY : SPREADING_KEY;
    return args->is_greatest ? ~reorder(sample.bits) : reorder(sample.bits);
}

INLINE real real_of(key from, const gpu_extreme_args *args) {
    real_bits sample;
    sample.bits = reorder(args->is_greatest ? ~from : from);
    return is_nan(sample.value) ? REAL_NAN : sample.value;
}

/* The key of a sample of the bordered image. `pixel` counts only if the border has one. */
INLINE key load_key(GLOBAL const u8 *pixel, bool has_pixel, const gpu_extreme_args *args,
                    i32 channel) {
    const gpu_format *format = &args->format;
    if (!has_pixel && format->border == GPU_RENORMALIZE)
        return OUTSIDE_KEY;
    if (format->alpha != GPU_NO_ALPHA && channel < format->colours &&
        (!has_pixel || load_sample(pixel, &args->source, format->colours) == 0))
        return SKIPPED_KEY;
    return key_of(has_pixel ? load_or_nan(pixel, &args->source, format, channel) : 0, args);
}

/* The least of the longer run that starts at `first`. */
INLINE key lengthen(GLOBAL const key *first, const gpu_planes *planes, gpu_runs runs) {
    i64 stride = runs.is_vertical ? planes->pitch : 1;
    i32 last = runs.to - runs.from;
    key found = first[last * stride];
    for (i32 at = 0; at < last; at += runs.from)
        found = least(found, first[at * stride]);
    return found;
}

/* A thread serves one pixel. Buffers: source, keys. */
KERNEL(load_extreme_keys, gpu_extreme_args) {
    i32 x, y;
    i64 offset;
    if (!thread_pixel(planes_rect(&args.keys), &x, &y))
        return;
    bool has_pixel = find_pixel(&args.source, &args.format, x, y, &offset);
    GLOBAL const u8 *pixel = BUFFER(const u8, 0) + (has_pixel ? offset : 0);
    GLOBAL key *out = BUFFER(key, 1) + offset_at(&args.keys, x, y);
    ROLLED
    for (i32 c = 0; c < args.keys.count; c++)
        out[c * args.keys.size] = load_key(pixel, has_pixel, &args, c);
}

/* A thread serves one pixel. Buffers: runs, longer runs. */
KERNEL(lengthen_runs, gpu_lengthen_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    GLOBAL const key *in = BUFFER(const key, 0) + offset_at(&args.in, x, y);
    GLOBAL key *out = BUFFER(key, 1) + offset_at(&args.out, x, y);
    for (i32 c = 0; c < args.out.count; c++)
        out[c * args.out.size] = lengthen(in + c * args.in.size, &args.in, args.runs);
}

/* A thread serves one pixel. Buffers: runs, results, chords. */
KERNEL(add_chords, gpu_chords_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    for (i32 c = 0; c < args.out.count; c++) {
        GLOBAL const key *in = BUFFER(const key, 0) + key_offset(&args.in, args.depth, c, x, y);
        GLOBAL key *out = BUFFER(key, 1) + c * args.out.size + offset_at(&args.out, x, y);
        GLOBAL const real *chord = BUFFER(const real, 2);
        key found = args.is_first ? LAST_KEY : *out;
        for (i32 i = 0; i < args.count; i++, chord += GPU_CHORD_REALS) {
            GLOBAL const key *run = in + plane_offset(&args.in, 0, (i32)chord[0], (i32)chord[1]);
            found = least(found, least(run[0], run[(i32)chord[2] - args.run]));
        }
        *out = found;
    }
}

/* A window that lies wholly outside the image keeps the input. */
INLINE real result_of(GLOBAL const key *keys, GLOBAL const u8 *in, const gpu_extreme_args *args,
                      i32 channel) {
    key found = lengthen(keys + channel * args->keys.size, &args->keys, args->runs);
    return real_of(found == OUTSIDE_KEY ? load_key(in, true, args, channel) : found, args);
}

/* A result is a sample of the source, so only a border's 0, or one that is about to be rounded to
 * f32, can meet the mark. */
INLINE real mark_missing(real value, const gpu_extreme_args *args) {
    const gpu_format *format = &args->format;
    bool is_rounded = sizeof(real) == 8 && args->destination.type != GPU_F64;
    if (is_rounded ? value >= NUMBER(format->low) && value <= NUMBER(format->high)
                   : value == NUMBER(format->mark))
        return NUMBER(format->next);
    return is_nan(value) ? NUMBER(format->mark) : value;
}

/* A thread serves one pixel. Buffers: keys, destination, source. */
KERNEL(store_extreme_keys, gpu_extreme_args) {
    const gpu_format *format = &args.format;
    const gpu_view *destination = &args.destination;
    i32 x, y;
    i64 offset;
    if (!thread_pixel(destination->rect, &x, &y))
        return;
    find_pixel(&args.source, format, x, y, &offset);
    GLOBAL const u8 *in = BUFFER(const u8, 2) + offset;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(destination, x, y);
    GLOBAL const key *keys =
        BUFFER(const key, 0) +
        plane_offset(&args.keys, 0, x - destination->rect.x, y - destination->rect.y);
    real alpha = 1;
    if (format->alpha != GPU_NO_ALPHA) {
        alpha = result_of(keys, in, &args, format->colours);
        store_sample(out, destination, format->colours, alpha);
    }
    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        real value = result_of(keys, in, &args, c);
        if (format->has_nodata)
            value = mark_missing(value, &args);
        store_sample(out, destination, c, alpha == 0 ? 0 : value);
    }
    preserve_missing(in, &args.source, out, destination, format);
}
