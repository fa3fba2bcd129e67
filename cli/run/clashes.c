#include "run/clashes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command/options.h"

/* One use of a file. */
typedef struct use {
    char *path;           /* with links resolved */
    const char *name;     /* as it was given */
    const cli_task *task; /* NULL for a file that belongs to a step */
    bool writes;
} use;

typedef struct use_list {
    use *uses;
    size_t count;
    bool failed;
} use_list;

/* realpath for a file that need not exist yet, nor its folders. Gives NULL if memory ran out. */
static char *future_path(const char *name) {
    const char *start = name[0] == '/' ? "/" : ".";
    char *known = strdup(name), *real = NULL, *path = NULL;
    size_t length = strlen(name);
    while (known && !(real = realpath(length > 0 ? known : start, NULL)) && length > 0) {
        const char *slash = strrchr(known, '/');
        length = slash ? (size_t)(slash - known) : 0;
        known[length] = '\0';
    }
    const char *rest = name + length;
    if (known &&
        asprintf(&path, "%s%s%s", real ? real : "", *rest && *rest != '/' ? "/" : "", rest) < 0)
        path = NULL;
    free(known);
    free(real);
    return path;
}

static void add_use(use_list *list, const char *name, const cli_task *task, bool writes) {
    if (strcmp(name, "-") == 0)
        return;
    char *path = writes ? future_path(name) : realpath(name, NULL);
    list->failed = list->failed || (writes && !path);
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

static void add_tried_files(use_list *list, const cli_sweep *sweep) {
    int kind = sweep->option->kind;
    for (int i = 0; (kind == CLI_PARAM_FILE || kind == SFU_PARAM_WEIGHTS) && i < sweep->count; i++)
        add_use(list, sweep->values[i], NULL, false);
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
    size_t capacity =
        2 * (size_t)count + count_step_options(command) + (size_t)CLI_MAX_SWEEPS * CLI_MAX_TRIED;
    use_list list = {.uses = cli_allocate(capacity * sizeof(use), error)};
    if (!list.uses)
        return CLI_FAILED;
    for (int i = 0; i < count; i++) {
        add_use(&list, tasks[i].input, &tasks[i], false);
        add_use(&list, tasks[i].output, &tasks[i], true);
    }
    for (int i = 0; i < command->step_count; i++)
        add_step_files(&list, &command->steps[i]);
    for (int i = 0; i < command->settings.sweep_count; i++)
        add_tried_files(&list, &command->sweeps[i]);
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

/* ---- Unrelated files among the inputs ------------------------------------------------------ */

/* Folders that hold inputs, by their real paths. */
typedef struct folder_set {
    char **paths;
    size_t count;
} folder_set;

/* The real path of the folder that holds this name; or NULL. */
static char *folder_of(const char *name) {
    const char *slash = strrchr(name, '/');
    char *folder = slash ? strndup(name, (size_t)(slash - name) + 1) : strdup(".");
    char *path = folder ? realpath(folder, NULL) : NULL;
    free(folder);
    return path;
}

/* The same for the file that the name leads to, if it is a link. */
static char *folder_of_target(const char *name) {
    char *target = realpath(name, NULL), *path = target ? folder_of(target) : NULL;
    free(target);
    return path;
}

/* Takes over the path, which may be NULL. */
static void add_folder(folder_set *set, char *path) {
    if (path && (set->count == 0 || strcmp(set->paths[set->count - 1], path) != 0))
        set->paths[set->count++] = path;
    else
        free(path);
}

static int compare_paths(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* Takes over the path, which may be NULL. With `or_above`, the folders that hold it count too. */
static bool has_folder(const folder_set *set, char *path, bool or_above) {
    bool found = false;
    for (bool more = path; more && !found;) {
        found = bsearch(&path, set->paths, set->count, sizeof path, compare_paths);
        char *slash = strrchr(path, '/');
        more = or_above && path[1] != '\0';
        slash[slash == path] = '\0';
    }
    free(path);
    return found;
}

static bool holds(const folder_set *set, const char *name, bool or_above) {
    return has_folder(set, folder_of(name), or_above) ||
           has_folder(set, folder_of_target(name), or_above);
}

static void free_folders(folder_set *set) {
    for (size_t i = 0; i < set->count; i++)
        free(set->paths[i]);
    free(set->paths);
}

static bool check_outputs(const cli_task *tasks, int count, const folder_set *folders,
                          const folder_set *trees, sfu_error *error) {
    for (const cli_task *task = tasks; task < tasks + count; task++) {
        struct stat status;
        if (stat(task->output, &status) == 0 && S_ISREG(status.st_mode) &&
            !cli_task_replaces_input(task) &&
            (holds(folders, task->output, false) || holds(trees, task->output, true)))
            return io_fail(error,
                           "the result of %s would replace %s, which lies among the inputs; "
                           "nothing was done (remove it, or give --skip-existing or an --out-dir "
                           "elsewhere)",
                           task->input, task->output);
    }
    return true;
}

cli_status cli_refuse_unrelated(const cli_command *command, const cli_task *tasks, int count,
                                sfu_error *error) {
    if (command->settings.skip_existing)
        return CLI_DONE;
    folder_set folders = {cli_allocate(2 * (size_t)count * sizeof(char *), error), 0};
    folder_set trees = {cli_allocate((size_t)command->input_count * sizeof(char *), error), 0};
    cli_status status = CLI_FAILED;
    if (folders.paths && trees.paths) {
        for (int i = 0; i < count; i++) {
            add_folder(&folders, folder_of(tasks[i].input));
            add_folder(&folders, folder_of_target(tasks[i].input));
        }
        for (int i = 0; command->settings.recursive && i < command->input_count; i++)
            add_folder(&trees, realpath(command->inputs[i], NULL));
        qsort(folders.paths, folders.count, sizeof(char *), compare_paths);
        qsort(trees.paths, trees.count, sizeof(char *), compare_paths);
        status = check_outputs(tasks, count, &folders, &trees, error) ? CLI_DONE : CLI_USAGE;
    }
    free_folders(&folders);
    free_folders(&trees);
    return status;
}
