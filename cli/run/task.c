#include "run/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/nearest.h"
#include "imageio/formats.h"
#include "media/video/containers.h"
#include "media/video/video.h"
#include "run/console.h"
#include "run/contact_sheet.h"
#include "run/gain_map.h"
#include "run/pipeline.h"
#include "run/volume.h"

typedef enum medium { PICTURE, RAW, VIDEO } medium;

static const char is_terminal[] = "it is a terminal; name a file, or pipe the output to a program";

static medium input_medium(const cli_task *task, const cli_settings *settings) {
    if (settings->raw.format)
        return RAW;
    /* FFmpeg also reads animations, and clips whose name says nothing. */
    return cli_video_can_read(io_extension(task->input)) || cli_video_can_write(task->format)
               ? VIDEO
               : PICTURE;
}

static medium output_medium(const cli_task *task, const cli_settings *settings) {
    if (settings->raw_out)
        return RAW;
    if (cli_video_can_write(task->format))
        return VIDEO;
    medium input = input_medium(task, settings);
    return !task->format[0] || (input == RAW && !io_can_write(task->format)) ? input : PICTURE;
}

static cli_status refuse_format(const cli_task *task, const cli_settings *settings,
                                sfu_error *error) {
    cli_nearest nearest = {.typed = task->format, .length = strlen(task->format)};
    for (int i = 0; io_writable_at(i); i++)
        cli_nearest_offer(&nearest, io_writable_at(i));
    for (int i = 0; cli_video_writable_at(i); i++)
        cli_nearest_offer(&nearest, cli_video_writable_at(i));
    if (cli_nearest_is_close(&nearest))
        io_set_error(error, "cannot write the format '%s'; did you mean '%s'?", task->format,
                     nearest.name);
    else
        io_set_error(error, "cannot write the format '%s'; try jpg, png, tif, npy or csv",
                     task->format);
    io_blame(error, settings->format ? "--format" : task->output);
    return CLI_USAGE;
}

static const char *video_format(const cli_task *task) {
    const char *own = io_extension(task->input);
    return task->format[0] ? task->format : cli_video_can_write(own) ? own : "mp4";
}

static cli_status check_codec(const cli_task *task, const char *name, sfu_error *error) {
    const cli_container *container = cli_container_find(video_format(task));
    const cli_codec *codec = cli_codec_find(name);
    if (codec && cli_list_has(container->video, codec->name))
        return CLI_DONE;
    return cli_usage(error, "--codec: %s '%.60s'; a .%s file takes one of:%.*s",
                     codec ? "the output cannot hold" : "there is no", name, container->extension,
                     (int)strlen(container->video) - 1, container->video);
}

static cli_status check_sheet(const cli_task *task, const cli_settings *settings,
                              sfu_error *error) {
    bool is_piped = strcmp(task->output, "-") == 0;
    const char *problem = NULL;
    if (settings->raw_out || cli_video_can_write(task->format) || (!task->format[0] && !is_piped))
        problem = "--try writes a picture, so name one such as sheet.png";
    else if (task->format[0] && !io_can_write(task->format))
        return refuse_format(task, settings, error);
    else if (cli_task_replaces_input(task))
        problem = "the sheet of --try would replace its input; give it another name";
    else if (is_piped && isatty(STDOUT_FILENO))
        problem = is_terminal;
    return problem ? cli_usage(error, "%s: %s", io_output_name(task->output), problem) : CLI_DONE;
}

cli_status cli_task_check(const cli_task *task, const cli_settings *settings, sfu_error *error) {
    if (settings->sweep_count > 0)
        return check_sheet(task, settings, error);
    medium input = input_medium(task, settings), output = output_medium(task, settings);
    const char *problem = NULL;
    if (output == PICTURE && task->format[0] && !io_can_write(task->format))
        return refuse_format(task, settings, error);
    if (output != RAW && !task->format[0] && strcmp(task->output, "-") != 0)
        problem = "the name has no extension, so give --format";
    else if (output == RAW && (io_can_write(task->format) || cli_video_can_write(task->format)))
        problem = "--raw-out writes headerless frames, which this format is not";
    else if (input == VIDEO && output == PICTURE)
        problem = "a video can become another video, such as mp4, or frames with --raw-out";
    else if (input == RAW && output == VIDEO)
        problem = "raw frames have no rate, so pipe them to ffmpeg to make a video";
    else if (output != PICTURE && (settings->out_type || settings->bits))
        problem = "--out-type and --bits are for pictures; raw frames have --raw-out";
    else if (input != PICTURE && output != PICTURE && settings->range.is_set)
        problem = "--range is for pictures";
    else if (output == VIDEO && settings->exposure.value != 0)
        problem = "--exposure is for pictures and raw frames, not for video";
    else if (strcmp(task->output, "-") == 0 && isatty(STDOUT_FILENO) &&
             strcasecmp(task->format, "csv") != 0)
        problem = is_terminal;
    if (!problem)
        return output == VIDEO && settings->codec ? check_codec(task, settings->codec, error)
                                                  : CLI_DONE;
    io_set_error(error, "%s: %s", io_output_name(task->output), problem);
    return CLI_USAGE;
}

