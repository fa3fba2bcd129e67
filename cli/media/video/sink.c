/* Puts a clip's filtered frames, other tracks and tags together in a new file. */
#include <stdlib.h>

#include "imageio/output.h"
#include "media/video/audit.h"
#include "media/video/encoder.h"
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

static bool blame(const video_sink *self, sfu_error *error) {
    io_blame(error, self->name);
    return false;
}

static bool write_header(video_sink *self, sfu_error *error) {
    AVFormatContext *format = self->output.format;
    const cli_container *container = self->output.container;
    AVDictionary *options = NULL;
    int result = av.av_dict_parse_string(&options, container->options, "=", ":", 0);
    if (result >= 0 && container->is_quicktime)
        result = av.av_dict_set(
            &options, "movflags",
            cli_tags_need_free_keys(format) ? "faststart+use_metadata_tags" : "faststart", 0);
    if (result >= 0)
        result = av.avformat_write_header(format, &options);
    av.av_dict_free(&options);
    self->has_header = true;
    return cli_ffmpeg_check(result, cannot_write, error);
}

static bool write_frame(cli_sink *base, const cli_frame *frame, sfu_error *error) {
    video_sink *self = (video_sink *)base;
    const cli_clip_extras *extras = (const cli_clip_extras *)frame->extras;
    if (!self->has_header &&
        !(cli_encoder_start(self->encoder, frame, error) && write_header(self, error)))
        return blame(self, error);
    return (cli_tracks_write(self->tracks, &extras->other_packets, error) &&
            cli_encoder_write(self->encoder, frame, error)) ||
           blame(self, error);
}

static bool finish(video_sink *self, sfu_error *error) {
    cli_video_output *output = &self->output;
    return cli_encoder_write(self->encoder, NULL, error) &&
           cli_tracks_write(self->tracks, &self->clip->decoder.other_packets, error) &&
           cli_tracks_finish(self->tracks, error) &&
           cli_ffmpeg_check(av.av_write_trailer(output->format), cannot_write, error) &&
           cli_ffmpeg_check(av.avio_closep(&output->format->pb), cannot_write, error) &&
           cli_audit_file(io_output_descriptor(self->file), self->expected, output->settings,
                          &output->report, error);
}

static bool commit(cli_sink *base, sfu_error *error) {
    video_sink *self = (video_sink *)base;
    cli_report *report = &self->output.report;
    if (!finish(self, error))
        return blame(self, error);
    if (self->replaces_input && report->lost.text[0])
        return io_fail(error, "%s: replacing it would lose %s; give the output another name",
                       self->name, report->lost.text);
    base->notice = cli_report_notice(report, self->name);
    return io_output_commit(self->file, error);
}

static void close_sink(cli_sink *base) {
    video_sink *self = (video_sink *)base;
    cli_encoder_free(self->encoder);
    cli_tracks_free(self->tracks);
    if (self->output.format)
        av.avio_closep(&self->output.format->pb);
    av.avformat_free_context(self->output.format);
    av.av_packet_free(&self->output.packet);
    av.av_dict_free(&self->expected);
    io_output_close(self->file);
    free(self);
}

static bool open_format(video_sink *self, sfu_error *error) {
    cli_video_output *output = &self->output;
    cli_file_url url = cli_ffmpeg_url(io_output_descriptor(self->file));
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

static bool describe_clip(video_sink *self, sfu_error *error) {
    cli_video_output *output = &self->output;
    const AVFormatContext *input = self->clip->decoder.demuxer.format;
    output->start = input->start_time == AV_NOPTS_VALUE ? 0 : input->start_time;
    self->encoder = cli_encoder_create(output, self->clip, error);
    self->tracks = self->encoder ? cli_tracks_create(output, self->clip, error) : NULL;
    return self->tracks &&
           cli_tags_copy_file(output->format, input, output->start, output->settings,
                              &output->report, error) &&
           cli_audit_list(&self->clip->decoder, output->settings, &self->expected, error);
}

cli_sink *cli_video_sink(const char *name, const char *extension, bool replaces_input,
                         const cli_settings *settings, cli_source *source, sfu_error *error) {
    io_output *file = io_output_open(name, NULL, error);
    video_sink *self = file ? cli_allocate(sizeof *self, error) : NULL;
    if (!self) {
        io_output_close(file);
        return NULL;
    }
    *self =
        (video_sink){.base = {.write_frame = write_frame, .commit = commit, .close = close_sink},
                     .name = io_output_name(name),
                     .replaces_input = replaces_input,
                     .clip = (cli_clip *)source,
                     .file = file,
                     .output = {.settings = settings, .container = cli_container_find(extension)}};
    if (!open_format(self, error) || !describe_clip(self, error)) {
        blame(self, error);
        close_sink(&self->base);
        return NULL;
    }
    if (self->output.report.lost.text[0])
        self->base.loses = self->output.report.lost.text;
    else if (self->output.has_new_sound)
        self->base.loses =
            "its sound as it was recorded, which FFmpeg cannot copy into this format";
    return &self->base;
}
