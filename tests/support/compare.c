#include "support/compare.h"

#include <math.h>

#include "support/check.h"

bool is_near(double got, double wanted, double bound) {
    if (!isfinite(got) || !isfinite(wanted))
        return got == wanted || (isnan(got) && isnan(wanted));
    return fabs(got - wanted) <= bound;
}

static bool is_answer(double got, const ref_answer *answer, double strictness) {
    for (int i = 0; i < answer->count; i++)
        if (is_near(got, answer->values[i], answer->bound / strictness))
            return true;
    return false;
}

/* Gives NaN for the mark of missing samples. The value next to it may stand for the mark's value.
 */
static double read_mark(double got, sfu_type type, double nodata, ref_answer *answer) {
    if (got == ref_round(type, nodata))
        return NAN;
    if (got == ref_next_value(type, nodata))
        return is_answer(got, answer, 1) ? got : nodata;
    return got;
}

bool check_expected(const ref_picture *got, sfu_point origin, const ref_expectation *expected,
                    const char *what) {
    size_t wrong = 0, loose = 0;
    struct {
        int x, y, channel;
        double value;
        ref_answer answer;
    } first = {0};
    for (int y = 0; y < got->height; y++)
        for (int x = 0; x < got->width; x++) {
            const double *pixel = ref_pixel(got, x, y);
            for (int c = 0; c < got->channels; c++) {
                ref_answer answer = ref_answers(expected, origin.x + x, origin.y + y)[c];
                double value = pixel[c];
                if (answer.zero_if_hidden && pixel[got->channels - 1] == 0)
                    answer = (ref_answer){.count = 1};
                else if (expected->nodata.is_set && c < ref_colours(got))
                    value = read_mark(value, got->type, expected->nodata.value, &answer);
                /* A bound of 4 levels can come out an ulp short, and 1 level must still pass. */
                loose += expected->mostly_tight && !is_answer(value, &answer, 4 - 1e-12);
                if (is_answer(value, &answer, 1) && !(expected->non_negative && value < 0))
                    continue;
                if (wrong++ == 0) {
                    first.x = origin.x + x;
                    first.y = origin.y + y;
                    first.channel = c;
                    first.value = pixel[c];
                    first.answer = answer;
                }
            }
        }
    size_t count = ref_sample_count(got);
    return CHECK_THAT(wrong == 0,
                      "%s: %zu of %zu samples are wrong; (%d, %d) channel %d is %.12g, not %.12g "
                      "within %.3g%s",
                      what, wrong, count, first.x, first.y, first.channel, first.value,
                      first.answer.values[0], first.answer.bound,
                      first.answer.count > 1 ? " (or a tied value)" : "") &&
           CHECK_THAT(loose <= ref_sample_count(&expected->shape) / 1000,
                      "%s: %zu of %zu samples are off by more than 1/255", what, loose, count);
}

bool check_identical(const ref_picture *got, const ref_picture *wanted, const char *what) {
    if (!CHECK_THAT(got->width == wanted->width && got->height == wanted->height &&
                        got->channels == wanted->channels,
                    "%s: the shapes differ", what))
        return false;
    size_t i = 0, count = ref_sample_count(got);
    const double *a = got->samples, *b = wanted->samples;
    while (i < count && is_near(a[i], b[i], 0) && (a[i] != 0 || signbit(a[i]) == signbit(b[i])))
        i++;
    return CHECK_THAT(i == count, "%s: (%zu, %zu) channel %zu is %.17g, not %.17g", what,
                      i / got->channels % got->width, i / got->channels / got->width,
                      i % got->channels, a[i], b[i]);
}
