#ifndef SFU_API_VOLUME_H
#define SFU_API_VOLUME_H

#include "api/plan.h"
#include "engine/slabs.h"

struct sfu_volume_plan {
    sfu_device *device;
    sfu_format format;
    sfu_z_axis z;

    /* A filter with a footprint has stages, which engine/slice_stages.h runs. */
    sfu_stages stages;

    /* A linear one has none. The slabs' engines are those of the plans that follow. */
    sfu_slabs slabs;
    sfu_plan **layers; /* as many as the slabs have */
    sfu_plan *column;

    char description[640];
};

/* What a plan is made from. Both sets of parameters have been checked as far as they can be alone.
 */
typedef struct sfu_volume_request {
    sfu_context *context;
    const sfu_filter *filter;
    sfu_params params; /* resolved */
    sfu_z_params z;
    sfu_volume kernel; /* or the footprint; it has no slices if there is neither */
} sfu_volume_request;

static inline sfu_status sfu_not_on_a_volume(const char *what, sfu_error *error) {
    return SFU_INVALID(error, "%s cannot be used on a volume", what);
}

/* Finds the number along z that goes with the filter's pair of this name: `given`, or else that of
 * x and y. */
sfu_status sfu_volume_third(const sfu_filter *filter, const char *name, sfu_pair pair,
                            sfu_number given, double *value, sfu_error *error);

/* The same for the window of a filter that takes a radius or a size. */
sfu_status sfu_volume_depth(const sfu_volume_request *request, sfu_number radius, sfu_pair size,
                            int32_t *depth, sfu_error *error);

/* Completes the plan of a linear filter, which has its device, its format and its third axis. */
sfu_status sfu_volume_plan_linear(const sfu_volume_request *request, sfu_volume_plan *plan,
                                  sfu_error *error);

/* Copies a caller's volume of any release, and checks its number of slices. */
sfu_status sfu_volume_copy(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error);

/* The same, and checks its slices' addresses. */
sfu_status sfu_volume_take(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error);

#endif
