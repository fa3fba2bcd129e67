/* What PNG's decoder and encoder share. A frame's own metadata is a list of whole chunks. */
#ifndef IO_CODECS_PNG_CHUNKS_H
#define IO_CODECS_PNG_CHUNKS_H

#include <png.h>

#include "imageio/codec.h"

/* A chunk is its length and type, its data, and a checksum. */
enum { CHUNK_HEAD = 8, CHUNK_TAIL = 4, SIGNATURE_SIZE = 8, FRAME_CONTROL_SIZE = 26 };

#define PNG_XMP_KEYWORD "XML:com.adobe.xmp"

/* libpng's handlers. Their error pointer is an sfu_error, and errors jump to png_jmpbuf. */
void io_png_error(png_structp png, png_const_charp cause);
void io_png_warning(png_structp png, png_const_charp cause);

/* The chunks that go into a frame's `colour_chunks`. */
bool io_png_is_colour_chunk(const char *type);

/* What those chunks say; unstated if the ICC profile counts instead. */
io_colour_space io_png_space(const io_metadata *metadata);

/* Whether a cICP chunk is to label this space. */
bool io_png_can_state(const io_colour_space *space);

/* Takes a whole tEXt, zTXt or iTXt chunk into the first frame's metadata, if it is safe to keep. */
bool io_png_read_text(io_source *source, io_blob chunk, sfu_error *error);

/* An APNG's frame: a part of the canvas, and what to do with it. */
typedef struct png_patch {
    sfu_rect rect;
    enum { DISPOSE_NONE, DISPOSE_CLEAR, DISPOSE_RESTORE } dispose;
    bool blend;
    uint64_t offset; /* of the chunk after its frame control */
} png_patch;

/* Draws packed pixels over the canvas, or in its place. Both end in straight alpha. */
void io_png_draw(const io_frame *frame, const png_patch *patch, const uint8_t *pixels,
                 uint8_t *canvas);

#endif
