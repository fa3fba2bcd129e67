/* What defocus promises, on synthetic scenes, through the public API. */
#include <string.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static const sfu_type types[] = {SFU_U8, SFU_U16, SFU_F32, SFU_F64};

static context_pair contexts;
static rng dice = {.state = 8};

/* Scenes grow with --scale, up to several tiles. */
static int zoom;

/* A picture with its prepared depths: -1 far, 0 in focus, 1 near. */
typedef struct scene {
    trial lens;
    ref_picture depth;
} scene;

static scene scene_create(sfu_type type, int width, int height, int channels, double radius) {
    return (scene){
        .lens = {.filter = "defocus",
                 .params.defocus = {.radius = SFU_SET(radius)},
                 .source = ref_picture_create(type, width, height, channels, SFU_ALPHA_NONE)},
        .depth = ref_picture_create(SFU_F32, width, height, 1, SFU_ALPHA_NONE)};
}

static void scene_free(scene *s) {
    trial_free(&s->lens);
    ref_picture_free(&s->depth);
}

/* Gives part of the scene a depth, and a colour unless that is NULL. */
static void place(scene *s, sfu_rect rect, double depth, const double *colour) {
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++) {
            *ref_pixel(&s->depth, x, y) = depth;
            if (colour)
                memcpy(ref_pixel(&s->lens.source, x, y), colour,
                       s->lens.source.channels * sizeof *colour);
        }
}

static sfu_rect everywhere(const scene *s) {
    return (sfu_rect){0, 0, s->depth.width, s->depth.height};
}

/* Overlapping blocks at any depth before a slope. */
static void clutter(scene *s) {
    int width = s->depth.width, height = s->depth.height;
    for (int x = 0; x < width; x++)
        place(s, (sfu_rect){x, 0, 1, height}, 0.5 * x / width - 1, NULL);
    for (int i = 0; i < 8; i++) {
        sfu_rect block = {.x = random_int(&dice, 0, width - 1)};
        block.y = random_int(&dice, 0, height - 1);
        block.width = random_int(&dice, 1, width - block.x);
        block.height = random_int(&dice, 1, height - block.y);
        place(s, block, i % 4 ? random_real(&dice, -1, 1) : 0, NULL);
    }
}

/* Runs a part of the scene from just the input that it needs, all in random layouts. */
static ref_picture run_part(const scene *s, sfu_context *context, sfu_rect part) {
    const ref_picture *whole = &s->lens.source;
    ref_picture result =
        ref_picture_create(whole->type, part.width, part.height, whole->channels, whole->alpha);
    sfu_plan *plan;
    if (!CHECK_OK(trial_plan(&s->lens, context, &plan)))
        return result;
    sfu_rect input = sfu_plan_input_rect(plan, part);
    ref_picture pictures[] = {picture_cut(whole, input), picture_cut(&s->depth, input), result};
    buffer buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = buffer_create(&pictures[i], layout_random(&dice, pictures[i].channels));
    sfu_run_params run = {.struct_size = sizeof run,
                          .source = &buffers[0].image,
                          .source_origin = {input.x, input.y},
                          .depth = &buffers[1].image,
                          .depth_origin = {input.x, input.y},
                          .destination = &buffers[2].image,
                          .destination_origin = {part.x, part.y}};
    CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    result = image_read(&buffers[2].image);
    for (int i = 0; i < 3; i++) {
        buffer_free(&buffers[i]);
        ref_picture_free(&pictures[i]);
    }
    sfu_plan_destroy(plan);
    return result;
}

static ref_picture run(const scene *s) {
    return run_part(s, contexts.first, everywhere(s));
}

/* Colours count times alpha. `got` lies at `origin` in `wanted`. */
static void check_close(const ref_picture *got, sfu_point origin, const ref_picture *wanted,
                        double levels, const char *what) {
    if (!CHECK(wanted->samples))
        return;
    double full = ref_full_scale(got->type);
    for (int y = 0; y < got->height; y++)
        for (int x = 0; x < got->width; x++) {
            const double *a = ref_pixel(got, x, y),
                         *b = ref_pixel(wanted, origin.x + x, origin.y + y);
            int colours = ref_colours(got);
            for (int c = 0; c < got->channels; c++) {
                bool weigh = got->alpha == SFU_ALPHA_STRAIGHT && c < colours;
                double weight = weigh && isfinite(b[colours]) ? b[colours] / full : 1;
                if (!CHECK_THAT(is_near(a[c] * weight, b[c] * weight, levels * full / 255),
                                "%s: %g for %g at %d,%d channel %d", what, a[c], b[c], x, y, c))
                    return;
            }
        }
}

