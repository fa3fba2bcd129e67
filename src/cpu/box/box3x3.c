/* The 3x3 mean of bytes, which is over too soon for running sums to pay: each vector is summed
 * where it lies, and goes straight to the destination. */
#include "cpu/box/integer_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/rows.h"

/* Short rows go in taller bands, over which the work at the edges is shared. */
enum { ROWS = SFU_NINE_ROWS, MOST_ROWS = 8 * ROWS, BAND_BYTES = 8192 };

typedef struct averager {
    const sfu_cpu_job *job;
    sfu_channels channels;
    int32_t band_rows;
    void *input[MOST_ROWS + 2][SFU_GROUP], *results[MOST_ROWS][SFU_GROUP];
    uint8_t *discarded;
} averager;

/* A few rows of output and their input, which is the columns that the source holds. */
typedef struct band {
    sfu_rect rect;
    sfu_span held;
    const void *input[MOST_ROWS + 2][SFU_GROUP];
    void *output[MOST_ROWS][SFU_GROUP];
    uint8_t heights[MOST_ROWS]; /* of each row's windows; 0 past the last */
} band;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    own->job = job;
    own->channels =
        sfu_channel_group(job->operation->format.channels, 0, sfu_job_is_packed(job->job));
    size_t bytes = sfu_row_samples((sfu_span){0, 0, largest.width + 2}, own->channels);
    own->band_rows = SFU_CLAMP((int32_t)(BAND_BYTES / bytes + 1) / ROWS * ROWS, ROWS, MOST_ROWS);
    own->discarded = sfu_arena_take(arena, bytes);
    for (int p = 0; p < sfu_row_count(own->channels); p++)
        for (int i = 0; i < own->band_rows + 2; i++) {
            own->input[i][p] = sfu_arena_take_row(arena, bytes);
            if (i < own->band_rows)
                own->results[i][p] = sfu_arena_take_row(arena, bytes);
        }
}

/* Exact for sums of up to nine bytes. No window has fewer than four pixels. */
static uint16_t multiplier_for(int area) {
    static const uint16_t multipliers[] = {
        [4] = 65536 / 4, [6] = 65536 / 6 + 1, [9] = 65536 / 9 + 1};
    return multipliers[area];
}

static uint16_t bias_for(const sfu_operation *operation, int area) {
    return (uint16_t)(operation->window.mean.round_down ? 0 : area / 2);
}

static int window_side(const sfu_operation *operation, int32_t position, int32_t length) {
    return operation->format.border == SFU_BORDER_RENORMALIZE
               ? sfu_window_inside(position, 1, 1, length)
               : 3;
}

/* One column of the band, sample by sample. */
static void average_column(const averager *own, const band *rows, int plane, int32_t x) {
    const sfu_operation *operation = own->job->operation;
    int step = (int)sfu_row_samples((sfu_span){0, 0, 1}, own->channels);
    int32_t columns[3] = {0}, count = 0;
    for (int32_t near = x - 1; near <= x + 1; near++) {
        bool is_held = near >= rows->held.x && near < rows->held.x + rows->held.width;
        int32_t column = is_held ? near
                                 : sfu_border_index(operation->format.border, near,
                                                    operation->format.size.width);
        if (column != SFU_OUTSIDE)
            columns[count++] = (column - rows->held.x) * step;
    }
    int width = window_side(operation, x, operation->format.size.width);
    int32_t height = rows->rect.height, at = (x - rows->rect.x) * step;
    int bias[] = {[2] = bias_for(operation, 2 * width), [3] = bias_for(operation, 3 * width)};
    int multiplier[] = {[2] = multiplier_for(2 * width), [3] = multiplier_for(3 * width)};
    for (int c = 0; c < step; c++) {
        int above = 0, level = 0;
        for (int32_t i = -2; i < height; i++) {
            const uint8_t *row = (const uint8_t *)rows->input[i + 2][plane] + c;
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a band's rows are all read. */
            int below = row[columns[0]] + row[columns[1]] + (count > 2 ? row[columns[2]] : 0);
            if (i >= 0)
                ((uint8_t *)rows->output[i][plane])[at + c] =
                    (uint8_t)((above + level + below + bias[rows->heights[i]]) *
                                  multiplier[rows->heights[i]] >>
                              16);
            above = level;
            level = below;
        }
    }
}

