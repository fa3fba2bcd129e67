#include "imageio/codecs/jpeg.h"

#include <stdlib.h>

#include "imageio/codecs/jpeg_extras.h"
#include "imageio/metadata.h"

/* Each scan of a progressive file goes over the whole picture. Encoders write about ten. */
enum { MOST_SCANS = 200 };

typedef struct decoder {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks can find the rest */
    jpeg_errors errors;
    struct jpeg_source_mgr input;
    struct jpeg_progress_mgr progress;
    const io_source *source;
    jpeg_extras extras;
    uint64_t offset;
    uint8_t buffer[JPEG_BUFFER_SIZE];
} decoder;

static void on_error(j_common_ptr jpeg) {
    jpeg_errors *errors = (jpeg_errors *)jpeg->err;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    io_set_error(errors->error, "%s JPEG: %s",
                 jpeg->is_decompressor ? "damaged or unsupported" : "cannot write", cause);
    longjmp(errors->escape, 1);
}

/* libjpeg only warns where it makes up pixels. Its other warnings leave the picture right. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 &&
        (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_error(jpeg);
}

struct jpeg_error_mgr *io_jpeg_errors(jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

static void do_nothing(j_decompress_ptr jpeg) {
    (void)jpeg;
}

static boolean refill(j_decompress_ptr jpeg) {
    decoder *state = (decoder *)jpeg;
    uint64_t left = state->offset < state->source->size ? state->source->size - state->offset : 1;
    size_t size = left < JPEG_BUFFER_SIZE ? (size_t)left : JPEG_BUFFER_SIZE;
    if (!io_read_at(state->source->descriptor, state->offset, state->buffer, size,
                    state->errors.error))
        longjmp(state->errors.escape, 1);
    state->offset += size;
    state->input.next_input_byte = state->buffer;
    state->input.bytes_in_buffer = size;
    return TRUE;
}

static void skip(j_decompress_ptr jpeg, long count) {
    decoder *state = (decoder *)jpeg;
    size_t wanted = count > 0 ? (size_t)count : 0;
    size_t held = wanted < state->input.bytes_in_buffer ? wanted : state->input.bytes_in_buffer;
    state->input.next_input_byte += held;
    state->input.bytes_in_buffer -= held;
    state->offset += wanted - held;
}

static void count_scans(j_common_ptr jpeg) {
    decoder *state = (decoder *)jpeg;
    if (state->jpeg.input_scan_number <= MOST_SCANS)
        return;
    io_set_error(state->errors.error, "it is past the limit of %d progressive scans", MOST_SCANS);
    longjmp(state->errors.escape, 1);
}

static void read_header(decoder *state) {
    state->offset = 0;
    state->input = (struct jpeg_source_mgr){.init_source = do_nothing,
                                            .fill_input_buffer = refill,
                                            .skip_input_data = skip,
                                            .resync_to_restart = jpeg_resync_to_restart,
                                            .term_source = do_nothing};
    state->jpeg.src = &state->input;
    state->progress.progress_monitor = count_scans;
    state->jpeg.progress = &state->progress;
    jpeg_read_header(&state->jpeg, TRUE);
}

static bool read_marker(io_source *source, jpeg_saved_marker_ptr marker, sfu_error *error) {
    enum { XMP = sizeof JPEG_XMP_PREFIX - 1, PHOTOSHOP = sizeof JPEG_PHOTOSHOP_PREFIX - 1 };
    io_frame *frame = source->frames;
    const uint8_t *data = marker->data;
    size_t size = marker->data_length;
    if (marker->marker == JPEG_COM)
        return frame->metadata.own.data || io_holds_picture(data, size) ||
               !io_keeps_topic(source, &frame->metadata, IO_TOPIC_COMMENTS) ||
               io_blob_append(&frame->metadata.own, data, size, error);
    if (IO_STARTS(data, size, "Exif\0"))
        return frame->metadata.tags || io_read_exif(frame, data, size, error);
    if (IO_STARTS(data, size, JPEG_XMP_PREFIX))
        return io_read_xmp(&frame->metadata, data + XMP, size - XMP, error);
    if (IO_STARTS(data, size, JPEG_PHOTOSHOP_PREFIX))
        return io_read_photoshop(&frame->metadata, data + PHOTOSHOP, size - PHOTOSHOP, error);
    return true;
}

static bool describe(io_source *source, j_decompress_ptr jpeg, sfu_error *error) {
    io_frame *frame = io_add_frame(source, jpeg->image_width, jpeg->image_height,
                                   (uint64_t)jpeg->num_components, IO_U8, error);
    if (!frame)
        return false;
    frame->extras = io_jpeg_extras_of(source)->found;
    source->decoded_whole |= jpeg_has_multiple_scans(jpeg);
    if (jpeg->data_precision != 8)
        return io_fail(error, "%d-bit JPEG is not supported", jpeg->data_precision);
    frame->model = jpeg->out_color_space == JCS_CMYK      ? IO_MODEL_CMYK
                   : jpeg->out_color_space == JCS_UNKNOWN ? IO_MODEL_BANDS
                                                          : IO_MODEL_PICTURE;
    if (jpeg->density_unit == 1 || jpeg->density_unit == 2)
        frame->metadata.resolution =
            (io_resolution){jpeg->X_density, jpeg->Y_density, jpeg->density_unit + IO_UNIT_NONE};
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (!read_marker(source, marker, error))
            return false;
    JOCTET *profile;
    unsigned size;
    if (!jpeg_read_icc_profile(jpeg, &profile, &size))
        return true;
    bool ok = io_blob_append(&frame->metadata.icc, profile, size, error);
    free(profile);
    return ok;
}

static bool open_jpeg(io_source *source, sfu_error *error) {
    static const int saved[] = {JPEG_APP0 + 1, JPEG_APP0 + 2, JPEG_APP0 + 13, JPEG_COM};
    decoder *state = source->state;
    state->source = source;
    if (!io_jpeg_find_extras(source, &state->extras, error))
        return false;
    state->jpeg.err = io_jpeg_errors(&state->errors);
    state->errors.error = error;
    if (setjmp(state->errors.escape))
        return false;
    jpeg_create_decompress(&state->jpeg);
    for (size_t i = 0; i < IO_COUNT(saved); i++)
        jpeg_save_markers(&state->jpeg, saved[i], 0xffff);
    read_header(state);
    return describe(source, &state->jpeg, error);
}

static bool start(io_source *source, int frame, sfu_error *error) {
    (void)frame;
    decoder *state = source->state;
    state->errors.error = error;
    if (setjmp(state->errors.escape))
        return false;
    jpeg_abort_decompress(&state->jpeg);
    read_header(state);
    if ((int)state->jpeg.image_width != source->frames->width ||
        state->jpeg.num_components != source->frames->channels)
        return io_changed(error);
    jpeg_start_decompress(&state->jpeg);
    return true;
}

static void decode_rows(decoder *state, int y, int count, uint8_t *rows) {
    const io_frame *frame = state->source->frames;
    for (int done = 0; done < count;) {
        JSAMPROW pointers[JPEG_ROWS_AT_ONCE];
        int wanted = io_min(JPEG_ROWS_AT_ONCE, count - done);
        for (int i = 0; i < wanted; i++)
            pointers[i] = rows + (done + i) * io_row_size(frame);
        JDIMENSION got = jpeg_read_scanlines(&state->jpeg, pointers, (JDIMENSION)wanted);
        if (got == 0)
            ERREXIT(&state->jpeg, JERR_TOO_LITTLE_DATA);
        done += (int)got;
    }
    if (y + count == frame->height)
        jpeg_finish_decompress(&state->jpeg);
    /* Adobe's programs store inks inverted, and so do all that follow them. */
    if (frame->model == IO_MODEL_CMYK)
        io_samples_invert(IO_U8, rows, (size_t)count * frame->width, 4, 4);
}

static bool read_rows(io_source *source, int frame, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    (void)frame;
    decoder *state = source->state;
    state->errors.error = error;
    if (setjmp(state->errors.escape))
        return false;
    decode_rows(state, y, count, rows);
    return true;
}

const jpeg_extras *io_jpeg_extras_of(const io_source *source) {
    return &((const decoder *)source->state)->extras;
}

static void close_jpeg(io_source *source) {
    io_jpeg_extras_free(&((decoder *)source->state)->extras);
    jpeg_destroy_decompress(source->state);
}

static bool recognise(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "\xff\xd8\xff");
}

const io_decoder io_jpeg_decoder = {.extension = "jpg",
                                    .state_size = sizeof(decoder),
                                    .recognise = recognise,
                                    .open = open_jpeg,
                                    .start = start,
                                    .read_rows = read_rows,
                                    .read_extra = io_jpeg_read_extra,
                                    .close = close_jpeg};
