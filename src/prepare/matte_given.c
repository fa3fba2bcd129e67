/* Moves a subject's outline to where a given matte has it.
 *
 * A depth map is least reliable near that outline. So the picture is cut into cells, and those well
 * inside or outside the matte keep their depths. In the others, a pixel that the map put on the
 * wrong side takes the depth of the nearest reliable cell on its own side. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

/* A cell's side is at least so many pixels, cells of the depth map, and parts of the picture. */
enum { LEAST_CELL = 6, MAP_CELLS_PER_CELL = 2, MOST_CELLS_ACROSS = 100 };

/* Where the two sides' blurs differ by fewer pixels, as at a person's feet, there is no outline. */
#define LEAST_OUTLINE_STEP 1.0f

enum { BACK, FRONT, SIDES };

typedef struct cell {
    bool has[SIDES]; /* pixels that are not wholly on the other side */
    bool is_reliable;
    float share[SIDES], distance[SIDES]; /* of the nearest reliable cell on each side */
} cell;

typedef struct refinement {
    const sfu_outlines *outlines;
    const sfu_depth_map *given;
    int32_t side, across, down;
    cell *cells;
} refinement;

/* Sets a pixel of which the part `matte` lies at the share `front`, and the rest at `back`. */
static void set_pixel(const sfu_outlines *outlines, int32_t x, int32_t y, float matte, float front,
                      float back) {
    float *share = sfu_depth_row(&outlines->shares, y) + x;
    bool is_mixed = matte > 0 && matte < 1 && fabsf(front) * outlines->radius <= SFU_SHARP_RADIUS &&
                    fabsf(back) > fabsf(front);
    /* Blur hides a mixed colour, so a blurred foreground takes every pixel that it touches. */
    bool in_front = front > fabsf(back) ? matte > 0 : matte >= 0.5f;
    *share = in_front && !is_mixed ? front : back;
    sfu_depth_row(&outlines->matte, y)[x] = is_mixed ? matte : 0;
}

void sfu_matte_lay_over(const sfu_outlines *outlines, const sfu_depth_map *given, float front,
                        float back) {
    for (int32_t y = 0; y < given->height; y++)
        for (int32_t x = 0; x < given->width; x++) {
            /* Nothing may blur over the subject, so a ramp's near part is put behind it. */
            float behind = isnan(back) ? -fabsf(sfu_depth_row(&outlines->shares, y)[x]) : back;
            set_pixel(outlines, x, y, sfu_depth_row(given, y)[x], front, behind);
        }
}

/* The share of what fills most of a pixel. */
static float main_share(const sfu_outlines *outlines, int32_t x, int32_t y) {
    return sfu_depth_row(&outlines->matte, y)[x] > 0.5f ? 0
                                                        : sfu_depth_row(&outlines->shares, y)[x];
}

static cell *cell_at(const refinement *job, int32_t column, int32_t row) {
    return &job->cells[SFU_CLAMP(row, 0, job->down - 1) * job->across +
                       SFU_CLAMP(column, 0, job->across - 1)];
}

static void find_reliable_cells(const refinement *job) {
    const sfu_depth_map *given = job->given;
    for (int32_t y = 0; y < given->height; y++)
        for (int32_t column = 0; column < job->across; column++) {
            cell *c = cell_at(job, column, y / job->side);
            int32_t end = SFU_MIN((column + 1) * job->side, given->width);
            for (int32_t x = column * job->side; x < end; x++) {
                c->has[BACK] |= sfu_depth_row(given, y)[x] < 1;
                c->has[FRONT] |= sfu_depth_row(given, y)[x] > 0;
            }
        }
    for (int32_t row = 0; row < job->down; row++)
        for (int32_t column = 0; column < job->across; column++) {
            cell *c = cell_at(job, column, row);
            int own = c->has[FRONT] ? FRONT : BACK;
            c->is_reliable = true;
            for (int i = 0; i < 9; i++)
                c->is_reliable &= !cell_at(job, column + i % 3 - 1, row + i / 3 - 1)->has[!own];
            c->distance[BACK] = c->distance[FRONT] = INFINITY;
            if (!c->is_reliable)
                continue;
            c->distance[own] = 0;
            c->share[own] = main_share(
                job->outlines, SFU_MIN(column * job->side + job->side / 2, given->width - 1),
                SFU_MIN(row * job->side + job->side / 2, given->height - 1));
        }
}

/* One pass of a chamfer distance transform: in reading order if `back` is -1, and else reversed. */
static void spread_shares(const refinement *job, int32_t back) {
    const sfu_point steps[] = {{back, 0}, {0, back}, {-1, back}, {1, back}};
    for (int32_t i = 0, count = job->across * job->down; i < count; i++) {
        int32_t index = back < 0 ? i : count - 1 - i;
        cell *c = &job->cells[index];
        for (size_t k = 0; k < SFU_COUNT(steps); k++) {
            const cell *from =
                cell_at(job, index % job->across + steps[k].x, index / job->across + steps[k].y);
            float length = steps[k].x && steps[k].y ? (float)M_SQRT2 : 1;
            for (int side = 0; side < SIDES; side++)
                if (from->distance[side] + length < c->distance[side]) {
                    c->distance[side] = from->distance[side] + length;
                    c->share[side] = from->share[side];
                }
        }
    }
}

static void refine_row(void *user, int64_t row, sfu_worker *worker) {
    (void)worker;
    const refinement *job = user;
    const sfu_outlines *outlines = job->outlines;
    int32_t y = (int32_t)row;
    for (int32_t column = 0; column < job->across; column++) {
        const cell *c = cell_at(job, column, y / job->side);
        float front = c->share[FRONT], back = c->share[BACK];
        if (c->is_reliable || isinf(c->distance[FRONT] + c->distance[BACK]) ||
            (front - back) * outlines->radius < LEAST_OUTLINE_STEP)
            continue;
        int32_t end = SFU_MIN((column + 1) * job->side, job->given->width);
        for (int32_t x = column * job->side; x < end; x++) {
            /* A pixel's own depth serves the side that it is closer to. */
            float own = main_share(outlines, x, y), middle = (front + back) / 2;
            set_pixel(outlines, x, y, sfu_depth_row(job->given, y)[x],
                      own > (front + middle) / 2 ? own : front, own < middle ? own : back);
        }
    }
}

sfu_status sfu_matte_refine(const sfu_outlines *outlines, const sfu_depth_map *given,
                            sfu_error *error) {
    float map_cell = fmaxf(outlines->cell[0], outlines->cell[1]);
    int32_t side = SFU_MAX((int32_t)(MAP_CELLS_PER_CELL * map_cell),
                           SFU_MAX(given->width, given->height) / MOST_CELLS_ACROSS);
    refinement job = {.outlines = outlines, .given = given, .side = SFU_MAX(side, LEAST_CELL)};
    job.across = (int32_t)sfu_ceil_div(given->width, job.side);
    job.down = (int32_t)sfu_ceil_div(given->height, job.side);
    job.cells = calloc((size_t)job.across * job.down, sizeof *job.cells);
    if (!job.cells)
        return SFU_NO_MEMORY(error);
    find_reliable_cells(&job);
    spread_shares(&job, -1);
    spread_shares(&job, 1);
    sfu_depth_each_row(outlines->pool, given->height, refine_row, &job);
    free(job.cells);
    return SFU_OK;
}
