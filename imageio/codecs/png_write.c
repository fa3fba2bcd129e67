/* libpng encodes each frame as a PNG of its own, whose chunks are passed on here: those of later
 * frames as an APNG's frame data. */
#include "imageio/codecs/png_chunks.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "imageio/metadata.h"

/* Below zlib's usual 6, since deflating a photo takes longer than filtering it. */
enum { COMPRESSION_LEVEL = 3, DATA_CHUNK_SIZE = 1 << 16 };

typedef struct encoder {
    png_structp png;
    png_infop info;
    io_blob pending; /* what libpng has given of its current chunk */
    io_blob extra;   /* the chunk being made here */
    uint32_t serial;
} encoder;

/* The data is `prefix_size` bytes of prefix, and then the rest. */
static bool put_chunk(io_sink *sink, const char *type, const void *prefix, size_t prefix_size,
                      io_blob rest, sfu_error *error) {
    io_blob *chunk = &((encoder *)sink->state)->extra;
    uint8_t number[4];
    io_put_number(number, 4, true, prefix_size + rest.size);
    chunk->size = 0;
    if (!io_blob_append(chunk, number, 4, error) || !io_blob_append(chunk, type, 4, error) ||
        !io_blob_append(chunk, prefix, prefix_size, error) ||
        !io_blob_append(chunk, rest.data, rest.size, error))
        return false;
    io_put_number(number, 4, true, crc32_z(0, chunk->data + 4, chunk->size - 4));
    return io_blob_append(chunk, number, 4, error) &&
           io_append(sink, chunk->data, chunk->size, error);
}

static bool pass_on(io_sink *sink, const uint8_t *data, size_t size, sfu_error *error) {
    encoder *state = sink->state;
    if (sink->index == 0)
        return io_append(sink, data, size, error);
    io_blob *chunk = &state->pending;
    if (!io_blob_append(chunk, data, size, error))
        return false;
    if ((png_get_io_state(state->png) & PNG_IO_MASK_LOC) != PNG_IO_CHUNK_CRC)
        return true;
    io_blob pixels = {chunk->data + CHUNK_HEAD, chunk->size - CHUNK_HEAD - CHUNK_TAIL};
    chunk->size = 0;
    if (memcmp(chunk->data + 4, "IDAT", 4) != 0)
        return true;
    uint8_t serial[4];
    io_put_number(serial, 4, true, state->serial++);
    return put_chunk(sink, "fdAT", serial, sizeof serial, pixels, error);
}

static void receive(png_structp png, png_bytep data, size_t size) {
    if (!pass_on(png_get_io_ptr(png), data, size, png_get_error_ptr(png)))
        png_longjmp(png, 1);
}

static void never_flush(png_structp png) {
    (void)png;
}

