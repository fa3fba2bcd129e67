/* Turns filtered rows into those that a file stores. */
#ifndef IO_CONVERT_H
#define IO_CONVERT_H

#include "imageio/colour/transform.h"
#include "imageio/frame.h"

/* One side of a conversion. */
typedef struct io_pixels {
    io_sample sample;
    io_sample scale; /* the type whose range the values span: a float may hold 0 to 255 */
    io_colour_space space;
    int colours;
    sfu_alpha alpha;
} io_pixels;

typedef struct io_conversion {
    io_pixels from, to;
    int width;
    double gain;       /* multiplies linear light */
    bool inverted_ink; /* the rows hold full scale minus each ink */
    bool cmyk_to_rgb;  /* if not, RGB becomes grey by its luma, and surplus channels are dropped */
    io_blob ink_profile; /* borrowed; may be empty */

    /* Set by io_conversion_start. */
    double *values, *converted;
    bool changes_light; /* the pixels go through `transform` */
    io_transform transform;
    void *profile_transform; /* to sRGB, for a profile of look-up tables such as CMYK's */
} io_conversion;

bool io_conversion_start(io_conversion *conversion, sfu_error *error);

bool io_conversion_is_copy(const io_conversion *conversion);

void io_convert_row(const io_conversion *conversion, const void *from, void *to);

/* Frees what the start made, if anything. */
void io_conversion_end(io_conversion *conversion);

static inline int io_pixels_channels(const io_pixels *pixels) {
    return pixels->colours + (pixels->alpha != SFU_ALPHA_NONE);
}

static inline double io_luma(const double *rgb) {
    return (54 * rgb[0] + 183 * rgb[1] + 19 * rgb[2]) / 256;
}

#endif
