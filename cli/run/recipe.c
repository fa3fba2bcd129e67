#include "run/recipe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/nearest.h"
#include "command/options.h"
#include "command/params.h"
#include "command/values.h"
#include "imageio/cores.h"
#include "imageio/formats.h"
#include "imageio/load.h"
#include "media/system.h"
#include "media/video/containers.h"
#include "run/console.h"

static bool is_bare_word(const char *text) {
    return isalpha((unsigned char)text[0]) && !strpbrk(text, "./ ,;");
}

/* The step's parameter of that name, or NULL if its filter has none. */
static const void *find_param(const cli_recipe_step *step, const char *name) {
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(step->filter->name, i)); i++)
        if (strcmp(param->name, name) == 0)
            return (const char *)step->params + param->offset;
    return NULL;
}

static cli_status load_weights(const sfu_param_info *option, sfu_weights *weights, bool names_z,
                               cli_recipe_step *step, sfu_error *error) {
    const char *text = weights->name, *nearest = cli_value_nearest(option, text);
    if (nearest && strcmp(nearest, text) == 0)
        return CLI_DONE;
    if (nearest && is_bare_word(text) && access(text, F_OK) != 0)
        return cli_usage(error,
                         "--%s: '%.200s' is neither a file nor a built-in name; did you mean '%s'?",
                         option->name, text, nearest);
    if (option->choices && is_bare_word(text) && access(text, F_OK) != 0)
        return cli_usage(error, "--%s: '%.200s' is neither a file nor a built-in name; see --help",
                         option->name, text);

    sfu_image *image = &step->weights;
    if (!io_load_weights(text, strcmp(option->name, "aperture") == 0, image, &step->weight_slices,
                         error)) {
        io_set_error(error, "--%s: %s", option->name, error->message);
        return io_names_weights_file(text) ? CLI_FAILED : CLI_USAGE;
    }
    if (image->width == 1 && step->weight_slices > 1 && !names_z) { /* it is (H, W, 1) */
        *image = sfu_image_packed(image->data, (sfu_type)image->type, image->height,
                                  step->weight_slices, 1);
        step->weight_slices = 1;
    }
    *weights = (sfu_weights){.image = step->weight_slices > 1 ? NULL : image};
    return CLI_DONE;
}

/* --axes with a z makes every window 3-D, unless it was given as a pair, a 2-D kernel or a 2-D
 * footprint. */
static bool filters_along_z(const cli_step *given, const cli_recipe_step *step,
                            const cli_settings *settings) {
    const sfu_z_params *z = &step->along_z;
    bool is_flat = given->has_flat_window || step->weights.data || find_param(step, "kernel");
    return z->sigma.is_set || z->size.is_set || z->anchor.is_set || z->order.is_set ||
           z->truncate.is_set || z->border || step->weight_slices > 1 ||
           (cli_settings_name_z(settings) && !is_flat);
}

static bool add_clip(cli_recipe *recipe, cli_clip_input clip, sfu_error *error) {
    cli_clip_input *clips = realloc(recipe->clips, ((size_t)recipe->clip_count + 1) * sizeof clip);
    if (!clips)
        return io_no_memory(error);
    recipe->clips = clips;
    clips[recipe->clip_count++] = clip;
    recipe->steps[recipe->step_count - 1].has_moving_input = true;
    return true;
}

/* `image` is a field of the recipe's last step. It stays empty if the file is a clip. */
static bool load_picture(const char *option, sfu_input_kind kind, const char *name,
                         cli_recipe *recipe, sfu_image *image, sfu_error *error) {
    if (!name)
        return true;
    const char *extension = io_extension(name);
    if (cli_video_can_read(extension))
        return add_clip(recipe, (cli_clip_input){option, name, kind, image}, error);
    int frames = 0;
    if (!io_load_input(name, recipe->settings->max_pixels, kind, image, &frames, error))
        return io_fail(error, "--%s: %s", option, error->message);
    if (frames > 1 && cli_list_has(" gif png apng GIF PNG APNG ", extension)) {
        io_image_free(image);
        return add_clip(recipe, (cli_clip_input){option, name, kind, image}, error);
    }
    if (frames > 1 && !recipe->settings->quiet)
        cli_console_say("--%s: %s has %d frames, and the first is used for all", option, name,
                        frames);
    return true;
}

