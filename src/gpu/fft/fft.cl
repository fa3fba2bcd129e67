/* Correlation by overlap-save; see fft.c. Lines are transformed in shared memory, by decimation in
 * frequency forward and in time backward, so no bit reversal is needed.
 * Precisions: single, double. */
#include "gpu/fft/arguments.h"

typedef struct __attribute__((aligned(2 * sizeof(real)))) cplx {
    real re, im;
} cplx;

INLINE cplx cplx_of(real re, real im) {
    cplx result = {re, im};
    return result;
}

INLINE cplx plus(cplx a, cplx b) {
    return cplx_of(a.re + b.re, a.im + b.im);
}

INLINE cplx minus(cplx a, cplx b) {
    return cplx_of(a.re - b.re, a.im - b.im);
}

INLINE cplx times(cplx a, cplx b) {
    return cplx_of(fma(a.re, b.re, -(a.im * b.im)), fma(a.re, b.im, a.im * b.re));
}

INLINE cplx times_conjugate(cplx a, cplx b) {
    return times(a, cplx_of(b.re, -b.im));
}

/* The lines of a block are interleaved, with padding that avoids bank conflicts. */
INLINE i32 line_pitch(i32 line_bits) {
    return (1 << line_bits) + (line_bits > 0 ? 1 : 0);
}

/* One radix-4 pass over groups of 2^span_bits points, or radix 2 if that is all there is left. */
INLINE void transform_pass(LOCAL cplx *lines, GLOBAL const cplx *twiddles, i32 bits, i32 line_bits,
                           i32 span_bits, bool is_inverse) {
    const i32 pitch = line_pitch(line_bits), radix_bits = lesser(span_bits, 2);
    const i32 leg_bits = span_bits - radix_bits, leg = pitch << leg_bits;
    for (i32 task = THREAD; task < 1 << (bits - radix_bits + line_bits); task += THREADS) {
        i32 butterfly = task >> line_bits, j = butterfly & ((1 << leg_bits) - 1);
        LOCAL cplx *at =
            lines + (((butterfly - j) << radix_bits) + j) * pitch + (task & ((1 << line_bits) - 1));
        cplx a = at[0], b = at[leg];
        if (radix_bits == 1) {
            at[0] = plus(a, b);
            at[leg] = minus(a, b);
            continue;
        }
        cplx c = at[2 * leg], d = at[3 * leg];
        i32 angle = j << (GPU_FFT_MAX_BITS - span_bits);
        cplx once = twiddles[angle], twice = twiddles[2 * angle], thrice = twiddles[3 * angle];
        if (is_inverse) {
            b = times_conjugate(b, once);
            c = times_conjugate(c, twice);
            d = times_conjugate(d, thrice);
        }
        cplx even = plus(a, c), odd = minus(a, c), other = plus(b, d), cross = minus(b, d);
        cross = is_inverse ? cplx_of(-cross.im, cross.re) : cplx_of(cross.im, -cross.re);
        b = plus(odd, cross);
        c = minus(even, other);
        d = minus(odd, cross);
        at[0] = plus(even, other);
        at[leg] = is_inverse ? b : times(b, once);
        at[2 * leg] = is_inverse ? c : times(c, twice);
        at[3 * leg] = is_inverse ? d : times(d, thrice);
    }
}

/* Has a barrier at both ends. */
INLINE void transform(LOCAL cplx *lines, GLOBAL const real *table, const gpu_fft_args *args,
                      i32 bits, bool is_inverse) {
    GLOBAL const cplx *twiddles = (GLOBAL const cplx *)(table + args->twiddles);
    i32 passes = (bits + 1) / 2;
    BARRIER();
    ROLLED
    for (i32 pass = 0; pass < passes; pass++) {
        i32 span_bits = bits - 2 * (is_inverse ? passes - 1 - pass : pass);
        transform_pass(lines, twiddles, bits, args->line_bits, span_bits, is_inverse);
        BARRIER();
    }
}

/* A pair of tiles: its plane, and its first output, counted from the corner of all outputs. The
 * input planes start a window's anchor before that corner, so it is also its first input. */
