/* The 3x3 box filter of bytes by direct sums, about twice as fast as running sums:
 *
 *     mean = (the sum of nine samples + bias) * multiplier >> 16
 *
 * The inner loop adds two bytes in each 16-bit lane (SWAR; Lamport, "Multiple byte processing with
 * full-word instructions", 1975), and makes four rows at once. The result is rounded exactly. */
#include <string.h>

#include "cpu/box/integer_simd.h"
#include "cpu/box/reach.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

enum { ROWS = SFU_BOX3X3_ROWS };

/* In a narrower image, too many of the pixels lie at an edge. */
#define LEAST_WIDTH 8

/* A thread takes about as long to wake as this many pixels take to filter. */
#define LEAST_SHARED_PIXELS (1 << 17)

/* By a window's area, which is 4 in a corner and 6 at an edge if the border renormalizes. */
static const uint16_t multipliers[] = {[4] = 65536 / 4, [6] = 65536 / 6 + 1, [9] = 65536 / 9 + 1};

struct worker {
    const sfu_cpu_job *job;
    sfu_channels channels;
    sfu_sweep sweep;
    sfu_ring input;
    void *results[ROWS][SFU_GROUP], *discarded;

    /* For each output row of this step. Below the tile, the height of its windows is 0. */
    void *output[ROWS][SFU_GROUP];
    int heights[ROWS];
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    worker->job = job;
    worker->channels =
        sfu_channel_group(job->operation->format.channels, 0, sfu_job_is_packed(job->job));
    size_t bytes = (size_t)(largest.width + 2) * sfu_row_step(worker->channels);
    sfu_ring_set_up(&worker->input, sfu_row_count(worker->channels), ROWS + 2, bytes, arena);
    for (int i = 0; i < ROWS; i++)
        sfu_arena_take_rows(arena, worker->results[i], worker->input.planes, bytes);
    worker->discarded = sfu_arena_take(arena, bytes);
}

static uint16_t bias_for(const struct worker *worker, int area) {
    return (uint16_t)(worker->job->operation->window.mean.round_down ? 0 : area / 2);
}

/* Makes one column of the step's rows, sample by sample. */
static void filter_column(const struct worker *worker, const uint8_t *const input[], int plane,
                          int32_t x) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_span read = worker->sweep.input;
    int step = sfu_row_step(worker->channels);
    int width = sfu_mean_size(worker->job->operation, x, 0).width;
    int32_t columns[3] = {0}, count = 0, at = (x - worker->sweep.output.x) * step;
    for (int32_t column = x - 1; column <= x + 1; column++) {
        bool was_read = column >= read.x && column < read.x + read.width;
        int32_t source =
            was_read ? column : sfu_border_index(format->border, column, format->size.width);
        if (source != SFU_OUTSIDE)
            columns[count++] = (source - read.x) * step;
    }
    for (int c = 0; c < step; c++) {
        int sums[ROWS + 2];
        for (int i = 0; i < ROWS + 2; i++)
            sums[i] = input[i][columns[0] + c] + input[i][columns[1] + c] +
                      (count > 2 ? input[i][columns[2] + c] : 0);
        for (int i = 0; i < ROWS && worker->heights[i]; i++) {
            int area = width * worker->heights[i];
            int sum = sums[i] + sums[i + 1] + sums[i + 2] + bias_for(worker, area);
            ((uint8_t *)worker->output[i][plane])[at + c] =
                (uint8_t)(sum * multipliers[area] >> 16);
        }
    }
}

