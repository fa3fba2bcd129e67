#include "run/volume_step.h"

#include <stdlib.h>
#include <string.h>

#include "command/options.h"
#include "media/system.h"

bool cli_volume_step_plan(cli_volume_step *step, const cli_recipe *recipe, int index,
                          const sfu_volume *like, sfu_number nodata, sfu_error *error) {
    const cli_recipe_step *given = &recipe->steps[index];
    const sfu_image *in = &like->slice;
    int32_t asked = index == recipe->step_count - 1 ? recipe->settings->out_type : 0;
    step->output = sfu_image_packed(NULL, (sfu_type)(asked ? asked : in->type), in->width,
                                    in->height, in->channels);
    step->output.alpha = in->alpha;

    cli_step copy = {given->filter, .params = cli_allocate(given->filter->params_size, error)};
    if (!copy.params)
        return false;
    memcpy(copy.params, given->params, given->filter->params_size);
    *(sfu_number *)cli_step_param(&copy, "nodata") = nodata;
    sfu_z_params z = given->along_z;
    sfu_volume weights = cli_volume_of(given->weights, given->weight_slices);
    z.struct_size = sizeof z;
    z.kernel = given->weight_slices > 1 ? &weights : NULL;
    const char *name = given->filter->name;
    sfu_status status = given->filters_along_z
                            ? sfu_volume_plan_create(recipe->context, name, copy.params, &z, like,
                                                     asked, &step->plan, error)
                            : sfu_plan_create(recipe->context, name, copy.params, in, asked,
                                              &step->flat_plan, error);
    free(copy.params);
    return status == SFU_OK;
}

const char *cli_volume_step_describe(const cli_volume_step *step) {
    return step->plan ? sfu_volume_plan_describe(step->plan) : sfu_plan_describe(step->flat_plan);
}

sfu_cuboid cli_volume_step_input(const cli_volume_step *step, int z, int count) {
    sfu_cuboid output = {{0, 0, step->output.width, step->output.height}, z, count};
    return step->plan ? sfu_volume_plan_input(step->plan, output) : output;
}

bool cli_volume_step_run(const cli_volume_step *step, const cli_slices *from, const cli_slices *to,
                         sfu_error *error) {
    if (step->plan) {
        sfu_volume_run_params run = {.struct_size = sizeof run,
                                     .source = &from->volume,
                                     .source_z = from->z,
                                     .destination = &to->volume,
                                     .destination_z = to->z};
        return sfu_volume_plan_run(step->plan, &run, error) == SFU_OK;
    }
    for (int i = 0; i < to->volume.slices; i++) {
        sfu_image source = cli_slice_at(&from->volume, to->z + i - from->z);
        sfu_image destination = cli_slice_at(&to->volume, i);
        sfu_run_params run = {
            .struct_size = sizeof run, .source = &source, .destination = &destination};
        if (sfu_plan_run(step->flat_plan, &run, error) != SFU_OK)
            return false;
    }
    return true;
}

void cli_volume_step_free(cli_volume_step *step) {
    sfu_volume_plan_destroy(step->plan);
    sfu_plan_destroy(step->flat_plan);
}
