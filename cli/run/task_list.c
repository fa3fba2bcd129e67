#include "run/task_list.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "imageio/formats.h"
#include "media/video/containers.h"
#include "run/clashes.h"
#include "run/console.h"

__attribute__((format(printf, 1, 2))) static char *new_text(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

static const char *slash_after(const char *folder) {
    return folder[strlen(folder) - 1] == '/' ? "" : "/";
}

static bool has_kind(const char *name, mode_t kind) {
    struct stat status;
    return stat(name, &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

/* Takes over both names, either of which is NULL if memory ran out. */
static bool add_task(cli_task_list *list, char *input, char *output, sfu_error *error) {
    if (list->count == list->capacity) {
        int capacity = 2 * list->capacity + 1;
        cli_task *tasks = realloc(list->tasks, (size_t)capacity * sizeof *tasks);
        if (tasks)
            *list = (cli_task_list){tasks, list->count, capacity};
    }
    if (!input || !output || list->count == list->capacity) {
        free(input);
        free(output);
        return io_fail(error, "out of memory");
    }
    list->tasks[list->count++] = (cli_task){input, output, io_extension(output)};
    return true;
}

/* For a file whose name gives no format that can be written. If it cannot be read either, its task
 * will say so. */
static void suitable_extension(const char *input, char *extension, size_t size) {
    sfu_error ignored;
    io_reader *reader = has_kind(input, S_IFREG) ? io_reader_open(input, NULL, &ignored) : NULL;
    snprintf(extension, size, "%s", reader ? io_reader_extension(reader) : "png");
    io_reader_close(reader);
}

static char *name_output(const char *input, const char *out_dir, const cli_settings *settings) {
    const char *base = strrchr(input, '/') ? strrchr(input, '/') + 1 : input;
    const char *own = io_extension(base), *extension = settings->format;
    int stem = (int)io_stem_length(base);
    char suitable[16];
    if (settings->sweep_count > 0) {
        extension = extension ? extension : "png";
    } else if (settings->raw_out) {
        extension = extension ? extension : settings->raw.format && own[0] ? own : "raw";
    } else if (settings->raw.format) {
        extension = extension ? extension : own[0] && !io_can_write(own) ? own : "raw";
    } else if (cli_video_can_read(own)) {
        /* A phone's folder holds photos and clips, and a picture format is meant for the photos. */
        if (!extension || io_can_write(extension))
            extension = cli_video_can_write(own) ? own : "mp4";
    } else if (!extension && io_can_write(own)) {
        extension = own;
    } else if (!extension) {
        suitable_extension(input, suitable, sizeof suitable);
        extension = suitable;
    }
    return new_text("%s%s%.*s.%s", out_dir, slash_after(out_dir), stem, base, extension);
}

static bool add_file(cli_task_list *list, char *input, const char *out_dir,
                     const cli_settings *settings, sfu_error *error) {
    return add_task(list, input, input ? name_output(input, out_dir, settings) : NULL, error);
}

/* ---- Folders ------------------------------------------------------------------------------- */

/* The listing of one input folder. */
typedef struct folder_walk {
    cli_task_list *list;
    const cli_settings *settings;
    int skipped; /* subfolders without --recursive, and links to folders with it */
    sfu_error *error;
} folder_walk;

static bool is_wanted(const char *name, const cli_settings *settings) {
    return settings->raw.format || io_names_picture(name) || cli_video_can_read(io_extension(name));
}

static bool is_same_file(const char *name, const char *other_name) {
    struct stat a, b;
    return stat(name, &a) == 0 && stat(other_name, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* A link to a folder may lead out of the tree, or round in a circle. */
static bool is_link(const char *name) {
    struct stat status;
    return lstat(name, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool add_entries(folder_walk *walk, const char *folder, const char *out_dir);

static bool add_subfolder(folder_walk *walk, const char *path, const char *name,
                          const char *out_dir) {
    /* The results of an earlier run are no inputs. */
    if (is_same_file(path, walk->settings->out_dir))
        return true;
    if (!walk->settings->recursive || is_link(path)) {
        walk->skipped++;
        return true;
    }
    char *mirror = new_text("%s%s%s", out_dir, slash_after(out_dir), name);
    bool added = mirror ? add_entries(walk, path, mirror) : io_no_memory(walk->error);
    free(mirror);
    return added;
}

static bool add_entry(folder_walk *walk, const char *folder, const char *name,
                      const char *out_dir) {
    char *path = new_text("%s%s%s", folder, slash_after(folder), name);
    if (!path)
        return io_no_memory(walk->error);
    bool added = true;
    if (has_kind(path, S_IFDIR))
        added = add_subfolder(walk, path, name, out_dir);
    else if (is_wanted(name, walk->settings) && !has_kind(path, S_IFIFO))
        return add_file(walk->list, path, out_dir, walk->settings, walk->error);
    free(path);
    return added;
}

static bool add_entries(folder_walk *walk, const char *folder, const char *out_dir) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return cli_fail_errno(walk->error, folder);
    bool added = true;
    for (int i = 0; i < count; i++) {
        if (added && entries[i]->d_name[0] != '.')
            added = add_entry(walk, folder, entries[i]->d_name, out_dir);
        free(entries[i]);
    }
    free(entries);
    return added;
}

static void tell_of_skipped(const char *folder, int count, bool recursive) {
    const char *plural = count == 1 ? "" : "s";
    if (recursive)
        cli_console_say("%s: skipped %d link%s to a folder; --recursive does not follow links",
                        folder, count, plural);
    else
        cli_console_say("%s: skipped %d subfolder%s; give --recursive to include subfolders",
                        folder, count, plural);
}

static bool add_folder(cli_task_list *list, const char *folder, const cli_settings *settings,
                       sfu_error *error) {
    folder_walk walk = {list, settings, 0, error};
    int before = list->count;
    if (!add_entries(&walk, folder, settings->out_dir))
        return false;
    if (list->count == before)
        return io_fail(error, "%s: this folder holds no picture and no video%s", folder,
                       walk.skipped > 0 && !settings->recursive
                           ? "; --recursive looks in its subfolders"
                           : "");
    if (walk.skipped > 0 && !settings->quiet)
        tell_of_skipped(folder, walk.skipped, settings->recursive);
    return true;
}

/* ---- The whole list ------------------------------------------------------------------------ */

static cli_status list_one(const cli_command *command, cli_task_list *list, sfu_error *error) {
    const char *names[] = {command->inputs[0], command->output};
    for (int i = 0; i < 2; i++) {
        if (strcmp(names[i], "-") != 0 &&
            (has_kind(names[i], S_IFDIR) || !*slash_after(names[i]))) {
            io_set_error(error, "%s is a folder: use --out-dir to %s one", names[i],
                         i == 0 ? "read" : "write to");
            return CLI_USAGE;
        }
    }
    if (!add_task(list, strdup(names[0]), strdup(names[1]), error))
        return CLI_FAILED;
    if (command->settings.format)
        list->tasks[0].format = command->settings.format;
    return cli_refuse_clashes(command, list->tasks, list->count, error);
}

static cli_status list_many(const cli_command *command, cli_task_list *list, sfu_error *error) {
    for (int i = 0; i < command->input_count; i++) {
        const char *name = command->inputs[i];
        if (has_kind(name, S_IFDIR) ? !add_folder(list, name, &command->settings, error)
                                    : !add_file(list, strdup(name), command->settings.out_dir,
                                                &command->settings, error))
            return CLI_FAILED;
    }
    cli_status status = cli_refuse_clashes(command, list->tasks, list->count, error);
    return status != CLI_DONE ? status
                              : cli_refuse_unrelated(command, list->tasks, list->count, error);
}

cli_status cli_task_list_make(const cli_command *command, cli_task_list *list, sfu_error *error) {
    *list = (cli_task_list){0};
    cli_status status = (command->output ? list_one : list_many)(command, list, error);
    for (int i = 0; status == CLI_DONE && i < list->count; i++)
        status = cli_task_check(&list->tasks[i], &command->settings, error);
    return status;
}

void cli_task_list_free(cli_task_list *list) {
    for (int i = 0; i < list->count; i++) {
        free(list->tasks[i].input);
        free(list->tasks[i].output);
    }
    free(list->tasks);
}
