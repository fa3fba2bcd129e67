#include <stdlib.h>
#include <string.h>

#include "imageio/codec.h"

typedef struct encoder {
    uint8_t *row;
    uint64_t offset; /* of the frame's samples */
} encoder;

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    int width = frame->width, height = frame->height, white = (int)io_samples[frame->sample].white;
    bool colour = io_frame_colours(frame) == 3;
    char header[128];
    if (sink->encoder == &io_pam_encoder)
        snprintf(header, sizeof header,
                 "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n", width,
                 height, frame->channels, white, colour ? "RGB" : "GRAYSCALE",
                 frame->alpha ? "_ALPHA" : "");
    else if (sink->encoder == &io_pfm_encoder)
        snprintf(header, sizeof header, "P%c\n%d %d\n-1.0\n", colour ? 'F' : 'f', width, height);
    else if (sink->encoder == &io_pbm_encoder)
        snprintf(header, sizeof header, "P4\n%d %d\n", width, height);
    else
        snprintf(header, sizeof header, "P%c\n%d %d\n%d\n", colour ? '6' : '5', width, height,
                 white);
    state->offset = sink->size + strlen(header);
    free(state->row);
    state->row = malloc(io_row_size(frame));
    return state->row ? io_append(sink, header, strlen(header), error) : io_no_memory(error);
}

static size_t pack_bits(io_sink *sink, const uint8_t *grey, uint8_t *bits) {
    size_t size = ((size_t)sink->frame.width + 7) / 8;
    bool shades = false;
    memset(bits, 0, size);
    for (int x = 0; x < sink->frame.width; x++) {
        bits[x / 8] |= (grey[x] < 128) << (7 - x % 8);
        shades |= grey[x] != 0 && grey[x] != 255;
    }
    if (shades)
        io_note(sink, "grey was rounded to black or white");
    return size;
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    bool floats = frame->sample == IO_F32;
    for (int end = y + count; y < end; y++, rows += io_row_size(frame)) {
        size_t size = io_row_size(frame);
        if (sink->encoder == &io_pbm_encoder)
            size = pack_bits(sink, rows, state->row);
        else
            io_swap_rows(frame, memcpy(state->row, rows, size), 1, !floats);
        uint64_t line = (uint64_t)(floats ? frame->height - 1 - y : y);
        sink->size += size;
        if (!io_write_at(sink->descriptor, state->offset + line * size, state->row, size, error))
            return false;
    }
    return true;
}

static void close_pnm(io_sink *sink) {
    free(((encoder *)sink->state)->row);
}

#define NETPBM(title, extension, types, channels)                                                  \
    {                                                                                              \
        .name = (title), .extensions = {(extension)}, .samples = (types),                          \
        .holds = (channels) | IO_PAGES | IO_MOSTLY_STILL, .state_size = sizeof(encoder),           \
        .decoder = &io_pnm_decoder, .begin = begin, .write_rows = write_rows, .close = close_pnm   \
    }

const io_encoder io_pnm_encoder = NETPBM("PNM", "pnm", IO_8_AND_16, IO_GREY);
const io_encoder io_ppm_encoder = NETPBM("PPM", "ppm", IO_8_AND_16, 0);
const io_encoder io_pgm_encoder = NETPBM("PGM", "pgm", IO_8_AND_16, IO_ONLY_GREY);
const io_encoder io_pbm_encoder = NETPBM("PBM", "pbm", IO_BIT(IO_U8), IO_ONLY_GREY);
const io_encoder io_pam_encoder = NETPBM("PAM", "pam", IO_8_AND_16, IO_GREY | IO_STRAIGHT);
const io_encoder io_pfm_encoder = NETPBM("PFM", "pfm", IO_BIT(IO_F32), IO_GREY);
