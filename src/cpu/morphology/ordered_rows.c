#include "cpu/morphology/ordered_rows.h"

#include <math.h>
#include <string.h>

/* For channels that have a plane each. */
static sfu_ordering planar_ordering(const sfu_operation *operation) {
    const sfu_format *format = &operation->format;
    sfu_ordering ordering = {
        .keeps_input =
            sfu_footprint_may_lie_outside(&operation->window.extreme.footprint, format->border),
        .sample_size = sfu_types[format->type].size,
        .most_planes = SFU_MIN(format->channels, SFU_GROUP + (format->alpha != SFU_ALPHA_NONE))};
    /* Among stored samples an invisible colour is 0, which must then be the lowest. */
    bool hides_below_zero = format->type == SFU_I16 && format->alpha != SFU_ALPHA_NONE;
    ordering.has_keys = sfu_types[format->type].is_float || hides_below_zero ||
                        format->out_type != format->type || format->has_nodata ||
                        ordering.keeps_input;
    if (ordering.has_keys)
        ordering.sample_size =
            format->type == SFU_F64 || format->out_type == SFU_F64 ? sizeof(double) : sizeof(float);
    ordering.step = ordering.sample_size;
    return ordering;
}

size_t sfu_ordered_pixel_bytes(const sfu_operation *operation) {
    sfu_ordering ordering = planar_ordering(operation);
    return ordering.sample_size * (size_t)ordering.most_planes;
}

static sfu_ordering ordering_of(const sfu_cpu_job *job) {
    sfu_ordering ordering = planar_ordering(job->operation);
    const sfu_format *format = &job->operation->format;
    bool can_find_alpha = !ordering.has_keys && format->channels % 2 == 0; /* by a mask of bits */
    ordering.interleaved =
        sfu_job_is_packed(job->job) && (format->alpha == SFU_ALPHA_NONE || can_find_alpha);
    if (ordering.interleaved) {
        ordering.step *= (size_t)ordering.most_planes;
        ordering.most_planes = 1;
    }
    return ordering;
}

static const sfu_format *format_of(const sfu_ordered_rows *rows) {
    return &rows->job->operation->format;
}

static bool is_greatest(const sfu_ordered_rows *rows) {
    return rows->job->operation->window.extreme.is_greatest;
}

static bool has_alpha(const sfu_ordered_rows *rows) {
    return format_of(rows)->alpha != SFU_ALPHA_NONE;
}

static int colour_planes(const sfu_ordered_rows *rows) {
    return rows->planes - (has_alpha(rows) && !rows->ordering.interleaved);
}

