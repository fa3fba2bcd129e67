/* libvips, which reads and writes the formats that have no codec of their own here. */
#ifndef IO_CODECS_LIBVIPS_H
#define IO_CODECS_LIBVIPS_H

#include <vips/vips.h>

#include "imageio/codec.h"
#include "imageio/library.h"

/* clang-format off */
#define IO_VIPS_FUNCTIONS(X) \
    X(g_free) X(g_log_set_handler) X(g_object_unref) X(g_type_from_name) X(vips_area_unref) \
    X(vips_cache_set_max) X(vips_call) X(vips_error_buffer_copy) X(vips_foreign_find_load) \
    X(vips_image_get_array_int) X(vips_image_get_blob) X(vips_image_get_int) \
    X(vips_image_get_page_height) X(vips_image_get_typeof) X(vips_image_guess_interpretation) \
    X(vips_image_new_from_memory) X(vips_image_set_array_int) X(vips_image_set_blob_copy) \
    X(vips_image_set_int) X(vips_init) X(vips_nickname_find) X(vips_region_new) \
    X(vips_region_prepare) X(vips_image_get_double) X(vips_image_set_double)
/* clang-format on */

extern struct io_vips { IO_VIPS_FUNCTIONS(IO_POINTER) } io_vips;

bool io_vips_open(sfu_error *error);

/* Reports libvips's first error after `what`, and gives false. */
bool io_vips_fail(const char *what, sfu_error *error);

/* libvips's type for each of ours, or VIPS_FORMAT_NOTSET. */
VipsBandFormat io_vips_format(io_sample sample);

/* A Radiance picture's PRIMARIES line, which libvips keeps as metadata. */
void io_radiance_read_primaries(const io_source *source, VipsImage *image, io_colour_space *space);
void io_radiance_write_primaries(VipsImage *image, const io_colour_space *space);

#endif
