/* Kuwahara's squares (see squares.h) in double precision: the general method, for any samples.
 *
 * Column sums use van Herk's blocks (1992). The image's rows are cut into blocks as tall as a
 * square, so a column is a suffix of one block plus a prefix of the next. Nothing is subtracted, so
 * a huge or non-finite sample affects only the squares that hold it.
 *
 * Whole numbers are summed and compared exactly. Otherwise the winner's variance is within
 * 1e-10 M^2 of the least, where M is the window's largest magnitude. */
#include <math.h>

#include "cpu/kuwahara/pixel_rows.h"
#include "cpu/kuwahara/squares.h"
#include "cpu/kuwahara/squares_doubles_simd.h"

struct worker {
    const sfu_cpu_job *job;
    const sfu_squares *squares;
    const sfu_double_squares_kernels *kernels;
    sfu_pixel_rows pixels;
    sfu_square_planes planes;
    bool skips_nan;
    int plane_count; /* if NaN is skipped, the last plane counts the valid pixels */
    void (*fill_guides)(const sfu_square_planes *planes, double *row, int32_t count);

    /* The rows of the latest block so far, and after them, the suffix sums of the block before. */
    sfu_ring rows;
    double *prefix, *columns, *partial, *zeros;

    sfu_ring sums, variances; /* of rows of squares */
    double *widths, *means;
    int64_t *undecided;

    sfu_rect rect;
};

/* ---- Setting up ---- */

static void lay_out_planes(struct worker *worker, const sfu_format *format, sfu_guide guide) {
    const sfu_double_squares_kernels *kernels = worker->kernels;
    sfu_square_planes *planes = &worker->planes;
    int count = planes->channels = planes->guides = format->channels;
    planes->colours = format->colours;
    planes->whole = !sfu_types[format->type].is_float && !format->linear;
    planes->finite = !sfu_may_be_non_finite(format);
    if (guide != SFU_GUIDE_COLOR && format->channels > 1) {
        worker->fill_guides = guide == SFU_GUIDE_LUMA ? kernels->luma : kernels->value;
        planes->first_guide = count++;
        planes->guides = 1;
    } else if (planes->whole && format->alpha != SFU_ALPHA_NONE) {
        /* The guides are alpha, and then the premultiplied colours rounded to whole numbers. */
        worker->fill_guides = kernels->round_colours;
        planes->first_guide = format->colours;
        count += format->colours;
    }
    planes->first_energy = count;
    count += (int)sfu_ceil_div(planes->guides, SFU_GUIDES_PER_ENERGY);
    worker->plane_count = count + format->skip_nan;

    if (planes->whole) {
        double largest = fmax(format->white, -sfu_types[format->type].lowest);
        double sum = largest * worker->squares->x.side * worker->squares->y.side;
        planes->large = sum * sum * planes->guides >= 0x1p53;
    } else {
        /* Together these two stay below the error bound. */
        planes->tolerance = 0x1p-36 / planes->guides;
        planes->noise = fmin((worker->squares->y.side + 16) * 0x1p-52, planes->tolerance);
    }
    planes->divide = format->out_type == SFU_F64;
    planes->bias = sfu_types[format->out_type].is_float ? 0 : 0x1p-24;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_squares *squares = job->state;
    worker->job = job;
    worker->squares = squares;
    worker->kernels = sfu_double_squares_kernels_for(job->cpu->isa);
    worker->skips_nan = job->operation->format.skip_nan;
    lay_out_planes(worker, &job->operation->format, job->operation->window.quadrant.guide);

    int32_t inputs = sfu_square_inputs(&squares->x, largest.width);
    size_t plane = sfu_row_pitch(inputs * sizeof(double) + SFU_MAX_VECTOR_BYTES);
    size_t row = plane * worker->plane_count;
    worker->planes.stride = (ptrdiff_t)(plane / sizeof(double));
    sfu_pixel_rows_set_up(&worker->pixels, job, true, worker->planes.stride, arena);
    sfu_ring_set_up(&worker->rows, 1, squares->y.side, row, arena);
    sfu_ring_set_up(&worker->sums, 1, squares->y.gap + 1, row, arena);
    sfu_ring_set_up(&worker->variances, 1, squares->y.gap + 1, plane, arena);
    worker->prefix = sfu_arena_take(arena, row);
    worker->means = sfu_arena_take(arena, row);
    worker->columns = sfu_arena_take(arena, plane);
    worker->partial = sfu_arena_take(arena, plane);
    worker->zeros = sfu_arena_take(arena, plane);
    worker->widths = sfu_arena_take(arena, plane);
    worker->undecided = sfu_arena_take(arena, plane);
}

/* ---- Sums ---- */

