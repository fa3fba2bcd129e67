/* The generalized and anisotropic Kuwahara filters, on premultiplied planes; see sectors.c.
 * Precisions: single, double. */
#include "gpu/box/arguments.h"
#include "gpu/kuwahara/arguments.h"

enum { SECTORS = 8, GROUP = 4 };

/* The structure tensor (E, F, G), before it is smoothed. Buffers: pixels, tensor. */
KERNEL(find_tensor, gpu_sector_args) {
    const gpu_planes *planes = &args.pixels;
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.tensor), &x, &y))
        return;
    i32 left = axis_index(planes->x, x - 1), right = axis_index(planes->x, x + 1);
    i32 middle = axis_index(planes->x, x);
    real side = NUMBER(args.side_weight) * NUMBER(args.scale);
    real centre = NUMBER(args.middle_weight) * NUMBER(args.scale), e = 0, f = 0, g = 0;
    for (i32 c = 0; c < args.format.colours; c++) {
        GLOBAL const real *plane = BUFFER(const real, 0) + c * planes->size;
        GLOBAL const real *above = plane + (i64)axis_index(planes->y, y - 1) * planes->pitch;
        GLOBAL const real *level = plane + (i64)axis_index(planes->y, y) * planes->pitch;
        GLOBAL const real *below = plane + (i64)axis_index(planes->y, y + 1) * planes->pitch;
        real across = side * ((above[right] - above[left]) + (below[right] - below[left])) +
                      centre * (level[right] - level[left]);
        real down = side * ((below[left] - above[left]) + (below[right] - above[right])) +
                    centre * (below[middle] - above[middle]);
        if (!is_finite(across) || !is_finite(down))
            continue;
        e += across * across;
        f += across * down;
        g += down * down;
    }
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.tensor, x, y);
    out[0] = e;
    out[args.tensor.size] = f;
    out[2 * args.tensor.size] = g;
}

/* The planes of the pyramid that ops/sector.h defines hold the channels' means, their variances,
 * the number of valid pixels, and the contrast. They are twice as high as level 0, and each level
 * lies below the one before. This is the first row of level n. */
INLINE i32 level_start(const gpu_planes *pyramid, i32 n) {
    return pyramid->y.count - (pyramid->y.count >> n);
}

/* The offset of the block of level n that holds the pixel (x, y). */
INLINE i64 block_offset(const gpu_planes *pyramid, i32 n, i32 x, i32 y) {
    return plane_offset(pyramid, 0, (x - pyramid->x.first) >> n,
                        level_start(pyramid, n) + ((y - pyramid->y.first) >> n));
}

/* Variances are scaled as squared differences are. Buffers: pixels, pyramid. */
KERNEL(merge_blocks, gpu_sector_args) {
    const gpu_planes *pyramid = &args.taps;
    i32 x, y, n = 0;
    if (!thread_pixel(planes_rect(pyramid), &x, &y))
        return;
    x -= pyramid->x.first, y -= pyramid->y.first;
    while (n <= args.top_level && y >= level_start(pyramid, n + 1))
        n++;
    if (n > args.top_level || x >= pyramid->x.count >> n)
        return;
    GLOBAL real *out = BUFFER(real, 1) + plane_offset(pyramid, 0, x, y);
    i32 side = 1 << n, channels = args.pixels.count;
    i32 left = pyramid->x.first + x * side;
    i32 top = pyramid->y.first + (y - level_start(pyramid, n)) * side;
    i32 right = lesser(left + side, args.format.width);
    i32 bottom = lesser(top + side, args.format.height);

    real area = 0, contrast = 0, most = NUMBER(args.max_contrast);
    ROLLED
    for (i32 c = 0; c < channels; c++) {
        /* The sums are of differences from the first valid pixel, which avoids cancellation. */
        real origin = 0, sum = 0, squares = 0;
        area = 0;
        ROLLED
        for (i32 row = top; row < bottom; row++) {
            ROLLED
            for (i32 column = left; column < right; column++) {
                GLOBAL const real *pixel =
                    BUFFER(const real, 0) + offset_at(&args.pixels, column, row);
                if (args.format.skip_nan && is_nan(*pixel))
                    continue;
                real sample = pixel[c * args.pixels.size];
                origin = area == 0 ? sample : origin;
                real difference = (sample - origin) * NUMBER(args.scale);
                area += 1;
                sum += difference;
                squares = fma(difference, difference, squares);
            }
        }
        /* A sample that is not finite makes only the variance NaN. */
        real mean = sum / fmax(area, REAL(1.0));
        real variance = squares / fmax(area, REAL(1.0)) - mean * mean;
        real unit = c == args.format.colours ? NUMBER(args.format.white) : 1;
        out[c * pyramid->size] = is_finite(mean) ? origin + mean / NUMBER(args.scale) : 0;
        out[(channels + c) * pyramid->size] = variance < 0 ? 0 : variance;
        real scaled = variance * NUMBER(args.contrast_scale) * (unit * unit);
        contrast = fmax(contrast, scaled < most ? scaled : most);
    }
    out[2 * channels * pyramid->size] = area;
    out[(2 * channels + 1) * pyramid->size] =
        area > 0 && area < (real)(side * side) ? most : contrast;
}

