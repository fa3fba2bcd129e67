/* Each band of stored rows becomes one upright tile, and the tiles are kept one after another. So
 * some upright rows cost one read a tile, whichever way the picture was turned. */
#include "imageio/orientation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"

enum { MEMORY_LIMIT = 192 << 20, BAND_ROWS_IN_MEMORY = 64, BAND_BYTES_IN_FILE = 32 << 20 };

struct io_turned {
    io_frame frame;
    int band_rows;
    uint8_t *band;  /* one band or tile */
    uint8_t *tiles; /* all of them; or with a file, the one being written */
    int file;       /* or -1 */
};

static bool reverses_rows(int orientation) {
    return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

static bool reverses_columns(int orientation) {
    return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

static void turn_band(const io_frame *frame, int height, const uint8_t *stored, uint8_t *upright) {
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

static bool fill(io_turned *turned, io_row_supplier supply, void *user, sfu_error *error) {
    const io_frame *frame = &turned->frame;
    size_t row_size = io_row_size(frame);
    bool in_file = io_frame_size(frame) > MEMORY_LIMIT;
    turned->band_rows = in_file ? io_rows_within(BAND_BYTES_IN_FILE, row_size, frame->height)
                                : io_min(BAND_ROWS_IN_MEMORY, frame->height);
    turned->band = malloc(turned->band_rows * row_size);
    turned->tiles = malloc((in_file ? turned->band_rows : frame->height) * row_size);
    if (!turned->band || !turned->tiles)
        return io_no_memory(error);
    if (in_file) {
        turned->file = io_scratch_file(error);
        if (turned->file < 0)
            return false;
    }
    for (int y = 0; y < frame->height; y += turned->band_rows) {
        int count = io_min(turned->band_rows, frame->height - y);
        if (!supply(user, y, count, turned->band, error))
            return false;
        turn_band(frame, count, turned->band, turned->tiles + (in_file ? 0 : y * row_size));
        if (in_file &&
            !io_write_at(turned->file, y * row_size, turned->tiles, count * row_size, error))
            return io_fail(error, "turning it upright in TMPDIR: %s", error->message);
    }
    return true;
}

io_turned *io_turn(const io_frame *frame, io_row_supplier supply, void *user, sfu_error *error) {
    io_turned *turned = malloc(sizeof *turned);
    if (turned)
        *turned = (io_turned){.frame = *frame, .file = -1};
    if (turned ? fill(turned, supply, user, error) : io_no_memory(error))
        return turned;
    io_turned_free(turned);
    return NULL;
}

bool io_turned_read(io_turned *turned, int y, int count, uint8_t *rows, sfu_error *error) {
    const io_frame *frame = &turned->frame;
    bool swap = io_swaps_axes(frame->orientation);
    size_t pixel = io_pixel_size(frame), row_size = pixel * (swap ? frame->height : frame->width);
    for (int band = 0; band < frame->height; band += turned->band_rows) {
        int extent = io_min(turned->band_rows, frame->height - band);
        int place = reverses_rows(frame->orientation) ? frame->height - band - extent : band;
        sfu_rect tile = swap ? (sfu_rect){place, 0, extent, frame->width}
                             : (sfu_rect){0, place, frame->width, extent};
        int first = io_max(y, tile.y), end = io_min(y + count, tile.y + tile.height);
        if (first >= end)
            continue;
        size_t part = tile.width * pixel;
        uint64_t offset = band * io_row_size(frame) + (first - tile.y) * part;
        if (turned->file >= 0 &&
            !io_read_at(turned->file, offset, turned->band, (end - first) * part, error))
            return false;
        io_copy_strided(rows + (first - y) * row_size + tile.x * pixel, row_size,
                        turned->file >= 0 ? turned->band : turned->tiles + offset, part,
                        end - first, part);
    }
    return true;
}

void io_turned_free(io_turned *turned) {
    if (!turned)
        return;
    if (turned->file >= 0)
        close(turned->file);
    free(turned->band);
    free(turned->tiles);
    free(turned);
}
