#include "imageio/codecs/jxl.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/colour/profile.h"
#include "imageio/cores.h"
#include "imageio/metadata.h"

/* Until version 0.9, the functions that give a profile took a pixel format too. */
#if JPEGXL_MAJOR_VERSION == 0 && JPEGXL_MINOR_VERSION < 9
#define ORIGINAL_PROFILE NULL, JXL_COLOR_PROFILE_TARGET_ORIGINAL
#else
#define ORIGINAL_PROFILE JXL_COLOR_PROFILE_TARGET_ORIGINAL
#endif

enum { LARGEST_BOX = 1 << 20, MOST_THREADS = 8 };

struct io_jxl io_jxl;
struct io_jxl_threads io_jxl_threads;

typedef struct decoder {
    io_blob file;
    void *runner;
    JxlDecoder *jxl;
    JxlBasicInfo info;
    /* Lossy pixels are stored in XYB, which libjxl cannot convert to the space of an ICC profile.
     * For such a file it gives unclipped linear sRGB, and lcms2 does the rest. */
    bool through_linear;
    bool saw_last_frame;
    bool holds_jpeg; /* it was made from a JPEG, and so is lossy in its own colour space */
    unsigned extras;
    uint8_t *pixels;
    int decoded; /* the number of frames decoded so far; `pixels` holds the last */
} decoder;

void *io_jxl_open(sfu_error *error) {
    static const char *const names[] = {IO_JXL_FUNCTIONS(IO_NAME) NULL};
    static const char *const thread_names[] = {IO_JXL_THREAD_FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_JXL_PATH, names, &io_jxl, NULL, false};
    static io_library threads = {IO_JXL_THREADS_PATH, thread_names, &io_jxl_threads, NULL, false};
    if (!io_library_open(&library, error) || !io_library_open(&threads, error))
        return NULL;
    void *runner = io_jxl_threads.JxlThreadParallelRunnerCreate(
        NULL, (size_t)io_min(io_count_cores(), MOST_THREADS));
    if (!runner)
        (void)io_no_memory(error);
    return runner;
}

JxlPixelFormat io_jxl_format(int channels, io_sample sample) {
    JxlDataType type = sample == IO_U8    ? JXL_TYPE_UINT8
                       : sample == IO_U16 ? JXL_TYPE_UINT16
                                          : JXL_TYPE_FLOAT;
    return (JxlPixelFormat){(uint32_t)channels, type, JXL_NATIVE_ENDIAN, 0};
}

#define damaged(error) io_fail(error, "the JPEG XL file is truncated or damaged")

static void restart(decoder *state, int events) {
    io_jxl.JxlDecoderReset(state->jxl);
    io_jxl.JxlDecoderSubscribeEvents(state->jxl, events);
    io_jxl.JxlDecoderSetParallelRunner(state->jxl, io_jxl_threads.JxlThreadParallelRunner,
                                       state->runner);
    io_jxl.JxlDecoderSetInput(state->jxl, state->file.data, state->file.size);

    state->decoded = 0;
}

/* ---- Headers ------------------------------------------------------------------------------- */

static bool add_frame(io_source *source, sfu_error *error) {
    const JxlBasicInfo *info = &((decoder *)source->state)->info;
    io_sample sample = info->exponent_bits_per_sample > 0 || info->bits_per_sample > 16 ? IO_F32
                       : info->bits_per_sample > 8                                      ? IO_U16
                                                                                        : IO_U8;
    io_frame *frame =
        io_add_frame(source, info->xsize, info->ysize,
                     info->num_color_channels + (info->alpha_bits > 0), sample, error);
    if (frame && info->alpha_bits > 0)
        frame->alpha = info->alpha_premultiplied ? SFU_ALPHA_PREMULTIPLIED : SFU_ALPHA_STRAIGHT;
    return frame;
}

static bool read_info(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    io_jxl.JxlDecoderGetBasicInfo(state->jxl, &state->info);
    for (uint32_t i = 0, alphas = 0; i < state->info.num_extra_channels; i++) {
        JxlExtraChannelInfo extra;
        if (io_jxl.JxlDecoderGetExtraChannelInfo(state->jxl, i, &extra))
            return damaged(error);
        if (extra.type == JXL_CHANNEL_BLACK)
            return io_fail(error, "CMYK JPEG XL is not supported");
        if (extra.type != JXL_CHANNEL_ALPHA || alphas++ > 0)
            state->extras |= extra.type == JXL_CHANNEL_DEPTH ? IO_EXTRA_DEPTH : IO_EXTRA_OTHER;
    }
    source->animated = state->info.have_animation;
    source->loops = (int)(state->info.animation.num_loops & INT32_MAX);
    return add_frame(source, error);
}