static bool is_built_in(const sfu_input_info *input, const char *name) {
    for (const sfu_choice *choice = input->built_ins; name && choice && choice->name; choice++)
        if (strcmp(choice->name, name) == 0)
            return true;
    return false;
}

static bool load_inputs(const cli_step *given, cli_recipe *recipe, cli_recipe_step *step,
                        sfu_error *error) {
    const sfu_input_info *input;
    for (size_t i = 0; (input = sfu_input_at(given->filter->name, i)); i++)
        if (is_built_in(input, given->inputs[i]))
            step->built_ins[i] = given->inputs[i];
        else if (!load_picture(input->name, (sfu_input_kind)input->kind, given->inputs[i], recipe,
                               &step->inputs[i], error))
            return false;
    return true;
}

/* As are bytes that were saved in 16 bits. */
static bool is_black(const sfu_image *mask) {
    size_t count = (size_t)mask->width * (size_t)mask->height, i = 0;
    if (mask->type == SFU_U8)
        while (i < count && ((const uint8_t *)mask->data)[i] == 0)
            i++;
    else if (mask->type == SFU_U16)
        while (i < count && ((const uint16_t *)mask->data)[i] <= UINT8_MAX)
            i++;
    return i == count;
}

static bool uses_linear_light(cli_step *step) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_step_option_at(step->filter, i)); i++) {
        if (strcmp(option->name, "light") == 0) {
            int32_t given = *(const int32_t *)cli_step_field(step, option);
            return (given ? given : option->default_value) == SFU_LIGHT_LINEAR;
        }
    }
    return false;
}

/* With --valid, the first output lies under the anchor of a kernel in the input's corner. */
static sfu_point find_origin(const cli_recipe_step *step) {
    enum { BUILT_IN_SIDE = 3 };
    const int32_t *valid = find_param(step, "valid");
    if (!valid || !*valid)
        return (sfu_point){0, 0};
    const sfu_convolve_params *params = step->params;
    int width = step->weights.data ? step->weights.width : BUILT_IN_SIDE;
    int height = step->weights.data ? step->weights.height : BUILT_IN_SIDE;
    sfu_point anchor = {width / 2, height / 2};
    if (params->anchor.is_set)
        anchor = (sfu_point){(int32_t)params->anchor.x, (int32_t)params->anchor.y};
    if (strcmp(step->filter->name, "correlate") == 0)
        return anchor;
    return (sfu_point){width - 1 - anchor.x, height - 1 - anchor.y};
}

/* Adds what the files need to know of a step. */
static cli_status summarise_step(cli_recipe_step *step, cli_settings *settings, sfu_error *error) {
    step->origin = find_origin(step);
    settings->origin.x += step->origin.x;
    settings->origin.y += step->origin.y;
    settings->filters = true;
    settings->filters_along_z |= step->filters_along_z;
    const sfu_number *nodata = find_param(step, "nodata");
    if (!nodata || !nodata->is_set)
        return CLI_DONE;
    if (settings->nodata.is_set && settings->nodata.value != nodata->value &&
        !(isnan(settings->nodata.value) && isnan(nodata->value)))
        return cli_usage(error, "--nodata: one value marks missing samples in the whole chain");
    settings->nodata = *nodata;
    return CLI_DONE;
}

/* A contact sheet may compare the constant border with others. */
static bool ignores_border_value(const cli_recipe_step *step, const cli_command *command) {
    const sfu_number *value = find_param(step, "border-value");
    const int32_t *x = find_param(step, "border"), *y = find_param(step, CLI_BORDER_Y);
    for (int i = 0; i < command->settings.sweep_count; i++)
        if (strcmp(command->sweeps[i].option->name, "border") == 0)
            return false;
    return value && value->is_set && *x != SFU_BORDER_CONSTANT && *y != SFU_BORDER_CONSTANT &&
           step->along_z.border != SFU_BORDER_CONSTANT;
}

