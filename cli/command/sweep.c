#include "command/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "command/nearest.h"
#include "command/options.h"
#include "command/suggestions.h"

/* Of the options of the whole run, only this one changes what a sheet shows. */
static const char run_option[] = "exposure";

static cli_status refuse_name(const cli_command *command, const char *name, sfu_error *error) {
    if (cli_option_find(NULL, name, strlen(name)))
        return cli_usage(error, "--try takes a filter's option or %s, not '%s'", run_option, name);
    cli_nearest nearest = {.typed = name, .length = strlen(name)};
    const sfu_param_info *meant = NULL;
    for (const cli_step *step = command->steps; step < command->steps + command->step_count;
         step++) {
        meant = meant ? meant : cli_suggest_option(step->filter, name, nearest.length);
        for (size_t i = 0; cli_step_option_at(step->filter, i); i++)
            cli_nearest_offer(&nearest, cli_step_option_at(step->filter, i)->name);
    }
    const char *owner = command->step_count > 1 ? "the chain" : command->topic;
    if (meant || cli_nearest_is_close(&nearest))
        return cli_usage(error, "--try: %s has no option '%.60s'; did you mean %s?", owner, name,
                         meant ? meant->name : nearest.name);
    return cli_usage(error, "--try: %s has no option '%.60s'; see 'sfumato %s --help'", owner, name,
                     command->topic);
}

/* The option belongs to the filter that --try follows, or else to the only one that has it. */
static cli_status find_option(cli_sweep *sweep, const cli_command *command, const char *name,
                              sfu_error *error) {
    size_t length = strlen(name);
    if (sweep->step >= 0 &&
        (sweep->option = cli_option_find(command->steps[sweep->step].filter, name, length)))
        return CLI_DONE;
    sweep->step = -1;
    for (int i = 0; i < command->step_count; i++) {
        const sfu_param_info *option = cli_option_find(command->steps[i].filter, name, length);
        if (option && sweep->option)
            return cli_usage(error, "--try: several filters have --%s, so put it after one of them",
                             option->name);
        if (option) {
            sweep->option = option;
            sweep->step = i;
        }
    }
    if (!sweep->option && strcmp(name, run_option) == 0)
        sweep->option = cli_option_find(NULL, name, length);
    return sweep->option ? CLI_DONE : refuse_name(command, name, error);
}

static bool can_be_tried(const sfu_param_info *option) {
    return option->kind != SFU_PARAM_FLAG && option->kind != SFU_PARAM_RECT &&
           option->kind != SFU_PARAM_RECTS && option->kind != CLI_PARAM_OUTPUT_FILE &&
           strcmp(option->name, "nodata") != 0; /* which is applied as the file is read */
}

cli_status cli_sweep_parse(cli_sweep *sweep, const cli_command *command, sfu_error *error) {
    char *rest = sweep->words = strdup(sweep->text + strspn(sweep->text, "-"));
    if (!rest)
        return cli_out_of_memory(error);
    const char *name = strsep(&rest, "=");
    if (!rest || !*name)
        return cli_usage(error, "--try: '%.60s' is not OPTION=A,B,..., such as radius=4,8,16",
                         sweep->text);
    cli_status status = find_option(sweep, command, name, error);
    if (status != CLI_DONE)
        return status;
    if (!can_be_tried(sweep->option))
        return cli_usage(error, "--try cannot vary --%s", sweep->option->name);
    while (rest && sweep->count < CLI_MAX_TRIED)
        sweep->values[sweep->count++] = strsep(&rest, ",");
    return rest ? cli_usage(error, "--try takes at most %d values", CLI_MAX_TRIED) : CLI_DONE;
}

int cli_variant_count(const cli_command *command) {
    int count = 1;
    for (int i = 0; i < command->settings.sweep_count; i++)
        count *= command->sweeps[i].count;
    return count;
}

const char *cli_variant_value(const cli_command *command, int variant, int sweep) {
    for (int i = command->settings.sweep_count - 1; i > sweep; i--)
        variant /= command->sweeps[i].count;
    return command->sweeps[sweep].values[variant % command->sweeps[sweep].count];
}
