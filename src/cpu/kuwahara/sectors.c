/* The generalized Kuwahara filter (Papari et al. 2007), and the anisotropic one with polynomial
 * weights (Kyprianidis et al. 2009, 2010).
 *
 * A pixel's window is a disc, or an ellipse that the smoothed structure tensor stretches along the
 * local edge. Map it onto the unit disc, and rotate that by i * 45 degrees, so that an offset lies
 * at (u, v). With ops/sector.h's constants, the offset's weight in sector i of eight is
 *
 *     (exp(-pi (u^2 + v^2)) - exp(-pi)) k_i / sum of k        k_i = max(0, u + zeta - eta v^2)^2
 *
 * A sector has the weighted mean m_i, and the sum s_i of its channels' standard deviations, which
 * is at least SFU_DEVIATION_FLOOR. The result is the mean of the m_i under the weights
 * (min s / s_i)^sharpness. It is within 4/255 of white, and within 1/255 for 99.9% of samples.
 *
 * A tile is read whole, with its halo, and then blended strip by strip (sectors_rows_simd.h). */
#include <stdio.h>
#include <string.h>

#include "cpu/kuwahara/pixel_rows.h"
#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/method.h"
#include "cpu/tile/sweep.h"

enum { TILE_WIDTH = 128, TILE_HEIGHT = 64 };

/* Tiles are padded to whole vectors across, and to whole strips down. Both are most for floats. */
enum {
    MOST_LANES = SFU_MAX_VECTOR_BYTES / sizeof(float),
    TALLEST_STRIP = SFU_STRIP_COLUMN_BYTES / sizeof(float)
};

/* The error bound does not grow with the samples, so a tile above 8 times white needs doubles. */
#define BRIGHTEST_FLOAT 8.0

/* Squares of larger samples could overflow, so they count as infinite. */
#define BRIGHTEST_DOUBLE 1e140

struct worker {
    const sfu_cpu_job *job;
    const sfu_format *format;
    const sfu_sector *sector;
    sfu_point reach;          /* of a window, but no further than the image's size */
    sfu_pixel_rows pixels[2]; /* for floats and for doubles, where the format can need them */

    /* The Gaussian that smooths the structure tensor has 2 * smoothing + 1 weights. */
    int32_t smoothing;
    double *weights;

    /* Each of the rows, and the strip that starts in it, has the planes of an sfu_sector_strip. */
    int plane_count;
    ptrdiff_t stride, row_stride; /* in `rows` */
    size_t strip_bytes;           /* of one plane */
    char *rows, *strips;
    char *spare; /* as many rows as a strip has */
    char *tensor, *half_smoothed, *smoothed, *result;
    void *taps, *moments;

    /* The current tile, padded; that with its halo; and its precision. */
    sfu_rect rect, input;
    bool is_double;
    const sfu_sector_rows_kernels *kernels;
    ptrdiff_t real_size;
    int32_t strip_height;
};

/* The error of the shortcut in sectors_flat.h would show in more than 8 bits, and the sRGB curve or
 * more sharpness would magnify it. It needs the tensor, and sectors of about equal weight, which
 * the smallest windows do not have. */
static bool allows_flat_windows(const sfu_format *format, const sfu_sector *sector) {
    return format->type == SFU_U8 && format->out_type == SFU_U8 && !format->linear &&
           format->channels <= SFU_MAX_FLAT_CHANNELS && sector->anisotropic &&
           sector->sharpness <= 8 && sector->radius >= 3;
}

