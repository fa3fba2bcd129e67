#include "imageio/missing_write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"

/* ---- Choosing the mark --------------------------------------------------------------------- */

/* Whether the output can use the original's nodata value. */
static bool keeps_value(const io_sink *sink, io_missing missing) {
    bool wants_nan = io_sample_is_float(sink->frame.sample) && !missing.is_given &&
                     sink->encoder->holds & IO_NODATA_IS_NAN;
    return missing.has_value && !sink->rescaled && !wants_nan &&
           io_sample_holds(sink->frame.sample, missing.value) &&
           !(sink->encoder->holds & IO_ONLY_LIGHT && !(missing.value >= 0));
}

static void choose_mark(io_marker *marker, io_missing missing) {
    io_frame *frame = &marker->sink->frame;
    unsigned holds = marker->sink->encoder->holds;
    bool has_nan = io_sample_is_float(frame->sample) && !(holds & IO_ONLY_LIGHT);
    bool kept = keeps_value(marker->sink, missing);
    bool masked = missing.has_mask && holds & IO_MASK;
    /* PNG's nodata value is its transparent colour, which cannot stand beside alpha. */
    bool is_picture = holds & IO_STRAIGHT && !(holds & IO_MASK);
    bool declares = holds & IO_NODATA && !(is_picture && (frame->alpha || !kept));
    bool as_asked = kept && missing.is_given;

    marker->mark = kept ? missing.value : has_nan ? NAN : io_samples[frame->sample].black;
    marker->uses_alpha = is_picture && !has_nan && !declares && !as_asked;
    marker->reserves_mark = kept ? !marker->uses_alpha : declares && !masked && !has_nan;
    frame->missing = (io_missing){.has_value = declares && (kept || !masked),
                                  .has_mask = masked,
                                  .is_given = missing.is_given,
                                  .value = marker->mark};
    if (marker->uses_alpha)
        strcpy(marker->notice, "missing samples were made transparent");
    else if (!declares && !masked && !as_asked && !isnan(marker->mark))
        snprintf(marker->notice, sizeof marker->notice,
                 "missing samples were written as %.9g, with nothing to mark them", marker->mark);
}

/* The nearest other value of the type, or `mark` itself at the end of its range. */
static double next_value(io_sample sample, double mark, double direction) {
    for (int power = -1074; power < 1024; power++) {
        double value = io_sample_round(sample, mark + ldexp(direction, power));
        if (value != mark)
            return isfinite(value) ? value : mark;
    }
    return mark;
}

static bool reserve_rows(io_marker *marker, sfu_error *error) {
    io_sink *sink = marker->sink;
    size_t width = (size_t)sink->frame.width;
    marker->values = malloc(width * (size_t)(marker->given_channels + sink->frame.channels) *
                            sizeof *marker->values);
    if (!marker->values)
        return io_no_memory(error);
    if (!sink->frame.missing.has_mask)
        return true;
    marker->mask_row = malloc((width + 7) / 8);
    if (!marker->mask_row)
        return io_no_memory(error);
    sink->mask_file = io_scratch_file(error);
    return sink->mask_file >= 0;
}

bool io_marker_begin(io_marker *marker, io_sink *sink, const io_frame *original, io_sample given,
                     io_conversion *conversion, sfu_error *error) {
    const io_pixels *from = &conversion->from;
    io_missing missing = original->missing;
    io_frame *frame = &sink->frame;
    io_marker_end(marker);
    *marker = (io_marker){.sink = sink,
                          .given_sample = given,
                          .given_channels = io_pixels_channels(from),
                          .given_colours = from->colours,
                          .given_mark = missing.stays_in_rows ? missing.value : NAN,
                          .mixes_channels = conversion->cmyk_to_rgb ||
                                            (from->colours != conversion->to.colours &&
                                             (from->colours == 1 || from->colours == 3))};
    if (original->missing.is_replaced)
        io_note(sink, "the input's own nodata value was taken for data, as --nodata replaces it");
    if (missing.has_value || missing.has_mask) {
        choose_mark(marker, missing);
    } else if (missing.may_hold_nan && !io_sample_is_float(frame->sample)) {
        strcpy(marker->notice, "NaN was written as 0");
    } else {
        return true;
    }
    if (marker->uses_alpha && !frame->alpha) {
        frame->alpha = conversion->to.alpha = SFU_ALPHA_STRAIGHT;
        frame->channels++;
    }
    if (marker->reserves_mark && !isnan(marker->mark)) {
        marker->below = next_value(frame->sample, marker->mark, -1);
        marker->above = next_value(frame->sample, marker->mark, 1);
    }
    /* In rows of 8 or 16 bits, the filters have put the nodata value in place already. */
    marker->alters_copies =
        !missing.stays_in_rows || marker->notice[0] || marker->mark != missing.value;
    return reserve_rows(marker, error);
}

