#include "gpu/convolve/correlator.h"

#include <math.h>

static int32_t padded(int32_t taps) {
    return (int32_t)sfu_round_up(taps, GPU_TAPS);
}

/* Costs count instructions, and a byte to or from device memory as ten of them. They are worked out
 * from the kernels' code, not measured. */
static double direct_cost(const gpu_window *window) {
    return 80 + window->width * (window->height + 0.35 * padded(window->height));
}

static double separable_cost(const gpu_window *window) {
    return 160 + 1.3 * (padded(window->width) + padded(window->height));
}

sfu_correlator sfu_correlator_choose(const sfu_gpu_draft *draft, const sfu_kernel kernels[],
                                     int count, int planes, sfu_method forced) {
    sfu_correlator best = {
        .method = SFU_METHOD_DIRECT,
        .window = {kernels->width, kernels->height, kernels->anchor.x, kernels->anchor.y, count}};
    bool has_factors = true;
    for (int k = 0; k < count; k++) {
        has_factors &= kernels[k].row != NULL;
        best.has_negative |= kernels[k].has_negative;
    }
    best.cost = direct_cost(&best.window);
    bool is_free = forced == SFU_METHOD_AUTO;
    if (has_factors &&
        (forced == SFU_METHOD_SEPARABLE || (is_free && separable_cost(&best.window) < best.cost))) {
        best.method = SFU_METHOD_SEPARABLE;
        best.cost = separable_cost(&best.window);
    }
    if ((is_free || forced == SFU_METHOD_FFT) && sfu_gpu_fft_takes(kernels)) {
        sfu_correlator transformed = best;
        sfu_gpu_fft_choose(&transformed, draft, planes);
        if (!is_free || transformed.cost < best.cost)
            return transformed;
    }
    return best;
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

void sfu_correlator_load(sfu_correlator *correlator, sfu_gpu_table *table,
                         const sfu_kernel kernels[]) {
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
        if (!kernel->weights && !kernel->row)
            __builtin_unreachable(); /* which the static analyser cannot tell */
        for (int32_t j = 0; j < kernel->width; j++)
            for (int32_t i = 0; i < kernel->height; i++)
                sfu_table_set(table, record + window->weights + (size_t)j * column + i,
                              sfu_kernel_weight(kernel, j, i));
    }
    if (correlator->method == SFU_METHOD_FFT)
        sfu_gpu_fft_load(correlator, table);
}

gpu_planes sfu_correlation_input(const sfu_gpu_task *task, const sfu_correlation *how, int count) {
    sfu_rect cover = sfu_window_cover(&how->correlator->window, task->rect);
    return how->correlator->method == SFU_METHOD_FFT ? sfu_planes_over(cover, count)
                                                     : sfu_planes_for(&how->picture, cover, count);
}

static gpu_correlate_args arguments_for(const sfu_correlation *how, const sfu_stack *in) {
    return (gpu_correlate_args){.in = in->planes,
                                .layout = how->layout,
                                .window = how->correlator->window,
                                .colours = how->picture.colours};
}

static sfu_stack correlate_columns(sfu_gpu_task *task, const sfu_correlation *how, sfu_stack in,
                                   gpu_correlate_args args, gpu_axis outputs) {
    args.out = sfu_planes_shape(outputs, args.in.x, args.in.count);
    sfu_stack out = sfu_stack_take(task, in.precision, args.out);
    SFU_LAUNCH(task, correlate_columns, in.precision, args,
               .items = sfu_ceil_div(outputs.count, GPU_RUN) * args.in.x.count * args.in.count,
               .buffers = {in.memory.address, out.memory.address,
                           sfu_gpu_table_at(task->plan, how->correlator->records)});
    sfu_gpu_drop(task, in.memory);
    return out;
}

sfu_stack sfu_correlate_rows(sfu_gpu_task *task, const sfu_correlation *how, sfu_stack in) {
    gpu_correlate_args args = arguments_for(how, &in);
    args.window.height = args.window.width;
    args.window.anchor_y = args.window.anchor_x;
    args.window.weights = how->correlator->row_weights;
    return correlate_columns(task, how, in, args, sfu_axis(task->rect.x, task->rect.width));
}

int sfu_direct_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, size_t *shared_bytes) {
    sfu_precision precision = task->plan->precision;
    int threads = sfu_gpu_threads(task, kernel, precision, precision == SFU_DOUBLE ? 128 : 256);
    size_t rows = (size_t)threads / GPU_TILE_WIDTH * GPU_RUN + GPU_CHUNK - 1;
    *shared_bytes = rows * GPU_TILE_PITCH * sfu_real_size(precision);
    return threads;
}

static void correlate_directly(sfu_gpu_task *task, const sfu_correlation *how, const sfu_stack *in,
                               const sfu_stack *out) {
    gpu_correlate_args args = arguments_for(how, in);
    args.out = out->planes;
    size_t shared_bytes;
    int threads = sfu_direct_threads(task, sfu_kernel_correlate_planes, &shared_bytes);
    SFU_LAUNCH(task, correlate_planes, in->precision, args,
               .blocks = sfu_direct_tiles(task->rect, threads) * args.in.count, .threads = threads,
               .shared_bytes = shared_bytes,
               .buffers = {in->memory.address, out->memory.address,
                           sfu_gpu_table_at(task->plan, how->correlator->records)});
}

sfu_stack sfu_correlate_stack(sfu_gpu_task *task, const sfu_correlation *how, sfu_stack in) {
    if (how->correlator->method == SFU_METHOD_SEPARABLE) {
        gpu_axis rows = sfu_axis(task->rect.y, task->rect.height);
        return sfu_correlate_rows(task, how,
                                  correlate_columns(task, how, in, arguments_for(how, &in), rows));
    }
    sfu_stack out =
        sfu_stack_take(task, in.precision, sfu_planes_over(task->rect, in.planes.count));
    if (how->correlator->method == SFU_METHOD_FFT)
        sfu_gpu_fft_run(task, how, &in, &out);
    else
        correlate_directly(task, how, &in, &out);
    sfu_gpu_drop(task, in.memory);
    return out;
}
