/* A kernel or an array, written as rows of numbers. */
#ifndef IO_MATRIX_TEXT_H
#define IO_MATRIX_TEXT_H

#include "imageio/bytes.h"

typedef enum io_matrix_kind {
    /* From the command line, where a semicolon always ends a row. In a file it may instead separate
     * the cells of a spreadsheet that has decimal commas. */
    IO_TYPED_KERNEL,
    IO_KERNEL_FILE,
    IO_TABLE_FILE /* may hold NaN and infinity, and be as large as any image */
} io_matrix_kind;

static inline int io_matrix_longest_side(io_matrix_kind kind) {
    return kind == IO_TABLE_FILE ? SFU_MAX_SIDE : 4097;
}

typedef struct io_matrix {
    double *values; /* row after row; to be freed */
    int width, height;
} io_matrix;

bool io_parse_matrix_text(const uint8_t *bytes, size_t size, io_matrix_kind kind, io_matrix *matrix,
                          sfu_error *error);

#endif
