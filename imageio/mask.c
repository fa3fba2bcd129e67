#include "imageio/mask.h"

#include <math.h>
#include <stdlib.h>

#include "imageio/codec.h"
#include "imageio/convert.h"

/* Lossy compression tints a grey picture by less than this share of its brightest sample. */
#define MOST_GREY_TINT (1.0 / 16)

static int colours_of(const sfu_image *picture) {
    return picture->channels - (picture->alpha != SFU_ALPHA_NONE);
}

static void load_row(const sfu_image *picture, int y, double *row) {
    io_samples_load(io_sample_of(picture->type), (char *)picture->data + y * picture->row_stride,
                    row, (size_t)picture->width * (size_t)picture->channels);
}

static void examine(const sfu_image *picture, double *row, io_mask_traits *traits) {
    io_mask_traits seen = *traits;
    int colours = colours_of(picture);
    double first_alpha = 0;
    for (int y = 0; y < picture->height && !seen.alpha_varies; y++) {
        load_row(picture, y, row);
        if (y == 0)
            first_alpha = row[picture->channels - 1];
        for (int x = 0; x < picture->width; x++) {
            const double *pixel = row + (size_t)x * picture->channels;
            double most = pixel[0], least = pixel[0];
            for (int c = 1; c < colours; c++) {
                most = pixel[c] > most ? pixel[c] : most;
                least = pixel[c] < least ? pixel[c] : least;
            }
            seen.brightest = most > seen.brightest ? most : seen.brightest;
            seen.largest_tint = most - least > seen.largest_tint ? most - least : seen.largest_tint;
            seen.alpha_varies |= picture->alpha && pixel[colours] != first_alpha;
        }
    }
    *traits = seen;
}

static double share_of(const sfu_image *picture, const io_mask_traits *traits, double white,
                       const double *pixel) {
    int colours = colours_of(picture);
    double alpha = picture->alpha ? pixel[colours] : white;
    if (traits->alpha_varies)
        return alpha;
    if (colours == 3 && traits->largest_tint > MOST_GREY_TINT * traits->brightest)
        return fmax(pixel[0], fmax(pixel[1], pixel[2])) > traits->label_noise * white ? alpha : 0;
    double grey = colours == 3 ? io_luma(pixel) : pixel[0];
    return picture->alpha == SFU_ALPHA_STRAIGHT ? grey * alpha / white : grey;
}

/* A row of one channel is shorter than the picture's, so it overwrites only rows already read. */
static bool to_one_channel(sfu_image *picture, io_mask_traits *traits, sfu_error *error) {
    double *row = malloc((size_t)picture->width * (size_t)picture->channels * sizeof *row);
    if (!row)
        return io_no_memory(error);
    examine(picture, row, traits);
    io_sample sample = io_sample_of(picture->type);
    sfu_image mask =
        sfu_image_packed(picture->data, picture->type, picture->width, picture->height, 1);
    for (int y = 0; y < mask.height; y++) {
        load_row(picture, y, row);
        for (int x = 0; x < mask.width; x++)
            row[x] = share_of(picture, traits, io_samples[sample].white,
                              row + (size_t)x * picture->channels);
        io_samples_store(sample, row, (char *)mask.data + y * mask.row_stride, (size_t)mask.width);
    }
    free(row);
    *picture = mask;
    return true;
}

static bool has_sample_above_one(const sfu_image *mask, size_t count) {
    unsigned bits = 0;
    for (size_t i = 0; mask->type == SFU_U8 && i < count; i++)
        bits |= ((const uint8_t *)mask->data)[i];
    for (size_t i = 0; mask->type == SFU_U16 && i < count; i++)
        bits |= ((const uint16_t *)mask->data)[i];
    return bits > 1;
}

bool io_mask_from_picture(sfu_image *picture, io_mask_traits *traits, sfu_error *error) {
    if (picture->channels > 1 && !to_one_channel(picture, traits, error))
        return false;
    size_t count = (size_t)picture->width * (size_t)picture->height;
    /* Signed integers are labels: all that are positive select. */
    int16_t *labels = picture->data;
    for (size_t i = 0; picture->type == SFU_I16 && i < count; i++)
        labels[i] = labels[i] > 0 ? INT16_MAX : 0;
    if (picture->type != SFU_U8 && picture->type != SFU_U16)
        return true;
    traits->is_above_one = traits->is_above_one || has_sample_above_one(picture, count);
    if (!traits->is_above_one)
        io_samples_stretch(io_sample_of(picture->type), picture->data, count, 1);
    return true;
}
