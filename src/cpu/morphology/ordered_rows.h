/* Reads and writes a tile's rows as integers, of which erosion and dilation take the extreme.
 *
 * Samples of u8 and u16 serve as they are stored. Floats, and whatever may be missing, go as the
 * keys of extreme_keys_simd.h. This layer deals with alpha, missing data and `renormalize`. */
#ifndef SFU_CPU_MORPHOLOGY_ORDERED_ROWS_H
#define SFU_CPU_MORPHOLOGY_ORDERED_ROWS_H

#include "cpu/morphology/extreme_keys_simd.h"
#include "cpu/morphology/extreme_simd.h"
#include "cpu/tile/pixels.h"

#define SFU_ORDERED_FEATURES                                                                       \
    (SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA | SFU_FEATURE_OTHER_TYPE |       \
     SFU_FEATURE_OTHER_WHITE | SFU_FEATURE_NODATA | SFU_FEATURE_SKIP_NAN |                         \
     SFU_FEATURE_PRESERVE_NAN)

/* A group of channels, and alpha if the group lacks it. */
#define SFU_ORDERED_PLANES (SFU_GROUP + 1)

/* The most output rows that a method makes at once. */
#define SFU_ROWS_PER_STEP 2

/* How a job's rows are held. */
typedef struct sfu_ordering {
    bool has_keys, interleaved;
    bool keeps_input;   /* some windows may have no pixel inside the image */
    size_t sample_size; /* of a stored sample or a key */
    size_t step;        /* bytes from one pixel to the next */
    int most_planes;
} sfu_ordering;

/* What one pixel takes in all planes together. */
size_t sfu_ordered_pixel_bytes(const sfu_operation *operation);

typedef struct sfu_ordered_rows {
    sfu_ordering ordering;
    const sfu_extreme_loops *loops;

    /* Those of the current tile. Alpha, if there is any, is in the last plane. */
    sfu_channels channels;
    int planes;

    void *spare[SFU_ORDERED_PLANES]; /* buffers to read into, which a write overwrites */

    /* The rest is private. */
    const sfu_cpu_job *job;
    const sfu_extreme_keys_kernels *keys;
    sfu_paced_prefetch *prefetch;
    sfu_pixels pixels;
    uint64_t alpha_mask; /* the bits of alpha in 8 bytes of its plane */
    bool is_narrow;      /* the loops would run past the end of the tile's rows */
    void *outputs[SFU_ROWS_PER_STEP][SFU_ORDERED_PLANES];
} sfu_ordered_rows;

/* For spans of up to `width` pixels. */
void sfu_ordered_set_up(sfu_ordered_rows *rows, const sfu_cpu_job *job, int32_t width,
                        sfu_paced_prefetch *prefetch, sfu_arena *arena);

/* A tile has a part for each group of channels, with alpha among them. */
void sfu_ordered_start(sfu_ordered_rows *rows, const sfu_tile *tile);

/* Sets `planes` to a span of the source, or of one of the job's slices. Each is one of `buffers`,
 * or with `borrows` perhaps the view's own memory. */
void sfu_ordered_read(const sfu_ordered_rows *rows, const sfu_view *view, sfu_span span,
                      bool borrows, void *const buffers[], const void *planes[]);

/* Where to put the results for a row of the step that starts at `first`. If they are not wanted,
 * that row need not exist. */
void sfu_ordered_targets(const sfu_ordered_rows *rows, sfu_span first, int row, bool is_wanted,
                         void *planes[]);

/* Stores the results that are in those targets. */
void sfu_ordered_write(const sfu_ordered_rows *rows, sfu_span span, void *const planes[]);

#endif
