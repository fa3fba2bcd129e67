/* A filter as a short list of operations, which run one after another. The last fills the
 * destination; an empty list copies the source. */
#ifndef SFU_OPS_STAGES_H
#define SFU_OPS_STAGES_H

#include "ops/backend.h"

#define SFU_MAX_STAGES 100

/* A stage names the images that it reads by number: the run's source, then the other inputs in the
 * order of the filter's table, then the result of each stage. */
enum {
    SFU_SOURCE,
    SFU_FIRST_INPUT,
    SFU_FIRST_RESULT = SFU_FIRST_INPUT + SFU_MAX_INPUTS,
    SFU_MAX_IMAGES = SFU_FIRST_RESULT + SFU_MAX_STAGES
};

typedef struct sfu_stage {
    sfu_operation operation;
    int source, result;

    /* If this is not 0, the result is so many planes of floats. They are plain numbers: a stage
     * that reads them sees no alpha, light or missing data, and has as many planes for its result.
     */
    int planes;

    int input_count,
        inputs[SFU_MAX_INPUTS]; /* the job's `inputs`; or its `slices`, if it has any */
    bool mask_separates;        /* in a run with a mask, the operation weighs by it */

    /* An image whose borders no method knows is padded by so many pixels at each end of an axis.
     * The operation's format then has the padded size. Set by sfu_stages_prepare. */
    sfu_size padding;
    sfu_prepared prepared; /* by sfu_stages_prepare */
} sfu_stage;

/* The padding of an axis that has `border`, for a window that reaches `reach` along it. One pixel
 * will do for a constant, if the method's border repeats it. */
static inline int32_t sfu_padding_for(const sfu_format *format, sfu_border border, int32_t reach) {
    return border == format->border ? 0 : format->border == SFU_BORDER_NEAREST ? 1 : reach;
}

static inline sfu_size sfu_unpadded_size(const sfu_stage *stage) {
    sfu_size size = stage->operation.format.size, padding = stage->padding;
    return (sfu_size){size.width - 2 * padding.width, size.height - 2 * padding.height};
}

/* The third axis of a volume. A constant border has the value of the format's. */
typedef struct sfu_z_axis {
    int32_t slices;
    sfu_border border;
} sfu_z_axis;

/* What a filter with a footprint is told of a volume. For an image, all of it is 0. */
typedef struct sfu_z_window {
    sfu_z_axis axis;
    int32_t size;                /* of a shape that is given by name */
    const sfu_volume *footprint; /* or else this, which lasts until the stages are built */
} sfu_z_window;

typedef struct sfu_stages {
    sfu_format format; /* of the run's source and destination */
    sfu_rect output;   /* where the whole output lies in the image: all of it, but for `valid` */
    sfu_z_window z;
    int count;
    sfu_stage *stage;
} sfu_stages;

/* Appends a stage that reads the result of the one before, or else the source, and writes samples
 * of `out_type`. The caller gives it a window. `*added` lasts until the next call. */
sfu_status sfu_stages_add(sfu_stages *stages, sfu_type out_type, sfu_stage **added,
                          sfu_error *error);

/* The same, for a stage that reads `image`: the source or an earlier result. */
sfu_status sfu_stages_add_on(sfu_stages *stages, int image, sfu_type out_type, sfu_stage **added,
                             sfu_error *error);

/* The same for the last stage, whose window is of this kind. */
sfu_status sfu_stages_add_last(sfu_stages *stages, sfu_window_kind kind, sfu_operation **added,
                               sfu_error *error);

/* Makes a mask separate in the last stage, a mean or a finished sum, unless a weight is negative.
 */
void sfu_stages_let_mask_separate(sfu_stages *stages);

/* Whether it does in any stage. */
bool sfu_mask_separates(const sfu_stages *stages);

/* Has the device prepare each stage. Release them after a failure too. */
sfu_status sfu_stages_prepare(sfu_stages *stages, sfu_device *device, sfu_error *error);
void sfu_stages_release(sfu_stages *stages, sfu_device *device);

/* Names each prepared stage's method, unless it is that of the stage before. */
void sfu_stages_describe(const sfu_stages *stages, char *text, size_t size);

void sfu_stages_free(sfu_stages *stages);

#endif
