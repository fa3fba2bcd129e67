/* The CPU's fast paths for blurring bytes under a mask, on every instruction set. */
#include <stdio.h>

#include "ops/harness.h"
#include "support/pictures.h"
#include "support/trial.h"

static const sfu_border borders[] = {SFU_BORDER_RENORMALIZE, SFU_BORDER_REFLECT, SFU_BORDER_MIRROR,
                                     SFU_BORDER_NEAREST,     SFU_BORDER_WRAP,    SFU_BORDER_ZERO,
                                     SFU_BORDER_CONSTANT};

static void verify(trial t, context_pair contexts, const char *method, rng *r) {
    ((sfu_cpu *)contexts.first)->only_method = ((sfu_cpu *)contexts.second)->only_method = method;
    check_context("%s: %s", ((sfu_cpu *)contexts.first)->device.name, trial_describe(&t));
    trial_verify(&t, contexts, r);
    trial_free(&t);
}

/* Five channels make two groups, and three are taken interleaved if they are packed. */
static trial random_trial(const char *filter, int number, int width, int height, rng *r) {
    static const int channels[] = {3, 1, 3, 5};
    trial t = {filter,
               .source = picture_painted(SFU_U8, width, height, channels[number % 4], PATTERN_NOISE,
                                         number),
               .mask = picture_painted(number % 3 ? SFU_U8 : SFU_F32, width, height, 1,
                                       random_int(r, PATTERN_NOISE, PATTERN_BRIGHT), number + 1)};
    *(int32_t *)trial_field(&t, "border") = borders[number % COUNT_OF(borders)];
    *(int32_t *)trial_field(&t, "invert-mask") = random_one_in(r, 2);
    return t;
}

static void test_box(context_pair contexts, rng *r) {
    for (int number = 0; number < 28; number++) {
        trial t = random_trial("box", number, random_int(r, 1, 90), random_int(r, 1, 12), r);
        t.params.box.size = (sfu_pair)SFU_SET_XY(random_int(r, 1, 20), random_int(r, 2, 9));
        verify(t, contexts, NULL, r);
    }
}

/* White under a full mask, on both sides of the largest area whose sums fit 31 bits. */
static void test_largest_box(context_pair contexts, rng *r) {
    for (int side = 181; side <= 182; side++) {
        trial t = {"box",
                   {.box = {.size = SFU_SET_XY(side, side), .border = SFU_BORDER_NEAREST}},
                   ref_picture_create(SFU_U8, 3, 3, 1, SFU_ALPHA_NONE),
                   .mask = ref_picture_create(SFU_U8, 3, 3, 1, SFU_ALPHA_NONE)};
        picture_fill(&t.source, 255);
        picture_fill(&t.mask, 255);
        *ref_pixel(&t.mask, 1, 1) = 128;
        verify(t, contexts, NULL, r);
    }
}

static void test_resampling(context_pair contexts, rng *r) {
    for (int number = 0; number < 14; number++) {
        trial t =
            random_trial("gaussian", number, random_int(r, 33, 120), random_int(r, 33, 70), r);
        t.params.gaussian.sigma =
            (sfu_pair)SFU_SET_XY(random_int(r, 3, number % 2 ? 17 : 5), random_int(r, 1, 17));
        verify(t, contexts, "resample", r);
    }
}

/* Beside a white selection lie lone black pixels, whose results the Gaussian's tail decides. They
 * are in different cells, which must all be recomputed. */
static void test_resampling_lone_pixels(context_pair contexts, rng *r) {
    enum { WIDTH = 340, HEIGHT = 340, EDGE = 30 };
    trial t = {"gaussian",
               {.gaussian = {.sigma = SFU_SET_XY(20, 20)}},
               ref_picture_create(SFU_U8, WIDTH, HEIGHT, 1, SFU_ALPHA_NONE),
               .mask = ref_picture_create(SFU_U8, WIDTH, HEIGHT, 1, SFU_ALPHA_NONE)};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (x < EDGE || y < EDGE)
                *ref_pixel(&t.source, x, y) = *ref_pixel(&t.mask, x, y) = 255;
    for (int i = 0; i < 2; i++) {
        int near = EDGE + 66 + 8 * i, far = 200 + 125 * i;
        *ref_pixel(&t.mask, near, far) = *ref_pixel(&t.mask, far, near) = 255;
    }
    verify(t, contexts, "resample", r);
}

int main(void) {
    for (sfu_isa isa = 0; isa < SFU_ISA_COUNT; isa++) {
        if (!sfu_isa_is_supported(isa))
            continue;
        char device[32];
        snprintf(device, sizeof device, "cpu:%s", sfu_isa_name(isa));
        context_pair contexts =
            context_pair_open((sfu_context_params){sizeof(sfu_context_params), .device = device});
        rng r = {.state = isa + 1};
        test_box(contexts, &r);
        test_largest_box(contexts, &r);
        test_resampling(contexts, &r);
        test_resampling_lone_pixels(contexts, &r);
        context_pair_close(&contexts);
    }
    return summary_of_all_isas();
}
