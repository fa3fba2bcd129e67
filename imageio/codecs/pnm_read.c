/* Netpbm's formats, P1 to P7, and PFM, whose rows go from the bottom up. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/codec.h"

typedef struct layout {
    char kind; /* the letter after the P */
    unsigned largest;
    bool big_endian;
    uint64_t offset, row_size;
} layout;

typedef struct decoder {
    const io_source *source;
    io_blob layouts; /* one for each frame */
    uint64_t offset; /* of the next character */
    uint64_t buffer_start, buffer_end;
    uint8_t buffer[4096];
} decoder;

static int next_character(decoder *state) {
    uint64_t size = state->source->size;
    if (state->offset >= size)
        return EOF;
    if (state->offset < state->buffer_start || state->offset >= state->buffer_end) {
        uint64_t end = state->offset + sizeof state->buffer;
        state->buffer_start = state->offset;
        state->buffer_end = end < size ? end : size;
        if (!io_read_at(state->source->descriptor, state->offset, state->buffer,
                        state->buffer_end - state->offset, NULL))
            return EOF;
    }
    return state->buffer[state->offset++ - state->buffer_start];
}

/* Reads the next word and the one space after it, or stops early when `word` is full. */
static bool next_word(decoder *state, char *word, size_t room, sfu_error *error) {
    size_t length = 0;
    for (bool comment = false; length + 1 < room;) {
        int character = next_character(state);
        comment = character == '#' || (comment && character != '\n' && character != '\r');
        if (character == EOF || (!comment && length > 0 && isspace(character)))
            break;
        if (!comment && !isspace(character))
            word[length++] = (char)character;
    }
    word[length] = '\0';
    return length > 0 || io_truncated(error);
}

static bool next_number(decoder *state, size_t digits, uint64_t *number, sfu_error *error) {
    char word[24], *end;
    if (!next_word(state, word, digits + 1, error))
        return false;
    *number = strtoull(word, &end, 10);
    return (!*end && word[0] != '-') || io_fail(error, "damaged: '%s' is not a number", word);
}

enum { WIDTH, HEIGHT, DEPTH, LARGEST, FIELDS, MOST_DIGITS = 19 };

