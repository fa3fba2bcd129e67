/* Curves between linear light and the levels of 8- or 16-bit samples, as tables. They give what
 * io_decode, and io_encode with rounding, give, but many times faster. */
#ifndef IO_COLOUR_LEVELS_H
#define IO_COLOUR_LEVELS_H

#include "imageio/colour/curves.h"

typedef struct io_levels io_levels;

/* `sample` is IO_U8 or IO_U16. The curves must outlive the result. */
io_levels *io_levels_create(const io_curves *curves, io_sample sample, sfu_error *error);

/* Does nothing with NULL. */
void io_levels_free(io_levels *levels);

void io_levels_decode(const io_levels *levels, io_row_layout row, const void *samples,
                      float *light);
void io_levels_encode(const io_levels *levels, io_row_layout row, const float *light,
                      void *samples);

/* The same in place, with each level given as a fraction of white. */
void io_levels_decode_fractions(const io_levels *levels, io_row_layout row, double *values);
void io_levels_encode_fractions(const io_levels *levels, io_row_layout row, double *values);

#endif
