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
 * A wide window weighs blocks of pixels, as ops/sector.h defines, so that its cost is bounded.
 *
 * A tile is read whole, with its halo, and then blended band by band. A band is one strip
 * (sectors_rows_simd.h), or for a wide window the strips of a row of cells. */
#include <stdio.h>
#include <string.h>

#include "cpu/kuwahara/pixel_rows.h"
#include "cpu/kuwahara/sectors_taps.h"
#include "cpu/method.h"
#include "cpu/tile/sweep.h"

enum { TILE_WIDTH = 128, TILE_HEIGHT = 64, LARGE_TILE = 256 };

/* The error bound does not grow with the samples, so a tile above 8 times white needs doubles.
 * Blocks are summed about a whole cell's origin, which is less precise. */
#define BRIGHTEST_FLOAT 8.0
#define BRIGHTEST_FLOAT_FOR_BLOCKS 2.0

/* Squares of larger samples could overflow, so they count as infinite. */
#define BRIGHTEST_DOUBLE 1e140

struct worker {
    const sfu_cpu_job *job;
    const sfu_format *format;
    const sfu_sector *sector;

    sfu_pixel_rows pixels[2]; /* for floats and for doubles, where the format can need them */

    /* The Gaussian that smooths the structure tensor has 2 * smoothing + 1 weights. */
    int32_t smoothing;
    double *weights;

    sfu_sector_tile tile;
    bool is_double;
    int32_t band_height;
    sfu_strip_maker pixel_strips; /* for exact windows */
    sfu_pyramid pyramid;          /* for wide ones */
    char *own_pixels;             /* of a band, for wide ones too */

    char *spare; /* as many rows as a strip has */
    char *tensor, *half_smoothed, *smoothed, *result;
    void *taps, *moments;
};

/* The error of the shortcut in sectors_flat.h would show in more than 8 bits, and the sRGB curve or
 * more sharpness would magnify it. It needs the tensor, and sectors of about equal weight, which
 * the smallest windows do not have. */
static bool allows_flat_windows(const sfu_format *format, const sfu_sector *sector) {
    return format->type == SFU_U8 && format->out_type == SFU_U8 && !format->linear &&
           format->channels <= SFU_MAX_FLAT_CHANNELS && sector->anisotropic &&
           sector->sharpness <= 8 && sector->radius >= 3 && !sector->by_blocks;
}

/* For a wide window, the tile and its halo are made of whole cells and whole blocks. */
static int32_t alignment_of(const sfu_sector *sector) {
    return sector->by_blocks ? SFU_MAX(SFU_SECTOR_CELL, 1 << sfu_top_block_level(sector)) : 1;
}

static void set_rect(struct worker *worker, sfu_rect tile) {
    int32_t side = alignment_of(worker->sector);
    int32_t halo = (int32_t)sfu_round_up(worker->job->operation->window.halo.left, side);
    tile = sfu_rect_round_out(tile, (sfu_size){side, side});
    int32_t width = (int32_t)sfu_round_up(tile.width, SFU_SECTOR_LANES);
    int32_t height = (int32_t)sfu_round_up(tile.height, SFU_TALLEST_STRIP);
    worker->tile.rect = (sfu_rect){tile.x, tile.y, width, height};
    worker->tile.input =
        (sfu_rect){tile.x - halo, tile.y - halo,
                   (int32_t)sfu_round_up(width + 2 * halo, SFU_SECTOR_LANES), height + 2 * halo};
}

