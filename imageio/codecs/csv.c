/* One channel as a table of numbers. libvips would read a title, a quoted number or NaN as 0, and a
 * decimal comma as two numbers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/codec.h"
#include "imageio/matrix_text.h"

enum { LONGEST_CELL = 32 };

/* An Esri ASCII grid is a table whose title lines name its nodata value. */
static io_missing find_nodata(const char *text) {
    static const char keyword[] = "NODATA_value";
    const char *found = strncasecmp(text, "ncols", 5) == 0 ? strcasestr(text, keyword) : NULL;
    return (io_missing){.has_value = found,
                        .value = found ? strtod(found + strlen(keyword), NULL) : 0};
}

static bool open_table(io_source *source, sfu_error *error) {
    io_matrix *table = source->state;
    io_blob text = {0};
    bool ok = io_read_source(source, &text, error) &&
              io_parse_matrix_text(text.data, text.size, IO_TABLE_FILE, table, error) &&
              io_add_frame(source, table->width, table->height, 1, IO_F64, error);
    if (ok) {
        source->frames->is_array = true;
        source->frames->missing = find_nodata((const char *)text.data);
    }
    io_blob_free(&text);
    return ok;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    (void)error;
    const io_matrix *table = source->state;
    memcpy(rows, table->values + (size_t)y * table->width,
           count * io_row_size(&source->frames[index]));
    return true;
}

static void close_table(io_source *source) {
    free(((io_matrix *)source->state)->values);
}

const io_decoder io_csv_decoder = {.extension = "csv",
                                   .state_size = sizeof(io_matrix),
                                   .open = open_table,
                                   .read_rows = read_rows,
                                   .close = close_table};

/* Enough digits to give the value back, and few where it has a short form. Gives their count. */
static int format_cell(char *cell, double value, io_sample sample) {
    if (isnan(value))
        return snprintf(cell, LONGEST_CELL, "nan");
    if (!io_sample_is_float(sample))
        return snprintf(cell, LONGEST_CELL, "%.0f", value);
    bool single = sample != IO_F64;
    int length = snprintf(cell, LONGEST_CELL, "%.*g", single ? 7 : 15, value);
    bool exact = (single ? strtof(cell, NULL) : strtod(cell, NULL)) == value;
    return exact ? length : snprintf(cell, LONGEST_CELL, "%.*g", single ? 9 : 17, value);
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    (void)y;
    const io_frame *frame = &sink->frame;
    size_t width = (size_t)frame->width;
    double *values = malloc(width * sizeof *values);
    char *line = malloc(width * LONGEST_CELL);
    bool ok = (values && line) || io_no_memory(error);
    for (int i = 0; ok && i < count; i++) {
        io_samples_load(frame->sample, rows + i * io_row_size(frame), values, width);
        char *end = line;
        for (size_t x = 0; x < width; x++) {
            end += format_cell(end, values[x], frame->sample);
            *end++ = x + 1 < width ? ',' : '\n';
        }
        ok = io_append(sink, line, (size_t)(end - line), error);
    }
    free(values);
    free(line);
    return ok;
}

const io_encoder io_csv_encoder = {.name = "CSV",
                                   .extensions = {"csv"},
                                   .samples = IO_ANY_SAMPLE,
                                   .holds = IO_ONLY_GREY,
                                   .write_rows = write_rows};
