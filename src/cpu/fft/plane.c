/* A transform spreads noise over the whole tile, in proportion to its peak. That harms no output if
 * every window holds a sample of about that size, which a survey of small blocks shows. */
#include "cpu/fft/plane.h"

#include <float.h>
#include <math.h>

enum { BLOCK_SIDE = 8 };

/* Single precision counts this many marks to within a quarter. */
enum { MOST_FLOAT_TAPS = 200000 };

static sfu_survey survey_rect(const sfu_fft_worker *worker, int plane, sfu_rect rect,
                              sfu_size block) {
    return worker->sieve->survey(sfu_fft_at(worker, worker->samples[plane], rect.x, rect.y),
                                 worker->transform->pitch, (sfu_size){rect.width, rect.height},
                                 block, worker->rows[0]);
}

/* Every window holds a whole block. A border can repeat a small image's one outlier, but not so
 * often that it is in all of them. */
static sfu_size block_size(const sfu_fft_worker *worker) {
    sfu_size image = worker->stage->operation->format.size;
    sfu_rect piece = sfu_fft_piece(&worker->stage->layout, worker->piece);
    return (sfu_size){SFU_CLAMP(image.width / 4, 1, SFU_MIN(BLOCK_SIDE, piece.width)),
                      SFU_CLAMP(image.height / 4, 1, SFU_MIN(BLOCK_SIDE, (piece.height + 1) / 2))};
}

/* Whether every output is sure to weigh all the samples of some block. */
static bool weighs_whole_block(const sfu_fft_worker *worker, const sfu_kernel *kernel) {
    if (kernel->taps == (int64_t)kernel->width * kernel->height)
        return true;
    sfu_size piece = worker->stage->layout.piece, block = block_size(worker);
    if (piece.width < kernel->width || piece.height < kernel->height)
        return false;
    sfu_size solid = {block.width, 2 * block.height - 1};
    for (int32_t i = 0; i < solid.height; i++)
        for (int32_t j = 0; j < solid.width; j++)
            if (sfu_kernel_weight(kernel, (kernel->width - solid.width) / 2 + j,
                                  (kernel->height - solid.height) / 2 + i) == 0)
                return false;
    return true;
}

static sfu_survey survey_plane(const sfu_fft_worker *worker, int plane) {
    const sfu_operation *operation = worker->stage->operation;
    sfu_rect input = sfu_fft_input(worker), whole = {0, 0, input.width, input.height};
    sfu_size block = block_size(worker);
    sfu_survey survey = survey_rect(worker, plane, whole, block);

    /* Every window meets the image too, so the zeros around it do not make one quiet. */
    sfu_rect image = {-input.x, -input.y, operation->format.size.width,
                      operation->format.size.height};
    sfu_rect inside = sfu_rect_intersect(whole, image);
    if (survey.floor == 0 && !sfu_rect_is_empty(inside) && !sfu_rect_contains(image, whole) &&
        (operation->format.border == SFU_BORDER_ZERO ||
         operation->format.border == SFU_BORDER_RENORMALIZE)) {
        block.width = SFU_CLAMP(inside.width / 4, 1, block.width);
        block.height = SFU_CLAMP(inside.height / 4, 1, block.height);
        survey.floor = survey_rect(worker, plane, inside, block).floor;
    }
    return survey;
}

static bool suits_one_transform(const sfu_fft_worker *worker, const sfu_kernel *kernel,
                                sfu_survey survey) {
    /* Room for the sum of a whole tile above, and for the last bits of small products below. */
    double limit = worker->is_double ? 1e280 : 1e28;
    return survey.floor >= ldexp(survey.peak, -worker->stage->precision.range[worker->is_double]) &&
           survey.peak * fmax(kernel->absolute_sum, 1) < limit &&
           survey.peak * fmin(kernel->absolute_sum, 1) > 1e8 / limit;
}

static bool filter_finite(sfu_fft_worker *worker, int plane, sfu_survey survey) {
    const sfu_kernel *kernel = sfu_fft_kernel_of(worker, plane);
    worker->peaks[plane] = fmax(worker->peaks[plane], survey.peak);
    if (survey.peak == 0)
        return true;

    /* A divisor that is lost in the noise must not pass for an exact 0. */
    double least = worker->is_double && sfu_fft_is_divisor(worker, plane) ? DBL_MIN : 0;
    if (survey.has_negative || kernel->has_negative)
        least = -INFINITY;
    if (suits_one_transform(worker, kernel, survey)) {
        sfu_fft_correlate(worker, plane, SFU_TAP_WEIGHT, worker->samples[plane]);
        if (least >= 0)
            worker->sieve->lift(worker->samples[plane], least, sfu_fft_result_count(worker));
        return true;
    }
    if (worker->is_double)
        sfu_fft_filter_in_strata(worker, plane, survey, least);
    return worker->is_double;
}

/* Takes NaN and infinities out, and counts how many of them each output weighs. */
static bool filter_with_marks(sfu_fft_worker *worker, int plane, double floor) {
    const sfu_kernel *kernel = sfu_fft_kernel_of(worker, plane);
    if (!worker->is_double && kernel->taps > MOST_FLOAT_TAPS)
        return false;
    void *samples = worker->samples[plane];
    bool has_infinity =
        worker->sieve->sift(samples, worker->marks, worker->signs, sfu_fft_sample_count(worker));
    sfu_fft_correlate(worker, plane, SFU_TAP_SUPPORT, worker->marks);
    if (sfu_fft_least_result(worker, worker->marks) < 0.5) {
        sfu_survey survey = survey_plane(worker, plane);
        /* Noise is no harm to an output that weighs a mark, so a block with one is not quiet. */
        if (weighs_whole_block(worker, kernel))
            survey.floor = fmin(floor, survey.peak);
        if (!filter_finite(worker, plane, survey))
            return false;
    }
    if (has_infinity)
        sfu_fft_correlate(worker, plane, SFU_TAP_SIGN, worker->signs);
    worker->sieve->stamp(samples, worker->marks, has_infinity ? worker->signs : NULL,
                         sfu_fft_result_count(worker));
    return true;
}

bool sfu_fft_filter_plane(sfu_fft_worker *worker, int plane) {
    sfu_survey survey = survey_plane(worker, plane);
    return isinf(survey.peak) ? filter_with_marks(worker, plane, survey.floor)
                              : filter_finite(worker, plane, survey);
}