typedef struct tile_pair {
    i32 plane, left, top;
} tile_pair;

INLINE tile_pair find_pair(const gpu_fft_args *args, u32 index) {
    tile_pair pair;
    pair.left = 2 * args->step_x * next_coordinate(&index, args->across);
    pair.top = args->step_y * next_coordinate(&index, args->down);
    pair.plane = (i32)index;
    return pair;
}

INLINE i32 fft_kernel(const gpu_fft_args *args, i32 plane) {
    return plane_kernel(&args->window, &args->layout, args->format.colours, plane);
}

INLINE GLOBAL const real *weight_column(GLOBAL const real *table, const gpu_window *window,
                                        i32 which, i32 j) {
    return table + which * window->record_size + window->weights + j * padded_taps(window->height);
}

/* ---- Outliers ------------------------------------------------------------------------------ */

/* The range of a pair of tiles. The limit is the largest magnitude that enters the transform. */
enum { RANGE_LIMIT, RANGE_HAS_OUTLIERS, RANGE_HAS_NEGATIVE };

#ifdef REAL_IS_double
enum { EXPONENTS = GPU_DOUBLE_EXPONENTS };
#define EXPONENT_OF(value) ((i32)(bits_of_double(value) >> 52) & (EXPONENTS - 1))
#else
enum { EXPONENTS = GPU_SINGLE_EXPONENTS };
#define EXPONENT_OF(value) ((i32)(bits_of_float(value) >> 23) & (EXPONENTS - 1))
#endif

/* In powers of two: how far a sample may exceed the bulk, and how much a transform can grow it. */
enum { TOLERATED = 4, HEADROOM = 2 * GPU_FFT_MAX_BITS + 4 };

/* Finds the range from a histogram of exponents. The bulk is all but the largest thousandth of the
 * samples. It leaves out the border, which could repeat one bright corner pixel thousands of times.
 * Buffers: planes, ranges. */
KERNEL(scan_ranges, gpu_fft_args) {
    /* After the histogram: its total, the count of negatives, and the border's histogram. */
    enum { COUNTED = EXPONENTS, NEGATIVE, REPEATED, CELLS = REPEATED + EXPONENTS };
    LOCAL u32 *counts = SHARED(u32);
    for (i32 i = THREAD; i < CELLS; i += THREADS)
        counts[i] = 0;
    BARRIER();

    tile_pair pair = find_pair(&args, BLOCK);
    i32 width = lesser(2 * args.step_x + args.window.width - 1, args.in.x.count - pair.left);
    i32 height = lesser(args.step_y + args.window.height - 1, args.in.y.count - pair.top);
    GLOBAL const real *in =
        BUFFER(const real, 0) + plane_offset(&args.in, pair.plane, pair.left, pair.top);
    i32 cell = 0;
    u32 run = 0, counted = 0, negative = 0;
    for (i32 column = THREAD; column < width; column += THREADS) {
        bool is_inside = is_below(args.in.x.first + pair.left + column, args.format.width);
        for (i32 row = 0; row < height; row++) {
            real value = in[(i64)row * args.in.pitch + column];
            bool counts_in =
                is_inside && is_below(args.in.y.first + pair.top + row, args.format.height);
            i32 next = EXPONENT_OF(value) + (counts_in ? 0 : REPEATED);
            if (next != cell) {
                shared_add(&counts[cell], run);
                cell = next;
                run = 0;
            }
            run++;
            counted += counts_in ? 1 : 0;
            negative += value < 0 ? 1 : 0;
        }
    }
    shared_add(&counts[cell], run);
    shared_add(&counts[COUNTED], counted);
    shared_add(&counts[NEGATIVE], negative);
    BARRIER();

    if (THREAD != 0)
        return;
    i32 bulk = EXPONENTS - 2, largest = EXPONENTS - 1;
    for (u32 above = counts[bulk]; bulk > 0 && above <= 1 + counts[COUNTED] / 1024;)
        above += counts[--bulk];
    while (largest > 0 && counts[largest] + counts[REPEATED + largest] == 0)
        largest--;
    i32 limit = bulk == 0 ? 0 : lesser(bulk + TOLERATED, EXPONENTS - HEADROOM);
    GLOBAL real *range = BUFFER(real, 1) + BLOCK * GPU_RANGE_SIZE;
    range[RANGE_LIMIT] = limit == 0 ? 0 : ldexp(REAL(1.0), limit - EXPONENTS / 2 + 1);
    range[RANGE_HAS_OUTLIERS] = largest >= limit ? 1 : 0;
    range[RANGE_HAS_NEGATIVE] = counts[NEGATIVE] > 0 ? 1 : 0;
}

