/* Rows that are long enough to be read in three strips, of which only the ends are copied. */
#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static trial choose_filter(int kind, rng *r) {
    if (kind == 0)
        return (trial){"box", .params.box.size = SFU_SET_XY(random_size(r, 2, 200), 4)};
    if (kind == 1)
        return (trial){"gaussian",
                       .params.gaussian = {.sigma = SFU_SET_XY(random_real(r, 0.3, 7), 1),
                                           .method = SFU_METHOD_DIRECT}};
    trial t = {"correlate", .params.convolve = {.normalize = 1, .method = SFU_METHOD_DIRECT}};
    t.weights = picture_painted(SFU_F32, random_size(r, 2, 150), 2, 1, PATTERN_NOISE, 1);
    return t;
}

int main(void) {
    static const sfu_type types[] = {SFU_U8, SFU_F32, SFU_F64};
    context_pair contexts = context_pair_open((sfu_context_params){0});
    rng r = {.state = 1};
    for (int round = 0; round < 36; round++) {
        trial t = choose_filter(round % 3, &r);
        sfu_type type = types[round / 3 % 3];
        int channels = random_int(&r, 1, 3);
        int width = random_int(&r, 3200, 6000) / channels / (int)sfu_type_size(type) + 320;
        t.source =
            picture_painted(type, width / 32 * 32 + round % 2, 11, channels, PATTERN_NOISE, round);
        t.params.common.border = random_int(&r, SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO);
        check_context("%s", trial_describe(&t));
        trial_verify(&t, contexts, &r);
        trial_free(&t);
    }
    context_pair_close(&contexts);
    return check_summary();
}
