/* Direct and separable convolution of any type, in floats or doubles:
 *
 *     out(x, y) = sum over i, j of kernel(j, i) in(x + j - anchor.x, y + i - anchor.y)
 *
 * The kernel is compiled to a program (program.h), which makes two rows at a time. Adding n
 * products in turn is off by at most n roundings of the sum of their magnitudes (Higham, "Accuracy
 * and Stability of Numerical Algorithms", section 3.1), so long sums use doubles. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/convolve/program.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

/* A Gaussian's weights all differ, so its rounding errors mostly cancel. */
#define GAUSSIAN_CHAIN_FACTOR 4

/* Long rows stream best from memory, but all of a tile's should fit the L2 cache. */
#define ROW_BYTES 8192
#define CACHE_BYTES (256 << 10)
#define MOST_RING_BYTES (32 << 20)

/* The cost of loading and storing one sample. */
#define SAMPLE_CYCLES 1.5

typedef struct compiled {
    bool is_double;
    sfu_program programs[SFU_MAX_KERNELS];
} compiled;

static sfu_scheme direct_scheme(const sfu_sum *sum) {
    double plain = 0, mirrored = 0;
    for (int k = 0; k < sum->kernel_count; k++) {
        plain += sfu_program_cost(&sum->kernels[k], SFU_SCHEME_PLAIN);
        mirrored += sfu_program_cost(&sum->kernels[k], SFU_SCHEME_MIRRORED);
    }
    return mirrored < plain ? SFU_SCHEME_MIRRORED : SFU_SCHEME_PLAIN;
}

static bool needs_double(const sfu_operation *operation, sfu_scheme scheme) {
    const sfu_sum *sum = &operation->window.sum;
    int64_t longest =
        sfu_longest_single_sum(operation) * (sum->is_gaussian ? GAUSSIAN_CHAIN_FACTOR : 1);
    for (const sfu_kernel *kernel = sum->kernels; kernel < sum->kernels + sum->kernel_count;
         kernel++)
        if ((scheme == SFU_SCHEME_PLAIN ? kernel->taps : kernel->width + kernel->height) > longest)
            return true;
    return sfu_planes_need_double(operation);
}

static double scheme_cost(const sfu_operation *operation, sfu_isa isa, sfu_scheme scheme) {
    const sfu_sum *sum = &operation->window.sum;
    double lanes = sfu_isa_vector_bytes(isa) / (needs_double(operation, scheme) ? 8.0 : 4.0);
    return sfu_program_cost(&sum->kernels[sum->kernel_count - 1], scheme) / lanes + SAMPLE_CYCLES;
}

static void release(void *memory) {
    compiled *state = memory;
    for (int k = 0; k < SFU_MAX_KERNELS; k++)
        free(state->programs[k].steps);
    free(state);
}

