#include "imageio/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool load(io_library *library, sfu_error *error) {
    const char *file = strrchr(library->path, '/') + 1;
    void *handle = dlopen(library->path, RTLD_LAZY);
    if (!handle)
        handle = dlopen(file, RTLD_LAZY);
    if (!handle)
        return io_fail(error, "this format needs a library that is not installed: %s", dlerror());
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return io_fail(error, "%s is too old: it lacks %s", file, library->names[i]);
        memcpy((void **)library->pointers + i, &function, sizeof function);
    }
    return !library->start || library->start() || io_fail(error, "%s did not start", file);
}

bool io_library_open(io_library *library, sfu_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool ready = library->ready = library->ready || load(library, error);
    pthread_mutex_unlock(&lock);
    return ready;
}
