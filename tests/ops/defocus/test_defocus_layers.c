/* A device's defocus against the formulas of ops/layers.h, applied plainly to a whole image. */
#include <stdlib.h>

#include "filters/filter.h"
#include "ops/layers.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/options.h"
#include "support/pictures.h"

typedef struct scene {
    sfu_size size;
    float *values, *depths, *matte, *results;
    sfu_border border; /* any but zero */
    const sfu_layers *layers;
} scene;

typedef struct composite {
    double value, weight, transmittance;
} composite;

static double share_between(double depth, double from, double to) {
    return fmin(fmax((depth - from) / (to - from), 0), 1);
}

static int index_of(const scene *s, long x, long y) {
    int column = sfu_border_index(s->border, (int32_t)x, s->size.width);
    int row = sfu_border_index(s->border, (int32_t)y, s->size.height);
    return column == SFU_OUTSIDE || row == SFU_OUTSIDE ? -1 : row * s->size.width + column;
}

/* The weight of the pixel `at` under one entry of a kernel, with its purity. */
static double weight_at(const scene *s, const sfu_kernel *kernel, int j, int i, int at) {
    return sfu_kernel_weight(kernel, j, i) * pow(1 - s->matte[at], 4);
}

static void take(composite *sum, double gain, double covered, double value) {
    *sum = (composite){sum->value + gain * value, sum->weight + gain * covered,
                       sum->transmittance - gain * covered};
}

static void add_layer(const scene *s, const sfu_layer *layer, int x, int y, composite *sum) {
    const sfu_kernel *kernel = &s->layers->blurs[layer->blur].kernels[0];
    double covered = 0, behind = 0, value = 0;
    for (int i = 0; i < kernel->height; i++)
        for (int j = 0; j < kernel->width; j++) {
            int at = index_of(s, x + j - kernel->anchor.x, y + i - kernel->anchor.y);
            if (at < 0 || s->depths[at] >= layer->nearer)
                continue;
            double rise = share_between(s->depths[at], layer->farther, layer->depth);
            double member = rise - share_between(s->depths[at], layer->depth, layer->nearer);
            double weight = weight_at(s, kernel, j, i, at);
            covered += weight * member;
            behind += weight * (1 - rise);
            value += weight * member * s->values[at];
        }
    if (covered <= SFU_LAYER_NOISE_F64)
        return;
    double hidden = share_between(s->depths[index_of(s, x, y)], layer->nearer,
                                  2.0 * layer->nearer - layer->depth);
    take(sum, sum->transmittance / fmax(covered + behind, SFU_LEAST_SUPPORT * hidden), covered,
         value);
}

static void add_subject(const scene *s, int x, int y, composite *sum) {
    double a = s->matte[index_of(s, x, y)], own = s->values[index_of(s, x, y)];
    double sums[2] = {0}, weights[2] = {0}, low = own, high = own;
    for (int i = 0; a > 0 && i < SFU_OUTLINE_TAPS; i++) {
        int at = index_of(s, x + s->layers->taps[i].x, y + s->layers->taps[i].y);
        if (at < 0)
            continue;
        double radius = fabsf(s->depths[at]) * s->layers->radius;
        double share = s->matte[at] > 0 ? s->matte[at] : share_between(radius, 2.5, 1.5);
        for (int side = 0; side < 2; side++) {
            double weight = pow(side ? 1 - share : share, 8) + SFU_LEAST_TAP_WEIGHT;
            sums[side] += weight * s->values[at];
            weights[side] += weight;
        }
        low = fmin(low, s->values[at]);
        high = fmax(high, s->values[at]);
    }
    if (a == 0)
        return;
    double front = sums[0] / weights[0], back = sums[1] / weights[1];
    double value = front + (own - a * front - (1 - a) * back) * a / (a * a + (1 - a) * (1 - a));
    take(sum, sum->transmittance * a, 1, fmin(fmax(value, low), high));
}

static void add_fill(const scene *s, const sfu_fill *fill, int x, int y, composite *sum) {
    const sfu_kernel *kernel = &s->layers->blurs[fill->blur].kernels[0];
    double served = share_between(s->depths[index_of(s, x, y)] / fill->depth, 0.6, 0.75);
    double covered = 0, value = 0;
    for (int i = 0; served > 0 && i < kernel->height; i++)
        for (int j = 0; j < kernel->width; j++) {
            int at = index_of(s, x + j - kernel->anchor.x, y + i - kernel->anchor.y);
            if (at < 0)
                continue;
            double weight = weight_at(s, kernel, j, i, at) *
                            share_between(fabsf(s->depths[at]) / fill->depth, 0.6, 0.4);
            covered += weight;
            value += weight * s->values[at];
        }
    take(sum, sum->transmittance * served / fmax(covered, SFU_LEAST_SUPPORT), covered, value);
}

static double plain_result(const scene *s, int x, int y) {
    composite sum = {.transmittance = 1};
    for (int i = 0; i < s->layers->count && sum.transmittance > SFU_LAYER_NOISE_F64; i++) {
        if (s->layers->layer[i].depth == 0)
            add_subject(s, x, y, &sum);
        add_layer(s, &s->layers->layer[i], x, y, &sum);
    }
    for (int i = 0; i < s->layers->fill_count && sum.transmittance > SFU_LEAST_WEIGHT; i++)
        add_fill(s, &s->layers->fills[i], x, y, &sum);
    double lack = fmax(SFU_LEAST_WEIGHT - sum.weight, 0);
    return (sum.value + lack * s->values[index_of(s, x, y)]) / (sum.weight + lack);
}

