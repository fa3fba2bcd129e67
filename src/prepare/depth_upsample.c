/* Enlarging a depth map so that its outlines fall on the picture's.
 *
 * A quad is the pixels between four cells' centres. Where the cells around it hold no step, it is
 * interpolated. Otherwise they are split into a far and a near side, and vote on each pixel: a cell
 * counts for more the closer it is, and the more its colour is the pixel's. The pixel takes the
 * winning side's depth. A mean of the two would be a surface that does not exist, and would glow.
 */
#include <math.h>

#include "prepare/depth.h"

/* The window has REACH cells on each side of the quad's middle. */
enum { REACH = 5, SIDE = 2 * REACH, CELLS = SIDE * SIDE };

/* A step between neighbouring cells is an outline from this height, and this share of all that the
 * window spans. An even slope has at most a quarter. */
#define LEAST_STEP 0.04f
#define LEAST_STEP_SHARE 0.3f

/* Colours this many levels apart count as alike. */
#define ALIKE 12.0f

/* The vote moves a pixel wholly to one side at this lead. */
#define CLEAR_LEAD 0.25f

/* The weight of a side's mean against those of the quad's own corners, which sum to 1. */
#define MEAN_WEIGHT 0.02f

typedef struct enlarger {
    const sfu_depth_map *map, *enlarged;
    const sfu_depth_guide *guide;
} enlarger;

typedef struct relief {
    float low, high, step;
} relief;

typedef struct window {
    float low;
    float height[CELLS]; /* above `low` */
    float is_near[CELLS];
    float trust[CELLS]; /* cells on the step itself are the likeliest to be wrong */
    float tint[SFU_TINT_PARTS][CELLS];
} window;

/* The pixels from one cell's centre to the next, along one axis. Quads count from -1. */
typedef struct quad_axis {
    int32_t cell, first, end;
    double scale;
} quad_axis;

static int32_t first_pixel(int32_t cell, int32_t cells, int32_t pixels) {
    int64_t first = sfu_ceil_div((2 * (int64_t)cell + 1) * pixels - cells, 2 * (int64_t)cells);
    return (int32_t)SFU_CLAMP(first, 0, pixels);
}

static quad_axis quad_axis_at(int32_t cell, int32_t cells, int32_t pixels) {
    return (quad_axis){cell, first_pixel(cell, cells, pixels), first_pixel(cell + 1, cells, pixels),
                       (double)cells / pixels};
}

static float fraction(quad_axis axis, int32_t pixel) {
    return (float)((pixel + 0.5) * axis.scale - 0.5 - axis.cell);
}

static inline float cell_at(const sfu_depth_map *map, int32_t x, int32_t y) {
    return sfu_depth_row(map, SFU_CLAMP(y, 0, map->height - 1))[SFU_CLAMP(x, 0, map->width - 1)];
}

static inline relief merge(relief a, relief b) {
    return (relief){SFU_MIN(a.low, b.low), SFU_MAX(a.high, b.high), SFU_MAX(a.step, b.step)};
}

/* The larger of the steps from a cell to its neighbours on one side, -1 or 1. */
static inline float step_at(const sfu_depth_map *map, int32_t x, int32_t y, int32_t side) {
    float depth = cell_at(map, x, y);
    float across = fabsf(depth - cell_at(map, x + side, y));
    float down = fabsf(depth - cell_at(map, x, y + side));
    return SFU_MAX(across, down);
}

static relief column_relief(const sfu_depth_map *map, int32_t x, int32_t top) {
    relief column = {1, 0, 0};
    for (int32_t y = top; y < top + SIDE; y++) {
        float depth = cell_at(map, x, y);
        column = merge(column, (relief){depth, depth, step_at(map, x, y, 1)});
    }
    return column;
}

static void read_window(const enlarger *e, int32_t left, int32_t top, relief around, window *w) {
    const sfu_depth_map *map = e->map;
    w->low = around.low;
    for (int i = 0; i < CELLS; i++) {
        int32_t x = SFU_CLAMP(left + i % SIDE, 0, map->width - 1);
        int32_t y = SFU_CLAMP(top + i / SIDE, 0, map->height - 1);
        float steepness = 4 * (step_at(map, x, y, -1) + step_at(map, x, y, 1)) / around.step;
        w->height[i] = cell_at(map, x, y) - around.low;
        w->is_near[i] = 2 * w->height[i] > around.high - around.low;
        w->trust[i] = 1 / (1 + steepness * steepness);
        for (int part = 0; part < SFU_TINT_PARTS; part++)
            w->tint[part][i] = e->guide->tints[(size_t)y * map->width + x].part[part];
    }
}

/* How much each row or column of the window counts, falling to 0 at its rim. */
static void weigh_by_distance(float at, float weights[SIDE]) {
    for (int i = 0; i < SIDE; i++) {
        float distance = ((float)(i - (REACH - 1)) - at) / REACH;
        weights[i] = (1 - distance * distance) * (1 - distance * distance);
    }
}

typedef struct side {
    float weight, sum;
} side;

