#include "imageio/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/bounds.h"
#include "imageio/codec.h"
#include "imageio/colour/label.h"
#include "imageio/descriptors.h"
#include "imageio/formats.h"
#include "imageio/gzip.h"
#include "imageio/metadata.h"
#include "imageio/missing_read.h"
#include "imageio/orientation.h"
#include "imageio/side_files.h"
#include "imageio/unread_formats.h"

enum { SCRATCH_BYTES = 1 << 20 };

struct io_reader {
    io_source source;
    io_read_options options;
    int frame;           /* the one last read, or -1 */
    int next_row;        /* of a decoder that goes from the top; -1 before it has started */
    io_upright *upright; /* of that frame, if it is not stored upright */
    io_upright *upright_mask;
    char name[];
};

/* ---- Opening ------------------------------------------------------------------------------- */

static void close_decoder(io_source *source) {
    if (source->state && source->decoder->close)
        source->decoder->close(source);
    free(source->state);
    for (int i = 0; i < source->frame_count; i++)
        io_metadata_free(&source->frames[i].metadata);
    free(source->frames);
    io_blob_free(&source->stacks);
    source->state = source->frames = NULL;
    source->frame_count = 0;
    source->metadata_bytes = 0;
}

static bool open_decoder(io_source *source, const io_decoder *decoder, sfu_error *error) {
    source->decoder = decoder;
    source->extension = decoder->extension;
    source->instead = NULL;
    source->state = calloc(1, decoder->state_size);
    if (!source->state)
        return io_no_memory(error);
    return decoder->open(source, error) &&
           (source->frame_count > 0 || io_fail(error, "it holds no picture"));
}

/* The start of a gzipped file cannot be opened, but the size that its header claims is checked. */
static bool check_header(const io_source *start, sfu_error *error) {
    io_source trial = *start;
    uint8_t head[IO_HEAD_SIZE];
    if (!io_read_at(trial.descriptor, 0, head, sizeof head, error))
        return false;
    open_decoder(&trial, io_find_decoder(head, sizeof head), error);
    close_decoder(&trial);
    return !trial.too_large;
}

static bool find_decoder(io_source *source, const io_decoder **decoder, sfu_error *error) {
    uint8_t head[IO_HEAD_SIZE];
    for (bool unzipped = false;; unzipped = true) {
        size_t size = source->size < sizeof head ? (size_t)source->size : sizeof head;
        if (!io_read_at(source->descriptor, 0, head, size, error))
            return false;
        const char *refusal = io_find_refusal(head, size);
        if (refusal)
            return io_fail(error, "%s", refusal);
        *decoder = io_find_decoder(head, size);
        if (*decoder == &io_vips_decoder && io_names_table(source->name))
            *decoder = &io_csv_decoder;
        if (unzipped || !IO_STARTS(head, size, "\x1f\x8b"))
            return true;
        if (!io_unzip(source, check_header, error))
            return false;
    }
}

/* Alpha in floats must run from 0 to 1. Signed and wide integers become floats without scaling, so
 * they cannot be alpha. */
static bool can_be_alpha(io_sample sample) {
    return sample == IO_U8 || sample == IO_U16 || io_samples[sample].white == 1;
}

static bool choose_alpha(io_frame *frame, const io_read_options *options, sfu_error *error) {
    if (frame->alpha && !can_be_alpha(frame->sample)) {
        frame->alpha = SFU_ALPHA_NONE;
        frame->model = IO_MODEL_ARRAY;
    }
    frame->filtered_alpha = frame->alpha;
    /* Grey, RGB and CMYK have no channel to spare, and a folder may mix them with RGBA. */
    bool spare = frame->model == IO_MODEL_ARRAY || frame->model == IO_MODEL_BANDS;
    if (!options->alpha_given || (!frame->alpha && (!spare || frame->channels == 1)))
        return true;
    frame->filtered_alpha = options->alpha;
    return !options->alpha || can_be_alpha(frame->sample) ||
           io_fail(error, "--alpha does not apply to %s samples", io_samples[frame->sample].name);
}

static bool open_side_mask(io_source *source, const char *name, sfu_error *error) {
    io_source *mask = source->side_mask = calloc(1, sizeof *mask);
    if (!mask)
        return io_no_memory(error);
    mask->name = source->name;
    if (!io_open_file(mask, name, error) || !open_decoder(mask, &io_tiff_decoder, error))
        return false;
    const io_frame *stored = mask->frames;
    io_frame *frame = source->frames;
    frame->missing.has_mask = true;
    if (stored->channels > 1)
        return io_fail(error, "a mask for each channel is not supported");
    return (stored->width == frame->width && stored->height == frame->height &&
            stored->sample == IO_U8) ||
           io_fail(error, "it does not fit the picture");
}

