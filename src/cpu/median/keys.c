#include "cpu/median/keys.h"

#include <math.h>
#include <string.h>

void sfu_keys_set_up(sfu_keys *keys, const sfu_cpu_job *job, size_t capacity, sfu_arena *arena) {
    const sfu_format *format = &job->operation->format;
    *keys = (sfu_keys){job, &sfu_keys_kernels_for(job->cpu->isa)->of_type[format->type],
                       .size = sfu_types[format->type].size};
    bool is_double = format->type == SFU_F64 || format->out_type == SFU_F64;
    sfu_pixels_set_up(&keys->pixels, job, is_double, capacity, arena);
    sfu_arena_take_rows(arena, keys->samples, SFU_GROUP, capacity * keys->size);
    sfu_arena_take_rows(arena, keys->reals, SFU_GROUP, capacity * keys->pixels.real_size);
    keys->alpha = sfu_arena_take(arena, capacity * keys->pixels.real_size);
    keys->states = sfu_arena_take(arena, capacity);
}

/* ---- Reading ---- */

static const void *read_channel(const sfu_keys *keys, const sfu_view *view, sfu_span span,
                                int channel, void *buffer) {
    const void *row;
    sfu_read_row(keys->job, view, span, (sfu_channels){channel, 1, false}, &buffer, &row);
    return row;
}

/* NaN if the channel has no mark. */
static double nodata_of(const sfu_format *format, int channel) {
    return format->has_nodata && channel < format->colours ? format->nodata : NAN;
}

/* Sets the states of one channel's samples, and tells whether it has a gap. `invisible` is the row
 * of alpha if that has a 0. */
static bool find_gaps(const sfu_keys *keys, sfu_span span, int channel, const char *samples,
                      bool has_nan, const void *invisible, uint8_t *states) {
    const sfu_format *format = &keys->job->operation->format;
    bool may_be_missing = has_nan || !isnan(nodata_of(format, channel));
    bool hides = invisible && channel < format->colours;
    bool clips = format->border == SFU_BORDER_RENORMALIZE;
    if (!may_be_missing && !hides && !clips)
        return false;

    int32_t first, end;
    sfu_span_inside(format, span, &first, &end);
    bool has_gap = hides || (clips && end - first < span.width);
    memset(states, clips ? SFU_LEFT_OUT : SFU_PRESENT, (size_t)span.width);
    if (may_be_missing)
        has_gap |= keys->functions->find_missing(
            states + first, samples + (size_t)first * keys->size, nodata_of(format, channel),
            format->skip_nan ? SFU_LEFT_OUT : SFU_PROPAGATES, (size_t)(end - first));
    else
        memset(states + first, SFU_PRESENT, (size_t)(end - first));
    if (hides)
        keys->functions->leave_out_zeros(states, invisible, (size_t)span.width);
    return has_gap;
}

static void leave_out_row(const sfu_keys *keys, void *row, uint8_t *states, size_t count) {
    memset(states, SFU_LEFT_OUT, count);
    keys->functions->fill_gaps(row, row, states, count);
}

