/* PNG states a colour space in up to four ways. The first of cICP, iCCP, sRGB, and gAMA with cHRM
 * that a file has is the one that counts. */
#include "imageio/codecs/png_chunks.h"

#include <math.h>
#include <string.h>

enum { FIXED_POINT_ONE = 100000 };

bool io_png_is_colour_chunk(const char *type) {
    return strstr("gAMA cHRM sRGB cICP mDCV cLLI", type);
}

/* The data of the first chunk of this type that has `size` bytes, or NULL. */
static const uint8_t *find_data(io_blob chunks, const char *type, size_t size) {
    for (size_t at = 0, length; at < chunks.size; at += CHUNK_HEAD + length + CHUNK_TAIL) {
        length = io_get_number(chunks.data + at, 4, true);
        if (length == size && memcmp(chunks.data + at + 4, type, 4) == 0)
            return chunks.data + at + CHUNK_HEAD;
    }
    return NULL;
}

static double fixed_point(const uint8_t *bytes) {
    return (double)io_get_number(bytes, 4, true) / FIXED_POINT_ONE;
}

static io_xy point_at(const uint8_t *bytes) {
    return (io_xy){fixed_point(bytes), fixed_point(bytes + 4)};
}

static io_colour_space space_from_gamma(const uint8_t *gamma, const uint8_t *points) {
    io_colour_space space = {0};
    if (points)
        io_space_set_primaries(&space, (io_primaries){.white = point_at(points),
                                                      .red = point_at(points + 8),
                                                      .green = point_at(points + 16),
                                                      .blue = point_at(points + 24)});
    if (gamma && fixed_point(gamma) > 0)
        io_space_set_gamma(&space, 1 / fixed_point(gamma));
    /* A power of 2.2 is how these chunks say sRGB, and ImageMagick labels sRGB pictures so. */
    if (fabs(space.gamma - 2.2) < 0.01 && io_space_has_srgb_primaries(&space))
        space.transfer = IO_TRANSFER_SRGB;
    return space;
}

io_colour_space io_png_space(const io_metadata *metadata) {
    io_blob chunks = metadata->colour_chunks;
    const uint8_t *codes = find_data(chunks, "cICP", 4);
    if (codes) {
        io_colour_space space = io_space_from_code_points((io_code_points){codes[0], codes[1]});
        space.narrow_range = codes[3] == 0;
        if (space.transfer != IO_TRANSFER_UNSTATED)
            return space;
    }
    if (metadata->icc.size > 0 || find_data(chunks, "sRGB", 1))
        return (io_colour_space){0};
    return space_from_gamma(find_data(chunks, "gAMA", 4), find_data(chunks, "cHRM", 32));
}

/* For other spaces, more programs understand a profile. */
bool io_png_can_state(const io_colour_space *space) {
    return io_space_is_hdr(space) && io_space_code_points(space, &(io_code_points){0});
}