static sfu_status prepare_scheme(const sfu_operation *operation, sfu_scheme scheme,
                                 sfu_prepared *prepared, sfu_error *error) {
    const sfu_sum *sum = &operation->window.sum;
    compiled *state = calloc(1, sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    state->is_double = needs_double(operation, scheme);
    for (int k = 0; k < sum->kernel_count; k++) {
        sfu_status status = sfu_program_compile(&sum->kernels[k], scheme, state->is_double,
                                                &state->programs[k], error);
        if (status != SFU_OK) {
            release(state);
            return status;
        }
    }
    static const char *const names[] = {"direct", "direct, mirrored", "separable"};
    *prepared = (sfu_prepared){.state = state, .grain = {1, 2}};
    snprintf(prepared->method, sizeof prepared->method, "%s, %dx%d weights, %s",
             sum->is_gaussian ? "direct, separable" : names[scheme], sum->kernels[0].width,
             sum->kernels[0].height, state->is_double ? "f64" : "f32");
    return SFU_OK;
}

struct worker {
    const sfu_cpu_job *job;
    const sfu_program *programs;
    const sfu_taps_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_ring ring, others;       /* the buffers of the program's ring, and of its other rows */
    void **rows[SFU_MAX_PLANES]; /* all of the program's rows, which may be the images' own */
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const compiled *state = job->state;
    const sfu_program *program = worker->programs = state->programs;
    int32_t width = SFU_MAX(largest.width, SFU_TAP_CHUNK);
    int32_t padded = width + job->operation->window.sum.kernels[0].width - 1;
    worker->job = job;
    worker->kernels = sfu_taps_kernels_for(job->cpu->isa, state->is_double);
    sfu_planes_set_up(&worker->planes, job, state->is_double, true, padded, arena);

    int planes = worker->planes.count;
    size_t pixel_bytes = (size_t)worker->planes.step * worker->planes.pixels.real_size;
    sfu_ring_set_up(&worker->ring, planes, program->ring_rows,
                    (program->scheme == SFU_SCHEME_FACTORED ? width : padded) * pixel_bytes, arena);
    sfu_ring_set_up(&worker->others, planes, program->row_count - program->ring_rows,
                    padded * pixel_bytes, arena);
    for (int p = 0; p < planes; p++)
        worker->rows[p] = sfu_arena_take(arena, (size_t)program->row_count * sizeof(void *));
}

/* Reads the step's two input rows, and lists the program's rows. */
static void read_rows(const struct worker *worker) {
    const sfu_ring *ring = &worker->ring, *others = &worker->others;
    bool is_factored = worker->programs->scheme == SFU_SCHEME_FACTORED;
    int32_t y = worker->sweep.input.y;
    for (int32_t i = 0; i < 2; i++) {
        void *buffers[SFU_MAX_PLANES], *rows[SFU_MAX_PLANES];
        const sfu_ring *into = is_factored ? others : ring;
        int32_t place = is_factored ? i : y + i;
        sfu_ring_rows(into, place, buffers);
        sfu_planes_borrow(&worker->planes, sfu_span_below(worker->sweep.input, i), buffers, rows);
        for (int p = 0; p < worker->planes.count; p++)
            sfu_ring_list(into, p, place, rows[p]);
    }
    for (int p = 0; p < worker->planes.count; p++) {
        void **rows = worker->rows[p];
        memcpy(rows, sfu_ring_window(ring, p, y + 2 - ring->count), ring->count * sizeof *rows);
        memcpy(rows + ring->count, sfu_ring_window(others, p, 0), others->count * sizeof *rows);
    }
}

/* Runs the steps [first, end). The program's first step prefetches input, and its last output. */
static void run_steps(const struct worker *worker, int32_t first, int32_t end) {
    const sfu_sweep *sweep = &worker->sweep;
    size_t step = (size_t)worker->planes.step;
    for (int p = 0; p < worker->planes.count; p++) {
        const sfu_program *program = &worker->programs[worker->planes.plane[p].kernel];
        for (int32_t i = first; i < end; i++) {
            sfu_prefetch prefetch =
                sfu_sweep_prefetch(sweep, worker->planes.colours, p, i == 0 ? 2 : 0,
                                   i == program->step_count - 1 ? 2 : 0);
            int32_t width = program->steps[i].with_halo ? sweep->input.width : sweep->output.width;
            worker->kernels->weigh(&program->steps[i], worker->rows[p], step, width * step,
                                   &prefetch);
        }
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_program *program = worker->programs;
    const sfu_window *window = &worker->job->operation->window;
    sfu_planes *planes = &worker->planes;
    sfu_sweep *sweep = &worker->sweep;
    int32_t entry_steps = program->scheme == SFU_SCHEME_FACTORED;
    sfu_planes_select(planes, tile->part);
    planes->may_borrow = tile->rect.width >= SFU_TAP_CHUNK;
    *sweep =
        sfu_sweep_start(worker->job, tile, window->halo, 2, window->sum.kernels[0].taps / 16 + 8);
    while (sfu_sweep_next(sweep)) {
        read_rows(worker);
        run_steps(worker, 0, entry_steps);
        if (!sweep->is_primed)
            continue;
        void *buffers[SFU_MAX_PLANES], *results[2][SFU_MAX_PLANES];
        int32_t rows = sfu_sweep_output_rows(sweep);
        for (int32_t i = 0; i < rows; i++) {
            sfu_ring_rows(&worker->others, program->outputs - program->ring_rows + i, buffers);
            sfu_planes_targets(planes, sfu_span_below(sweep->output, i), buffers, results[i]);
            for (int p = 0; p < planes->count; p++)
                worker->rows[p][program->outputs + i] = results[i][p];
        }
        run_steps(worker, entry_steps, program->step_count);
        for (int32_t i = 0; i < rows; i++)
            sfu_planes_write(planes, sfu_span_below(sweep->output, i), results[i]);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const compiled *state = job->state;
    const sfu_kernel *kernel = &job->operation->window.sum.kernels[0];
    int32_t pixel_bytes = sfu_planes_count(job->operation) * (state->is_double ? 8 : 4);
    int32_t rows = state->programs[0].row_count;
    int32_t width = SFU_MIN(CACHE_BYTES / rows, ROW_BYTES) / pixel_bytes;
    width = SFU_MAX(width, SFU_MIN(8 * kernel->width, MOST_RING_BYTES / rows / pixel_bytes));
    sfu_size wanted = {SFU_MAX(width, SFU_TILE_GRAIN), SFU_MAX(48 * kernel->height, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(kernel->height, 32), error);
}

/* ---- Direct ---- */

static const char *why_not_direct(const sfu_operation *operation) {
    return operation->window.sum.is_gaussian ? "a Gaussian is summed along each axis in turn"
                                             : NULL;
}

static double direct_cost(const sfu_operation *operation, sfu_isa isa) {
    return scheme_cost(operation, isa, direct_scheme(&operation->window.sum));
}

static sfu_status prepare_direct(const sfu_cpu *cpu, const sfu_operation *operation,
                                 sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_scheme(operation, direct_scheme(&operation->window.sum), prepared, error);
}

const sfu_cpu_method sfu_method_direct = {
    .name = "direct",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_not_direct,
    .cost = direct_cost,
    .prepare = prepare_direct,
    .release = release,
    .run = run,
};

/* ---- Separable ---- */

static const char *why_not_separable(const sfu_operation *operation) {
    for (int k = 0; k < operation->window.sum.kernel_count; k++)
        if (!operation->window.sum.kernels[k].row)
            return "the kernel is not one row times one column";
    return NULL;
}

static double separable_cost(const sfu_operation *operation, sfu_isa isa) {
    return scheme_cost(operation, isa, SFU_SCHEME_FACTORED);
}

static sfu_status prepare_separable(const sfu_cpu *cpu, const sfu_operation *operation,
                                    sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_scheme(operation, SFU_SCHEME_FACTORED, prepared, error);
}

const sfu_cpu_method sfu_method_separable = {
    .name = "separable",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_SEPARABLE,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_not_separable,
    .cost = separable_cost,
    .prepare = prepare_separable,
    .release = release,
    .run = run,
};
