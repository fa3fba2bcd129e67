#include "imageio/codecs/tiff_file.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/codecs/tiff_colour_table.h"
#include "imageio/metadata.h"

enum { STRIP_BYTES = 256 << 10, TILE_SIDE = 256, HEADER_ROOM = 16 };

typedef struct encoder {
    tiff_file file;
    int band_rows;
    uint8_t *band; /* one strip, or one row of tiles; libtiff changes it as it encodes */
    uint8_t *tile;
    uint64_t next_strip, strips_end; /* room that is set aside for the strips of all pages */
    bool sparse;                     /* blocks that hold only `nodata` are left out */
    uint64_t nodata;                 /* a sample, as it is stored */
    bool has_odd_table;              /* some page has a colour table that libtiff cannot write */
} encoder;

/* As the source was stored, except that nothing is lost again. Other pictures are not compressed,
 * which is quickest, and which every program reads. */
static tiff_storage choose_storage(const io_sink *sink) {
    tiff_storage storage = {.compression = COMPRESSION_NONE, .rgb = sink->frame.channels == 4};
    if (sink->same_format)
        storage = *tiff_storage_of(&sink->source->frames[sink->index]);
    if (storage.compression != COMPRESSION_NONE && storage.compression != COMPRESSION_LZW &&
        storage.compression != COMPRESSION_ZSTD)
        storage.compression = COMPRESSION_ADOBE_DEFLATE;
    storage.tiled &= io_min(sink->frame.width, sink->frame.height) > TILE_SIDE;
    return storage;
}

/* A classic TIFF ends at 4 GiB, and LZW can make noise half as large again. */
static bool needs_big_tiff(const io_sink *sink) {
    double bytes = (double)io_frame_size(&sink->frame);
    for (int i = 1; i < sink->frame_count; i++) {
        const io_frame *frame = &sink->source->frames[i];
        io_sample sample =
            frame->sample == sink->source->frames->sample ? sink->frame.sample : IO_F64;
        bytes += (double)frame->width * frame->height * frame->channels *
                     (double)io_samples[sample].size +
                 4096;
    }
    tiff_storage storage = choose_storage(sink);
    return bytes * (storage.tiled || storage.compression != COMPRESSION_NONE ? 1.6 : 1) > 4.2e9;
}

static bool pages_are_alike(const io_sink *sink) {
    for (int i = 1; i < sink->frame_count; i++)
        if (io_frame_size(&sink->source->frames[i]) != io_frame_size(sink->source->frames))
            return false;
    return true;
}

static bool open_file(io_sink *sink, sfu_error *error) {
    /* ImageJ's data is opaque bytes, in the byte order of its file, which its first one shows. */
    const io_tag *imagej = io_find_tag(&sink->frame.metadata, IO_MAIN_TAGS, IO_TAG_IMAGEJ_DATA);
    char mode[] = {'w', imagej && imagej->value.data[0] == 'I' ? 'b' : 'l',
                   needs_big_tiff(sink) ? '8' : '\0', '\0'};
    encoder *state = sink->state;
    if (!io_tiff_open(&state->file, sink->descriptor, mode, error))
        return false;
    /* ImageJ reads only a stack's first directory, as tifffile may, and takes the other pages to
     * follow the first without a gap. libtiff would put a directory after each. */
    const io_tag *description =
        io_find_tag(&sink->frame.metadata, IO_MAIN_TAGS, IO_TAG_DESCRIPTION);
    io_blob text = description ? description->value : (io_blob){0};
    tiff_storage storage = choose_storage(sink);
    if (!(IO_STARTS(text.data, text.size, "ImageJ=") ||
          IO_STARTS(text.data, text.size, "{\"shape\"")) ||
        sink->frame_count == 1 || storage.compression != COMPRESSION_NONE || storage.tiled ||
        !pages_are_alike(sink))
        return true;
    state->next_strip = HEADER_ROOM;
    state->strips_end = HEADER_ROOM + (uint64_t)io_frame_size(&sink->frame) * sink->frame_count;
    return io_write_at(sink->descriptor, state->strips_end, "", 1, error);
}

