/* The box filter of integers by running sums (McDonnell, "Box-filtering techniques", 1981):
 *
 *     column(x) += entering row(x) - leaving row(x)
 *     prefix(x)  = prefix(x - 1) + column(x)
 *     mean(x)    = (prefix(x + right) - prefix(x - left - 1)) / area
 *
 * The sums are exact, in the narrowest lanes that hold a window. Without alpha the mean is rounded
 * exactly too; the division is a multiplication (Granlund and Montgomery 1994). RGBA bytes are
 * summed premultiplied and divided in floats, so a mean very near a tie may round either way. */
#include <math.h>
#include <stdio.h>

#include "cpu/box/alpha_simd.h"
#include "cpu/box/column_sums.h"
#include "cpu/box/reach.h"
#include "cpu/method.h"
#include "cpu/tile/layout_simd.h"
#include "cpu/tile/sample_simd.h"

#define ROW_SAMPLES 12288

struct worker {
    sfu_column_sums sums;
    sfu_sweep sweep;
    void *results[SFU_GROUP];
    double *means;
    float *widths;      /* of each sample's window; with alpha, of each pixel's */
    bool divides_bytes; /* windows that are cut short can be divided in floats */
    int32_t vector_pixels;

    /* The height of the current row's windows, and the divider for those of full width. */
    int32_t height;
    bool has_divider;
    sfu_divider divider;
};

static int64_t area_of(const sfu_operation *operation) {
    return (int64_t)operation->window.mean.width * operation->window.mean.height;
}

/* From the lowest sample to the highest. */
static uint64_t range_of(const sfu_format *format) {
    return (uint64_t)(sfu_types[format->type].highest - sfu_types[format->type].lowest);
}

/* False if no multiplier of that many bits gives every mean of `count` samples exactly. */
static bool find_divider(const sfu_operation *operation, uint64_t count, int bits,
                         sfu_divider *divider) {
    uint64_t bias = operation->window.mean.round_down ? 0 : count / 2;
    uint64_t largest = count * range_of(&operation->format) + bias;
    if (count < 2 || largest >> bits)
        return false;
    int shift = 63 - __builtin_clzll(count - 1);
    uint64_t one = UINT64_C(1) << (bits + shift), multiplier = (one + count - 1) / count;
    uint64_t lift = count * (uint64_t)-sfu_types[operation->format.type].lowest;
    *divider = (sfu_divider){(uint32_t)(bias + lift), (uint32_t)multiplier, (uint32_t)shift, 0};

    /* The mean of an odd count lies at least 1 / (2 count) from any tie, so a float reciprocal
     * whose error is less than that rounds it correctly. */
    float reciprocal = 1 / (float)count;
    if (bias && count % 2 && largest < 1 << 24 &&
        fabs(reciprocal * (double)count - 1) * 2 * (double)largest < 1)
        divider->reciprocal = reciprocal;
    return (multiplier * count - one) * largest < one;
}

static const sfu_mean_lanes *choose_lanes(const sfu_operation *operation, sfu_isa isa) {
    const sfu_format *format = &operation->format;
    if (format->alpha != SFU_ALPHA_NONE)
        return &sfu_alpha_mean_kernels_for(isa)->lanes[format->alpha == SFU_ALPHA_PREMULTIPLIED];
    sfu_halo reach = sfu_mean_reach(operation);
    uint64_t area = (uint64_t)area_of(operation), range = range_of(format);
    uint64_t column = range * (uint64_t)(reach.top + 1 + reach.bottom);
    for (const sfu_mean_lanes *lanes = sfu_mean_kernels_for(isa)->lanes;; lanes++) {
        if ((size_t)lanes->sample_size != sfu_type_size(format->type) ||
            lanes->is_signed != (format->type == SFU_I16) || column >> 8 * lanes->column_size)
            continue;
        if (lanes->sum_size == 8 || (lanes->sum_size == 4 && range * area <= UINT32_MAX) ||
            (lanes->sum_size == 2 && find_divider(operation, area, 16, &(sfu_divider){0})))
            return lanes;
    }
}

