/* Samples are sorted by magnitude into strata, which are filtered one by one. Each one's result
 * goes only to the outputs that weigh one of its samples, so its noise stays there. */
#include <math.h>

#include "cpu/fft/plane.h"

/* After this many strata have ended at their depth, each is twice as deep as the last, so that a
 * smooth fall through hundreds of powers of ten takes only a few more. */
enum { SHALLOW_STRATA = 3 };

/* The stratum that the worker holds. */
typedef struct dig {
    sfu_stratum stratum;
    sfu_seam seam;
    int depth, full; /* the latter counts the strata that ended at their depth */
    bool everywhere; /* every window holds a sample of it, or a larger one */
} dig;

/* Takes the samples from `top` down to a gap, or to the greatest depth. */
static void take_stratum(const sfu_fft_worker *worker, int plane, double top, double floor,
                         dig *taken) {
    int gap = worker->stage->precision.range[1];
    double deepest = ldexp(top, -taken->depth);
    sfu_stratum *stratum = &taken->stratum;
    *stratum = (sfu_stratum){ldexp(top, -gap), top, ldexp(1, SFU_CLAMP(ilogb(top), -1021, 1021))};
    for (;;) {
        taken->everywhere = floor > 0 && floor >= stratum->low;
        if (taken->everywhere)
            stratum->low = 0;
        taken->seam = worker->sieve->extract(worker->stratum, worker->samples[plane], *stratum,
                                             sfu_fft_sample_count(worker));
        stratum->low = ldexp(taken->seam.above, -gap);
        if (taken->seam.below == 0 || taken->seam.below < stratum->low)
            return;
        if (taken->seam.below < deepest) {
            if (++taken->full >= SHALLOW_STRATA)
                taken->depth *= 2;
            return;
        }
        stratum->low = fmax(stratum->low, deepest);
    }
}

static void filter_stratum(sfu_fft_worker *worker, int plane, const dig *taken, double least,
                           double *results) {
    const sfu_kernel *kernel = sfu_fft_kernel_of(worker, plane);
    double *values = worker->stratum, *reach = values;
    double threshold = -INFINITY, unit = taken->stratum.unit;
    if (!taken->everywhere) {
        /* Where nothing cancels and the least product clears the noise, the result itself shows
         * which outputs are reached. Otherwise the samples in each window are counted. */
        threshold = taken->seam.above / unit * kernel->smallest / 2;
        double noise = sfu_fft_noise(true) * kernel->absolute_sum * (taken->stratum.high / unit);
        if (least < 0 || threshold <= noise) {
            reach = worker->reach;
            threshold = 0.5;
            for (size_t i = 0, count = sfu_fft_sample_count(worker); i < count; i++)
                reach[i] = values[i] != 0 ? 1.0 : 0.0;
            sfu_fft_correlate(worker, plane, SFU_TAP_SUPPORT, reach);
        }
    }
    sfu_fft_correlate(worker, plane, SFU_TAP_WEIGHT, values);
    worker->sieve->confine(results, values, reach, threshold, unit, least,
                           sfu_fft_result_count(worker));
}

void sfu_fft_filter_in_strata(sfu_fft_worker *worker, int plane, sfu_survey survey, double least) {
    dig taken = {.seam.below = survey.peak, .depth = worker->stage->precision.depth};
    for (int index = 0; taken.seam.below > 0; index++) {
        take_stratum(worker, plane, taken.seam.below, survey.floor, &taken);
        /* Results take the samples' place only when the last of those has been taken. */
        bool is_last = taken.seam.below == 0;
        double *results = is_last ? worker->samples[plane]
                          : index ? worker->stratum
                                  : worker->stack;
        filter_stratum(worker, plane, &taken, least, results);
        if (index > 0)
            worker->sieve->add(is_last ? results : worker->stack, is_last ? worker->stack : results,
                               sfu_fft_result_count(worker));
    }
}
