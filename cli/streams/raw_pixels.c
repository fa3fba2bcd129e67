#include "streams/raw_pixels.h"

#include <math.h>
#include <stdbool.h>

static bool is_float(const sfu_image *image) {
    return image->type == SFU_F32 || image->type == SFU_F64;
}

/* Samples pass on a scale from 0 to 1. */
static double load(const sfu_image *image, size_t index) {
    switch (image->type) {
    case SFU_U8:
        return ((const uint8_t *)image->data)[index] * (1.0 / 255);
    case SFU_U16:
        return ((const uint16_t *)image->data)[index] * (1.0 / 65535);
    case SFU_F32:
        return ((const float *)image->data)[index];
    default:
        return ((const double *)image->data)[index];
    }
}

static void store(const sfu_image *image, size_t index, double value) {
    double clipped = value > 0 ? (value < 1 ? value : 1) : 0;
    if (image->type == SFU_U8)
        ((uint8_t *)image->data)[index] = (uint8_t)(clipped * 255 + 0.5);
    else if (image->type == SFU_U16)
        ((uint16_t *)image->data)[index] = (uint16_t)(clipped * 65535 + 0.5);
    else
        ((float *)image->data)[index] = (float)value;
}

static double encode_srgb(double light) {
    return light > 0.0031308 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : 12.92 * light;
}

static double decode_srgb(double value) {
    return value > 0.04045 ? pow((value + 0.055) / 1.055, 2.4) : value / 12.92;
}

void cli_raw_convert(const sfu_image *from, const sfu_image *to, double gain) {
    int from_colours = from->channels < 3 ? 1 : 3, to_colours = to->channels < 3 ? 1 : 3;
    bool encodes = is_float(from) && !is_float(to), decodes = !is_float(from) && is_float(to);
    size_t pixels = (size_t)from->width * (size_t)from->height;
    for (size_t i = 0; i < pixels; i++) {
        size_t in = i * (size_t)from->channels, out = i * (size_t)to->channels;
        double alpha = from->channels > from_colours ? load(from, in + from_colours) : 1;
        double colour[3];
        for (int c = 0; c < 3; c++)
            colour[c] = load(from, in + (from_colours == 3 ? c : 0));
        if (from_colours > to_colours)
            colour[0] = (54 * colour[0] + 183 * colour[1] + 19 * colour[2]) / 256;

        for (int c = 0; c < to_colours; c++) {
            double value = colour[c];
            if (from->alpha == SFU_ALPHA_PREMULTIPLIED && alpha > 0)
                value /= alpha;
            value = encodes   ? encode_srgb(value * gain)
                    : decodes ? decode_srgb(value) * gain
                              : value;
            store(to, out + c, to->alpha == SFU_ALPHA_PREMULTIPLIED ? value * alpha : value);
        }
        if (to->channels > to_colours)
            store(to, out + to_colours, alpha);
    }
}
