#include "cpu/convolve/gauss_expansion.h"

#include <math.h>
#include <stdlib.h>

#include "ops/kernel.h"

enum { ORDER = SFU_GAUSS_ORDER };

sfu_gauss_expansion sfu_gauss_expansion_shape(double sigma, sfu_gauss_blocks blocks) {
    /* Longer blocks would be a little quicker, but would exceed the error bounds. */
    int32_t radius = sfu_gaussian_radius(sigma);
    int32_t longest = SFU_MAX((int32_t)(2.6 * sqrt(radius)), 40);

    /* The error grows with the sixth power of a block's length in sigmas. */
    int32_t block = (radius + 1) / SFU_MAX(radius / longest, (int32_t)blocks);
    int32_t reach = (radius + 1) / block - 1;
    return (sfu_gauss_expansion){.block = block, .tail = radius - reach * block, .reach = reach};
}

/* The Gram polynomials by their three-term recurrence, scaled to a mean square of 1. */
static void fill_basis(const sfu_gauss_expansion *axis) {
    double length = axis->block;
    for (int32_t t = 0; t < axis->block; t++) {
        double x = t - (length - 1) / 2, value = 1, previous = 0, norm = 0;
        for (int i = 1; i < ORDER; i++) {
            double next = x * value - norm * previous;
            norm = i * sqrt((length * length - i * i) / (16 * i * i - 4));
            previous = value;
            value = next / norm;
            axis->basis[t][i] = (float)value;
        }
        axis->basis[t][0] = 1;
    }
}

/* `weights` points at the weight between the first samples of the two blocks. */
static void fill_translation(const sfu_gauss_expansion *axis, const double *weights, double share,
                             float translation[ORDER][ORDER]) {
    double sums[ORDER][ORDER] = {0};
    for (int32_t t = 0; t < axis->block; t++) {
        double moments[ORDER] = {0};
        for (int32_t s = 0; s < axis->block; s++)
            for (int j = 0; j < ORDER; j++)
                moments[j] += weights[s - t] * axis->basis[s][j];
        for (int j = 0; j < ORDER; j++)
            for (int i = 0; i < ORDER; i++)
                sums[j][i] += moments[j] * axis->basis[t][i];
    }
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; i < ORDER; i++)
            translation[j][i] = (float)(share * sums[j][i] / axis->block / axis->block);
}

static double bell(double offset, double sigma) {
    return exp(-offset * offset / (2 * sigma * sigma));
}

/* The weight of row s in output t, over its weight in one chosen output, is nearly linear in s. It
 * is interpolated between two nodes, which lie toward the heavy end of the tail. That line is then
 * written as a mix of its values just beyond the two ends, so that every factor is positive. */
static void fill_tail(const sfu_gauss_expansion *axis, double sigma, double peak) {
    double radius = sfu_gaussian_radius(sigma), chosen = 0.2 * axis->block, length = axis->tail;
    double nodes[] = {0.3 * (length - 1), 0.87 * (length - 1)}, ends[] = {-1, length};
    for (int32_t place = 0; place < axis->tail; place++) {
        double weight = peak * bell(radius + chosen - place, sigma), ratios[2];
        for (int k = 0; k < 2; k++)
            ratios[k] =
                bell(radius + place - nodes[k], sigma) / bell(radius + chosen - nodes[k], sigma);
        double slope = (ratios[1] - ratios[0]) / (nodes[1] - nodes[0]);
        for (int k = 0; k < 2; k++) {
            sfu_gauss_tail_weights *to = &axis->tail_weights[place];
            to->input[k] = (float)(weight * (place - ends[1 - k]) / (ends[k] - ends[1 - k]));
            to->output[k] = (float)(ratios[0] + slope * (ends[k] - nodes[0]));
        }
    }
}

bool sfu_gauss_expansion_create(sfu_gauss_expansion *axis, double sigma, sfu_gauss_blocks blocks) {
    int32_t radius = sfu_gaussian_radius(sigma);
    *axis = sfu_gauss_expansion_shape(sigma, blocks);
    axis->basis = calloc((size_t)axis->block, sizeof *axis->basis);
    axis->translations = calloc((size_t)axis->reach + 1, sizeof *axis->translations);
    axis->tail_weights = calloc((size_t)axis->tail, sizeof *axis->tail_weights);
    double *weights = calloc(2 * (size_t)radius + 1, sizeof *weights);
    bool has_memory = axis->basis && axis->translations && axis->tail_weights && weights;
    if (has_memory) {
        sfu_gaussian_weights(sigma, weights);
        fill_basis(axis);
        for (int32_t k = 0; k <= axis->reach; k++)
            fill_translation(axis, weights + radius + k * axis->block, k ? 1 : 0.5,
                             axis->translations[k]);
        fill_tail(axis, sigma, weights[radius]);
    }
    free(weights);
    return has_memory;
}

void sfu_gauss_expansion_free(sfu_gauss_expansion *axis) {
    free(axis->basis);
    free(axis->translations);
    free(axis->tail_weights);
}
