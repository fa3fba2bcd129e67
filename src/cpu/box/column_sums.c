#include "cpu/box/column_sums.h"

#include <string.h>

#include "cpu/box/reach.h"
#include "cpu/tile/layout_simd.h"

/* Sums start up to this many samples into their rows, so that those of the middle are aligned. */
#define MOST_LEAD 16

/* Beyond this, a row has left the cache by the time that it leaves the window. */
#define CACHED_REACH 12

#define ROW_SAMPLES 12288

enum { LEFT, MIDDLE };

void sfu_mean_sweep_set_up(sfu_mean_sweep *sweep, int32_t width, sfu_arena *arena) {
    const sfu_cpu_job *job = sweep->job;
    const sfu_mean_lanes *lanes = sweep->lanes;
    bool is_packed = sfu_job_is_packed(job->job);
    bool has_alpha = job->operation->format.alpha != SFU_ALPHA_NONE;
    sweep->reach = sfu_mean_reach(job->operation);
    sweep->repacks = has_alpha && (!is_packed || sfu_channel_slot(&job->job->source.image, 3) != 3);
    sweep->channels = sfu_channel_group(job->operation->format.channels, 0, is_packed || has_alpha);
    sweep->step = sweep->channels.interleaved ? sweep->channels.count : 1;
    size_t padded =
        (size_t)(sweep->reach.left + width + sweep->reach.right) * (size_t)sweep->step + MOST_LEAD;
    for (int i = 0; i < sfu_row_count(sweep->channels); i++) {
        sweep->entering[i] = sfu_arena_take(arena, padded * (size_t)lanes->sample_size);
        sweep->leaving[i] = sfu_arena_take(arena, padded * (size_t)lanes->sample_size);
        sweep->columns[i] = sfu_arena_take(arena, padded * (size_t)lanes->column_size);
    }
    sweep->sums = sfu_arena_take(arena, padded * (size_t)lanes->sum_size);
    sweep->zeros = sfu_arena_take(arena, padded * (size_t)lanes->sample_size);
    sweep->widths = sfu_arena_take(arena, (size_t)width * (size_t)sweep->step * sizeof(float));
    for (int i = 0; sweep->repacks && i < SFU_GROUP; i++)
        sweep->planes[i] = sfu_arena_take(arena, padded / SFU_GROUP);
}

/* Zeros stand in for a row that is not to be read. */
static void read_or_zeros(const sfu_mean_sweep *sweep, const sfu_stretch *part, int32_t y,
                          bool reads, void *const buffers[], const void *rows[]) {
    void *places[SFU_GROUP] = {0};
    for (int i = 0; i < sfu_row_count(sweep->channels); i++) {
        places[i] = (char *)buffers[i] + part->at * (size_t)sweep->lanes->sample_size;
        rows[i] = sweep->zeros;
    }
    const sfu_cpu_job *job = sweep->job;
    sfu_span span = {part->x, y, part->width};
    if (reads && sweep->repacks) {
        const void *planes[SFU_GROUP];
        sfu_read_row(job, &job->job->source, span, sfu_channel_group(SFU_GROUP, 0, false),
                     sweep->planes, planes);
        sfu_layout_kernels_for(job->cpu->isa)
            ->merge[0](places[0], (void *const *)planes, SFU_GROUP, (size_t)span.width);
        rows[0] = places[0];
    } else if (reads) {
        sfu_read_row(job, &job->job->source, span, sweep->channels, places, rows);
    }
}

/* Reads what moves the column sums down to the window of row y. False if that is all zeros. */
static bool read_changes(sfu_mean_sweep *sweep, int32_t y, bool one_leaves) {
    const sfu_operation *operation = sweep->job->operation;
    const sfu_view *source = &sweep->job->job->source;
    int32_t entering_y = y + sweep->reach.bottom, leaving_y = y - sweep->reach.top - 1;
    bool enters = sfu_source_row(&operation->format, source, entering_y) != SFU_OUTSIDE;
    bool leaves =
        one_leaves && sfu_source_row(&operation->format, source, leaving_y) != SFU_OUTSIDE;
    for (sfu_stretch *part = sweep->stretches; part < sweep->stretches + SFU_STRETCHES; part++) {
        if (part->is_blank)
            continue;
        read_or_zeros(sweep, part, entering_y, enters, sweep->entering, part->entering);
        read_or_zeros(sweep, part, leaving_y, leaves, sweep->leaving, part->leaving);
    }
    return enters || leaves;
}

