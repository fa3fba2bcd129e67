#include "imageio/codecs/jpeg.h"

#include <math.h>
#include <string.h>

#include "imageio/codecs/jpeg_extras.h"
#include "imageio/metadata.h"

enum { LARGEST_MARKER = 65533, FULL_CHROMA_QUALITY = 90 };

typedef struct encoder {
    struct jpeg_compress_struct jpeg; /* first, so that callbacks can find the rest */
    jpeg_errors errors;
    struct jpeg_destination_mgr output;
    io_sink *sink;
    io_blob exif, xmp, iptc; /* whole markers */
    io_blob gain_map;        /* a second JPEG file, which follows the picture */
    uint64_t index_offset;   /* of the MPF segment's content */
    uint8_t buffer[JPEG_BUFFER_SIZE];
    uint8_t inks[JPEG_MAX_DIMENSION * 4];
} encoder;

static void reset_buffer(j_compress_ptr jpeg) {
    jpeg->dest->next_output_byte = ((encoder *)jpeg)->buffer;
    jpeg->dest->free_in_buffer = JPEG_BUFFER_SIZE;
}

static void flush(j_compress_ptr jpeg) {
    encoder *state = (encoder *)jpeg;
    if (!io_append(state->sink, state->buffer, JPEG_BUFFER_SIZE - jpeg->dest->free_in_buffer,
                   state->errors.error))
        longjmp(state->errors.escape, 1);
    reset_buffer(jpeg);
}

static boolean flush_full(j_compress_ptr jpeg) {
    jpeg->dest->free_in_buffer = 0; /* libjpeg leaves it stale */
    flush(jpeg);
    return TRUE;
}

/* A gain map is of no use unless the XMP announces it, so a large packet gives way to that. */
static bool make_xmp(encoder *state, io_blob xmp, sfu_error *error) {
    enum { ANNOUNCEMENT_SIZE = 1024 };
    bool announces = state->gain_map.size > 0;
    if (announces && xmp.size > LARGEST_MARKER - ANNOUNCEMENT_SIZE) {
        io_note(state->sink, "XMP of over 64 kB was left out");
        xmp.size = 0;
    }
    io_blob packet = {0};
    bool ok = announces ? io_jpeg_announce_gain_map(state->sink, xmp, state->gain_map.size, &packet,
                                                    error)
                        : io_blob_append(&packet, xmp.data, xmp.size, error);
    ok = ok && (packet.size == 0 ||
                (io_blob_append(&state->xmp, JPEG_XMP_PREFIX, sizeof JPEG_XMP_PREFIX - 1, error) &&
                 io_blob_append(&state->xmp, packet.data, packet.size, error)));
    io_blob_free(&packet);
    return ok;
}

static bool make_markers(encoder *state, const io_frame *frame, sfu_error *error) {
    const io_blob *iptc = &frame->metadata.iptc;
    uint8_t resource[] = JPEG_PHOTOSHOP_PREFIX "8BIM\4\4\0\0size";
    io_put_number(resource + sizeof resource - 5, 4, true, iptc->size);
    return io_write_exif(frame, JPEG_EXIF_PREFIX, sizeof JPEG_EXIF_PREFIX - 1, &state->exif,
                         error) &&
           make_xmp(state, frame->metadata.xmp, error) &&
           (iptc->size == 0 ||
            (io_blob_append(&state->iptc, resource, sizeof resource - 1, error) &&
             io_blob_append(&state->iptc, iptc->data, iptc->size + iptc->size % 2, error)));
}

static void write_marker(encoder *state, int marker, io_blob bytes, const char *name) {
    if (bytes.size > LARGEST_MARKER)
        io_note(state->sink, "%s of over 64 kB was left out", name);
    else if (bytes.size > 0)
        jpeg_write_marker(&state->jpeg, marker, bytes.data, (unsigned)bytes.size);
}

/* In dots per inch, since whole dots per centimetre are coarse. */
static void set_density(j_compress_ptr jpeg, io_resolution resolution) {
    double factor = resolution.unit == IO_UNIT_CM ? 2.54 : 1;
    double x = round(resolution.x * factor), y = round(resolution.y * factor);
    if (resolution.unit == IO_UNIT_NONE || fmin(x, y) < 1 || fmax(x, y) > UINT16_MAX)
        return;
    jpeg->write_JFIF_header = TRUE;
    jpeg->density_unit = 1;
    jpeg->X_density = (UINT16)x;
    jpeg->Y_density = (UINT16)y;
}

