#include "cpu/tile/ring.h"

void sfu_ring_set_up(sfu_ring *ring, int planes, int32_t count, size_t row_bytes,
                     sfu_arena *arena) {
    size_t rows = (size_t)planes * (size_t)count;
    ring->count = count;
    ring->pitch = sfu_row_pitch(row_bytes + SFU_SLACK);
    ring->buffers = sfu_arena_take(arena, rows * ring->pitch);
    ring->lists = sfu_arena_take(arena, 2 * rows * sizeof(void *));
    for (int plane = 0; ring->lists && plane < planes; plane++)
        for (int32_t y = 0; y < count; y++)
            sfu_ring_list(ring, plane, y, sfu_ring_row(ring, plane, y));
}
