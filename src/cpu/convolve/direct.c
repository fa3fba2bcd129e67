/* Weighted sums taken tap by tap: the methods "direct" and "separable". */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/convolve/program.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* A Gaussian's weights all differ, so its rounding errors do not pile up on one side. */
#define GAUSSIAN_CHAIN_FACTOR 4

/* Long rows stream best from memory, but all of a tile's should fit the second cache. */
#define ROW_BYTES 8192
#define CACHE_BYTES (256 << 10)
#define MOST_RING_BYTES (32 << 20)

/* To move a sample in and out. */
#define SAMPLE_CYCLES 1.5

typedef struct compiled {
    bool is_double;
    sfu_program programs[SFU_MAX_KERNELS];
} compiled;

static sfu_scheme direct_scheme(const sfu_operation *operation) {
    double plain = 0, mirrored = 0;
    for (int k = 0; k < operation->window.sum.kernel_count; k++) {
        plain += sfu_program_cost(&operation->window.sum.kernels[k], SFU_SCHEME_PLAIN);
        mirrored += sfu_program_cost(&operation->window.sum.kernels[k], SFU_SCHEME_MIRRORED);
    }
    return mirrored < plain ? SFU_SCHEME_MIRRORED : SFU_SCHEME_PLAIN;
}

static bool needs_double(const sfu_operation *operation, sfu_scheme scheme) {
    int64_t chain = 0;
    for (int k = 0; k < operation->window.sum.kernel_count; k++) {
        const sfu_kernel *kernel = &operation->window.sum.kernels[k];
        chain = SFU_MAX(chain,
                        scheme == SFU_SCHEME_PLAIN ? kernel->taps : kernel->width + kernel->height);
    }
    return sfu_planes_need_double(operation) ||
           chain > sfu_longest_single_sum(operation) *
                       (operation->window.sum.is_gaussian ? GAUSSIAN_CHAIN_FACTOR : 1);
}

static double scheme_cost(const sfu_operation *operation, sfu_isa isa, sfu_scheme scheme) {
    double lanes = sfu_isa_vector_bytes(isa) / (needs_double(operation, scheme) ? 8.0 : 4.0);
    return sfu_program_cost(&operation->window.sum.kernels[operation->window.sum.kernel_count - 1],
                            scheme) /
               lanes +
           SAMPLE_CYCLES;
}

static void release(void *state) {
    compiled *own = state;
    for (int k = 0; k < SFU_MAX_KERNELS; k++)
        free(own->programs[k].steps);
    free(own);
}

static sfu_status prepare_scheme(const sfu_operation *operation, sfu_scheme scheme,
                                 sfu_prepared *prepared, sfu_error *error) {
    compiled *own = calloc(1, sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    own->is_double = needs_double(operation, scheme);
    for (int k = 0; k < operation->window.sum.kernel_count; k++) {
        sfu_status status = sfu_program_compile(&operation->window.sum.kernels[k], scheme,
                                                own->is_double, &own->programs[k], error);
        if (status != SFU_OK) {
            release(own);
            return status;
        }
    }
    static const char *const names[] = {"direct", "direct, mirrored", "separable"};
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    prepared->state = own;
    prepared->grain = (sfu_size){1, 2};
    snprintf(prepared->method, sizeof prepared->method, "%s, %dx%d weights, %s",
             operation->window.sum.is_gaussian ? "direct, separable" : names[scheme], kernel->width,
             kernel->height, own->is_double ? "f64" : "f32");
    return SFU_OK;
}

typedef struct summer {
    const compiled *compiled;
    const sfu_taps_kernels *kernels;
    sfu_planes planes;

    /* For each plane, the program's rows: those it owns, and those in use, which may be borrowed.
     */
    void **owned[SFU_MAX_PLANES], **rows[SFU_MAX_PLANES];
} summer;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    summer *own = worker;
    own->compiled = job->state;
    const sfu_program *program = &own->compiled->programs[0];
    largest.width = SFU_MAX(largest.width, SFU_TAP_CHUNK);
    int32_t padded = largest.width + job->operation->window.sum.kernels[0].width - 1;
    own->kernels = sfu_taps_kernels_for(job->cpu->isa, own->compiled->is_double);
    sfu_planes_set_up(&own->planes, job, own->compiled->is_double, true, padded, arena);

    size_t pixel_bytes = (size_t)own->planes.step * own->planes.pixels.real_size;
    for (int p = 0; p < own->planes.count; p++) {
        own->owned[p] = sfu_arena_take(arena, (size_t)program->row_count * sizeof(void *));
        own->rows[p] = sfu_arena_take(arena, (size_t)program->row_count * sizeof(void *));
        for (int32_t i = 0; i < program->row_count; i++) {
            size_t width = (size_t)(i < program->arrivals && program->scheme == SFU_SCHEME_FACTORED
                                        ? largest.width
                                        : padded);
            void *row = sfu_arena_take_row(arena, width * pixel_bytes);
            if (own->rows[p])
                own->owned[p][i] = own->rows[p][i] = row;
        }
    }
}

/* Makes the ring's two oldest rows its newest. */
static void turn_ring(void **rows, int32_t count) {
    void *oldest[2] = {rows[0], rows[1]};
    memmove(rows, rows + 2, (size_t)(count - 2) * sizeof *rows);
    memcpy(rows + count - 2, oldest, sizeof oldest);
}

