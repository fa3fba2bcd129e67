#include "media/video/tracks.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/formats.h"
#include "media/video/tags.h"
#include "media/video/telemetry.h"
#include "media/video/transcoder.h"

typedef struct track {
    AVStream *stream; /* in the output; NULL if its packets are not written */
    cli_transcoder *transcoder;
    AVRational time_base; /* in the input */
    int64_t last_time;
} track;

struct cli_tracks {
    cli_video_output *output;
    bool keeps_container; /* the input is of the output's kind */
    int count;
    track all[]; /* by their index in the input */
};

/* ---- Adding a track ------------------------------------------------------------------------ */

static bool has_tag(const AVStream *stream, const char tag[4]) {
    return stream->codecpar->codec_tag == (uint32_t)io_get_number((const uint8_t *)tag, 4, false);
}

/* GoPro's sensor data has only a tag to tell it from other binary data. */
static const char *codec_name(const AVStream *stream) {
    return has_tag(stream, "gpmd") ? "gpmd" : av.avcodec_get_name(stream->codecpar->codec_id);
}

static bool can_copy(const cli_tracks *tracks, const AVStream *from) {
    const cli_container *container = tracks->output->container;
    const AVCodecParameters *codec = from->codecpar;
    if (cli_list_has(container->other_tracks, codec_name(from)) ||
        cli_list_has(container->video, codec_name(from)))
        return true;
    /* The lists hold what players expect. What a file came with, it may also keep. */
    return tracks->keeps_container && codec->codec_id != AV_CODEC_ID_NONE &&
           !(container->is_quicktime && codec->codec_type == AVMEDIA_TYPE_DATA) &&
           av.avformat_query_codec(tracks->output->format->oformat, codec->codec_id,
                                   FF_COMPLIANCE_NORMAL) != 0;
}

static AVStream *add_stream(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    cli_video_output *output = tracks->output;
    AVStream *to = av.avformat_new_stream(output->format, NULL);
    if (!to) {
        io_set_error(error, "out of memory");
        return NULL;
    }
    to->disposition = from->disposition;
    to->time_base = from->time_base;
    return cli_tags_copy(&to->metadata, from->metadata, output->settings, &output->report, error)
               ? to
               : NULL;
}

static bool add_copy(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    AVStream *to = tracks->all[from->index].stream = add_stream(tracks, from, error);
    if (!to)
        return false;
    if (av.avcodec_parameters_copy(to->codecpar, from->codecpar) < 0)
        return io_no_memory(error);
    if (!has_tag(from, "gpmd") &&
        !(has_tag(from, "hvc1") && tracks->output->container->is_quicktime))
        to->codecpar->codec_tag = 0;
    to->avg_frame_rate = from->avg_frame_rate;
    to->sample_aspect_ratio = from->sample_aspect_ratio;
    const AVPacketSideData *item;
    for (int i = 0; (item = cli_stream_side_data_at(from, i)); i++)
        if (!cli_stream_add_side_data(to, item, error))
            return false;
    return true;
}

static bool add_transcoded(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    track *own = &tracks->all[from->index];
    own->stream = add_stream(tracks, from, error);
    own->transcoder =
        own->stream ? cli_transcoder_create(tracks->output, from, own->stream, error) : NULL;
    return own->transcoder;
}

static bool add_cover_as_attachment(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    AVStream *to = add_stream(tracks, from, error);
    if (!to)
        return false;
    const AVPacket *picture = &from->attached_pic;
    bool is_png = from->codecpar->codec_id == AV_CODEC_ID_PNG;
    to->disposition = 0;
    to->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    to->codecpar->codec_id = from->codecpar->codec_id;
    to->codecpar->extradata = av.av_mallocz((size_t)picture->size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!to->codecpar->extradata ||
        av.av_dict_set(&to->metadata, "filename", is_png ? "cover.png" : "cover.jpg",
                       AV_DICT_DONT_OVERWRITE) < 0)
        return io_no_memory(error);
    memcpy(to->codecpar->extradata, picture->data, (size_t)picture->size);
    to->codecpar->extradata_size = picture->size;
    return true;
}

/* ---- What becomes of each kind ------------------------------------------------------------- */

