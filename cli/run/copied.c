#include "run/copied.h"

#include <stdlib.h>

#include "imageio/bytes.h"
#include "imageio/samples.h"

sfu_image cli_copied_begin(cli_copied *copied, const io_reader *reader, int frame,
                           const sfu_image *shape) {
    copied->reader = reader;
    copied->frame = frame;
    copied->count = copied->held_height = 0;
    for (int c = 0; reader && c < shape->channels; c++)
        copied->count += io_reader_copies(reader, frame, c);
    if (copied->count == 0)
        return *shape;
    sfu_image filtered = sfu_image_packed(NULL, shape->type, shape->width, shape->height,
                                          io_max(shape->channels - copied->count, 1));
    if (filtered.channels > 1 && !io_reader_copies(reader, frame, shape->channels - 1))
        filtered.alpha = shape->alpha;
    return filtered;
}

static void *sample_at(const sfu_image *image, int y, int channel) {
    return (char *)image->data + y * image->row_stride + channel * image->channel_stride;
}

/* One row of one channel, into the same type or a wider one. */
static void copy_samples(const sfu_image *from, int from_channel, const sfu_image *to,
                         int to_channel, int y) {
    const char *source = sample_at(from, y, from_channel);
    char *target = sample_at(to, y, to_channel);
    if (from->type == to->type) {
        io_copy_strided(target, to->pixel_stride, source, from->pixel_stride, (size_t)to->width,
                        sfu_type_size(to->type));
        return;
    }
    for (int x = 0; x < to->width; x++)
        io_samples_cast(io_sample_of(from->type), source + x * from->pixel_stride,
                        io_sample_of(to->type), target + x * to->pixel_stride, 1);
}

bool cli_copied_split(cli_copied *copied, const sfu_image *filtered, int y, sfu_image *source,
                      sfu_image *result, sfu_error *error) {
    sfu_image whole = *source, result_shape = *filtered;
    result_shape.type = result->type;
    result_shape.width = result->width;
    if (!cli_rows_in(&copied->source_memory, filtered, whole.height, source, error) ||
        !cli_rows_in(&copied->result_memory, &result_shape, result->height, result, error))
        return false;
    /* Some filters take the whole frame for every strip. */
    if (copied->held_y == y && copied->held_height == whole.height)
        return true;
    copied->held_y = y;
    copied->held_height = whole.height;
    for (int row = 0; row < whole.height; row++)
        for (int c = 0, next = 0; c < whole.channels; c++)
            if (!io_reader_copies(copied->reader, copied->frame, c))
                copy_samples(&whole, c, source, next++, row);
    return true;
}

void cli_copied_join(const cli_copied *copied, const sfu_image *source, const sfu_image *result,
                     const sfu_image *destination) {
    for (int y = 0; y < destination->height; y++) {
        for (int c = 0, next = 0; c < destination->channels; c++) {
            if (io_reader_copies(copied->reader, copied->frame, c))
                copy_samples(source, c, destination, c, y);
            else
                copy_samples(result, next++, destination, c, y);
        }
    }
}

void cli_copied_free(cli_copied *copied) {
    free(copied->source_memory.data);
    free(copied->result_memory.data);
}