/* Makes the columns [first, end) of those rows whose windows are `height` high. */
static void filter_rows(const struct worker *worker, const uint8_t *const input[], int plane,
                        int32_t first, int32_t end, int height) {
    int step = sfu_row_step(worker->channels), wanted = 0;
    int32_t at = (first - worker->sweep.output.x) * step;
    uint8_t *output[ROWS];
    for (int i = 0; i < ROWS; i++) {
        bool is_wanted = worker->heights[i] == height;
        output[i] = is_wanted ? (uint8_t *)worker->output[i][plane] + at : worker->discarded;
        wanted += is_wanted;
    }
    if (wanted)
        sfu_mean_kernels_for(worker->job->cpu->isa)
            ->box3x3(
                output, input, step, bias_for(worker, 3 * height), multipliers[3 * height],
                (size_t)SFU_MAX((end - first) * step, sfu_isa_vector_bytes(worker->job->cpu->isa)));
}

static void filter_plane(const struct worker *worker, int plane) {
    sfu_span read = worker->sweep.input, output = worker->sweep.output;
    const uint8_t *const *input =
        (const void *)sfu_ring_window(&worker->input, plane, output.y - 1);
    int32_t first = read.x + 1, end = read.x + read.width - 1;
    if (end <= first)
        first = end = output.x;
    for (int height = 2; first < end && height <= 3; height++)
        filter_rows(worker, input, plane, first, end, height);
    for (int32_t x = output.x; x < first; x++)
        filter_column(worker, input, plane, x);
    for (int32_t x = end; x < output.x + output.width; x++)
        filter_column(worker, input, plane, x);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_cpu_job *job = worker->job;
    const sfu_format *format = &job->operation->format;
    sfu_channels channels = worker->channels =
        sfu_channel_group(format->channels, tile->part, worker->channels.interleaved);

    /* A row that stays within the image needs no copy. Except under wrap, filter_column finds the
     * border's pixels in that row. */
    bool wraps = format->border == SFU_BORDER_WRAP;
    int32_t left = tile->rect.x, right = left + tile->rect.width;
    sfu_halo halo = {wraps || left > 0, 1, wraps || right < format->size.width, 1};
    sfu_sweep *sweep = &worker->sweep;
    *sweep = sfu_sweep_start(job, tile, halo, ROWS, 4);

    /* Rows that do not fill a vector go through the buffers, which have slack. */
    bool is_short =
        (sweep->input.width - 2) * sfu_row_step(channels) < sfu_isa_vector_bytes(job->cpu->isa);
    while (sfu_sweep_next(sweep)) {
        for (int i = 0; i < ROWS; i++)
            (is_short ? sfu_ring_copy : sfu_ring_read)(&worker->input, job,
                                                       sfu_span_below(sweep->input, i), channels);
        if (!sweep->is_primed)
            continue;
        int rows = sfu_sweep_output_rows(sweep);
        for (int i = 0; i < ROWS; i++) {
            sfu_span span = sfu_span_below(sweep->output, i);
            worker->heights[i] = i < rows ? sfu_mean_size(job->operation, 0, span.y).height : 0;
            if (is_short)
                memcpy(worker->output[i], worker->results[i], sizeof worker->output[i]);
            else if (i < rows)
                sfu_row_targets(job, span, channels, worker->results[i], worker->output[i]);
        }
        for (int plane = 0; plane < sfu_row_count(channels); plane++)
            filter_plane(worker, plane);
        for (int i = 0; i < rows && worker->output[i][0] == worker->results[i][0]; i++)
            sfu_write_row(job, sfu_span_below(sweep->output, i), channels, worker->output[i]);
    }
}

static const char *why_unsupported(const sfu_operation *operation) {
    sfu_size size = operation->format.size;
    if (operation->window.mean.width != 3 || operation->window.mean.height != 3)
        return "the window is not 3x3";
    return size.width < LEAST_WIDTH || size.height < 2 ? "the image is too small" : NULL;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, ROWS}, .method = "direct sums, 16 bits"};
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t least_height = SFU_MAX(LEAST_SHARED_PIXELS / job->job->destination.image.width, 32);
    sfu_tiling tiling = {
        .unzeroed = true, .worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, (sfu_size){4096, 256}, least_height, error);
}

const sfu_cpu_method sfu_method_box3x3 = {
    .name = "box3x3",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_U8),
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
