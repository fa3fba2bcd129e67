/* The engine, with lists of stages that are put together here and not by a filter. */
#include <math.h>

#include "engine/engine.h"
#include "engine/reach.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static void add_mean(sfu_stages *stages, int32_t width, int32_t height, sfu_type out_type) {
    sfu_stage *stage;
    if (CHECK_OK(sfu_stages_add(stages, out_type, &stage, &check_error)))
        stage->operation.window = (sfu_window){SFU_WINDOW_MEAN,
                                               {width / 2, height / 2, width / 2, height / 2},
                                               .mean = {width, height, false}};
}

static sfu_engine engine_for(sfu_context *context, const ref_picture *source, sfu_border border) {
    sfu_engine engine = {.device = (sfu_device *)context};
    engine.stages.output = (sfu_rect){0, 0, source->width, source->height};
    engine.stages.format = (sfu_format){.size = {source->width, source->height},
                                        .channels = source->channels,
                                        .colours = ref_colours(source),
                                        .type = source->type,
                                        .out_type = source->type,
                                        .alpha = source->alpha,
                                        .border = border,
                                        .borders = {border, border},
                                        .white = ref_full_scale(source->type)};
    return engine;
}

/* A mean along the rows into floats, and one down the columns, is a box that is rounded once. */
static void test_floats_between(sfu_context *context, sfu_type type, sfu_alpha alpha,
                                sfu_border border, bool linear) {
    ref_picture source = picture_painted(type, 61, 47, 4, PATTERN_PHOTO, border);
    source.alpha = alpha;
    ref_params box = {.box = {.border = border,
                              .light = linear ? SFU_LIGHT_LINEAR : 0,
                              .size = SFU_SET_XY(7, 5)}};
    ref_expectation expected = ref_filter("box", &box, NULL, &source, type);
    for (size_t i = 0; i < ref_sample_count(&source); i++)
        expected.answers[i].bound = fmax(expected.answers[i].bound, 1); /* floats are not exact */

    sfu_engine engine = engine_for(context, &source, border);
    engine.stages.format.linear = linear;
    add_mean(&engine.stages, 7, 1, SFU_F32);
    add_mean(&engine.stages, 1, 5, type);
    check_context("type %d, alpha %d, border %d, linear %d", type, alpha, border, linear);

    /* Only the input that the engine asks for is there, against a guard page. */
    sfu_rect part = {0, 30, 40, 17};
    if (CHECK_OK(sfu_engine_prepare(&engine, &check_error))) {
        sfu_rect input = sfu_reach(&engine.stages, part);
        ref_picture held = picture_cut(&source, input);
        ref_picture shape = {type, alpha, part.width, part.height, 4, NULL};
        buffer in = buffer_create(&held, (layout){0}), out = buffer_create(&shape, (layout){0});
        sfu_job job = {.source = {in.image, {input.x, input.y}},
                       .destination = {out.image, {part.x, part.y}}};
        CHECK_OK(sfu_engine_run(&engine, &job, &check_error));
        ref_picture got = image_read(&out.image);
        check_expected(&got, job.destination.origin, &expected, "two stages");
        ref_picture_free(&got), ref_picture_free(&held);
        buffer_free(&in), buffer_free(&out);
    }
    sfu_engine_free(&engine);
    ref_expectation_free(&expected);
    ref_picture_free(&source);
}

/* Runs an engine over the whole of `source` into a picture of `shape`, and frees it. */
static ref_picture run_engine(sfu_engine *engine, const ref_picture *source, ref_picture shape) {
    buffer in = buffer_create(source, (layout){0}), out = buffer_create(&shape, (layout){0});
    sfu_job job = {.source.image = in.image, .destination.image = out.image};
    if (CHECK_OK(sfu_engine_prepare(engine, &check_error)))
        CHECK_OK(sfu_engine_run(engine, &job, &check_error));
    ref_picture got = image_read(&out.image);
    buffer_free(&in), buffer_free(&out);
    sfu_engine_free(engine);
    return got;
}

