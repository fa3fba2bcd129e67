/* Any small kernel on 8-bit samples, with a byte for each weight: one product then takes two taps,
 * in twice the lanes of floats. Each pair of weights has a scale of its own, a power of two. Whole
 * weights, and those over a power of two, are exact. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cpu/convolve/fixed_simd.h"
#include "cpu/convolve/word_ring.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

enum { MAX_SIDE = 15, MAX_TERMS = MAX_SIDE * MAX_SIDE, MAX_SHIFT = 12, ROW_SAMPLES = 8192 };

/* In levels before rounding: for the worst image, and for the worst constant one. */
#define MOST_ERROR 0.75
#define MOST_BIAS 0.04

/* Two weights of one sign, one above the other, without their sign. */
typedef struct pair {
    int32_t row, column; /* of the lower */
    double sign, weights[2];
} pair;

typedef struct recipe {
    sfu_paired_sum sum;
    sfu_paired_term terms[MAX_TERMS];
    bool is_exact_enough;
} recipe;

static int32_t find_pairs(const sfu_kernel *kernel, pair pairs[MAX_TERMS]) {
    int32_t count = 0;
    for (int32_t j = 0; j < kernel->width; j++)
        for (int32_t i = kernel->height - 1; i >= 0; i--) {
            double lower = sfu_kernel_weight(kernel, j, i);
            double upper = i > 0 ? sfu_kernel_weight(kernel, j, i - 1) : 0;
            if (lower == 0)
                continue;
            bool joins = upper != 0 && (upper < 0) == (lower < 0);
            pairs[count++] = (pair){i, j, lower < 0 ? -1 : 1, {fabs(lower), joins * fabs(upper)}};
            i -= joins;
        }
    return count;
}

static double heft(const pair *of) {
    return of->weights[0] + of->weights[1];
}

static int by_falling_heft(const void *first, const void *second) {
    const pair *a = first, *b = second;
    if (heft(a) != heft(b))
        return heft(a) > heft(b) ? -1 : 1;
    return a->column != b->column ? a->column - b->column : a->row - b->row;
}

/* What rounding has done so far. */
typedef struct misfit {
    double owed;      /* the weights' true sum less their rounded one */
    double absolute;  /* the sum of each weight's error */
    double cut, lost; /* what shifts drop from the sum: on average, and how far that may vary */
} misfit;

/* Each weight makes up for those before. The lightest come last, so little is owed in the end. */
static sfu_paired_term round_pair(const pair *from, int fraction_bits, misfit *so_far) {
    int shift = MAX_SHIFT;
    while (shift > 0 && ldexp(heft(from), fraction_bits + shift) > 254)
        shift--;
    double scale = ldexp(1, fraction_bits + shift);
    long bytes[2] = {0};
    for (int k = 0; k < 2 && from->weights[k] != 0; k++) {
        long wanted = lround((from->weights[k] + from->sign * so_far->owed) * scale);
        bytes[k] = SFU_CLAMP(wanted, 0, 255 - bytes[0]);
        double error = from->weights[k] - (double)bytes[k] / scale;
        so_far->owed += from->sign * error;
        so_far->absolute += fabs(error);
    }
    for (; shift > 0 && (bytes[0] | bytes[1]) % 2 == 0; shift--) {
        bytes[0] /= 2;
        bytes[1] /= 2;
    }
    double cut = (1 - ldexp(1, -shift)) / 2;
    so_far->cut += from->sign * cut;
    so_far->lost += cut;
    return (sfu_paired_term){from->row, from->column,
                             (uint32_t)(bytes[0] | bytes[1] << 8) * 0x10001U, shift};
}

static void write_recipe(const sfu_operation *operation, recipe *made) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    pair pairs[MAX_TERMS];
    int32_t count = find_pairs(kernel, pairs), added = 0, subtracted = 0;
    qsort(pairs, (size_t)count, sizeof *pairs, by_falling_heft);

    /* The sum of samples less 128 must fit 16 signed bits, with room for all that is rounded. */
    int fraction_bits = SFU_FRACTION_BITS;
    while (ldexp(kernel->absolute_sum, fraction_bits) > 224)
        fraction_bits--;
    misfit so_far = {0};
    for (int32_t i = 0; i < count; i++)
        made->terms[pairs[i].sign > 0 ? added++ : count - ++subtracted] =
            round_pair(&pairs[i], fraction_bits, &so_far);

    double unit = ldexp(1, -fraction_bits),
           rest = 128 * kernel->sum + operation->pointwise.offset + 0.5;
    double start = (rest - floor(rest)) / unit + so_far.cut;
    double bias = 128 * fabs(so_far.owed) + fabs(start - round(start)) * unit;
    made->sum = (sfu_paired_sum){
        count, added, (int16_t)round(start), (int16_t)floor(rest), fraction_bits, made->terms};
    made->is_exact_enough = bias <= MOST_BIAS && bias + so_far.lost * unit < 0.5 &&
                            128 * so_far.absolute + (so_far.lost + 0.5) * unit <= MOST_ERROR;
}

