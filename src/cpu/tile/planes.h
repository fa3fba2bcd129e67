/* Turns pixels into planes of reals that are each filtered on their own, and back (see
 * sfu_plane_layout). It deals with alpha, missing samples, masks, highlights, the renormalize
 * border and the unsharp mask, so that a method only ever correlates rows of reals with a kernel.
 */
#ifndef SFU_CPU_TILE_PLANES_H
#define SFU_CPU_TILE_PLANES_H

#include "cpu/tile/normalize.h"

/* What a method supports by reading and writing all its rows through these planes. */
#define SFU_PLANES_FEATURES                                                                        \
    (SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN | SFU_FEATURE_HIGHLIGHTS | SFU_FEATURE_UNSHARP |   \
     SFU_FEATURE_COLOUR_KERNELS | SFU_FEATURE_MASK_WEIGHTS)

/* Four colours, a divisor for each, alpha, and a divisor for that. */
#define SFU_MAX_PLANES (2 * SFU_GROUP + 2)

/* The spare rows hold a group of colours, then these. */
enum { SFU_SPARE_ALPHA = SFU_GROUP, SFU_SPARE_FACTORS, SFU_SPARE_ROWS };

typedef struct sfu_plane {
    int kernel;  /* which of the sum's kernels filters it */
    int divisor; /* the plane that its result is divided by, or -1 */
} sfu_plane;

typedef struct sfu_planes {
    /* For the selected part. */
    int count;
    sfu_plane plane[SFU_MAX_PLANES];
    int alpha_plane, mask_plane; /* or -1 */
    sfu_channels colours;

    /* Samples from one pixel to the next within a row: 1 unless channels are interleaved. */
    int step;

    /* Set it to let sfu_planes_borrow and sfu_planes_targets hand out rows that have no slack. */
    bool may_borrow;

    /* Set it to read rows without the highlights' gains, and apply those later. */
    bool defers_gains;

    /* The rest is private. */
    bool is_bare; /* the planes are the samples themselves, but for their type and the border */
    bool are_masked_bytes; /* see masked.h */
    bool only_skips_nan;   /* the source holds reals, and they have no other weights */
    sfu_pixels pixels;
    sfu_normalizer normalizer;
    void *spare[SFU_SPARE_ROWS];
} sfu_planes;

static inline char *sfu_planes_at(const sfu_planes *planes, void *row, int64_t pixel) {
    return (char *)row + (size_t)pixel * (size_t)planes->step * planes->pixels.real_size;
}

/* The parts of a tile (groups of colours), and the planes in the largest. */
int sfu_planes_parts(const sfu_operation *operation);
int sfu_planes_count(const sfu_operation *operation);

/* Whether the planes are the channels themselves: no alpha, missing samples, mask or colour
 * kernels. */
bool sfu_planes_are_plain(const sfu_operation *operation);

/* Whether the types or the weights' range rule out single precision, whatever the method. */
bool sfu_planes_need_double(const sfu_operation *operation);

/* How many terms may be added one after another in single precision. With n of them, all alike, the
 * relative error can reach 0.375 n / 2^24, and a constant 16-bit image must stay unchanged. */
static inline int64_t sfu_longest_single_sum(const sfu_operation *operation) {
    return operation->format.out_type == SFU_U8 ? 16384 : 256;
}

/* For spans up to `width` pixels, with part 0 selected. If `may_interleave`, packed pixels that
 * need no separating make one plane with a step. */
void sfu_planes_set_up(sfu_planes *planes, const sfu_cpu_job *job, bool is_double,
                       bool may_interleave, int32_t width, sfu_arena *arena);
void sfu_planes_select(sfu_planes *planes, int part);

/* Fills one scratch row for each plane. It writes no further than the span, and reads no further
 * than SFU_SLACK beyond, so the rows may lie inside a larger buffer. */
void sfu_planes_read(const sfu_planes *planes, sfu_span span, void *const rows[]);

/* Multiplies the colours by the gains of an operation that has highlights. */
void sfu_planes_apply_gains(const sfu_planes *planes, sfu_span span, void *const rows[]);

/* Like sfu_planes_read into `buffers`, but `rows` may be set to the source's own, only to be read.
 */
void sfu_planes_borrow(const sfu_planes *planes, sfu_span span, void *const buffers[],
                       void *rows[]);

/* The strips in which to borrow the input of a span of outputs. */
sfu_strips sfu_planes_strips(const sfu_planes *planes, sfu_span span, sfu_halo halo);

/* The part of a span where a weighted sum's planes need no further work before they are stored. */
sfu_span sfu_planes_finished(const sfu_operation *operation, sfu_span span);

/* Where to put the rows for sfu_planes_write: in the destination if it can finish them there, and
 * else in `buffers`. */
void sfu_planes_targets(const sfu_planes *planes, sfu_span span, void *const buffers[],
                        void *rows[]);

/* Stores the filtered rows, which it overwrites along their span. For a mean they hold the window's
 * sum divided by its whole area. */
void sfu_planes_write(const sfu_planes *planes, sfu_span span, void *const rows[]);

#endif
