#include "media/video/encoder.h"

#include <stdlib.h>
#include <string.h>

#include "command/options.h"
#include "media/frame_convert.h"
#include "media/video/pixels.h"
#include "media/video/side_data.h"
#include "media/video/tags.h"

struct cli_encoder {
    cli_video_output *output;
    const cli_codec *codec;
    AVStream *stream;

    /* What is needed of the clip. */
    AVFrame *labels;     /* its pixel format and colour labels, and later the output's */
    AVPacket *side_data; /* from cli_side_data_gather */
    AVRational clip_time_base, rate, pixel_aspect;
    enum AVFieldOrder field_order;
    bool keeps_codec;
    int profile;
    cli_turn turn; /* that the output leaves to the player */

    AVCodecContext *context;
    AVFrame *picture;  /* in the encoder's pixel format */
    AVFrame *viewable; /* if that cannot be viewed, the same in one that can */
    AVFrame *sent;
    struct SwsContext *scaler;
    int64_t last_time;
    bool has_lost_alpha;
};

/* ---- The codec ----------------------------------------------------------------------------- */

/* Every GIF has an alpha channel, but few use it. */
static bool find_transparency(const cli_clip *clip, const cli_settings *settings, bool *found,
                              sfu_error *error) {
    cli_decoder decoder;
    cli_frame view;
    *found = false;
    bool read =
        cli_decoder_open(&decoder, clip->descriptor, false, settings->max_pixels.value, error);
    while (read && !*found && decoder.picture->width > 0) {
        read = cli_decoder_view(&decoder, &view, error);
        *found = read && !cli_frame_is_opaque(&view);
        read = read && cli_decoder_next(&decoder, error);
    }
    cli_decoder_close(&decoder);
    return read || io_fail(error, "%s: %s", clip->base.name, error->message);
}

static bool choose_codec(cli_encoder *encoder, const cli_clip *clip, sfu_error *error) {
    const cli_container *container = encoder->output->container;
    const cli_settings *settings = encoder->output->settings;
    const cli_codec *own = cli_codec_find(av.avcodec_get_name(clip->decoder.codec->codec_id));
    if (settings->codec) {
        encoder->codec = cli_codec_find(settings->codec);
    } else {
        bool fits = own && !own->only_on_request && cli_list_has(container->video, own->name);
        encoder->codec = fits ? own : cli_codec_first(container->video);
        bool needs_alpha = false;
        if (clip->decoder.layout.has_alpha && container->video_with_alpha &&
            !cli_list_has(container->video_with_alpha, encoder->codec->name) &&
            !find_transparency(clip, settings, &needs_alpha, error))
            return false;
        if (needs_alpha)
            encoder->codec = cli_codec_first(container->video_with_alpha);
    }
    encoder->keeps_codec = encoder->codec == own;
    return true;
}

static bool is_codec(const cli_encoder *encoder, const char *name) {
    return strcmp(encoder->codec->name, name) == 0;
}

static bool is_y4m(const cli_encoder *encoder) {
    return strcmp(encoder->output->container->extension, "y4m") == 0;
}

static bool note_clip(cli_encoder *encoder, const cli_clip *clip, sfu_error *error) {
    const cli_decoder *decoder = &clip->decoder;
    AVStream *video = decoder->demuxer.video;
    bool keeps_turn = encoder->output->container->is_quicktime;
    bool is_transposed = decoder->turn.transpose && !keeps_turn;
    encoder->turn = keeps_turn ? decoder->turn : (cli_turn){0};
    encoder->clip_time_base = video->time_base;
    encoder->rate = cli_decoder_rate(decoder);
    encoder->profile = video->codecpar->profile;
    encoder->field_order = is_transposed ? AV_FIELD_PROGRESSIVE : cli_decoder_field_order(decoder);
    encoder->pixel_aspect =
        av.av_guess_sample_aspect_ratio(decoder->demuxer.format, video, decoder->picture);
    if (is_transposed && encoder->pixel_aspect.num > 0)
        encoder->pixel_aspect = av_inv_q(encoder->pixel_aspect);

    encoder->labels->format = decoder->picture->format;
    encoder->labels->color_range = decoder->picture->color_range;
    encoder->labels->colorspace = decoder->picture->colorspace;
    encoder->labels->color_primaries = decoder->picture->color_primaries;
    encoder->labels->color_trc = decoder->picture->color_trc;
    encoder->labels->chroma_location = decoder->picture->chroma_location;
    encoder->stream->disposition = video->disposition;
    return cli_side_data_gather(decoder, keeps_turn, encoder->side_data, error) &&
           cli_tags_copy(&encoder->stream->metadata, video->metadata, encoder->output->settings,
                         &encoder->output->report, error);
}

