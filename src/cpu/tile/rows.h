/* Rows of stored samples entering and leaving a tile. This layer hides layouts and borders. */
#ifndef SFU_CPU_TILE_ROWS_H
#define SFU_CPU_TILE_ROWS_H

#include "cpu/tile/tiles.h"

/* Channels move in groups of up to this many. */
#define SFU_GROUP 4

/* Part of one row of the image, which its border extends without end.
 *
 * It is padded to 16 bytes. GCC passes 12 through the stack in pieces, which stalls every call. */
typedef struct sfu_span {
    _Alignas(8) int32_t x;
    int32_t y, width;
} sfu_span;

static inline sfu_span sfu_span_below(sfu_span span, int32_t rows) {
    return (sfu_span){span.x, span.y + rows, span.width};
}

/* Which channels move, and how. Normally each has a row of its own. If `interleaved`, there is one
 * row that holds whole pixels as they are stored, which needs sfu_job_is_packed. It is padded as a
 * span is. */
typedef struct sfu_channels {
    _Alignas(8) int first;
    int count;
    bool interleaved;
} sfu_channels;

static inline int sfu_row_count(sfu_channels channels) {
    return channels.interleaved ? 1 : channels.count;
}

/* Samples from one pixel to the next in each row. */
static inline int sfu_row_step(sfu_channels channels) {
    return channels.interleaved ? channels.count : 1;
}

/* The samples that a span takes in each row. */
static inline size_t sfu_row_samples(sfu_span span, sfu_channels channels) {
    return (size_t)span.width * (size_t)sfu_row_step(channels);
}

/* The channels of one part, when the first `count` channels are cut into groups. */
static inline sfu_channels sfu_channel_group(int count, int part, bool interleaved) {
    return (sfu_channels){part * SFU_GROUP, SFU_MIN(count - part * SFU_GROUP, SFU_GROUP),
                          interleaved};
}

static inline int sfu_channel_groups(int count) {
    return (int)sfu_ceil_div(count, SFU_GROUP);
}

/* Runs an exact method over the tiles of sfu_even_tile, with a part for each group of colours.
 * `tiling` gives the worker's size and functions. */
sfu_status sfu_run_exact_tiles(const sfu_cpu_job *job, sfu_tiling tiling, sfu_size wanted,
                               int32_t least_height, sfu_error *error);

/* Whether source and destination both hold up to SFU_GROUP channels side by side, in one order. */
bool sfu_job_is_packed(const sfu_job *job);

/* Sets `rows` to the samples of `view` along `span`, in the view's type. Each is the view's own
 * memory, with no slack, where that will do, and else the matching one of `buffers`. Samples are 0
 * where the border has none, and beyond what the view holds. */
void sfu_read_row(const sfu_cpu_job *job, const sfu_view *view, sfu_span span,
                  sfu_channels channels, void *const buffers[], const void *rows[]);

/* Moves `piece`, which starts as zeros, along a span from left to right. False after the last. A
 * piece has at most `most` pixels, and lies either within the view's columns or outside them, so
 * that only the border needs a copy. */
bool sfu_next_piece(const sfu_view *view, sfu_span span, int32_t most, sfu_span *piece);

/* Columns of outputs, cut so that the windows of all but two short ends lie within the view. Only
 * those ends then need their input copied to give it a border. */
enum { SFU_MAX_STRIPS = 3 };
typedef struct sfu_strips {
    int count;
    int32_t
        cuts[SFU_MAX_STRIPS + 1]; /* where each starts within the span, and where the last ends */
} sfu_strips;

/* Strip i of a span of outputs, or of their inputs, which are wider by the halo. */
static inline sfu_span sfu_strip_of(const sfu_strips *strips, int i, sfu_span span) {
    const int32_t *cuts = strips->cuts;
    return (sfu_span){span.x + cuts[i], span.y,
                      span.width - cuts[strips->count] + cuts[i + 1] - cuts[i]};
}

static inline sfu_strips sfu_one_strip(sfu_span span) {
    return (sfu_strips){1, {0, span.width}};
}

/* If there are several strips, each is at least this wide, and all but the last a multiple of it.
 */
#define SFU_STRIP_GRAIN 64

/* The most pixels of input that strip i of so many outputs has. */
static inline int32_t sfu_strip_room(int i, int32_t width, sfu_halo halo) {
    int32_t halos = halo.left + halo.right;
    return halos + (i < SFU_MAX_STRIPS - 1 ? width : SFU_MIN(width, halos + 2 * SFU_STRIP_GRAIN));
}

/* Leaves a span whole if it is short, or if the view's rows must be copied anyway. */
sfu_strips sfu_cut_off_ends(const sfu_view *view, sfu_span span, sfu_halo halo,
                            sfu_channels channels);

/* Where to put one row's results: the destination's own memory, with no slack, where its samples
 * lie side by side, and else `buffers`. */
void sfu_row_targets(const sfu_cpu_job *job, sfu_span span, sfu_channels channels,
                     void *const buffers[], void *rows[]);

/* Stores rows of the destination's type. Those that are in place already cost nothing. */
void sfu_write_row(const sfu_cpu_job *job, sfu_span span, sfu_channels channels,
                   void *const rows[]);

/* Whether the rows lie so close together that the hardware prefetcher follows them. */
static inline bool sfu_has_close_rows(const sfu_view *view) {
    return view->image.row_stride >= -1024 && view->image.row_stride <= 1024;
}

/* Adds row y of `view`, from x on, to what an inner loop prefetches while it works on one of the
 * channels' rows. Does nothing if the view lacks that row, or if its samples are scattered. */
void sfu_prefetch_add(sfu_prefetch *prefetch, const sfu_view *view, int32_t x, int32_t y,
                      sfu_channels channels, int row);

/* The same for the rows from y down. */
sfu_prefetch_block sfu_prefetch_block_at(const sfu_view *view, int32_t x, int32_t y,
                                         sfu_channels channels, int row);

#endif
