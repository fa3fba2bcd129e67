#include "filters/aperture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const sfu_choice sfu_aperture_names[] = {
    {"disc", SFU_SHAPE_DISC},
    {"square", SFU_SHAPE_SQUARE},
    {"heart", SFU_SHAPE_HEART},
    {"star", SFU_SHAPE_STAR},
    {"ring", SFU_SHAPE_RING},
    {"line", SFU_SHAPE_LINE},
    {NULL, 0},
};

/* ---- Apertures that are given as pictures ---- */

/* A picture is rotated on a grid up to this many times finer, while that stays within FINE_SIDE. */
enum { MOST_FINENESS = 4, FINE_SIDE = 1024 };

static int colours_of(const sfu_image *image) {
    return image->channels - (image->alpha != SFU_ALPHA_NONE);
}

static double weight_at(const sfu_view *view, int32_t x, int32_t y, int colour) {
    double value = sfu_view_get(view, x, y, colour);
    if (view->image.alpha != SFU_ALPHA_STRAIGHT)
        return value;
    return value * sfu_view_get(view, x, y, view->image.channels - 1);
}

static sfu_status check_picture(const sfu_image *image, sfu_error *error) {
    if (SFU_MAX(image->width, image->height) > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the aperture is %dx%d; the limit of a side is %d", image->width,
                           image->height, SFU_MAX_KERNEL_SIDE);
    int colours = colours_of(image);
    if (colours != 1 && colours != 3)
        return SFU_INVALID(error, "the aperture has %d channels besides alpha; it needs 1 or 3",
                           colours);
    sfu_view view = {.image = *image};
    bool any_light = false;
    for (int32_t y = 0; y < image->height; y++)
        for (int32_t x = 0; x < image->width; x++)
            for (int colour = 0; colour < colours; colour++) {
                double weight = weight_at(&view, x, y, colour);
                if (weight < 0 || !isfinite(weight))
                    return SFU_INVALID(error, "the aperture has a %s weight, %g at %d,%d",
                                       weight < 0 ? "negative" : "non-finite", weight, x, y);
                any_light |= weight > 0;
            }
    return any_light ? SFU_OK : SFU_INVALID(error, "the aperture's weights are all zero");
}

static size_t plane_size(const sfu_picture *picture) {
    return (size_t)picture->width * picture->height;
}

/* Fills a plane with one colour, rotated by quarter turns, with a sum of 1. False if it is 0. */
static bool read_plane(const sfu_view *view, int colour, sfu_turn quarters, sfu_picture *picture) {
    int32_t cosine = (int32_t)quarters.cosine, sine = (int32_t)quarters.sine;
    int32_t first_x = cosine + sine < 0 ? view->image.width - 1 : 0;
    int32_t first_y = cosine - sine < 0 ? view->image.height - 1 : 0;
    double *plane = picture->weights + colour * plane_size(picture), largest = 0, sum = 0;
    for (int32_t y = 0; y < picture->height; y++)
        for (int32_t x = 0; x < picture->width; x++) {
            double weight = weight_at(view, first_x + x * cosine + y * sine,
                                      first_y + y * cosine - x * sine, colour);
            plane[(size_t)y * picture->width + x] = weight;
            largest = fmax(largest, weight);
        }
    if (largest == 0)
        return false;
    /* Dividing by the largest first keeps the sum finite. */
    for (size_t i = 0; i < plane_size(picture); i++)
        sum += plane[i] /= largest;
    for (size_t i = 0; i < plane_size(picture); i++)
        plane[i] /= sum;
    return true;
}

static sfu_status read_picture(const sfu_image *image, bool keep_colour, sfu_turn turn,
                               sfu_picture *picture, sfu_error *error) {
    const sfu_turn none = {1, 0};
    bool by_quarters = turn.cosine == 0 || turn.sine == 0, on_its_side = turn.cosine == 0;
    *picture = (sfu_picture){.width = on_its_side ? image->height : image->width,
                             .height = on_its_side ? image->width : image->height,
                             .planes = colours_of(image) == 1 ? 1 : 3,
                             .turn = by_quarters ? none : turn};
    size_t size = plane_size(picture);
    double *weights = picture->weights = calloc(size * picture->planes, sizeof *weights);
    if (!weights)
        return SFU_NO_MEMORY(error);

    sfu_view view = {.image = *image};
    for (int colour = 0; colour < picture->planes; colour++)
        if (!read_plane(&view, colour, by_quarters ? turn : none, picture) && keep_colour)
            return SFU_INVALID(error, "the aperture's %s weights are all zero",
                               colour == 0   ? "red"
                               : colour == 1 ? "green"
                                             : "blue");
    if (picture->planes == 1)
        return SFU_OK;

    /* The planes are alike if each equals the next. */
    bool is_grey = true;
    for (size_t i = 0; i < 2 * size && is_grey; i++)
        is_grey = weights[i] == weights[i + size];
    if (!is_grey && !keep_colour)
        for (size_t i = 0; i < size; i++)
            weights[i] += weights[i + size] + weights[i + 2 * size];
    if (is_grey || !keep_colour)
        picture->planes = 1;
    return SFU_OK;
}

