#include "media/video/telemetry.h"

#include <regex.h>
#include <stdlib.h>

static const char position_pattern[] =
    "(gps|(^|[^a-z])(lat|latitude|lon|long?t?itude|lng))[^a-z0-9]{0,8}([nsew] "
    "?)?[0-9]"                                                       /* [latitude:
                                                                        48.8 */
    "|[0-9][.,][0-9]{4}.*[0-9][.,][0-9]{4}"                          /* 48.8584, 2.2945 */
    "|[0-9][.][0-9]+ ?(°)? ?[ns][^a-z].*[0-9] ?(°)? ?[ew]([^a-z]|$)" /* 48.86N 2.29E
                                                                      */
    "|[0-9] ?° ?[0-9]"                                               /* 48°51' */
    "|[$]?g[pn](rmc|gga|gll),";                                      /* an NMEA sentence */

bool cli_is_text_track(const AVStream *stream) {
    const AVCodecDescriptor *codec = av.avcodec_descriptor_get(stream->codecpar->codec_id);
    return stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE && codec &&
           (codec->props & AV_CODEC_PROP_TEXT_SUB);
}

/* Looks at every part of the packet between zero bytes, since MP4's text follows its length. */
static bool matches(const regex_t *pattern, const AVPacket *packet) {
    /* FFmpeg follows each packet with zeros. */
    for (int i = 0; i < packet->size; i++)
        if (packet->data[i] && (i == 0 || !packet->data[i - 1]) &&
            regexec(pattern, (const char *)packet->data + i, 0, NULL, 0) == 0)
            return true;
    return false;
}

static bool scan(AVFormatContext *format, unsigned tracks, const regex_t *pattern,
                 bool *tells_position, sfu_error *error) {
    AVPacket *packet = av.av_packet_alloc();
    if (!packet)
        return io_no_memory(error);
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (!cli_is_text_track(format->streams[i]))
            format->streams[i]->discard = AVDISCARD_ALL;
    int result;
    for (; (result = av.av_read_frame(format, packet)) >= 0; av.av_packet_unref(packet)) {
        unsigned track = (unsigned)packet->stream_index;
        if (track < tracks && !tells_position[track] && cli_is_text_track(format->streams[track]))
            tells_position[track] = matches(pattern, packet);
    }
    av.av_packet_free(&packet);
    return cli_ffmpeg_check(result == AVERROR_EOF ? 0 : result, "the input is damaged", error);
}

bool cli_telemetry_find(const cli_demuxer *demuxer, bool *tells_position, sfu_error *error) {
    bool has_text = false;
    for (unsigned i = 0; i < demuxer->format->nb_streams; i++)
        has_text = has_text || cli_is_text_track(demuxer->format->streams[i]);
    if (!has_text)
        return true;
    regex_t pattern;
    if (regcomp(&pattern, position_pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return io_no_memory(error);
    cli_demuxer own;
    bool read = cli_demuxer_open(&own, demuxer->descriptor, error) &&
                scan(own.format, demuxer->format->nb_streams, &pattern, tells_position, error);
    cli_demuxer_close(&own);
    regfree(&pattern);
    return read;
}