void sfu_keys_read(const sfu_keys *keys, sfu_span span, int32_t slice, sfu_channels channels,
                   void *const key_buffers[], void *const state_buffers[], sfu_key_row rows[]) {
    const sfu_format *format = &keys->job->operation->format;
    const sfu_view *source = sfu_job_slice(keys->job->job, slice);
    const sfu_key_functions *functions = keys->functions;
    size_t count = sfu_row_samples(span, channels);
    if (!source->image.data) {
        for (int i = 0; i < channels.count; i++) {
            leave_out_row(keys, key_buffers[i], state_buffers[i], count);
            rows[i] = (sfu_key_row){key_buffers[i], state_buffers[i]};
        }
        return;
    }

    const void *samples[SFU_GROUP], *invisible = NULL;
    sfu_read_row(keys->job, source, span, channels,
                 functions->to_keys ? keys->samples : key_buffers, samples);
    if (format->alpha != SFU_ALPHA_NONE && channels.first < format->colours) {
        int place = format->colours - channels.first;
        const void *alpha = place < channels.count
                                ? samples[place]
                                : read_channel(keys, source, span, format->colours, keys->alpha);
        invisible = functions->has_zero(alpha, count) ? alpha : NULL;
    }

    for (int i = 0; i < sfu_row_count(channels); i++) {
        bool has_nan = functions->to_keys && functions->to_keys(key_buffers[i], samples[i], count);
        rows[i] = (sfu_key_row){functions->to_keys ? key_buffers[i] : samples[i], NULL};
        if (find_gaps(keys, span, channels.first + i, samples[i], has_nan, invisible,
                      state_buffers[i])) {
            functions->fill_gaps(key_buffers[i], rows[i].keys, state_buffers[i], count);
            rows[i] = (sfu_key_row){key_buffers[i], state_buffers[i]};
        }
    }
}

/* ---- Writing ---- */

static bool has_pixel_inside(const sfu_cpu_job *job, int32_t x, int32_t y) {
    const sfu_format *format = &job->operation->format;
    const sfu_footprint *footprint = &job->operation->window.rank.footprint;
    for (int32_t i = 0; i < footprint->chord_count; i++) {
        sfu_chord chord = footprint->chords[i];
        sfu_rect line = {x + chord.x, y + chord.y, chord.length, 1};
        bool is_clipped = format->border == SFU_BORDER_RENORMALIZE &&
                          sfu_rect_is_empty(sfu_rect_intersect(line, sfu_image_rect(format)));
        if (!is_clipped && sfu_job_slice(job->job, chord.slice)->image.data)
            return true;
    }
    return false;
}

static void set_real(const sfu_keys *keys, void *row, int32_t x, double value) {
    if (keys->pixels.is_double)
        ((double *)row)[x] = value;
    else
        ((float *)row)[x] = (float)value;
}

/* NaN if it is missing. */
static double source_sample(const sfu_keys *keys, int32_t x, int32_t y, int channel) {
    const sfu_format *format = &keys->job->operation->format;
    const sfu_view *source = &keys->job->job->source;
    double value = sfu_view_get(source, sfu_source_column(format, source, x),
                                sfu_source_row(format, source, y), channel);
    return value == nodata_of(format, channel) ? NAN : value;
}

/* Puts NaN where a window gave no result, or the input where it lies wholly outside the image. */
static void fill_missing(const sfu_keys *keys, sfu_span span, int channel, void *row,
                         const uint8_t *missing) {
    const sfu_operation *operation = keys->job->operation;
    bool may_lie_outside =
        sfu_footprint_may_lie_outside(&operation->window.rank.footprint, operation->format.border);
    for (int32_t i = 0; i < span.width; i++) {
        if (!missing[i])
            continue;
        bool keeps = may_lie_outside && !has_pixel_inside(keys->job, span.x + i, span.y);
        set_real(keys, row, i, keeps ? source_sample(keys, span.x + i, span.y, channel) : NAN);
    }
}

static void preserve_missing(const sfu_keys *keys, sfu_span span, int channel, void *row) {
    const void *samples =
        read_channel(keys, &keys->job->job->source, span, channel, keys->samples[0]);
    if (!keys->functions->find_missing(keys->states, samples,
                                       nodata_of(&keys->job->operation->format, channel),
                                       SFU_LEFT_OUT, (size_t)span.width))
        return;
    for (int32_t i = 0; i < span.width; i++)
        if (keys->states[i] != SFU_PRESENT)
            set_real(keys, row, i, NAN);
}

/* Turns NaN into nodata. A valid result can equal that only if it is the border's 0, or is rounded
 * to another type. */
