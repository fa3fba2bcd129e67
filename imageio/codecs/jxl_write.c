#include "imageio/codecs/jxl.h"

#include <math.h>

#include "imageio/colour/profile.h"
#include "imageio/metadata.h"

/* The ticks are exact for whole milliseconds, and for 24, 25, 30 and 60 frames a second. */
enum { TICKS_A_SECOND = 6000, EFFORT = 5 };

typedef struct encoder {
    void *runner;
    JxlEncoder *jxl;
    JxlEncoderFrameSettings *settings;
} encoder;

#define refused(error) io_fail(error, "libjxl cannot encode this picture")

/* 100 is lossless. */
static int quality_of(const io_sink *sink) {
    return sink->stays_lossless ? 100 : sink->quality;
}

static bool set_info(const io_sink *sink, JxlEncoder *jxl) {
    const io_frame *frame = &sink->frame;
    JxlBasicInfo info;
    io_jxl.JxlEncoderInitBasicInfo(&info);
    info.xsize = (uint32_t)frame->width;
    info.ysize = (uint32_t)frame->height;
    info.bits_per_sample = (uint32_t)io_samples[frame->sample].size * 8;
    info.exponent_bits_per_sample = frame->sample == IO_F32 ? 8 : 0;
    info.num_color_channels = (uint32_t)io_frame_colours(frame);
    info.uses_original_profile = quality_of(sink) == 100;
    if (frame->alpha) {
        info.num_extra_channels = 1;
        info.alpha_bits = info.bits_per_sample;
        info.alpha_exponent_bits = info.exponent_bits_per_sample;
    }
    info.have_animation = sink->animated;
    info.animation = (JxlAnimationHeader){TICKS_A_SECOND, 1, (uint32_t)sink->loops, JXL_FALSE};
    return !io_jxl.JxlEncoderSetBasicInfo(jxl, &info);
}

/* libjxl aborts on some profiles that lcms2 cannot convert from. */
static bool is_usable(io_blob icc, int colours) {
    cmsHTRANSFORM transform = io_make_srgb_transform(icc, colours);
    if (transform)
        cmsDeleteTransform(transform);
    return transform;
}

static bool set_colour(const io_sink *sink, JxlEncoder *jxl) {
    io_blob icc = sink->frame.metadata.icc;
    if (icc.size > 0 && is_usable(icc, io_frame_colours(&sink->frame)))
        return !io_jxl.JxlEncoderSetICCProfile(jxl, icc.data, icc.size);
    JxlColorEncoding colour =
        io_jxl_encoding(&sink->frame.space, io_frame_colours(&sink->frame) == 1);
    return io_jxl_can_state(&sink->frame.space) && !io_jxl.JxlEncoderSetColorEncoding(jxl, &colour);
}

static bool add_box(JxlEncoder *jxl, const char *type, io_blob bytes) {
    return bytes.size == 0 ||
           (!io_jxl.JxlEncoderUseBoxes(jxl) &&
            !io_jxl.JxlEncoderAddBox(jxl, type, bytes.data, bytes.size, JXL_FALSE));
}

static bool set_quality(JxlEncoderFrameSettings *settings, int quality) {
    /* The distance at which cjxl looks like a JPEG of this quality. */
    double distance = quality >= 30 ? 0.1 + (100 - quality) * 0.09 : 6.4 + (30 - quality) * 0.28;
    return settings &&
           !io_jxl.JxlEncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT,
                                                    EFFORT) &&
           !(quality == 100 ? io_jxl.JxlEncoderSetFrameLossless(settings, JXL_TRUE)
                            : io_jxl.JxlEncoderSetFrameDistance(settings, (float)distance));
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    if (sink->index > 0)
        return true;
    state->runner = io_jxl_open(error);
    if (!state->runner)
        return false;
    JxlEncoder *jxl = state->jxl = io_jxl.JxlEncoderCreate(NULL);
    io_blob exif = {0};
    if (!jxl || !io_write_exif(&sink->frame, "\0\0\0", 4, &exif, error))
        return io_no_memory(error);
    state->settings = io_jxl.JxlEncoderFrameSettingsCreate(jxl, NULL);
    bool ok = !io_jxl.JxlEncoderSetParallelRunner(jxl, io_jxl_threads.JxlThreadParallelRunner,
                                                  state->runner) &&
              set_info(sink, jxl) && set_colour(sink, jxl) && add_box(jxl, "Exif", exif) &&
              add_box(jxl, "xml ", sink->frame.metadata.xmp) &&
              set_quality(state->settings, quality_of(sink));
    io_blob_free(&exif);
    return ok || refused(error);
}

static bool write_frame(io_sink *sink, const uint8_t *pixels, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    JxlFrameHeader header;
    io_jxl.JxlEncoderInitFrameHeader(&header);
    /* A frame of no duration would be a layer of the next. */
    if (sink->animated)
        header.duration =
            (uint32_t)fmin(fmax(round(frame->delay * TICKS_A_SECOND / 1000), 1), INT32_MAX);
    JxlPixelFormat format = io_jxl_format(frame->channels, frame->sample);
    if (io_jxl.JxlEncoderSetFrameHeader(state->settings, &header) ||
        io_jxl.JxlEncoderAddImageFrame(state->settings, &format, pixels, io_frame_size(frame)))
        return refused(error);
    if (sink->index + 1 == sink->frame_count)
        io_jxl.JxlEncoderCloseInput(state->jxl);
    for (JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT; status != JXL_ENC_SUCCESS;) {
        uint8_t bytes[1 << 16], *end = bytes;
        size_t room = sizeof bytes;
        status = io_jxl.JxlEncoderProcessOutput(state->jxl, &end, &room);
        if (status != JXL_ENC_SUCCESS && status != JXL_ENC_NEED_MORE_OUTPUT)
            return refused(error);
        if (!io_append(sink, bytes, (size_t)(end - bytes), error))
            return false;
    }
    return true;
}

static void close_jxl(io_sink *sink) {
    encoder *state = sink->state;
    if (state->jxl)
        io_jxl.JxlEncoderDestroy(state->jxl);
    if (state->runner)
        io_jxl_threads.JxlThreadParallelRunnerDestroy(state->runner);
}

const io_encoder io_jxl_encoder = {.name = "JPEG XL",
                                   .extensions = {"jxl"},
                                   .samples = IO_8_AND_16 | IO_BIT(IO_F32),
                                   .holds = IO_GREY | IO_STRAIGHT | IO_PROFILE | IO_ANIMATION,
                                   .state_size = sizeof(encoder),
                                   .decoder = &io_jxl_decoder,
                                   .can_state = io_jxl_can_state,
                                   .begin = begin,
                                   .write_frame = write_frame,
                                   .close = close_jxl};
