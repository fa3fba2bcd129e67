/* A page is a grid of blocks, its tiles or strips, for each plane. One row of blocks at a time is
 * decoded into a band, from which rows are handed out. */
#include "imageio/codecs/tiff_rows.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_STRIP = 16 << 20 }; /* a larger one is decoded row by row, where libtiff can */

tiff_page io_tiff_page(TIFF *tiff, bool keeps_indices) {
    tiff_page found = {.photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &found.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &found.height);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &found.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &found.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &found.samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &found.format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &found.compression);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    found.planes = planar == PLANARCONFIG_SEPARATE ? found.samples : 1;
    found.block_width = found.width;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &found.block_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &found.block_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &found.block_height);
    }
    if (found.photometric == PHOTOMETRIC_PALETTE && !keeps_indices)
        TIFFGetField(tiff, TIFFTAG_COLORMAP, found.palette, found.palette + 1, found.palette + 2);
    if (found.photometric == PHOTOMETRIC_YCBCR && found.compression == COMPRESSION_JPEG &&
        found.planes == 1 && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        found.photometric = PHOTOMETRIC_RGB;
    return found;
}

io_sample io_tiff_sample(const tiff_page *page) {
    int kind = page->format == SAMPLEFORMAT_INT                                         ? 'i'
               : page->format == SAMPLEFORMAT_IEEEFP                                    ? 'f'
               : page->format == SAMPLEFORMAT_UINT || page->format == SAMPLEFORMAT_VOID ? 'u'
                                                                                        : 0;
    if (kind == 'u' && page->bits >= 1 && page->bits <= 16)
        return page->bits <= 8 || page->palette[0] ? IO_U8 : IO_U16;
    return page->bits % 8 || page->palette[0] ? IO_SAMPLE_COUNT
                                              : io_sample_find((char)kind, page->bits / 8);
}

static bool select_page(tiff_rows *state, tiff_place place, const io_frame *frame,
                        sfu_error *error) {
    TIFF *tiff = state->file.tiff;
    state->place.directory = 0;
    state->band_top = -1;
    if (!TIFFSetSubDirectory(tiff, place.directory))
        return io_tiff_fail(&state->file, error);
    tiff_page found = state->page = io_tiff_page(tiff, place.keeps_indices);
    if ((int)found.width != frame->width || io_tiff_sample(&found) != frame->sample ||
        (found.palette[0] ? 3 : found.samples) != frame->channels || found.block_height == 0)
        return io_changed(error);
    bool tiled = TIFFIsTiled(tiff);
    uint64_t row_size = tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    uint64_t block_size = tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_FILLORDER, &fill_order);
    state->access =
        tiled || block_size <= LARGEST_STRIP || found.photometric == PHOTOMETRIC_YCBCR ? BY_BLOCK
        : found.compression == COMPRESSION_NONE && fill_order == FILLORDER_MSB2LSB     ? BY_FILE_ROW
        : found.planes == 1 && found.compression != COMPRESSION_WEBP                   ? BY_SCANLINE
                                                                                       : BY_BLOCK;
    if (place.shift > 0)
        state->access = BY_FILE_ROW;
    state->band_rows = state->access != BY_BLOCK           ? 1
                       : found.block_height < found.height ? (int)found.block_height
                                                           : frame->height;
    if (tiled && block_size > LARGEST_STRIP && block_size / 4 > io_frame_size(frame))
        return io_fail(error, "damaged TIFF: its tiles are far larger than the picture");
    state->block_row_size = (size_t)row_size;
    free(state->band);
    free(state->block);
    state->band = malloc(state->band_rows * io_row_size(frame));
    state->block = malloc((size_t)(state->access == BY_BLOCK ? block_size : row_size) + 2);
    if (!state->band || !state->block)
        return io_no_memory(error);
    state->place = place;
    return true;
}

