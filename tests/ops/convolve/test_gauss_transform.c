/* The fast Gauss transform: the error of its weights, and whole images against the reference. */
#include <stdlib.h>
#include <string.h>

#include "cpu/convolve/gauss_expansion.h"
#include "cpu/tile/tiles.h"
#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static double tail_weight(const sfu_gauss_expansion *axis, int output, int row) {
    double weight = 0;
    for (int k = 0; k < SFU_GAUSS_TAIL_RANK; k++) {
        float input = axis->tail_weights[row].input[k],
              factor = axis->tail_weights[output].output[k];
        weight += input > 0 && factor > 0 ? (double)input * factor : NAN;
    }
    return weight;
}

/* The weight of a sample in an output, both counted from the start of the output's block. */
static double weight_of(const sfu_gauss_expansion *axis, int output, int input) {
    if (input < 0)
        return weight_of(axis, axis->block - 1 - output, axis->block - 1 - input);
    int block = input / axis->block, radius = axis->reach * axis->block + axis->tail;
    if (block > axis->reach)
        return tail_weight(axis, axis->block - 1 - output, axis->block - 1 + radius - input);
    double weight = 0;
    for (int j = 0; j < SFU_GAUSS_ORDER; j++)
        for (int i = 0; i < SFU_GAUSS_ORDER; i++)
            weight += (double)axis->basis[input % axis->block][j] *
                      axis->translations[block][j][i] * axis->basis[output][i];
    return block == 0 ? 2 * weight : weight;
}

static void check_weights(double sigma, sfu_gauss_blocks blocks, double most_sum,
                          double most_share) {
    check_context("sigma %g, %d blocks", sigma, (int)blocks);
    int radius = sfu_gaussian_radius(sigma);
    double *exact = ref_allocate(2 * radius + 1, sizeof *exact), worst_sum = 0, worst_share = 0;
    sfu_gaussian_weights(sigma, exact);
    sfu_gauss_expansion axis;
    CHECK(sfu_gauss_expansion_create(&axis, sigma, blocks));
    for (int output = 0; output < axis.block; output += 1 + axis.block / 16) {
        double sum = 0;
        for (int i = 0; i <= 2 * radius; i++) {
            double error = fabs(weight_of(&axis, output, output + i - radius) - exact[i]);
            sum += error;
            worst_share = fmax(worst_share, error / exact[i]);
        }
        worst_sum = sum <= worst_sum ? worst_sum : sum;
    }
    CHECK_THAT(worst_sum <= most_sum, "the errors add up to %g", worst_sum);
    CHECK_THAT(worst_share <= most_share, "a weight is off by %g", worst_share);
    sfu_gauss_expansion_free(&axis);
    free(exact);
}

static void verify(trial t, context_pair contexts, rng *r) {
    check_context("%s", trial_describe(&t));
    const char *description = trial_verify(&t, contexts, r);
    CHECK(description && strstr(description, "fast Gauss transform"));
    trial_free(&t);
}

static trial random_blur(sfu_type type, pattern colours, int width, rng *r) {
    double across = random_real(r, 8, 24), down = random_real(r, 8, 14);
    trial t = {"gaussian", .params.gaussian.sigma = SFU_SET_XY(across, down)};
    t.params.common.border = random_int(r, SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO);
    int height = random_int(r, 57, width > 1000 ? 57 : 150), channels = random_int(r, 1, 3);
    t.source = picture_painted(type, width, height, channels, colours, random_bits(r));
    return t;
}

/* Scattered holes, and one so large that the weight inside it falls to nothing. */
static trial blur_with_holes(sfu_type type, sfu_nan nan, rng *r) {
    trial t = {"gaussian", .params.gaussian.sigma = SFU_SET_XY(random_real(r, 10.25, 16), 11)};
    t.params.common.border = random_int(r, SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO);
    t.params.common.nan = nan;
    t.source =
        picture_painted(type, 420, 120, random_int(r, 1, 2), PATTERN_EXTREMES, random_bits(r));
    double missing = type == SFU_F32 ? NAN : 7;
    if (type != SFU_F32)
        *(sfu_number *)trial_field(&t, "nodata") = (sfu_number)SFU_SET(missing);
    for (int y = 20; y < t.source.height; y++)
        for (int x = 280; x < t.source.width; x++)
            if (x != 320 || y != 60)
                *ref_pixel(&t.source, x, y) = missing;
    picture_sprinkle(&t.source, missing, 5000, r);
    return t;
}

static void test_images(const char *device, rng *r) {
    context_pair contexts = context_pair_open((sfu_context_params){.device = device});
    ((sfu_cpu *)contexts.first)->only_method = "gauss_transform";
    ((sfu_cpu *)contexts.second)->only_method = "gauss_transform";
    verify(random_blur(SFU_U16, PATTERN_FLAT, 130, r), contexts, r);
    verify(random_blur(SFU_U16, PATTERN_PATCHES, 2200, r), contexts, r);
    verify(random_blur(SFU_I16, PATTERN_NOISE, 300, r), contexts, r);

    static const double oddities[] = {NAN, INFINITY, -INFINITY, 1e30};
    for (size_t i = 0; i < COUNT_OF(oddities); i++) {
        trial t = random_blur(SFU_F32, PATTERN_NOISE, random_int(r, 200, 400), r);
        picture_sprinkle(&t.source, oddities[i], 1, r);
        verify(t, contexts, r);
    }

    /* The sums of such a speck are subnormal. */
    trial t = random_blur(SFU_F32, PATTERN_FLAT, 400, r);
    picture_fill(&t.source, 0);
    picture_sprinkle(&t.source, 1e-36, 4, r);
    t.source.samples[0] = 1;
    verify(t, contexts, r);

    verify(blur_with_holes(SFU_F32, SFU_NAN_SKIP, r), contexts, r);
    verify(blur_with_holes(SFU_F32, SFU_NAN_PRESERVE, r), contexts, r);
    verify(blur_with_holes(SFU_U16, SFU_NAN_PRESERVE, r), contexts, r);
    verify(blur_with_holes(SFU_U16, SFU_NAN_PROPAGATE, r), contexts, r);

    /* Beside each speck of the mask, the faintest weights decide. */
    t = random_blur(SFU_U8, PATTERN_PATCHES, 300, r);
    t.mask = picture_painted(SFU_U8, 300, t.source.height, 1, PATTERN_SPARKS, 1);
    verify(t, contexts, r);
    context_pair_close(&contexts);
}

int main(void) {
    for (double sigma = SFU_LEAST_GAUSS_SIGMA; sigma < 2500;
         sigma += sigma < 60 ? 0.124 : sigma / 4) {
        check_weights(sigma, SFU_COARSE_BLOCKS, 1.5e-5, 0.03);
        check_weights(sigma, SFU_USUAL_BLOCKS, 4e-6, 0.015);
        if (sigma >= SFU_LEAST_FINE_GAUSS_SIGMA)
            check_weights(sigma, SFU_FINE_BLOCKS, 5.5e-7, 0.015);
    }
    rng r = {.state = 1};
    test_images("cpu", &r);
    test_images("cpu:generic", &r);
    return check_summary();
}
