#include "imageio/scale.h"

#include <math.h>
#include <stdlib.h>

enum { BAND_BYTES = 1 << 20 };

/* Integers are taken on their type's scale if they span this share of it, and floats if this share
 * of them lies within 0..1. */
static const double least_share = 0.25;

/* Linear light below this is 3 levels of 255, or fewer. */
static const double darkest_light = 1e-3;

/* The largest whole number that the output can take. */
static double largest_output(const io_encoder *encoder, const io_write_options *options) {
    return options->bits == 8 || !io_stores(encoder, IO_U16) ? UINT8_MAX : UINT16_MAX;
}

static bool changes_scale(const io_frame *frame, const io_encoder *encoder,
                          const io_write_options *options) {
    io_sample wanted = options->out_type ? io_sample_of(options->out_type) : frame->sample;
    return options->bits || !(io_stores(encoder, wanted) ||
                              (io_sample_is_float(wanted) && io_stores(encoder, IO_F32)));
}

static bool scale_is_open(const io_sink *sink, const io_frame *frame,
                          const io_write_options *options) {
    const io_encoder *encoder = sink->encoder;
    if (!changes_scale(frame, encoder, options) || frame->sample == IO_U8 ||
        frame->sample == IO_BOOL ||
        (sink->same_format && (frame->is_copied || (!options->bits && encoder->own_samples))))
        return false;
    if (frame->sample == IO_U16)
        return frame->is_array && !options->bits && io_stores(encoder, IO_U8);
    return !io_sample_is_float(frame->sample) || (frame->is_array && options->exposure == 0);
}

/* ---- Looking at the numbers ---------------------------------------------------------------- */

/* Of the finite samples that are not missing. */
typedef struct census {
    double low, high;
    bool has_fractions;
    double inside, outside; /* how many lie within 0..1 and beyond it, apart from zeros */
} census;

static void count_row(census *found, const io_frame *frame, const double *values, int width) {
    double mark = frame->missing.stays_in_rows ? frame->missing.value : NAN;
    int colours = io_min(io_frame_colours(frame), 3);
    for (int x = 0; x < width; x++, values += frame->channels) {
        for (int c = 0; c < colours; c++) {
            double value = values[c];
            if (!isfinite(value) || value == mark)
                continue;
            found->low = value < found->low ? value : found->low;
            found->high = value > found->high ? value : found->high;
            found->has_fractions = found->has_fractions || value != floor(value);
            found->inside += value > 0 && value <= 1;
            found->outside += value < 0 || value > 1;
        }
    }
}

/* Whether the numbers make a picture on their type's own scale, which for floats is 0 to 1. */
static bool suits_type(const census *found, io_sample sample, double samples) {
    const io_sample_info *type = &io_samples[sample];
    if (!io_sample_is_float(sample))
        return found->high - (type->black < 0 ? found->low : 0) >=
               least_share * (type->white - type->black);
    return found->inside >= least_share * samples && (found->high >= darkest_light || samples == 0);
}

static bool count_frame(census *found, io_reader *reader, int index, sfu_error *error) {
    const io_frame *frame = &io_reader_source(reader)->frames[index];
    sfu_image band = io_reader_shape(reader, index);
    size_t count = (size_t)band.width * (size_t)band.channels;
    int height = band.height, rows = io_rows_within(BAND_BYTES, (size_t)band.row_stride, height);
    double *values = malloc(count * sizeof *values);
    band.data = malloc((size_t)rows * (size_t)band.row_stride);
    bool ok = (values && band.data) || io_no_memory(error);
    for (int y = 0; ok && y < height; y += rows) {
        band.height = io_min(rows, height - y);
        ok = io_reader_read(reader, index, y, &band, error);
        for (int i = 0; ok && i < band.height; i++) {
            io_samples_load(io_sample_of(band.type), (char *)band.data + i * band.row_stride,
                            values, count);
            count_row(found, frame, values, band.width);
        }
        /* Stop once the rest can change nothing. */
        if ((found->has_fractions || frame->sample == IO_U16) &&
            suits_type(found, frame->sample, found->outside + (double)count * height))
            break;
    }
    free(values);
    free(band.data);
    return ok;
}

