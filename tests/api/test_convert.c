/* sfu_convert between any two types and layouts, sources with zero strides, and sfu_mask_resize. */
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static ref_picture awkward_picture(rng *r) {
    static const double awkward[] = {NAN,  INFINITY, -INFINITY, -0.5,    0.5,        1.5,
                                     2.5,  254.5,    256,       65534.5, 65536,      3e9,
                                     -3e9, 1e30,     -0.0,      1e-40,   0.49999997, 0.49999999999};
    sfu_type type = random_int(r, SFU_U8, SFU_F64);
    int width = random_size(r, 1, 200), height = random_size(r, 1, 12);
    int channels = random_int(r, 1, 6);
    ref_picture picture =
        picture_painted(type, width, height, channels, PATTERN_NOISE, random_bits(r));
    for (size_t i = 0; ref_is_float(type) && i < ref_sample_count(&picture); i++)
        picture.samples[i] = ref_round(type, random_one_in(r, 4) ? RANDOM_PICK(r, awkward)
                                                                 : random_real(r, -20, 300));
    return picture;
}

static void test_conversion(sfu_context *context, rng *r) {
    ref_picture wanted = awkward_picture(r), shape = wanted;
    shape.samples = NULL;
    if (random_one_in(r, 2))
        shape.type = random_int(r, SFU_U8, SFU_F64);
    buffer from = buffer_create(&wanted, layout_random(r, shape.channels));
    buffer to = buffer_create(&shape, layout_random(r, shape.channels));
    int64_t *strides[] = {&from.image.row_stride, &from.image.pixel_stride,
                          &from.image.channel_stride};
    sfu_image whole = from.image;
    if (random_one_in(r, 5)) {
        *RANDOM_PICK(r, strides) = 0;
        ref_picture_free(&wanted);
        wanted = image_read(&from.image);
    }
    check_context("%s to %s", image_describe(&from.image), image_describe(&to.image));
    if (CHECK_OK(sfu_convert(context, &from.image, &to.image, &check_error))) {
        for (size_t i = 0; i < ref_sample_count(&wanted); i++)
            wanted.samples[i] = ref_round(shape.type, wanted.samples[i]);
        ref_picture got = image_read(&to.image);
        check_identical(&got, &wanted, "sfu_convert");
        ref_picture_free(&got);
    }
    from.image = whole;
    buffer_free(&to);
    buffer_free(&from);
    ref_picture_free(&wanted);
}

static void test_flip_in_place(sfu_context *context) {
    check_context("a flip and a change of order, in place");
    uint8_t pixels[] = {1, 2, 3, 4, 5, 6};
    sfu_image from = sfu_image_packed(pixels, SFU_U8, 1, 2, 3), to = from;
    to.data = pixels + 3;
    to.row_stride = -3;
    to.order = SFU_ORDER_BGRA;
    CHECK_OK(sfu_convert(context, &from, &to, &check_error));
    for (int i = 0; i < 6; i++)
        CHECK(pixels[i] == 6 - i);
}

/* Pixel centres map onto pixel centres, and the edges repeat. */
static double stretched(const ref_picture *mask, sfu_size size, int x, int y) {
    double u = (x + 0.5) * mask->width / size.width - 0.5;
    double v = (y + 0.5) * mask->height / size.height - 0.5, sum = 0;
    u = fmin(fmax(u, 0), mask->width - 1);
    v = fmin(fmax(v, 0), mask->height - 1);
    for (int i = 0; i < mask->height; i++)
        for (int j = 0; j < mask->width; j++)
            sum += *ref_pixel(mask, j, i) * fmax(0, 1 - fabs(u - j)) * fmax(0, 1 - fabs(v - i));
    return sum / ref_full_scale(mask->type);
}

static void test_mask_resize(rng *r) {
    sfu_type type = random_int(r, SFU_U8, SFU_F64);
    int width = random_size(r, 1, 12), height = random_size(r, 1, 12);
    ref_picture mask = picture_painted(type, width, height, 1, PATTERN_PATCHES, random_bits(r));
    sfu_size size = {.width = random_int(r, width, 40)};
    size.height = random_int(r, height, 40);
    sfu_point origin = {.x = random_int(r, 0, size.width - 1)};
    origin.y = random_int(r, 0, size.height - 1);
    ref_picture shape = {SFU_F32, 0, size.width - origin.x, size.height - origin.y, 1, NULL};
    buffer from = buffer_create(&mask, layout_random(r, 1));
    buffer to = buffer_create(&shape, layout_random(r, 1));
    check_context("a mask %s over %dx%d", image_describe(&from.image), size.width, size.height);
    if (CHECK_OK(sfu_mask_resize(&from.image, size, origin, &to.image, &check_error))) {
        ref_picture got = image_read(&to.image);
        for (int i = 0; i < got.width * got.height; i++) {
            double wanted =
                stretched(&mask, size, origin.x + i % got.width, origin.y + i / got.width);
            if (!CHECK(is_near(got.samples[i], wanted, wanted == 0 ? 1e-12 : 1e-6)))
                break;
        }
        ref_picture_free(&got);
    }
    buffer_free(&to);
    buffer_free(&from);
    ref_picture_free(&mask);
}

int main(int count, char **arguments) {
    static const int rounds[] = {[SCALE_TINY] = 20, [SCALE_SMALL] = 200, [SCALE_FULL] = 1500};
    options given = options_parse(count, arguments);
    sfu_context *context = context_open(given.context);
    rng r = {.state = given.seed};
    for (int i = 0; i < rounds[given.scale]; i++)
        test_conversion(context, &r);
    test_flip_in_place(context);
    for (int i = 0; i < 40; i++)
        test_mask_resize(&r);
    sfu_context_destroy(context);
    return check_summary();
}
