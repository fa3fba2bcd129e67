#include "cpu/box/column_sums.h"

#include <string.h>

#include "cpu/box/reach.h"
#include "cpu/tile/layout_simd.h"

/* The middle segment starts at a multiple of this many samples. */
#define ALIGNED_SAMPLES 16

/* In a window that reaches further, a row has left the cache by the time that it is subtracted. */
#define CACHED_REACH 12

enum { LEFT, MIDDLE, RIGHT };

void sfu_column_sums_set_up(sfu_column_sums *sums, const sfu_cpu_job *job,
                            const sfu_mean_lanes *lanes, int32_t width, sfu_arena *arena) {
    const sfu_format *format = &job->operation->format;
    bool is_packed = sfu_job_is_packed(job->job), has_alpha = format->alpha != SFU_ALPHA_NONE;
    *sums = (sfu_column_sums){
        job, lanes, sfu_mean_reach(job->operation),
        sfu_channel_group(format->channels, 0, is_packed || has_alpha),
        .repacks = has_alpha && (!is_packed || sfu_channel_slot(&job->job->source.image, 3) != 3)};
    int32_t padded = sums->reach.left + width + sums->reach.right;
    size_t samples = (size_t)padded * sfu_row_step(sums->channels) + ALIGNED_SAMPLES;
    int rows = sfu_row_count(sums->channels);
    sfu_arena_take_rows(arena, sums->entering, rows, samples * lanes->sample_size);
    sfu_arena_take_rows(arena, sums->leaving, rows, samples * lanes->sample_size);
    sfu_arena_take_rows(arena, sums->columns, rows, samples * lanes->column_size);
    sfu_arena_take_rows(arena, sums->planes, sums->repacks ? SFU_GROUP : 0, (size_t)padded);
    sums->prefixes = sfu_arena_take(arena, samples * lanes->sum_size);
    sums->zeros = sfu_arena_take(arena, samples * lanes->sample_size);
}

static char *columns_at(const sfu_column_sums *sums, int row, size_t at) {
    return (char *)sums->columns[row] + (sums->lead + at) * sums->lanes->column_size;
}

void sfu_column_sums_start(sfu_column_sums *sums, const sfu_tile *tile) {
    const sfu_format *format = &sums->job->operation->format;
    sums->channels = sfu_channel_group(format->channels, tile->part, sums->channels.interleaved);
    size_t step = (size_t)sfu_row_step(sums->channels);
    int32_t first = tile->rect.x - sums->reach.left;
    int32_t end = tile->rect.x + tile->rect.width + sums->reach.right;
    int32_t cuts[] = {first, SFU_CLAMP(0, first, end), SFU_CLAMP(format->size.width, first, end),
                      end};
    for (int i = LEFT; i <= RIGHT; i++) {
        int32_t x = cuts[i], width = cuts[i + 1] - x;
        bool is_outside = sfu_source_column(format, &sums->job->job->source, x) == SFU_OUTSIDE;
        sfu_segment *segment = &sums->segments[i];
        *segment = (sfu_segment){x, width, (size_t)(x - first) * step, (size_t)width * step,
                                 .is_blank = width == 0 || is_outside};
        for (int row = 0; row < SFU_GROUP; row++)
            segment->entering[row] = segment->leaving[row] = sums->zeros;
    }
    sums->lead = -sums->segments[MIDDLE].at % ALIGNED_SAMPLES;
    for (int row = 0; row < sfu_row_count(sums->channels); row++)
        memset(columns_at(sums, row, 0), 0, (end - first) * step * sums->lanes->column_size);
    memset(sums->prefixes, 0, (sums->lead + sums->segments[LEFT].count) * sums->lanes->sum_size);
}

static void read_segment(const sfu_column_sums *sums, const sfu_segment *segment, int32_t y,
                         bool is_zero, void *const buffers[], const void *rows[]) {
    const sfu_cpu_job *job = sums->job;
    sfu_span span = {segment->x, y, segment->width};
    void *places[SFU_GROUP] = {0};
    for (int i = 0; i < sfu_row_count(sums->channels); i++) {
        places[i] = (char *)buffers[i] + segment->at * sums->lanes->sample_size;
        rows[i] = is_zero ? sums->zeros : places[i];
    }
    if (!is_zero && sums->repacks) {
        const void *planes[SFU_GROUP];
        sfu_read_row(job, &job->job->source, span, sfu_channel_group(SFU_GROUP, 0, false),
                     sums->planes, planes);
        sfu_layout_kernels_for(job->cpu->isa)
            ->merge[sizeof(uint8_t)](places[0], (void *const *)planes, SFU_GROUP, span.width);
    } else if (!is_zero) {
        sfu_read_row(job, &job->job->source, span, sums->channels, places, rows);
    }
}

