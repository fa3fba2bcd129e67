/* Block means: each pixel becomes the mean of its cell of a grid, clipped to the image.
 *
 * The rows of a band of blocks are added up, and then each block's columns. The sums are doubles,
 * so the means of plain integers are exact. */
#include <stdio.h>
#include <string.h>

#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/sweep.h"

#define TILE_WIDTH 512
#define TILE_HEIGHT 64

typedef struct block_worker {
    sfu_planes planes;
    void *rows[SFU_MAX_PLANES], *sums[SFU_MAX_PLANES];
} block_worker;

static sfu_size tile_size(sfu_size block) {
    return (sfu_size){(int32_t)sfu_round_up(TILE_WIDTH, block.width),
                      (int32_t)sfu_round_up(TILE_HEIGHT, block.height)};
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    (void)largest; /* a tile reads whole blocks, however little of them it writes */
    block_worker *worker = memory;
    int32_t width = tile_size(job->operation->window.block).width;
    sfu_planes_set_up(&worker->planes, job, true, true, width, arena);
    size_t bytes = (size_t)width * (size_t)worker->planes.step * sizeof(double);
    for (int p = 0; p < worker->planes.count; p++) {
        worker->rows[p] = sfu_arena_take(arena, bytes);
        worker->sums[p] = sfu_arena_take(arena, bytes);
    }
}

/* False if the run was cancelled. */
static bool sum_columns(const block_worker *worker, sfu_tile tile, sfu_rect band) {
    const sfu_planes *planes = &worker->planes;
    size_t count = (size_t)band.width * (size_t)planes->step;
    tile.rect = band;
    sfu_sweep sweep = sfu_sweep_start(planes->pixels.job, &tile, (sfu_halo){0}, 1, 4);
    int32_t done = 0;
    for (; sfu_sweep_next(&sweep); done++) {
        sfu_planes_read(planes, sweep.input, done == 0 ? worker->sums : worker->rows);
        for (int p = 0; done > 0 && p < planes->count; p++)
            planes->pixels.kernels->add(worker->sums[p], worker->rows[p], count);
    }
    return done == band.height;
}

/* Replaces each column's sum with the mean of its block. */
static void spread_means(double *sums, size_t step, sfu_rect band, int32_t block_width) {
    for (int32_t left = 0; left < band.width; left += block_width) {
        size_t width = (size_t)SFU_MIN(block_width, band.width - left);
        for (size_t c = 0; c < step; c++) {
            double *columns = sums + (size_t)left * step + c, sum = 0;
            for (size_t x = 0; x < width; x++)
                sum += columns[x * step];
            double mean = sum / ((double)width * band.height);
            for (size_t x = 0; x < width; x++)
                columns[x * step] = mean;
        }
    }
}

/* Writes `rect`, which lies in the band that starts at the column `left`. */
static void write_means(const block_worker *worker, sfu_rect rect, int32_t left) {
    const sfu_planes *planes = &worker->planes;
    const sfu_cpu_job *job = planes->pixels.job;
    /* The first row's colours are copied to the others, unless those need more than that. */
    bool rows_differ =
        job->operation->format.preserve_nan || job->operation->format.alpha != SFU_ALPHA_NONE;
    size_t bytes = (size_t)rect.width * (size_t)planes->step * sizeof(double);
    sfu_span span = {rect.x, rect.y, rect.width};
    for (int32_t end = rect.y + (rows_differ ? rect.height : 1); span.y < end; span.y++) {
        for (int p = 0; p < planes->count; p++)
            memcpy(worker->rows[p], sfu_planes_at(planes, worker->sums[p], rect.x - left), bytes);
        sfu_planes_write(planes, span, worker->rows);
    }
    const void *stored[SFU_GROUP];
    sfu_read_row(job, &job->job->destination, (sfu_span){rect.x, rect.y, rect.width},
                 planes->colours, worker->rows, stored);
    for (; span.y < rect.y + rect.height; span.y++)
        sfu_write_row(job, span, planes->colours, (void *const *)stored);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    block_worker *worker = memory;
    const sfu_operation *operation = worker->planes.pixels.job->operation;
    sfu_size block = operation->window.block;
    sfu_planes_select(&worker->planes, tile->part);
    sfu_rect blocks = sfu_rect_round_out(tile->rect, block);
    for (int32_t y = blocks.y; y < blocks.y + blocks.height; y += block.height) {
        sfu_rect band = sfu_rect_intersect((sfu_rect){blocks.x, y, blocks.width, block.height},
                                           sfu_image_rect(&operation->format));
        if (!sum_columns(worker, *tile, band))
            return;
        for (int p = 0; p < worker->planes.count; p++)
            spread_means(worker->sums[p], (size_t)worker->planes.step, band, block.width);
        write_means(worker, sfu_rect_intersect(band, tile->rect), band.x);
    }
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    *prepared = (sfu_prepared){.grain = operation->window.block};
    snprintf(prepared->method, sizeof prepared->method, "blocks of %dx%d", prepared->grain.width,
             prepared->grain.height);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = tile_size(job->operation->window.block),
                         .parts = sfu_planes_parts(job->operation),
                         .worker_size = sizeof(block_worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_blocks = {
    .name = "blocks",
    .kind = SFU_WINDOW_BLOCK,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .prepare = prepare,
    .run = run,
};