static char *columns_at(const sfu_mean_sweep *sweep, int row, size_t at) {
    return sweep->columns[row] + (sweep->lead + at) * (size_t)sweep->lanes->column_size;
}

static void slide(const sfu_mean_sweep *sweep, int row) {
    for (const sfu_stretch *part = sweep->stretches; part < sweep->stretches + SFU_STRETCHES;
         part++)
        if (!part->is_blank)
            sweep->lanes->slide(columns_at(sweep, row, part->at), part->entering[row],
                                part->leaving[row], part->count);
}

sfu_windows sfu_mean_sweep_advance(const sfu_mean_sweep *sweep, int row, sfu_span span) {
    const sfu_job *job = sweep->job->job;
    const sfu_stretch *parts = sweep->stretches;
    sfu_halo reach = sweep->reach;
    sfu_prefetch prefetch = {0};
    sfu_prefetch_add(&prefetch, &job->source, parts[MIDDLE].x, span.y + reach.bottom + 1,
                     sweep->channels, row);
    if (reach.top > CACHED_REACH)
        sfu_prefetch_add(&prefetch, &job->source, parts[MIDDLE].x, span.y - reach.top,
                         sweep->channels, row);
    sfu_prefetch_add(&prefetch, &job->destination, span.x, span.y, sweep->channels, row);

    size_t size = (size_t)sweep->lanes->sum_size, pixel_bytes = (size_t)sweep->step * size;
    char *sums = sweep->sums + sweep->lead * size;
    for (const sfu_stretch *part = parts + parts[LEFT].is_blank; part < parts + SFU_STRETCHES;
         part++)
        if (part->count)
            sweep->lanes->accumulate(sums + part->at * size, columns_at(sweep, row, part->at),
                                     part->entering[row], part->leaving[row], sweep->step,
                                     part->count, part == parts + MIDDLE ? &prefetch : NULL);
    return (sfu_windows){sums + (size_t)(reach.left + reach.right) * pixel_bytes,
                         sums - pixel_bytes};
}

static void begin_tile(sfu_mean_sweep *sweep, sfu_rect rect) {
    const sfu_operation *operation = sweep->job->operation;
    sfu_halo reach = sweep->reach;
    size_t step = (size_t)sweep->step;
    int32_t first = rect.x - reach.left, end = rect.x + rect.width + reach.right;
    int32_t cuts[] = {first, SFU_CLAMP(0, first, end),
                      SFU_CLAMP(operation->format.size.width, first, end), end};
    for (int i = 0; i < SFU_STRETCHES; i++) {
        int32_t x = cuts[i], width = cuts[i + 1] - x;
        sfu_stretch *part = &sweep->stretches[i];
        *part = (sfu_stretch){x, width, (size_t)(x - first) * step, (size_t)width * step,
                              .is_blank = width == 0 || sfu_source_column(&operation->format,
                                                                          &sweep->job->job->source,
                                                                          x) == SFU_OUTSIDE};
        for (int row = 0; row < SFU_GROUP; row++)
            part->entering[row] = part->leaving[row] = sweep->zeros;
    }

    sweep->lead = (size_t)(first - cuts[MIDDLE]) * step % MOST_LEAD;
    for (int i = 0; i < sfu_row_count(sweep->channels); i++)
        memset(columns_at(sweep, i, 0), 0,
               (size_t)(end - first) * step * (size_t)sweep->lanes->column_size);
    memset(sweep->sums, 0,
           (sweep->lead + sweep->stretches[LEFT].count) * (size_t)sweep->lanes->sum_size);

    for (int32_t x = 0; x < rect.width; x++) {
        int32_t width = operation->format.border == SFU_BORDER_RENORMALIZE
                            ? sfu_window_inside(rect.x + x, reach.left, reach.right,
                                                operation->format.size.width)
                            : operation->window.mean.width;
        size_t copies = operation->format.alpha == SFU_ALPHA_NONE ? step : 1;
        for (size_t c = 0; c < copies; c++)
            sweep->widths[(size_t)x * copies + c] = (float)width;
    }
}

