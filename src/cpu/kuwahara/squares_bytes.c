/* The sweep for 8-bit pixels, each of which travels as one word. */
#include <string.h>

#include "cpu/kuwahara/squares_bytes_simd.h"
#include "cpu/kuwahara/squares_fused.h"

enum { TILE_WIDTH = 2048 };

/* Words of one kind: the rows that the squares cover and the one that leaves, and their sums. */
typedef struct layer {
    sfu_ring rows;
    sfu_byte_sums sums;
} layer;

typedef struct worker {
    const sfu_cpu_job *job;
    const sfu_squares *squares;
    const sfu_byte_squares_kernels *kernels;
    sfu_word_rows rows;
    sfu_strips strips;

    /* Scores come from the last layer that is in use, and means from the first. */
    layer pixels;
    layer premultiplied; /* straight alpha only, and then the plain sums are its, not the pixels' */
    layer grey;          /* value and luma only */

    sfu_ring low, high, means;
    float *widths;
    uint32_t *zeros, *chosen;

    sfu_rect rect;
} worker;

bool sfu_squares_fit_bytes(const sfu_operation *operation, int32_t out_type) {
    return operation->format.type == SFU_U8 && out_type == SFU_U8 && !operation->format.linear &&
           operation->format.channels <= SFU_GROUP;
}

static bool is_straight(const worker *self) {
    return self->job->operation->format.alpha == SFU_ALPHA_STRAIGHT;
}

/* ---- Setting up ---- */

static size_t sums_bytes(const sfu_byte_sums *sums) {
    return (size_t)(sums->channels + 1) * sums->stride * sizeof(uint32_t);
}

static layer take_layer(const worker *self, sfu_byte_sums sums, int32_t inputs, sfu_arena *arena) {
    sums.side = self->squares->x.side;
    sums.stride = (int32_t)sfu_round_up(inputs + 16, 16);
    sums.columns = sfu_arena_take(arena, sums_bytes(&sums));
    sums.prefixes = sfu_arena_take(arena, sums_bytes(&sums));
    return (layer){sfu_ring_take(arena, self->squares->y.side + 1, inputs * sizeof(uint32_t)),
                   sums};
}

static void set_up_layers(worker *self, bool paired, int32_t inputs, sfu_arena *arena) {
    const sfu_operation *operation = self->job->operation;
    bool by_colour = self->rows.guide == SFU_GUIDE_COLOR;
    sfu_byte_sums plain = {
        .channels = operation->format.channels, .paired = paired, .has_shortfall = by_colour};
    if (is_straight(self)) {
        self->pixels =
            take_layer(self, (sfu_byte_sums){.channels = operation->format.colours}, inputs, arena);
        self->premultiplied = take_layer(self, plain, inputs, arena);
    } else {
        plain.has_means = true;
        self->pixels = take_layer(self, plain, inputs, arena);
    }
    if (!by_colour) {
        sfu_byte_sums grey = {.channels = 1, .paired = paired, .has_shortfall = true};
        self->grey = take_layer(self, grey, inputs, arena);
    }
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *self = memory;
    const sfu_squares *squares = job->state;
    self->job = job;
    self->squares = squares;
    self->kernels = sfu_byte_squares_kernels_for(job->cpu->isa);

    bool paired = squares->x.side * squares->y.side <= SFU_PAIRED_AREA;
    int32_t inputs = sfu_square_inputs(&squares->x, largest.width);
    sfu_word_rows_set_up(&self->rows, job, inputs, arena);
    sfu_strips_set_up(&self->strips, job, largest.width, arena);
    set_up_layers(self, paired, inputs, arena);

    size_t row = sfu_square_count(&squares->x, largest.width) * sizeof(uint32_t);
    self->low = sfu_ring_take(arena, squares->y.gap + 1, row);
    self->means = sfu_ring_take(arena, squares->y.gap + 1, row);
    if (!paired)
        self->high = sfu_ring_take(arena, squares->y.gap + 1, row);
    self->widths = sfu_arena_take(arena, row);
    self->chosen = sfu_arena_take(arena, row);
    self->zeros = sfu_arena_take(arena, inputs * sizeof(uint32_t));
}

/* ---- The sweep ---- */

static const uint32_t *leaving_row(const worker *self, const layer *from, int32_t y) {
    int32_t leaving = y - self->squares->y.side;
    return leaving < self->rect.y + self->squares->y.first ? self->zeros
                                                           : sfu_ring_row(&from->rows, leaving);
}

