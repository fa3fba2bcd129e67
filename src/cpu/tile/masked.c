#include "cpu/tile/masked.h"

#include <string.h>

#include "cpu/tile/normalize.h"

bool sfu_is_on_masked_bytes(const sfu_operation *operation) {
    return operation->pointwise.mixes_by_mask && operation->format.type == SFU_U8 &&
           sfu_operation_features(operation) == SFU_FEATURE_MASK_WEIGHTS &&
           !sfu_has_hole_at_anchor(operation, 0);
}

sfu_channels sfu_masked_channels(const sfu_job *job, sfu_channels colours) {
    colours.interleaved = job->source.image.channels == SFU_RGB && sfu_job_is_packed(job);
    return colours;
}

/* ---- The mask ---- */

static bool is_within(const sfu_view *view, sfu_span span) {
    return sfu_rect_contains(sfu_view_rect(view), (sfu_rect){span.x, span.y, span.width, 1});
}

/* Inverts the levels of a piece beside the mask's view, but for those that it has no sample for. */
static void invert_border(const sfu_cpu_job *job, sfu_span piece, uint8_t *levels) {
    const sfu_format *format = &job->operation->format;
    const sfu_view *mask = &job->job->mask;
    int32_t y = sfu_source_row(format, mask, piece.y);
    for (int32_t i = 0; y != SFU_OUTSIDE && i < piece.width; i++) {
        int32_t x = sfu_source_column(format, mask, piece.x + i);
        if (x != SFU_OUTSIDE && is_within(mask, (sfu_span){x, y, 1}))
            levels[i] ^= UINT8_MAX;
    }
}

const uint8_t *sfu_read_mask_levels(const sfu_cpu_job *job, sfu_span span, uint8_t *buffer) {
    const sfu_format *format = &job->operation->format;
    const sfu_view *mask = &job->job->mask;
    const void *stored;
    sfu_read_row(job, mask, span, (sfu_channels){0, 1, false}, (void *[]){buffer}, &stored);
    for (sfu_span piece = {0};
         format->inverts_mask && sfu_next_piece(mask, span, span.width, &piece);) {
        const uint8_t *from = (const uint8_t *)stored + (piece.x - span.x);
        uint8_t *to = buffer + (piece.x - span.x);
        int32_t width = piece.width;
        if (!is_within(mask, (sfu_span){piece.x, sfu_source_row(format, mask, span.y), width}))
            invert_border(job, piece, to);
        else
            for (int32_t i = 0; i < width; i++)
                to[i] = from[i] ^ UINT8_MAX;
    }
    if (format->border == SFU_BORDER_ZERO) {
        int32_t first, end;
        sfu_span_inside(format, span, &first, &end);
        memset(buffer, UINT8_MAX, (size_t)first);
        memset(buffer + end, UINT8_MAX, (size_t)(span.width - end));
    }
    return format->inverts_mask ? buffer : stored;
}

/* ---- The planes ---- */

/* The source and the mask along a span. */
typedef struct masked_span {
    sfu_span span;
    sfu_channels channels;
    const void *pixels[SFU_GROUP];
    sfu_masked_row row;
} masked_span;

static void read_source(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                        void *const spare[], masked_span *read) {
    const sfu_cpu_job *job = pixels->job;
    bool has_levels = job->job->mask.image.type == SFU_U8;
    void *mask = spare[colours.count];
    read->span = span;
    read->channels = sfu_masked_channels(job->job, colours);
    read->row.step = sfu_row_step(read->channels);
    read->row.count = (size_t)span.width;
    read->row.levels = has_levels ? sfu_read_mask_levels(job, span, mask) : NULL;
    read->row.shares = has_levels ? NULL : mask;
    if (!has_levels)
        sfu_read_mask(pixels, span, mask);
    sfu_read_row(job, &job->job->source, span, read->channels, spare, read->pixels);
}

/* Makes the kernels' row of one of the channels' rows, which prefetches so many rows ahead. */
static sfu_masked_row *select_row(const sfu_job *job, masked_span *read, int index, int32_t ahead,
                                  void *const planes[]) {
    sfu_masked_row *row = &read->row;
    sfu_channels colours = {read->channels.first, read->channels.count, false};
    row->pixels = read->pixels[index];
    for (int c = 0; c < row->step; c++)
        row->sums[row->step == 1 ? 0 : sfu_channel_slot(&job->source.image, c)] = planes[index + c];
    row->divisors = planes[colours.count];
    row->prefetch.count = 0;
    sfu_prefetch_add(&row->prefetch, &job->source, read->span.x, read->span.y + ahead, colours,
                     index);
    sfu_prefetch_add(&row->prefetch, &job->mask, read->span.x, read->span.y + ahead,
                     (sfu_channels){0, 1, false}, index);
    return row;
}

void sfu_read_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                           void *const rows[], void *const spare[]) {
    const sfu_cpu_job *job = pixels->job;
    masked_span read;
    read_source(pixels, span, colours, spare, &read);
    for (int i = 0; i < sfu_row_count(read.channels); i++)
        sfu_masked_kernels_for(job->cpu->isa)->weigh(select_row(job->job, &read, i, 1, rows));
}

void sfu_shrink_masked_bytes(const sfu_pixels *pixels, sfu_span first, int count,
                             sfu_channels colours, void *const rows[], void *const *const spare[],
                             const sfu_coarse_rows *coarse, bool starts) {
    const sfu_cpu_job *job = pixels->job;
    masked_span read[SFU_MOST_SHRUNK_ROWS];
    for (int k = 0; k < count; k++)
        read_source(pixels, sfu_span_below(first, k), colours, spare[k], &read[k]);
    for (int i = 0; i < sfu_row_count(sfu_masked_channels(job->job, colours)); i++) {
        const sfu_masked_row *selected[SFU_MOST_SHRUNK_ROWS];
        for (int k = 0; k < count; k++)
            selected[k] = select_row(job->job, &read[k], i, SFU_MOST_SHRUNK_ROWS, rows);
        if (i > 0)
            read[0].row.divisors = NULL; /* the mask is added only once */
        sfu_masked_kernels_for(job->cpu->isa)->shrink(selected, count, coarse, starts);
    }
}

bool sfu_write_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                            void *const rows[], void *const spare[],
                            const sfu_coarse_rows *coarse) {
    const sfu_cpu_job *job = pixels->job;
    masked_span read;
    read_source(pixels, span, colours, spare, &read);
    void *targets[SFU_GROUP];
    sfu_row_targets(job, span, read.channels, pixels->stored, targets);
    bool exceeds = false;
    for (int i = 0; i < sfu_row_count(read.channels); i++) {
        sfu_masked_row *row = select_row(job->job, &read, i, 1, rows);
        sfu_prefetch_add(&row->prefetch, &job->job->destination, span.x, span.y + 1, colours, i);
        exceeds = sfu_masked_kernels_for(job->cpu->isa)
                      ->mix(targets[i], row, coarse, (float)sfu_whole_weight(job->operation, 0),
                            (float)job->operation->pointwise.rounding_bias);
    }
    sfu_write_row(job, span, read.channels, targets);
    return exceeds;
}