static bool read_side_files(io_reader *reader, sfu_error *error) {
    io_source *source = &reader->source;
    io_side_name mask;
    if (!reader->options.nodata.is_set && !io_read_side_nodata(source->name, source->frames, error))
        return false;
    if (source->frames->missing.has_mask || !io_find_side_file(source->name, ".msk", &mask) ||
        open_side_mask(source, mask.text, error))
        return true;
    io_blame(error, "the .msk file beside it");
    return false;
}

static bool open_source(io_reader *reader, sfu_error *error) {
    io_source *source = &reader->source;
    if (source->size == 0)
        return io_fail(error, "the file is empty");
    const io_decoder *decoder;
    if (!find_decoder(source, &decoder, error))
        return false;
    for (; !open_decoder(source, decoder, error); decoder = source->instead) {
        if (!source->instead)
            return false;
        close_decoder(source);
    }
    if (!io_count_last_metadata(source, error) || !io_check_frames(source, error))
        return false;
    if (reader->options.orientation)
        source->frames->orientation = reader->options.orientation;
    for (int i = 0; source->drop_topics && i < source->frame_count; i++)
        if (!io_metadata_drop(&source->frames[i].metadata, source->drop_topics, error))
            return false;
    io_read_labels(source);
    if (source->has_path && !read_side_files(reader, error))
        return false;
    for (int i = 0; i < source->frame_count; i++)
        if (!choose_alpha(&source->frames[i], &reader->options, error) ||
            !io_missing_choose(&source->frames[i], reader->options.nodata, error))
            return false;
    return true;
}

io_reader *io_reader_adopt(const char *name, const io_source *file, const io_read_options *options,
                           sfu_error *error) {
    size_t name_size = strlen(io_input_name(name)) + 1;
    io_reader *reader = calloc(1, sizeof *reader + name_size);
    if (reader) {
        memcpy(reader->name, io_input_name(name), name_size);
        reader->options = options ? *options : (io_read_options){0};
        reader->source = *file;
        reader->source.name = reader->name;
        reader->source.stored_size = file->size;
        reader->source.max_pixels = reader->options.max_pixels;
        reader->source.max_pixels_given = reader->options.max_pixels_given;
        reader->source.axes = reader->options.axes;
        reader->source.drop_topics = reader->options.drop_topics;
        reader->frame = -1;
    } else {
        close(file->descriptor);
    }
    if (reader ? open_source(reader, error) : io_no_memory(error))
        return reader;
    io_blame(error, io_input_name(name));
    io_reader_close(reader);
    return NULL;
}

io_reader *io_reader_open(const char *name, const io_read_options *options, sfu_error *error) {
    io_source file = {0};
    if (io_open_file(&file, name, error))
        return io_reader_adopt(name, &file, options, error);
    io_blame(error, io_input_name(name));
    return NULL;
}

static void close_source(io_source *source) {
    close_decoder(source);
    if (source->descriptor >= 0)
        close(source->descriptor);
}

void io_reader_close(io_reader *reader) {
    if (!reader)
        return;
    io_upright_free(reader->upright);
    io_upright_free(reader->upright_mask);
    if (reader->source.side_mask)
        close_source(reader->source.side_mask);
    free(reader->source.side_mask);
    close_source(&reader->source);
    free(reader);
}

/* ---- What the file holds ------------------------------------------------------------------- */

int io_reader_frames(const io_reader *reader) {
    return reader->source.frame_count;
}

sfu_image io_reader_shape(const io_reader *reader, int frame) {
    const io_frame *stored = &reader->source.frames[frame];
    bool swap = io_swaps_axes(stored->orientation);
    sfu_image shape =
        sfu_image_packed(NULL, io_working_type(stored), swap ? stored->height : stored->width,
                         swap ? stored->width : stored->height, stored->channels);
    shape.alpha = stored->filtered_alpha;
    return shape;
}

const io_colour_space *io_reader_space(const io_reader *reader, int frame) {
    return &reader->source.frames[frame].space;
}

const char *io_reader_extension(const io_reader *reader) {
    return reader->source.extension;
}

const io_source *io_reader_source(const io_reader *reader) {
    return &reader->source;
}

bool io_reader_inverts_ink(const io_reader *reader, int frame) {
    const io_frame *stored = &reader->source.frames[frame];
    return reader->options.ink_as_light && stored->model == IO_MODEL_CMYK &&
           !stored->missing.has_value && !stored->missing.has_mask &&
           (stored->sample == IO_U8 || stored->sample == IO_U16);
}

bool io_reader_extra(io_reader *reader, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                     sfu_error *error) {
    io_source *source = &reader->source;
    *image = (sfu_image){0};
    if (!(source->loadable & extra) ||
        source->decoder->read_extra(source, extra, image, kind, error))
        return true;
    free(image->data);
    image->data = NULL;
    io_blame(error, reader->name);
    return false;
}

/* ---- Rows ---------------------------------------------------------------------------------- */

