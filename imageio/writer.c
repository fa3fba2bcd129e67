#include "imageio/writer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "imageio/adapt.h"
#include "imageio/codec.h"
#include "imageio/descriptors.h"
#include "imageio/formats.h"
#include "imageio/missing_write.h"
#include "imageio/omissions.h"
#include "imageio/output.h"
#include "imageio/scale.h"
#include "imageio/side_files.h"

enum { BATCH_BYTES = 1 << 20, PAGE_DELAY = 100 };

struct io_writer {
    io_sink sink;
    io_write_options options;
    io_reader *reader;
    io_output *output;
    io_frame original; /* the source's frame, with the type that gives its scale */
    io_scale scale;
    io_conversion conversion;
    io_marker marker;
    int y;
    uint8_t *buffer; /* converted rows: a batch, or the frame for an encoder that takes it whole */
    int buffer_rows;
    sfu_image gain_map;
    io_omissions omissions;
    sfu_error notice;
    bool has_path; /* it is not standard output */
    char name[];
};

static void compose_notice(io_writer *writer) {
    const char *omitted = writer->omissions.notice;
    if (writer->sink.notes[0])
        io_set_error(&writer->notice, "for %s, %s%s%s", writer->sink.encoder->name,
                     writer->sink.notes, omitted[0] ? "; " : "", omitted);
    else
        io_set_error(&writer->notice, "%s", omitted);
    io_blame(&writer->notice, writer->name);
}

static bool blame(const io_writer *writer, sfu_error *error) {
    io_blame(error, writer->name);
    return false;
}

/* ---- Opening ------------------------------------------------------------------------------- */

static bool frames_are_alike(const io_reader *reader) {
    sfu_image first = io_reader_shape(reader, 0);
    const io_frame *frames = io_reader_source(reader)->frames;
    for (int i = 1; i < io_reader_frames(reader); i++) {
        sfu_image shape = io_reader_shape(reader, i);
        if (shape.width != first.width || shape.height != first.height ||
            shape.channels != first.channels || frames[i].sample != frames[0].sample ||
            frames[i].alpha != frames[0].alpha || frames[i].model != frames[0].model)
            return false;
    }
    return true;
}

static void choose_frames(io_writer *writer) {
    io_sink *sink = &writer->sink;
    const io_source *source = sink->source;
    unsigned holds = sink->encoder->holds;
    sink->frame_count = 1;
    if (!source || source->frame_count == 1)
        return;
    if (holds & IO_MOSTLY_STILL && !sink->same_format)
        holds = 0;
    bool animates = holds & IO_ANIMATION, alike = frames_are_alike(writer->reader);
    if (animates ? !alike : !(holds & IO_PAGES) || (holds & IO_ONE_SHAPE && !alike)) {
        io_note(sink, "only the first of %d %s%s was written", source->frame_count,
                alike ? "" : "unlike ", source->animated ? "frames" : "pages");
        return;
    }
    sink->frame_count = source->frame_count;
    sink->animated = animates;
    sink->loops = source->loops;
    if (source->animated && !animates)
        io_note(sink, "the frames were written without their timing");
}

static void note_copies(io_sink *sink) {
    bool filters_any = false;
    for (int i = 0; i < sink->frame_count; i++) {
        const io_frame *frame = &sink->source->frames[i];
        if (frame->holds_errors)
            io_note(sink, "errors and weights were copied, and describe the unfiltered data");
        for (int c = 0; c < frame->channels && !filters_any; c++)
            filters_any = !io_frame_copies(frame, c);
    }
    if (!filters_any)
        io_note(sink, "nothing was filtered, since flags and ids are copied");
}

static bool prepare(io_writer *writer, sfu_error *error) {
    io_sink *sink = &writer->sink;
    sink->encoder = io_find_encoder(writer->options.format);
    if (!sink->encoder)
        return io_fail(error, "cannot write the format '%s'", writer->options.format);
    if (sink->encoder->absent)
        return io_absent(error, sink->encoder->name, sink->encoder->absent);
    sink->source = writer->reader ? io_reader_source(writer->reader) : NULL;
    sink->same_format = sink->source && sink->source->decoder == sink->encoder->decoder;
    sink->quality = writer->options.quality;
    sink->stays_lossless = sink->source && sink->source->lossless && !writer->options.quality_given;
    sink->gain_map = &writer->gain_map;
    sink->strip = writer->options.strip;
    sink->retyped =
        writer->options.out_type || writer->options.bits || writer->options.range.is_set;
    sink->altered = writer->options.filtered || sink->retyped || writer->options.exposure != 0;
    sink->origin = writer->options.origin;
    sink->name = writer->name;
    sink->index = -1;
    choose_frames(writer);
    writer->omissions = io_find_omissions(sink);
    if (writer->options.filtered && sink->source)
        note_copies(sink);
    sink->state = calloc(1, sink->encoder->state_size + 1);
    return (sink->state || io_no_memory(error)) &&
           io_scale_choose(&writer->scale, sink, writer->reader, &writer->options, error);
}

