#include "sheet/canvas.h"

#include <string.h>

#include "sheet/font.h"

enum { MARGIN = 16, GAP = 6, SQUARE = 8, LINE_HEIGHT = CLI_GLYPH_HEIGHT + 1 };

/* Greys, since a colour beside a picture would tint it to the eye. */
enum { BACKGROUND = 40, TEXT = 240, DARK_SQUARE = 150, LIGHT_SQUARE = 200 };

bool cli_canvas_init(cli_canvas *canvas, const cli_framing *framing, sfu_size cells,
                     sfu_size label_size, sfu_error *error) {
    sfu_rect crop = framing->crop;
    int width = io_max(framing->reduced.width, crop.width);
    int text_width = label_size.width * CLI_GLYPH_WIDTH, scale = 3 * text_width <= width ? 3 : 2;
    int label_height = label_size.height * LINE_HEIGHT * scale + GAP / 2;
    sfu_size cell = {io_max(width, scale * text_width), label_height + framing->reduced.height +
                                                            (crop.height ? GAP + crop.height : 0)};
    *canvas = (cli_canvas){
        .image = sfu_image_packed(NULL, SFU_U8, MARGIN + cells.width * (cell.width + MARGIN),
                                  MARGIN + cells.height * (cell.height + MARGIN), 3),
        .framing = *framing,
        .cell = cell,
        .label_height = label_height,
        .text_scale = scale};
    size_t size = (size_t)canvas->image.row_stride * (size_t)canvas->image.height;
    canvas->image.data = cli_allocate(size, error);
    if (canvas->image.data)
        memset(canvas->image.data, BACKGROUND, size);
    return canvas->image.data;
}

static uint8_t *pixel_at(const cli_canvas *canvas, int x, int y) {
    return (uint8_t *)canvas->image.data + y * canvas->image.row_stride + 3 * (size_t)x;
}

static void fill(cli_canvas *canvas, sfu_rect rect, int grey) {
    for (int y = rect.y; y < rect.y + rect.height; y++)
        memset(pixel_at(canvas, rect.x, y), grey, 3 * (size_t)rect.width);
}

static void draw_outline(cli_canvas *canvas, sfu_rect rect, int grey) {
    fill(canvas, (sfu_rect){rect.x, rect.y, rect.width, 1}, grey);
    fill(canvas, (sfu_rect){rect.x, rect.y + rect.height - 1, rect.width, 1}, grey);
    fill(canvas, (sfu_rect){rect.x, rect.y, 1, rect.height}, grey);
    fill(canvas, (sfu_rect){rect.x + rect.width - 1, rect.y, 1, rect.height}, grey);
}

static void draw_text(cli_canvas *canvas, sfu_point at, const char *text) {
    int scale = canvas->text_scale;
    int length = (int)strnlen(text, (size_t)(canvas->cell.width / (CLI_GLYPH_WIDTH * scale)));
    for (int y = 0; y < CLI_GLYPH_HEIGHT; y++)
        for (int x = 0; x < length * CLI_GLYPH_WIDTH; x++)
            if (cli_glyph_covers(text[x / CLI_GLYPH_WIDTH], x % CLI_GLYPH_WIDTH, y))
                fill(canvas, (sfu_rect){at.x + x * scale, at.y + y * scale, scale, scale}, TEXT);
}

static void draw_picture(cli_canvas *canvas, sfu_point at, const sfu_image *picture) {
    const uint8_t *from = picture->data;
    for (int y = 0; y < picture->height; y++) {
        for (int x = 0; x < picture->width; x++, from += 4) {
            int under = (x / SQUARE + y / SQUARE) % 2 ? DARK_SQUARE : LIGHT_SQUARE;
            uint8_t *to = pixel_at(canvas, at.x + x, at.y + y);
            for (int c = 0; c < 3; c++)
                to[c] = (uint8_t)((from[c] * from[3] + under * (255 - from[3]) + 127) / 255);
        }
    }
}

/* In white and black, round the part of the reduced picture at `at` that the crop shows. */
static void mark_crop(cli_canvas *canvas, sfu_point at) {
    const cli_framing *framing = &canvas->framing;
    double across = (double)framing->reduced.width / framing->picture.width;
    double down = (double)framing->reduced.height / framing->picture.height;
    sfu_rect part = {at.x + (int)(framing->crop.x * across), at.y + (int)(framing->crop.y * down),
                     (int)ceil(framing->crop.width * across),
                     (int)ceil(framing->crop.height * down)};
    for (int out = 1; out <= 2; out++)
        draw_outline(
            canvas,
            (sfu_rect){part.x - out, part.y - out, part.width + 2 * out, part.height + 2 * out},
            out == 1 ? 255 : 0);
}

void cli_canvas_draw(cli_canvas *canvas, sfu_point cell, const cli_label *label,
                     const sfu_image *reduced, const sfu_image *crop) {
    sfu_point at = {MARGIN + cell.x * (canvas->cell.width + MARGIN),
                    MARGIN + cell.y * (canvas->cell.height + MARGIN)};
    for (int i = 0; i < CLI_MAX_SWEEPS; i++)
        draw_text(canvas, (sfu_point){at.x, at.y + i * LINE_HEIGHT * canvas->text_scale},
                  label->lines[i]);
    at.y += canvas->label_height;
    draw_picture(canvas, at, reduced);
    if (crop->width == 0)
        return;
    mark_crop(canvas, at);
    draw_picture(canvas, (sfu_point){at.x, at.y + reduced->height + GAP}, crop);
}
