#include "imageio/npy_header.h"

#include <string.h>

/* What is left of the header, which is the text of a Python dictionary. */
typedef struct cursor {
    const uint8_t *at, *end;
} cursor;

static bool accept(cursor *text, const char *word) {
    while (text->at < text->end && *text->at <= ' ')
        text->at++;
    if (!io_starts(text->at, (size_t)(text->end - text->at), word, strlen(word)))
        return false;
    text->at += strlen(word);
    return true;
}

static bool read_string(cursor *text, char *string, size_t room) {
    if (!accept(text, "'") && !accept(text, "\""))
        return false;
    const uint8_t *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close || (size_t)(close - text->at) >= room)
        return false;
    memcpy(string, text->at, (size_t)(close - text->at));
    string[close - text->at] = '\0';
    text->at = close + 1;
    return true;
}

#define damaged(error) io_fail(error, "the .npy header is damaged")

static bool read_type(cursor *text, io_npy_header *header, sfu_error *error) {
    char name[32] = "";
    if (accept(text, "["))
        return io_fail(error, "an array of records is not a picture; save one field of it");
    if (!read_string(text, name, sizeof name))
        return damaged(error);
    const char *code = name + (name[0] && strchr("<>|=", name[0]));
    header->big_endian = name[0] == '>' || (name[0] != '<' && IO_BIG_ENDIAN);
    header->sample =
        strlen(code) == 2 ? io_sample_find(code[0], (size_t)(code[1] - '0')) : IO_SAMPLE_COUNT;
    return header->sample != IO_SAMPLE_COUNT ||
           io_fail(error, "the dtype '%s'%s is not supported; save integers, floats or booleans",
                   name,
                   code[0] == 'c'   ? " (complex)"
                   : code[0] == 'O' ? " (objects)"
                                    : "");
}

static bool read_shape(cursor *text, io_npy_header *header, sfu_error *error) {
    if (!accept(text, "("))
        return damaged(error);
    for (header->axes = 0; !accept(text, ")"); header->axes++) {
        if (header->axes == IO_NPY_MOST_AXES)
            return io_fail(error,
                           "the array has more than 5 axes; (H, W) or (H, W, C) is a picture");
        const uint8_t *start = text->at;
        uint64_t length = 0;
        for (; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
            length = length * 10 + (uint64_t)(*text->at - '0');
        if (text->at == start || text->at - start > 19)
            return damaged(error);
        header->shape[header->axes] = length;
        accept(text, "L"); /* from Python 2 */
        accept(text, ",");
    }
    return header->axes > 0 || io_fail(error, "the array is a single number, of shape ()");
}

static bool read_dictionary(cursor *text, io_npy_header *header, sfu_error *error) {
    bool has_type = false, has_shape = false, has_order = false;
    if (!accept(text, "{"))
        return damaged(error);
    while (!accept(text, "}")) {
        char key[16];
        bool ok = read_string(text, key, sizeof key) && accept(text, ":");
        if (ok && strcmp(key, "descr") == 0) {
            ok = has_type = read_type(text, header, error);
        } else if (ok && strcmp(key, "shape") == 0) {
            ok = has_shape = read_shape(text, header, error);
        } else if (ok && strcmp(key, "fortran_order") == 0) {
            header->fortran_order = accept(text, "True");
            ok = has_order = header->fortran_order || accept(text, "False") || damaged(error);
        } else {
            ok = damaged(error);
        }
        if (!ok)
            return false;
        accept(text, ",");
    }
    return (has_type && has_shape && has_order) || damaged(error);
}

bool io_parse_npy_header(const uint8_t *bytes, size_t size, io_npy_header *header,
                         sfu_error *error) {
    enum { VERSION = 6, LENGTH = 8 };
    *header = (io_npy_header){0};
    if (!IO_STARTS(bytes, size, IO_NPY_MAGIC))
        return io_fail(error, "it is not a .npy file");
    if (size < LENGTH + 4)
        return io_truncated(error);
    if (bytes[VERSION] < 1 || bytes[VERSION] > 3)
        return io_fail(error, "version %d of the .npy format is not supported", bytes[VERSION]);
    size_t start = LENGTH + (bytes[VERSION] == 1 ? 2 : 4);
    uint64_t end = start + io_get_number(bytes + LENGTH, start - LENGTH, false);
    if (end > IO_NPY_LONGEST_HEADER)
        return damaged(error);
    if (end > size)
        return io_truncated(error);
    header->data_offset = (size_t)end;
    cursor text = {bytes + start, bytes + end};
    return read_dictionary(&text, header, error);
}
