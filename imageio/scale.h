/* The scale on which an array's numbers become a picture. Their type does not tell it: NumPy keeps
 * 0 to 255 in 64 bits, and a CSV file has no type at all. So the numbers are looked at first, and
 * an array that would come out blank is refused. */
#ifndef IO_SCALE_H
#define IO_SCALE_H

#include "imageio/reader.h"
#include "imageio/sink.h"
#include "imageio/write_options.h"

/* Start it zeroed. */
typedef struct io_scale {
    io_sample whole;    /* the type that holds the whole numbers as they are; or IO_SAMPLE_COUNT */
    sfu_pair range;     /* --range: the values that become black and white */
    double white;       /* of the type that the range is stretched to */
    io_frame given;     /* the size, channels and type of the rows to stretch */
    double alpha_white; /* in those rows */
    double *row;
} io_scale;

/* May read all the frames that will be written, so nothing else may use the reader meanwhile. */
bool io_scale_choose(io_scale *scale, io_sink *sink, io_reader *reader,
                     const io_write_options *options, sfu_error *error);

/* Gives `original` the type whose range its numbers are to be taken in, and `shape` the type of
 * the rows that io_scale_row will give. */
bool io_scale_begin(io_scale *scale, const io_sink *sink, const io_write_options *options,
                    io_frame *original, sfu_image *shape, sfu_error *error);

/* The row itself, unless --range stretches it. */
const void *io_scale_row(const io_scale *scale, const void *row);

void io_scale_end(io_scale *scale);

#endif
