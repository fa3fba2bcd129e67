/* Marks missing samples in the output, in the best way that its format has: the same nodata value,
 * NaN, a mask, another nodata value or transparency. If it has none, a notice says so. */
#ifndef IO_MISSING_WRITE_H
#define IO_MISSING_WRITE_H

#include "imageio/convert.h"
#include "imageio/sink.h"

/* Start it zeroed. */
typedef struct io_marker {
    bool alters_copies; /* rows need marking even if they need no conversion */
    io_sink *sink;
    io_sample given_sample; /* of the filtered rows */
    int given_channels, given_colours;
    double given_mark;   /* what stands for a missing sample in those rows, beside NaN */
    bool mixes_channels; /* an output sample depends on several of them */
    bool uses_alpha;
    double mark;        /* what is written for a missing sample */
    bool reserves_mark; /* a valid sample that would equal it becomes one of the next two */
    double below, above;
    char notice[96]; /* for the first missing sample; may be empty */
    double *values;  /* a filtered row, and then its converted form */
    uint8_t *mask_row;
} io_marker;

/* Call it between io_adapt and the conversion's start. It sets the sink frame's `missing`, and may
 * add alpha to the frame and the conversion. `given` is the type of the filtered rows. */
bool io_marker_begin(io_marker *marker, io_sink *sink, const io_frame *original, io_sample given,
                     io_conversion *conversion, sfu_error *error);

/* Marks in the `converted` row whatever is missing in the `filtered` one. */
bool io_marker_mark(io_marker *marker, int y, const void *filtered, void *converted,
                    sfu_error *error);

void io_marker_end(io_marker *marker);

#endif
