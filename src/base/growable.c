#include "base/growable.h"

#include <string.h>

#include "base/error.h"

/* Past this, the size is surely uninitialised, and reading that far could fault. */
#define MAX_STRUCT_SIZE 4096

sfu_status sfu_growable_copy(void *copy, size_t size, const void *given, const char *role,
                             sfu_error *error) {
    memset(copy, 0, size);
    if (!given)
        return SFU_OK;
    uint32_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < 8 || given_size % 4 || given_size > MAX_STRUCT_SIZE)
        return SFU_INVALID(error, "the struct_size of the %s parameters is %u; set it to sizeof",
                           role, given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return SFU_INVALID(error,
                               "the %s parameters (struct_size %u) set a field that needs a newer "
                               "sfumato",
                               role, given_size);
    memcpy(copy, given, given_size < size ? given_size : size);
    return SFU_OK;
}
