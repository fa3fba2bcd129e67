/* The sweep for 8-bit pixels, each of which travels as one word. */
#include <string.h>

#include "cpu/kernels/byte_squares.h"
#include "cpu/kernels/words.h"
#include "cpu/kuwahara/squares.h"

enum { TILE_WIDTH = 1024, NO_ALPHA = -1 };

/* Words of one kind: the rows that the squares cover and the one that leaves, and their sums. */
typedef struct layer {
    sfu_ring rows;
    sfu_byte_sums sums;
} layer;

typedef struct worker {
    const sfu_cpu_job *job;
    const sfu_squares *squares;
    const sfu_words_kernels *words;
    const sfu_byte_squares_kernels *kernels;
    sfu_channels channels;
    int alpha;            /* its byte */
    sfu_guide guide;      /* color wherever that comes to the same */
    uint32_t guide_bytes; /* the mask of the colours for value, or the weights for luma */

    /* Scores come from the last layer that is in use, and means from the first. */
    layer pixels;
    layer premultiplied; /* straight alpha only, and then the plain sums are its, not the pixels' */
    layer grey;          /* value and luma only */
    const sfu_byte_sums *scored;

    sfu_ring low, high, means;
    float *widths;
    uint32_t *zeros, *chosen;
    void *stored[SFU_GROUP];

    sfu_rect rect;
} worker;

bool sfu_squares_fit_bytes(const sfu_operation *operation, int32_t out_type) {
    return operation->type == SFU_U8 && out_type == SFU_U8 && !operation->linear &&
           operation->channels <= SFU_GROUP;
}

static bool is_straight(const worker *self) {
    return self->job->operation->alpha == SFU_ALPHA_STRAIGHT;
}

/* ---- Setting up ---- */

static int byte_of(const worker *self, int channel) {
    return self->channels.interleaved ? sfu_channel_slot(&self->job->job->source.image, channel)
                                      : channel;
}

static void set_up_guide(worker *self) {
    const sfu_operation *operation = self->job->operation;
    static const uint32_t luma[3] = {54, 183, 19};
    self->guide = operation->channels == 1 ? SFU_GUIDE_COLOR : operation->quadrant.guide;
    int colours = operation->colours;
    if (self->guide == SFU_GUIDE_LUMA && colours < 3)
        self->guide = SFU_GUIDE_VALUE, colours = 1;
    bool is_luma = self->guide == SFU_GUIDE_LUMA;
    for (int c = 0; c < (is_luma ? 3 : colours); c++)
        self->guide_bytes |= (is_luma ? luma[c] : 255) << 8 * byte_of(self, c);
}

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
    bool by_colour = self->guide == SFU_GUIDE_COLOR;
    sfu_byte_sums plain = {.channels = operation->channels, paired, .has_slack = by_colour};
    self->scored = &self->pixels.sums;
    if (is_straight(self)) {
        self->pixels =
            take_layer(self, (sfu_byte_sums){.channels = operation->colours}, inputs, arena);
        self->premultiplied = take_layer(self, plain, inputs, arena);
        self->scored = &self->premultiplied.sums;
    } else {
        self->pixels = take_layer(self, plain, inputs, arena);
    }
    if (!by_colour) {
        sfu_byte_sums grey = {.channels = 1, paired, .has_slack = true};
        self->grey = take_layer(self, grey, inputs, arena);
        self->scored = &self->grey.sums;
    }
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *self = memory;
    const sfu_operation *operation = job->operation;
    const sfu_squares *squares = job->state;
    self->job = job;
    self->squares = squares;
    self->words = sfu_words_kernels_for(job->cpu->isa);
    self->kernels = sfu_byte_squares_kernels_for(job->cpu->isa);
    self->channels = (sfu_channels){0, operation->channels, sfu_job_is_packed(job->job)};
    self->alpha = operation->alpha ? byte_of(self, operation->colours) : NO_ALPHA;
    set_up_guide(self);

    bool paired = squares->x.side * squares->y.side <= SFU_PAIRED_AREA;
    int32_t inputs = sfu_square_inputs(&squares->x, largest.width);
    set_up_layers(self, paired, inputs, arena);

    size_t row = sfu_square_count(&squares->x, largest.width) * sizeof(uint32_t);
    self->low = sfu_ring_take(arena, squares->y.gap + 1, row);
    self->means = sfu_ring_take(arena, squares->y.gap + 1, row);
    if (!paired)
        self->high = sfu_ring_take(arena, squares->y.gap + 1, row);
    self->widths = sfu_arena_take(arena, row);
    self->chosen = sfu_arena_take(arena, row);
    self->zeros = sfu_arena_take(arena, inputs * sizeof(uint32_t));
    for (int c = 0; c < SFU_GROUP; c++)
        self->stored[c] = sfu_arena_take(arena, (size_t)inputs * (c ? 1 : SFU_GROUP));
}

