/* The picture of a contact sheet: a grid of cells, each with a label, a reduced picture and a crop.
 */
#ifndef CLI_SHEET_CANVAS_H
#define CLI_SHEET_CANVAS_H

#include "sheet/preview.h"

/* A line for each --try. */
typedef struct cli_label {
    char lines[CLI_MAX_SWEEPS][96];
} cli_label;

typedef struct cli_canvas {
    sfu_image image; /* RGB bytes; the caller frees them */
    cli_framing framing;
    sfu_size cell;
    int label_height, text_scale;
} cli_canvas;

/* `label_size` is that of the largest label, in characters and lines. */
bool cli_canvas_init(cli_canvas *canvas, const cli_framing *framing, sfu_size cells,
                     sfu_size label_size, sfu_error *error);

/* The pictures are RGBA bytes, of the framing's sizes. What is clear shows a chequerboard. */
void cli_canvas_draw(cli_canvas *canvas, sfu_point cell, const cli_label *label,
                     const sfu_image *reduced, const sfu_image *crop);

#endif
