/* The sector operation. A tile is read whole, with its halo, and then blended band by band. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/kuwahara/pixel_rows.h"
#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/kuwahara/sectors_tensor_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* Rows are worked on in multiples of the most lanes that a vector can have. */
enum { STEP = SFU_MAX_VECTOR_BYTES / sizeof(float), TILE_WIDTH = 128, TILE_HEIGHT = 64 };

/* The rows in a band of floats. */
enum { TALLEST_BAND = SFU_BAND_COLUMN_BYTES / sizeof(float) };

/* The error that is allowed does not grow with the samples, so brighter tiles need doubles. */
#define BRIGHTEST_SINGLE 8.0

/* Squares of larger samples could overflow, so they count as infinite. */
#define BRIGHTEST_DOUBLE 1e140

/* With very many channels and a wide halo, fewer threads work. */
#define MAX_SCRATCH ((size_t)1 << 30)

typedef struct smoothing {
    int32_t radius;
    double weights[]; /* 2 * radius + 1 */
} smoothing;

typedef struct worker {
    const sfu_cpu_job *job;
    const smoothing *smoothing;
    sfu_paint paints[2]; /* for floats and for doubles, where the type can need them */

    /* A row of `planes` holds the channels, the spoilt pixels and the present ones. */
    ptrdiff_t stride, row_stride;
    char *planes, *tensor;
    char *spare; /* as many rows as a band has */

    /* One band starts in each row. It holds the channels, their squares or the spoilt pixels, and
     * the present ones. */
    size_t band_bytes; /* of one plane */
    int band_planes;
    char *bands, *result, *half_smoothed, *smoothed;
    void *taps, *moments;

    /* The tile in hand, grown to whole steps and bands, and that with its halo. */
    sfu_rect rect, held;
    const sfu_paint *paint;
    ptrdiff_t real_size;
    int32_t band_height;
} worker;

/* Summing squares as they are takes half the work of summing differences, but floats then lose a
 * deviation below a tenth of a level, and calm windows take a shortcut. More sharpness, or the sRGB
 * curve, would magnify the errors of both. */
static bool can_sum_squares(const sfu_cpu_job *job) {
    const sfu_operation *operation = job->operation;
    return job->job->destination.image.type == SFU_U8 && operation->format.type == SFU_U8 &&
           !operation->format.linear && operation->window.sector.sharpness <= 8 &&
           operation->format.channels <= SFU_MOST_SQUARED_CHANNELS;
}

/* No offset beyond the image's size meets a pixel. */
static sfu_point useful_reach(const sfu_operation *operation) {
    int32_t reach = sfu_sector_reach(&operation->window.sector);
    return (sfu_point){SFU_MIN(reach, operation->format.size.width - 1),
                       SFU_MIN(reach, operation->format.size.height - 1)};
}

static sfu_rect grown(sfu_rect rect) {
    return (sfu_rect){rect.x, rect.y, (int32_t)sfu_round_up(rect.width, STEP),
                      (int32_t)sfu_round_up(rect.height, TALLEST_BAND)};
}

