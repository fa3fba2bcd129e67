/* Each filter in one call. */
#include "api/plan.h"

sfu_status sfu_filter_once(sfu_context *context, const char *filter, const void *params,
                           const sfu_run_params *run, sfu_error *error) {
    const sfu_image *destination = run->destination;
    SFU_TRY(sfu_shape_check(run->source, "source", error));
    SFU_TRY(sfu_shape_check(destination, "destination", error));
    sfu_plan *plan;
    SFU_TRY(sfu_plan_create(context, filter, params, run->source, destination->type, &plan, error));
    sfu_size size = sfu_plan_output_size(plan);
    sfu_status status =
        size.width == destination->width && size.height == destination->height
            ? sfu_plan_run(plan, run, error)
            : SFU_INVALID(error, "the destination is %dx%d, but must be %dx%d", destination->width,
                          destination->height, size.width, size.height);
    sfu_plan_destroy(plan);
    return status;
}

#define ONE_CALL(filter, family)                                                                   \
    sfu_status sfu_##filter(sfu_context *context, const sfu_##family##_params *params,             \
                            const sfu_image *source, const sfu_image *destination,                 \
                            sfu_error *error) {                                                    \
        sfu_run_params run = {                                                                     \
            .struct_size = sizeof run, .source = source, .destination = destination};              \
        return sfu_filter_once(context, #filter, params, &run, error);                             \
    }

SFU_EACH_PLAIN_FILTER(ONE_CALL)

sfu_status sfu_guided(sfu_context *context, const sfu_guided_params *params,
                      const sfu_image *source, const sfu_image *guide, const sfu_image *destination,
                      sfu_error *error) {
    if (source && guide && (guide->width != source->width || guide->height != source->height))
        return SFU_INVALID(error, "the guide is %dx%d, but must be %dx%d", guide->width,
                           guide->height, source->width, source->height);
    sfu_run_params run = {.struct_size = sizeof run,
                          .source = source,
                          .destination = destination,
                          .inputs = &(sfu_input){.image = guide},
                          .input_count = 1};
    return sfu_filter_once(context, "guided", params, &run, error);
}
