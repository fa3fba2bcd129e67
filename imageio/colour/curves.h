/* A colour space's transfer curves, ready to be applied to samples in both directions.
 *
 * Samples and light both run from 0 to 1, so PQ's 1 is 10,000 cd/m² and HLG gives the scene's
 * light. Floats may lie outside that range, and come back from light as they were. So does every
 * 8- or 16-bit level whose light is held in a float. */
#ifndef IO_COLOUR_CURVES_H
#define IO_COLOUR_CURVES_H

#include "imageio/colour/space.h"

typedef struct io_curves io_curves;

/* The space has a stated curve. `sample` is the type that is decoded or encoded. */
io_curves *io_curves_create(const io_colour_space *space, io_sample sample, sfu_error *error);

/* Does nothing with NULL. */
void io_curves_free(io_curves *curves);

/* Which of the first three channels lends this one its curve. After the third, green does. */
int io_curve_of(const io_curves *curves, int channel);

double io_decode(const io_curves *curves, int channel, double value);
double io_encode(const io_curves *curves, int channel, double light);

/* Packed pixels, of whose channels the first `colours` are converted. */
typedef struct io_row_layout {
    int width, channels, colours;
} io_row_layout;

/* The same for a row, in place. */
void io_decode_row(const io_curves *curves, io_row_layout row, double *values);
void io_encode_row(const io_curves *curves, io_row_layout row, double *values);

#endif
