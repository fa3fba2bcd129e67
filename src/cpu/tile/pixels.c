#include "cpu/tile/pixels.h"

#include <float.h>
#include <string.h>

#define LEVELS 256

void sfu_pixels_set_up(sfu_pixels *pixels, const sfu_cpu_job *job, bool is_double, size_t capacity,
                       sfu_arena *arena) {
    const sfu_operation *operation = job->operation;
    *pixels = (sfu_pixels){.job = job,
                           .is_double = is_double,
                           .real_size = is_double ? sizeof(double) : sizeof(float),
                           .kernels = sfu_sample_kernels_for(job->cpu->isa, is_double)};
    for (int i = 0; i < SFU_GROUP; i++)
        pixels->stored[i] = sfu_arena_take(arena, capacity * sizeof(double));
    if (operation->format.alpha != SFU_ALPHA_NONE)
        pixels->stored_alpha = sfu_arena_take(arena, capacity * pixels->real_size);
    if (operation->format.linear && operation->format.type == SFU_U8 &&
        operation->format.alpha != SFU_ALPHA_PREMULTIPLIED)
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

void sfu_write_reals(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                     void *const rows[]) {
    int32_t type = pixels->job->job->destination.image.type;
    for (int done = 0; done < channels.count; done += SFU_GROUP) {
        sfu_channels group = group_at(channels, done);
        void *stored[SFU_GROUP];
        bool narrows = type != real_type(pixels);
        if (narrows)
            sfu_row_targets(pixels->job, span, group, pixels->stored, stored);
        for (int i = 0; narrows && i < sfu_row_count(group); i++)
            pixels->kernels->narrow[type](stored[i], rows[done + i], sfu_row_samples(span, group));
        sfu_write_row(pixels->job, span, group, narrows ? stored : rows + done);
    }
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

/* Where alpha follows the colours, and fits in their group, all move in one go. */
static bool append_alpha(const sfu_operation *operation, sfu_channels *channels, void *const rows[],
                         void *alpha, void *joined[SFU_GROUP]) {
    if (channels->count >= SFU_GROUP ||
        channels->first + channels->count != operation->format.colours)
        return false;
    memcpy(joined, rows, (size_t)channels->count * sizeof *rows);
    joined[channels->count++] = alpha;
    return true;
}

static void read_straight(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                          sfu_channels colours, void *const rows[], void *alpha, bool linear) {
    const sfu_operation *operation = pixels->job->operation;
    const sfu_sample_kernels *kernels = pixels->kernels;
    bool has_alpha = operation->format.alpha != SFU_ALPHA_NONE;
    bool by_table = linear && pixels->decoded && view->image.type == SFU_U8;
    size_t count = sfu_row_samples(span, colours);
    double full = operation->format.white;

    sfu_channels all = colours;
    void *joined[SFU_GROUP];
    if (has_alpha && append_alpha(operation, &all, rows, alpha, joined)) {
        read_group(pixels, view, span, all, joined, by_table ? colours.count : 0);
    } else {
        for (int done = 0; done < colours.count; done += SFU_GROUP)
            read_group(pixels, view, span, group_at(colours, done), rows + done,
                       by_table ? SFU_GROUP : 0);
        if (has_alpha)
            read_group(pixels, view, span, (sfu_channels){operation->format.colours, 1, false},
                       &alpha, 0);
    }

    for (int i = 0; i < sfu_row_count(colours); i++) {
        if (operation->format.alpha == SFU_ALPHA_PREMULTIPLIED)
            kernels->divide(rows[i], alpha, full, 0, count);
        if (linear && !by_table)
            kernels->decode(rows[i], full, count);
    }
    if (has_alpha && full != 1)
        kernels->unscale(alpha, full, count);
}

void sfu_read_colours(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                      sfu_channels colours, void *const rows[], void *alpha) {
    read_straight(pixels, view, span, colours, rows, alpha, pixels->job->operation->format.linear);
}

/* Premultiplies a row of colour if that is the image's form, and clears what cannot be seen. */
static void apply_alpha(const sfu_pixels *pixels, void *row, const void *alpha, size_t count) {
    const sfu_operation *operation = pixels->job->operation;
    int32_t type = pixels->job->job->destination.image.type;
    bool rounds = !sfu_types[type].is_float;
    if (operation->format.alpha == SFU_ALPHA_PREMULTIPLIED) {
        if (rounds)
            pixels->kernels->clamp(row, 0, sfu_types[type].white, count);
        pixels->kernels->weigh(row, alpha, count);
    }
    double least = pixels->is_double && type == SFU_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN;
    if (operation->pointwise.weighs_by_alpha)
        pixels->kernels->clear(row, pixels->stored_alpha, rounds ? -FLT_MAX : 0,
                               rounds ? 0.5 : least, count);
}

void sfu_write_colours(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                       void *const rows[], void *alpha) {
    const sfu_operation *operation = pixels->job->operation;
    const sfu_sample_kernels *kernels = pixels->kernels;
    bool has_alpha = operation->format.alpha != SFU_ALPHA_NONE;
    size_t count = sfu_row_samples(span, colours);
    double full = operation->format.white;
    bool to_bytes =
        pixels->job->job->destination.image.type == SFU_U8 && operation->pointwise.offset >= 0;
    if (has_alpha)
        kernels->scale(pixels->stored_alpha, alpha, full, 0, count);
    for (int i = 0; i < sfu_row_count(colours); i++) {
        if (operation->format.linear && to_bytes)
            kernels->encode_bytes(rows[i], count);
        else if (operation->format.linear)
            kernels->encode(rows[i], full, count);
        if (operation->pointwise.offset != 0)
            kernels->scale(rows[i], rows[i], 1, operation->pointwise.offset, count);
        if (has_alpha)
            apply_alpha(pixels, rows[i], alpha, count);
    }

    bool writes_alpha = has_alpha && colours.first == 0;
    void *joined[SFU_GROUP];
    bool together =
        writes_alpha && append_alpha(operation, &colours, rows, pixels->stored_alpha, joined);
    sfu_write_reals(pixels, span, colours, together ? joined : rows);
    if (writes_alpha && !together)
        sfu_write_reals(pixels, span, (sfu_channels){operation->format.colours, 1, false},
                        &pixels->stored_alpha);
}

void sfu_read_highlights(const sfu_pixels *pixels, sfu_span span, double threshold, void *weights,
                         void *const spare[]) {
    const sfu_operation *operation = pixels->job->operation;
    size_t count = (size_t)span.width;
    memset(weights, 0, count * pixels->real_size);
    for (int done = 0; done < operation->format.colours; done += SFU_GROUP) {
        sfu_channels group = group_at((sfu_channels){0, operation->format.colours, false}, done);
        read_straight(pixels, &pixels->job->job->source, span, group, spare, spare[SFU_GROUP],
                      false);
        for (int i = 0; i < group.count; i++)
            pixels->kernels->maximum(weights, spare[i], count);
    }
    double full = operation->format.white;
    pixels->kernels->smoothstep(weights, threshold * full, full, count);
}
