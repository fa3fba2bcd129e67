/* Direct convolution with a small kernel that is mirrored on both axes, such as a disc, by nested
 * column sums. With i and j counted from the kernel's middle:
 *
 *     column_j(x) = sum over i of k(j, i) in(x, y + i)
 *     out(x)      = column_0(x) + sum over j > 0 of (column_j(x - j) + column_j(x + j))
 *
 * The columns share their running sum (symmetric_columns.h), so a disc costs only its rim. Nothing
 * is subtracted. Plain bytes are summed in 16-bit fixed point if the worst error is below half a
 * level before rounding. All else is summed in floats, where a result is off by at most a rounding
 * for each row and each column of the kernel. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/convolve/bytes.h"
#include "cpu/convolve/symmetric_simd.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

/* Long rows stream best from memory, but all of a tile's should fit the L2 cache. */
enum { ROW_BYTES = 8192, RING_BYTES = 256 << 10 };

/* Vectors of 64 bytes outrun the L2 cache, so a ring of few rows is kept within the L1 cache. */
enum { FEW_ROWS = 9, SMALL_RING_BYTES = 21 << 10 };

/* The costs of reading and writing a sample; and for a vector, of a pair, a weight and a column. */
#define FIXED_SAMPLE_COST 0.5
#define FLOAT_SAMPLE_COST 1.5
#define PAIR_COST 2.0
#define WEIGHT_COST 1.0
#define COLUMN_COST 4.0

/* With more columns than this, their sums and the rows no longer fit the L1 cache together. */
enum { FEW_FIXED_COLUMNS = 15, FEW_FLOAT_COLUMNS = 9 };
#define CROWDED_FACTOR 2.5

typedef struct plan {
    bool is_fixed;
    sfu_columns columns;
} plan;

struct worker {
    const sfu_cpu_job *job;
    const plan *plan;
    const sfu_symmetric_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_ring ring;
    void *zeros; /* the mirror image of the middle row */
    void *column_sums, *stored[SFU_GROUP], *results[SFU_MAX_PLANES];
    const void *(*pairs)[2];
};

static size_t sample_size(const plan *p) {
    return p->is_fixed ? sizeof(uint16_t) : sizeof(float);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const plan *p = worker->plan = job->state;
    const sfu_kernel *kernel = &job->operation->window.sum.kernels[0];
    int32_t width = largest.width + kernel->width - 1;
    worker->job = job;
    worker->kernels = sfu_symmetric_kernels_for(job->cpu->isa);
    sfu_planes_set_up(&worker->planes, job, false, true, width, arena);

    int planes = worker->planes.count;
    size_t step = (size_t)worker->planes.step, samples = (size_t)width * step;
    sfu_ring_set_up(&worker->ring, planes, kernel->height, samples * sample_size(p), arena);
    worker->zeros = sfu_arena_take(arena, samples * sample_size(p));
    size_t pitch =
        sfu_column_pitch(p->columns.count, (size_t)(kernel->width - 1) * step * sample_size(p));
    worker->column_sums = sfu_arena_take(arena, (size_t)p->columns.count * pitch);
    worker->pairs = sfu_arena_take(arena, (size_t)p->columns.pair_count * sizeof *worker->pairs);
    sfu_arena_take_rows(arena, worker->stored, p->is_fixed ? planes : 0, samples);
    sfu_arena_take_rows(arena, worker->results, planes, samples * sizeof(float));
}

static void read_row(const struct worker *worker) {
    const sfu_planes *planes = &worker->planes;
    sfu_span span = worker->sweep.input;
    size_t count = sfu_row_samples(span, planes->colours);
    double gain = worker->plan->columns.gain;
    if (worker->plan->is_fixed) {
        const void *stored[SFU_GROUP];
        sfu_read_row(worker->job, &worker->job->job->source, span, planes->colours, worker->stored,
                     stored);
        for (int p = 0; p < planes->count; p++)
            worker->kernels->to_fixed(sfu_ring_row(&worker->ring, p, span.y), stored[p],
                                      (uint16_t)gain, count);
        return;
    }
    void *rows[SFU_MAX_PLANES] = {0};
    sfu_ring_rows(&worker->ring, span.y, rows);
    sfu_planes_read(planes, span, rows);
    for (int p = 0; gain != 1 && p < planes->count; p++)
        planes->pixels.kernels->scale(rows[p], rows[p], gain, 0, count);
}

