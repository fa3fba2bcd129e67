#include "engine/weighted.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"

static void weigh_by_mask(sfu_operation *operation) {
    const sfu_format *format = &operation->format;
    sfu_window *window = &operation->window;
    operation->pointwise.weighs_by_mask = true;

    /* A weighted mean is no ratio of small integers, so it is rounded down by an offset. */
    if (window->kind == SFU_WINDOW_MEAN && window->mean.round_down &&
        !sfu_types[format->out_type].is_float) {
        double error = format->out_type == SFU_U8 ? SFU_SINGLE_MEAN_ERROR : SFU_DOUBLE_MEAN_ERROR;
        operation->pointwise.offset = error * format->white - 0.5;
        window->mean.round_down = false;
    } else if (window->kind == SFU_WINDOW_MEAN) {
        sfu_operation_round_halves_up(operation, (int64_t)window->mean.width * window->mean.height);
    }

    /* Resampling blurs the Gaussian's cut at 4 sigma, which dividing by a small weight would show.
     * So it cannot be forced: a back end resamples only where it can tell that this does no harm.
     */
    if (window->kind == SFU_WINDOW_SUM && window->sum.method == SFU_METHOD_RESAMPLE)
        window->sum.method = SFU_METHOD_AUTO;
}

static void destroy(sfu_stages *stages, sfu_device *device) {
    if (stages)
        sfu_stages_release(stages, device);
    free(stages);
}

static sfu_status create(sfu_device *device, const sfu_stages *plain, sfu_stages **made,
                         sfu_error *error) {
    sfu_stages *stages = *made = malloc(sizeof *stages + (size_t)plain->count * sizeof(sfu_stage));
    if (!stages)
        return SFU_NO_MEMORY(error);
    *stages = *plain;
    stages->stage = (sfu_stage *)(stages + 1);
    for (int i = 0; i < plain->count; i++) {
        sfu_stage *stage = &stages->stage[i];
        *stage = plain->stage[i];
        stage->prepared = (sfu_prepared){0};
        if (stage->mask_separates)
            weigh_by_mask(&stage->operation);
    }
    sfu_stage *last = &stages->stage[plain->count - 1];
    last->operation.pointwise.mixes_by_mask = last->mask_separates && last->source == SFU_SOURCE &&
                                              last->operation.pointwise.offset == 0 &&
                                              sfu_mixing_is_exact(&plain->format);
    return sfu_stages_prepare(stages, device, error);
}

sfu_status sfu_weighted_get(sfu_weighted *weighted, sfu_device *device, const sfu_stages *plain,
                            const sfu_stages **stages, sfu_error *error) {
    sfu_status status = SFU_OK;
    if (!atomic_load(&weighted->stages)) {
        /* Of threads that race, the first wins. A lock could stay held in the child of a fork. */
        sfu_stages *made, *none = NULL;
        status = create(device, plain, &made, error);
        if (status != SFU_OK || !atomic_compare_exchange_strong(&weighted->stages, &none, made))
            destroy(made, device);
    }
    *stages = atomic_load(&weighted->stages);
    return status;
}

void sfu_weighted_free(sfu_weighted *weighted, sfu_device *device) {
    destroy(atomic_load(&weighted->stages), device);
}