/* The filter's bound is far wider than the error of a GPU's approximate functions. */
INLINE real rough_quotient(real dividend, real divisor) {
    return sizeof(real) == 4 ? quick_quotient((float)dividend, (float)divisor) : dividend / divisor;
}

INLINE real rough_power(real base, real exponent) {
    return sizeof(real) == 4 ? quick_power((float)base, (float)exponent) : power(base, exponent);
}

/* Maps an offset (x, y) onto the unit disc. */
typedef struct ellipse {
    real u_x, u_y, v_x, v_y;
} ellipse;

INLINE ellipse find_ellipse(GLOBAL const real *tensor, const gpu_sector_args *args, i32 x, i32 y) {
    real along_x = 1, along_y = 0, stretch = 1;
    if (args->tensor.count > 0) {
        tensor += offset_at(&args->tensor, x, y);
        real e = tensor[0], g = tensor[2 * args->tensor.size], trace = e + g;
        real cosine = (e - g) / trace, sine = 2 * tensor[args->tensor.size] / trace;
        real length = sqrt(cosine * cosine + sine * sine);
        real anisotropy = 0;
        if (length > 0)
            anisotropy = fmin(length, REAL(1.0)) * (trace / (trace + NUMBER(args->trace_floor)));
        stretch += NUMBER(args->eccentricity) * anisotropy;
        /* `cosine` and `sine` are of twice the gradient's angle. This halves it without
         * cancellation. */
        if (anisotropy >= NUMBER(args->least_anisotropy)) {
            real normal_x = cosine >= 0 ? length + cosine : sine;
            real normal_y = cosine >= 0 ? sine : length - cosine;
            real norm = sqrt(normal_x * normal_x + normal_y * normal_y);
            along_x = -normal_y / norm;
            along_y = normal_x / norm;
        }
    }
    real along = 1 / (NUMBER(args->radius) * stretch), across = stretch / NUMBER(args->radius);
    ellipse result = {along_x * along, along_y * along, -along_y * across, along_x * across};
    return result;
}

/* The weights of (u, v) in the eight sectors. Those of (-u, -v) are the same, rotated by four
 * sectors. Returns false on the rim of the disc, where all are 0. */
INLINE bool weigh_sectors(real *weights, real u, real v, const gpu_sector_args *args) {
    const real zeta = NUMBER(args->zeta), eta = NUMBER(args->eta),
               half_root = REAL(0.7071067811865476);
    real fade = exp2(REAL(-4.532360141827194) * fma(u, u, v * v)) - REAL(0.04321391826377226);
    real total = 0;
    UNROLL
    for (i32 rotation = 0; rotation < 2; rotation++) {
        real p = rotation ? (u - v) * half_root : u, q = rotation ? (u + v) * half_root : v;
        real bend_p = fma(-eta * q, q, zeta), bend_q = fma(-eta * p, p, zeta);
        real sides[4] = {bend_p + p, bend_q - q, bend_p - p, bend_q + q};
        UNROLL
        for (i32 i = 0; i < 4; i++) {
            real k = fmax(sides[i], REAL(0.0));
            weights[2 * i + rotation] = k * k;
            total += k * k;
        }
    }
    real share = rough_quotient(fade, total);
    UNROLL
    for (i32 i = 0; i < SECTORS; i++)
        weights[i] *= share;
    return fade > (sizeof(real) == 4 ? REAL(1e-7) : REAL(1e-14));
}

/* The sums for one group of channels. They are of differences from the middle pixel, which avoids
 * cancellation in the variance. */
typedef struct moments {
    real weight[SECTORS], sum[GROUP][SECTORS], squares[GROUP][SECTORS];
    real middle[GROUP];
} moments;

