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

static bool choose_codec(cli_encoder *self, const cli_clip *clip, sfu_error *error) {
    const cli_container *container = self->output->container;
    const cli_settings *settings = self->output->settings;
    const cli_codec *own = cli_codec_find(av.avcodec_get_name(clip->decoder.codec->codec_id));
    if (settings->codec) {
        self->codec = cli_codec_find(settings->codec);
    } else {
        bool fits = own && !own->only_on_request && cli_list_has(container->video, own->name);
        self->codec = fits ? own : cli_codec_first(container->video);
        bool needs_alpha = false;
        if (clip->decoder.layout.has_alpha && container->video_with_alpha &&
            !cli_list_has(container->video_with_alpha, self->codec->name) &&
            !find_transparency(clip, settings, &needs_alpha, error))
            return false;
        if (needs_alpha)
            self->codec = cli_codec_first(container->video_with_alpha);
    }
    self->keeps_codec = self->codec == own;
    return true;
}

static bool is_codec(const cli_encoder *self, const char *name) {
    return strcmp(self->codec->name, name) == 0;
}

static bool is_y4m(const cli_encoder *self) {
    return strcmp(self->output->container->extension, "y4m") == 0;
}

static bool note_clip(cli_encoder *self, const cli_clip *clip, sfu_error *error) {
    const cli_decoder *decoder = &clip->decoder;
    AVStream *video = decoder->demuxer.video;
    bool keeps_turn = self->output->container->is_quicktime;
    bool is_transposed = decoder->turn.transpose && !keeps_turn;
    self->turn = keeps_turn ? decoder->turn : (cli_turn){0};
    self->clip_time_base = video->time_base;
    self->rate = cli_decoder_rate(decoder);
    self->profile = video->codecpar->profile;
    self->field_order = is_transposed ? AV_FIELD_PROGRESSIVE : cli_decoder_field_order(decoder);
    self->pixel_aspect =
        av.av_guess_sample_aspect_ratio(decoder->demuxer.format, video, decoder->picture);
    if (is_transposed && self->pixel_aspect.num > 0)
        self->pixel_aspect = av_inv_q(self->pixel_aspect);

    self->labels->format = decoder->picture->format;
    self->labels->color_range = decoder->picture->color_range;
    self->labels->colorspace = decoder->picture->colorspace;
    self->labels->color_primaries = decoder->picture->color_primaries;
    self->labels->color_trc = decoder->picture->color_trc;
    self->labels->chroma_location = decoder->picture->chroma_location;
    self->stream->disposition = video->disposition;
    return cli_side_data_gather(decoder, keeps_turn, self->side_data, error) &&
           cli_tags_copy(&self->stream->metadata, video->metadata, self->output->settings,
                         &self->output->report, error);
}

cli_encoder *cli_encoder_create(cli_video_output *output, const cli_clip *clip, sfu_error *error) {
    cli_encoder *self = cli_allocate(sizeof *self, error);
    if (!self)
        return NULL;
    *self = (cli_encoder){.output = output,
                          .stream = av.avformat_new_stream(output->format, NULL),
                          .labels = av.av_frame_alloc(),
                          .side_data = av.av_packet_alloc(),
                          .picture = av.av_frame_alloc(),
                          .viewable = av.av_frame_alloc(),
                          .sent = av.av_frame_alloc(),
                          .last_time = -1};
    bool allocated = self->stream && self->labels && self->side_data && self->picture &&
                     self->viewable && self->sent;
    if ((allocated || io_no_memory(error)) && choose_codec(self, clip, error) &&
        note_clip(self, clip, error))
        return self;
    cli_encoder_free(self);
    return NULL;
}

void cli_encoder_free(cli_encoder *self) {
    if (!self)
        return;
    sws.sws_freeContext(self->scaler);
    av.avcodec_free_context(&self->context);
    av.av_frame_free(&self->labels);
    av.av_packet_free(&self->side_data);
    av.av_frame_free(&self->picture);
    av.av_frame_free(&self->viewable);
    av.av_frame_free(&self->sent);
    free(self);
}

/* ---- The pixel format ---------------------------------------------------------------------- */

static bool has_same_samples(const cli_layout *a, const cli_layout *b) {
    return a->model == b->model && a->bits == b->bits && a->has_alpha == b->has_alpha &&
           a->subsampling.x == b->subsampling.x && a->subsampling.y == b->subsampling.y;
}

/* The clip's own, but for what players or the container would not take. */
static enum AVPixelFormat wanted_format(const cli_encoder *self, sfu_size size) {
    const cli_layout own = cli_pixels_layout(self->labels);
    cli_layout layout = own;
    layout.has_alpha &= cli_list_has(self->output->container->video_with_alpha, self->codec->name);
    if (own.model == CLI_RGB && ((self->codec->highest_crf && !self->keeps_codec) || is_y4m(self)))
        layout = (cli_layout){
            .model = CLI_YUV, .bits = 8, .has_alpha = layout.has_alpha, .subsampling = {2, 2}};

