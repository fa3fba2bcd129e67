/* A narrow Gaussian of 8-bit samples, in 16-bit fixed point: twice the lanes of floats, and one
 * product for each pair of weights. It stays within a third of a level before rounding.
 *
 * A blur that is wide enough is "halved": only the image's even rows are made, with a little less
 * blur down the columns, and a binomial filter adds the rest as it fills in all rows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cpu/kernels/fixed.h"
#include "cpu/method.h"
#include "cpu/sum/bytes.h"
#include "cpu/sum/ring.h"

/* Outer weights that add up to less move no result by a tenth of a level, and are left out. */
#define NEGLIGIBLE_WEIGHT 3e-4

/* Beyond this, sharpening would show the fixed point's noise, which grows with the radius. */
#define MOST_AMOUNT 4
#define MOST_AMOUNT_TIMES_RADIUS 24

/* From here on, halving moves no result by a fifth of a level; and from the second, which serves
 * for sharpening, by no more than leaving out those weights does. */
#define LEAST_HALVED_SIGMA 2.4
#define LEAST_HALVED_SHARPEN_SIGMA 3.0

#define ROW_SAMPLES 4096

/* The binomial filter of order 8: its taps that fall on even rows, from an even and an odd one. */
enum { BINOMIAL_RADIUS = 4, BINOMIAL_VARIANCE = 2, EVEN_ROWS = BINOMIAL_RADIUS + 1 };
static const sfu_fixed_weights binomial[2] = {{5, {1 << 9, 28 << 9, 35 << 9}},
                                              {4, {8 << 9, 56 << 9}}};

typedef struct recipe {
    sfu_fixed_weights across, down;
    bool is_halved;
} recipe;

/* Rounds the running total, so that the weights sum to exactly 1. */
static sfu_fixed_weights quantise(const double *weights, int32_t radius) {
    double left = weights[radius];
    for (int32_t k = 0; k < radius; k++)
        left += 2 * weights[k];
    for (double least = left - NEGLIGIBLE_WEIGHT; radius > 0 && left - 2 * weights[0] > least;
         radius--)
        left -= 2 * *weights++;
    sfu_fixed_weights fixed = {.taps = 2 * radius + 1};
    double total = 0;
    long given = 0;
    for (int32_t k = 0; k <= radius; k++) {
        total += weights[k] / left;
        long due = k < radius ? lround(total * 65536) : 32768;
        fixed.weights[k] = (uint16_t)(due - given);
        given = due;
    }
    return fixed;
}

/* What makes a Gaussian together with the binomial filter. That has a fourth cumulant of -1, which
 * the first term of the Edgeworth series cancels. */
static sfu_fixed_weights before_binomial(double sigma) {
    double variance = sigma * sigma - BINOMIAL_VARIANCE, weights[2 * SFU_MAX_FIXED_RADIUS + 1];
    int32_t radius = sfu_gaussian_radius(sqrt(variance));
    sfu_gaussian_weights(sqrt(variance), weights);
    for (int32_t k = 0; k <= radius; k++) {
        double square = (radius - k) * (radius - k) / variance;
        weights[k] *= 1 + (square * square - 6 * square + 3) / (24 * variance * variance);
    }
    return quantise(weights, radius);
}

typedef struct blurrer {
    const sfu_fixed_kernels *kernels;
    const recipe *recipe;
    sfu_planes planes;
    sfu_byte_writer writer;
    int32_t left; /* of the tile */
    sfu_ring source;
    uint16_t *columns[SFU_GROUP]; /* one row, blurred down */
    sfu_ring even_rows;           /* blurred both ways, if halved */
} blurrer;

static void list_shifted(const blurrer *own, int plane, int32_t x, const uint16_t *rows[]) {
    for (int32_t i = 0; i < own->recipe->across.taps; i++)
        rows[i] = own->columns[plane] + (x - own->left + i) * own->planes.step;
}

