/* Direct and separable convolution of any type, in floats or doubles:
 *
 *     out(x, y) = sum over i, j of kernel(j, i) in(x + j - anchor.x, y + i - anchor.y)
 *
 * The kernel is compiled to a program (program.h), which makes four rows at a time. Adding n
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
#include "cpu/tile/streaming.h"
#include "cpu/tile/sweep.h"

enum { ROWS = SFU_TAP_ROWS };

/* A Gaussian's weights all differ, so its rounding errors mostly cancel. */
#define GAUSSIAN_CHAIN_FACTOR 4

/* Long rows stream best from memory, but all of a tile's should fit the L2 cache. */
#define ROW_BYTES 16384
#define CACHE_BYTES (512 << 10)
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
    *prepared = (sfu_prepared){.state = state, .grain = {1, ROWS}};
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
    sfu_strips strips;
    sfu_ring rings[SFU_MAX_STRIPS]; /* the program's ring, for each strip */
    sfu_ring others;                /* its other rows */
    void **rows;                    /* all of the program's rows, which may be the images' own */
    bool may_stream;
};

/* With more passes or more taps than this, non-temporal stores cost more than they save. */
static bool is_memory_bound(const sfu_cpu_job *job, const sfu_taps_kernels *kernels) {
    const sfu_program *program = ((const compiled *)job->state)->programs;
    const sfu_sum *sum = &job->operation->window.sum;
    int most_taps = sfu_isa_vector_bytes(job->cpu->isa) / 2;
    if (program->step_count == 1)
        return sum->kernels[0].taps <= most_taps;
    return program->step_count == 2 && sum->kernel_count == 1 &&
           kernels->is_short_row(&program->steps[1]) &&
           sum->kernels[0].width + sum->kernels[0].height <= most_taps;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const compiled *state = job->state;
    const sfu_program *program = worker->programs = state->programs;
    int32_t width = SFU_MAX(largest.width, SFU_TAP_CHUNK);
    int32_t padded = width + job->operation->window.sum.kernels[0].width - 1;
    worker->job = job;
    worker->kernels = sfu_taps_kernels_for(job->cpu->isa, state->is_double);
    worker->may_stream = is_memory_bound(job, worker->kernels) && sfu_should_stream(job);
    sfu_planes_set_up(&worker->planes, job, state->is_double, true, padded, arena);

    int planes = worker->planes.count;
    size_t pixel_bytes = (size_t)worker->planes.step * worker->planes.pixels.real_size;
    for (int strip = 0; strip < SFU_MAX_STRIPS; strip++)
        sfu_ring_set_up(&worker->rings[strip], planes, program->ring_rows,
                        sfu_strip_room(strip, width, job->operation->window.halo) * pixel_bytes,
                        arena);
    sfu_ring_set_up(&worker->others, planes, program->row_count - program->ring_rows,
                    padded * pixel_bytes, arena);
    worker->rows = sfu_arena_take(arena, (size_t)program->row_count * sizeof(void *));
}

static void read_rows(const struct worker *worker, int strip) {
    const sfu_ring *ring = &worker->rings[strip];
    sfu_span span = sfu_strip_of(&worker->strips, strip, worker->sweep.input);
    for (int32_t i = 0; i < ROWS; i++, span.y++) {
        void *buffers[SFU_MAX_PLANES], *rows[SFU_MAX_PLANES];
        sfu_ring_rows(ring, span.y, buffers);
        sfu_planes_borrow(&worker->planes, span, buffers, rows);
        for (int p = 0; p < worker->planes.count; p++)
            sfu_ring_list(ring, p, span.y, rows[p]);
    }
}

/* The program's first step prefetches input, and its last prefetches or streams output. A program
 * that streams takes a single pass. */
