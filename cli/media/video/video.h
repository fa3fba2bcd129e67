/* Video files, through FFmpeg's libraries. No FFmpeg header is needed outside this folder. */
#ifndef CLI_MEDIA_VIDEO_VIDEO_H
#define CLI_MEDIA_VIDEO_VIDEO_H

#include "media/stream.h"

/* Gives upright frames of planes. A source that is `for_video_sink` sends along with each frame
 * its time and the packets of the other tracks. */
cli_source *cli_video_source(const char *name, bool for_video_sink, const cli_settings *settings,
                             sfu_error *error);

/* Takes the frames of `source`, which must outlive the sink and not have been read yet. If the
 * output `replaces_input`, the commit fails unless it has kept all that it was meant to. */
cli_sink *cli_video_sink(const char *name, const char *extension, bool replaces_input,
                         const cli_settings *settings, cli_source *source, sfu_error *error);

#endif
