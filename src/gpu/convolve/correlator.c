#include "gpu/convolve/correlator.h"

#include <math.h>

#include "gpu/fft/fft.h"

static int32_t padded(int32_t taps) {
    return (int32_t)sfu_round_up(taps, GPU_TAPS);
}

/* Costs count instructions, and a byte to or from device memory as ten of them. They are worked out
 * from the kernels' code, not measured. */
sfu_correlator sfu_correlator_by(sfu_method method, const sfu_gpu_plan *plan,
                                 const sfu_kernel kernels[], int count, int planes) {
    if (method == SFU_METHOD_AUTO) {
        sfu_correlator direct = sfu_correlator_by(SFU_METHOD_DIRECT, plan, kernels, count, planes);
        sfu_correlator passes =
            sfu_correlator_by(SFU_METHOD_SEPARABLE, plan, kernels, count, planes);
        sfu_correlator fft = sfu_correlator_by(SFU_METHOD_FFT, plan, kernels, count, planes);
        sfu_correlator best = passes.cost < direct.cost ? passes : direct;
        return fft.cost < best.cost ? fft : best;
    }
    int32_t width = kernels->width, height = kernels->height;
    sfu_correlator made = {method,
                           .window = {width, height, kernels->anchor.x, kernels->anchor.y, count},
                           .cost = INFINITY};
    bool has_factors = true;
    for (int k = 0; k < count; k++) {
        has_factors &= kernels[k].row != NULL;
        made.has_negative |= kernels[k].has_negative;
    }
    if (method == SFU_METHOD_DIRECT)
        made.cost = 80 + width * (height + 0.35 * padded(height));
    else if (method == SFU_METHOD_SEPARABLE && has_factors)
        made.cost = 160 + 1.3 * (padded(width) + padded(height));
    else if (method == SFU_METHOD_FFT && sfu_gpu_fft_takes(kernels))
        sfu_gpu_fft_choose(&made, plan, planes);
    return made;
}

static int32_t outward_count(const sfu_kernel *kernel) {
    if (!kernel->outward)
        return 0;
    return kernel->row ? kernel->width + kernel->height : kernel->width * kernel->height;
}

static void set_all(sfu_gpu_table *table, size_t first, const double *values, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        sfu_table_set(table, first + (size_t)i, values[i]);
}

void sfu_correlator_load(sfu_correlator *correlator, sfu_gpu_plan *plan,
                         const sfu_kernel kernels[]) {
    sfu_gpu_table *table = &plan->table;
    gpu_window *window = &correlator->window;
    bool separates = correlator->method == SFU_METHOD_SEPARABLE;
    int32_t column = padded(window->height), outward = 0;
    for (int k = 0; k < window->kernels; k++) {
        outward = SFU_MAX(outward, outward_count(&kernels[k]));
        window->factored |= (kernels[k].row != NULL) << k;
    }
    window->weights = 4;
    correlator->row_weights = window->weights + column;
    window->outward =
        window->weights + (separates ? column + padded(window->width) : column * window->width);
    window->record_size = window->outward + (int32_t)sfu_round_up(outward, 4);
    correlator->records = sfu_table_append(table, (size_t)window->record_size * window->kernels);

    for (int k = 0; k < window->kernels; k++) {
        const sfu_kernel *kernel = &kernels[k];
        size_t record = correlator->records + (size_t)k * window->record_size;
        sfu_table_set(table, record, kernel->sum);
        set_all(table, record + window->outward, kernel->outward, outward_count(kernel));
        if (separates) {
            set_all(table, record + window->weights, kernel->column, kernel->height);
            set_all(table, record + correlator->row_weights, kernel->row, kernel->width);
            continue;
        }

        for (int32_t j = 0; j < kernel->width; j++)
            for (int32_t i = 0; i < kernel->height; i++)
                sfu_table_set(table, record + window->weights + (size_t)j * column + i,
                              sfu_kernel_weight(kernel, j, i));
    }
    if (correlator->method == SFU_METHOD_FFT)
        sfu_gpu_fft_load(correlator, plan);
}