static sfu_rect with_halo(const sfu_operation *operation, sfu_rect rect) {
    int32_t halo = operation->window.halo.left;
    return (sfu_rect){rect.x - halo, rect.y - halo,
                      (int32_t)sfu_round_up(rect.width + 2 * halo, STEP), rect.height + 2 * halo};
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *self = memory;
    const sfu_operation *operation = job->operation;
    self->job = job;
    self->smoothing = job->state;
    sfu_rect rect = grown((sfu_rect){0, 0, largest.width, largest.height});
    sfu_rect held = with_halo(operation, rect);
    bool is_float = sfu_types[operation->format.type].is_float;
    if (operation->format.type != SFU_F64)
        sfu_paint_set_up(&self->paints[0], job, false, held.width, arena);
    if (is_float)
        sfu_paint_set_up(&self->paints[1], job, true, held.width, arena);

    self->stride = (ptrdiff_t)sfu_round_up(held.width + 4 * STEP, 2 * STEP) | 2 * STEP;
    self->row_stride = self->stride * (operation->format.channels + 2);
    size_t plane = self->stride * (is_float ? sizeof(double) : sizeof(float));
    self->planes = sfu_arena_take(arena, plane * (operation->format.channels + 2) * held.height);
    self->spare = sfu_arena_take(arena, plane * (operation->format.channels + 2) * TALLEST_BAND);

    self->band_bytes = sfu_row_pitch((size_t)held.width * SFU_BAND_COLUMN_BYTES);
    self->band_planes =
        operation->format.channels + (can_sum_squares(job) ? operation->format.channels : 0) + 2;
    size_t bands = rect.height + 2 * useful_reach(operation).y;
    self->bands = sfu_arena_take(arena, self->band_bytes * self->band_planes * bands);
    self->result = sfu_arena_take(arena, self->band_bytes * operation->format.channels);
    self->taps = sfu_arena_take(arena, SFU_TAP_BYTES);
    self->moments =
        sfu_arena_take(arena, SFU_MOMENT_BYTES(operation->format.channels + 1, rect.width));
    if (operation->window.sector.anisotropic) {
        size_t rows = rect.height + 2 * self->smoothing->radius;
        self->tensor = sfu_arena_take(arena, plane * SFU_TENSOR_PLANES * rows);
        self->half_smoothed = sfu_arena_take(arena, self->band_bytes);
        self->smoothed = sfu_arena_take(arena, self->band_bytes * SFU_TENSOR_PLANES);
    }
}

/* ---- Reading a tile ---- */

static char *sample_at(const worker *self, int32_t x, int32_t y, int plane) {
    ptrdiff_t index = (y - self->held.y) * self->row_stride + plane * self->stride;
    return self->planes + (index + x - self->held.x) * self->real_size;
}

static sfu_span held_span(const worker *self, int32_t y) {
    return (sfu_span){self->held.x, y, self->held.width};
}

/* Gives up, and returns false, at the first row that single precision will not do for. */
static bool read_tile(worker *self, bool is_double) {
    const sfu_operation *operation = self->job->operation;
    self->paint = &self->paints[is_double];
    self->real_size = (ptrdiff_t)self->paint->pixels.real_size;
    self->band_height = (int32_t)(SFU_BAND_COLUMN_BYTES / self->real_size);
    for (int32_t y = self->held.y; y < self->held.y + self->held.height; y++) {
        sfu_paint_read(self->paint, held_span(self, y), sample_at(self, self->held.x, y, 0),
                       self->stride);
        for (int c = 0;
             !is_double && operation->format.type == SFU_F32 && c < operation->format.channels; c++)
            if (!self->paint->kernels->all_within(sample_at(self, self->held.x, y, c),
                                                  BRIGHTEST_SINGLE, self->held.width))
                return false;
    }
    return true;
}

/* Fills in the planes after the channels, and returns whether any pixel is spoilt. */
static bool mark_tile(const worker *self) {
    int channels = self->job->operation->format.channels;
    bool any_spoilt = false;
    for (int32_t y = self->held.y; y < self->held.y + self->held.height; y++) {
        char *row = sample_at(self, self->held.x, y, 0);
        sfu_paint_mark(self->paint, held_span(self, y), row, self->stride,
                       sample_at(self, self->held.x, y, channels + 1));
        if (self->paint->pixels.is_double)
            any_spoilt |= self->paint->kernels->mark_spoilt(row, self->stride, channels,
                                                            BRIGHTEST_DOUBLE, self->held.width);
    }
    return any_spoilt;
}

/* ---- Bands ---- */

static const sfu_bands_kernels *bands_kernels(const worker *self) {
    return sfu_bands_kernels_for(self->job->cpu->isa, self->paint->pixels.is_double);
}

