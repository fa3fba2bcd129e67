/* What the Kuwahara tests share. */
#ifndef TESTS_KUWAHARA_CASES_H
#define TESTS_KUWAHARA_CASES_H

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static const sfu_type all_types[] = {SFU_U8, SFU_U16, SFU_F32, SFU_F64};

static inline trial kuwahara_of(sfu_style style, int radius, ref_picture source) {
    return (trial){.filter = "kuwahara",
                   .params.kuwahara = {.style = style, .radius = SFU_SET(radius)},
                   .source = source};
}

static inline ref_picture painted(sfu_type type, sfu_size size, int channels, sfu_alpha alpha,
                                  pattern colours, rng *r) {
    ref_picture picture = ref_picture_create(type, size.width, size.height, channels, alpha);
    picture_paint(&picture, colours, r);
    return picture;
}

/* Compares with the reference, and frees the trial. */
static inline void verify(trial t, context_pair contexts, rng *r) {
    check_context("%s", trial_describe(&t));
    trial_verify(&t, contexts, r);
    trial_free(&t);
}

/* Skipped NaN must count like the outside: a picture with a frame of it gives the same result. */
static inline void check_nan_frame(sfu_style style, int radius, sfu_context *context, rng *r) {
    const int frame = radius + 2;
    sfu_rect inner = {frame, frame, 37, 12};
    sfu_size size = {inner.width + 2 * frame, inner.height + 2 * frame};
    trial framed = kuwahara_of(style, radius, painted(SFU_F64, size, 3, 0, PATTERN_NOISE, r));
    trial bare = kuwahara_of(style, radius, picture_cut(&framed.source, inner));
    framed.params.kuwahara.nan = SFU_NAN_SKIP;
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            if (x < frame || y < frame || x >= size.width - frame || y >= size.height - frame)
                ref_pixel(&framed.source, x, y)[(x + y) % 3] = NAN;
    check_context("%s", trial_describe(&framed));
    ref_picture got = trial_run(&framed, context), wanted = trial_run(&bare, context);
    ref_picture part = picture_cut(&got, inner);
    size_t wrong = 0;
    for (size_t i = 0; i < ref_sample_count(&wanted); i++)
        wrong += !is_near(part.samples[i], wanted.samples[i], 1e-12);
    CHECK_THAT(wrong == 0, "%zu samples differ", wrong);
    CHECK_THAT(isnan(got.samples[0]), "a window with nothing valid gave %g", got.samples[0]);
    CHECK_THAT(isfinite(ref_pixel(&got, frame - 1, frame + 2)[0]), "a gap was not filled");
    ref_picture_free(&part);
    ref_picture_free(&wanted);
    ref_picture_free(&got);
    trial_free(&bare);
    trial_free(&framed);
}

#endif
