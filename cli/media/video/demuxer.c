#include "media/video/demuxer.h"

#include <math.h>
#include <string.h>

#include "media/word_list.h"

/* The formats that hold their own data. */
static const char formats[] = " mov matroska avi mpegts mpeg flv asf ogg mxf nut dv ivf "
                              "yuv4mpegpipe gif apng h264 hevc m4v mpegvideo ";

/* A demuxer goes by the first of its names. */
static bool is_among(const AVInputFormat *format, const char *list) {
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(format->name, ","), format->name);
    return cli_list_has(list, name);
}

static bool is_format(const cli_demuxer *demuxer, const char *list) {
    return is_among(demuxer->format->iformat, list);
}

/* ---- Truncation. Most of FFmpeg's demuxers take a cut for the end of the file. ------------- */

static bool index_passes_end(const cli_demuxer *demuxer, int64_t size) {
    for (unsigned i = 0; i < demuxer->format->nb_streams; i++) {
        AVStream *stream = demuxer->format->streams[i];
        int count = av.avformat_index_get_entries_count(stream);
        const AVIndexEntry *last = av.avformat_index_get_entry(stream, count - 1);
        if (last && last->pos + last->size > size)
            return true;
    }
    return false;
}

/* An AVI is a row of RIFF chunks. One that was written to a pipe has no lengths. */
static bool riff_passes_end(const cli_demuxer *demuxer, int64_t size) {
    uint8_t header[8];
    int64_t end = 0;
    while (
        io_read_at(demuxer->descriptor, (uint64_t)(end + end % 2), header, sizeof header, NULL) &&
        IO_STARTS(header, sizeof header, "RIFF")) {
        uint64_t length = io_get_number(header + 4, 4, false);
        if (length == UINT32_MAX)
            return false;
        end += end % 2 + (int64_t)(sizeof header + length);
    }
    return end > size;
}

/* An ASF states its size in its file properties object, unless it was broadcast. */
static bool asf_passes_end(const cli_demuxer *demuxer, int64_t size) {
    static const char properties_id[] = "\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11";
    enum { SIZE_AT = 40, FLAGS_AT = 88, BROADCAST = 1 };
    uint8_t head[4096];
    size_t length = (size_t)FFMIN(size, (int64_t)sizeof head);
    if (length <= FLAGS_AT || !io_read_at(demuxer->descriptor, 0, head, length, NULL))
        return false;
    const uint8_t *object = memmem(head, length - FLAGS_AT, properties_id, strlen(properties_id));
    return object && !(object[FLAGS_AT] & BROADCAST) &&
           io_get_number(object + SIZE_AT, 8, false) > (uint64_t)size;
}

static bool is_cut_by_its_header(const cli_demuxer *demuxer) {
    int64_t size = av.avio_size(demuxer->file);
    return (is_format(demuxer, " mov ") && index_passes_end(demuxer, size)) ||
           (is_format(demuxer, " avi ") && riff_passes_end(demuxer, size)) ||
           (is_format(demuxer, " asf ") && asf_passes_end(demuxer, size));
}

/* Whether the mark is among the file's last bytes, of which it looks at up to `reach`. */
static bool ends_with(const cli_demuxer *demuxer, const char *mark, size_t length, int64_t reach) {
    uint8_t tail[256];
    int64_t size = av.avio_size(demuxer->file);
    size_t count = (size_t)FFMIN3(size, reach, (int64_t)sizeof tail);
    return io_read_at(demuxer->descriptor, (uint64_t)size - count, tail, count, NULL) &&
           memmem(tail, count, mark, length);
}

/* A transport stream's packets have 188 bytes, and 4 more before them or 16 after in some files. */
static bool ends_inside_transport_packet(const cli_demuxer *demuxer, int64_t size) {
    static const int lengths[] = {188, 192, 204};
    for (size_t i = 0; i < IO_COUNT(lengths); i++)
        if ((size - demuxer->last_position) % lengths[i] == 0)
            return false;
    return true;
}

/* An Ogg's last page is flagged so, and a table in its header adds up to its length. */
static bool lacks_last_ogg_page(const cli_demuxer *demuxer, int64_t size) {
    enum { FLAGS_AT = 5, LAST_PAGE = 4, COUNT_AT = 26, HEADER = 27, LONGEST_PAGE = 65307 };
    uint8_t tail[LONGEST_PAGE];
    int length = (int)FFMIN(size, LONGEST_PAGE);
    if (!io_read_at(demuxer->descriptor, (uint64_t)(size - length), tail, (size_t)length, NULL))
        return true;
    for (int page = length - HEADER; page >= 0; page--) {
        if (memcmp(tail + page, "OggS", 4) != 0)
            continue;
        int table = page + HEADER, count = tail[page + COUNT_AT], end = table + count;
        for (int i = 0; i < count && table + i < length; i++)
            end += tail[table + i];
        return end > length || !(tail[page + FLAGS_AT] & LAST_PAGE);
    }
    return false;
}

