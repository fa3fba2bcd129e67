/* The last few rows of an 8-bit source, each made into 16-bit words as it enters. */
#ifndef SFU_CPU_CONVOLVE_WORD_RING_H
#define SFU_CPU_CONVOLVE_WORD_RING_H

#include "cpu/tile/rows.h"

/* A ring of rows for each of a group's channels. */
typedef struct sfu_word_ring {
    int32_t count, oldest;
    uint16_t **rows[SFU_GROUP]; /* each is listed twice, so that the list never wraps */
    void *stored[SFU_GROUP];
} sfu_word_ring;

/* For `count` rows of up to `width` pixels. */
void sfu_word_ring_set_up(sfu_word_ring *ring, sfu_channels channels, int32_t count, int32_t width,
                          sfu_arena *arena);

/* From the oldest to the newest. */
static inline uint16_t *const *sfu_word_ring_rows(const sfu_word_ring *ring, int plane) {
    return ring->rows[plane] + ring->oldest;
}

/* Makes the oldest row the newest. */
static inline void sfu_word_ring_turn(sfu_word_ring *ring) {
    ring->oldest = ring->oldest + 1 < ring->count ? ring->oldest + 1 : 0;
}

/* Makes words from bytes, and perhaps from the words of the row above, which may be `to`. */
typedef void sfu_word_maker(uint16_t *to, const uint8_t *from, const uint16_t *above, size_t count);

/* Turns the ring, and fills its newest row from the source. */
void sfu_word_ring_enter(sfu_word_ring *ring, const sfu_cpu_job *job, sfu_span span,
                         sfu_channels channels, sfu_word_maker *make);

#endif
