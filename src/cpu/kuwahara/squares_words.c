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

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena) {
    const sfu_format *format = &job->operation->format;
    bool shorts = format->type != SFU_U8;
    size_t bytes = width * sizeof(uint32_t);
    *rows = (sfu_word_rows){
        .job = job,
        .format = format,
        .kernels = sfu_words_kernels_for(job->cpu->isa),
        .shorts = shorts,
        .interleaved = !shorts && format->channels > 1 && sfu_job_is_packed(job->job),
        .word_stride = (ptrdiff_t)(sfu_row_pitch(bytes + SFU_SLACK) / sizeof(uint32_t))};
    rows->alpha = byte_of(rows, format->channels - 1);
    set_up_guide(rows, job->operation->window.quadrant.guide);
    for (int i = 0; i < SFU_GROUP; i++)
        rows->stored[i] = sfu_arena_take(arena, bytes);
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

    int per_word = rows->shorts ? 2 : 4;
    uint32_t *to = words;
    for (int part = 0; part < sfu_channel_groups(format->channels); part++) {
        sfu_channels group = sfu_channel_group(format->channels, part, rows->interleaved);
        const void *stored[SFU_GROUP];
        sfu_read_row(rows->job, &rows->job->job->source, span, group, rows->stored, stored);
        if (rows->interleaved)
            rows->kernels->from_packed(stored[0], group.count, to, span.width);
        for (int c = 0; !rows->interleaved && c < group.count;
             c += per_word, to += rows->word_stride)
            rows->kernels->from_planar(stored + c, format->type, SFU_MIN(group.count - c, per_word),
                                       to, span.width);
    }
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
}

void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    const sfu_format *format = rows->format;
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
    int per_word = rows->shorts ? 2 : 4;
    for (int part = 0; part < sfu_channel_groups(format->channels); part++) {
        sfu_channels group = sfu_channel_group(format->channels, part, rows->interleaved);
        void *stored[SFU_GROUP];
        sfu_row_targets(rows->job, span, group, rows->stored, stored);
        if (rows->interleaved)
            rows->kernels->to_packed(words, group.count, stored[0], span.width);
        for (int c = 0; !rows->interleaved && c < group.count;
             c += per_word, words += rows->word_stride)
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