static bool is_outside(const sfu_column_sums *sums, int32_t y) {
    return sfu_source_row(&sums->job->operation->format, &sums->job->job->source, y) == SFU_OUTSIDE;
}

/* Reads row y, which enters the window, and the row that it pushes out, if the window is full. */
static void read_rows(sfu_column_sums *sums, int32_t y, bool is_full) {
    int32_t leaving = y - (sums->reach.top + 1 + sums->reach.bottom);
    bool none_enters = is_outside(sums, y), none_leaves = !is_full || is_outside(sums, leaving);
    for (sfu_segment *segment = sums->segments; segment <= sums->segments + RIGHT; segment++)
        if (!segment->is_blank) {
            read_segment(sums, segment, y, none_enters, sums->entering, segment->entering);
            read_segment(sums, segment, leaving, none_leaves, sums->leaving, segment->leaving);
        }
}

static void add_row(sfu_column_sums *sums, int32_t y) {
    if (is_outside(sums, y))
        return;
    read_rows(sums, y, false);
    for (sfu_segment *segment = sums->segments; segment <= sums->segments + RIGHT; segment++)
        for (int row = 0; !segment->is_blank && row < sfu_row_count(sums->channels); row++)
            sums->lanes->slide(columns_at(sums, row, segment->at), segment->entering[row],
                               segment->leaving[row], segment->count);
}

static void multiply_columns(const sfu_column_sums *sums, int32_t factor) {
    size_t count = sums->segments[RIGHT].at + sums->segments[RIGHT].count;
    for (int row = 0; row < sfu_row_count(sums->channels); row++) {
        void *columns = columns_at(sums, row, 0);
        for (size_t i = 0; i < count; i++)
            if (sums->lanes->column_size == 2)
                ((uint16_t *)columns)[i] *= (uint16_t)factor;
            else
                ((uint32_t *)columns)[i] *= (uint32_t)factor;
    }
}

/* Adds row y of the rows [first, end) that prime the window. A window much taller than the image
 * holds the same rows many times, so those are added once and multiplied, and then skipped. */
static void prime(sfu_column_sums *sums, int32_t y, int32_t first, int32_t end) {
    const sfu_format *format = &sums->job->operation->format;
    int32_t period = sfu_border_period(format->border, format->size.height);
    int32_t periods = period ? (end - first) / period : 0;
    int32_t overhang = SFU_MIN(-first, end - format->size.height);
    if (format->border == SFU_BORDER_NEAREST && overhang > 1) {
        if (y == first) {
            add_row(sums, first);
            add_row(sums, end - 1);
            multiply_columns(sums, overhang);
        } else if (y >= first + overhang && y < end - overhang) {
            add_row(sums, y);
        }
    } else if (periods < 2 || y < end - (periods - 1) * period) {
        add_row(sums, y);
        if (periods >= 2 && y == first + period - 1)
            multiply_columns(sums, periods);
    }
}

void sfu_column_sums_read(sfu_column_sums *sums, const sfu_sweep *sweep) {
    int32_t top = sweep->tile->rect.y;
    if (sweep->is_primed)
        read_rows(sums, sweep->input.y, sweep->output.y > top);
    else
        prime(sums, sweep->input.y, top - sums->reach.top, top + sums->reach.bottom);
}

sfu_windows sfu_column_sums_slide(const sfu_column_sums *sums, const sfu_sweep *sweep, int row) {
    sfu_prefetch prefetch = sfu_sweep_prefetch(sweep, sums->channels, row, 1, 1);
    if (sums->reach.top > CACHED_REACH)
        sfu_prefetch_add(&prefetch, &sums->job->job->source, sweep->input.x,
                         sweep->output.y - sums->reach.top, sums->channels, row);
    int step = sfu_row_step(sums->channels);
    size_t size = (size_t)sums->lanes->sum_size;
    char *prefixes = sums->prefixes + sums->lead * size;

    /* The prefix sums of a blank left margin stay 0. Those of a blank right margin do not. */
    for (int i = sums->segments[LEFT].is_blank ? MIDDLE : LEFT; i <= RIGHT; i++) {
        const sfu_segment *segment = &sums->segments[i];
        if (segment->count)
            sums->lanes->accumulate(prefixes + segment->at * size,
                                    columns_at(sums, row, segment->at), segment->entering[row],
                                    segment->leaving[row], step, segment->count,
                                    i == MIDDLE ? &prefetch : NULL);
    }
    return (sfu_windows){prefixes + size * step * (sums->reach.left + sums->reach.right),
                         prefixes - size * step};
}
