#include "command/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/assign.h"
#include "command/nearest.h"
#include "command/options.h"
#include "command/params.h"
#include "command/suggestions.h"
#include "command/sweep.h"

typedef struct parser {
    const char *const *next, *const *end;
    cli_command *command;
    int variant;       /* which combination of the values of --try to take */
    bool wants_filter; /* at the start, and after a + */
    bool names_only;   /* after -- */
    sfu_error *error;
} parser;

/* An option as it was typed: "--radius" of "--radius=5", or "-r" of "-r5". */
typedef struct spelling {
    const char *text;
    int length;
    const char *attached; /* the value in the same word, or NULL */
} spelling;

static bool is_topic(const cli_command *command, const char *topic) {
    return command->topic && strcmp(command->topic, topic) == 0;
}

/* The step that options now go to, or NULL. */
static cli_step *current_step(const parser *p) {
    cli_command *command = p->command;
    return p->wants_filter || command->step_count == 0 ? NULL
                                                       : &command->steps[command->step_count - 1];
}

/* ---- Options ------------------------------------------------------------------------------- */

static spelling spell(const char *word) {
    int length = word[1] == '-' ? (int)strcspn(word, "=") : 2;
    const char *rest = word + length;
    return (spelling){word, length, *rest == '\0' ? NULL : rest + (*rest == '=')};
}

static const sfu_param_info *find_option(const sfu_filter_info *filter, spelling typed) {
    if (typed.text[1] != '-')
        return cli_option_find(filter, typed.text + 1, 1);
    return typed.length > 3 ? cli_option_find(filter, typed.text + 2, (size_t)typed.length - 2)
                            : NULL;
}

static cli_nearest nearest_option(const parser *p, const char *word) {
    word += strspn(word, "-");
    cli_nearest nearest = {.typed = word, .length = strcspn(word, "=")};
    const cli_step *step = current_step(p);
    for (size_t i = 0; step && cli_step_option_at(step->filter, i); i++)
        cli_nearest_offer(&nearest, cli_step_option_at(step->filter, i)->name);
    for (size_t i = 0; cli_run_option_at(i); i++)
        cli_nearest_offer(&nearest, cli_run_option_at(i)->name);
    return nearest;
}

/* Lists the filters that take an option, or all of them for NULL. */
static void list_filters(const spelling *typed, char *list, size_t size) {
    list[0] = '\0';
    for (size_t i = 0; sfu_filter_at(i); i++) {
        size_t used = strlen(list);
        if (!typed || find_option(sfu_filter_at(i), *typed))
            snprintf(list + used, size - used, "%s%s", used ? ", " : "", sfu_filter_at(i)->name);
    }
}

static cli_status refuse_option(const parser *p, spelling typed) {
    char takers[200];
    list_filters(&typed, takers, sizeof takers);
    if (takers[0] && p->wants_filter)
        return cli_usage(p->error, "%.*s must come after the name of its filter", typed.length,
                         typed.text);
    const cli_step *step = current_step(p);
    const char *topic = step ? step->filter->name : p->command->topic;
    const char *name = typed.text + (typed.text[1] == '-' ? 2 : 1);
    size_t length = (size_t)(typed.text + typed.length - name);
    const sfu_param_info *meant = cli_suggest_option(step ? step->filter : NULL, name, length);
    if (meant && meant->short_name)
        return cli_usage(p->error, "%s has no option %.*s; did you mean -%c (--%s)?",
                         topic ? topic : "sfumato", typed.length, typed.text, meant->short_name,
                         meant->name);
    if (meant)
        return cli_usage(p->error, "%s has no option %.*s; did you mean --%s?",
                         topic ? topic : "sfumato", typed.length, typed.text, meant->name);
    if (takers[0])
        return cli_usage(p->error, "%s has no option %.*s (it is for %s); see 'sfumato %s --help'",
                         topic, typed.length, typed.text, takers, topic);
    if (cli_suggest_nothing(name, length))
        return cli_usage(p->error, "unknown option '%.*s'; %s", typed.length, typed.text,
                         cli_suggest_nothing(name, length));
    if (typed.text[1] != '-' && strchr(typed.text, '.'))
        return cli_usage(p->error,
                         "unknown option '%.200s'; put -- before file names that start with a dash",
                         typed.text);
    int shown = (int)strnlen(typed.text, typed.text[1] == '-' ? (size_t)typed.length : 200);
    static const char *const file_options[] = {"-i", "-o", "--in", "--out", "--input", "--output"};
    for (size_t i = 0; i < sizeof file_options / sizeof *file_options; i++)
        if (strlen(file_options[i]) == (size_t)shown &&
            memcmp(typed.text, file_options[i], shown) == 0)
            return cli_usage(
                p->error,
                "unknown option '%s'; give INPUT OUTPUT without options, or use --out-dir",
                file_options[i]);
    cli_nearest nearest = nearest_option(p, typed.text);
    if (cli_nearest_is_close(&nearest))
        return cli_usage(p->error, "unknown option '%.*s'; did you mean --%s?", shown, typed.text,
                         nearest.name);
    return cli_usage(p->error, "unknown option '%.*s'; see 'sfumato %s%s--help'", shown, typed.text,
                     step ? step->filter->name : "", step ? " " : "");
}

