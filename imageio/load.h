/* Whole pictures in memory: apertures, masks, depth maps and kernels. Each function fills in a
 * packed image, which io_image_free releases. */
#ifndef IO_LOAD_H
#define IO_LOAD_H

#include "imageio/reader.h"

/* The first frame of a picture, upright, as a mask or one of a filter's other inputs. Masks and
 * depth maps get one channel: a mask by the rules of mask.h, and a depth map its luma times its
 * alpha. A missing sample is NaN in a depth map, and otherwise 0.
 * `frames` gets how many the file has. */
bool io_load_input(const char *name, sfu_number max_pixels, sfu_input_kind kind, sfu_image *image,
                   int *frames, sfu_error *error);

/* The first frame of a reader, as one channel if `grey` is set. It closes the reader, which may be
 * NULL after a failed opening. */
bool io_load_whole(io_reader *reader, bool grey, sfu_image *image, sfu_error *error);

/* The depth map that a phone or a renderer stored in the file that `photo` reads: one channel,
 * upright like the photo. `kind` says what it holds. Where there is none, this succeeds and gives
 * an image without data. */
bool io_load_own_depth(io_reader *photo, sfu_image *image, sfu_depth_kind *kind, sfu_error *error);

/* Likewise an iPhone's portrait matte, in which white is the subject. */
bool io_load_own_matte(io_reader *photo, sfu_image *image, sfu_error *error);

/* The same for a JPEG's HDR gain map, which has one or three channels of u8. */
bool io_load_own_gain_map(io_reader *photo, sfu_image *image, sfu_error *error);

/* `argument` is the name of a text, .npy or picture file, or else rows of numbers such as
 * "0 -1 0; -1 5 -1; 0 -1 0". Text gives one f64 channel. A picture keeps its channels and alpha if
 * `colour` is set, as for an aperture, and is otherwise made one channel. Built-in names are for
 * the caller to try first.
 *
 * Without `colour`, a volume of one channel is loaded whole: `image` is its first slice, and the
 * other `slices` follow that without a gap. Anything else has one slice. */
bool io_load_weights(const char *argument, bool colour, sfu_image *image, int *slices,
                     sfu_error *error);

/* Whether io_load_weights takes the argument for a file, which need not exist. */
bool io_names_weights_file(const char *argument);

/* Frees the pixels and clears `data`. Does nothing if that is NULL. */
void io_image_free(sfu_image *image);

#endif
