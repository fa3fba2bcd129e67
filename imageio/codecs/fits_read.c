#include "imageio/codecs/fits.h"

#include <ctype.h>
#include <fitsio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/library.h"
#include "imageio/stacks.h"

/* These are the short names that cfitsio exports. */
#define FUNCTIONS(X)                                                                               \
    X(ffdkopn)                                                                                     \
    X(ffclos)                                                                                      \
    X(ffmahd) X(ffgiprll) X(ffghadll) X(ffgky) X(ffcnvthdr2str) X(fffree) X(ffgpv) X(ffgerr)

static struct { FUNCTIONS(IO_POINTER) } fits;

typedef struct decoder {
    fitsfile *file;
} decoder;

static bool fail(int status, sfu_error *error) {
    char cause[FLEN_STATUS];
    fits.ffgerr(status, cause);
    if (status == END_OF_FILE || status == READ_ERROR)
        return io_truncated(error);
    return io_fail(error, "damaged or unsupported FITS: %s", cause);
}

/* cfitsio's code for a type, or 0. */
static int type_code(io_sample sample) {
    static const int codes[IO_SAMPLE_COUNT] = {
        [IO_U8] = TBYTE,   [IO_I8] = TSBYTE,  [IO_U16] = TUSHORT,    [IO_I16] = TSHORT,
        [IO_U32] = TUINT,  [IO_I32] = TINT,   [IO_U64] = TULONGLONG, [IO_I64] = TLONGLONG,
        [IO_F32] = TFLOAT, [IO_F64] = TDOUBLE};
    return codes[sample];
}

static io_sample choose_sample(fits_unit *unit) {
    const fits_coding *coding = &unit->coding;
    for (io_sample sample = 0; sample < IO_SAMPLE_COUNT; sample++) {
        fits_coding usual = io_fits_coding(sample);
        if (type_code(sample) && usual.bitpix == coding->bitpix && !coding->has_blank &&
            (coding->bitpix < 0 || (coding->scale == 1 && coding->zero == usual.zero)))
            return sample;
    }
    unit->quantised = true;
    return IO_F64;
}

static bool get_key(fitsfile *file, int type, const char *name, void *value) {
    int status = 0;
    return fits.ffgky(file, type, name, value, NULL, &status) == 0;
}

static bool has_flag_word(const char *name) {
    static const char *const words[] = {"DQ",  "QUAL", "FLAG",    "MASK", "BPM",  "BADPIX",
                                        "CTX", "CON",  "CONTEXT", "SEG",  "SEGM", "LABEL"};
    for (size_t i = 0; i < IO_COUNT(words); i++) {
        /* A short one must not be the start of another word, as CON is of CONTINUUM. */
        const char *found = strcasestr(name, words[i]);
        size_t length = strlen(words[i]);
        if (found && (length > 3 || !isalpha((unsigned char)found[length]) ||
                      strncasecmp(found + length, "MAP", 3) == 0))
            return true;
    }
    return false;
}

/* The word must stand alone, as VAR does in VAR_POISSON but not in VARIABLE. */
static bool has_error_word(const char *name) {
    static const char *const words[] = {"ERR",    "ERRS",        "ERROR", "ERRORS", "SIGMA",
                                        "UNCERT", "UNCERTAINTY", "RMS",   "VAR",    "VARIANCE",
                                        "IVAR",   "INVVAR",      "STAT",  "WHT",    "WEIGHT"};
    for (size_t i = 0; i < IO_COUNT(words); i++) {
        const char *found = strcasestr(name, words[i]);
        if (found && (found == name || !isalpha((unsigned char)found[-1])) &&
            !isalpha((unsigned char)found[strlen(words[i])]))
            return true;
    }
    return false;
}

/* No keyword says that a unit holds flags or errors, but the pipelines' names for them are few. */
static bool is_named(fitsfile *file, bool (*has_word)(const char *name)) {
    static const char *const keys[] = {"EXTNAME", "EXTTYPE", "HDUCLAS2"};
    char name[FLEN_VALUE];
    for (size_t i = 0; i < IO_COUNT(keys); i++)
        if (get_key(file, TSTRING, keys[i], name) && has_word(name))
            return true;
    return false;
}

static int find_stokes_axis(fitsfile *file, int axes) {
    for (int axis = 2; axis < axes; axis++) {
        char key[FLEN_KEYWORD], type[FLEN_VALUE];
        snprintf(key, sizeof key, "CTYPE%d", axis + 1);
        if (get_key(file, TSTRING, key, type) && strcasecmp(type, "STOKES") == 0)
            return axis;
    }
    return -1;
}

/* Unless the user names it, z is the first axis after x and y that is longer than 1. A radio cube's
 * Stokes parameters are not neighbours, so their axis is passed over. */
static io_frame_axes frame_axes_of(const fits_unit *unit, io_axes given) {
    io_frame_axes axes = {.z = -1};
    for (int axis = unit->axes - 1; axis >= unit->own_axes; axis--) {
        if (unit->lengths[axis] > 1 && axis != unit->stokes_axis)
            axes.z = axes.count;
        axes.lengths[axes.count++] = (double)unit->lengths[axis];
    }
    int named = io_named_z(given, &axes);
    axes.z = named < 0 ? axes.z : named;
    return axes;
}