static void enter(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    int32_t count = sfu_square_inputs(axis, self->rect.width);
    const layer *latest = &self->pixels;
    uint32_t *words = sfu_ring_row(&latest->rows, y);
    sfu_read_words(&self->rows, (sfu_span){self->rect.x + axis->first, y, count}, words);
    if (is_straight(self)) {
        self->kernels->slide_weighted(&latest->sums, self->rows.alpha, words,
                                      leaving_row(self, latest, y), count);
        latest = &self->premultiplied;
        uint32_t *premultiplied = sfu_ring_row(&latest->rows, y);
        self->rows.kernels->premultiply(words, self->rows.alpha, premultiplied, count);
        words = premultiplied;
    }
    sfu_prefetch prefetch = sfu_squares_ahead(self->job, self->rect, y);
    self->kernels->slide(&latest->sums, words, leaving_row(self, latest, y), count, &prefetch);
    if (self->rows.guide != SFU_GUIDE_COLOR) {
        uint32_t *grey = sfu_ring_row(&self->grey.rows, y);
        sfu_guide_words(&self->rows, words, false, grey, count);
        self->kernels->slide(&self->grey.sums, grey, leaving_row(self, &self->grey, y), count,
                             NULL);
    }
}

/* The squares that start in row y, from the `skipped`th of the tile's. */
static sfu_byte_squares squares_at(const worker *self, int32_t skipped, int32_t y) {
    size_t offset = sfu_ring_slot(&self->low, y) * self->low.stride + skipped * sizeof(int32_t);
    return (sfu_byte_squares){(int32_t *)(self->low.base + offset),
                              self->high.base ? (int32_t *)(self->high.base + offset) : NULL,
                              (uint32_t *)(self->means.base + offset), self->widths + skipped,
                              sfu_square_extent(&self->squares->y, y)};
}

static void measure_layer(const worker *self, const layer *from, const sfu_byte_squares *row) {
    const sfu_square_axis *axis = &self->squares->x;
    const sfu_byte_sums *sums = &from->sums;
    int32_t area = axis->side * row->height;
    if (!sums->has_shortfall && !sums->has_means)
        return;

    /* From left to right, since each call may spoil a vector beyond its end. */
    sfu_range alike = {0, 0};
    if (area >= 2 && area <= SFU_ALIKE_AREA) {
        alike = sfu_unclipped_squares(axis, self->rect);
        self->kernels->measure(sums, row, 0, alike.first);
        self->kernels->measure_alike(sums, row, area, alike.first, alike.end);
    }
    self->kernels->measure(sums, row, alike.end, sfu_square_count(axis, self->rect.width));
}

static void measure(void *memory, int32_t y) {
    const worker *self = memory;
    sfu_byte_squares row = squares_at(self, 0, y);
    measure_layer(self, &self->pixels, &row);
    measure_layer(self, &self->premultiplied, &row);
    measure_layer(self, &self->grey, &row);
    if (is_straight(self))
        self->kernels->mean_weighted(&self->pixels.sums, &self->premultiplied.sums,
                                     self->rows.alpha, &row,
                                     sfu_square_count(&self->squares->x, self->rect.width));
}

static void choose(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    sfu_byte_squares four[4];
    for (int i = 0; i < 4; i++) {
        sfu_point corner = sfu_square_corner(self->squares, i);
        four[i] = squares_at(self, corner.x - axis->first, y + corner.y);
    }
    sfu_range alike = {0, 0};
    if (four[0].height == four[3].height)
        alike = sfu_unclipped_pixels(axis, self->rect);
    self->kernels->choose(four, self->chosen, 0, alike.first);
    self->kernels->choose_alike(four, self->chosen, alike.first, alike.end);
    self->kernels->choose(four, self->chosen, alike.end, self->rect.width);
    sfu_write_words(&self->rows, (sfu_span){self->rect.x, y, self->rect.width}, self->chosen);
}

static void sweep(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    self->rect = tile->rect;
    for (int32_t i = 0; i < sfu_square_count(axis, tile->rect.width); i++)
        self->widths[i] = (float)sfu_square_extent(axis, tile->rect.x + axis->first + i);
    const layer *layers[] = {&self->pixels, &self->premultiplied, &self->grey};
    for (size_t i = 0; i < SFU_COUNT(layers); i++)
        if (layers[i]->sums.columns)
            memset(layers[i]->sums.columns, 0, sums_bytes(&layers[i]->sums));
    sfu_squares_sweep(self->squares, tile, &(sfu_sweep){enter, measure, choose}, self);
}

static void run(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    sfu_strips_run(&self->strips, tile, sweep, self);
}

sfu_status sfu_squares_run_bytes(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = sfu_squares_tile(job, TILE_WIDTH, 20),
                         .exact = true,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run};
    return sfu_run_tiles(job, &tiling, error);
}
