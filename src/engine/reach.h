/* Which input pixels a rectangle of the output needs. All are in the image's coordinates. */
#ifndef SFU_ENGINE_REACH_H
#define SFU_ENGINE_REACH_H

#include "ops/stages.h"

typedef struct sfu_interval {
    int32_t first, count;
} sfu_interval;

/* What the outputs along an axis of this length need, if each window reaches so far. */
sfu_interval sfu_reach_along(sfu_border border, sfu_interval output, int32_t before, int32_t after,
                             int32_t length);

/* Sets `needed[i]` to what `rect` needs of image number i; it is empty if no stage reads that. */
void sfu_reach_each(const sfu_stages *stages, sfu_rect rect, sfu_rect needed[SFU_MAX_IMAGES]);

/* What `rect` needs of the source and of the other inputs. Under the wrap border this may reach
 * past an edge, but it is never longer than the image. */
sfu_rect sfu_reach(const sfu_stages *stages, sfu_rect rect);

/* What a stage's method reads of its padded image for `rect`. It may reach into the padding. */
sfu_rect sfu_reach_padded(const sfu_stage *stage, sfu_rect rect);

/* Finds the part of `view` that serves as the input of `rect`. False if it holds too little. */
bool sfu_find_input(const sfu_stages *stages, sfu_rect rect, const sfu_view *view, sfu_rect *input);

/* Cuts off what lies outside the image, unless that is a wrapped margin. */
sfu_view sfu_crop_to_image(const sfu_format *format, const sfu_view *view);

#endif
