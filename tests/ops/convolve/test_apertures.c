/* The shapes that bokeh makes of one point of light. */
#include <math.h>

#include "support/check.h"
#include "support/compare.h"

enum { MIDDLE = 32, SIDE = 2 * MIDDLE + 1, RADIUS = 20 };

typedef struct spot {
    double at[SIDE][SIDE];
} spot;

static sfu_status shine(sfu_bokeh_params params, spot *result) {
    static double light[SIDE][SIDE] = {[MIDDLE][MIDDLE] = 1};
    params.struct_size = sizeof params;
    params.border = SFU_BORDER_ZERO;
    params.method = SFU_METHOD_DIRECT;
    sfu_image in = sfu_image_packed(light, SFU_F64, SIDE, SIDE, 1);
    sfu_image out = sfu_image_packed(result->at, SFU_F64, SIDE, SIDE, 1);
    return sfu_bokeh(NULL, &params, &in, &out, &check_error);
}

static spot spot_of(sfu_weights aperture, double radius, double rotation) {
    spot result = {0};
    check_context("%s, radius %g, turned %g", aperture.name ? aperture.name : "picture", radius,
                  rotation);
    CHECK_OK(shine((sfu_bokeh_params){.aperture = aperture,
                                      .radius = SFU_SET(radius),
                                      .rotation = SFU_SET(rotation)},
                   &result));
    return result;
}

static double at(const spot *s, int x, int y) {
    return s->at[MIDDLE + y][MIDDLE + x];
}

#define EACH_X_AND_Y                                                                               \
    for (int y = -MIDDLE; y <= MIDDLE; y++)                                                        \
        for (int x = -MIDDLE; x <= MIDDLE; x++)

static void test_named_shape(const char *name) {
    sfu_weights aperture = {.name = name};
    spot turned = spot_of(aperture, RADIUS, 90), upright = spot_of(aperture, RADIUS, 0);
    int reach = 0;
    EACH_X_AND_Y {
        CHECK(is_near(at(&upright, x, y), at(&upright, -x, y), 1e-9));
        CHECK(is_near(at(&upright, x, y), at(&turned, -y, x), 1e-9));
        if (at(&upright, x, y) != 0)
            reach = (int)fmax(reach, fmax(x, fmax(y, -y)));
    }
    CHECK_THAT(reach == RADIUS, "it reaches %d", reach);

    static const double radii[] = {1e-12, 0.3, 0.5, 1, 1.7, 6};
    for (size_t i = 0; i < COUNT_OF(radii); i++) {
        spot small = spot_of(aperture, radii[i], 33);
        double sum = 0;
        EACH_X_AND_Y {
            sum += fabs(at(&small, x, y));
        }
        CHECK_THAT(is_near(sum, 1, 1e-12), "its magnitudes sum to %g", sum);
    }
}

