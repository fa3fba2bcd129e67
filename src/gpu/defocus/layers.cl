/* Depth of field, as ops/layers.h defines it. The host blurs each slice between slice_layer and
 * add_layer. For each kernel, a slice's two planes of coverage hold m and b, and the state's hold T
 * and W.
 * Precisions: single, double. */
#include "gpu/defocus/arguments.h"

INLINE real clamped(real value, real low, real high) {
    return fmin(fmax(value, low), high);
}

/* OpenCL's division is inexact, so x / x need not be 1. The comparison makes the top exactly 1,
 * which keeps a pixel wholly out of the layers that it does not belong to. */
INLINE real ramp(real value, real from, real to) {
    return value >= to ? 1 : clamped((value - from) / (to - from), 0, 1);
}

INLINE bool is_filtered_by(const gpu_layers_args *args, i32 plane, i32 which) {
    return plane_kernel(&args->window, &args->layout, args->format.colours, plane) == which;
}

/* Where there is no pixel, the depth is NaN. The matte is the second plane of the depths.
 * Buffers: prepared map, prepared matte, depths. */
KERNEL(load_depth, gpu_layers_args) {
    i32 x, y;
    i64 offset;
    if (!thread_pixel(planes_rect(&args.values), &x, &y))
        return;
    real depth = REAL_NAN, share = 0;
    if (find_pixel(&args.depth, &args.format, x, y, &offset)) {
        depth = load_sample(BUFFER(const u8, 0) + offset, &args.depth, 0);
        depth = is_nan(depth) ? 0 : clamped(depth, -1, 1);
    }
    if (args.has_matte && find_pixel(&args.matte, &args.format, x, y, &offset))
        share = load_sample(BUFFER(const u8, 1) + offset, &args.matte, 0);
    GLOBAL real *out = BUFFER(real, 2) + offset_at(&args.values, x, y);
    out[0] = depth;
    out[args.values.size] = share > 0 ? fmin(share, REAL(1.0)) : 0;
}

/* V = 0, T = 1, W = 0. Buffers: state. */
KERNEL(start_layers, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.state), &x, &y))
        return;
    GLOBAL real *state = BUFFER(real, 0) + offset_at(&args.state, x, y);
    for (i32 plane = 0; plane < args.state.count; plane++)
        state[plane * args.state.size] =
            plane >= args.layout.coverage && (args.state.count - plane) % 2 == 0;
}

/* Buffers: values, depths, slice. */
KERNEL(slice_layer, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.slice), &x, &y))
        return;
    i64 at = offset_at(&args.values, x, y), size = args.slice.size;
    GLOBAL real *out = BUFFER(real, 2) + offset_at(&args.slice, x, y);
    real depth = BUFFER(const real, 1)[at], member = 0, behind = 0;
    if (!is_nan(depth)) {
        real rest = 1 - BUFFER(const real, 1)[at + args.values.size];
        real purity = rest * rest * rest * rest;
        real rise = ramp(args.is_fill ? fabs(depth) : depth, args.farther, args.layer);
        behind = purity * (1 - rise);
        member = args.is_fill ? behind : purity * (rise - ramp(depth, args.layer, args.nearer));
    }
    for (i32 plane = 0; plane < args.values.count; plane++)
        out[plane * size] =
            member == 0 ? 0 : member * BUFFER(const real, 0)[at + plane * args.values.size];
    for (i32 plane = args.layout.coverage; plane < args.slice.count; plane += 2) {
        out[plane * size] = member;
        out[(plane + 1) * size] = behind;
    }
}

