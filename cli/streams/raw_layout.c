#include "streams/raw_layout.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw samples are little-endian");

static const char *packed_samples(const cli_raw_format *format) {
    bool alpha = strchr(format->samples, 'a');
    if (strchr(format->samples, 'y'))
        return alpha ? "ya" : "y";
    return alpha ? "rgba" : "rgb";
}

sfu_image cli_raw_shape(const cli_raw_format *format, sfu_size size) {
    sfu_image shape = sfu_image_packed(NULL, format->type, size.width, size.height,
                                       (int32_t)strlen(packed_samples(format)));
    shape.alpha = strchr(format->samples, 'a') ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
    return shape;
}

size_t cli_raw_pixel_bytes(const cli_raw_format *format) {
    return strlen(format->samples) * sfu_type_size(format->type);
}

bool cli_raw_is_packed(const cli_raw_format *format) {
    return !format->planar && strcmp(format->samples, packed_samples(format)) == 0;
}

/* With a constant size, this compiles to a plain load and store. */
static inline void copy_sized(char *to, size_t to_step, const char *from, size_t from_step,
                              size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

static void copy_samples(char *to, size_t to_step, const char *from, size_t from_step, size_t count,
                         size_t size) {
    if (size == 1)
        copy_sized(to, to_step, from, from_step, count, 1);
    else if (size == 2)
        copy_sized(to, to_step, from, from_step, count, 2);
    else
        copy_sized(to, to_step, from, from_step, count, 4);
}

static void move(const cli_raw_format *format, char *stored, size_t plane_pixels, size_t first,
                 const sfu_image *rows, bool packing) {
    const char *packed = packed_samples(format);
    size_t size = sfu_type_size(format->type), width = (size_t)rows->width;
    size_t step = format->planar ? size : cli_raw_pixel_bytes(format);
    for (size_t y = 0; y < (size_t)rows->height; y++) {
        for (size_t c = 0; packed[c]; c++) {
            size_t place = (size_t)(strchr(format->samples, packed[c]) - format->samples);
            char *outer = stored + place * size * (format->planar ? plane_pixels : 1) +
                          (first + y * width) * step;
            char *inner = (char *)rows->data + y * (size_t)rows->row_stride + c * size;
            if (packing)
                copy_samples(outer, step, inner, (size_t)rows->pixel_stride, width, size);
            else
                copy_samples(inner, (size_t)rows->pixel_stride, outer, step, width, size);
        }
    }
}

void cli_raw_unpack(const cli_raw_format *format, const char *stored, size_t plane_pixels,
                    size_t first, const sfu_image *rows) {
    move(format, (char *)stored, plane_pixels, first, rows, false);
}

void cli_raw_pack(const cli_raw_format *format, const sfu_image *rows, char *stored,
                  size_t plane_pixels, size_t first) {
    move(format, stored, plane_pixels, first, rows, true);
}