static cli_status take_sweep(const parser *p, const char *text) {
    cli_command *command = p->command;
    if (command->settings.sweep_count == CLI_MAX_SWEEPS)
        return cli_usage(p->error, "--try may be given twice at most, for rows and for columns");
    command->sweeps[command->settings.sweep_count++] =
        (cli_sweep){.text = text, .step = current_step(p) ? command->step_count - 1 : -1};
    return CLI_DONE;
}

static cli_status take_option(parser *p, const char *word) {
    spelling typed = spell(word);
    /* Other programs take long options after one dash. */
    if (word[1] != '-' && typed.attached) {
        cli_nearest nearest = nearest_option(p, word);
        if (nearest.distance == 0)
            return cli_usage(p->error, "unknown option '%.200s'; did you mean --%s?", word,
                             nearest.name);
        const char *remark = cli_suggest_nothing(word + 1, strlen(word + 1));
        if (remark)
            return cli_usage(p->error, "unknown option '%.200s'; %s", word, remark);
    }

    cli_step *step = current_step(p);
    const sfu_param_info *option = step ? find_option(step->filter, typed) : NULL;
    if (!option) {
        step = NULL;
        option = find_option(NULL, typed);
    }
    if (!option)
        return refuse_option(p, typed);

    if (option->kind == SFU_PARAM_FLAG) {
        if (typed.attached)
            return cli_usage(p->error, "--%s takes no value, but '%.200s' gives it one",
                             option->name, word);
        *(int32_t *)((char *)(step ? step->params : &p->command->settings) + option->offset) = 1;
        return CLI_DONE;
    }
    if (!typed.attached && p->next == p->end)
        return cli_usage(p->error, "--%s needs a value", option->name);
    const char *text = typed.attached ? typed.attached : *p->next++;
    return option->kind == CLI_PARAM_SWEEP
               ? take_sweep(p, text)
               : cli_assign(&p->command->settings, step, option, text, p->error);
}

/* ---- Filters and file names ---------------------------------------------------------------- */

static cli_status refuse_filter(const parser *p, const cli_nearest *nearest) {
    const char *word = nearest->typed;
    if (cli_suggest_filter(word))
        return cli_usage(p->error, "unknown filter '%.200s'; did you mean %s?", word,
                         cli_suggest_filter(word));
    if (cli_suggest_nothing(word, nearest->length))
        return cli_usage(p->error, "unknown filter '%.200s'; %s", word,
                         cli_suggest_nothing(word, nearest->length));
    if (cli_nearest_is_close(nearest))
        return cli_usage(p->error, "unknown filter '%.200s'; did you mean '%s'?", word,
                         nearest->name);
    char filters[200];
    list_filters(NULL, filters, sizeof filters);
    return cli_usage(p->error, "unknown filter '%.200s'; the filters are %s", word, filters);
}

