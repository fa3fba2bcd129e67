/* The 3x3 box filter of bytes by direct sums, about twice as fast as running sums:
 *
 *     mean = (the sum of nine samples + bias) * multiplier >> 16
 *
 * The inner loop adds two bytes in each 16-bit lane (SWAR; Lamport, "Multiple byte processing with
 * full-word instructions", 1975), and makes four rows at once. The result is rounded exactly. */
#include "cpu/box/integer_simd.h"
#include "cpu/box/reach.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

enum { ROWS = SFU_BOX3X3_ROWS };

/* In a narrower image, the pixels between the edges fill no vector. */
#define LEAST_WIDTH 18

/* A thread takes about as long to wake as this many pixels take to filter. */
#define LEAST_SHARED_PIXELS (1 << 17)

/* By a window's area, which is 4 in a corner and 6 at an edge if the border renormalizes. */
static const uint16_t multipliers[] = {[4] = 65536 / 4, [6] = 65536 / 6 + 1, [9] = 65536 / 9 + 1};

/* The window of a column that is made sample by sample. Places are in samples. */
typedef struct column_window {
    int32_t at, columns[3]; /* in the output's row, and in the input's */
    int width;              /* by which the sum is divided */
    bool has_third;
} column_window;

struct worker {
    const sfu_cpu_job *job;
    sfu_channels channels;
    sfu_sweep sweep;
    const sfu_mean_kernels *kernels; /* NULL if the tile is too narrow for any */
    column_window ends[2];           /* of the tile's first column and its last */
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

static column_window window_at(const struct worker *worker, int32_t x) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_span read = worker->sweep.input;
    int step = sfu_row_step(worker->channels), count = 0;
    column_window window = {.at = (x - worker->sweep.output.x) * step,
                            .width = sfu_mean_size(worker->job->operation, x, 0).width};
    for (int32_t column = x - 1; column <= x + 1; column++) {
        bool was_read = column >= read.x && column < read.x + read.width;
        int32_t source =
            was_read ? column : sfu_border_index(format->border, column, format->size.width);
        if (source != SFU_OUTSIDE)
            window.columns[count++] = (source - read.x) * step;
    }
    window.has_third = count > 2;
    return window;
}

/* Makes one column of the step's rows, sample by sample. */
static inline void filter_column(const struct worker *worker, const uint8_t *const input[],
                                 int plane, const column_window *window) {
    for (int c = 0; c < sfu_row_step(worker->channels); c++) {
        int sums[ROWS + 2];
        for (int i = 0; i < ROWS + 2; i++)
            sums[i] = input[i][window->columns[0] + c] + input[i][window->columns[1] + c] +
                      (window->has_third ? input[i][window->columns[2] + c] : 0);
        for (int i = 0; i < ROWS && worker->heights[i]; i++) {
            int area = window->width * worker->heights[i];
            int sum = sums[i] + sums[i + 1] + sums[i + 2] + bias_for(worker, area);
            ((uint8_t *)worker->output[i][plane])[window->at + c] =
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
        worker->kernels->box3x3(output, input, step, bias_for(worker, 3 * height),
                                multipliers[3 * height], (size_t)(end - first) * (size_t)step);
}

static void filter_plane(const struct worker *worker, int plane) {
    sfu_span read = worker->sweep.input, output = worker->sweep.output;
    const uint8_t *const *input =
        (const void *)sfu_ring_window(&worker->input, plane, output.y - 1);
    int32_t first = read.x + 1, end = read.x + read.width - 1;
    if (!worker->kernels) {
        for (int32_t x = output.x; x < output.x + output.width; x++) {
            column_window window = window_at(worker, x);
            filter_column(worker, input, plane, &window);
        }
        return;
    }
    for (int height = 2; height <= 3; height++)
        filter_rows(worker, input, plane, first, end, height);
    if (first > output.x)
        filter_column(worker, input, plane, &worker->ends[0]);
    if (end < output.x + output.width)
        filter_column(worker, input, plane, &worker->ends[1]);
}

/* A processor that has one instruction set also has the narrower ones. */
static const sfu_mean_kernels *widest_kernels(sfu_isa widest, int32_t samples) {
    for (int isa = (int)widest; isa >= 0; isa--)
        if (sfu_isa_vector_bytes((sfu_isa)isa) <= samples)
            return sfu_mean_kernels_for((sfu_isa)isa);
    return NULL;
}

/* Sets the heights and the outputs of the step's rows. */
static void place_rows(struct worker *worker) {
    const sfu_cpu_job *job = worker->job;
    sfu_span first = worker->sweep.output;
    int rows = sfu_sweep_output_rows(&worker->sweep);
    for (int i = 0; i < ROWS; i++)
        worker->heights[i] = i < rows ? sfu_mean_size(job->operation, 0, first.y + i).height : 0;
    sfu_row_targets(job, first, worker->channels, worker->results[0], worker->output[0]);
    bool is_buffered = worker->output[0][0] == worker->results[0][0];
    for (int plane = 0; plane < sfu_row_count(worker->channels); plane++)
        for (int i = 1; i < rows; i++)
            worker->output[i][plane] = is_buffered ? worker->results[i][plane]
                                                   : (char *)worker->output[0][plane] +
                                                         i * job->job->destination.image.row_stride;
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
    worker->kernels =
        widest_kernels(job->cpu->isa, (sweep->input.width - 2) * sfu_row_step(channels));
    worker->ends[0] = window_at(worker, left);
    worker->ends[1] = window_at(worker, right - 1);
    while (sfu_sweep_next(sweep)) {
        sfu_ring_read_rows(&worker->input, job, sweep->input, ROWS, channels);
        if (!sweep->is_primed)
            continue;
        int rows = sfu_sweep_output_rows(sweep);
        place_rows(worker);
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
