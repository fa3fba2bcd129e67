#include "cpu/kuwahara/squares.h"

#include <stdio.h>

#include "cpu/kuwahara/squares_words.h"

/* Rows shorter than this cost more to start than to filter, so the image is transposed. That is
 * cheaper where a whole pixel moves as one word. */
enum { SHORT_ROW = 32, SHORT_ROW_OF_WORDS = 64 };

enum { WIDEST_TILE = 2048, WORK_PER_PIXEL = 32 };

static sfu_square_axis axis_of(const sfu_quadrant *quadrant, int32_t length) {
    int32_t side = SFU_MIN(quadrant->side, length);
    int32_t first = quadrant->first + quadrant->side - side;
    return (sfu_square_axis){length, side, first, quadrant->second, quadrant->second - first};
}

sfu_sweep sfu_squares_sweep(const sfu_cpu_job *job, const sfu_tile *tile) {
    const sfu_squares *squares = job->state;
    const sfu_square_axis *x = &squares->x, *y = &squares->y;
    sfu_halo halo = {-x->first, -y->first, x->second + x->side - 1, y->second + y->side - 1};
    return sfu_sweep_start(job, tile, halo, 1, WORK_PER_PIXEL);
}

static sfu_view transposed_view(const sfu_view *view) {
    sfu_view result = {view->image, {view->origin.y, view->origin.x}};
    result.image.width = view->image.height;
    result.image.height = view->image.width;
    result.image.row_stride = view->image.pixel_stride;
    result.image.pixel_stride = view->image.row_stride;
    return result;
}

sfu_status sfu_squares_prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                               sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    int32_t side = operation->window.quadrant.side;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "four %dx%d squares", side, side);
    return SFU_OK;
}

sfu_status sfu_squares_run(const sfu_cpu_job *job, const sfu_squares_tiling *tiling,
                           sfu_error *error) {
    sfu_operation operation = *job->operation;
    sfu_job views = *job->job;
    sfu_size *size = &operation.format.size;
    int32_t least = sfu_has_byte_pixels(job->job) ? SHORT_ROW_OF_WORDS : SHORT_ROW;
    bool transposed = size->width < least && size->height > 2 * size->width;
    if (transposed) {
        *size = (sfu_size){size->height, size->width};
        views.source = transposed_view(&views.source);
        views.destination = transposed_view(&views.destination);
    }
    sfu_squares squares = {axis_of(&operation.window.quadrant, size->width),
                           axis_of(&operation.window.quadrant, size->height), transposed};
    sfu_cpu_job oriented = {job->cpu, &operation, &squares, &views};

    sfu_size wanted = {SFU_CLAMP(tiling->sides * squares.x.side, tiling->width, WIDEST_TILE),
                       SFU_MAX(256, 16 * squares.y.side)};
    sfu_tiling tiles = tiling->workers;
    tiles.tile = sfu_even_tile(&oriented, wanted, SFU_MAX(32, 2 * squares.y.side));
    tiles.exact = true;
    return sfu_run_tiles(&oriented, &tiles, error);
}
