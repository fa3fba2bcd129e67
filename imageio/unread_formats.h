/* Formats that users will try, and that are not read. Naming them tells that the file is sound. */
#ifndef IO_UNREAD_FORMATS_H
#define IO_UNREAD_FORMATS_H

#include <stddef.h>
#include <stdint.h>

/* Why a file that starts like this is not read; or NULL. */
const char *io_find_refusal(const uint8_t *head, size_t size);

#define IO_CAMERA_RAW "a camera's raw file is not supported; develop it to TIFF first"

#endif
