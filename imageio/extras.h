/* For decoders: naming and loading what a file holds beside its picture (see io_extra). */
#ifndef IO_EXTRAS_H
#define IO_EXTRAS_H

#include "imageio/source.h"

/* By the name that HEIF or Apple gives an auxiliary image; 0 for alpha and previews. */
unsigned io_extra_of_type(const char *type);

/* Apple also has mattes of skin, hair, teeth and sky. This is the one of the whole subject. */
bool io_is_portrait_matte(const char *type);

bool io_is_jpeg_or_png(const uint8_t *head, size_t size);

/* Decodes a JPEG or PNG file that lies within `photo`, and turns it as the photo is turned. A gain
 * map keeps its channels, and any other is made grey. */
bool io_load_embedded(const io_source *photo, io_blob file, io_extra extra, sfu_image *image,
                      sfu_error *error);

/* Replaces a grey image with f32 distances, from `near` for black to `far` for white. */
bool io_scale_distances(sfu_image *image, double near, double far, sfu_error *error);

#endif
