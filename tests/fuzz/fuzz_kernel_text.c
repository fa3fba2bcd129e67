/* A kernel or a table as text. What is accepted must survive being written out again. */
#include <math.h>
#include <stdio.h>

#include "fuzz/target.h"
#include "imageio/matrix_text.h"

static void check_round_trip(const io_matrix *matrix, io_matrix_kind kind) {
    char *text = NULL;
    size_t size = 0, count = (size_t)matrix->width * matrix->height;
    FILE *out = open_memstream(&text, &size);
    if (!CHECK(out))
        return;
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%.17g%c", matrix->values[i], (i + 1) % matrix->width ? ' ' : '\n');
    fclose(out);

    io_matrix again;
    if (CHECK_THAT(io_parse_matrix_text((uint8_t *)text, size, kind, &again, &check_error),
                   "%s: %s", check_error.message, text)) {
        bool same = again.width == matrix->width && again.height == matrix->height;
        for (size_t i = 0; same && i < count; i++)
            same = (kind == IO_TABLE_FILE || isfinite(again.values[i])) &&
                   (again.values[i] == matrix->values[i] ||
                    (isnan(again.values[i]) && isnan(matrix->values[i])));
        CHECK_THAT(same, "another kernel came from %s", text);
        free(again.values);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (io_matrix_kind kind = IO_TYPED_KERNEL; kind <= IO_TABLE_FILE; kind++) {
        io_matrix matrix;
        sfu_error error = {""};
        if (!io_parse_matrix_text(data, size, kind, &matrix, &error)) {
            check_one_line(error.message);
            continue;
        }
        int limit = io_matrix_longest_side(kind);
        if (CHECK(matrix.width > 0 && matrix.width <= limit && matrix.height > 0 &&
                  matrix.height <= limit))
            check_round_trip(&matrix, kind == IO_TABLE_FILE ? kind : IO_KERNEL_FILE);
        free(matrix.values);
    }
    return fuzz_verdict();
}