/* Buffers: blurred slice, depths, state. */
KERNEL(add_layer, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.state), &x, &y))
        return;
    const i64 at = offset_at(&args.state, x, y), size = args.state.size;
    GLOBAL const real *blurred = BUFFER(const real, 0) + at;
    GLOBAL real *state = BUFFER(real, 2) + at;
    real least = args.is_fill ? NUMBER(args.least_weight) : NUMBER(args.noise);
    for (i32 which = 0; which < args.window.kernels; which++) {
        i64 first = (args.layout.coverage + 2 * which) * size, second = first + size;
        real member = blurred[first];
        if (member <= NUMBER(args.noise) || state[first] <= least)
            continue;
        real depth = BUFFER(const real, 1)[offset_at(&args.values, x, y)];
        real hidden = clamped((depth - args.nearer) / ((real)args.nearer - args.layer), 0, 1);
        real support = fmax(member + blurred[second], member);
        real gain = state[first] / fmax(support, NUMBER(args.least_support) * hidden);
        if (args.is_fill)
            gain = state[first] * ramp(depth, args.layer, args.nearer) /
                   fmax(member, NUMBER(args.least_support));
        if (gain <= 0)
            continue;
        for (i32 plane = 0; plane < args.values.count; plane++)
            if (is_filtered_by(&args, plane, which))
                state[plane * size] += gain * blurred[plane * size];
        state[first] -= gain * member;
        state[second] += gain * member;
    }
}

INLINE real tap_weight(real share, const gpu_layers_args *args) {
    real square = share * share, fourth = square * square;
    return fourth * fourth + NUMBER(args->least_tap_weight);
}

/* The subject's value f in one plane. `values` and `depths` point at the output's pixel. */
INLINE real subject_value(GLOBAL const real *values, GLOBAL const real *depths,
                          GLOBAL const real *taps, const gpu_layers_args *args) {
    real own = *values, low = own, high = own, front = 0, back = 0, front_sum = 0, back_sum = 0;
    ROLLED
    for (i32 i = 0; i < args->taps; i++) {
        i32 step = (i32)taps[2 * i + 1] * args->values.pitch + (i32)taps[2 * i];
        real depth = depths[step], share = depths[step + args->values.size], value = values[step];
        if (is_nan(depth))
            continue;
        if (share == 0)
            share = clamped(args->subject_radius_end - fabs(depth) * args->radius, 0, 1);
        front_sum += tap_weight(share, args);
        back_sum += tap_weight(1 - share, args);
        front += tap_weight(share, args) * value;
        back += tap_weight(1 - share, args) * value;
        low = fmin(low, value);
        high = fmax(high, value);
    }
    real share = depths[args->values.size], rest = 1 - share;
    front /= front_sum;
    real residual = own - share * front - rest * back / back_sum;
    real value = front + residual * share / (share * share + rest * rest);
    return is_finite(value) ? clamped(value, low, high) : own;
}

/* Buffers: values without the highlights' gain, depths, state, taps. */
KERNEL(add_subject, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.state), &x, &y))
        return;
    const i64 at = offset_at(&args.values, x, y), size = args.state.size;
    GLOBAL const real *depths = BUFFER(const real, 1) + at;
    GLOBAL real *state = BUFFER(real, 2) + offset_at(&args.state, x, y);
    for (i32 which = 0; which < args.window.kernels; which++) {
        i64 first = (args.layout.coverage + 2 * which) * size, second = first + size;
        real gain = state[first] * depths[args.values.size];
        if (gain <= 0)
            continue;
        ROLLED
        for (i32 plane = 0; plane < args.values.count; plane++)
            if (is_filtered_by(&args, plane, which))
                state[plane * size] +=
                    gain * subject_value(BUFFER(const real, 0) + at + plane * args.values.size,
                                         depths, BUFFER(const real, 3), &args);
        state[first] -= gain;
        state[second] += gain;
    }
}

/* Leaves the result in the state's first planes. Buffers: values, state. */
KERNEL(finish_layers, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.state), &x, &y))
        return;
    const i64 at = offset_at(&args.values, x, y), size = args.state.size;
    GLOBAL real *state = BUFFER(real, 1) + offset_at(&args.state, x, y);
    real least = NUMBER(args.least_weight);
    ROLLED
    for (i32 plane = 0; plane < args.values.count; plane++) {
        GLOBAL const real *values = BUFFER(const real, 0) + at + plane * args.values.size;
        i32 which = plane_kernel(&args.window, &args.layout, args.format.colours, plane);
        GLOBAL const real *coverage = state + (args.layout.coverage + 2 * which) * size;
        real sum = state[plane * size], weight = coverage[size];
        if (weight < least) {
            sum += (least - weight) * *values;
            weight = least;
        }
        sum /= weight;
        state[plane * size] = plane >= args.format.colours && sum <= NUMBER(args.noise) ? 0 : sum;
    }
}
