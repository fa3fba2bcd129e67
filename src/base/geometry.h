/* Whole-number arithmetic on sizes, rectangles and borders. */
#ifndef SFU_BASE_GEOMETRY_H
#define SFU_BASE_GEOMETRY_H

#include <stdbool.h>

#include "sfumato.h"

#define SFU_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SFU_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SFU_CLAMP(value, low, high) SFU_MIN(SFU_MAX(value, low), high)
#define SFU_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* For a positive divisor, and any sign of `value`. */
static inline int64_t sfu_floor_div(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t sfu_ceil_div(int64_t value, int64_t divisor) {
    return -sfu_floor_div(-value, divisor);
}

static inline int64_t sfu_round_up(int64_t value, int64_t multiple) {
    return sfu_ceil_div(value, multiple) * multiple;
}

static inline bool sfu_rect_is_empty(sfu_rect rect) {
    return rect.width <= 0 || rect.height <= 0;
}

static inline sfu_rect sfu_rect_intersect(sfu_rect a, sfu_rect b) {
    int32_t x = SFU_MAX(a.x, b.x), y = SFU_MAX(a.y, b.y);
    int64_t right = SFU_MIN((int64_t)a.x + a.width, (int64_t)b.x + b.width);
    int64_t bottom = SFU_MIN((int64_t)a.y + a.height, (int64_t)b.y + b.height);
    return (sfu_rect){x, y, (int32_t)SFU_MAX(right - x, 0), (int32_t)SFU_MAX(bottom - y, 0)};
}

/* The smallest rectangle round both. An empty one counts for nothing. */
static inline sfu_rect sfu_rect_union(sfu_rect a, sfu_rect b) {
    if (sfu_rect_is_empty(a) || sfu_rect_is_empty(b))
        return sfu_rect_is_empty(a) ? b : a;
    int32_t x = SFU_MIN(a.x, b.x), y = SFU_MIN(a.y, b.y);
    return (sfu_rect){x, y, SFU_MAX(a.x + a.width, b.x + b.width) - x,
                      SFU_MAX(a.y + a.height, b.y + b.height) - y};
}

static inline bool sfu_rect_contains(sfu_rect outer, sfu_rect inner) {
    sfu_rect shared = sfu_rect_intersect(outer, inner);
    return shared.width == inner.width && shared.height == inner.height;
}

static inline int64_t sfu_rect_area(sfu_rect rect) {
    return (int64_t)rect.width * rect.height;
}

/* The whole cells that a rectangle touches, of a grid that starts at (0, 0). */
static inline sfu_rect sfu_rect_round_out(sfu_rect rect, sfu_size cell) {
    int32_t x = (int32_t)sfu_floor_div(rect.x, cell.width) * cell.width;
    int32_t y = (int32_t)sfu_floor_div(rect.y, cell.height) * cell.height;
    return (sfu_rect){x, y, (int32_t)sfu_round_up(rect.x + rect.width, cell.width) - x,
                      (int32_t)sfu_round_up(rect.y + rect.height, cell.height) - y};
}

/* How far the input of one output reaches on each side. */
typedef struct sfu_halo {
    int32_t left, top, right, bottom;
} sfu_halo;

static inline sfu_halo sfu_halo_union(sfu_halo a, sfu_halo b) {
    return (sfu_halo){SFU_MAX(a.left, b.left), SFU_MAX(a.top, b.top), SFU_MAX(a.right, b.right),
                      SFU_MAX(a.bottom, b.bottom)};
}

/* How much of a window around `position` lies in [0, length). */
static inline int32_t sfu_window_inside(int32_t position, int32_t before, int32_t after,
                                        int32_t length) {
    return SFU_MIN(position + after, length - 1) - SFU_MAX(position - before, 0) + 1;
}

/* The distance at which the bordered image repeats itself, or 0 if it does not. */
static inline int32_t sfu_border_period(sfu_border border, int32_t length) {
    return border == SFU_BORDER_WRAP      ? length
           : border == SFU_BORDER_REFLECT ? 2 * length
           : border == SFU_BORDER_MIRROR  ? SFU_MAX(2 * length - 2, 1)
                                          : 0;
}

/* An offset of at most `length` either way that meets, from every pixel of an axis, the same sample
 * of the bordered image as `offset` does. */
static inline int32_t sfu_fold_offset(sfu_border border, int32_t offset, int32_t length) {
    int32_t sign = offset < 0 ? -1 : 1, excess = sign * offset - length;
    if (excess <= 0)
        return offset;
    int32_t period = sfu_border_period(border, length);
    return offset - sign * (period ? (int32_t)sfu_round_up(excess, period) : excess);
}

#define SFU_OUTSIDE INT32_MIN

/* The index in [0, length) that `index` stands for, or SFU_OUTSIDE where the border has none. */
static inline int32_t sfu_border_index(sfu_border border, int32_t index, int32_t length) {
    if (index >= 0 && index < length)
        return index;
    if (border == SFU_BORDER_NEAREST)
        return index < 0 ? 0 : length - 1;
    int32_t period = sfu_border_period(border, length);
    if (period == 0)
        return SFU_OUTSIDE;
    int32_t phase = index % period + (index % period < 0 ? period : 0);
    return phase < length ? phase : period - phase - (border == SFU_BORDER_REFLECT);
}

#endif