cli_encoder *cli_encoder_create(cli_video_output *output, const cli_clip *clip, sfu_error *error) {
    cli_encoder *encoder = cli_allocate(sizeof *encoder, error);
    if (!encoder)
        return NULL;
    *encoder = (cli_encoder){.output = output,
                             .stream = av.avformat_new_stream(output->format, NULL),
                             .labels = av.av_frame_alloc(),
                             .side_data = av.av_packet_alloc(),
                             .picture = av.av_frame_alloc(),
                             .viewable = av.av_frame_alloc(),
                             .sent = av.av_frame_alloc(),
                             .last_time = -1};
    bool allocated = encoder->stream && encoder->labels && encoder->side_data && encoder->picture &&
                     encoder->viewable && encoder->sent;
    if ((allocated || io_no_memory(error)) && choose_codec(encoder, clip, error) &&
        note_clip(encoder, clip, error))
        return encoder;
    cli_encoder_free(encoder);
    return NULL;
}

void cli_encoder_free(cli_encoder *encoder) {
    if (!encoder)
        return;
    sws.sws_freeContext(encoder->scaler);
    av.avcodec_free_context(&encoder->context);
    av.av_frame_free(&encoder->labels);
    av.av_packet_free(&encoder->side_data);
    av.av_frame_free(&encoder->picture);
    av.av_frame_free(&encoder->viewable);
    av.av_frame_free(&encoder->sent);
    free(encoder);
}

/* ---- The pixel format ---------------------------------------------------------------------- */

static bool has_same_samples(const cli_layout *a, const cli_layout *b) {
    return a->model == b->model && a->bits == b->bits && a->has_alpha == b->has_alpha &&
           a->subsampling.x == b->subsampling.x && a->subsampling.y == b->subsampling.y;
}

/* The clip's own, but for what players or the container would not take. */
static enum AVPixelFormat wanted_format(const cli_encoder *encoder, sfu_size size) {
    const cli_layout own = cli_pixels_layout(encoder->labels);
    cli_layout layout = own;
    layout.has_alpha &=
        cli_list_has(encoder->output->container->video_with_alpha, encoder->codec->name);
    if (own.model == CLI_RGB &&
        ((encoder->codec->highest_crf && !encoder->keeps_codec) || is_y4m(encoder)))
        layout = (cli_layout){
            .model = CLI_YUV, .bits = 8, .has_alpha = layout.has_alpha, .subsampling = {2, 2}};

    /* These codecs cannot end a row or a column inside a chroma sample. */
    bool is_odd = size.width % layout.subsampling.x != 0 || size.height % layout.subsampling.y != 0;
    if (is_odd && cli_list_has(" h264 hevc huffyuv utvideo ", encoder->codec->name))
        layout.subsampling = (sfu_point){1, 1};

    bool is_own = has_same_samples(&layout, &own) && !is_y4m(encoder); /* Y4M holds only planes */
    return is_own ? encoder->labels->format : cli_pixels_format_for(&layout);
}

