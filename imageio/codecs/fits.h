/* What FITS's decoder and encoder share. Rows keep the file's order, and the third axis is the
 * channels, unless stacks are wanted. Any further axes, and further image units, are frames. */
#ifndef IO_CODECS_FITS_H
#define IO_CODECS_FITS_H

#include "imageio/codec.h"

enum { FITS_CARD = 80, FITS_BLOCK = 2880, FITS_MOST_AXES = 8 };

/* How a value is stored: it is zero + scale * the number in the file. */
typedef struct fits_coding {
    int bitpix;
    double scale, zero;
    bool has_blank; /* one integer stands for a missing value */
    long long blank;
} fits_coding;

/* A frame's own metadata starts with this. In a unit's first frame, its header's cards follow. */
typedef struct fits_unit {
    int number;      /* of the header and data unit, from 1 */
    long long slice; /* which of the unit's frames this is */
    long long start, end;
    int axes, own_axes; /* in all, and how many of them one frame may have */
    long long lengths[FITS_MOST_AXES];
    int stokes_axis; /* the one that counts polarizations, or -1 */
    fits_coding coding;
    bool quantised; /* its integers are read as floats, to be scaled or to hold NaN */
    bool holds_flags, holds_errors;
} fits_unit;

static inline const fits_unit *fits_unit_of(const io_frame *frame) {
    return (const fits_unit *)frame->metadata.own.data;
}

/* The usual way to store a type, by an offset of half its range if need be. */
fits_coding io_fits_coding(io_sample sample);

#endif
