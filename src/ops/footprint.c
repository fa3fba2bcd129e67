#include "ops/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static sfu_status make_room(sfu_footprint *footprint, sfu_sides sides, int32_t chords,
                            sfu_error *error) {
    *footprint = (sfu_footprint){.depth = sides.depth,
                                 .own_slice = sides.depth / 2,
                                 .chords = malloc((size_t)SFU_MAX(chords, 1) * sizeof(sfu_chord))};
    return footprint->chords ? SFU_OK : SFU_NO_MEMORY(error);
}

/* Adds a run whose x and y count from the corner of a shape with these sides. */
static void add_chord(sfu_footprint *footprint, sfu_sides sides, sfu_chord chord) {
    chord.x -= sides.width / 2;
    chord.y -= sides.height / 2;
    footprint->chords[footprint->chord_count++] = chord;
    footprint->area += chord.length;
    footprint->bounds =
        sfu_rect_union(footprint->bounds, (sfu_rect){chord.x, chord.y, chord.length, 1});
}

sfu_status sfu_footprint_rectangle(sfu_footprint *footprint, sfu_sides sides, sfu_error *error) {
    SFU_TRY(make_room(footprint, sides, sides.height * sides.depth, error));
    for (int32_t row = 0; row < sides.height; row++)
        for (int32_t slice = 0; slice < sides.depth; slice++)
            add_chord(footprint, sides, (sfu_chord){0, row, sides.width, slice});
    return SFU_OK;
}

/* How far line `index` of an ellipse lies from its middle. */
static int64_t from_middle(int32_t index, int32_t side) {
    return (side - 1) / 2 - SFU_MIN(index, side - 1 - index);
}

sfu_status sfu_footprint_ellipse(sfu_footprint *footprint, sfu_sides sides, sfu_error *error) {
    SFU_TRY(make_room(footprint, sides, sides.height * sides.depth, error));
    int64_t a = from_middle(0, sides.width), b = SFU_MAX(from_middle(0, sides.height), 1);
    int64_t c = SFU_MAX(from_middle(0, sides.depth), 1);
    for (int32_t row = 0; row < sides.height; row++)
        for (int32_t slice = 0; slice < sides.depth; slice++) {
            /* The largest x with (x / a)² + (y / b)² + (z / c)² <= 1, in whole numbers. */
            int64_t y = from_middle(row, sides.height), z = from_middle(slice, sides.depth);
            int64_t taken = y * y * c * c + z * z * b * b, all = b * b * c * c;
            if (taken > all)
                continue;
            int64_t limit = a * a - sfu_ceil_div(a * a * taken, all);
            int32_t margin = (int32_t)(a - (int64_t)sqrt((double)limit));
            add_chord(footprint, sides, (sfu_chord){margin, row, sides.width - 2 * margin, slice});
        }
    return SFU_OK;
}

static sfu_sides sides_of(const sfu_volume *samples) {
    return (sfu_sides){samples->slice.width, samples->slice.height, samples->slices};
}

/* Counts a volume's chords, and adds them to the footprint unless that is NULL. */
static int32_t trace_chords(const sfu_volume *samples, sfu_footprint *footprint) {
    sfu_sides sides = sides_of(samples);
    int32_t count = 0;
    for (int32_t row = 0; row < sides.height; row++)
        for (int32_t slice = 0; slice < sides.depth; slice++) {
            sfu_view view = sfu_volume_slice(samples, slice);
            for (int32_t column = 0; column < sides.width; column++) {
                int32_t first = column;
                while (column < sides.width && sfu_view_get(&view, column, row, 0) != 0)
                    column++;
                count += column > first;
                if (column > first && footprint)
                    add_chord(footprint, sides, (sfu_chord){first, row, column - first, slice});
            }
        }
    return count;
}

sfu_status sfu_footprint_of_samples(sfu_footprint *footprint, const sfu_volume *samples,
                                    sfu_error *error) {
    SFU_TRY(make_room(footprint, sides_of(samples), trace_chords(samples, NULL), error));
    trace_chords(samples, footprint);
    return SFU_OK;
}

static sfu_chord flipped(sfu_chord chord, int32_t depth) {
    return (sfu_chord){1 - chord.x - chord.length, -chord.y, chord.length, depth - 1 - chord.slice};
}

void sfu_footprint_flip(sfu_footprint *footprint) {
    for (int32_t i = 0, j = footprint->chord_count - 1; i <= j; i++, j--) {
        sfu_chord first = footprint->chords[i];
        footprint->chords[i] = flipped(footprint->chords[j], footprint->depth);
        footprint->chords[j] = flipped(first, footprint->depth);
    }
    sfu_rect *bounds = &footprint->bounds;
    bounds->x = 1 - bounds->x - bounds->width;
    bounds->y = 1 - bounds->y - bounds->height;
    footprint->own_slice = footprint->depth - 1 - footprint->own_slice;
}

void sfu_footprint_free(sfu_footprint *footprint) {
    free(footprint->chords);
    *footprint = (sfu_footprint){0};
}

bool sfu_footprint_contains(const sfu_footprint *footprint, int32_t x, int32_t y, int32_t slice) {
    int32_t row = sfu_chord_row(footprint, (sfu_chord){x, y, 1, slice});
    for (int32_t first = 0, end = footprint->chord_count; first < end;) {
        int32_t middle = (first + end) / 2;
        sfu_chord chord = footprint->chords[middle];
        int32_t chord_row = sfu_chord_row(footprint, chord);
        if (row < chord_row || (row == chord_row && x < chord.x))
            end = middle;
        else if (row > chord_row || x >= chord.x + chord.length)
            first = middle + 1;
        else
            return true;
    }
    return false;
}
