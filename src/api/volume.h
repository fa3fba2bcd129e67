#ifndef SFU_API_VOLUME_H
#define SFU_API_VOLUME_H

#include "api/plan.h"
#include "engine/slabs.h"

struct sfu_volume_plan {
    sfu_slabs slabs;   /* its engines are those of the plans below */
    sfu_plan **layers; /* as many as the slabs have */
    sfu_plan *column;
    char description[640];
};

/* Copies a caller's volume of any release, and checks its number of slices. */
sfu_status sfu_volume_copy(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error);

/* The same, and checks its slices' addresses. */
sfu_status sfu_volume_take(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error);

#endif
