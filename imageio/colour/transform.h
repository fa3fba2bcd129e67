/* Takes pixels from one colour space to another, through linear light.
 *
 * Linear 1 is diffuse white, which ITU-R BT.2408 puts at 203 cd/m² for PQ and HLG. Their brighter
 * light stays above 1 in floats, and is tone-mapped into integers. */
#ifndef IO_COLOUR_TRANSFORM_H
#define IO_COLOUR_TRANSFORM_H

#include "imageio/colour/levels.h"

typedef struct io_transform {
    io_curves *from, *to;
    io_levels *from_levels, *to_levels; /* or NULL */
    double gain;
    bool changes_primaries;
    double matrix[3][3];
    bool renders_hlg; /* scene light becomes a display's */
    double peak;      /* the light that tone mapping brings down to 1; 0 without tone mapping */
} io_transform;

/* Both spaces have a stated curve. A side's type is IO_U8 or IO_U16 only if each colour there is
 * one of that type's levels. `gain` multiplies the light. End the transform whatever the result. */
bool io_transform_start(io_transform *transform, const io_colour_space *from, io_sample from_sample,
                        const io_colour_space *to, io_sample to_sample, double gain,
                        sfu_error *error);

/* The two halves, each in place on a row of fractions of white. The first gives light in the new
 * primaries, which apply to the first three colours if there are that many. */
void io_transform_to_light(const io_transform *transform, io_row_layout row, double *values);
void io_transform_from_light(const io_transform *transform, io_row_layout row, double *values);

/* Whether both sides are levels, and the light only goes through the gain and the matrix. */
bool io_transform_is_plain(const io_transform *transform);

/* Both halves of a plain transform, for packed RGB without alpha. It is several times faster. */
void io_transform_rgb(const io_transform *transform, int width, const void *from, float *scratch,
                      void *to);

void io_transform_end(io_transform *transform);

#endif
