#include "media/video/source.h"

#include <stdlib.h>
#include <unistd.h>

#include "imageio/seekable.h"
#include "media/frame_convert.h"
#include "media/video/video.h"

static void free_extras(cli_frame_extras *base) {
    cli_clip_extras *extras = (cli_clip_extras *)base;
    av.av_frame_free(&extras->properties);
    cli_packet_list_free(&extras->other_packets);
    free(extras);
}

static bool add_extras(cli_decoder *decoder, cli_frame *frame, sfu_error *error) {
    cli_clip_extras *extras = cli_allocate(sizeof *extras, error);
    if (!extras)
        return false;
    *extras = (cli_clip_extras){{free_extras}, av.av_frame_alloc(), decoder->other_packets};
    decoder->other_packets = (cli_packet_list){0};
    frame->extras = &extras->base;
    return (extras->properties &&
            av.av_frame_copy_props(extras->properties, decoder->picture) >= 0) ||
           io_no_memory(error);
}

static bool decode(cli_clip *clip, cli_frame *frame, sfu_error *error) {
    cli_decoder *decoder = &clip->decoder;
    cli_frame_drop_extras(frame);
    if (clip->has_started && !cli_decoder_next(decoder, error))
        return false;
    clip->has_started = true;
    if (decoder->picture->width == 0) {
        frame->size = (sfu_size){0, 0};
        return true;
    }
    cli_frame view;
    return cli_decoder_view(decoder, &view, error) &&
           cli_frame_reserve(frame, &clip->upright_layout, view.size, error) &&
           cli_frame_convert(&view, frame, (cli_conversion){0}, error) &&
           (!decoder->keeps_other_tracks || add_extras(decoder, frame, error));
}

static bool read_frame(cli_source *base, cli_frame *frame, sfu_error *error) {
    return decode((cli_clip *)base, frame, error) ||
           io_fail(error, "%s: %s", base->name, error->message);
}

static void close_clip(cli_source *base) {
    cli_clip *clip = (cli_clip *)base;
    cli_decoder_close(&clip->decoder);
    if (clip->descriptor >= 0)
        close(clip->descriptor);
    free(clip);
}

static double estimate_frames(const cli_demuxer *demuxer) {
    AVRational rate = demuxer->video->avg_frame_rate;
    if (demuxer->video->nb_frames > 0)
        return (double)demuxer->video->nb_frames;
    if (demuxer->format->duration <= 0 || rate.num <= 0 || rate.den <= 0)
        return 0;
    return (double)demuxer->format->duration / AV_TIME_BASE * av_q2d(rate);
}

/* Screens show the curves of ordinary video much as they show sRGB's, so that stands for them. */
static io_colour_space find_space(const AVFrame *picture) {
    io_colour_space space = io_space_from_code_points(
        (io_code_points){(int)picture->color_primaries, (int)picture->color_trc});
    return io_space_is_hdr(&space) || io_space_is_linear(&space) ? space : (io_colour_space){0};
}

cli_source *cli_video_source(const char *name, bool for_video_sink, const cli_settings *settings,
                             sfu_error *error) {
    cli_clip *clip = cli_allocate(sizeof *clip, error);
    if (!clip)
        return NULL;
    clip->base =
        (cli_source){.read_frame = read_frame, .close = close_clip, .name = io_input_name(name)};
    clip->descriptor = io_open_seekable(name, error);
    cli_frame first;
    if (clip->descriptor < 0 ||
        !cli_decoder_open(&clip->decoder, clip->descriptor, for_video_sink,
                          settings->max_pixels.value, error) ||
        !cli_decoder_view(&clip->decoder, &first, error)) {
        io_blame(error, clip->base.name);
        close_clip(&clip->base);
        return NULL;
    }
    clip->upright_layout = first.layout;
    clip->upright_layout.alpha = cli_settings_alpha(settings, SFU_ALPHA_STRAIGHT);
    clip->base.space = find_space(clip->decoder.picture);
    clip->base.frames = estimate_frames(&clip->decoder.demuxer);
    return &clip->base;
}
