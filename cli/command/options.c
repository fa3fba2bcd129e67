#include "command/options.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "command/raw_formats.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define RUN_ROW(field, kind_, ...)                                                                 \
    { .kind = (kind_), .offset = offsetof(cli_settings, field), __VA_ARGS__ }
#define WHOLE(low, high) .whole = 1, .minimum = (low), .maximum = (high)
#define DEFAULT(value) .default_value = (value), .default_text = #value
#define DEFAULT_DEPENDS(text) .default_value = NAN, .default_text = (text)

static const sfu_choice alpha_choices[] = {{"none", CLI_ALPHA(SFU_ALPHA_NONE)},
                                           {"straight", CLI_ALPHA(SFU_ALPHA_STRAIGHT)},
                                           {"premultiplied", CLI_ALPHA(SFU_ALPHA_PREMULTIPLIED)},
                                           {NULL, 0}};
/* Each has its place in the list for its value, counted from 1. */
static const sfu_choice axes_choices[] = {{"yx", 1},     {"yxc", 2},    {"cyx", 3},   {"tyx", 4},
                                          {"tyxc", 5},   {"tcyx", 6},   {"zyx", 7},   {"zyxc", 8},
                                          {"czyx", 9},   {"zcyx", 10},  {"tzyx", 11}, {"tzyxc", 12},
                                          {"tczyx", 13}, {"tzcyx", 14}, {NULL, 0}};
static const sfu_choice out_type_choices[] = {{"f32", SFU_F32}, {"f64", SFU_F64}, {NULL, 0}};
static const sfu_choice bits_choices[] = {{"8", 8}, {"16", 16}, {NULL, 0}};

const sfu_choice cli_presets[] = {{"ultrafast", 1},
                                  {"superfast", 2},
                                  {"veryfast", 3},
                                  {"faster", 4},
                                  {"fast", CLI_DEFAULT_PRESET},
                                  {"medium", 6},
                                  {"slow", 7},
                                  {"slower", 8},
                                  {"veryslow", CLI_SLOWEST_PRESET},
                                  {NULL, 0}};

static const sfu_choice codec_words[] = {
    {"h264", 0},    {"hevc", 0},    {"vp9", 0},   {"av1", 0}, {"prores", 0},   {"ffv1", 0},
    {"huffyuv", 0}, {"utvideo", 0}, {"qtrle", 0}, {"png", 0}, {"rawvideo", 0}, {NULL, 0}};

/* These two are only suggestions, for completion. */
static const sfu_choice device_words[] = {
    {"cpu", 0}, {"cpu:generic", 0}, {"cuda", 0}, {"opencl", 0}, {NULL, 0}};
static const sfu_choice extension_words[] = {{"jpg", 0},  {"png", 0},  {"tif", 0}, {"webp", 0},
                                             {"avif", 0}, {"heic", 0}, {"jxl", 0}, {"gif", 0},
                                             {"fits", 0}, {"npy", 0},  {"mp4", 0}, {NULL, 0}};

