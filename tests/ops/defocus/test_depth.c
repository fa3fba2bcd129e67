/* Preparing depth maps: kinds, focus, holes and other sizes. */
#include <math.h>
#include <string.h>

#include "support/check.h"
#include "support/compare.h"

enum { SIDE = 96, SHRINK = 6, CELLS = SIDE / SHRINK };

static uint8_t photo[SIDE][SIDE];
static float shares[SIDE][SIDE];

static sfu_status prepare(sfu_defocus_params params, sfu_size size, sfu_image depth) {
    params.struct_size = sizeof params;
    sfu_rect rect = {0, 0, size.width, size.height};
    sfu_image image = sfu_image_packed(photo, SFU_U8, SIDE, SIDE, 1);
    sfu_image prepared = sfu_image_packed(shares, SFU_F32, SIDE, SIDE, 1);
    image = sfu_image_crop(&image, rect);
    prepared = sfu_image_crop(&prepared, rect);
    return sfu_depth_prepare(NULL, &params, &image, &depth, &prepared, &check_error);
}

static sfu_status prepare_row(sfu_defocus_params params, double map[5]) {
    return prepare(params, (sfu_size){5, 1}, sfu_image_packed(map, SFU_F64, 5, 1, 1));
}

static void check_row(const char *what, sfu_defocus_params params, double map[5],
                      const double wanted[5]) {
    check_context("%s", what);
    CHECK_OK(prepare_row(params, map));
    for (int x = 0; x < 5; x++)
        CHECK_THAT(is_near(shares[0][x], wanted[x], 1e-6), "%g for %g", shares[0][x], wanted[x]);
}

#define ROW(...) ((double[5]){__VA_ARGS__})
#define PARAMS(...) ((sfu_defocus_params){__VA_ARGS__})

static const sfu_defocus_params far = {.focus = SFU_SET(0)};

static void test_kinds_and_focus(void) {
    double *ramp = ROW(10, 20, 30, 40, 50);
    const double *unit = ROW(0, 0.25, 0.5, 0.75, 1);
    check_row("disparity", far, ramp, unit);
    check_row("huge", far, ROW(-1.6e308, -8e307, 0, 8e307, 1.6e308), unit);
    check_row("inverted", PARAMS(.focus = SFU_SET(0), .depth_kind = SFU_DEPTH_INVERTED),
              ROW(5, 4, 3, 2, 1), unit);
    check_row("distance", PARAMS(.focus = SFU_SET(0), .depth_kind = SFU_DEPTH_DISTANCE),
              ROW(INFINITY, 12, 6, 4, 3), unit);
    check_row("focus", PARAMS(.focus = SFU_SET(0.5)), ramp, ROW(-1, -0.5, 0, 0.5, 1));
    check_row("focus-at", PARAMS(.focus_at = SFU_SET_XY(4, 0)), ramp,
              ROW(-1, -0.75, -0.5, -0.25, 0));
    check_row("range", PARAMS(.focus = SFU_SET(0.25), .focus_range = SFU_SET(0.25)), ramp,
              ROW(0, 0, 0, 0.5, 1));
    check_row("all in range", PARAMS(.focus = SFU_SET(0.5), .focus_range = SFU_SET(0.5)), ramp,
              ROW(0));
    check_row("constant", PARAMS(0), ROW(7, 7, 7, 7, 7), ROW(0));
    check_row("constant is far", PARAMS(.focus = SFU_SET(1)), ROW(7, 7, 7, 7, 7),
              ROW(-1, -1, -1, -1, -1));
    check_row("holes", far, ROW(NAN, 1, INFINITY, 2, -INFINITY), ROW(0, 0, 0, 1, 1));

    check_context("refusals");
    CHECK_REFUSED(prepare_row(far, ROW(NAN, NAN, INFINITY, NAN, NAN)), "no finite");
    CHECK_REFUSED(prepare_row(PARAMS(.depth_kind = SFU_DEPTH_DISTANCE), ROW(0)), "no positive");
    CHECK_REFUSED(prepare_row(PARAMS(.focus_at = SFU_SET_XY(5, 0)), ramp), "outside");
    CHECK_REFUSED(prepare_row(PARAMS(.focus = SFU_SET(0), .focus_at = SFU_SET_XY(0, 0)), ramp),
                  "not both");
}

