#include "gpu/drivers/library.h"

#include <string.h>

#include "base/error.h"

sfu_status sfu_load_functions(const char *file, const char *const names[], size_t count,
                              void *functions, sfu_error *error) {
    char reason[sizeof error->message];
    void *library = sfu_library_open(file, reason, sizeof reason);
    if (!library)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "no driver is installed (%s)", reason);
    for (size_t i = 0; i < count; i++) {
        void *function = sfu_library_symbol(library, names[i]);
        if (!function) {
            sfu_library_close(library);
            return SFU_FAIL(error, SFU_ERROR_DEVICE, "the driver is too old: %s lacks %s", file,
                            names[i]);
        }
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return SFU_OK;
}
