/* Exact window means of integers, in the narrowest lanes that cannot overflow. */
#include <math.h>
#include <stdio.h>

#include "cpu/box/reach.h"
#include "cpu/box/column_sums.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/sample_simd.h"

/* False if no multiplier of that many bits gives every mean of `count` samples exactly. */
static bool find_divider(const sfu_operation *operation, uint64_t count, int bits,
                         sfu_divider *divider) {
    uint64_t bias = operation->window.mean.round_down ? 0 : count / 2;
    uint64_t largest = count * (uint64_t)operation->format.white + bias;
    if (count < 2 || largest >> bits)
        return false;
    int shift = 63 - __builtin_clzll(count - 1);
    uint64_t one = UINT64_C(1) << (bits + shift), multiplier = (one + count - 1) / count;
    *divider = (sfu_divider){(uint32_t)bias, (uint32_t)multiplier, (uint32_t)shift, 0};

    /* The mean of an odd count is at least 1 / (2 count) from a half. */
    float reciprocal = 1 / (float)count;
    if (bias && count % 2 && largest < 1 << 24 &&
        fabs(reciprocal * (double)count - 1) * 2 * (double)largest < 1)
        divider->reciprocal = reciprocal;
    return (multiplier * count - one) * largest < one;
}

static const sfu_mean_lanes *choose_lanes(const sfu_operation *operation, sfu_isa isa) {
    sfu_halo reach = sfu_mean_reach(operation);
    uint64_t area =
        (uint64_t)operation->window.mean.width * (uint64_t)operation->window.mean.height;
    uint64_t full = (uint64_t)operation->format.white;
    uint64_t column = full * (uint64_t)(reach.top + 1 + reach.bottom);
    const sfu_mean_lanes *lanes = sfu_mean_kernels_for(isa)->lanes;
    for (;; lanes++) {
        sfu_divider unused;
        if ((size_t)lanes->sample_size != sfu_type_size(operation->format.type) ||
            column >> 8 * lanes->column_size)
            continue;
        if (lanes->sum_size == 8 || (lanes->sum_size == 4 && full * area <= UINT32_MAX) ||
            (lanes->sum_size == 2 && find_divider(operation, area, 16, &unused)))
            return lanes;
    }
}

typedef struct averager {
    sfu_mean_sweep sweep;
    void *results[SFU_GROUP];
    double *means;

    /* For whole windows of the height that the last row had. */
    int32_t height;
    bool multiplies;
    sfu_divider divider;
} averager;

/* Writes the means of pixels [first, end): by multiplying if they share a divider, else by dividing
 * reals, where a quotient of such small whole numbers is a half only if it truly is. */
static void write_means(const averager *own, char *row, sfu_windows sums, int32_t first,
                        int32_t end, const sfu_divider *divider) {
    if (first == end)
        return;
    const sfu_mean_sweep *sweep = &own->sweep;
    const sfu_mean *mean = &sweep->job->operation->window.mean;
    int32_t type = sweep->job->job->destination.image.type;
    size_t at = (size_t)first * (size_t)sweep->step, count = (size_t)(end - first) * sweep->step;
    const char *ends = sums.ends + at * (size_t)sweep->lanes->sum_size;
    const char *starts = sums.starts + at * (size_t)sweep->lanes->sum_size;
    row += at * sfu_type_size(type);
    if (divider) {
        sweep->lanes->divide(row, ends, starts, *divider, count);
    } else if (type == SFU_U8 && (int64_t)mean->width * mean->height <= SFU_MAX_SINGLE_AREA) {
        sweep->lanes->divide_bytes((uint8_t *)row, ends, starts, sweep->widths + at,
                                   (float)own->height, mean->round_down ? 0 : 0.5f, count);
    } else {
        bool floors = mean->round_down && !sfu_types[type].is_float;
        sweep->lanes->divide_each(own->means, ends, starts, sweep->widths + at, own->height,
                                  floors ? -0.5 : 0, count);
        sfu_sample_kernels_for(sweep->job->cpu->isa, true)->narrow[type](row, own->means, count);
    }
}

static void write_row(sfu_mean_sweep *sweep, sfu_span span, int32_t height) {
    averager *own = (averager *)sweep;
    const sfu_cpu_job *job = sweep->job;
    const sfu_operation *operation = job->operation;
    int32_t first = 0, end = span.width;
    if (operation->format.border == SFU_BORDER_RENORMALIZE) {
        first = SFU_CLAMP(operation->window.halo.left - span.x, 0, span.width);
        end = SFU_CLAMP(operation->format.size.width - operation->window.halo.right - span.x, first,
                        span.width);
    }
    if (height != own->height)
        own->multiplies =
            sweep->lanes->divide && !sfu_types[job->job->destination.image.type].is_float &&
            find_divider(operation, (uint64_t)operation->window.mean.width * (uint64_t)height,
                         8 * sweep->lanes->sum_size, &own->divider);
    own->height = height;
    void *rows[SFU_GROUP];
    sfu_row_targets(job, span, sweep->channels, own->results, rows);
    for (int i = 0; i < sfu_row_count(sweep->channels); i++) {
        sfu_windows sums = sfu_mean_sweep_advance(sweep, i, span);
        write_means(own, rows[i], sums, 0, first, NULL);
        write_means(own, rows[i], sums, first, end, own->multiplies ? &own->divider : NULL);
        write_means(own, rows[i], sums, end, span.width, NULL);
    }
    sfu_write_row(job, span, sweep->channels, rows);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    own->sweep = (sfu_mean_sweep){
        .job = job, .lanes = choose_lanes(job->operation, job->cpu->isa), .write = write_row};
    sfu_mean_sweep_set_up(&own->sweep, largest.width, arena);
    size_t samples = (size_t)largest.width * (size_t)own->sweep.step;
    for (int i = 0; i < sfu_row_count(own->sweep.channels); i++)
        own->results[i] =
            sfu_arena_take(arena, samples * sfu_type_size(job->job->destination.image.type));
    own->means = sfu_arena_take(arena, samples * sizeof(double));
}

static const char *why_unsupported(const sfu_operation *operation) {
    bool applies = !sfu_types[operation->format.type].is_float && !operation->format.linear &&
                   operation->format.alpha == SFU_ALPHA_NONE;
    return applies ? NULL : "the sums are not of plain whole numbers";
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)error;
    prepared->state = NULL;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "running sums, %d bits",
             8 * choose_lanes(operation, cpu->isa)->sum_size);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return sfu_mean_sweep_run(job, (sfu_tiling){.worker_size = sizeof(averager), .set_up = set_up},
                              error);
}

const sfu_cpu_method sfu_method_running_sums = {
    .name = "running_sums",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_NODATA,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