/* With `rgb`, bands start with red, green and blue, so that viewers can show them. */
static bool set_channels(TIFF *tiff, const io_frame *frame, bool rgb, sfu_error *error) {
    int own = frame->model == IO_MODEL_CMYK                                               ? 4
              : (frame->model == IO_MODEL_PICTURE || rgb) && io_frame_colours(frame) >= 3 ? 3
                                                                                          : 1;
    char kind = io_samples[frame->sample].kind;
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, frame->channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)io_samples[frame->sample].size * 8);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 kind == 'f'   ? SAMPLEFORMAT_IEEEFP
                 : kind == 'i' ? SAMPLEFORMAT_INT
                               : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 own == 4   ? PHOTOMETRIC_SEPARATED
                 : own == 3 ? PHOTOMETRIC_RGB
                            : PHOTOMETRIC_MINISBLACK);
    int extras = frame->channels - own;
    if (extras == 0)
        return true;
    uint16_t *kinds = calloc((size_t)extras, sizeof *kinds);
    if (!kinds)
        return io_no_memory(error);
    if (frame->alpha)
        kinds[extras - 1] =
            frame->alpha == SFU_ALPHA_STRAIGHT ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_ASSOCALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, extras, kinds);
    free(kinds);
    return true;
}

static void set_compression(TIFF *tiff, const io_frame *frame, int compression) {
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
    if (compression == COMPRESSION_ADOBE_DEFLATE)
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 2);
    if (compression == COMPRESSION_ZSTD)
        TIFFSetField(tiff, TIFFTAG_ZSTD_LEVEL, 3);
    if (compression != COMPRESSION_NONE && (frame->sample == IO_U8 || frame->sample == IO_U16))
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    if (sink->index == 0 && !open_file(sink, error))
        return false;
    TIFF *tiff = state->file.tiff;
    tiff_storage storage = choose_storage(sink);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, frame->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, frame->height);
    if (!set_channels(tiff, frame, storage.rgb, error))
        return false;
    set_compression(tiff, frame, storage.compression);
    io_blob table =
        sink->same_format ? tiff_colour_table_of(&sink->source->frames[sink->index]) : (io_blob){0};
    if (table.size > 0 && frame->channels == 1)
        state->has_odd_table |=
            io_tiff_set_colour_table(tiff, table, (int)io_samples[frame->sample].size * 8,
                                     storage.palette && io_samples[frame->sample].kind == 'u');
    double nodata = frame->missing.has_value ? frame->missing.value : 0;
    io_samples_store(frame->sample, &nodata, &state->nodata, 1);
    state->sparse = storage.sparse && state->strips_end == 0;
    if (storage.tiled) {
        state->band_rows = TILE_SIDE;
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE_SIDE);
        TIFFSetField(tiff, TIFFTAG_TILELENGTH, TILE_SIDE);
    } else {
        state->band_rows = io_rows_within(STRIP_BYTES, io_row_size(frame), frame->height);
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, state->band_rows);
    }
    size_t band_size = state->band_rows * io_row_size(frame);
    free(state->band);
    state->band = malloc(band_size + (storage.tiled ? (size_t)TIFFTileSize(tiff) : 0));
    if (!state->band)
        return io_no_memory(error);
    state->tile = storage.tiled ? state->band + band_size : NULL;
    return io_tiff_set_metadata(&state->file, sink, error);
}

static bool write_strip(encoder *state, uint32_t strip, size_t size) {
    if (state->next_strip + size <= state->strips_end) {
        state->file.feigned_end = state->next_strip;
        state->next_strip += size;
    }
    bool ok = TIFFWriteEncodedStrip(state->file.tiff, strip, state->band, (tmsize_t)size) >= 0;
    state->file.feigned_end = 0;
    return ok;
}

/* Whether the part of the band from `x` on can be left out. A page keeps its first block, since
 * not every program reads one without any. */