static void set_rect(struct worker *worker, sfu_rect tile) {
    int32_t halo = worker->job->operation->window.halo.left;
    int32_t width = (int32_t)sfu_round_up(tile.width, MOST_LANES);
    int32_t height = (int32_t)sfu_round_up(tile.height, TALLEST_STRIP);
    worker->rect = (sfu_rect){tile.x, tile.y, width, height};
    worker->input =
        (sfu_rect){tile.x - halo, tile.y - halo,
                   (int32_t)sfu_round_up(width + 2 * halo, MOST_LANES), height + 2 * halo};
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = worker->format = &job->operation->format;
    worker->job = job;
    worker->sector = &job->operation->window.sector;
    worker->smoothing = sfu_gaussian_radius(worker->sector->uniformity);
    int32_t reach = sfu_sector_reach(worker->sector);
    worker->reach = (sfu_point){SFU_MIN(reach, format->size.width - 1),
                                SFU_MIN(reach, format->size.height - 1)};
    set_rect(worker, (sfu_rect){0, 0, largest.width, largest.height});
    sfu_rect rect = worker->rect, input = worker->input;

    size_t floats = input.width + SFU_SMOOTHED_VECTORS * MOST_LANES;
    worker->stride = (ptrdiff_t)(sfu_row_pitch(floats * sizeof(float)) / sizeof(float));
    worker->plane_count = format->channels + 2;
    worker->row_stride = worker->stride * worker->plane_count;
    bool may_need_doubles = sfu_may_be_non_finite(format);
    for (int is_double = 0; is_double <= may_need_doubles; is_double++)
        sfu_pixel_rows_set_up(&worker->pixels[is_double], job, is_double, worker->stride, arena);
    size_t plane = worker->stride * (may_need_doubles ? sizeof(double) : sizeof(float));
    worker->rows = sfu_arena_take(arena, plane * worker->plane_count * input.height);
    worker->spare = sfu_arena_take(arena, plane * worker->plane_count * TALLEST_STRIP);

    size_t strip = worker->strip_bytes =
        sfu_row_pitch((size_t)input.width * SFU_STRIP_COLUMN_BYTES);
    size_t strips = rect.height + 2 * worker->reach.y;
    worker->strips = sfu_arena_take(arena, strip * worker->plane_count * strips);
    worker->result = sfu_arena_take(arena, strip * format->channels);
    worker->taps = sfu_arena_take(arena, SFU_TAP_BYTES);
    worker->moments = sfu_arena_take(arena, SFU_MOMENT_BYTES(format->channels + 1, rect.width));
    if (worker->sector->anisotropic) {
        size_t rows = rect.height + 2 * worker->smoothing;
        worker->weights = sfu_arena_take(arena, (2 * worker->smoothing + 1) * sizeof(double));
        if (worker->weights)
            sfu_gaussian_weights(worker->sector->uniformity, worker->weights);
        worker->tensor = sfu_arena_take(arena, plane * SFU_TENSOR_PLANES * rows);
        worker->half_smoothed = sfu_arena_take(arena, strip);
        worker->smoothed = sfu_arena_take(arena, strip * SFU_TENSOR_PLANES);
    }
}

/* ---- Reading a tile ---- */

static char *row_at(const struct worker *worker, int32_t y, int plane) {
    ptrdiff_t index = (y - worker->input.y) * worker->row_stride + plane * worker->stride;
    return worker->rows + index * worker->real_size;
}

/* Gives up, and returns false, at the first sample that is too bright for floats, or not finite. */
static bool read_tile(struct worker *worker, bool is_double) {
    const sfu_format *format = worker->format;
    const sfu_pixel_rows *pixels = &worker->pixels[is_double];
    sfu_rect input = worker->input;
    worker->is_double = is_double;
    worker->kernels = sfu_sector_rows_kernels_for(worker->job->cpu->isa, is_double);
    worker->real_size = (ptrdiff_t)pixels->pixels.real_size;
    worker->strip_height = (int32_t)(SFU_STRIP_COLUMN_BYTES / worker->real_size);
    bool checks = !is_double && sfu_may_be_non_finite(format);
    for (int32_t y = input.y; y < input.y + input.height; y++) {
        sfu_read_pixel_row(pixels, (sfu_span){input.x, y, input.width}, row_at(worker, y, 0));
        for (int c = 0; checks && c < format->channels; c++)
            if (!worker->kernels->all_within(row_at(worker, y, c), BRIGHTEST_FLOAT * format->white,
                                             input.width))
                return false;
    }
    return true;
}

