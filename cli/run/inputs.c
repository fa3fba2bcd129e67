#include "run/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/formats.h"
#include "imageio/load.h"
#include "imageio/writer.h"

bool cli_inputs_need_whole_frame(const sfu_filter_info *filter) {
    const sfu_input_info *info;
    for (size_t i = 0; (info = sfu_input_at(filter->name, i)); i++)
        if (info->is_prepared)
            return true;
    return false;
}

static bool names_an_input(const cli_recipe_step *step) {
    for (int i = 0; i < CLI_MAX_INPUTS; i++)
        if (step->inputs[i].data || step->built_ins[i])
            return true;
    return false;
}

bool cli_inputs_load_own(cli_inputs *inputs, const cli_recipe_step *step, const cli_source *source,
                         sfu_error *error) {
    if (!step->filter->needs_depth || names_an_input(step))
        return true;
    bool found = false;
    const sfu_input_info *info;
    for (size_t i = 0; source->picture && (info = sfu_input_at(step->filter->name, i)); i++) {
        sfu_image *own = &inputs->own[i];
        if (info->kind == SFU_INPUT_DEPTH
                ? !io_load_own_depth(source->picture, own, &inputs->own_depth_kind, error)
                : !io_load_own_matte(source->picture, own, error))
            return false;
        found = found || own->data;
    }
    return found ||
           io_fail(error,
                   "%s holds no depth map: give --matte with a cut-out of the subject, --depth "
                   "tilt, --depth radial, or --depth with a map from a depth model",
                   source->name);
}

static bool reserve_plane(cli_buffer *memory, sfu_size size, sfu_image *plane, sfu_error *error) {
    sfu_image shape = sfu_image_packed(NULL, SFU_F32, size.width, size.height, 1);
    return cli_rows_in(memory, &shape, size.height, plane, error);
}

static bool prepare(cli_inputs *inputs, const cli_recipe_step *step, sfu_context *context,
                    const sfu_image *frame, const sfu_raw_input raw[], sfu_error *error) {
    const void *params = step->params;
    sfu_defocus_params defocus;
    if (step->filter->needs_depth) {
        defocus = *(const sfu_defocus_params *)step->params;
        defocus.lock = &inputs->focus_lock;
        if (!defocus.depth_kind)
            defocus.depth_kind = (int32_t)inputs->own_depth_kind;
        params = &defocus;
    }
    return sfu_inputs_prepare(context, step->filter->name, params, frame, raw, inputs->count,
                              inputs->summary.text[0] ? NULL : &inputs->summary, error) == SFU_OK;
}

bool cli_inputs_begin_frame(cli_inputs *inputs, const cli_recipe_step *step, sfu_context *context,
                            sfu_size size, const sfu_image *frame, sfu_error *error) {
    sfu_raw_input raw[CLI_MAX_INPUTS] = {0};
    const sfu_input_info *info;
    for (size_t i = 0; (info = sfu_input_at(step->filter->name, i)); inputs->count = ++i) {
        const sfu_image *given = step->inputs[i].data  ? &step->inputs[i]
                                 : inputs->own[i].data ? &inputs->own[i]
                                                       : NULL;
        inputs->for_run[i].image = info->is_prepared ? &inputs->prepared[i] : given;
        if (!info->is_prepared) {
            if (given && (given->width != size.width || given->height != size.height))
                return io_fail(error, "the %s is %dx%d, and must have the picture's size, %dx%d",
                               info->noun, given->width, given->height, size.width, size.height);
            continue;
        }
        raw[i] = (sfu_raw_input){given, step->built_ins[i], &inputs->prepared[i], NULL};
        if (!reserve_plane(&inputs->memory[i], size, &inputs->prepared[i], error))
            return false;
        if (info->kind == SFU_INPUT_DEPTH && step->save_depth && !inputs->used_depth.data) {
            raw[i].used = &inputs->used_depth;
            if (!reserve_plane(&inputs->used_depth_memory, size, &inputs->used_depth, error))
                return false;
        }
    }
    return !cli_inputs_need_whole_frame(step->filter) ||
           prepare(inputs, step, context, frame, raw, error);
}

/* As 16-bit integers, since a writer would take floats for light, and encode them. */
bool cli_inputs_save_depth(const cli_inputs *inputs, const cli_recipe_step *step,
                           sfu_error *error) {
    const sfu_image *depth = &inputs->used_depth;
    if (!depth->data)
        return true;
    size_t count = (size_t)depth->width * (size_t)depth->height;
    uint16_t *levels = cli_allocate(count * sizeof *levels, error);
    if (!levels)
        return false;
    for (size_t i = 0; i < count; i++)
        levels[i] = (uint16_t)(((const float *)depth->data)[i] * UINT16_MAX + 0.5f);
    sfu_image map = sfu_image_packed(levels, SFU_U16, depth->width, depth->height, 1);
    io_write_options options = {.format = io_extension(step->save_depth), .quality = 100};
    io_writer *writer = io_writer_open(step->save_depth, &options, NULL, error);
    bool ok = writer && io_writer_begin_frame(writer, &map, error) &&
              io_writer_write(writer, &map, error) && io_writer_commit(writer, error);
    io_writer_close(writer);
    free(levels);
    return ok || io_fail(error, "--save-depth: %s", error->message);
}

void cli_inputs_free(cli_inputs *inputs) {
    for (int i = 0; i < CLI_MAX_INPUTS; i++) {
        io_image_free(&inputs->own[i]);
        free(inputs->memory[i].data);
    }
    free(inputs->used_depth_memory.data);
}
