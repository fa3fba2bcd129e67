#include "imageio/codecs/heif.h"

#include <string.h>

#include "imageio/metadata.h"

typedef struct encoder {
    struct heif_context *context;
    struct heif_encoder *codec;
    struct heif_encoding_options *options;
    struct heif_color_profile_nclx *colour;
    struct heif_image *image;
    sfu_error *error; /* during the last write */
    bool failed;
} encoder;

static bool check(struct heif_error result, sfu_error *error) {
    return result.code == heif_error_Ok || io_fail(error, "cannot write HEIF: %s", result.message);
}

/* HEIC gets 10 bits, which phones decode. AVIF gets 12, since with 10 libheif 1.15 picks a profile
 * that makes aom abort. */
static int deep_bits(const io_sink *sink) {
    return sink->encoder == &io_avif_encoder ? 12 : 10;
}

/* Phones cannot show a lossless HEIC, so only a file that was one becomes one. */
static bool is_lossless(const io_sink *sink) {
    return sink->stays_lossless && sink->same_format;
}

static bool start_file(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    bool avif = sink->encoder == &io_avif_encoder;
    if (!io_heif_open(error))
        return false;
    state->context = io_heif.heif_context_alloc();
    state->options = io_heif.heif_encoding_options_alloc();
    state->colour = io_heif.heif_nclx_color_profile_alloc();
    if (!state->context || !state->options || !state->colour)
        return io_no_memory(error);
    if (io_heif
            .heif_context_get_encoder_for_format(
                state->context, avif ? heif_compression_AV1 : heif_compression_HEVC, &state->codec)
            .code)
        return io_fail(error, "libheif has no %s encoder; install libheif-plugin-%s",
                       sink->encoder->name, avif ? "aomenc" : "x265");
    /* Each encoder ignores the settings that it lacks. With their defaults, a photo takes minutes.
     */
    io_heif.heif_encoder_set_parameter(state->codec, "speed", "8");
    io_heif.heif_encoder_set_parameter(state->codec, "preset", "fast");
    state->options->output_nclx_profile = state->colour;
    state->options->macOS_compatibility_workaround_no_nclx_profile = 0;
    if (is_lossless(sink))
        return check(io_heif.heif_encoder_set_parameter(state->codec, "chroma", "444"), error) &&
               check(io_heif.heif_encoder_set_lossless(state->codec, 1), error);
    return check(io_heif.heif_encoder_set_lossy_quality(state->codec, sink->quality), error);
}

static bool can_state(const io_colour_space *space) {
    return io_space_code_points(space, &(io_code_points){0});
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    if (sink->index == 0 && !start_file(sink, error))
        return false;
    io_code_points codes;
    if (!io_space_code_points(&frame->space, &codes))
        codes = (io_code_points){heif_color_primaries_unspecified,
                                 heif_transfer_characteristic_unspecified};
    state->colour->color_primaries = (enum heif_color_primaries)codes.primaries;
    state->colour->transfer_characteristics = (enum heif_transfer_characteristics)codes.transfer;
    state->colour->matrix_coefficients = is_lossless(sink)
                                             ? heif_matrix_coefficients_RGB_GBR
                                             : heif_matrix_coefficients_ITU_R_BT_601_6;
    state->colour->full_range_flag = 1;
    if (frame->sample == IO_U16 && !sink->same_format)
        io_note(sink, "16-bit samples were stored in %d bits", deep_bits(sink));
    const io_blob *icc = &frame->metadata.icc;
    return check(io_heif.heif_image_create(frame->width, frame->height, heif_colorspace_RGB,
                                           io_heif_chroma(frame), &state->image),
                 error) &&
           check(io_heif.heif_image_add_plane(state->image, heif_channel_interleaved, frame->width,
                                              frame->height,
                                              frame->sample == IO_U16 ? deep_bits(sink) : 8),
                 error) &&
           check(icc->size > 0
                     ? io_heif.heif_image_set_raw_color_profile(state->image, "prof", icc->data,
                                                                icc->size)
                     : io_heif.heif_image_set_nclx_color_profile(state->image, state->colour),
                 error);
}

static bool encode(encoder *state, const io_frame *frame, sfu_error *error) {
    struct heif_image_handle *handle = NULL;
    io_blob exif = {0}, xmp = frame->metadata.xmp;
    bool ok = check(io_heif.heif_context_encode_image(state->context, state->image, state->codec,
                                                      state->options, &handle),
                    error) &&
              io_write_exif(frame, "Exif\0", 6, &exif, error) &&
              (exif.size == 0 || check(io_heif.heif_context_add_exif_metadata(
                                           state->context, handle, exif.data, (int)exif.size),
                                       error)) &&
              (xmp.size == 0 || check(io_heif.heif_context_add_XMP_metadata(
                                          state->context, handle, xmp.data, (int)xmp.size),
                                      error));
    io_blob_free(&exif);
    io_heif.heif_image_handle_release(handle);
    io_heif.heif_image_release(state->image);
    state->image = NULL;
    return ok;
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    size_t row_size = io_row_size(frame);
    int stride;
    uint8_t *plane = io_heif.heif_image_get_plane(state->image, heif_channel_interleaved, &stride);
    for (int i = 0; i < count; i++) {
        uint8_t *row = memcpy(plane + (size_t)(y + i) * stride, rows + i * row_size, row_size);
        for (size_t at = 0; frame->sample == IO_U16 && at < row_size; at += 2) {
            uint64_t value =
                io_get_number(row + at, 2, IO_BIG_ENDIAN) * ((1U << deep_bits(sink)) - 1);
            io_put_number(row + at, 2, true, (value + UINT16_MAX / 2) / UINT16_MAX);
        }
    }
    return y + count < frame->height || encode(state, frame, error);
}

static struct heif_error write_bytes(struct heif_context *context, const void *data, size_t size,
                                     void *user) {
    (void)context;
    encoder *state = ((io_sink *)user)->state;
    state->failed = state->failed || !io_append(user, data, size, state->error);
    return (struct heif_error){heif_error_Ok, heif_suberror_Unspecified, ""};
}

static bool finish(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    struct heif_writer writer = {.writer_api_version = 1, .write = write_bytes};
    state->error = error;
    return check(io_heif.heif_context_write(state->context, &writer, sink), error) &&
           !state->failed;
}

static void close_heif(io_sink *sink) {
    encoder *state = sink->state;
    if (!state->context)
        return;
    io_heif.heif_image_release(state->image);
    io_heif.heif_encoder_release(state->codec);
    io_heif.heif_encoding_options_free(state->options);
    io_heif.heif_nclx_color_profile_free(state->colour);
    io_heif.heif_context_free(state->context);
}

#define THROUGH_LIBHEIF                                                                            \
    .samples = IO_8_AND_16, .holds = IO_STRAIGHT | IO_PROFILE | IO_PAGES | IO_MOSTLY_STILL,        \
    .longest_side = 16384, .state_size = sizeof(encoder), .decoder = &io_heif_decoder,             \
    .can_state = can_state, .begin = begin, .write_rows = write_rows, .finish = finish,            \
    .close = close_heif

const io_encoder io_heic_encoder = {
    .name = "HEIC", .extensions = {"heic", "heif", "hif"}, THROUGH_LIBHEIF};
const io_encoder io_avif_encoder = {.name = "AVIF", .extensions = {"avif"}, THROUGH_LIBHEIF};