typedef struct summer {
    const sfu_cpu_job *job;
    sfu_channels channels;
    sfu_word_ring ring;
    void *results[SFU_GROUP];
} summer;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    summer *own = worker;
    const sfu_kernel *kernel = &job->operation->window.sum.kernels[0];
    own->job = job;
    own->channels =
        sfu_channel_group(job->operation->format.channels, 0, sfu_job_is_packed(job->job));
    sfu_word_ring_set_up(&own->ring, own->channels, kernel->height,
                         largest.width + kernel->width - 1, arena);
    for (int p = 0; p < sfu_row_count(own->channels); p++)
        own->results[p] = sfu_arena_take(
            arena, sfu_row_samples((sfu_span){.width = largest.width}, own->channels));
}

static void sum_row(const summer *own, sfu_span span) {
    const sfu_cpu_job *job = own->job;
    const sfu_paired_sum *sum = &((const recipe *)job->state)->sum;
    sfu_halo halo = job->operation->window.halo;
    size_t step = sfu_row_samples((sfu_span){.width = 1}, own->channels);
    void *results[SFU_GROUP];
    sfu_row_targets(job, span, own->channels, own->results, results);
    for (int p = 0; p < sfu_row_count(own->channels); p++) {
        const uint16_t *places[MAX_TERMS];
        uint16_t *const *rows = sfu_word_ring_rows(&own->ring, p);
        for (int32_t i = 0; i < sum->count; i++)
            places[i] = rows[sum->terms[i].row] + (size_t)sum->terms[i].column * step;
        sfu_prefetch prefetch = {0};
        sfu_prefetch_add(&prefetch, &job->job->source, span.x, span.y + halo.bottom + 1,
                         own->channels, p);
        sfu_prefetch_add(&prefetch, &job->job->destination, span.x, span.y + 1, own->channels, p);
        sfu_fixed_kernels_for(job->cpu->isa)
            ->sum_pairs(results[p], places, sum, sfu_row_samples(span, own->channels), &prefetch);
    }
    sfu_write_row(job, span, own->channels, results);
}

static void sum_tile(void *worker, const sfu_tile *tile) {
    summer *own = worker;
    const sfu_cpu_job *job = own->job;
    sfu_halo halo = job->operation->window.halo;
    sfu_rect rect = tile->rect;
    own->channels =
        sfu_channel_group(job->operation->format.channels, tile->part, own->channels.interleaved);
    for (int32_t y = rect.y - halo.top - halo.bottom; y < rect.y + rect.height; y++) {
        sfu_span input = {rect.x - halo.left, y + halo.bottom, halo.left + rect.width + halo.right};
        sfu_word_ring_enter(&own->ring, job, input, own->channels,
                            sfu_fixed_kernels_for(job->cpu->isa)->to_pairs);
        if (y >= rect.y)
            sum_row(own, (sfu_span){rect.x, y, rect.width});
    }
}

/* Renormalizing would magnify the error. The last two limits keep the base within 16 bits. */
static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    bool applies = !operation->window.sum.is_gaussian && operation->format.out_type == SFU_U8 &&
                   sfu_planes_are_plain(operation) && !operation->format.linear &&
                   operation->pointwise.highlight_gain == 0 &&
                   operation->format.border != SFU_BORDER_RENORMALIZE &&
                   SFU_MAX(kernel->width, kernel->height) <= MAX_SIDE &&
                   kernel->absolute_sum <= 112 && fabs(operation->pointwise.offset) <= 1024;
    recipe trial;
    if (applies)
        write_recipe(operation, &trial);
    return applies && trial.is_exact_enough ? NULL : "a byte is not enough for each weight";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    pair pairs[MAX_TERMS];
    double terms = find_pairs(&operation->window.sum.kernels[0], pairs);
    return (terms * sfu_fixed_kernels_for(isa)->paired_term_cost + 8) * 2 /
           sfu_isa_vector_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    recipe *own = malloc(sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    write_recipe(operation, own);
    *prepared = (sfu_prepared){.state = own, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "direct, paired, %dx%d weights, 16 bits",
             kernel->width, kernel->height);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), 256};
    sfu_tiling tiling = {.worker_size = sizeof(summer), .set_up = set_up, .run = sum_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, 32, error);
}

const sfu_cpu_method sfu_method_paired = {
    .name = "paired",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
