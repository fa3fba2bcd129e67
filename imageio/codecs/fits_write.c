/* cfitsio cannot write to a file that is already open, and cards and numbers need little help. A
 * FITS source's tables and other units are copied, each in its place. */
#include "imageio/codecs/fits.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/stacks.h"

typedef struct encoder {
    fits_coding coding;
    uint64_t copied;    /* how far the source has been copied or replaced */
    uint64_t offset;    /* of the frame's first plane */
    double *values;     /* one row of one plane, twice over */
    io_frame_axes cube; /* of a volume from another format, whose frames share one unit */
} encoder;

fits_coding io_fits_coding(io_sample sample) {
    const io_sample_info *info = &io_samples[sample];
    int bits = (int)info->size * 8;
    double zero = sample == IO_I8 ? -128 : info->kind == 'u' && bits > 8 ? ldexp(1, bits - 1) : 0;
    return (fits_coding){.bitpix = info->kind == 'f' ? -bits : bits, .scale = 1, .zero = zero};
}

static io_sample stored_sample(int bitpix) {
    return io_sample_find((char)(bitpix < 0    ? 'f'
                                 : bitpix == 8 ? 'u'
                                               : 'i'),
                          (size_t)abs(bitpix) / 8);
}

static bool pad(io_sink *sink, int filler, sfu_error *error) {
    char block[FITS_BLOCK];
    return io_append(sink, memset(block, filler, sizeof block),
                     (FITS_BLOCK - sink->size % FITS_BLOCK) % FITS_BLOCK, error);
}

static bool copy_units(io_sink *sink, uint64_t end, sfu_error *error) {
    encoder *state = sink->state;
    for (char block[16 * FITS_BLOCK]; state->copied < end;) {
        size_t size = end - state->copied < sizeof block ? end - state->copied : sizeof block;
        if (!io_read_at(sink->source->descriptor, state->copied, block, size, error) ||
            !io_append(sink, block, size, error))
            return false;
        state->copied += size;
    }
    return true;
}

