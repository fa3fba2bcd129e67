#include "imageio/colour/light.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/colour/levels.h"

struct io_light {
    io_curves *curves;
    io_levels *levels; /* if the colours are straight integers, none missing */
    io_sample sample;
    double white, nodata;
    int channels, colours;
    sfu_alpha alpha, light_alpha; /* of the stored rows, and of the light */
    double row[];
};

io_light *io_light_create(const io_colour_space *space, const sfu_image *shape, io_sample scale,
                          double nodata, sfu_error *error) {
    size_t samples = (size_t)shape->width * (size_t)shape->channels;
    io_light *light = calloc(1, sizeof *light + samples * sizeof(double));
    if (!light) {
        (void)io_no_memory(error);
        return NULL;
    }
    light->sample = io_sample_of(shape->type);
    light->white = io_samples[scale].white;
    light->nodata = nodata;
    light->channels = shape->channels;
    light->alpha = (sfu_alpha)shape->alpha;
    bool is_float = io_sample_is_float(scale);
    light->light_alpha = light->alpha && !is_float ? SFU_ALPHA_STRAIGHT : light->alpha;
    light->colours = shape->channels - (shape->alpha != SFU_ALPHA_NONE);
    light->curves = io_curves_create(space, scale, error);
    bool has_levels = !io_sample_is_float(light->sample) &&
                      light->alpha != SFU_ALPHA_PREMULTIPLIED && isnan(nodata);
    if (light->curves && has_levels)
        light->levels = io_levels_create(light->curves, light->sample, error);
    if (light->curves && (light->levels || !has_levels))
        return light;
    io_light_free(light);
    return NULL;
}

void io_light_free(io_light *light) {
    if (!light)
        return;
    io_levels_free(light->levels);
    io_curves_free(light->curves);
    free(light);
}

sfu_alpha io_light_alpha(const io_light *light) {
    return light->light_alpha;
}

double io_light_of_grey(const io_light *light, double fraction) {
    return io_decode(light->curves, 1, fraction);
}

/* ---- Any samples, through doubles ---------------------------------------------------------- */

/* The curve applies to straight colours. Light under alpha 0, such as a flame's, has no straight
 * form, and goes through the curve as it is. */
static double premultiplier(const io_light *light, const double *pixel, double opaque) {
    return light->alpha == SFU_ALPHA_PREMULTIPLIED && pixel[light->colours] > 0
               ? pixel[light->colours] / opaque
               : 1;
}

static void decode_pixel(const io_light *light, double *pixel) {
    double opacity = premultiplier(light, pixel, light->white);
    double factor = light->light_alpha == SFU_ALPHA_PREMULTIPLIED ? opacity : 1;
    for (int c = 0; c < light->colours; c++)
        pixel[c] = isnan(pixel[c]) || pixel[c] == light->nodata
                       ? NAN
                       : factor * io_decode(light->curves, c, pixel[c] / (light->white * opacity));
    if (light->alpha)
        pixel[light->colours] /= light->white;
}

static bool rounds_to_clear(double alpha) {
    return alpha > 0 && alpha < 0.5;
}

static void encode_pixel(const io_light *light, double offset, bool rounds, double *pixel) {
    double white = light->white, opacity = premultiplier(light, pixel, 1);
    double factor = light->light_alpha == SFU_ALPHA_PREMULTIPLIED ? opacity : 1;
    double alpha = light->alpha ? pixel[light->colours] * white : white;
    for (int c = 0; c < light->colours; c++) {
        if (isnan(pixel[c])) {
            pixel[c] = light->nodata;
            continue;
        }
        double value = white * io_encode(light->curves, c, pixel[c] / factor) + offset;
        if (rounds)
            value = rounds_to_clear(alpha) ? 0 : fmin(value, white);
        pixel[c] = opacity * value;
        if (rounds && floor(fmax(pixel[c], 0) + 0.5) == light->nodata)
            pixel[c] = light->nodata == white ? white - 1 : light->nodata + 1;
    }
    if (light->alpha)
        pixel[light->colours] = alpha;
}

/* ---- Integers, through tables -------------------------------------------------------------- */

static void decode_levels(const io_light *light, const char *from, float *to, size_t width) {
    size_t size = io_samples[light->sample].size, step = (size_t)light->channels;
    io_levels_decode(light->levels, (io_row_layout){(int)width, light->channels, light->colours},
                     from, to);
    for (size_t i = step - 1; light->alpha && i < width * step; i += step)
        to[i] = (float)(size == 1 ? ((const uint8_t *)from)[i] : ((const uint16_t *)from)[i]) /
                (float)light->white;
}

static void encode_levels(const io_light *light, const float *from, char *to, size_t width) {
    size_t size = io_samples[light->sample].size, step = (size_t)light->channels;
    io_levels_encode(light->levels, (io_row_layout){(int)width, light->channels, light->colours},
                     from, to);
    for (size_t i = step - 1; light->alpha && i < width * step; i += step) {
        double alpha = from[i] * light->white;
        io_samples_store(light->sample, &alpha, to + i * size, 1);
        if (rounds_to_clear(alpha))
            memset(to + (i + 1 - step) * size, 0, step * size);
    }
}

/* ---- Rows ---------------------------------------------------------------------------------- */

static void *row_of(const sfu_image *image, int y) {
    return (char *)image->data + y * image->row_stride;
}

void io_light_decode(io_light *light, const sfu_image *stored, const sfu_image *linear) {
    size_t count = (size_t)stored->width * (size_t)light->channels;
    for (int y = 0; y < stored->height; y++) {
        if (light->levels) {
            decode_levels(light, row_of(stored, y), row_of(linear, y), (size_t)stored->width);
            continue;
        }
        io_samples_load(light->sample, row_of(stored, y), light->row, count);
        for (size_t i = 0; i < count; i += (size_t)light->channels)
            decode_pixel(light, light->row + i);
        io_samples_store(io_sample_of(linear->type), light->row, row_of(linear, y), count);
    }
}

void io_light_encode(io_light *light, const sfu_image *linear, double offset,
                     const sfu_image *stored) {
    size_t count = (size_t)stored->width * (size_t)light->channels;
    io_sample sample = io_sample_of(stored->type);
    for (int y = 0; y < stored->height; y++) {
        if (light->levels && sample == light->sample && offset == 0) {
            encode_levels(light, row_of(linear, y), row_of(stored, y), (size_t)stored->width);
            continue;
        }
        io_samples_load(io_sample_of(linear->type), row_of(linear, y), light->row, count);
        for (size_t i = 0; i < count; i += (size_t)light->channels)
            encode_pixel(light, offset, !io_sample_is_float(sample), light->row + i);
        io_samples_store(sample, light->row, row_of(stored, y), count);
    }
}
