/* Drones and dashboard cameras write where they are into subtitles. */
#ifndef CLI_MEDIA_VIDEO_TELEMETRY_H
#define CLI_MEDIA_VIDEO_TELEMETRY_H

#include "media/video/demuxer.h"

bool cli_is_text_track(const AVStream *stream);

/* Reads the file's subtitles of text, and sets `tells_position` for each track of which some line
 * looks like coordinates. That has an element for each of the demuxer's tracks. */
bool cli_telemetry_find(const cli_demuxer *demuxer, bool *tells_position, sfu_error *error);

#endif