/* A camera's or a scanner's profile only converts from its space, and not into it. */
static bool takes_colours(io_blob icc) {
    cmsHPROFILE profile = cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size);
    bool takes =
        profile && cmsIsIntentSupported(profile, INTENT_RELATIVE_COLORIMETRIC, LCMS_USED_AS_OUTPUT);
    cmsCloseProfile(profile);
    return takes;
}

static bool read_colour(decoder *state, io_frame *frame, sfu_error *error) {
    JxlColorEncoding colour;
    bool named = !io_jxl.JxlDecoderGetColorAsEncodedProfile(state->jxl, ORIGINAL_PROFILE, &colour);
    state->through_linear = !named && !state->info.uses_original_profile;
    if (named) {
        frame->space = io_jxl_space(&colour);
        return true;
    }
    size_t size;
    io_blob *icc = &frame->metadata.icc;
    if (io_jxl.JxlDecoderGetICCProfileSize(state->jxl, ORIGINAL_PROFILE, &size))
        return true;
    if (!io_blob_append(icc, NULL, size, error))
        return false;
    if (io_jxl.JxlDecoderGetColorAsICCProfile(state->jxl, ORIGINAL_PROFILE, icc->data, size))
        return damaged(error);
    if (state->through_linear && !takes_colours(*icc)) {
        io_blob_free(icc);
        frame->space.transfer = IO_TRANSFER_SRGB;
    }
    return true;
}

static bool read_frame_header(io_source *source, int index, sfu_error *error) {
    decoder *state = source->state;
    JxlFrameHeader header;
    if (io_jxl.JxlDecoderGetFrameHeader(state->jxl, &header))
        return damaged(error);
    state->saw_last_frame = header.is_last;
    if (index > 0 && !add_frame(source, error))
        return false;
    JxlAnimationHeader ticks = state->info.animation;
    if (source->animated && ticks.tps_numerator > 0)
        source->frames[index].delay =
            1000.0 * header.duration * ticks.tps_denominator / ticks.tps_numerator;
    return true;
}

/* Finishes the metadata box that was being read, if any, and starts on the next if it is wanted. */
static bool next_box(decoder *state, io_blob **box, io_blob *exif, io_blob *xmp, sfu_error *error) {
    if (*box)
        (*box)->size -= io_jxl.JxlDecoderReleaseBoxBuffer(state->jxl);
    JxlBoxType type;
    bool known = exif && !io_jxl.JxlDecoderGetBoxType(state->jxl, type, JXL_TRUE);
    state->holds_jpeg |= known && memcmp(type, "jbrd", 4) == 0;
    if (known && memcmp(type, "jhgm", 4) == 0)
        state->extras |= IO_EXTRA_GAIN_MAP;
    *box = !known                         ? NULL
           : memcmp(type, "Exif", 4) == 0 ? exif
           : memcmp(type, "xml ", 4) == 0 ? xmp
                                          : NULL;
    if (!*box)
        return true;
    (*box)->size = 0;
    if (!io_blob_append(*box, NULL, LARGEST_BOX, error))
        return false;
    io_jxl.JxlDecoderSetBoxBuffer(state->jxl, (*box)->data, LARGEST_BOX);
    return true;
}

static bool read_headers(io_source *source, io_blob *exif, io_blob *xmp, sfu_error *error) {
    decoder *state = source->state;
    restart(state, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME | JXL_DEC_BOX);
    io_jxl.JxlDecoderSetDecompressBoxes(state->jxl, JXL_TRUE);
    io_blob *box = NULL;
    bool ok = true;
    for (int frames = 0; ok;) {
        JxlDecoderStatus event = io_jxl.JxlDecoderProcessInput(state->jxl);
        /* The input is never closed, because libjxl would then print a complaint if it is
         * truncated. */
        if (event == JXL_DEC_SUCCESS || event == JXL_DEC_NEED_MORE_INPUT)
            return state->saw_last_frame ? next_box(state, &box, NULL, NULL, error)
                                         : damaged(error);
        if (event == JXL_DEC_BOX_NEED_MORE_OUTPUT && box) {
            io_jxl.JxlDecoderReleaseBoxBuffer(state->jxl);
            box->size = 0;
            box = NULL;
            continue;
        }
        ok = event == JXL_DEC_BASIC_INFO       ? read_info(source, error)
             : event == JXL_DEC_COLOR_ENCODING ? read_colour(state, source->frames, error)
             : event == JXL_DEC_FRAME          ? read_frame_header(source, frames++, error)
             : event == JXL_DEC_BOX            ? next_box(state, &box, exif, xmp, error)
                                               : damaged(error);
    }
    return false;
}

