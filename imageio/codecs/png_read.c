/* libpng knows no animation, so each frame of an APNG is handed to it as a PNG of its own. */
#include "imageio/codecs/png_chunks.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"

enum { LARGEST_PALETTE = 3 * 256, HEADER_DATA = SIGNATURE_SIZE + CHUNK_HEAD };

typedef struct decoder {
    const io_source *source;
    png_structp png;
    png_infop info;
    uint64_t offset;
    io_blob made;        /* the PNG that libpng reads, if not the file */
    uint8_t *canvas;     /* the whole frame, if interlaced or animated */
    uint8_t *pixels;     /* of a patch */
    uint8_t *restored;   /* the canvas before the last patch */
    io_blob patches;     /* png_patch items */
    int drawn;           /* how many of them are on the canvas */
    io_blob preamble;    /* the IHDR, PLTE and tRNS chunks, which each patch needs */
    uint64_t first_data; /* the offset of the first IDAT chunk */
} decoder;

typedef struct chunk {
    uint64_t offset, end;
    size_t size;
    char type[5];
} chunk;

void io_png_error(png_structp png, png_const_charp cause) {
    io_set_error(png_get_error_ptr(png), "PNG error: %s", cause);
    png_longjmp(png, 1);
}

void io_png_warning(png_structp png, png_const_charp cause) {
    (void)png, (void)cause;
}

static bool find_chunk(const io_source *source, uint64_t offset, chunk *found, sfu_error *error) {
    uint8_t head[CHUNK_HEAD];
    if (!io_read_at(source->descriptor, offset, head, sizeof head, error))
        return false;
    *found = (chunk){.offset = offset, .size = io_get_number(head, 4, true)};
    found->end = offset + CHUNK_HEAD + found->size + CHUNK_TAIL;
    memcpy(found->type, head + 4, 4);
    return found->end <= source->size || io_truncated(error);
}

static bool append_range(const io_source *source, uint64_t from, uint64_t to, io_blob *blob,
                         sfu_error *error) {
    size_t size = (size_t)(to - from);
    return io_blob_append(blob, NULL, size, error) &&
           io_read_at(source->descriptor, from, blob->data + blob->size - size, size, error);
}

/* ---- libpng -------------------------------------------------------------------------------- */

static void supply(png_structp png, png_bytep data, size_t size) {
    decoder *state = png_get_io_ptr(png);
    if (!state->made.data) {
        if (!io_read_at(state->source->descriptor, state->offset, data, size,
                        png_get_error_ptr(png)))
            png_longjmp(png, 1);
    } else if (state->offset + size <= state->made.size) {
        memcpy(data, state->made.data + state->offset, size);
    } else {
        png_error(png, "a frame ends early");
    }
    state->offset += size;
}

