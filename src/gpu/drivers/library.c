#include "gpu/drivers/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

sfu_status sfu_load_functions(const char *file, const char *const names[], size_t count,
                              void *functions, sfu_error *error) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "no driver is installed (%s)", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, names[i]);
        if (!function) {
            dlclose(library);
            return SFU_FAIL(error, SFU_ERROR_DEVICE, "the driver is too old: %s lacks %s", file,
                            names[i]);
        }
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return SFU_OK;
}
