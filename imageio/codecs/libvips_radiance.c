#include "imageio/codecs/libvips.h"

#include <string.h>

static const char *const names[] = {"rad-prims-rx", "rad-prims-ry", "rad-prims-gx", "rad-prims-gy",
                                    "rad-prims-bx", "rad-prims-by", "rad-prims-wx", "rad-prims-wy"};

/* What libvips reports for a file without the line. Such files hold sRGB's primaries in practice.
 */
static const io_primaries fallback = {{0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}, {1.0 / 3, 1.0 / 3}};

/* libvips 8.14 reports RGB whatever the header says. */
static bool holds_xyz(const io_source *source) {
    char header[4096] = "";
    size_t size = source->size < sizeof header ? (size_t)source->size : sizeof header - 1;
    return io_read_at(source->descriptor, 0, header, size, NULL) &&
           strstr(header, "\nFORMAT=32-bit_rle_xyze\n");
}

void io_radiance_read_primaries(const io_source *source, VipsImage *image, io_colour_space *space) {
    double v[IO_COUNT(names)];
    for (size_t i = 0; i < IO_COUNT(names); i++)
        if (!io_vips.vips_image_get_typeof(image, names[i]) ||
            io_vips.vips_image_get_double(image, names[i], &v[i]) != 0)
            return;
    io_primaries primaries = {{v[0], v[1]}, {v[2], v[3]}, {v[4], v[5]}, {v[6], v[7]}};
    if (holds_xyz(source))
        io_space_set_primaries(space, io_xyz_primaries);
    else if (!io_same_primaries(primaries, fallback))
        io_space_set_primaries(space, primaries);
}

void io_radiance_write_primaries(VipsImage *image, const io_colour_space *space) {
    io_primaries p = io_space_primaries(space);
    const double values[] = {p.red.x,  p.red.y,  p.green.x, p.green.y,
                             p.blue.x, p.blue.y, p.white.x, p.white.y};
    for (size_t i = 0; i < IO_COUNT(names); i++)
        io_vips.vips_image_set_double(image, names[i], values[i]);
}
