#include "cpu/tile/pixels.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LEVELS 256

void sfu_pixels_set_up(sfu_pixels *pixels, const sfu_cpu_job *job, bool is_double, size_t capacity,
                       sfu_arena *arena) {
    const sfu_format *format = &job->operation->format;
    *pixels = (sfu_pixels){.job = job,
                           .is_double = is_double,
                           .keeps_premultiplied = sfu_keeps_premultiplied(job->operation),
                           .real_size = is_double ? sizeof(double) : sizeof(float),
                           .kernels = sfu_sample_kernels_for(job->cpu->isa, is_double)};
    for (int i = 0; i < SFU_GROUP; i++)
        pixels->stored[i] = sfu_arena_take(arena, capacity * sizeof(double));
    if (format->alpha != SFU_ALPHA_NONE)
        pixels->stored_alpha = sfu_arena_take(arena, capacity * pixels->real_size);
    if (format->preserve_nan)
        pixels->original = sfu_arena_take(arena, capacity * pixels->real_size);
    if (format->has_nodata)
        pixels->nodata = sfu_stored_nodata_of(format);
    if (format->linear && format->type == SFU_U8 && !format->has_nodata &&
        format->alpha != SFU_ALPHA_PREMULTIPLIED)
        pixels->decoded = sfu_arena_take(arena, LEVELS * pixels->real_size);
    if (pixels->decoded) {
        uint8_t levels[LEVELS];
        for (int level = 0; level < LEVELS; level++)
            levels[level] = (uint8_t)level;
        pixels->kernels->widen[SFU_U8](pixels->decoded, levels, LEVELS);
        pixels->kernels->decode(pixels->decoded, LEVELS - 1, LEVELS);
    }
}

static int32_t real_type(const sfu_pixels *pixels) {
    return pixels->is_double ? SFU_F64 : SFU_F32;
}

/* The first `decoded` rows go through the table of 8-bit levels. */
static void read_group(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                       sfu_channels channels, void *const rows[], int decoded) {
    int32_t type = view->image.type;
    size_t count = sfu_row_samples(span, channels);
    const void *stored[SFU_GROUP];
    sfu_read_row(pixels->job, view, span, channels,
                 type == real_type(pixels) ? rows : pixels->stored, stored);
    for (int i = 0; i < sfu_row_count(channels); i++)
        if (i < decoded)
            pixels->kernels->look_up(rows[i], stored[i], pixels->decoded, count);
        else if (stored[i] != rows[i])
            pixels->kernels->widen[type](rows[i], stored[i], count);
}

static sfu_channels group_at(sfu_channels channels, int done) {
    return (sfu_channels){channels.first + done, SFU_MIN(channels.count - done, SFU_GROUP),
                          channels.interleaved};
}

void sfu_read_reals(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                    sfu_channels channels, void *const rows[]) {
    for (int done = 0; done < channels.count; done += SFU_GROUP)
        read_group(pixels, view, span, group_at(channels, done), rows + done, 0);
}

/* The first `encoded` rows go through the sRGB curve, on their way to 8 bits. */
static void write_rows(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                       void *const rows[], int encoded) {
    int32_t type = pixels->job->job->destination.image.type;
    for (int done = 0; done < channels.count; done += SFU_GROUP) {
        sfu_channels group = group_at(channels, done);
        void *stored[SFU_GROUP];
        bool narrows = type != real_type(pixels);
        if (narrows)
            sfu_row_targets(pixels->job, span, group, pixels->stored, stored);
        for (int i = 0; narrows && i < sfu_row_count(group); i++)
            (done + i < encoded ? pixels->kernels->store_encoded : pixels->kernels->narrow[type])(
                stored[i], rows[done + i], sfu_row_samples(span, group));
        sfu_write_row(pixels->job, span, group, narrows ? stored : rows + done);
    }
}

void sfu_write_reals(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                     void *const rows[]) {
    write_rows(pixels, span, channels, rows, 0);
}

void sfu_copy_row(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                  void *const spare[]) {
    const sfu_cpu_job *job = pixels->job;
    const sfu_view *source = &job->job->source;
    if (source->image.type != job->job->destination.image.type) {
        sfu_read_reals(pixels, source, span, channels, spare);
        sfu_write_reals(pixels, span, channels, spare);
        return;
    }
    void *targets[SFU_GROUP];
    const void *rows[SFU_GROUP];
    sfu_row_targets(job, span, channels, pixels->stored, targets);
    sfu_read_row(job, source, span, channels, targets, rows);
    sfu_write_row(job, span, channels, (void *const *)rows);
}

