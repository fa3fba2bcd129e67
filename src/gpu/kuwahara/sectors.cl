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

/* Whether a block's outline runs through the pixels at this offset from its middle. */
INLINE bool is_cut(i32 offset, i32 step) {
    return 2 * greater(offset, -offset) == step;
}

/* Variances are scaled as squared differences are. The means of a block with no valid pixel are
 * NaN. */
INLINE void merge_block(const gpu_sector_args *args, GLOBAL const real *pixels, i32 step, i32 x,
                        i32 y, GLOBAL real *out) {
    i32 half_step = step / 2, channels = args->pixels.count;
    i32 left = greater(x - half_step, 0), right = lesser(x + half_step, args->format.width - 1);
    i32 top = greater(y - half_step, 0), bottom = lesser(y + half_step, args->format.height - 1);

    ROLLED
    for (i32 c = 0; c < channels; c++) {
        /* The sums are of differences from the first valid pixel, which avoids cancellation. */
        real origin = 0, total = 0, sum = 0, squares = 0;
        ROLLED
        for (i32 row = top; row <= bottom; row++) {
            GLOBAL const real *pixel = pixels + offset_at(&args->pixels, left, row);
            real height = is_cut(row - y, step) ? REAL(0.5) : 1;
            ROLLED
            for (i32 column = left; column <= right; column++, pixel++) {
                if (args->format.skip_nan && is_nan(*pixel))
                    continue;
                real area = is_cut(column - x, step) ? height / 2 : height;
                real sample = pixel[c * args->pixels.size];
                origin = total == 0 ? sample : origin;
                real difference = (sample - origin) * NUMBER(args->scale);
                total += area;
                sum = fma(area, difference, sum);
                squares = fma(area * difference, difference, squares);
            }
        }
        /* An infinite sample must not look like a missing one, so only its variance is NaN. */
        real mean = sum / total, variance = squares / total - mean * mean;
        out[c * args->taps.size] =
            total == 0 || is_finite(mean) ? origin + mean / NUMBER(args->scale) : 0;
        out[(channels + c) * args->taps.size] = variance < 0 ? 0 : variance;
        out[2 * channels * args->taps.size] = total / (real)(step * step);
    }
}

/* Samples from the planes of one grid's blocks to the next grid's. */
INLINE i64 grid_stride(const gpu_sector_args *args) {
    return (2 * args->pixels.count + 1) * args->taps.size;
}

/* The planes of the blocks that ops/sector.h defines. Buffers: pixels, taps. */
KERNEL(merge_blocks, gpu_sector_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.taps), &x, &y))
        return;
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.taps, x, y);
    merge_block(&args, BUFFER(const real, 0), args.grids[0].step, x, y, out);
    merge_block(&args, BUFFER(const real, 0), args.grids[1].step, x, y, out + grid_stride(&args));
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
    return !part.is_rgb && args->format.skip_nan && is_nan(*tap);
}

INLINE void add_tap(moments *m, GLOBAL const real *tap, const gpu_sector_args *args, group part,
                    const real *weights, real area, i32 rotation) {
    if (is_missing(tap, args, part))
        return;
    const i64 size = args->taps.size;
    real valid = part.has_blocks ? area * tap[(2 * args->pixels.count - part.first) * size] : 1;
    UNROLL
    for (i32 i = 0; i < SECTORS; i++)
        m->weight[i] = fma(weights[i ^ rotation], valid, m->weight[i]);
    UNROLL
    for (i32 c = 0; c < GROUP; c++) {
        if (c >= part.channels)
            continue;
        real difference = (tap[c * size] - m->middle[c]) * (part.is_rgb ? 1 : NUMBER(args->scale));
        real square = difference * difference;
        if (part.has_blocks) {
            square = valid * (square + tap[(args->pixels.count + c) * size]);
            difference *= valid;
        }
        UNROLL
        for (i32 i = 0; i < SECTORS; i++) {
            m->sum[c][i] = fma(weights[i ^ rotation], difference, m->sum[c][i]);
            m->squares[c][i] = fma(weights[i ^ rotation], square, m->squares[c][i]);
        }
    }
}