static cli_status load_step(cli_step *given, cli_recipe *recipe, cli_recipe_step *step,
                            sfu_error *error) {
    *step = (cli_recipe_step){.filter = given->filter,
                              .params = given->params,
                              .percents = given->percents,
                              .percent_count = given->percent_count,
                              .along_z = given->along_z,
                              .linear_light = uses_linear_light(given)};
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_step_option_at(given->filter, i)); i++) {
        sfu_weights *weights = cli_step_field(given, option);
        if (option->kind != SFU_PARAM_WEIGHTS || !weights->name)
            continue;
        cli_status status =
            load_weights(option, weights, cli_settings_name_z(recipe->settings), step, error);
        if (status != CLI_DONE)
            return status;
    }
    if (ignores_border_value(step, recipe->command))
        return cli_usage(error, "%s: --border-value has no effect without --border constant",
                         given->filter->name);
    step->filters_along_z = filters_along_z(given, step, recipe->settings);
    if (given->has_flat_order)
        step->along_z.order = (sfu_number)SFU_SET(0);
    /* Parameters that lack their kernel are checked with it, by the plan. */
    sfu_status checked = step->weight_slices > 1
                             ? SFU_OK
                             : sfu_params_check(given->filter->name, given->params, error);
    if (checked != SFU_OK) {
        io_set_error(error, "%s: %s", given->filter->name, error->message);
        return checked == SFU_ERROR_INVALID ? CLI_USAGE : CLI_FAILED;
    }
    step->save_depth = given->save_depth;
    if (step->save_depth && !io_can_write(io_extension(step->save_depth)))
        return cli_usage(error, "--save-depth: '%.200s' names no picture format; try png or tif",
                         step->save_depth);
    if (!load_picture("mask", SFU_INPUT_MASK, given->mask, recipe, &step->mask, error) ||
        !load_inputs(given, recipe, step, error))
        return CLI_FAILED;
    if (step->mask.data && !recipe->settings->quiet && is_black(&step->mask))
        cli_console_say("--mask: %s is black or clear all over, or nearly so; "
                        "white (%d) selects fully",
                        given->mask, step->mask.type == SFU_U8 ? UINT8_MAX : UINT16_MAX);
    return CLI_DONE;
}

/* The names of the devices last only for the visit, so the nearest is copied. */
typedef struct device_search {
    cli_nearest nearest;
    char name[64];
} device_search;

static void offer_device(void *user, const sfu_device_info *info) {
    device_search *search = user;
    cli_nearest_offer(&search->nearest, info->name);
    if (search->nearest.name == info->name) {
        strncpy(search->name, info->name, sizeof search->name - 1);
        search->nearest.name = search->name;
    }
}

static cli_status open_device(const cli_settings *settings, sfu_context **context,
                              sfu_error *error) {
    sfu_context_params params = {.struct_size = sizeof params,
                                 .threads = (int32_t)settings->threads.value,
                                 .block_size = (int32_t)settings->block_size.value,
                                 .device = settings->device};
    sfu_status status = sfu_context_create(&params, context, error);
    if (status == SFU_OK)
        return CLI_DONE;
    const char *name = settings->device ? settings->device : "cpu";
    bool is_gpu = strncmp(name, "cuda", 4) == 0 || strncmp(name, "opencl", 6) == 0;
    if (strcmp(name, "gpu") == 0)
        return cli_usage(error, "--device: there is no 'gpu'; did you mean 'cuda' or 'opencl'?");
    if (!is_gpu && strcmp(name, "cpu") != 0) {
        device_search search = {.nearest = {.typed = name, .length = strlen(name)}};
        sfu_devices(offer_device, &search);
        if (strcmp(search.name, name) != 0)
            return cli_usage(error,
                             "--device: there is no '%.200s'; did you mean '%s'? 'sfumato devices' "
                             "lists them",
                             name, search.name);
    }
    io_set_error(error, "--device %s: %s", name, error->message);
    return status == SFU_ERROR_INVALID ? CLI_USAGE : CLI_FAILED;
}

