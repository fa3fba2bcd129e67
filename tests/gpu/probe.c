/* probe_gpu                 prints each device, or why a back end has none
 * probe_gpu bounds | race   commits that fault on opencl, to show that a checker would notice */
#include <stdio.h>
#include <string.h>

#include "cases.h"
#include "gpu/common/views.h"

static void print_device(void *user, const sfu_device_info *info) {
    (void)user;
    printf("%s\t%s\t%s\n", info->name, info->usable ? "usable" : "missing", info->description);
}

/* The public functions would refuse both faults, so this launches the kernel itself. */
static void commit_fault(bool is_race) {
    sfu_context *context = context_open((sfu_context_params){.device = "opencl"});
    ref_picture noise = picture_painted(SFU_U8, 8, 1, 1, PATTERN_NOISE, 1);
    sfu_view from = {.image = on_device(context, &noise)},
             to = {.image = on_device(context, &noise)};
    gpu_copy_args args = {.source = sfu_gpu_view(&from), .destination = sfu_gpu_view(&to)};
    if (is_race)
        args.destination.pixel_stride = 0;
    else
        args.source.pixel_stride = 2;

    sfu_gpu_task task = {.gpu = (sfu_gpu *)context, .error = &check_error};
    if (CHECK_OK(sfu_workspace_take(task.gpu, &task.workspace, &check_error))) {
        SFU_LAUNCH(&task, sfu_kernel_copy_pixels, SFU_SINGLE, args, .items = noise.width,
                   .buffers = {from.image.data, to.image.data});
        CHECK_OK(task.status);
        sfu_workspace_return(task.gpu, task.workspace);
    }
    sfu_image_free(context, &from.image);
    sfu_image_free(context, &to.image);
    ref_picture_free(&noise);
    sfu_context_destroy(context);
}

int main(int count, char **arguments) {
    if (count < 2) {
        sfu_devices(print_device, NULL);
        return 0;
    }
    commit_fault(strcmp(arguments[1], "race") == 0);
    return check_summary();
}