void io_jpeg_set_picture(j_compress_ptr jpeg, int width, int height, int channels, int quality) {
    jpeg->image_width = (JDIMENSION)width;
    jpeg->image_height = (JDIMENSION)height;
    jpeg->input_components = channels;
    jpeg->in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    if (quality >= FULL_CHROMA_QUALITY)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
}

/* The index is filled in at the end, when the picture's size is known. */
static void reserve_index(encoder *state) {
    jpeg_index blank = {0};
    write_marker(state, JPEG_APP0 + 2, io_jpeg_extras_of(state->sink->source)->iso_gain_version,
                 "a gain map's version");
    jpeg_write_marker(&state->jpeg, JPEG_APP0 + 2, blank.bytes, sizeof blank.bytes);
    state->index_offset =
        state->sink->size + JPEG_BUFFER_SIZE - state->output.free_in_buffer - sizeof blank.bytes;
}

static void write_header(encoder *state, const io_frame *frame) {
    j_compress_ptr jpeg = &state->jpeg;
    jpeg_create_compress(jpeg);
    state->output = (struct jpeg_destination_mgr){.init_destination = reset_buffer,
                                                  .empty_output_buffer = flush_full,
                                                  .term_destination = flush};
    jpeg->dest = &state->output;
    io_jpeg_set_picture(jpeg, frame->width, frame->height, frame->channels, state->sink->quality);
    set_density(jpeg, frame->metadata.resolution);
    jpeg_start_compress(jpeg, TRUE);
    write_marker(state, JPEG_APP0 + 1, state->exif, "EXIF");
    write_marker(state, JPEG_APP0 + 1, state->xmp, "XMP");
    if (frame->metadata.icc.size > 0)
        jpeg_write_icc_profile(jpeg, frame->metadata.icc.data, (unsigned)frame->metadata.icc.size);
    if (state->gain_map.size > 0)
        reserve_index(state);
    write_marker(state, JPEG_APP0 + 13, state->iptc, "IPTC");
    write_marker(state, JPEG_COM, frame->metadata.own, "a comment");
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    state->sink = sink;
    state->jpeg.err = io_jpeg_errors(&state->errors);
    state->errors.error = error;
    if ((sink->gain_map->data && !io_jpeg_encode_gain_map(sink, &state->gain_map, error)) ||
        !make_markers(state, &sink->frame, error))
        return false;
    if (setjmp(state->errors.escape))
        return false;
    write_header(state, &sink->frame);
    return true;
}

static void encode_rows(encoder *state, int y, int count, const uint8_t *rows) {
    const io_frame *frame = &state->sink->frame;
    for (int i = 0; i < count; i++) {
        JSAMPROW row = (JSAMPROW)rows + i * io_row_size(frame);
        if (frame->model == IO_MODEL_CMYK) {
            row = memcpy(state->inks, row, io_row_size(frame));
            io_samples_invert(IO_U8, row, (size_t)frame->width, 4, 4);
        }
        jpeg_write_scanlines(&state->jpeg, &row, 1);
    }
    if (y + count == frame->height)
        jpeg_finish_compress(&state->jpeg);
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    state->errors.error = error;
    if (setjmp(state->errors.escape))
        return false;
    encode_rows(state, y, count, rows);
    return true;
}

static bool finish(io_sink *sink, sfu_error *error) {
    const encoder *state = sink->state;
    if (state->gain_map.size == 0)
        return true;
    jpeg_index index = io_jpeg_make_index(state->index_offset, sink->size, state->gain_map.size);
    return io_write_at(sink->descriptor, state->index_offset, index.bytes, sizeof index.bytes,
                       error) &&
           io_append(sink, state->gain_map.data, state->gain_map.size, error);
}

static void close_jpeg(io_sink *sink) {
    encoder *state = sink->state;
    jpeg_destroy_compress(&state->jpeg);
    io_blob_free(&state->exif);
    io_blob_free(&state->xmp);
    io_blob_free(&state->iptc);
    io_blob_free(&state->gain_map);
}

const io_encoder io_jpeg_encoder = {.name = "JPEG",
                                    .extensions = {"jpg", "jpeg", "jpe", "jfif"},
                                    .samples = IO_BIT(IO_U8),
                                    .holds = IO_GREY | IO_CMYK | IO_PROFILE | IO_GAIN_MAP,
                                    .longest_side = JPEG_MAX_DIMENSION,
                                    .state_size = sizeof(encoder),
                                    .decoder = &io_jpeg_decoder,
                                    .begin = begin,
                                    .write_rows = write_rows,
                                    .finish = finish,
                                    .close = close_jpeg};
