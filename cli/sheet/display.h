/* Turns the samples of any input into the 8-bit sRGB of a contact sheet. */
#ifndef CLI_SHEET_DISPLAY_H
#define CLI_SHEET_DISPLAY_H

#include <math.h>

#include "media/stream.h"

enum { CLI_MOST_COLOURS = 4 };

/* Colours on the input's own scale, not premultiplied, and alpha from 0 to 1. */
typedef struct cli_pixel {
    double colours[CLI_MOST_COLOURS], alpha;
} cli_pixel;

/* What the numbers in the input's rows, and in the rows filtered from them, stand for. */
typedef struct cli_display {
    int channels;
    int colours; /* that are shown: 1, 3, or the 4 of CMYK */
    sfu_alpha alpha;
    io_sample scale; /* the type whose range they span */
    double white;    /* of that type */
    double nodata;   /* or NaN */
    bool is_array;   /* the type does not tell which numbers are black and white */
    sfu_pair range;  /* if it is set, those numbers */
    io_colour_space space;
    io_blob ink_profile;
    bool inverted_ink;
} cli_display;

/* For the frame of `source` that has this index and shape. */
cli_display cli_display_for(const cli_source *source, int frame, const sfu_image *shape,
                            const cli_settings *settings);

/* A missing pixel is clear. */
static inline cli_pixel cli_display_pixel(const cli_display *display, const double *samples) {
    cli_pixel pixel = {.alpha =
                           display->alpha ? samples[display->channels - 1] / display->white : 1};
    if (!(pixel.alpha > 0))
        return (cli_pixel){0};
    for (int c = 0; c < display->colours; c++) {
        if (!isfinite(samples[c]) || samples[c] == display->nodata)
            return (cli_pixel){0};
        pixel.colours[c] =
            display->alpha == SFU_ALPHA_PREMULTIPLIED ? samples[c] / pixel.alpha : samples[c];
    }
    pixel.alpha = pixel.alpha < 1 ? pixel.alpha : 1;
    return pixel;
}

/* Gives an array a range that suits these pixels of it, unless it has one that does. Results then
 * share the original's range, except for those on another scale, such as a top-hat's. */
bool cli_display_fit(cli_display *display, const sfu_image *pixels, sfu_error *error);

/* Makes RGBA bytes of packed cli_pixel, brightened by `exposure` stops. The caller frees the data
 * of `shown`, whatever the result. */
bool cli_display_show(const cli_display *display, const sfu_image *pixels, double exposure,
                      sfu_image *shown, sfu_error *error);

#endif