static void set_precision(struct worker *worker, bool is_double) {
    worker->is_double = is_double;
    worker->tile.kernels = sfu_sector_rows_kernels_for(worker->job->cpu->isa, is_double);
    worker->tile.real_size = is_double ? sizeof(double) : sizeof(float);
    worker->tile.strip_height = (int32_t)(SFU_STRIP_COLUMN_BYTES / worker->tile.real_size);
    worker->band_height = worker->sector->by_blocks ? SFU_SECTOR_CELL : worker->tile.strip_height;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = worker->format = &job->operation->format;
    worker->job = worker->tile.job = job;
    worker->sector = &job->operation->window.sector;
    worker->smoothing = sfu_gaussian_radius(worker->sector->uniformity);
    int32_t most_padded = alignment_of(worker->sector) - 1;
    set_rect(worker, (sfu_rect){most_padded, most_padded, largest.width, largest.height});
    sfu_rect rect = worker->tile.rect, input = worker->tile.input;

    size_t floats = input.width + SFU_SMOOTHED_VECTORS * SFU_SECTOR_LANES;
    worker->tile.stride = (ptrdiff_t)(sfu_row_pitch(floats * sizeof(float)) / sizeof(float));
    int planes = sfu_valid_plane(format->channels) + 1;
    worker->tile.row_stride = worker->tile.stride * planes;
    bool may_need_doubles = sfu_may_be_non_finite(format);
    for (int is_double = 0; is_double <= may_need_doubles; is_double++)
        sfu_pixel_rows_set_up(&worker->pixels[is_double], job, is_double, worker->tile.stride,
                              arena);
    set_precision(worker, may_need_doubles);
    size_t plane = worker->tile.stride * worker->tile.real_size;
    worker->tile.rows = sfu_arena_take(arena, plane * planes * input.height);
    worker->spare = sfu_arena_take(arena, plane * planes * SFU_TALLEST_STRIP);

    size_t strip = worker->tile.strip_bytes =
        sfu_row_pitch((size_t)input.width * SFU_STRIP_COLUMN_BYTES);
    size_t band = strip * worker->band_height / worker->tile.strip_height;
    if (worker->sector->by_blocks) {
        sfu_pyramid_set_up(&worker->pyramid, &worker->tile, arena);
        worker->own_pixels = sfu_arena_take(arena, band * planes);
    } else {
        sfu_strip_maker_set_up(&worker->pixel_strips, &worker->tile, arena);
    }
    worker->result = sfu_arena_take(arena, band * format->channels);
    worker->taps = sfu_arena_take(arena, SFU_TAP_BYTES);
    worker->moments = sfu_arena_take(arena, SFU_MOMENT_BYTES(format->channels + 1, rect.width));
    if (worker->sector->anisotropic) {
        size_t rows = rect.height + 2 * worker->smoothing;
        worker->weights = sfu_arena_take(arena, (2 * worker->smoothing + 1) * sizeof(double));
        if (worker->weights)
            sfu_gaussian_weights(worker->sector->uniformity, worker->weights);
        worker->tensor = sfu_arena_take(arena, plane * SFU_TENSOR_PLANES * rows);
        worker->half_smoothed = sfu_arena_take(arena, strip);
        worker->smoothed = sfu_arena_take(arena, band * SFU_TENSOR_PLANES);
    }
}

/* ---- Reading a tile ---- */

/* Gives up, and returns false, at the first sample that is too bright for floats, or not finite. */
static bool read_tile(struct worker *worker, bool is_double) {
    const sfu_format *format = worker->format;
    const sfu_pixel_rows *pixels = &worker->pixels[is_double];
    sfu_rect input = worker->tile.input;
    set_precision(worker, is_double);
    double brightest = worker->sector->by_blocks ? BRIGHTEST_FLOAT_FOR_BLOCKS : BRIGHTEST_FLOAT;
    bool checks = !is_double && sfu_may_be_non_finite(format);
    for (int32_t y = input.y; y < input.y + input.height; y++) {
        sfu_read_pixel_row(pixels, (sfu_span){input.x, y, input.width},
                           sfu_sector_row(&worker->tile, y, 0));
        for (int c = 0; checks && c < format->channels; c++)
            if (!worker->tile.kernels->all_within(sfu_sector_row(&worker->tile, y, c),
                                                  brightest * format->white, input.width))
                return false;
    }
    return true;
}

/* Marks the valid pixels and the non-finite ones, and notes in `strip` if there are any of those.
 */
static void mark_pixels(const struct worker *worker, sfu_sector_strip *strip) {
    const sfu_pixel_rows *pixels = &worker->pixels[worker->is_double];
    sfu_rect input = worker->tile.input;
    int channels = worker->format->channels;
    for (int32_t y = input.y; y < input.y + input.height; y++) {
        char *row = sfu_sector_row(&worker->tile, y, 0);
        sfu_mark_valid_pixels(pixels, (sfu_span){input.x, y, input.width}, row,
                              sfu_valid_plane(channels));
        if (worker->is_double)
            strip->has_non_finite |= worker->tile.kernels->mark_non_finite(
                row, worker->tile.stride, channels, BRIGHTEST_DOUBLE, input.width);
    }
}

/* ---- The structure tensor ---- */