/* The far and the near side's votes. Lanes are summed apart so that compilers can vectorise. */
static void vote(const window *w, sfu_tint tint, const float closeness[CELLS], side sides[2]) {
    enum { LANES = 4 };
    float votes[CELLS], weights[2][LANES] = {{0}}, sums[2][LANES] = {{0}};
    for (int i = 0; i < CELLS; i++) {
        float unlike = ALIKE * ALIKE;
        for (int part = 0; part < SFU_TINT_PARTS; part++) {
            float difference = w->tint[part][i] - (float)tint.part[part];
            unlike += difference * difference;
        }
        votes[i] = closeness[i] * w->trust[i] / (unlike * unlike);
    }
    for (int i = 0; i < CELLS; i += LANES)
#pragma GCC unroll 1
        for (int lane = 0; lane < LANES; lane++) {
            float near = votes[i + lane] * w->is_near[i + lane], far = votes[i + lane] - near;
            weights[0][lane] += far;
            weights[1][lane] += near;
            sums[0][lane] += far * w->height[i + lane];
            sums[1][lane] += near * w->height[i + lane];
        }
    for (int s = 0; s < 2; s++)
        sides[s] = (side){weights[s][0] + weights[s][1] + weights[s][2] + weights[s][3],
                          sums[s][0] + sums[s][1] + sums[s][2] + sums[s][3]};
}

static float choose_depth(const window *w, sfu_tint tint, float right, float down) {
    float columns[SIDE], rows[SIDE], closeness[CELLS];
    weigh_by_distance(right, columns);
    weigh_by_distance(down, rows);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            closeness[i * SIDE + j] = rows[i] * columns[j];
    side votes[2], depths[2];
    vote(w, tint, closeness, votes);

    for (int s = 0; s < 2; s++)
        depths[s] = (side){
            MEAN_WEIGHT, votes[s].weight > 0 ? MEAN_WEIGHT * (votes[s].sum / votes[s].weight) : 0};
    for (int corner = 0; corner < 4; corner++) {
        int i = (REACH - 1 + corner / 2) * SIDE + REACH - 1 + corner % 2;
        float weight = (corner % 2 ? right : 1 - right) * (corner / 2 ? down : 1 - down);
        side *own = &depths[w->is_near[i] != 0];
        own->weight += weight * w->trust[i];
        own->sum += weight * w->trust[i] * w->height[i];
    }
    float far = depths[0].sum / depths[0].weight, near = depths[1].sum / depths[1].weight;
    float lead = (votes[1].weight - votes[0].weight) / (votes[1].weight + votes[0].weight);
    float share = 0.5f + 0.5f * lead / CLEAR_LEAD;
    return w->low + far + (near - far) * SFU_CLAMP(share, 0, 1);
}

static void follow_outline(const enlarger *e, quad_axis across, quad_axis down, relief around) {
    window w;
    read_window(e, across.cell - (REACH - 1), down.cell - (REACH - 1), around, &w);
    for (int32_t y = down.first; y < down.end; y++)
        for (int32_t x = across.first; x < across.end; x++) {
            float depth = choose_depth(&w, sfu_depth_guide_tint(e->guide, x, y),
                                       fraction(across, x), fraction(down, y));
            sfu_depth_row(e->enlarged, y)[x] = SFU_CLAMP(depth, around.low, around.high);
        }
}

static void interpolate(const enlarger *e, quad_axis across, quad_axis down) {
    float corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = cell_at(e->map, across.cell + i % 2, down.cell + i / 2);
    for (int32_t y = down.first; y < down.end; y++) {
        float left = corners[0] + (corners[2] - corners[0]) * fraction(down, y);
        float right = corners[1] + (corners[3] - corners[1]) * fraction(down, y);
        float *row = sfu_depth_row(e->enlarged, y);
        for (int32_t x = across.first; x < across.end; x++) {
            float depth = left + (right - left) * fraction(across, x);
            row[x] = SFU_CLAMP(depth, 0, 1);
        }
    }
}

static void enlarge_row(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    const enlarger *e = user;
    quad_axis down = quad_axis_at((int32_t)task - 1, e->map->height, e->enlarged->height);
    int32_t top = down.cell - (REACH - 1);

    /* The window's columns, in a ring. Those left of the map repeat its first. */
    relief columns[SIDE];
    for (int i = 0; i < SIDE; i++)
        columns[i] = column_relief(e->map, i < REACH ? i : 0, top);
    for (int32_t cell = -1; cell < e->map->width; cell++) {
        columns[(cell + REACH) % SIDE] = column_relief(e->map, cell + REACH, top);
        relief around = columns[0];
        for (int i = 1; i < SIDE; i++)
            around = merge(around, columns[i]);
        quad_axis across = quad_axis_at(cell, e->map->width, e->enlarged->width);
        float span = around.high - around.low;
        if (span >= LEAST_STEP && around.step >= fmaxf(LEAST_STEP, LEAST_STEP_SHARE * span))
            follow_outline(e, across, down, around);
        else
            interpolate(e, across, down);
    }
}

void sfu_depth_enlarge(const sfu_depth_map *map, const sfu_depth_guide *guide,
                       const sfu_depth_map *enlarged, sfu_pool *pool) {
    sfu_depth_each_row(pool, map->height + 1, enlarge_row, &(enlarger){map, enlarged, guide});
}