/* Points one row of every plane at the source's samples, or at a place for the results. */
static void place_row(summer *own, int32_t row, sfu_span span, bool is_output) {
    void *buffers[SFU_MAX_PLANES], *rows[SFU_MAX_PLANES];
    for (int p = 0; p < own->planes.count; p++)
        buffers[p] = own->owned[p][row];
    if (is_output)
        sfu_planes_targets(&own->planes, span, buffers, rows);
    else
        sfu_planes_borrow(&own->planes, span, buffers, rows);
    for (int p = 0; p < own->planes.count; p++)
        own->rows[p][row] = rows[p];
}

/* Runs steps [first, end) for the two rows that start with `span`. The program's first step fetches
 * the next two rows of input, and its last those of output. */
static void run_steps(const summer *own, int32_t first, int32_t end, sfu_span span) {
    const sfu_cpu_job *job = own->planes.pixels.job;
    sfu_halo halo = job->operation->window.halo;
    size_t step = (size_t)own->planes.step;
    for (int p = 0; p < own->planes.count; p++) {
        const sfu_program *program = &own->compiled->programs[own->planes.plane[p].kernel];
        for (int32_t i = first; i < end; i++) {
            sfu_prefetch prefetch = {0};
            for (int32_t y = span.y + 2; i == 0 && y < span.y + 4; y++)
                sfu_prefetch_add(&prefetch, &job->job->source, span.x - halo.left, y + halo.bottom,
                                 own->planes.colours, p);
            for (int32_t y = span.y + 2; i == program->step_count - 1 && y < span.y + 4; y++)
                sfu_prefetch_add(&prefetch, &job->job->destination, span.x, y, own->planes.colours,
                                 p);
            int32_t width = span.width + (program->steps[i].with_halo ? halo.left + halo.right : 0);
            own->kernels->weigh(&program->steps[i], own->rows[p], step, (size_t)width * step,
                                &prefetch);
        }
    }
}

static void sum_tile(void *worker, const sfu_tile *tile) {
    summer *own = worker;
    const sfu_program *program = &own->compiled->programs[0];
    sfu_halo halo = own->planes.pixels.job->operation->window.halo;
    sfu_rect rect = tile->rect;
    int32_t padded = rect.width + halo.left + halo.right, bottom = rect.y + rect.height;
    int32_t entry_steps = program->scheme == SFU_SCHEME_FACTORED;
    int64_t kernel_work =
        own->planes.pixels.job->operation->window.sum.kernels[0].taps / 64 * padded;
    sfu_planes_select(&own->planes, tile->part);
    own->planes.may_borrow = rect.width >= SFU_TAP_CHUNK;

    for (int32_t y = rect.y - program->ring_rows + 2; y < bottom; y += 2) {
        if (sfu_tile_is_cancelled(tile, y / 2, kernel_work))
            return;
        for (int p = 0; p < own->planes.count; p++) {
            turn_ring(own->owned[p], program->ring_rows);
            turn_ring(own->rows[p], program->ring_rows);
        }
        for (int32_t i = 0; i < 2; i++)
            place_row(own, program->arrivals + i,
                      (sfu_span){rect.x - halo.left, y + halo.bottom + i, padded}, false);
        run_steps(own, 0, entry_steps, (sfu_span){rect.x, y, rect.width});
        if (y < rect.y)
            continue;

        int32_t rows = SFU_MIN(bottom - y, 2);
        for (int p = 0; p < own->planes.count; p++)
            own->rows[p][program->outputs + 1] = own->owned[p][program->outputs + 1];
        for (int32_t i = 0; i < rows; i++)
            place_row(own, program->outputs + i, (sfu_span){rect.x, y + i, rect.width}, true);
        run_steps(own, entry_steps, program->step_count, (sfu_span){rect.x, y, rect.width});
        for (int32_t i = 0; i < rows; i++) {
            void *results[SFU_MAX_PLANES];
            for (int p = 0; p < own->planes.count; p++)
                results[p] = own->rows[p][program->outputs + i];
            sfu_planes_write(&own->planes, (sfu_span){rect.x, y + i, rect.width}, results);
        }
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const compiled *own = job->state;
    const sfu_kernel *kernel = &job->operation->window.sum.kernels[0];
    int32_t pixel_bytes = sfu_planes_count(job->operation) * (own->is_double ? 8 : 4);
    int32_t rows = own->programs[0].row_count;
    int32_t width = SFU_MIN(CACHE_BYTES / rows, ROW_BYTES) / pixel_bytes;
    width = SFU_MAX(width, SFU_MIN(8 * kernel->width, MOST_RING_BYTES / rows / pixel_bytes));
    sfu_size wanted = {SFU_MAX(width, 32), SFU_MAX(48 * kernel->height, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(summer), .set_up = set_up, .run = sum_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(kernel->height, 32), error);
}

/* ---- Direct ---- */

static const char *direct_objection(const sfu_operation *operation) {
    return operation->window.sum.is_gaussian ? "a Gaussian is summed along each axis in turn"
                                             : NULL;
}

static double direct_cost(const sfu_operation *operation, sfu_isa isa) {
    return scheme_cost(operation, isa, direct_scheme(operation));
}

static sfu_status prepare_direct(const sfu_cpu *cpu, const sfu_operation *operation,
                                 sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    return prepare_scheme(operation, direct_scheme(operation), prepared, error);
}

const sfu_cpu_method sfu_method_direct = {
    .name = "direct",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = direct_objection,
    .cost = direct_cost,
    .prepare = prepare_direct,
    .release = release,
    .run = run,
};

/* ---- Separable ---- */

static const char *separable_objection(const sfu_operation *operation) {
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
    .why_unsupported = separable_objection,
    .cost = separable_cost,
    .prepare = prepare_separable,
    .release = release,
    .run = run,
};