static char *tensor_at(const struct worker *worker, int32_t x, int32_t y, int plane) {
    int32_t radius = worker->smoothing;
    ptrdiff_t row = (ptrdiff_t)(y - worker->tile.rect.y + radius) * SFU_TENSOR_PLANES + plane;
    return worker->tensor +
           (row * worker->tile.stride + x - worker->tile.rect.x + radius) * worker->tile.real_size;
}

/* Outside the image, the tensor is that of the nearest pixel. */
static void find_tensor(const struct worker *worker) {
    const sfu_format *format = worker->format;
    sfu_rect rect = worker->tile.rect;
    int32_t radius = worker->smoothing;
    int32_t left = rect.x - radius, right = rect.x + rect.width + radius;
    int32_t first = SFU_MAX(left, 0), end = SFU_MIN(right, format->size.width);
    ptrdiff_t size = worker->tile.real_size;
    for (int32_t y = rect.y - radius; y < rect.y + rect.height + radius; y++) {
        const char *row =
            sfu_sector_row(&worker->tile, SFU_CLAMP(y, 0, format->size.height - 1), 0);
        worker->tile.kernels->find_tensor(
            row + (first - worker->tile.input.x) * size, format->colours, worker->tile.stride,
            worker->tile.row_stride, tensor_at(worker, first, y, 0), end - first);
        for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
            for (int32_t x = left; x < first; x++)
                memcpy(tensor_at(worker, x, y, plane), tensor_at(worker, first, y, plane), size);
            for (int32_t x = end; x < right; x++)
                memcpy(tensor_at(worker, x, y, plane), tensor_at(worker, end - 1, y, plane), size);
        }
    }
}

/* Smooths the strip that starts in row y: first down the columns, and then along the strip. */
static void smooth_tensor(const struct worker *worker, int32_t y, char *smoothed) {
    const sfu_sector_rows_kernels *kernels = worker->tile.kernels;
    int32_t radius = worker->smoothing, height = worker->tile.strip_height;
    const double *weights = worker->weights + radius;
    int32_t width = worker->tile.rect.width + 2 * radius;
    const void *rows[SFU_TALLEST_STRIP];
    for (int32_t i = 0; i < height; i++)
        rows[i] = worker->spare + i * worker->tile.stride * worker->tile.real_size;
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
        for (int32_t i = 0; i < height; i++)
            kernels->smooth(tensor_at(worker, worker->tile.rect.x - radius, y + i, plane),
                            SFU_TENSOR_PLANES * worker->tile.stride, weights, radius,
                            worker->spare + i * worker->tile.stride * worker->tile.real_size,
                            width);
        kernels->to_strip(rows, 0, worker->half_smoothed, width);
        kernels->smooth(worker->half_smoothed + (ptrdiff_t)radius * SFU_STRIP_COLUMN_BYTES, height,
                        weights, radius, smoothed + plane * worker->tile.strip_bytes,
                        worker->tile.rect.width * height);
    }
}

/* ---- Running ---- */

/* Writes the part of the strip that starts in row y that lies within `wanted`. */
static void write_strip(const struct worker *worker, const char *result, int32_t y,
                        sfu_rect wanted) {
    const sfu_sector_tile *tile = &worker->tile;
    result += (size_t)(wanted.x - tile->rect.x) * SFU_STRIP_COLUMN_BYTES;
    for (int c = 0; c < worker->format->channels; c++)
        tile->kernels->from_strip(result + c * tile->strip_bytes,
                                  worker->spare + c * tile->stride * tile->real_size,
                                  tile->row_stride, wanted.width);
    int32_t end = SFU_MIN(y + tile->strip_height, wanted.y + wanted.height);
    for (int32_t row = SFU_MAX(y, wanted.y); row < end; row++)
        sfu_write_pixel_row(&worker->pixels[worker->is_double],
                            (sfu_span){wanted.x, row, wanted.width},
                            worker->spare + (row - y) * tile->row_stride * tile->real_size);
}

static bool skips_pixels(const struct worker *worker) {
    return worker->is_double && worker->format->skip_nan;
}

static void blend_pixels(struct worker *worker, sfu_sector_strip *strip, int32_t y) {
    sfu_size size = worker->format->size;
    sfu_rect rect = worker->tile.rect;
    int32_t reach = sfu_sector_reach(worker->sector), bottom = y + worker->tile.strip_height;
    bool has_all_rows = !skips_pixels(worker) && y >= reach && bottom + reach <= size.height;
    strip->first_complete = reach - rect.x;
    strip->end_complete = has_all_rows ? size.width - reach - rect.x : 0;
    strip->pixels = sfu_make_tap_strips(&worker->pixel_strips, strip, y);
    sfu_sectors_kernels_for(worker->job->cpu->isa, worker->is_double)
        ->blend(strip, worker->result, rect.width);
}