/* The channels that are summed together, and where their taps lie. */
typedef struct group {
    i32 first, channels;

    /* The rest are constants wherever they are used. */
    bool has_blocks;
    bool is_rgb;    /* three channels of integers, without alpha or missing samples */
    bool is_inside; /* no tap lies outside the image */
} group;

INLINE bool is_missing(GLOBAL const real *tap, const gpu_sector_args *args, group part) {
    return !part.is_rgb && !part.has_blocks && args->format.skip_nan && is_nan(*tap);
}

INLINE void add_tap(moments *m, GLOBAL const real *tap, const gpu_sector_args *args, group part,
                    const real *weights, i32 rotation) {
    if (is_missing(tap, args, part))
        return;
    const i64 size = args->taps.size;
    real area = part.has_blocks ? tap[(2 * args->pixels.count - part.first) * size] : 1;
    UNROLL
    for (i32 i = 0; i < SECTORS; i++)
        m->weight[i] = fma(weights[i ^ rotation], area, m->weight[i]);
    UNROLL
    for (i32 c = 0; c < GROUP; c++) {
        if (c >= part.channels)
            continue;
        real difference = (tap[c * size] - m->middle[c]) * (part.is_rgb ? 1 : NUMBER(args->scale));
        real square = difference * difference;
        if (part.has_blocks) {
            square = area * (square + tap[(args->pixels.count + c) * size]);
            difference *= area;
        }
        UNROLL
        for (i32 i = 0; i < SECTORS; i++) {
            m->sum[c][i] = fma(weights[i ^ rotation], difference, m->sum[c][i]);
            m->squares[c][i] = fma(weights[i ^ rotation], square, m->squares[c][i]);
        }
    }
}

/* Visits half of the ellipse, row by row, and takes each tap together with its opposite. */
INLINE void add_pixels(moments *m, GLOBAL const real *pixel, const gpu_sector_args *args,
                       group part, ellipse shape, i32 x, i32 y) {
    const i32 width = args->format.width, height = args->format.height;
    /* Inside it, a dx^2 + 2 b dx dy + c dy^2 < 1, where a c - b^2 is the determinant squared. */
    real inverse_a = 1 / (shape.u_x * shape.u_x + shape.v_x * shape.v_x);
    real slant = (shape.u_x * shape.u_y + shape.v_x * shape.v_y) * inverse_a;
    real narrowing = (shape.u_x * shape.v_y - shape.u_y * shape.v_x) * inverse_a;
    ROLLED
    for (i32 dy = 0; dy <= args->reach; dy++) {
        real room = inverse_a - (narrowing * (real)dy) * (narrowing * (real)dy);
        if (!(room > 0))
            break;
        real half_width = sqrt(room), middle = -slant * (real)dy;
        i32 first = greater((i32)floor(middle - half_width) + 1, dy == 0 ? 1 : -args->reach);
        i32 last = lesser((i32)ceil(middle + half_width) - 1, args->reach);
        ROLLED
        for (i32 dx = first; dx <= last; dx++) {
            real weights[SECTORS];
            if (!weigh_sectors(weights, fma(shape.u_x, (real)dx, shape.u_y * (real)dy),
                               fma(shape.v_x, (real)dx, shape.v_y * (real)dy), args))
                continue;
            i32 offset = dy * args->taps.pitch + dx;
            if (part.is_inside || (is_below(x + dx, width) && y + dy < height))
                add_tap(m, pixel + offset, args, part, weights, 0);
            if (part.is_inside || (is_below(x - dx, width) && y >= dy))
                add_tap(m, pixel - offset, args, part, weights, SECTORS / 2);
        }
    }
}

/* Whether the block of level n with this corner is split for the output (x, y). */
INLINE bool is_split(GLOBAL const real *block, const gpu_sector_args *args, group part, i32 n,
                     i32 left, i32 top, i32 x, i32 y) {
    i32 twice_dx = 2 * (left - (x & -args->cell)) + (1 << n) - args->cell;
    i32 twice_dy = 2 * (top - (y & -args->cell)) + (1 << n) - args->cell;
    real contrast = block[(2 * args->pixels.count + 1 - part.first) * args->taps.size];
    return n > 0 && (real)(twice_dx * twice_dx + twice_dy * twice_dy) <=
                        NUMBER(args->split_factor) * (real)(4 << 4 * n) * contrast;
}