static void check_area(const ref_picture *got, const ref_picture *wanted, sfu_rect area,
                       double levels, const char *what) {
    ref_picture part = picture_cut(got, area);
    check_close(&part, (sfu_point){area.x, area.y}, wanted, levels, what);
    ref_picture_free(&part);
}

/* Any type, channels, alpha, border, light, missing samples and aperture. */
static scene random_scene(int number, double radius) {
    static const char *const names[] = {"square", "heart", "star", "ring", "line"};
    int width = random_size(&dice, 1, 20 * zoom), height = random_size(&dice, 1, 12 * zoom);
    int channels = random_int(&dice, 1, 6);
    scene s = scene_create(types[number % COUNT_OF(types)], width, height, channels, radius);
    sfu_defocus_params *params = &s.lens.params.defocus;
    s.lens.source.alpha = channels > 1 ? random_int(&dice, 0, 2) : SFU_ALPHA_NONE;
    picture_paint(&s.lens.source, random_int(&dice, 0, PATTERN_SPARKS), &dice);
    params->border = random_int(&dice, 0, SFU_BORDER_ZERO);
    params->light = random_int(&dice, 0, SFU_LIGHT_LINEAR);
    params->nan = random_int(&dice, 0, SFU_NAN_SKIP);
    if (ref_is_float(s.lens.source.type) && random_one_in(&dice, 2))
        picture_sprinkle(&s.lens.source, NAN, 2, &dice);
    if (number % 5 == 1)
        params->blades = (sfu_number)SFU_SET(5);
    if (number % 5 == 2)
        params->aperture.name = RANDOM_PICK(&dice, names);
    if (number % 5 == 3)
        s.lens.weights = picture_painted(SFU_U8, 7, 5, 3, PATTERN_NOISE, number);
    check_context("scene %d, %s", number, trial_describe(&s.lens));
    return s;
}

static ref_picture bokeh(const scene *s, double radius) {
    trial t = s->lens;
    t.filter = "bokeh";
    t.params.bokeh.radius.value = radius;
    t.params.bokeh.correlate = t.params.bokeh.method = 0;
    return trial_run(&t, contexts.first);
}

static void test_full_radius_is_bokeh(int number) {
    scene s = random_scene(number, random_real(&dice, 0.3, 2 * zoom));
    if (number % 3 == 0)
        s.lens.params.defocus.highlights = (sfu_number)SFU_SET(3);
    place(&s, everywhere(&s), number % 7 < 4 ? -1 : 1, NULL);
    ref_picture got = run(&s), wanted = bokeh(&s, s.lens.params.defocus.radius.value);
    check_close(&got, (sfu_point){0}, &wanted, 1, "one depth at the full radius");
    ref_picture_free(&got), ref_picture_free(&wanted), scene_free(&s);
}

/* One light shows the whole of what a pixel is spread over. */
static void test_one_depth_is_a_blend(double radius, double depth) {
    int middle = (int)radius + 3, side = 2 * middle + 1;
    scene s = scene_create(SFU_F32, side, side, 1, radius);
    s.lens.params.defocus.border = SFU_BORDER_ZERO;
    check_context("radius %g, depth %g", radius, depth);
    place(&s, everywhere(&s), depth, NULL);
    *ref_pixel(&s.lens.source, middle, middle) = 1;
    double blur_radius = radius * fabs(depth), slack = fmax(0.5, blur_radius / 10), sum = 0;
    ref_picture got = run(&s);
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            double distance = hypot(x - middle, y - middle), value = *ref_pixel(&got, x, y);
            sum += value;
            if (distance <= blur_radius - slack - 0.5)
                CHECK(is_near(value, *ref_pixel(&got, middle, middle), 1e-6));
            if (distance >= blur_radius + slack + 0.5)
                CHECK(is_near(value, 0, 1e-6));
        }
    CHECK_THAT(is_near(sum, 1, 1e-3), "the light sums to %g", sum);
    ref_picture_free(&got), scene_free(&s);
}