static void blend_blocks(const struct worker *worker, sfu_sector_strip *strip, int32_t y) {
    const sfu_sector_tile *tile = &worker->tile;
    sfu_rect rect = tile->rect, input = tile->input;
    char *next = worker->own_pixels;
    for (int32_t top = y; top < y + worker->band_height; top += tile->strip_height)
        for (int plane = 0; plane <= sfu_valid_plane(strip->channels);
             plane++, next += tile->strip_bytes)
            sfu_make_strip(tile, (sfu_span){rect.x, top, rect.width}, plane, next);
    strip->pixels.planes = worker->own_pixels;
    sfu_sector_blocks_kernels_for(worker->job->cpu->isa, worker->is_double)
        ->blend(strip, &worker->pyramid, (sfu_point){rect.x - input.x, y - input.y}, worker->result,
                rect.width);
}

static void run_band(struct worker *worker, sfu_sector_strip *strip, int32_t y, sfu_rect wanted) {
    int32_t height = worker->tile.strip_height, strips = worker->band_height / height;
    size_t bytes = worker->tile.strip_bytes;
    for (int32_t i = 0; worker->sector->anisotropic && i < strips; i++)
        smooth_tensor(worker, y + i * height, worker->smoothed + bytes * SFU_TENSOR_PLANES * i);
    if (worker->sector->by_blocks)
        blend_blocks(worker, strip, y);
    else
        blend_pixels(worker, strip, y);
    for (int32_t i = 0; i < strips; i++)
        write_strip(worker, worker->result + bytes * strip->channels * i, y + i * height, wanted);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_format *format = worker->format;
    set_rect(worker, tile->rect);
    if (format->type == SFU_F64 || !read_tile(worker, false))
        read_tile(worker, true);
    if (worker->sector->anisotropic)
        find_tensor(worker);

    sfu_sector_strip strip = {.sector = worker->sector,
                              .white = format->white,
                              .stride =
                                  (ptrdiff_t)worker->tile.strip_bytes / worker->tile.real_size,
                              .channels = format->channels,
                              .tensor = worker->smoothed,
                              .taps = worker->taps,
                              .moments = worker->moments};
    strip.has_energy = !worker->is_double && allows_flat_windows(format, worker->sector);
    mark_pixels(worker, &strip);
    worker->tile.has_gaps =
        skips_pixels(worker) || !sfu_rect_contains(sfu_image_rect(format), worker->tile.input);
    if (worker->sector->by_blocks)
        sfu_pyramid_build(&worker->pyramid, &worker->tile, &strip);
    else
        sfu_strip_maker_start(&worker->pixel_strips);

    int32_t reach = sfu_sector_reach(worker->sector);
    int32_t taps = worker->sector->by_blocks ? SFU_BUSY_WINDOW_TAPS : 4 * reach * reach;
    int64_t work = (int64_t)16 * taps * format->channels;
    sfu_tile padded = *tile;
    padded.rect.y = worker->tile.rect.y;
    padded.rect.height += tile->rect.y - padded.rect.y;
    sfu_sweep sweep =
        sfu_sweep_start(worker->job, &padded, (sfu_halo){0}, worker->band_height, work);
    while (sfu_sweep_next(&sweep))
        run_band(worker, &strip, sweep.output.y, tile->rect);
}

/* Tiles grow with the smoothing and with the blocks, whose work on the halo would otherwise
 * outweigh the rest. */
static sfu_size tile_size(const sfu_sector *sector) {
    int32_t least = sfu_gaussian_radius(sector->uniformity) + 1;
    if (sector->by_blocks)
        least = SFU_MAX(least, SFU_MIN(4 * sector->radius, LARGE_TILE));
    int32_t side = (int32_t)sfu_round_up(least, TILE_HEIGHT);
    return (sfu_size){SFU_MAX(side, TILE_WIDTH), side};
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    const sfu_sector *sector = &operation->window.sector;
    prepared->grain = tile_size(sector);
    snprintf(prepared->method, sizeof prepared->method, "eight sectors of %s of radius %d%s",
             sector->anisotropic ? "an ellipse" : "a disc", sector->radius,
             sector->by_blocks ? ", by blocks" : "");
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
