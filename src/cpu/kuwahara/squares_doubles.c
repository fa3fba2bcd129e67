/* The sweep for any samples, as planes of doubles. */
#include <math.h>

#include "cpu/kuwahara/exact_choice.h"
#include "cpu/kuwahara/pixel_rows.h"
#include "cpu/kuwahara/squares_fused.h"

enum { TILE_WIDTH = 1024 };

/* With very many channels and large squares, fewer threads work. */
#define MAX_SCRATCH ((size_t)1 << 30)

typedef struct worker {
    const sfu_operation *operation;
    const sfu_squares *squares;
    const sfu_double_squares_kernels *kernels;
    sfu_strips strips;
    sfu_paint paint;
    sfu_square_planes planes;
    int plane_count; /* if NaN is skipped, the last counts the pixels */
    void (*fill_guides)(const sfu_square_planes *planes, double *row, int32_t count);

    /* The image's rows are cut into blocks as tall as a square, so a square is the end of one block
     * and the start of the next. The ring holds the rows of the latest block, and after them, sums
     * from each row to the end of the block before. */
    sfu_ring rows;
    double *prefix, *columns, *partial, *zeros;

    sfu_ring sums, variances;
    double *widths, *means, *input;
    int64_t *unsettled;

    sfu_rect rect;
} worker;

/* ---- Setting up ---- */

static void lay_out_planes(worker *self, int32_t out_type) {
    const sfu_operation *operation = self->operation;
    sfu_square_planes *planes = &self->planes;
    planes->channels = planes->guides = self->plane_count = operation->format.channels;
    planes->colours = operation->format.colours;
    planes->whole = !sfu_types[operation->format.type].is_float && !operation->format.linear;
    sfu_guide guide = operation->window.quadrant.guide;
    if (guide != SFU_GUIDE_COLOR && operation->format.channels > 1) {
        self->fill_guides = guide == SFU_GUIDE_LUMA ? self->kernels->luma : self->kernels->value;
        planes->first_guide = self->plane_count++;
        planes->guides = 1;
    } else if (planes->whole && operation->format.alpha != SFU_ALPHA_NONE) {
        /* Alpha, and then the rounded colours. */
        self->fill_guides = self->kernels->round_colours;
        planes->first_guide = operation->format.colours;
        self->plane_count += operation->format.colours;
    }
    planes->first_energy = self->plane_count;
    self->plane_count += (int)sfu_ceil_div(planes->guides, SFU_GUIDES_PER_ENERGY);
    self->plane_count += operation->format.skip_nan;

    if (planes->whole) {
        double sum = operation->format.white * self->squares->x.side * self->squares->y.side;
        planes->large = sum * sum * planes->guides >= 0x1p53;
    } else {
        /* Together these stay below the 1e-10 M^2 by which a winner may miss the least variance. */
        planes->tolerance = 0x1p-36 / planes->guides;
        planes->noise = fmin((self->squares->y.side + 16) * 0x1p-52, planes->tolerance);
    }
    planes->divide = out_type == SFU_F64;
    planes->bias = sfu_types[out_type].is_float ? 0 : 0x1p-24;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *self = memory;
    const sfu_squares *squares = job->state;
    self->operation = job->operation;
    self->squares = squares;
    self->kernels = sfu_double_squares_kernels_for(job->cpu->isa);
    lay_out_planes(self, job->job->destination.image.type);

    int32_t inputs = sfu_square_inputs(&squares->x, largest.width);
    size_t plane = sfu_row_pitch(inputs * sizeof(double) + SFU_MAX_VECTOR_BYTES),
           row = plane * self->plane_count;
    self->planes.stride = (ptrdiff_t)(plane / sizeof(double));
    sfu_strips_set_up(&self->strips, job, largest.width, arena);
    sfu_paint_set_up(&self->paint, job, true, inputs, arena);
    self->rows = sfu_ring_take(arena, squares->y.side, row);
    self->sums = sfu_ring_take(arena, squares->y.gap + 1, row);
    self->variances = sfu_ring_take(arena, squares->y.gap + 1, plane);
    self->prefix = sfu_arena_take(arena, row);
    self->means = sfu_arena_take(arena, row);
    self->input = sfu_arena_take(arena, plane * SFU_GROUP);
    self->columns = sfu_arena_take(arena, plane);
    self->partial = sfu_arena_take(arena, plane);
    self->zeros = sfu_arena_take(arena, plane);
    self->widths = sfu_arena_take(arena, plane);
    self->unsettled = sfu_arena_take(arena, plane);
}

/* ---- Sums ---- */

/* Sums each `side` neighbours among the columns. A long side is four short ones and a remainder. */
static void sum_across(const worker *self, int32_t side, double *sums, int32_t count) {
    if (side <= SFU_MAX_TERMS) {
        self->kernels->add_neighbours(self->columns, side, sums, count);
        return;
    }
    int32_t quarter = side / 4, used = 0, covered = 0;
    sum_across(self, quarter, self->partial, count + 3 * quarter);
    const double *terms[SFU_MAX_TERMS];
    for (; used < 4; covered += quarter)
        terms[used++] = self->partial + covered;
    while (covered < side)
        terms[used++] = self->columns + covered++;
    self->kernels->add(terms, used, sums, count);
}

