#include "cpu/tile/stencil.h"

#include <string.h>

/* The first pixel of the row nearest to y that the view holds, from column x on. */
static char *nearest_row(const sfu_view *view, int32_t x, int32_t y) {
    return sfu_view_pixel(view, SFU_MAX(x, view->origin.x),
                          SFU_CLAMP(y, view->origin.y, view->origin.y + view->image.height - 1));
}

/* If pixels are split into a row for each channel, each of those rows prefetches one part. */
static sfu_upcoming_rows rows_below(const sfu_view *view, sfu_span span, int32_t rows, int channel,
                                    const sfu_stencil_step *step) {
    const sfu_image *image = &view->image;
    if (!image->data)
        return (sfu_upcoming_rows){step->outputs[0], 0};
    int64_t apart = image->pixel_stride > (int64_t)step->pixel_bytes ? (int64_t)step->bytes
                                                                     : image->channel_stride;
    return (sfu_upcoming_rows){nearest_row(view, span.x, span.y + rows) + channel * apart,
                               image->row_stride};
}

void sfu_stencil_find_upcoming(const sfu_sweep *sweep, int32_t depth, sfu_channels channels,
                               int row, sfu_stencil_step *step) {
    int32_t rows = sweep->rows_per_step;
    int channel = channels.first + row;
    step->upcoming[0] = rows_below(&sweep->job->destination, sweep->output, rows, channel, step);
    for (int32_t slice = 0; slice < depth; slice++)
        step->upcoming[1 + slice] =
            rows_below(sfu_job_slice(sweep->job, slice), sweep->input, rows, channel, step);
}

static bool can_run(const sfu_cpu_job *job, const sfu_tile *tile) {
    const sfu_format *format = &job->operation->format;
    bool is_plain = format->out_type == format->type && format->alpha == SFU_ALPHA_NONE &&
                    !format->has_nodata &&
                    (format->type == SFU_F32 || !sfu_types[format->type].is_float);
    bool repeats_pixels = format->border >= SFU_BORDER_REFLECT && format->border <= SFU_BORDER_WRAP;
    return is_plain && repeats_pixels && sfu_job_is_packed(job->job) &&
           (tile->rect.width - 2) * job->job->source.image.pixel_stride >= SFU_MAX_VECTOR_BYTES &&
           sfu_rect_contains(sfu_view_rect(&job->job->source), tile->rect);
}

enum { SIDE = 3, MOST_NEW_ROWS = 2 * SFU_STENCIL_SLICES };

/* Each input has the window of the tile's first column, and then that of its last. Steps take
 * turns with the two sets of inputs, since each shares rows with the step before. */
typedef struct edges {
    _Alignas(SFU_MAX_VECTOR_BYTES) char kept[SFU_STENCIL_KEPT_VECTORS][SFU_MAX_VECTOR_BYTES];
    char inputs[2][MOST_NEW_ROWS][2 * SFU_MAX_VECTOR_BYTES];
    char outputs[SFU_STENCIL_ROWS][SFU_MAX_VECTOR_BYTES];
} edges;

/* The columns to either side of a tile, in bytes from its first. */
typedef struct neighbours {
    int64_t left, right;
} neighbours;

static neighbours neighbours_of(const sfu_format *format, const sfu_view *view, sfu_rect rect) {
    int64_t left = sfu_source_column(format, view, rect.x - 1) - rect.x;
    int64_t right = sfu_source_column(format, view, rect.x + rect.width) - rect.x;
    return (neighbours){left * view->image.pixel_stride, right * view->image.pixel_stride};
}

/* `last` is the offset of the tile's last pixel in the row. */
static inline void copy_edges(char *to, const char *row, size_t last, neighbours outer,
                              size_t pixel) {
    memcpy(to, row + outer.left, pixel);
    memcpy(to + pixel, row, 2 * pixel);
    memcpy(to + 3 * pixel, row + last - pixel, 2 * pixel);
    memcpy(to + 5 * pixel, row + outer.right, pixel);
}

