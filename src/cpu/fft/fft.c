/* Weighted sums by fast convolution: overlap-save (Stockham 1966; Oppenheim and Schafer,
 * Discrete-Time Signal Processing, section 8.7). For each tile of the input,
 *
 *     outputs = inverse FFT(FFT(tile) * conjugate(FFT(kernel)))
 *
 * and the outputs whose windows wrap round the tile are dropped. A kernel that is too large for one
 * tile is cut into pieces, whose results are added (partitioned convolution).
 *
 * A transform's error is at most sfu_fft_noise times the tile's peak times the sum of the weights'
 * magnitudes. plan.c picks the precision that keeps this within the operation's bound. plane.c
 * keeps outliers and non-finite samples from the outputs that do not weigh them, and
 * ill_conditioned.c recomputes the outputs where a division would magnify the error.
 *
 * This file has the two methods: one for any kernel, and one for a kernel of rank one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/fft/overlap_save.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

static sfu_fft_plan plan_whole(const sfu_operation *operation, sfu_isa isa) {
    sfu_fft_plan plan = {operation, operation->window.sum.kernels,
                         .precision = sfu_fft_precision_for(operation, 1)};
    plan.layout = sfu_fft_lay_out(operation, plan.kernels, operation->format.size,
                                  plan.precision.is_double, isa);
    return plan;
}

static double cost_whole(const sfu_operation *operation, sfu_isa isa) {
    return plan_whole(operation, isa).layout.cost;
}

static void release_whole(void *plan) {
    sfu_fft_plan_free(plan);
    free(plan);
}

static sfu_status prepare_whole(const sfu_cpu *cpu, const sfu_operation *operation,
                                sfu_prepared *prepared, sfu_error *error) {
    sfu_fft_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return SFU_NO_MEMORY(error);
    *plan = plan_whole(operation, cpu->isa);
    if (!sfu_fft_plan_finish(plan, cpu->isa)) {
        release_whole(plan);
        return SFU_NO_MEMORY(error);
    }
    const sfu_fft_layout *layout = &plan->layout;
    prepared->state = plan;
    prepared->grain = layout->step;
    snprintf(prepared->method, sizeof prepared->method, "fft, %dx%d tiles%s, %s",
             layout->tile.width, layout->tile.height,
             sfu_fft_piece_count(layout) > 1 ? ", kernel in pieces" : "",
             plan->precision.is_double ? "f64" : "f32");
    return SFU_OK;
}

static sfu_status run_whole(const sfu_cpu_job *job, sfu_error *error) {
    sfu_overlap_save correlation = {job->state, .outputs = sfu_view_rect(&job->job->destination),
                                    .reporter = job->job->reporter};
    return sfu_overlap_save_run(job, &correlation, error);
}

const sfu_cpu_method sfu_method_fft = {
    .name = "fft",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_FFT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .cost = cost_whole,
    .prepare = prepare_whole,
    .release = release_whole,
    .run = run_whole,
};

/* ---- A kernel of rank one ----
 *
 * Its row is applied first, and then its column. Tiles are then long and thin, so they stay in the
 * cache, and the cost hardly grows with the kernel. The output is made block by block, so that the
 * size of the intermediate planes depends on the kernel and not on the image. */

enum { ACROSS, DOWN, AXES };

/* With SFU_FFT_MAX_SCRATCH, this stays under 1 GB. */
#define MAX_INTERMEDIATE ((size_t)192 << 20)

typedef struct factored {
    sfu_size block;
    int32_t rows; /* of the intermediate planes */
    size_t bytes; /* of those */
    sfu_kernel factors[AXES];
    sfu_fft_plan plans[AXES];
} factored;

/* Whether each row of the bordered image is either one of the source's, or 0 in every plane. That
 * is not so if the zero border's samples count as valid ones. */
static bool rows_repeat(const sfu_operation *operation) {
    return !sfu_zero_border_counts(operation);
}

static int32_t even_part(int32_t length, int32_t most) {
    return (int32_t)sfu_ceil_div(length, sfu_ceil_div(length, most));
}