static char *band_at(const worker *self, int32_t x, int32_t y, int plane) {
    ptrdiff_t row = y - self->rect.y + useful_reach(self->job->operation).y;
    return self->bands + (row * self->band_planes + plane) * self->band_bytes +
           (ptrdiff_t)(x - self->held.x) * SFU_BAND_COLUMN_BYTES;
}

static void stack_plane(const worker *self, int32_t y, int from, int to) {
    bands_kernels(self)->stack(sample_at(self, self->held.x, y, from), self->row_stride,
                               band_at(self, self->held.x, y, to), self->held.width);
}

static void stack_band(const worker *self, const sfu_sector_band *band, int32_t y, bool has_gaps) {
    int32_t x = self->held.x;
    if (band->has_squares)
        bands_kernels(self)->stack_with_squares(
            sample_at(self, x, y, 0), self->stride, self->row_stride, band->channels,
            band_at(self, x, y, 0), band->stride, self->held.width);
    else
        for (int c = 0; c < band->channels + band->has_spoilt; c++)
            stack_plane(self, y, c, c);
    if (has_gaps)
        stack_plane(self, y, band->channels + 1, self->band_planes - 1);
}

static void write_band(const worker *self, sfu_rect rect, int32_t y) {
    for (int c = 0; c < self->job->operation->format.channels; c++)
        bands_kernels(self)->unstack(self->result + c * self->band_bytes,
                                     self->spare + c * self->stride * self->real_size,
                                     self->row_stride, rect.width);
    for (int32_t i = 0; i < SFU_MIN(self->band_height, rect.y + rect.height - y); i++)
        sfu_paint_write(self->paint, (sfu_span){rect.x, y + i, rect.width},
                        self->spare + i * self->row_stride * self->real_size, self->stride);
}

/* ---- The structure tensor ---- */

static const sfu_tensor_kernels *tensor_kernels(const worker *self) {
    return sfu_tensor_kernels_for(self->job->cpu->isa, self->paint->pixels.is_double);
}

static char *tensor_at(const worker *self, int32_t x, int32_t y, int plane) {
    int32_t radius = self->smoothing->radius;
    ptrdiff_t row = (ptrdiff_t)(y - self->rect.y + radius) * SFU_TENSOR_PLANES + plane;
    return self->tensor + (row * self->stride + x - self->rect.x + radius) * self->real_size;
}

/* Outside the image, it is the tensor that repeats the nearest pixel's. */
static void find_tensor(const worker *self) {
    const sfu_operation *operation = self->job->operation;
    int32_t radius = self->smoothing->radius;
    int32_t left = self->rect.x - radius, right = self->rect.x + self->rect.width + radius;
    int32_t first = SFU_MAX(left, 0), end = SFU_MIN(right, operation->format.size.width);
    for (int32_t y = self->rect.y - radius; y < self->rect.y + self->rect.height + radius; y++) {
        const char *colours =
            sample_at(self, first, SFU_CLAMP(y, 0, operation->format.size.height - 1), 0);
        tensor_kernels(self)->from_colours(colours, operation->format.colours, self->stride,
                                           self->row_stride, tensor_at(self, first, y, 0),
                                           end - first);
        for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
            for (int32_t x = left; x < first; x++)
                memcpy(tensor_at(self, x, y, plane), tensor_at(self, first, y, plane),
                       self->real_size);
            for (int32_t x = end; x < right; x++)
                memcpy(tensor_at(self, x, y, plane), tensor_at(self, end - 1, y, plane),
                       self->real_size);
        }
    }
}

