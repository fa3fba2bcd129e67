/* The guided filter (see ops/guided.h) by running sums, in one sweep.
 *
 * Each step adds a row of fits to the sums down the columns, and takes out the row that lies 2R + 1
 * above it. That row is not stored: a second set of moments, which trails the first, fits it again,
 * with the same roundings. So neither the work for a pixel nor the number of buffers grows with R.
 *
 * The error of a running sum follows the largest magnitude that it has met. So a tile of floats is
 * scanned for its range first, which sets a constant to subtract, and the precision. If the range
 * is too wide even for doubles, the tile is filtered again without its largest samples, and the
 * outputs that those do not reach are replaced; and so on, by magnitude bands. The error is at most
 * 1e-3 of white, or 1e-3 of the largest magnitude within 2R of the output. On photos it is about
 * 1e-5. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cpu/guided/guided_simd.h"
#include "cpu/method.h"
#include "cpu/tile/pixels.h"
#include "cpu/tile/sweep.h"

/* Samples may lie this many whites from the shift in single precision. */
#define SINGLE_EXTENT 8

/* A variance is taken to be at least this share of the guide's squared extent. */
#define NOISE 1e-12

/* Each magnitude band ends this many times lower than the one before. */
#define BAND_RATIO 256

/* Three rows are in use at a time, and one more is needed again in the next step. */
#define CACHED_ROWS 4

/* The sums down the columns of the windows around row `y`. */
typedef struct moments {
    char *planes;
    int32_t y;
} moments;

typedef struct cached_row {
    char *planes;
    int32_t y;
} cached_row;

struct worker {
    const sfu_cpu_job *job;
    sfu_point radius;
    sfu_pixels precisions[2];      /* single, then double */
    cached_row cache[CACHED_ROWS]; /* from the most recently used */
    char *no_row, *fits, *results, *inverse_widths;
    moments leading, trailing;

    /* For the tile: the pixels whose windows are fitted, and those that these windows cover. */
    const sfu_tile *tile;
    sfu_rect fitted, covered;

    /* For the pass. */
    sfu_fit_pass pass;
    const sfu_pixels *pixels;
    const sfu_guided_kernels *kernels;
};

static const sfu_format *format_of(const struct worker *worker) {
    return &worker->job->operation->format;
}

/* Whether the border has no fits beyond the image. */
static bool ends_at_edge(const sfu_format *format) {
    return format->border == SFU_BORDER_RENORMALIZE || format->border == SFU_BORDER_ZERO;
}

static sfu_rect grow(sfu_rect rect, sfu_point by) {
    return (sfu_rect){rect.x - by.x, rect.y - by.y, rect.width + 2 * by.x, rect.height + 2 * by.y};
}

static char *take_planes(const struct worker *worker, int planes, sfu_arena *arena) {
    return sfu_arena_take(arena, (size_t)planes * worker->pass.pitch);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = &job->operation->format;
    const sfu_view *guide = &job->job->inputs[0];
    sfu_point radius = sfu_fit_radius(job->operation);
    size_t width = (size_t)largest.width + 4 * (size_t)radius.x;
    double white = sfu_guide_white(format, guide);
    worker->job = job;
    worker->radius = radius;
    worker->pass = (sfu_fit_pass){.has_alpha = format->alpha != SFU_ALPHA_NONE,
                                  .skips_nan = job->operation->window.guided.skips_nan,
                                  .repeats_edge = format->border == SFU_BORDER_NEAREST,
                                  .counts_outside = format->border == SFU_BORDER_ZERO &&
                                                    format->alpha == SFU_ALPHA_NONE,
                                  .pitch = sfu_row_pitch(width * sizeof(double) + SFU_SLACK),
                                  .side = 2 * radius.x + 1,
                                  .area = (2.0 * radius.x + 1) * (2.0 * radius.y + 1),
                                  .epsilon = job->operation->window.guided.epsilon * white * white};
    sfu_find_fit_shape(format, guide, &worker->pass.shape, NULL);

    sfu_fit_shape shape = worker->pass.shape;
    for (int is_double = 0; is_double < 2; is_double++)
        sfu_pixels_set_up(&worker->precisions[is_double], job, is_double, width, arena);
    for (int i = 0; i < CACHED_ROWS; i++)
        worker->cache[i].planes = take_planes(worker, SFU_PIXEL_PLANES, arena);
    worker->no_row = take_planes(worker, SFU_PIXEL_PLANES, arena);
    worker->leading.planes = take_planes(worker, sfu_all_moments(shape, true), arena);
    worker->trailing.planes = take_planes(worker, sfu_all_moments(shape, true), arena);
    worker->fits = take_planes(worker, sfu_all_fits(shape, true), arena);
    worker->results = take_planes(worker, shape.colours, arena);
    worker->inverse_widths = take_planes(worker, 1, arena);
}