/* A stated duration can be a few frames off. */
static bool ends_before_its_duration(const cli_demuxer *demuxer) {
    if (demuxer->format->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return false;
    double duration = (double)demuxer->format->duration / AV_TIME_BASE;
    AVRational rate = demuxer->video->r_frame_rate;
    double few_frames = rate.num > 0 ? 3 / av_q2d(rate) : 0;
    return duration - demuxer->time_read > fmax(few_frames, fmin(1, duration / 10));
}

static bool has_ended_early(const cli_demuxer *demuxer) {
    int64_t size = av.avio_size(demuxer->file);
    if (is_format(demuxer, " yuv4mpegpipe "))
        return demuxer->last_position + demuxer->last_size < size;
    if (is_format(demuxer, " mpegts "))
        return ends_inside_transport_packet(demuxer, size);
    if (is_format(demuxer, " ogg "))
        return lacks_last_ogg_page(demuxer, size);
    if (is_format(demuxer, " dv "))
        return size % 12000 != 0;    /* the size of a DIF sequence */
    if (is_format(demuxer, " gif ")) /* a frame ends with a zero, and most files with a semicolon */
        return !ends_with(demuxer, "\0;", 2, size) && !ends_with(demuxer, "\0", 1, 1);
    if (is_format(demuxer, " apng "))
        return !ends_with(demuxer, "IEND", 4, size);
    if (is_format(demuxer, " flv mxf "))
        return ends_before_its_duration(demuxer);
    return false;
}

/* Matroska's demuxer only logs it. */
static bool logged_truncation(void) {
    return strstr(cli_ffmpeg_logged(), "ended prematurely") ||
           strstr(cli_ffmpeg_logged(), "partial file");
}

/* ---- Reading ------------------------------------------------------------------------------- */

static bool open_format(cli_demuxer *demuxer, sfu_error *error) {
    int result =
        av.avio_open(&demuxer->file, cli_ffmpeg_url(demuxer->descriptor).text, AVIO_FLAG_READ);
    if (!cli_ffmpeg_check(result, "cannot open it", error))
        return false;
    const AVInputFormat *kind = NULL;
    result = av.av_probe_input_buffer2(demuxer->file, &kind, "", NULL, 0, 0);
    if (!cli_ffmpeg_check(result, "", error) || !is_among(kind, formats))
        return io_fail(error,
                       "not a video file of a kind that is read; playlists are not followed");

    demuxer->format = av.avformat_alloc_context();
    if (!demuxer->format)
        return io_no_memory(error);
    demuxer->format->pb = demuxer->file;
    /* The file is open already, and a demuxer that tries to open another gets no protocol. */
    AVDictionary *options = NULL;
    result = av.av_dict_parse_string(&options, "protocol_whitelist=none:export_xmp=1", "=", ":", 0);
    if (result >= 0)
        result = av.avformat_open_input(&demuxer->format, "", kind, &options);
    av.av_dict_free(&options);
    return cli_ffmpeg_check(result, "the file is truncated or damaged", error);
}

bool cli_demuxer_open(cli_demuxer *demuxer, int descriptor, sfu_error *error) {
    *demuxer = (cli_demuxer){.descriptor = descriptor};
    if (!open_format(demuxer, error))
        return false;
    if (is_cut_by_its_header(demuxer))
        return io_truncated(error);
    int result = av.avformat_find_stream_info(demuxer->format, NULL);
    bool is_cut = logged_truncation();
    if (!cli_ffmpeg_check(result, "the file is damaged", error))
        return false;
    if (is_cut)
        return io_truncated(error);
    for (unsigned i = 0; !demuxer->video && i < demuxer->format->nb_streams; i++) {
        AVStream *stream = demuxer->format->streams[i];
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !cli_is_cover_art(stream))
            demuxer->video = stream;
    }
    return demuxer->video || io_fail(error, "holds no video");
}

bool cli_demuxer_read(cli_demuxer *demuxer, AVPacket *packet, bool *ended, sfu_error *error) {
    av.av_packet_unref(packet);
    cli_ffmpeg_clear_log();
    int result = av.av_read_frame(demuxer->format, packet);
    *ended = result == AVERROR_EOF;
    bool is_cut = logged_truncation() || (*ended && has_ended_early(demuxer));
    if (!cli_ffmpeg_check(*ended ? demuxer->file->error : result,
                          "the file is truncated or damaged", error))
        return false;
    if (is_cut)
        return io_truncated(error);
    if (*ended)
        return true;
    if (packet->flags & AV_PKT_FLAG_CORRUPT)
        return io_fail(error, "the file is truncated or damaged: a packet is incomplete");
    if (packet->pos >= demuxer->last_position) {
        demuxer->last_position = packet->pos;
        demuxer->last_size = packet->size;
    }
    int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    double tick = av_q2d(demuxer->format->streams[packet->stream_index]->time_base);
    if (time != AV_NOPTS_VALUE)
        demuxer->time_read =
            fmax(demuxer->time_read, ((double)time + (double)packet->duration) * tick);
    return true;
}

void cli_demuxer_close(cli_demuxer *demuxer) {
    if (demuxer->format)
        av.avformat_close_input(&demuxer->format);
    if (demuxer->file)
        av.avio_closep(&demuxer->file);
}
