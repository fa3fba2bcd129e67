/* Reporting a failure where it is found. */
#ifndef SFU_BASE_ERROR_H
#define SFU_BASE_ERROR_H

#include "base/system.h"
#include "sfumato.h"

/* Writes the message, if `error` is not NULL. */
SFU_PRINTF(2, 3) void sfu_error_set(sfu_error *error, const char *format, ...);

/* Each sets the message and yields the status: `return SFU_INVALID(error, "...")`. */
#define SFU_FAIL(error, status, ...) (sfu_error_set(error, __VA_ARGS__), status)
#define SFU_INVALID(error, ...) SFU_FAIL(error, SFU_ERROR_INVALID, __VA_ARGS__)
#define SFU_NO_MEMORY(error) SFU_FAIL(error, SFU_ERROR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define SFU_TRY(call)                                                                              \
    do {                                                                                           \
        sfu_status tried_ = (call);                                                                \
        if (tried_ != SFU_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

#endif
