/* Random footprints, for the trials of the median and of morphology. */
#include "support/trial.h"

/* Any density, from scattered pixels to long runs. The middle need not be among them. */
static ref_picture random_picture(int width, int height, rng *r) {
    static const int eighths[] = {0, 1, 4, 7, 8};
    ref_picture picture =
        ref_picture_create(random_int(r, SFU_U8, SFU_F64), width, height, 1, SFU_ALPHA_NONE);
    int density = RANDOM_PICK(r, eighths), count = width * height;
    rng pixels = random_fork(r);
    for (int i = 0; i < count; i++)
        picture.samples[i] = random_int(&pixels, 1, 8) <= density ? random_int(&pixels, 1, 255) : 0;
    picture.samples[random_int(r, 0, count - 1)] = 1;
    return picture;
}

void trial_choose_footprint(trial *t, int reach, rng *r) {
    static const char *const names[] = {NULL, "square", "disc", "disc"};
    sfu_morphology_params *params = &t->params.morphology;
    int width = random_size(r, 1, 2 * reach + 1), height = random_size(r, 1, 2 * reach + 1);
    if (random_one_in(r, 4)) {
        t->weights = random_picture(width, height, r);
        return;
    }
    params->footprint.name = RANDOM_PICK(r, names);
    if (random_one_in(r, 3))
        params->size = (sfu_pair)SFU_SET_XY(width, height);
    else if (!random_one_in(r, 20))
        params->radius = (sfu_number)SFU_SET(random_one_in(r, 20) ? 0 : random_size(r, 1, reach));
}