/* Brings a decoder that goes from the top to row `y`, using `scratch` for the rows before. */
static bool seek_row(io_reader *reader, int y, uint8_t *scratch, int scratch_rows,
                     sfu_error *error) {
    io_source *source = &reader->source;
    if (reader->next_row < 0 || reader->next_row > y) {
        if (!source->decoder->start(source, reader->frame, error))
            return false;
        reader->next_row = 0;
    }
    while (reader->next_row < y) {
        int count = io_min(scratch_rows, y - reader->next_row);
        if (!source->decoder->read_rows(source, reader->frame, reader->next_row, count, scratch,
                                        error))
            return false;
        reader->next_row += count;
    }
    return true;
}

static bool read_stored(void *user, int y, int count, uint8_t *rows, sfu_error *error) {
    io_reader *reader = user;
    io_source *source = &reader->source;
    bool done = (!source->decoder->start || seek_row(reader, y, rows, count, error)) &&
                source->decoder->read_rows(source, reader->frame, y, count, rows, error);
    reader->next_row = done ? y + count : -1;
    return done;
}

static bool read_upright(io_reader *reader, int y, int count, uint8_t *rows, sfu_error *error) {
    const io_frame *frame = &reader->source.frames[reader->frame];
    if (frame->orientation <= 1)
        return read_stored(reader, y, count, rows, error);
    if (!reader->upright)
        reader->upright = io_upright_create(frame, read_stored, reader, error);
    return reader->upright && io_upright_read(reader->upright, y, count, rows, error);
}

/* For rows that have another type than the stored one, or gaps between them. */
static bool read_through_scratch(io_reader *reader, int y, const sfu_image *rows,
                                 sfu_error *error) {
    io_sample stored = reader->source.frames[reader->frame].sample;
    size_t samples = (size_t)rows->width * (size_t)rows->channels;
    size_t row_size = samples * io_samples[stored].size;
    int batch = io_rows_within(SCRATCH_BYTES, row_size, rows->height);
    uint8_t *scratch = malloc(batch * row_size);
    bool ok = scratch || io_no_memory(error);
    for (int done = 0; ok && done < rows->height; done += batch) {
        int count = io_min(batch, rows->height - done);
        ok = read_upright(reader, y + done, count, scratch, error);
        for (int i = 0; ok && i < count; i++)
            io_samples_cast(stored, scratch + i * row_size, io_sample_of(rows->type),
                            (uint8_t *)rows->data + (done + i) * rows->row_stride, samples);
    }
    free(scratch);
    return ok;
}

bool io_reader_read(io_reader *reader, int frame, int y, const sfu_image *rows, sfu_error *error) {
    if (rows->height == 0)
        return true;
    if (frame != reader->frame) {
        io_upright_free(reader->upright);
        io_upright_free(reader->upright_mask);
        reader->upright = reader->upright_mask = NULL;
        reader->frame = frame;
        reader->next_row = -1;
    }
    io_sample stored = reader->source.frames[frame].sample;
    bool direct = stored == io_sample_of(rows->type) &&
                  rows->row_stride == io_reader_shape(reader, frame).row_stride;
    if (!(direct ? read_upright(reader, y, rows->height, rows->data, error)
                 : read_through_scratch(reader, y, rows, error)) ||
        !io_missing_to_nan(&reader->source, frame, &reader->upright_mask, y, rows, error)) {
        io_blame(error, reader->name);
        return false;
    }
    for (int i = 0; io_reader_inverts_ink(reader, frame) && i < rows->height; i++)
        io_samples_invert(stored, (uint8_t *)rows->data + i * rows->row_stride, (size_t)rows->width,
                          rows->channels, 4);
    return true;
}

io_sample io_reader_sample(const io_reader *reader, int frame) {
    return reader->source.frames[frame].sample;
}

bool io_reader_is_unscaled(const io_reader *reader, int frame) {
    const io_frame *stored = &reader->source.frames[frame];
    return io_samples[stored->sample].white > 1 &&
           io_sample_is_float(io_sample_of(io_working_type(stored)));
}

sfu_number io_reader_nodata(const io_reader *reader, int frame) {
    const io_missing *missing = &reader->source.frames[frame].missing;
    return (sfu_number){missing->stays_in_rows ? missing->value : NAN,
                        missing->has_value || missing->has_mask};
}

bool io_reader_copies(const io_reader *reader, int frame, int channel) {
    return io_frame_copies(&reader->source.frames[frame], channel);
}

void io_reader_round(const io_reader *reader, int frame, const sfu_image *rows) {
    const io_frame *stored = &reader->source.frames[frame];
    io_sample working = io_sample_of(io_working_type(stored));
    for (int y = 0; stored->sample != working && y < rows->height; y++)
        io_samples_round(stored->sample, working, (char *)rows->data + y * rows->row_stride,
                         (size_t)rows->width * (size_t)rows->channels);
}
