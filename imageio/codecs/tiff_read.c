/* A page is a grid of blocks, its tiles or strips, for each plane. One row of blocks at a time is
 * decoded into a band, from which rows are handed out. */
#include "imageio/codecs/tiff_file.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"

enum { LARGEST_STRIP = 16 << 20 }; /* a larger one is decoded row by row, where libtiff can */

typedef struct page {
    uint16_t bits, samples, format, photometric, compression, planes;
    uint32_t width, height, block_width, block_height;
    uint16_t *palette[3];
} page;

typedef struct decoder {
    tiff_file file;
    io_blob offsets; /* of each frame's directory */
    int frame;       /* the one that `page` describes, or -1 */
    page page;
    enum { BY_BLOCK, BY_SCANLINE, BY_FILE_ROW } access;
    int band_rows, band_top; /* the top is -1 while the band holds nothing */
    size_t block_row_size;
    uint8_t *band, *block;
} decoder;

/* ---- Describing pages ---------------------------------------------------------------------- */

static page read_page(TIFF *tiff) {
    page found = {.photometric = PHOTOMETRIC_MINISBLACK};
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
    if (found.photometric == PHOTOMETRIC_PALETTE)
        TIFFGetField(tiff, TIFFTAG_COLORMAP, found.palette, found.palette + 1, found.palette + 2);
    if (found.photometric == PHOTOMETRIC_YCBCR && found.compression == COMPRESSION_JPEG &&
        found.planes == 1 && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        found.photometric = PHOTOMETRIC_RGB;
    return found;
}

static io_sample sample_of(const page *found) {
    int kind = found->format == SAMPLEFORMAT_INT                                          ? 'i'
               : found->format == SAMPLEFORMAT_IEEEFP                                     ? 'f'
               : found->format == SAMPLEFORMAT_UINT || found->format == SAMPLEFORMAT_VOID ? 'u'
                                                                                          : 0;
    if (kind == 'u' && found->bits >= 1 && found->bits <= 16)
        return found->bits <= 8 || found->palette[0] ? IO_U8 : IO_U16;
    return found->bits % 8 || found->palette[0] ? IO_SAMPLE_COUNT
                                                : io_sample_find((char)kind, found->bits / 8);
}

static bool check_page(io_source *source, TIFF *tiff, const page *found, sfu_error *error) {
    uint16_t photometric = found->photometric;
    uint32_t depth = 1;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!TIFFIsCODECConfigured(found->compression))
        return io_fail(error, "TIFF compression %d is not supported", found->compression);
    if (depth > 1)
        return io_fail(error, "a TIFF volume (ImageDepth %u) is not supported", depth);
    if (sample_of(found) == IO_SAMPLE_COUNT || (found->palette[0] && found->samples > 1))
        return io_fail(error, "TIFF with %d samples of %d bits in format %d is not supported",
                       found->samples, found->bits, found->format);
    if (photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_LOGLUV)
        source->instead = &io_vips_decoder;
    if (photometric > PHOTOMETRIC_YCBCR ||
        (photometric == PHOTOMETRIC_YCBCR && (found->samples != 3 || sample_of(found) != IO_U8)))
        return io_fail(error, "TIFF's photometric interpretation %d is not supported", photometric);
    return (found->block_width > 0 && found->block_height > 0) || io_fail(error, "damaged TIFF");
}

static const char *description_of(const io_frame *frame) {
    const io_tag *tag = io_find_tag(&frame->metadata, IO_MAIN_TAGS, IO_TAG_DESCRIPTION);
    return tag ? (const char *)tag->value.data : "";
}

