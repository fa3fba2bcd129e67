/* Video, which one ffmpeg decodes to upright RGB frames and another encodes again. */
#ifndef CLI_MEDIA_VIDEO_H
#define CLI_MEDIA_VIDEO_H

#include "media/stream.h"

/* Extensions have no dot, and their case is ignored. */
bool cli_video_can_read(const char *extension);
bool cli_video_can_write(const char *extension);

/* The extensions that can be written. NULL past the last. */
const char *cli_video_writable_at(int index);

/* With `timed`, the source keeps each frame's time for a cli_video_sink, which it must then get. */
cli_source *cli_video_source(const char *name, bool timed, const cli_settings *settings,
                             sfu_context *context, sfu_error *error);

/* Sound, timing and colours come from `source`, which must outlive the sink. */
cli_sink *cli_video_sink(const char *name, const char *extension, const cli_settings *settings,
                         cli_source *source, sfu_error *error);

#endif
