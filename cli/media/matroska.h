/* Just enough Matroska to hand ffmpeg raw frames with their times, which a bare pipe would lose. */
#ifndef CLI_MEDIA_MATROSKA_H
#define CLI_MEDIA_MATROSKA_H

#include "media/clip.h"

typedef struct cli_matroska {
    unsigned char bytes[512];
    size_t size;
} cli_matroska;

/* The start of a stream of packed 8- or 16-bit frames of `shape`, which a player should turn by
 * `degrees`, anticlockwise. */
cli_matroska cli_matroska_header(const sfu_image *shape, cli_ratio rate, int degrees);

/* What goes before the pixels of one frame. */
cli_matroska cli_matroska_frame(double seconds, size_t frame_bytes);

#endif
