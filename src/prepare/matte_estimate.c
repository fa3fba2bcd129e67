/* Estimates the subject's share of each pixel on the outline of a sharp subject, from the photo's
 * colours. This is Bayesian matting (Chuang and others 2001) with one Gaussian for each side.
 *
 * Near the outline, the pixels that are surely subject have the mean colour F, those that are
 * surely background have B, and C is their pooled covariance. A pixel's colour I lies near the line
 * from B to F. With u = C^-1 (F - B), and a prior from the depth map of mean p and variance v:
 *
 *     share = (p + v u.(I - B)) / (1 + v u.(F - B))
 *
 * So the colours decide where they differ, and the map where they do not. The variance falls to 0
 * a few pixels from the map's edge, which leaves all else unchanged. The statistics are gathered in
 * blocks, and u is interpolated between their centres, as in the fast guided filter. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "prepare/depth_steps.h"

/* The outline's half width in pixels is twice the softness. That grows with the size of the map's
 * cells, and with the picture's. */
enum { LEAST_SOFTNESS = 2, MOST_SOFTNESS = 5, PIXELS_PER_SOFTNESS = 1500 };
#define SOFTNESS_PER_CELL 0.6f

/* The prior's variance on the map's edge, and the colours' own, where white is 1. */
#define PRIOR_VARIANCE 0.15f
#define COLOUR_NOISE 1e-4f

/* An outline begins where a sharp pixel touches one with this much more blur, in pixels. */
#define LEAST_OUTLINE_STEP 1.0f

/* Shares this close to 0 or 1 are noise. */
#define DEAD_ZONE 0.04f

/* A block's side is twice the softness. A tile is worked on with a margin, and both count blocks.
 */
enum {
    TILE_BLOCKS = 16,
    MARGIN_BLOCKS = 4,
    BLOCKS = TILE_BLOCKS + 2 * MARGIN_BLOCKS,
    POOLING_REACH = 2
};

enum { COLOURS = 3, PRODUCTS = 6 };

/* Weighted sums over one side's pixels. */
typedef struct moments {
    float weight, depth, colour[COLOURS], products[PRODUCTS];
} moments;

typedef struct colour_line {
    float u[COLOURS], u_dot_back, u_dot_span, back_depth;
} colour_line;

typedef struct block {
    bool has_outline, has_line;
    moments front, back;
    colour_line line;
} block;

typedef struct estimation {
    const sfu_outlines *outlines;
    const sfu_step_blocks *steps;
    sfu_depth_guide guide;
    int32_t softness, block_side, tile_side, tiles_across;
    float *
        *new_shares; /* for each tile that has an outline. Tiles read their neighbours' old ones */
    atomic_bool out_of_memory;
} estimation;

/* A tile with its margin. Beyond the picture, the planes repeat its edge. */
typedef struct tile {
    const estimation *job;
    sfu_point origin;
    int32_t side;
    float *shares, *prior, *wide_prior, *spare;
    block blocks[BLOCKS][BLOCKS];
} tile;

static bool is_background(const tile *t, float share) {
    return share * t->job->outlines->radius < -SFU_SHARP_RADIUS;
}

static bool is_sharp(const tile *t, float share) {
    return fabsf(share) * t->job->outlines->radius <= SFU_SHARP_RADIUS;
}

static bool is_in_picture(const tile *t, int32_t x, int32_t y) {
    const sfu_depth_map *map = &t->job->outlines->shares;
    x += t->origin.x;
    y += t->origin.y;
    return x >= 0 && y >= 0 && x < map->width && y < map->height;
}

static void read_shares(const tile *t) {
    const sfu_depth_map *map = &t->job->outlines->shares;
    for (int32_t y = 0; y < t->side; y++) {
        const float *row = sfu_depth_row(map, SFU_CLAMP(t->origin.y + y, 0, map->height - 1));
        for (int32_t x = 0; x < t->side; x++)
            t->shares[y * t->side + x] = row[SFU_CLAMP(t->origin.x + x, 0, map->width - 1)];
    }
}

/* Marks the blocks that an outline runs through. False if there are none. */
static bool find_outline(tile *t) {
    float least_step = LEAST_OUTLINE_STEP / t->job->outlines->radius;
    int32_t side = t->side, block_side = t->job->block_side;
    bool any = false;
    for (int32_t y = 1; y < side - 1; y++)
        for (int32_t x = 1; x < side - 1; x++) {
            const float *share = &t->shares[y * side + x];
            float farthest =
                SFU_MIN(SFU_MIN(share[-1], share[1]), SFU_MIN(share[-side], share[side]));
            if (*share - farthest >= least_step && is_sharp(t, *share) &&
                is_background(t, farthest))
                any = t->blocks[y / block_side][x / block_side].has_outline = true;
        }
    return any;
}