/* Where one cell of a centred grid lies among a picture's samples, along one axis. */
typedef struct interval {
    double from, to;
    int32_t first, end;
} interval;

static interval interval_of(int32_t cell, int32_t cells, int32_t samples, double scale) {
    double from = (cell - cells / 2.0) / scale + samples / 2.0, to = from + 1 / scale;
    /* An overlap that is only rounding must not become a weight. */
    double margin = 1e-9 * fmin(1, 1 / scale);
    return (interval){from, to, (int32_t)fmax(floor(from + margin), 0),
                      (int32_t)fmin(ceil(to - margin), samples)};
}

static double overlap(interval cell, int32_t sample) {
    return SFU_MIN(cell.to, sample + 1) - SFU_MAX(cell.from, sample);
}

/* Adds the plane, `scale` times its size, to the middle of `grid`. */
static void average_areas(const sfu_picture *picture, int plane, double scale, sfu_kernel *grid) {
    const double *weights = picture->weights + plane * plane_size(picture);
    for (int32_t i = 0; i < grid->height; i++) {
        interval rows = interval_of(i, grid->height, picture->height, scale);
        for (int32_t j = 0; j < grid->width; j++) {
            interval columns = interval_of(j, grid->width, picture->width, scale);
            double sum = 0;
            for (int32_t y = rows.first; y < rows.end; y++)
                for (int32_t x = columns.first; x < columns.end; x++)
                    sum += weights[(size_t)y * picture->width + x] * overlap(columns, x) *
                           overlap(rows, y);
            grid->weights[(size_t)i * grid->width + j] = sum;
        }
    }
}

/* Bilinear, with (0, 0) in the middle of the grid and zeros around it. */
static double interpolate(const sfu_kernel *grid, double x, double y) {
    double left = floor(x), top = floor(y), sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int right = corner % 2, down = corner / 2;
        int32_t j = (int32_t)left + right + grid->anchor.x;
        int32_t i = (int32_t)top + down + grid->anchor.y;
        if (j >= 0 && j < grid->width && i >= 0 && i < grid->height)
            sum += sfu_kernel_weight(grid, j, i) * (right ? x - left : 1 - (x - left)) *
                   (down ? y - top : 1 - (y - top));
    }
    return sum;
}

/* Each weight is the sum of `fineness` x `fineness` points of the finer, upright grid. */
static void rotate_grid(const sfu_kernel *fine, int fineness, sfu_turn turn, sfu_kernel *kernel) {
    for (int32_t i = 0; i < kernel->height * fineness; i++) {
        double y = i - (kernel->height * fineness - 1) / 2.0;
        double *row = kernel->weights + (size_t)(i / fineness) * kernel->width;
        for (int32_t j = 0; j < kernel->width * fineness; j++) {
            double x = j - (kernel->width * fineness - 1) / 2.0;
            row[j / fineness] +=
                interpolate(fine, x * turn.cosine + y * turn.sine, y * turn.cosine - x * turn.sine);
        }
    }
}

