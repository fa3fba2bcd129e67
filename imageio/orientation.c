/* Each band of stored rows is rotated into one upright tile, and the tiles are kept one after
 * another. Reading upright rows then takes at most one read for each tile, in any orientation. */
#include "imageio/orientation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"

enum { MEMORY_LIMIT = 192 << 20, BAND_ROWS_IN_MEMORY = 64, BAND_BYTES_IN_FILE = 32 << 20 };

struct io_upright {
    io_frame frame;
    int band_rows;
    uint8_t *band;  /* one band or tile */
    uint8_t *tiles; /* all the tiles; or if they go to a file, the one being written */
    int file;       /* or -1 */
};

static bool reverses_rows(int orientation) {
    return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

static bool reverses_columns(int orientation) {
    return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

static void orient_band(const io_frame *frame, int height, const uint8_t *stored,
                        uint8_t *upright) {
    size_t pixel = io_pixel_size(frame);
    ptrdiff_t across = (ptrdiff_t)pixel, down = (ptrdiff_t)io_row_size(frame);
    if (reverses_columns(frame->orientation)) {
        stored += (frame->width - 1) * across;
        across = -across;
    }
    if (reverses_rows(frame->orientation)) {
        stored += (height - 1) * down;
        down = -down;
    }
    bool swap = io_swaps_axes(frame->orientation);
    int rows = swap ? frame->width : height, columns = swap ? height : frame->width;
    for (int y = 0; y < rows; y++, upright += columns * pixel)
        io_copy_strided(upright, pixel, stored + y * (swap ? across : down), swap ? down : across,
                        columns, pixel);
}

static bool fill(io_upright *upright, io_row_supplier supply, void *user, sfu_error *error) {
    const io_frame *frame = &upright->frame;
    size_t row_size = io_row_size(frame);
    bool in_file = io_frame_size(frame) > MEMORY_LIMIT;
    upright->band_rows = in_file ? io_rows_within(BAND_BYTES_IN_FILE, row_size, frame->height)
                                 : io_min(BAND_ROWS_IN_MEMORY, frame->height);
    upright->band = malloc(upright->band_rows * row_size);
    upright->tiles = malloc((in_file ? upright->band_rows : frame->height) * row_size);
    if (!upright->band || !upright->tiles)
        return io_no_memory(error);
    if (in_file) {
        upright->file = io_scratch_file(error);
        if (upright->file < 0)
            return false;
    }
    for (int y = 0; y < frame->height; y += upright->band_rows) {
        int count = io_min(upright->band_rows, frame->height - y);
        if (!supply(user, y, count, upright->band, error))
            return false;
        orient_band(frame, count, upright->band, upright->tiles + (in_file ? 0 : y * row_size));
        if (in_file &&
            !io_write_at(upright->file, y * row_size, upright->tiles, count * row_size, error))
            return io_fail(error, "turning it upright in TMPDIR: %s", error->message);
    }
    return true;
}

io_upright *io_upright_create(const io_frame *frame, io_row_supplier supply, void *user,
                              sfu_error *error) {
    io_upright *upright = malloc(sizeof *upright);
    if (upright)
        *upright = (io_upright){.frame = *frame, .file = -1};
    if (upright ? fill(upright, supply, user, error) : io_no_memory(error))
        return upright;
    io_upright_free(upright);
    return NULL;
}

bool io_upright_read(io_upright *upright, int y, int count, uint8_t *rows, sfu_error *error) {
    const io_frame *frame = &upright->frame;
    bool swap = io_swaps_axes(frame->orientation);
    size_t pixel = io_pixel_size(frame), row_size = pixel * (swap ? frame->height : frame->width);
    for (int band = 0; band < frame->height; band += upright->band_rows) {
        int extent = io_min(upright->band_rows, frame->height - band);
        int place = reverses_rows(frame->orientation) ? frame->height - band - extent : band;
        sfu_rect tile = swap ? (sfu_rect){place, 0, extent, frame->width}
                             : (sfu_rect){0, place, frame->width, extent};
        int first = io_max(y, tile.y), end = io_min(y + count, tile.y + tile.height);
        if (first >= end)
            continue;
        size_t part = tile.width * pixel;
        uint64_t offset = band * io_row_size(frame) + (first - tile.y) * part;
        if (upright->file >= 0 &&
            !io_read_at(upright->file, offset, upright->band, (end - first) * part, error))
            return false;
        io_copy_strided(rows + (first - y) * row_size + tile.x * pixel, row_size,
                        upright->file >= 0 ? upright->band : upright->tiles + offset, part,
                        end - first, part);
    }
    return true;
}

void io_upright_free(io_upright *upright) {
    if (!upright)
        return;
    if (upright->file >= 0)
        close(upright->file);
    free(upright->band);
    free(upright->tiles);
    free(upright);
}
