#include "media/video/output.h"

bool cli_video_output_write(cli_video_output *output, AVStream *stream, AVPacket *packet,
                            AVRational time_base, sfu_error *error) {
    av.av_packet_rescale_ts(packet, time_base, stream->time_base);
    packet->stream_index = stream->index;
    packet->pos = -1;
    return cli_ffmpeg_check(av.av_interleaved_write_frame(output->format, packet),
                            "cannot write it", error);
}

bool cli_video_output_encode(cli_video_output *output, AVStream *stream, AVCodecContext *encoder,
                             const AVFrame *frame, int64_t duration, sfu_error *error) {
    AVPacket *packet = output->packet;
    int result = av.avcodec_send_frame(encoder, frame);
    while (result >= 0 && (result = av.avcodec_receive_packet(encoder, packet)) >= 0) {
        if (packet->duration <= 0)
            packet->duration = duration;
        if (!cli_video_output_write(output, stream, packet, encoder->time_base, error))
            return false;
    }
    bool has_no_more = result == AVERROR(EAGAIN) || result == AVERROR_EOF;
    return cli_ffmpeg_check(has_no_more ? 0 : result, "the encoder failed", error);
}

int64_t cli_video_output_start(const cli_video_output *output, AVRational time_base) {
    return av.av_rescale_q(output->start, AV_TIME_BASE_Q, time_base);
}