static int32_t padded_width(const sfu_mean_sweep *sweep, const sfu_tile *tile) {
    return sweep->reach.left + tile->rect.width + sweep->reach.right;
}

/* Adds row y of the bordered image to the column sums. */
static void add_row(sfu_mean_sweep *sweep, int32_t y) {
    if (read_changes(sweep, y - sweep->reach.bottom, false))
        for (int i = 0; i < sfu_row_count(sweep->channels); i++)
            slide(sweep, i);
}

static void multiply_columns(const sfu_mean_sweep *sweep, int32_t factor) {
    const sfu_stretch *last = &sweep->stretches[SFU_STRETCHES - 1];
    for (int row = 0; row < sfu_row_count(sweep->channels); row++) {
        void *columns = columns_at(sweep, row, 0);
        for (size_t i = 0; i < last->at + last->count; i++)
            if (sweep->lanes->column_size == 2)
                ((uint16_t *)columns)[i] *= (uint16_t)factor;
            else
                ((uint32_t *)columns)[i] *= (uint32_t)factor;
    }
}

/* Starts the column sums with the rows [first, end). Those that a window far taller than the image
 * meets many times are added once, and multiplied. False if it was cancelled. */
static bool add_first_rows(sfu_mean_sweep *sweep, const sfu_tile *tile, int32_t first,
                           int32_t end) {
    const sfu_operation *operation = sweep->job->operation;
    int32_t period = sfu_border_period(operation->format.border, operation->format.size.height);
    int32_t periods = period ? (end - first) / period : 0;
    int32_t beyond = SFU_MIN(-first, end - operation->format.size.height);
    if (operation->format.border == SFU_BORDER_NEAREST && beyond > 1) {
        add_row(sweep, first);
        add_row(sweep, end - 1);
        multiply_columns(sweep, beyond);
        first += beyond;
        end -= beyond;
    } else if (periods > 1) {
        end -= (periods - 1) * period;
    }
    for (int32_t y = first; y < end; y++) {
        if (sfu_tile_is_cancelled(tile, y, padded_width(sweep, tile)))
            return false;
        add_row(sweep, y);
        if (periods > 1 && y == first + period - 1)
            multiply_columns(sweep, periods);
    }
    return true;
}

static void sweep_tile(void *worker, const sfu_tile *tile) {
    sfu_mean_sweep *sweep = worker;
    const sfu_operation *operation = sweep->job->operation;
    sfu_rect rect = tile->rect;
    sfu_halo reach = sweep->reach;
    sweep->channels =
        sfu_channel_group(operation->format.channels, tile->part, sweep->channels.interleaved);
    begin_tile(sweep, rect);
    if (!add_first_rows(sweep, tile, rect.y - reach.top, rect.y + reach.bottom))
        return;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        if (sfu_tile_is_cancelled(tile, y, padded_width(sweep, tile)))
            return;
        read_changes(sweep, y, y > rect.y);
        sweep->write(
            sweep, (sfu_span){rect.x, y, rect.width},
            operation->format.border == SFU_BORDER_RENORMALIZE
                ? sfu_window_inside(y, reach.top, reach.bottom, operation->format.size.height)
                : operation->window.mean.height);
    }
}

sfu_status sfu_mean_sweep_run(const sfu_cpu_job *job, sfu_tiling tiling, sfu_error *error) {
    const sfu_mean *mean = &job->operation->window.mean;
    int32_t width = ROW_SAMPLES / SFU_MIN(job->operation->format.channels, SFU_GROUP);
    sfu_size wanted = {SFU_MAX(width, 8 * mean->width), SFU_MAX(8 * mean->height, 512)};
    tiling.run = sweep_tile;
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(mean->height / 2, 32), error);
}
