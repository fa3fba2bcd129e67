#include "imageio/colour/transform.h"

#include <math.h>

#include "imageio/colour/profile.h"

/* The light of the space's largest sample, in diffuse whites. HLG is shown on BT.2100's nominal
 * display of 1,000 cd/m². */
static double peak_of(const io_colour_space *space) {
    return space->transfer == IO_TRANSFER_PQ    ? 10000.0 / 203
           : space->transfer == IO_TRANSFER_HLG ? 1000.0 / 203
                                                : 1;
}

static bool start_side(const io_colour_space *space, io_sample sample, io_curves **curves,
                       io_levels **levels, sfu_error *error) {
    *curves = io_curves_create(space, sample, error);
    if (!*curves || (sample != IO_U8 && sample != IO_U16))
        return *curves;
    *levels = io_levels_create(*curves, sample, error);
    return *levels;
}

bool io_transform_start(io_transform *transform, const io_colour_space *from, io_sample from_sample,
                        const io_colour_space *to, io_sample to_sample, double gain,
                        sfu_error *error) {
    io_primaries given = io_space_primaries(from), wanted = io_space_primaries(to);
    bool tone_maps = io_space_is_hdr(from) && !io_space_is_hdr(to) && !io_space_is_linear(to);
    *transform = (io_transform){.gain = gain * peak_of(from) / peak_of(to),
                                .changes_primaries = !io_same_primaries(given, wanted),
                                .renders_hlg = from->transfer == IO_TRANSFER_HLG &&
                                               to->transfer != IO_TRANSFER_HLG,
                                .peak = tone_maps ? fmax(gain * peak_of(from), 1) : 0};
    return start_side(from, from_sample, &transform->from, &transform->from_levels, error) &&
           start_side(to, to_sample, &transform->to, &transform->to_levels, error) &&
           (!transform->changes_primaries ||
            io_make_matrix(given, wanted, transform->matrix, error));
}

void io_transform_end(io_transform *transform) {
    io_levels_free(transform->from_levels);
    io_levels_free(transform->to_levels);
    io_curves_free(transform->from);
    io_curves_free(transform->to);
    *transform = (io_transform){0};
}

/* HLG's OOTF raises the luminance to the power 1.2. This is the factor that does so. */
static double hlg_factor(const double *scene, int count) {
    double luminance =
        count < 3 ? scene[0] : 0.2627 * scene[0] + 0.6780 * scene[1] + 0.0593 * scene[2];
    return powf((float)fmax(luminance, 0), 0.2F);
}

static void change_light(const io_transform *transform, double *colours, int count) {
    double gain = transform->gain * (transform->renders_hlg ? hlg_factor(colours, count) : 1);
    for (int c = 0; c < count; c++)
        colours[c] *= gain;
    if (!transform->changes_primaries || count < 3)
        return;
    const double red = colours[0], green = colours[1], blue = colours[2];
    for (int c = 0; c < 3; c++) {
        const double *row = transform->matrix[c];
        colours[c] = row[0] * red + row[1] * green + row[2] * blue;
    }
}

void io_transform_to_light(const io_transform *transform, io_row_layout row, double *values) {
    if (transform->from_levels)
        io_levels_decode_fractions(transform->from_levels, row, values);
    else
        io_decode_row(transform->from, row, values);
    if (transform->gain != 1 || transform->renders_hlg || transform->changes_primaries)
        for (int x = 0; x < row.width; x++)
            change_light(transform, values + (size_t)x * row.channels, row.colours);
}

/* Light below the knee is left alone. Above it, the extended curve of Reinhard et al. (2002),
 * t (1 + t / w²) / (1 + t), carries on with the same slope and reaches 1 at the peak. All colours
 * get the factor of the largest, which keeps the hue. */
static double tone_mapping_factor(const double *light, int count, double peak) {
    const double knee = 0.5, room = 1 - knee;
    double largest = 0;
    for (int c = 0; c < count; c++)
        largest = light[c] > largest ? light[c] : largest;
    if (largest <= knee || isinf(largest))
        return 1;
    double t = (largest - knee) / room, w = (peak - knee) / room;
    return (knee + room * t * (1 + t / (w * w)) / (1 + t)) / largest;
}

void io_transform_from_light(const io_transform *transform, io_row_layout row, double *values) {
    for (int x = 0; transform->peak > 0 && x < row.width; x++) {
        double *colours = values + (size_t)x * row.channels;
        double factor = tone_mapping_factor(colours, row.colours, transform->peak);
        for (int c = 0; c < row.colours; c++)
            colours[c] *= factor;
    }
    if (transform->to_levels)
        io_levels_encode_fractions(transform->to_levels, row, values);
    else
        io_encode_row(transform->to, row, values);
}

bool io_transform_is_plain(const io_transform *transform) {
    return transform->from_levels && transform->to_levels && !transform->renders_hlg &&
           transform->peak == 0;
}

void io_transform_rgb(const io_transform *transform, int width, const void *from, float *scratch,
                      void *to) {
    io_row_layout row = {width, 3, 3};
    float matrix[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            matrix[i][j] =
                (float)(transform->gain *
                        (transform->changes_primaries ? transform->matrix[i][j] : i == j));
    io_levels_decode(transform->from_levels, row, from, scratch);
    for (float *pixel = scratch; pixel < scratch + 3 * (size_t)width; pixel += 3) {
        const float red = pixel[0], green = pixel[1], blue = pixel[2];
        for (int c = 0; c < 3; c++)
            pixel[c] = matrix[c][0] * red + matrix[c][1] * green + matrix[c][2] * blue;
    }
    io_levels_encode(transform->to_levels, row, scratch, to);
}
