/* A row is loaded as doubles from 0 to 1, goes through whichever steps are needed, and is stored in
 * its new type. */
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

/* Leaves straight colours in `values`, with RGB in place of CMYK that is to be converted. */
static void make_straight(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from;
    bool premultiplied = from->alpha == SFU_ALPHA_PREMULTIPLIED;
    bool plain_inks = conversion->cmyk_to_rgb && !conversion->profile_transform;
    double *pixel = conversion->values;
    for (int x = 0;
         (premultiplied || plain_inks || conversion->inverted_ink) && x < conversion->width;
         x++, pixel += io_pixels_channels(from)) {
        for (int c = 0; conversion->inverted_ink && c < from->colours; c++)
            pixel[c] = 1 - pixel[c];
        /* Light under alpha 0, such as a flame's, has no straight form, and is kept as it is. */
        for (int c = 0; premultiplied && c < from->colours; c++)
            pixel[c] /= pixel[from->colours] > 0 ? pixel[from->colours] : 1;
        for (int c = 0; plain_inks && c < 3; c++)
            pixel[c] = (1 - pixel[c]) * (1 - pixel[3]);
    }
    if (conversion->profile_transform)
        apply_profile(conversion);
}

/* Fills `converted` from `values`, which have `given` colours. */
static void select_channels(const io_conversion *conversion, int given) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    const double *in = conversion->values;
    double *out = conversion->converted;
    for (int x = 0; x < conversion->width; x++) {
        for (int c = 0; c < to->colours; c++)
            out[c] = given == 3 && to->colours == 1 ? io_luma(in) : in[given < to->colours ? 0 : c];
        if (to->alpha)
            out[to->colours] = from->alpha ? in[from->colours] : 1;
        in += io_pixels_channels(from);
        out += io_pixels_channels(to);
    }
}

static bool mixes_alpha_in(const io_conversion *conversion) {
    return conversion->from.alpha && conversion->to.alpha != SFU_ALPHA_STRAIGHT;
}

/* Premultiplies the colours in `converted`, or flattens them onto white. */
static void mix_alpha_in(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    bool clips = conversion->changes_light && !io_sample_is_float(to->sample);
    double white = to->colours == 4 ? 0 : 1; /* in CMYK, white is the absence of ink */
    for (int x = 0; x < conversion->width; x++) {
        double alpha = conversion->values[(size_t)x * io_pixels_channels(from) + from->colours];
        double *out = conversion->converted + (size_t)x * io_pixels_channels(to);
        for (int c = 0; c < to->colours; c++) {
            out[c] = clips && out[c] > 1 ? 1 : out[c];
            if (to->alpha && (alpha > 0 || from->alpha != to->alpha))
                out[c] *= alpha;
            else if (!to->alpha && alpha < 1)
                out[c] = alpha > 0 ? white + (out[c] - white) * alpha : white;
        }
    }
}

/* Gives the row that holds the result. */
static double *convert_pixels(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    int given = conversion->cmyk_to_rgb ? 3 : from->colours;
    io_row_layout in = {conversion->width, io_pixels_channels(from),
                        given == 3 ? 3 : io_min(given, to->colours)};
    io_row_layout out = {conversion->width, io_pixels_channels(to), to->colours};
    bool in_place =
        from->colours == to->colours && in.channels == out.channels && !mixes_alpha_in(conversion);
    double *result = in_place ? conversion->values : conversion->converted;
    make_straight(conversion);
    if (conversion->changes_light)
        io_transform_to_light(&conversion->transform, in, conversion->values);
    if (!in_place)
        select_channels(conversion, given);
    if (conversion->changes_light)
        io_transform_from_light(&conversion->transform, out, result);
    if (mixes_alpha_in(conversion))
        mix_alpha_in(conversion);
    return result;
}

static bool is_plain_rgb(const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    return from->colours == 3 && to->colours == 3 && !from->alpha && !to->alpha &&
           io_transform_is_plain(&conversion->transform);
}

void io_convert_row(const io_conversion *conversion, const void *from, void *to) {
    const io_pixels *given = &conversion->from, *wanted = &conversion->to;
    size_t given_count = (size_t)conversion->width * io_pixels_channels(given);
    size_t wanted_count = (size_t)conversion->width * io_pixels_channels(wanted);
    if (!values_change(conversion)) {
        io_samples_cast(given->sample, from, wanted->sample, to, given_count);
        return;
    }
    if (is_plain_rgb(conversion)) {
        io_transform_rgb(&conversion->transform, conversion->width, from,
                         (float *)conversion->values, to);
        return;
    }
    const io_sample_info *in = &io_samples[given->scale], *out = &io_samples[wanted->scale];
    double range = in->white - in->black, *values = conversion->values;
    io_samples_load(given->sample, from, values, given_count);
    rescale(values, given_count, 1 / range, -in->black / range);
    if (colours_change(conversion))
        values = convert_pixels(conversion);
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
    /* Whether the colours that meet each curve are whole levels of their type. */
    bool from_levels = given->sample == given->scale && given->alpha != SFU_ALPHA_PREMULTIPLIED &&
                       !conversion->cmyk_to_rgb && !conversion->profile_transform;
    bool to_levels = wanted->sample == wanted->scale && !mixes_alpha_in(conversion);
    return !conversion->changes_light ||
           io_transform_start(&conversion->transform, &from, from_levels ? given->sample : IO_F64,
                              &to, to_levels ? wanted->sample : IO_F64, conversion->gain, error);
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
