/* Reads and writes a tile's rows as real numbers. It deals with sample types, nodata,
 * premultiplication and the sRGB curve. */
#ifndef SFU_CPU_TILE_PIXELS_H
#define SFU_CPU_TILE_PIXELS_H

#include "cpu/tile/rows.h"
#include "cpu/tile/sample_simd.h"

/* What a method supports by moving its rows with sfu_read_colours and sfu_write_colours, if it
 * weighs them by alpha itself. */
#define SFU_PIXELS_FEATURES                                                                        \
    (SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA | SFU_FEATURE_LINEAR_LIGHT |     \
     SFU_FEATURE_OTHER_TYPE | SFU_FEATURE_OTHER_WHITE | SFU_FEATURE_OFFSET | SFU_FEATURE_NODATA |  \
     SFU_FEATURE_PRESERVE_NAN)

/* One worker's buffers for that. Rows of reals are float, or double if `is_double`, and lie in
 * scratch. Colours stay on the samples' own scale, in linear light too; alpha runs from 0 to 1. */
typedef struct sfu_pixels {
    const sfu_cpu_job *job;
    bool is_double;
    bool keeps_premultiplied; /* see sfu_keeps_premultiplied */
    size_t real_size;
    const sfu_sample_kernels *kernels;
    void *stored[SFU_GROUP];
    void *stored_alpha;
    void *original; /* a row of the source, if missing samples are preserved */
    sfu_stored_nodata nodata;
    void *decoded; /* the linear value of each 8-bit level, if that is needed */
} sfu_pixels;

/* For rows of up to `capacity` samples. */
void sfu_pixels_set_up(sfu_pixels *pixels, const sfu_cpu_job *job, bool is_double, size_t capacity,
                       sfu_arena *arena);

/* Reads any channels of any view, as they are. */
void sfu_read_reals(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                    sfu_channels channels, void *const rows[]);

/* Writes any channels of the destination as they are, rounded and clamped if it holds integers. */
void sfu_write_reals(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                     void *const rows[]);

/* Copies one group of the source's channels to the destination, with `spare` rows to work in. */
void sfu_copy_row(const sfu_pixels *pixels, sfu_span span, sfu_channels channels,
                  void *const spare[]);

/* Reads colours in the operation's light, and straight unless it keeps them premultiplied. `alpha`
 * is filled if the image has it. The view is on the scale of the operation's type. */
void sfu_read_colours(const sfu_pixels *pixels, const sfu_view *view, sfu_span span,
                      sfu_channels colours, void *const rows[], void *alpha);

/* The reverse, which also adds a weighted sum's offset, and clears colours wherever the stored
 * alpha is 0 if the operation weighs by alpha. The group that holds channel 0 writes alpha. The
 * colour rows are overwritten; `alpha` is not. */
void sfu_write_colours(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                       void *const rows[], void *alpha);

/* Reads the job's mask as shares from 0 to 1. They are 1 on a zero border, and 0 wherever else the
 * view has no sample. */
void sfu_read_mask(const sfu_pixels *pixels, sfu_span span, void *shares);

/* The part of a span, as indices into it, that has samples. The border makes the rest zeros. */
void sfu_span_inside(const sfu_format *format, sfu_span span, int32_t *first, int32_t *end);

#endif
