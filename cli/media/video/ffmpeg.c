#include "media/video/ffmpeg.h"

#include <string.h>

struct cli_avformat av;
struct cli_swscale sws;

static _Thread_local char logged[200];

/* FFmpeg's error codes say little, and its log names the cause. Nothing is printed. */
static void keep_first_error(void *context, int level, const char *format, va_list arguments) {
    (void)context;
    if (level > AV_LOG_ERROR || logged[0])
        return;
    vsnprintf(logged, sizeof logged, format, arguments);
    logged[strcspn(logged, "\n")] = '\0';
}

static bool start(void) {
    av.av_log_set_callback(keep_first_error);
    return true;
}

bool cli_ffmpeg_open(sfu_error *error) {
    static const char *const avformat_names[] = {CLI_AVFORMAT_FUNCTIONS(IO_NAME) NULL};
    static const char *const swscale_names[] = {CLI_SWSCALE_FUNCTIONS(IO_NAME) NULL};
    static io_library avformat = {
        .path = CLI_AVFORMAT_PATH, .names = avformat_names, .pointers = &av, .start = start};
    static io_library swscale = {
        .path = CLI_SWSCALE_PATH, .names = swscale_names, .pointers = &sws};
    return (io_library_open(&avformat, error) && io_library_open(&swscale, error)) ||
           io_fail(error, "%s; on Debian, apt install ffmpeg", error->message);
}

bool cli_ffmpeg_check(int result, const char *failure, sfu_error *error) {
    if (result < 0) {
        if (!logged[0])
            av.av_strerror(result, logged, sizeof logged);
        io_set_error(error, "%s: %s", failure, logged);
    }
    logged[0] = '\0';
    return result >= 0;
}

void cli_ffmpeg_clear_log(void) {
    logged[0] = '\0';
}

const char *cli_ffmpeg_logged(void) {
    return logged;
}

cli_file_url cli_ffmpeg_url(int descriptor) {
    cli_file_url url;
    snprintf(url.text, sizeof url.text, "file:%s", io_name_descriptor(descriptor).text);
    return url;
}

const char *cli_tag_value(const AVDictionary *tags, const char *key) {
    const AVDictionaryEntry *tag = av.av_dict_get(tags, key, NULL, 0);
    return tag ? tag->value : NULL;
}

const AVDictionaryEntry *cli_tag_next(const AVDictionary *tags, const AVDictionaryEntry *previous) {
    return av.av_dict_get(tags, "", previous, AV_DICT_IGNORE_SUFFIX);
}

AVCodecContext *cli_ffmpeg_decoder(const AVCodec *codec, const AVStream *stream, sfu_error *error) {
    if (!codec) {
        io_set_error(error, "FFmpeg cannot decode its %s, which is %s",
                     av.av_get_media_type_string(stream->codecpar->codec_type),
                     av.avcodec_get_name(stream->codecpar->codec_id));
        return NULL;
    }
    AVCodecContext *context = av.avcodec_alloc_context3(codec);
    if (context && av.avcodec_parameters_to_context(context, stream->codecpar) >= 0) {
        context->pkt_timebase = stream->time_base;
        return context;
    }
    av.avcodec_free_context(&context);
    io_set_error(error, "out of memory");
    return NULL;
}

AVCodecContext *cli_ffmpeg_encoder(const char *name, const AVFormatContext *output,
                                   sfu_error *error) {
    const AVCodec *codec = av.avcodec_find_encoder_by_name(name);
    AVCodecContext *context = codec ? av.avcodec_alloc_context3(codec) : NULL;
    if (!codec)
        io_set_error(error, "the FFmpeg that is installed lacks the encoder %s", name);
    else if (!context)
        io_set_error(error, "out of memory");
    else if (output->oformat->flags & AVFMT_GLOBALHEADER)
        context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return context;
}

/* ---- What the versions do differently ------------------------------------------------------ */

#if CLI_FFMPEG_6_1

const AVPacketSideData *cli_stream_side_data_at(const AVStream *stream, int index) {
    const AVCodecParameters *codec = stream->codecpar;
    return index < codec->nb_coded_side_data ? &codec->coded_side_data[index] : NULL;
}

static uint8_t *new_side_data(AVStream *stream, const AVPacketSideData *like) {
    AVCodecParameters *codec = stream->codecpar;
    AVPacketSideData *item = av.av_packet_side_data_new(
        &codec->coded_side_data, &codec->nb_coded_side_data, like->type, like->size, 0);
    return item ? item->data : NULL;
}

enum AVFieldOrder cli_field_order(const AVFrame *frame) {
    if (!(frame->flags & AV_FRAME_FLAG_INTERLACED))
        return AV_FIELD_PROGRESSIVE;
    return frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST ? AV_FIELD_TT : AV_FIELD_BB;
}

void cli_set_field_order(AVFrame *frame, enum AVFieldOrder order) {
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= (order != AV_FIELD_PROGRESSIVE ? AV_FRAME_FLAG_INTERLACED : 0) |
                    (order == AV_FIELD_TT ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
}

#else

const AVPacketSideData *cli_stream_side_data_at(const AVStream *stream, int index) {
    return index < stream->nb_side_data ? &stream->side_data[index] : NULL;
}

static uint8_t *new_side_data(AVStream *stream, const AVPacketSideData *like) {
    return av.av_stream_new_side_data(stream, like->type, like->size);
}

enum AVFieldOrder cli_field_order(const AVFrame *frame) {
    if (!frame->interlaced_frame)
        return AV_FIELD_PROGRESSIVE;
    return frame->top_field_first ? AV_FIELD_TT : AV_FIELD_BB;
}

void cli_set_field_order(AVFrame *frame, enum AVFieldOrder order) {
    frame->interlaced_frame = order != AV_FIELD_PROGRESSIVE;
    frame->top_field_first = order == AV_FIELD_TT;
}

#endif

bool cli_stream_add_side_data(AVStream *stream, const AVPacketSideData *item, sfu_error *error) {
    uint8_t *data = new_side_data(stream, item);
    if (data)
        memcpy(data, item->data, item->size);
    return data || io_no_memory(error);
}

#if CLI_FFMPEG_7_1

static const void *supported(const AVCodec *encoder, enum AVCodecConfig config) {
    const void *list = NULL;
    av.avcodec_get_supported_config(NULL, encoder, config, 0, &list, NULL);
    return list;
}

const enum AVPixelFormat *cli_encoder_pixel_formats(const AVCodec *encoder) {
    return supported(encoder, AV_CODEC_CONFIG_PIX_FORMAT);
}

const enum AVSampleFormat *cli_encoder_sample_formats(const AVCodec *encoder) {
    return supported(encoder, AV_CODEC_CONFIG_SAMPLE_FORMAT);
}

#else

const enum AVPixelFormat *cli_encoder_pixel_formats(const AVCodec *encoder) {
    return encoder->pix_fmts;
}

const enum AVSampleFormat *cli_encoder_sample_formats(const AVCodec *encoder) {
    return encoder->sample_fmts;
}

#endif
