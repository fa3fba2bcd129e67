/* The bilateral filter (see ops/bilateral.h), tap by tap.
 *
 * Two pixels weigh each other alike, so each pair's weight is found once, and added to the sums of
 * both. A row is complete once it has been paired with itself and with the R rows below it.
 *
 * Each weight's exponential is a short polynomial: a table would need a gather, which is slower.
 * For 8-bit results a weight is within 0.2% of the definition, which moves a mean by at most a
 * quarter of a level. For any other type it is within 0.002%. */
#include <stdio.h>
#include <string.h>

#include "cpu/bilateral/bilateral_simd.h"
#include "cpu/method.h"
#include "cpu/tile/pixels.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"
#include "ops/bilateral.h"

/* Tiles are narrowed until their two rings are no larger than this. */
#define MOST_RING_BYTES (32 << 20)

/* What stands for a pixel that the renormalize border leaves out. It is too far from any colour to
 * get a weight, and yet its difference from any is finite. */
#define FAR_COLOUR 1.2345e30

struct worker {
    const sfu_bilateral_kernels *kernels;
    sfu_pixels pixels;
    sfu_range_filter filter;
    int32_t radius;
    char *taps; /* for each row of the disc's lower half, 2R + 1 places */

    /* Their rows have a margin of 2R on both sides of the tile. */
    sfu_ring rows, sums;

    void **list, **own; /* each has a row for each plane */
    void *alpha;
};

static bool needs_double(const sfu_format *format) {
    return format->type == SFU_F64 || format->out_type == SFU_F64;
}

static char *tap_at(const struct worker *worker, int32_t x, int32_t y) {
    int32_t radius = worker->radius;
    return worker->taps + (size_t)(y * (2 * radius + 1) + radius + x) * worker->pixels.real_size;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = &job->operation->format;
    const sfu_range_weights *weights = &job->operation->window.bilateral;
    int32_t radius = worker->radius = weights->radius;
    size_t side = 2 * (size_t)radius + 1, padded = (size_t)largest.width + 4 * (size_t)radius;
    worker->kernels = sfu_bilateral_kernels_for(job->cpu->isa, needs_double(format));
    sfu_pixels_set_up(&worker->pixels, job, needs_double(format), padded, arena);
    size_t size = worker->pixels.real_size, bytes = padded * size;
    int planes = format->colours + 1;
    sfu_ring_set_up(&worker->rows, planes, radius + 1, bytes, arena);
    sfu_ring_set_up(&worker->sums, planes, radius + 1, bytes, arena);
    worker->list = sfu_arena_take(arena, (size_t)planes * sizeof(void *));
    worker->own = sfu_arena_take(arena, (size_t)planes * sizeof(void *));
    worker->alpha = sfu_arena_take(arena, bytes);
    worker->taps = sfu_arena_take(arena, side * side * size);
    worker->filter =
        (sfu_range_filter){.colours = format->colours,
                           .plane_pitch = (size_t)worker->rows.count * worker->rows.pitch,
                           .has_weights = format->alpha != SFU_ALPHA_NONE || format->skip_nan,
                           .range = sfu_range_exponent(job->operation),
                           .is_rough = format->out_type == SFU_U8,
                           .weights = sfu_arena_take(arena, side * worker->rows.pitch),
                           .weights_pitch = worker->rows.pitch};
    char *own = sfu_arena_take(arena, (size_t)planes * worker->rows.pitch);
    for (int c = 0; own && c < planes; c++)
        worker->own[c] = own + (size_t)c * worker->rows.pitch;
    for (int32_t y = 0; worker->taps && y <= radius; y++)
        for (int32_t x = -radius; x <= radius; x++)
            worker->kernels->prepare_tap(tap_at(worker, x, y), sfu_spatial_exponent(weights, x, y));
}

/* The pixel of a ring's row that lies `x` to the right of the tile's first. */
static char *row_at(const struct worker *worker, const sfu_ring *ring, int plane, int32_t x,
                    int32_t y) {
    return (char *)sfu_ring_row(ring, plane, y) +
           (size_t)(2 * worker->radius + x) * worker->pixels.real_size;
}

/* The same for every plane. It lasts until the next call. */
static void **planes_at(const struct worker *worker, const sfu_ring *ring, int32_t x, int32_t y) {
    for (int plane = 0; plane < ring->planes; plane++)
        worker->list[plane] = row_at(worker, ring, plane, x, y);
    return worker->list;
}

/* Makes `count` pixels of row y, from `x` on, count for nothing. They hold zeros. */
static void leave_out(const struct worker *worker, int32_t x, int32_t y, int32_t count) {
    void **planes = planes_at(worker, &worker->rows, x, y);
    if (worker->filter.has_weights)
        memset(planes[worker->filter.colours], 0, (size_t)count * worker->pixels.real_size);
    else
        worker->pixels.kernels->scale(planes[0], planes[0], 0, FAR_COLOUR, (size_t)count);
}

