/* Joint bilateral upsampling (Kopf and others 2007) of a depth map, so that its edges fall on the
 * picture's. It takes a weighted mode in place of the weighted mean: a mean of two depths would be
 * a surface that does not exist, and would show as a halo.
 *
 * The pixels between four cells' centres are done together. If the window of cells around them has
 * no step in depth, they are interpolated bilinearly. Otherwise the cells are split into a far and
 * a near side, and vote on each pixel. A vote counts for more the closer the cell is, and the more
 * alike its colour is. The four cells round the pixel give the odds before the vote, so that
 * colours must be clear to overrule the map. The pixel takes the winning side's depth. */
#include <math.h>

#include "prepare/depth_steps.h"

/* The window has REACH cells on each side of the pixels that it serves. */
enum { REACH = 5, SIDE = 2 * REACH, CELLS = SIDE * SIDE };

/* A step between neighbouring cells is an edge if it is at least this high, and at least this share
 * of the window's range of depths. On an even slope the share is at most a quarter. */
#define LEAST_STEP 0.04f
#define LEAST_STEP_SHARE 0.3f

/* Colours this many levels apart count as alike. */
#define ALIKE 12.0f

/* With a smaller lead than this share of the votes, a pixel mixes the two sides' depths. */
#define CLEAR_LEAD 0.25f

/* Where the four cells agree, these are the odds that they are wrong. */
#define LEAST_ODDS 0.03f

/* A side's depth comes from the four nearest cells, whose weights sum to 1, and from the side's
 * mean over the window, which has this weight. */
#define MEAN_WEIGHT 0.02f

typedef struct upsampling {
    const sfu_depth_map *map, *upsampled;
    const sfu_depth_guide *guide;
} upsampling;

typedef struct extremes {
    float low, high, step; /* the least and the greatest depth, and the highest step */
} extremes;

typedef struct window {
    float low;
    float height[CELLS]; /* above `low` */
    float is_near[CELLS];
    float confidence[CELLS]; /* low on the step itself, where a map is most often wrong */
    float colour[SFU_GUIDE_CHANNELS][CELLS];
} window;

/* The pixels from one cell's centre to the next, along one axis. `cell` starts at -1. */
typedef struct interval {
    int32_t cell, first, end;
    double scale;
} interval;

static int32_t first_pixel(int32_t cell, int32_t cells, int32_t pixels) {
    int64_t first = sfu_ceil_div((2 * (int64_t)cell + 1) * pixels - cells, 2 * (int64_t)cells);
    return (int32_t)SFU_CLAMP(first, 0, pixels);
}

static interval interval_at(int32_t cell, int32_t cells, int32_t pixels) {
    return (interval){cell, first_pixel(cell, cells, pixels), first_pixel(cell + 1, cells, pixels),
                      (double)cells / pixels};
}

static float fraction(interval axis, int32_t pixel) {
    return (float)((pixel + 0.5) * axis.scale - 0.5 - axis.cell);
}

static inline float cell_at(const sfu_depth_map *map, int32_t x, int32_t y) {
    return sfu_depth_row(map, SFU_CLAMP(y, 0, map->height - 1))[SFU_CLAMP(x, 0, map->width - 1)];
}

static inline extremes merge(extremes a, extremes b) {
    return (extremes){SFU_MIN(a.low, b.low), SFU_MAX(a.high, b.high), SFU_MAX(a.step, b.step)};
}

/* The larger of the steps from a cell to its neighbours on one side, -1 or 1. */
static inline float step_at(const sfu_depth_map *map, int32_t x, int32_t y, int32_t side) {
    float depth = cell_at(map, x, y);
    float across = fabsf(depth - cell_at(map, x + side, y));
    float down = fabsf(depth - cell_at(map, x, y + side));
    return SFU_MAX(across, down);
}

static extremes column_extremes(const sfu_depth_map *map, int32_t x, int32_t top) {
    extremes column = {1, 0, 0};
    for (int32_t y = top; y < top + SIDE; y++) {
        float depth = cell_at(map, x, y);
        column = merge(column, (extremes){depth, depth, step_at(map, x, y, 1)});
    }
    return column;
}

