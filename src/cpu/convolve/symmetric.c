/* A small kernel that is its own mirror image both ways, on 8-bit samples, in 16-bit fixed point.
 * Each column of its left half is summed down once, and serves both sides. A column may start from
 * the sums of its neighbour, so that a disc costs only its rim. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/convolve/bytes.h"
#include "cpu/convolve/fixed_simd.h"
#include "cpu/convolve/word_ring.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

enum { MAX_RADIUS = 12, MAX_ROWS = 2 * MAX_RADIUS + 1, ROW_SAMPLES = 4096, ONE = 1 << 16 };

/* In place of a row of the kernel: the sums of the column to the left. */
enum { NEIGHBOUR = -1 };

/* Each term takes a row and its mirror image. The last must be its own: the middle, or NEIGHBOUR.
 */
typedef struct column {
    sfu_fixed_weights terms;
    int32_t rows[MAX_RADIUS + 2];
} column;

typedef struct recipe {
    column columns[MAX_RADIUS + 1];
    sfu_fixed_weights across; /* all alike: it undoes the gain that fills the columns' 16 bits */
    int32_t terms;
    double error; /* the most, in levels, before renormalizing */
} recipe;

static void add_term(column *to, int32_t row, long weight) {
    to->terms.taps += 2;
    to->terms.weights[to->terms.taps / 2] = (uint16_t)weight;
    to->rows[to->terms.taps / 2] = row;
}

/* `weights` and `before` are the upper halves of a column and of its neighbour. */
static bool write_column(column *to, const long *weights, const long *before, int32_t radius) {
    int32_t shared = 0;
    for (int32_t i = 0; i <= radius && shared >= 0; i++)
        shared = weights[i] < before[i] ? -1 : shared + (weights[i] > 0 && weights[i] == before[i]);
    bool extends = shared > 1;
    to->terms.taps = -1;
    for (int32_t i = 0; i <= radius; i++) {
        long weight = weights[i] - (extends ? before[i] : 0);
        if (weight > 0 || (i == radius && !extends))
            add_term(to, i, weight);
    }
    if (extends)
        add_term(to, NEIGHBOUR, ONE / 2);
    return extends;
}

static double heaviest_column(const sfu_kernel *kernel) {
    double heaviest = 0;
    for (int32_t j = 0; j <= kernel->anchor.x; j++) {
        double sum = 0;
        for (int32_t i = 0; i < kernel->height; i++)
            sum += sfu_kernel_weight(kernel, j, i);
        heaviest = fmax(heaviest, sum);
    }
    return heaviest;
}

static recipe write_recipe(const sfu_kernel *kernel) {
    sfu_point radius = kernel->anchor;
    long share = SFU_CLAMP(2 * lround(heaviest_column(kernel) * ONE / 2 + 1), 2, ONE - 2);
    double gain = (double)ONE * ONE / (double)share, unit = 1.0 / (1 << SFU_FRACTION_BITS);
    recipe made = {.across.taps = kernel->width, .terms = radius.x + 1};
    long before[MAX_RADIUS + 1] = {0}, weights[MAX_RADIUS + 1];
    double cut = 0; /* how far a column's sums may be off, for each product is cut short */
    for (int32_t j = 0; j <= radius.x; j++) {
        double sides = j < radius.x ? 2 : 1;
        for (int32_t i = 0; i <= radius.y; i++) {
            double weight = sfu_kernel_weight(kernel, j, i) / (i < radius.y ? 1 : 2);
            weights[i] = lround(weight * gain);
            made.error += 2 * sides * 255 * fabs((double)weights[i] / gain - weight);
        }
        bool extends = write_column(&made.columns[j], weights, before, radius.y);
        memcpy(before, weights, (radius.y + 1) * sizeof *before);
        int32_t terms = made.columns[j].terms.taps / 2 + 1;
        cut = (extends ? cut : 0) + (terms + 1 - extends) / 2.0 * unit;
        made.error += sides * cut * (double)share / ONE + unit / 2;
        made.terms += terms;
        made.across.weights[j] = (uint16_t)(j < radius.x ? share : share / 2);
    }
    return made;
}

typedef struct summer {
    const sfu_fixed_kernels *kernels;
    const recipe *recipe;
    sfu_planes planes;
    sfu_byte_writer writer;
    int32_t left; /* of the tile */
    sfu_word_ring ring;
    uint16_t *columns[MAX_RADIUS + 1];
} summer;

static void sum_column(const summer *own, int plane, int32_t j, size_t first, size_t count) {
    const column *from = &own->recipe->columns[j];
    int32_t last_row = 2 * own->planes.pixels.job->operation->window.halo.top,
            last = from->terms.taps / 2;
    uint16_t *const *ring = sfu_word_ring_rows(&own->ring, plane);
    const uint16_t *rows[2 * (MAX_RADIUS + 1) + 1];
    for (int32_t k = 0; k <= last; k++) {
        int32_t row = from->rows[k];
        rows[k] = row == NEIGHBOUR ? own->columns[j - 1] : ring[row] + first;
        if (k < last)
            rows[2 * last - k] = ring[last_row - row] + first;
    }
    own->kernels->fold[SFU_FOLD_WORDS](own->columns[j], rows, &from->terms, count, NULL);
}