static cli_source *open_source(const cli_task *task, const cli_recipe *recipe, sfu_error *error) {
    const cli_settings *settings = recipe->settings;
    switch (input_medium(task, settings)) {
    case RAW:
        return cli_raw_source(task->input, settings, recipe->layout_context, error);
    case VIDEO:
        return cli_video_source(
            task->input, settings->sweep_count == 0 && output_medium(task, settings) == VIDEO,
            settings, error);
    default:
        return cli_picture_source(task->input, recipe->linear_light, settings, error);
    }
}

static cli_sink *open_sink(const cli_task *task, const cli_recipe *recipe, cli_source *source,
                           sfu_error *error) {
    const cli_settings *settings = recipe->settings;
    const char *format = task->format;
    switch (output_medium(task, settings)) {
    case RAW:
        return cli_raw_sink(task->output,
                            settings->raw_out ? settings->raw_out : settings->raw.format, settings,
                            source, recipe->layout_context, error);
    case VIDEO:
        return cli_video_sink(task->output, video_format(task), cli_task_replaces_input(task),
                              settings, source, error);
    default:
        return cli_picture_sink(task->output,
                                format[0] ? format : io_reader_extension(source->picture), settings,
                                source, error);
    }
}

bool cli_task_replaces_input(const cli_task *task) {
    struct stat input, output;
    bool piped = strcmp(task->input, "-") == 0;
    return strcmp(task->output, "-") != 0 && stat(task->output, &output) == 0 &&
           (piped ? fstat(STDIN_FILENO, &input) : stat(task->input, &input)) == 0 &&
           S_ISREG(input.st_mode) && input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static bool loses_nothing(const cli_task *task, const cli_sink *sink, sfu_error *error) {
    return !sink->loses || !cli_task_replaces_input(task) ||
           io_fail(error, "%s: replacing it would lose %s; give the output another name",
                   task->output, sink->loses);
}

static void print_details(const cli_task *task, const cli_chain *chain, cli_times times,
                          double seconds) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    fprintf(stream, "%s -> %s\n", io_input_name(task->input), io_output_name(task->output));
    fputs(chain->volume_plans, stream);
    for (int i = 0; i < chain->recipe->step_count; i++) {
        const cli_stage *stage = &chain->stages[i];
        if (stage->plan)
            fprintf(stream, "  %s\n", sfu_plan_describe(stage->plan));
        if (stage->inputs.summary.text[0])
            fprintf(stream, "  %s\n", stage->inputs.summary.text);
    }
    fprintf(stream, "  reading %.1f ms, filtering %.1f ms, writing %.1f ms; %.1f ms in all",
            times.reading * 1e3, chain->seconds * 1e3, times.writing * 1e3, seconds * 1e3);
    if (chain->frame > 0)
        fprintf(stream, " for %lld frames", chain->frame + 1);
    if (fclose(stream) == 0)
        cli_console_print(text);
    free(text);
}

/* A gain map or a volume needs the pixels before the pipeline has seen a frame. */
static bool resolve_percents(cli_recipe *recipe, const cli_source *source, sfu_error *error) {
    if (!source->picture)
        return true;
    sfu_image shape = io_reader_shape(source->picture, 0);
    return cli_recipe_resolve(recipe, (sfu_size){shape.width, shape.height}, source->name, error);
}

static bool run(const cli_task *task, cli_moving_inputs *moving, cli_meter *meter,
                sfu_error *error) {
    const cli_recipe *recipe = &moving->recipe;
    const cli_settings *settings = recipe->settings;
    double start = cli_now();
    cli_source *source = open_source(task, recipe, error);
    if (!source)
        return false;

    cli_chain chain;
    cli_sink *sink = cli_chain_init(&chain, recipe, source, meter, error)
                         ? open_sink(task, recipe, source, error)
                         : NULL;
    bool done = false;
    if (sink) {
        cli_times times = {.reading = cli_now() - start};
        meter->expected = sink->most_frames ? sink->most_frames : source->frames;
        done = loses_nothing(task, sink, error) &&
               resolve_percents(&moving->recipe, source, error) &&
               cli_gain_map_filter(recipe, source, sink, error) &&
               (settings->filters_along_z
                    ? cli_volume_run(&chain, sink, &times, error)
                    : cli_pipeline_run(source, moving, &chain, sink, &times, error));
        for (int i = 0; done && i < recipe->step_count; i++)
            done = cli_inputs_save_depth(&chain.stages[i].inputs, &recipe->steps[i], error);
        if (done && sink->notice && !settings->quiet)
            cli_console_say("%s", sink->notice);
        if (done && settings->verbose)
            print_details(task, &chain, times, cli_now() - start);
        sink->close(sink);
    }
    cli_chain_free(&chain);
    source->close(source);
    return done;
}

static bool make_sheet(const cli_task *task, const cli_recipe *recipe, cli_meter *meter,
                       sfu_error *error) {
    cli_source *source = open_source(task, recipe, error);
    if (!source)
        return false;
    bool done = cli_contact_sheet_write(recipe, source, task->output,
                                        task->format[0] ? task->format : "png", meter, error);
    source->close(source);
    return done;
}

bool cli_task_run(const cli_task *task, const cli_recipe *recipe, cli_meter *meter,
                  sfu_error *error) {
    if (recipe->settings->sweep_count > 0)
        return make_sheet(task, recipe, meter, error);
    cli_moving_inputs moving;
    bool done = cli_moving_inputs_open(&moving, recipe, error) && run(task, &moving, meter, error);
    cli_moving_inputs_close(&moving);
    return done;
}