static void describe_channels(TIFF *tiff, const page *found, bool ome, io_frame *frame) {
    uint16_t extras = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    int own = found->photometric == PHOTOMETRIC_SEPARATED                           ? 4
              : found->photometric > PHOTOMETRIC_MINISBLACK && frame->channels >= 3 ? 3
                                                                                    : 1;
    if (extras > 0 && kinds[extras - 1] <= EXTRASAMPLE_UNASSALPHA && !ome && frame->channels > own)
        frame->alpha = kinds[extras - 1] == EXTRASAMPLE_ASSOCALPHA   ? SFU_ALPHA_PREMULTIPLIED
                       : kinds[extras - 1] == EXTRASAMPLE_UNASSALPHA ? SFU_ALPHA_STRAIGHT
                                                                     : SFU_ALPHA_NONE;
    frame->model = io_frame_colours(frame) != own ? IO_MODEL_BANDS
                   : own == 4                     ? IO_MODEL_CMYK
                                                  : IO_MODEL_PICTURE;
}

static bool add_page(io_source *source, TIFF *tiff, sfu_error *error) {
    decoder *state = source->state;
    page found = read_page(tiff);
    if (!check_page(source, tiff, &found, error))
        return false;
    io_frame *frame = io_add_frame(source, found.width, found.height,
                                   found.palette[0] ? 3 : found.samples, sample_of(&found), error);
    uint64_t offset = TIFFCurrentDirOffset(tiff);
    tiff_storage storage = {found.compression, TIFFIsTiled(tiff), found.planes > 1,
                            found.photometric == PHOTOMETRIC_RGB};
    bool names_extra_samples;
    if (!frame || !io_blob_append(&state->offsets, &offset, sizeof offset, error) ||
        !io_blob_append(&frame->metadata.own, &storage, sizeof storage, error) ||
        !io_read_tiff_tags(frame, source->descriptor, source->size, offset, &names_extra_samples,
                           error))
        return false;
    describe_channels(tiff, &found, strstr(description_of(source->frames), "<OME"), frame);
    if (!names_extra_samples && found.photometric == PHOTOMETRIC_RGB && found.samples == 4) {
        frame->model = IO_MODEL_PICTURE; /* as OpenCV writes RGBA */
        frame->alpha = SFU_ALPHA_STRAIGHT;
    }
    frame->is_array =
        io_sample_is_float(frame->sample) || found.photometric <= PHOTOMETRIC_MINISBLACK;
    uint32_t size, blocks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    if (TIFFGetStrileOffset(tiff, blocks - 1) + TIFFGetStrileByteCount(tiff, blocks - 1) >
        source->size)
        return io_truncated(error);
    void *data;
    return io_tiff_read_colorimetry(tiff, frame, error) &&
           (!TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &data) ||
            io_blob_append(&frame->metadata.icc, data, size, error)) &&
           (!TIFFGetField(tiff, TIFFTAG_XMLPACKET, &size, &data) ||
            io_read_xmp(&frame->metadata, data, size, error)) &&
           (!TIFFGetField(tiff, TIFFTAG_RICHTIFFIPTC, &size, &data) ||
            io_blob_append(&frame->metadata.iptc, data, size, error));
}

/* Thumbnails, the smaller levels of a pyramid, and masks. */
static bool is_preview(TIFF *tiff) {
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* Such a file starts with a preview, which must not pass for the picture. */
static bool is_camera_raw(const io_source *source, TIFF *tiff) {
    char maker[2] = {0};
    uint16_t count;
    void *data;
    io_read_at(source->descriptor, 8, maker, sizeof maker, NULL);
    return (memcmp(maker, "CR", 2) == 0 && TIFFCurrentDirOffset(tiff) == 16) ||
           TIFFGetField(tiff, TIFFTAG_DNGVERSION, &data) ||
           (is_preview(tiff) && TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &data));
}