static void read_row(const struct worker *worker, sfu_span span) {
    const sfu_pixels *pixels = &worker->pixels;
    const sfu_format *format = &pixels->job->operation->format;
    const sfu_range_filter *filter = &worker->filter;
    size_t count = (size_t)span.width;
    void **planes = planes_at(worker, &worker->rows, -worker->radius, span.y);
    sfu_read_colours(pixels, &pixels->job->job->source, span,
                     (sfu_channels){0, format->colours, false}, planes, worker->alpha);
    for (int c = 0; filter->is_rough && c < format->colours; c++)
        pixels->kernels->scale(planes[c], planes[c], sqrt(filter->range), 0, count);
    if (filter->has_weights)
        worker->kernels->weigh(planes, format->colours,
                               format->alpha != SFU_ALPHA_NONE ? worker->alpha : NULL,
                               format->skip_nan, count);
    if (format->border == SFU_BORDER_RENORMALIZE) {
        int32_t first, end;
        sfu_span_inside(format, span, &first, &end);
        leave_out(worker, -worker->radius, span.y, first);
        leave_out(worker, end - worker->radius, span.y, span.width - end);
    }
    worker->kernels->start(filter, row_at(worker, &worker->sums, 0, -worker->radius, span.y),
                           row_at(worker, &worker->rows, 0, -worker->radius, span.y), count);
}

/* Pairs a row with itself and the rows below it, unless both lie above `top`. */
static void add_pairs(const struct worker *worker, sfu_span span, int32_t top) {
    const sfu_range_weights *weights = &worker->pixels.job->operation->window.bilateral;
    for (int32_t down = SFU_MAX(top - span.y, 0); down <= worker->radius; down++) {
        int32_t last = sfu_disc_half_width(weights, down), first = down == 0 ? 1 : -last;
        sfu_row_pair pair = {row_at(worker, &worker->rows, 0, 0, span.y),
                             row_at(worker, &worker->rows, 0, 0, span.y + down),
                             row_at(worker, &worker->sums, 0, 0, span.y),
                             row_at(worker, &worker->sums, 0, 0, span.y + down),
                             first,
                             last,
                             tap_at(worker, first, down)};
        worker->kernels->add_pairs(&worker->filter, pair, (size_t)span.width);
    }
}

static void write_row(const struct worker *worker, sfu_span span) {
    const sfu_pixels *pixels = &worker->pixels;
    sfu_channels colours = {0, worker->filter.colours, false};
    size_t count = (size_t)span.width;
    void **results = planes_at(worker, &worker->sums, 0, span.y);
    worker->kernels->finish(&worker->filter, results[0],
                            row_at(worker, &worker->rows, 0, 0, span.y), count);
    if (worker->filter.has_weights) {
        sfu_read_colours(pixels, &pixels->job->job->source, span, colours, worker->own,
                         worker->alpha);
        for (int c = 0; c < colours.count; c++)
            worker->kernels->keep_own(results[c], worker->own[c],
                                      row_at(worker, &worker->rows, colours.count, 0, span.y),
                                      count);
    }
    sfu_write_colours(pixels, span, colours, results, worker->alpha);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    const struct worker *worker = memory;
    const sfu_cpu_job *job = worker->pixels.job;
    int32_t radius = worker->radius;
    int64_t work = (int64_t)radius * radius * (20 + 8 * (int64_t)worker->filter.colours);
    sfu_sweep sweep = sfu_sweep_start(job, tile, job->operation->window.halo, 1, work);
    while (sfu_sweep_next(&sweep)) {
        read_row(worker, sweep.input);
        add_pairs(worker, sweep.output, tile->rect.y);
        if (sweep.is_primed)
            write_row(worker, sweep.output);
    }
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "pairs of pixels, %s",
             needs_double(&operation->format) ? "f64" : "f32");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_format *format = &job->operation->format;
    int32_t radius = job->operation->window.bilateral.radius;
    int64_t column_bytes =
        2 * ((int64_t)radius + 1) * (format->colours + 1) * (needs_double(format) ? 8 : 4);
    int32_t widest = (int32_t)SFU_MAX(MOST_RING_BYTES / column_bytes - 4 * radius, SFU_TILE_GRAIN);
    sfu_size wanted = {SFU_MIN(SFU_MAX(16 * radius, 320), widest), SFU_MAX(8 * radius, 256)};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, SFU_MAX(2 * radius, 16)),
                         .exact = true,
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_bilateral = {
    .name = "bilateral",
    .kind = SFU_WINDOW_BILATERAL,
    .types = SFU_ANY_TYPE,
    .features = SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN,
    .prepare = prepare,
    .run = run,
};