/* Asks for 8 or 16 bits a sample, with colours in place of a palette's indices. */
static bool read_header(decoder *state, sfu_error *error) {
    png_destroy_read_struct(&state->png, &state->info, NULL);
    state->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, io_png_error, io_png_warning);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return io_no_memory(error);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    state->offset = 0;
    png_set_read_fn(state->png, state, supply);
    png_set_user_limits(state->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_option(state->png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_keep_unknown_chunks(state->png, PNG_HANDLE_CHUNK_NEVER,
                                (png_const_bytep) "tEXt\0zTXt\0iTXt\0sPLT", 4);
    if (state->made.data) /* zlib's own checksum still guards the pixels */
        png_set_crc_action(state->png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_info(state->png, state->info);
    if (png_get_image_width(state->png, state->info) > SFU_MAX_SIDE)
        return true; /* to be refused, before libpng allocates a row */
    png_set_expand(state->png);
    if (state->source->animated)
        png_set_add_alpha(state->png, 0xffff, PNG_FILLER_AFTER);
    if (!IO_BIG_ENDIAN)
        png_set_swap(state->png);
    png_set_interlace_handling(state->png);
    png_read_update_info(state->png, state->info);
    return true;
}

static bool is_interlaced(const decoder *state) {
    return png_get_interlace_type(state->png, state->info) != PNG_INTERLACE_NONE;
}

static bool decode(decoder *state, uint8_t *rows, size_t row_size, int count, sfu_error *error) {
    if (png_get_rowbytes(state->png, state->info) != row_size)
        return io_changed(error);
    png_set_error_fn(state->png, error, io_png_error, io_png_warning);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    for (int pass = is_interlaced(state) ? PNG_INTERLACE_ADAM7_PASSES : 1; pass > 0; pass--)
        for (int y = 0; y < count; y++)
            png_read_row(state->png, rows + y * row_size, NULL);
    return true;
}

/* ---- Chunks -------------------------------------------------------------------------------- */

static bool add_patch(io_source *source, const uint8_t *control, uint64_t offset,
                      sfu_error *error) {
    decoder *state = source->state;
    io_frame first = source->frames[0];
    uint64_t width = io_get_number(control + 4, 4, true), x = io_get_number(control + 12, 4, true);
    uint64_t height = io_get_number(control + 8, 4, true), y = io_get_number(control + 16, 4, true);
    if (x + width > (uint64_t)first.width || y + height > (uint64_t)first.height)
        return io_fail(error, "damaged APNG: a frame lies outside the picture");
    io_frame *frame = state->patches.size == 0 ? source->frames
                                               : io_add_frame(source, first.width, first.height,
                                                              first.channels, first.sample, error);
    if (!frame)
        return false;
    double divisor = (double)io_get_number(control + 22, 2, true);
    frame->delay = 1000 * (double)io_get_number(control + 20, 2, true) / (divisor ? divisor : 100);
    frame->alpha = first.alpha;
    png_patch patch = {{(int)x, (int)y, (int)width, (int)height}, control[24], control[25], offset};
    return io_blob_append(&state->patches, &patch, sizeof patch, error);
}

static bool take_chunk(io_source *source, const chunk *found, io_blob whole, sfu_error *error) {
    decoder *state = source->state;
    io_metadata *metadata = &source->frames->metadata;
    const uint8_t *data = whole.data + CHUNK_HEAD;
    if (strcmp(found->type, "acTL") == 0 && found->size >= 8)
        source->loops = (int)(io_get_number(data + 4, 4, true) & INT32_MAX);
    if (strcmp(found->type, "fcTL") == 0 && found->size >= FRAME_CONTROL_SIZE && source->animated)
        return add_patch(source, data, found->end, error);
    if (strstr("IHDR PLTE tRNS", found->type))
        return found->size > LARGEST_PALETTE || found->offset > state->first_data ||
               io_blob_append(&state->preamble, whole.data, whole.size, error);
    if (io_png_is_colour_chunk(found->type))
        return io_blob_append(&metadata->colour_chunks, whole.data, whole.size, error);
    if (strcmp(found->type, "eXIf") == 0)
        return io_read_exif(source->frames, data, found->size, error);
    return !strstr("tEXt zTXt iTXt", found->type) || io_png_read_text(source, whole, error);
}

/* Goes to the last chunk, so that a truncated file is refused before any work. */
static bool read_chunks(io_source *source, sfu_error *error) {
    static const char wanted[] =
        "IHDR PLTE tRNS acTL fcTL eXIf gAMA cHRM sRGB cICP mDCV cLLI tEXt zTXt iTXt";
    bool ok = true;
    for (chunk found = {.end = SIGNATURE_SIZE}; ok && strcmp(found.type, "IEND") != 0;) {
        if (!find_chunk(source, found.end, &found, error))
            return false;
        if (strspn(found.type, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz") != 4)
            return io_fail(error, "the PNG file is damaged");
        if (strcmp(found.type, "gdAT") == 0)
            source->frames->extras |= IO_EXTRA_GAIN_MAP;
        if (strcmp(found.type, "mkBT") == 0) /* of Adobe Fireworks */
            source->frames->extras |= IO_EXTRA_LAYERS;
        if (!strstr(wanted, found.type))
            continue;
        io_blob whole = {0};
        ok = append_range(source, found.offset, found.end, &whole, error) &&
             take_chunk(source, &found, whole, error);
        io_blob_free(&whole);
    }
    source->frames->space = io_png_space(&source->frames->metadata);
    for (int i = 1; i < source->frame_count; i++)
        source->frames[i].orientation = source->frames->orientation;
    return ok;
}

static bool open_png(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    state->source = source;
    chunk found = {.end = SIGNATURE_SIZE};
    while (strcmp(found.type, "IDAT") != 0 && find_chunk(source, found.end, &found, NULL))
        source->animated |= strcmp(found.type, "acTL") == 0;
    state->first_data = found.offset;
    if (!read_header(state, error))
        return false;
    png_structp png = state->png;
    io_frame *frame =
        io_add_frame(source, png_get_image_width(png, state->info),
                     png_get_image_height(png, state->info), png_get_channels(png, state->info),
                     png_get_bit_depth(png, state->info) == 16 ? IO_U16 : IO_U8, error);
    if (!frame)
        return false;
    frame->alpha = io_usual_alpha(frame->channels);
    source->decoded_whole |= source->animated || is_interlaced(state);
    png_uint_32 x, y, size;
    int unit, method;
    if (png_get_pHYs(png, state->info, &x, &y, &unit) && x > 0 && y > 0)
        frame->metadata.resolution = unit == PNG_RESOLUTION_METER
                                         ? (io_resolution){x / 100.0, y / 100.0, IO_UNIT_CM}
                                         : (io_resolution){x, y, IO_UNIT_NONE};
    png_charp name;
    png_bytep profile;
    if (png_get_iCCP(png, state->info, &name, &method, &profile, &size) &&
        !io_blob_append(&frame->metadata.icc, profile, size, error))
        return false;
    return read_chunks(source, error);
}

/* ---- Frames -------------------------------------------------------------------------------- */

/* The file's first chunks with the patch's size, then the patch's data as IDAT chunks. */
static bool make_png(decoder *state, const png_patch *patch, sfu_error *error) {
    const io_source *source = state->source;
    state->made.size = 0;
    if (!append_range(source, 0, SIGNATURE_SIZE, &state->made, error) ||
        !io_blob_append(&state->made, state->preamble.data, state->preamble.size, error))
        return false;
    io_put_number(state->made.data + HEADER_DATA, 4, true, (uint64_t)patch->rect.width);
    io_put_number(state->made.data + HEADER_DATA + 4, 4, true, (uint64_t)patch->rect.height);
    for (chunk found = {.end = patch->offset}; find_chunk(source, found.end, &found, error);) {
        if (strcmp(found.type, "fcTL") == 0 || strcmp(found.type, "IEND") == 0)
            return true;
        size_t serial = strcmp(found.type, "fdAT") == 0 && found.size >= 4 ? 4 : 0;
        uint8_t head[CHUNK_HEAD] = {0, 0, 0, 0, 'I', 'D', 'A', 'T'};
        io_put_number(head, 4, true, found.size - serial);
        if ((serial || strcmp(found.type, "IDAT") == 0) &&
            !(io_blob_append(&state->made, head, sizeof head, error) &&
              append_range(source, found.offset + CHUNK_HEAD + serial, found.end, &state->made,
                           error)))
            break;
    }
    return false;
}

static bool draw_next_patch(decoder *state, sfu_error *error) {
    const io_frame *frame = state->source->frames;
    const png_patch *patch = (const png_patch *)state->patches.data + state->drawn;
    size_t size = io_frame_size(frame);
    if (state->drawn == 0) {
        memset(state->canvas, 0, size);
    } else if (patch[-1].dispose == DISPOSE_RESTORE) {
        memcpy(state->canvas, state->restored, size);
    } else if (patch[-1].dispose == DISPOSE_CLEAR) {
        png_patch clear = {.rect = patch[-1].rect};
        io_png_draw(frame, &clear, memset(state->pixels, 0, size), state->canvas);
    }
    if (patch->dispose == DISPOSE_RESTORE)
        memcpy(state->restored, state->canvas, size);
    if (!make_png(state, patch, error) || !read_header(state, error) ||
        !decode(state, state->pixels, patch->rect.width * io_pixel_size(frame), patch->rect.height,
                error))
        return false;
    io_png_draw(frame, patch, state->pixels, state->canvas);
    state->drawn++;
    return true;
}

static bool start(io_source *source, int index, sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = source->frames;
    size_t size = io_frame_size(frame);
    bool patched = state->patches.size > 0;
    if (!state->canvas && (patched || is_interlaced(state))) {
        state->canvas = malloc(patched ? 3 * size : size);
        if (!state->canvas)
            return io_no_memory(error);
    }
    if (!patched)
        return read_header(state, error) &&
               (!state->canvas ||
                decode(state, state->canvas, io_row_size(frame), frame->height, error));
    state->pixels = state->canvas + size;
    state->restored = state->pixels + size;
    if (state->drawn > index + 1)
        state->drawn = 0;
    while (state->drawn <= index)
        if (!draw_next_patch(state, error))
            return false;
    return true;
}

static bool read_rows(io_source *source, int frame, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    size_t row_size = io_row_size(&source->frames[frame]);
    if (!state->canvas)
        return decode(state, rows, row_size, count, error);
    memcpy(rows, state->canvas + y * row_size, count * row_size);
    return true;
}

static void close_png(io_source *source) {
    decoder *state = source->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
    io_blob_free(&state->made);
    io_blob_free(&state->patches);
    io_blob_free(&state->preamble);
    free(state->canvas);
}

static bool recognise(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "\x89PNG");
}

const io_decoder io_png_decoder = {.extension = "png",
                                   .state_size = sizeof(decoder),
                                   .recognise = recognise,
                                   .open = open_png,
                                   .start = start,
                                   .read_rows = read_rows,
                                   .close = close_png};