static void write_header(io_sink *sink, png_structp png, png_infop info) {
    const io_frame *frame = &sink->frame;
    png_set_write_fn(png, sink, receive, never_flush);
    png_set_user_limits(png, SFU_MAX_SIDE, SFU_MAX_SIDE);
    png_set_benign_errors(png, 1); /* a profile that libpng dislikes must not stop the picture */
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_compression_buffer_size(png, DATA_CHUNK_SIZE);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB | PNG_FILTER_UP);
    png_set_IHDR(png, info, (png_uint_32)frame->width, (png_uint_32)frame->height,
                 frame->sample == IO_U16 ? 16 : 8,
                 (io_frame_colours(frame) == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                     (frame->alpha ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (frame->metadata.icc.size > 0)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, frame->metadata.icc.data,
                     (png_uint_32)frame->metadata.icc.size);
    /* Whoever gave --nodata knows the value, and did not ask for transparency. */
    if (frame->missing.has_value && !frame->missing.is_given) {
        png_uint_16 mark = (png_uint_16)frame->missing.value;
        png_set_tRNS(png, info, NULL, 0, &(png_color_16){0, mark, mark, mark, mark});
    }
    io_resolution resolution = frame->metadata.resolution;
    double factor = resolution.unit == IO_UNIT_INCH ? 1 / 0.0254
                    : resolution.unit == IO_UNIT_CM ? 100
                                                    : 1;
    double x = round(resolution.x * factor), y = round(resolution.y * factor);
    if (fmin(x, y) >= 1 && fmax(x, y) <= PNG_UINT_31_MAX)
        png_set_pHYs(png, info, (png_uint_32)x, (png_uint_32)y, resolution.unit != IO_UNIT_NONE);
    if (sink->index > 0)
        png_set_sig_bytes(png, SIGNATURE_SIZE);
    png_write_info(png, info);
    if (!IO_BIG_ENDIAN)
        png_set_swap(png);
}

static bool write_colour_chunks(io_sink *sink, sfu_error *error) {
    enum { RGB = 0, FULL_RANGE = 1 };
    const io_metadata *metadata = &sink->frame.metadata;
    io_code_points codes;
    if (metadata->colour_chunks.size > 0 || !io_png_can_state(&sink->frame.space))
        return io_append(sink, metadata->colour_chunks.data, metadata->colour_chunks.size, error);
    io_space_code_points(&sink->frame.space, &codes);
    uint8_t data[] = {(uint8_t)codes.primaries, (uint8_t)codes.transfer, RGB, FULL_RANGE};
    return put_chunk(sink, "cICP", data, sizeof data, (io_blob){0}, error);
}

static bool write_metadata(io_sink *sink, sfu_error *error) {
    static const char xmp_prefix[] = PNG_XMP_KEYWORD "\0\0\0\0";
    const io_metadata *metadata = &sink->frame.metadata;
    uint8_t animation[8];
    io_put_number(animation, 4, true, (uint64_t)sink->frame_count);
    io_put_number(animation + 4, 4, true, (uint64_t)sink->loops);
    io_blob exif = {0};
    bool ok = write_colour_chunks(sink, error) &&
              io_append(sink, metadata->own.data, metadata->own.size, error) &&
              io_write_exif(&sink->frame, "", 0, &exif, error) &&
              (exif.size == 0 || put_chunk(sink, "eXIf", "", 0, exif, error)) &&
              (metadata->xmp.size == 0 ||
               put_chunk(sink, "iTXt", xmp_prefix, sizeof xmp_prefix, metadata->xmp, error)) &&
              (!sink->animated ||
               put_chunk(sink, "acTL", animation, sizeof animation, (io_blob){0}, error));
    io_blob_free(&exif);
    return ok;
}

static bool write_frame_control(io_sink *sink, sfu_error *error) {
    /* The delay is a fraction of 16-bit numbers. This divisor is exact for 24, 25, 30 and 60 frames
     * a second, and for whole milliseconds. */
    double seconds = sink->frame.delay / 1000;
    unsigned divisor = seconds < 10 ? 6000 : seconds < 650 ? 100 : 1;
    uint8_t control[FRAME_CONTROL_SIZE] = {0};
    io_put_number(control, 4, true, ((encoder *)sink->state)->serial++);
    io_put_number(control + 4, 4, true, (uint64_t)sink->frame.width);
    io_put_number(control + 8, 4, true, (uint64_t)sink->frame.height);
    io_put_number(control + 20, 2, true, (uint64_t)fmin(round(seconds * divisor), UINT16_MAX));
    io_put_number(control + 22, 2, true, divisor);
    return put_chunk(sink, "fcTL", control, sizeof control, (io_blob){0}, error);
}

static bool begin(io_sink *sink, sfu_error *error) {
    encoder *state = sink->state;
    png_destroy_write_struct(&state->png, &state->info);
    state->png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, error, io_png_error, io_png_warning);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return io_no_memory(error);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    write_header(sink, state->png, state->info);
    return (sink->index > 0 || write_metadata(sink, error)) &&
           (!sink->animated || write_frame_control(sink, error));
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    (void)y;
    encoder *state = sink->state;
    png_set_error_fn(state->png, error, io_png_error, io_png_warning);
    if (setjmp(png_jmpbuf(state->png)))
        return false;
    for (int i = 0; i < count; i++)
        png_write_row(state->png, rows + i * io_row_size(&sink->frame));
    return true;
}

static bool finish(io_sink *sink, sfu_error *error) {
    return put_chunk(sink, "IEND", "", 0, (io_blob){0}, error);
}

static void close_png(io_sink *sink) {
    encoder *state = sink->state;
    png_destroy_write_struct(&state->png, &state->info);
    io_blob_free(&state->pending);
    io_blob_free(&state->extra);
}

const io_encoder io_png_encoder = {.name = "PNG",
                                   .extensions = {"png", "apng"},
                                   .samples = IO_8_AND_16,
                                   .holds = IO_GREY | IO_NODATA | IO_STRAIGHT | IO_PROFILE |
                                            IO_ANIMATION | IO_MOSTLY_STILL,
                                   .state_size = sizeof(encoder),
                                   .decoder = &io_png_decoder,
                                   .can_state = io_png_can_state,
                                   .begin = begin,
                                   .write_rows = write_rows,
                                   .finish = finish,
                                   .close = close_png};
