#include "cpu/median/cube.h"

#include <string.h>

enum { SIDE = 3, ROWS_PER_STEP = 2, NEW_ROWS = ROWS_PER_STEP * SIDE };

/* The row nearest to y that the view holds, from column x on. */
static char *nearest_row(const sfu_view *view, int32_t x, int32_t y) {
    return sfu_view_pixel(view, SFU_MAX(x, view->origin.x),
                          SFU_CLAMP(y, view->origin.y, view->origin.y + view->image.height - 1));
}

void sfu_cube_find_upcoming(const sfu_job *job, const sfu_sweep *sweep, sfu_square_step *step) {
    const char **row = step->upcoming;
    for (int32_t below = ROWS_PER_STEP; below < 2 * ROWS_PER_STEP; below++) {
        *row++ = nearest_row(&job->destination, sweep->output.x, sweep->output.y + below);
        for (const sfu_view *slice = job->slices; slice < job->slices + SIDE; slice++)
            *row++ = slice->image.data ? nearest_row(slice, sweep->input.x, sweep->input.y + below)
                                       : step->kept;
    }
}

bool sfu_cube_can_read_directly(const sfu_keys *keys, const sfu_tile *tile) {
    const sfu_format *format = &keys->job->operation->format;
    const sfu_job *job = keys->job->job;
    return !keys->functions->to_keys && format->out_type == format->type && format->channels == 1 &&
           format->border != SFU_BORDER_ZERO && sfu_job_is_packed(job) &&
           tile->rect.width >= SFU_MAX_VECTOR_BYTES + 2 &&
           sfu_rect_contains(sfu_view_rect(&job->source), tile->rect);
}

/* In each of the rows that enter: the window of the tile's first column, and then that of its last.
 */
typedef struct edges {
    _Alignas(SFU_MAX_VECTOR_BYTES) char kept[SFU_CUBE_KEPT_VECTORS][SFU_MAX_VECTOR_BYTES];
    char inputs[NEW_ROWS][2 * SFU_MAX_VECTOR_BYTES], outputs[ROWS_PER_STEP][SFU_MAX_VECTOR_BYTES];
} edges;

static inline __attribute__((always_inline)) void
run_directly(const sfu_keys *keys, const sfu_tile *tile, void *kept, void *spare, size_t size) {
    const sfu_format *format = &keys->job->operation->format;
    const sfu_job *job = keys->job->job;
    void (*network)(const sfu_square_step *) =
        sfu_network_kernels_for(keys->job->cpu->isa)->cube[size];
    sfu_rect rect = tile->rect;
    size_t last = (size_t)(rect.width - 1) * size;
    int32_t outer[SIDE][2]; /* the columns beside the tile, counted from its first */
    for (int slice = 0; slice < SIDE; slice++) {
        outer[slice][0] = sfu_source_column(format, &job->slices[slice], rect.x - 1) - rect.x;
        outer[slice][1] =
            sfu_source_column(format, &job->slices[slice], rect.x + rect.width) - rect.x;
    }

    edges ends = {0};
    void *rows[2 * NEW_ROWS] = {0}, *edge_rows[2 * NEW_ROWS] = {0}; /* the older half is kept */
    sfu_square_step middle = {rows, .bytes = last - size, .pixel_bytes = size, .kept = kept};
    sfu_square_step sides = {edge_rows,
                             {ends.outputs[0], ends.outputs[1]},
                             .bytes = (size_t)sfu_isa_vector_bytes(keys->job->cpu->isa),
                             .pixel_bytes = size,
                             .kept = ends.kept};
    for (int i = 0; i < NEW_ROWS; i++)
        edge_rows[NEW_ROWS + i] = ends.inputs[i];
    for (int i = 0; i < SFU_CUBE_UPCOMING_ROWS; i++)
        sides.upcoming[i] = ends.inputs[0];

    sfu_sweep sweep = sfu_sweep_start(keys->job, tile, (sfu_halo){1, 1, 1, 1}, ROWS_PER_STEP, 100);
    while (sfu_sweep_next(&sweep)) {
        for (int i = 0; i < NEW_ROWS; i++) {
            const sfu_view *slice = &job->slices[i % SIDE];
            char *row = rows[NEW_ROWS + i] =
                nearest_row(slice, rect.x, sfu_source_row(format, slice, sweep.input.y + i / SIDE));
            memcpy(ends.inputs[i], row + outer[i % SIDE][0] * (ptrdiff_t)size, size);
            memcpy(ends.inputs[i] + size, row, 2 * size);
            memcpy(ends.inputs[i] + 3 * size, row + last - size, 2 * size);
            memcpy(ends.inputs[i] + 5 * size, row + outer[i % SIDE][1] * (ptrdiff_t)size, size);
        }
        int32_t wanted = sweep.is_primed ? sfu_sweep_output_rows(&sweep) : 0;
        char *targets[ROWS_PER_STEP];
        for (int32_t y = 0; y < ROWS_PER_STEP; y++) {
            targets[y] =
                y < wanted ? sfu_view_pixel(&job->destination, rect.x, sweep.output.y + y) : spare;
            middle.outputs[y] = targets[y] + size;
        }
        sfu_cube_find_upcoming(job, &sweep, &middle);
        network(&middle);
        network(&sides);
        for (int32_t y = 0; y < wanted; y++) {
            memcpy(targets[y], ends.outputs[y], size);
            memcpy(targets[y] + last, ends.outputs[y] + SIDE * size, size);
        }
    }
}

void sfu_cube_run_directly(const sfu_keys *keys, const sfu_tile *tile, void *kept, void *spare) {
    if (keys->size == 1)
        run_directly(keys, tile, kept, spare, 1);
    else
        run_directly(keys, tile, kept, spare, 2);
}