/* ---- The sweep ---- */

static void read_words(const worker *self, sfu_span span, uint32_t *words) {
    const void *rows[SFU_GROUP];
    sfu_read_row(self->job, &self->job->job->source, span, self->channels, self->stored, rows);
    if (self->channels.interleaved)
        self->words->from_packed(rows[0], self->channels.count, words, span.width);
    else
        self->words->from_planar(rows, self->channels.count, words, span.width);
    if (self->job->operation->alpha == SFU_ALPHA_PREMULTIPLIED)
        self->words->clear_invisible(words, self->alpha, span.width);
}

static void write_words(const worker *self, sfu_span span, uint32_t *words) {
    if (self->job->operation->alpha == SFU_ALPHA_PREMULTIPLIED)
        self->words->clear_invisible(words, self->alpha, span.width);
    void *rows[SFU_GROUP];
    sfu_row_targets(self->job, span, self->channels, self->stored, rows);
    if (self->channels.interleaved)
        self->words->to_packed(words, self->channels.count, rows[0], span.width);
    else
        self->words->to_planar(words, self->channels.count, rows, span.width);
    sfu_write_row(self->job, span, self->channels, rows);
}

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
    read_words(self, (sfu_span){self->rect.x + axis->first, y, count}, words);
    if (is_straight(self)) {
        self->kernels->slide_weighted(&latest->sums, self->alpha, words,
                                      leaving_row(self, latest, y), count);
        latest = &self->premultiplied;
        uint32_t *premultiplied = sfu_ring_row(&latest->rows, y);
        self->words->premultiply(words, self->alpha, premultiplied, count);
        words = premultiplied;
    }
    self->kernels->slide(&latest->sums, words, leaving_row(self, latest, y), count);
    if (self->guide != SFU_GUIDE_COLOR) {
        uint32_t *grey = sfu_ring_row(&self->grey.rows, y);
        (self->guide == SFU_GUIDE_LUMA ? self->words->weigh : self->words->largest)(
            words, self->guide_bytes, grey, count);
        self->kernels->slide(&self->grey.sums, grey, leaving_row(self, &self->grey, y), count);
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

static void measure_any(const worker *self, const sfu_byte_squares *row, int32_t first,
                        int32_t end) {
    self->kernels->score(self->scored, row, first, end);
    if (!is_straight(self))
        self->kernels->mean(&self->pixels.sums, row, first, end);
}

static void measure(void *memory, int32_t y) {
    const worker *self = memory;
    const sfu_square_axis *axis = &self->squares->x;
    sfu_byte_squares row = squares_at(self, 0, y);
    int32_t count = sfu_square_count(axis, self->rect.width), area = axis->side * row.height;
    if (self->scored->paired && area >= 2) {
        /* From left to right, since each call may spoil a vector beyond its end. */
        sfu_range alike = sfu_unclipped_squares(axis, self->rect);
        measure_any(self, &row, 0, alike.first);
        self->kernels->measure_alike(self->scored, &row, area, alike.first, alike.end);
        if (self->scored != &self->pixels.sums && !is_straight(self))
            self->kernels->measure_alike(&self->pixels.sums, &row, area, alike.first, alike.end);
        measure_any(self, &row, alike.end, count);
    } else {
        measure_any(self, &row, 0, count);
    }
    if (is_straight(self))
        self->kernels->mean_weighted(&self->pixels.sums, &self->premultiplied.sums, self->alpha,
                                     &row, count);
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
    write_words(self, (sfu_span){self->rect.x, y, self->rect.width}, self->chosen);
}

static void run(void *memory, const sfu_tile *tile) {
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

sfu_status sfu_squares_run_bytes(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = sfu_squares_tile(job, TILE_WIDTH, 10),
                         .exact = true,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run};
    return sfu_run_tiles(job, &tiling, error);
}
