/* Decodes the rows of one TIFF page at a time. */
#ifndef IO_CODECS_TIFF_ROWS_H
#define IO_CODECS_TIFF_ROWS_H

#include "imageio/codecs/tiff_file.h"

typedef struct tiff_page {
    uint16_t bits, samples, format, photometric, compression, planes;
    uint32_t width, height, block_width, block_height;
    uint16_t *palette[3]; /* NULL unless the samples are to become its colours */
} tiff_page;

/* Where a frame's samples lie. */
typedef struct tiff_place {
    uint64_t directory;
    uint64_t shift;     /* of its strips, in a stack that has only its first page's directory */
    bool keeps_indices; /* any palette is left unapplied */
} tiff_place;

/* Start it zeroed, and open its file. */
typedef struct tiff_rows {
    tiff_file file;
    tiff_place place; /* its directory is 0 while no page is selected */
    tiff_page page;
    enum { BY_BLOCK, BY_SCANLINE, BY_FILE_ROW } access;
    int band_rows, band_top; /* the top is -1 while the band holds nothing */
    size_t block_row_size;
    uint8_t *band, *block;
} tiff_rows;

/* Describes libtiff's current directory. */
tiff_page io_tiff_page(TIFF *tiff, bool keeps_indices);

/* IO_SAMPLE_COUNT if the type is not supported. */
io_sample io_tiff_sample(const tiff_page *page);

/* Brings decoded pixels to their type's range and to black as 0, where the page needs that. */
void io_tiff_normalise(const tiff_page *page, const io_frame *frame, void *pixels, size_t count);

/* Whether a sparse file leaves the tile or strip out. */
bool io_tiff_block_is_absent(TIFF *tiff, uint32_t block);

/* An absent block holds the frame's nodata value, or 0 if it has none, as in GDAL. */
bool io_tiff_read_rows(tiff_rows *state, tiff_place place, const io_frame *frame, int y, int count,
                       uint8_t *rows, sfu_error *error);

void io_tiff_rows_close(tiff_rows *state);

#endif
