#include "run/batch.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run/console.h"
#include "run/contact_sheet.h"
#include "run/task_list.h"
#include "run/volume.h"

enum { MOST_WORKERS = 64 };

/* Some formats are decoded or encoded whole, which can take this much for one photo. */
static const double bytes_per_worker = 1e9;

typedef struct batch batch;

typedef struct worker {
    batch *batch;
    pthread_t thread;
    cli_meter meter;
} worker;

struct batch {
    const cli_recipe *recipe;
    const cli_task_list *list;
    atomic_int next, finished, failed, skipped;
    worker workers[MOST_WORKERS];
};

/* Most decoders and encoders use one core, so it takes a file for each core to keep all busy. */
static int count_workers(int threads, int tasks) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double count = fmin(fmin(threads, tasks), fmin(MOST_WORKERS, memory / bytes_per_worker));
    return count >= 1 ? (int)count : 1;
}

static void *work(void *user) {
    worker *self = user;
    batch *all = self->batch;
    for (int index; (index = all->next++) < all->list->count;) {
        const cli_task *task = &all->list->tasks[index];
        sfu_error error;
        if (all->recipe->settings->skip_existing && strcmp(task->output, "-") != 0 &&
            access(task->output, F_OK) == 0) {
            all->skipped++;
            continue;
        }
        if (!cli_task_run(task, all->recipe, &self->meter, &error)) {
            cli_console_say("%s", error.message);
            all->failed++;
        }
        self->meter.frames = 0;
        all->finished++;
    }
    return NULL;
}

static cli_progress measure(void *user) {
    batch *all = user;
    int finished = all->finished, total = all->list->count - all->skipped;
    cli_progress progress = {.fraction = finished};
    for (int i = 0; i < MOST_WORKERS; i++) {
        double frames = all->workers[i].meter.frames, expected = all->workers[i].meter.expected;
        if (expected > 0)
            progress.fraction += frames < expected ? frames / expected : 1;
    }
    progress.fraction /= total > 0 ? total : 1;

    const cli_meter *first = &all->workers[0].meter;
    if (all->list->count > 1)
        snprintf(progress.detail, sizeof progress.detail, "%d of %d files", finished, total);
    else if (first->expected != 1)
        snprintf(progress.detail, sizeof progress.detail, "%lld %s", (long long)first->frames,
                 all->recipe->settings->sweep_count > 0 ? "settings" : "frames");
    if (all->list->count == 1 && first->expected == 0)
        progress.fraction = -1;
    return progress;
}

static cli_status run_tasks(const cli_recipe *recipe, const cli_task_list *list) {
    const cli_settings *settings = recipe->settings;
    batch all = {.recipe = recipe, .list = list};
    for (int i = 0; i < MOST_WORKERS; i++)
        all.workers[i].batch = &all;
    if (settings->verbose)
        fprintf(stderr, "device: %s\n", sfu_context_device(recipe->context));
    if (!settings->quiet)
        cli_console_start_bar(measure, &all);

    int wanted = count_workers(recipe->threads, list->count), started = 1;
    while (started < wanted &&
           pthread_create(&all.workers[started].thread, NULL, work, &all.workers[started]) == 0)
        started++;
    work(&all.workers[0]);
    while (--started > 0)
        pthread_join(all.workers[started].thread, NULL);
    cli_console_stop_bar();

    if (settings->verbose && all.skipped > 0)
        fprintf(stderr, "skipped %d of %d, whose output exists\n", all.skipped, list->count);
    if (all.failed > 0 && list->count > 1)
        cli_console_say("%d of %d files failed", all.failed, list->count);
    return all.failed > 0 ? CLI_FAILED : CLI_DONE;
}

/* Makes the folder and whichever of its parents are missing. */
static bool make_folder(const char *name, size_t length, sfu_error *error) {
    char *path = strndup(name, length);
    int problem = path ? 0 : ENOMEM;
    for (char *end = path; !problem && *end;) {
        end += 1 + strcspn(end + 1, "/");
        char cut = *end;
        *end = '\0';
        struct stat status;
        if (stat(path, &status) == 0)
            problem = S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        else if (mkdir(path, 0777) != 0 && errno != EEXIST)
            problem = errno;
        *end = cut;
    }
    free(path);
    return !problem || io_fail(error, "--out-dir %.*s: %s", (int)length, name, strerror(problem));
}

/* With --recursive, outputs also lie in subfolders of --out-dir. */
static bool make_folders(const cli_settings *settings, const cli_task_list *list,
                         sfu_error *error) {
    bool made = make_folder(settings->out_dir, strlen(settings->out_dir), error);
    for (int i = 0; made && settings->recursive && i < list->count; i++) {
        const char *output = list->tasks[i].output;
        made = make_folder(output, (size_t)(strrchr(output, '/') - output), error);
    }
    return made;
}

cli_status cli_batch_run(cli_command *command) {
    sfu_error error;
    cli_task_list list;
    cli_recipe recipe = {0};
    cli_status status = cli_task_list_make(command, &list, &error);
    if (status == CLI_DONE)
        status = cli_recipe_load(command, &recipe, &error);
    if (status == CLI_DONE)
        status = cli_volume_check(&recipe, &error);
    if (status == CLI_DONE)
        status = cli_contact_sheet_check(&recipe, &error);
    if (status == CLI_DONE && !command->output && !make_folders(&command->settings, &list, &error))
        status = CLI_FAILED;

    if (status == CLI_DONE)
        status = run_tasks(&recipe, &list);
    else
        cli_console_say("%s", error.message);
    cli_recipe_free(&recipe);
    cli_task_list_free(&list);
    return status;
}
