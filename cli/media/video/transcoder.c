#include "media/video/transcoder.h"

#include <stdlib.h>
#include <string.h>

#include "media/system.h"

static const char damaged[] = "the input's sound or subtitles are damaged";

struct cli_transcoder {
    cli_video_output *output;
    AVStream *stream;
    AVCodecContext *decoder, *encoder;

    /* For sound. */
    SwrContext *resampler;
    AVFrame *decoded, *converted;
    AVAudioFifo *waiting; /* the samples that do not yet fill a packet */
    int64_t time;         /* of the first of them */
};

/* ---- Sound --------------------------------------------------------------------------------- */

/* The deepest that the encoder takes, unless 16 bits are all that the sound has. */
static enum AVSampleFormat choose_sample_format(const cli_transcoder *transcoder) {
    const enum AVSampleFormat *offered = cli_encoder_sample_formats(transcoder->encoder->codec);
    enum AVSampleFormat own = transcoder->decoder->sample_fmt;
    bool is_shallow =
        own == AV_SAMPLE_FMT_S16 || own == AV_SAMPLE_FMT_S16P || own == AV_SAMPLE_FMT_U8;
    while (offered[1] != AV_SAMPLE_FMT_NONE && !(is_shallow && offered[0] == AV_SAMPLE_FMT_S16))
        offered++;
    return offered[0];
}

/* Encoders take only some rates and channels. The sound's own are tried first. */
static bool open_sound_encoder(cli_transcoder *transcoder, sfu_error *error) {
    int own_channels = transcoder->decoder->ch_layout.nb_channels;
    const int channels[] = {own_channels, FFMIN(own_channels, 6), 2};
    const int rates[] = {transcoder->decoder->sample_rate, 48000};
    bool opened = false;
    for (size_t i = 0; !opened && i < IO_COUNT(channels) * IO_COUNT(rates); i++) {
        av.avcodec_free_context(&transcoder->encoder);
        AVCodecContext *encoder = transcoder->encoder = cli_ffmpeg_encoder(
            transcoder->output->container->sound_encoder, transcoder->output->format, error);
        if (!encoder)
            return false;
        av.av_channel_layout_default(&encoder->ch_layout, channels[i / IO_COUNT(rates)]);
        encoder->sample_rate = rates[i % IO_COUNT(rates)];
        encoder->sample_fmt = choose_sample_format(transcoder);
        encoder->time_base = (AVRational){1, encoder->sample_rate};
        opened = cli_ffmpeg_check(av.avcodec_open2(encoder, NULL, NULL),
                                  "the sound cannot be encoded", error);
    }
    if (!opened)
        return false;
    transcoder->resampler = av.swr_alloc();
    transcoder->decoded = av.av_frame_alloc();
    transcoder->converted = av.av_frame_alloc();
    transcoder->waiting = av.av_audio_fifo_alloc(transcoder->encoder->sample_fmt,
                                                 transcoder->encoder->ch_layout.nb_channels, 1);
    return (transcoder->resampler && transcoder->decoded && transcoder->converted &&
            transcoder->waiting) ||
           io_no_memory(error);
}

/* An empty frame of the encoder's kind of sound. */
static AVFrame *fresh_frame(cli_transcoder *transcoder) {
    AVFrame *frame = transcoder->converted;
    av.av_frame_unref(frame);
    frame->format = transcoder->encoder->sample_fmt;
    frame->sample_rate = transcoder->encoder->sample_rate;
    av.av_channel_layout_copy(&frame->ch_layout, &transcoder->encoder->ch_layout);
    return frame;
}