bool io_tiff_block_is_absent(TIFF *tiff, uint32_t block) {
    return TIFFGetStrileByteCount(tiff, block) == 0 && TIFFGetStrileOffset(tiff, block) == 0;
}

static uint32_t block_at(TIFF *tiff, uint32_t x, uint32_t y, uint16_t plane) {
    return TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, x, y, 0, plane)
                             : TIFFComputeStrip(tiff, y, plane);
}

static bool read_block(tiff_rows *state, uint32_t x, uint32_t y, uint16_t plane, sfu_error *error) {
    TIFF *tiff = state->file.tiff;
    const tiff_page *found = &state->page;
    size_t size = state->block_row_size;
    uint32_t block = block_at(tiff, x, y, plane), within = y % found->block_height;
    bool ok = true;
    if (io_tiff_block_is_absent(tiff, block)) {
        memset(state->block, 0, size * state->band_rows);
        return true;
    }
    if (state->access == BY_FILE_ROW) {
        uint64_t start = TIFFGetStrileOffset(tiff, block) + state->place.shift;
        ok = io_read_at(state->file.descriptor, start + within * size, state->block, size, error);
        if (TIFFIsByteSwapped(tiff) && found->bits % 8 == 0)
            io_swap_bytes(state->block, found->bits / 8, size * 8 / found->bits);
        return ok;
    }
    if (state->access == BY_SCANLINE) {
        uint32_t row = state->band_top + 1 == (int)y ? y : y - within;
        while (ok && row <= y)
            ok = TIFFReadScanline(tiff, state->block, row++, 0) >= 0;
    } else {
        ok = (TIFFIsTiled(tiff) ? TIFFReadEncodedTile(tiff, block, state->block, -1)
                                : TIFFReadEncodedStrip(tiff, block, state->block, -1)) >= 0;
    }
    return ok || io_tiff_fail(&state->file, error);
}

static unsigned packed_sample(const uint8_t *row, size_t index, unsigned bits) {
    if (bits == 16)
        return ((const uint16_t *)row)[index];
    size_t first = index * bits;
    return io_get_number(row + first / 8, 3, true) >> (24 - bits - first % 8) & ((1U << bits) - 1);
}

