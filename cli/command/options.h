/* Every option as a row of a table: the library's rows for the filters, and the program's own. */
#ifndef CLI_COMMAND_OPTIONS_H
#define CLI_COMMAND_OPTIONS_H

#include "command/command.h"

/* Kinds of value beyond sfu_param_kind. They are stored as text, unless it says otherwise. */
enum {
    CLI_PARAM_FILE = 100,
    CLI_PARAM_OUTPUT_FILE,
    CLI_PARAM_FOLDER,
    CLI_PARAM_DEVICE,
    CLI_PARAM_CODEC,
    CLI_PARAM_EXTENSION,
    CLI_PARAM_SWEEP,      /* in the command's sweeps */
    CLI_PARAM_RAW_FRAMES, /* cli_raw_frames */
    CLI_PARAM_RAW_FORMAT  /* const cli_raw_format * */
};

/* The choices of --preset, which have x264's names. Their values count from 1. */
enum { CLI_DEFAULT_PRESET = 5, CLI_SLOWEST_PRESET = 9 };
extern const sfu_choice cli_presets[];

/* The options of the whole run, whose offsets are into cli_settings. NULL past the last. */
const sfu_param_info *cli_run_option_at(size_t index);

/* The parameter that takes each --region after the first. It is no option itself. */
#define CLI_MORE_REGIONS "regions"

/* The same for the second name of --border. */
#define CLI_BORDER_Y "border-y"

/* A filter's parameters, and then the files that go with it. NULL past the last. */
const sfu_param_info *cli_step_option_at(const sfu_filter_info *filter, size_t index);

/* The options of `filter`, or of the whole run if it is NULL. */
const sfu_param_info *cli_option_at(const sfu_filter_info *filter, size_t index);

/* One of those by its name or its letter, without dashes, which need not end in a 0; or NULL. */
const sfu_param_info *cli_option_find(const sfu_filter_info *filter, const char *name,
                                      size_t length);

/* Where the value of one of the step's options is kept. */
void *cli_step_field(cli_step *step, const sfu_param_info *option);

/* The same for a parameter of the step's filter, by name. NULL if it has none. */
void *cli_step_param(const cli_step *step, const char *name);

/* The words that an option takes, or suggests, as its value. NULL past the last. */
const char *cli_option_word_at(const sfu_param_info *option, size_t index);

/* The filters, and then "convert" and "devices". NULL past the last. */
const char *cli_topic_at(size_t index);

#endif
