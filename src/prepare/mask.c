#include "prepare/mask.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static bool row_is_blank(const sfu_view *mask, int32_t x, int32_t y, int32_t width) {
    size_t size = sfu_type_size(mask->image.type);
    const char *first = sfu_view_pixel(mask, x, y);
    if (width > 0 && mask->image.pixel_stride == (int64_t)size && first[0] == 0 &&
        memcmp(first, first + 1, size * (size_t)width - 1) == 0)
        return true;
    for (int32_t i = 0; i < width; i++)
        if (sfu_view_get(mask, x + i, y, 0) > 0)
            return false;
    return true;
}

sfu_rect sfu_mask_bounds(const sfu_view *mask, sfu_rect rect) {
    if (mask->image.memory != SFU_MEMORY_HOST)
        return rect;
    int32_t top = rect.y, bottom = rect.y + rect.height, end = rect.x + rect.width;
    while (top < bottom && row_is_blank(mask, rect.x, top, rect.width))
        top++;
    while (top < bottom && row_is_blank(mask, rect.x, bottom - 1, rect.width))
        bottom--;
    int32_t left = end, right = rect.x;
    for (int32_t y = top; y < bottom; y++) {
        if (!row_is_blank(mask, rect.x, y, left - rect.x))
            for (left = rect.x; row_is_blank(mask, left, y, 1);)
                left++;
        if (!row_is_blank(mask, right, y, end - right))
            for (right = end; row_is_blank(mask, right - 1, y, 1);)
                right--;
    }
    return (sfu_rect){left, top, right - left, bottom - top};
}

/* The two samples that a pixel's centre lies between. */
typedef struct neighbours {
    int32_t first, second;
    double share; /* of the second */
} neighbours;

static neighbours locate(int32_t index, int32_t length, int32_t mask_length) {
    double position = (index + 0.5) * mask_length / length - 0.5;
    position = SFU_CLAMP(position, 0, mask_length - 1);
    int32_t first = (int32_t)position;
    return (neighbours){first, position > first ? first + 1 : first, position - first};
}

/* Equal samples give that value exactly, so that what is 0 or full stays so. */
static double mix(double first, double second, double share) {
    return first + share * (second - first);
}

sfu_status sfu_mask_stretch(const sfu_image *mask, sfu_size size, sfu_point origin,
                            const sfu_image *resized, sfu_error *error) {
    sfu_view from = {.image = *mask}, to = {.image = *resized};
    neighbours *columns = calloc((size_t)resized->width, sizeof *columns);
    double *between = calloc((size_t)mask->width, sizeof *between);
    bool allocated = columns && between;
    for (int32_t x = 0; allocated && x < resized->width; x++)
        columns[x] = locate(origin.x + x, size.width, mask->width);
    for (int32_t y = 0; allocated && y < resized->height; y++) {
        neighbours rows = locate(origin.y + y, size.height, mask->height);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a checked image has a column. */
        for (int32_t x = columns[0].first; x <= columns[resized->width - 1].second; x++) {
            double upper = sfu_view_get(&from, x, rows.first, 0);
            double lower = rows.share > 0 ? sfu_view_get(&from, x, rows.second, 0) : upper;
            between[x] = mix(upper, lower, rows.share) / sfu_types[mask->type].white;
        }
        for (int32_t x = 0; x < resized->width; x++)
            *(float *)sfu_view_pixel(&to, x, y) =
                (float)mix(between[columns[x].first], between[columns[x].second], columns[x].share);
    }
    free(columns);
    free(between);
    return allocated ? SFU_OK : SFU_NO_MEMORY(error);
}