/* It gives true, as an adder does whose work is done. */
static bool lose(cli_tracks *tracks, const char *what, const AVStream *from, const char *reason) {
    const uint32_t tag = from->codecpar->codec_tag;
    char letters[] = {(char)tag, (char)(tag >> 8), (char)(tag >> 16), (char)(tag >> 24), '\0'};
    bool is_unnamed = from->codecpar->codec_id == AV_CODEC_ID_NONE && letters[0] > ' ';
    cli_phrases_add(&tracks->output->report.lost, "%s (%s)%s", what,
                    is_unnamed ? letters : codec_name(from), reason);
    return true;
}

static const char may_tell_position[] = " that may tell the position";

/* The audit reports cover art that is lost. */
static bool add_cover(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    const cli_settings *settings = tracks->output->settings;
    cli_cover cover = settings->strip ? CLI_NO_COVER : tracks->output->container->cover;
    enum AVCodecID codec = from->codecpar->codec_id;
    if (settings->hides && !settings->strip)
        cli_phrases_add(&tracks->output->report.changed,
                        "the cover art was left out since it may show what is hidden");
    else if (cover == CLI_COVER_AS_ATTACHMENT)
        return add_cover_as_attachment(tracks, from, error);
    else if (cover == CLI_COVER_AS_TRACK &&
             (codec == AV_CODEC_ID_PNG || codec == AV_CODEC_ID_MJPEG))
        return add_copy(tracks, from, error);
    return true;
}

static bool add_video(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    if (tracks->output->settings->hides)
        return lose(tracks, "another video track", from, " that may show what is hidden");
    if (!can_copy(tracks, from) || tracks->output->container->has_fixed_rate)
        return lose(tracks, "another video track", from, "");
    cli_phrases_add(&tracks->output->report.changed, "only the first video track was filtered");
    return add_copy(tracks, from, error);
}

static bool add_sound(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    const char *encoder = tracks->output->container->sound_encoder;
    bool is_described =
        from->codecpar->sample_rate > 0 && from->codecpar->ch_layout.nb_channels > 0;
    if (is_described && can_copy(tracks, from))
        return add_copy(tracks, from, error);
    if (!is_described || !encoder || !av.avcodec_find_decoder(from->codecpar->codec_id))
        return lose(tracks, "the sound", from, "");
    cli_phrases_add(&tracks->output->report.changed, "the sound was encoded anew, with %s",
                    encoder);
    tracks->output->has_new_sound = true;
    return add_transcoded(tracks, from, error);
}

static bool add_subtitles(cli_tracks *tracks, const AVStream *from, bool tells_position,
                          sfu_error *error) {
    const char *encoder = tracks->output->container->text_encoder;
    bool is_text = cli_is_text_track(from);
    if (tells_position) {
        cli_phrases_add(&tracks->output->report.withheld, "subtitles that tell the position");
        return true;
    }
    if (!is_text && cli_settings_drop_private(tracks->output->settings))
        return lose(tracks, "subtitles", from, may_tell_position);
    if (can_copy(tracks, from))
        return add_copy(tracks, from, error);
    if (!is_text || !encoder || !av.avcodec_find_decoder(from->codecpar->codec_id))
        return lose(tracks, "subtitles", from, "");
    cli_phrases_add(&tracks->output->report.changed, "subtitles were converted to %s", encoder);
    return add_transcoded(tracks, from, error);
}

static bool add_data(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    const cli_settings *settings = tracks->output->settings;
    /* MP4 and MOV keep their timecode and chapters in tracks, which the muxer makes anew. */
    if (settings->strip || has_tag(from, "tmcd") || has_tag(from, "text"))
        return true;
    if (cli_settings_drop_private(settings))
        return lose(tracks, "a data track", from, may_tell_position);
    return can_copy(tracks, from) ? add_copy(tracks, from, error)
                                  : lose(tracks, "a data track", from, "");
}

static bool add_attachment(cli_tracks *tracks, const AVStream *from, sfu_error *error) {
    const cli_settings *settings = tracks->output->settings;
    const char *type = cli_tag_value(from->metadata, "mimetype");
    bool is_font = type && (strstr(type, "font") || strstr(type, "opentype"));
    if (settings->strip && !is_font)
        return true;
    if (tracks->output->container->cover == CLI_COVER_AS_ATTACHMENT &&
        (is_font || !cli_settings_drop_private(settings)))
        return add_copy(tracks, from, error);
    const char *name = cli_tag_value(from->metadata, "filename");
    cli_phrases_add(&tracks->output->report.lost, "the attachment %s", name ? name : "");
    return true;
}