static void test_default_focus(void) {
    static uint16_t map[SIDE][SIDE];
    check_context("default focus on a floor");
    for (int i = 0; i < SIDE * SIDE; i++)
        map[i / SIDE][i % SIDE] = (uint16_t)i;
    CHECK_OK(
        prepare(PARAMS(0), (sfu_size){SIDE, SIDE}, sfu_image_packed(map, SFU_U16, SIDE, SIDE, 1)));
    /* Nine tenths of the way through the 32x32 pixels in the middle is number 921. */
    CHECK(shares[32 + 921 / 32][32 + 921 % 32] == 0);
}

static bool in_disc(double x, double y, double radius) {
    return hypot(x - SIDE / 2.0, y - SIDE / 2.0) < radius;
}

static void check_follows_photo(void) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (!CHECK_THAT(is_near(shares[y][x], photo[y][x] > 128, 1e-5), "%g at %d,%d",
                            shares[y][x], x, y))
                return;
}

static void test_outlines_follow_the_photo(void) {
    static float holed[SIDE][SIDE], coarse[CELLS][CELLS], fine[2 * SIDE][2 * SIDE];
    sfu_size size = {SIDE, SIDE};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            bool inside = in_disc(x, y, 30);
            photo[y][x] = (uint8_t)((inside ? 200 : 60) + (x * 7 + y * 13) % 9);
            holed[y][x] = in_disc(x, y, 36) && !in_disc(x, y, 27) ? NAN : (float)inside;
            for (int i = 0; i < 4; i++)
                fine[2 * y + i / 2][2 * x + i % 2] = inside;
        }
    /* The coarse map is also half a cell too fat. */
    for (int y = 0; y < CELLS; y++)
        for (int x = 0; x < CELLS; x++)
            coarse[y][x] = in_disc((x + 0.5) * SHRINK, (y + 0.5) * SHRINK, 33);

    const sfu_image maps[] = {sfu_image_packed(holed, SFU_F32, SIDE, SIDE, 1),
                              sfu_image_packed(coarse, SFU_F32, CELLS, CELLS, 1),
                              sfu_image_packed(fine, SFU_F32, 2 * SIDE, 2 * SIDE, 1),
                              sfu_image_packed(shares, SFU_F32, SIDE, SIDE, 1)};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        check_context("map %zu", i);
        CHECK_OK(prepare(far, size, maps[i]));
        check_follows_photo();
    }
}

static void test_a_blurred_foreground_covers_its_fringe(void) {
    uint8_t step[CELLS] = {1, 1, 1, 1, 1, 1, 1, 1};
    sfu_image map = sfu_image_packed(step, SFU_U8, CELLS, 1, 1);
    check_context("fringe");
    for (int i = 0; i < SIDE * SIDE; i++)
        photo[i / SIDE][i % SIDE] = i % SIDE < SIDE / 2 ? 200 : 60;
    for (int focus = 0; focus < 2; focus++) {
        CHECK_OK(prepare(PARAMS(.focus = SFU_SET(focus), .radius = SFU_SET(11)),
                         (sfu_size){SIDE, SIDE}, map));
        for (int x = 0; x < SIDE; x++)
            CHECK(is_near(shares[9][x], (x < SIDE / 2 + (focus ? 0 : 4)) - focus, 1e-5));
    }
}