/* Returns the rows that are done. With `pixel` as a constant, each memcpy is a move or two. */
static inline __attribute__((always_inline)) int32_t run(const sfu_cpu_job *cpu_job,
                                                         const sfu_tile *tile, sfu_stencil stencil,
                                                         char *spare, size_t pixel) {
    const sfu_format *format = &cpu_job->operation->format;
    const sfu_job *job = cpu_job->job;
    const sfu_stencil_kernels *kernels = sfu_stencil_kernels_for(cpu_job->cpu->isa);
    sfu_rect rect = tile->rect;
    size_t last = (size_t)(rect.width - 1) * pixel;
    neighbours outer[SFU_STENCIL_SLICES];
    for (int32_t slice = 0; slice < stencil.depth; slice++)
        outer[slice] = neighbours_of(format, sfu_job_slice(job, slice), rect);

    edges ends = {0};
    void *rows[2 * MOST_NEW_ROWS] = {0}, *edge_rows[2 * MOST_NEW_ROWS] = {0};
    sfu_stencil_step middle = {rows, .bytes = last - pixel, pixel, stencil.kept};
    sfu_stencil_step sides = {
        edge_rows,
        .bytes = SFU_MAX((size_t)sfu_isa_vector_bytes(cpu_job->cpu->isa), (SIDE + 1) * pixel),
        pixel, ends.kept};
    for (int y = 0; y < SFU_STENCIL_ROWS; y++)
        sides.outputs[y] = ends.outputs[y];
    for (size_t i = 0; i < SFU_COUNT(sides.upcoming); i++)
        sides.upcoming[i].first = ends.outputs[0];

    int shared = 2 * stencil.depth, added = stencil.rows * stencil.depth;
    sfu_sweep sweep = sfu_sweep_start(cpu_job, tile, (sfu_halo){1, 1, 1, 1}, stencil.rows, 100);
    for (int turn = 0; sfu_sweep_next(&sweep); turn = !turn) {
        for (int i = 0; i < shared; i++) {
            rows[i] = rows[added + i];
            edge_rows[i] = edge_rows[added + i];
        }
        for (int32_t y = 0, i = 0; y < stencil.rows; y++)
            for (int32_t slice = 0; slice < stencil.depth; slice++, i++) {
                const sfu_view *view = sfu_job_slice(job, slice);
                char *row = rows[shared + i] =
                    nearest_row(view, rect.x, sfu_source_row(format, view, sweep.input.y + y));
                char *edge = edge_rows[shared + i] = ends.inputs[turn][i];
                copy_edges(edge, row, last, outer[slice], pixel);
                if (format->type == SFU_F32 &&
                    !(kernels->order_as_integers(edge, sizeof ends.inputs[0][0]) &&
                      kernels->order_as_integers(row, last)))
                    return SFU_MAX(sweep.output.y - rect.y, 0);
            }
        if (!sweep.is_primed && !stencil.kept)
            continue;

        int32_t wanted = sweep.is_primed ? sfu_sweep_output_rows(&sweep) : 0;
        for (int32_t y = 0; y < stencil.rows; y++) {
            char *row =
                y < wanted ? sfu_view_pixel(&job->destination, rect.x, sweep.output.y + y) : spare;
            middle.outputs[y] = row + pixel;
        }
        sfu_stencil_find_upcoming(&sweep, stencil.depth, (sfu_channels){0}, 0, &middle);
        stencil.loop(&middle);
        stencil.loop(&sides);
        for (int32_t y = 0; y < wanted; y++) {
            char *row = (char *)middle.outputs[y] - pixel;
            memcpy(row, ends.outputs[y], pixel);
            memcpy(row + last, ends.outputs[y] + SIDE * pixel, pixel);
        }
    }
    return rect.height;
}

sfu_tile sfu_stencil_run(const sfu_cpu_job *job, const sfu_tile *tile, sfu_stencil stencil,
                         void *spare) {
    if (!can_run(job, tile))
        return *tile;
    size_t pixel = (size_t)job->job->source.image.pixel_stride;
    int32_t done = pixel == 1   ? run(job, tile, stencil, spare, 1)
                   : pixel == 2 ? run(job, tile, stencil, spare, 2)
                   : pixel == 3 ? run(job, tile, stencil, spare, 3)
                                : run(job, tile, stencil, spare, pixel);
    sfu_tile rest = *tile;
    rest.rect.y += done;
    rest.rect.height -= done;
    return rest;
}
