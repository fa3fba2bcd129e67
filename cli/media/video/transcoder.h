/* Encodes anew a track of sound or of text subtitles whose codec the output cannot hold. */
#ifndef CLI_MEDIA_VIDEO_TRANSCODER_H
#define CLI_MEDIA_VIDEO_TRANSCODER_H

#include "media/video/output.h"

typedef struct cli_transcoder cli_transcoder;

/* Describes the new track in `to`. */
cli_transcoder *cli_transcoder_create(cli_video_output *output, const AVStream *from, AVStream *to,
                                      sfu_error *error);

/* Takes a packet whose times count from the output's start, or NULL after the last. */
bool cli_transcoder_write(cli_transcoder *transcoder, const AVPacket *packet, sfu_error *error);

/* Does nothing with NULL. */
void cli_transcoder_free(cli_transcoder *transcoder);

#endif