static void run_program(const struct worker *worker, int plane, int strip, bool streams) {
    const sfu_job *job = worker->job->job;
    const sfu_program *program = &worker->programs[worker->planes.plane[plane].kernel];
    sfu_channels colours = worker->planes.colours;
    sfu_span input = sfu_strip_of(&worker->strips, strip, worker->sweep.input);
    sfu_span output = sfu_strip_of(&worker->strips, strip, worker->sweep.output);
    sfu_tap_extent whole = {(size_t)worker->planes.step, sfu_row_samples(output, colours),
                            .streams = streams};
    whole.upcoming[0] =
        sfu_prefetch_block_at(&job->source, input.x, input.y + ROWS, colours, plane);
    if (!streams)
        whole.upcoming[1] =
            sfu_prefetch_block_at(&job->destination, output.x, output.y + ROWS, colours, plane);
    size_t halo = sfu_row_samples(input, colours) - whole.count;
    if (streams && program->step_count == 2) {
        worker->kernels->weigh_both(program->steps, worker->rows, &whole, halo);
        return;
    }
    for (int32_t i = 0; i < program->step_count; i++) {
        sfu_tap_extent extent = whole;
        extent.count += program->steps[i].with_halo ? halo : 0;
        if (i > 0)
            extent.upcoming[0].stride = 0;
        if (i < program->step_count - 1)
            extent.upcoming[1].stride = 0;
        worker->kernels->weigh(&program->steps[i], worker->rows, &extent);
    }
}

/* Renormalizing reads a row's ends again, so the strips there should stay in the cache. */
static bool is_read_again(const struct worker *worker, int strip) {
    sfu_span output = sfu_strip_of(&worker->strips, strip, worker->sweep.output);
    return sfu_planes_finished(worker->job->operation, output).width < output.width;
}

static void write_rows(const struct worker *worker) {
    const sfu_planes *planes = &worker->planes;
    const sfu_ring *others = &worker->others;
    sfu_span first = worker->sweep.output;
    int32_t count = sfu_sweep_output_rows(&worker->sweep), inputs = worker->programs->ring_rows;
    int32_t top = first.y - worker->job->operation->window.halo.top;
    void *buffers[SFU_MAX_PLANES], *results[ROWS][SFU_MAX_PLANES], **rows = worker->rows;
    bool streams = worker->may_stream && count == ROWS;
    for (int32_t i = 0; i < count; i++) {
        sfu_ring_rows(others, i, buffers);
        sfu_planes_targets(planes, sfu_span_below(first, i), buffers, results[i]);
        streams = streams && results[i][0] != buffers[0];
    }
    for (int p = 0; p < planes->count; p++) {
        memcpy(rows + inputs, sfu_ring_window(others, p, 0), others->count * sizeof *rows);
        for (int strip = 0; strip < worker->strips.count; strip++) {
            memcpy(rows, sfu_ring_window(&worker->rings[strip], p, top), inputs * sizeof *rows);
            for (int32_t i = 0; i < count; i++)
                rows[inputs + i] = sfu_planes_at(planes, results[i][p], worker->strips.cuts[strip]);
            run_program(worker, p, strip, streams && !is_read_again(worker, strip));
        }
    }
    for (int32_t i = 0; i < count; i++)
        sfu_planes_write(planes, sfu_span_below(first, i), results[i]);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_window *window = &worker->job->operation->window;
    sfu_planes_select(&worker->planes, tile->part);
    worker->planes.may_borrow = tile->rect.width >= SFU_TAP_CHUNK;
    worker->sweep = sfu_sweep_start(worker->job, tile, window->halo, ROWS,
                                    window->sum.kernels[0].taps / 16 + 8);
    worker->strips = sfu_planes_strips(&worker->planes, worker->sweep.output, window->halo);
    while (sfu_sweep_next(&worker->sweep)) {
        for (int strip = 0; strip < worker->strips.count; strip++)
            read_rows(worker, strip);
        if (worker->sweep.is_primed)
            write_rows(worker);
    }
    if (worker->may_stream)
        worker->kernels->fence_streams();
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
