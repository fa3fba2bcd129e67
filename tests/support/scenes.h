/* One call for each way through the library, for tests that disturb a call as it runs. */
#ifndef TESTS_SUPPORT_SCENES_H
#define TESTS_SUPPORT_SCENES_H

#include "support/trial.h"

typedef struct scene {
    trial t;
    bool in_place;
    buffer source, destination, mask, depth;
} scene;

/* False past the last scene. */
bool scene_create(scene *s, size_t index, sfu_size size);
void scene_free(scene *s);

/* Makes a plan, prepares the depth map if there is one, runs and destroys the plan. The test itself
 * allocates nothing meanwhile. Errors go to check_error. */
sfu_status scene_play(scene *s, sfu_context *context, sfu_progress progress, void *user);

/* Of the last play. */
ref_picture scene_result(const scene *s);

#endif
