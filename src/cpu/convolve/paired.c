/* Direct convolution of bytes with any small kernel, whose weights are quantized to a byte each.
 * One multiply-add of bytes then takes two taps, one above the other, in each 16-bit lane:
 *
 *     out = 128 sum(kernel) + offset + sum over pairs of ±(a (p - 128) + b (q - 128)) / 2^shift
 *
 * Each pair of weights (a, b) has its own shift (block floating point), and they are rounded with
 * error diffusion. The method applies only if the kernel's worst error is within MOST_ERROR. Small
 * integer weights are exact, and so are such weights divided by a power of two. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/convolve/fixed_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

enum { MAX_SIDE = 15, MAX_TERMS = MAX_SIDE * MAX_SIDE, MAX_SHIFT = 12, ROW_SAMPLES = 8192 };

/* In levels before rounding: the error on the worst image, and on the worst constant image. */
#define MOST_ERROR 0.75
#define MOST_BIAS 0.04

/* Two weights of the same sign, one above the other, as that sign and their magnitudes. */
typedef struct pair {
    int32_t row, column; /* of the lower */
    double sign, weights[2];
} pair;

typedef struct quantized {
    sfu_paired_sum sum;
    sfu_paired_term terms[MAX_TERMS];
} quantized;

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

static double magnitude(const pair *of) {
    return of->weights[0] + of->weights[1];
}

static int by_falling_magnitude(const void *first, const void *second) {
    const pair *a = first, *b = second;
    if (magnitude(a) != magnitude(b))
        return magnitude(a) > magnitude(b) ? -1 : 1;
    return a->column != b->column ? a->column - b->column : a->row - b->row;
}

/* The quantization error of the pairs so far. */
typedef struct quantization_error {
    double
        diffused; /* the weights' true sum less their rounded sum, which the next weight takes up */
    double absolute; /* the sum of the magnitudes of the weights' errors */

    /* What the shifts drop from a sum on average, and how far that can vary. */
    double mean_truncation, truncation_spread;
} quantization_error;

/* Pairs come in order of falling magnitude, so the error that is left at the end is small. */
static sfu_paired_term round_pair(const pair *from, int fraction_bits, quantization_error *so_far) {
    int shift = MAX_SHIFT;
    while (shift > 0 && ldexp(magnitude(from), fraction_bits + shift) > 254)
        shift--;
    double scale = ldexp(1, fraction_bits + shift);
    long bytes[2] = {0};
    for (int k = 0; k < 2 && from->weights[k] != 0; k++) {
        long wanted = lround((from->weights[k] + from->sign * so_far->diffused) * scale);
        bytes[k] = SFU_CLAMP(wanted, 0, 255 - bytes[0]);
        double error = from->weights[k] - (double)bytes[k] / scale;
        so_far->diffused += from->sign * error;
        so_far->absolute += fabs(error);
    }
    for (; shift > 0 && (bytes[0] | bytes[1]) % 2 == 0; shift--) {
        bytes[0] /= 2;
        bytes[1] /= 2;
    }
    double truncation = (1 - ldexp(1, -shift)) / 2;
    so_far->mean_truncation += from->sign * truncation;
    so_far->truncation_spread += truncation;
    return (sfu_paired_term){from->row, from->column,
                             (uint32_t)(bytes[0] | bytes[1] << 8) * 0x10001U, shift};
}

/* Returns whether the result is accurate enough. */
static bool quantize(const sfu_operation *operation, quantized *result) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    pair pairs[MAX_TERMS];
    int32_t count = find_pairs(kernel, pairs), added = 0, subtracted = 0;
    qsort(pairs, (size_t)count, sizeof *pairs, by_falling_magnitude);

    /* The sum of samples less 128 must fit 16 signed bits, with room for rounding errors. */
    int fraction_bits = SFU_FRACTION_BITS;
    while (ldexp(kernel->absolute_sum, fraction_bits) > 224)
        fraction_bits--;
    quantization_error so_far = {0};
    for (int32_t i = 0; i < count; i++)
        result->terms[pairs[i].sign > 0 ? added++ : count - ++subtracted] =
            round_pair(&pairs[i], fraction_bits, &so_far);

    /* Where exact halves are frequent, all results are multiples of 1 / denominator. Lifted by half
     * of that step, they all round correctly if the error is less than the lift. */
    double lift =
        operation->pointwise.rounding_bias != 0 ? 0.5 / operation->window.sum.denominator : 0;
    double unit = ldexp(1, -fraction_bits);
    double rest = 128 * kernel->sum + operation->pointwise.offset + lift + 0.5;
    double start = (rest - floor(rest)) / unit + so_far.mean_truncation;
    double bias = 128 * fabs(so_far.diffused) + fabs(start - round(start)) * unit;
    result->sum = (sfu_paired_sum){
        count, added, (int16_t)round(start), (int16_t)floor(rest), fraction_bits, result->terms};
    if (lift != 0)
        return bias + 128 * so_far.absolute + so_far.truncation_spread * unit < lift;
    return bias <= MOST_BIAS && bias + so_far.truncation_spread * unit < 0.5 &&
           128 * so_far.absolute + (so_far.truncation_spread + 0.5) * unit <= MOST_ERROR;
}