/* The last pass: across, or between the even rows. */
static void finish(void *user, int plane, sfu_span part, bool bytes, void *to) {
    const blurrer *own = user;
    const sfu_fixed_weights *weights = &own->recipe->across;
    const uint16_t *rows[SFU_MAX_FIXED_TAPS];
    if (own->recipe->is_halved) {
        weights = &binomial[part.y & 1];
        for (int32_t i = 0; i < weights->taps; i++)
            rows[i] = sfu_ring_rows(&own->even_rows, plane)[i + (part.y & 1)] +
                      (part.x - own->left) * own->planes.step;
    } else {
        list_shifted(own, plane, part.x, rows);
    }
    sfu_ahead ahead = {0};
    if (!own->recipe->is_halved)
        sfu_look_ahead(&ahead, &own->planes.pixels.job->job->destination, part.x, part.y + 1,
                       own->planes.colours, plane);
    own->kernels->fold[bytes ? SFU_FOLD_BYTES : SFU_FOLD_FLOATS](
        to, rows, weights, sfu_row_samples(part, own->planes.colours), &ahead);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    blurrer *own = worker;
    own->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    own->recipe = job->state;
    sfu_planes_set_up(&own->planes, job, false, true, largest.width, arena);
    own->writer = (sfu_byte_writer){.planes = &own->planes, .make = finish, .user = own};
    sfu_byte_writer_set_up(&own->writer, largest.width, arena);
    int32_t padded = largest.width + own->recipe->across.taps - 1;
    sfu_ring_set_up(&own->source, own->planes.colours, own->recipe->down.taps, padded, arena);
    for (int p = 0; p < own->planes.count; p++)
        own->columns[p] =
            sfu_arena_take(arena, (size_t)padded * (size_t)own->planes.step * sizeof(uint16_t));
    if (own->recipe->is_halved)
        sfu_ring_set_up(&own->even_rows, own->planes.colours, EVEN_ROWS, largest.width, arena);
}

/* `newest` is the last row that entered. */
static void blur_down(const blurrer *own, sfu_span newest) {
    for (int p = 0; p < own->planes.count; p++) {
        sfu_ahead ahead = {0};
        for (int32_t i = 1; i <= 1 + own->recipe->is_halved; i++)
            sfu_look_ahead(&ahead, &own->planes.pixels.job->job->source, newest.x, newest.y + i,
                           own->planes.colours, p);
        own->kernels->fold[SFU_FOLD_WORDS](
            own->columns[p], (const uint16_t *const *)sfu_ring_rows(&own->source, p),
            &own->recipe->down, sfu_row_samples(newest, own->planes.colours), &ahead);
    }
}

/* Makes the last even row that the output `next`, and the one below, need. */
static void add_even_row(blurrer *own, sfu_span next) {
    for (int p = 0; p < own->planes.count; p++) {
        const uint16_t *rows[SFU_MAX_FIXED_TAPS];
        list_shifted(own, p, next.x, rows);
        sfu_ahead ahead = {0};
        for (int32_t i = 0; i < 2; i++)
            sfu_look_ahead(&ahead, &own->planes.pixels.job->job->destination, next.x, next.y + i,
                           own->planes.colours, p);
        own->kernels->fold[SFU_FOLD_WORDS](sfu_ring_rows(&own->even_rows, p)[0], rows,
                                           &own->recipe->across,
                                           sfu_row_samples(next, own->planes.colours), &ahead);
    }
    sfu_ring_turn(&own->even_rows);
}

/* How far down the columns an output reaches. */
static int32_t reach_of(const recipe *how) {
    return how->down.taps / 2 + how->is_halved * BINOMIAL_RADIUS;
}