static const sfu_param_info run_options[] = {
    RUN_ROW(out_dir, CLI_PARAM_FOLDER, .name = "out-dir", .value_name = "DIR",
            .help = "write each input, or each file of an input folder, to this folder"),
    RUN_ROW(recursive, SFU_PARAM_FLAG, .name = "recursive",
            .help = "include the subfolders of input folders, and mirror them in --out-dir"),
    RUN_ROW(format, CLI_PARAM_EXTENSION, .name = "format", .value_name = "EXT",
            .choices = extension_words, .help = "the format of the output",
            DEFAULT_DEPENDS("by its name, or as the input")),
    RUN_ROW(skip_existing, SFU_PARAM_FLAG, .name = "skip-existing",
            .help = "skip inputs whose output exists"),
    RUN_ROW(sweep_count, CLI_PARAM_SWEEP, .name = "try", .value_name = "OPTION=A,B,...",
            .help = "write a contact sheet of these settings in place of the output; give it "
                    "twice for rows and columns"),
    RUN_ROW(try_at, SFU_PARAM_PAIR, .name = "try-at", .value_name = "X,Y",
            WHOLE(0, SFU_MAX_SIDE - 1), .help = "the centre of the sheet's full-size crops",
            DEFAULT_DEPENDS("where the filter changes most")),
    RUN_ROW(raw, CLI_PARAM_RAW_FRAMES, .name = "raw", .value_name = "WxH:FORMAT",
            .help = "read and write headerless frames, such as 1920x1080:rgb24"),
    RUN_ROW(raw_out, CLI_PARAM_RAW_FORMAT, .name = "raw-out", .value_name = "FORMAT",
            .help = "write headerless frames in this layout"),
    RUN_ROW(alpha, SFU_PARAM_CHOICE, .name = "alpha", .choices = alpha_choices,
            .help = "what the last channel holds", DEFAULT_DEPENDS("as the file says")),
    RUN_ROW(axes, SFU_PARAM_CHOICE, .name = "axes", .value_name = "AXES", .choices = axes_choices,
            .help =
                "what an array's axes are; with a z, one number filters along all of x, y and z",
            DEFAULT_DEPENDS("a short last axis holds channels")),
    RUN_ROW(out_type, SFU_PARAM_CHOICE, .name = "out-type", .choices = out_type_choices,
            .help = "write floats on the input's scale, neither rounded nor clamped"),
    RUN_ROW(bits, SFU_PARAM_CHOICE, .name = "bits", .choices = bits_choices,
            .help = "write integers of this depth", DEFAULT_DEPENDS("as the input")),
    RUN_ROW(exposure, SFU_PARAM_NUMBER, .name = "exposure", .value_name = "STOPS", .minimum = -128,
            .maximum = 128, .help = "brighten the output, in linear light", DEFAULT(0)),
    RUN_ROW(range, SFU_PARAM_PAIR, .name = "range", .value_name = "BLACK,WHITE",
            .minimum = -INFINITY, .maximum = INFINITY,
            .help = "the numbers that become black and white, when an array becomes a picture"),
    RUN_ROW(quality, SFU_PARAM_NUMBER, .name = "quality", .value_name = "Q", WHOLE(1, 100),
            .help = "the quality of lossy pictures", DEFAULT(92)),
    RUN_ROW(crf, SFU_PARAM_NUMBER, .name = "crf", .value_name = "N", WHOLE(0, 63),
            .help = "the quality of video; lower is better", DEFAULT(18)),
    RUN_ROW(codec, CLI_PARAM_CODEC, .name = "codec", .value_name = "NAME", .choices = codec_words,
            .help = "the codec of video", DEFAULT_DEPENDS("as the input, if the format holds it")),
    RUN_ROW(preset, SFU_PARAM_CHOICE, .name = "preset", .choices = cli_presets,
            .help = "the video encoder's speed; a slower one makes a smaller file",
            .default_value = CLI_DEFAULT_PRESET, .default_text = "fast"),
    RUN_ROW(strip, SFU_PARAM_FLAG, .name = "strip",
            .help = "leave out all metadata but what the colours need"),
    RUN_ROW(keep_metadata, SFU_PARAM_FLAG, .name = "keep-metadata",
            .help = "keep the GPS position and comments, even when a region is hidden"),
    RUN_ROW(max_pixels, SFU_PARAM_NUMBER, .name = "max-pixels", .value_name = "N", WHOLE(1, 1e15),
            .help = "refuse a picture with more pixels", DEFAULT(4e9)),
    RUN_ROW(device, CLI_PARAM_DEVICE, .name = "device", .value_name = "NAME",
            .choices = device_words, .help = "where to filter; `sfumato devices` lists the names",
            DEFAULT_DEPENDS("cpu")),
    RUN_ROW(threads, SFU_PARAM_NUMBER, .name = "threads", .value_name = "N", WHOLE(1, 1024),
            .help = "the number of threads that filter", DEFAULT_DEPENDS("one per core")),
    RUN_ROW(block_size, SFU_PARAM_NUMBER, .name = "block-size", .value_name = "N", WHOLE(1, 1024),
            .help = "GPU threads per block, which change the speed only",
            DEFAULT_DEPENDS("by the device")),
    RUN_ROW(verbose, SFU_PARAM_FLAG, .name = "verbose", .short_name = 'v',
            .help = "print the device, the method and the times"),
    RUN_ROW(quiet, SFU_PARAM_FLAG, .name = "quiet", .short_name = 'q',
            .help = "print nothing but errors"),
    RUN_ROW(help, SFU_PARAM_FLAG, .name = "help", .short_name = 'h',
            .help = "describe the program, or the filter"),
    RUN_ROW(version, SFU_PARAM_FLAG, .name = "version", .help = "print the version"),
};

