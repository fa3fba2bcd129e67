/* Rows of keys entering and leaving a tile. This layer gives the median's methods their sample
 * types, alpha and missing data. A gap is a sample whose state is not SFU_PRESENT. */
#ifndef SFU_CPU_MEDIAN_KEYS_H
#define SFU_CPU_MEDIAN_KEYS_H

#include "cpu/median/keys_simd.h"
#include "cpu/tile/pixels.h"
#include "ops/rank.h"

#define SFU_KEY_TYPES (~0u)

/* Linear light changes no order, so it needs no work. */
#define SFU_KEY_FEATURES                                                                           \
    (SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA | SFU_FEATURE_LINEAR_LIGHT |     \
     SFU_FEATURE_SKIP_NAN | SFU_FEATURE_OTHER_TYPE | SFU_FEATURE_NODATA |                          \
     SFU_FEATURE_PRESERVE_NAN | SFU_FEATURE_SLICES)

/* Calls an inline function with a key's size as its last argument. As a constant, that turns memcpy
 * and memset into single moves. */
#define SFU_WITH_CONSTANT_SIZE(size, function, ...)                                                \
    ((size) == 1   ? function(__VA_ARGS__, 1)                                                      \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                      \
     : (size) == 4 ? function(__VA_ARGS__, 4)                                                      \
                   : function(__VA_ARGS__, 8))

/* One worker's buffers. */
typedef struct sfu_keys {
    const sfu_cpu_job *job;
    const sfu_key_functions *functions;
    size_t size; /* of a key */
    sfu_pixels pixels;
    void *samples[SFU_GROUP], *reals[SFU_GROUP], *alpha;
    uint8_t *states;
} sfu_keys;

/* For rows of up to `capacity` samples. */
void sfu_keys_set_up(sfu_keys *keys, const sfu_cpu_job *job, size_t capacity, sfu_arena *arena);

/* A row's keys, which may be the source's own memory, and its states if it has a gap. */
typedef struct sfu_key_row {
    const void *keys;
    const uint8_t *states;
} sfu_key_row;

/* Reads from one of the footprint's slices. Gaps get the largest key. Channels may be interleaved
 * only if there can be no gaps. */
void sfu_keys_read(const sfu_keys *keys, sfu_span span, int32_t slice, sfu_channels channels,
                   void *const key_buffers[], void *const state_buffers[], sfu_key_row rows[]);

/* Where to put a row's results: the destination itself, with no slack, or else `buffers`. */
void sfu_keys_targets(const sfu_keys *keys, sfu_span span, sfu_channels channels,
                      void *const buffers[], void *rows[]);

/* Stores results, and may overwrite `rows`. `missing` is NULL, or has a row for each channel that
 * is not 0 where the window gave no result. */
void sfu_keys_write(const sfu_keys *keys, sfu_span span, sfu_channels channels, void *const rows[],
                    void *const missing[]);

/* Once all of a tile's channels are written, clears the colours of its invisible pixels. */
void sfu_keys_finish_tile(const sfu_keys *keys, sfu_rect rect);

/* The footprint's bounds as a halo, whose sides are negative where it lies beside the output. */
static inline sfu_halo sfu_rank_reach(const sfu_rank *rank) {
    sfu_rect bounds = rank->footprint.bounds;
    return (sfu_halo){-bounds.x, -bounds.y, bounds.x + bounds.width - 1,
                      bounds.y + bounds.height - 1};
}

#endif