static bool is_near_outline(const tile *t, int32_t column, int32_t row, int32_t reach) {
    for (int32_t y = SFU_MAX(row - reach, 0); y <= SFU_MIN(row + reach, BLOCKS - 1); y++)
        for (int32_t x = SFU_MAX(column - reach, 0); x <= SFU_MIN(column + reach, BLOCKS - 1); x++)
            if (t->blocks[y][x].has_outline)
                return true;
    return false;
}

/* Sums `2 * reach + 1` neighbours that lie `step` apart. The plane's rim gets meaningless values.
 */
static void sum_along(const tile *t, const float *restrict from, float *restrict to, int32_t reach,
                      ptrdiff_t step) {
    ptrdiff_t count = (ptrdiff_t)t->side * t->side, rim = reach * step;
    memcpy(to, from, (size_t)count * sizeof *to);
    for (ptrdiff_t offset = step; offset <= rim; offset += step)
        for (ptrdiff_t i = rim; i < count - rim; i++)
            to[i] += from[i - offset] + from[i + offset];
}

/* The mean over a square. Whole numbers are summed, so what is all 0 or all 1 stays exactly so. */
static void box_blur(const tile *t, float *plane, int32_t reach, int passes) {
    float area = 1;
    for (int i = 0; i < passes; i++) {
        sum_along(t, plane, t->spare, reach, 1);
        sum_along(t, t->spare, plane, reach, t->side);
        area *= (float)((2 * reach + 1) * (2 * reach + 1));
    }
    for (int32_t i = 0; i < t->side * t->side; i++)
        plane[i] /= area;
}

static void make_priors(const tile *t) {
    for (int32_t i = 0; i < t->side * t->side; i++)
        t->prior[i] = t->wide_prior[i] = !is_background(t, t->shares[i]);
    box_blur(t, t->prior, (t->job->softness + 1) / 2, 1);
    box_blur(t, t->wide_prior, t->job->softness, 2);
}

/* Colours mix in linear light, but their noise is more even as they are stored. The power 1.5 lies
 * between the two. */
static void read_colour(const tile *t, int32_t x, int32_t y, float colour[COLOURS]) {
    sfu_guide_colour levels =
        sfu_depth_guide_colour(&t->job->guide, t->origin.x + x, t->origin.y + y);
    for (int i = 0; i < COLOURS; i++) {
        float stored = (float)levels.channel[i] / 255;
        colour[i] = stored * sqrtf(stored);
    }
}

/* A pixel counts for its side the more, the further it lies from the other. */
static void gather_block(tile *t, int32_t column, int32_t row) {
    int32_t side = t->job->block_side;
    block *b = &t->blocks[row][column];
    for (int32_t y = row * side; y < (row + 1) * side; y++)
        for (int32_t x = column * side; x < (column + 1) * side; x++) {
            float share = t->shares[y * t->side + x], colour[COLOURS];
            bool in_front = is_sharp(t, share);
            if (!is_in_picture(t, x, y) || !(in_front || is_background(t, share)))
                continue;
            float prior = t->wide_prior[y * t->side + x], sureness = in_front ? prior : 1 - prior;
            float cube = sureness * sureness * sureness, weight = cube * cube;
            moments *sums = in_front ? &b->front : &b->back;
            read_colour(t, x, y, colour);
            sums->weight += weight;
            sums->depth += weight * share;
            for (int i = 0, k = 0; i < COLOURS; i++) {
                sums->colour[i] += weight * colour[i];
                for (int j = 0; j <= i; j++)
                    sums->products[k++] += weight * colour[i] * colour[j];
            }
        }
}

static void add_moments(moments *sums, const moments *more, float weight) {
    sums->weight += weight * more->weight;
    sums->depth += weight * more->depth;
    for (int i = 0; i < COLOURS; i++)
        sums->colour[i] += weight * more->colour[i];
    for (int i = 0; i < PRODUCTS; i++)
        sums->products[i] += weight * more->products[i];
}

/* Solves C u = d by Cholesky's method. `c` holds the lower triangle, row by row. */
static void solve(const float c[PRODUCTS], const float d[COLOURS], float u[COLOURS]) {
    float l10 = c[1] / c[0], l20 = c[3] / c[0], d1 = c[2] - l10 * c[1];
    float l21 = (c[4] - l20 * c[1]) / d1, d2 = c[5] - l20 * c[3] - l21 * l21 * d1;
    float y1 = d[1] - l10 * d[0], y2 = d[2] - l20 * d[0] - l21 * y1;
    u[2] = y2 / d2;
    u[1] = y1 / d1 - l21 * u[2];
    u[0] = d[0] / c[0] - l10 * u[1] - l20 * u[2];
}