/* Visits the leaves of the quadtree with this corner in Z-order, which needs no stack. */
INLINE void add_quadtree(moments *m, GLOBAL const real *pyramid, const gpu_sector_args *args,
                         group part, ellipse shape, i32 x, i32 y, i32 left, i32 top) {
    i32 n = args->top_level;
    ROLLED
    for (;;) {
        GLOBAL const real *block = pyramid + block_offset(&args->taps, n, left, top);
        if (is_split(block, args, part, n, left, top, x, y)) {
            n--;
            continue;
        }
        real weights[SECTORS], to_centre = (real)((1 << n) - 1) / 2;
        real dx = (real)(left - x) + to_centre, dy = (real)(top - y) + to_centre;
        if (weigh_sectors(weights, fma(shape.u_x, dx, shape.u_y * dy),
                          fma(shape.v_x, dx, shape.v_y * dy), args))
            add_tap(m, block, args, part, weights, 0);
        /* Goes up from each last quarter, and then on to the next quarter. */
        for (; n < args->top_level && (left & top & 1 << n); n++)
            left -= 1 << n, top -= 1 << n;
        if (n == args->top_level)
            return;
        top += left & 1 << n;
        left ^= 1 << n;
    }
}

/* Visits the quadtrees in the ellipse's bounding box, but for those that lie well outside it. */
INLINE void add_blocks(moments *m, GLOBAL const real *pyramid, const gpu_sector_args *args,
                       group part, ellipse shape, i32 x, i32 y) {
    const i32 side = 1 << args->top_level;
    real per_x = sqrt(shape.u_x * shape.u_x + shape.v_x * shape.v_x);
    real per_y = sqrt(shape.u_y * shape.u_y + shape.v_y * shape.v_y);
    real radius_squared = NUMBER(args->radius) * NUMBER(args->radius);
    i32 reach_x = lesser((i32)(radius_squared * per_y) + 1, args->reach);
    i32 reach_y = lesser((i32)(radius_squared * per_x) + 1, args->reach);
    i32 right = lesser(x + reach_x, args->format.width - 1);
    i32 bottom = lesser(y + reach_y, args->format.height - 1);
    real to_centre = (real)(side - 1) / 2, furthest = 1 + to_centre * (per_x + per_y);
    ROLLED
    for (i32 top = greater(y - reach_y, 0) & -side; top <= bottom; top += side) {
        ROLLED
        for (i32 left = greater(x - reach_x, 0) & -side; left <= right; left += side) {
            real dx = (real)(left - x) + to_centre, dy = (real)(top - y) + to_centre;
            real u = fma(shape.u_x, dx, shape.u_y * dy), v = fma(shape.v_x, dx, shape.v_y * dy);
            if (u * u + v * v < furthest * furthest)
                add_quadtree(m, pyramid, args, part, shape, x, y, left, top);
        }
    }
}

/* `taps` is the group's first plane. Level 0 of a pyramid is laid out as the pixels are. */
INLINE void gather_moments(moments *m, GLOBAL const real *taps, const gpu_sector_args *args,
                           group part, ellipse shape, i32 x, i32 y) {
    GLOBAL const real *pixel = taps + offset_at(&args->taps, x, y);
    bool has_middle = !is_missing(pixel, args, part);
    UNROLL
    for (i32 c = 0; c < GROUP; c++) {
        m->middle[c] = c < part.channels && has_middle ? pixel[c * args->taps.size] : 0;
        UNROLL
        for (i32 i = 0; i < SECTORS; i++) {
            m->weight[i] = m->sum[c][i] = m->squares[c][i] = 0;
        }
    }
    real weights[SECTORS];
    if (part.has_blocks) {
        UNROLL
        for (i32 i = 0; i < SECTORS; i++)
            weights[i] = NUMBER(args->own_weight);
        add_tap(m, pixel, args, part, weights, 0);
        add_blocks(m, taps, args, part, shape, x, y);
        return;
    }
    weigh_sectors(weights, 0, 0, args);
    add_tap(m, pixel, args, part, weights, 0);
    const i32 reach = args->reach;
    if (part.is_rgb && lesser(x, y) >= reach && x + reach < args->format.width &&
        y + reach < args->format.height) {
        part.is_inside = true;
        add_pixels(m, pixel, args, part, shape, x, y);
        return;
    }
    add_pixels(m, pixel, args, part, shape, x, y);
}

/* Turns the sectors' deviations into their shares of the result. A sector without weight gets none.
 * Returns false if no sector has weight. A NaN among the deviations makes every share NaN. */
