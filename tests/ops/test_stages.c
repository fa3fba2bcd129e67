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

    sfu_engine engine = {(sfu_device *)context, .region = {0, 0, source.width, source.height}};
    engine.stages.output = engine.region;
    engine.stages.format = (sfu_format){{source.width, source.height},
                                        4,
                                        ref_colours(&source),
                                        type,
                                        type,
                                        alpha,
                                        border,
                                        .white = ref_full_scale(type),
                                        .linear = linear};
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
    sfu_context_destroy(context);
    return check_summary();
}
