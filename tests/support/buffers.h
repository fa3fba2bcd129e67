/* Pictures laid out in guarded memory, in any way that an sfu_image can describe. */
#ifndef TESTS_SUPPORT_BUFFERS_H
#define TESTS_SUPPORT_BUFFERS_H

#include "reference/reference.h"
#include "support/guarded.h"
#include "support/random.h"

typedef enum arrangement { PACKED, PLANAR, PLANAR_ROWS, COLUMN_MAJOR } arrangement;

/* All zero is packed RGBA. Gaps count samples. */
typedef struct layout {
    arrangement arrangement;
    sfu_order order;
    int pixel_gap, row_gap;
    bool flip_x, flip_y, flip_channels;
    bool guard_start;
} layout;

typedef struct buffer {
    sfu_image image;
    guarded memory;
} buffer;

layout layout_random(rng *r, int channels);

/* Memory for a picture of this shape, which gets its samples too if it has any. */
buffer buffer_create(const ref_picture *picture, layout how);

/* Fails a check if a byte that belongs to no sample was written. */
void buffer_free(buffer *b);

void image_write(const sfu_image *image, const ref_picture *picture);
ref_picture image_read(const sfu_image *image);

/* In words, in storage that lasts for the next three calls on this thread. */
const char *image_describe(const sfu_image *image);

#endif