/* Pools the blocks round one, with binomial weights. Without both sides there is no line. */
static void fit_line(tile *t, int32_t column, int32_t row) {
    static const float weights[] = {1, 4, 6, 4, 1};
    moments sides[2] = {0};
    for (int32_t y = -POOLING_REACH; y <= POOLING_REACH; y++)
        for (int32_t x = -POOLING_REACH; x <= POOLING_REACH; x++) {
            const block *b = &t->blocks[row + y][column + x];
            float weight = weights[y + POOLING_REACH] * weights[x + POOLING_REACH];
            add_moments(&sides[0], &b->front, weight);
            add_moments(&sides[1], &b->back, weight);
        }
    if (sides[0].weight < 1e-20f || sides[1].weight < 1e-20f)
        return;
    float means[2][COLOURS], span[COLOURS], covariance[PRODUCTS] = {0};
    for (int s = 0; s < 2; s++)
        for (int i = 0, k = 0; i < COLOURS; i++) {
            means[s][i] = sides[s].colour[i] / sides[s].weight;
            for (int j = 0; j <= i; j++, k++)
                covariance[k] += (sides[s].products[k] / sides[s].weight -
                                  means[s][i] * means[s][j] + (i == j ? COLOUR_NOISE : 0)) /
                                 2;
        }
    for (int i = 0; i < COLOURS; i++)
        span[i] = means[0][i] - means[1][i];
    block *b = &t->blocks[row][column];
    solve(covariance, span, b->line.u);
    for (int i = 0; i < COLOURS; i++) {
        b->line.u_dot_back += b->line.u[i] * means[1][i];
        b->line.u_dot_span += b->line.u[i] * span[i];
    }
    b->line.back_depth = sides[1].depth / sides[1].weight;
    b->has_line = true;
}

/* Interpolates between the four blocks round a pixel. False if none has a line. */
static bool line_at(const tile *t, int32_t x, int32_t y, colour_line *line) {
    float side = (float)t->job->block_side, total = 0;
    float across = ((float)x + 0.5f) / side - 0.5f, down = ((float)y + 0.5f) / side - 0.5f;
    int32_t column = (int32_t)across, row = (int32_t)down;
    *line = (colour_line){0};
    for (int corner = 0; corner < 4; corner++) {
        int32_t i = column + corner % 2, j = row + corner / 2;
        const block *b = &t->blocks[j][i];
        if (!b->has_line)
            continue;
        float weight = (1 - fabsf(across - (float)i)) * (1 - fabsf(down - (float)j));
        for (int k = 0; k < COLOURS; k++)
            line->u[k] += weight * b->line.u[k];
        line->u_dot_back += weight * b->line.u_dot_back;
        line->u_dot_span += weight * b->line.u_dot_span;
        line->back_depth += weight * b->line.back_depth;
        total += weight;
    }
    if (total > 0)
        line->back_depth /= total;
    return total > 0;
}

/* Writes the pixel's matte, and gives its new share of the radius. */
static float estimate_pixel(const tile *t, int32_t x, int32_t y) {
    int32_t at = y * t->side + x;
    float share = t->shares[at], wide = t->wide_prior[at], colour[COLOURS];
    float variance = PRIOR_VARIANCE * 4 * wide * (1 - wide);
    bool in_front = is_sharp(t, share);
    colour_line line;
    if (variance <= 0 || !(in_front || is_background(t, share)) || !line_at(t, x, y, &line))
        return share;
    read_colour(t, x, y, colour);
    float along = -line.u_dot_back;
    for (int i = 0; i < COLOURS; i++)
        along += line.u[i] * colour[i];
    float matte = (t->prior[at] + variance * along) / (1 + variance * line.u_dot_span);
    matte = (matte - DEAD_ZONE) / (1 - 2 * DEAD_ZONE);
    if (matte >= 1)
        return in_front ? share : 0;
    if (matte > 0)
        sfu_depth_row(&t->job->outlines->matte, t->origin.y + y)[t->origin.x + x] = matte;
    return in_front ? line.back_depth : share;
}