static void smooth_tensor(const worker *self, int32_t y) {
    const sfu_tensor_kernels *kernels = tensor_kernels(self);
    int32_t radius = self->smoothing->radius;
    const double *weights = self->smoothing->weights + radius;
    int32_t width = self->rect.width + 2 * radius;
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
        for (int32_t i = 0; i < self->band_height; i++)
            kernels->smooth(tensor_at(self, self->rect.x - radius, y + i, plane),
                            SFU_TENSOR_PLANES * self->stride, weights, radius,
                            self->spare + i * self->stride * self->real_size, width);
        bands_kernels(self)->stack(self->spare, self->stride, self->half_smoothed, width);
        kernels->smooth(self->half_smoothed + (ptrdiff_t)radius * SFU_BAND_COLUMN_BYTES,
                        self->band_height, weights, radius,
                        self->smoothed + plane * self->band_bytes,
                        self->rect.width * self->band_height);
    }
}

/* ---- Running ---- */

static void run_tile(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    const sfu_operation *operation = self->job->operation;
    self->rect = grown(tile->rect);
    self->held = with_halo(operation, self->rect);
    bool is_double = operation->format.type == SFU_F64 || !read_tile(self, false);
    if (is_double)
        read_tile(self, true);
    if (operation->window.sector.anisotropic)
        find_tensor(self);

    int32_t reach = sfu_sector_reach(&operation->window.sector), x = self->rect.x;
    sfu_size size = operation->format.size;
    ptrdiff_t stride = (ptrdiff_t)self->band_bytes / self->real_size;
    sfu_sector_band band = {.sector = &operation->window.sector,
                            .full_scale = operation->format.white,
                            .reach = useful_reach(operation),
                            .stride = stride,
                            .row_stride = stride * self->band_planes,
                            .channels = operation->format.channels,
                            .has_spoilt = mark_tile(self),
                            .has_squares = can_sum_squares(self->job),
                            .first_whole = reach - x,
                            .tensor = self->smoothed,
                            .taps = self->taps,
                            .moments = self->moments};
    bool skips = is_double && operation->format.skip_nan;
    sfu_rect inside = sfu_rect_intersect(self->held, (sfu_rect){0, 0, size.width, size.height});
    bool has_gaps = skips || inside.width < self->held.width || inside.height < self->held.height;
    int32_t stacked = self->rect.y - band.reach.y;
    for (int32_t y = self->rect.y; y < self->rect.y + tile->rect.height; y += self->band_height) {
        if (sfu_worker_is_cancelled(tile->thread))
            return;
        while (stacked <= y + band.reach.y)
            stack_band(self, &band, stacked++, has_gaps);
        if (operation->window.sector.anisotropic)
            smooth_tensor(self, y);
        bool is_whole = !skips && y >= reach && y + self->band_height + reach <= size.height;
        band.end_whole = is_whole ? size.width - reach - x : 0;
        band.planes = band_at(self, x, y, 0);
        band.present = band_at(self, x, y, self->band_planes - 1);
        sfu_sectors_kernels_for(self->job->cpu->isa, is_double)
            ->blend(&band, self->result, self->rect.width);
        write_band(self, tile->rect, y);
    }
}

/* Tiles grow with the smoothing, whose work on the halo would otherwise outweigh the rest. */
static sfu_size tile_size(const smoothing *smooth) {
    int32_t side = (int32_t)sfu_round_up(smooth->radius + 1, TILE_HEIGHT);
    return (sfu_size){SFU_MAX(side, TILE_WIDTH), side};
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_sector *sector = &operation->window.sector;
    int32_t radius = sfu_gaussian_radius(sector->uniformity);
    smoothing *smooth = malloc(sizeof *smooth + (2 * radius + 1) * sizeof(double));
    if (!smooth)
        return SFU_NO_MEMORY(error);
    smooth->radius = radius;
    sfu_gaussian_weights(sector->uniformity, smooth->weights);
    prepared->state = smooth;
    prepared->grain = tile_size(smooth);
    snprintf(prepared->method, sizeof prepared->method, "eight sectors of %s of radius %d",
             sector->anisotropic ? "an ellipse" : "a disc", sector->radius);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = tile_size(job->state),
                         .max_scratch = MAX_SCRATCH,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_sector = {
    .name = "sector",
    .kind = SFU_WINDOW_SECTOR,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .prepare = prepare,
    .run = run,
};
