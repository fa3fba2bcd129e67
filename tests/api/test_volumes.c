/* What only a C caller can ask of a volume. tests/python/test_volumes.py checks the results. */
#include "support/check.h"

enum { SLICES = 9 };

static float voxels[SLICES] = {[4] = 6}, result[SLICES];

static sfu_volume column_of(float *data, int32_t slices) {
    return (sfu_volume){sizeof(sfu_volume), slices, sizeof *data,
                        sfu_image_packed(data, SFU_F32, 1, 1, 1)};
}

static int cancel(void *user, double fraction) {
    (void)user;
    return fraction >= 0;
}

static void check_partial_runs(const sfu_volume_plan *plan) {
    sfu_cuboid needed = sfu_volume_plan_input(plan, (sfu_cuboid){{0, 0, 1, 1}, 5, 2});
    CHECK(needed.z == 4 && needed.slices == 4);
    sfu_volume from = column_of(voxels + 4, 4), to = column_of(result, 2);
    sfu_volume_run_params run = {.struct_size = sizeof run,
                                 .source = &from,
                                 .source_z = 4,
                                 .destination = &to,
                                 .destination_z = 5};
    CHECK_OK(sfu_volume_plan_run(plan, &run, &check_error));
    CHECK(result[0] == 2 && result[1] == 0);

    run.progress = cancel;
    CHECK_FAILS(sfu_volume_plan_run(plan, &run, &check_error), SFU_ERROR_CANCELLED, "cancelled");
    from.slices = 3;
    CHECK_REFUSED(sfu_volume_plan_run(plan, &run, &check_error), "must cover 1x1x4 at 0,0,4");
    run.destination_z = SLICES - 1;
    CHECK_REFUSED(sfu_volume_plan_run(plan, &run, &check_error), "outside the 1x1x9 volume");
    to.slice_stride = 0;
    CHECK_REFUSED(sfu_volume_plan_run(plan, &run, &check_error), "share one address");
    run.source = NULL;
    CHECK_REFUSED(sfu_volume_plan_run(plan, &run, &check_error), "source is missing");
}

static sfu_status create(const char *filter, const void *params, const sfu_z_params *z,
                         sfu_volume_plan **plan) {
    sfu_volume like = column_of(NULL, SLICES);
    return sfu_volume_plan_create(NULL, filter, params, z, &like, 0, plan, &check_error);
}

int main(void) {
    sfu_volume_plan *plan;
    sfu_box_params oblong = {.struct_size = sizeof oblong, .size = SFU_SET_XY(3, 5)};
    sfu_z_params sigma = {.struct_size = sizeof sigma, .sigma = SFU_SET(1)};
    CHECK_REFUSED(create("box", &oblong, NULL, &plan), "give one for z too");
    CHECK_REFUSED(create("box", NULL, &sigma, &plan), "that box does not take");
    CHECK_REFUSED(create("convolve", NULL, NULL, &plan), "kernel of three axes");
    CHECK_OK(create("box", NULL, NULL, &plan));
    check_partial_runs(plan);
    sfu_volume_plan_destroy(plan);
    return check_summary();
}