static void read_window(const upsampling *job, int32_t left, int32_t top, extremes around,
                        window *cells) {
    const sfu_depth_map *map = job->map;
    cells->low = around.low;
    for (int i = 0; i < CELLS; i++) {
        int32_t x = SFU_CLAMP(left + i % SIDE, 0, map->width - 1);
        int32_t y = SFU_CLAMP(top + i / SIDE, 0, map->height - 1);
        float steepness = 4 * (step_at(map, x, y, -1) + step_at(map, x, y, 1)) / around.step;
        cells->height[i] = cell_at(map, x, y) - around.low;
        cells->is_near[i] = 2 * cells->height[i] > around.high - around.low;
        cells->confidence[i] = 1 / (1 + steepness * steepness);
        for (int channel = 0; channel < SFU_GUIDE_CHANNELS; channel++)
            cells->colour[channel][i] =
                job->guide->cell_colours[(size_t)y * map->width + x].channel[channel];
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

/* The far and the near side's votes. Separate partial sums let compilers vectorise the loop. */
static void vote(const window *cells, sfu_guide_colour colour, const float closeness[CELLS],
                 side sides[2]) {
    enum { PARTIALS = 4 };
    float votes[CELLS], weights[2][PARTIALS] = {{0}}, sums[2][PARTIALS] = {{0}};
    for (int i = 0; i < CELLS; i++) {
        float distance_squared = ALIKE * ALIKE;
        for (int channel = 0; channel < SFU_GUIDE_CHANNELS; channel++) {
            float difference = cells->colour[channel][i] - (float)colour.channel[channel];
            distance_squared += difference * difference;
        }
        votes[i] = closeness[i] * cells->confidence[i] / (distance_squared * distance_squared);
    }
    for (int i = 0; i < CELLS; i += PARTIALS)
#pragma GCC unroll 1
        for (int k = 0; k < PARTIALS; k++) {
            float near = votes[i + k] * cells->is_near[i + k], far = votes[i + k] - near;
            weights[0][k] += far;
            weights[1][k] += near;
            sums[0][k] += far * cells->height[i + k];
            sums[1][k] += near * cells->height[i + k];
        }
    for (int s = 0; s < 2; s++)
        sides[s] = (side){weights[s][0] + weights[s][1] + weights[s][2] + weights[s][3],
                          sums[s][0] + sums[s][1] + sums[s][2] + sums[s][3]};
}

static float choose_depth(const window *cells, sfu_guide_colour colour, float right, float down) {
    float columns[SIDE], rows[SIDE], closeness[CELLS];
    weigh_by_distance(right, columns);
    weigh_by_distance(down, rows);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            closeness[i * SIDE + j] = rows[i] * columns[j];
    side votes[2], depths[2];
    vote(cells, colour, closeness, votes);

    for (int s = 0; s < 2; s++)
        depths[s] = (side){
            MEAN_WEIGHT, votes[s].weight > 0 ? MEAN_WEIGHT * (votes[s].sum / votes[s].weight) : 0};
    float odds[2] = {LEAST_ODDS, LEAST_ODDS};
    for (int corner = 0; corner < 4; corner++) {
        int i = (REACH - 1 + corner / 2) * SIDE + REACH - 1 + corner % 2;
        float weight = (corner % 2 ? right : 1 - right) * (corner / 2 ? down : 1 - down);
        side *corner_side = &depths[cells->is_near[i] != 0];
        odds[cells->is_near[i] != 0] += weight;
        corner_side->weight += weight * cells->confidence[i];
        corner_side->sum += weight * cells->confidence[i] * cells->height[i];
    }
    float far = depths[0].sum / depths[0].weight, near = depths[1].sum / depths[1].weight;
    float for_far = odds[0] * votes[0].weight, for_near = odds[1] * votes[1].weight;
    float lead = (for_near - for_far) / (for_near + for_far);
    float share = 0.5f + 0.5f * lead / CLEAR_LEAD;
    return cells->low + far + (near - far) * SFU_CLAMP(share, 0, 1);
}

static void follow_edge(const upsampling *job, interval across, interval down, extremes around) {
    window cells;
    read_window(job, across.cell - (REACH - 1), down.cell - (REACH - 1), around, &cells);
    for (int32_t y = down.first; y < down.end; y++)
        for (int32_t x = across.first; x < across.end; x++) {
            float depth = choose_depth(&cells, sfu_depth_guide_colour(job->guide, x, y),
                                       fraction(across, x), fraction(down, y));
            sfu_depth_row(job->upsampled, y)[x] = SFU_CLAMP(depth, around.low, around.high);
        }
}

static void interpolate(const upsampling *job, interval across, interval down) {
    float corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = cell_at(job->map, across.cell + i % 2, down.cell + i / 2);
    for (int32_t y = down.first; y < down.end; y++) {
        float left = corners[0] + (corners[2] - corners[0]) * fraction(down, y);
        float right = corners[1] + (corners[3] - corners[1]) * fraction(down, y);
        float *row = sfu_depth_row(job->upsampled, y);
        for (int32_t x = across.first; x < across.end; x++) {
            float depth = left + (right - left) * fraction(across, x);
            row[x] = SFU_CLAMP(depth, 0, 1);
        }
    }
}

static void upsample_row(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    const upsampling *job = user;
    interval down = interval_at((int32_t)task - 1, job->map->height, job->upsampled->height);
    int32_t top = down.cell - (REACH - 1);

    /* The window's columns, in a ring. Those left of the map repeat its first. */
    extremes columns[SIDE];
    for (int i = 0; i < SIDE; i++)
        columns[i] = column_extremes(job->map, i < REACH ? i : 0, top);
    for (int32_t cell = -1; cell < job->map->width; cell++) {
        columns[(cell + REACH) % SIDE] = column_extremes(job->map, cell + REACH, top);
        extremes around = columns[0];
        for (int i = 1; i < SIDE; i++)
            around = merge(around, columns[i]);
        interval across = interval_at(cell, job->map->width, job->upsampled->width);
        float span = around.high - around.low;
        if (span >= LEAST_STEP && around.step >= fmaxf(LEAST_STEP, LEAST_STEP_SHARE * span))
            follow_edge(job, across, down, around);
        else
            interpolate(job, across, down);
    }
}

void sfu_depth_upsample(const sfu_depth_map *map, const sfu_depth_guide *guide,
                        const sfu_depth_map *upsampled, sfu_pool *pool) {
    sfu_depth_each_row(pool, map->height + 1, upsample_row, &(upsampling){map, upsampled, guide});
}