static void test_shapes_are_upright(void) {
    spot s = spot_of((sfu_weights){.name = "square"}, 3, 0);
    CHECK(is_near(at(&s, 3, -3), 1.0 / 49, 1e-15) && at(&s, 4, 0) == 0);
    s = spot_of((sfu_weights){.name = "square"}, RADIUS, 45);
    CHECK(is_near(at(&s, 0, 27), 1.0 / 41 / 41, 1e-12) && at(&s, 16, 16) == 0);
    s = spot_of((sfu_weights){.name = "heart"}, RADIUS, 0);
    CHECK(at(&s, 0, -17) == 0 && at(&s, 10, -17) > 0 && at(&s, 0, 17) > 0 && at(&s, 10, 17) == 0);
    s = spot_of((sfu_weights){.name = "star"}, RADIUS, 0);
    CHECK(at(&s, 0, -17) > 0 && at(&s, 0, 17) == 0);
    s = spot_of((sfu_weights){.name = "ring"}, RADIUS, 0);
    CHECK(at(&s, 0, 0) == 0 && at(&s, 18, 0) > 0);

    s = spot_of((sfu_weights){.name = "line"}, 3, 0);
    CHECK(is_near(at(&s, -3, 0), 1.0 / 7, 1e-15) && at(&s, 4, 0) == 0 && at(&s, 0, 1) == 0);
    s = spot_of((sfu_weights){.name = "line"}, 3, 90);
    CHECK(is_near(at(&s, 0, 3), 1.0 / 7, 1e-15) && at(&s, 1, 0) == 0);
    s = spot_of((sfu_weights){.name = "line"}, RADIUS, 45);
    CHECK(at(&s, 14, 14) > 0 && at(&s, 16, 16) == 0 && at(&s, 5, -5) == 0 && at(&s, 5, 7) == 0);

    sfu_bokeh_params triangle = {.radius = SFU_SET(RADIUS), .blades = SFU_SET(3)};
    CHECK_OK(shine(triangle, &s));
    CHECK(is_near(at(&s, 0, -RADIUS), at(&s, 0, 0) / 2, 1e-12) && at(&s, 0, 11) == 0);
    triangle.correlate = 1;
    CHECK_OK(shine(triangle, &s));
    CHECK(at(&s, 0, RADIUS) > 0 && at(&s, 0, -11) == 0);
}

static void test_a_picture_turns_as_a_shape_does(void) {
    spot heart = spot_of((sfu_weights){.name = "heart"}, MIDDLE, 0);
    sfu_image picture = sfu_image_packed(heart.at, SFU_F64, SIDE, SIDE, 1);
    for (int degrees = -90; degrees <= 270; degrees += 30) {
        spot wanted = spot_of((sfu_weights){.name = "heart"}, 9.5, degrees);
        spot got = spot_of((sfu_weights){.image = &picture}, 9.5, degrees);
        double moved = 0;
        EACH_X_AND_Y {
            moved += fabs(at(&got, x, y) - at(&wanted, x, y));
        }
        CHECK_THAT(moved < 0.02, "%g of the light lies elsewhere", moved);
    }
}

static void check_refused(sfu_image picture, const char *text) {
    spot unused;
    CHECK_REFUSED(shine((sfu_bokeh_params){.aperture.image = &picture}, &unused), text);
}

static void test_refusals(void) {
    check_context("refusals");
    check_refused(sfu_image_packed((float[]){1, -1}, SFU_F32, 2, 1, 1), "negative");
    check_refused(sfu_image_packed((float[]){1, NAN}, SFU_F32, 2, 1, 1), "non-finite");
    check_refused(sfu_image_packed((float[]){0, 0}, SFU_F32, 2, 1, 1), "all zero");
    check_refused(sfu_image_packed((float[]){1, 1}, SFU_F32, 1, 1, 2), "channels");
    sfu_image invisible = sfu_image_packed((float[]){1, 0}, SFU_F32, 1, 1, 2);
    invisible.alpha = SFU_ALPHA_STRAIGHT;
    check_refused(invisible, "all zero");
    sfu_image wide = sfu_image_packed((float[]){1}, SFU_F32, 4098, 1, 1);
    wide.pixel_stride = 0;
    check_refused(wide, "4097");

    spot unused;
    sfu_bokeh_params params = {.aperture.name = "moon"};
    CHECK_REFUSED(shine(params, &unused), "moon");
    params = (sfu_bokeh_params){.aperture.name = "star", .blades = SFU_SET(5)};
    CHECK_REFUSED(shine(params, &unused), "not both");
    params = (sfu_bokeh_params){
        .aperture.name = "square", .radius = SFU_SET(2048), .rotation = SFU_SET(45)};
    CHECK_REFUSED(shine(params, &unused), "4097");
}

int main(void) {
    static const char *const names[] = {"disc", "square", "heart", "star", "ring", "line"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        test_named_shape(names[i]);
    test_shapes_are_upright();
    test_a_picture_turns_as_a_shape_does();
    test_refusals();
    return check_summary();
}
