/* Kernels whose results are often exact halves, which must round up under every method. */
#include <string.h>

#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

/* One row of whole weights, which is divided by its sum. */
typedef struct row_kernel {
    int count, weights[6];
    int offset_in_halves;
} row_kernel;

static const row_kernel kernels[] = {
    {2, {1, 1}, 0},    {3, {1, 4, 1}, 0},          {3, {1, 2, 1}, 0},      {3, {1, 8, 1}, 0},
    {3, {3, 1, 2}, 0}, {6, {1, 1, 1, 1, 1, 1}, 0}, {4, {-1, 9, 9, -1}, 0}, {1, {1}, 1}};

/* In whole numbers, under the wrap border. */
static double exact_result(const row_kernel *kernel, const ref_picture *source, int x, int y,
                           int c) {
    int sum = 0, total = 0;
    for (int k = 0; k < kernel->count; k++) {
        int column = (x + k - kernel->count / 2 + source->width) % source->width;
        sum += kernel->weights[k] * (int)ref_pixel(source, column, y)[c];
        total += kernel->weights[k];
    }
    double rounded = floor((2 * sum + (1 + kernel->offset_in_halves) * total) / (2.0 * total));
    return fmin(fmax(rounded, 0), ref_full_scale(source->type));
}

/* An image with alpha is opaque, so that its colours' results are the same. */
static trial trial_of(const row_kernel *kernel, sfu_type type, bool has_alpha) {
    trial t = {"correlate",
               .params.convolve = {.border = SFU_BORDER_WRAP,
                                   .normalize = 1,
                                   .offset = SFU_SET(kernel->offset_in_halves / 2.0)},
               .source = picture_painted(type, 150, 20, 3 + has_alpha, PATTERN_NOISE, 1),
               .weights = ref_picture_create(SFU_F64, kernel->count, 1, 1, SFU_ALPHA_NONE)};
    for (int k = 0; k < kernel->count; k++)
        t.weights.samples[k] = kernel->weights[k];
    t.source.alpha = has_alpha ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
    for (size_t i = 0; has_alpha && i < ref_pixel_count(&t.source); i++)
        t.source.samples[4 * i + 3] = ref_full_scale(type);
    return t;
}

static void check_halves(const trial *t, const row_kernel *kernel, sfu_context *context) {
    check_context("%s", trial_describe(t));
    ref_picture got = trial_run(t, context);
    int wrong = 0;
    for (int y = 0; got.samples && y < got.height; y++)
        for (int x = 0; x < got.width; x++)
            for (int c = 0; c < 3; c++)
                wrong += ref_pixel(&got, x, y)[c] != exact_result(kernel, &t->source, x, y, c);
    CHECK_THAT(wrong == 0, "%d samples are wrong", wrong);
    ref_picture_free(&got);
}

static void test_kernel(const row_kernel *kernel, sfu_type type, bool has_alpha,
                        sfu_context *context) {
    static const sfu_method methods[] = {SFU_METHOD_AUTO, SFU_METHOD_DIRECT, SFU_METHOD_SEPARABLE,
                                         SFU_METHOD_FFT};
    trial t = trial_of(kernel, type, has_alpha);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        t.params.convolve.method = methods[i];
        check_halves(&t, kernel, context);
    }
    if (kernel->count % 2 == 0 && kernel->weights[0] == kernel->weights[1]) {
        t.filter = "box";
        memset(&t.params, 0, sizeof t.params);
        t.params.box.size = (sfu_pair)SFU_SET_XY(kernel->count, 1);
        t.params.box.border = SFU_BORDER_WRAP;
        ref_picture_free(&t.weights);
        check_halves(&t, kernel, context);
    }
    trial_free(&t);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    sfu_context *context = context_open(given.context);
    for (size_t i = 0; i < COUNT_OF(kernels) && options_select(&given, "correlate"); i++)
        for (int has_alpha = 0; has_alpha < 2; has_alpha++) {
            test_kernel(&kernels[i], SFU_U8, has_alpha, context);
            test_kernel(&kernels[i], SFU_U16, has_alpha, context);
        }
    sfu_context_destroy(context);
    return check_summary();
}
