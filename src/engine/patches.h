/* Cuts a run into the rectangles that need filtering. Where a mask selects nothing there is none,
 * and where it selects everything the filter runs as it would without one. */
#ifndef SFU_ENGINE_PATCHES_H
#define SFU_ENGINE_PATCHES_H

#include "ops/stages.h"

typedef struct sfu_patch {
    sfu_rect rect;
    bool is_masked;
} sfu_patch;

/* Start it zeroed, and free `items`. */
typedef struct sfu_patches {
    sfu_patch *items;
    size_t count, capacity;
} sfu_patches;

/* What the cuts depend on. They must not depend on the threads, or the bytes would. */
typedef struct sfu_patch_request {
    const sfu_device *device;
    const sfu_stages *plain, *masked; /* the stages that each kind of patch runs */
    const sfu_view *mask;             /* it may be absent */
} sfu_patch_request;

/* Appends patches that lie in `area`, and do not overlap. */
sfu_status sfu_patches_add(sfu_patches *patches, const sfu_patch_request *request, sfu_rect area,
                           sfu_error *error);

#endif