static bool is_absent(const encoder *state, const io_frame *frame, int x, int top, int width,
                      int rows) {
    size_t size = io_samples[frame->sample].size, bytes = width * io_pixel_size(frame);
    bool absent = state->sparse && (x > 0 || top > 0);
    for (int y = 0; absent && y < rows; y++) {
        const uint8_t *row = state->band + y * io_row_size(frame) + x * io_pixel_size(frame);
        absent =
            memcmp(row, &state->nodata, size) == 0 && memcmp(row, row + size, bytes - size) == 0;
    }
    return absent;
}

static bool write_band(encoder *state, const io_frame *frame, int top, int rows) {
    TIFF *tiff = state->file.tiff;
    size_t pixel = io_pixel_size(frame), row_size = io_row_size(frame);
    if (!state->tile)
        return is_absent(state, frame, 0, top, frame->width, rows) ||
               write_strip(state, (uint32_t)(top / state->band_rows), rows * row_size);
    for (int x = 0; x < frame->width; x += TILE_SIDE) {
        if (is_absent(state, frame, x, top, io_min(TILE_SIDE, frame->width - x), rows))
            continue;
        memset(state->tile, 0, pixel * TILE_SIDE * TILE_SIDE);
        io_copy_strided(state->tile, TILE_SIDE * pixel, state->band + x * pixel, row_size, rows,
                        io_min(TILE_SIDE, frame->width - x) * pixel);
        if (TIFFWriteTile(tiff, state->tile, (uint32_t)x, (uint32_t)top, 0, 0) < 0)
            return false;
    }
    return true;
}

/* A page of one bit a pixel, after its picture, as GDAL writes it. */
static bool write_mask(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    TIFF *tiff = state->file.tiff;
    const io_frame *frame = &sink->frame;
    size_t row_size = ((size_t)frame->width + 7) / 8;
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_MASK);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, frame->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, frame->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MASK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, state->band_rows);
    for (int top = 0; top < frame->height; top += state->band_rows) {
        size_t size = io_min(state->band_rows, frame->height - top) * row_size;
        if (!io_read_at(sink->mask_file, (uint64_t)top * row_size, state->band, size, error))
            return false;
        if (TIFFWriteEncodedStrip(tiff, (uint32_t)(top / state->band_rows), state->band,
                                  (tmsize_t)size) < 0)
            return io_tiff_fail(&state->file, error);
    }
    return TIFFWriteDirectory(tiff) || io_tiff_fail(&state->file, error);
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    encoder *state = sink->state;
    const io_frame *frame = &sink->frame;
    size_t row_size = io_row_size(frame);
    for (int end = y + count; y < end; y++, rows += row_size) {
        int held = y % state->band_rows + 1;
        bool last = y + 1 == frame->height;
        memcpy(state->band + (held - 1) * row_size, rows, row_size);
        if (((held == state->band_rows || last) && !write_band(state, frame, y + 1 - held, held)) ||
            (last && !TIFFWriteDirectory(state->file.tiff)))
            return io_tiff_fail(&state->file, error);
    }
    return y < frame->height || !frame->missing.has_mask || write_mask(sink, error);
}

static bool finish(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    return !state->has_odd_table || io_tiff_finish_colour_tables(&state->file, error);
}

static void close_tiff(io_sink *sink) {
    encoder *state = sink->state;
    io_tiff_close(&state->file);
    free(state->band);
}

const io_encoder io_tiff_encoder = {.name = "TIFF",
                                    .extensions = {"tif", "tiff", "btf", "tf8"},
                                    .samples = IO_ANY_SAMPLE & ~IO_BIT(IO_BOOL),
                                    .holds = IO_GREY | IO_STRAIGHT | IO_PREMULTIPLIED | IO_CMYK |
                                             IO_BANDS | IO_NODATA | IO_MASK | IO_PAGES | IO_PROFILE,
                                    .state_size = sizeof(encoder),
                                    .decoder = &io_tiff_decoder,
                                    .begin = begin,
                                    .write_rows = write_rows,
                                    .finish = finish,
                                    .close = close_tiff};
