/* Puts a clip's filtered frames, other tracks and tags together in a new file. */
#include <stdlib.h>

#include "imageio/output.h"
#include "media/video/audit.h"
#include "media/video/encoder.h"
#include "media/video/private_boxes.h"
#include "media/video/tags.h"
#include "media/video/tracks.h"
#include "media/video/video.h"

static const char cannot_write[] = "cannot write it";

typedef struct video_sink {
    cli_sink base;
    const char *name;
    bool replaces_input;
    cli_clip *clip;
    io_output *file;
    cli_video_output output;
    cli_encoder *encoder;
    cli_tracks *tracks;
    AVDictionary *expected; /* for the audit */
    bool has_header;
} video_sink;

static bool blame(const video_sink *sink, sfu_error *error) {
    io_blame(error, sink->name);
    return false;
}

static bool write_header(video_sink *sink, sfu_error *error) {
    AVFormatContext *format = sink->output.format;
    const cli_container *container = sink->output.container;
    AVDictionary *options = NULL;
    int result = av.av_dict_parse_string(&options, container->options, "=", ":", 0);
    if (result >= 0 && container->is_quicktime)
        result = av.av_dict_set(
            &options, "movflags",
            cli_tags_need_free_keys(format) ? "faststart+use_metadata_tags" : "faststart", 0);
    if (result >= 0)
        result = av.avformat_write_header(format, &options);
    av.av_dict_free(&options);
    sink->has_header = true;
    return cli_ffmpeg_check(result, cannot_write, error);
}

static bool write_frame(cli_sink *base, const cli_frame *frame, sfu_error *error) {
    video_sink *sink = (video_sink *)base;
    const cli_clip_extras *extras = (const cli_clip_extras *)frame->extras;
    if (!sink->has_header &&
        !(cli_encoder_start(sink->encoder, frame, error) && write_header(sink, error)))
        return blame(sink, error);
    return (cli_tracks_write(sink->tracks, &extras->other_packets, error) &&
            cli_encoder_write(sink->encoder, frame, error)) ||
           blame(sink, error);
}

static bool finish(video_sink *sink, sfu_error *error) {
    cli_video_output *output = &sink->output;
    return cli_encoder_write(sink->encoder, NULL, error) &&
           cli_tracks_write(sink->tracks, &sink->clip->decoder.other_packets, error) &&
           cli_tracks_finish(sink->tracks, error) &&
           cli_ffmpeg_check(av.av_write_trailer(output->format), cannot_write, error) &&
           cli_ffmpeg_check(av.avio_closep(&output->format->pb), cannot_write, error) &&
           cli_audit_file(io_output_descriptor(sink->file), sink->expected, output->settings,
                          &output->report, error);
}

static bool commit(cli_sink *base, sfu_error *error) {
    video_sink *sink = (video_sink *)base;
    cli_report *report = &sink->output.report;
    if (!finish(sink, error))
        return blame(sink, error);
    if (sink->replaces_input && report->lost.text[0])
        return io_fail(error, "%s: replacing it would lose %s; give the output another name",
                       sink->name, report->lost.text);
    base->notice = cli_report_notice(report, sink->name);
    return io_output_commit(sink->file, error);
}

static void close_sink(cli_sink *base) {
    video_sink *sink = (video_sink *)base;
    cli_encoder_free(sink->encoder);
    cli_tracks_free(sink->tracks);
    if (sink->output.format)
        av.avio_closep(&sink->output.format->pb);
    av.avformat_free_context(sink->output.format);
    av.av_packet_free(&sink->output.packet);
    av.av_dict_free(&sink->expected);
    io_output_close(sink->file);
    free(sink);
}

static bool open_format(video_sink *sink, sfu_error *error) {
    cli_video_output *output = &sink->output;
    cli_file_url url = cli_ffmpeg_url(io_output_descriptor(sink->file));
    int result = av.avformat_alloc_output_context2(&output->format, NULL, output->container->muxer,
                                                   url.text);
    if (result >= 0)
        result = av.avio_open(&output->format->pb, url.text, AVIO_FLAG_WRITE);
    if (!cli_ffmpeg_check(result, cannot_write, error))
        return false;
    /* MP4's projection and stereo mode, FLAC in MP4, and deep samples in Y4M count as such. */
    output->format->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
    output->packet = av.av_packet_alloc();
    return output->packet || io_no_memory(error);
}

/* Sound that begins before 0 is only priming its codec, and must not delay the picture. */
static int64_t find_start(const cli_demuxer *input) {
    const AVStream *video = input->video;
    if (input->format->start_time >= 0)
        return input->format->start_time;
    if (video->start_time == AV_NOPTS_VALUE || video->start_time >= 0)
        return 0;
    return av.av_rescale_q(video->start_time, video->time_base, AV_TIME_BASE_Q);
}

static bool describe_clip(video_sink *sink, sfu_error *error) {
    cli_video_output *output = &sink->output;
    const AVFormatContext *input = sink->clip->decoder.demuxer.format;
    output->start = find_start(&sink->clip->decoder.demuxer);
    if (!output->settings->strip)
        cli_list_private_boxes(&sink->clip->decoder.demuxer, output->settings->hides
                                                                 ? &output->report.withheld
                                                                 : &output->report.lost);
    sink->encoder = cli_encoder_create(output, sink->clip, error);
    sink->tracks = sink->encoder ? cli_tracks_create(output, sink->clip, error) : NULL;
    return sink->tracks &&
           cli_tags_copy_file(output->format, input, output->start, output->settings,
                              &output->report, error) &&
           cli_audit_list(&sink->clip->decoder, output->settings, &sink->expected, error);
}

cli_sink *cli_video_sink(const char *name, const char *extension, bool replaces_input,
                         const cli_settings *settings, cli_source *source, sfu_error *error) {
    io_output *file = io_output_open(name, NULL, error);
    video_sink *sink = file ? cli_allocate(sizeof *sink, error) : NULL;
    if (!sink) {
        io_output_close(file);
        return NULL;
    }
    *sink =
        (video_sink){.base = {.write_frame = write_frame, .commit = commit, .close = close_sink},
                     .name = io_output_name(name),
                     .replaces_input = replaces_input,
                     .clip = (cli_clip *)source,
                     .file = file,
                     .output = {.settings = settings, .container = cli_container_find(extension)}};
    if (!open_format(sink, error) || !describe_clip(sink, error)) {
        blame(sink, error);
        close_sink(&sink->base);
        return NULL;
    }
    if (sink->output.report.lost.text[0])
        sink->base.loses = sink->output.report.lost.text;
    else if (sink->output.has_new_sound)
        sink->base.loses =
            "its sound as it was recorded, which FFmpeg cannot copy into this format";
    return &sink->base;
}
