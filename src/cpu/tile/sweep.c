#include "cpu/tile/sweep.h"

/* About a millisecond's worth of operations. */
#define WORK_BETWEEN_POLLS (1 << 23)

sfu_sweep sfu_sweep_start(const sfu_cpu_job *job, const sfu_tile *tile, sfu_halo halo,
                          int32_t rows_per_step, int64_t work) {
    sfu_rect rect = tile->rect;
    int32_t width = halo.left + rect.width + halo.right;
    int32_t priming = (int32_t)sfu_round_up(halo.top + halo.bottom, rows_per_step);
    int32_t y = rect.y - priming - rows_per_step;
    return (sfu_sweep){.input = {rect.x - halo.left, y + halo.bottom, width},
                       .output = {rect.x, y, rect.width},
                       .job = job->job,
                       .tile = tile,
                       .rows_per_step = rows_per_step,
                       .work_left = WORK_BETWEEN_POLLS,
                       .work_per_step = work * width * rows_per_step};
}

bool sfu_sweep_next(sfu_sweep *sweep) {
    sfu_rect rect = sweep->tile->rect;
    sweep->input.y += sweep->rows_per_step;
    sweep->output.y += sweep->rows_per_step;
    sweep->is_primed = sweep->output.y >= rect.y;
    if (sweep->output.y >= rect.y + rect.height)
        return false;
    sweep->work_left -= sweep->work_per_step;
    if (sweep->work_left > 0)
        return true;
    sweep->work_left = WORK_BETWEEN_POLLS;
    return !sfu_worker_is_cancelled(sweep->tile->thread);
}

sfu_prefetch sfu_sweep_prefetch(const sfu_sweep *sweep, sfu_channels channels, int row, int inputs,
                                int outputs) {
    sfu_prefetch prefetch = {0};
    if (sfu_has_close_rows(&sweep->job->source) && sfu_has_close_rows(&sweep->job->destination))
        return prefetch;
    for (int i = 0; i < inputs; i++)
        sfu_prefetch_add(&prefetch, &sweep->job->source, sweep->input.x,
                         sweep->input.y + sweep->rows_per_step + i, channels, row);
    for (int i = 0; i < outputs; i++)
        sfu_prefetch_add(&prefetch, &sweep->job->destination, sweep->output.x,
                         sweep->output.y + sweep->rows_per_step + i, channels, row);
    return prefetch;
}
