#include "cpu/kuwahara/squares_words.h"

#include <string.h>

static bool is_interleaved(const sfu_cpu_job *job) {
    return job->operation->format.type == SFU_U8 && job->operation->format.channels > 1 &&
           sfu_job_is_packed(job->job);
}

int sfu_word_byte(const sfu_cpu_job *job, int channel) {
    return is_interleaved(job) ? sfu_channel_slot(&job->job->source.image, channel) : channel;
}

static void set_up_guide(sfu_word_rows *rows) {
    const sfu_operation *operation = rows->job->operation;
    static const uint32_t luma[3] = {54, 183, 19};
    rows->guide =
        operation->format.channels == 1 ? SFU_GUIDE_COLOR : operation->window.quadrant.guide;
    rows->colours = operation->format.colours;
    if (rows->guide == SFU_GUIDE_LUMA && rows->colours < 3) {
        rows->guide = SFU_GUIDE_VALUE;
        rows->colours = 1;
    }
    bool is_luma = rows->guide == SFU_GUIDE_LUMA;
    for (int c = 0; rows->guide != SFU_GUIDE_COLOR && c < (is_luma ? 3 : rows->colours); c++)
        rows->guide_bytes |= (is_luma ? luma[c] : 255) << 8 * sfu_word_byte(rows->job, c);
}

static int group_count(const sfu_word_rows *rows) {
    return sfu_channel_groups(rows->job->operation->format.channels);
}

static sfu_channels group_of(const sfu_word_rows *rows, int part) {
    return sfu_channel_group(rows->job->operation->format.channels, part, rows->interleaved);
}

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena) {
    const sfu_operation *operation = job->operation;
    bool shorts = operation->format.type == SFU_U16;
    *rows = (sfu_word_rows){
        .job = job,
        .kernels = sfu_words_kernels_for(job->cpu->isa),
        .interleaved = is_interleaved(job),
        .shorts = shorts,
        .word_stride =
            (ptrdiff_t)(sfu_row_pitch(width * sizeof(uint32_t) + SFU_SLACK) / sizeof(uint32_t))};
    rows->alpha = sfu_word_byte(job, operation->format.channels - 1);
    set_up_guide(rows);
    sfu_channels first = group_of(rows, 0);
    for (int i = 0; i < sfu_row_count(first); i++)
        rows->stored[i] =
            sfu_arena_take(arena, sfu_row_samples((sfu_span){.width = width}, first) << shorts);
}

static void read_group(const sfu_word_rows *rows, sfu_span span, sfu_channels group,
                       uint32_t *words) {
    const void *stored[SFU_GROUP] = {0};
    sfu_read_row(rows->job, &rows->job->job->source, span, group, rows->stored, stored);
    if (rows->shorts)
        for (int c = 0; c < group.count; c += 2)
            rows->kernels->from_shorts(stored[c], stored[c + 1], words + c / 2 * rows->word_stride,
                                       span.width);
    else if (group.interleaved)
        rows->kernels->from_packed(stored[0], group.count, words, span.width);
    else
        rows->kernels->from_planar(stored, group.count, words, span.width);
}

void sfu_read_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    /* Reading only what lies inside the image saves a copy. */
    int32_t before = SFU_MAX(-span.x, 0);
    int32_t after = SFU_MAX(span.x + span.width - rows->job->operation->format.size.width, 0);
    memset(words, 0, before * sizeof *words);
    memset(words + span.width - after, 0, after * sizeof *words);
    words += before;
    span = (sfu_span){span.x + before, span.y, span.width - before - after};

    for (int part = 0; part < group_count(rows); part++)
        read_group(rows, span, group_of(rows, part), words + part * rows->word_stride);
    if (rows->job->operation->format.alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
}

static void write_group(const sfu_word_rows *rows, sfu_span span, sfu_channels group,
                        const uint32_t *words) {
    void *stored[SFU_GROUP] = {0};
    sfu_row_targets(rows->job, span, group, rows->stored, stored);
    if (rows->shorts)
        for (int c = 0; c < group.count; c += 2)
            rows->kernels->to_shorts(words + c / 2 * rows->word_stride, stored[c], stored[c + 1],
                                     span.width);
    else if (group.interleaved)
        rows->kernels->to_packed(words, group.count, stored[0], span.width);
    else
        rows->kernels->to_planar(words, group.count, stored, span.width);
    sfu_write_row(rows->job, span, group, stored);
}

void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words) {
    if (rows->job->operation->format.alpha == SFU_ALPHA_PREMULTIPLIED)
        rows->kernels->clear_invisible(words, rows->alpha, span.width);
    for (int part = 0; part < group_count(rows); part++)
        write_group(rows, span, group_of(rows, part), words + part * rows->word_stride);
}

void sfu_guide_words(const sfu_word_rows *rows, const uint32_t *words, bool on_top,
                     uint32_t *guides, int32_t count) {
    if (rows->shorts)
        rows->kernels->guide_shorts(words, guides + rows->word_stride, rows->colours,
                                    rows->guide == SFU_GUIDE_LUMA, count);
    else if (rows->guide == SFU_GUIDE_LUMA)
        rows->kernels->weigh(words, rows->guide_bytes, on_top, guides, count);
    else
        rows->kernels->largest(words, rows->guide_bytes, on_top, guides, count);
}
