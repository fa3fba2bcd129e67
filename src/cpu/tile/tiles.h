/* Running a job tile by tile on the device's threads. */
#ifndef SFU_CPU_TILE_TILES_H
#define SFU_CPU_TILE_TILES_H

#include "base/pool.h"
#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"
#include "ops/backend.h"

typedef struct sfu_cpu {
    sfu_device device;
    sfu_isa isa;
    sfu_pool *pool;
    const char *only_method; /* for tests: the name of the one method that may be planned */
} sfu_cpu;

/* A job with all that its tiles share. */
typedef struct sfu_cpu_job {
    const sfu_cpu *cpu;
    const sfu_operation *operation;
    const void *state; /* from the method's `prepare` */
    const sfu_job *job;
} sfu_cpu_job;

/* Inner loops may run this many bytes past either end of a scratch buffer. */
#define SFU_SLACK (8 * SFU_MAX_VECTOR_BYTES)

/* Tile sides are multiples of this, so that no result depends on the width of a vector. */
#define SFU_TILE_GRAIN 32

/* Hands out a worker's scratch. Without a base it only measures, and hands out NULL. */
typedef struct sfu_arena {
    char *base;
    size_t used;
} sfu_arena;

/* Zeroed when the run starts, aligned to a cache line, with SFU_SLACK on both sides. */
void *sfu_arena_take(sfu_arena *arena, size_t bytes);

/* An odd number of cache lines, so that rows this far apart spread over the whole cache. */
static inline size_t sfu_row_pitch(size_t bytes) {
    return ((bytes + SFU_CACHE_LINE - 1) / SFU_CACHE_LINE | 1) * SFU_CACHE_LINE;
}

/* Takes `count` buffers of `bytes` each. */
void sfu_arena_take_rows(sfu_arena *arena, void *rows[], int count, size_t bytes);

typedef struct sfu_tile {
    sfu_rect rect;      /* a cell of the grid, clipped to the destination */
    int part;           /* of `parts` */
    sfu_worker *thread; /* for sfu_worker_is_cancelled, which a sweep asks now and then */
} sfu_tile;

typedef struct sfu_tiling {
    /* Optional: what to cover instead of the destination, and where to report instead of the job.
     */
    const sfu_rect *area;
    const sfu_reporter *reporter;

    /* The grid starts at the first pixel of the whole output. Unless the method is exact, it must
     * not depend on the threads or the layout, or the result would depend on them too. */
    sfu_size tile;
    bool exact; /* no output depends on its tile, so the grid starts at the destination instead */
    int parts;  /* independent tasks in each tile, such as groups of channels; 0 means 1 */
    size_t max_scratch; /* if not 0, fewer threads work rather than use more than this in all */
    bool unzeroed;      /* the buffers need not start as zeros, so those left unused cost nothing */

    /* Fills in a zeroed struct of `worker_size` bytes for one thread, with buffers for tiles up to
     * `largest`. It is first called with an arena that only measures, so it must not touch them. */
    size_t worker_size;
    void (*set_up)(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena);
    void (*run)(void *worker, const sfu_tile *tile);
} sfu_tiling;

sfu_status sfu_run_tiles(const sfu_cpu_job *job, const sfu_tiling *tiling, sfu_error *error);

/* A multiple of the grain, near `wanted`, that cuts `length` into nearly equal parts. */
static inline int32_t sfu_even_side(int32_t length, int32_t wanted) {
    int64_t parts = SFU_MAX((length + wanted / 2) / wanted, 1);
    return (int32_t)sfu_round_up(sfu_ceil_div(length, parts), SFU_TILE_GRAIN);
}

/* For an exact method: a tile near the wanted size that divides the destination evenly. Its height
 * is reduced, though not below `least_height`, until the threads get equal numbers of tiles. */
sfu_size sfu_even_tile(const sfu_cpu_job *job, sfu_size wanted, int32_t least_height);

#endif
