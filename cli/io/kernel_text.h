/* A kernel written as rows of numbers. It needs only bytes.c and plain_text.c. */
#ifndef IO_KERNEL_TEXT_H
#define IO_KERNEL_TEXT_H

#include "io/bytes.h"

enum { IO_KERNEL_LONGEST_SIDE = 4097 };

typedef struct io_matrix {
    double *values; /* finite, row after row; to be freed */
    int width, height;
} io_matrix;

/* In `typed` text, from the command line, a semicolon always ends a row. In a file it may instead
 * part the cells of a spreadsheet that has decimal commas. */
bool io_parse_kernel_text(const uint8_t *bytes, size_t size, bool typed, io_matrix *matrix,
                          sfu_error *error);

#endif