io_writer *io_writer_open(const char *name, const io_write_options *options, io_reader *source,
                          sfu_error *error) {
    const char *shown = io_output_name(name);
    size_t name_size = strlen(shown) + 1;
    io_writer *writer = calloc(1, sizeof *writer + name_size);
    if (writer) {
        memcpy(writer->name, shown, name_size);
        writer->options = *options;
        writer->reader = source;
        writer->has_path = strcmp(name, "-") != 0;
    }
    if (writer ? prepare(writer, error) : io_no_memory(error))
        writer->output = io_output_open(name, writer->sink.encoder->extensions[0], error);
    else
        io_blame(error, shown);
    if (!writer || !writer->output) {
        io_writer_close(writer);
        return NULL;
    }
    writer->sink.path = io_output_path(writer->output);
    writer->sink.descriptor = io_output_descriptor(writer->output);
    return writer;
}

int io_writer_frames(const io_writer *writer) {
    return writer->sink.frame_count;
}

const char *io_writer_losses(const io_writer *writer) {
    return writer->omissions.lost[0] ? writer->omissions.lost : NULL;
}

sfu_image *io_writer_gain_map(io_writer *writer) {
    return io_keeps_gain_map(&writer->sink) ? &writer->gain_map : NULL;
}

/* ---- Frames and rows ----------------------------------------------------------------------- */

/* Sets the sink's frame, and prepares all that a row goes through but the conversion's start. */
static bool adapt_frame(io_writer *writer, const io_frame *source_frame, const sfu_image *shape,
                        sfu_error *error) {
    io_sink *sink = &writer->sink;
    io_frame *original = &writer->original;
    io_write_options options = writer->options;
    sfu_image scaled = *shape;
    *original = *source_frame;
    /* Flags and ids need their own type. */
    if (sink->same_format && (original->is_copied || original->holds_ids))
        options.out_type = 0;
    if (sink->same_format && original->is_copied) {
        options.bits = 0;
        options.exposure = 0;
    }
    if (!io_scale_begin(&writer->scale, sink, &options, original, &scaled, error) ||
        !io_adapt(sink, original, &scaled, &options, &writer->conversion, error))
        return false;
    const io_pixels *from = &writer->conversion.from, *to = &writer->conversion.to;
    sink->rescaled =
        writer->scale.row || io_samples[from->scale].white != io_samples[to->scale].white;
    return io_marker_begin(&writer->marker, sink, original, io_sample_of(shape->type),
                           &writer->conversion, error);
}

static bool begin_frame(io_writer *writer, const sfu_image *shape, sfu_error *error) {
    io_sink *sink = &writer->sink;
    if (writer->y != sink->frame.height || sink->index + 1 >= sink->frame_count)
        return io_fail(error, "a frame was begun out of turn");
    sink->index++;
    writer->y = 0;
    io_frame bare = {.sample = io_sample_of(shape->type), .model = IO_MODEL_ARRAY};
    const io_frame *original = sink->source ? &sink->source->frames[sink->index] : &bare;
    io_conversion_end(&writer->conversion);
    if (!adapt_frame(writer, original, shape, error))
        return false;
    if (sink->source && sink->animated && !sink->source->animated)
        sink->frame.delay = PAGE_DELAY;
    writer->conversion.inverted_ink =
        writer->reader && io_reader_inverts_ink(writer->reader, sink->index);
    size_t row_size = io_row_size(&sink->frame);
    writer->buffer_rows = sink->encoder->write_frame
                              ? shape->height
                              : io_rows_within(BATCH_BYTES, row_size, shape->height);
    free(writer->buffer);
    writer->buffer = malloc(writer->buffer_rows * row_size);
    if (!writer->buffer)
        return io_no_memory(error);
    return io_conversion_start(&writer->conversion, error) &&
           (!sink->encoder->begin || sink->encoder->begin(sink, error));
}

bool io_writer_begin_frame(io_writer *writer, const sfu_image *shape, sfu_error *error) {
    return begin_frame(writer, shape, error) || blame(writer, error);
}