static bool open_tiff(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    state->frame = -1;
    if (!io_tiff_open(&state->file, source->descriptor, "rm", error))
        return false;
    TIFF *tiff = state->file.tiff;
    if (is_camera_raw(source, tiff))
        return io_fail(error, IO_CAMERA_RAW);
    for (;;) {
        if (state->file.ran_out)
            return io_truncated(error);
        bool only_page = source->frame_count == 0 && TIFFLastDirectory(tiff);
        if ((only_page || !is_preview(tiff)) && !add_page(source, tiff, error))
            return false;
        const char *description = source->frames ? description_of(source->frames) : "";
        const char *stack = strstr(description, "\nimages=");
        /* Past the first, an Aperio slide's pages are previews, though not marked as such. */
        if (TIFFLastDirectory(tiff) || strncmp(description, "Aperio", 6) == 0)
            return !stack || strtol(stack + 8, NULL, 10) <= source->frame_count ||
                   io_fail(error, "this ImageJ stack has no page for each of its images; save "
                                  "it as OME-TIFF");
        state->file.cause.message[0] = '\0';
        if (!TIFFReadDirectory(tiff))
            return io_tiff_fail(&state->file, error);
    }
}

/* ---- Decoding ------------------------------------------------------------------------------ */

static bool select_page(io_source *source, int index, sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    TIFF *tiff = state->file.tiff;
    state->frame = state->band_top = -1;
    if (!TIFFSetSubDirectory(tiff, ((const uint64_t *)state->offsets.data)[index]))
        return io_tiff_fail(&state->file, error);
    page found = state->page = read_page(tiff);
    if ((int)found.width != frame->width || sample_of(&found) != frame->sample ||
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
    state->frame = index;
    return true;
}

static bool read_block(decoder *state, uint32_t x, uint32_t y, uint16_t plane, sfu_error *error) {
    TIFF *tiff = state->file.tiff;
    const page *found = &state->page;
    size_t size = state->block_row_size;
    uint32_t block = TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, x, y, 0, plane)
                                       : TIFFComputeStrip(tiff, y, plane);
    uint32_t within = y % found->block_height;
    bool ok = true;
    if (state->access == BY_FILE_ROW) {
        ok = io_read_at(state->file.descriptor, TIFFGetStrileOffset(tiff, block) + within * size,
                        state->block, size, error);
        if (TIFFIsByteSwapped(tiff) && found->bits % 8 == 0)
            io_swap_bytes(state->block, found->bits / 8, size * 8 / found->bits);
        return ok;
    }
    if (state->access == BY_SCANLINE) {
        uint32_t row = state->band_top + 1 == (int)y ? y : y - within;
        while (ok && row <= y)
            ok = TIFFReadScanline(tiff, state->block, row++, 0) >= 0;
    } else if (TIFFGetStrileByteCount(tiff, block) == 0 && TIFFGetStrileOffset(tiff, block) == 0) {
        memset(state->block, 0, size * state->band_rows); /* a sparse file leaves these out */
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
static void unpack(const page *found, const io_frame *frame, const uint8_t *from, uint8_t *to,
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
static bool convert_band(decoder *state, const io_frame *frame, int top, int rows,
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

static bool fill_band(decoder *state, const io_frame *frame, int top, sfu_error *error) {
    const page *found = &state->page;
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
    /* A 10-, 12- or 14-bit grey page comes from an instrument, whose units are kept. */
    size_t pixels = (size_t)rows * frame->width;
    bool inverted = found->photometric == PHOTOMETRIC_MINISWHITE;
    if (!found->palette[0] && found->bits < 16 && io_samples[frame->sample].kind == 'u' &&
        (found->bits < 8 || inverted || found->photometric != PHOTOMETRIC_MINISBLACK))
        io_samples_stretch(frame->sample, state->band, pixels * frame->channels,
                           (1U << found->bits) - 1);
    if (inverted && io_samples[frame->sample].kind == 'u')
        io_samples_invert(frame->sample, state->band, pixels, frame->channels, 1);
    return true;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    state->file.cause.message[0] = '\0';
    if (state->frame != index && !select_page(source, index, error))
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

static void close_tiff(io_source *source) {
    decoder *state = source->state;
    io_tiff_close(&state->file);
    io_blob_free(&state->offsets);
    free(state->band);
    free(state->block);
}

const io_decoder io_tiff_decoder = {.extension = "tif",
                                    .state_size = sizeof(decoder),
                                    .recognise = io_is_tiff,
                                    .open = open_tiff,
                                    .read_rows = read_rows,
                                    .close = close_tiff};
