/* Encodes filtered frames as their clip was encoded, as far as the output's container allows. */
#ifndef CLI_MEDIA_VIDEO_ENCODER_H
#define CLI_MEDIA_VIDEO_ENCODER_H

#include "media/video/output.h"
#include "media/video/source.h"

typedef struct cli_encoder cli_encoder;

/* Adds the video's track to the output, and notes all that it needs of the clip. */
cli_encoder *cli_encoder_create(cli_video_output *output, const cli_clip *clip, sfu_error *error);

/* Completes the track's description, once a filtered frame shows its size. */
bool cli_encoder_start(cli_encoder *encoder, const cli_frame *first, sfu_error *error);

/* With NULL, it writes the frames that the codec still holds. */
bool cli_encoder_write(cli_encoder *encoder, const cli_frame *frame, sfu_error *error);

/* Does nothing with NULL. */
void cli_encoder_free(cli_encoder *encoder);

#endif