/* ---- The transforms ------------------------------------------------------------------------ */

/* Buffers: planes, tiles, table, ranges. */
KERNEL(transform_rows, gpu_fft_args) {
    const i32 bits = args.bits_x, pitch = line_pitch(args.line_bits);
    const i32 points = 1 << (bits + args.line_bits), last = (1 << bits) - 1;
    const gpu_rect part = args.part;
    GLOBAL const real *table = BUFFER(const real, 2);
    LOCAL cplx *lines = SHARED(cplx);
    u32 index = BLOCK;
    i32 first_row = next_coordinate(&index, 1 << (args.bits_y - args.line_bits)) << args.line_bits;
    tile_pair pair = find_pair(&args, index);
    real limit = args.has_ranges && !args.of_kernels
                     ? BUFFER(const real, 3)[index * GPU_RANGE_SIZE + RANGE_LIMIT]
                     : REAL_INFINITY;
    real scale = 1 / (real)(1 << (args.bits_x + args.bits_y));

    for (i32 point = THREAD; point < points; point += THREADS) {
        i32 j = point & last, i = first_row + (point >> bits);
        i32 column = pair.left + part.x + j, row = pair.top + part.y + i;
        real re = 0, im = 0;
        if (args.of_kernels) {
            if (j < part.width && i < part.height)
                re = scale * weight_column(table, &args.window, (i32)index, part.x + j)[part.y + i];
        } else if (j < args.step_x + part.width - 1 && i < args.step_y + part.height - 1 &&
                   row < args.in.y.count) {
            GLOBAL const real *in =
                BUFFER(const real, 0) + plane_offset(&args.in, pair.plane, 0, row);
            re = column < args.in.x.count ? in[column] : 0;
            im = column + args.step_x < args.in.x.count ? in[column + args.step_x] : 0;
        }
        lines[j * pitch + (point >> bits)] =
            cplx_of(fabs(re) <= limit ? re : 0, fabs(im) <= limit ? im : 0);
    }
    transform(lines, table, &args, bits, false);
    GLOBAL cplx *out = BUFFER(cplx, 1) + (i64)BLOCK * points;
    for (i32 point = THREAD; point < points; point += THREADS)
        out[point] = lines[(point & last) * pitch + (point >> bits)];
}

/* Finishes the transform. Tiles are then multiplied by their kernel's spectrum, and their columns
 * transformed back. Buffers: tiles, spectra, table. */
KERNEL(transform_columns, gpu_fft_args) {
    const i32 bits = args.bits_y, line_bits = args.line_bits, pitch = line_pitch(line_bits);
    const i32 points = 1 << (bits + line_bits), last = (1 << line_bits) - 1;
    LOCAL cplx *lines = SHARED(cplx);
    u32 index = BLOCK;
    i32 first_column = next_coordinate(&index, 1 << (args.bits_x - line_bits)) << line_bits;
    GLOBAL cplx *tile = BUFFER(cplx, 0) + ((i64)index << (args.bits_x + bits)) + first_column;
    for (i32 point = THREAD; point < points; point += THREADS)
        lines[(point >> line_bits) * pitch + (point & last)] =
            tile[(point >> line_bits << args.bits_x) + (point & last)];
    transform(lines, BUFFER(const real, 2), &args, bits, false);

    if (!args.of_kernels) {
        i32 which = fft_kernel(&args, find_pair(&args, index).plane);
        GLOBAL const cplx *spectrum =
            BUFFER(const cplx, 1) + (which << (args.bits_x + bits)) + first_column;
        for (i32 point = THREAD; point < points; point += THREADS) {
            LOCAL cplx *at = lines + (point >> line_bits) * pitch + (point & last);
            *at = times_conjugate(*at,
                                  spectrum[(point >> line_bits << args.bits_x) + (point & last)]);
        }
    }
    transform(lines, BUFFER(const real, 2), &args, args.of_kernels ? 0 : bits, true);
    for (i32 point = THREAD; point < points; point += THREADS)
        tile[(point >> line_bits << args.bits_x) + (point & last)] =
            lines[(point >> line_bits) * pitch + (point & last)];
}

