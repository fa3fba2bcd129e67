/* The file that a clip's video and its other tracks are written to. Messages lack its name. */
#ifndef CLI_MEDIA_VIDEO_OUTPUT_H
#define CLI_MEDIA_VIDEO_OUTPUT_H

#include "command/command.h"
#include "media/video/containers.h"
#include "media/video/ffmpeg.h"
#include "media/video/report.h"

typedef struct cli_video_output {
    const cli_settings *settings;
    const cli_container *container;
    AVFormatContext *format;
    AVPacket *packet; /* for encoders to fill */
    int64_t start;    /* the input's time that becomes 0, in AV_TIME_BASE */
    cli_report report;
    bool has_new_sound; /* some was encoded anew */
} cli_video_output;

/* Writes a packet whose times are in `time_base`, and empties it. */
bool cli_video_output_write(cli_video_output *output, AVStream *stream, AVPacket *packet,
                            AVRational time_base, sfu_error *error);

/* Encodes a frame of video or sound, or with NULL all that the encoder still holds, and writes the
 * packets that are ready. Those without a duration get `duration`. */
bool cli_video_output_encode(cli_video_output *output, AVStream *stream, AVCodecContext *encoder,
                             const AVFrame *frame, int64_t duration, sfu_error *error);

/* The output's start in another time base. */
int64_t cli_video_output_start(const cli_video_output *output, AVRational time_base);

#endif
