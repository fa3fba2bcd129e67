#include "prepare/mask.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* ---- Indexing ------------------------------------------------------------------------------ */

/* Cells have at least this side, and a longer one where there would be too many. */
#define LEAST_CELL 32
#define MOST_CELLS (1 << 16)

/* How many of `count` samples equal the first, from that one on. */
static int32_t run_length(const char *first, int64_t stride, size_t size, int32_t count) {
    static const int32_t steps[] = {512, 32};
    int32_t length = 1;
    for (size_t i = 0; stride == (int64_t)size && i < SFU_COUNT(steps); i++)
        while (length + steps[i] <= count &&
               memcmp(first + (length - 1) * stride, first + length * stride,
                      size * (size_t)steps[i]) == 0)
            length += steps[i];
    while (length < count && first[length * stride] == first[0] &&
           (size == 1 || memcmp(first, first + length * stride, size) == 0))
        length++;
    return length;
}

static unsigned effect_of(double sample, double white, bool inverts) {
    if (sample > 0 && sample < white)
        return SFU_MASK_MIXED;
    return (sample > 0) != inverts ? SFU_MASK_SELECTS : SFU_MASK_KEEPS;
}

static void index_row(const sfu_view *mask, bool inverts, int32_t y, sfu_mask_index *index) {
    const sfu_type_info *type = &sfu_types[mask->image.type];
    sfu_rect rect = index->rect;
    int32_t side = index->cell_side;
    int shift = __builtin_ctz((unsigned)side); /* the side is a power of two */
    uint8_t *cells = index->cells + (size_t)((y - rect.y) >> shift) * index->columns;
    for (int32_t x = 0; x < rect.width;) {
        if (cells[x >> shift] == SFU_MASK_MIXED) {
            x = (x | (side - 1)) + 1;
            continue;
        }
        const char *sample = sfu_view_pixel(mask, rect.x + x, y);
        unsigned effect = effect_of(sfu_sample_get(sample, mask->image.type), type->white, inverts);
        int32_t end = x + run_length(sample, mask->image.pixel_stride, type->size, rect.width - x);
        for (int32_t cell = x >> shift, last = (end - 1) >> shift; cell <= last; cell++)
            cells[cell] |= effect;
        x = end;
    }
}

sfu_status sfu_mask_index_create(const sfu_view *mask, bool inverts, sfu_rect rect,
                                 sfu_mask_index *index, sfu_error *error) {
    int32_t side = LEAST_CELL;
    while (sfu_ceil_div(rect.width, side) * sfu_ceil_div(rect.height, side) > MOST_CELLS)
        side *= 2;
    *index = (sfu_mask_index){rect, side, .columns = (size_t)sfu_ceil_div(rect.width, side)};
    index->cells = calloc(index->columns, (size_t)sfu_ceil_div(rect.height, side));
    if (!index->cells)
        return SFU_NO_MEMORY(error);
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        index_row(mask, inverts, y, index);
    return SFU_OK;
}

sfu_rect sfu_mask_index_find(const sfu_mask_index *index, sfu_rect rect, unsigned effect) {
    int32_t side = index->cell_side;
    sfu_point corner = {index->rect.x, index->rect.y};
    sfu_rect cells = sfu_rect_round_out(
        (sfu_rect){rect.x - corner.x, rect.y - corner.y, rect.width, rect.height},
        (sfu_size){side, side});
    sfu_rect found = {0};
    for (int32_t y = cells.y; y < cells.y + cells.height; y += side) {
        const uint8_t *row = index->cells + (size_t)(y / side) * index->columns;
        int32_t first = cells.x / side, end = first + cells.width / side;
        while (first < end && !(row[first] & effect))
            first++;
        while (first < end && !(row[end - 1] & effect))
            end--;
        found = sfu_rect_union(
            found, (sfu_rect){corner.x + first * side, corner.y + y, (end - first) * side, side});
    }
    return sfu_rect_intersect(found, rect);
}

bool sfu_mask_index_is_all_mixed(const sfu_mask_index *index, sfu_rect rect) {
    int32_t side = index->cell_side, left = rect.x - index->rect.x, top = rect.y - index->rect.y;
    int32_t first = left / side, last = (left + rect.width - 1) / side;
    for (int32_t row = top / side; row <= (top + rect.height - 1) / side; row++)
        for (int32_t column = first; column <= last; column++)
            if (index->cells[(size_t)row * index->columns + column] != SFU_MASK_MIXED)
                return false;
    return true;
}

void sfu_mask_index_free(sfu_mask_index *index) {
    free(index->cells);
}

/* ---- Stretching ---------------------------------------------------------------------------- */

/* Aspect ratios may differ by these factors: if one is landscape and the other portrait, or if not.
 */
#define MOST_TURNED_STRETCH 1.2
#define MOST_STRETCH 2

bool sfu_may_stretch(sfu_size given, sfu_size size) {
    /* Neural networks give squares for any photo, and one row or column is a ramp. */
    if (given.width == given.height || given.width == 1 || given.height == 1)
        return true;
    bool is_turned = (int64_t)(given.width - given.height) * (size.width - size.height) < 0;
    double allowed = is_turned ? MOST_TURNED_STRETCH : MOST_STRETCH;
    double aspect = (double)size.width / size.height;

    /* Each side of a small mask may have been rounded by half a pixel. */
    return (given.width - 0.5) / (given.height + 0.5) <= aspect * allowed &&
           (given.width + 0.5) / (given.height - 0.5) >= aspect / allowed;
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
