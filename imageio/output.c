#include "imageio/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "imageio/descriptors.h"

struct io_output {
    io_output *next; /* in `pending`, for as long as the temporary file exists */
    int descriptor;
    int stream; /* the pipe or device that a commit copies to, or -1 where it renames */
    bool exists;
    char *name;
    char target[PATH_MAX];
    char temporary[PATH_MAX];
};

/* A signal handler takes this lock too. It is only ever held with signals blocked, so a handler
 * can only ever wait for another thread, and never deadlocks. */
static atomic_flag pending_lock = ATOMIC_FLAG_INIT;
static io_output *pending;
static bool ending;

static void lock_pending(sigset_t *saved) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved);
    while (atomic_flag_test_and_set(&pending_lock))
        sched_yield();
}

static void unlock_pending(const sigset_t *saved) {
    atomic_flag_clear(&pending_lock);
    pthread_sigmask(SIG_SETMASK, saved, NULL);
}

void io_output_remove_all(void) {
    sigset_t saved;
    lock_pending(&saved);
    ending = true;
    for (const io_output *output = pending; output; output = output->next)
        unlink(output->temporary);
    unlock_pending(&saved);
}

/* Makes a new hidden file in the folder, and lists it. Gives 0 or an errno value. */
static int create_temporary(io_output *output, const char *folder, const char *extension,
                            mode_t mode) {
    static atomic_uint serial;
    char absolute[PATH_MAX];
    if (!realpath(folder, absolute))
        return errno;
    int cause = EEXIST;
    for (int attempt = 0; attempt < 100 && cause == EEXIST; attempt++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        if (snprintf(output->temporary, PATH_MAX, "%s/.sfumato-%x-%x-%lx%s%s", absolute,
                     (unsigned)getpid(), atomic_fetch_add(&serial, 1), now.tv_nsec,
                     extension ? "." : "", extension ? extension : "") >= PATH_MAX)
            return ENAMETOOLONG;
        sigset_t saved;
        lock_pending(&saved);
        cause = ECANCELED;
        if (!ending) {
            output->descriptor =
                open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            cause = output->descriptor < 0 ? errno : 0;
        }
        if (cause == 0) {
            output->exists = true;
            output->next = pending;
            pending = output;
        }
        unlock_pending(&saved);
    }
    return cause;
}

/* Call this once the temporary file has been renamed or removed. */
static void forget_temporary(io_output *output) {
    sigset_t saved;
    lock_pending(&saved);
    io_output **link = &pending;
    while (*link && *link != output)
        link = &(*link)->next;
    *link = output->next;
    output->exists = false;
    unlock_pending(&saved);
}

static bool create_in_scratch_folder(io_output *output, const char *extension, sfu_error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    int cause = create_temporary(output, folder, extension, 0600);
    return cause == 0 || io_fail(error, "cannot make a temporary file in %s (see TMPDIR): %s",
                                 folder, strerror(cause));
}

int io_scratch_file(sfu_error *error) {
    io_output scratch = {0};
    if (!create_in_scratch_folder(&scratch, NULL, error))
        return -1;
    unlink(scratch.temporary);
    forget_temporary(&scratch);
    return scratch.descriptor;
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(const char *name, char *path) {
    if (snprintf(path, PATH_MAX, "%s", name) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int depth = 0; depth < 40; depth++) {
        char link[PATH_MAX];
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0)
            return 0;
        size_t kept = link[0] == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, link, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

static int create_beside_target(io_output *output, const char *name, const char *extension,
                                const struct stat *replaced) {
    int cause = follow_links(name, output->target);
    if (cause)
        return cause;
    /* A rename would get round the protection of a read-only file. */
    if (replaced && access(output->target, W_OK) != 0)
        return errno;
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(output->target), output->target);
    cause = create_temporary(output, folder, extension, replaced ? 0600 : 0666);
    if (cause || !replaced)
        return cause;
    /* Only root may change a file's owner. If the group cannot be kept either, the new group gets
     * only the rights that everyone had. */
    mode_t mode = replaced->st_mode & 0777;
    if (fchown(output->descriptor, replaced->st_uid, replaced->st_gid) != 0 &&
        fchown(output->descriptor, (uid_t)-1, replaced->st_gid) != 0)
        mode = (mode & 0707) | (mode & 07) << 3;
    (void)fchmod(output->descriptor, mode); /* FAT and the like have no permissions to keep */
    return 0;
}

static bool prepare(io_output *output, const char *name, const char *extension, sfu_error *error) {
    struct stat status;
    bool standard = strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0;
    bool exists = !standard && stat(name, &status) == 0;
    if (standard || (exists && !S_ISREG(status.st_mode))) {
        output->stream = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                  : open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        if (output->stream < 0)
            return io_fail(error, "cannot write: %s", strerror(errno));
        return create_in_scratch_folder(output, extension, error);
    }
    int cause = exists || (errno == ENOENT && *name)
                    ? create_beside_target(output, name, extension, exists ? &status : NULL)
                    : errno;
    return cause == 0 || io_fail(error, "cannot write: %s", strerror(cause));
}

io_output *io_output_open(const char *name, const char *extension, sfu_error *error) {
    const char *shown = io_output_name(name);
    io_output *output = calloc(1, sizeof *output);
    if (output) {
        output->descriptor = output->stream = -1;
        output->name = strdup(shown);
    }
    if (output && output->name ? prepare(output, name, extension, error) : io_no_memory(error))
        return output;
    io_blame(error, shown);
    io_output_close(output);
    return NULL;
}

int io_output_descriptor(const io_output *output) {
    return output->descriptor;
}

const char *io_output_path(const io_output *output) {
    return output->temporary;
}

static bool put_in_place(io_output *output, sfu_error *error) {
    if (output->stream >= 0) {
        lseek(output->descriptor, 0, SEEK_SET);
        return io_copy_stream(output->descriptor, output->stream, error);
    }
    /* A network file system may report a full disk only when the file is closed. */
    int closed = close(output->descriptor);
    output->descriptor = -1;
    if (closed != 0 || rename(output->temporary, output->target) != 0)
        return io_fail(error, "cannot write: %s", strerror(errno));
    forget_temporary(output);
    return true;
}

bool io_output_commit(io_output *output, sfu_error *error) {
    if (put_in_place(output, error))
        return true;
    io_blame(error, output->name);
    return false;
}

void io_output_close(io_output *output) {
    if (!output)
        return;
    if (output->exists) {
        unlink(output->temporary);
        forget_temporary(output);
    }
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->stream >= 0)
        close(output->stream);
    free(output->name);
    free(output);
}
