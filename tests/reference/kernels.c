/* Weights, borders, and the correlation of one plane. */
#include <string.h>

#include "reference/definitions.h"

ref_kernel ref_kernel_create(int width, int height) {
    return (ref_kernel){width, height, .anchor = {width / 2, height / 2}, .divisor = 1,
                        .weights = ref_allocate((size_t)width * height, sizeof(double))};
}

/* A width of infinity gives ones. */
static double *bell(int count, double sigma) {
    double *weights = ref_allocate(count, sizeof(double));
    for (int i = 0; i < count; i++) {
        int distance = i - count / 2;
        weights[i] = distance == 0 ? 1 : exp(-0.5 * pow(distance / sigma, 2));
    }
    return weights;
}

static ref_kernel bell_kernel(int width, int height, double sigma_x, double sigma_y) {
    ref_kernel kernel = {width, height, .anchor = {width / 2, height / 2},
                         .row = bell(width, sigma_x), .column = bell(height, sigma_y)};
    kernel.divisor = ref_kernel_sum(&kernel, false);
    return kernel;
}

ref_kernel ref_box_kernel(int width, int height) {
    return bell_kernel(width, height, INFINITY, INFINITY);
}

ref_kernel ref_gaussian_kernel(double sigma_x, double sigma_y) {
    return bell_kernel(2 * (int)(4 * sigma_x + 0.5) + 1, 2 * (int)(4 * sigma_y + 0.5) + 1, sigma_x,
                       sigma_y);
}

/* Multiplies a bell by the polynomial that makes it its own derivative, whose coefficients follow
 * from (p g)' = (p' - x p / sigma^2) g. A correlation takes it at -x. */
static void differentiate(double *weights, int count, double sigma, int order) {
    enum { TERMS = 18 };
    double p[TERMS + 1] = {1};
    for (int n = 0; n < order; n++) {
        double next[TERMS + 1] = {0};
        for (int k = 0; k < TERMS; k++)
            next[k] = (k + 1) * p[k + 1] - (k ? p[k - 1] : 0) / (sigma * sigma);
        memcpy(p, next, sizeof p);
    }
    for (int i = 0; i < count; i++) {
        double factor = 0;
        int x = count / 2 - i;
        for (int k = order; k >= 0; k--)
            factor = factor * x + p[k];
        weights[i] *= factor;
    }
}

ref_kernel ref_derivative_kernel(sfu_pair sigma, sfu_pair order, sfu_pair truncate) {
    ref_kernel kernel = bell_kernel(2 * (int)(truncate.x * sigma.x + 0.5) + 1,
                                    2 * (int)(truncate.y * sigma.y + 0.5) + 1, sigma.x, sigma.y);
    differentiate(kernel.row, kernel.width, sigma.x, sigma.x > 0 ? (int)order.x : 0);
    differentiate(kernel.column, kernel.height, sigma.y, sigma.y > 0 ? (int)order.y : 0);
    return kernel;
}

void ref_kernel_flip(ref_kernel *kernel) {
    size_t count = (size_t)kernel->width * kernel->height;
    for (size_t i = 0; i < count / 2; i++) {
        double first = kernel->weights[i];
        kernel->weights[i] = kernel->weights[count - 1 - i];
        kernel->weights[count - 1 - i] = first;
    }
    kernel->anchor =
        (sfu_point){kernel->width - 1 - kernel->anchor.x, kernel->height - 1 - kernel->anchor.y};
}

void ref_kernel_free(ref_kernel *kernel) {
    free(kernel->weights);
    free(kernel->row);
    free(kernel->column);
}

static double total(const double *values, size_t count, bool magnitudes) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += magnitudes ? fabs(values[i]) : values[i];
    return sum;
}

double ref_kernel_sum(const ref_kernel *kernel, bool magnitudes) {
    if (kernel->weights)
        return total(kernel->weights, (size_t)kernel->width * kernel->height, magnitudes);
    return total(kernel->row, kernel->width, magnitudes) *
           total(kernel->column, kernel->height, magnitudes);
}

static bool has_negative(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i] < 0)
            return true;
    return false;
}

bool ref_kernel_has_negative(const ref_kernel *kernel) {
    if (kernel->weights)
        return has_negative(kernel->weights, (size_t)kernel->width * kernel->height);
    return has_negative(kernel->row, kernel->width) || has_negative(kernel->column, kernel->height);
}

