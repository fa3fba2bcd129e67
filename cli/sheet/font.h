/* A bitmap font for ASCII, so that labels need no installed font. */
#ifndef CLI_SHEET_FONT_H
#define CLI_SHEET_FONT_H

#include <stdbool.h>

/* The width includes the gap to the next character. */
enum { CLI_GLYPH_WIDTH = 6, CLI_GLYPH_HEIGHT = 9 };

/* Whether that pixel of the character is set. Any byte beyond ASCII is a question mark. */
bool cli_glyph_covers(char character, int x, int y);

#endif
