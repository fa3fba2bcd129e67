/* A row goes to doubles from 0 to 1, through whichever steps are needed, and to its new type. */
#include "imageio/convert.h"

#include <math.h>
#include <stdlib.h>

#include "imageio/colour/profile.h"

static bool colours_change(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    return conversion->changes_light || conversion->profile_transform ||
           from->colours != to->colours || from->alpha != to->alpha || conversion->inverted_ink;
}

static bool values_change(const io_conversion *conversion) {
    return io_samples[conversion->from.scale].white != io_samples[conversion->to.scale].white ||
           colours_change(conversion);
}

bool io_conversion_is_copy(const io_conversion *conversion) {
    return !values_change(conversion) && conversion->from.sample == conversion->to.sample;
}

static void rescale(double *values, size_t count, double factor, double offset) {
    if (factor != 1 || offset != 0)
        for (size_t i = 0; i < count; i++)
            values[i] = values[i] * factor + offset;
}

/* `from` is used as scratch. */
static void convert_colours(const io_conversion *conversion, double *from, double *to) {
    int given = conversion->from.colours, wanted = conversion->to.colours;
    if (conversion->cmyk_to_rgb) {
        /* With a profile, the row has been through it, and has RGB in its first channels. */
        for (int c = 0; !conversion->profile_transform && c < 3; c++)
            from[c] = (1 - from[c]) * (1 - from[3]);
        given = 3;
    }
    if (conversion->changes_light)
        io_transform_to_light(&conversion->transform, from, given == 3 ? 3 : io_min(given, wanted));
    for (int c = 0; c < wanted; c++)
        to[c] = given == 3 && wanted == 1 ? io_luma(from) : from[given < wanted ? 0 : c];
    if (!conversion->changes_light)
        return;
    io_transform_from_light(&conversion->transform, to, wanted);
    /* Clipped here, since alpha may yet be multiplied in. */
    for (int c = 0; !io_sample_is_float(conversion->to.sample) && c < wanted; c++)
        to[c] = to[c] > 1 ? 1 : to[c];
}

/* Colours go through the profile as 16-bit numbers, a block at a time. */
static void apply_profile(const io_conversion *conversion) {
    enum { BLOCK = 256 };
    int channels = io_pixels_channels(&conversion->from), colours = conversion->cmyk_to_rgb ? 4 : 3;
    for (int x = 0; x < conversion->width; x += BLOCK) {
        int count = io_min(BLOCK, conversion->width - x);
        double *pixels = conversion->values + (size_t)x * channels;
        uint16_t given[BLOCK * 4], rgb[BLOCK][3];
        for (int i = 0; i < count; i++)
            for (int c = 0; c < colours; c++)
                given[i * colours + c] =
                    (uint16_t)lrint(fmin(fmax(pixels[i * channels + c], 0), 1) * 65535);
        cmsDoTransform(conversion->profile_transform, given, rgb, (cmsUInt32Number)count);
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                pixels[i * channels + c] = rgb[i][c] / 65535.0;
    }
}

static void convert_pixels(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    double *in = conversion->values, *out = conversion->converted;
    for (int x = 0; x < conversion->width; x++, in += io_pixels_channels(from)) {
        for (int c = 0; conversion->inverted_ink && c < from->colours; c++)
            in[c] = 1 - in[c];
        /* Light without cover, such as a flame, has no straight form, and is kept as it is. */
        for (int c = 0; from->alpha == SFU_ALPHA_PREMULTIPLIED && c < from->colours; c++)
            in[c] /= in[from->colours] > 0 ? in[from->colours] : 1;
    }
    if (conversion->profile_transform)
        apply_profile(conversion);
    in = conversion->values;
    for (int x = 0; x < conversion->width; x++) {
        double alpha = from->alpha ? in[from->colours] : 1;
        convert_colours(conversion, in, out);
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

/* Without a usable profile, CMYK is converted by the plain formula. */
static bool start_colours(io_conversion *conversion, sfu_error *error) {
    const io_pixels *given = &conversion->from, *wanted = &conversion->to;
    io_colour_space from = io_space_for(given->space, given->scale);
    io_colour_space to = io_space_for(wanted->space, wanted->scale);
    if (conversion->cmyk_to_rgb && conversion->ink_profile.size > 0)
        conversion->profile_transform = io_make_srgb_transform(conversion->ink_profile, 4);
    else if (from.transfer == IO_TRANSFER_TABLES && given->colours >= 3 &&
             !io_same_transfer(&from, &to))
        conversion->profile_transform = io_make_srgb_transform(from.profile, 3);
    if (conversion->profile_transform)
        from = (io_colour_space){.transfer = IO_TRANSFER_SRGB};
    conversion->changes_light = conversion->gain != 1 || !io_same_space(&from, &to);
    return !conversion->changes_light ||
           io_transform_start(&conversion->transform, &from, given->scale, &to, wanted->sample,
                              conversion->gain, error);
}

bool io_conversion_start(io_conversion *conversion, sfu_error *error) {
    if (!start_colours(conversion, error))
        return false;
    if (!values_change(conversion))
        return true;
    size_t row = (size_t)conversion->width * sizeof(double);
    conversion->values = malloc(row * io_pixels_channels(&conversion->from));
    conversion->converted = malloc(row * io_pixels_channels(&conversion->to));
    return (conversion->values && conversion->converted) || io_no_memory(error);
}

void io_conversion_end(io_conversion *conversion) {
    free(conversion->values);
    free(conversion->converted);
    io_transform_end(&conversion->transform);
    if (conversion->profile_transform)
        cmsDeleteTransform(conversion->profile_transform);
    *conversion = (io_conversion){0};
}