bool io_scale_choose(io_scale *scale, io_sink *sink, io_reader *reader,
                     const io_write_options *options, sfu_error *error) {
    *scale = (io_scale){.whole = IO_SAMPLE_COUNT, .range = options->range};
    if (scale->range.x == scale->range.y)
        scale->range.x = 0;
    if (scale->range.is_set)
        return scale->range.x != scale->range.y || io_fail(error, "--range must not be empty");
    /* A format of floats alone holds any integer as it is. */
    if (!reader || !io_stores(sink->encoder, IO_U8))
        return true;
    census found = {.low = INFINITY, .high = -INFINITY};
    io_sample sample = IO_SAMPLE_COUNT;
    for (int i = 0; i < sink->frame_count; i++) {
        if (!scale_is_open(sink, &sink->source->frames[i], options))
            continue;
        sample = sample == IO_SAMPLE_COUNT ? sink->source->frames[i].sample : sample;
        if (!count_frame(&found, reader, i, error))
            return false;
    }
    if (found.low > found.high)
        return true;
    bool is_light = io_sample_is_float(sample) && found.high <= 1;
    if (!found.has_fractions && !is_light && found.low >= 0 &&
        found.high <= largest_output(sink->encoder, options)) {
        scale->whole = found.high > UINT8_MAX || options->bits == 16 ? IO_U16 : IO_U8;
        return true;
    }
    return suits_type(&found, sample, found.inside + found.outside) ||
           io_fail(error,
                   "numbers from %.6g to %.6g have no clear scale in %s; %ssay which are black and "
                   "white, as with --range %.6g,%.6g",
                   found.low, found.high, sink->encoder->name,
                   io_sample_is_float(sample) ? "give --exposure for linear light, or " : "",
                   found.low, found.high);
}

/* ---- Frames and rows ----------------------------------------------------------------------- */

bool io_scale_begin(io_scale *scale, const io_sink *sink, const io_write_options *options,
                    io_frame *original, sfu_image *shape, sfu_error *error) {
    const io_encoder *encoder = sink->encoder;
    io_scale_end(scale);
    if (!scale->range.is_set || (original->is_copied && sink->same_format)) {
        if (!scale_is_open(sink, original, options))
            return true;
        if (scale->whole != IO_SAMPLE_COUNT)
            original->sample = scale->whole;
        else if (!io_stores(encoder, IO_U8))
            original->sample = IO_F32;
        return true;
    }
    scale->given = (io_frame){.width = shape->width,
                              .channels = shape->channels,
                              .sample = io_sample_of(shape->type),
                              .alpha = shape->alpha ? (sfu_alpha)shape->alpha : original->alpha};
    scale->alpha_white = io_samples[original->sample].white;
    bool is_narrow = largest_output(encoder, options) == UINT8_MAX && io_stores(encoder, IO_U8);
    original->sample = is_narrow ? IO_U8 : IO_U16;
    scale->white = io_samples[original->sample].white;
    shape->type = SFU_F64;
    scale->row = malloc((size_t)shape->width * (size_t)shape->channels * sizeof *scale->row);
    return scale->row || io_no_memory(error);
}

const void *io_scale_row(const io_scale *scale, const void *row) {
    if (!scale->row)
        return row;
    const io_frame *given = &scale->given;
    int colours = io_frame_colours(given);
    double span = scale->range.y - scale->range.x, *pixel = scale->row;
    io_samples_load(given->sample, row, pixel, (size_t)given->width * (size_t)given->channels);
    for (int x = 0; x < given->width; x++, pixel += given->channels) {
        for (int c = 0; c < colours; c++)
            pixel[c] = (pixel[c] - scale->range.x) * scale->white / span;
        if (given->alpha)
            pixel[colours] *= scale->white / scale->alpha_white;
    }
    return scale->row;
}

void io_scale_end(io_scale *scale) {
    free(scale->row);
    scale->row = NULL;
}
