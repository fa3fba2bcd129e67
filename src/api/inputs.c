/* Preparing a filter's other inputs, which happens in host memory whatever the device. */
#include "api/context.h"
#include "api/plan.h"
#include "cpu/cpu.h"
#include "cpu/tile/tiles.h"
#include "engine/memory.h"

/* Host copies of the images that cannot be used as they are. */
typedef struct host_copies {
    sfu_view image, given[SFU_MAX_INPUTS], prepared[SFU_MAX_INPUTS], used[SFU_MAX_INPUTS];
} host_copies;

static sfu_rect rect_of(const sfu_image *image) {
    return (sfu_rect){0, 0, image->width, image->height};
}

/* A CPU lends its own threads; any other device borrows those of the shared context. */
static sfu_status find_pool(sfu_device *device, sfu_pool **pool, sfu_error *error) {
    if (device->backend != &sfu_backend_cpu)
        SFU_TRY(sfu_context_open(NULL, &device, error));
    *pool = ((sfu_cpu *)device)->pool;
    return SFU_OK;
}

/* Checks `*image`. If it is in device memory, makes it point to `copy`. */
static sfu_status fetch(sfu_device *device, const sfu_image **image, const char *role,
                        sfu_view *copy, sfu_error *error) {
    const sfu_image *original = *image;
    SFU_TRY(sfu_image_check(original, role, error));
    SFU_TRY(sfu_memory_check(device, original, role, error));
    if (original->memory == SFU_MEMORY_HOST)
        return SFU_OK;
    sfu_image like = *original;
    like.memory = SFU_MEMORY_HOST;
    SFU_TRY(sfu_view_alloc(device, &like, rect_of(original), copy, error));
    *image = &copy->image;
    return sfu_convert((sfu_context *)device, original, &copy->image, error);
}

static sfu_status alloc_plane(sfu_device *device, const sfu_image *image, sfu_view *plane,
                              sfu_error *error) {
    return sfu_view_alloc(device, &(sfu_image){.type = SFU_F32, .channels = 1}, rect_of(image),
                          plane, error);
}

/* Checks the place for one result. If it cannot be written directly, makes it point to `copy`. */
static sfu_status place_result(sfu_device *device, const sfu_preparation *work,
                               const sfu_image **place, const char *name, sfu_view *copy,
                               sfu_error *error) {
    const sfu_image *result = *place, *image = work->image;
    if (!result)
        return SFU_INVALID(error, "the place for the prepared %s is missing", name);
    SFU_TRY(sfu_destination_check(result, "prepared input", error));
    SFU_TRY(sfu_memory_check(device, result, "prepared input", error));
    if (result->type != SFU_F32 || result->channels != 1 || result->width != image->width ||
        result->height != image->height)
        return SFU_INVALID(error, "the prepared %s must be one f32 channel of %dx%d", name,
                           image->width, image->height);
    bool is_direct = result->memory == SFU_MEMORY_HOST && result->pixel_stride == sizeof(float) &&
                     !sfu_images_overlap(result, image);
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        is_direct &= !work->inputs[i].image || !sfu_images_overlap(result, work->inputs[i].image);
    if (is_direct)
        return SFU_OK;
    *place = &copy->image;
    return alloc_plane(device, image, copy, error);
}

/* Copies a result that was not written directly to where it was asked for. */
static sfu_status deliver(sfu_device *device, const sfu_view *copy, const sfu_image *asked,
                          sfu_error *error) {
    return copy->image.data ? sfu_convert((sfu_context *)device, &copy->image, asked, error)
                            : SFU_OK;
}

static sfu_status check_input(const sfu_input_info *info, const sfu_raw_input *input,
                              sfu_error *error) {
    if (input->built_in && input->image)
        return SFU_INVALID(error, "give the %s as an image or by name, not both", info->noun);
    if (input->built_in &&
        (!info->built_ins || !sfu_choice_named(info->built_ins, input->built_in)->name))
        return SFU_INVALID(error, "there is no built-in %s named '%.60s'", info->noun,
                           input->built_in);
    if (input->used && info->kind != SFU_INPUT_DEPTH)
        return SFU_INVALID(error, "`used` is for a depth map, not for the %s", info->noun);
    return SFU_OK;
}

