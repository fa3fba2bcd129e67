/* A narrow Gaussian of 8-bit samples, in 16-bit fixed point: twice the lanes of floats, and one
 * product for each pair of weights. It stays within a third of a level before rounding.
 *
 * A blur that is wide enough is "halved", once or twice: only the image's even rows are made, with
 * less blur down the columns, and a binomial filter adds the rest as it fills in the others. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cpu/convolve/bytes.h"
#include "cpu/convolve/fixed_simd.h"
#include "cpu/convolve/word_ring.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* Outer weights that add up to less move no result by a tenth of a level, and are left out. */
#define NEGLIGIBLE_WEIGHT 3e-4

/* Beyond this, sharpening would show the fixed point's noise, which grows with the radius. */
#define MOST_AMOUNT 4
#define MOST_AMOUNT_TIMES_RADIUS 24

/* With this much variance left before it, in its own rows, the first binomial filter moves no
 * result by a fifth of a level; and with the second, which serves for sharpening, by no more than
 * leaving out those weights does. */
#define LEAST_VARIANCE 3.75
#define LEAST_SHARPEN_VARIANCE 7.0
#define MOST_HALVINGS 2

#define ROW_SAMPLES 4096

/* The binomial filter of order 8: its taps that fall on even rows, from an even and an odd one. */
enum { BINOMIAL_RADIUS = 4, BINOMIAL_VARIANCE = 2, EVEN_ROWS = BINOMIAL_RADIUS + 1 };
static const sfu_fixed_weights binomial[2] = {{5, {1 << 9, 28 << 9, 35 << 9}},
                                              {4, {8 << 9, 56 << 9}}};