/* Creates a kernel from one plane, area-averaged to span 2 * radius + 1. */
static sfu_status draw_picture(const sfu_picture *picture, int plane, double radius,
                               sfu_kernel *kernel, sfu_error *error) {
    double span = 2 * radius + 1, scale = span / SFU_MAX(picture->width, picture->height);
    double reach_x = picture->width * scale / 2, reach_y = picture->height * scale / 2;
    double cosine = fabs(picture->turn.cosine), sine = fabs(picture->turn.sine);
    SFU_TRY(sfu_aperture_grid(reach_x * cosine + reach_y * sine, reach_x * sine + reach_y * cosine,
                              kernel, error));
    if (sine == 0) {
        average_areas(picture, plane, scale, kernel);
        return SFU_OK;
    }
    int fineness = (int)SFU_CLAMP(FINE_SIDE / span, 1, MOST_FINENESS);
    sfu_kernel fine = {0};
    sfu_status status = sfu_aperture_grid(reach_x * fineness, reach_y * fineness, &fine, error);
    if (status == SFU_OK) {
        average_areas(picture, plane, scale * fineness, &fine);
        rotate_grid(&fine, fineness, picture->turn, kernel);
    }
    sfu_kernel_free(&fine);
    return status;
}

static sfu_status copy_picture(const sfu_picture *picture, int plane, sfu_kernel *kernel,
                               sfu_error *error) {
    if (picture->turn.sine != 0)
        return draw_picture(picture, plane, sfu_picture_radius(picture), kernel, error);
    SFU_TRY(sfu_kernel_create(kernel, picture->width, picture->height, error));
    memcpy(kernel->weights, picture->weights + plane * plane_size(picture),
           plane_size(picture) * sizeof *kernel->weights);
    return SFU_OK;
}

/* ---- Any aperture ---- */

sfu_status sfu_lens_check(const sfu_params *params, sfu_error *error) {
    sfu_weights aperture = params->bokeh.aperture;
    if (params->bokeh.blades.is_set && (aperture.image || aperture.name))
        return SFU_INVALID(error, "give blades or an aperture, not both");
    return aperture.image ? check_picture(aperture.image, error) : SFU_OK;
}

sfu_status sfu_aperture_create(const sfu_params *params, int colours, sfu_aperture *aperture,
                               sfu_error *error) {
    const sfu_bokeh_params *lens = &params->bokeh;
    *aperture = (sfu_aperture){.shape = {SFU_SHAPE_DISC, 0, sfu_turn_by(lens->rotation.value)},
                               .kernel_count = 1};
    if (lens->aperture.image) {
        SFU_TRY(read_picture(lens->aperture.image, colours >= 3, aperture->shape.turn,
                             &aperture->picture, error));
        aperture->kernel_count = aperture->picture.planes == 3 ? SFU_MAX_KERNELS : 1;
    } else if (lens->aperture.name) {
        aperture->shape.kind = sfu_choice_named(sfu_aperture_names, lens->aperture.name)->value;
    } else if (lens->blades.is_set) {
        aperture->shape.kind = SFU_SHAPE_BLADES;
        aperture->shape.blades = (int)lens->blades.value;
    }
    return SFU_OK;
}

void sfu_aperture_free(sfu_aperture *aperture) {
    free(aperture->picture.weights);
}

/* Each row is summed separately, which keeps the rounding of millions of weights small. */
static void scale_to_unit_sum(sfu_kernel *kernel) {
    double sum = 0;
    for (int32_t i = 0; i < kernel->height; i++) {
        double row_sum = 0;
        for (int32_t j = 0; j < kernel->width; j++)
            row_sum += sfu_kernel_weight(kernel, j, i);
        sum += row_sum;
    }
    for (size_t i = 0; i < (size_t)kernel->width * kernel->height; i++)
        kernel->weights[i] /= sum;
}

sfu_status sfu_aperture_draw(const sfu_aperture *aperture, double radius, sfu_kernel kernels[],
                             sfu_error *error) {
    const sfu_picture *picture = &aperture->picture;
    for (int k = 0; k < SFU_MAX(picture->planes, 1); k++) {
        if (!picture->planes)
            SFU_TRY(sfu_shape_draw(&aperture->shape, radius, &kernels[k], error));
        else if (radius == SFU_OWN_SIZE)
            SFU_TRY(copy_picture(picture, k, &kernels[k], error));
        else
            SFU_TRY(draw_picture(picture, k, radius, &kernels[k], error));
        scale_to_unit_sum(&kernels[k]);
    }
    if (aperture->kernel_count == 1)
        return SFU_OK;
    sfu_kernel *mean = &kernels[3];
    SFU_TRY(sfu_kernel_create(mean, kernels[0].width, kernels[0].height, error));
    for (size_t i = 0; i < (size_t)mean->width * mean->height; i++)
        mean->weights[i] =
            (kernels[0].weights[i] + kernels[1].weights[i] + kernels[2].weights[i]) / 3;
    return SFU_OK;
}