/* Puts one plane's row of a block among the frame's packed pixels. */
static void unpack(const tiff_page *found, const io_frame *frame, const uint8_t *from, uint8_t *to,
                   size_t pixels) {
    size_t count = pixels * found->samples / found->planes, size = io_samples[frame->sample].size;
    if (found->palette[0]) {
        for (size_t i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                to[3 * i + c] = found->palette[c][packed_sample(from, i, found->bits)] >> 8;
    } else if (found->bits != 8 * size) {
        for (size_t i = 0; i < count; i++)
            io_put_number(to + i * size * found->planes, size, IO_BIG_ENDIAN,
                          packed_sample(from, i, found->bits));
    } else if (found->planes == 1) {
        memcpy(to, from, count * size);
    } else {
        io_copy_strided(to, io_pixel_size(frame), from, size, count, size);
    }
}

/* Subsampled colour, which libtiff converts only on its way to a viewer's RGBA. */
static bool convert_band(tiff_rows *state, const io_frame *frame, int top, int rows,
                         sfu_error *error) {
    TIFFRGBAImage image;
    char cause[1024];
    if (!TIFFRGBAImageBegin(&image, state->file.tiff, 1, cause))
        return io_fail(error, "unsupported TIFF: %s", cause);
    image.orientation = image.req_orientation = ORIENTATION_TOPLEFT;
    image.row_offset = top;
    size_t count = (size_t)rows * frame->width;
    uint32_t *pixels = malloc(count * sizeof *pixels);
    bool ok = pixels ? TIFFRGBAImageGet(&image, pixels, (uint32_t)frame->width, (uint32_t)rows) ||
                           io_tiff_fail(&state->file, error)
                     : io_no_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        io_put_number(state->band + 3 * i, 3, false, pixels[i]);
    free(pixels);
    TIFFRGBAImageEnd(&image);
    return ok;
}

void io_tiff_normalise(const tiff_page *page, const io_frame *frame, void *pixels, size_t count) {
    if (io_samples[frame->sample].kind != 'u' || page->photometric == PHOTOMETRIC_PALETTE)
        return;
    /* A 10-, 12- or 14-bit grey page comes from an instrument, whose units are kept. */
    if (page->bits < 16 && (page->bits < 8 || page->photometric != PHOTOMETRIC_MINISBLACK))
        io_samples_stretch(frame->sample, pixels, count * frame->channels, (1U << page->bits) - 1);
    if (page->photometric == PHOTOMETRIC_MINISWHITE)
        io_samples_invert(frame->sample, pixels, count, frame->channels, 1);
}

static void mark_absent_blocks(tiff_rows *state, const io_frame *frame, int top, int rows) {
    const tiff_page *page = &state->page;
    size_t size = io_samples[frame->sample].size, pixel = io_pixel_size(frame);
    _Alignas(uint64_t) uint8_t mark[sizeof(uint64_t)];
    io_samples_store(frame->sample, &frame->missing.value, mark, 1);
    for (uint16_t plane = 0; plane < page->planes; plane++) {
        for (uint64_t x = 0; x < page->width; x += page->block_width) {
            uint32_t block = block_at(state->file.tiff, (uint32_t)x, (uint32_t)top, plane);
            size_t width =
                page->width - x < page->block_width ? page->width - x : page->block_width;
            for (int y = 0; y < rows && io_tiff_block_is_absent(state->file.tiff, block); y++)
                io_copy_strided(state->band + y * io_row_size(frame) + x * pixel + plane * size,
                                page->planes > 1 ? pixel : size, mark, 0,
                                page->planes > 1 ? width : width * frame->channels, size);
        }
    }
}

static bool fill_band(tiff_rows *state, const io_frame *frame, int top, sfu_error *error) {
    const tiff_page *found = &state->page;
    int rows = io_min(state->band_rows, frame->height - top);
    if (found->photometric == PHOTOMETRIC_YCBCR)
        return convert_band(state, frame, top, rows, error);
    for (uint16_t plane = 0; plane < found->planes; plane++) {
        for (uint64_t x = 0; x < found->width; x += found->block_width) {
            if (!read_block(state, (uint32_t)x, (uint32_t)top, plane, error))
                return false;
            uint8_t *to =
                state->band + x * io_pixel_size(frame) + plane * io_samples[frame->sample].size;
            for (int y = 0; y < rows; y++)
                unpack(found, frame, state->block + y * state->block_row_size,
                       to + y * io_row_size(frame),
                       found->width - x < found->block_width ? found->width - x
                                                             : found->block_width);
        }
    }
    io_tiff_normalise(found, frame, state->band, (size_t)rows * frame->width);
    if (frame->missing.has_value)
        mark_absent_blocks(state, frame, top, rows);
    return true;
}

bool io_tiff_read_rows(tiff_rows *state, tiff_place place, const io_frame *frame, int y, int count,
                       uint8_t *rows, sfu_error *error) {
    state->file.cause.message[0] = '\0';
    if ((state->place.directory != place.directory || state->place.shift != place.shift) &&
        !select_page(state, place, frame, error))
        return false;
    size_t row_size = io_row_size(frame);
    for (int end = y + count; y < end; y++, rows += row_size) {
        int top = y - y % state->band_rows;
        bool ok = top == state->band_top || fill_band(state, frame, top, error);
        state->band_top = ok ? top : -1;
        if (!ok)
            return false;
        memcpy(rows, state->band + (y - top) * row_size, row_size);
    }
    return true;
}

void io_tiff_rows_close(tiff_rows *state) {
    io_tiff_close(&state->file);
    free(state->band);
    free(state->block);
}