static void sum_part(void *user, int plane, sfu_span part, bool bytes, void *to) {
    const summer *own = user;
    const sfu_job *job = own->planes.pixels.job->job;
    size_t step = (size_t)own->planes.step, count = sfu_row_samples(part, own->planes.colours);
    int32_t radius = own->recipe->across.taps / 2;
    const uint16_t *rows[MAX_ROWS];
    for (int32_t j = 0; j <= radius; j++) {
        sum_column(own, plane, j, (part.x - own->left) * step, count + 2 * radius * step);
        rows[j] = own->columns[j] + j * step;
        rows[2 * radius - j] = own->columns[j] + (2 * radius - j) * step;
    }
    sfu_prefetch prefetch = {0};
    int32_t next = part.y + own->planes.pixels.job->operation->window.halo.bottom + 1;
    sfu_prefetch_add(&prefetch, &job->source, part.x, next, own->planes.colours, plane);
    sfu_prefetch_add(&prefetch, &job->destination, part.x, part.y + 1, own->planes.colours, plane);
    own->kernels->fold[bytes ? SFU_FOLD_BYTES : SFU_FOLD_FLOATS](to, rows, &own->recipe->across,
                                                                 count, &prefetch);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    summer *own = worker;
    sfu_halo halo = job->operation->window.halo;
    own->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    own->recipe = job->state;
    sfu_planes_set_up(&own->planes, job, false, true, largest.width, arena);
    own->writer = (sfu_byte_writer){.planes = &own->planes, .make = sum_part, .user = own};
    sfu_byte_writer_set_up(&own->writer, largest.width, arena);
    int32_t padded = largest.width + 2 * halo.left;
    sfu_word_ring_set_up(&own->ring, own->planes.colours, 2 * halo.top + 1, padded, arena);
    for (int32_t j = 0; j <= halo.left; j++)
        own->columns[j] =
            sfu_arena_take_row(arena, (size_t)padded * (size_t)own->planes.step * sizeof(uint16_t));
}

static void sum_tile(void *worker, const sfu_tile *tile) {
    summer *own = worker;
    const sfu_cpu_job *job = own->planes.pixels.job;
    sfu_halo halo = job->operation->window.halo;
    sfu_rect rect = tile->rect;
    own->left = rect.x;
    sfu_planes_select(&own->planes, tile->part);
    for (int32_t y = rect.y - 2 * halo.top; y < rect.y + rect.height; y++) {
        sfu_span padded = {rect.x - halo.left, y + halo.top, rect.width + 2 * halo.left};
        sfu_word_ring_enter(&own->ring, job, padded, own->planes.colours, own->kernels->to_fixed);
        if (y >= rect.y)
            sfu_write_bytes(&own->writer, (sfu_span){rect.x, y, rect.width});
    }
}

static bool is_symmetric(const sfu_kernel *kernel) {
    if (kernel->width != 2 * kernel->anchor.x + 1 || kernel->height != 2 * kernel->anchor.y + 1 ||
        SFU_MAX(kernel->anchor.x, kernel->anchor.y) > MAX_RADIUS)
        return false;
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++) {
            double weight = sfu_kernel_weight(kernel, j, i);
            if (weight != sfu_kernel_weight(kernel, kernel->width - 1 - j, i) ||
                weight != sfu_kernel_weight(kernel, j, kernel->height - 1 - i))
                return false;
        }
    return true;
}

/* The error must stay under half a level, or a constant image could change, and white, with what
 * the weights have over 1, outgrow a byte. */
static bool is_exact_enough(const sfu_operation *operation, const sfu_kernel *kernel) {
    double share = 1;
    if (operation->format.border == SFU_BORDER_RENORMALIZE) {
        /* From this size on, every window has a whole quarter inside, as that of a corner has. */
        if (operation->format.size.width < kernel->width - 1 ||
            operation->format.size.height < kernel->height - 1)
            return false;
        share = sfu_kernel_inside(kernel, operation->format.size, 0, 0) / kernel->sum;
    }
    return write_recipe(kernel).error + 255 * fmax(kernel->sum - 1, 0) < 0.5 * share;
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    bool applies = !operation->window.sum.is_gaussian && operation->format.out_type == SFU_U8 &&
                   sfu_planes_are_plain(operation) && !operation->format.linear &&
                   operation->pointwise.highlight_gain == 0 && !kernel->has_negative &&
                   kernel->sum <= 1.001 && is_symmetric(kernel) &&
                   is_exact_enough(operation, kernel);
    return applies ? NULL : "fixed point is for small, symmetric means of plain 8-bit samples";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    int32_t steps = operation->window.halo.left + 2;
    return (write_recipe(&operation->window.sum.kernels[0]).terms + steps) * 6.5 /
           sfu_isa_vector_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    recipe *own = malloc(sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    *own = write_recipe(kernel);
    *prepared = (sfu_prepared){.state = own, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "direct, symmetric, %dx%d weights, 16 bits",
             kernel->width, kernel->height);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), 256};
    sfu_tiling tiling = {.worker_size = sizeof(summer), .set_up = set_up, .run = sum_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, 32, error);
}

const sfu_cpu_method sfu_method_symmetric = {
    .name = "symmetric",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