int ref_fold(sfu_border border, int index, int length) {
    while (index < 0 || index >= length) {
        if (border == SFU_BORDER_ZERO || border == SFU_BORDER_RENORMALIZE ||
            border == SFU_BORDER_CONSTANT)
            return -1;
        if (border == SFU_BORDER_NEAREST || length == 1)
            index = index < 0 ? 0 : length - 1;
        else if (border == SFU_BORDER_WRAP)
            index += index < 0 ? length : -length;
        else if (border == SFU_BORDER_REFLECT)
            index = index < 0 ? -1 - index : 2 * length - 1 - index;
        else
            index = index < 0 ? -index : 2 * length - 2 - index;
    }
    return index;
}

sfu_border ref_border_at(ref_borders borders, int column, int row) {
    ref_borders met = {column < 0 ? borders.x : borders.y, row < 0 ? borders.y : borders.x, 0};
    return ref_has_border(met, SFU_BORDER_RENORMALIZE) ? SFU_BORDER_RENORMALIZE
           : ref_has_border(met, SFU_BORDER_ZERO)      ? SFU_BORDER_ZERO
                                                       : SFU_BORDER_CONSTANT;
}

ref_picture ref_constant_pixel(ref_borders borders, const ref_picture *like) {
    ref_picture pixel = ref_picture_create(like->type, 1, 1, like->channels, like->alpha);
    for (int c = 0; c < like->channels; c++)
        pixel.samples[c] = c < ref_colours(like) ? borders.value : ref_full_scale(like->type);
    return pixel;
}

/* Where the border has no sample, the index is `length`. */
static int *fold_axis(sfu_border border, int length, int taps, int anchor) {
    int *indices = ref_allocate(length + taps - 1, sizeof(int));
    for (int i = 0; i < length + taps - 1; i++) {
        int index = ref_fold(border, i - anchor, length);
        indices[i] = index < 0 ? length : index;
    }
    return indices;
}

/* The plane has one more column and one more row, which hold what lies outside. That row is
 * filtered too, as if it lay far outside. */
static void correlate_whole(double *plane, int width, int height, const ref_kernel *kernel,
                            ref_borders borders) {
    int *columns = fold_axis(borders.x, width, kernel->width, kernel->anchor.x);
    int *rows = fold_axis(borders.y, height, kernel->height, kernel->anchor.y);
    size_t pitch = width + kernel->width - 1;
    double *padded = ref_allocate(pitch * (height + 1), sizeof(double));
    for (size_t y = 0; y <= (size_t)height; y++)
        for (size_t x = 0; x < pitch; x++)
            padded[y * pitch + x] = plane[y * (width + 1) + columns[x]];

    for (size_t y = 0; y <= (size_t)height; y++) {
        double *sums = memset(plane + y * (width + 1), 0, sizeof(double) * width);
        for (size_t i = 0; i < (size_t)kernel->height; i++) {
            const double *row = padded + pitch * (y < (size_t)height ? rows[y + i] : height);
            for (size_t j = 0; j < (size_t)kernel->width; j++) {
                double weight = kernel->weights[i * kernel->width + j];
                for (size_t x = 0; weight != 0 && x < (size_t)width; x++)
                    sums[x] += weight * row[x + j];
            }
        }
    }
    free(padded);
    free(rows);
    free(columns);
}

void ref_correlate_within(double *plane, int width, int height, const ref_kernel *kernel,
                          ref_borders borders, ref_outside outside) {
    size_t pitch = (size_t)width + 1;
    double *framed = ref_allocate(pitch * (height + 1), sizeof(double));
    for (int y = 0; y <= height; y++)
        for (int x = 0; x <= width; x++) {
            sfu_border border = ref_border_at(borders, x < width ? x : -1, y < height ? y : -1);
            framed[y * pitch + x] = x < width && y < height         ? plane[(size_t)y * width + x]
                                    : border == SFU_BORDER_ZERO     ? outside.zero
                                    : border == SFU_BORDER_CONSTANT ? outside.constant
                                                                    : 0;
        }
    if (kernel->weights) {
        correlate_whole(framed, width, height, kernel, borders);
    } else {
        ref_kernel row = {kernel->width, 1, .anchor = {kernel->anchor.x, 0},
                          .weights = kernel->row};
        ref_kernel column = {1, kernel->height, .anchor = {0, kernel->anchor.y},
                             .weights = kernel->column};
        correlate_whole(framed, width, height, &row, borders);
        correlate_whole(framed, width, height, &column, borders);
    }
    for (size_t y = 0; y < (size_t)height; y++)
        memcpy(plane + y * width, framed + y * pitch, sizeof(double) * width);
    free(framed);
}

void ref_correlate(double *plane, int width, int height, const ref_kernel *kernel,
                   sfu_border border, double outside) {
    ref_correlate_within(plane, width, height, kernel, (ref_borders){border, border, 0},
                         (ref_outside){outside, outside});
}