static bool add_track(cli_tracks *tracks, const AVStream *from, bool tells_position,
                      sfu_error *error) {
    switch (from->codecpar->codec_type) {
    case AVMEDIA_TYPE_VIDEO:
        return (cli_is_cover_art(from) ? add_cover : add_video)(tracks, from, error);
    case AVMEDIA_TYPE_AUDIO:
        return add_sound(tracks, from, error);
    case AVMEDIA_TYPE_SUBTITLE:
        return add_subtitles(tracks, from, tells_position, error);
    case AVMEDIA_TYPE_ATTACHMENT:
        return add_attachment(tracks, from, error);
    default:
        return add_data(tracks, from, error);
    }
}

static bool add_tracks(cli_tracks *tracks, const cli_demuxer *input, sfu_error *error) {
    bool *tells_position = cli_allocate((size_t)tracks->count * sizeof(bool), error);
    bool added = tells_position && (!cli_settings_drop_private(tracks->output->settings) ||
                                    cli_telemetry_find(input, tells_position, error));
    /* Matroska numbers its tracks without the attachments, so those come last. */
    for (int is_last = 0; is_last <= 1; is_last++)
        for (int i = 0; added && i < tracks->count; i++) {
            const AVStream *from = input->format->streams[i];
            bool is_attached =
                cli_is_cover_art(from) || from->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
            if (from == input->video || is_attached != is_last)
                continue;
            tracks->all[i] = (track){.time_base = from->time_base, .last_time = AV_NOPTS_VALUE};
            added = add_track(tracks, from, tells_position[i], error);
        }
    free(tells_position);
    return added;
}

cli_tracks *cli_tracks_create(cli_video_output *output, const cli_clip *clip, sfu_error *error) {
    unsigned count = clip->decoder.demuxer.format->nb_streams;
    cli_tracks *tracks = cli_allocate(sizeof *tracks + count * sizeof(track), error);
    if (!tracks)
        return NULL;
    const cli_container *own = cli_container_find(io_extension(clip->base.name));
    tracks->output = output;
    tracks->keeps_container = own == output->container;
    tracks->count = (int)count;
    if (add_tracks(tracks, &clip->decoder.demuxer, error))
        return tracks;
    cli_tracks_free(tracks);
    return NULL;
}

void cli_tracks_free(cli_tracks *tracks) {
    for (int i = 0; tracks && i < tracks->count; i++)
        cli_transcoder_free(tracks->all[i].transcoder);
    free(tracks);
}

/* ---- Packets ------------------------------------------------------------------------------- */

/* Muxers refuse a time that does not rise, which sloppy recorders and rounding both cause. */
static bool copy_packet(cli_tracks *tracks, track *own, AVPacket *packet, sfu_error *error) {
    AVRational time_base = own->stream->time_base;
    av.av_packet_rescale_ts(packet, own->time_base, time_base);
    if (packet->dts != AV_NOPTS_VALUE) {
        bool may_repeat = tracks->output->format->oformat->flags & AVFMT_TS_NONSTRICT;
        own->last_time = packet->dts = FFMAX(packet->dts, own->last_time + !may_repeat);
        packet->pts = FFMAX(packet->pts, packet->dts);
    }
    return cli_video_output_write(tracks->output, own->stream, packet, time_base, error);
}

static bool write_packet(cli_tracks *tracks, AVPacket *packet, sfu_error *error) {
    if (packet->stream_index >= tracks->count) {
        cli_phrases_add(&tracks->output->report.lost, "a track that starts late");
        return true;
    }
    track *own = &tracks->all[packet->stream_index];
    if (!own->stream)
        return true;
    int64_t start = cli_video_output_start(tracks->output, own->time_base);
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts -= start;
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts -= start;
    return own->transcoder ? cli_transcoder_write(own->transcoder, packet, error)
                           : copy_packet(tracks, own, packet, error);
}

bool cli_tracks_write(cli_tracks *tracks, const cli_packet_list *list, sfu_error *error) {
    for (int i = 0; i < list->count; i++)
        if (!write_packet(tracks, list->packets[i], error))
            return false;
    return true;
}

bool cli_tracks_finish(cli_tracks *tracks, sfu_error *error) {
    for (int i = 0; i < tracks->count; i++)
        if (tracks->all[i].transcoder &&
            !cli_transcoder_write(tracks->all[i].transcoder, NULL, error))
            return false;
    return true;
}