static bool open_jxl(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    state->runner = io_jxl_open(error);
    if (!state->runner || !io_read_source(source, &state->file, error))
        return false;
    state->jxl = io_jxl.JxlDecoderCreate(NULL);
    io_blob exif = {0}, xmp = {0};
    bool ok = (state->jxl || io_no_memory(error)) && read_headers(source, &exif, &xmp, error) &&
              io_read_boxed_exif(source->frames, exif, error) &&
              io_read_xmp(&source->frames->metadata, xmp.data, xmp.size, error);
    if (ok)
        source->frames->extras = state->extras;
    source->lossless = state->info.uses_original_profile && !state->holds_jpeg;
    source->decoded_whole = true;
    io_blob_free(&exif);
    io_blob_free(&xmp);
    return ok;
}

/* ---- Pixels -------------------------------------------------------------------------------- */

/* Works in place, since a row of the frame's type is never longer than a row of floats. */
static bool convert_to_profile(const io_frame *frame, uint8_t *pixels, sfu_error *error) {
    bool grey = io_frame_colours(frame) == 1;
    cmsUInt32Number type = (grey ? TYPE_GRAY_FLT : TYPE_RGB_FLT) | EXTRA_SH(frame->alpha ? 1 : 0);
    cmsHPROFILE from =
        io_create_profile(&(io_colour_space){.transfer = IO_TRANSFER_LINEAR}, grey ? 1 : 3);
    io_blob icc = frame->metadata.icc;
    cmsHPROFILE to = icc.size > 0 ? cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size)
                                  : io_create_profile(&frame->space, grey ? 1 : 3);
    cmsHTRANSFORM transform =
        from && to ? cmsCreateTransform(from, type, to, type, INTENT_RELATIVE_COLORIMETRIC, 0)
                   : NULL;
    size_t count = (size_t)frame->width * frame->channels;
    double *values = malloc(count * sizeof *values);
    for (int y = 0; transform && values && y < frame->height; y++) {
        uint8_t *row = pixels + y * count * sizeof(float);
        cmsDoTransform(transform, row, row, (cmsUInt32Number)frame->width);
        io_samples_load(IO_F32, row, values, count);
        for (size_t i = 0; i < count; i++)
            values[i] *= io_samples[frame->sample].white;
        io_samples_store(frame->sample, values, pixels + y * io_row_size(frame), count);
    }
    bool ok =
        values ? transform || io_fail(error, "its colour profile is damaged") : io_no_memory(error);
    free(values);
    if (transform)
        cmsDeleteTransform(transform);
    cmsCloseProfile(from);
    cmsCloseProfile(to);
    return ok;
}

static bool decode_next(decoder *state, const io_frame *frame, sfu_error *error) {
    io_frame decoded = *frame;
    decoded.sample = state->through_linear ? IO_F32 : frame->sample;
    JxlPixelFormat format = io_jxl_format(frame->channels, decoded.sample);
    if (!state->pixels)
        state->pixels = malloc(io_frame_size(&decoded));
    if (!state->pixels)
        return io_no_memory(error);
    for (;;) {
        JxlDecoderStatus event = io_jxl.JxlDecoderProcessInput(state->jxl);
        if (event == JXL_DEC_FULL_IMAGE)
            break;
        JxlColorEncoding linear = {0};
        io_jxl.JxlColorEncodingSetToLinearSRGB(&linear, io_frame_colours(frame) == 1);
        if (event == JXL_DEC_COLOR_ENCODING
                ? state->through_linear &&
                      io_jxl.JxlDecoderSetPreferredColorProfile(state->jxl, &linear)
                : event != JXL_DEC_NEED_IMAGE_OUT_BUFFER ||
                      io_jxl.JxlDecoderSetImageOutBuffer(state->jxl, &format, state->pixels,
                                                         io_frame_size(&decoded)))
            return damaged(error);
    }
    state->decoded++;
    return !state->through_linear || convert_to_profile(frame, state->pixels, error);
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    if (state->decoded == 0 || state->decoded > index + 1)
        restart(state, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
    while (state->decoded <= index)
        if (!decode_next(state, source->frames, error))
            return false;
    size_t row_size = io_row_size(source->frames);
    memcpy(rows, state->pixels + y * row_size, count * row_size);
    return true;
}

static void close_jxl(io_source *source) {
    decoder *state = source->state;
    if (state->jxl)
        io_jxl.JxlDecoderDestroy(state->jxl);
    if (state->runner)
        io_jxl_threads.JxlThreadParallelRunnerDestroy(state->runner);
    io_blob_free(&state->file);
    free(state->pixels);
}

const io_decoder io_jxl_decoder = {.extension = "jxl",
                                   .state_size = sizeof(decoder),
                                   .recognise = io_is_jxl,
                                   .open = open_jxl,
                                   .read_rows = read_rows,
                                   .close = close_jxl};
