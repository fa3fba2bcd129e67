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

bool ref_kernel_has_negative(const ref_kernel *kernel) {
    for (size_t i = 0; kernel->weights && i < (size_t)kernel->width * kernel->height; i++)
        if (kernel->weights[i] < 0)
            return true;
    return false;
}

int ref_fold(sfu_border border, int index, int length) {
    while (index < 0 || index >= length) {
        if (border == SFU_BORDER_ZERO || border == SFU_BORDER_RENORMALIZE)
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

static int *fold_axis(sfu_border border, int length, int taps, int anchor) {
    int *indices = ref_allocate(length + taps - 1, sizeof(int));
    for (int i = 0; i < length + taps - 1; i++)
        indices[i] = ref_fold(border, i - anchor, length);
    return indices;
}

static void correlate_whole(double *plane, int width, int height, const ref_kernel *kernel,
                            sfu_border border, double outside) {
    int *columns = fold_axis(border, width, kernel->width, kernel->anchor.x);
    int *rows = fold_axis(border, height, kernel->height, kernel->anchor.y);
    size_t pitch = width + kernel->width - 1, padded_height = height + kernel->height - 1;
    double *padded = ref_allocate(pitch * padded_height, sizeof(double));
    for (size_t y = 0; y < padded_height; y++)
        for (size_t x = 0; x < pitch; x++)
            padded[y * pitch + x] = rows[y] < 0 || columns[x] < 0
                                        ? outside
                                        : plane[(size_t)rows[y] * width + columns[x]];

    memset(plane, 0, sizeof(double) * width * height);
    for (size_t y = 0; y < (size_t)height; y++)
        for (size_t i = 0; i < (size_t)kernel->height; i++)
            for (size_t j = 0; j < (size_t)kernel->width; j++) {
                double weight = kernel->weights[i * kernel->width + j];
                for (size_t x = 0; weight != 0 && x < (size_t)width; x++)
                    plane[y * width + x] += weight * padded[(y + i) * pitch + x + j];
            }
    free(padded);
    free(rows);
    free(columns);
}

void ref_correlate(double *plane, int width, int height, const ref_kernel *kernel,
                   sfu_border border, double outside) {
    if (kernel->weights) {
        correlate_whole(plane, width, height, kernel, border, outside);
        return;
    }
    double row_sum = total(kernel->row, kernel->width, false);
    ref_kernel row = {kernel->width, 1, .anchor = {kernel->anchor.x, 0}, .weights = kernel->row};
    ref_kernel column = {1, kernel->height, .anchor = {0, kernel->anchor.y},
                         .weights = kernel->column};
    correlate_whole(plane, width, height, &row, border, outside);
    correlate_whole(plane, width, height, &column, border, outside * row_sum);
}