/* Transforms back the rows that hold outputs, and adds them to those of the kernel's earlier parts.
 * Buffers: tiles, sums, table, ranges. */
KERNEL(inverse_rows, gpu_fft_args) {
    const i32 bits = args.bits_x, pitch = line_pitch(args.line_bits);
    const i32 points = 1 << (bits + args.line_bits), last = (1 << bits) - 1;
    LOCAL cplx *lines = SHARED(cplx);
    u32 index = BLOCK;
    i32 first_row = next_coordinate(&index, ceil_div(args.step_y, 1 << args.line_bits))
                    << args.line_bits;
    GLOBAL const cplx *in =
        BUFFER(const cplx, 0) + ((((i64)index << args.bits_y) + first_row) << bits);
    for (i32 point = THREAD; point < points; point += THREADS)
        lines[(point & last) * pitch + (point >> bits)] = in[point];
    transform(lines, BUFFER(const real, 2), &args, bits, true);

    tile_pair pair = find_pair(&args, index);
    bool is_first = args.part.x == 0 && args.part.y == 0;
    bool may_be_negative =
        args.has_negative_weight ||
        (args.has_ranges &&
         BUFFER(const real, 3)[index * GPU_RANGE_SIZE + RANGE_HAS_NEGATIVE] != 0);
    real lowest = may_be_negative ? -REAL_INFINITY : 0;
    for (i32 point = THREAD; point < points; point += THREADS) {
        i32 j = point & last, i = first_row + (point >> bits), column = pair.left + j;
        if (j >= args.step_x || i >= args.step_y || pair.top + i >= args.out.y.count)
            continue;
        GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, pair.plane, 0, pair.top + i);
        cplx value = lines[j * pitch + (point >> bits)];
        if (column < args.out.x.count)
            out[column] = (is_first ? 0 : out[column]) + fmax(value.re, lowest);
        column += args.step_x;
        if (column < args.out.x.count)
            out[column] = (is_first ? 0 : out[column]) + fmax(value.im, lowest);
    }
}

/* ---- Recomputing --------------------------------------------------------------------------- */

INLINE i64 peak_offset(const gpu_planes *planes, i32 plane, i32 column, i32 run) {
    return ((i64)plane * ceil_div(planes->y.count, GPU_PEAK_ROWS) + run) * planes->pitch + column;
}

/* The largest magnitude in each run of rows, with NaN as infinity. Buffers: planes, peaks. */
KERNEL(find_peaks, gpu_fft_args) {
    u32 item = ITEM;
    i32 column = next_coordinate(&item, args.in.x.count);
    i32 run = next_coordinate(&item, ceil_div(args.in.y.count, GPU_PEAK_ROWS)), plane = (i32)item;
    if (plane >= args.in.count)
        return;
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, plane, column, 0);
    real peak = 0;
    for (i32 row = run * GPU_PEAK_ROWS; row < lesser((run + 1) * GPU_PEAK_ROWS, args.in.y.count);
         row++) {
        real value = in[(i64)row * args.in.pitch];
        /* With the choice outside the fmax, PoCL 6.0 aborts while it compiles this. */
        peak = fmax(peak, is_nan(value) ? REAL_INFINITY : fabs(value));
    }
    BUFFER(real, 1)[peak_offset(&args.in, plane, column, run)] = peak;
}

