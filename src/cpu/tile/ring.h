/* A ring buffer of rows: the last `count` rows that a sweep has met, for each of a few planes.
 *
 * Rows are addressed by their y, which may be negative, and row y takes the place of row y - count.
 * The ring keeps no position, so it needs no resetting between tiles. */
#ifndef SFU_CPU_TILE_RING_H
#define SFU_CPU_TILE_RING_H

#include "cpu/tile/rows.h"

typedef struct sfu_ring {
    int planes;
    int32_t count;
    size_t pitch; /* bytes from one slot's buffer to the next's */
    char *buffers;
    void **lists; /* each plane's rows, listed twice over so that any window is contiguous */
} sfu_ring;

/* Each row is aligned like the arena's buffers, and has SFU_SLACK between itself and the next. */
void sfu_ring_set_up(sfu_ring *ring, int planes, int32_t count, size_t row_bytes, sfu_arena *arena);

/* y modulo the count. */
static inline int32_t sfu_ring_slot(const sfu_ring *ring, int32_t y) {
    int32_t slot = y % ring->count;
    return slot < 0 ? slot + ring->count : slot;
}

/* The ring's own buffer for row y. */
static inline void *sfu_ring_row(const sfu_ring *ring, int plane, int32_t y) {
    return ring->buffers + (size_t)(plane * ring->count + sfu_ring_slot(ring, y)) * ring->pitch;
}

/* The same for every plane. */
static inline void sfu_ring_rows(const sfu_ring *ring, int32_t y, void *rows[]) {
    char *first = sfu_ring_row(ring, 0, y);
    for (int plane = 0; plane < ring->planes; plane++)
        rows[plane] = first + (size_t)(plane * ring->count) * ring->pitch;
}

/* A list of the rows `top` to `top + count - 1`, for an inner loop. */
static inline void *const *sfu_ring_window(const sfu_ring *ring, int plane, int32_t top) {
    return ring->lists + 2 * plane * ring->count + sfu_ring_slot(ring, top);
}

/* Makes windows list `row` as row y, such as a row of the source that needs no copy. A ring that is
 * used in this way must be told of every row, including those in its own buffers. */
static inline void sfu_ring_list(const sfu_ring *ring, int plane, int32_t y, const void *row) {
    void **entry = (void **)sfu_ring_window(ring, plane, y);
    entry[0] = entry[ring->count] = (void *)row;
}

/* Lists a span of the source's stored samples as row span.y, without a copy where it can. */
void sfu_ring_read(const sfu_ring *ring, const sfu_cpu_job *job, sfu_span span,
                   sfu_channels channels);

/* The same for `count` rows from that span down. */
void sfu_ring_read_rows(const sfu_ring *ring, const sfu_cpu_job *job, sfu_span first, int32_t count,
                        sfu_channels channels);

#endif