static void mark_nodata(const sfu_keys *keys, void *row, size_t count) {
    const sfu_format *format = &keys->job->operation->format;
    sfu_stored_nodata nodata = keys->pixels.nodata;
    if (nodata.mark == 0 || format->out_type != format->type)
        keys->pixels.kernels->replace_range(row, nodata.low, nodata.high, nodata.next, count);
    keys->pixels.kernels->replace_nan(row, row, nodata.mark, count);
}

static bool is_stored_as_it_is(const sfu_format *format) {
    return format->out_type == format->type && !format->has_nodata && !format->preserve_nan;
}

void sfu_keys_targets(const sfu_keys *keys, sfu_span span, sfu_channels channels,
                      void *const buffers[], void *rows[]) {
    if (is_stored_as_it_is(&keys->job->operation->format))
        sfu_row_targets(keys->job, span, channels, buffers, rows);
    else
        memcpy(rows, buffers, (size_t)sfu_row_count(channels) * sizeof *rows);
}

void sfu_keys_write(const sfu_keys *keys, sfu_span span, sfu_channels channels, void *const rows[],
                    void *const missing[]) {
    const sfu_format *format = &keys->job->operation->format;
    size_t count = sfu_row_samples(span, channels);
    bool has_missing = false;
    for (int i = 0; i < sfu_row_count(channels); i++) {
        if (keys->functions->to_samples)
            keys->functions->to_samples(rows[i], rows[i], count);
        has_missing |= missing && memchr(missing[i], true, count);
    }
    if (is_stored_as_it_is(format) && !has_missing) {
        sfu_write_row(keys->job, span, channels, rows);
        return;
    }

    for (int i = 0; i < sfu_row_count(channels); i++) {
        int channel = channels.first + i;
        keys->pixels.kernels->widen[format->type](keys->reals[i], rows[i], count);
        if (has_missing)
            fill_missing(keys, span, channel, keys->reals[i], missing[i]);
        if (format->preserve_nan)
            preserve_missing(keys, span, channel, keys->reals[i]);
        if (!isnan(nodata_of(format, channel)))
            mark_nodata(keys, keys->reals[i], count);
    }
    sfu_write_reals(&keys->pixels, span, channels, keys->reals);
}

/* Sets one colour to 0 wherever `keys->states` is SFU_LEFT_OUT, unless it is preserved. */
static inline void clear_colour(const sfu_keys *keys, sfu_span span, int colour, size_t size) {
    const sfu_view *destination = &keys->job->job->destination;
    bool preserves = keys->job->operation->format.preserve_nan;
    const uint8_t *states = keys->states;
    char *sample = sfu_view_sample(destination, span.x, span.y, colour);
    int64_t stride = destination->image.pixel_stride;
    for (int32_t i = 0; i < span.width; i++)
        if (states[i] == SFU_LEFT_OUT &&
            !(preserves && isnan(source_sample(keys, span.x + i, span.y, colour))))
            memset(sample + i * stride, 0, size);
}

void sfu_keys_finish_tile(const sfu_keys *keys, sfu_rect rect) {
    const sfu_format *format = &keys->job->operation->format;
    const sfu_key_functions *functions =
        &sfu_keys_kernels_for(keys->job->cpu->isa)->of_type[format->out_type];
    size_t size = sfu_types[format->out_type].size, count = (size_t)rect.width;
    for (int32_t y = rect.y; format->alpha != SFU_ALPHA_NONE && y < rect.y + rect.height; y++) {
        sfu_span span = {rect.x, y, rect.width};
        const void *alpha =
            read_channel(keys, &keys->job->job->destination, span, format->colours, keys->alpha);
        if (!functions->has_zero(alpha, count))
            continue;
        memset(keys->states, SFU_PRESENT, count);
        functions->leave_out_zeros(keys->states, alpha, count);
        for (int colour = 0; colour < format->colours; colour++)
            SFU_WITH_CONSTANT_SIZE(size, clear_colour, keys, span, colour);
    }
}