/* `new_shares` covers the tile without its margin. */
static void estimate(tile *t, float *new_shares) {
    int32_t side = t->job->block_side, margin = MARGIN_BLOCKS * side;
    make_priors(t);
    for (int32_t row = 1; row < BLOCKS - 1; row++)
        for (int32_t column = 1; column < BLOCKS - 1; column++)
            if (is_near_outline(t, column, row, 2))
                gather_block(t, column, row);
    for (int32_t row = MARGIN_BLOCKS - 1; row <= BLOCKS - MARGIN_BLOCKS; row++)
        for (int32_t column = MARGIN_BLOCKS - 1; column <= BLOCKS - MARGIN_BLOCKS; column++)
            if (is_near_outline(t, column, row, 2))
                fit_line(t, column, row);
    for (int32_t row = MARGIN_BLOCKS; row < BLOCKS - MARGIN_BLOCKS; row++)
        for (int32_t column = MARGIN_BLOCKS; column < BLOCKS - MARGIN_BLOCKS; column++) {
            bool is_near = is_near_outline(t, column, row, 1);
            for (int32_t y = row * side; y < (row + 1) * side; y++)
                for (int32_t x = column * side; x < (column + 1) * side; x++)
                    new_shares[(y - margin) * t->job->tile_side + x - margin] =
                        is_near && is_in_picture(t, x, y) ? estimate_pixel(t, x, y)
                                                          : t->shares[y * t->side + x];
        }
}

static sfu_rect tile_rect(const estimation *job, int64_t index) {
    const sfu_depth_map *map = &job->outlines->shares;
    sfu_rect rect = {(int32_t)(index % job->tiles_across) * job->tile_side,
                     (int32_t)(index / job->tiles_across) * job->tile_side, job->tile_side,
                     job->tile_side};
    return sfu_rect_intersect(rect, (sfu_rect){0, 0, map->width, map->height});
}

static void estimate_tile(void *user, int64_t index, sfu_worker *worker) {
    (void)worker;
    estimation *job = user;
    sfu_rect rect = tile_rect(job, index);
    if (!sfu_any_step_near(job->steps, rect))
        return;
    int32_t side = BLOCKS * job->block_side, margin = MARGIN_BLOCKS * job->block_side;
    size_t area = (size_t)side * (size_t)side;
    tile *t = calloc(1, sizeof *t);
    float *planes = malloc(4 * area * sizeof *planes);
    if (t && planes) {
        t->job = job;
        t->origin = (sfu_point){rect.x - margin, rect.y - margin};
        t->side = side;
        t->shares = planes;
        t->prior = planes + area;
        t->wide_prior = planes + 2 * area;
        t->spare = planes + 3 * area;
        read_shares(t);
        if (find_outline(t)) {
            job->new_shares[index] =
                malloc((size_t)job->tile_side * job->tile_side * sizeof(float));
            if (job->new_shares[index])
                estimate(t, job->new_shares[index]);
            else
                job->out_of_memory = true;
        }
    } else {
        job->out_of_memory = true;
    }
    free(t);
    free(planes);
}

static void store_tile(const estimation *job, int64_t index) {
    sfu_rect rect = tile_rect(job, index);
    const float *shares = job->new_shares[index];
    for (int32_t y = 0; shares && y < rect.height; y++)
        memcpy(sfu_depth_row(&job->outlines->shares, rect.y + y) + rect.x,
               shares + (ptrdiff_t)y * job->tile_side, (size_t)rect.width * sizeof *shares);
    free(job->new_shares[index]);
}

sfu_status sfu_matte_estimate(const sfu_outlines *outlines, const sfu_step_blocks *steps,
                              const sfu_image *image, sfu_error *error) {
    if (outlines->radius <= SFU_SHARP_RADIUS)
        return SFU_OK;
    float softness = fmaxf(SOFTNESS_PER_CELL * fmaxf(outlines->cell[0], outlines->cell[1]),
                           (float)SFU_MAX(image->width, image->height) / PIXELS_PER_SOFTNESS);
    estimation job = {.outlines = outlines, .steps = steps, .guide = sfu_depth_guide_of(image)};
    job.softness = (int32_t)SFU_CLAMP(lroundf(softness), LEAST_SOFTNESS, MOST_SOFTNESS);
    job.block_side = 2 * job.softness;
    job.tile_side = TILE_BLOCKS * job.block_side;
    job.tiles_across = (int32_t)sfu_ceil_div(image->width, job.tile_side);
    int32_t tiles = job.tiles_across * (int32_t)sfu_ceil_div(image->height, job.tile_side);
    job.new_shares = calloc((size_t)tiles, sizeof *job.new_shares);
    if (!job.new_shares)
        return SFU_NO_MEMORY(error);
    sfu_depth_each_row(outlines->pool, tiles, estimate_tile, &job);
    for (int32_t i = 0; i < tiles; i++)
        store_tile(&job, i);
    free(job.new_shares);
    return job.out_of_memory ? SFU_NO_MEMORY(error) : SFU_OK;
}
