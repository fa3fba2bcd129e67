/* One step of a chain on a volume. It filters along z too, or else each slice by itself. */
#ifndef CLI_RUN_VOLUME_STEP_H
#define CLI_RUN_VOLUME_STEP_H

#include "run/recipe.h"

/* Start it zeroed. It has one of the two plans. */
typedef struct cli_volume_step {
    sfu_volume_plan *plan;
    sfu_plan *flat_plan;
    sfu_image output; /* the shape of a slice */
} cli_volume_step;

/* Some packed slices of a volume. Under the wrap border, `z` may lie past an end. */
typedef struct cli_slices {
    sfu_volume volume;
    int z;
} cli_slices;

static inline sfu_volume cli_volume_of(sfu_image slice, int slices) {
    return (sfu_volume){sizeof(sfu_volume), slices, slice.row_stride * slice.height, slice};
}

static inline sfu_image cli_slice_at(const sfu_volume *volume, int index) {
    sfu_image slice = volume->slice;
    slice.data = (char *)slice.data + index * volume->slice_stride;
    return slice;
}

/* `nodata` is the file's mark for missing samples, which replaces the step's. */
bool cli_volume_step_plan(cli_volume_step *step, const cli_recipe *recipe, int index,
                          const sfu_volume *like, sfu_number nodata, sfu_error *error);

const char *cli_volume_step_describe(const cli_volume_step *step);

/* The slices that `count` outputs from number `z` on need. */
sfu_cuboid cli_volume_step_input(const cli_volume_step *step, int z, int count);

bool cli_volume_step_run(const cli_volume_step *step, const cli_slices *from, const cli_slices *to,
                         sfu_error *error);

void cli_volume_step_free(cli_volume_step *step);

#endif