/* The columns [first, end) of those rows whose windows are `height` high. */
static void average_rows(const averager *own, const band *rows, int plane, int32_t first,
                         int32_t end, int height) {
    const sfu_operation *operation = own->job->operation;
    int step = (int)sfu_row_samples((sfu_span){0, 0, 1}, own->channels);
    for (int32_t top = 0; top < rows->rect.height; top += ROWS) {
        const uint8_t *input[ROWS + 2];
        uint8_t *output[ROWS];
        int wanted = 0;
        for (int i = 0; i < ROWS; i++) {
            bool is_wanted = rows->heights[top + i] == height;
            output[i] =
                is_wanted ? (uint8_t *)rows->output[top + i][plane] + (first - rows->rect.x) * step
                          : own->discarded;
            wanted += is_wanted;
        }
        if (!wanted)
            continue;
        for (int i = 0; i < ROWS + 2; i++)
            input[i] = rows->input[top + i][plane];
        sfu_mean_kernels_for(own->job->cpu->isa)
            ->mean_of_nine(output, input, step, bias_for(operation, 3 * height),
                           multiplier_for(3 * height), (size_t)(end - first) * (size_t)step);
    }
}

static void average_band(const averager *own, const band *rows, int plane) {
    sfu_rect rect = rows->rect;
    int32_t first = rows->held.x + 1, end = rows->held.x + rows->held.width - 1;
    if (end - first < SFU_MAX_VECTOR_BYTES) {
        first = end = rect.x;
    } else {
        average_rows(own, rows, plane, first, end, 3);
        if (rect.y <= 0 || rect.y + rect.height >= own->job->operation->format.size.height)
            average_rows(own, rows, plane, first, end, 2);
    }
    for (int32_t x = rect.x; x < first; x++)
        average_column(own, rows, plane, x);
    for (int32_t x = end; x < rect.x + rect.width; x++)
        average_column(own, rows, plane, x);
}

static void average_tile(void *worker, const sfu_tile *tile) {
    averager *own = worker;
    const sfu_cpu_job *job = own->job;
    const sfu_operation *operation = job->operation;
    sfu_rect rect = tile->rect;
    own->channels =
        sfu_channel_group(operation->format.channels, tile->part, own->channels.interleaved);

    /* Other borders find their pixels within the tile, so rows are read where they lie. */
    sfu_rect held = {rect.x - 1, 0, rect.width + 2, 1};
    if (operation->format.border != SFU_BORDER_WRAP)
        held = sfu_rect_intersect(held, (sfu_rect){0, 0, operation->format.size.width, 1});
    band rows = {.held = {held.x, 0, held.width}};
    for (int32_t y = rect.y; y < rect.y + rect.height; y += own->band_rows) {
        int32_t height = SFU_MIN(own->band_rows, rect.y + rect.height - y);
        int32_t whole = (height + ROWS - 1) / ROWS * ROWS;
        rows.rect = (sfu_rect){rect.x, y, rect.width, height};
        for (int i = 0; i < whole + 2; i++)
            sfu_read_row(job, &job->job->source, (sfu_span){held.x, y - 1 + i, held.width},
                         own->channels, own->input[i], rows.input[i]);
        for (int i = 0; i < whole; i++)
            rows.heights[i] =
                (uint8_t)(i < height ? window_side(operation, y + i, operation->format.size.height)
                                     : 0);
        for (int i = 0; i < height; i++)
            sfu_row_targets(job, (sfu_span){rect.x, y + i, rect.width}, own->channels,
                            own->results[i], rows.output[i]);
        for (int p = 0; p < sfu_row_count(own->channels); p++)
            average_band(own, &rows, p);
        bool is_in_place = rows.output[0][0] != own->results[0][0];
        for (int i = 0; i < height && !is_in_place; i++)
            sfu_write_row(job, (sfu_span){rect.x, y + i, rect.width}, own->channels,
                          rows.output[i]);
    }
}

/* In a narrow image, too many pixels lie at an edge. */
static const char *why_unsupported(const sfu_operation *operation) {
    bool applies = operation->format.out_type == SFU_U8 && operation->window.mean.width == 3 &&
                   operation->window.mean.height == 3 && !operation->format.linear &&
                   operation->format.alpha == SFU_ALPHA_NONE &&
                   operation->format.size.width >= 64 && operation->format.size.height >= 2;
    return applies ? NULL : "it is not a 3x3 mean of long rows of plain bytes";
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, ROWS}, .method = "direct sums, 16 bits"};
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    /* A thread takes about as long to wake as this many pixels take to filter. */
    int32_t least_height = SFU_MAX((1 << 17) / job->job->destination.image.width, 32);
    sfu_tiling tiling = {
        .unzeroed = true, .worker_size = sizeof(averager), .set_up = set_up, .run = average_tile};
    return sfu_run_exact_tiles(job, tiling, (sfu_size){4096, 256}, least_height, error);
}

const sfu_cpu_method sfu_method_box3x3 = {
    .name = "box3x3",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_NODATA,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
