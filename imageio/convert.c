/* A row goes to doubles from 0 to 1, through whichever steps are needed, and to its new type. */
#include "imageio/convert.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

static bool colours_change(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    return from->linear != to->linear || from->colours != to->colours || from->alpha != to->alpha ||
           conversion->gain != 1 || conversion->inverted_ink;
}

static bool values_change(const io_conversion *conversion) {
    return io_samples[conversion->from.scale].white != io_samples[conversion->to.scale].white ||
           colours_change(conversion);
}

bool io_conversion_is_copy(const io_conversion *conversion) {
    return !values_change(conversion) && conversion->from.sample == conversion->to.sample;
}

/* Single precision is within a hundredth of a 16-bit level, and twice as quick. */
static double decode_srgb(double value) {
    return value <= 0.04045 ? value / 12.92 : powf((float)((value + 0.055) / 1.055), 2.4F);
}

static double encode_srgb(double light) {
    return light <= 0.0031308 ? light * 12.92 : 1.055 * powf((float)light, 1 / 2.4F) - 0.055;
}

static void rescale(double *values, size_t count, double factor, double offset) {
    if (factor != 1 || offset != 0)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] * factor + offset;
}

static void convert_colours(const io_conversion *conversion, const double *from, double *to) {
    int given = conversion->from.colours, wanted = conversion->to.colours;
    double rgb[3];
    if (conversion->cmyk_to_rgb) {
        /* With a profile, the row has been through it, and has RGB in its first channels. */
        for (int c = 0; c < 3; c++)
            rgb[c] = conversion->ink_transform ? from[c] : (1 - from[c]) * (1 - from[3]);
        from = rgb;
        given = 3;
    }
    if (given == 3 && wanted == 1) {
        to[0] = io_luma(from);
        return;
    }
    for (int c = 0; c < wanted; c++)
        to[c] = from[given < wanted ? 0 : c];
}

static void convert_light(const io_conversion *conversion, double *colours) {
    bool bounded = !io_sample_is_float(conversion->to.sample);
    for (int c = 0; c < conversion->to.colours; c++) {
        double light = conversion->from.linear ? colours[c] : decode_srgb(colours[c]);
        light *= conversion->gain;
        colours[c] = conversion->to.linear ? light : bounded && light >= 1 ? 1 : encode_srgb(light);
    }
}

/* Inks go through the profile as 16-bit numbers, a block at a time. */
static void apply_ink_profile(const io_conversion *conversion) {
    enum { BLOCK = 256 };
    int channels = io_pixels_channels(&conversion->from);
    for (int x = 0; x < conversion->width; x += BLOCK) {
        int count = io_min(BLOCK, conversion->width - x);
        double *pixels = conversion->values + (size_t)x * channels;
        uint16_t inks[BLOCK][4], rgb[BLOCK][3];
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 4; c++)
                inks[i][c] = (uint16_t)lrint(fmin(fmax(pixels[i * channels + c], 0), 1) * 65535);
        cmsDoTransform(conversion->ink_transform, inks, rgb, (cmsUInt32Number)count);
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                pixels[i * channels + c] = rgb[i][c] / 65535.0;
    }
}

static void convert_pixels(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    bool relight = from->linear != to->linear || conversion->gain != 1;
    double *in = conversion->values, *out = conversion->converted;
    for (int x = 0; x < conversion->width; x++, in += io_pixels_channels(from)) {
        for (int c = 0; conversion->inverted_ink && c < from->colours; c++)
            in[c] = 1 - in[c];
        /* Light without cover, such as a flame, has no straight form, and is kept as it is. */
        for (int c = 0; from->alpha == SFU_ALPHA_PREMULTIPLIED && c < from->colours; c++)
            in[c] /= in[from->colours] > 0 ? in[from->colours] : 1;
    }
    if (conversion->ink_transform)
        apply_ink_profile(conversion);
    in = conversion->values;
    for (int x = 0; x < conversion->width; x++) {
        double alpha = from->alpha ? in[from->colours] : 1;
        convert_colours(conversion, in, out);
        if (relight)
            convert_light(conversion, out);
        if (to->alpha)
            out[to->colours] = alpha;
        if (to->alpha == SFU_ALPHA_PREMULTIPLIED && (alpha > 0 || from->alpha != to->alpha)) {
            for (int c = 0; c < to->colours; c++)
                out[c] *= alpha;
        } else if (!to->alpha && alpha < 1) {
            double paper = to->colours == 4 ? 0 : 1; /* white is no ink */
            for (int c = 0; c < to->colours; c++)
                out[c] = alpha > 0 ? paper + (out[c] - paper) * alpha : paper;
        }
        in += io_pixels_channels(from);
        out += io_pixels_channels(to);
    }
}

void io_convert_row(const io_conversion *conversion, const void *from, void *to) {
    const io_pixels *given = &conversion->from, *wanted = &conversion->to;
    size_t given_count = (size_t)conversion->width * io_pixels_channels(given);
    size_t wanted_count = (size_t)conversion->width * io_pixels_channels(wanted);
    if (!values_change(conversion)) {
        io_samples_cast(given->sample, from, wanted->sample, to, given_count);
        return;
    }
    const io_sample_info *in = &io_samples[given->scale], *out = &io_samples[wanted->scale];
    double range = in->white - in->black, *values = conversion->values;
    io_samples_load(given->sample, from, values, given_count);
    rescale(values, given_count, 1 / range, -in->black / range);
    if (colours_change(conversion)) {
        convert_pixels(conversion);
        values = conversion->converted;
    }
    rescale(values, wanted_count, out->white - out->black, out->black);
    io_samples_store(wanted->sample, values, to, wanted_count);
}

/* NULL if the profile is none for inks, or is damaged; the plain formula then serves. */
static cmsHTRANSFORM open_ink_profile(io_blob profile) {
    cmsHPROFILE inks = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
    cmsHPROFILE screen = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        inks && screen
            ? cmsCreateTransform(inks, TYPE_CMYK_16, screen, TYPE_RGB_16,
                                 INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION)
            : NULL;
    if (inks)
        cmsCloseProfile(inks);
    if (screen)
        cmsCloseProfile(screen);
    return transform;
}

bool io_conversion_start(io_conversion *conversion, sfu_error *error) {
    if (!values_change(conversion))
        return true;
    size_t row = (size_t)conversion->width * sizeof(double);
    conversion->values = malloc(row * io_pixels_channels(&conversion->from));
    conversion->converted = malloc(row * io_pixels_channels(&conversion->to));
    if (conversion->cmyk_to_rgb && conversion->ink_profile.size > 0)
        conversion->ink_transform = open_ink_profile(conversion->ink_profile);
    return (conversion->values && conversion->converted) || io_no_memory(error);
}

void io_conversion_end(io_conversion *conversion) {
    free(conversion->values);
    free(conversion->converted);
    if (conversion->ink_transform)
        cmsDeleteTransform(conversion->ink_transform);
    *conversion = (io_conversion){0};
}
