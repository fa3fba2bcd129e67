#include "cpu/tile/ring.h"

void sfu_ring_set_up(sfu_ring *ring, int planes, int32_t count, size_t row_bytes,
                     sfu_arena *arena) {
    size_t rows = (size_t)planes * (size_t)count;
    *ring = (sfu_ring){planes, count, .pitch = sfu_row_pitch(row_bytes + SFU_SLACK)};
    ring->buffers = sfu_arena_take(arena, rows * ring->pitch);
    ring->lists = sfu_arena_take(arena, 2 * rows * sizeof(void *));
    for (int plane = 0; ring->lists && plane < planes; plane++)
        for (int32_t y = 0; y < count; y++)
            sfu_ring_list(ring, plane, y, sfu_ring_row(ring, plane, y));
}

void sfu_ring_read(const sfu_ring *ring, const sfu_cpu_job *job, sfu_span span,
                   sfu_channels channels) {
    void *buffers[SFU_GROUP];
    const void *rows[SFU_GROUP];
    sfu_ring_rows(ring, span.y, buffers);
    sfu_read_row(job, &job->job->source, span, channels, buffers, rows);
    for (int plane = 0; plane < sfu_row_count(channels); plane++)
        sfu_ring_list(ring, plane, span.y, rows[plane]);
}

void sfu_ring_read_rows(const sfu_ring *ring, const sfu_cpu_job *job, sfu_span first, int32_t count,
                        sfu_channels channels) {
    const sfu_view *source = &job->job->source;
    sfu_rect inside =
        sfu_rect_intersect(sfu_view_rect(source), sfu_image_rect(&job->operation->format));
    int64_t step = sfu_row_step(channels) * (int64_t)sfu_types[source->image.type].size;
    if (source->image.pixel_stride != step ||
        !sfu_rect_contains(inside, (sfu_rect){first.x, first.y, first.width, count})) {
        for (int32_t i = 0; i < count; i++)
            sfu_ring_read(ring, job, sfu_span_below(first, i), channels);
        return;
    }
    int32_t top = sfu_ring_slot(ring, first.y), slots = ring->count;
    for (int plane = 0; plane < sfu_row_count(channels); plane++) {
        char *row = channels.interleaved
                        ? sfu_view_pixel(source, first.x, first.y)
                        : sfu_view_sample(source, first.x, first.y, channels.first + plane);
        void **list = ring->lists + 2 * plane * slots;
        for (int32_t i = 0, slot = top; i < count; i++, slot = slot + 1 < slots ? slot + 1 : 0)
            list[slot] = list[slot + slots] = row + i * source->image.row_stride;
    }
}