static void set_precision(struct worker *worker, bool is_double) {
    worker->pixels = &worker->precisions[is_double];
    worker->kernels = sfu_guided_kernels_for(worker->job->cpu->isa, is_double);
}

static char *sample_at(const struct worker *worker, char *planes, int plane, int32_t column) {
    return planes + (size_t)plane * worker->pass.pitch + (size_t)column * worker->pixels->real_size;
}

/* ---- Rows of pixels ---- */

/* Whether one of the planes for the guide and the colours is in use. */
static bool has_plane(sfu_fit_shape shape, int plane) {
    return plane < SFU_COLOUR_PLANE ? plane < shape.guides
                                    : !shape.is_self && plane < SFU_COLOUR_PLANE + shape.colours;
}

static sfu_channels colours_of(const struct worker *worker) {
    int count = worker->pass.shape.colours;
    return (sfu_channels){worker->tile->part * count, count, false};
}

static void read_pixels(const struct worker *worker, sfu_span span, char *planes) {
    const sfu_job *job = worker->job->job;
    sfu_fit_shape shape = worker->pass.shape;
    void *rows[SFU_PIXEL_PLANES];
    for (int plane = 0; plane < SFU_PIXEL_PLANES; plane++)
        rows[plane] = sample_at(worker, planes, plane, 0);
    sfu_read_colours(worker->pixels, &job->source, span, colours_of(worker),
                     rows + (shape.is_self ? SFU_GUIDE_PLANE : SFU_COLOUR_PLANE),
                     rows[SFU_ALPHA_PLANE]);
    if (!shape.is_self)
        sfu_read_reals(
            worker->pixels, &job->inputs[0], span,
            (sfu_channels){shape.is_paired ? worker->tile->part : 0, shape.guides, false},
            rows + SFU_GUIDE_PLANE);
}

/* The start of a row of the source or the destination, to be prefetched. */
static sfu_prefetch prefetch_of(const struct worker *worker, const sfu_view *view, int32_t x,
                                int32_t y) {
    sfu_prefetch prefetch = {0};
    for (int c = 0; c < worker->pass.shape.colours; c++)
        sfu_prefetch_add(&prefetch, view, x, y, colours_of(worker), c);
    return prefetch;
}

/* The pixels of `rect` that count. */
static sfu_rect counted_part(const struct worker *worker, sfu_rect rect) {
    const sfu_format *format = format_of(worker);
    bool clips = format->border == SFU_BORDER_RENORMALIZE;
    return clips ? sfu_rect_intersect(rect, sfu_image_rect(format)) : rect;
}

/* Reads, weighs and shifts the part of a row that counts. The columns to its left stay 0. */
static void load_row(const struct worker *worker, sfu_rect part, char *planes) {
    const sfu_fit_pass *pass = &worker->pass;
    size_t count = (size_t)part.width;
    planes = sample_at(worker, planes, 0, part.x - worker->covered.x);
    read_pixels(worker, (sfu_span){part.x, part.y, part.width}, planes);
    if (pass->is_weighted) {
        worker->kernels->weigh(pass, planes, count);
        for (int plane = SFU_WEIGHT_PLANE; plane < SFU_ALPHA_PLANE; plane++)
            memset(sample_at(worker, planes, plane, part.width), 0, SFU_MAX_VECTOR_BYTES);
    }
    for (int plane = 0; plane < SFU_WEIGHT_PLANE; plane++) {
        char *row = sample_at(worker, planes, plane, 0);
        if (has_plane(pass->shape, plane) && pass->shift[plane] != 0)
            worker->pixels->kernels->scale(row, row, 1, -pass->shift[plane], count);
    }
}

/* Row y of the covered pixels. It stays valid during the next CACHED_ROWS - 1 calls. */
static char *pixel_row(struct worker *worker, int32_t y) {
    sfu_rect part =
        counted_part(worker, (sfu_rect){worker->covered.x, y, worker->covered.width, 1});
    if (sfu_rect_is_empty(part))
        return worker->no_row;
    int found = 0;
    while (found < CACHED_ROWS - 1 && worker->cache[found].y != y)
        found++;
    cached_row row = worker->cache[found];
    if (row.y != y)
        load_row(worker, part, row.planes);
    memmove(worker->cache + 1, worker->cache, (size_t)found * sizeof row);
    worker->cache[0] = (cached_row){row.planes, y};
    return row.planes;
}