static void blur_tile(void *worker, const sfu_tile *tile) {
    blurrer *own = worker;
    const recipe *how = own->recipe;
    sfu_rect rect = tile->rect;
    int32_t reach = reach_of(how), margin = how->across.taps / 2;
    int32_t filled = rect.y - how->is_halved * 2 * BINOMIAL_RADIUS;
    own->left = rect.x;
    sfu_planes_select(&own->planes, tile->part);
    for (int32_t y = rect.y - 2 * reach; y < rect.y + rect.height; y++) {
        sfu_span input = {rect.x - margin, y + reach, rect.width + 2 * margin};
        sfu_span output = {rect.x, y, rect.width};
        sfu_ring_enter(&own->source, own->planes.pixels.job, input, own->planes.colours,
                       own->kernels->to_fixed);
        if (y >= filled && !(how->is_halved && y & 1)) {
            blur_down(own, input);
            if (how->is_halved)
                add_even_row(own, output);
        }
        if (y >= rect.y)
            sfu_write_bytes(&own->writer, output);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = 2 * reach_of(job->state) + 1;
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, SFU_MAX(rows, 32)),
                         .exact = true,
                         .parts = sfu_planes_parts(job->operation),
                         .worker_size = sizeof(blurrer),
                         .set_up = set_up,
                         .run = blur_tile};
    return sfu_run_tiles(job, &tiling, error);
}

static sfu_status prepare_recipe(bool is_halved, sfu_operation *operation, sfu_prepared *prepared,
                                 sfu_error *error) {
    const sfu_kernel *kernel = &operation->sum.kernels[0];
    recipe *own = malloc(sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    *own = (recipe){quantise(kernel->row, kernel->anchor.x),
                    is_halved ? before_binomial(operation->sum.sigma_y)
                              : quantise(kernel->column, kernel->anchor.y),
                    is_halved};
    operation->halo.top = operation->halo.bottom = SFU_MAX(operation->halo.top, reach_of(own));
    *prepared = (sfu_prepared){.state = own, .grain = {1, 1 + is_halved}};
    snprintf(prepared->method, sizeof prepared->method, "%s, %dx%d weights, 16 bits",
             is_halved ? "resample, by 1x2" : "direct, separable", own->across.taps,
             own->down.taps);
    return SFU_OK;
}

/* In cycles for each vector of words. */
static double cost_of(double rows_made, double last_pass, const sfu_operation *operation,
                      sfu_isa isa) {
    double made = 2.5 * (operation->halo.left + operation->halo.top);
    return (rows_made * made + last_pass) * 2 / sfu_isa_vector_bytes(isa);
}

/* ---- Every row ---- */

/* Renormalizing an image smaller than the radius would magnify the error more than four times. */
static const char *objection(const sfu_operation *operation) {
    sfu_halo halo = operation->halo;
    int32_t radius = SFU_MAX(halo.left, halo.top);
    bool applies = operation->sum.is_gaussian && operation->out_type == SFU_U8 &&
                   sfu_planes_are_plain(operation) && !operation->linear &&
                   operation->sum.amount <= MOST_AMOUNT &&
                   operation->sum.amount * radius <= MOST_AMOUNT_TIMES_RADIUS &&
                   radius <= SFU_MAX_FIXED_RADIUS && operation->size.width > halo.left &&
                   operation->size.height > halo.top;
    return applies ? NULL : "fixed point is for narrow Gaussians of plain 8-bit samples";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return cost_of(1, 0, operation, isa);
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    (void)cpu;
    return prepare_recipe(false, operation, prepared, error);
}

const sfu_cpu_method sfu_method_fixed = {
    SFU_OP_SUM, SFU_METHOD_SEPARABLE, objection, cost, prepare, NULL, run};

/* ---- Halved ---- */

static const char *halved_objection(const sfu_operation *operation) {
    double least = operation->sum.unsharp ? LEAST_HALVED_SHARPEN_SIGMA : LEAST_HALVED_SIGMA;
    return operation->sum.sigma_y < least ? "the blur is too narrow to leave out rows"
                                          : objection(operation);
}

static double halved_cost(const sfu_operation *operation, sfu_isa isa) {
    return cost_of(0.5, 6, operation, isa);
}

static sfu_status prepare_halved(const sfu_cpu *cpu, sfu_operation *operation,
                                 sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_recipe(true, operation, prepared, error);
}

const sfu_cpu_method sfu_method_halved = {
    SFU_OP_SUM, SFU_METHOD_RESAMPLE, halved_objection, halved_cost, prepare_halved, NULL, run};
