#include "cpu/kuwahara/strips.h"

#include <string.h>

#include "cpu/kernels/byte_squares.h"
#include "cpu/kernels/byte_strips.h"

/* Each strip has its own halo, which outweighs the gain on a row of fewer squares than this. */
enum { FEWEST_SQUARES = 32 };

static bool can_do(const sfu_word_rows *rows) {
    const sfu_operation *operation = rows->job->operation;
    const sfu_squares *squares = rows->job->state;
    int32_t area = operation->quadrant.side * operation->quadrant.side;
    return area >= 2 && area <= SFU_PAIRED_AREA && !squares->transposed &&
           squares->y.side == operation->quadrant.side && operation->alpha != SFU_ALPHA_STRAIGHT &&
           (rows->guide == SFU_GUIDE_COLOR || operation->channels < 4);
}

void sfu_strips_set_up(sfu_strips *strips, const sfu_word_rows *rows, int32_t width,
                       sfu_arena *arena) {
    *strips = (sfu_strips){.rows = rows};
    if (!can_do(rows))
        return;
    sfu_halo halo = rows->job->operation->halo;
    sfu_size size = rows->job->operation->size;
    strips->reach = (sfu_rect){halo.left, halo.top, size.width - halo.left - halo.right,
                               size.height - halo.top - halo.bottom};
    const sfu_square_axis *axis = &((const sfu_squares *)rows->job->state)->y;
    size_t row = SFU_STRIP_BYTES(width);
    strips->leaving = sfu_ring_take(arena, axis->side, row);
    strips->upper = sfu_ring_take(arena, axis->gap, 2 * row);
    strips->columns = sfu_arena_take(arena, 3 * row);
    strips->recent = sfu_arena_take(arena, (size_t)SFU_RECENT_SQUARES * 2 * SFU_MAX_VECTOR_BYTES);
    strips->entering = sfu_arena_take(arena, row);
    strips->chosen = sfu_arena_take(arena, row);
}

/* Asks for a row of a view, if its pixels lie close together. */
static void look_ahead(sfu_byte_strips *step, int which, const sfu_view *view, int32_t x,
                       int32_t y) {
    y = SFU_CLAMP(y, view->origin.y, view->origin.y + view->image.height - 1);
    step->ahead[which] = sfu_view_pixel(view, x, y);
    step->ahead_step[which] = SFU_CLAMP(view->image.pixel_stride, 0, 4);
}

sfu_rect sfu_strips_sweep(const sfu_strips *strips, const sfu_tile *tile) {
    const sfu_word_rows *rows = strips->rows;
    const sfu_job *job = rows->job->job;
    const sfu_square_axis *axis = &((const sfu_squares *)rows->job->state)->y;
    sfu_rect rect = sfu_rect_intersect(strips->reach, tile->rect);
    if (rect.width < FEWEST_SQUARES * axis->side || rect.height < 2 * axis->side)
        return (sfu_rect){0};

    memset(strips->columns, 0, 3 * SFU_STRIP_BYTES(rect.width));
    memset(strips->leaving.base, 0, strips->leaving.count * strips->leaving.stride);
    sfu_byte_strips step = {.side = axis->side,
                            .gap = axis->gap,
                            .one_channel = rows->channels.count == 1,
                            .guide_on_top = rows->guide != SFU_GUIDE_COLOR,
                            .columns = strips->columns,
                            .recent = strips->recent};
    int32_t halo = sfu_square_inputs(axis, 0);
    sfu_span in = {rect.x + axis->first, rect.y + axis->first, rect.width + halo};
    for (int32_t y = rect.y - halo; y < rect.y + rect.height; y++, in.y++) {
        if (sfu_tile_is_cancelled(tile, y, 8 * (int64_t)rect.width))
            break;
        sfu_read_words(rows, in, strips->entering);
        if (step.guide_on_top)
            sfu_guide_words(rows, strips->entering, true, strips->entering, in.width);
        step.leaving = sfu_ring_row(&strips->leaving, y);
        step.upper = sfu_ring_row(&strips->upper, y);
        look_ahead(&step, 0, &job->source, in.x, in.y + 1);
        look_ahead(&step, 1, &job->destination, rect.x, y);
        sfu_byte_strips_kernels_for(rows->job->cpu->isa)
            ->step(&step, strips->entering, strips->chosen, rect.width);
        if (y >= rect.y)
            sfu_write_words(rows, (sfu_span){rect.x, y, rect.width}, strips->chosen);
    }
    return rect;
}