/* ---- One pass down a tile ---- */

/* How many of a window's rows or columns count, if the pixels have no weights. */
static int32_t counted_side(const sfu_format *format, int32_t at, int32_t radius, int32_t length) {
    return ends_at_edge(format) ? sfu_window_inside(at, radius, radius, length) : 2 * radius + 1;
}

/* For the windows from (x, y) on. */
static sfu_inverse_area inverse_area(const struct worker *worker, int32_t x, int32_t y) {
    const sfu_format *format = format_of(worker);
    return (sfu_inverse_area){sample_at(worker, worker->inverse_widths, 0, x - worker->fitted.x),
                              1.0 / counted_side(format, y, worker->radius.y, format->size.height)};
}

static void move_down_to(struct worker *worker, moments *sums, int32_t y) {
    while (sums->y < y) {
        int32_t bottom = ++sums->y + worker->radius.y, above = sums->y - worker->radius.y - 1;
        const char *entering = pixel_row(worker, bottom);
        const char *leaving = above < worker->covered.y ? worker->no_row : pixel_row(worker, above);
        worker->kernels->slide(&worker->pass, sums->planes, entering, leaving,
                               (size_t)worker->covered.width);
    }
}

/* The first column of the fits' buffer that lies in `fitted`. */
static int32_t left_margin(const struct worker *worker) {
    return worker->fitted.x - (worker->tile->rect.x - worker->radius.x);
}

/* Adds the fits of row y of the bordered image, times `sign`. */
static void add_fits(struct worker *worker, moments *sums, int32_t y, double sign,
                     sfu_prefetch prefetch) {
    sfu_rect fitted = worker->fitted;
    int32_t row = SFU_CLAMP(y, fitted.y, fitted.y + fitted.height - 1);
    if (row != y && ends_at_edge(format_of(worker)))
        return;
    move_down_to(worker, sums, row);
    const char *centres = worker->pass.is_weighted
                              ? sample_at(worker, pixel_row(worker, row), 0, worker->radius.x)
                              : NULL;
    worker->kernels->fit(&worker->pass, sample_at(worker, worker->fits, 0, left_margin(worker)),
                         sums->planes, centres, inverse_area(worker, fitted.x, row), sign,
                         (size_t)fitted.width, &prefetch);
}

/* Writes the results from `first` to `end` of a span, whose own pixels are `centres`. */
static void write_results(const struct worker *worker, sfu_span span, char *centres, int32_t first,
                          int32_t end) {
    void *rows[SFU_MAX_FIT_CHANNELS];
    for (int c = 0; c < worker->pass.shape.colours; c++)
        rows[c] = sample_at(worker, worker->results, c, first);
    sfu_write_colours(worker->pixels, (sfu_span){span.x + first, span.y, end - first},
                      colours_of(worker), rows, sample_at(worker, centres, SFU_ALPHA_PLANE, first));
}

/* In a lower magnitude band, NaN marks the outputs that an earlier pass has got right. */
static void write_all_but_nan(const struct worker *worker, sfu_span span, char *centres) {
    const double *results = (const double *)worker->results;
    for (int32_t first = 0, end = 0; first < span.width; first = ++end) {
        while (end < span.width && !isnan(results[end]))
            end++;
        if (end > first)
            write_results(worker, span, centres, first, end);
    }
}

static void finish_row(struct worker *worker, sfu_span span) {
    const sfu_fit_pass *pass = &worker->pass;
    size_t first = (size_t)left_margin(worker), count = (size_t)span.width;
    worker->kernels->extend(pass, worker->fits, first, first + (size_t)worker->fitted.width,
                            count + (size_t)pass->side - 1);
    char *centres = sample_at(worker, pixel_row(worker, span.y), 0, span.x - worker->covered.x);
    worker->kernels->apply(pass, worker->results, worker->fits, centres,
                           inverse_area(worker, span.x, span.y), count);
    if (isinf(pass->limit[0]))
        write_results(worker, span, centres, 0, span.width);
    else
        write_all_but_nan(worker, span, centres);
}