/* With NULL, it takes what the resampler still holds. */
static bool resample(cli_transcoder *transcoder, AVFrame *sound, sfu_error *error) {
    if (sound && sound->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
        av.av_channel_layout_default(&sound->ch_layout, sound->ch_layout.nb_channels);
    AVFrame *frame = fresh_frame(transcoder);
    int result = av.swr_convert_frame(transcoder->resampler, frame, sound);
    if (result == AVERROR_INPUT_CHANGED) {
        av.swr_close(transcoder->resampler);
        result = av.swr_convert_frame(transcoder->resampler, fresh_frame(transcoder), sound);
    }
    if (result >= 0 && frame->nb_samples > 0)
        result = av.av_audio_fifo_write(transcoder->waiting, (void **)frame->extended_data,
                                        frame->nb_samples);
    return cli_ffmpeg_check(result, "the sound cannot be converted", error);
}

static bool encode_waiting(cli_transcoder *transcoder, bool is_end, sfu_error *error) {
    int size = transcoder->encoder->frame_size > 0 ? transcoder->encoder->frame_size : 1024;
    for (int count; (count = av.av_audio_fifo_size(transcoder->waiting)) >= (is_end ? 1 : size);) {
        AVFrame *frame = fresh_frame(transcoder);
        frame->nb_samples = FFMIN(count, size);
        frame->pts = transcoder->time;
        transcoder->time += frame->nb_samples;
        if (av.av_frame_get_buffer(frame, 0) < 0)
            return io_no_memory(error);
        av.av_audio_fifo_read(transcoder->waiting, (void **)frame->extended_data,
                              frame->nb_samples);
        if (!cli_video_output_encode(transcoder->output, transcoder->stream, transcoder->encoder,
                                     frame, 0, error))
            return false;
    }
    return true;
}

/* Samples are counted, except across a gap, after which they follow the input's clock again. */
static void follow_clock(cli_transcoder *transcoder) {
    int64_t stated = transcoder->decoded->best_effort_timestamp;
    if (stated != AV_NOPTS_VALUE)
        stated = av.av_rescale_q(stated, transcoder->decoder->pkt_timebase,
                                 transcoder->encoder->time_base) -
                 av.av_audio_fifo_size(transcoder->waiting);
    int64_t least_gap = transcoder->encoder->sample_rate / 25;
    if (transcoder->time == AV_NOPTS_VALUE)
        transcoder->time = stated == AV_NOPTS_VALUE ? 0 : stated;
    else if (stated > transcoder->time + least_gap)
        transcoder->time = stated;
}

static bool write_sound(cli_transcoder *transcoder, const AVPacket *packet, sfu_error *error) {
    int result = av.avcodec_send_packet(transcoder->decoder, packet);
    while (result >= 0 &&
           (result = av.avcodec_receive_frame(transcoder->decoder, transcoder->decoded)) >= 0) {
        follow_clock(transcoder);
        if (!resample(transcoder, transcoder->decoded, error) ||
            !encode_waiting(transcoder, false, error))
            return false;
    }
    bool has_no_more = result == AVERROR(EAGAIN) || result == AVERROR_EOF;
    if (!cli_ffmpeg_check(has_no_more ? 0 : result, damaged, error))
        return false;
    return packet || transcoder->time == AV_NOPTS_VALUE ||
           (resample(transcoder, NULL, error) && encode_waiting(transcoder, true, error) &&
            cli_video_output_encode(transcoder->output, transcoder->stream, transcoder->encoder,
                                    NULL, 0, error));
}

/* ---- Subtitles ----------------------------------------------------------------------------- */

static bool open_text_encoder(cli_transcoder *transcoder, sfu_error *error) {
    AVCodecContext *encoder = transcoder->encoder = cli_ffmpeg_encoder(
        transcoder->output->container->text_encoder, transcoder->output->format, error);
    if (!encoder)
        return false;
    /* Text passes between FFmpeg's codecs as ASS, whose header holds the styles. */
    int size = encoder->subtitle_header_size = transcoder->decoder->subtitle_header_size;
    encoder->subtitle_header = av.av_mallocz((size_t)size + 1);
    if (!encoder->subtitle_header)
        return io_no_memory(error);
    if (size > 0)
        memcpy(encoder->subtitle_header, transcoder->decoder->subtitle_header, (size_t)size);
    encoder->time_base = (AVRational){1, 1000};
    return cli_ffmpeg_check(av.avcodec_open2(encoder, NULL, NULL),
                            "the subtitles cannot be encoded", error);
}

static bool write_text(cli_transcoder *transcoder, const AVPacket *packet, sfu_error *error) {
    enum { MARKUP_BYTES = 1 << 16 };
    AVSubtitle text;
    AVPacket *encoded = transcoder->output->packet;
    int has_text = 0;
    int result =
        av.avcodec_decode_subtitle2(transcoder->decoder, &text, &has_text, (AVPacket *)packet);
    if (result >= 0 && has_text && text.num_rects > 0) {
        result = av.av_new_packet(encoded, 2 * packet->size + MARKUP_BYTES);
        if (result >= 0)
            result = av.avcodec_encode_subtitle(transcoder->encoder, encoded->data, encoded->size,
                                                &text);
        av.av_shrink_packet(encoded, FFMAX(result, 0));
    }
    if (has_text)
        av.avsubtitle_free(&text);
    if (!cli_ffmpeg_check(result, damaged, error))
        return false;
    if (encoded->size == 0) {
        av.av_packet_unref(encoded);
        return true;
    }
    encoded->pts = encoded->dts = packet->pts;
    encoded->duration = packet->duration;
    return cli_video_output_write(transcoder->output, transcoder->stream, encoded,
                                  transcoder->decoder->pkt_timebase, error);
}

/* ---- Either -------------------------------------------------------------------------------- */

static bool is_sound(const cli_transcoder *transcoder) {
    return transcoder->decoder->codec_type == AVMEDIA_TYPE_AUDIO;
}

static bool open_codecs(cli_transcoder *transcoder, const AVStream *from, sfu_error *error) {
    transcoder->decoder =
        cli_ffmpeg_decoder(av.avcodec_find_decoder(from->codecpar->codec_id), from, error);
    if (!transcoder->decoder ||
        !cli_ffmpeg_check(av.avcodec_open2(transcoder->decoder, NULL, NULL), damaged, error) ||
        !(is_sound(transcoder) ? open_sound_encoder : open_text_encoder)(transcoder, error))
        return false;
    transcoder->stream->time_base = transcoder->encoder->time_base;
    return av.avcodec_parameters_from_context(transcoder->stream->codecpar, transcoder->encoder) >=
               0 ||
           io_no_memory(error);
}

cli_transcoder *cli_transcoder_create(cli_video_output *output, const AVStream *from, AVStream *to,
                                      sfu_error *error) {
    cli_transcoder *transcoder = cli_allocate(sizeof *transcoder, error);
    if (!transcoder)
        return NULL;
    *transcoder = (cli_transcoder){.output = output, .stream = to, .time = AV_NOPTS_VALUE};
    if (open_codecs(transcoder, from, error))
        return transcoder;
    cli_transcoder_free(transcoder);
    return NULL;
}

bool cli_transcoder_write(cli_transcoder *transcoder, const AVPacket *packet, sfu_error *error) {
    if (packet && packet->size == 0)
        return true;
    return is_sound(transcoder) ? write_sound(transcoder, packet, error)
                                : !packet || write_text(transcoder, packet, error);
}

void cli_transcoder_free(cli_transcoder *transcoder) {
    if (!transcoder)
        return;
    av.avcodec_free_context(&transcoder->decoder);
    av.avcodec_free_context(&transcoder->encoder);
    av.swr_free(&transcoder->resampler);
    av.av_frame_free(&transcoder->decoded);
    av.av_frame_free(&transcoder->converted);
    av.av_audio_fifo_free(transcoder->waiting);
    free(transcoder);
}