static enum AVPixelFormat nearest_format(const cli_encoder *encoder, enum AVPixelFormat wanted) {
    static const enum AVPixelFormat raw_in_avi[] = {
        AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV411P,
        AV_PIX_FMT_YUV410P, AV_PIX_FMT_YUYV422, AV_PIX_FMT_UYVY422, AV_PIX_FMT_NV12,
        AV_PIX_FMT_GRAY8,   AV_PIX_FMT_BGR24,   AV_PIX_FMT_BGRA,    AV_PIX_FMT_NONE};
    if (is_y4m(encoder))
        return wanted;
    const enum AVPixelFormat *offered = is_codec(encoder, "rawvideo")
                                            ? raw_in_avi
                                            : cli_encoder_pixel_formats(encoder->context->codec);

    /* Filtered colours fit no palette, nor a few bits. */
    enum AVPixelFormat usable[128];
    size_t count = 0;
    for (; *offered != AV_PIX_FMT_NONE && count + 1 < IO_COUNT(usable); offered++) {
        const AVPixFmtDescriptor *format = av.av_pix_fmt_desc_get(*offered);
        if ((format->flags & AV_PIX_FMT_FLAG_PAL) || format->comp[0].depth < 8)
            continue;
        if (*offered == wanted)
            return wanted;
        usable[count++] = *offered;
    }
    usable[count] = AV_PIX_FMT_NONE;
    const AVFrame like = {.format = wanted};
    cli_layout layout = cli_pixels_layout(&like);
    return av.avcodec_find_best_pix_fmt_of_list(usable, cli_pixels_format_for(&layout),
                                                layout.has_alpha, NULL);
}

static void relabel(cli_encoder *encoder, enum AVPixelFormat format) {
    AVFrame *labels = encoder->labels;
    cli_layout before = cli_pixels_layout(labels);
    labels->format = format;
    cli_layout after = cli_pixels_layout(labels);
    cli_model model = after.model;
    if (!has_same_samples(&before, &after))
        cli_phrases_add(&encoder->output->report.changed, "the pixel format became %s",
                        av.av_get_pix_fmt_name(format));
    if (model == CLI_RGB)
        labels->colorspace = AVCOL_SPC_RGB;
    else if (before.model == CLI_RGB)
        labels->colorspace = is_y4m(encoder) ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_BT709;
    if (model != before.model) {
        labels->color_range = model == CLI_YUV ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
        labels->chroma_location = model == CLI_YUV ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_UNSPECIFIED;
    } else if (before.full_range) {
        labels->color_range = AVCOL_RANGE_JPEG;
    }
}

/* ---- Starting ------------------------------------------------------------------------------ */

static bool set_options(const cli_encoder *encoder, AVDictionary **options) {
    const cli_codec *codec = encoder->codec;
    const cli_settings *settings = encoder->output->settings;
    bool set = av.av_dict_parse_string(options, codec->options, "=", ":", 0) >= 0;
    int crf = io_min((int)settings->crf.value, codec->highest_crf);
    if (codec->highest_crf)
        set = set && av.av_dict_set_int(options, "crf", crf, 0) >= 0;

    int preset = settings->preset ? settings->preset : CLI_DEFAULT_PRESET;
    if (codec->fastest) {
        int speed = codec->fastest -
                    (preset - 1) * (codec->fastest - codec->slowest) / (CLI_SLOWEST_PRESET - 1);
        return set && av.av_dict_set_int(options, codec->speed_option, speed, 0) >= 0;
    }
    if (!codec->speed_option)
        return set;
    bool is_x265 = is_codec(encoder, "hevc");
    char parameters[256] = "";
    if (is_x265)
        strcpy(parameters, "log-level=error");
    cli_side_data_describe_hdr(encoder->side_data, is_x265, parameters, sizeof parameters);
    return set &&
           av.av_dict_set(options, codec->speed_option, cli_presets[preset - 1].name, 0) >= 0 &&
           av.av_dict_set(options, is_x265 ? "x265-params" : "x264-params", parameters, 0) >= 0 &&
           av.av_dict_set(options, "a53cc", "1", 0) >= 0;
}