/* Waves through all depths, a sharp disc with a soft outline, a near bar, and specks. */
static void paint(scene *s, rng *r) {
    int width = s->size.width, height = s->size.height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            double depth = 1.1 * sin(5.0 * x / width + 2.0 * y / height);
            double outside = hypot(x - 0.7 * width, y - 0.5 * height) - 0.3 * height;
            if (outside < 0)
                depth = 0;
            else if (outside < 3)
                s->matte[y * width + x] = (float)random_int(r, 0, 8) / 8;
            if (abs(x - y - width / 2) < 4)
                depth = 0.9;
            if (random_one_in(r, 400))
                depth = random_real(r, -1, 1);
            s->depths[y * width + x] = (float)fmin(fmax(depth, -1), 1);
            s->values[y * width + x] = (float)random_int(r, 0, 255);
        }
}

static void compare(sfu_context *context, const sfu_defocus_params *params, sfu_size size, rng *r) {
    size_t count = (size_t)size.width * size.height;
    scene s = {size, ref_allocate(4 * count, sizeof(float)), .border = params->border};
    s.depths = s.values + count;
    s.matte = s.depths + count;
    s.results = s.matte + count;
    paint(&s, r);
    uint8_t *bytes = ref_allocate(count, 1);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)s.values[i];

    sfu_image sources[] = {sfu_image_packed(bytes, SFU_U8, size.width, size.height, 1),
                           sfu_image_packed(s.values, SFU_F32, size.width, size.height, 1)};
    sfu_image depth = sfu_image_packed(s.depths, SFU_F32, size.width, size.height, 1);
    sfu_image matte = sfu_image_packed(s.matte, SFU_F32, size.width, size.height, 1);
    sfu_image result = sfu_image_packed(s.results, SFU_F32, size.width, size.height, 1);
    /* For an image this large, no kernel is folded. */
    sfu_stages stages = {.format = {{SFU_MAX_SIDE, SFU_MAX_SIDE}, .channels = 1, .colours = 1}};
    sfu_params resolved;
    CHECK_OK(sfu_params_resolve(&sfu_filter_defocus, params, &resolved, &check_error));
    sfu_format_set_border(&stages.format, (sfu_border)resolved.common.border);
    if (CHECK_OK(sfu_filter_defocus.build(&resolved, &stages, &check_error)))
        s.layers = stages.stage[0].operation.window.layers;
    double *wanted = ref_allocate(count, sizeof *wanted);
    for (size_t i = 0; s.layers && i < count; i++)
        wanted[i] = plain_result(&s, (int)(i % size.width), (int)(i / size.width));

    for (size_t k = 0; k < COUNT_OF(sources); k++) {
        sfu_plan *plan = NULL;
        sfu_run_params run = {.struct_size = sizeof run,
                              .source = &sources[k],
                              .inputs = (sfu_input[]){{.image = &depth}, {.image = &matte}},
                              .input_count = 2,
                              .destination = &result};
        bool ok = CHECK_OK(sfu_plan_create(context, "defocus", params, &sources[k], SFU_F32, &plan,
                                           &check_error)) &&
                  CHECK_OK(sfu_plan_run(plan, &run, &check_error));
        for (size_t i = 0; ok && i < count; i++)
            ok = CHECK_THAT(is_near(s.results[i], wanted[i], 0.5), "%s: %g for %g at %zu,%zu",
                            sfu_plan_describe(plan), s.results[i], wanted[i], i % size.width,
                            i / size.width);
        sfu_plan_destroy(plan);
    }
    sfu_stages_free(&stages);
    free(wanted), free(bytes), free(s.values);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    if (!options_select(&given, "defocus"))
        return EXIT_SKIPPED;
    sfu_context *context = context_open(given.context);
    rng r = {.state = (uint64_t)given.seed};
    sfu_defocus_params params = {.struct_size = sizeof params,
                                 .border = SFU_BORDER_RENORMALIZE,
                                 .light = SFU_LIGHT_STORED,
                                 .radius = SFU_SET(3.3)};
    compare(context, &params, (sfu_size){23, 14}, &r);
    if (given.scale == SCALE_FULL) {
        compare(context, &params, (sfu_size){300, 150}, &r);
        params.radius.value = 14;
        params.aperture.name = "star";
        compare(context, &params, (sfu_size){190, 40}, &r);
    }
    params.aperture.name = "heart";
    params.radius.value = given.scale == SCALE_FULL ? 9 : 3.3;
    for (; params.border < (given.scale == SCALE_TINY ? SFU_BORDER_MIRROR : SFU_BORDER_ZERO);
         params.border++) {
        check_context("an image narrower than the blur, border %d", params.border);
        compare(context, &params, params.border % 2 ? (sfu_size){30, 2} : (sfu_size){2, 11}, &r);
    }
    sfu_context_destroy(context);
    return check_summary();
}
