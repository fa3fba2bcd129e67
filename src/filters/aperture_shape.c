#include "filters/aperture_shape.h"

#include <math.h>

#include "base/error.h"

/* A smaller weight is rounding error. It must become 0, or it would spread a NaN sample. */
#define NEGLIGIBLE 1e-9

/* The ring's hole, as a share of its width. */
#define RING_HOLE 0.75

enum { HEART_CORNERS = 720, STAR_CORNERS = 10 };

typedef struct corner {
    double x, y;
} corner;

sfu_turn sfu_turn_by(double degrees) {
    double angle = fmod(degrees, 360) * M_PI / 180;
    if (fmod(degrees, 90) == 0)
        return (sfu_turn){round(cos(angle)), round(sin(angle))};
    return (sfu_turn){cos(angle), sin(angle)};
}

sfu_status sfu_aperture_grid(double reach_x, double reach_y, sfu_kernel *kernel, sfu_error *error) {
    int32_t width = 2 * (int32_t)ceil(reach_x - 0.5 - NEGLIGIBLE) + 1;
    int32_t height = 2 * (int32_t)ceil(reach_y - 0.5 - NEGLIGIBLE) + 1;
    if (SFU_MAX(width, height) > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the turned aperture is %dx%d; the limit of a side is %d", width,
                           height, SFU_MAX_KERNEL_SIDE);
    return sfu_kernel_create(kernel, width, height, error);
}

static double unit_weight(double weight) {
    return weight < NEGLIGIBLE ? 0 : weight > 1 - NEGLIGIBLE ? 1 : weight;
}

/* ---- Shapes with a soft edge, by each pixel's distance from it ---- */

static double blades_weight(const sfu_shape *shape, double radius, double x, double y) {
    double across = fabs(x * shape->turn.cosine + y * shape->turn.sine);
    double up = x * shape->turn.sine - y * shape->turn.cosine;
    double half_side = M_PI / shape->blades;
    double off_normal = fmod(atan2(across, up), 2 * half_side) - half_side;
    double distance = sqrt(x * x + y * y);
    double outside = distance * cos(off_normal) - radius * cos(half_side);
    double past_corner = distance * fabs(sin(off_normal)) - radius * sin(half_side);
    return unit_weight(0.5 - (past_corner > 0 ? hypot(outside, past_corner) : outside));
}

static double soft_weight(const sfu_shape *shape, double radius, double x, double y) {
    if (shape->kind == SFU_SHAPE_BLADES)
        return blades_weight(shape, radius, x, y);
    double distance = sqrt(x * x + y * y);
    double disc = SFU_CLAMP(radius + 0.5 - distance, 0, 1);
    return shape->kind == SFU_SHAPE_RING ? disc - unit_weight(RING_HOLE * radius - distance) : disc;
}

static sfu_status draw_soft(const sfu_shape *shape, double radius, sfu_kernel *kernel,
                            sfu_error *error) {
    SFU_TRY(sfu_aperture_grid(fmax(radius, 0.5), fmax(radius, 0.5), kernel, error));
    double *weight = kernel->weights;
    for (int32_t y = -kernel->anchor.y; y <= kernel->anchor.y; y++)
        for (int32_t x = -kernel->anchor.x; x <= kernel->anchor.x; x++)
            *weight++ = soft_weight(shape, radius, x, y);
    return SFU_OK;
}

/* ---- Outlines, by the area of each pixel that they cover ---- */

/* Corners in clockwise order, at any scale and place. Returns their number. A line is a rectangle
 * that will be one pixel high once it is `span` long. */
static int trace_outline(sfu_shape_kind kind, double span, corner corners[HEART_CORNERS]) {
    int count = kind == SFU_SHAPE_HEART ? HEART_CORNERS : kind == SFU_SHAPE_STAR ? STAR_CORNERS : 4;
    for (int i = 0; i < count; i++) {
        double angle = 2 * M_PI * i / count;
        if (kind == SFU_SHAPE_SQUARE) {
            corners[i] = (corner){i == 1 || i == 2, i >= 2};
        } else if (kind == SFU_SHAPE_LINE) {
            corners[i] = (corner){i == 1 || i == 2 ? span : 0, i >= 2};
        } else if (kind == SFU_SHAPE_STAR) {
            double length = i % 2 ? 0.48 : 1;
            corners[i] = (corner){length * sin(angle), -length * cos(angle)};
        } else {
            /* A circle, whose points are raised more the further they lie from the vertical axis.
             */
            double x = sin(angle);
            corners[i] = (corner){x, -0.78 * cos(angle) - 0.62 * pow(fabs(x), 0.75)};
        }
    }
    return count;
}