/* Visits half of the ellipse, row by row, and takes each tap together with its opposite. */
INLINE void add_grid(moments *m, GLOBAL const real *pixel, const gpu_sector_args *args, group part,
                     gpu_tap_grid grid, ellipse shape, i32 x, i32 y) {
    /* Blocks that are centred up to `margin` outside the image overlap it. */
    const i32 step = part.has_blocks ? grid.step : 1, margin = step / 2;
    const i32 width = args->format.width + 2 * margin, height = args->format.height + 2 * margin;
    x += margin, y += margin;
    shape.u_x *= (real)step, shape.u_y *= (real)step, shape.v_x *= (real)step,
        shape.v_y *= (real)step;
    /* Inside it, a dx^2 + 2 b dx dy + c dy^2 < 1, where a c - b^2 is the determinant squared. */
    real inverse_a = 1 / (shape.u_x * shape.u_x + shape.v_x * shape.v_x);
    real slant = (shape.u_x * shape.u_y + shape.v_x * shape.v_y) * inverse_a;
    real narrowing = (shape.u_x * shape.v_y - shape.u_y * shape.v_x) * inverse_a;
    ROLLED
    for (i32 dy = 0; dy <= grid.reach; dy++) {
        real room = inverse_a - (narrowing * (real)dy) * (narrowing * (real)dy);
        if (!(room > 0))
            break;
        real half_width = sqrt(room), middle = -slant * (real)dy;
        i32 first = greater((i32)floor(middle - half_width) + 1, dy == 0 ? 1 : -grid.reach);
        i32 last = lesser((i32)ceil(middle + half_width) - 1, grid.reach);
        ROLLED
        for (i32 dx = first; dx <= last; dx++) {
            i32 aside = greater(dx, -dx);
            real weights[SECTORS], area = (real)(step * step);
            if (part.has_blocks && greater(aside, dy) < grid.hole)
                continue;
            if (!weigh_sectors(weights, fma(shape.u_x, (real)dx, shape.u_y * (real)dy),
                               fma(shape.v_x, (real)dx, shape.v_y * (real)dy), args))
                continue;
            if (part.has_blocks && grid.is_cut)
                area *= (aside == grid.reach ? REAL(0.5) : 1) * (dy == grid.reach ? REAL(0.5) : 1);
            i32 across = dx * step, down = dy * step, offset = down * args->taps.pitch + across;
            if (part.is_inside || (is_below(x + across, width) && y + down < height))
                add_tap(m, pixel + offset, args, part, weights, area, 0);
            if (part.is_inside || (is_below(x - across, width) && y >= down))
                add_tap(m, pixel - offset, args, part, weights, area, SECTORS / 2);
        }
    }
}

INLINE void gather_moments(moments *m, GLOBAL const real *pixel, const gpu_sector_args *args,
                           group part, ellipse shape, i32 x, i32 y) {
    real weights[SECTORS];
    weigh_sectors(weights, 0, 0, args);
    bool has_middle = !is_missing(pixel, args, part);
    UNROLL
    for (i32 c = 0; c < GROUP; c++) {
        m->middle[c] = c < part.channels && has_middle ? pixel[c * args->taps.size] : 0;
        UNROLL
        for (i32 i = 0; i < SECTORS; i++) {
            m->weight[i] = m->sum[c][i] = m->squares[c][i] = 0;
        }
    }
    add_tap(m, pixel, args, part, weights, (real)(args->grids[0].step * args->grids[0].step), 0);
    const i32 reach = args->grids[0].reach;
    if (part.is_rgb && lesser(x, y) >= reach && x + reach < args->format.width &&
        y + reach < args->format.height) {
        part.is_inside = true;
        add_grid(m, pixel, args, part, args->grids[0], shape, x, y);
        return;
    }
    ROLLED
    for (i32 i = 0; i < (part.has_blocks ? 2 : 1); i++)
        add_grid(m, pixel + i * grid_stride(args), args, part,
                 i == 0 ? args->grids[0] : args->grids[1], shape, x, y);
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
    GLOBAL const real *pixel = taps + offset_at(&args->taps, x, y);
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
        gather_moments(&m, pixel + first * args->taps.size, args, part, shape, x, y);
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
