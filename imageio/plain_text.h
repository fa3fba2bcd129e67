/* Text as editors and spreadsheets save it, made plain. */
#ifndef IO_PLAIN_TEXT_H
#define IO_PLAIN_TEXT_H

#include "imageio/bytes.h"

/* Whether the bytes, which may be a file's first only, look like text in UTF-8, UTF-16 or an 8-bit
 * code page. */
bool io_is_text(const uint8_t *bytes, size_t size);

/* Gives a string to free, or NULL without memory. It is ASCII: lines end in "\n", typographic minus
 * signs, spaces and quotes are plain ones, any other letter is "?", and comments are blanks. */
char *io_plain_text(const uint8_t *bytes, size_t size);

#endif