static bool add_frames(io_source *source, fits_unit unit, const char *cards, int card_count,
                       sfu_error *error) {
    io_sample sample = choose_sample(&unit);
    unit.own_axes = io_min(unit.axes, source->axes.wants_stacks ? 2 : 3);
    io_frame_axes axes = frame_axes_of(&unit, source->axes);
    for (; (double)unit.slice < io_frames_along(&axes); unit.slice++) {
        io_frame *frame = io_add_frame(source, unit.lengths[0], unit.axes > 1 ? unit.lengths[1] : 1,
                                       unit.own_axes > 2 ? unit.lengths[2] : 1, sample, error);
        if (!frame || !io_blob_append(&frame->metadata.own, &unit, sizeof unit, error) ||
            !io_blob_append(&frame->metadata.own, cards,
                            unit.slice ? 0 : (size_t)card_count * FITS_CARD, error))
            return false;
        if ((uint64_t)unit.end > source->size)
            return true; /* the caller refuses it, now that its size has been checked */
        frame->model =
            frame->channels == 1 || frame->channels == 3 ? IO_MODEL_PICTURE : IO_MODEL_BANDS;
        frame->is_array = true;
        frame->is_copied = unit.holds_flags || unit.holds_errors;
        frame->holds_errors = unit.holds_errors;
        frame->missing = (io_missing){.has_value = unit.coding.has_blank, .value = NAN};
    }
    return !source->axes.wants_stacks || io_add_stack(source, &axes, error);
}

static bool add_image_unit(io_source *source, fitsfile *file, fits_unit unit, sfu_error *error) {
    int status = 0, card_count;
    fits_coding *coding = &unit.coding;
    if (fits.ffgiprll(file, FITS_MOST_AXES, &coding->bitpix, &unit.axes, unit.lengths, &status))
        return fail(status, error);
    if (unit.axes > FITS_MOST_AXES)
        return io_fail(error, "a FITS image of %d axes is not supported", unit.axes);
    bool empty = unit.axes == 0;
    for (int axis = 0; axis < unit.axes; axis++)
        empty |= unit.lengths[axis] == 0;
    if (empty)
        return true;
    unit.stokes_axis = find_stokes_axis(file, unit.axes);
    if (!get_key(file, TDOUBLE, "BSCALE", &coding->scale) || coding->scale == 0)
        coding->scale = 1;
    get_key(file, TDOUBLE, "BZERO", &coding->zero);
    coding->has_blank = coding->bitpix > 0 && (get_key(file, TLONGLONG, "BLANK", &coding->blank) ||
                                               get_key(file, TLONGLONG, "ZBLANK", &coding->blank));
    unit.holds_flags = coding->bitpix > 0 && coding->scale == 1 && is_named(file, has_flag_word);
    /* A map of errors that comes first is the picture that the user means to filter. */
    unit.holds_errors = source->frame_count > 0 && is_named(file, has_error_word);
    /* For a compressed image, this gives the header that it had before. */
    char *cards = NULL;
    bool ok = fits.ffcnvthdr2str(file, 0, NULL, 0, &cards, &card_count, &status) == 0
                  ? add_frames(source, unit, cards, card_count, error)
                  : fail(status, error);
    status = 0;
    fits.fffree(cards, &status);
    return ok;
}

static bool open_fits(io_source *source, sfu_error *error) {
    static const char *const names[] = {FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_FITS_PATH, names, &fits, NULL, false};
    decoder *state = source->state;
    int status = 0, kind;
    if (!io_library_open(&library, error))
        return false;
    if (fits.ffdkopn(&state->file, io_name_descriptor(source->descriptor).text, READONLY, &status))
        return fail(status, error);
    for (fits_unit unit = {.number = 1};; unit.number++) {
        long long data;
        if (fits.ffmahd(state->file, unit.number, &kind, &status)) {
            char next[8];
            bool cut =
                io_read_at(source->descriptor, (uint64_t)unit.end, next, sizeof next, NULL) &&
                IO_STARTS(next, sizeof next, "XTENSION");
            return !cut || fail(status, error);
        }
        if (fits.ffghadll(state->file, &unit.start, &data, &unit.end, &status))
            return fail(status, error);
        if (kind == IMAGE_HDU && !add_image_unit(source, state->file, unit, error))
            return false;
        if ((uint64_t)unit.end > source->size)
            return io_truncated(error);
    }
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    fitsfile *file = ((decoder *)source->state)->file;
    const io_frame *frame = &source->frames[index];
    const fits_unit *unit = fits_unit_of(frame);
    size_t samples = (size_t)count * frame->width, size = io_samples[frame->sample].size;
    uint8_t *plane = malloc(samples * size);
    if (!plane)
        return io_no_memory(error);
    /* Asked to mark missing floats, cfitsio also takes infinities for them. It need not be asked
     * unless they were stored as integers. */
    int status = 0, any_blank, compressed = 0;
    double blank = NAN;
    float short_blank = NAN;
    fits.ffmahd(file, unit->number, NULL, &status);
    get_key(file, TLOGICAL, "ZIMAGE", &compressed);
    void *mark = !unit->quantised && !(compressed && unit->coding.bitpix < 0) ? NULL
                 : frame->sample == IO_F32                                    ? (void *)&short_blank
                                                                              : (void *)&blank;
    for (int c = 0; c < frame->channels; c++) {
        long long first = ((unit->slice * frame->channels + c) * frame->height + y) * frame->width;
        if (fits.ffgpv(file, type_code(frame->sample), first + 1, (long long)samples, mark, plane,
                       &any_blank, &status))
            break;
        io_copy_strided(rows + c * size, io_pixel_size(frame), plane, size, samples, size);
    }
    free(plane);
    return status == 0 || fail(status, error);
}

static void close_fits(io_source *source) {
    decoder *state = source->state;
    int status = 0;
    if (state->file)
        fits.ffclos(state->file, &status);
}

const io_decoder io_fits_decoder = {.extension = "fits",
                                    .state_size = sizeof(decoder),
                                    .recognise = io_is_fits,
                                    .open = open_fits,
                                    .read_rows = read_rows,
                                    .close = close_fits};