static void make_sums(const void *memory, int plane, sfu_span part, bool bytes, void *to) {
    const struct worker *worker = memory;
    const sfu_columns *columns = &worker->plan->columns;
    size_t step = (size_t)worker->planes.step;
    size_t at = (size_t)(part.x - worker->sweep.output.x) * step * sample_size(worker->plan);
    int32_t radius = worker->ring.count / 2;
    void *const *middle = sfu_ring_window(&worker->ring, plane, part.y - radius) + radius;
    for (int32_t i = 0; i < columns->pair_count; i++) {
        int32_t distance = columns->pairs[i];
        worker->pairs[i][0] = (char *)middle[-distance] + at;
        worker->pairs[i][1] = distance > 0 ? (char *)middle[distance] + at : worker->zeros;
    }
    sfu_column_task task = {
        columns,
        worker->pairs,
        step,
        sfu_row_samples(part, worker->planes.colours),
        worker->column_sums,
        sfu_sweep_prefetch(&worker->sweep, worker->planes.colours, plane, 1, 1)};
    const sfu_symmetric_kernels *kernels = worker->kernels;
    (!worker->plan->is_fixed ? kernels->floats_to_floats
     : bytes                 ? kernels->fixed_to_bytes
                             : kernels->fixed_to_floats)(&task, to);
}

static void write_row(const struct worker *worker) {
    sfu_span span = worker->sweep.output;
    if (worker->plan->is_fixed) {
        sfu_write_bytes(&worker->planes, span, worker->results, make_sums, worker);
        return;
    }
    for (int p = 0; p < worker->planes.count; p++)
        make_sums(worker, p, span, false, worker->results[p]);
    sfu_planes_write(&worker->planes, span, worker->results);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_planes_select(&worker->planes, tile->part);
    worker->sweep = sfu_sweep_start(worker->job, tile, worker->job->operation->window.halo, 1,
                                    worker->plan->columns.pair_count);
    while (sfu_sweep_next(&worker->sweep)) {
        read_row(worker);
        if (worker->sweep.is_primed)
            write_row(worker);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = job->operation->window.sum.kernels[0].height;
    int32_t pixel_bytes = sfu_planes_count(job->operation) * (int32_t)sample_size(job->state);
    bool is_small = rows <= FEW_ROWS && sfu_isa_vector_bytes(job->cpu->isa) >= 64;
    sfu_size wanted = {SFU_MIN((is_small ? SMALL_RING_BYTES : RING_BYTES) / rows, ROW_BYTES) /
                           pixel_bytes,
                       SFU_MAX(48 * rows, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}

/* ---- Planning ---- */

/* The error must stay under half a level. Otherwise a constant image could change, and white could
 * overflow a byte if the weights sum to a little over 1. */
static bool is_accurate(const sfu_format *format, const sfu_kernel *kernel, double error) {
    double share = 1; /* the least part of the kernel's weight that lies inside the image */
    if (format->border == SFU_BORDER_RENORMALIZE) {
        /* In a smaller image, a window may have less weight inside than that of a corner has. */
        if (format->size.width < kernel->width - 1 || format->size.height < kernel->height - 1)
            return false;
        share = sfu_kernel_inside(kernel, format->size, 0, 0) / kernel->sum;
    }
    return error + 255 * fmax(kernel->sum - 1, 0) < 0.5 * share;
}

static void make_plan(const sfu_operation *operation, plan *p) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    /* With a rounding bias, many results are exact halves, which fixed point would round either
     * way. */
    p->is_fixed = operation->format.type == SFU_U8 && operation->pointwise.rounding_bias == 0 &&
                  !(sfu_operation_features(operation) & ~SFU_FEATURE_OFFSET);
    if (p->is_fixed) {
        sfu_list_fixed_columns(kernel, &p->columns);
        p->is_fixed = is_accurate(&operation->format, kernel, p->columns.error);
    }
    /* Floats are halved, so that the sum of a pair cannot overflow. */
    if (!p->is_fixed)
        sfu_list_float_columns(kernel, operation->format.type == SFU_F32 ? 0.5 : 1, &p->columns);
}

static const char *why_unsupported(const sfu_operation *operation) {
    if (operation->window.sum.is_gaussian || !sfu_suits_columns(&operation->window.sum.kernels[0]))
        return "the kernel is not a small, symmetric mean";
    return sfu_planes_need_double(operation) ? "it needs double precision" : NULL;
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    plan p;
    make_plan(operation, &p);
    double vector = PAIR_COST * p.columns.pair_count + WEIGHT_COST * p.columns.weight_count +
                    COLUMN_COST * p.columns.count;
    if (p.columns.count > (p.is_fixed ? FEW_FIXED_COLUMNS : FEW_FLOAT_COLUMNS))
        vector *= CROWDED_FACTOR;
    return vector * (double)sample_size(&p) / sfu_isa_vector_bytes(isa) +
           (p.is_fixed ? FIXED_SAMPLE_COST : FLOAT_SAMPLE_COST);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    plan *p = malloc(sizeof *p);
    if (!p)
        return SFU_NO_MEMORY(error);
    make_plan(operation, p);
    *prepared = (sfu_prepared){.state = p, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "direct, symmetric, %dx%d weights, %s",
             kernel->width, kernel->height, p->is_fixed ? "16 bits" : "f32");
    return SFU_OK;
}

const sfu_cpu_method sfu_method_symmetric = {
    .name = "symmetric",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_COLOUR_KERNELS,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