/* Divides the sums of the pixels [first, end). Without a divider it divides reals. That is exact
 * too, since a quotient of such small integers comes out as a tie only if it is one. */
static void divide(const struct worker *worker, char *row, sfu_windows windows, int32_t first,
                   int32_t end, const sfu_divider *divider) {
    if (first == end)
        return;
    const sfu_cpu_job *job = worker->sums.job;
    const sfu_mean_lanes *lanes = worker->sums.lanes;
    bool round_down = job->operation->window.mean.round_down;
    sfu_type type = job->operation->format.out_type;
    size_t step = (size_t)sfu_row_step(worker->sums.channels);
    size_t at = (size_t)first * step, count = (size_t)(end - first) * step;
    const char *ends = (const char *)windows.ends + at * lanes->sum_size;
    const char *starts = (const char *)windows.starts + at * lanes->sum_size;
    row += at * sfu_types[type].size;
    if (divider) {
        lanes->divide(row, ends, starts, *divider, count);
    } else if (worker->divides_bytes) {
        lanes->divide_bytes((uint8_t *)row, ends, starts, worker->widths + at,
                            (float)worker->height, round_down ? 0 : 0.5f, count);
    } else {
        lanes->divide_each(worker->means, ends, starts, worker->widths + at, worker->height,
                           round_down && !sfu_types[type].is_float ? -0.5 : 0, count);
        sfu_sample_kernels_for(job->cpu->isa, true)->narrow[type](row, worker->means, count);
    }
}

static void write_plain(struct worker *worker, int32_t height) {
    const sfu_column_sums *sums = &worker->sums;
    const sfu_format *format = &sums->job->operation->format;
    const sfu_window *window = &sums->job->operation->window;
    if (height != worker->height)
        worker->has_divider =
            sums->lanes->divide && format->out_type == format->type &&
            find_divider(sums->job->operation, (uint64_t)window->mean.width * height,
                         8 * sums->lanes->sum_size, &worker->divider);
    worker->height = height;

    /* The windows of the pixels [first, end) have their full width. */
    sfu_span span = worker->sweep.output;
    int32_t first = 0, end = span.width;
    if (format->border == SFU_BORDER_RENORMALIZE) {
        first = SFU_CLAMP(window->halo.left - span.x, 0, span.width);
        end = SFU_CLAMP(format->size.width - window->halo.right - span.x, first, span.width);
    }
    if (worker->divides_bytes && (first > 0 || end < span.width)) {
        /* An end of less than a vector is slow, so it takes over some of the middle. */
        int32_t least = worker->vector_pixels;
        first = first > 0 ? SFU_MAX(first, least) : 0;
        end = end < span.width ? SFU_MIN(end, span.width - least) : end;
        if (end - first < least)
            first = end = span.width;
    }
    void *rows[SFU_GROUP];
    sfu_row_targets(sums->job, span, sums->channels, worker->results, rows);
    for (int i = 0; i < sfu_row_count(sums->channels); i++) {
        sfu_windows windows = sfu_column_sums_slide(sums, &worker->sweep, i);
        divide(worker, rows[i], windows, 0, first, NULL);
        divide(worker, rows[i], windows, first, end, worker->has_divider ? &worker->divider : NULL);
        divide(worker, rows[i], windows, end, span.width, NULL);
    }
    sfu_write_row(sums->job, span, sums->channels, rows);
}

