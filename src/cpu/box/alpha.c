/* Window means of RGBA bytes, from exact sums of their premultiplied values. */
#include "cpu/box/alpha_simd.h"
#include "cpu/box/column_sums.h"
#include "cpu/method.h"
#include "cpu/tile/layout_simd.h"
#include "cpu/tile/planes.h"

typedef struct averager {
    sfu_mean_sweep sweep;
    void *result;
} averager;

static bool is_premultiplied(const sfu_cpu_job *job) {
    return job->operation->format.alpha == SFU_ALPHA_PREMULTIPLIED;
}

static void write_row(sfu_mean_sweep *sweep, sfu_span span, int32_t height) {
    const averager *own = (const averager *)sweep;
    const sfu_cpu_job *job = sweep->job;
    const sfu_mean *mean = &job->operation->window.mean;
    sfu_windows sums = sfu_mean_sweep_advance(sweep, 0, span);
    void *pixels = own->result;
    if (!sweep->repacks)
        sfu_row_targets(job, span, sweep->channels, &own->result, &pixels);
    sfu_alpha_mean_kernels_for(job->cpu->isa)
        ->finish[is_premultiplied(job)](
            pixels, (const uint32_t *)sums.ends, (const uint32_t *)sums.starts, sweep->widths,
            height, mean->width * mean->height, sfu_row_samples(span, sweep->channels));
    if (!sweep->repacks)
        return;
    sfu_layout_kernels_for(job->cpu->isa)
        ->split[0](sweep->planes, pixels, SFU_GROUP, (size_t)span.width);
    sfu_write_row(job, span, sfu_channel_group(SFU_GROUP, 0, false), sweep->planes);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    own->sweep = (sfu_mean_sweep){
        .job = job,
        .lanes = &sfu_alpha_mean_kernels_for(job->cpu->isa)->lanes[is_premultiplied(job)],
        .write = write_row};
    sfu_mean_sweep_set_up(&own->sweep, largest.width, arena);
    own->result = sfu_arena_take(arena, (size_t)largest.width * SFU_GROUP);
}

static const char *why_unsupported(const sfu_operation *operation) {
    bool applies =
        operation->format.alpha != SFU_ALPHA_NONE && operation->format.out_type == SFU_U8 &&
        operation->format.channels == SFU_GROUP && !operation->format.linear &&
        (int64_t)operation->window.mean.width * operation->window.mean.height <= SFU_MAX_ALPHA_AREA;
    return applies ? NULL : "the sums are not of RGBA bytes, or outgrow 32 bits";
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}, .method = "running sums, 32 bits"};
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return sfu_mean_sweep_run(job, (sfu_tiling){.worker_size = sizeof(averager), .set_up = set_up},
                              error);
}

const sfu_cpu_method sfu_method_running_sums_rgba = {
    .name = "running_sums_rgba",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_NODATA,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