static cli_status take_filter(parser *p, const char *word) {
    cli_command *command = p->command;
    bool first = !command->topic;
    if (first && strcmp(word, "help") == 0) {
        command->settings.help = 1;
        return CLI_DONE;
    }

    cli_nearest nearest = {.typed = word, .length = strlen(word)};
    for (size_t i = 0; first ? cli_topic_at(i) != NULL : sfu_filter_at(i) != NULL; i++)
        cli_nearest_offer(&nearest, cli_topic_at(i));
    if (!nearest.name || strcmp(nearest.name, word) != 0)
        return refuse_filter(p, &nearest);
    if (first)
        command->topic = nearest.name;
    p->wants_filter = false;

    const sfu_filter_info *filter = sfu_filter_find(word);
    if (!filter)
        return CLI_DONE;
    uint32_t *params = calloc(1, filter->params_size);
    if (!params)
        return cli_out_of_memory(p->error);
    *params = filter->params_size;
    command->settings.hides |= cli_is_for_hiding(filter->name);
    command->steps[command->step_count++] = (cli_step){.filter = filter, .params = params};
    return CLI_DONE;
}

static cli_status take_word(parser *p, const char *word) {
    if (!p->names_only) {
        if (strcmp(word, "--") == 0) {
            p->names_only = true;
            return CLI_DONE;
        }
        if (strcmp(word, "+") == 0) {
            if (!current_step(p))
                return cli_usage(p->error, "a + must stand between two filters");
            p->wants_filter = true;
            return CLI_DONE;
        }
        if (word[0] == '-' && word[1] != '\0')
            return take_option(p, word);
    }
    if (p->wants_filter)
        return take_filter(p, word);
    if (word[0] == '\0')
        return cli_usage(p->error, "a file name is empty");
    p->command->inputs[p->command->input_count++] = word;
    return CLI_DONE;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static cli_status assign_files(cli_command *command, sfu_error *error) {
    int count = command->input_count;
    if (command->settings.out_dir) {
        for (int i = 0; i < count; i++)
            if (strcmp(command->inputs[i], "-") == 0)
                return cli_usage(error, "--out-dir needs named files, not standard input");
        return count > 0 ? CLI_DONE : cli_usage(error, "--out-dir needs at least one INPUT");
    }
    if (count < 2)
        return cli_usage(error, "%s needs %s OUTPUT; see 'sfumato %s --help'", command->topic,
                         count ? "an" : "an INPUT and an", command->topic);
    if (count > 2 && sfu_filter_find(command->inputs[0]))
        return cli_usage(error, "put a + before '%s' to run it after another filter",
                         command->inputs[0]);
    /* Word processors and web pages turn - and -- into these. */
    for (int i = 0; count > 2 && i < count; i++)
        if (strncmp(command->inputs[i], "\u2013", 3) == 0 ||
            strncmp(command->inputs[i], "\u2014", 3) == 0)
            return cli_usage(error, "'%.200s' starts with a long dash; an option has - or --",
                             command->inputs[i]);
    if (count > 2)
        return cli_usage(error,
                         "there are %d file names, from '%.200s' on: give one INPUT and one "
                         "OUTPUT, or use --out-dir",
                         count, command->inputs[0]);
    command->output = command->inputs[--command->input_count];
    return CLI_DONE;
}

static cli_status check_settings(const cli_settings *settings, sfu_error *error) {
    if (settings->recursive && !settings->out_dir)
        return cli_usage(error, "--recursive needs an --out-dir to mirror the folders in");
    if (settings->try_at.is_set && settings->sweep_count == 0)
        return cli_usage(error, "--try-at needs a --try");
    if (settings->out_type && settings->bits)
        return cli_usage(error, "--out-type asks for floats and --bits for integers: give one");
    if (settings->strip && settings->keep_metadata)
        return cli_usage(error, "--strip and --keep-metadata exclude each other");
    if (settings->verbose && settings->quiet)
        return cli_usage(error, "--verbose and --quiet exclude each other");
    if (settings->raw_out && (settings->out_type || settings->bits))
        return cli_usage(error, "--raw-out sets the type of the output, so --%s does not apply",
                         settings->bits ? "bits" : "out-type");
    return CLI_DONE;
}

static void fill_defaults(cli_settings *settings) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_run_option_at(i)); i++) {
        if (option->kind != SFU_PARAM_NUMBER)
            continue;
        sfu_number *number = (void *)((char *)settings + option->offset);
        if (!number->is_set)
            number->value = option->default_value >= option->minimum ? option->default_value : 0;
    }
}