INLINE bool normalize_shares(real *deviations, const real *weights, const gpu_sector_args *args) {
    real least = REAL_INFINITY, total = 0;
    UNROLL
    for (i32 i = 0; i < SECTORS; i++) {
        total += 0 * deviations[i];
        deviations[i] = fmax(deviations[i], NUMBER(args->deviation_floor));
        least = weights[i] > 0 ? fmin(least, deviations[i]) : least;
    }
    UNROLL
    for (i32 i = 0; i < SECTORS; i++) {
        real ratio = fmax(least / deviations[i], REAL(1e-37));
        deviations[i] = weights[i] > 0 ? rough_power(ratio, NUMBER(args->sharpness)) : 0;
        total += deviations[i];
    }
    UNROLL
    for (i32 i = 0; i < SECTORS; i++)
        deviations[i] /= total;
    return total != 0;
}

/* Channels are summed in groups of four. The shares depend on all groups, so with more than one,
 * each but the last is summed a second time for its means. The last holds alpha, which is stored
 * first. */
INLINE void blend(const gpu_sector_args *args, group part, GLOBAL const real *taps,
                  GLOBAL u8 *results, GLOBAL const real *tensor, GLOBAL const u8 *source) {
    const gpu_view *destination = &args->destination;
    const gpu_format *format = &args->format;
    i32 x, y;
    if (!thread_pixel(destination->rect, &x, &y))
        return;
    ellipse shape = find_ellipse(tensor, args, x, y);
    /* With blocks, four channels of doubles would not fit in the registers. */
    const i32 most = part.has_blocks && sizeof(real) == 8 ? GROUP - 1 : GROUP;
    i32 planes = part.is_rgb ? 3 : args->pixels.count, groups = ceil_div(planes, most);
    GLOBAL const u8 *in = source + pixel_offset(&args->source, x, y);
    GLOBAL u8 *out = results + pixel_offset(destination, x, y);
    real shares[SECTORS] = {0}, alpha = 1;
    ROLLED
    for (i32 step = 0; step < 2 * groups - 1; step++) {
        i32 first = most * (step < groups ? step : step - groups);
        i32 channels = lesser(planes - first, most);
        moments m;
        part.first = first;
        part.channels = channels;
        gather_moments(&m, taps + first * args->taps.size, args, part, shape, x, y);
        UNROLL
        for (i32 i = 0; i < SECTORS; i++) {
            real inverse = m.weight[i] > 0 ? 1 / m.weight[i] : 0;
            UNROLL
            for (i32 c = 0; c < GROUP; c++) {
                real mean = m.sum[c][i] *= inverse;
                real unit = first + c == format->colours ? NUMBER(format->white) : 1;
                real variance = m.squares[c][i] * inverse - mean * mean + 0 * m.middle[c];
                if (step < groups)
                    shares[i] += unit * sqrt(variance < 0 ? 0 : variance);
            }
        }
        if (step < groups - 1)
            continue;
        if (step == groups - 1 && !normalize_shares(shares, m.weight, args)) {
            copy_pixel(in, &args->source, out, destination);
            return;
        }

        real4 result;
        UNROLL
        for (i32 c = 0; c < GROUP; c++) {
            real mean = 0;
            UNROLL
            for (i32 i = 0; i < SECTORS; i++)
                mean = fma(shares[i], m.sum[c][i], mean);
            result.at[c] = m.middle[c] + mean / NUMBER(args->scale);
        }
        ROLLED
        for (i32 c = channels - 1; c >= 0; c--) {
            real value = c == 0   ? result.at[0]
                         : c == 1 ? result.at[1]
                         : c == 2 ? result.at[2]
                                  : result.at[3];
            if (first + c == format->colours)
                store_alpha(out, destination, format, alpha = value);
            else
                store_visible_colour(out, destination, format, first + c, value / alpha, 0, alpha);
        }
    }
    preserve_missing(in, &args->source, out, destination, format);
}

/* Buffers: taps, destination, tensor, source. */
KERNEL(blend_sectors, gpu_sector_args) {
    const group part = {.has_blocks = false};
    blend(&args, part, BUFFER(const real, 0), BUFFER(u8, 1), BUFFER(const real, 2),
          BUFFER(const u8, 3));
}

KERNEL(blend_rgb_sectors, gpu_sector_args) {
    const group part = {.is_rgb = true};
    blend(&args, part, BUFFER(const real, 0), BUFFER(u8, 1), BUFFER(const real, 2),
          BUFFER(const u8, 3));
}

KERNEL(blend_wide_sectors, gpu_sector_args) {
    const group part = {.has_blocks = true};
    blend(&args, part, BUFFER(const real, 0), BUFFER(u8, 1), BUFFER(const real, 2),
          BUFFER(const u8, 3));
}
