#include "cpu/convolve/word_ring.h"

void sfu_word_ring_set_up(sfu_word_ring *ring, sfu_channels channels, int32_t count, int32_t width,
                          sfu_arena *arena) {
    size_t samples = sfu_row_samples((sfu_span){.width = width}, channels);
    *ring = (sfu_word_ring){.count = count};
    for (int p = 0; p < sfu_row_count(channels); p++) {
        ring->stored[p] = sfu_arena_take(arena, samples);
        ring->rows[p] = sfu_arena_take(arena, 2 * (size_t)count * sizeof(uint16_t *));
        for (int32_t i = 0; i < count; i++) {
            uint16_t *row = sfu_arena_take_row(arena, samples * sizeof(uint16_t));
            if (ring->rows[p])
                ring->rows[p][i] = ring->rows[p][count + i] = row;
        }
    }
}

void sfu_word_ring_enter(sfu_word_ring *ring, const sfu_cpu_job *job, sfu_span span,
                         sfu_channels channels, sfu_word_maker *make) {
    const void *stored[SFU_GROUP];
    sfu_read_row(job, &job->job->source, span, channels, ring->stored, stored);
    for (int p = 0; p < sfu_row_count(channels); p++) {
        uint16_t *const *rows = sfu_word_ring_rows(ring, p);
        make(rows[0], stored[p], rows[ring->count - 1], sfu_row_samples(span, channels));
    }
    sfu_word_ring_turn(ring);
}