/* One output's weighted sum of just the samples beyond `limit`. */
INLINE real sum_beyond(GLOBAL const real *planes, GLOBAL const real *peaks,
                       GLOBAL const real *table, const gpu_fft_args *args, i32 plane, i32 left,
                       i32 top, real limit) {
    const i32 bottom = top + args->window.height, which = fft_kernel(args, plane);
    real total = 0;
    for (i32 j = 0; j < args->window.width && !is_nan(total); j++) {
        GLOBAL const real *in = planes + plane_offset(&args->in, plane, left + j, 0);
        GLOBAL const real *weights = weight_column(table, &args->window, which, j);
        real column_sum = 0;
        for (i32 run = top / GPU_PEAK_ROWS; run * GPU_PEAK_ROWS < bottom; run++) {
            if (peaks[peak_offset(&args->in, plane, left + j, run)] <= limit)
                continue;
            real sum = 0;
            ROLLED
            for (i32 row = greater(run * GPU_PEAK_ROWS, top);
                 row < lesser((run + 1) * GPU_PEAK_ROWS, bottom); row++) {
                real value = in[(i64)row * args->in.pitch], weight = weights[row - top];
                if (!(fabs(value) <= limit) && weight != 0)
                    sum = fma(weight, value, sum);
            }
            column_sum += sum;
        }
        total += column_sum;
    }
    return total;
}

/* Whether a later division would magnify the transform's error more than eightfold. The error bound
 * of a colour applies to its product with alpha, so alpha only has to be clearly above 0. A mask
 * scales the output's error by its share there. */
INLINE bool is_ill_conditioned(GLOBAL const real *planes, GLOBAL const real *sums,
                               GLOBAL const real *table, const gpu_fft_args *args, i32 x, i32 y) {
    const gpu_layout *layout = &args->layout;
    const gpu_window *window = &args->window;
    const i64 size = args->out.size;
    real total = table[(window->kernels - 1) * window->record_size];
    real alpha =
        layout->alpha >= 0 && !args->has_negative_weight ? sums[layout->alpha * size] : total;
    bool found = alpha < total * REAL(1e-4);
    if (layout->mask >= 0) {
        real share = planes[layout->mask * args->in.size + offset_at(&args->in, x, y)];
        if (share == 0)
            return false;
        found = found || sums[layout->mask * size] < share * total / 8;
    } else if (layout->alpha_divisor >= 0) {
        found = found || sums[layout->alpha_divisor * size] < total / 8;
    }
    for (i32 c = 0; layout->divisors >= 0 && c < args->format.colours; c++)
        found = found || sums[(layout->divisors + c) * size] <
                             (layout->divides_by_alpha ? alpha : total) / 8;
    if (is_renormalized(window, &args->format, x, y))
        for (i32 which = 0; which < window->kernels; which++)
            found = found || inside_weight(table, window, &args->format, which, x, y) <
                                 table[which * window->record_size] / 8;
    return found;
}

/* Buffers: planes, sums, table, ranges, peaks. */
KERNEL(recompute_sums, gpu_fft_args) {
    GLOBAL const real *table = BUFFER(const real, 2);
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    i32 left = x - args.out.x.first, top = y - args.out.y.first;
    GLOBAL real *sums = BUFFER(real, 1) + plane_offset(&args.out, 0, left, top);
    i32 pair = top / args.step_y * args.across + left / (2 * args.step_x);

    /* Round 0 adds the outliers. Round 1 sums the whole window if the output is ill-conditioned. */
    ROLLED
    for (i32 round = args.has_ranges ? 0 : 1; round < 2; round++) {
        if (round == 1 && !(args.may_be_ill_conditioned &&
                            is_ill_conditioned(BUFFER(const real, 0), sums, table, &args, x, y)))
            return;
        ROLLED
        for (i32 plane = 0; plane < args.out.count; plane++) {
            i32 range = (plane * args.across * args.down + pair) * GPU_RANGE_SIZE;
            if (round == 0 && BUFFER(const real, 3)[range + RANGE_HAS_OUTLIERS] == 0)
                continue;
            real limit = round == 0 ? BUFFER(const real, 3)[range + RANGE_LIMIT] : 0;
            GLOBAL real *sum = sums + plane * args.out.size;
            *sum =
                (round == 0 ? *sum : 0) + sum_beyond(BUFFER(const real, 0), BUFFER(const real, 4),
                                                     table, &args, plane, left, top, limit);
        }
    }
}
