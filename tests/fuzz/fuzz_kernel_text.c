/* A kernel as text, typed or from a file. What is accepted must survive being written out again. */
#include <math.h>
#include <stdio.h>

#include "fuzz/target.h"
#include "io/kernel_text.h"

static void check_round_trip(const io_matrix *matrix) {
    char *text = NULL;
    size_t size = 0, count = (size_t)matrix->width * matrix->height;
    FILE *out = open_memstream(&text, &size);
    if (!CHECK(out))
        return;
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%.17g%c", matrix->values[i], (i + 1) % matrix->width ? ' ' : '\n');
    fclose(out);

    io_matrix again;
    if (CHECK_THAT(io_parse_kernel_text((uint8_t *)text, size, false, &again, &check_error),
                   "%s: %s", check_error.message, text)) {
        bool same = again.width == matrix->width && again.height == matrix->height;
        for (size_t i = 0; same && i < count; i++)
            same = isfinite(again.values[i]) && again.values[i] == matrix->values[i];
        CHECK_THAT(same, "another kernel came from %s", text);
        free(again.values);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int typed = 0; typed < 2; typed++) {
        io_matrix matrix;
        sfu_error error = {""};
        if (!io_parse_kernel_text(data, size, typed, &matrix, &error)) {
            check_one_line(error.message);
            continue;
        }
        if (CHECK(matrix.width > 0 && matrix.width <= IO_KERNEL_LONGEST_SIDE && matrix.height > 0 &&
                  matrix.height <= IO_KERNEL_LONGEST_SIDE))
            check_round_trip(&matrix);
        free(matrix.values);
    }
    return fuzz_verdict();
}
