/* The host's side of kernels/resample.cl.
 *
 * With a factor f of at most 0.7 sigma, the image is enlarged by a Gaussian of sigma f, and shrunk
 * by one with the variance that is left. What aliases is then damped by
 * exp(-2 pi^2 (1 - f^2 / sigma^2)) < 5e-5, and the tails that are cut off weigh 2e-4: together
 * under a tenth of a level. */
#include <math.h>
#include <stdio.h>

#include "gpu/convolve/correlator.h"

#define LARGEST_FACTOR_PER_SIGMA 0.7

/* The taps of an output start this many shrunk rows above it. */
enum { TAPS_ABOVE = GPU_ENLARGE_TAPS / 2 - 1 };

static void enqueue_resample(sfu_gpu_task *task) {
    const sfu_gpu_plan *plan = task->plan;
    sfu_correlation how = {plan->correlators, sfu_gpu_picture(task->operation),
                           .layout = {-1, -1, -1, -1}};
    const void *table = sfu_gpu_table_at(plan, how.correlator->records);
    int32_t factor = plan->resample.factor, channels = task->operation->format.channels;
    int32_t first = (int32_t)sfu_floor_div(task->rect.y, factor);
    int32_t cells =
        (int32_t)sfu_floor_div(task->rect.y + task->rect.height - 1, factor) - first + 1;
    gpu_resample_args args = {
        .picture = how.picture,
        .window = how.correlator->window,
        .factor = factor,
        .reach = plan->resample.reach,
        .first_row = first - TAPS_ABOVE,
        .rows = (int32_t)sfu_round_up(cells + GPU_ENLARGE_TAPS - 1, GPU_SHRINK_ROWS),
        .weights = plan->resample.shrinking};
    gpu_view destination;
    sfu_gpu_byte_views(task, &args.view, &destination);

    gpu_axis columns = sfu_correlation_input(task, &how, 1).x;
    args.planes = sfu_planes_shape(sfu_axis(0, channels * args.rows), columns, 1);
    sfu_stack shrunk = sfu_stack_take(task, SFU_SINGLE, args.planes);
    int32_t skew = (columns.first - args.view.rect.x) & 3;
    SFU_LAUNCH(task, shrink_bytes, SFU_SINGLE, args,
               .items = sfu_ceil_div(columns.count + skew, 4) * (args.rows / GPU_SHRINK_ROWS),
               .buffers = {task->source.image.data, shrunk.memory.address, table});

    sfu_stack blurred = sfu_correlate_rows(task, &how, shrunk);
    args.view = destination;
    args.planes = blurred.planes;
    args.weights = plan->resample.enlarging;
    SFU_LAUNCH(task, enlarge_bytes, SFU_SINGLE, args,
               .items = sfu_ceil_div(task->rect.width, 4) * sfu_ceil_div(factor, GPU_ENLARGE_ROWS) *
                        cells,
               .buffers = {blurred.memory.address, task->destination.image.data, table});
}

static double bell(double distance, double sigma) {
    return exp(-0.5 * distance * distance / (sigma * sigma));
}

static size_t load_shrinking(sfu_gpu_table *table, int32_t factor, int32_t reach, double sigma) {
    double sum = 0;
    for (int32_t i = -reach; i <= reach; i++)
        sum += bell(i, sigma);
    size_t rows = (size_t)(GPU_SHRINK_ROWS - 1) * factor + 2 * (size_t)reach + 1;
    size_t first = sfu_table_append(table, rows * GPU_SHRINK_ROWS);
    for (int32_t k = 0; k < GPU_SHRINK_ROWS; k++)
        for (int32_t i = -reach; i <= reach; i++)
            sfu_table_set(table, first + (size_t)(k * factor + reach + i) * GPU_SHRINK_ROWS + k,
                          bell(i, sigma) / sum);
    return first;
}

static size_t load_enlarging(sfu_gpu_table *table, int32_t factor) {
    size_t first = sfu_table_append(table, (size_t)factor * GPU_ENLARGE_TAPS);
    for (int32_t phase = 0; phase < factor; phase++) {
        double weights[GPU_ENLARGE_TAPS], sum = 0;
        for (int tap = 0; tap < GPU_ENLARGE_TAPS; tap++)
            sum += weights[tap] = bell((tap - TAPS_ABOVE) * factor - phase, factor);
        for (int tap = 0; tap < GPU_ENLARGE_TAPS; tap++)
            sfu_table_set(table, first + (size_t)phase * GPU_ENLARGE_TAPS + tap,
                          weights[tap] / sum);
    }
    return first;
}

bool sfu_gpu_can_resample(const sfu_operation *operation) {
    return operation->window.sum.is_gaussian &&
           sfu_is_plain_bytes(operation, operation->format.out_type) &&
           operation->window.sum.sigma_y * LARGEST_FACTOR_PER_SIGMA >= 2;
}

void sfu_gpu_plan_resample(sfu_gpu_draft *draft) {
    sfu_gpu_plan *plan = draft->plan;
    const sfu_operation *operation = draft->operation;
    double sigma = operation->window.sum.sigma_y;
    int32_t factor = (int32_t)(sigma * LARGEST_FACTOR_PER_SIGMA);
    double rest = sqrt(sigma * sigma - (double)factor * factor);
    int32_t reach = (int32_t)ceil(4 * rest);
    size_t records = plan->correlators->records;
    plan->resample.factor = factor;
    plan->resample.reach = reach;
    plan->resample.shrinking =
        (int32_t)(load_shrinking(&draft->table, factor, reach, rest) - records);
    plan->resample.enlarging = (int32_t)(load_enlarging(&draft->table, factor) - records);
    plan->enqueue = enqueue_resample;
    plan->cost = (60 + plan->correlators->cost / factor) * operation->format.channels;
    plan->halo.top = plan->halo.bottom = reach + GPU_ENLARGE_TAPS / 2 * factor;
    snprintf(draft->method, sizeof draft->method, "resample, 1 row in %d", factor);
}