static void describe_frames(cli_encoder *encoder, sfu_size size) {
    AVCodecContext *context = encoder->context;
    const AVFrame *labels = encoder->labels;
    bool has_fixed_rate = encoder->output->container->has_fixed_rate;
    context->width = size.width;
    context->height = size.height;
    context->pix_fmt = labels->format;
    context->color_range = labels->color_range;
    context->colorspace = labels->colorspace;
    context->color_primaries = labels->color_primaries;
    context->color_trc = labels->color_trc;
    context->chroma_sample_location = labels->chroma_location;
    context->sample_aspect_ratio = encoder->pixel_aspect;
    context->framerate = encoder->rate;
    context->time_base = has_fixed_rate ? av_inv_q(encoder->rate) : encoder->clip_time_base;
    context->thread_count = 0; /* by the number of cores */
    context->field_order = encoder->field_order;

    /* H.264 codes the fields apart only if each has whole rows of chroma. */
    bool has_whole_fields = size.height % (2 * cli_pixels_layout(labels).subsampling.y) == 0;
    if (encoder->field_order != AV_FIELD_PROGRESSIVE &&
        (is_codec(encoder, "prores") || (is_codec(encoder, "h264") && has_whole_fields)))
        context->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    /* AVI has no times of display, so B-frames would make the picture late. */
    if (has_fixed_rate)
        context->max_b_frames = 0;
}

static bool open_codec(cli_encoder *encoder, sfu_error *error) {
    AVDictionary *options = NULL;
    bool set = set_options(encoder, &options);
    /* A ProRes profile is its quality. */
    if (is_codec(encoder, "prores") && encoder->keeps_codec && encoder->profile >= 0)
        set = set && av.av_opt_set(encoder->context->priv_data, "profile",
                                   (char[]){(char)('0' + encoder->profile), '\0'}, 0) >= 0;
    int result = set ? av.avcodec_open2(encoder->context, NULL, &options) : AVERROR(ENOMEM);
    av.av_dict_free(&options);
    return cli_ffmpeg_check(result, "the encoder refuses these frames", error);
}

static bool describe_track(cli_encoder *encoder, sfu_error *error) {
    AVStream *stream = encoder->stream;
    if (av.avcodec_parameters_from_context(stream->codecpar, encoder->context) < 0)
        return io_no_memory(error);
    stream->time_base = encoder->context->time_base;
    stream->avg_frame_rate = encoder->rate;
    stream->sample_aspect_ratio = encoder->pixel_aspect;
    /* Apple's players take HEVC under this tag only. */
    if (is_codec(encoder, "hevc") && encoder->output->container->is_quicktime)
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    /* AVI has no tag for raw RGB. */
    if (is_codec(encoder, "rawvideo") && cli_pixels_layout(encoder->labels).model == CLI_RGB)
        stream->codecpar->codec_tag = 0;
    for (int i = 0; i < encoder->side_data->side_data_elems; i++)
        if (!cli_stream_add_side_data(stream, &encoder->side_data->side_data[i], error))
            return false;
    return true;
}

static bool shape_picture(AVFrame *picture, const AVFrame *labels, enum AVPixelFormat format,
                          sfu_size size) {
    picture->format = format;
    picture->width = size.width;
    picture->height = size.height;
    return av.av_frame_copy_props(picture, labels) >= 0;
}

