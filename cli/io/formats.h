/* Which names are those of picture files. Extensions have no dot, and their case is ignored. */
#ifndef IO_FORMATS_H
#define IO_FORMATS_H

#include <stdbool.h>

/* What follows the last dot of the name's last part, or "" if there is none. */
const char *io_extension(const char *name);

/* Whether files with this extension are pictures that can be read: what to take from a folder. */
bool io_can_read(const char *extension);

bool io_can_write(const char *extension);

/* The usual extension of each format that can be written, by index from 0; NULL past the last. */
const char *io_writable_at(int index);

#endif