static void test_flat_stays_flat(int number) {
    scene s = random_scene(number, zoom + 2);
    ref_picture *source = &s.lens.source;
    if (s.lens.params.defocus.border == SFU_BORDER_ZERO)
        s.lens.params.defocus.border = 0;
    picture_fill(source, ref_round(source->type, 0.7 * ref_full_scale(source->type)));
    clutter(&s);
    ref_picture got = run(&s);
    check_close(&got, (sfu_point){0}, source, ref_is_float(source->type) ? 0.003 : 0, "flat");
    ref_picture_free(&got), scene_free(&s);
}

static void test_threads_layouts_and_parts_agree(int number) {
    scene s = random_scene(number, zoom + 2);
    clutter(&s);
    ref_picture whole = run(&s), again = run_part(&s, contexts.second, everywhere(&s));
    check_identical(&again, &whole, "with other threads and layouts");
    sfu_rect rect = {whole.width / 3, whole.height / 2, (whole.width + 1) / 2,
                     1 + whole.height / 4};
    ref_picture part = run_part(&s, contexts.second, rect);
    check_close(&part, (sfu_point){rect.x, rect.y}, &whole, 1, "a part");
    ref_picture_free(&whole), ref_picture_free(&again), ref_picture_free(&part), scene_free(&s);
}

static void test_focus_is_unchanged(sfu_type type) {
    int radius = 2 * zoom, side = 6 * radius;
    scene s = scene_create(type, side, side, 3, radius);
    check_context("%s", trial_describe(&s.lens));
    picture_paint(&s.lens.source, PATTERN_NOISE, &dice);
    place(&s, everywhere(&s), -0.9, NULL);
    place(&s, (sfu_rect){radius, radius, 5 * radius, 4 * radius}, 0, NULL);
    place(&s, (sfu_rect){5 * radius, 0, radius, side}, 1, NULL);
    if (ref_is_float(type))
        *ref_pixel(&s.lens.source, radius - 1, 2 * radius) = NAN;
    ref_picture got = run(&s);
    check_area(&got, &s.lens.source, (sfu_rect){radius, radius, 3 * radius, 4 * radius},
               ref_is_float(type) ? 0.003 : 0, "in focus");
    ref_picture_free(&got), scene_free(&s);
}

static const double red[] = {255, 0, 0}, blue[] = {0, 0, 255}, white[] = {255, 255, 255};

/* A glow would be red, and a seam dark blue. The subject has a slit and a single-pixel hole. */
static void test_subject_keeps_its_colour(double background) {
    int radius = 2 * zoom, side = 5 * radius;
    scene s = scene_create(SFU_U8, side, side, 3, radius);
    check_context("background at %g", background);
    place(&s, everywhere(&s), background, blue);
    place(&s, (sfu_rect){radius, radius, 3 * radius, 4 * radius}, 0, red);
    place(&s, (sfu_rect){2 * radius, radius, 2, radius}, background, blue);
    place(&s, (sfu_rect){3 * radius - 1, 4 * radius, 1, 1}, background, blue);
    ref_picture got = run(&s);
    check_identical(&got, &s.lens.source, "a sharp subject");
    ref_picture_free(&got), scene_free(&s);
}

/* Beside a sharp subject, a slightly blurred surface stays opaque to the bright one behind it. */
static void test_nothing_shines_through_a_seam(void) {
    int radius = 8 + zoom, side = 4 * radius;
    scene s = scene_create(SFU_U8, side, side, 3, radius);
    check_context("three surfaces");
    place(&s, everywhere(&s), -1, white);
    place(&s, (sfu_rect){0, radius, side, 3 * radius}, -2.0 / radius, blue);
    place(&s, (sfu_rect){2 * radius, 0, 2 * radius, side}, 0, red);
    ref_picture got = run(&s);
    check_area(&got, &s.lens.source, (sfu_rect){0, radius + 3, side, 2 * radius}, 0, "the seam");
    ref_picture_free(&got), scene_free(&s);
}