/* Fills in the two planes after the channels, and notes in `strip` what the first of them holds. */
static void fill_extra_planes(const struct worker *worker, sfu_sector_strip *strip) {
    const sfu_pixel_rows *pixels = &worker->pixels[worker->is_double];
    sfu_rect input = worker->input;
    int channels = worker->format->channels;
    strip->has_energy = !worker->is_double && allows_flat_windows(worker->format, worker->sector);
    for (int32_t y = input.y; y < input.y + input.height; y++) {
        char *row = row_at(worker, y, 0);
        sfu_mark_valid_pixels(pixels, (sfu_span){input.x, y, input.width}, row, channels + 1);
        if (strip->has_energy)
            sfu_sectors_kernels_for(worker->job->cpu->isa, false)
                ->find_energy(row, worker->stride, channels, input.width);
        if (worker->is_double)
            strip->has_non_finite |= worker->kernels->mark_non_finite(
                row, worker->stride, channels, BRIGHTEST_DOUBLE, input.width);
    }
}

/* ---- Strips ---- */

static char *strip_at(const struct worker *worker, int32_t x, int32_t y, int plane) {
    ptrdiff_t row = y - worker->rect.y + worker->reach.y;
    return worker->strips + (row * worker->plane_count + plane) * worker->strip_bytes +
           (ptrdiff_t)(x - worker->input.x) * SFU_STRIP_COLUMN_BYTES;
}

static void make_strip(const struct worker *worker, int32_t y, int plane) {
    worker->kernels->to_strip(row_at(worker, y, plane), worker->row_stride,
                              strip_at(worker, worker->input.x, y, plane), worker->input.width);
}

static void write_strip(const struct worker *worker, const sfu_sweep *sweep) {
    sfu_span span = sweep->output;
    for (int c = 0; c < worker->format->channels; c++)
        worker->kernels->from_strip(worker->result + c * worker->strip_bytes,
                                    worker->spare + c * worker->stride * worker->real_size,
                                    worker->row_stride, span.width);
    for (int32_t i = 0; i < sfu_sweep_output_rows(sweep); i++, span.y++)
        sfu_write_pixel_row(&worker->pixels[worker->is_double], span,
                            worker->spare + i * worker->row_stride * worker->real_size);
}

/* ---- The structure tensor ---- */

static char *tensor_at(const struct worker *worker, int32_t x, int32_t y, int plane) {
    int32_t radius = worker->smoothing;
    ptrdiff_t row = (ptrdiff_t)(y - worker->rect.y + radius) * SFU_TENSOR_PLANES + plane;
    return worker->tensor +
           (row * worker->stride + x - worker->rect.x + radius) * worker->real_size;
}

/* Outside the image, the tensor is that of the nearest pixel. */
static void find_tensor(const struct worker *worker) {
    const sfu_format *format = worker->format;
    sfu_rect rect = worker->rect;
    int32_t radius = worker->smoothing;
    int32_t left = rect.x - radius, right = rect.x + rect.width + radius;
    int32_t first = SFU_MAX(left, 0), end = SFU_MIN(right, format->size.width);
    ptrdiff_t size = worker->real_size;
    for (int32_t y = rect.y - radius; y < rect.y + rect.height + radius; y++) {
        const char *row = row_at(worker, SFU_CLAMP(y, 0, format->size.height - 1), 0);
        worker->kernels->find_tensor(row + (first - worker->input.x) * size, format->colours,
                                     worker->stride, worker->row_stride,
                                     tensor_at(worker, first, y, 0), end - first);
        for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
            for (int32_t x = left; x < first; x++)
                memcpy(tensor_at(worker, x, y, plane), tensor_at(worker, first, y, plane), size);
            for (int32_t x = end; x < right; x++)
                memcpy(tensor_at(worker, x, y, plane), tensor_at(worker, end - 1, y, plane), size);
        }
    }
}

