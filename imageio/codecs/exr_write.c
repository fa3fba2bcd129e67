#include "imageio/codecs/exr.h"

#include <stdlib.h>
#include <string.h>

typedef struct encoder {
    exr_context_t context;
    sfu_error cause; /* of a failed write */
    io_blob names;   /* of the current part's channels, in the frame's order */
    int top;         /* its data window's first row */
    int32_t chunk_rows;
    uint8_t *band; /* the rows of one chunk, and then room for two rows of one channel */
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

/* ---- The headers --------------------------------------------------------------------------- */

/* The part's original, if the output is to have its channels. */
static const io_frame *original_of(const io_sink *sink, int part) {
    return sink->same_format ? &sink->source->frames[part] : NULL;
}

static bool list_names(const io_sink *sink, int part, io_blob *names, sfu_error *error) {
    const io_frame *original = original_of(sink, part), *frame = original ? original : &sink->frame;
    const char *own = original ? (const char *)(exr_layout_of(original) + 1) : NULL;
    int colours = io_frame_colours(frame);
    names->size = 0;
    for (int c = 0; c < frame->channels; c++) {
        char made[16];
        if (c == colours || colours == 1 || (colours >= 3 && c < 3))
            snprintf(made, sizeof made, "%c", c == colours ? 'A' : colours == 1 ? 'Y' : "RGB"[c]);
        else
            snprintf(made, sizeof made, "band%05d", c);
        const char *name = own ? own : made;
        if (!io_blob_append(names, name, strlen(name) + 1, error))
            return false;
        own = own ? own + strlen(own) + 1 : NULL;
    }
    return true;
}

/* A channel keeps its type, except that --out-type widens half floats. */
static exr_attr_chlist_entry_t describe_channel(const io_sink *sink, int part, const char *name) {
    const io_frame *original = original_of(sink, part);
    const exr_attr_chlist_t *list = original ? exr_layout_of(original)->channels : NULL;
    bool is_half = (original ? original : &sink->frame)->sample == IO_F16;
    exr_attr_chlist_entry_t found = {.pixel_type = is_half ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT};
    for (int i = 0; list && i < list->num_channels; i++)
        if (strcmp(list->entries[i].name.str, name) == 0)
            found = list->entries[i];
    if (is_half)
        found.pixel_type = EXR_PIXEL_HALF; /* all that the RGBA interface gives */
    if (original && sink->retyped && found.pixel_type == EXR_PIXEL_HALF)
        found.pixel_type = EXR_PIXEL_FLOAT;
    return found;
}

static bool add_channels(io_sink *sink, int part, sfu_error *error) {
    encoder *state = sink->state;
    io_blob *names = &state->names;
    bool ok = list_names(sink, part, names, error);
    for (size_t at = 0; ok && at < names->size; at += strlen((char *)names->data + at) + 1) {
        const char *name = (char *)names->data + at;
        exr_attr_chlist_entry_t channel = describe_channel(sink, part, name);
        ok = check(state,
                   io_exr.exr_add_channel(state->context, part, name, channel.pixel_type,
                                          (exr_perceptual_treatment_t)channel.p_linear, 1, 1),
                   error);
    }
    return ok;
}

/* Every part loses as many pixels as the first, and those that remain keep their places. */
static exr_attr_box2i_t data_window_of(const io_sink *sink, int part) {
    const io_frame *original = original_of(sink, part), *current = original_of(sink, sink->index);
    if (!original)
        return (exr_attr_box2i_t){.max = {.x = sink->frame.width - 1, .y = sink->frame.height - 1}};
    exr_attr_box2i_t window = exr_layout_of(original)->data_window;
    window.min.x += sink->origin.x;
    window.min.y += sink->origin.y;
    window.max.x += sink->origin.x - (current->width - sink->frame.width);
    window.max.y += sink->origin.y - (current->height - sink->frame.height);
    return window;
}

/* As the source was stored, unless that would lose something again. */
static exr_compression_t compression_of(const io_frame *original) {
    exr_compression_t own = original ? exr_layout_of(original)->compression : EXR_COMPRESSION_ZIP;
    return own <= EXR_COMPRESSION_PIZ ? own : EXR_COMPRESSION_ZIP;
}

static bool write_primaries(encoder *state, int part, const io_colour_space *space,
                            sfu_error *error) {
    io_primaries p = io_space_primaries(space);
    exr_attr_chromaticities_t points = {(float)p.red.x,   (float)p.red.y,  (float)p.green.x,
                                        (float)p.green.y, (float)p.blue.x, (float)p.blue.y,
                                        (float)p.white.x, (float)p.white.y};
    return io_space_has_srgb_primaries(space) ||
           check(
               state,
               io_exr.exr_attr_set_chromaticities(state->context, part, "chromaticities", &points),
               error);
}

static bool add_part(io_sink *sink, int part, sfu_error *error) {
    encoder *state = sink->state;
    exr_context_t context = state->context;
    const io_frame *original = original_of(sink, part);
    exr_attr_box2i_t window = data_window_of(sink, part);
    const char *name = NULL;
    if (original)
        io_exr.exr_get_name(exr_layout_of(original)->context, part, &name);
    if (window.max.x < window.min.x || window.max.y < window.min.y)
        return io_fail(error, "the kernel is larger than part %d of the input", part + 1);
    int added;
    return check(state, io_exr.exr_add_part(context, name, EXR_STORAGE_SCANLINE, &added), error) &&
           check(state,
                 io_exr.exr_initialize_required_attr_simple(context, part, sink->frame.width,
                                                            sink->frame.height,
                                                            compression_of(original)),
                 error) &&
           check(state, io_exr.exr_set_data_window(context, part, &window), error) &&
           (!original || (check(state,
                                io_exr.exr_set_display_window(
                                    context, part, &exr_layout_of(original)->display_window),
                                error) &&
                          check(state, io_exr_copy_attributes(context, part, sink), error))) &&
           write_primaries(state, part, part > 0 ? &original->space : &sink->frame.space, error) &&
           add_channels(sink, part, error);
}

/* A flag in the source's version field allows names past 31 bytes, which old programs refuse. */
static bool has_long_names(const io_sink *sink) {
    enum { FLAGS_OFFSET = 5, LONG_NAMES = 4 };
    uint8_t flags = 0;
    return sink->same_format &&
           io_read_at(sink->source->descriptor, FLAGS_OFFSET, &flags, 1, NULL) &&
           flags & LONG_NAMES;
}

static bool write_headers(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = io_exr_stay_quiet;
    setup.user_data = sink;
    setup.write_fn = write_bytes;
    bool ok =
        io_exr_open(error) &&
        check(state,
              io_exr.exr_start_write(&state->context, io_name_descriptor(sink->descriptor).text,
                                     EXR_WRITE_FILE_DIRECTLY, &setup),
              error) &&
        check(state, io_exr.exr_set_longname_support(state->context, has_long_names(sink)), error);
    for (int part = 0; ok && part < sink->frame_count; part++)
        ok = add_part(sink, part, error);
    return ok && check(state, io_exr.exr_write_header(state->context), error);
}

/* ---- The pixels ---------------------------------------------------------------------------- */

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    if ((sink->index == 0 && !write_headers(sink, error)) ||
        !list_names(sink, sink->index, &state->names, error) ||
        !check(state,
               io_exr.exr_get_scanlines_per_chunk(state->context, sink->index, &state->chunk_rows),
               error))
        return false;
    state->top = data_window_of(sink, sink->index).min.y;
    free(state->band);
    state->band = malloc(state->chunk_rows * io_row_size(frame) +
                         2 * sizeof(double) * (size_t)(frame->width + 1));
    return state->band || io_no_memory(error);
}

