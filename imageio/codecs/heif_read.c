/* libheif applies the file's rotation and mirror boxes itself. EXIF's orientation is ignored. */
#include "imageio/codecs/heif.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"

struct io_heif io_heif;

typedef struct decoder {
    io_blob file;
    struct heif_context *context;
    heif_item_id *ids; /* of each frame, the primary picture first */
    struct heif_image *image;
    int image_frame;
} decoder;

static bool start_library(void) {
    io_heif.heif_init(NULL); /* a broken plug-in matters only once a file needs it */
    return true;
}

bool io_heif_open(sfu_error *error) {
    static const char *const names[] = {IO_HEIF_FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_HEIF_PATH, names, &io_heif, start_library, false};
    return io_library_open(&library, error);
}

enum heif_chroma io_heif_chroma(const io_frame *frame) {
    if (frame->sample == IO_U8)
        return frame->alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    return frame->alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
}

bool io_heif_check(struct heif_error result, sfu_error *error) {
    if (result.subcode == heif_suberror_End_of_data)
        return io_truncated(error);
    if (result.subcode == heif_suberror_Unsupported_codec)
        return io_fail(error, "libheif has no decoder for it; install libheif-plugin-libde265 for "
                              "HEIC, or libheif-plugin-dav1d for AVIF");
    return result.code == heif_error_Ok ||
           io_fail(error, "damaged or unsupported HEIF: %s", result.message);
}

/* A picture may have both an nclx box and a profile. The profile counts, unless the box says HDR,
 * which a profile can only approximate. */
static bool read_colour(io_source *source, const struct heif_image_handle *handle, io_frame *frame,
                        sfu_error *error) {
    struct heif_color_profile_nclx *nclx = NULL;
    if (!io_heif.heif_image_handle_get_nclx_color_profile(handle, &nclx).code && nclx) {
        frame->space = io_space_from_code_points(
            (io_code_points){nclx->color_primaries, nclx->transfer_characteristics});
        /* No box says "lossless", but RGB is stored without a matrix only for that purpose. */
        source->lossless |= nclx->matrix_coefficients == heif_matrix_coefficients_RGB_GBR;
        io_heif.heif_nclx_color_profile_free(nclx);
    }
    size_t size = io_heif.heif_image_handle_get_raw_color_profile_size(handle);
    if (size == 0 || io_space_is_hdr(&frame->space))
        return true;
    frame->space = (io_colour_space){0};
    io_blob *icc = &frame->metadata.icc;
    return io_blob_append(icc, NULL, size, error) &&
           io_heif_check(io_heif.heif_image_handle_get_raw_color_profile(handle, icc->data), error);
}

static bool read_block(const struct heif_image_handle *handle, const char *type, io_blob *block,
                       sfu_error *error) {
    heif_item_id id;
    if (io_heif.heif_image_handle_get_list_of_metadata_block_IDs(handle, type, &id, 1) < 1)
        return true;
    return io_blob_append(block, NULL, io_heif.heif_image_handle_get_metadata_size(handle, id),
                          error) &&
           io_heif_check(io_heif.heif_image_handle_get_metadata(handle, id, block->data), error);
}

static bool add_frame(io_source *source, const struct heif_image_handle *handle, sfu_error *error) {
    bool alpha = io_heif.heif_image_handle_has_alpha_channel(handle);
    io_frame *frame = io_add_frame(
        source, (uint64_t)io_heif.heif_image_handle_get_width(handle),
        (uint64_t)io_heif.heif_image_handle_get_height(handle), 3 + alpha,
        io_heif.heif_image_handle_get_luma_bits_per_pixel(handle) > 8 ? IO_U16 : IO_U8, error);
    if (!frame)
        return false;
    if (alpha)
        frame->alpha = io_heif.heif_image_handle_is_premultiplied_alpha(handle)
                           ? SFU_ALPHA_PREMULTIPLIED
                           : SFU_ALPHA_STRAIGHT;
    io_heif_find_extras(source, handle, frame);
    io_blob exif = {0}, xmp = {0};
    bool ok = read_colour(source, handle, frame, error) &&
              read_block(handle, "Exif", &exif, error) && read_block(handle, "mime", &xmp, error) &&
              io_read_xmp(&frame->metadata, xmp.data, xmp.size, error) &&
              io_read_boxed_exif(frame, exif, error);
    io_blob_free(&exif);
    io_blob_free(&xmp);
    return ok;
}

