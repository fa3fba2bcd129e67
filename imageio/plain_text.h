/* Text as editors and spreadsheets save it, reduced to the ASCII that numbers are written in. */
#ifndef IO_PLAIN_TEXT_H
#define IO_PLAIN_TEXT_H

#include "imageio/bytes.h"

/* Whether a file's first bytes are those of text: a byte order mark, or no control characters. */
bool io_is_text(const uint8_t *bytes, size_t size);

/* Gives a string to free, or NULL. The bytes are UTF-8, unless a byte order mark says otherwise.
 *
 * In the result, lines end in "\n", typographic minus signs and quotes are plain ones, a
 * typographic space is "\v", and comments are blanks. Each byte of any other character that is not
 * ASCII is a "?", so the letters of a title never matter. */
char *io_plain_text(const uint8_t *bytes, size_t size, sfu_error *error);

#endif
