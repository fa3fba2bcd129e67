/* What OpenEXR's decoder and encoder share. The picture is the data window. */
#ifndef IO_CODECS_EXR_H
#define IO_CODECS_EXR_H

#include <openexr.h>

#include "imageio/codec.h"
#include "imageio/library.h"

/* clang-format off */
#define IO_EXR_FUNCTIONS(X) \
    X(exr_add_channel) X(exr_add_part) X(exr_attr_get_chromaticities) X(exr_attr_set_box2f) \
    X(exr_attr_set_box2i) X(exr_attr_set_chromaticities) X(exr_attr_set_double) \
    X(exr_attr_set_envmap) X(exr_attr_set_float) X(exr_attr_set_float_vector) X(exr_attr_set_int) \
    X(exr_attr_set_keycode) X(exr_attr_set_m33d) X(exr_attr_set_m33f) X(exr_attr_set_m44d) \
    X(exr_attr_set_m44f) X(exr_attr_set_rational) X(exr_attr_set_string) \
    X(exr_attr_set_string_vector) X(exr_attr_set_timecode) X(exr_attr_set_user) \
    X(exr_attr_set_v2d) X(exr_attr_set_v2f) X(exr_attr_set_v2i) X(exr_attr_set_v3d) \
    X(exr_attr_set_v3f) X(exr_attr_set_v3i) X(exr_decoding_choose_default_routines) \
    X(exr_decoding_destroy) X(exr_decoding_initialize) X(exr_decoding_run) \
    X(exr_encoding_choose_default_routines) X(exr_encoding_destroy) X(exr_encoding_initialize) \
    X(exr_encoding_run) X(exr_finish) X(exr_get_attribute_by_index) X(exr_get_attribute_count) \
    X(exr_get_channels) X(exr_get_compression) X(exr_get_count) X(exr_get_data_window) \
    X(exr_get_default_error_message) X(exr_get_display_window) X(exr_get_name) \
    X(exr_get_scanlines_per_chunk) X(exr_get_storage) X(exr_get_tile_sizes) \
    X(exr_initialize_required_attr_simple) X(exr_read_scanline_chunk_info) \
    X(exr_read_tile_chunk_info) X(exr_set_data_window) X(exr_set_display_window) \
    X(exr_set_longname_support) X(exr_start_read) X(exr_start_write) X(exr_write_header) \
    X(exr_write_scanline_chunk_info)
/* clang-format on */

extern struct io_exr { IO_EXR_FUNCTIONS(IO_POINTER) } io_exr;

bool io_exr_open(sfu_error *error);

/* An error handler. The library's own prints. */
void io_exr_stay_quiet(exr_const_context_t context, exr_result_t code, const char *message);

/* A frame's own metadata starts with this. The names of its channels follow, each with its zero,
 * and then the frame's `holds_ids`. */
typedef struct exr_layout {
    exr_const_context_t context; /* the decoder's, in which a frame is the part of its index */
    const exr_attr_chlist_t *channels;
    exr_compression_t compression;
    exr_attr_box2i_t data_window, display_window;
    bool as_rgba; /* it is read through the RGBA interface */
} exr_layout;

static inline const exr_layout *exr_layout_of(const io_frame *frame) {
    return (const exr_layout *)frame->metadata.own.data;
}

static inline io_sample exr_sample_of(exr_pixel_type_t type) {
    return type == EXR_PIXEL_HALF ? IO_F16 : type == EXR_PIXEL_FLOAT ? IO_F32 : IO_U32;
}

/* From the source's part of the same index. */
exr_result_t io_exr_copy_attributes(exr_context_t context, int part, const io_sink *sink);

/* Records, for the notice, the private attributes of a part that will not be copied. */
void io_exr_note_dropped(io_source *source, int part);

/* Whether any part has a Z channel, and a decoder's `read_extra` that gives it. */
bool io_exr_has_depth(const io_source *source);
bool io_exr_read_depth(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                       sfu_error *error);

/* The place of a name among `count` that follow each other, or -1. */
int io_exr_find_name(const char *names, int count, const char *name);

#endif
