#include "media/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "imageio/output.h"
#include "media/system.h"

/* Of a long log, the start holds the cause. */
enum { MOST_TEXT_BYTES = 4 << 20 };

void cli_child_add(cli_child *child, const char *format, ...) {
    char *text = child->text + child->text_used, *rest;
    size_t room = sizeof child->text - child->text_used;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(text, room, format, arguments);
    va_end(arguments);
    if (length >= room) {
        child->overflowed = true;
        return;
    }
    child->text_used += length + 1;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (child->argument_count + 1 < (int)IO_COUNT(child->arguments))
            child->arguments[child->argument_count++] = word;
        else
            child->overflowed = true;
    }
}

void cli_child_share(cli_child *child, int descriptor) {
    if (child->inherited_count < (int)IO_COUNT(child->inherited))
        child->inherited[child->inherited_count++] = descriptor;
    else
        child->overflowed = true;
}

void cli_child_add_input(cli_child *child, int descriptor) {
    cli_child_share(child, descriptor);
    cli_child_add(child,
                  "-protocol_whitelist file -format_whitelist mov,matroska,avi,mpegts,mpeg,flv,asf,"
                  "ogg,mxf,nut,dv,ivf,yuv4mpegpipe,gif,apng,h264,hevc,m4v,mpegvideo "
                  "-i file:/dev/fd/%d",
                  descriptor);
}

static int connect_stream(posix_spawn_file_actions_t *actions, int descriptor, int stream) {
    return descriptor < 0
               ? posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0)
               : posix_spawn_file_actions_adddup2(actions, descriptor, stream);
}

static int spawn(cli_child *child, int input, int output) {
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    const int streams[] = {input, output, child->log};
    for (int i = 0; !problem && i < (int)IO_COUNT(streams); i++)
        problem = connect_stream(&actions, streams[i], i);
    /* Duplicating a descriptor onto itself keeps it open across the exec. */
    for (int i = 0; !problem && i < child->inherited_count; i++)
        problem = connect_stream(&actions, child->inherited[i], child->inherited[i]);
    if (!problem)
        problem = posix_spawnp(&child->id, child->arguments[0], &actions, NULL, child->arguments,
                               environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

bool cli_child_start(cli_child *child, int input, int output, const char *subject,
                     sfu_error *error) {
    child->log = io_scratch_file(error);
    if (child->log < 0)
        return io_fail(error, "%s: %s", subject, error->message);
    int problem = child->overflowed ? E2BIG : spawn(child, input, output);
    if (!problem)
        return true;
    child->id = 0;
    close(child->log);
    if (problem == ENOENT)
        return io_fail(error,
                       "%s: video needs ffmpeg, and %s is not on the PATH; on Debian or Ubuntu, "
                       "run 'sudo apt install ffmpeg'",
                       subject, child->arguments[0]);
    return io_fail(error, "%s: cannot run %s: %s", subject, child->arguments[0], strerror(problem));
}

char *cli_read_text(int descriptor) {
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size > MOST_TEXT_BYTES)
        size = MOST_TEXT_BYTES;
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (text && pread(descriptor, text, (size_t)size, 0) != size) {
        free(text);
        return NULL;
    }
    return text;
}

static int reap(cli_child *child) {
    int status = -1;
    while (waitpid(child->id, &status, 0) < 0 && errno == EINTR)
        continue;
    child->id = 0;
    child->said = cli_read_text(child->log);
    close(child->log);
    return status;
}

/* The words of the log's first error that holds `symptom`, up to a line break; or NULL. */
static const char *find_error(const char *log, const char *symptom) {
    for (const char *tag = log; tag && (tag = strchr(tag, '[')); tag++) {
        if (strncmp(tag, "[error] ", 8) != 0 && strncmp(tag, "[fatal] ", 8) != 0)
            continue;
        const char *words = tag + 8;
        if (strncmp(words, "file:/dev/fd/", 13) == 0)
            words += strcspn(words, " \n");
        if (memmem(words, strcspn(words, "\n"), symptom, strlen(symptom)))
            return words + strspn(words, " ");
    }
    return NULL;
}

bool cli_child_finish(cli_child *child, const char *const *symptoms, const char *subject,
                      sfu_error *error) {
    int status = reap(child);
    const char *words = status == 0 ? NULL : find_error(child->said, "");
    for (; !words && symptoms && *symptoms; symptoms++)
        words = find_error(child->said, *symptoms);

    const char *program = child->arguments[0];
    if (words && strstr(words, "not on whitelist"))
        return io_fail(error, "%s: not a video file", subject);
    if (words)
        return io_fail(error, "%s: %s says: %.*s", subject, program, (int)strcspn(words, "\n"),
                       words);
    if (WIFSIGNALED(status))
        return io_fail(error, "%s: %s was ended by signal %d", subject, program, WTERMSIG(status));
    return status == 0 ||
           io_fail(error, "%s: %s failed with status %d", subject, program, WEXITSTATUS(status));
}

void cli_child_free(cli_child *child) {
    if (child->id > 0) {
        kill(child->id, SIGKILL);
        reap(child);
    }
    free(child->said);
}

bool cli_pipe_open(int ends[2], const char *subject, sfu_error *error) {
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cli_fail_errno(error, subject);
    cli_widen_pipe(ends[0]);
    return true;
}