    /* These codecs cannot end a row or a column inside a chroma sample. */
    bool is_odd = size.width % layout.subsampling.x != 0 || size.height % layout.subsampling.y != 0;
    if (is_odd && cli_list_has(" h264 hevc huffyuv utvideo ", self->codec->name))
        layout.subsampling = (sfu_point){1, 1};

    bool is_own = has_same_samples(&layout, &own) && !is_y4m(self); /* Y4M holds only planes */
    return is_own ? self->labels->format : cli_pixels_format_for(&layout);
}

static enum AVPixelFormat nearest_format(const cli_encoder *self, enum AVPixelFormat wanted) {
    static const enum AVPixelFormat raw_in_avi[] = {
        AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUV422P, AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV411P,
        AV_PIX_FMT_YUV410P, AV_PIX_FMT_YUYV422, AV_PIX_FMT_UYVY422, AV_PIX_FMT_NV12,
        AV_PIX_FMT_GRAY8,   AV_PIX_FMT_BGR24,   AV_PIX_FMT_BGRA,    AV_PIX_FMT_NONE};
    if (is_y4m(self))
        return wanted;
    const enum AVPixelFormat *offered =
        is_codec(self, "rawvideo") ? raw_in_avi : cli_encoder_pixel_formats(self->context->codec);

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

static void relabel(cli_encoder *self, enum AVPixelFormat format) {
    AVFrame *labels = self->labels;
    cli_layout before = cli_pixels_layout(labels);
    labels->format = format;
    cli_layout after = cli_pixels_layout(labels);
    cli_model model = after.model;
    if (!has_same_samples(&before, &after))
        cli_phrases_add(&self->output->report.changed, "the pixel format became %s",
                        av.av_get_pix_fmt_name(format));
    if (model == CLI_RGB)
        labels->colorspace = AVCOL_SPC_RGB;
    else if (before.model == CLI_RGB)
        labels->colorspace = is_y4m(self) ? AVCOL_SPC_UNSPECIFIED : AVCOL_SPC_BT709;
    if (model != before.model) {
        labels->color_range = model == CLI_YUV ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
        labels->chroma_location = model == CLI_YUV ? AVCHROMA_LOC_CENTER : AVCHROMA_LOC_UNSPECIFIED;
    } else if (before.full_range) {
        labels->color_range = AVCOL_RANGE_JPEG;
    }
}

/* ---- Starting ------------------------------------------------------------------------------ */

static bool set_options(const cli_encoder *self, AVDictionary **options) {
    const cli_codec *codec = self->codec;
    const cli_settings *settings = self->output->settings;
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
    bool is_x265 = is_codec(self, "hevc");
    char parameters[256] = "";
    if (is_x265)
        strcpy(parameters, "log-level=error");
    cli_side_data_describe_hdr(self->side_data, is_x265, parameters, sizeof parameters);
    return set &&
           av.av_dict_set(options, codec->speed_option, cli_presets[preset - 1].name, 0) >= 0 &&
           av.av_dict_set(options, is_x265 ? "x265-params" : "x264-params", parameters, 0) >= 0 &&
           av.av_dict_set(options, "a53cc", "1", 0) >= 0;
}

static void describe_frames(cli_encoder *self, sfu_size size) {
    AVCodecContext *context = self->context;
    const AVFrame *labels = self->labels;
    bool has_fixed_rate = self->output->container->has_fixed_rate;
    context->width = size.width;
    context->height = size.height;
    context->pix_fmt = labels->format;
    context->color_range = labels->color_range;
    context->colorspace = labels->colorspace;
    context->color_primaries = labels->color_primaries;
    context->color_trc = labels->color_trc;
    context->chroma_sample_location = labels->chroma_location;
    context->sample_aspect_ratio = self->pixel_aspect;
    context->framerate = self->rate;
    context->time_base = has_fixed_rate ? av_inv_q(self->rate) : self->clip_time_base;
    context->thread_count = 0; /* by the number of cores */
    context->field_order = self->field_order;

    /* H.264 codes the fields apart only if each has whole rows of chroma. */
    bool has_whole_fields = size.height % (2 * cli_pixels_layout(labels).subsampling.y) == 0;
    if (self->field_order != AV_FIELD_PROGRESSIVE &&
        (is_codec(self, "prores") || (is_codec(self, "h264") && has_whole_fields)))
        context->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    /* AVI has no times of display, so B-frames would make the picture late. */
    if (has_fixed_rate)
        context->max_b_frames = 0;
}

static bool open_codec(cli_encoder *self, sfu_error *error) {
    AVDictionary *options = NULL;
    bool set = set_options(self, &options);
    /* A ProRes profile is its quality. */
    if (is_codec(self, "prores") && self->keeps_codec && self->profile >= 0)
        set = set && av.av_opt_set(self->context->priv_data, "profile",
                                   (char[]){(char)('0' + self->profile), '\0'}, 0) >= 0;
    int result = set ? av.avcodec_open2(self->context, NULL, &options) : AVERROR(ENOMEM);
    av.av_dict_free(&options);
    return cli_ffmpeg_check(result, "the encoder refuses these frames", error);
}

static bool describe_track(cli_encoder *self, sfu_error *error) {
    AVStream *stream = self->stream;
    if (av.avcodec_parameters_from_context(stream->codecpar, self->context) < 0)
        return io_no_memory(error);
    stream->time_base = self->context->time_base;
    stream->avg_frame_rate = self->rate;
    stream->sample_aspect_ratio = self->pixel_aspect;
    /* Apple's players take HEVC under this tag only. */
    if (is_codec(self, "hevc") && self->output->container->is_quicktime)
        stream->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    /* AVI has no tag for raw RGB. */
    if (is_codec(self, "rawvideo") && cli_pixels_layout(self->labels).model == CLI_RGB)
        stream->codecpar->codec_tag = 0;
    for (int i = 0; i < self->side_data->side_data_elems; i++)
        if (!cli_stream_add_side_data(stream, &self->side_data->side_data[i], error))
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

bool cli_encoder_start(cli_encoder *self, const cli_frame *first, sfu_error *error) {
    sfu_size size =
        self->turn.transpose ? (sfu_size){first->size.height, first->size.width} : first->size;
    enum AVPixelFormat wanted = wanted_format(self, size);
    bool is_rgb = av.av_pix_fmt_desc_get(wanted)->flags & AV_PIX_FMT_FLAG_RGB;
    const char *name = is_y4m(self)                       ? "wrapped_avframe"
                       : is_rgb && is_codec(self, "h264") ? "libx264rgb"
                                                          : self->codec->encoder;
    self->context = cli_ffmpeg_encoder(name, self->output->format, error);
    if (!self->context)
        return false;
    relabel(self, nearest_format(self, wanted));
    describe_frames(self, size);

    self->labels->sample_aspect_ratio = self->pixel_aspect;
    cli_layout layout = cli_pixels_layout(self->labels);
    if (!shape_picture(self->picture, self->labels, self->labels->format, size) ||
        !shape_picture(self->viewable, self->labels, cli_pixels_format_for(&layout), size))
        return io_no_memory(error);
    return open_codec(self, error) && describe_track(self, error);
}

/* ---- Frames -------------------------------------------------------------------------------- */

static bool fill_picture(cli_encoder *self, const cli_frame *frame, sfu_error *error) {
    AVFrame *target = cli_pixels_can_view(self->picture->format) ? self->picture : self->viewable;
    if (!cli_pixels_reserve(target, error))
        return false;
    cli_frame stored = cli_pixels_view(target), upright = cli_frame_turn(&stored, self->turn);
    if (!stored.layout.has_alpha && !self->has_lost_alpha && !cli_frame_is_opaque(frame)) {
        self->has_lost_alpha = true;
        cli_phrases_add(&self->output->report.lost, "the alpha (flattened onto white)");
    }
    cli_conversion how = {.interpolates = true,
                          .flattening = self->has_lost_alpha ? CLI_ONTO_WHITE : CLI_DROP_ALPHA};
    return cli_frame_convert(frame, &upright, how, error) &&
           (target == self->picture ||
            cli_pixels_repack(&self->scaler, target, self->picture, error));
}

static int64_t usual_duration(const cli_encoder *self) {
    return FFMAX(av.av_rescale_q(1, av_inv_q(self->rate), self->context->time_base), 1);
}

/* Always later than the frame before. */
static int64_t next_time(cli_encoder *self, const AVFrame *properties) {
    int64_t time = properties->best_effort_timestamp;
    if (time != AV_NOPTS_VALUE)
        time = av.av_rescale_q(time - cli_video_output_start(self->output, self->clip_time_base),
                               self->clip_time_base, self->context->time_base);
    else if (self->last_time >= 0)
        time = self->last_time + usual_duration(self);
    self->last_time = FFMAX(time, self->last_time + 1);
    return self->last_time;
}

static bool prepare(cli_encoder *self, const cli_frame *frame, sfu_error *error) {
    const AVFrame *properties = ((const cli_clip_extras *)frame->extras)->properties;
    if (!fill_picture(self, frame, error))
        return false;
    if (av.av_frame_ref(self->sent, self->picture) < 0)
        return io_no_memory(error);
    self->sent->pts = next_time(self, properties);
    enum AVFieldOrder own = cli_field_order(properties);
    bool both_interlaced = own != AV_FIELD_PROGRESSIVE && self->field_order != AV_FIELD_PROGRESSIVE;
    cli_set_field_order(self->sent, both_interlaced ? own : self->field_order);
    return cli_side_data_copy(properties, self->sent, error);
}

bool cli_encoder_write(cli_encoder *self, const cli_frame *frame, sfu_error *error) {
    bool written = (!frame || prepare(self, frame, error)) &&
                   cli_video_output_encode(self->output, self->stream, self->context,
                                           frame ? self->sent : NULL, usual_duration(self), error);
    av.av_frame_unref(self->sent);
    return written;
}
