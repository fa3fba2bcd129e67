/* What all files of a run share: the device, the steps with their files loaded, and the plans. */
#ifndef CLI_RUN_RECIPE_H
#define CLI_RUN_RECIPE_H

#include "command/command.h"
#include "run/plans.h"

/* An image without data was not given. */
typedef struct cli_recipe_step {
    const sfu_filter_info *filter;
    const void *params;
    const cli_step_percent *percents;
    int percent_count;
    void *resolved; /* in a file's copy of a step with per cent: the memory of `params` */
    sfu_z_params along_z;
    bool filters_along_z;
    int weight_slices; /* `weights` is the first of so many. With several, `params` has none */
    bool linear_light;
    sfu_image weights, mask, inputs[CLI_MAX_INPUTS];
    bool has_moving_input; /* one of those is a clip, and is filled in for each frame */
    const char *built_ins[CLI_MAX_INPUTS]; /* the names that were given in place of files */
    const char *save_depth;
    sfu_point origin; /* where its output's first pixel lies in its input */
} cli_recipe_step;

/* A mask, depth map or the like that is a clip. Each file of a run reads it for itself. */
typedef struct cli_clip_input {
    const char *option, *name;
    sfu_input_kind kind;
    sfu_image *image; /* the field of a step that its frames stand for */
} cli_clip_input;

typedef struct cli_recipe {
    const cli_command *command;
    const cli_settings *settings;
    sfu_context *context;
    /* Changes the layout of raw frames. For `convert` that is the device's work; beside filters it
     * is part of reading and writing, and stays on their threads. */
    sfu_context *layout_context;
    bool borrows_contexts;
    int threads; /* as given, or one for each core */
    cli_recipe_step *steps;
    int step_count;
    bool linear_light; /* in any step */
    cli_clip_input *clips;
    int clip_count;
    cli_plans *plans;
    sfu_size resolved_for; /* the size of which its per cent are taken */
} cli_recipe;

/* The command's parameters come to point at the loaded kernels. Free the recipe whatever the
 * result, and before the command. */
cli_status cli_recipe_load(cli_command *command, cli_recipe *recipe, sfu_error *error);

/* The same for a variant of the command of `first`, whose device it shares. It prints nothing. */
cli_status cli_recipe_load_variant(cli_command *command, const cli_recipe *first,
                                   cli_recipe *recipe, sfu_error *error);

/* Turns per cent into pixels for frames of this size. The recipe is one file's copy, with steps of
 * its own, as cli_moving_inputs holds. Messages name the file. */
bool cli_recipe_resolve(cli_recipe *copy, sfu_size size, const char *name, sfu_error *error);

void cli_recipe_free(cli_recipe *recipe);

#endif
