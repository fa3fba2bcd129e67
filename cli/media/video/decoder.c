#include "media/video/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "media/video/pixels.h"

static const char damaged[] = "its video is damaged";

void cli_packet_list_free(cli_packet_list *list) {
    for (int i = 0; i < list->count; i++)
        av.av_packet_free(&list->packets[i]);
    if (list->packets)
        av.av_free(list->packets);
    *list = (cli_packet_list){0};
}

static bool keep_packet(cli_packet_list *list, const AVPacket *packet, sfu_error *error) {
    AVPacket *copy = av.av_packet_clone(packet);
    if (copy && av.av_dynarray_add_nofree(&list->packets, &list->count, copy) >= 0)
        return true;
    av.av_packet_free(&copy);
    return io_no_memory(error);
}

static bool is_lead_in(const cli_decoder *decoder, int result) {
    return result == AVERROR_INVALIDDATA && decoder->starts_between_keys && !decoder->has_picture;
}

/* Gives the codec the video's next packet, or tells it of the end. */
static bool feed(cli_decoder *decoder, sfu_error *error) {
    bool ended;
    for (;;) {
        if (!cli_demuxer_read(&decoder->demuxer, decoder->packet, &ended, error))
            return false;
        if (ended || decoder->packet->stream_index == decoder->demuxer.video->index)
            break;
        if (decoder->keeps_other_tracks &&
            !keep_packet(&decoder->other_packets, decoder->packet, error))
            return false;
    }
    /* An empty packet repeats a frame, but the codec would take it for the end. */
    if (!ended && decoder->packet->size == 0)
        return true;
    if (!decoder->has_packet)
        decoder->starts_between_keys = !ended && !(decoder->packet->flags & AV_PKT_FLAG_KEY);
    decoder->has_packet = true;
    int result = av.avcodec_send_packet(decoder->codec, ended ? NULL : decoder->packet);
    return cli_ffmpeg_check(is_lead_in(decoder, result) ? 0 : result, damaged, error);
}

bool cli_decoder_next(cli_decoder *decoder, sfu_error *error) {
    int result;
    while ((result = av.avcodec_receive_frame(decoder->codec, decoder->picture)) ==
               AVERROR(EAGAIN) ||
           is_lead_in(decoder, result))
        if (result == AVERROR(EAGAIN) && !feed(decoder, error))
            return false;
    if (result == AVERROR_EOF)
        return decoder->has_picture || io_fail(error, "holds no frame that can be decoded");
    if (result == 0 &&
        (decoder->picture->decode_error_flags || (decoder->picture->flags & AV_FRAME_FLAG_CORRUPT)))
        result = AVERROR_INVALIDDATA;
    decoder->has_picture = true;
    return cli_ffmpeg_check(result, damaged, error);
}

static cli_turn turn_of(const AVStream *stream) {
    const AVPacketSideData *item;
    for (int i = 0; (item = cli_stream_side_data_at(stream, i)); i++) {
        /* The display matrix's first two rows send (x, y) to (a x + c y, b x + d y). */
        int32_t rows[2][3];
        if (item->type != AV_PKT_DATA_DISPLAYMATRIX || item->size < sizeof rows)
            continue;
        memcpy(rows, item->data, sizeof rows);
        bool transpose = llabs(rows[0][1]) > llabs(rows[0][0]);
        return (cli_turn){transpose, rows[transpose][0] < 0, rows[!transpose][1] < 0};
    }
    return (cli_turn){0};
}

/* WebM keeps alpha beside each frame, where only libvpx looks for it. */
static const AVCodec *find_codec(const AVStream *stream) {
    enum AVCodecID id = stream->codecpar->codec_id;
    const char *alpha_mode = cli_tag_value(stream->metadata, "alpha_mode");
    if (alpha_mode && strcmp(alpha_mode, "0") != 0 &&
        (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9))
        return av.avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
    return av.avcodec_find_decoder(id);
}

static bool check_size(int width, int height, double max_pixels, sfu_error *error) {
    return (double)width * height <= max_pixels ||
           io_fail(error, "frames of %dx%d have more pixels than --max-pixels %.0f", width, height,
                   max_pixels);
}