/* The difference between the source and its mean, both ways round. */
static void test_difference(sfu_context *context, sfu_type type, int channels, sfu_alpha alpha,
                            sfu_formula_kind kind) {
    ref_picture source = picture_painted(type, 45, 9, channels, PATTERN_NOISE, kind);
    source.alpha = alpha;
    ref_picture shape = {type, alpha, source.width, source.height, channels, NULL};
    check_context("formula %d, type %d, %d channels, alpha %d", kind, type, channels, alpha);
    sfu_engine engine = engine_for(context, &source, SFU_BORDER_WRAP);
    add_mean(&engine.stages, 3, 3, type);
    ref_picture wanted = run_engine(&engine, &source, shape);
    for (size_t i = 0; i < ref_sample_count(&source); i++) {
        double detail = source.samples[i] - wanted.samples[i];
        if (alpha && (int)(i % channels) == channels - 1)
            wanted.samples[i] = source.samples[i];
        else if (alpha && source.samples[i - i % channels + channels - 1] == 0)
            wanted.samples[i] = 0;
        else
            wanted.samples[i] = ref_round(type, kind == SFU_SOURCE_MINUS_INPUT ? detail : -detail);
        wanted.samples[i] += 0.0; /* never -0 */
    }

    engine = engine_for(context, &source, SFU_BORDER_WRAP);
    add_mean(&engine.stages, 3, 3, type);
    sfu_stage *stage;
    if (CHECK_OK(sfu_stages_add_on(&engine.stages, SFU_SOURCE, type, &stage, &check_error))) {
        stage->operation.window = (sfu_window){SFU_WINDOW_FORMULA, .formula = {kind}};
        stage->inputs[stage->input_count++] = SFU_FIRST_RESULT;
    }
    ref_picture got = run_engine(&engine, &source, shape);
    check_identical(&got, &wanted, "the difference");
    ref_picture_free(&got), ref_picture_free(&wanted), ref_picture_free(&source);
}

/* What is bright is one plane, which is filtered without the source's alpha, light or nodata. */
static void test_planes_between(sfu_context *context, sfu_border border) {
    ref_picture source = picture_painted(SFU_U8, 45, 19, 4, PATTERN_NOISE, border);
    source.alpha = SFU_ALPHA_STRAIGHT;
    ref_picture plane = ref_picture_create(SFU_F32, 45, 19, 1, SFU_ALPHA_NONE);
    for (size_t i = 0; i < ref_pixel_count(&source); i++) {
        const double *pixel = source.samples + 4 * i;
        double t = fmin(fmax(fmax(fmax(pixel[0], pixel[1]), pixel[2]) / 255 - 0.4, 0) * 5, 1);
        plane.samples[i] = t * t * (3 - 2 * t) * pixel[3] / 255;
    }
    ref_params box = {.box = {.border = border, .size = SFU_SET_XY(7, 5)}};
    ref_expectation expected = ref_filter("box", &box, NULL, &plane, SFU_F32);

    check_context("planes, border %d", border);
    sfu_engine engine = engine_for(context, &source, border);
    engine.stages.format.linear = true;
    sfu_format_set_nodata(&engine.stages.format, 0);
    sfu_stage *stage;
    if (CHECK_OK(sfu_stages_add(&engine.stages, SFU_F32, &stage, &check_error))) {
        stage->operation.window =
            (sfu_window){SFU_WINDOW_FORMULA, .formula = {SFU_BRIGHT, .threshold = 0.5}};
        stage->planes = 1;
        stage->operation.format.linear = false;
    }
    add_mean(&engine.stages, 7, 5, SFU_F32);
    ref_picture got = run_engine(&engine, &source, plane);
    check_expected(&got, (sfu_point){0}, &expected, "the mean of what is bright");
    ref_picture_free(&got), ref_picture_free(&plane), ref_picture_free(&source);
    ref_expectation_free(&expected);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    if (!options_select(&given, "box"))
        return EXIT_SKIPPED;
    sfu_context *context = context_open(given.context);
    for (int border = SFU_BORDER_RENORMALIZE; border <= SFU_BORDER_ZERO; border++)
        for (int variant = 0; variant < 8; variant++)
            test_floats_between(context, variant & 1 ? SFU_U16 : SFU_U8,
                                variant & 2 ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE, border,
                                variant & 4);
    for (int border = SFU_BORDER_RENORMALIZE; border <= SFU_BORDER_ZERO; border++)
        test_planes_between(context, border);
    for (int type = SFU_U8; type <= SFU_F64; type++)
        for (int kind = SFU_SOURCE_MINUS_INPUT; kind <= SFU_INPUT_MINUS_SOURCE; kind++) {
            test_difference(context, type, 3, SFU_ALPHA_NONE, kind);
            test_difference(context, type, 6, SFU_ALPHA_NONE, kind);
            test_difference(context, type, 4, SFU_ALPHA_STRAIGHT, kind);
        }
    sfu_context_destroy(context);
    return check_summary();
}
