/* The box filter of bytes under a mask of bytes, by normalized convolution (Knutsson and Westin
 * 1993) with the running sums of running_sums.c:
 *
 *     out = in + mask / 255 * (sum of mask * in / sum of mask - in)
 *
 * The sums are exact, and are divided in floats, so a result very near a tie may round either way.
 */
#include <string.h>

#include "cpu/box/masked_sums_simd.h"
#include "cpu/method.h"
#include "cpu/tile/masked.h"
#include "cpu/tile/sweep.h"

#define TILE_WIDTH 4096

extern const sfu_cpu_method sfu_method_van_herk;

/* A row of the source and the mask, and buffers for when it needs a copy. */
typedef struct input_row {
    const void *pixels[SFU_GROUP];
    const uint8_t *levels;
    void *pixel_buffers[SFU_GROUP], *level_buffer;
} input_row;

struct worker {
    const sfu_cpu_job *job;
    const sfu_masked_sums_kernels *kernels;
    sfu_channels colours, channels;
    sfu_sweep sweep;
    input_row entering, leaving, centre;
    const uint8_t *zeros;
    sfu_masked_sums sums[SFU_GROUP]; /* for each of the channels' rows */
    void *results[SFU_GROUP];
};

static void select_part(struct worker *worker, int part) {
    worker->colours = sfu_channel_group(worker->job->operation->format.colours, part, false);
    worker->channels = sfu_masked_channels(worker->job->job, worker->colours);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    worker->job = job;
    worker->kernels = sfu_masked_sums_kernels_for(job->cpu->isa);
    select_part(worker, 0);
    int rows = sfu_row_count(worker->channels), step = sfu_row_step(worker->channels);
    size_t padded = (size_t)largest.width + (size_t)job->operation->window.mean.width;
    input_row *inputs[] = {&worker->entering, &worker->leaving, &worker->centre};
    for (size_t i = 0; i < SFU_COUNT(inputs); i++) {
        sfu_arena_take_rows(arena, inputs[i]->pixel_buffers, rows, padded * step);
        inputs[i]->level_buffer = sfu_arena_take(arena, padded);
    }
    worker->zeros = sfu_arena_take(arena, padded);
    sfu_arena_take_rows(arena, worker->results, rows, padded * step);
    for (int p = 0; p <= step; p++) {
        uint32_t *prefixes = sfu_arena_take(arena, padded * sizeof(uint32_t));
        for (int i = 0; i < rows; i++) {
            worker->sums[i].step = step;
            worker->sums[i].columns[p] = sfu_arena_take(arena, padded * sizeof(uint32_t));
            worker->sums[i].prefixes[p] = prefixes;
        }
    }
}

static void read_row(const struct worker *worker, sfu_span span, input_row *row) {
    const sfu_cpu_job *job = worker->job;
    sfu_read_row(job, &job->job->source, span, worker->channels, row->pixel_buffers, row->pixels);
    row->levels = sfu_read_mask_levels(job, span, row->level_buffer);
}

static sfu_masked_pixels pixels_of(const input_row *row, int index) {
    return (sfu_masked_pixels){row->pixels[index], row->levels};
}

/* Until the window is full, the row that leaves it has a mask of zeros. */
static void slide(const struct worker *worker, int index, bool is_full) {
    const sfu_sweep *sweep = &worker->sweep;
    sfu_prefetch prefetch = sfu_sweep_prefetch(sweep, worker->colours, index, 1, 0);
    sfu_prefetch_add(&prefetch, &worker->job->job->mask, sweep->input.x, sweep->input.y + 1,
                     (sfu_channels){0, 1, false}, index);
    sfu_masked_pixels entering = pixels_of(&worker->entering, index);
    worker->kernels->slide(&worker->sums[index], entering,
                           is_full ? pixels_of(&worker->leaving, index)
                                   : (sfu_masked_pixels){entering.pixels, worker->zeros},
                           (size_t)sweep->input.width, &prefetch);
}

static void write_row(struct worker *worker, bool is_full) {
    const sfu_cpu_job *job = worker->job;
    const sfu_mean *mean = &job->operation->window.mean;
    sfu_span span = worker->sweep.output;
    if (is_full)
        read_row(worker, sfu_span_below(worker->sweep.input, -mean->height), &worker->leaving);
    read_row(worker, span, &worker->centre);
    void *targets[SFU_GROUP];
    sfu_row_targets(job, span, worker->channels, worker->results, targets);
    for (int i = 0; i < sfu_row_count(worker->channels); i++) {
        slide(worker, i, is_full);
        sfu_prefetch prefetch = sfu_sweep_prefetch(&worker->sweep, worker->colours, i, 0, 1);
        worker->kernels->mix(targets[i], &worker->sums[i], pixels_of(&worker->centre, i),
                             mean->width, (float)job->operation->pointwise.rounding_bias,
                             (size_t)span.width, &prefetch);
    }
    sfu_write_row(job, span, worker->channels, targets);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_sweep *sweep = &worker->sweep;
    select_part(worker, tile->part);
    *sweep = sfu_sweep_start(worker->job, tile, worker->job->operation->window.halo, 1, 16);
    int rows = sfu_row_count(worker->channels);
    for (const sfu_masked_sums *sums = worker->sums; sums < worker->sums + rows; sums++)
        for (int p = 0; p <= sums->step; p++)
            memset(sums->columns[p], 0, (size_t)sweep->input.width * sizeof(uint32_t));
    while (sfu_sweep_next(sweep)) {
        read_row(worker, sweep->input, &worker->entering);
        if (sweep->is_primed)
            write_row(worker, sweep->output.y > tile->rect.y);
        else
            for (int i = 0; i < rows; i++)
                slide(worker, i, false);
    }
}

/* A plan does not know its mask's type. For any but bytes, van_herk.c runs, which needs no state.
 */
static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    if (job->job->mask.image.type != SFU_U8)
        return sfu_method_van_herk.run(job, error);
    const sfu_mean *mean = &job->operation->window.mean;
    sfu_size wanted = {SFU_MAX(TILE_WIDTH, 8 * mean->width), SFU_MAX(16 * mean->height, 512)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(mean->height, 32), error);
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_mean *mean = &operation->window.mean;
    if (!sfu_is_on_masked_bytes(operation))
        return "it is only for bytes that a mask weighs and mixes";
    return (int64_t)mean->width * mean->height > SFU_MAX_MASKED_AREA
               ? "the sums would overflow 32 bits"
               : NULL;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}, .method = "running sums under a mask"};
    return SFU_OK;
}

const sfu_cpu_method sfu_method_masked_sums = {
    .name = "masked_sums",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_MASK_WEIGHTS,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
