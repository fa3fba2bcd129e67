/* A narrow Gaussian of 8-bit samples, in 16-bit fixed point: twice the lanes of floats, and one
 * product for each pair of weights. It stays within a third of a level before rounding. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/kernels/gaussian.h"
#include "cpu/method.h"
#include "cpu/sum/bytes.h"

/* Outer weights that add up to less move no result by a tenth of a level, and are left out. */
#define NEGLIGIBLE_WEIGHT 3e-4

/* Beyond this, sharpening would show the fixed point's noise. */
#define MOST_AMOUNT 4

#define RING_ROWS (2 * SFU_MAX_FIXED_RADIUS + 1)
#define ROW_SAMPLES 4096

typedef struct axes {
    sfu_fixed_weights across, down;
} axes;

/* Rounds the running total, so that the weights sum to exactly 1. */
static sfu_fixed_weights quantise(const double *weights, int32_t radius) {
    double dropped = 0;
    for (; radius > 0 && dropped + 2 * weights[0] < NEGLIGIBLE_WEIGHT; radius--)
        dropped += 2 * *weights++;
    sfu_fixed_weights fixed = {.radius = radius};
    double total = 0;
    long given = 0;
    for (int32_t k = 0; k <= radius; k++) {
        total += weights[k] / (1 - dropped);
        long due = k < radius ? lround(total * 65536) : 32768;
        fixed.weights[k] = (uint16_t)(due - given);
        given = due;
    }
    return fixed;
}

typedef struct blurrer {
    const sfu_gaussian_kernels *kernels;
    const axes *axes;
    sfu_planes planes;
    sfu_byte_writer writer;
    int32_t left; /* of the tile */
    void *stored[SFU_GROUP];
    uint16_t *fixed;
    uint16_t *ring[SFU_GROUP][RING_ROWS]; /* rows blurred across, from the oldest */
} blurrer;

static void blur_down(void *user, int plane, sfu_span part, bool bytes, void *to) {
    const blurrer *own = user;
    const sfu_cpu_job *job = own->planes.pixels.job;
    size_t count = sfu_row_samples(part, own->planes.colours);
    const uint16_t *rows[RING_ROWS];
    for (int32_t i = 0; i <= 2 * own->axes->down.radius; i++)
        rows[i] = own->ring[plane][i] + (part.x - own->left) * own->planes.step;
    sfu_ahead ahead = {0};
    sfu_look_ahead(&ahead, &job->job->destination, part.x, part.y + 1, own->planes.colours, plane);
    own->kernels->fold[bytes](bytes ? to : own->fixed, rows, &own->axes->down, count, &ahead);
    if (!bytes)
        sfu_fixed_to_floats(&own->planes, to, own->fixed, count);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    blurrer *own = worker;
    own->kernels = sfu_gaussian_kernels_for(job->cpu->isa);
    own->axes = job->state;
    sfu_planes_set_up(&own->planes, job, false, true, largest.width, arena);
    own->writer = (sfu_byte_writer){.planes = &own->planes, .make = blur_down, .user = own};
    sfu_byte_writer_set_up(&own->writer, largest.width, arena);
    size_t padded = (size_t)(largest.width + 2 * own->axes->across.radius) * own->planes.step;
    own->fixed = sfu_arena_take(arena, padded * sizeof(uint16_t));
    for (int p = 0; p < own->planes.count; p++) {
        own->stored[p] = sfu_arena_take(arena, padded);
        for (int32_t i = 0; i <= 2 * own->axes->down.radius; i++)
            own->ring[p][i] = sfu_arena_take_row(arena, padded * sizeof(uint16_t));
    }
}

static void blur_across(blurrer *own, sfu_span span) {
    const sfu_cpu_job *job = own->planes.pixels.job;
    sfu_channels channels = own->planes.colours;
    int32_t radius = own->axes->across.radius, newest = 2 * own->axes->down.radius;
    sfu_span padded = {span.x - radius, span.y, span.width + 2 * radius};
    const void *stored[SFU_GROUP];
    sfu_read_row(job, &job->job->source, padded, channels, own->stored, stored);
    const uint16_t *shifted[RING_ROWS];
    for (int32_t i = 0; i <= 2 * radius; i++)
        shifted[i] = own->fixed + i * own->planes.step;
    for (int p = 0; p < own->planes.count; p++) {
        uint16_t **ring = own->ring[p], *row = ring[0];
        memmove(ring, ring + 1, (size_t)newest * sizeof *ring);
        ring[newest] = row;
        sfu_ahead ahead = {0};
        sfu_look_ahead(&ahead, &job->job->source, padded.x, span.y + 1, channels, p);
        own->kernels->to_fixed(own->fixed, stored[p], sfu_row_samples(padded, channels));
        own->kernels->fold[false](row, shifted, &own->axes->across, sfu_row_samples(span, channels),
                                  &ahead);
    }
}

static void blur_tile(void *worker, const sfu_tile *tile) {
    blurrer *own = worker;
    sfu_rect rect = tile->rect;
    int32_t radius = own->axes->down.radius;
    own->left = rect.x;
    sfu_planes_select(&own->planes, tile->part);
    for (int32_t y = rect.y - 2 * radius; y < rect.y + rect.height; y++) {
        blur_across(own, (sfu_span){rect.x, y + radius, rect.width});
        if (y >= rect.y)
            sfu_write_bytes(&own->writer, (sfu_span){rect.x, y, rect.width});
    }
}

/* Renormalizing an image smaller than the radius would magnify the error more than four times. */
static const char *objection(const sfu_operation *operation) {
    sfu_halo halo = operation->halo;
    bool applies = operation->sum.is_gaussian && operation->out_type == SFU_U8 &&
                   sfu_planes_are_plain(operation) && !operation->linear &&
                   operation->sum.amount <= MOST_AMOUNT &&
                   SFU_MAX(halo.left, halo.top) <= SFU_MAX_FIXED_RADIUS &&
                   operation->size.width > halo.left && operation->size.height > halo.top;
    return applies ? NULL : "fixed point is for narrow Gaussians of plain 8-bit samples";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return (3.0 * operation->halo.left + 2.0 * operation->halo.top) * 2 / sfu_isa_vector_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->sum.kernels[0];
    axes *own = malloc(sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    *own =
        (axes){quantise(kernel->row, kernel->anchor.x), quantise(kernel->column, kernel->anchor.y)};
    prepared->state = own;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "direct, separable, %dx%d weights, 16 bits",
             kernel->width, kernel->height);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = job->operation->sum.kernels[0].height;
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, SFU_MAX(rows, 32)),
                         .exact = true,
                         .parts = sfu_planes_parts(job->operation),
                         .worker_size = sizeof(blurrer),
                         .set_up = set_up,
                         .run = blur_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_fixed = {
    SFU_OP_SUM, SFU_METHOD_SEPARABLE, objection, cost, prepare, NULL, run};