static sfu_status prepare(sfu_device *device, const sfu_filter *filter, const sfu_params *params,
                          const sfu_preparation *asked, host_copies *copies, sfu_error *error) {
    sfu_preparation work = *asked;
    SFU_TRY(find_pool(device, &work.pool, error));
    SFU_TRY(fetch(device, &work.image, "source", &copies->image, error));
    for (int i = 0; i < filter->input_count; i++) {
        sfu_raw_input *input = &work.inputs[i];
        SFU_TRY(check_input(&filter->inputs[i], input, error));
        if (!input->image)
            continue;
        const char *noun = filter->inputs[i].noun;
        SFU_TRY(fetch(device, &input->image, noun, &copies->given[i], error));
        SFU_TRY(sfu_aspect_check(noun, (sfu_size){input->image->width, input->image->height},
                                 (sfu_size){work.image->width, work.image->height}, error));
    }
    for (int i = 0; i < filter->input_count; i++) {
        const sfu_input_info *info = &filter->inputs[i];
        sfu_raw_input *input = &work.inputs[i];
        if (input->prepared || (info->is_prepared && info->is_required))
            SFU_TRY(place_result(device, &work, &input->prepared, info->name, &copies->prepared[i],
                                 error));
        if (input->used)
            SFU_TRY(place_result(device, &work, &input->used, info->name, &copies->used[i], error));
    }
    SFU_TRY(filter->prepare(params, &work, error));
    for (int i = 0; i < filter->input_count; i++) {
        SFU_TRY(deliver(device, &copies->prepared[i], asked->inputs[i].prepared, error));
        SFU_TRY(deliver(device, &copies->used[i], asked->inputs[i].used, error));
    }
    return SFU_OK;
}

sfu_status sfu_inputs_prepare(sfu_context *context, const char *filter, const void *params,
                              const sfu_image *image, const sfu_raw_input *inputs, size_t count,
                              sfu_summary *summary, sfu_error *error) {
    const sfu_filter *found = sfu_filter_named(filter, error);
    if (!found)
        return SFU_ERROR_INVALID;
    if (!found->prepare)
        return SFU_INVALID(error, "%s has no inputs to prepare", filter);
    if (!inputs || count > (size_t)found->input_count)
        return SFU_INVALID(error, "%s needs a list of at most %d other inputs", filter,
                           found->input_count);
    sfu_device *device;
    sfu_params resolved;
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(sfu_params_resolve(found, params, &resolved, error));

    sfu_summary unwanted;
    sfu_preparation asked = {.image = image, .summary = summary ? summary : &unwanted};
    asked.summary->text[0] = 0;
    for (size_t i = 0; i < count; i++)
        asked.inputs[i] = inputs[i];
    host_copies copies = {0};
    sfu_status status = prepare(device, found, &resolved, &asked, &copies, error);
    sfu_view_free(device, &copies.image);
    for (int i = 0; i < SFU_MAX_INPUTS; i++) {
        sfu_view_free(device, &copies.given[i]);
        sfu_view_free(device, &copies.prepared[i]);
        sfu_view_free(device, &copies.used[i]);
    }
    return status;
}

sfu_status sfu_depth_prepare(sfu_context *context, const sfu_defocus_params *params,
                             const sfu_image *image, const sfu_image *depth,
                             const sfu_image *prepared, sfu_error *error) {
    sfu_raw_input input = {.image = depth, .prepared = prepared};
    return sfu_inputs_prepare(context, "defocus", params, image, &input, 1, NULL, error);
}

sfu_status sfu_defocus(sfu_context *context, const sfu_defocus_params *params,
                       const sfu_image *source, const sfu_image *depth,
                       const sfu_image *destination, sfu_error *error) {
    sfu_device *device;
    sfu_view shares, matte = {0};
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(sfu_params_check("defocus", params, error));
    SFU_TRY(sfu_image_check(source, "source", error));
    SFU_TRY(sfu_image_check(depth, "depth map", error));
    SFU_TRY(alloc_plane(device, source, &shares, error));
    sfu_status status = alloc_plane(device, source, &matte, error);
    sfu_raw_input raw[] = {{.image = depth, .prepared = &shares.image}, {.prepared = &matte.image}};
    sfu_input inputs[] = {{.image = &shares.image}, {.image = &matte.image}};
    sfu_run_params run = {.struct_size = sizeof run,
                          .source = source,
                          .destination = destination,
                          .inputs = inputs,
                          .input_count = SFU_COUNT(inputs)};
    if (status == SFU_OK)
        status = sfu_inputs_prepare(context, "defocus", params, source, raw, SFU_COUNT(raw), NULL,
                                    error);
    if (status == SFU_OK)
        status = sfu_filter_once(context, "defocus", params, &run, error);
    sfu_view_free(device, &shares);
    sfu_view_free(device, &matte);
    return status;
}