/* Across its outline, the foreground's share is that of the disc which lies on it. */
static void test_foreground_has_a_soft_edge(double background) {
    int radius = 4 + zoom, side = 6 * radius;
    scene s = scene_create(SFU_U8, side, 3 * radius, 3, radius);
    s.lens.params.defocus.light = SFU_LIGHT_STORED;
    check_context("background at %g", background);
    place(&s, everywhere(&s), background, blue);
    place(&s, (sfu_rect){0, 0, side / 2, 3 * radius}, 1, red);
    ref_picture got = run(&s), wanted = bokeh(&s, radius);
    check_area(&got, &wanted, (sfu_rect){0, radius, side, radius}, 20, "a blurred foreground");
    check_area(&got, &wanted, (sfu_rect){side / 2, radius, side / 2, radius}, 1, "outside it");
    ref_picture_free(&got), ref_picture_free(&wanted), scene_free(&s);
}

/* An edge that runs along the slope grows softer without a step. */
static void test_ramp_has_no_bands(double end) {
    int radius = 2 * zoom, width = 30 * radius, edge = 2 * radius;
    scene s = scene_create(SFU_F32, width, 2 * edge, 1, radius);
    check_context("a ramp to %g", end);
    place(&s, (sfu_rect){0, edge, width, edge}, 0, (double[]){1});
    for (int x = 0; x < width; x++)
        place(&s, (sfu_rect){x, 0, 1, 2 * edge}, end * x / (width - 1), NULL);
    ref_picture got = run(&s);
    for (int y = 0; y < edge; y++)
        for (int x = 1; x < width - radius; x++) {
            double step = *ref_pixel(&got, x, y) - *ref_pixel(&got, x - 1, y);
            double most = 1.0 / fmax(x, 30);
            if (!CHECK_THAT(step > -1e-3 && step < most, "a step of %g at %d,%d", step, x, y))
                break;
        }
    CHECK(*ref_pixel(&got, width - radius, edge - 1) > 0.3);
    ref_picture_free(&got), scene_free(&s);
}

/* Three lamps of one pixel, and a wall under them, in focus, half blurred and wholly blurred. */
static void test_highlights_follow_each_radius(void) {
    scene s = scene_create(SFU_F32, 60, 44, 1, 4);
    s.lens.params.defocus.highlights = (sfu_number)SFU_SET(8);
    check_context("highlights");
    for (int i = 0; i < 3; i++) {
        place(&s, (sfu_rect){20 * i, 0, 20, 28}, -0.5 * i, (double[]){0});
        place(&s, (sfu_rect){20 * i + 10, 10, 1, 1}, -0.5 * i, (double[]){1});
        place(&s, (sfu_rect){20 * i, 28, 20, 16}, -0.5 * i, (double[]){1});
    }
    ref_picture got = run(&s);
    for (int i = 0; i < 3; i++) {
        double light = 0;
        for (int k = 0; k < 20 * 20; k++)
            light += *ref_pixel(&got, 20 * i + k % 20, k / 20);
        CHECK_THAT(is_near(light, 1 + 4 * i, 1e-3), "lamp %d gives %g", i, light);
        for (int y = 20; y < got.height; y++)
            CHECK(*ref_pixel(&got, 20 * i + 10, y) < 1 + 1e-4);
    }
    ref_picture_free(&got), scene_free(&s);
}

static void test_a_lamp_stays_local(void) {
    int radius = 6 + zoom, side = 5 * radius;
    scene s = scene_create(SFU_F32, side, side, 1, radius);
    check_context("a lamp of 1e30");
    place(&s, everywhere(&s), -0.95, (double[]){0.5});
    *ref_pixel(&s.lens.source, 1, 1) = 1e30;
    ref_picture got = run(&s);
    check_area(&got, &s.lens.source, (sfu_rect){radius + 3, 0, 3 * radius, side}, 0.003, "far off");
    for (size_t i = 0; i < ref_sample_count(&got); i++)
        CHECK(isfinite(got.samples[i]) && got.samples[i] >= 0);
    ref_picture_free(&got), scene_free(&s);
}

