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

/* Where there is no pixel, the depth is NaN. Buffers: prepared map, depths. */
KERNEL(load_depth, gpu_layers_args) {
    i32 x, y;
    i64 offset;
    if (!thread_pixel(planes_rect(&args.values), &x, &y))
        return;
    real depth = REAL_NAN;
    if (find_pixel(&args.depth, &args.format, x, y, &offset)) {
        depth = load_sample(BUFFER(const u8, 0) + offset, &args.depth, 0);
        depth = is_nan(depth) ? 0 : clamped(depth, -1, 1);
    }
    BUFFER(real, 1)[offset_at(&args.values, x, y)] = depth;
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
        real rise = ramp(depth, args.farther, args.layer);
        member = rise - ramp(depth, args.layer, args.nearer);
        behind = 1 - rise;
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
    for (i32 plane = 0; args.is_first && plane < args.state.count; plane++)
        state[plane * size] = plane >= args.layout.coverage && (args.state.count - plane) % 2 == 0;

    for (i32 which = 0; which < args.window.kernels; which++) {
        i64 first = (args.layout.coverage + 2 * which) * size, second = first + size;
        real member = blurred[first];
        if (member <= NUMBER(args.noise) || state[first] <= NUMBER(args.noise))
            continue;
        real depth = BUFFER(const real, 1)[offset_at(&args.values, x, y)];
        real hidden = clamped((depth - args.nearer) / ((real)args.nearer - args.layer), 0, 1);
        real support = fmax(member + blurred[second], member);
        real gain = state[first] / fmax(support, NUMBER(args.least_support) * hidden);
        for (i32 plane = 0; plane < args.values.count; plane++)
            if (is_filtered_by(&args, plane, which))
                state[plane * size] += gain * blurred[plane * size];
        state[first] -= gain * member;
        state[second] += gain * member;
    }
}

/* A probe's a_i for an output at `depth`. `step` is set to the probe's offset in a plane. */
INLINE real probe_share(GLOBAL const real *depths, GLOBAL const real *probe,
                        const gpu_layers_args *args, real depth, i32 *step) {
    float reach = (float)depth * args->probe_reach + 1;
    *step = (i32)rint((float)probe[1] * reach) * args->values.pitch +
            (i32)rint((float)probe[0] * reach);
    return is_nan(depths[*step]) ? 0 : clamped(3 - 4 * fabs(depths[*step]) / depth, 0, 1);
}

/* The probes' weighted sum of one plane. */
INLINE real sum_probes(GLOBAL const real *values, GLOBAL const real *depths,
                       GLOBAL const real *probes, const gpu_layers_args *args) {
    real sum = 0;
    ROLLED
    for (i32 i = 0; i < args->probes; i++) {
        i32 step;
        real share = probe_share(depths, probes + 3 * i, args, *depths, &step);
        if (share > 0)
            sum += share * probes[3 * i + 2] * values[step];
    }
    return sum;
}

/* Leaves the result in the state's first planes. Buffers: values, depths, state, probes. */
KERNEL(finish_layers, gpu_layers_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.state), &x, &y))
        return;
    const i64 at = offset_at(&args.values, x, y), size = args.state.size;
    GLOBAL const real *depths = BUFFER(const real, 1) + at, *probes = BUFFER(const real, 3);
    GLOBAL real *state = BUFFER(real, 2) + offset_at(&args.state, x, y);
    real shares = 0, weights = 0, least = NUMBER(args.least_weight);
    ROLLED
    for (i32 i = 0; *depths > 0 && i < args.probes; i++) {
        i32 step;
        real share = probe_share(depths, probes + 3 * i, &args, *depths, &step);
        shares += share;
        weights += share * probes[3 * i + 2];
    }

    ROLLED
    for (i32 plane = 0; plane < args.values.count; plane++) {
        GLOBAL const real *values = BUFFER(const real, 0) + at + plane * args.values.size;
        i32 which = plane_kernel(&args.window, &args.layout, args.format.colours, plane);
        GLOBAL const real *coverage = state + (args.layout.coverage + 2 * which) * size;
        real sum = state[plane * size], weight = coverage[size];
        if (coverage[0] > least && weights > 0) {
            real gain = coverage[0] * fmin(shares, REAL(1.0));
            sum += gain * (sum_probes(values, depths, probes, &args) / weights);
            weight += gain;
        }
        if (weight < least) {
            sum += (least - weight) * *values;
            weight = least;
        }
        sum /= weight;
        state[plane * size] = plane >= args.format.colours && sum <= NUMBER(args.noise) ? 0 : sum;
    }
}
