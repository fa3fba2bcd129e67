/* Taking in a caller's struct that may come from an older or a newer release. */
#ifndef SFU_BASE_GROWABLE_H
#define SFU_BASE_GROWABLE_H

#include "sfumato.h"

/* Copies `given`, which starts with its uint32_t size, into `size` bytes. What it lacks, or all of
 * it if it is NULL, is zero. Fields that this release does not know must be zero. */
sfu_status sfu_growable_copy(void *copy, size_t size, const void *given, const char *role,
                             sfu_error *error);

#endif