/* A line of in-between depths along an outline goes to the more blurred side. */
static void test_flying_pixels_are_snapped(void) {
    static float map[SIDE][SIDE];
    check_context("flying pixels");
    for (int i = 0; i < SIDE * SIDE; i++)
        map[i / SIDE][i % SIDE] = i % SIDE < 40 ? 1 : i % SIDE == 40 ? 0.6f : 0;
    CHECK_OK(prepare(PARAMS(.focus = SFU_SET(0.6)), (sfu_size){SIDE, SIDE},
                     sfu_image_packed(map, SFU_F32, SIDE, SIDE, 1)));
    CHECK(shares[9][39] > 0 && shares[9][40] == -1 && shares[9][41] == -1);
}

/* Whatever the photo shows. */
static void test_a_slope_stays_even(void) {
    uint8_t slope[CELLS];
    check_context("slope");
    for (int x = 0; x < CELLS; x++)
        slope[x] = (uint8_t)x;
    CHECK_OK(prepare(far, (sfu_size){SIDE, SIDE}, sfu_image_packed(slope, SFU_U8, CELLS, 1, 1)));
    for (int x = 0; x < SIDE; x++) {
        double wanted = fmin(fmax(((x + 0.5) / SHRINK - 0.5) / (CELLS - 1), 0), 1);
        CHECK_THAT(is_near(shares[SIDE / 3][x], wanted, 1e-5), "%g at %d", shares[SIDE / 3][x], x);
    }
}

static void test_a_lock_holds_focus_and_scale(void) {
    sfu_focus_lock lock = {0};
    sfu_defocus_params params = {
        .focus_at = SFU_SET_XY(2, 0), .focus_range = SFU_SET(0.25), .lock = &lock};
    check_row("flat", params, ROW(7, 7, 7, 7, 7), ROW(0, 0, 0, 0, 0));
    CHECK(!lock.is_set);
    check_row("first", params, ROW(10, 20, 30, 40, 50), ROW(-1, 0, 0, 0, 1));
    CHECK(lock.is_set && lock.focus == 30 && lock.sharp == 10 && lock.full_blur == 10);
    check_row("later", params, ROW(35, 40, 45, 50, 90), ROW(0, 0, 0.5, 1, 1));
    check_row("flat again", params, ROW(15, 15, 15, 15, 15), ROW(-0.5, -0.5, -0.5, -0.5, -0.5));
}

static void test_inputs_are_checked(void) {
    static float used[SIDE][SIDE];
    sfu_image image = sfu_image_packed(photo, SFU_U8, SIDE, SIDE, 1);
    sfu_image prepared = sfu_image_packed(shares, SFU_F32, SIDE, SIDE, 1);
    sfu_image depths = sfu_image_packed(used, SFU_F32, SIDE, SIDE, 1);
    sfu_raw_input raw[2] = {{.built_in = "tilt", .prepared = &prepared, .used = &depths}};
    sfu_summary summary;
#define PREPARE() sfu_inputs_prepare(NULL, "defocus", NULL, &image, raw, 2, &summary, &check_error)
    check_context("inputs");
    CHECK_OK(PREPARE());
    CHECK(strcmp(summary.text, "focus 0.500, focus-range 0.100") == 0);
    CHECK(used[0][9] == 0 && used[SIDE - 1][9] == 1);
    CHECK(is_near(shares[0][9], -1, 1e-6) && shares[SIDE / 2][9] == 0);
    raw[1].image = &image;
    CHECK_REFUSED(PREPARE(), "matte needs");
    raw[0].image = &image;
    CHECK_REFUSED(PREPARE(), "not both");
    raw[0] = (sfu_raw_input){.built_in = "spiral", .prepared = &prepared};
    CHECK_REFUSED(PREPARE(), "spiral");
    raw[0].built_in = NULL;
    raw[1].image = NULL;
    CHECK_REFUSED(PREPARE(), "depth map");
}

int main(void) {
    test_inputs_are_checked();
    test_kinds_and_focus();
    test_a_lock_holds_focus_and_scale();
    test_default_focus();
    test_outlines_follow_the_photo();
    test_a_slope_stays_even();
    test_a_blurred_foreground_covers_its_fringe();
    test_flying_pixels_are_snapped();
    return check_summary();
}
