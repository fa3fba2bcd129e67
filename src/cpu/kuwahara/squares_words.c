#include "cpu/kuwahara/squares_words.h"

#include <string.h>

/* The byte of a word that holds a channel. */
static int byte_of(const sfu_word_rows *rows, int channel) {
    return rows->interleaved ? sfu_channel_slot(&rows->job->job->source.image, channel) : channel;
}

static void set_up_guide(sfu_word_rows *rows, sfu_guide guide) {
    static const uint32_t luma[3] = {54, 183, 19};
    int colours = rows->format->colours;
    bool is_luma = guide == SFU_GUIDE_LUMA && colours >= 3;
    if (guide == SFU_GUIDE_COLOR || rows->format->channels == 1) {
        rows->guide = SFU_GUIDE_COLOR;
        return;
    }
    /* With fewer than three colours, luma is the first of them. */
    rows->guide = is_luma ? SFU_GUIDE_LUMA : SFU_GUIDE_VALUE;
    rows->guide_colours = is_luma ? 3 : guide == SFU_GUIDE_LUMA ? 1 : colours;
    for (int c = 0; c < rows->guide_colours; c++)
        rows->guide_bytes |= (is_luma ? luma[c] : 255) << 8 * byte_of(rows, c);
}

bool sfu_has_byte_pixels(const sfu_job *job) {
    const sfu_image *from = &job->source.image, *to = &job->destination.image;
    return from->type == SFU_U8 && to->type == SFU_U8 && from->channels > 1 &&
           from->channels <= SFU_GROUP && from->order == to->order && from->channel_stride == 1 &&
           to->channel_stride == 1;
}

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena) {
    const sfu_format *format = &job->operation->format;
    bool shorts = format->type != SFU_U8;
    size_t bytes = width * sizeof(uint32_t);
    *rows = (sfu_word_rows){.job = job,
                            .format = format,
                            .kernels = sfu_words_kernels_for(job->cpu->isa),
                            .shorts = shorts,
                            .interleaved = sfu_has_byte_pixels(job->job),
                            .word_stride =
                                (ptrdiff_t)(sfu_row_pitch(bytes + SFU_SLACK) / sizeof(uint32_t))};
    rows->alpha = byte_of(rows, format->channels - 1);
    set_up_guide(rows, job->operation->window.quadrant.guide);
    for (int i = 0; i < SFU_GROUP; i++)
        rows->stored[i] = sfu_arena_take(arena, bytes);
}

/* Squares are clipped, so a row that the view lacks is outside the image, or has no effect. */
static void gather_pixels(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    const sfu_view *source = &rows->job->job->source;
    sfu_rect held =
        sfu_rect_intersect(sfu_view_rect(source), (sfu_rect){span.x, span.y, span.width, 1});
    if (sfu_rect_is_empty(held) || held.width < span.width)
        memset(words, 0, span.width * sizeof *words);
    if (!sfu_rect_is_empty(held))
        rows->kernels->from_packed((const uint8_t *)sfu_view_pixel(source, held.x, held.y),
                                   source->image.channels, source->image.pixel_stride,
                                   words + (held.x - span.x), held.width);
}

static void gather_planes(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    const sfu_format *format = rows->format;
    int per_word = rows->shorts ? 2 : 4;
    for (int part = 0; part < sfu_channel_groups(format->channels); part++) {
        sfu_channels group = sfu_channel_group(format->channels, part, false);
        const void *stored[SFU_GROUP];
        sfu_read_row(rows->job, &rows->job->job->source, span, group, rows->stored, stored);
        for (int c = 0; c < group.count; c += per_word, words += rows->word_stride)
            rows->kernels->from_planar(stored + c, format->type, SFU_MIN(group.count - c, per_word),
                                       words, span.width);
    }
}

void sfu_read_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    const sfu_format *format = rows->format;
    /* Reading only what lies inside the image saves a copy. */
    int32_t before = SFU_MAX(-span.x, 0);
    int32_t after = SFU_MAX(span.x + span.width - format->size.width, 0);
    memset(words, 0, before * sizeof *words);
    memset(words + span.width - after, 0, after * sizeof *words);
    words += before;
    span = (sfu_span){span.x + before, span.y, span.width - before - after};

    (rows->interleaved ? gather_pixels : gather_planes)(rows, span, words);
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
}

void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    const sfu_format *format = rows->format;
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
    if (rows->interleaved) {
        const sfu_view *to = &rows->job->job->destination;
        rows->kernels->to_packed(words, format->channels, to->image.pixel_stride,
                                 (uint8_t *)sfu_view_pixel(to, span.x, span.y), span.width);
        return;
    }
    int per_word = rows->shorts ? 2 : 4;
    for (int part = 0; part < sfu_channel_groups(format->channels); part++) {
        sfu_channels group = sfu_channel_group(format->channels, part, false);
        void *stored[SFU_GROUP];
        sfu_row_targets(rows->job, span, group, rows->stored, stored);
        for (int c = 0; c < group.count; c += per_word, words += rows->word_stride)
            rows->kernels->to_planar(words, format->type, SFU_MIN(group.count - c, per_word),
                                     stored + c, span.width);
        sfu_write_row(rows->job, span, group, stored);
    }
}

void sfu_guide_words(const sfu_word_rows *rows, const uint32_t *words, bool as_fourth,
                     uint32_t *guides, int32_t count) {
    if (rows->shorts)
        rows->kernels->guide_shorts(words, guides + rows->word_stride, rows->guide_colours,
                                    rows->guide == SFU_GUIDE_LUMA, count);
    else if (rows->guide == SFU_GUIDE_LUMA)
        rows->kernels->weigh(words, rows->guide_bytes, as_fourth, guides, count);
    else
        rows->kernels->largest(words, rows->guide_bytes, as_fourth, guides, count);
}
