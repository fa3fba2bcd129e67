/* A wide 8-bit Gaussian by decimation and interpolation (Crochiere and Rabiner 1983), at a cost
 * that hardly depends on sigma. Two Gaussians in a row are one, with sigma^2 = a^2 + f^2. The image
 * is blurred vertically by a, of which only every f-th row is computed; those rows are blurred
 * horizontally, and then enlarged by a Gaussian of sigma f.
 *
 * With f at most 0.7 sigma, aliasing is damped by exp(-2 pi^2 (1 - f^2 / sigma^2)) < 5e-5, and the
 * truncated tails weigh 2e-4. Together that is under a tenth of a level. */
#include <math.h>
#include <stdio.h>

#include "gpu/convolve/correlator.h"

#define LARGEST_FACTOR_PER_SIGMA 0.7

/* The taps of an output start this many shrunk rows above it. */
enum { TAPS_ABOVE = GPU_ENLARGE_TAPS / 2 - 1 };

typedef struct resampler {
    sfu_correlator rows;
    int32_t factor, reach;
    int32_t shrinking, enlarging; /* the weights, as offsets from the correlator's records */
} resampler;

static void enqueue(sfu_gpu_task *task) {
    const sfu_gpu_plan *plan = task->plan;
    const resampler *state = plan->state;
    sfu_correlation how = {&state->rows, sfu_gpu_format(&task->operation->format),
                           .layout = SFU_PLAIN_LAYOUT};
    const void *table = sfu_gpu_table_at(plan, how.correlator->records);
    int32_t factor = state->factor, channels = task->operation->format.channels;
    int32_t first = (int32_t)sfu_floor_div(task->rect.y, factor);
    int32_t cells =
        (int32_t)sfu_floor_div(task->rect.y + task->rect.height - 1, factor) - first + 1;
    gpu_resample_args args = {
        .format = how.format,
        .window = how.correlator->window,
        .factor = factor,
        .reach = state->reach,
        .first_row = first - TAPS_ABOVE,
        .rows = (int32_t)sfu_round_up(cells + GPU_ENLARGE_TAPS - 1, GPU_SHRINK_ROWS),
        .weights = state->shrinking};
    gpu_view destination;
    sfu_gpu_byte_views(task, &args.view, &destination);

    gpu_axis columns = sfu_correlation_input(task, &how, 1).x;
    args.planes = sfu_planes_shape(sfu_axis(0, channels * args.rows), columns, 1);
    sfu_gpu_planes shrunk = sfu_planes_take(task, SFU_SINGLE, args.planes);
    int32_t skew = (columns.first - args.view.rect.x) & 3;
    SFU_LAUNCH(task, channels == 3 ? sfu_kernel_shrink_rgb : sfu_kernel_shrink_bytes, SFU_SINGLE,
               args, .items = sfu_ceil_div(columns.count + skew, 4) * (args.rows / GPU_SHRINK_ROWS),
               .buffers = {task->source.image.data, shrunk.memory.address, table});

    sfu_gpu_planes blurred = sfu_correlate_rows(task, &how, shrunk);
    args.view = destination;
    args.planes = blurred.shape;
    args.weights = state->enlarging;
    SFU_LAUNCH(task, sfu_kernel_enlarge_bytes, SFU_SINGLE, args,
               .items = sfu_ceil_div(task->rect.width, 4) * sfu_ceil_div(factor, GPU_ENLARGE_ROWS) *
                        cells,
               .buffers = {blurred.memory.address, task->destination.image.data, table});
}

static double gaussian(double distance, double sigma) {
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

static size_t load_shrinking(sfu_gpu_table *table, int32_t factor, int32_t reach, double sigma) {
    double sum = 0;
    for (int32_t i = -reach; i <= reach; i++)
        sum += gaussian(i, sigma);
    size_t rows = (size_t)(GPU_SHRINK_ROWS - 1) * factor + 2 * (size_t)reach + 1;
    size_t first = sfu_table_append(table, rows * GPU_SHRINK_ROWS);
    for (int32_t k = 0; k < GPU_SHRINK_ROWS; k++)
        for (int32_t i = -reach; i <= reach; i++)
            sfu_table_set(table, first + (size_t)(k * factor + reach + i) * GPU_SHRINK_ROWS + k,
                          gaussian(i, sigma) / sum);
    return first;
}

static size_t load_enlarging(sfu_gpu_table *table, int32_t factor) {
    size_t first = sfu_table_append(table, (size_t)factor * GPU_ENLARGE_TAPS);
    for (int32_t phase = 0; phase < factor; phase++) {
        double weights[GPU_ENLARGE_TAPS], sum = 0;
        for (int tap = 0; tap < GPU_ENLARGE_TAPS; tap++)
            sum += weights[tap] = gaussian((tap - TAPS_ABOVE) * factor - phase, factor);
        for (int tap = 0; tap < GPU_ENLARGE_TAPS; tap++)
            sfu_table_set(table, first + (size_t)phase * GPU_ENLARGE_TAPS + tap,
                          weights[tap] / sum);
    }
    return first;
}

static const char *why_unsupported(const sfu_gpu_plan *plan) {
    const sfu_sum *sum = &plan->operation->window.sum;
    if (plan->operation->format.channels > 4)
        return "it takes at most 4 channels";
    return sum->is_gaussian && sum->sigma_y * LARGEST_FACTOR_PER_SIGMA >= 2
               ? NULL
               : "it takes only wide Gaussians";
}

/* It is the cheapest wherever it applies. */
static double cost(const sfu_gpu_plan *plan) {
    (void)plan;
    return -INFINITY;
}

static void prepare(sfu_gpu_plan *plan) {
    const sfu_sum *sum = &plan->operation->window.sum;
    resampler *state = plan->state;
    state->rows = sfu_correlator_by(SFU_METHOD_SEPARABLE, plan, sum->kernels, 1, 1);
    sfu_correlator_load(&state->rows, plan, sum->kernels);
    int32_t factor = state->factor = (int32_t)(sum->sigma_y * LARGEST_FACTOR_PER_SIGMA);
    double rest = sqrt(sum->sigma_y * sum->sigma_y - (double)factor * factor);
    state->reach = (int32_t)ceil(4 * rest);
    state->shrinking =
        (int32_t)(load_shrinking(&plan->table, factor, state->reach, rest) - state->rows.records);
    state->enlarging = (int32_t)(load_enlarging(&plan->table, factor) - state->rows.records);
    plan->cost = (60 + state->rows.cost / factor) * plan->operation->format.channels;
    plan->halo.top = plan->halo.bottom = state->reach + GPU_ENLARGE_TAPS / 2 * factor;
    snprintf(plan->details, sizeof plan->details, ", 1 row in %d", factor);
}

const sfu_gpu_method sfu_gpu_method_resample = {
    .name = "resample",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_RESAMPLE,
    .types = SFU_TYPE_BIT(SFU_U8),
    .why_unsupported = why_unsupported,
    .cost = cost,
    .state_size = sizeof(resampler),
    .prepare = prepare,
    .enqueue = enqueue,
};