static uint64_t find_alpha_mask(const sfu_cpu_job *job, sfu_ordering ordering) {
    const sfu_image *image = &job->job->source.image;
    size_t slot = ordering.interleaved ? (size_t)sfu_channel_slot(image, image->channels - 1) : 0;
    uint8_t bytes[sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i % ordering.step / ordering.sample_size == slot ? UINT8_MAX : 0;
    uint64_t mask;
    memcpy(&mask, bytes, sizeof mask);
    return mask;
}

/* For stored samples. */
static void clear_invisible(const sfu_ordered_rows *rows, sfu_span span, void *to, const void *from,
                            const void *alpha) {
    size_t step = rows->ordering.step;
    sfu_extreme_kernels_for(rows->job->cpu->isa)
        ->clear_invisible(to, from, alpha, rows->alpha_mask, step, (size_t)span.width * step);
}

void sfu_ordered_set_up(sfu_ordered_rows *rows, const sfu_cpu_job *job, int32_t width,
                        sfu_paced_prefetch *prefetch, sfu_arena *arena) {
    sfu_ordering ordering = ordering_of(job);
    size_t size = ordering.sample_size, bytes = (size_t)width * ordering.step;
    *rows = (sfu_ordered_rows){.ordering = ordering,
                               .job = job,
                               .prefetch = prefetch,
                               .alpha_mask = find_alpha_mask(job, ordering)};
    rows->loops = ordering.has_keys ? sfu_extreme_loops_for(job->cpu->isa, size, false, false)
                                    : sfu_extreme_loops_for(job->cpu->isa, size,
                                                            job->operation->format.type == SFU_I16,
                                                            is_greatest(rows));
    sfu_arena_take_rows(arena, rows->spare, ordering.most_planes, bytes);
    for (int row = 0; row < SFU_ROWS_PER_STEP; row++)
        sfu_arena_take_rows(arena, rows->outputs[row], ordering.most_planes, bytes);
    if (ordering.has_keys) {
        rows->keys = sfu_extreme_keys_kernels_for(job->cpu->isa, size == sizeof(double));
        sfu_pixels_set_up(&rows->pixels, job, size == sizeof(double), bytes / size, arena);
    }
}

void sfu_ordered_start(sfu_ordered_rows *rows, const sfu_tile *tile) {
    int channels = format_of(rows)->channels;
    rows->channels = sfu_channel_group(channels, tile->part, rows->ordering.interleaved);
    bool lacks_alpha = has_alpha(rows) && rows->channels.first + rows->channels.count < channels;
    rows->planes = sfu_row_count(rows->channels) + lacks_alpha;
    rows->is_narrow = (size_t)tile->rect.width * rows->ordering.step < SFU_EXTREME_CHUNK;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static bool is_real(const sfu_ordered_rows *rows, sfu_type type) {
    return type == (rows->pixels.is_double ? SFU_F64 : SFU_F32);
}

/* Reads channels as reals if there will be keys, and otherwise as
 * they are stored. With `borrows`, the planes may be the source's own memory. */
static void read_channels(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                          sfu_channels channels, bool borrows, void *const buffers[],
                          const void *planes[]) {
    if (rows->ordering.has_keys && !is_real(rows, format_of(rows)->type)) {
        sfu_read_reals(&rows->pixels, view, span, channels, buffers);
        memcpy(planes, buffers, (size_t)sfu_row_count(channels) * sizeof *planes);
        return;
    }
    sfu_read_row(rows->job, view, span, channels, buffers, planes);
    for (int i = 0; !borrows && i < sfu_row_count(channels); i++)
        if (planes[i] != buffers[i])
            planes[i] = memcpy(buffers[i], planes[i], (size_t)span.width * rows->ordering.step);
}

/* Colours that equal nodata become NaN, though not the zeros that a border adds. */
static void read_samples(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                         bool borrows, void *const buffers[], const void *planes[]) {
    const sfu_format *format = format_of(rows);
    int own = sfu_row_count(rows->channels);
    borrows &= !format->has_nodata;
    read_channels(rows, view, span, rows->channels, borrows, buffers, planes);
    if (rows->planes > own)
        read_channels(rows, view, span, (sfu_channels){format->colours, 1, false}, borrows,
                      buffers + own, planes + own);
    if (!format->has_nodata)
        return;
    int32_t first, end;
    sfu_span_inside(format, span, &first, &end);
    for (int i = 0; i < colour_planes(rows); i++)
        rows->pixels.kernels->mark_to_nan((char *)buffers[i] + first * rows->ordering.step,
                                          format->nodata,
                                          (size_t)(end - first) * sfu_row_step(rows->channels));
}

/* Gives the pixels from `first` to `end` the value that loses against every other. */
static void leave_out(const sfu_ordered_rows *rows, void *const buffers[], int32_t first,
                      int32_t end) {
    size_t bytes = (size_t)(end - first) * rows->ordering.step;
    for (int i = 0; bytes && i < rows->planes; i++) {
        char *start = (char *)buffers[i] + first * rows->ordering.step;
        if (rows->ordering.has_keys)
            rows->keys->mark_outside(start, bytes / rows->ordering.sample_size);
        else if (format_of(rows)->type == SFU_I16)
            for (size_t k = 0; k < bytes / sizeof(int16_t); k++)
                ((int16_t *)start)[k] = is_greatest(rows) ? INT16_MIN : INT16_MAX;
        else
            memset(start, is_greatest(rows) ? 0 : UINT8_MAX, bytes);
    }
}

/* Fills the buffers from pixel `first` to pixel `end` of the span. */
static void read_keys(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                      int32_t first, int32_t end, void *const buffers[]) {
    if (first == end)
        return;
    sfu_span part = {span.x + first, span.y, end - first};
    size_t count = sfu_row_samples(part, rows->channels);
    void *keys[SFU_ORDERED_PLANES];
    const void *reals[SFU_ORDERED_PLANES];
    for (int i = 0; i < rows->planes; i++)
        keys[i] = (char *)buffers[i] + first * rows->ordering.step;
    read_samples(rows, view, part, true, keys, reals);
    for (int i = 0; i < rows->planes; i++) {
        rows->keys->encode(keys[i], reals[i], is_greatest(rows), format_of(rows)->skip_nan, count,
                           rows->prefetch);
        if (has_alpha(rows) && i < colour_planes(rows))
            rows->keys->skip_invisible(keys[i], reals[rows->planes - 1], count);
    }
}

/* An erosion can keep invisible colours, since its alpha is 0 wherever it sees one. */
static void read_stored(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                        bool borrows, void *const buffers[], const void *planes[]) {
    read_samples(rows, view, span, borrows && !rows->is_narrow, buffers, planes);
    for (int i = 0; has_alpha(rows) && is_greatest(rows) && i < colour_planes(rows); i++) {
        clear_invisible(rows, span, buffers[i], planes[i], planes[rows->planes - 1]);
        planes[i] = buffers[i];
    }
}

void sfu_ordered_read(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                      bool borrows, void *const buffers[], const void *planes[]) {
    const sfu_format *format = format_of(rows);
    if (!view->image.data) {
        leave_out(rows, buffers, 0, span.width);
        memcpy(planes, buffers, (size_t)rows->planes * sizeof *planes);
    } else if (rows->ordering.has_keys) {
        /* Taken apart from its border, the image itself needs no copy. */
        int32_t left = SFU_CLAMP(-span.x, 0, span.width);
        int32_t right = SFU_CLAMP(format->size.width - span.x, left, span.width);
        read_keys(rows, view, span, 0, left, buffers);
        read_keys(rows, view, span, left, right, buffers);
        read_keys(rows, view, span, right, span.width, buffers);
        memcpy(planes, buffers, (size_t)rows->planes * sizeof *planes);
    } else {
        read_stored(rows, view, span, borrows, buffers, planes);
    }
    if (format->border == SFU_BORDER_RENORMALIZE) {
        int32_t first, end;
        sfu_span_inside(format, span, &first, &end);
        leave_out(rows, buffers, 0, first);
        leave_out(rows, buffers, end, span.width);
    }
}

/* ---- Writing ------------------------------------------------------------------------------- */

void sfu_ordered_targets(const sfu_ordered_rows *rows, sfu_span first, int row, bool is_wanted,
                         void *planes[]) {
    memcpy(planes, rows->outputs[row], sizeof rows->outputs[row]);
    if (is_wanted && !rows->ordering.has_keys && !rows->is_narrow)
        sfu_row_targets(rows->job, sfu_span_below(first, row), rows->channels, rows->outputs[row],
                        planes);
}

/* Marks missing colours, and moves valid ones off the mark. A result is a sample of the source, so
 * only a border's 0, or one that is about to be rounded to f32, can meet the mark. */
static void store_nodata(const sfu_ordered_rows *rows, void *row, size_t count) {
    const sfu_pixels *pixels = &rows->pixels;
    sfu_stored_nodata nodata = pixels->nodata;
    bool is_rounded = pixels->is_double && format_of(rows)->out_type != SFU_F64;
    pixels->kernels->replace_range(row, is_rounded ? nodata.low : nodata.mark,
                                   is_rounded ? nodata.high : nodata.mark, nodata.next, count);
    pixels->kernels->replace_nan(row, row, nodata.mark, count);
}

/* Applies alpha and missing data to rows of reals. */
static void finish_reals(const sfu_ordered_rows *rows, sfu_span span, void *const planes[]) {
    const sfu_format *format = format_of(rows);
    const sfu_pixels *pixels = &rows->pixels;
    size_t count = sfu_row_samples(span, rows->channels);
    for (int i = 0; i < colour_planes(rows); i++) {
        if (format->has_nodata)
            store_nodata(rows, planes[i], count);
        if (has_alpha(rows))
            rows->keys->clear_invisible(planes[i], planes[rows->planes - 1], count);
    }
    if (!format->preserve_nan)
        return;
    const void *originals[SFU_ORDERED_PLANES];
    read_samples(rows, &rows->job->job->source, span, false, rows->spare, originals);
    for (int i = 0; i < rows->planes; i++) {
        bool has_mark = format->has_nodata && i < colour_planes(rows);
        pixels->kernels->replace_nan(planes[i], originals[i], has_mark ? pixels->nodata.mark : NAN,
                                     count);
    }
}

static void write_keys(const sfu_ordered_rows *rows, sfu_span span, void *const planes[]) {
    const sfu_format *format = format_of(rows);
    size_t count = sfu_row_samples(span, rows->channels);
    if (rows->ordering.keeps_input) {
        const void *originals[SFU_ORDERED_PLANES];
        sfu_ordered_read(rows, &rows->job->job->source, span, true, rows->spare, originals);
        for (int i = 0; i < rows->planes; i++)
            rows->keys->replace_outside(planes[i], originals[i], count);
    }
    void *reals[SFU_ORDERED_PLANES];
    memcpy(reals, planes, (size_t)rows->planes * sizeof *reals);
    bool is_final = is_real(rows, format->out_type) && !has_alpha(rows) && !format->has_nodata &&
                    !format->preserve_nan;
    if (is_final)
        sfu_row_targets(rows->job, span, rows->channels, planes, reals);
    for (int i = 0; i < rows->planes; i++)
        rows->keys->decode(reals[i], planes[i], is_greatest(rows), count, rows->prefetch);
    finish_reals(rows, span, reals);
    sfu_write_reals(&rows->pixels, span, rows->channels, reals);
}

void sfu_ordered_write(const sfu_ordered_rows *rows, sfu_span span, void *const planes[]) {
    if (rows->ordering.has_keys) {
        write_keys(rows, span, planes);
        return;
    }
    for (int i = 0; has_alpha(rows) && !is_greatest(rows) && i < colour_planes(rows); i++)
        clear_invisible(rows, span, planes[i], planes[i], planes[rows->planes - 1]);
    sfu_write_row(rows->job, span, rows->channels, planes);
}
