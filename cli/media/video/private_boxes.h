/* Finds the boxes of an MP4 or MOV file that FFmpeg skips without a word: XMP, and the private data
 * of a camera's manufacturer. */
#ifndef CLI_MEDIA_VIDEO_PRIVATE_BOXES_H
#define CLI_MEDIA_VIDEO_PRIVATE_BOXES_H

#include "media/video/demuxer.h"
#include "media/video/report.h"

/* Adds a phrase for each kind that the file has. Other containers have none. */
void cli_list_private_boxes(const cli_demuxer *input, cli_phrases *found);

#endif