/* Sums every run of `side` columns. A long run is made of four short ones and a remainder. */
static void sum_across(const struct worker *worker, int32_t side, double *sums, int32_t count) {
    if (side <= SFU_MAX_TERMS) {
        worker->kernels->add_neighbours(worker->columns, side, sums, count);
        return;
    }
    int32_t quarter = side / 4, used = 0, covered = 0;
    sum_across(worker, quarter, worker->partial, count + 3 * quarter);
    const double *terms[SFU_MAX_TERMS];
    for (; used < 4; covered += quarter)
        terms[used++] = worker->partial + covered;
    while (covered < side)
        terms[used++] = worker->columns + covered++;
    worker->kernels->add(terms, used, sums, count);
}

/* Adds one plane of row y to its block, and sums the squares whose last row it is. */
static void sum_plane(const struct worker *worker, int plane, int32_t y, int32_t inputs) {
    const sfu_square_axis *across = &worker->squares->x, *down = &worker->squares->y;
    ptrdiff_t at = plane * worker->planes.stride;
    int32_t place = sfu_ring_slot(&worker->rows, y), start = y - (down->side - 1);
    int32_t top = worker->rect.y + down->first;
    bool ends_block = place == down->side - 1;
    double *entering = (double *)sfu_ring_row(&worker->rows, 0, y) + at;
    ptrdiff_t step = (ptrdiff_t)(worker->rows.pitch / sizeof(double));

    /* Only the suffix sums are needed of a block that starts above the tile's first input row. */
    if (y - place >= top)
        worker->kernels->sum_down(place ? worker->prefix + at : worker->zeros, entering,
                                  ends_block ? worker->zeros : entering + step, worker->prefix + at,
                                  worker->columns, inputs);
    if (start >= top)
        sum_across(worker, across->side, (double *)sfu_ring_row(&worker->sums, 0, start) + at,
                   sfu_square_count(across, worker->rect.width));
    for (int32_t row = y - 1; ends_block && row > start && row >= top; row--) {
        entering -= step;
        worker->kernels->add((const double *[]){entering, entering + step}, 2, entering, inputs);
    }
}

static void enter(const struct worker *worker, sfu_span input) {
    double *row = sfu_ring_row(&worker->rows, 0, input.y);
    sfu_read_pixel_row(&worker->pixels, input, row);
    if (worker->skips_nan)
        sfu_mark_valid_pixels(&worker->pixels, input, row, worker->plane_count - 1);
    if (worker->fill_guides)
        worker->fill_guides(&worker->planes, row, input.width);
    worker->kernels->energy(&worker->planes, row, input.width);
    for (int plane = 0; plane < worker->plane_count; plane++)
        sum_plane(worker, plane, input.y, input.width);
}

/* ---- Exact variances, for whole numbers whose rounded variances are too close to compare ---- */

/* whole + fraction / divisor, where the fraction is below the divisor, which is at most 2^32. */
typedef struct exact_variance {
    int64_t whole;
    uint64_t fraction, divisor;
} exact_variance;

static exact_variance variance_of(const sfu_square_planes *planes, const double *sums,
                                  int64_t area) {
    int64_t energy = 0, remainders = 0;
    for (int g = 0; g < planes->guides; g++) {
        if (g % SFU_GUIDES_PER_ENERGY == 0)
            energy +=
                (int64_t)sums[(planes->first_energy + g / SFU_GUIDES_PER_ENERGY) * planes->stride];
        int64_t sum = (int64_t)sums[(planes->first_guide + g) * planes->stride];
        int64_t remainder = sum % area;
        energy -= sum / area * (sum + remainder);
        remainders += remainder * remainder;
    }
    int64_t divisor = area * area, rest = energy % area * area - remainders;
    int64_t carry = sfu_floor_div(rest, divisor);
    return (exact_variance){energy / area + carry, (uint64_t)(rest - carry * divisor),
                            (uint64_t)divisor};
}

static bool is_less(exact_variance a, exact_variance b) {
    return a.whole != b.whole ? a.whole < b.whole : a.fraction * b.divisor < b.fraction * a.divisor;
}

/* Writes pixel x of `means`, and returns true, unless no square can win. */
static bool choose_exactly(const sfu_square_planes *planes, const sfu_double_squares four[4],
                           double *means, int32_t x) {
    exact_variance least = {INT64_MAX, 0, 1};
    for (int i = 0; i < 4; i++) {
        if (four[i].variances[x] == INFINITY)
            continue;
        double area = four[i].widths[x] * four[i].height;
        exact_variance variance = variance_of(planes, four[i].sums + x, (int64_t)area);
        if (is_less(least, variance))
            continue;
        least = variance;
        for (int c = 0; c < planes->channels; c++)
            means[c * planes->stride + x] = four[i].sums[c * planes->stride + x] / area;
    }
    return least.whole != INT64_MAX;
}

