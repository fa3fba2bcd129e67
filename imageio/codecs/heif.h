/* libheif, for HEIC and AVIF. */
#ifndef IO_CODECS_HEIF_H
#define IO_CODECS_HEIF_H

#include <libheif/heif.h>

#include "imageio/codec.h"
#include "imageio/library.h"

/* clang-format off */
#define IO_HEIF_FUNCTIONS(X) \
    X(heif_context_add_XMP_metadata) X(heif_context_add_exif_metadata) X(heif_context_alloc) \
    X(heif_context_encode_image) X(heif_context_free) X(heif_context_get_encoder_for_format) \
    X(heif_context_get_image_handle) X(heif_context_get_list_of_top_level_image_IDs) \
    X(heif_context_get_number_of_top_level_images) X(heif_context_get_primary_image_ID) \
    X(heif_context_read_from_memory_without_copy) X(heif_context_write) X(heif_decode_image) \
    X(heif_depth_representation_info_free) X(heif_encoder_release) \
    X(heif_encoder_set_lossy_quality) X(heif_encoder_set_parameter) \
    X(heif_encoding_options_alloc) X(heif_encoding_options_free) X(heif_image_add_plane) \
    X(heif_image_create) X(heif_image_get_bits_per_pixel_range) X(heif_image_get_height) \
    X(heif_image_get_plane) X(heif_image_get_width) X(heif_image_handle_get_depth_image_handle) \
    X(heif_image_handle_get_depth_image_representation_info) X(heif_image_handle_get_height) \
    X(heif_image_handle_get_list_of_depth_image_IDs) \
    X(heif_image_handle_get_list_of_metadata_block_IDs) \
    X(heif_image_handle_get_luma_bits_per_pixel) X(heif_image_handle_get_metadata) \
    X(heif_image_handle_get_metadata_size) X(heif_image_handle_get_nclx_color_profile) \
    X(heif_image_handle_get_raw_color_profile) X(heif_image_handle_get_raw_color_profile_size) \
    X(heif_image_handle_get_width) X(heif_image_handle_has_alpha_channel) \
    X(heif_image_handle_is_premultiplied_alpha) X(heif_image_handle_release) \
    X(heif_image_release) X(heif_image_set_nclx_color_profile) \
    X(heif_image_set_raw_color_profile) X(heif_init) X(heif_nclx_color_profile_alloc) \
    X(heif_nclx_color_profile_free) X(heif_image_handle_get_list_of_auxiliary_image_IDs) \
    X(heif_image_handle_get_auxiliary_image_handle) X(heif_image_handle_get_auxiliary_type) \
    X(heif_image_handle_free_auxiliary_types) X(heif_encoder_set_lossless)
/* clang-format on */

extern struct io_heif { IO_HEIF_FUNCTIONS(IO_POINTER) } io_heif;

bool io_heif_open(sfu_error *error);

/* Packed RGB, with or without alpha, big-endian. */
enum heif_chroma io_heif_chroma(const io_frame *frame);

/* For the result of a call that reads. */
bool io_heif_check(struct heif_error result, sfu_error *error);

/* Sets a frame's `extras` from its auxiliary images, and for the first, the source's `loadable`. */
void io_heif_find_extras(io_source *source, const struct heif_image_handle *photo, io_frame *frame);

/* The io_extra that a whole box at the file's top level tells of. */
unsigned io_heif_box_extras(const uint8_t *box, size_t size);

bool io_heif_load_extra(io_source *source, const struct heif_image_handle *photo, io_extra extra,
                        sfu_image *image, sfu_depth_kind *kind, sfu_error *error);

#endif
