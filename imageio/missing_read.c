#include "imageio/missing_read.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Programs print the largest float with too few digits, as 3.40282e38 or 3.402823467e38. */
static bool is_near_largest_float(double value) {
    return fabs(fabs(value) / FLT_MAX - 1) < 2e-6;
}

bool io_missing_choose(io_frame *frame, sfu_number given, sfu_error *error) {
    io_missing *missing = &frame->missing;
    missing->may_hold_nan = io_sample_is_float(frame->sample);
    if (frame->is_copied) {
        missing->has_value &= isnan(missing->value);
        return true;
    }
    if (given.is_set) {
        missing->is_replaced = missing->has_value && !isnan(missing->value) &&
                               io_sample_round(frame->sample, missing->value) !=
                                   io_sample_round(frame->sample, given.value);
        missing->has_value = missing->is_given = true;
        missing->value = given.value;
    }
    if (frame->sample == IO_F32 && is_near_largest_float(missing->value) &&
        fabs(missing->value) > FLT_MAX)
        missing->value = copysign(FLT_MAX, missing->value);
    if (missing->has_value && !io_sample_holds(frame->sample, missing->value)) {
        if (given.is_set && !isnan(given.value))
            return io_fail(error, "--nodata %.10g is no value of its %s samples", given.value,
                           io_samples[frame->sample].name);
        missing->has_value = false;
    }
    missing->value = missing->has_value ? io_sample_round(frame->sample, missing->value) : NAN;
    missing->stays_in_rows =
        missing->has_value && !io_sample_is_float(io_sample_of(io_working_type(frame)));
    /* Masked integers become floats without scaling, so their alpha would not run from 0 to 1 as
     * the filters expect. It is filtered like any other channel. */
    if (io_working_type(frame) != io_samples[frame->sample].working)
        frame->filtered_alpha = SFU_ALPHA_NONE;
    return true;
}

sfu_type io_working_type(const io_frame *frame) {
    sfu_type type = io_samples[frame->sample].working;
    return frame->missing.has_mask && !io_sample_is_float(io_sample_of(type)) ? SFU_F32 : type;
}

typedef struct mask_source {
    io_source *source;
    int frame;
} mask_source;

static bool read_stored_mask(void *user, int y, int count, uint8_t *rows, sfu_error *error) {
    const mask_source *mask = user;
    io_source *side = mask->source->side_mask;
    if (side && mask->frame == 0)
        return side->decoder->read_rows(side, 0, y, count, rows, error);
    return mask->source->decoder->read_mask(mask->source, mask->frame, y, count, rows, error);
}

static bool read_mask_row(mask_source mask, io_upright **upright, int y, uint8_t *row,
                          sfu_error *error) {
    const io_frame *frame = &mask.source->frames[mask.frame];
    if (frame->orientation <= 1)
        return read_stored_mask(&mask, y, 1, row, error);
    io_frame shape = {.width = frame->width,
                      .height = frame->height,
                      .channels = 1,
                      .sample = IO_U8,
                      .orientation = frame->orientation};
    if (!*upright)
        *upright = io_upright_create(&shape, read_stored_mask, &mask, error);
    return *upright && io_upright_read(*upright, y, 1, row, error);
}

/* `valid` has a byte for each pixel, or is NULL. */
static void mark_row(const io_frame *frame, const uint8_t *valid, int width, double *values) {
    double mark = frame->missing.value;
    bool is_largest = frame->sample == IO_F32 && is_near_largest_float(mark);
    double limit = copysign(FLT_MAX, mark);
    int colours = io_frame_colours(frame);
    for (int x = 0; x < width; x++, values += frame->channels) {
        for (int c = 0; c < colours; c++) {
            bool is_missing =
                values[c] == mark || (is_largest && values[c] == limit) || (valid && !valid[x]);
            if (is_missing && !io_frame_copies(frame, c))
                values[c] = NAN;
        }
    }
}

bool io_missing_to_nan(io_source *source, int index, io_upright **upright_mask, int y,
                       const sfu_image *rows, sfu_error *error) {
    const io_frame *frame = &source->frames[index];
    io_sample sample = io_sample_of(rows->type);
    bool has_mask = frame->missing.has_mask;
    if (!io_sample_is_float(sample) || (!has_mask && isnan(frame->missing.value)))
        return true;
    size_t count = (size_t)rows->width * (size_t)rows->channels;
    double *values = malloc(count * sizeof *values + (size_t)rows->width);
    if (!values)
        return io_no_memory(error);
    uint8_t *valid = has_mask ? (uint8_t *)(values + count) : NULL;
    bool ok = true;
    for (int i = 0; ok && i < rows->height; i++) {
        void *row = (char *)rows->data + i * rows->row_stride;
        ok = !valid ||
             read_mask_row((mask_source){source, index}, upright_mask, y + i, valid, error);
        if (ok) {
            io_samples_load(sample, row, values, count);
            mark_row(frame, valid, rows->width, values);
            io_samples_store(sample, values, row, count);
        }
    }
    free(values);
    return ok;
}