/* --exposure brightens an EXR file's light, but not its ids. */
static void restore_ids(const io_writer *writer, const uint8_t *from, uint8_t *to) {
    const io_frame *frame = &writer->sink.frame;
    io_sample given = writer->marker.given_sample;
    size_t count = (size_t)frame->width * (size_t)frame->channels;
    for (size_t i = 0; i < count; i++)
        if (writer->original.holds_ids[i % (size_t)frame->channels])
            io_samples_cast(given, from + i * io_samples[given].size, frame->sample,
                            to + i * io_samples[frame->sample].size, 1);
}

/* `y` is the place in the frame of the first of all `rows`. */
static bool convert_rows(io_writer *writer, const sfu_image *rows, int y, int first, int count,
                         uint8_t *to, sfu_error *error) {
    bool alters_ids = writer->original.holds_ids && writer->sink.frame.channels == rows->channels &&
                      io_sample_is_float(writer->sink.frame.sample) &&
                      !io_conversion_is_copy(&writer->conversion);
    for (int i = first; i < first + count; i++, to += io_row_size(&writer->sink.frame)) {
        const uint8_t *from = (const uint8_t *)rows->data + i * rows->row_stride;
        io_convert_row(&writer->conversion, io_scale_row(&writer->scale, from), to);
        if (!io_marker_mark(&writer->marker, y + i, from, to, error))
            return false;
        if (alters_ids)
            restore_ids(writer, from, to);
    }
    return true;
}

static bool write_rows(io_writer *writer, const sfu_image *rows, sfu_error *error) {
    io_sink *sink = &writer->sink;
    const io_encoder *encoder = sink->encoder;
    size_t row_size = io_row_size(&sink->frame);
    int y = writer->y;
    if (rows->width != sink->frame.width || rows->height > sink->frame.height - y)
        return io_fail(error, "the rows do not fit the frame");
    writer->y += rows->height;
    if (encoder->write_frame) {
        if (!convert_rows(writer, rows, y, 0, rows->height, writer->buffer + y * row_size, error))
            return false;
        return writer->y < sink->frame.height || encoder->write_frame(sink, writer->buffer, error);
    }
    if (io_conversion_is_copy(&writer->conversion) && !writer->marker.alters_copies &&
        !writer->scale.row && rows->row_stride == (int64_t)row_size)
        return encoder->write_rows(sink, y, rows->height, rows->data, error);
    for (int done = 0; done < rows->height; done += writer->buffer_rows) {
        int count = io_min(writer->buffer_rows, rows->height - done);
        if (!convert_rows(writer, rows, y, done, count, writer->buffer, error) ||
            !encoder->write_rows(sink, y + done, count, writer->buffer, error))
            return false;
    }
    return true;
}

bool io_writer_write(io_writer *writer, const sfu_image *rows, sfu_error *error) {
    return rows->height == 0 || write_rows(writer, rows, error) || blame(writer, error);
}

static bool is_same_file(const io_source *source, const char *name) {
    struct stat read, written;
    return fstat(source->descriptor, &read) == 0 && stat(name, &written) == 0 &&
           read.st_dev == written.st_dev && read.st_ino == written.st_ino;
}

bool io_writer_commit(io_writer *writer, sfu_error *error) {
    io_sink *sink = &writer->sink;
    bool whole = sink->index + 1 == sink->frame_count && writer->y == sink->frame.height;
    if (!(whole ? !sink->encoder->finish || sink->encoder->finish(sink, error)
                : io_fail(error, "rows are missing")))
        return blame(writer, error);
    bool replaces_source = sink->source && is_same_file(sink->source, sink->name);
    if (!io_output_commit(writer->output, error))
        return false;
    if (writer->has_path)
        io_update_side_files(sink, replaces_source);
    compose_notice(writer);
    return true;
}

const char *io_writer_notice(const io_writer *writer) {
    return writer->sink.notes[0] || writer->omissions.notice[0] ? writer->notice.message : NULL;
}

void io_writer_close(io_writer *writer) {
    if (!writer)
        return;
    if (writer->sink.state && writer->sink.encoder->close)
        writer->sink.encoder->close(&writer->sink);
    free(writer->sink.state);
    io_blob_free(&writer->sink.made_profile);
    io_conversion_end(&writer->conversion);
    io_scale_end(&writer->scale);
    io_marker_end(&writer->marker);
    io_output_close(writer->output);
    free(writer->gain_map.data);
    free(writer->buffer);
    free(writer);
}