static void write_rgba(struct worker *worker, int32_t height) {
    const sfu_column_sums *sums = &worker->sums;
    const sfu_cpu_job *job = sums->job;
    sfu_span span = worker->sweep.output;
    sfu_windows windows = sfu_column_sums_slide(sums, &worker->sweep, 0);
    void *pixels = worker->results[0];
    if (!sums->repacks)
        sfu_row_targets(job, span, sums->channels, worker->results, &pixels);
    sfu_alpha_mean_kernels_for(job->cpu->isa)
        ->finish[job->operation->format.alpha == SFU_ALPHA_PREMULTIPLIED](
            pixels, windows.ends, windows.starts, worker->widths, height,
            (int32_t)area_of(job->operation), sfu_row_samples(span, sums->channels));
    if (!sums->repacks)
        return;
    sfu_layout_kernels_for(job->cpu->isa)
        ->split[sizeof(uint8_t)](sums->planes, pixels, SFU_GROUP, (size_t)span.width);
    sfu_write_row(job, span, sfu_channel_group(SFU_GROUP, 0, false), sums->planes);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_mean_lanes *lanes = choose_lanes(job->operation, job->cpu->isa);
    sfu_column_sums_set_up(&worker->sums, job, lanes, largest.width, arena);
    size_t samples = (size_t)largest.width * sfu_row_step(worker->sums.channels);
    sfu_arena_take_rows(arena, worker->results, sfu_row_count(worker->sums.channels),
                        samples * sfu_type_size(job->operation->format.out_type));
    worker->widths = sfu_arena_take(arena, samples * sizeof(float));
    worker->divides_bytes = job->operation->format.out_type == SFU_U8 && lanes->divide_bytes &&
                            area_of(job->operation) <= SFU_MAX_SINGLE_AREA;
    worker->vector_pixels = (int32_t)sfu_ceil_div(sfu_isa_vector_bytes(job->cpu->isa),
                                                  sfu_row_step(worker->sums.channels));
    worker->means = sfu_arena_take(arena, samples * sizeof(double));
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_operation *operation = worker->sums.job->operation;
    bool has_alpha = operation->format.alpha != SFU_ALPHA_NONE;
    sfu_column_sums_start(&worker->sums, tile);
    int copies = has_alpha ? 1 : sfu_row_step(worker->sums.channels);
    for (int32_t x = 0; x < tile->rect.width; x++) {
        float width = (float)sfu_mean_size(operation, tile->rect.x + x, 0).width;
        for (int c = 0; c < copies; c++)
            worker->widths[x * copies + c] = width;
    }
    worker->sweep = sfu_sweep_start(worker->sums.job, tile, worker->sums.reach, 1, 8);
    while (sfu_sweep_next(&worker->sweep)) {
        sfu_column_sums_read(&worker->sums, &worker->sweep);
        int32_t height = sfu_mean_size(operation, 0, worker->sweep.output.y).height;
        if (worker->sweep.is_primed)
            (has_alpha ? write_rgba : write_plain)(worker, height);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_mean *mean = &job->operation->window.mean;
    int32_t width = ROW_SAMPLES / SFU_MIN(job->operation->format.channels, SFU_GROUP);
    sfu_size wanted = {SFU_MAX(width, 8 * mean->width), SFU_MAX(8 * mean->height, 512)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(mean->height / 2, 32), error);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "running sums, %d bits",
             8 * choose_lanes(operation, cpu->isa)->sum_size);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_running_sums = {
    .name = "running_sums",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_U8) | SFU_TYPE_BIT(SFU_U16) | SFU_TYPE_BIT(SFU_I16),
    .features = SFU_FEATURE_OTHER_TYPE,
    .prepare = prepare,
    .run = run,
};

static const char *why_not_rgba(const sfu_operation *operation) {
    if (!operation->pointwise.weighs_by_alpha || operation->format.channels != SFU_GROUP)
        return "the pixels are not three colours and alpha";
    return area_of(operation) > SFU_MAX_ALPHA_AREA ? "the sums would overflow 32 bits" : NULL;
}

const sfu_cpu_method sfu_method_running_sums_rgba = {
    .name = "running_sums_rgba",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA,
    .why_unsupported = why_not_rgba,
    .prepare = prepare,
    .run = run,
};
