#include "cpu/tile/ring.h"

#include <string.h>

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

void sfu_ring_copy(const sfu_ring *ring, const sfu_cpu_job *job, sfu_span span,
                   sfu_channels channels) {
    size_t bytes = sfu_row_samples(span, channels) * sfu_types[job->job->source.image.type].size;
    sfu_ring_read(ring, job, span, channels);
    for (int plane = 0; plane < sfu_row_count(channels); plane++) {
        void *own = sfu_ring_row(ring, plane, span.y), *row = *sfu_ring_window(ring, plane, span.y);
        if (row != own)
            sfu_ring_list(ring, plane, span.y, memcpy(own, row, bytes));
    }
}
