/* Masks: stretching one over an image, and finding where one has any effect. */
#ifndef SFU_PREPARE_MASK_H
#define SFU_PREPARE_MASK_H

#include "base/view.h"

/* What a mask does to a pixel, or to any of a cell's pixels. */
enum {
    SFU_MASK_SELECTS = 1, /* the filtered picture has some share */
    SFU_MASK_KEEPS = 2,   /* the input has some share */
    SFU_MASK_MIXED = SFU_MASK_SELECTS | SFU_MASK_KEEPS
};

/* Those effects, for each cell of a coarse grid over `rect`. */
typedef struct sfu_mask_index {
    sfu_rect rect;
    int32_t cell_side;
    size_t columns;
    uint8_t *cells;
} sfu_mask_index;

/* The mask is in host memory, and holds `rect`. A failure leaves nothing to free. */
sfu_status sfu_mask_index_create(const sfu_view *mask, bool inverts, sfu_rect rect,
                                 sfu_mask_index *index, sfu_error *error);

/* The part of `rect`, which was indexed, round the cells with that effect. It may be empty. */
sfu_rect sfu_mask_index_find(const sfu_mask_index *index, sfu_rect rect, unsigned effect);

/* Whether every cell that `rect` touches has both effects. */
bool sfu_mask_index_is_all_mixed(const sfu_mask_index *index, sfu_rect rect);

void sfu_mask_index_free(sfu_mask_index *index);

/* The rule of sfu_aspect_check. */
bool sfu_may_stretch(sfu_size given, sfu_size size);

/* sfu_mask_resize, for arguments that have been checked. */
sfu_status sfu_mask_stretch(const sfu_image *mask, sfu_size size, sfu_point origin,
                            const sfu_image *resized, sfu_error *error);

#endif