typedef struct recipe {
    sfu_fixed_weights across, down;
    int halvings;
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

/* How far so many binomial filters reach, each on a grid twice as coarse. */
static int32_t binomial_reach(int halvings) {
    return BINOMIAL_RADIUS * ((1 << halvings) - 1);
}

static double variance_left(double sigma, int halvings) {
    return sigma * sigma - BINOMIAL_VARIANCE * ((1 << 2 * halvings) - 1) / 3.0;
}

/* What makes a Gaussian together with the binomial filters. One has a fourth cumulant of -1, which
 * the first term of the Edgeworth series cancels. */
static sfu_fixed_weights before_binomials(double sigma, int halvings) {
    double variance = variance_left(sigma, halvings), cumulant = ((1 << 4 * halvings) - 1) / 15.0;
    double weights[SFU_MAX_FIXED_TAPS];
    int32_t radius = sfu_gaussian_radius(sqrt(variance));
    sfu_gaussian_weights(sqrt(variance), weights);
    for (int32_t k = 0; k <= radius; k++) {
        double square = (radius - k) * (radius - k) / variance;
        weights[k] *=
            1 + cumulant * (square * square - 6 * square + 3) / (24 * variance * variance);
    }
    return quantise(weights, radius);
}

typedef struct blurrer {
    const sfu_fixed_kernels *kernels;
    const recipe *recipe;
    sfu_planes planes;
    sfu_byte_writer writer;
    int32_t left; /* of the tile */
    sfu_word_ring source;
    uint16_t *columns[SFU_GROUP];        /* one row, blurred down */
    sfu_word_ring coarse[MOST_HALVINGS]; /* every second and every fourth row, blurred both ways */
} blurrer;

/* Makes part of a row after so many halvings: across from the columns if that is all of them,
 * else between the rows of the next grid. `part` lies in the output that the tile has come to. */
static void make_row(const blurrer *own, int halvings, int plane, sfu_span part, int kind,
                     void *to) {
    const sfu_fixed_weights *weights = &own->recipe->across;
    const uint16_t *rows[SFU_MAX_FIXED_TAPS];
    int32_t at = (part.x - own->left) * own->planes.step;
    sfu_prefetch prefetch = {0};
    if (halvings == own->recipe->halvings) {
        for (int32_t i = 0; i < weights->taps; i++)
            rows[i] = own->columns[plane] + at + i * own->planes.step;
        for (int32_t i = 1; i <= 1 << halvings; i++)
            sfu_prefetch_add(&prefetch, &own->planes.pixels.job->job->destination, part.x,
                             part.y + i - (halvings > 0), own->planes.colours, plane);
    } else {
        int is_odd = (part.y & 1 << halvings) != 0;
        weights = &binomial[is_odd];
        for (int32_t i = 0; i < weights->taps; i++)
            rows[i] = sfu_word_ring_rows(&own->coarse[halvings], plane)[i + is_odd] + at;
    }
    own->kernels->fold[kind](to, rows, weights, sfu_row_samples(part, own->planes.colours),
                             &prefetch);
}

static void finish(void *user, int plane, sfu_span part, bool bytes, void *to) {
    make_row(user, 0, plane, part, bytes ? SFU_FOLD_BYTES : SFU_FOLD_FLOATS, to);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    blurrer *own = worker;
    own->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    own->recipe = job->state;
    sfu_planes_set_up(&own->planes, job, false, true, largest.width, arena);
    own->writer = (sfu_byte_writer){.planes = &own->planes, .make = finish, .user = own};
    sfu_byte_writer_set_up(&own->writer, largest.width, arena);
    int32_t padded = largest.width + own->recipe->across.taps - 1;
    sfu_word_ring_set_up(&own->source, own->planes.colours, own->recipe->down.taps, padded, arena);
    for (int p = 0; p < own->planes.count; p++)
        own->columns[p] =
            sfu_arena_take(arena, (size_t)padded * (size_t)own->planes.step * sizeof(uint16_t));
    for (int i = 0; i < own->recipe->halvings; i++)
        sfu_word_ring_set_up(&own->coarse[i], own->planes.colours, EVEN_ROWS, largest.width, arena);
}

/* `newest` is the last row that entered. */
static void blur_down(const blurrer *own, sfu_span newest) {
    for (int p = 0; p < own->planes.count; p++) {
        sfu_prefetch prefetch = {0};
        for (int32_t i = 1; i <= 1 << own->recipe->halvings; i++)
            sfu_prefetch_add(&prefetch, &own->planes.pixels.job->job->source, newest.x,
                             newest.y + i, own->planes.colours, p);
        own->kernels->fold[SFU_FOLD_WORDS](
            own->columns[p], (const uint16_t *const *)sfu_word_ring_rows(&own->source, p),
            &own->recipe->down, sfu_row_samples(newest, own->planes.colours), &prefetch);
    }
}

/* Adds the row that lies a binomial reach below `output`. */
static void add_coarse_row(blurrer *own, int halvings, sfu_span output) {
    sfu_word_ring *ring = &own->coarse[halvings - 1];
    for (int p = 0; p < own->planes.count; p++)
        make_row(own, halvings, p, output, SFU_FOLD_WORDS, sfu_word_ring_rows(ring, p)[0]);
    sfu_word_ring_turn(ring);
}

/* How far down the columns an output reaches. */
static int32_t reach_of(const recipe *how) {
    return how->down.taps / 2 + binomial_reach(how->halvings);
}

static void blur_tile(void *worker, const sfu_tile *tile) {
    blurrer *own = worker;
    const recipe *how = own->recipe;
    sfu_rect rect = tile->rect;
    int32_t reach = reach_of(how), margin = how->across.taps / 2;
    own->left = rect.x;
    sfu_planes_select(&own->planes, tile->part);
    for (int32_t y = rect.y - 2 * reach; y < rect.y + rect.height; y++) {
        sfu_span input = {rect.x - margin, y + reach, rect.width + 2 * margin};
        sfu_span output = {rect.x, y, rect.width};
        sfu_word_ring_enter(&own->source, own->planes.pixels.job, input, own->planes.colours,
                            own->kernels->to_fixed);
        for (int halvings = how->halvings; halvings >= 0; halvings--) {
            if (y & ((1 << halvings) - 1) || y < rect.y - 2 * binomial_reach(halvings))
                continue;
            if (halvings == how->halvings)
                blur_down(own, input);
            if (halvings > 0)
                add_coarse_row(own, halvings, output);
        }
        if (y >= rect.y)
            sfu_write_bytes(&own->writer, output);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = 2 * reach_of(job->state) + 1;
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(blurrer), .set_up = set_up, .run = blur_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}

static sfu_status prepare_recipe(int halvings, const sfu_operation *operation,
                                 sfu_prepared *prepared, sfu_error *error) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    recipe *own = malloc(sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    *own = (recipe){quantise(kernel->row, kernel->anchor.x),
                    halvings ? before_binomials(operation->window.sum.sigma_y, halvings)
                             : quantise(kernel->column, kernel->anchor.y),
                    halvings};
    *prepared = (sfu_prepared){
        .state = own, .halo = {0, reach_of(own), 0, reach_of(own)}, .grain = {1, 1 << halvings}};
    static const char *const names[] = {"direct, separable", "resample, by 1x2",
                                        "resample, by 1x4"};
    snprintf(prepared->method, sizeof prepared->method, "%s, %dx%d weights, 16 bits",
             names[halvings], own->across.taps, own->down.taps);
    return SFU_OK;
}

static double cost_of(int halvings, const sfu_operation *operation, sfu_isa isa) {
    double share = 1.0 / (1 << halvings);
    double blurring = 2.5 * (operation->window.halo.left + operation->window.halo.top),
           filling = 12;
    return (share * blurring + (1 - share) * filling) * 2 / sfu_isa_vector_bytes(isa);
}

/* ---- Every row ---- */

/* Renormalizing an image smaller than the radius would magnify the error more than four times.
 * Sharpening magnifies it again, so it asks for twice the room. */
static const char *why_unsupported(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    int32_t radius = SFU_MAX(halo.left, halo.top), radii = 1 + operation->pointwise.unsharp;
    bool applies = operation->window.sum.is_gaussian && operation->format.out_type == SFU_U8 &&
                   sfu_planes_are_plain(operation) && !operation->format.linear &&
                   operation->pointwise.amount <= MOST_AMOUNT &&
                   operation->pointwise.amount * radius <= MOST_AMOUNT_TIMES_RADIUS &&
                   radius <= SFU_MAX_FIXED_RADIUS &&
                   operation->format.size.width > radii * halo.left &&
                   operation->format.size.height > radii * halo.top;
    return applies ? NULL : "fixed point is for narrow Gaussians of plain 8-bit samples";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return cost_of(0, operation, isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_recipe(0, operation, prepared, error);
}

const sfu_cpu_method sfu_method_fixed = {
    .name = "fixed",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_SEPARABLE,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};

/* ---- Halved ---- */

static int halvings_of(const sfu_operation *operation) {
    double least = operation->pointwise.unsharp ? LEAST_SHARPEN_VARIANCE : LEAST_VARIANCE;
    int halvings = 0;
    while (halvings < MOST_HALVINGS && variance_left(operation->window.sum.sigma_y, halvings + 1) >=
                                           least * (1 << 2 * halvings))
        halvings++;
    return halvings;
}

static const char *halved_objection(const sfu_operation *operation) {
    return halvings_of(operation) ? why_unsupported(operation)
                                  : "the blur is too narrow to leave out rows";
}

static double halved_cost(const sfu_operation *operation, sfu_isa isa) {
    return cost_of(halvings_of(operation), operation, isa);
}

static sfu_status prepare_halved(const sfu_cpu *cpu, const sfu_operation *operation,
                                 sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_recipe(halvings_of(operation), operation, prepared, error);
}

const sfu_cpu_method sfu_method_halved = {
    .name = "halved",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_RESAMPLE,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = halved_objection,
    .cost = halved_cost,
    .prepare = prepare_halved,
    .run = run,
};
