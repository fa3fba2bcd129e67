/* What phones and cameras put in a JPEG file beside the picture: depth maps, mattes, gain maps,
 * other views and clips. They lie after its end, listed by an MPF index (CIPA DC-007) or by a
 * container directory in the XMP; or in the XMP itself, as base64. */
#ifndef IO_CODECS_JPEG_EXTRAS_H
#define IO_CODECS_JPEG_EXTRAS_H

#include "imageio/codec.h"
#include "imageio/xmp.h"

#define JPEG_MPF_PREFIX "MPF\0"
#define JPEG_ISO_GAIN_PREFIX "urn:iso:std:iso:ts:21496:-1\0"

/* The segments before one picture's first scan. Any may be empty. */
typedef struct jpeg_header {
    io_xmp xmp, extended_xmp;
    io_blob mpf; /* without its prefix */
    uint64_t mpf_offset;
    io_blob iso_gain; /* the whole ISO 21496-1 segment, which describes a gain map */
    io_blob icc;      /* the whole segment, if the profile has only one */
    uint64_t end;
} jpeg_header;

/* Reads the header of the picture that starts at `offset`. Damage ends it, and is for libjpeg to
 * report. Free it whatever the result. */
bool io_jpeg_read_header(io_source *source, uint64_t offset, jpeg_header *header, sfu_error *error);
void io_jpeg_header_free(jpeg_header *header);

/* The offset after the end of the picture whose header ends at `offset`, or the file's size. */
uint64_t io_jpeg_find_end(const io_source *source, uint64_t offset);

/* A JPEG or PNG file within the file. */
typedef struct jpeg_part {
    uint64_t offset, size;
    io_blob base64; /* in place of those */
} jpeg_part;

typedef struct jpeg_extras {
    unsigned found; /* the io_extra of all that the file holds */
    jpeg_part depth, matte, gain_map;
    sfu_depth_kind depth_kind;
    double near, far;         /* for SFU_DEPTH_DISTANCE: what black and white stand for */
    jpeg_header gain_header;  /* the gain map's own */
    io_blob iso_gain_version; /* the main picture's ISO 21496-1 segment */
} jpeg_extras;

/* Fills in `extras` and the source's `loadable`. Free them whatever the result. */
bool io_jpeg_find_extras(io_source *source, jpeg_extras *extras, sfu_error *error);
void io_jpeg_extras_free(jpeg_extras *extras);

/* A decoder's `read_extra`. */
bool io_jpeg_read_extra(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                        sfu_error *error);

/* Those of a source that the JPEG decoder has opened. */
const jpeg_extras *io_jpeg_extras_of(const io_source *source);

/* ---- Writing a gain map -------------------------------------------------------------------- */

/* Appends a JPEG file of the sink's gain map, with the description that the source's had. */
bool io_jpeg_encode_gain_map(const io_sink *sink, io_blob *file, sfu_error *error);

/* Appends `xmp` with the properties that announce a gain map of `size` bytes. */
bool io_jpeg_announce_gain_map(const io_sink *sink, io_blob xmp, size_t size, io_blob *packet,
                               sfu_error *error);

/* The content of an MPF segment that starts at `offset`, for a picture and a gain map after it. */
typedef struct jpeg_index {
    uint8_t bytes[86];
} jpeg_index;

jpeg_index io_jpeg_make_index(uint64_t offset, uint64_t picture_size, uint64_t gain_map_size);

#endif