void sfu_correlator_precompute(sfu_gpu_task *task, const sfu_correlator *correlator) {
    if (correlator->method == SFU_METHOD_FFT)
        sfu_gpu_fft_precompute(task, correlator);
}

gpu_planes sfu_correlation_input(const sfu_gpu_task *task, const sfu_correlation *how, int count) {
    sfu_rect cover = sfu_window_cover(&how->correlator->window, task->rect);
    return how->correlator->method == SFU_METHOD_FFT ? sfu_planes_over(cover, count)
                                                     : sfu_planes_for(&how->format, cover, count);
}

static gpu_correlate_args arguments_for(const sfu_correlation *how, const sfu_gpu_planes *in) {
    return (gpu_correlate_args){.in = in->shape,
                                .layout = how->layout,
                                .window = how->correlator->window,
                                .colours = how->format.colours};
}

static sfu_gpu_planes correlate_columns(sfu_gpu_task *task, const sfu_correlation *how,
                                        sfu_gpu_planes in, gpu_correlate_args args,
                                        gpu_axis outputs) {
    args.out = sfu_planes_shape(outputs, args.in.x, args.in.count);
    sfu_gpu_planes out = sfu_planes_take(task, in.precision, args.out);
    SFU_LAUNCH(task, sfu_kernel_correlate_columns, in.precision, args,
               .items = sfu_ceil_div(outputs.count, GPU_RUN) * args.in.x.count * args.in.count,
               .buffers = {in.memory.address, out.memory.address,
                           sfu_gpu_table_at(task->plan, how->correlator->records)});
    sfu_gpu_release(task, in.memory);
    return out;
}

sfu_gpu_planes sfu_correlate_rows(sfu_gpu_task *task, const sfu_correlation *how,
                                  sfu_gpu_planes in) {
    gpu_correlate_args args = arguments_for(how, &in);
    args.window.height = args.window.width;
    args.window.anchor_y = args.window.anchor_x;
    args.window.weights = how->correlator->row_weights;
    return correlate_columns(task, how, in, args, sfu_axis(task->rect.x, task->rect.width));
}

static void correlate_directly(sfu_gpu_task *task, const sfu_correlation *how,
                               const sfu_gpu_planes *in, const sfu_gpu_planes *out) {
    gpu_correlate_args args = arguments_for(how, in);
    args.out = out->shape;
    int threads = sfu_gpu_threads(task, sfu_kernel_correlate_planes, in->precision,
                                  in->precision == SFU_DOUBLE ? 128 : 256);
    int rows = threads / GPU_TILE_WIDTH * GPU_RUN;
    SFU_LAUNCH(task, sfu_kernel_correlate_planes, in->precision, args,
               .blocks = sfu_ceil_div(task->rect.width, GPU_TILE_WIDTH) *
                         sfu_ceil_div(task->rect.height, rows) * args.in.count,
               .threads = threads,
               .shared_bytes =
                   (size_t)(rows + GPU_CHUNK - 1) * GPU_TILE_PITCH * sfu_real_size(in->precision),
               .buffers = {in->memory.address, out->memory.address,
                           sfu_gpu_table_at(task->plan, how->correlator->records)});
}

sfu_gpu_planes sfu_correlate_planes(sfu_gpu_task *task, const sfu_correlation *how,
                                    sfu_gpu_planes in) {
    if (how->correlator->method == SFU_METHOD_SEPARABLE) {
        gpu_axis rows = sfu_axis(task->rect.y, task->rect.height);
        return sfu_correlate_rows(task, how,
                                  correlate_columns(task, how, in, arguments_for(how, &in), rows));
    }
    sfu_gpu_planes out =
        sfu_planes_take(task, in.precision, sfu_planes_over(task->rect, in.shape.count));
    if (how->correlator->method == SFU_METHOD_FFT)
        sfu_gpu_fft_run(task, how, &in, &out);
    else
        correlate_directly(task, how, &in, &out);
    sfu_gpu_release(task, in.memory);
    return out;
}
