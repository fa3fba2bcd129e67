/* Rows as linear light and back, for filtering a picture whose curve the library does not know.
 * Light is f32, or f64 for f64 samples, with white and full alpha at 1. Pixels are packed. */
#ifndef IO_COLOUR_LIGHT_H
#define IO_COLOUR_LIGHT_H

#include "imageio/colour/curves.h"

/* The two images differ only in their type. A colour equal to `nodata`, which may be NaN, is
 * missing: it becomes NaN, and on the way back `nodata` again. */
bool io_rows_to_light(const io_curves *curves, const sfu_image *stored, double white, double nodata,
                      const sfu_image *light, sfu_error *error);

/* `white` is the value that light of 1 gets, and `offset` is added to each colour after the curve.
 * As in the library, a colour becomes 0 where its alpha is rounded to 0. */
bool io_rows_from_light(const io_curves *curves, const sfu_image *light, double white,
                        double offset, double nodata, const sfu_image *stored, sfu_error *error);

#endif