/* ---- Marking rows -------------------------------------------------------------------------- */

static bool is_missing(const io_marker *marker, double value) {
    return isnan(value) || value == marker->given_mark;
}

static bool holds_nan_or(double mark, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i]) || values[i] == mark)
            return true;
    return false;
}

/* As in GDAL, a pixel is missing only if all its colours have the nodata value. With nodata 0, pure
 * blue would otherwise be a hole. One NaN is enough where the channels cannot be marked apart. */
static bool pixel_is_missing(const io_marker *marker, const double *pixel) {
    bool any_nan = false, all = true;
    for (int c = 0; c < marker->given_colours; c++) {
        any_nan |= isnan(pixel[c]);
        all &= is_missing(marker, pixel[c]);
    }
    return all || (any_nan && (marker->mixes_channels || marker->uses_alpha));
}

/* Gives whether any of the pixel's samples is missing. */
static bool mark_pixel(const io_marker *marker, const double *given, bool absent, double *pixel) {
    int colours = io_frame_colours(&marker->sink->frame);
    bool by_pixel = marker->mixes_channels || marker->uses_alpha, any = absent;
    for (int c = 0; c < colours; c++) {
        if (by_pixel ? absent : is_missing(marker, given[c])) {
            pixel[c] = marker->mark;
            any = true;
        } else if (marker->reserves_mark && pixel[c] == marker->mark) {
            bool down = marker->above == marker->mark ||
                        (marker->below != marker->mark && !by_pixel && given[c] < marker->mark);
            pixel[c] = down ? marker->below : marker->above;
        }
    }
    if (absent && marker->uses_alpha)
        pixel[colours] = 0;
    return any;
}

bool io_marker_mark(io_marker *marker, int y, const void *filtered, void *converted,
                    sfu_error *error) {
    if (!marker->values)
        return true;
    const io_frame *frame = &marker->sink->frame;
    size_t width = (size_t)frame->width, mask_size = (width + 7) / 8;
    size_t given_count = width * (size_t)marker->given_channels;
    double *given = marker->values, *pixels = given + given_count;
    io_samples_load(marker->given_sample, filtered, given, given_count);
    size_t count = width * (size_t)frame->channels;
    bool needs_marks = marker->mask_row || holds_nan_or(marker->given_mark, given, given_count);
    if (!needs_marks && !marker->reserves_mark)
        return true;
    io_samples_load(frame->sample, converted, pixels, count);
    if (!needs_marks && !holds_nan_or(marker->mark, pixels, count))
        return true;

    if (marker->mask_row)
        memset(marker->mask_row, 0, mask_size);
    bool any = false;
    for (size_t x = 0; x < width; x++, given += marker->given_channels) {
        bool absent = pixel_is_missing(marker, given);
        any |= mark_pixel(marker, given, absent, pixels + x * (size_t)frame->channels);
        if (marker->mask_row && !absent)
            marker->mask_row[x / 8] |= 0x80 >> x % 8;
    }
    io_samples_store(frame->sample, pixels, converted, count);
    if (any && marker->notice[0]) {
        io_note(marker->sink, "%s", marker->notice);
        marker->notice[0] = '\0';
    }
    return !marker->mask_row || io_write_at(marker->sink->mask_file, (uint64_t)y * mask_size,
                                            marker->mask_row, mask_size, error);
}

void io_marker_end(io_marker *marker) {
    if (marker->mask_row && marker->sink->mask_file >= 0)
        close(marker->sink->mask_file);
    free(marker->values);
    free(marker->mask_row);
    *marker = (io_marker){0};
}
