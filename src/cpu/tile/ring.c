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
    sfu_ring_read(ring, job, first, channels);
    bool borrows_all = first.y >= SFU_MAX(source->origin.y, 0) &&
                       first.y + count <= SFU_MIN(source->origin.y + source->image.height,
                                                  job->operation->format.size.height) &&
                       *sfu_ring_window(ring, 0, first.y) != sfu_ring_row(ring, 0, first.y);
    for (int32_t i = 1; !borrows_all && i < count; i++)
        sfu_ring_read(ring, job, sfu_span_below(first, i), channels);
    for (int plane = 0; borrows_all && plane < sfu_row_count(channels); plane++) {
        const char *row = *sfu_ring_window(ring, plane, first.y);
        for (int32_t i = 1; i < count; i++)
            sfu_ring_list(ring, plane, first.y + i, row + i * source->image.row_stride);
    }
}