/* Smooths the strip that starts in row y: first down the columns, and then along the strip. */
static void smooth_tensor(const struct worker *worker, int32_t y) {
    const sfu_sector_rows_kernels *kernels = worker->kernels;
    int32_t radius = worker->smoothing, height = worker->strip_height;
    const double *weights = worker->weights + radius;
    int32_t width = worker->rect.width + 2 * radius;
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
        for (int32_t i = 0; i < height; i++)
            kernels->smooth(tensor_at(worker, worker->rect.x - radius, y + i, plane),
                            SFU_TENSOR_PLANES * worker->stride, weights, radius,
                            worker->spare + i * worker->stride * worker->real_size, width);
        kernels->to_strip(worker->spare, worker->stride, worker->half_smoothed, width);
        kernels->smooth(worker->half_smoothed + (ptrdiff_t)radius * SFU_STRIP_COLUMN_BYTES, height,
                        weights, radius, worker->smoothed + plane * worker->strip_bytes,
                        worker->rect.width * height);
    }
}

/* ---- Running ---- */

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_format *format = worker->format;
    set_rect(worker, tile->rect);
    if (format->type == SFU_F64 || !read_tile(worker, false))
        read_tile(worker, true);
    if (worker->sector->anisotropic)
        find_tensor(worker);

    int32_t reach = sfu_sector_reach(worker->sector), x = tile->rect.x;
    ptrdiff_t stride = (ptrdiff_t)worker->strip_bytes / worker->real_size;
    sfu_sector_strip strip = {.sector = worker->sector,
                              .white = format->white,
                              .reach = worker->reach,
                              .stride = stride,
                              .row_stride = stride * worker->plane_count,
                              .channels = format->channels,
                              .first_complete = reach - x,
                              .tensor = worker->smoothed,
                              .taps = worker->taps,
                              .moments = worker->moments};
    fill_extra_planes(worker, &strip);
    bool skips = worker->is_double && format->skip_nan;
    bool has_gaps = skips || !sfu_rect_contains(sfu_image_rect(format), worker->input);

    int32_t next_strip = tile->rect.y - worker->reach.y;
    int64_t work = (int64_t)64 * reach * reach * format->channels;
    sfu_sweep sweep = sfu_sweep_start(worker->job, tile, (sfu_halo){0}, worker->strip_height, work);
    while (sfu_sweep_next(&sweep)) {
        int32_t y = sweep.output.y, bottom = y + worker->strip_height;
        for (; next_strip <= y + worker->reach.y; next_strip++) {
            for (int p = 0; p < format->channels + (strip.has_energy || strip.has_non_finite); p++)
                make_strip(worker, next_strip, p);
            if (has_gaps)
                make_strip(worker, next_strip, format->channels + 1);
        }
        if (worker->sector->anisotropic)
            smooth_tensor(worker, y);
        bool has_all_rows = !skips && y >= reach && bottom + reach <= format->size.height;
        strip.end_complete = has_all_rows ? format->size.width - reach - x : 0;
        strip.planes = strip_at(worker, x, y, 0);
        sfu_sectors_kernels_for(worker->job->cpu->isa, worker->is_double)
            ->blend(&strip, worker->result, worker->rect.width);
        write_strip(worker, &sweep);
    }
}

/* Tiles grow with the smoothing, whose work on the halo would otherwise outweigh the rest. */
static sfu_size tile_size(const sfu_sector *sector) {
    int32_t side = (int32_t)sfu_round_up(sfu_gaussian_radius(sector->uniformity) + 1, TILE_HEIGHT);
    return (sfu_size){SFU_MAX(side, TILE_WIDTH), side};
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    const sfu_sector *sector = &operation->window.sector;
    prepared->grain = tile_size(sector);
    snprintf(prepared->method, sizeof prepared->method, "eight sectors of %s of radius %d",
             sector->anisotropic ? "an ellipse" : "a disc", sector->radius);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = tile_size(&job->operation->window.sector),
                         .max_scratch = SFU_PIXEL_ROWS_MAX_SCRATCH,
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_sectors = {
    .name = "sectors",
    .kind = SFU_WINDOW_SECTOR,
    .types = SFU_ANY_TYPE,
    .features = SFU_PIXEL_ROWS_FEATURES,
    .prepare = prepare,
    .run = run,
};