static void sum_plane(const worker *self, int plane, int32_t y, int32_t inputs) {
    const sfu_square_axis *down = &self->squares->y;
    ptrdiff_t at = plane * self->planes.stride;
    int32_t place = sfu_ring_slot(&self->rows, y), start = y - (down->side - 1);
    int32_t top = self->rect.y + down->first;
    bool ends_block = place == down->side - 1;
    double *entering = (double *)sfu_ring_row(&self->rows, y) + at;
    ptrdiff_t step = (ptrdiff_t)(self->rows.stride / sizeof(double));

    /* A block that started above the tile's rows lends only its end. */
    if (y - place >= top)
        self->kernels->descend(place ? self->prefix + at : self->zeros, entering,
                               ends_block ? self->zeros : entering + step, self->prefix + at,
                               self->columns, inputs);
    if (start >= top)
        sum_across(self, self->squares->x.side, (double *)sfu_ring_row(&self->sums, start) + at,
                   sfu_square_count(&self->squares->x, self->rect.width));
    for (int32_t row = y - 1; ends_block && row > start && row >= top; row--) {
        entering -= step;
        self->kernels->add((const double *[]){entering, entering + step}, 2, entering, inputs);
    }
}

static void enter(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    sfu_span span = {self->rect.x + axis->first, y, sfu_square_inputs(axis, self->rect.width)};
    double *row = sfu_ring_row(&self->rows, y);
    ptrdiff_t stride = self->planes.stride;
    sfu_paint_read(&self->paint, span, row, stride);
    if (self->operation->format.skip_nan)
        sfu_paint_mark(&self->paint, span, row, stride, row + (self->plane_count - 1) * stride);
    if (self->fill_guides)
        self->fill_guides(&self->planes, row, span.width);
    self->kernels->energy(&self->planes, row, span.width);
    for (int plane = 0; plane < self->plane_count; plane++)
        sum_plane(self, plane, y, span.width);
}

/* ---- The choice ---- */

/* The squares that start in row y, from the `skipped`th of the tile's. */
static sfu_double_squares squares_at(const worker *self, int32_t skipped, int32_t y) {
    sfu_double_squares row = {(double *)sfu_ring_row(&self->sums, y) + skipped,
                              (double *)sfu_ring_row(&self->variances, y) + skipped,
                              self->widths + skipped, sfu_square_extent(&self->squares->y, y)};
    if (self->operation->format.skip_nan) {
        row.widths = row.sums + (self->plane_count - 1) * self->planes.stride;
        row.height = 1;
    }
    return row;
}

static bool has_shortcuts(const worker *self) {
    return !self->operation->format.skip_nan && !self->planes.large;
}

static void measure(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    sfu_double_squares row = squares_at(self, 0, y);
    int32_t count = sfu_square_count(axis, self->rect.width);
    sfu_range alike = {0, 0};
    if (has_shortcuts(self))
        alike = sfu_unclipped_squares(axis, self->rect);
    self->kernels->measure(&self->planes, &row, 0, 0, alike.first);
    self->kernels->measure(&self->planes, &row, axis->side * row.height, alike.first, alike.end);
    self->kernels->measure(&self->planes, &row, 0, alike.end, count);
}

/* Puts the source's samples back, as they are stored, into a row that has been written. */
static void keep_input(const worker *self, sfu_span span) {
    const sfu_pixels *pixels = &self->paint.pixels;
    void *results[SFU_GROUP], *inputs[SFU_GROUP];
    for (int part = 0; part < sfu_channel_groups(self->planes.channels); part++) {
        sfu_channels group = sfu_channel_group(self->planes.channels, part, false);
        for (int i = 0; i < group.count; i++) {
            results[i] = self->means + i * self->planes.stride;
            inputs[i] = self->input + i * self->planes.stride;
        }
        sfu_read_reals(pixels, &pixels->job->job->destination, span, group, results);
        sfu_read_reals(pixels, &pixels->job->job->source, span, group, inputs);
        for (int i = 0; i < group.count; i++)
            self->kernels->keep(self->unsettled, inputs[i], results[i], span.width);
        sfu_write_reals(pixels, span, group, results);
    }
}

static void choose(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    sfu_double_squares four[4];
    for (int i = 0; i < 4; i++) {
        sfu_point corner = sfu_square_corner(self->squares, i);
        four[i] = squares_at(self, corner.x - axis->first, y + corner.y);
    }
    sfu_range alike = {0, 0};
    if (has_shortcuts(self) && four[0].height == four[3].height)
        alike = sfu_unclipped_pixels(axis, self->rect);
    const int32_t ends[] = {0, alike.first, alike.end, self->rect.width};
    bool any_unsettled = false;
    for (int i = 0; i < 3; i++)
        any_unsettled |=
            self->kernels->choose(&self->planes, four, i == 1 ? axis->side * four->height : 0,
                                  self->means, self->unsettled, ends[i], ends[i + 1]);
    sfu_span span = {self->rect.x, y, self->rect.width};
    for (int32_t x = 0; any_unsettled && self->planes.whole && x < span.width; x++)
        if (self->unsettled[x])
            sfu_choose_exactly(&self->planes, four, self->means, x);
    sfu_paint_write(&self->paint, span, self->means, self->planes.stride);
    if (any_unsettled && !self->planes.whole)
        keep_input(self, span);
}

static void sweep(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    self->rect = tile->rect;
    for (int32_t i = 0; i < sfu_square_count(axis, tile->rect.width); i++)
        self->widths[i] = sfu_square_extent(axis, tile->rect.x + axis->first + i);
    sfu_squares_sweep(self->squares, tile, &(sfu_sweep){enter, measure, choose}, self);
}

static void run(void *memory, const sfu_tile *tile) {
    worker *self = memory;
    sfu_strips_run(&self->strips, tile, sweep, self);
}

sfu_status sfu_squares_run_doubles(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = sfu_squares_tile(job, TILE_WIDTH, 5),
                         .max_scratch = MAX_SCRATCH,
                         .exact = true,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run};
    return sfu_run_tiles(job, &tiling, error);
}
