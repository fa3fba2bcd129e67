/* What a contact sheet keeps of one result, whose rows pass once: the whole reduced, and a crop. */
#ifndef CLI_SHEET_PREVIEW_H
#define CLI_SHEET_PREVIEW_H

#include "sheet/display.h"

typedef struct cli_framing {
    sfu_size picture, reduced;
    sfu_rect crop;
} cli_framing;

/* With the crop in the middle. A picture that needs no reducing has an empty crop. */
cli_framing cli_framing_for(sfu_size picture);

/* Centres the crop on a pixel, as nearly as the picture's edges allow. */
void cli_framing_aim(cli_framing *framing, sfu_point centre);

/* Moves the crop to where the result differs most from the original. Both are a preview's
 * `samples`, as they are displayed. */
bool cli_framing_aim_at_change(cli_framing *framing, const sfu_image *original,
                               const sfu_image *result, sfu_error *error);

/* Its images are packed cli_pixel. What the result does not cover is clear. */
typedef struct cli_preview {
    cli_framing framing;
    sfu_image reduced, crop;
    sfu_image samples; /* one pixel in place of each mean of `reduced`, which keeps fine detail */

    const cli_display *display;
    sfu_point next; /* where the next row starts in the picture */
    double *row;
    int *columns; /* for each column of the picture, that of `reduced` */
} cli_preview;

/* `origin` is where the result's first pixel lies in the picture. Free the preview whatever the
 * result. */
bool cli_preview_begin(cli_preview *preview, const cli_framing *framing, const cli_display *display,
                       sfu_point origin, sfu_error *error);

/* Takes the next rows, which have packed pixels. */
void cli_preview_add(cli_preview *preview, const sfu_image *rows);

void cli_preview_finish(cli_preview *preview);
void cli_preview_free(cli_preview *preview);

#endif