bool cli_encoder_start(cli_encoder *encoder, const cli_frame *first, sfu_error *error) {
    sfu_size size =
        encoder->turn.transpose ? (sfu_size){first->size.height, first->size.width} : first->size;
    enum AVPixelFormat wanted = wanted_format(encoder, size);
    bool is_rgb = av.av_pix_fmt_desc_get(wanted)->flags & AV_PIX_FMT_FLAG_RGB;
    const char *name = is_y4m(encoder)                       ? "wrapped_avframe"
                       : is_rgb && is_codec(encoder, "h264") ? "libx264rgb"
                                                             : encoder->codec->encoder;
    encoder->context = cli_ffmpeg_encoder(name, encoder->output->format, error);
    if (!encoder->context)
        return false;
    relabel(encoder, nearest_format(encoder, wanted));
    describe_frames(encoder, size);

    encoder->labels->sample_aspect_ratio = encoder->pixel_aspect;
    cli_layout layout = cli_pixels_layout(encoder->labels);
    if (!shape_picture(encoder->picture, encoder->labels, encoder->labels->format, size) ||
        !shape_picture(encoder->viewable, encoder->labels, cli_pixels_format_for(&layout), size))
        return io_no_memory(error);
    return open_codec(encoder, error) && describe_track(encoder, error);
}

/* ---- Frames -------------------------------------------------------------------------------- */

static bool fill_picture(cli_encoder *encoder, const cli_frame *frame, sfu_error *error) {
    AVFrame *target =
        cli_pixels_can_view(encoder->picture->format) ? encoder->picture : encoder->viewable;
    if (!cli_pixels_reserve(target, error))
        return false;
    cli_frame stored = cli_pixels_view(target), upright = cli_frame_turn(&stored, encoder->turn);
    if (!stored.layout.has_alpha && !encoder->has_lost_alpha && !cli_frame_is_opaque(frame)) {
        encoder->has_lost_alpha = true;
        cli_phrases_add(&encoder->output->report.lost, "the alpha (flattened onto white)");
    }
    cli_conversion how = {.interpolates = true,
                          .flattening = encoder->has_lost_alpha ? CLI_ONTO_WHITE : CLI_DROP_ALPHA};
    return cli_frame_convert(frame, &upright, how, error) &&
           (target == encoder->picture ||
            cli_pixels_repack(&encoder->scaler, target, encoder->picture, error));
}

static int64_t usual_duration(const cli_encoder *encoder) {
    return FFMAX(av.av_rescale_q(1, av_inv_q(encoder->rate), encoder->context->time_base), 1);
}

/* Always later than the frame before. */
static int64_t next_time(cli_encoder *encoder, const AVFrame *properties) {
    int64_t time = properties->best_effort_timestamp;
    if (time != AV_NOPTS_VALUE)
        time =
            av.av_rescale_q(time - cli_video_output_start(encoder->output, encoder->clip_time_base),
                            encoder->clip_time_base, encoder->context->time_base);
    else if (encoder->last_time >= 0)
        time = encoder->last_time + usual_duration(encoder);
    encoder->last_time = FFMAX(time, encoder->last_time + 1);
    return encoder->last_time;
}

static bool prepare(cli_encoder *encoder, const cli_frame *frame, sfu_error *error) {
    const AVFrame *properties = ((const cli_clip_extras *)frame->extras)->properties;
    if (!fill_picture(encoder, frame, error))
        return false;
    if (av.av_frame_ref(encoder->sent, encoder->picture) < 0)
        return io_no_memory(error);
    encoder->sent->pts = next_time(encoder, properties);
    enum AVFieldOrder own = cli_field_order(properties);
    bool both_interlaced =
        own != AV_FIELD_PROGRESSIVE && encoder->field_order != AV_FIELD_PROGRESSIVE;
    cli_set_field_order(encoder->sent, both_interlaced ? own : encoder->field_order);
    return cli_side_data_copy(properties, encoder->sent, error);
}

bool cli_encoder_write(cli_encoder *encoder, const cli_frame *frame, sfu_error *error) {
    bool written =
        (!frame || prepare(encoder, frame, error)) &&
        cli_video_output_encode(encoder->output, encoder->stream, encoder->context,
                                frame ? encoder->sent : NULL, usual_duration(encoder), error);
    av.av_frame_unref(encoder->sent);
    return written;
}