/* Refuses truncated and animated files, which libheif may open without any error. */
static bool check_boxes(io_blob file, unsigned *extras, sfu_error *error) {
    for (uint64_t at = 0, size; at + 16 <= file.size; at += size) {
        size = io_get_number(file.data + at, 4, true);
        size = size == 1 ? io_get_number(file.data + at + 8, 8, true) : size;
        if (memcmp(file.data + at + 4, "moov", 4) == 0)
            return io_fail(error,
                           "an animated AVIF or HEIF is not supported; make it a video first");
        if (size > file.size - at && (memcmp(file.data + at + 4, "mdat", 4) == 0 ||
                                      memcmp(file.data + at + 4, "meta", 4) == 0))
            return io_truncated(error);
        if (size < 8 || size > file.size - at)
            break;
        *extras |= io_heif_box_extras(file.data + at, size);
    }
    return true;
}

static bool open_heif(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    unsigned extras = 0;
    source->decoded_whole = true;
    if (!io_heif_open(error) || !io_read_source(source, &state->file, error) ||
        !check_boxes(state->file, &extras, error))
        return false;
    source->extension =
        memmem(state->file.data, state->file.size < 64 ? state->file.size : 64, "avif", 4) ? "avif"
                                                                                           : "heic";
    state->context = io_heif.heif_context_alloc();
    heif_item_id primary;
    if (!io_heif_check(io_heif.heif_context_read_from_memory_without_copy(
                           state->context, state->file.data, state->file.size, NULL),
                       error) ||
        !io_heif_check(io_heif.heif_context_get_primary_image_ID(state->context, &primary), error))
        return false;
    int count = io_heif.heif_context_get_number_of_top_level_images(state->context);
    state->ids = calloc((size_t)count + 1, sizeof *state->ids);
    if (!state->ids)
        return io_no_memory(error);
    io_heif.heif_context_get_list_of_top_level_image_IDs(state->context, state->ids + 1, count);
    state->ids[0] = primary;
    bool ok = true;
    for (int i = 0; ok && i <= count; i++) {
        if (i > 0 && state->ids[i] == primary)
            continue;
        struct heif_image_handle *handle = NULL;
        state->ids[source->frame_count] = state->ids[i];
        ok = io_heif_check(
                 io_heif.heif_context_get_image_handle(state->context, state->ids[i], &handle),
                 error) &&
             add_frame(source, handle, error);
        io_heif.heif_image_handle_release(handle);
    }
    if (ok)
        source->frames->extras |= extras;
    return ok;
}

static bool decode(decoder *state, int index, const io_frame *frame, sfu_error *error) {
    io_heif.heif_image_release(state->image);
    state->image = NULL;
    state->image_frame = index;
    struct heif_image_handle *handle = NULL;
    bool ok = io_heif_check(
                  io_heif.heif_context_get_image_handle(state->context, state->ids[index], &handle),
                  error) &&
              io_heif_check(io_heif.heif_decode_image(handle, &state->image, heif_colorspace_RGB,
                                                      io_heif_chroma(frame), NULL),
                            error);
    io_heif.heif_image_handle_release(handle);
    return ok;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    if ((!state->image || state->image_frame != index) && !decode(state, index, frame, error))
        return false;
    int stride,
        bits = io_heif.heif_image_get_bits_per_pixel_range(state->image, heif_channel_interleaved);
    const uint8_t *pixels =
        io_heif.heif_image_get_plane(state->image, heif_channel_interleaved, &stride);
    if (!pixels ||
        io_heif.heif_image_get_width(state->image, heif_channel_interleaved) != frame->width ||
        io_heif.heif_image_get_height(state->image, heif_channel_interleaved) != frame->height)
        return io_fail(error, "damaged HEIF: the picture is not of the size that its header gives");
    io_copy_strided(rows, io_row_size(frame), pixels + (size_t)y * stride, stride, count,
                    io_row_size(frame));
    io_swap_rows(frame, rows, count, true);
    if (frame->sample == IO_U16 && bits > 8 && bits < 16)
        io_samples_stretch(IO_U16, rows, (size_t)count * frame->width * frame->channels,
                           (1U << bits) - 1);
    return true;
}

static bool read_extra(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                       sfu_error *error) {
    decoder *state = source->state;
    struct heif_image_handle *photo = NULL;
    bool ok =
        io_heif_check(io_heif.heif_context_get_image_handle(state->context, state->ids[0], &photo),
                      error) &&
        io_heif_load_extra(source, photo, extra, image, kind, error);
    io_heif.heif_image_handle_release(photo);
    return ok;
}

static void close_heif(io_source *source) {
    decoder *state = source->state;
    if (state->context) {
        io_heif.heif_image_release(state->image);
        io_heif.heif_context_free(state->context);
    }
    io_blob_free(&state->file);
    free(state->ids);
}

const io_decoder io_heif_decoder = {.extension = "heic",
                                    .state_size = sizeof(decoder),
                                    .recognise = io_is_heif,
                                    .open = open_heif,
                                    .read_rows = read_rows,
                                    .read_extra = read_extra,
                                    .close = close_heif};
