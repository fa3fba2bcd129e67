/* The sector operation. A tile is read whole, with its halo, and then blended row by row. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/kernels/real/sectors.h"
#include "cpu/kernels/real/tensor.h"
#include "cpu/kuwahara/paint.h"
#include "cpu/method.h"

/* Rows are worked on in multiples of the most lanes that a vector can have. */
enum { STEP = SFU_MAX_VECTOR_BYTES / sizeof(float), TILE_WIDTH = 128, TILE_HEIGHT = 64 };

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
    char *planes, *result;
    char *tensor, *half_smoothed, *smoothed;
    void *taps, *moments;

    /* The tile in hand, widened to whole steps, and that with its halo. */
    sfu_rect rect, held;
    const sfu_paint *paint;
    ptrdiff_t real_size;
} worker;

static sfu_rect with_halo(const sfu_operation *operation, sfu_rect rect) {
    int32_t halo = operation->halo.left;
    return (sfu_rect){rect.x - halo, rect.y - halo,
                      (int32_t)sfu_round_up(rect.width + 2 * halo, STEP), rect.height + 2 * halo};
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *self = memory;
    const sfu_operation *operation = job->operation;
    self->job = job;
    self->smoothing = job->state;
    int32_t width = (int32_t)sfu_round_up(largest.width, STEP);
    sfu_rect held = with_halo(operation, (sfu_rect){0, 0, width, largest.height});
    bool is_float = sfu_type_is_float(operation->type);
    if (operation->type != SFU_F64)
        sfu_paint_set_up(&self->paints[0], job, false, held.width, arena);
    if (is_float)
        sfu_paint_set_up(&self->paints[1], job, true, held.width, arena);

    self->stride = (ptrdiff_t)sfu_round_up(held.width + 4 * STEP, 2 * STEP) | 2 * STEP;
    self->row_stride = self->stride * (operation->channels + 2);
    size_t plane = self->stride * (is_float ? sizeof(double) : sizeof(float));
    self->planes = sfu_arena_take(arena, plane * (operation->channels + 2) * held.height);
    self->result = sfu_arena_take(arena, plane * operation->channels);
    self->taps = sfu_arena_take(arena, SFU_TAP_BYTES);
    self->moments = sfu_arena_take(arena, SFU_MOMENT_BYTES(operation->channels + 1, width));
    if (operation->sector.anisotropic) {
        size_t rows = largest.height + 2 * self->smoothing->radius;
        self->tensor = sfu_arena_take(arena, plane * SFU_TENSOR_PLANES * rows);
        self->half_smoothed = sfu_arena_take(arena, plane);
        self->smoothed = sfu_arena_take(arena, plane * SFU_TENSOR_PLANES);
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
static bool read_tile(worker *self, bool wide) {
    const sfu_operation *operation = self->job->operation;
    self->paint = &self->paints[wide];
    self->real_size = (ptrdiff_t)self->paint->pixels.real_size;
    for (int32_t y = self->held.y; y < self->held.y + self->held.height; y++) {
        sfu_paint_read(self->paint, held_span(self, y), sample_at(self, self->held.x, y, 0),
                       self->stride);
        for (int c = 0; !wide && operation->type == SFU_F32 && c < operation->channels; c++)
            if (!self->paint->kernels->all_within(sample_at(self, self->held.x, y, c),
                                                  BRIGHTEST_SINGLE, self->held.width))
                return false;
    }
    return true;
}

/* Fills in the planes after the channels, and returns whether any pixel is spoilt. */
static bool mark_tile(const worker *self) {
    int channels = self->job->operation->channels;
    bool any_spoilt = false;
    for (int32_t y = self->held.y; y < self->held.y + self->held.height; y++) {
        char *row = sample_at(self, self->held.x, y, 0);
        sfu_paint_mark(self->paint, held_span(self, y), row, self->stride,
                       sample_at(self, self->held.x, y, channels + 1));
        if (self->paint->pixels.wide)
            any_spoilt |= self->paint->kernels->mark_spoilt(row, self->stride, channels,
                                                            BRIGHTEST_DOUBLE, self->held.width);
    }
    return any_spoilt;
}

/* ---- The structure tensor ---- */

static const sfu_tensor_kernels *tensor_kernels(const worker *self) {
    return sfu_tensor_kernels_for(self->job->cpu->isa, self->paint->pixels.wide);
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
    int32_t first = SFU_MAX(left, 0), end = SFU_MIN(right, operation->size.width);
    for (int32_t y = self->rect.y - radius; y < self->rect.y + self->rect.height + radius; y++) {
        const char *colours =
            sample_at(self, first, SFU_CLAMP(y, 0, operation->size.height - 1), 0);
        tensor_kernels(self)->from_colours(colours, operation->colours, self->stride,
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
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++) {
        kernels->smooth(tensor_at(self, self->rect.x - radius, y, plane),
                        SFU_TENSOR_PLANES * self->stride, weights, radius, self->half_smoothed,
                        self->rect.width + 2 * radius);
        kernels->smooth(self->half_smoothed + radius * self->real_size, 1, weights, radius,
                        self->smoothed + plane * self->stride * self->real_size, self->rect.width);
    }
}

/* ---- Running ---- */

static void run_tile(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    const sfu_operation *operation = self->job->operation;
    self->rect = tile->rect;
    self->rect.width = (int32_t)sfu_round_up(tile->rect.width, STEP);
    self->held = with_halo(operation, self->rect);
    bool wide = operation->type == SFU_F64 || !read_tile(self, false);
    if (wide)
        read_tile(self, true);
    if (operation->sector.anisotropic)
        find_tensor(self);

    int32_t reach = sfu_sector_reach(&operation->sector), x = self->rect.x;
    sfu_size size = operation->size;
    sfu_sector_row row = {
        .sector = &operation->sector,
        .full_scale = sfu_full_scale(operation->type),
        .reach = {SFU_MIN(reach, size.width - 1), SFU_MIN(reach, size.height - 1)},
        .stride = self->stride,
        .row_stride = self->row_stride,
        .channels = operation->channels,
        .has_spoilt = mark_tile(self),
        .first_whole = reach - x,
        .tensor = self->smoothed,
        .taps = self->taps,
        .moments = self->moments};
    for (int32_t y = self->rect.y; y < self->rect.y + self->rect.height; y++) {
        if (y % 4 == 3 && sfu_shift_cancelled(tile->shift))
            return;
        if (operation->sector.anisotropic)
            smooth_tensor(self, y);
        bool has_gaps = y < reach || y >= size.height - reach || (wide && operation->skip_nan);
        row.end_whole = has_gaps ? 0 : size.width - reach - x;
        row.planes = sample_at(self, x, y, 0);
        row.present = sample_at(self, x, y, operation->channels + 1);
        sfu_sectors_kernels_for(self->job->cpu->isa, wide)
            ->blend(&row, self->result, self->rect.width);
        sfu_paint_write(self->paint, (sfu_span){x, y, tile->rect.width}, self->result,
                        self->stride);
    }
}

/* Tiles grow with the smoothing, whose work on the halo would otherwise outweigh the rest. */
static sfu_size tile_size(const smoothing *smooth) {
    int32_t side = (int32_t)sfu_round_up(smooth->radius + 1, TILE_HEIGHT);
    return (sfu_size){SFU_MAX(side, TILE_WIDTH), side};
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    (void)cpu;
    const sfu_sector *sector = &operation->sector;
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

const sfu_cpu_method sfu_method_sector = {.kind = SFU_OP_SECTOR, .prepare = prepare, .run = run};