/* Centres the outline, makes its longer side `span`, and rotates it. Returns how far it reaches. */
static corner place_outline(corner corners[], int count, double span, sfu_turn turn) {
    corner low = corners[0], high = corners[0], reach = {0, 0};
    for (int i = 1; i < count; i++) {
        low = (corner){fmin(low.x, corners[i].x), fmin(low.y, corners[i].y)};
        high = (corner){fmax(high.x, corners[i].x), fmax(high.y, corners[i].y)};
    }
    double scale = span / fmax(high.x - low.x, high.y - low.y);
    for (int i = 0; i < count; i++) {
        double x = (corners[i].x - (low.x + high.x) / 2) * scale;
        double y = (corners[i].y - (low.y + high.y) / 2) * scale;
        corners[i] = (corner){x * turn.cosine - y * turn.sine, x * turn.sine + y * turn.cosine};
        reach = (corner){fmax(reach.x, fabs(corners[i].x)), fmax(reach.y, fabs(corners[i].y))};
    }
    return reach;
}

/* Adds a piece of an edge that lies in one row, runs from `left` to `right` and climbs by `rise`.
 * The row holds differences: its running sum is the area to the right of the edges. */
static void add_piece(double *row, int32_t width, double left, double right, double rise) {
    for (int32_t x = (int32_t)left; x < width && x <= right; x++) {
        double from = fmax(left, x), to = fmin(right, x + 1);
        double share = right > left ? rise * (to - from) / (right - left) : rise;
        double beyond = (from + to) / 2 - x;
        row[x] += share * (1 - beyond);
        if (x + 1 < width)
            row[x + 1] += share * beyond;
    }
}

static void add_edge(sfu_kernel *kernel, corner from, corner to) {
    double top = fmin(from.y, to.y), bottom = fmax(from.y, to.y);
    if (top == bottom)
        return;
    double slope = (to.x - from.x) / (to.y - from.y);
    for (int32_t y = (int32_t)top; y < kernel->height && y < bottom; y++) {
        double upper = fmax(top, y), lower = fmin(bottom, y + 1);
        double a = fmax(from.x + (upper - from.y) * slope, 0);
        double b = fmax(from.x + (lower - from.y) * slope, 0);
        add_piece(kernel->weights + (size_t)y * kernel->width, kernel->width, fmin(a, b),
                  fmax(a, b), to.y < from.y ? lower - upper : upper - lower);
    }
}

static sfu_status draw_outline(const sfu_shape *shape, double radius, sfu_kernel *kernel,
                               sfu_error *error) {
    corner corners[HEART_CORNERS];
    double span = 2 * radius + 1;
    int count = trace_outline(shape->kind, span, corners);
    corner reach = place_outline(corners, count, span, shape->turn);
    SFU_TRY(sfu_aperture_grid(reach.x, reach.y, kernel, error));
    for (int i = 0; i < count; i++) {
        corners[i].x += kernel->width / 2.0;
        corners[i].y += kernel->height / 2.0;
    }
    for (int i = 0; i < count; i++)
        add_edge(kernel, corners[i], corners[(i + 1) % count]);
    for (int32_t y = 0; y < kernel->height; y++) {
        double *row = kernel->weights + (size_t)y * kernel->width, area = 0;
        for (int32_t x = 0; x < kernel->width; x++) {
            area += row[x];
            row[x] = unit_weight(area);
        }
    }
    return SFU_OK;
}

sfu_status sfu_shape_draw(const sfu_shape *shape, double radius, sfu_kernel *kernel,
                          sfu_error *error) {
    bool is_outline = shape->kind == SFU_SHAPE_SQUARE || shape->kind == SFU_SHAPE_HEART ||
                      shape->kind == SFU_SHAPE_STAR || shape->kind == SFU_SHAPE_LINE;
    return (is_outline ? draw_outline : draw_soft)(shape, radius, kernel, error);
}