void sfu_span_inside(const sfu_format *format, sfu_span span, int32_t *first, int32_t *end) {
    *first = 0;
    *end = span.width;
    if (format->border != SFU_BORDER_ZERO && format->border != SFU_BORDER_RENORMALIZE)
        return;
    bool has_row = span.y >= 0 && span.y < format->size.height;
    *first = has_row ? SFU_CLAMP(-span.x, 0, span.width) : span.width;
    *end = SFU_CLAMP(format->size.width - span.x, *first, span.width);
}

/* The zeros that a border adds are not missing, even where 0 is the mark. */
static void nodata_to_nan(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                          void *row) {
    const sfu_format *format = &pixels->job->operation->format;
    if (!format->has_nodata)
        return;
    int32_t first, end;
    sfu_span_inside(format, span, &first, &end);
    double mark = view->image.type == SFU_F32 ? (float)format->nodata : format->nodata;
    pixels->kernels->mark_to_nan((char *)row + (size_t)first * pixels->real_size, mark,
                                 (size_t)(end - first));
}

/* Where alpha follows the colours, and fits in their group, all move in one go. */
static bool append_alpha(const sfu_format *format, sfu_channels *channels, void *const rows[],
                         void *alpha, void *joined[SFU_GROUP]) {
    if (channels->count >= SFU_GROUP || channels->first + channels->count != format->colours)
        return false;
    memcpy(joined, rows, (size_t)channels->count * sizeof *rows);
    joined[channels->count++] = alpha;
    return true;
}

void sfu_read_colours(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                      sfu_channels colours, void *const rows[], void *alpha) {
    const sfu_format *format = &pixels->job->operation->format;
    const sfu_sample_kernels *kernels = pixels->kernels;
    bool has_alpha = format->alpha != SFU_ALPHA_NONE;
    bool by_table = format->linear && pixels->decoded && view->image.type == SFU_U8;
    size_t count = sfu_row_samples(span, colours);
    double full = format->white;

    sfu_channels all = colours;
    void *joined[SFU_GROUP];
    if (has_alpha && append_alpha(format, &all, rows, alpha, joined)) {
        read_group(pixels, view, span, all, joined, by_table ? colours.count : 0);
    } else {
        for (int done = 0; done < colours.count; done += SFU_GROUP)
            read_group(pixels, view, span, group_at(colours, done), rows + done,
                       by_table ? SFU_GROUP : 0);
        if (has_alpha)
            read_group(pixels, view, span, (sfu_channels){format->colours, 1, false}, &alpha, 0);
    }

    for (int i = 0; i < sfu_row_count(colours); i++) {
        nodata_to_nan(pixels, view, span, rows[i]);
        if (pixels->keeps_premultiplied)
            kernels->clear_hidden_non_finite(rows[i], alpha, count);
        else if (format->alpha == SFU_ALPHA_PREMULTIPLIED)
            kernels->divide(rows[i], alpha, full, 0, count);
        if (format->linear && !by_table)
            kernels->decode(rows[i], full, count);
    }
    if (has_alpha && full != 1)
        kernels->unscale(alpha, full, count);
}

static void premultiply(const sfu_pixels *pixels, void *row, const void *alpha, size_t count) {
    const sfu_type_info *type = &sfu_types[pixels->job->job->destination.image.type];
    if (!type->is_float)
        pixels->kernels->clamp(row, type->lowest, type->white, count);
    pixels->kernels->weigh(row, alpha, count);
}

/* Clears the colours whose alpha will be stored as 0. */
static void clear_invisible(const sfu_pixels *pixels, void *row, size_t count) {
    int32_t type = pixels->job->job->destination.image.type;
    bool rounds = !sfu_types[type].is_float;
    double least = type == SFU_F16                        ? nextafterf(SFU_HALF_UNDERFLOW, 1)
                   : pixels->is_double && type == SFU_F64 ? DBL_TRUE_MIN
                                                          : FLT_TRUE_MIN;
    pixels->kernels->clear(row, pixels->stored_alpha, rounds ? -FLT_MAX : 0, rounds ? 0.5 : least,
                           count);
}

static void nan_to_nodata(const sfu_pixels *pixels, void *row, size_t count) {
    sfu_stored_nodata nodata = pixels->nodata;
    pixels->kernels->replace_range(row, nodata.low, nodata.high, nodata.next, count);
    pixels->kernels->replace_nan(row, row, nodata.mark, count);
}

/* Makes one channel's results missing wherever the source's samples are. */
static void preserve_missing(const sfu_pixels *pixels, sfu_span span, int channel, void *row) {
    const sfu_format *format = &pixels->job->operation->format;
    const sfu_view *source = &pixels->job->job->source;
    bool is_marked = format->has_nodata && channel < format->colours;
    sfu_read_reals(pixels, source, span, (sfu_channels){channel, 1, false}, &pixels->original);
    if (is_marked)
        nodata_to_nan(pixels, source, span, pixels->original);
    pixels->kernels->replace_nan(row, pixels->original, is_marked ? pixels->nodata.mark : NAN,
                                 (size_t)span.width);
}

