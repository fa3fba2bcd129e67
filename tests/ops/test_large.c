/* Paths that only images of some size take: the 3x3 box of bytes, and Gaussians over several tiles.
 */
#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static void verify(trial *t, context_pair contexts, int border, rng *r) {
    t->params.common.border = border;
    picture_paint(&t->source, border % 2 ? PATTERN_EXTREMES : PATTERN_NOISE, r);
    check_context("%s", trial_describe(t));
    trial_verify(t, contexts, r);
    trial_free(t);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context_pair contexts = context_pair_open(given.context);
    rng r = {.state = given.seed + 1};
    int last = given.scale == SCALE_FULL ? SFU_BORDER_ZERO : SFU_BORDER_RENORMALIZE;
    for (int border = SFU_BORDER_RENORMALIZE; border <= last; border++) {
        int channels = (border + 1) % 5 + 1;
        if (options_select(&given, "box")) {
            trial box = {
                "box", .params.box.rounding = border % 3 ? SFU_ROUNDING_NEAREST : SFU_ROUNDING_DOWN,
                .source =
                    ref_picture_create(SFU_U8, 61 + 2 * border, 23 - 3 * border, channels, 0)};
            verify(&box, contexts, border, &r);
        }
        if (options_select(&given, "box")) {
            /* Both sides of the areas at which sums of pixels with alpha outgrow 31 and 32 bits. */
            static const int sides[] = {5, 181, 182, 257, 258, 30};
            trial box = {"box", .params.box.size = SFU_SET_XY(sides[border - 1], sides[border - 1]),
                         .source = ref_picture_create(SFU_U8, 37, 21, 4, 1 + border / 2 % 2)};
            verify(&box, contexts, border, &r);
        }
        if (options_select(&given, "gaussian") && given.scale == SCALE_FULL) {
            static const double sigmas[] = {1.2, 5.1, 7.6};
            double sigma = sigmas[border % 3];
            trial wide = {"gaussian", .params.gaussian.sigma = SFU_SET_XY(sigma, sigma),
                          .source = ref_picture_create(SFU_U8, border % 2 ? 1700 : 40,
                                                       border % 2 ? 35 : 1200, 3, 0)};
            verify(&wide, contexts, border, &r);
        }
    }
    context_pair_close(&contexts);
    return check_summary();
}