bool cli_decoder_open(cli_decoder *decoder, int descriptor, bool keeps_other_tracks,
                      double max_pixels, sfu_error *error) {
    *decoder = (cli_decoder){.keeps_other_tracks = keeps_other_tracks};
    if (!cli_ffmpeg_open(error) || !cli_demuxer_open(&decoder->demuxer, descriptor, error))
        return false;
    const AVStream *stream = decoder->demuxer.video;
    if (!check_size(stream->codecpar->width, stream->codecpar->height, max_pixels, error))
        return false;
    decoder->codec = cli_ffmpeg_decoder(find_codec(stream), stream, error);
    if (!decoder->codec)
        return false;
    decoder->packet = av.av_packet_alloc();
    decoder->picture = av.av_frame_alloc();
    decoder->repacked = av.av_frame_alloc();
    if (!decoder->packet || !decoder->picture || !decoder->repacked)
        return io_no_memory(error);
    decoder->codec->thread_count = 0; /* by the number of cores */
    if (!cli_ffmpeg_check(av.avcodec_open2(decoder->codec, NULL, NULL), damaged, error) ||
        !cli_decoder_next(decoder, error))
        return false;
    decoder->size = (sfu_size){decoder->picture->width, decoder->picture->height};
    decoder->layout = cli_pixels_layout(decoder->picture);
    decoder->turn = turn_of(stream);
    return check_size(decoder->size.width, decoder->size.height, max_pixels, error);
}

static bool repack(cli_decoder *decoder, sfu_error *error) {
    const AVFrame *from = decoder->picture;
    AVFrame *to = decoder->repacked;
    cli_layout layout = cli_pixels_layout(from);
    /* libswscale would take another format than a "yuvj" one for a change of range. */
    enum AVPixelFormat format =
        cli_pixels_can_view(from->format) ? from->format : cli_pixels_format_for(&layout);
    if (to->format != format)
        av.av_frame_unref(to);
    to->format = format;
    to->width = decoder->size.width;
    to->height = decoder->size.height;
    to->color_range = from->color_range;
    to->colorspace = from->colorspace;
    to->chroma_location = from->chroma_location;
    return cli_pixels_repack(&decoder->scaler, from, to, error);
}

bool cli_decoder_view(cli_decoder *decoder, cli_frame *view, sfu_error *error) {
    const AVFrame *picture = decoder->picture;
    if (!cli_pixels_can_view(picture->format) || picture->width != decoder->size.width ||
        picture->height != decoder->size.height) {
        if (!repack(decoder, error))
            return false;
        picture = decoder->repacked;
    }
    cli_frame stored = cli_pixels_view(picture);
    *view = cli_frame_turn(&stored, decoder->turn);
    return true;
}

enum AVFieldOrder cli_decoder_field_order(const cli_decoder *decoder) {
    enum AVFieldOrder own = cli_field_order(decoder->picture);
    enum AVFieldOrder stated = decoder->demuxer.video->codecpar->field_order;
    if (own != AV_FIELD_PROGRESSIVE || stated == AV_FIELD_UNKNOWN || stated == AV_FIELD_PROGRESSIVE)
        return own;
    /* As FFmpeg writes them, and whatever its documentation says, TB has the top field first. */
    return stated == AV_FIELD_TT || stated == AV_FIELD_TB ? AV_FIELD_TT : AV_FIELD_BB;
}

AVRational cli_decoder_rate(const cli_decoder *decoder) {
    /* The nominal rate is the grid that all times lie on. That of an interlaced or jittery clip is
     * finer than its frames, and then the average is the better guess. */
    AVRational nominal = decoder->demuxer.video->r_frame_rate;
    AVRational average = decoder->demuxer.video->avg_frame_rate;
    if (nominal.num <= 0 || nominal.den <= 0)
        nominal = (AVRational){25, 1};
    if (average.num <= 0 || average.den <= 0)
        return nominal;
    bool is_jittery = av_q2d(nominal) > 210 && av_q2d(average) < 70;
    return is_jittery || cli_decoder_field_order(decoder) != AV_FIELD_PROGRESSIVE ? average
                                                                                  : nominal;
}

void cli_decoder_close(cli_decoder *decoder) {
    if (decoder->codec) {
        sws.sws_freeContext(decoder->scaler);
        av.av_frame_free(&decoder->repacked);
        av.av_frame_free(&decoder->picture);
        av.av_packet_free(&decoder->packet);
        av.avcodec_free_context(&decoder->codec);
    }
    cli_packet_list_free(&decoder->other_packets);
    cli_demuxer_close(&decoder->demuxer);
}