static cli_status take_tried_values(const parser *p) {
    cli_command *command = p->command;
    cli_sweep *sweeps = command->sweeps;
    int count = command->settings.sweep_count;
    cli_status status = CLI_DONE;
    for (int i = 0; i < count && status == CLI_DONE; i++)
        status = cli_sweep_parse(&sweeps[i], command, p->error);
    if (status == CLI_DONE && count == 2 && sweeps[0].step == sweeps[1].step &&
        sweeps[0].option == sweeps[1].option)
        return cli_usage(p->error, "--try names %s twice; put all its values in one list",
                         sweeps->option->name);
    for (int i = 0; i < count && status == CLI_DONE; i++)
        status = cli_assign(&command->settings,
                            sweeps[i].step < 0 ? NULL : &command->steps[sweeps[i].step],
                            sweeps[i].option, cli_variant_value(command, p->variant, i), p->error);
    return status;
}

static cli_status check_step(const cli_step *step, const cli_settings *settings, sfu_error *error) {
    if (*(const int32_t *)cli_step_param(step, "invert-mask") && !step->mask)
        return cli_usage(error, "--invert-mask needs a --mask for %s", step->filter->name);
    if (step->save_depth && settings->sweep_count > 0)
        return cli_usage(error, "--save-depth and --try exclude each other");
    return CLI_DONE;
}

static cli_status conclude(const parser *p) {
    cli_command *command = p->command;
    fill_defaults(&command->settings);
    if (command->settings.help || command->settings.version) {
        command->action = command->settings.help ? CLI_ACTION_HELP : CLI_ACTION_VERSION;
        if (command->step_count > 0)
            command->topic = command->steps[command->step_count - 1].filter->name;
        return CLI_DONE;
    }
    if (p->wants_filter)
        return cli_usage(p->error, command->topic ? "a + must stand between two filters"
                                                  : "no filter is named; see 'sfumato --help'");
    if (is_topic(command, "devices")) {
        command->action = CLI_ACTION_DEVICES;
        return command->input_count == 0 ? CLI_DONE
                                         : cli_usage(p->error, "devices takes no file names");
    }
    cli_status status = take_tried_values(p);
    for (int i = 0; i < command->step_count && status == CLI_DONE; i++)
        status = check_step(&command->steps[i], &command->settings, p->error);
    if (status == CLI_DONE)
        status = check_settings(&command->settings, p->error);
    return status != CLI_DONE ? status : assign_files(command, p->error);
}

static cli_status parse(int argc, const char *const *argv, int variant, cli_command *command,
                        sfu_error *error) {
    size_t words = argc > 1 ? (size_t)argc - 1 : 0;
    *command = (cli_command){.argc = argc,
                             .argv = argv,
                             .steps = calloc(words + 1, sizeof(cli_step)),
                             .inputs = calloc(words + 1, sizeof(const char *))};
    if (!command->steps || !command->inputs)
        return cli_out_of_memory(error);

    parser p = {.command = command, .variant = variant, .wants_filter = true, .error = error};
    if (words > 0) {
        p.next = argv + 1;
        p.end = argv + argc;
    }
    while (p.next != p.end) {
        cli_status status = take_word(&p, *p.next++);
        if (status != CLI_DONE)
            return status;
    }
    return conclude(&p);
}

cli_status cli_command_parse(int argc, const char *const *argv, cli_command *command,
                             sfu_error *error) {
    return parse(argc, argv, 0, command, error);
}

cli_status cli_command_vary(const cli_command *command, int variant, cli_command *varied,
                            sfu_error *error) {
    return parse(command->argc, command->argv, variant, varied, error);
}

void cli_command_free(cli_command *command) {
    for (int i = 0; i < command->step_count; i++) {
        cli_params_free(command->steps[i].filter, command->steps[i].params);
        free(command->steps[i].percents);
    }
    for (int i = 0; i < command->settings.sweep_count; i++)
        free(command->sweeps[i].words);
    free(command->steps);
    free(command->inputs);
    *command = (cli_command){0};
}
