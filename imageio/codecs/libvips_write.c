/* These formats are encoded whole, after the last row. */
#include "imageio/codecs/libvips.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/metadata.h"
#include "imageio/output.h"

enum { TALLEST = 10000000 }; /* libvips's limit on a side */

typedef struct encoder {
    uint8_t *pixels; /* of one frame */
    int spool;       /* for an animation, a file with every frame, one below another */
    int *delays;
    io_frame first;
} encoder;

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    if (sink->index == 0) {
        if (!io_vips_open(error))
            return false;
        if ((double)sink->frame.height * sink->frame_count > TALLEST)
            return io_fail(error, "there are too many frames for libvips");
        state->first = sink->frame;
        state->pixels = malloc(io_frame_size(&sink->frame));
        state->delays = calloc((size_t)sink->frame_count, sizeof *state->delays);
        if (!state->pixels || !state->delays)
            return io_no_memory(error);
        state->spool = sink->animated ? io_scratch_file(error) : 0;
        if (state->spool < 0)
            return false;
    }
    state->delays[sink->index] = (int)fmin(round(sink->frame.delay), INT_MAX);
    return true;
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    const encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    size_t size = count * io_row_size(frame);
    uint8_t *to = state->pixels + y * io_row_size(frame);
    memcpy(to, rows, size);
    for (size_t i = 3; sink->encoder == &io_gif_encoder && frame->alpha && i < size; i += 4) {
        if (to[i] != 0 && to[i] != 255)
            io_note(sink, "alpha was rounded to clear or opaque");
        to[i] = to[i] < 128 ? 0 : 255;
    }
    uint64_t offset = (uint64_t)sink->index * io_frame_size(frame) + y * io_row_size(frame);
    return !sink->animated || io_write_at(state->spool, offset, to, size, error) ||
           io_fail(error, "keeping its frames in TMPDIR: %s", error->message);
}

static void set_bytes(VipsImage *image, const char *name, io_blob bytes) {
    if (bytes.size > 0)
        io_vips.vips_image_set_blob_copy(image, name, bytes.data, bytes.size);
}

static bool describe(const io_sink *sink, VipsImage *image, sfu_error *error) {
    const encoder *state = sink->state;
    const io_frame *frame = &state->first;
    bool deep = frame->sample == IO_U16;
    if (frame->model == IO_MODEL_CMYK)
        image->Type = VIPS_INTERPRETATION_CMYK;
    else if (frame->model == IO_MODEL_BANDS)
        image->Type = VIPS_INTERPRETATION_MULTIBAND;
    else if (io_frame_colours(frame) == 1)
        image->Type = deep ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
    else if (io_sample_is_float(frame->sample) && io_space_is_linear(&frame->space))
        image->Type = VIPS_INTERPRETATION_scRGB;
    else
        image->Type = deep ? VIPS_INTERPRETATION_RGB16 : VIPS_INTERPRETATION_sRGB;
    if (sink->encoder == &io_radiance_encoder)
        io_radiance_write_primaries(image, &frame->space);
    if (sink->animated) {
        io_vips.vips_image_set_int(image, VIPS_META_PAGE_HEIGHT, frame->height);
        io_vips.vips_image_set_int(image, "loop", sink->loops);
        io_vips.vips_image_set_array_int(image, "delay", state->delays, sink->frame_count);
    }
    io_blob exif = {0};
    bool ok = io_write_exif(frame, "Exif\0", 6, &exif, error);
    set_bytes(image, VIPS_META_EXIF_NAME, exif);
    set_bytes(image, VIPS_META_ICC_NAME, frame->metadata.icc);
    set_bytes(image, VIPS_META_XMP_NAME, frame->metadata.xmp);
    io_blob_free(&exif);
    io_resolution resolution = frame->metadata.resolution;
    if (resolution.x > 0 && resolution.unit != IO_UNIT_NONE) {
        image->Xres = resolution.x / (resolution.unit == IO_UNIT_CM ? 10 : 25.4);
        image->Yres = resolution.y / (resolution.unit == IO_UNIT_CM ? 10 : 25.4);
    }
    return ok;
}

