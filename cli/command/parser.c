#include "command/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/nearest.h"
#include "command/options.h"
#include "command/values.h"

typedef struct parser {
    const char *const *next, *const *end;
    cli_command *command;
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

static cli_status out_of_memory(sfu_error *error) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return CLI_FAILED;
}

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
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++) {
        size_t length = strlen(option->name);
        if (typed.text[1] != '-' ? typed.text[1] == option->short_name
                                 : (size_t)typed.length == length + 2 &&
                                       memcmp(typed.text + 2, option->name, length) == 0)
            return option;
    }
    return NULL;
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
    if (takers[0]) {
        const cli_step *step = current_step(p);
        const char *topic = step ? step->filter->name : p->command->topic;
        return cli_usage(p->error, "%s has no option %.*s (it is for %s); see 'sfumato %s --help'",
                         topic, typed.length, typed.text, takers, topic);
    }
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
    const cli_step *step = current_step(p);
    return cli_usage(p->error, "unknown option '%.*s'; see 'sfumato %s%s--help'", shown, typed.text,
                     step ? step->filter->name : "", step ? " " : "");
}

/* Whether a filter or an option of this name is what users hide a face or a password with. */
static bool is_for_hiding(const char *name) {
    static const char *const names[] = {"region", "ellipse", "mask", "pixelate"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* The place for one more item, or NULL if memory ran out. */
static sfu_rect *append_rect(sfu_rects *list) {
    sfu_rect *items = realloc((void *)list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return NULL;
    list->items = items;
    return &items[list->count++];
}

/* A later value replaces an earlier one, except where that would leave something unhidden. */
static cli_status take_value(const parser *p, const sfu_param_info *option, const char *text,
                             void *field) {
    cli_step *step = current_step(p);
    if (step && field == &step->mask && step->mask)
        return cli_usage(p->error,
                         "--mask is given twice for %s; merge the masks, or repeat the "
                         "filter after a + with the second",
                         step->filter->name);
    if (option->kind == SFU_PARAM_PAIR &&
        (strcmp(option->name, "sigma") == 0 || strcmp(option->name, "size") == 0))
        return cli_value_parse_sides(option, text, field, &step->along_z, p->error);
    if (option->kind == SFU_PARAM_RECTS)
        field = append_rect(field);
    else if (option->kind == SFU_PARAM_RECT && ((const sfu_rect *)field)->width > 0)
        field = append_rect(cli_step_param(step, CLI_MORE_REGIONS));
    return field ? cli_value_parse(option, text, field, p->error) : out_of_memory(p->error);
}

static cli_status take_option(parser *p, const char *word) {
    spelling typed = spell(word);
    if (word[1] != '-' && typed.attached) {
        cli_nearest nearest = nearest_option(p, word);
        if (nearest.distance == 0)
            return cli_usage(p->error, "unknown option '%.200s'; did you mean --%s?", word,
                             nearest.name);
    }

    cli_step *step = current_step(p);
    const sfu_param_info *option = step ? find_option(step->filter, typed) : NULL;
    void *field;
    if (option)
        field = cli_step_field(step, option);
    else if ((option = find_option(NULL, typed)))
        field = (char *)&p->command->settings + option->offset;
    else
        return refuse_option(p, typed);
    p->command->settings.hides |= is_for_hiding(option->name);

    if (option->kind == SFU_PARAM_FLAG) {
        if (typed.attached)
            return cli_usage(p->error, "--%s takes no value, but '%.200s' gives it one",
                             option->name, word);
        *(int32_t *)field = 1;
        return CLI_DONE;
    }
    if (!typed.attached && p->next == p->end)
        return cli_usage(p->error, "--%s needs a value", option->name);
    return take_value(p, option, typed.attached ? typed.attached : *p->next++, field);
}

/* ---- Filters and file names ---------------------------------------------------------------- */

static cli_status refuse_filter(const parser *p, const cli_nearest *nearest) {
    const char *word = nearest->typed;
    bool is_blur = strcmp(word, "blur") == 0;
    if (is_blur || cli_nearest_is_close(nearest))
        return cli_usage(p->error, "unknown filter '%.200s'; did you mean '%s'?", word,
                         is_blur ? "gaussian" : nearest->name);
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
        return out_of_memory(p->error);
    *params = filter->params_size;
    command->settings.hides |= is_for_hiding(filter->name);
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
    for (const cli_step *step = command->steps; step < command->steps + command->step_count; step++)
        if (*(const int32_t *)cli_step_param(step, "invert-mask") && !step->mask)
            return cli_usage(p->error, "--invert-mask needs a --mask for %s", step->filter->name);
    cli_status status = check_settings(&command->settings, p->error);
    return status != CLI_DONE ? status : assign_files(command, p->error);
}

cli_status cli_command_parse(int argc, const char *const *argv, cli_command *command,
                             sfu_error *error) {
    size_t words = argc > 1 ? (size_t)argc - 1 : 0;
    *command = (cli_command){.steps = calloc(words + 1, sizeof(cli_step)),
                             .inputs = calloc(words + 1, sizeof(const char *))};
    if (!command->steps || !command->inputs)
        return out_of_memory(error);

    parser p = {.command = command, .wants_filter = true, .error = error};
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

void cli_command_free(cli_command *command) {
    for (int i = 0; i < command->step_count; i++) {
        const cli_step *step = &command->steps[i];
        const sfu_param_info *param;
        for (size_t k = 0; (param = sfu_param_at(step->filter->name, k)); k++)
            if (param->kind == SFU_PARAM_RECTS)
                free((void *)((const sfu_rects *)cli_step_param(step, param->name))->items);
        free(step->params);
    }
    free(command->steps);
    free(command->inputs);
    *command = (cli_command){0};
}
