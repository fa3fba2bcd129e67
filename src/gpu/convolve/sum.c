/* The weighted sum: convolve, correlate, gaussian, sharpen and bokeh. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/convolve/correlator.h"

/* Weights outside this range could underflow in single precision, or overflow with samples of 1e30.
 */
#define LEAST_SINGLE_WEIGHT 1e-30
#define MOST_SINGLE_WEIGHT 1e7

/* Past these, single precision would strain the bounds, so double is used where there is any. */
#define MOST_SINGLE_TAPS 1e6
#define MOST_SINGLE_GAIN 64

/* What importing and exporting add to a correlator's cost, and what fusing takes off it. */
#define PLANES_COST 200

static void enqueue_bytes(sfu_gpu_task *task) {
    const sfu_correlator *correlator = task->plan->correlators;
    gpu_bytes_args args = {.picture = sfu_gpu_picture(task->operation),
                           .offset = sfu_gpu_number(task->operation->pointwise.offset),
                           .window = correlator->window};
    sfu_gpu_byte_views(task, &args.source, &args.destination);
    size_t shared_bytes;
    int threads = sfu_direct_threads(task, sfu_kernel_correlate_bytes, &shared_bytes);
    SFU_LAUNCH(task, correlate_bytes, SFU_SINGLE, args,
               .blocks = sfu_direct_tiles(task->rect, threads), .threads = threads,
               .shared_bytes = shared_bytes,
               .buffers = {task->source.image.data, task->destination.image.data,
                           sfu_gpu_table_at(task->plan, correlator->records)});
}

/* In an image that holds the whole kernel, the least weight falls inside at a corner. */
static bool has_weak_corners(const sfu_operation *operation, const sfu_kernel *kernel) {
    sfu_size size = operation->format.size;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return false;
    bool is_weak = size.width < kernel->width || size.height < kernel->height;
    for (int corner = 0; corner < 4; corner++)
        is_weak |= sfu_kernel_inside(kernel, size, corner & 1 ? size.width - 1 : 0,
                                     corner & 2 ? size.height - 1 : 0) < kernel->sum / 7;
    return is_weak;
}

static void enqueue_planes(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_sum *sum = &operation->window.sum;
    sfu_correlation how = {task->plan->correlators, sfu_gpu_picture(operation),
                           .has_floats = sfu_types[operation->format.type].is_float};
    int count =
        sfu_planes_layout(operation, sum->kernel_count, operation->format.skip_nan, &how.layout);
    how.may_be_weak = count > operation->format.colours;
    for (int k = 0; k < sum->kernel_count; k++)
        how.may_be_weak |= has_weak_corners(operation, &sum->kernels[k]);

    gpu_import_args import = {.picture = how.picture,
                              .planes = sfu_correlation_input(task, &how, count),
                              .gain = sfu_gpu_number(operation->pointwise.highlight_gain),
                              .threshold = sfu_gpu_number(operation->pointwise.highlight_threshold),
                              .layout = how.layout};
    sfu_stack sums = sfu_correlate_stack(task, &how, sfu_stack_import(task, import, NULL));
    gpu_export_args export = {.picture = how.picture,
                              .offset = sfu_gpu_number(operation->pointwise.offset),
                              .amount = sfu_gpu_number(operation->pointwise.amount),
                              .threshold = sfu_gpu_number(operation->pointwise.threshold),
                              .layout = how.layout,
                              .window = how.correlator->window,
                              .unsharp = operation->pointwise.unsharp};
    sfu_stack_export(task, &sums, export, sfu_gpu_table_at(task->plan, how.correlator->records),
                     NULL);
}

