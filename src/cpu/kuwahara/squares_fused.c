#include "cpu/kuwahara/squares_fused.h"

#include <string.h>

#include "cpu/kuwahara/squares_fused_simd.h"

/* Each strip has its own halo, which outweighs the gain on a row of fewer squares than this. */
enum { FEWEST_SQUARES = 32 };

static bool can_do(const sfu_cpu_job *job) {
    const sfu_operation *operation = job->operation;
    const sfu_squares *squares = job->state;
    int32_t side = operation->window.quadrant.side;
    int samples =
        operation->format.channels + (operation->window.quadrant.guide != SFU_GUIDE_COLOR);
    if (job->job->destination.image.type != (int32_t)operation->format.type ||
        operation->format.linear || side < 2 || squares->y.side != side || squares->transposed)
        return false;
    if (operation->format.type == SFU_U8 && samples <= 4)
        return side <= SFU_STRIP_LONG_SIDE &&
               (operation->format.alpha != SFU_ALPHA_STRAIGHT ||
                (operation->format.channels == 4 && sfu_word_byte(job, 3) == 3));
    bool fits = operation->format.type == SFU_U16
                    ? samples <= 4
                    : operation->format.type == SFU_U8 && samples <= 8 &&
                          samples == operation->format.channels;
    return fits && side <= SFU_STRIP_SHORT_SIDE && operation->format.alpha == SFU_ALPHA_NONE;
}

void sfu_strips_set_up(sfu_strips *strips, const sfu_cpu_job *job, int32_t width,
                       sfu_arena *arena) {
    *strips = (sfu_strips){0};
    if (!can_do(job))
        return;
    sfu_halo halo = job->operation->window.halo;
    sfu_size size = job->operation->format.size;
    strips->reach = (sfu_rect){halo.left, halo.top, size.width - halo.left - halo.right,
                               size.height - halo.top - halo.bottom};
    sfu_word_rows_set_up(&strips->rows, job, width + halo.left + halo.right, arena);

    /* One word of plain bytes takes half the words that other pixels can. */
    bool is_plain = !strips->rows.shorts && job->operation->format.channels <= 4 &&
                    job->operation->format.alpha != SFU_ALPHA_STRAIGHT;
    const sfu_square_axis *axis = &((const sfu_squares *)job->state)->y;
    size_t row = SFU_STRIP_BYTES(width) / (is_plain ? 2 : 1);
    strips->leaving = sfu_ring_take(arena, axis->side, 2 * row);
    strips->upper = sfu_ring_take(arena, axis->gap, SFU_STRIP_PARTS * row);
    strips->columns_bytes = SFU_STRIP_SUMS * row;
    strips->columns = sfu_arena_take(arena, strips->columns_bytes);
    strips->recent =
        sfu_arena_take(arena, (size_t)SFU_RECENT_SQUARES * SFU_STRIP_PARTS * SFU_MAX_VECTOR_BYTES);
    strips->entering = sfu_arena_take(arena, 2 * strips->rows.word_stride * sizeof(uint32_t));
    strips->chosen = sfu_arena_take(arena, 2 * strips->rows.word_stride * sizeof(uint32_t));
}

static void sweep(const sfu_strips *strips, const sfu_tile *tile, sfu_rect rect) {
    const sfu_word_rows *rows = &strips->rows;
    const sfu_square_axis *axis = &((const sfu_squares *)rows->job->state)->y;
    memset(strips->columns, 0, strips->columns_bytes);
    memset(strips->leaving.base, 0, strips->leaving.count * strips->leaving.stride);
    sfu_strip_row step = {.side = axis->side,
                          .gap = axis->gap,
                          .channels = rows->job->operation->format.channels,
                          .shorts = rows->shorts,
                          .word_stride = rows->word_stride,
                          .guide_on_top = rows->guide != SFU_GUIDE_COLOR,
                          .is_straight = rows->job->operation->format.alpha == SFU_ALPHA_STRAIGHT,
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
        step.prefetch = sfu_squares_ahead(rows->job, rect, in.y);
        sfu_strips_kernels_for(rows->job->cpu->isa)
            ->step(&step, strips->entering, strips->chosen, rect.width);
        if (y >= rect.y)
            sfu_write_words(rows, (sfu_span){rect.x, y, rect.width}, strips->chosen);
    }
}

void sfu_strips_run(const sfu_strips *strips, const sfu_tile *tile,
                    void (*rest)(void *worker, const sfu_tile *tile), void *worker) {
    sfu_rect all = tile->rect, inner = sfu_rect_intersect(strips->reach, all);
    int32_t side = strips->leaving.count;
    if (sfu_rect_is_empty(inner) || inner.width < FEWEST_SQUARES * side ||
        inner.height < 2 * side) {
        rest(worker, tile);
        return;
    }
    sweep(strips, tile, inner);
    int32_t right = inner.x + inner.width, bottom = inner.y + inner.height;
    const sfu_rect frame[] = {{all.x, all.y, all.width, inner.y - all.y},
                              {all.x, inner.y, inner.x - all.x, inner.height},
                              {right, inner.y, all.x + all.width - right, inner.height},
                              {all.x, bottom, all.width, all.y + all.height - bottom}};
    for (size_t i = 0; i < SFU_COUNT(frame); i++)
        if (!sfu_rect_is_empty(frame[i]))
            rest(worker, &(sfu_tile){frame[i], tile->part, tile->thread});
}