/* ---- The choice ---- */

/* The tile's squares that start in row y, without the first `skipped` of them. */
static sfu_double_squares squares_at(const struct worker *worker, int32_t skipped, int32_t y) {
    sfu_double_squares row = {(double *)sfu_ring_row(&worker->sums, 0, y) + skipped,
                              (double *)sfu_ring_row(&worker->variances, 0, y) + skipped,
                              worker->widths + skipped, sfu_square_extent(&worker->squares->y, y)};
    if (worker->skips_nan) {
        row.widths = row.sums + (worker->plane_count - 1) * worker->planes.stride;
        row.height = 1;
    }
    return row;
}

/* Whether unclipped squares can take the kernels' loops for squares of one area. */
static bool can_be_uniform(const struct worker *worker) {
    return !worker->skips_nan && !worker->planes.large;
}

static void measure(const struct worker *worker, int32_t y) {
    const sfu_square_planes *planes = &worker->planes;
    const sfu_square_axis *axis = &worker->squares->x;
    sfu_double_squares row = squares_at(worker, 0, y);
    int32_t count = sfu_square_count(axis, worker->rect.width);
    sfu_range uniform = {0, 0};
    if (can_be_uniform(worker))
        uniform = sfu_unclipped_squares(axis, worker->rect);
    worker->kernels->measure(planes, &row, 0, 0, uniform.first);
    worker->kernels->measure(planes, &row, axis->side * row.height, uniform.first, uniform.end);
    worker->kernels->measure(planes, &row, 0, uniform.end, count);
}

/* Where no square can win, the pixel stays. Puts those back, as stored, into the written row. */
static void restore_undecided(const struct worker *worker, sfu_span output) {
    const sfu_pixels *pixels = &worker->pixels.pixels;
    void *result = worker->partial, *input = worker->columns;
    for (sfu_channels one = {0, 1, false}; one.first < worker->planes.channels; one.first++) {
        sfu_read_reals(pixels, &worker->job->job->destination, output, one, &result);
        sfu_read_reals(pixels, &worker->job->job->source, output, one, &input);
        worker->kernels->copy_where(worker->undecided, input, result, output.width);
        sfu_write_reals(pixels, output, one, &result);
    }
}

static void choose(const struct worker *worker, sfu_span output) {
    const sfu_square_planes *planes = &worker->planes;
    const sfu_square_axis *axis = &worker->squares->x;
    sfu_double_squares four[4];
    for (int i = 0; i < 4; i++) {
        sfu_point corner = sfu_square_corner(worker->squares, i);
        four[i] = squares_at(worker, corner.x - axis->first, output.y + corner.y);
    }
    sfu_range uniform = {0, 0};
    if (can_be_uniform(worker) && four[0].height == four[3].height)
        uniform = sfu_unclipped_pixels(axis, worker->rect);
    const int32_t ends[] = {0, uniform.first, uniform.end, output.width};
    bool any_undecided = false;
    for (int i = 0; i < 3; i++) {
        bool found =
            worker->kernels->choose(planes, four, i == 1 ? axis->side * four->height : 0,
                                    worker->means, worker->undecided, ends[i], ends[i + 1]);
        for (int32_t x = ends[i]; found && planes->whole && x < ends[i + 1]; x++)
            if (worker->undecided[x] && choose_exactly(planes, four, worker->means, x))
                worker->undecided[x] = 0;
        any_undecided |= found;
    }
    sfu_write_pixel_row(&worker->pixels, output, worker->means);
    if (any_undecided && !planes->finite)
        restore_undecided(worker, output);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_square_axis *across = &worker->squares->x, *down = &worker->squares->y;
    worker->rect = tile->rect;
    for (int32_t i = 0; i < sfu_square_count(across, tile->rect.width); i++)
        worker->widths[i] = sfu_square_extent(across, tile->rect.x + across->first + i);

    sfu_sweep sweep = sfu_squares_sweep(worker->job, tile);
    while (sfu_sweep_next(&sweep)) {
        enter(worker, sweep.input);
        if (sweep.output.y >= tile->rect.y - down->gap)
            measure(worker, sweep.output.y + down->second);
        if (sweep.is_primed)
            choose(worker, sweep.output);
    }
}

const sfu_squares_tiling sfu_squares_doubles = {
    .workers = {.max_scratch = SFU_PIXEL_ROWS_MAX_SCRATCH,
                .worker_size = sizeof(struct worker),
                .set_up = set_up,
                .run = run_tile},
    .width = 1024,
    .sides = 5};

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return sfu_squares_run(job, &sfu_squares_doubles, error);
}

const sfu_cpu_method sfu_method_squares_doubles = {
    .name = "squares_doubles",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PIXEL_ROWS_FEATURES,
    .prepare = sfu_squares_prepare,
    .run = run,
};