static void start_pass(struct worker *worker) {
    const sfu_format *format = format_of(worker);
    const sfu_fit_pass *pass = &worker->pass;
    for (int32_t i = 0; i < worker->fitted.width; i++) {
        double inverse =
            1.0 / counted_side(format, worker->fitted.x + i, worker->radius.x, format->size.width);
        if (worker->pixels->is_double)
            ((double *)worker->inverse_widths)[i] = inverse;
        else
            ((float *)worker->inverse_widths)[i] = (float)inverse;
    }
    size_t used = (size_t)worker->covered.width * worker->pixels->real_size + SFU_MAX_VECTOR_BYTES;
    for (int i = 0; i < CACHED_ROWS; i++) {
        worker->cache[i].y = INT32_MIN;
        for (int plane = 0; plane < SFU_ALPHA_PLANE; plane++)
            memset(sample_at(worker, worker->cache[i].planes, plane, 0), 0, used);
    }
    size_t bytes = (size_t)sfu_all_moments(pass->shape, pass->is_weighted) * pass->pitch;
    memset(worker->leading.planes, 0, bytes);
    memset(worker->fits, 0, (size_t)sfu_all_fits(pass->shape, pass->is_weighted) * pass->pitch);
    worker->leading.y = worker->covered.y - worker->radius.y - 1;
    move_down_to(worker, &worker->leading, worker->fitted.y);
    memcpy(worker->trailing.planes, worker->leading.planes, bytes);
    worker->trailing.y = worker->leading.y;
}

static void run_pass(struct worker *worker) {
    sfu_point radius = worker->radius;
    const sfu_job *job = worker->job->job;
    start_pass(worker);
    sfu_sweep sweep = sfu_sweep_start(worker->job, worker->tile,
                                      (sfu_halo){radius.x, radius.y, radius.x, radius.y}, 1, 200);
    while (sfu_sweep_next(&sweep)) {
        add_fits(
            worker, &worker->leading, sweep.input.y, 1,
            prefetch_of(worker, &job->source, worker->covered.x, sweep.input.y + radius.y + 1));
        if (!sweep.is_primed)
            continue;
        finish_row(worker, sweep.output);
        add_fits(worker, &worker->trailing, sweep.output.y - radius.y, -1,
                 prefetch_of(worker, &job->destination, sweep.output.x, sweep.output.y + 1));
    }
}

/* ---- Choosing the passes ---- */

static double white_of(const struct worker *worker, int plane) {
    const sfu_format *format = format_of(worker);
    return plane < SFU_COLOUR_PLANE ? sfu_guide_white(format, &worker->job->job->inputs[0])
                                    : format->white;
}

/* Finds each plane's range below its limit. True if that leaves out any sample. */
static bool find_ranges(const struct worker *worker, sfu_sample_range ranges[]) {
    const sfu_fit_pass *pass = &worker->pass;
    bool scans = sfu_may_be_non_finite(format_of(worker)) ||
                 sfu_types[worker->job->job->inputs[0].image.type].is_float;
    for (int plane = 0; plane < SFU_WEIGHT_PLANE; plane++) {
        const sfu_image *guide = &worker->job->job->inputs[0].image;
        bool is_guide = plane < SFU_COLOUR_PLANE && guide->channels;
        double lowest =
            sfu_types[is_guide ? (sfu_type)guide->type : format_of(worker)->type].lowest;
        ranges[plane] = scans ? (sfu_sample_range){INFINITY, -INFINITY, false}
                              : (sfu_sample_range){lowest, white_of(worker, plane), false};
    }
    bool has_others = false;
    sfu_rect rect = counted_part(worker, worker->covered);
    char *planes = worker->cache[0].planes;
    const char *alpha = pass->has_alpha ? sample_at(worker, planes, SFU_ALPHA_PLANE, 0) : NULL;
    for (int32_t y = rect.y; scans && y < rect.y + rect.height; y++) {
        read_pixels(worker, (sfu_span){rect.x, y, rect.width}, planes);
        sfu_prefetch prefetch = prefetch_of(worker, &worker->job->job->source, rect.x, y + 2);
        for (int plane = 0; plane < SFU_WEIGHT_PLANE; plane++) {
            if (has_plane(pass->shape, plane))
                worker->kernels->measure(&ranges[plane], sample_at(worker, planes, plane, 0), alpha,
                                         pass->limit[plane], (size_t)rect.width,
                                         plane == SFU_GUIDE_PLANE ? &prefetch : NULL);
            has_others |= ranges[plane].has_others;
        }
    }
    return has_others;
}

/* As shares of white: how far the guide, and any sample, lie from their shifts, and from 0. */
typedef struct extents {
    double guide, any, magnitude;
} extents;

/* Single precision needs the middle of the range. Otherwise the shift is the value nearest to 0,
 * which makes no sample larger, and so costs none its own precision. */
