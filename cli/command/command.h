/* A command line, parsed. Nothing in this folder prints, exits, opens a file or needs libvips. */
#ifndef CLI_COMMAND_COMMAND_H
#define CLI_COMMAND_COMMAND_H

#include <stdbool.h>

#include <sfumato.h>

#include "command/percent.h"
#include "command/status.h"

typedef enum cli_action {
    CLI_ACTION_FILTER, /* with no steps, this is `convert` */
    CLI_ACTION_DEVICES,
    CLI_ACTION_HELP,
    CLI_ACTION_VERSION
} cli_action;

/* No filter's table lists more other inputs. */
enum { CLI_MAX_INPUTS = 3 };

/* One filter of a chain. A kernel or aperture stands in `params` as the text that was given. */
typedef struct cli_step {
    const sfu_filter_info *filter;
    void *params;
    sfu_z_params along_z; /* the third values of options such as --sigma */
    bool has_flat_window; /* --sigma or --size has two numbers, so neither is meant for z */
    bool has_flat_order;  /* the same for --order */
    const char *mask, *save_depth;
    const char *inputs[CLI_MAX_INPUTS]; /* in the order of sfu_input_at */
    cli_step_percent *percents;
    int percent_count;
} cli_step;

enum { CLI_MAX_SWEEPS = 2, CLI_MAX_TRIED = 12 };

/* One --try: an option, and the values that it takes in turn. */
typedef struct cli_sweep {
    const char *text;
    int step; /* -1 for an option of the whole run */
    const sfu_param_info *option;
    const char *values[CLI_MAX_TRIED];
    int count;
    char *words; /* the memory of the values */
} cli_sweep;

/* Stored channels of a headerless frame, under ffmpeg's name for them. */
typedef struct cli_raw_format cli_raw_format;

typedef struct cli_raw_frames {
    sfu_size size;
    const cli_raw_format *format; /* NULL without --raw */
} cli_raw_frames;

/* `alpha` holds an sfu_alpha plus one, so that 0 leaves it to the file. */
#define CLI_ALPHA(alpha) ((alpha) + 1)

/* The options of the whole run. Numbers that were left out hold their defaults. */
typedef struct cli_settings {
    const char *out_dir, *format, *device, *codec;
    cli_raw_frames raw;
    const cli_raw_format *raw_out;
    sfu_number threads, block_size, quality, crf, exposure, max_pixels;
    sfu_pair range;
    int32_t alpha, axes, out_type, bits, preset;
    int32_t recursive, skip_existing, strip, keep_metadata, verbose, quiet, help, version;
    bool hides;      /* some filter has a region, an ellipse or a mask, or is pixelate */
    int sweep_count; /* with any, a contact sheet is written in place of the output */
    sfu_pair try_at;
    cli_percent try_at_percent;

    /* These follow from the steps, once those are loaded. */
    bool filters;         /* there is at least one */
    bool filters_along_z; /* at least one does */
    sfu_number nodata;    /* given to one step, it holds for all */
    sfu_point origin;     /* where the output's first pixel lies in the input, after --valid */
} cli_settings;

/* Whether the output goes without the position, comments and embedded source text of the input. */
static inline bool cli_settings_drop_private(const cli_settings *settings) {
    return settings->hides && !settings->keep_metadata;
}

/* The letters of --axes, or NULL. */
const char *cli_settings_axes(const cli_settings *settings);

/* Whether those have a z, so that one number serves all three axes. */
bool cli_settings_name_z(const cli_settings *settings);

/* What --alpha says, or `otherwise` if it was not given. */
static inline sfu_alpha cli_settings_alpha(const cli_settings *settings, sfu_alpha otherwise) {
    return settings->alpha ? (sfu_alpha)(settings->alpha - CLI_ALPHA(0)) : otherwise;
}

/* Its strings are those of `argv`. With --try, its steps have one combination of the values. */
typedef struct cli_command {
    int argc;
    const char *const *argv;
    cli_action action;
    const char *topic; /* the first filter, "convert" or "devices"; NULL if there is none */
    cli_settings settings;
    cli_step *steps;
    int step_count;
    cli_sweep sweeps[CLI_MAX_SWEEPS];
    const char **inputs;
    int input_count;
    const char *output; /* NULL with --out-dir */
} cli_command;

#endif