/* Against the same numbers as floats, which are always blurred at full size. */
static void test_half_size(int width, const char *aperture, bool is_halved) {
    scene s = scene_create(SFU_U8, width, 1024, 1, 40);
    s.lens.params.defocus.light = SFU_LIGHT_STORED;
    s.lens.params.defocus.aperture.name = aperture;
    check_context("%s, %d wide", aperture, width);
    picture_paint(&s.lens.source, PATTERN_PHOTO, &dice);
    clutter(&s);
    sfu_plan *plan;
    if (CHECK_OK(trial_plan(&s.lens, contexts.first, &plan)))
        CHECK((strstr(sfu_plan_describe(plan), "half size") != NULL) == is_halved);
    sfu_plan_destroy(plan);
    if (is_halved) {
        sfu_rect rect = {301, 433, 210, 151};
        ref_picture got = run(&s), part = run_part(&s, contexts.second, rect);
        check_close(&part, (sfu_point){rect.x, rect.y}, &got, 1, "a part at odd coordinates");
        s.lens.source.type = SFU_F32;
        ref_picture wanted = run(&s);
        size_t count = ref_sample_count(&got), off = 0;
        for (size_t i = 0; i < count; i++)
            off += fabs(got.samples[i] - round(wanted.samples[i])) > 1;
        CHECK_THAT(off <= count / 1000, "%zu samples are more than 1 level off", off);
        ref_picture_free(&got), ref_picture_free(&part), ref_picture_free(&wanted);
    }
    scene_free(&s);
}

/* In place, from a map as it was measured. */
static void test_one_call(void) {
    uint8_t pixels[8][3] = {{255}, {255}, {255}, {255}}, map[8] = {9, 9, 9, 9}, wanted[8][3];
    for (int x = 4; x < 8; x++)
        pixels[x][2] = 255;
    memcpy(wanted, pixels, sizeof pixels);
    sfu_image image = sfu_image_packed(pixels, SFU_U8, 8, 1, 3);
    sfu_image depth = sfu_image_packed(map, SFU_U8, 8, 1, 1);
    sfu_defocus_params params = {.struct_size = sizeof params, .radius = SFU_SET(2)};
    check_context("one call");
    CHECK_OK(sfu_defocus(contexts.first, &params, &image, &depth, &image, &check_error));
    CHECK(memcmp(pixels, wanted, sizeof pixels) == 0);
    params.focus = (sfu_number)SFU_SET(0);
    CHECK_OK(sfu_defocus(contexts.first, &params, &image, &depth, &image, &check_error));
    CHECK(pixels[4][0] > 100 && pixels[3][2] > 100 && pixels[7][0] == 0);
    params.radius.value = 513;
    CHECK_REFUSED(sfu_defocus(contexts.first, &params, &image, &depth, &image, &check_error),
                  "512");
    CHECK_REFUSED(sfu_defocus(contexts.first, NULL, &image, NULL, &image, &check_error), "depth");
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    if (!options_select(&given, "defocus"))
        return EXIT_SKIPPED;
    contexts = context_pair_open(given.context);
    dice.state += given.seed;
    zoom = given.scale == SCALE_FULL ? 14 : given.scale == SCALE_SMALL ? 4 : 2;
    test_one_call();
    for (int i = 0; i < (given.cases ? given.cases : zoom + 2); i++) {
        test_full_radius_is_bokeh(i);
        test_flat_stays_flat(i);
        test_threads_layouts_and_parts_agree(i);
    }
    for (int i = 0; i < zoom; i++)
        test_one_depth_is_a_blend(2 * zoom, random_real(&dice, -1, 1));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        test_focus_is_unchanged(types[i]);
    test_subject_keeps_its_colour(-1);
    test_subject_keeps_its_colour(-0.43);
    test_nothing_shines_through_a_seam();
    test_foreground_has_a_soft_edge(0);
    test_foreground_has_a_soft_edge(-0.3);
    test_foreground_has_a_soft_edge(-1);
    test_ramp_has_no_bands(-1);
    test_ramp_has_no_bands(1);
    test_highlights_follow_each_radius();
    test_a_lamp_stays_local();
    if (given.scale == SCALE_FULL && strncmp(sfu_context_device(contexts.first), "cpu", 3) == 0) {
        test_half_size(1025, "disc", true);
        test_half_size(1024, "heart", true);
        test_half_size(1023, "disc", false);
        test_half_size(1024, "ring", false);
    }
    context_pair_close(&contexts);
    return check_summary();
}