static bool read_pam_header(decoder *state, uint64_t *fields, char *type, size_t room,
                            sfu_error *error) {
    static const char *const names[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    for (char word[32]; next_word(state, word, sizeof word, error);) {
        if (strcmp(word, "ENDHDR") == 0)
            return true;
        if (strcmp(word, "TUPLTYPE") == 0 && !next_word(state, type, room, error))
            break;
        for (int i = 0; i < FIELDS; i++)
            if (strcmp(word, names[i]) == 0 && !next_number(state, MOST_DIGITS, fields + i, error))
                return false;
    }
    return false;
}

static bool add_frame(io_source *source, char kind, sfu_error *error) {
    decoder *state = source->state;
    bool floats = kind == 'F' || kind == 'f', bits = kind == '1' || kind == '4';
    uint64_t fields[FIELDS] = {[DEPTH] = strchr("36F", kind) ? 3 : 1, [LARGEST] = 1};
    char word[64] = "";
    if (!(kind == '7'
              ? read_pam_header(state, fields, word, sizeof word, error)
              : next_number(state, MOST_DIGITS, fields + WIDTH, error) &&
                    next_number(state, MOST_DIGITS, fields + HEIGHT, error) &&
                    (floats ? next_word(state, word, sizeof word, error)
                            : bits || next_number(state, MOST_DIGITS, fields + LARGEST, error))))
        return false;
    if (fields[LARGEST] < 1 || fields[LARGEST] > UINT16_MAX)
        return io_fail(error, "damaged: its largest value is not from 1 to 65535");
    io_frame *frame = io_add_frame(source, fields[WIDTH], fields[HEIGHT], fields[DEPTH],
                                   floats                  ? IO_F32
                                   : fields[LARGEST] > 255 ? IO_U16
                                                           : IO_U8,
                                   error);
    if (!frame)
        return false;
    frame->alpha = strstr(word, "_ALPHA") && frame->channels > 1 ? SFU_ALPHA_STRAIGHT : 0;
    int colours = io_frame_colours(frame);
    frame->is_array = kind == 'f'; /* as are maps of disparity and depth */
    frame->model = colours == 4 && strstr(word, "CMYK") ? IO_MODEL_CMYK
                   : colours == 1 || colours == 3       ? IO_MODEL_PICTURE
                                                        : IO_MODEL_ARRAY;
    layout found = {kind, (unsigned)fields[LARGEST], !floats || word[0] != '-', state->offset,
                    kind == '4' ? (fields[WIDTH] + 7) / 8 : io_row_size(frame)};
    /* The plain-text formats take at least one byte for each sample, and hold a single picture. */
    uint64_t least =
        found.row_size * fields[HEIGHT] / (kind <= '3' ? io_samples[frame->sample].size : 1);
    if (least > source->size - state->offset)
        return io_truncated(error);
    state->offset = kind <= '3' ? source->size : state->offset + least;
    source->extension = floats ? "pfm" : kind == '7' ? "pam" : colours == 3 ? "ppm" : "pgm";
    return io_blob_append(&state->layouts, &found, sizeof found, error);
}

static bool recognise(const uint8_t *head, size_t size) {
    return size >= 3 && head[0] == 'P' && head[1] && strchr("1234567Ff", head[1]) &&
           (isspace(head[2]) || head[2] == '#');
}

static bool open_pnm(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    state->source = source;
    for (char word[4]; next_word(state, word, sizeof word, NULL) && strlen(word) == 2;) {
        word[2] = ' ';
        if (!recognise((uint8_t *)word, 3))
            break;
        if (!add_frame(source, word[1], error))
            return false;
    }
    return true;
}

static bool start(io_source *source, int index, sfu_error *error) {
    (void)error;
    decoder *state = source->state;
    state->offset = ((const layout *)state->layouts.data)[index].offset;
    return true;
}

static bool read_row(decoder *state, const io_frame *frame, const layout *found, int y,
                     uint8_t *row, sfu_error *error) {
    size_t count = (size_t)frame->width * frame->channels, size = io_samples[frame->sample].size;
    if (found->kind <= '3') {
        for (size_t i = 0; i < count; i++) {
            uint64_t value;
            if (!next_number(state, found->kind == '1' ? 1 : MOST_DIGITS, &value, error))
                return false;
            io_put_number(row + i * size, size, IO_BIG_ENDIAN,
                          found->kind == '1'       ? !value
                          : value < found->largest ? value
                                                   : found->largest);
        }
        return true;
    }
    uint64_t line = (uint64_t)(frame->sample == IO_F32 ? frame->height - 1 - y : y);
    if (!io_read_at(state->source->descriptor, found->offset + line * found->row_size, row,
                    found->row_size, error))
        return false;
    io_swap_rows(frame, row, 1, found->big_endian);
    /* Unpacks the bits in place, from the end so that no unread byte is overwritten. 1 is black. */
    for (size_t i = count; found->kind == '4' && i-- > 0;)
        row[i] = !(row[i / 8] >> (7 - i % 8) & 1);
    return true;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    const layout *found = (const layout *)state->layouts.data + index;
    for (int i = 0; i < count; i++)
        if (!read_row(state, frame, found, y + i, rows + i * io_row_size(frame), error))
            return false;
    if (frame->sample != IO_F32)
        io_samples_stretch(frame->sample, rows, (size_t)count * frame->width * frame->channels,
                           found->largest);
    return true;
}

static void close_pnm(io_source *source) {
    io_blob_free(&((decoder *)source->state)->layouts);
}

const io_decoder io_pnm_decoder = {.extension = "pnm",
                                   .state_size = sizeof(decoder),
                                   .recognise = recognise,
                                   .open = open_pnm,
                                   .start = start,
                                   .read_rows = read_rows,
                                   .close = close_pnm};