void sfu_write_colours(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                       void *const rows[], void *alpha) {
    const sfu_operation *operation = pixels->job->operation;
    const sfu_format *format = &operation->format;
    const sfu_sample_kernels *kernels = pixels->kernels;
    bool has_alpha = format->alpha != SFU_ALPHA_NONE;
    size_t count = sfu_row_samples(span, colours);
    double full = format->white;
    bool to_bytes =
        pixels->job->job->destination.image.type == SFU_U8 && operation->pointwise.offset >= 0;
    double offset = operation->pointwise.offset, bias = operation->pointwise.rounding_bias;
    /* The curve can wait for the store if no step below needs encoded values. */
    bool encodes_on_store = format->linear && to_bytes && offset == 0 && bias == 0 &&
                            format->alpha != SFU_ALPHA_PREMULTIPLIED && !format->has_nodata;
    int encoded = encodes_on_store ? sfu_row_count(colours) : 0;
    if (has_alpha)
        kernels->scale(pixels->stored_alpha, alpha, full, bias, count);
    for (int i = 0; i < sfu_row_count(colours); i++) {
        if (format->linear && to_bytes && !encodes_on_store)
            kernels->encode_bytes(rows[i], count);
        else if (format->linear && !to_bytes)
            kernels->encode(rows[i], full, count);
        if (offset != 0 && pixels->keeps_premultiplied)
            kernels->add_finite(rows[i], alpha, NULL, offset, count);
        else if (offset != 0)
            kernels->scale(rows[i], rows[i], 1, offset, count);
        if (format->alpha == SFU_ALPHA_PREMULTIPLIED && !pixels->keeps_premultiplied)
            premultiply(pixels, rows[i], alpha, count);
        if (bias != 0)
            kernels->scale(rows[i], rows[i], 1, bias, count);
        if (format->has_nodata)
            nan_to_nodata(pixels, rows[i], count);
        if (operation->pointwise.weighs_by_alpha && !pixels->keeps_premultiplied)
            clear_invisible(pixels, rows[i], count);
        if (format->preserve_nan)
            preserve_missing(pixels, span, colours.first + i, rows[i]);
    }
    if (has_alpha && format->preserve_nan)
        preserve_missing(pixels, span, format->colours, pixels->stored_alpha);

    bool writes_alpha = has_alpha && colours.first == 0;
    void *joined[SFU_GROUP];
    bool together =
        writes_alpha && append_alpha(format, &colours, rows, pixels->stored_alpha, joined);
    write_rows(pixels, span, colours, together ? joined : rows, encoded);
    if (writes_alpha && !together)
        sfu_write_reals(pixels, span, (sfu_channels){format->colours, 1, false},
                        &pixels->stored_alpha);
}

/* Clears the shares from `first` up to `end` where the mask's view has no sample. */
static void clear_absent(const sfu_pixels *pixels, sfu_span span, int32_t first, int32_t end,
                         char *shares) {
    uint8_t one = 1;
    const sfu_view *mask = &pixels->job->job->mask;
    sfu_view ones = {{SFU_U8, mask->image.width, mask->image.height, 1, .data = &one},
                     mask->origin};
    if (first == end)
        return;
    sfu_read_reals(pixels, &ones, (sfu_span){span.x + first, span.y, end - first},
                   (sfu_channels){0, 1, false}, &pixels->stored[1]);
    pixels->kernels->weigh(shares + (size_t)first * pixels->real_size, pixels->stored[1],
                           (size_t)(end - first));
}

void sfu_read_mask(const sfu_pixels *pixels, sfu_span span, void *shares) {
    const sfu_format *format = &pixels->job->operation->format;
    const sfu_view *mask = &pixels->job->job->mask;
    sfu_read_reals(pixels, mask, span, (sfu_channels){0, 1, false}, &shares);
    pixels->kernels->to_shares(shares, sfu_types[mask->image.type].white, format->inverts_mask,
                               (size_t)span.width);
    if (format->inverts_mask) {
        sfu_rect held =
            sfu_rect_intersect((sfu_rect){span.x, span.y, span.width, 1}, sfu_view_rect(mask));
        int32_t first = sfu_rect_is_empty(held) ? span.width : held.x - span.x;
        clear_absent(pixels, span, 0, first, shares);
        clear_absent(pixels, span, SFU_MIN(first + held.width, span.width), span.width, shares);
    }
    if (format->border == SFU_BORDER_ZERO) {
        int32_t first, end;
        sfu_span_inside(format, span, &first, &end);
        pixels->kernels->replace_range(shares, 0, 0, 1, (size_t)first);
        pixels->kernels->replace_range((char *)shares + (size_t)end * pixels->real_size, 0, 0, 1,
                                       (size_t)(span.width - end));
    }
}
