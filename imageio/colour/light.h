/* Rows as linear light and back, for filtering a picture whose curve the library does not know.
 * Light is f32, or f64 for f64 samples, with white and full alpha at 1. Pixels are packed. */
#ifndef IO_COLOUR_LIGHT_H
#define IO_COLOUR_LIGHT_H

#include "imageio/colour/space.h"

typedef struct io_light io_light;

/* For stored rows of this shape, whose values span the range of `scale`. The space has a stated
 * curve. A colour equal to `nodata`, which may be NaN, is missing: it becomes NaN, and on the way
 * back `nodata` again. */
io_light *io_light_create(const io_colour_space *space, const sfu_image *shape, io_sample scale,
                          double nodata, sfu_error *error);

/* Does nothing with NULL. */
void io_light_free(io_light *light);

/* The light's kind of alpha. Premultiplied integers become straight, as they do in the library. */
sfu_alpha io_light_alpha(const io_light *light);

/* The light of a grey that is stored as this fraction of white. */
double io_light_of_grey(const io_light *light, double fraction);

void io_light_decode(io_light *light, const sfu_image *stored, const sfu_image *linear);

/* `stored` may be narrower than the shape, and may be floats on the same scale. `offset` is
 * added to each colour after the curve. As in the library, a colour becomes 0 where its alpha is
 * rounded to 0. */
void io_light_encode(io_light *light, const sfu_image *linear, double offset,
                     const sfu_image *stored);

#endif