static bool needs_double(const sfu_gpu_draft *draft) {
    const sfu_sum *sum = &draft->operation->window.sum;
    bool is_extreme = false,
         is_strained = draft->operation->pointwise.highlight_gain > MOST_SINGLE_GAIN;
    for (int k = 0; k < sum->kernel_count; k++) {
        const sfu_kernel *kernel = &sum->kernels[k];
        is_extreme |=
            kernel->smallest < LEAST_SINGLE_WEIGHT || kernel->absolute_sum > MOST_SINGLE_WEIGHT;
        is_strained |= sum->method == SFU_METHOD_DIRECT && kernel->weights &&
                       (double)kernel->taps > MOST_SINGLE_TAPS;
    }
    /* Among integers, a weight that underflows has no effect that could be seen. */
    bool tolerates = !sfu_types[draft->operation->format.type].is_float &&
                     draft->operation->format.border != SFU_BORDER_RENORMALIZE &&
                     sum->kernels->absolute_sum <= MOST_SINGLE_WEIGHT;
    return (is_extreme && !tolerates) ||
           ((is_extreme || is_strained) && draft->gpu->facts.has_double);
}

/* The fused kernel cannot keep the input where no weight falls inside the image. */
static bool can_fuse(const sfu_gpu_draft *draft) {
    const sfu_operation *operation = draft->operation;
    const sfu_kernel *kernel = operation->window.sum.kernels;
    return draft->plan->precision == SFU_SINGLE &&
           sfu_is_plain_bytes(operation, operation->format.out_type) &&
           SFU_MAX(kernel->width, kernel->height) <= GPU_CHUNK &&
           (operation->format.border != SFU_BORDER_RENORMALIZE ||
            sfu_kernel_weight(kernel, kernel->anchor.x, kernel->anchor.y) != 0);
}

static void describe(sfu_gpu_draft *draft, const sfu_correlator *chosen, bool fuses) {
    if (chosen->method != SFU_METHOD_FFT) {
        snprintf(draft->method, sizeof draft->method, "%s",
                 chosen->method == SFU_METHOD_SEPARABLE ? "separable"
                 : fuses                                ? "direct, fused for bytes"
                                                        : "direct");
        return;
    }
    snprintf(draft->method, sizeof draft->method, "fft, %dx%d tiles", 1 << chosen->bits_x,
             1 << chosen->bits_y);
    draft->plan->grain = (sfu_size){2 * chosen->step.width, chosen->step.height};
}

sfu_status sfu_gpu_plan_sum(sfu_gpu_draft *draft, sfu_error *error) {
    sfu_gpu_plan *plan = draft->plan;
    const sfu_operation *operation = draft->operation;
    const sfu_sum *sum = &operation->window.sum;
    sfu_correlator *chosen = plan->correlators = malloc(sizeof *chosen);
    if (!chosen)
        return SFU_NO_MEMORY(error);
    if (needs_double(draft))
        plan->precision = draft->table.precision = SFU_DOUBLE;

    /* Where resampling does not apply, an exact method stands in for it. A Gaussian's direct method
     * is its two passes, which also serve one that is too wide for the FFT. */
    sfu_method method = sum->method == SFU_METHOD_RESAMPLE ? SFU_METHOD_AUTO : sum->method;
    if (method == SFU_METHOD_FFT && !sfu_gpu_fft_takes(sum->kernels))
        method = SFU_METHOD_SEPARABLE;
    bool resamples = method == SFU_METHOD_AUTO && sfu_gpu_can_resample(operation);
    if (resamples || (method == SFU_METHOD_DIRECT && sum->is_gaussian))
        method = SFU_METHOD_SEPARABLE;
    gpu_layout layout;
    int planes =
        sfu_planes_layout(operation, sum->kernel_count, operation->format.skip_nan, &layout);
    *chosen = sfu_correlator_choose(draft, sum->kernels, sum->kernel_count, planes, method);

    bool fuses = false;
    if (can_fuse(draft) && (method == SFU_METHOD_AUTO || method == SFU_METHOD_DIRECT)) {
        sfu_correlator direct = sfu_correlator_choose(draft, sum->kernels, 1, 1, SFU_METHOD_DIRECT);
        fuses = direct.cost < chosen->cost + PLANES_COST;
        if (fuses)
            *chosen = direct;
    }
    sfu_correlator_load(chosen, &draft->table, sum->kernels);
    plan->enqueue = fuses ? enqueue_bytes : enqueue_planes;
    plan->cost = (chosen->cost + PLANES_COST) * planes;
    describe(draft, chosen, fuses);
    if (resamples)
        sfu_gpu_plan_resample(draft);
    return SFU_OK;
}