__attribute__((format(printf, 3, 4))) static bool put_card(io_sink *sink, sfu_error *error,
                                                           const char *format, ...) {
    char card[FITS_CARD + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(card, sizeof card, format, arguments);
    va_end(arguments);
    memset(card + strlen(card), ' ', FITS_CARD - strlen(card));
    return io_append(sink, card, FITS_CARD, error);
}

static bool has_name(const char *card, const char *names) {
    char name[11];
    snprintf(name, sizeof name, " %.*s ",
             (int)strcspn(card, " =") < 8 ? (int)strcspn(card, " =") : 8, card);
    return strstr(names, name);
}

static bool put_structure(io_sink *sink, const fits_unit *unit, sfu_error *error) {
    const io_frame *frame = &sink->frame;
    bool primary = sink->size == 0;
    const io_frame_axes *cube = &((encoder *)sink->state)->cube;
    int axes = unit ? unit->axes : frame->channels > 1 ? 3 : 2;
    long long lengths[FITS_MOST_AXES] = {frame->width, frame->height, frame->channels};
    for (int i = cube->count - 1; i >= 0; i--)
        lengths[axes++] = (long long)cube->lengths[i];
    bool ok = (primary ? put_card(sink, error, "SIMPLE  = %20s", "T")
                       : put_card(sink, error, "XTENSION= 'IMAGE   '")) &&
              put_card(sink, error, "BITPIX  = %20d", ((encoder *)sink->state)->coding.bitpix) &&
              put_card(sink, error, "NAXIS   = %20d", axes);
    for (int axis = 0; ok && axis < axes; axis++)
        ok = put_card(sink, error, "NAXIS%-3d= %20lld", axis + 1,
                      !unit || axis < unit->own_axes ? lengths[axis] : unit->lengths[axis]);
    return ok && (primary ? put_card(sink, error, "EXTEND  = %20s", "T")
                          : put_card(sink, error, "PCOUNT  = %20d", 0) &&
                                put_card(sink, error, "GCOUNT  = %20d", 1));
}

/* Of the samples, as pipelines record them. */
static const char statistics[] =
    " DATAMIN DATAMAX DATAMEAN DATAMED DATAMEDN DATAMODE DATASTD DATARMS DATASKEW DATAKURT DATAAVG"
    " DATAP01 DATAP10 DATAP25 DATAP75 DATAP90 DATAP95 DATAP98 DATAP99 GOODMIN GOODMAX GOODMEAN"
    " NGOODPIX SNRMIN SNRMAX SNRMEAN IRAF-MIN IRAF-MAX MEAN MEDIAN STDDEV MINIMUM MAXIMUM ";

/* Ranges of pixels, which may have been cut off. */
static const char sections[] = " DATASEC TRIMSEC BIASSEC CCDSEC DETSEC AMPSEC ";

/* How a card's number changes when the first pixels are cut off; 0 for most cards. */
static int shift_of(const char *card, sfu_point origin) {
    bool corner = has_name(card, " CNPIX1 CNPIX2 ");
    int axis = strncmp(card, "CRPIX", 5) == 0 && !isdigit((unsigned char)card[6]) ? card[5]
               : has_name(card, " LTV1 LTV2 ")                                    ? card[3]
               : corner                                                           ? card[5]
                                                                                  : 0;
    return (corner ? 1 : -1) * (axis == '1' ? origin.x : axis == '2' ? origin.y : 0);
}

static bool put_shifted(io_sink *sink, const char *card, int shift, sfu_error *error) {
    enum { NAME = 10 };
    char value[FITS_CARD - NAME + 1] = "", *rest;
    memcpy(value, card + NAME, FITS_CARD - NAME);
    char *exponent = value + strcspn(value, "D/");
    *exponent = (char)(*exponent == 'D' ? 'E' : *exponent);
    double number = strtod(value, &rest) + shift;
    bool is_real = strcspn(value, ".E") < (size_t)(rest - value);
    return put_card(sink, error, "%.*s%20.*G%s%s", NAME, card, 16, number,
                    is_real && number == floor(number) && fabs(number) < 1e16 ? ".0" : "", rest);
}

/* A reference pixel that is not named is 0, and must be named once it moves. */
static bool put_implied_references(io_sink *sink, const char *cards, size_t size,
                                   sfu_error *error) {
    for (int axis = 1; axis <= 2; axis++) {
        char named[16], implying[48];
        snprintf(named, sizeof named, " CRPIX%d ", axis);
        snprintf(implying, sizeof implying, " CRVAL%d CDELT%d CD%d_%d ", axis, axis, axis, axis);
        bool is_named = false, is_implied = false;
        for (size_t at = 0; at < size; at += FITS_CARD) {
            is_named |= has_name(cards + at, named);
            is_implied |= has_name(cards + at, implying);
        }
        int shift = axis == 1 ? sink->origin.x : sink->origin.y;
        if (is_implied && !is_named && shift != 0 &&
            !put_card(sink, error, "CRPIX%d  = %20.1f", axis, (double)-shift))
            return false;
    }
    return true;
}

static bool put_own_cards(io_sink *sink, const io_frame *original, bool same_coding,
                          sfu_error *error) {
    const char *cards = (const char *)(fits_unit_of(original) + 1);
    size_t size = original->metadata.own.size - sizeof(fits_unit);
    /* Even --strip keeps these, which tell data from flags and errors. */
    static const char unit_names[] = " EXTNAME EXTVER EXTTYPE HDUCLAS2 ";
    bool cut = sink->frame.width != original->width || sink->frame.height != original->height;
    bool altered = cut || (sink->altered && !original->is_copied), ok = true;
    for (const char *card = cards; ok && card < cards + size; card += FITS_CARD) {
        if (strncmp(card, "NAXIS", 5) == 0 ||
            has_name(card,
                     " SIMPLE XTENSION BITPIX EXTEND PCOUNT GCOUNT CHECKSUM DATASUM BLANK END ") ||
            (has_name(card, " BSCALE BZERO ") ? !same_coding
                                              : sink->strip && !has_name(card, unit_names)) ||
            (altered && has_name(card, statistics)) || (cut && has_name(card, sections)))
            continue;
        int shift = shift_of(card, sink->origin);
        ok =
            shift ? put_shifted(sink, card, shift, error) : io_append(sink, card, FITS_CARD, error);
    }
    return ok && (sink->strip || put_implied_references(sink, cards, size, error));
}

static bool put_header(io_sink *sink, const io_frame *original, bool same_coding,
                       sfu_error *error) {
    const fits_coding *coding = &((encoder *)sink->state)->coding;
    bool ok = put_structure(sink, original ? fits_unit_of(original) : NULL, error);
    if (ok && !same_coding && coding->zero != 0)
        ok = put_card(sink, error, "BSCALE  = %20d", 1) &&
             put_card(sink, error, "BZERO   = %20.0f", coding->zero);
    return ok && (!coding->has_blank || put_card(sink, error, "BLANK   = %20lld", coding->blank)) &&
           (!original || put_own_cards(sink, original, same_coding, error)) &&
           put_card(sink, error, "END") && pad(sink, ' ', error);
}

/* Integers that have no BLANK yet take it from the frame's nodata value. */
static void choose_blank(fits_coding *coding, io_missing missing) {
    if (coding->bitpix < 0 || coding->has_blank || !missing.has_value)
        return;
    io_sample stored = stored_sample(coding->bitpix);
    double blank = isnan(missing.value) ? io_samples[stored].black
                                        : (missing.value - coding->zero) / coding->scale;
    int64_t whole;
    blank = io_sample_round(stored, blank);
    io_samples_store(IO_I64, &blank, &whole, 1);
    coding->has_blank = true;
    coding->blank = whole;
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    const io_frame *original = sink->same_format ? &sink->source->frames[sink->index] : NULL;
    const fits_unit *unit = original ? fits_unit_of(original) : NULL;
    if (!unit && sink->index == 0)
        state->cube = io_array_axes(sink->source);
    if (unit ? unit->slice == 0 : sink->index == 0 || state->cube.count == 0) {
        bool same_coding = unit && (!sink->retyped || original->is_copied);
        state->coding = same_coding ? unit->coding : io_fits_coding(frame->sample);
        choose_blank(&state->coding, frame->missing);
        if (!pad(sink, 0, error) || (unit && !copy_units(sink, (uint64_t)unit->start, error)) ||
            !put_header(sink, original, same_coding, error))
            return false;
        state->copied = unit ? (uint64_t)unit->end : 0;
    }
    state->offset = sink->size;
    sink->size +=
        (uint64_t)frame->width * frame->height * frame->channels * abs(state->coding.bitpix) / 8;
    free(state->values);
    state->values = malloc(sizeof(double) * 2 * frame->width);
    return state->values || io_no_memory(error);
}

/* A valid number that would be stored as BLANK moves to the next one. */
static double avoid_blank(const fits_coding *coding, double number) {
    const io_sample_info *type = &io_samples[stored_sample(coding->bitpix)];
    double blank = (double)coding->blank;
    if (floor(fmin(fmax(number, type->black), type->white) + 0.5) != blank)
        return number;
    bool down = blank == type->white || (number < blank && blank != type->black);
    double step = fmax(1, fabs(blank) * DBL_EPSILON);
    return down ? blank - step : blank + step;
}

static void encode(const fits_coding *coding, io_missing missing, double *values, size_t count,
                   void *stored) {
    if (coding->zero != 0 || coding->scale != 1 || coding->has_blank) {
        for (size_t i = 0; i < count; i++) {
            double number = (values[i] - coding->zero) / coding->scale;
            bool is_missing = isnan(number) || (missing.has_value && values[i] == missing.value);
            values[i] = !coding->has_blank ? number
                        : is_missing       ? (double)coding->blank
                                           : avoid_blank(coding, number);
        }
    }
    io_samples_store(stored_sample(coding->bitpix), values, stored, count);
    if (!IO_BIG_ENDIAN)
        io_swap_bytes(stored, (size_t)abs(coding->bitpix) / 8, count);
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    size_t width = (size_t)frame->width, size = io_samples[frame->sample].size;
    size_t stored_size = width * (size_t)abs(state->coding.bitpix) / 8;
    void *row = state->values + width;
    for (int end = y + count; y < end; y++, rows += io_row_size(frame)) {
        for (int c = 0; c < frame->channels; c++) {
            io_copy_strided(row, size, rows + c * size, io_pixel_size(frame), width, size);
            io_samples_load(frame->sample, row, state->values, width);
            encode(&state->coding, frame->missing, state->values, width, row);
            uint64_t offset = state->offset + ((uint64_t)c * frame->height + y) * stored_size;
            if (!io_write_at(sink->descriptor, offset, row, stored_size, error))
                return false;
        }
    }
    return true;
}

static bool finish(io_sink *sink, sfu_error *error) {
    return pad(sink, 0, error) &&
           (!sink->same_format || copy_units(sink, sink->source->size, error));
}

static void close_fits(io_sink *sink) {
    free(((encoder *)sink->state)->values);
}

const io_encoder io_fits_encoder = {.name = "FITS",
                                    .extensions = {"fits", "fit", "fts"},
                                    .samples = IO_ANY_SAMPLE & ~(IO_BIT(IO_F16) | IO_BIT(IO_BOOL)),
                                    .holds = IO_NUMBERS | IO_PAGES | IO_NODATA | IO_NODATA_IS_NAN,
                                    .state_size = sizeof(encoder),
                                    .decoder = &io_fits_decoder,
                                    .begin = begin,
                                    .write_rows = write_rows,
                                    .finish = finish,
                                    .close = close_fits};
