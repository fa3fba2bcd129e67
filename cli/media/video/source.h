/* A video source, as a video sink sees it. */
#ifndef CLI_MEDIA_VIDEO_SOURCE_H
#define CLI_MEDIA_VIDEO_SOURCE_H

#include "media/stream.h"
#include "media/video/decoder.h"

/* Its decoder is at the first picture until a frame is read. While frames are being read, it
 * belongs to the thread that reads them. */
typedef struct cli_clip {
    cli_source base;
    int descriptor;
    cli_decoder decoder;
    cli_layout upright_layout;
    bool has_started;
} cli_clip;

/* The extras of a clip's frames. */
typedef struct cli_clip_extras {
    cli_frame_extras base;
    AVFrame *properties;           /* the decoded picture, without its pixels */
    cli_packet_list other_packets; /* those that were read since the frame before */
} cli_clip_extras;

#endif