/* To memory where libvips can, so that a full disk is seen here. */
static int save(const io_sink *sink, VipsImage *image, VipsBlob **bytes) {
    const io_encoder *format = sink->encoder;
    gboolean lossless = sink->quality == 100 || sink->stays_lossless;
    if (format == &io_webp_encoder)
        return io_vips.vips_call(
            "webpsave_buffer", image, bytes, "Q", sink->quality, "lossless", lossless,
            sink->strip && !sink->frame.metadata.icc.size ? "strip" : NULL, TRUE, NULL);
    if (format == &io_jpeg2000_encoder)
        return io_vips.vips_call("jp2ksave_buffer", image, bytes, "lossless", TRUE, NULL);
    if (format == &io_gif_encoder)
        return io_vips.vips_call("gifsave_buffer", image, bytes, NULL);
    if (format == &io_radiance_encoder) {
        /* Left to pack the floats itself, libvips 8.18 loses their range. */
        VipsImage *packed = NULL;
        int failed = io_vips.vips_call("float2rad", image, &packed, NULL) ||
                     io_vips.vips_call("radsave_buffer", packed, bytes, NULL);
        if (packed)
            io_vips.g_object_unref(packed);
        return failed;
    }
    if (format == &io_vips_encoder)
        return io_vips.vips_call("vipssave", image, sink->path, NULL);
    return io_vips.vips_call("magicksave_buffer", image, bytes, "format", format->extensions[0],
                             NULL);
}

static bool finish(io_sink *sink, sfu_error *error) {
    const encoder *state = sink->state;
    const io_frame *frame = &state->first;
    VipsImage *image = NULL;
    if (sink->animated) /* which has 8 bits a sample, as this loader takes for granted */
        io_vips.vips_call("rawload", io_name_descriptor(state->spool).text, &image, frame->width,
                          frame->height * sink->frame_count, frame->channels, NULL);
    else
        image = io_vips.vips_image_new_from_memory(state->pixels, io_frame_size(frame),
                                                   frame->width, frame->height, frame->channels,
                                                   io_vips_format(frame->sample));
    if (!image)
        return io_vips_fail("cannot write", error);
    VipsBlob *bytes = NULL;
    bool ok = describe(sink, image, error) &&
              (save(sink, image, &bytes) == 0 || io_vips_fail("cannot write", error)) &&
              (!bytes || io_append(sink, bytes->area.data, bytes->area.length, error));
    if (bytes)
        io_vips.vips_area_unref(&bytes->area);
    io_vips.g_object_unref(image);
    return ok;
}

static void close_any(io_sink *sink) {
    encoder *state = sink->state;
    if (state->spool > 0)
        close(state->spool);
    free(state->pixels);
    free(state->delays);
}

#define THROUGH_LIBVIPS                                                                            \
    .state_size = sizeof(encoder), .begin = begin, .write_rows = write_rows, .finish = finish,     \
    .close = close_any

#define LIBVIPS_SAMPLES                                                                            \
    (IO_ANY_SAMPLE & ~(IO_BIT(IO_U64) | IO_BIT(IO_I64) | IO_BIT(IO_F16) | IO_BIT(IO_BOOL)))

const io_encoder io_webp_encoder = {.name = "WebP",
                                    .extensions = {"webp"},
                                    .samples = IO_BIT(IO_U8),
                                    .holds = IO_STRAIGHT | IO_ANIMATION | IO_PROFILE,
                                    .longest_side = 16383,
                                    THROUGH_LIBVIPS};

const io_encoder io_gif_encoder = {.name = "GIF",
                                   .extensions = {"gif"},
                                   .samples = IO_BIT(IO_U8),
                                   .holds = IO_STRAIGHT | IO_ANIMATION,
                                   .longest_side = 65535,
                                   THROUGH_LIBVIPS};

const io_encoder io_radiance_encoder = {.name = "Radiance HDR",
                                        .extensions = {"hdr"},
                                        .samples = IO_BIT(IO_F32),
                                        .can_state = io_space_is_linear,
                                        .holds = IO_ONLY_LIGHT,
                                        THROUGH_LIBVIPS};

const io_encoder io_jpeg2000_encoder = {.name = "JPEG 2000",
                                        .extensions = {"jp2"},
                                        .samples = IO_8_AND_16,
                                        .holds = IO_GREY | IO_STRAIGHT,
                                        THROUGH_LIBVIPS};

const io_encoder io_bmp_encoder = {.name = "BMP",
                                   .extensions = {"bmp"},
                                   .samples = IO_BIT(IO_U8),
                                   .holds = IO_STRAIGHT,
                                   THROUGH_LIBVIPS};

const io_encoder io_vips_encoder = {.name = "libvips's own format",
                                    .extensions = {"v", "vips"},
                                    .samples = LIBVIPS_SAMPLES,
                                    .holds =
                                        IO_GREY | IO_STRAIGHT | IO_CMYK | IO_BANDS | IO_PROFILE,
                                    THROUGH_LIBVIPS};