static extents set_shifts(struct worker *worker, const sfu_sample_range ranges[], bool is_double) {
    extents found = {0};
    for (int plane = 0; plane < SFU_WEIGHT_PLANE; plane++) {
        double low = ranges[plane].low, high = ranges[plane].high, white = white_of(worker, plane);
        if (!has_plane(worker->pass.shape, plane) || low > high)
            low = high = 0;
        double shift = is_double ? SFU_CLAMP(0, low, high) : (float)(low / 2 + high / 2);
        double extent = fmax(high - shift, shift - low);
        if (plane < SFU_COLOUR_PLANE) {
            worker->pass.noise[plane] = fmax(NOISE * extent * extent, is_double ? 1e-150 : 1e-30);
            found.guide = fmax(found.guide, extent / white);
        }
        worker->pass.shift[plane] = shift;
        found.any = fmax(found.any, extent / white);
        found.magnitude = fmax(found.magnitude, fmax(high, -low) / white);
    }
    /* The slopes are symmetric only if every channel has the same epsilon. */
    double *noise = worker->pass.noise;
    if (worker->pass.shape.is_self)
        noise[0] = noise[1] = noise[2] = fmax(noise[0], fmax(noise[1], noise[2]));
    return found;
}

static bool may_use_single(const struct worker *worker) {
    const sfu_format *format = format_of(worker);
    return format->type != SFU_F64 && format->out_type != SFU_F64 &&
           worker->job->job->inputs[0].image.type != SFU_F64 && format->alpha == SFU_ALPHA_NONE;
}

/* Filters the samples whose magnitudes are below `limit` whites. Returns the next band's limit, or
 * 0 if this band was exact enough for all of them. */
static double run_band(struct worker *worker, double limit) {
    const sfu_operation *operation = worker->job->operation;
    sfu_fit_pass *pass = &worker->pass;
    for (int plane = 0; plane < SFU_WEIGHT_PLANE; plane++)
        pass->limit[plane] = limit * white_of(worker, plane);
    sfu_sample_range ranges[SFU_WEIGHT_PLANE];
    set_precision(worker, !may_use_single(worker));
    bool meets_zeros = operation->format.border == SFU_BORDER_ZERO &&
                       !sfu_rect_contains(sfu_image_rect(&operation->format), worker->covered);
    pass->is_weighted =
        find_ranges(worker, ranges) || pass->has_alpha || meets_zeros || !isinf(limit);

    extents found = set_shifts(worker, ranges, false);
    bool is_single = may_use_single(worker) && !pass->is_weighted && found.any <= SINGLE_EXTENT &&
                     sfu_fit_suits_single(operation, found.guide);
    if (!is_single)
        found = set_shifts(worker, ranges, true);
    set_precision(worker, !is_single);
    run_pass(worker);

    /* Up to this extent, the noise is far below epsilon, or else too small to show. */
    double exact_extent = SFU_CLAMP(1e5 * sqrt(operation->window.guided.epsilon), BAND_RATIO, 1e9);
    return found.any > exact_extent ? found.magnitude / BAND_RATIO : 0;
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_format *format = format_of(worker);
    worker->tile = tile;
    worker->fitted = grow(tile->rect, worker->radius);
    if (!sfu_border_period(format->border, 1))
        worker->fitted = sfu_rect_intersect(worker->fitted, sfu_image_rect(format));
    worker->covered = grow(worker->fitted, worker->radius);
    for (double limit = INFINITY; limit > 0 && !sfu_worker_is_cancelled(tile->thread);)
        limit = run_band(worker, limit);
}

/* ---- The method ---- */

/* Sums start afresh in each tile, which bounds their drift. The grid depends on the operation
 * alone, and its cells grow with the radius, so that their halos stay a small part of the work. */
static sfu_size tile_size(const sfu_operation *operation) {
    sfu_point radius = sfu_fit_radius(operation);
    sfu_size image = operation->format.size;
    return (sfu_size){sfu_even_side(image.width, SFU_CLAMP(20 * radius.x, 768, 16384)),
                      sfu_even_side(image.height, SFU_MAX(12 * radius.y, 256))};
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    *prepared = (sfu_prepared){.grain = tile_size(operation)};
    snprintf(prepared->method, sizeof prepared->method, "running sums of moments and fits");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_format *format = &job->operation->format;
    sfu_fit_shape shape;
    SFU_TRY(sfu_find_fit_shape(format, &job->job->inputs[0], &shape, error));
    sfu_tiling tiling = {.tile = tile_size(job->operation),
                         .parts = format->colours / shape.colours,
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_guided = {
    .name = "guided",
    .kind = SFU_WINDOW_GUIDED,
    .types = SFU_ANY_TYPE,
    .features = SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN,
    .prepare = prepare,
    .run = run,
};