struct worker {
    const sfu_cpu_job *job;
    const sfu_fixed_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_ring ring; /* of pairs */
    void *stored[SFU_GROUP], *results[SFU_GROUP];
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_kernel *kernel = &job->operation->window.sum.kernels[0];
    worker->job = job;
    worker->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    sfu_planes_set_up(&worker->planes, job, false, true, largest.width, arena);
    int planes = worker->planes.count;
    size_t samples = (size_t)(largest.width + kernel->width - 1) * worker->planes.step;
    sfu_arena_take_rows(arena, worker->stored, planes, samples);
    sfu_arena_take_rows(arena, worker->results, planes, samples);
    sfu_ring_set_up(&worker->ring, planes, kernel->height, samples * sizeof(uint16_t), arena);
}

static void read_row(const struct worker *worker) {
    const sfu_ring *ring = &worker->ring;
    sfu_channels colours = worker->planes.colours;
    sfu_span span = worker->sweep.input;
    const void *stored[SFU_GROUP];
    sfu_read_row(worker->job, &worker->job->job->source, span, colours, worker->stored, stored);
    for (int p = 0; p < worker->planes.count; p++)
        worker->kernels->to_pairs(sfu_ring_row(ring, p, span.y), stored[p],
                                  sfu_ring_row(ring, p, span.y - 1),
                                  sfu_row_samples(span, colours));
}

static void write_row(const struct worker *worker) {
    const quantized *state = worker->job->state;
    sfu_channels colours = worker->planes.colours;
    sfu_span span = worker->sweep.output;
    void *results[SFU_GROUP];
    sfu_row_targets(worker->job, span, colours, worker->results, results);
    for (int p = 0; p < worker->planes.count; p++) {
        void *const *rows =
            sfu_ring_window(&worker->ring, p, span.y - worker->job->operation->window.halo.top);
        const uint16_t *places[MAX_TERMS];
        for (int32_t i = 0; i < state->sum.count; i++)
            places[i] = (uint16_t *)rows[state->terms[i].row] +
                        state->terms[i].column * worker->planes.step;
        sfu_prefetch prefetch = sfu_sweep_prefetch(&worker->sweep, colours, p, 1, 1);
        worker->kernels->sum_pairs(results[p], places, &state->sum, sfu_row_samples(span, colours),
                                   &prefetch);
    }
    sfu_write_row(worker->job, span, colours, results);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_planes_select(&worker->planes, tile->part);
    worker->sweep = sfu_sweep_start(worker->job, tile, worker->job->operation->window.halo, 1,
                                    worker->ring.count);
    while (sfu_sweep_next(&worker->sweep)) {
        read_row(worker);
        if (worker->sweep.is_primed)
            write_row(worker);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = job->operation->window.sum.kernels[0].height;
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    if (operation->window.sum.is_gaussian || SFU_MAX(kernel->width, kernel->height) > MAX_SIDE)
        return "the kernel is large, or a Gaussian";
    if (kernel->absolute_sum > 112 || fabs(operation->pointwise.offset) > 1024)
        return "the sums would overflow 16 bits";
    if (operation->format.border == SFU_BORDER_RENORMALIZE)
        return "renormalizing would magnify the error";
    return quantize(operation, &(quantized){0}) ? NULL : "a byte is not enough for each weight";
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
    quantized *state = malloc(sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    quantize(operation, state);
    *prepared = (sfu_prepared){.state = state, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "direct, paired, %dx%d weights, 16 bits",
             kernel->width, kernel->height);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_paired = {
    .name = "paired",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_OFFSET,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
