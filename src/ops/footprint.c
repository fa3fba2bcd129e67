#include "ops/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static sfu_status make_room(sfu_footprint *footprint, int32_t chords, sfu_error *error) {
    *footprint = (sfu_footprint){.chords = malloc((size_t)SFU_MAX(chords, 1) * sizeof(sfu_chord))};
    return footprint->chords ? SFU_OK : SFU_NO_MEMORY(error);
}

/* Adds the run that starts at (column, row) of a shape of this size. */
static void add_chord(sfu_footprint *footprint, sfu_size size, int32_t column, int32_t row,
                      int32_t length) {
    sfu_chord chord = {column - size.width / 2, row - size.height / 2, length};
    footprint->chords[footprint->chord_count++] = chord;
    footprint->area += length;
    footprint->bounds = sfu_rect_union(footprint->bounds, (sfu_rect){chord.x, chord.y, length, 1});
}

sfu_status sfu_footprint_rectangle(sfu_footprint *footprint, sfu_size size, sfu_error *error) {
    SFU_TRY(make_room(footprint, size.height, error));
    for (int32_t row = 0; row < size.height; row++)
        add_chord(footprint, size, 0, row, size.width);
    return SFU_OK;
}

sfu_status sfu_footprint_ellipse(sfu_footprint *footprint, sfu_size size, sfu_error *error) {
    SFU_TRY(make_room(footprint, size.height, error));
    int64_t a = (size.width - 1) / 2, b = (size.height - 1) / 2;
    for (int32_t row = 0; row < size.height; row++) {
        int64_t y = b - SFU_MIN(row, size.height - 1 - row);
        /* The largest x with (x / a)² + (y / b)² <= 1. A double holds these numbers exactly. */
        int64_t limit = a * a - sfu_ceil_div(a * a * y * y, SFU_MAX(b * b, 1));
        int32_t margin = (int32_t)(a - (int64_t)sqrt((double)limit));
        add_chord(footprint, size, margin, row, size.width - 2 * margin);
    }
    return SFU_OK;
}

/* Counts an image's chords, and adds them to the footprint unless that is NULL. */
static int32_t trace_chords(const sfu_image *image, sfu_footprint *footprint) {
    sfu_view view = {.image = *image};
    sfu_size size = {image->width, image->height};
    int32_t count = 0;
    for (int32_t row = 0; row < size.height; row++)
        for (int32_t column = 0; column < size.width; column++) {
            int32_t first = column;
            while (column < size.width && sfu_view_get(&view, column, row, 0) != 0)
                column++;
            count += column > first;
            if (column > first && footprint)
                add_chord(footprint, size, first, row, column - first);
        }
    return count;
}

sfu_status sfu_footprint_of_image(sfu_footprint *footprint, const sfu_image *image,
                                  sfu_error *error) {
    SFU_TRY(make_room(footprint, trace_chords(image, NULL), error));
    trace_chords(image, footprint);
    return SFU_OK;
}

static sfu_chord flipped(sfu_chord chord) {
    return (sfu_chord){1 - chord.x - chord.length, -chord.y, chord.length};
}

void sfu_footprint_flip(sfu_footprint *footprint) {
    for (int32_t i = 0, j = footprint->chord_count - 1; i <= j; i++, j--) {
        sfu_chord first = footprint->chords[i];
        footprint->chords[i] = flipped(footprint->chords[j]);
        footprint->chords[j] = flipped(first);
    }
    sfu_rect *bounds = &footprint->bounds;
    bounds->x = 1 - bounds->x - bounds->width;
    bounds->y = 1 - bounds->y - bounds->height;
}

void sfu_footprint_free(sfu_footprint *footprint) {
    free(footprint->chords);
    *footprint = (sfu_footprint){0};
}

bool sfu_footprint_contains(const sfu_footprint *footprint, int32_t x, int32_t y) {
    for (int32_t first = 0, end = footprint->chord_count; first < end;) {
        int32_t middle = (first + end) / 2;
        sfu_chord chord = footprint->chords[middle];
        if (y < chord.y || (y == chord.y && x < chord.x))
            end = middle;
        else if (y > chord.y || x >= chord.x + chord.length)
            first = middle + 1;
        else
            return true;
    }
    return false;
}
