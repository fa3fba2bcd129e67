/* Kuwahara's squares (see squares.h) in one fused loop, for small squares of 8- or 16-bit integers.
 *
 * It finds the running sums, the scores and the choice in a single pass over each row, and gives
 * the same bytes as the other two methods. It takes only the interior of the image, where no square
 * is clipped, and leaves the rest of each tile to a worker of one of those methods. */
#include <string.h>

#include "cpu/kuwahara/squares.h"
#include "cpu/kuwahara/squares_fused_simd.h"
#include "cpu/kuwahara/squares_words.h"

_Static_assert(SFU_FUSED_OVERRUN <= SFU_SLACK, "the loop must stay within the slack of a row");

/* Each lane's segment has its own halo, which outweighs the gain on a row of fewer squares. */
enum { FEWEST_SQUARES = 32 };

struct worker {
    const sfu_cpu_job *job;
    sfu_rect interior; /* of the image; empty if the loop cannot take this job's layout */
    sfu_word_rows rows;
    sfu_fused_row step;
    sfu_ring leaving, upper;
    size_t columns_bytes;
    uint32_t *entering, *chosen;

    const sfu_tiling *edges;
    max_align_t edge_worker[];
};

static const sfu_squares_tiling *edge_method(const sfu_format *format) {
    bool fits_word = format->type == SFU_U8 && format->channels <= 4;
    return fits_word ? &sfu_squares_bytes : &sfu_squares_doubles;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = &job->operation->format;
    const sfu_squares *squares = job->state;
    worker->job = job;
    worker->edges = &edge_method(format)->workers;
    worker->edges->set_up(worker->edge_worker, job, largest, arena);

    sfu_word_rows *rows = &worker->rows;
    sfu_word_rows_set_up(rows, job, sfu_square_inputs(&squares->x, largest.width), arena);
    bool straight = format->alpha == SFU_ALPHA_STRAIGHT;
    if (squares->transposed || (straight && rows->alpha != 3))
        return;
    sfu_halo halo = job->operation->window.halo;
    worker->interior = (sfu_rect){halo.left, halo.top, format->size.width - halo.left - halo.right,
                                  format->size.height - halo.top - halo.bottom};

    /* A pixel of up to four bytes without straight alpha needs half the room of the others. */
    bool is_small = !rows->shorts && format->channels <= 4 && !straight;
    size_t row = SFU_FUSED_ROW_BYTES(largest.width) / (is_small ? 2 : 1);
    sfu_ring_set_up(&worker->leaving, 1, squares->y.side, 2 * row, arena);
    sfu_ring_set_up(&worker->upper, 1, squares->y.gap, SFU_FUSED_PARTS * row, arena);
    worker->columns_bytes = SFU_FUSED_SUMS * row;
    worker->entering = sfu_arena_take(arena, 2 * rows->word_stride * sizeof(uint32_t));
    worker->chosen = sfu_arena_take(arena, 2 * rows->word_stride * sizeof(uint32_t));
    worker->step = (sfu_fused_row){.side = squares->y.side,
                                   .gap = squares->y.gap,
                                   .channels = format->channels,
                                   .guide_is_fourth = rows->guide != SFU_GUIDE_COLOR,
                                   .shorts = rows->shorts,
                                   .has_straight_alpha = straight,
                                   .word_stride = rows->word_stride};
    worker->step.columns = sfu_arena_take(arena, worker->columns_bytes);
    worker->step.recent = sfu_arena_take(arena, SFU_FUSED_RECENT_BYTES);
}

static void run_interior(struct worker *worker, const sfu_tile *tile) {
    const sfu_fused_squares_kernels *kernels = sfu_fused_squares_kernels_for(worker->job->cpu->isa);
    sfu_fused_row *step = &worker->step;
    memset(step->columns, 0, worker->columns_bytes);
    memset(worker->leaving.buffers, 0, worker->leaving.count * worker->leaving.pitch);
    sfu_sweep sweep = sfu_squares_sweep(worker->job, tile);
    while (sfu_sweep_next(&sweep)) {
        uint32_t *entering = worker->entering;
        sfu_read_words(&worker->rows, sweep.input, entering);
        if (step->guide_is_fourth)
            sfu_guide_words(&worker->rows, entering, true, entering, sweep.input.width);
        step->leaving = sfu_ring_row(&worker->leaving, 0, sweep.input.y);
        step->upper = sfu_ring_row(&worker->upper, 0, sweep.input.y);
        step->prefetch = sfu_sweep_prefetch(&sweep, (sfu_channels){.count = 1}, 0, 1, 1);
        kernels->step(step, entering, worker->chosen, sweep.output.width);
        if (sweep.is_primed)
            sfu_write_words(&worker->rows, sweep.output, worker->chosen);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_rect all = tile->rect, inner = sfu_rect_intersect(worker->interior, all);
    bool pays =
        inner.width >= FEWEST_SQUARES * worker->step.side && inner.height >= 2 * worker->step.side;
    if (sfu_rect_is_empty(inner) || !(pays || worker->job->cpu->only_method)) {
        worker->edges->run(worker->edge_worker, tile);
        return;
    }
    sfu_tile part = *tile;
    part.rect = inner;
    run_interior(worker, &part);
    int32_t right = inner.x + inner.width, bottom = inner.y + inner.height;
    const sfu_rect edges[] = {{all.x, all.y, all.width, inner.y - all.y},
                              {all.x, inner.y, inner.x - all.x, inner.height},
                              {right, inner.y, all.x + all.width - right, inner.height},
                              {all.x, bottom, all.width, all.y + all.height - bottom}};
    for (size_t i = 0; i < SFU_COUNT(edges); i++) {
        part.rect = edges[i];
        if (!sfu_rect_is_empty(part.rect))
            worker->edges->run(worker->edge_worker, &part);
    }
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_format *format = &operation->format;
    const sfu_quadrant *quadrant = &operation->window.quadrant;
    bool by_colour = quadrant->guide == SFU_GUIDE_COLOR, is_u8 = format->type == SFU_U8;
    int samples = format->channels + !by_colour;
    bool one_word = is_u8 && samples <= 4;
    if (samples > (is_u8 && by_colour ? 8 : 4))
        return "a pixel and its guide do not fit two words";
    if (format->alpha != SFU_ALPHA_NONE && !one_word)
        return "it takes alpha only in pixels of up to four bytes";
    if (format->alpha == SFU_ALPHA_STRAIGHT && format->channels != 4)
        return "it takes straight alpha only with three colours";
    int32_t longest = one_word ? SFU_FUSED_LONG_SIDE : SFU_FUSED_SHORT_SIDE;
    return quadrant->side < 2 || quadrant->side > longest ? "it takes only small squares" : NULL;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_squares_tiling tiling = *edge_method(&job->operation->format);
    tiling.workers.worker_size += sizeof(struct worker);
    tiling.workers.set_up = set_up;
    tiling.workers.run = run_tile;
    return sfu_squares_run(job, &tiling, error);
}

const sfu_cpu_method sfu_method_squares_fused = {
    .name = "squares_fused",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_TYPE_BIT(SFU_U8) | SFU_TYPE_BIT(SFU_U16) | SFU_TYPE_BIT(SFU_I16),
    .features = SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA,
    .why_unsupported = why_unsupported,
    .prepare = sfu_squares_prepare,
    .run = run,
};
