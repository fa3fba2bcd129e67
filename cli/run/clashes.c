#include "run/clashes.h"

#include <stdlib.h>
#include <string.h>

#include "command/options.h"

/* One use of a file. */
typedef struct use {
    char *path;           /* with links resolved, if the file exists */
    const char *name;     /* as it was given */
    const cli_task *task; /* NULL for a file that belongs to a step */
    bool writes;
} use;

typedef struct use_list {
    use *uses;
    size_t count;
    bool failed;
} use_list;

static void add_use(use_list *list, const char *name, const cli_task *task, bool writes) {
    if (strcmp(name, "-") == 0)
        return;
    char *path = realpath(name, NULL);
    if (!path && writes) {
        path = strdup(name);
        list->failed = list->failed || !path;
    }
    if (path)
        list->uses[list->count++] = (use){path, name, task, writes};
}

/* Any of a step's options may name a file. */
static size_t count_step_options(const cli_command *command) {
    size_t count = 0;
    for (int i = 0; i < command->step_count; i++)
        for (size_t j = 0; cli_step_option_at(command->steps[i].filter, j); j++)
            count++;
    return count;
}

static void add_step_files(use_list *list, cli_step *step) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_step_option_at(step->filter, i)); i++) {
        const void *field = cli_step_field(step, option);
        const char *name = option->kind == CLI_PARAM_FILE      ? *(const char *const *)field
                           : option->kind == SFU_PARAM_WEIGHTS ? ((const sfu_weights *)field)->name
                                                               : NULL;
        if (name)
            add_use(list, name, NULL, false);
    }
    if (step->save_depth)
        add_use(list, step->save_depth, NULL, true);
}

/* By file; of one file, the writers first, in the order of their tasks. */
static int compare_uses(const void *first, const void *second) {
    const use *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    if (order != 0 || a->writes != b->writes)
        return order != 0 ? order : b->writes - a->writes;
    return a->writes ? (a->task > b->task) - (a->task < b->task) : 0;
}

static bool check_uses(const use_list *list, sfu_error *error) {
    const use *first = list->uses;
    for (const use *other = list->uses; other < list->uses + list->count; other++) {
        if (strcmp(first->path, other->path) != 0)
            first = other;
        if (other != first && first->writes && !first->task)
            return io_fail(error,
                           "--save-depth: %s is also an input or an output; nothing was done",
                           first->name);
        if (!first->writes || other->task == first->task)
            continue;
        if (other->writes)
            return io_fail(error, "%s and %s would both be written to %s; nothing was done",
                           first->task->input, other->task->input, first->name);
        return io_fail(error, "the result of %s would replace the input %s; nothing was done",
                       first->task->input, other->name);
    }
    return true;
}

cli_status cli_refuse_clashes(const cli_command *command, const cli_task *tasks, int count,
                              sfu_error *error) {
    for (int i = 0; count > 1 && i < command->step_count; i++)
        if (command->steps[i].save_depth)
            return cli_usage(error, "--save-depth names one file, so it takes one input");
    size_t capacity = 2 * (size_t)count + count_step_options(command);
    use_list list = {.uses = cli_allocate(capacity * sizeof(use), error)};
    if (!list.uses)
        return CLI_FAILED;
    for (int i = 0; i < count; i++) {
        add_use(&list, tasks[i].input, &tasks[i], false);
        add_use(&list, tasks[i].output, &tasks[i], true);
    }
    for (int i = 0; i < command->step_count; i++)
        add_step_files(&list, &command->steps[i]);
    qsort(list.uses, list.count, sizeof(use), compare_uses);

    cli_status status = check_uses(&list, error) ? CLI_DONE : CLI_USAGE;
    if (list.failed) {
        io_set_error(error, "out of memory");
        status = CLI_FAILED;
    }
    for (size_t i = 0; i < list.count; i++)
        free(list.uses[i].path);
    free(list.uses);
    return status;
}