static void choose_block(const sfu_operation *operation, bool is_double, factored *f) {
    const sfu_format *format = &operation->format;
    sfu_size taps = sfu_fft_folded_size(operation, operation->window.sum.kernels);
    sfu_size most = {SFU_MAX(1024, 5 * taps.width), SFU_MAX(1024, 8 * taps.height)};
    do {
        f->block = (sfu_size){even_part(format->size.width, most.width),
                              even_part(format->size.height, most.height)};
        f->rows = f->block.height + taps.height - 1;
        /* With wrap, the source may have more rows than the image, since it may carry a margin. */
        if (rows_repeat(operation) && format->border != SFU_BORDER_WRAP)
            f->rows = SFU_MIN(f->rows, format->size.height);
        f->bytes = (size_t)f->block.width * f->rows * sfu_planes_count(operation) *
                   sfu_fft_real_size(is_double);
        /* Once a block is about as low as the kernel, lowering it saves hardly any rows. */
        if (f->block.height > 2 * taps.height)
            most.height = f->block.height * 3 / 4;
        else
            most.width = SFU_MAX(f->block.width * 3 / 4, 1);
    } while (f->bytes > MAX_INTERMEDIATE);
}

/* Allocates nothing: the factors get their sizes, but no weights. */
static void plan_factored(const sfu_operation *operation, sfu_isa isa, factored *f) {
    const sfu_kernel *kernel = operation->window.sum.kernels;
    sfu_fft_precision precision = sfu_fft_precision_for(operation, AXES);
    choose_block(operation, precision.is_double, f);
    f->factors[ACROSS] = (sfu_kernel){kernel->width, 1, .anchor.x = kernel->anchor.x};
    f->factors[DOWN] = (sfu_kernel){1, kernel->height, .anchor.y = kernel->anchor.y};
    for (int axis = 0; axis < AXES; axis++) {
        sfu_size size = {f->block.width, axis == ACROSS ? f->rows : f->block.height};
        sfu_fft_layout layout =
            sfu_fft_lay_out(operation, &f->factors[axis], size, precision.is_double, isa);
        f->plans[axis] =
            (sfu_fft_plan){operation, &f->factors[axis], layout, .precision = precision};
    }
}

static const char *why_not_factored(const sfu_operation *operation) {
    return operation->window.sum.kernels[0].row ? NULL
                                                : "the kernel is not one row times one column";
}

static double cost_factored(const sfu_operation *operation, sfu_isa isa) {
    enum { INTERMEDIATE_CYCLES = 3 };
    factored f;
    plan_factored(operation, isa, &f);
    return (f.plans[ACROSS].layout.cost + INTERMEDIATE_CYCLES) * f.rows / f.block.height +
           f.plans[DOWN].layout.cost;
}

static void release_factored(void *state) {
    factored *f = state;
    for (int axis = 0; axis < AXES; axis++) {
        sfu_kernel_free(&f->factors[axis]);
        sfu_fft_plan_free(&f->plans[axis]);
    }
    free(f);
}

/* False if memory ran out. */
static bool finish_axis(factored *f, int axis, const double *weights, sfu_isa isa) {
    sfu_kernel *factor = &f->factors[axis];
    size_t bytes = (size_t)factor->width * factor->height * sizeof *weights;
    factor->weights = malloc(bytes);
    if (!factor->weights)
        return false;
    memcpy(factor->weights, weights, bytes);
    return sfu_kernel_finish(factor, f->plans[axis].operation->format.border, NULL) == SFU_OK &&
           sfu_fft_plan_finish(&f->plans[axis], isa);
}

