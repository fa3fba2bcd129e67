/* A clip's tracks other than its video: each is copied, encoded anew, or left out and reported. */
#ifndef CLI_MEDIA_VIDEO_TRACKS_H
#define CLI_MEDIA_VIDEO_TRACKS_H

#include "media/video/output.h"
#include "media/video/source.h"

typedef struct cli_tracks cli_tracks;

/* Adds to the output those that it is to have. */
cli_tracks *cli_tracks_create(cli_video_output *output, const cli_clip *clip, sfu_error *error);

/* These two follow the output's header. The first empties the list's packets. */
bool cli_tracks_write(cli_tracks *tracks, const cli_packet_list *list, sfu_error *error);
bool cli_tracks_finish(cli_tracks *tracks, sfu_error *error);

/* Does nothing with NULL. */
void cli_tracks_free(cli_tracks *tracks);

#endif