/* Gives one channel of the band its own type, which is never wider than the frame's. */
static void narrow(encoder *state, const io_frame *frame, uint8_t *first, int rows, io_sample own) {
    size_t width = (size_t)frame->width, size = io_samples[frame->sample].size;
    size_t band_size = state->chunk_rows * io_row_size(frame);
    double *wide = (double *)state->band + (band_size + sizeof *wide - 1) / sizeof *wide;
    void *narrowed = wide + width;
    for (int y = 0; y < rows; y++, first += io_row_size(frame)) {
        io_copy_strided(wide, size, first, io_pixel_size(frame), width, size);
        io_samples_cast(frame->sample, wide, own, narrowed, width);
        io_copy_strided(first, io_pixel_size(frame), narrowed, io_samples[own].size, width,
                        io_samples[own].size);
    }
}

static bool write_chunk(io_sink *sink, int top, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    int part = sink->index;
    exr_chunk_info_t info;
    exr_encode_pipeline_t chunk = EXR_ENCODE_PIPELINE_INITIALIZER;
    bool ok =
        check(state,
              io_exr.exr_write_scanline_chunk_info(state->context, part, state->top + top, &info),
              error) &&
        check(state, io_exr.exr_encoding_initialize(state->context, part, &info, &chunk), error);
    for (int i = 0; ok && i < chunk.channel_count; i++) {
        exr_coding_channel_info_t *channel = &chunk.channels[i];
        int place =
            io_exr_find_name((char *)state->names.data, frame->channels, channel->channel_name);
        uint8_t *first = state->band + place * io_samples[frame->sample].size;
        if (exr_sample_of(channel->data_type) != frame->sample)
            narrow(state, frame, first, info.height, exr_sample_of(channel->data_type));
        channel->encode_from_ptr = first;
        channel->user_pixel_stride = (int32_t)io_pixel_size(frame);
        channel->user_line_stride = (int32_t)io_row_size(frame);
    }
    ok = ok &&
         check(state, io_exr.exr_encoding_choose_default_routines(state->context, part, &chunk),
               error) &&
         check(state, io_exr.exr_encoding_run(state->context, part, &chunk), error);
    io_exr.exr_encoding_destroy(state->context, &chunk);
    return ok;
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    size_t row_size = io_row_size(&sink->frame);
    for (int end = y + count; y < end; y++, rows += row_size) {
        int place = y % state->chunk_rows;
        memcpy(state->band + place * row_size, rows, row_size);
        if ((place + 1 == state->chunk_rows || y + 1 == sink->frame.height) &&
            !write_chunk(sink, y - place, error))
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
                                   .own_samples = IO_BIT(IO_U32) | IO_BIT(IO_F64),
                                   .holds = IO_GREY | IO_PREMULTIPLIED | IO_BANDS | IO_PAGES |
                                            IO_MOSTLY_STILL,
                                   .state_size = sizeof(encoder),
                                   .decoder = &io_exr_decoder,
                                   .can_state = io_space_is_linear,
                                   .begin = begin,
                                   .write_rows = write_rows,
                                   .finish = finish,
                                   .close = close_exr};