static sfu_status prepare_factored(const sfu_cpu *cpu, const sfu_operation *operation,
                                   sfu_prepared *prepared, sfu_error *error) {
    const sfu_kernel *kernel = operation->window.sum.kernels;
    factored *f = malloc(sizeof *f);
    if (!f)
        return SFU_NO_MEMORY(error);
    plan_factored(operation, cpu->isa, f);
    if (!finish_axis(f, ACROSS, kernel->row, cpu->isa) ||
        !finish_axis(f, DOWN, kernel->column, cpu->isa)) {
        release_factored(f);
        return SFU_NO_MEMORY(error);
    }
    const sfu_fft_layout *across = &f->plans[ACROSS].layout, *down = &f->plans[DOWN].layout;
    bool is_split = sfu_fft_piece_count(across) * sfu_fft_piece_count(down) > 1;
    prepared->state = f;
    prepared->grain = f->block;
    snprintf(prepared->method, sizeof prepared->method,
             "fft, separable, %dx%d and %dx%d tiles%s, %s", across->tile.width, across->tile.height,
             down->tile.width, down->tile.height, is_split ? ", kernel in pieces" : "",
             f->plans[DOWN].precision.is_double ? "f64" : "f32");
    return SFU_OK;
}

/* Places the intermediate planes over the rows of the bordered image that a block needs, or over
 * the source's rows that those repeat, if they are fewer. */
static void place_intermediate(const sfu_cpu_job *job, sfu_fft_fold fold, sfu_rect block,
                               sfu_fft_intermediate *planes) {
    const sfu_format *format = &job->operation->format;
    sfu_rect needed = {block.x, block.y + fold.first, block.width, block.height + fold.count - 1};
    int32_t top = INT32_MAX, bottom = INT32_MIN;
    for (int32_t y = needed.y; y < needed.y + needed.height; y++) {
        int32_t row = sfu_source_row(format, &job->job->source, y);
        if (row != SFU_OUTSIDE) {
            top = SFU_MIN(top, row);
            bottom = SFU_MAX(bottom, row + 1);
        }
    }
    planes->is_bordered = !rows_repeat(job->operation) || bottom - top >= needed.height;
    planes->rect =
        planes->is_bordered ? needed : (sfu_rect){block.x, top, block.width, bottom - top};
}

/* `reporter` spans one correlation, and is advanced past both. */
static sfu_status run_block(const sfu_cpu_job *job, sfu_rect block, sfu_fft_intermediate *planes,
                            sfu_reporter *reporter, sfu_error *error) {
    const sfu_fft_plan *plans = ((const factored *)job->state)->plans;
    place_intermediate(job, plans[DOWN].layout.y, block, planes);
    sfu_overlap_save across = {&plans[ACROSS], NULL, planes, planes->rect, *reporter};
    reporter->start += reporter->span;
    sfu_overlap_save down = {&plans[DOWN], planes, NULL, block, *reporter};
    reporter->start += reporter->span;
    SFU_TRY(sfu_overlap_save_run(job, &across, error));
    return sfu_overlap_save_run(job, &down, error);
}

static sfu_status run_factored(const sfu_cpu_job *job, sfu_error *error) {
    const factored *f = job->state;
    sfu_fft_intermediate planes = {.reals = malloc(f->bytes + SFU_SLACK)};
    if (!planes.reals)
        return SFU_NO_MEMORY(error);
    sfu_rect whole = sfu_view_rect(&job->job->destination);
    int64_t columns = sfu_ceil_div(whole.width, f->block.width);
    int64_t parts = sfu_planes_parts(job->operation);
    int64_t tasks = columns * sfu_ceil_div(whole.height, f->block.height) * parts;
    sfu_reporter reporter = job->job->reporter;
    reporter.span /= (double)(tasks * AXES);

    sfu_status status = SFU_OK;
    for (int64_t task = 0; task < tasks && status == SFU_OK; task++) {
        sfu_rect block = {whole.x + (int32_t)(task / parts % columns) * f->block.width,
                          whole.y + (int32_t)(task / parts / columns) * f->block.height,
                          f->block.width, f->block.height};
        planes.part = (int)(task % parts);
        status = run_block(job, sfu_rect_intersect(block, whole), &planes, &reporter, error);
    }
    free(planes.reals);
    return status;
}

const sfu_cpu_method sfu_method_factored_fft = {
    .name = "factored_fft",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_FFT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_COLOUR_KERNELS,
    .why_unsupported = why_not_factored,
    .cost = cost_factored,
    .prepare = prepare_factored,
    .release = release_factored,
    .run = run_factored,
};
