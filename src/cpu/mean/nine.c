/* The 3x3 mean of bytes, which is over too soon for running sums to pay: each vector is summed
 * where it lies, and goes straight to the destination. */
#include <string.h>

#include "cpu/kernels/mean.h"
#include "cpu/method.h"
#include "cpu/rows.h"

enum { ROWS = SFU_NINE_ROWS };

typedef struct averager {
    const sfu_cpu_job *job;
    sfu_channels channels;
    void *input[ROWS + 2][SFU_GROUP], *results[ROWS][SFU_GROUP];
} averager;

/* A few rows of output and their input, which is the columns that the source holds. */
typedef struct band {
    sfu_rect rect;
    sfu_span held;
    const void *input[ROWS + 2][SFU_GROUP];
    void *output[ROWS][SFU_GROUP];
} band;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    own->job = job;
    own->channels = sfu_channel_group(job->operation->channels, 0, sfu_job_is_packed(job->job));
    size_t bytes = sfu_row_samples((sfu_span){0, 0, largest.width + 2}, own->channels);
    for (int p = 0; p < sfu_row_count(own->channels); p++)
        for (int i = 0; i < ROWS + 2; i++) {
            own->input[i][p] = sfu_arena_take_row(arena, bytes);
            if (i < ROWS)
                own->results[i][p] = sfu_arena_take_row(arena, bytes);
        }
}

/* One by one, for the pixels [first, end) of the band's rows [top, bottom), which an edge cuts. */
static void average_slowly(const averager *own, const band *rows, int32_t first, int32_t end,
                           int32_t top, int32_t bottom) {
    const sfu_operation *operation = own->job->operation;
    bool renormalizes = operation->border == SFU_BORDER_RENORMALIZE;
    int step = (int)sfu_row_samples((sfu_span){0, 0, 1}, own->channels);
    for (int32_t x = first; x < end; x++) {
        int32_t columns[3], count = 0;
        for (int32_t near = x - 1; near <= x + 1; near++) {
            bool is_held = near >= rows->held.x && near < rows->held.x + rows->held.width;
            int32_t column =
                is_held ? near : sfu_border_index(operation->border, near, operation->size.width);
            if (column != SFU_OUTSIDE)
                columns[count++] = (column - rows->held.x) * step;
        }
        for (int32_t i = top; i < bottom; i++) {
            int area = renormalizes ? count * sfu_window_inside(rows->rect.y + i, 1, 1,
                                                                operation->size.height)
                                    : 9;
            for (int c = 0; c < own->channels.count; c++) {
                int p = c / step, sample = c % step,
                    sum = operation->mean.round_down ? 0 : area / 2;
                for (int k = 0; k < 3 * count; k++)
                    sum += ((const uint8_t *)rows->input[i + k % 3][p])[columns[k / 3] + sample];
                ((uint8_t *)rows->output[i][p])[(x - rows->rect.x) * step + sample] =
                    (uint8_t)(sum / area);
            }
        }
    }
}

static void average_band(const averager *own, const band *rows) {
    const sfu_operation *operation = own->job->operation;
    sfu_rect rect = rows->rect;
    int step = (int)sfu_row_samples((sfu_span){0, 0, 1}, own->channels);
    int32_t first = rows->held.x + 1, end = rows->held.x + rows->held.width - 1;
    for (int p = 0; p < sfu_row_count(own->channels); p++) {
        const uint8_t *input[ROWS + 2];
        uint8_t *output[ROWS];
        for (int i = 0; i < ROWS + 2; i++)
            input[i] = rows->input[i][p];
        for (int i = 0; i < ROWS; i++)
            output[i] = (uint8_t *)rows->output[i][p] + (first - rect.x) * step;
        if ((end - first) * step < SFU_MAX_VECTOR_BYTES) {
            first = end = rect.x;
            break;
        }
        sfu_mean_kernels_for(own->job->cpu->isa)
            ->mean_of_nine(output, input, step, operation->mean.round_down,
                           (size_t)(end - first) * (size_t)step);
    }
    average_slowly(own, rows, rect.x, first, 0, rect.height);
    average_slowly(own, rows, end, rect.x + rect.width, 0, rect.height);
    for (int32_t i = 0; i < rect.height && operation->border == SFU_BORDER_RENORMALIZE; i++)
        if (rect.y + i == 0 || rect.y + i == operation->size.height - 1)
            average_slowly(own, rows, first, end, i, i + 1);
}

static void average_tile(void *worker, const sfu_tile *tile) {
    averager *own = worker;
    const sfu_cpu_job *job = own->job;
    const sfu_operation *operation = job->operation;
    sfu_rect rect = tile->rect;
    own->channels = sfu_channel_group(operation->channels, tile->part, own->channels.interleaved);

    /* Other borders find their pixels within the tile, so rows are read where they lie. */
    sfu_rect held = {rect.x - 1, 0, rect.width + 2, 1};
    if (operation->border != SFU_BORDER_WRAP)
        held = sfu_rect_intersect(held, (sfu_rect){0, 0, operation->size.width, 1});
    band rows = {.held = {held.x, 0, held.width}};
    for (int32_t y = rect.y; y < rect.y + rect.height; y += ROWS) {
        rows.rect = (sfu_rect){rect.x, y, rect.width, SFU_MIN(ROWS, rect.y + rect.height - y)};
        for (int i = 0; i < ROWS + 2; i++)
            sfu_read_row(job, &job->job->source, (sfu_span){held.x, y - 1 + i, held.width},
                         own->channels, own->input[i], rows.input[i]);
        memcpy(rows.output, own->results, sizeof rows.output);
        for (int i = 0; i < rows.rect.height; i++)
            sfu_row_targets(job, (sfu_span){rect.x, y + i, rect.width}, own->channels,
                            own->results[i], rows.output[i]);
        average_band(own, &rows);
        for (int i = 0; i < rows.rect.height; i++)
            sfu_write_row(job, (sfu_span){rect.x, y + i, rect.width}, own->channels,
                          rows.output[i]);
    }
}

/* In a small image, too many pixels lie at an edge. */
static const char *objection(const sfu_operation *operation) {
    bool applies = operation->out_type == SFU_U8 && operation->mean.width == 3 &&
                   operation->mean.height == 3 && !operation->linear &&
                   operation->alpha == SFU_ALPHA_NONE && operation->size.width >= 256 &&
                   operation->size.height >= 256;
    return applies ? NULL : "it is not a 3x3 mean of many plain bytes";
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, ROWS}, .method = "direct sums, 16 bits"};
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = sfu_even_tile(job, (sfu_size){4096, 256}, 32),
                         .exact = true,
                         .parts = sfu_channel_groups(job->operation->channels),
                         .worker_size = sizeof(averager),
                         .set_up = set_up,
                         .run = average_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_nine = {
    .kind = SFU_OP_MEAN, .objection = objection, .prepare = prepare, .run = run};
