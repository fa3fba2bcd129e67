#include "imageio/codecs/exr.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_ROWS = 16 }; /* those of ZIP compression */

typedef struct encoder {
    exr_context_t context;
    sfu_error cause; /* of a failed write */
    io_blob names;
    int top; /* the data window's first row */
    uint8_t *band;
} encoder;

static bool check(const encoder *state, exr_result_t result, sfu_error *error) {
    if (state->cause.message[0])
        return io_fail(error, "%s", state->cause.message);
    return result == EXR_ERR_SUCCESS ||
           io_fail(error, "cannot write EXR: %s", io_exr.exr_get_default_error_message(result));
}

static int64_t write_bytes(exr_const_context_t context, void *user, const void *data, uint64_t size,
                           uint64_t offset, exr_stream_error_func_ptr_t report) {
    (void)context, (void)report;
    io_sink *sink = user;
    sfu_error *cause = &((encoder *)sink->state)->cause;
    return io_write_at(sink->descriptor, offset, data, size, cause) ? (int64_t)size : -1;
}

static bool add_channels(io_sink *sink, const exr_layout *original, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    const char *own = original ? (const char *)(original + 1) : NULL;
    int colours = io_frame_colours(frame);
    for (int c = 0; c < frame->channels; c++) {
        char made[16];
        if (c == colours || colours == 1 || (colours >= 3 && c < 3))
            snprintf(made, sizeof made, "%c", c == colours ? 'A' : colours == 1 ? 'Y' : "RGB"[c]);
        else
            snprintf(made, sizeof made, "band%05d", c);
        const char *name = own ? own : made;
        if (!io_blob_append(&state->names, name, strlen(name) + 1, error) ||
            !check(
                state,
                io_exr.exr_add_channel(state->context, 0, name,
                                       frame->sample == IO_F16 ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT,
                                       EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1),
                error))
            return false;
        own = own ? own + strlen(own) + 1 : NULL;
    }
    return true;
}

static bool keep_layout(io_sink *sink, const exr_layout *original, sfu_error *error) {
    encoder *state = sink->state;
    exr_attr_box2i_t window = original->data_window;
    window.max.x = window.min.x + sink->frame.width - 1;
    window.max.y = window.min.y + sink->frame.height - 1;
    state->top = window.min.y;
    bool whole = memcmp(&original->data_window, &original->display_window, sizeof window) == 0;
    return check(state, io_exr.exr_set_data_window(state->context, 0, &window), error) &&
           check(state,
                 io_exr.exr_set_display_window(state->context, 0,
                                               whole ? &window : &original->display_window),
                 error);
}

static bool write_primaries(encoder *state, const io_colour_space *space, sfu_error *error) {
    io_primaries p = io_space_primaries(space);
    exr_attr_chromaticities_t points = {(float)p.red.x,   (float)p.red.y,  (float)p.green.x,
                                        (float)p.green.y, (float)p.blue.x, (float)p.blue.y,
                                        (float)p.white.x, (float)p.white.y};
    return io_space_has_srgb_primaries(space) ||
           check(state,
                 io_exr.exr_attr_set_chromaticities(state->context, 0, "chromaticities", &points),
                 error);
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    const exr_layout *original = sink->same_format ? exr_layout_of(sink->source->frames) : NULL;
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = io_exr_stay_quiet;
    setup.user_data = sink;
    setup.write_fn = write_bytes;
    state->band = malloc(CHUNK_ROWS * io_row_size(frame));
    int part;
    return (state->band || io_no_memory(error)) && io_exr_open(error) &&
           check(state,
                 io_exr.exr_start_write(&state->context, io_name_descriptor(sink->descriptor).text,
                                        EXR_WRITE_FILE_DIRECTLY, &setup),
                 error) &&
           check(state, io_exr.exr_add_part(state->context, NULL, EXR_STORAGE_SCANLINE, &part),
                 error) &&
           check(state,
                 io_exr.exr_initialize_required_attr_simple(state->context, 0, frame->width,
                                                            frame->height, EXR_COMPRESSION_ZIP),
                 error) &&
           (!original || keep_layout(sink, original, error)) &&
           write_primaries(state, &frame->space, error) && add_channels(sink, original, error) &&
           check(state, io_exr.exr_write_header(state->context), error);
}

static bool write_chunk(encoder *state, const io_frame *frame, int top, sfu_error *error) {
    exr_chunk_info_t info;
    exr_encode_pipeline_t chunk = EXR_ENCODE_PIPELINE_INITIALIZER;
    bool ok =
        check(state,
              io_exr.exr_write_scanline_chunk_info(state->context, 0, state->top + top, &info),
              error) &&
        check(state, io_exr.exr_encoding_initialize(state->context, 0, &info, &chunk), error);
    for (int i = 0; ok && i < chunk.channel_count; i++) {
        exr_coding_channel_info_t *channel = &chunk.channels[i];
        int place =
            io_exr_find_name((char *)state->names.data, frame->channels, channel->channel_name);
        channel->encode_from_ptr = state->band + place * io_samples[frame->sample].size;
        channel->user_pixel_stride = (int32_t)io_pixel_size(frame);
        channel->user_line_stride = (int32_t)io_row_size(frame);
    }
    ok = ok &&
         check(state, io_exr.exr_encoding_choose_default_routines(state->context, 0, &chunk),
               error) &&
         check(state, io_exr.exr_encoding_run(state->context, 0, &chunk), error);
    io_exr.exr_encoding_destroy(state->context, &chunk);
    return ok;
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    size_t row_size = io_row_size(&sink->frame);
    for (int end = y + count; y < end; y++, rows += row_size) {
        int place = y % CHUNK_ROWS;
        memcpy(state->band + place * row_size, rows, row_size);
        if ((place + 1 == CHUNK_ROWS || y + 1 == sink->frame.height) &&
            !write_chunk(state, &sink->frame, y - place, error))
            return false;
    }
    return true;
}

static bool finish(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    return check(state, io_exr.exr_finish(&state->context), error);
}

static void close_exr(io_sink *sink) {
    encoder *state = sink->state;
    if (state->context)
        io_exr.exr_finish(&state->context);
    io_blob_free(&state->names);
    free(state->band);
}

const io_encoder io_exr_encoder = {.name = "EXR",
                                   .extensions = {"exr"},
                                   .samples = IO_BIT(IO_F16) | IO_BIT(IO_F32),
                                   .holds = IO_GREY | IO_PREMULTIPLIED | IO_BANDS,
                                   .state_size = sizeof(encoder),
                                   .decoder = &io_exr_decoder,
                                   .can_state = io_space_is_linear,
                                   .begin = begin,
                                   .write_rows = write_rows,
                                   .finish = finish,
                                   .close = close_exr};
