/* Moves pixels between frames of one size and of any two layouts. */
#ifndef CLI_MEDIA_FRAME_CONVERT_H
#define CLI_MEDIA_FRAME_CONVERT_H

#include "media/frame.h"

/* What becomes of alpha that the target has no plane for. */
typedef enum cli_flattening { CLI_DROP_ALPHA, CLI_ONTO_BLACK, CLI_ONTO_WHITE } cli_flattening;

/* Zeroed, it converts the whole frame. */
typedef struct cli_conversion {
    sfu_rect area; /* if it is not empty, only this, out to whole chroma samples */
    /* Optional; a byte for each pixel. A sample is left as it is if any of its pixels has a 0. */
    const sfu_image *coverage;
    /* Enlarges chroma bilinearly, for a viewer. Otherwise samples are repeated, so that averaging
     * them on the way back restores them exactly. */
    bool interpolates;
    cli_flattening flattening;
} cli_conversion;

/* A plane that has the same meaning on both sides is copied bit for bit. Integers are rounded, and
 * clamped to their depth. Two YUV frames are taken to share their matrix. */
bool cli_frame_convert(const cli_frame *from, const cli_frame *to, cli_conversion how,
                       sfu_error *error);

#endif