static cli_status load_steps(cli_command *command, cli_recipe *recipe, sfu_error *error) {
    sfu_number threads = command->settings.threads;
    *recipe = (cli_recipe){
        .command = command,
        .settings = &command->settings,
        .threads = threads.is_set ? (int)threads.value : io_count_cores(),
        .steps = cli_allocate((size_t)command->step_count * sizeof(cli_recipe_step), error),
        .plans = cli_plans_create(command->step_count, error)};
    if (!recipe->steps || !recipe->plans)
        return CLI_FAILED;
    for (int i = 0; i < command->step_count; i++) {
        recipe->step_count++;
        cli_status status = load_step(&command->steps[i], recipe, &recipe->steps[i], error);
        if (status == CLI_DONE)
            status = summarise_step(&recipe->steps[i], &command->settings, error);
        if (status != CLI_DONE)
            return status;
        recipe->linear_light |= recipe->steps[i].linear_light;
    }
    return CLI_DONE;
}

cli_status cli_recipe_load(cli_command *command, cli_recipe *recipe, sfu_error *error) {
    cli_status status = load_steps(command, recipe, error);
    if (status == CLI_DONE)
        status = open_device(&command->settings, &recipe->context, error);
    recipe->layout_context = recipe->context;
    if (status != CLI_DONE || command->step_count == 0)
        return status;
    sfu_context_params one_thread = {.struct_size = sizeof one_thread, .threads = 1};
    recipe->layout_context = NULL;
    return sfu_context_create(&one_thread, &recipe->layout_context, error) == SFU_OK ? CLI_DONE
                                                                                     : CLI_FAILED;
}

cli_status cli_recipe_load_variant(cli_command *command, const cli_recipe *first,
                                   cli_recipe *recipe, sfu_error *error) {
    command->settings.quiet = 1;
    cli_status status = load_steps(command, recipe, error);
    recipe->context = first->context;
    recipe->layout_context = first->layout_context;
    recipe->borrows_contexts = true;
    return status;
}

static bool resolve_step(cli_recipe_step *step, sfu_size size, sfu_error *error) {
    for (int i = 0; i < step->percent_count; i++) {
        const cli_step_percent *percent = &step->percents[i];
        void *field = cli_step_percent_field(percent, step->resolved);
        if (cli_percent_resolve(&percent->value, size, field, error) != CLI_DONE)
            return false;
    }
    return sfu_params_check(step->filter->name, step->resolved, error) == SFU_OK ||
           io_fail(error, "%s, at %dx%d: %s", step->filter->name, size.width, size.height,
                   error->message);
}

bool cli_recipe_resolve(cli_recipe *copy, sfu_size size, const char *name, sfu_error *error) {
    if (size.width == copy->resolved_for.width && size.height == copy->resolved_for.height)
        return true;
    copy->resolved_for = size;
    for (cli_recipe_step *step = copy->steps; step < copy->steps + copy->step_count; step++) {
        if (step->percent_count == 0)
            continue;
        if (!step->resolved && !(step->resolved = cli_params_copy(step->filter, step->params)))
            return io_no_memory(error);
        step->params = step->resolved;
        if (!resolve_step(step, size, error))
            return io_fail(error, "%s: %s", name, error->message);
    }
    return true;
}

void cli_recipe_free(cli_recipe *recipe) {
    cli_plans_destroy(recipe->plans);
    if (!recipe->borrows_contexts) {
        if (recipe->layout_context != recipe->context)
            sfu_context_destroy(recipe->layout_context);
        sfu_context_destroy(recipe->context);
    }
    for (int i = 0; i < recipe->step_count; i++) {
        io_image_free(&recipe->steps[i].weights);
        io_image_free(&recipe->steps[i].mask);
        for (int k = 0; k < CLI_MAX_INPUTS; k++)
            io_image_free(&recipe->steps[i].inputs[k]);
    }
    free(recipe->steps);
    free(recipe->clips);
}