static const sfu_param_info mask_option = {.kind = CLI_PARAM_FILE,
                                           .offset = offsetof(cli_step, mask),
                                           .name = "mask",
                                           .value_name = "FILE",
                                           .help =
                                               "filter only where this picture or clip is opaque "
                                               "or, if it has no transparency, white or coloured"};

static const sfu_param_info save_depth_option = {
    .kind = CLI_PARAM_OUTPUT_FILE,
    .offset = offsetof(cli_step, save_depth),
    .name = "save-depth",
    .value_name = "FILE",
    .help = "also write the depth map that was used, in which white is near"};

/* An option for each of each filter's other inputs. Those that remain have no name. */
enum { MOST_FILTERS = 64 };
static sfu_param_info input_options[MOST_FILTERS][CLI_MAX_INPUTS];

static void list_input_options(void) {
    const sfu_input_info *input;
    for (size_t f = 0; f < MOST_FILTERS && sfu_filter_at(f); f++)
        for (size_t i = 0; i < CLI_MAX_INPUTS && (input = sfu_input_at(sfu_filter_at(f)->name, i));
             i++)
            input_options[f][i] = (sfu_param_info){
                .kind = CLI_PARAM_FILE,
                .offset = (uint32_t)(offsetof(cli_step, inputs) + i * sizeof(const char *)),
                .name = input->name,
                .value_name = "FILE",
                .help = input->help,
                .choices = input->built_ins,
                .default_text =
                    input->kind == SFU_INPUT_DEPTH ? "the file's own" : input->default_text};
}

static const sfu_param_info *input_options_of(const sfu_filter_info *filter) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_input_options);
    size_t index = 0;
    while (sfu_filter_at(index) != filter)
        index++;
    return input_options[index];
}

const sfu_param_info *cli_run_option_at(size_t index) {
    return index < COUNT(run_options) ? &run_options[index] : NULL;
}

const sfu_param_info *cli_step_option_at(const sfu_filter_info *filter, size_t index) {
    const sfu_param_info *inputs = input_options_of(filter);
    for (size_t i = 0; i < CLI_MAX_INPUTS && inputs[i].name; i++)
        if (index-- == 0)
            return &inputs[i];
    if (filter->needs_depth && index-- == 0)
        return &save_depth_option;
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++)
        if (strcmp(param->name, CLI_MORE_REGIONS) != 0 && strcmp(param->name, CLI_BORDER_Y) != 0 &&
            index-- == 0)
            return param;
    return index == 0 ? &mask_option : NULL;
}

void *cli_step_param(const cli_step *step, const char *name) {
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(step->filter->name, i)); i++)
        if (strcmp(param->name, name) == 0)
            return (char *)step->params + param->offset;
    return NULL;
}

const sfu_param_info *cli_option_at(const sfu_filter_info *filter, size_t index) {
    return filter ? cli_step_option_at(filter, index) : cli_run_option_at(index);
}

const sfu_param_info *cli_option_find(const sfu_filter_info *filter, const char *name,
                                      size_t length) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++)
        if (length == 1 ? name[0] == option->short_name
                        : strlen(option->name) == length && memcmp(name, option->name, length) == 0)
            return option;
    return NULL;
}

void *cli_step_field(cli_step *step, const sfu_param_info *option) {
    bool is_file = option->kind == CLI_PARAM_FILE || option->kind == CLI_PARAM_OUTPUT_FILE;
    void *base = is_file ? step : step->params;
    return (char *)base + option->offset;
}

const char *cli_option_word_at(const sfu_param_info *option, size_t index) {
    if (option->kind == CLI_PARAM_RAW_FORMAT) {
        const cli_raw_format *format = cli_raw_format_at(index);
        return format ? format->name : NULL;
    }
    for (const sfu_choice *choice = option->choices; choice && choice->name; choice++)
        if (index-- == 0)
            return choice->name;
    return NULL;
}

const char *cli_topic_at(size_t index) {
    static const char *const commands[] = {"convert", "devices"};
    for (size_t i = 0; sfu_filter_at(i); i++)
        if (index-- == 0)
            return sfu_filter_at(i)->name;
    return index < COUNT(commands) ? commands[index] : NULL;
}

const char *cli_settings_axes(const cli_settings *settings) {
    return settings->axes ? axes_choices[settings->axes - 1].name : NULL;
}

bool cli_settings_name_z(const cli_settings *settings) {
    return settings->axes && strchr(cli_settings_axes(settings), 'z');
}
