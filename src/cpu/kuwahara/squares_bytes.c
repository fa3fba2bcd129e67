/* Kuwahara's squares (see squares.h) by running sums, for pixels of up to four bytes.
 *
 * A column's sum gains the row that enters and loses the row that leaves, and a square's sum is the
 * difference of two prefix sums along the row, as in a summed-area table (Crow 1984). The choice
 * and the means are exact, except that colours weighted by straight alpha are within one level. */
#include <string.h>

#include "cpu/kuwahara/squares.h"
#include "cpu/kuwahara/squares_bytes_simd.h"
#include "cpu/kuwahara/squares_words.h"

/* The sums of one kind of word, with the rows that they cover and the row that leaves them. */
typedef struct box_filter {
    sfu_ring rows;
    sfu_byte_sums sums;
} box_filter;

/* The planes of the ring of squares: see sfu_byte_squares. */
enum { MEANS, LOW, HIGH, PLANES };

struct worker {
    const sfu_cpu_job *job;
    const sfu_squares *squares;
    const sfu_byte_squares_kernels *kernels;
    sfu_word_rows rows;
    bool has_straight_alpha;

    /* Scores come from the last of these that is in use, and means from the first. */
    box_filter pixels;        /* with straight alpha, it sums each colour times alpha */
    box_filter premultiplied; /* only with straight alpha */
    box_filter grey;          /* only for the guides value and luma */

    sfu_ring measured; /* rows of squares, from the pixels' upper ones to their lower ones */
    float *widths;
    uint32_t *zeros, *chosen;

    sfu_rect rect;
};

/* ---- Setting up ---- */

static size_t sums_bytes(const sfu_byte_sums *sums) {
    return (size_t)(sums->channels + 1) * sums->stride * sizeof(uint32_t);
}

static void set_up_box(box_filter *box, sfu_byte_sums sums, const sfu_squares *squares,
                       int32_t inputs, sfu_arena *arena) {
    /* Whole vectors are written, and must leave the 0 before the next plane's prefix sums. */
    enum { PADDING = 2 * SFU_MAX_VECTOR_BYTES / sizeof(uint32_t) };
    sums.side = squares->x.side;
    sums.stride = (int32_t)sfu_round_up(inputs + PADDING, PADDING);
    sums.columns = sfu_arena_take(arena, sums_bytes(&sums));
    sums.prefixes = sfu_arena_take(arena, sums_bytes(&sums));
    box->sums = sums;
    sfu_ring_set_up(&box->rows, 1, squares->y.side + 1, inputs * sizeof(uint32_t), arena);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = &job->operation->format;
    const sfu_squares *squares = job->state;
    worker->job = job;
    worker->squares = squares;
    worker->kernels = sfu_byte_squares_kernels_for(job->cpu->isa);
    worker->has_straight_alpha = format->alpha == SFU_ALPHA_STRAIGHT;
    int32_t inputs = sfu_square_inputs(&squares->x, largest.width);
    sfu_word_rows_set_up(&worker->rows, job, inputs, arena);

    bool paired = squares->x.side * squares->y.side <= SFU_PAIRED_AREA;
    bool by_colour = worker->rows.guide == SFU_GUIDE_COLOR, straight = worker->has_straight_alpha;
    sfu_byte_sums plain = {format->channels, paired, by_colour, .has_means = !straight};
    sfu_byte_sums weighted = {.channels = format->colours};
    set_up_box(&worker->pixels, straight ? weighted : plain, squares, inputs, arena);
    if (straight)
        set_up_box(&worker->premultiplied, plain, squares, inputs, arena);
    if (!by_colour)
        set_up_box(&worker->grey, (sfu_byte_sums){1, paired, .has_scores = true}, squares, inputs,
                   arena);

    size_t row = sfu_square_count(&squares->x, largest.width) * sizeof(uint32_t);
    sfu_ring_set_up(&worker->measured, paired ? HIGH : PLANES, squares->y.gap + 1, row, arena);
    worker->widths = sfu_arena_take(arena, row);
    worker->chosen = sfu_arena_take(arena, row);
    worker->zeros = sfu_arena_take(arena, inputs * sizeof(uint32_t));
}

/* ---- The sweep ---- */

static const uint32_t *leaving_row(const struct worker *worker, const box_filter *box, int32_t y) {
    int32_t leaving = y - worker->squares->y.side, top = worker->rect.y + worker->squares->y.first;
    return leaving < top ? worker->zeros : sfu_ring_row(&box->rows, 0, leaving);
}

static void enter(const struct worker *worker, const sfu_sweep *sweep) {
    const sfu_word_rows *rows = &worker->rows;
    int32_t y = sweep->input.y, count = sweep->input.width;
    const box_filter *box = &worker->pixels;
    uint32_t *words = sfu_ring_row(&box->rows, 0, y);
    sfu_read_words(rows, sweep->input, words);
    if (worker->has_straight_alpha) {
        worker->kernels->slide_weighted(&box->sums, rows->alpha, words, leaving_row(worker, box, y),
                                        count);
        box = &worker->premultiplied;
        uint32_t *premultiplied = sfu_ring_row(&box->rows, 0, y);
        rows->kernels->premultiply(words, rows->alpha, premultiplied, count);
        words = premultiplied;
    }
    sfu_prefetch prefetch = sfu_sweep_prefetch(sweep, (sfu_channels){.count = 1}, 0, 1, 1);
    worker->kernels->slide(&box->sums, words, leaving_row(worker, box, y), count, &prefetch);
    if (rows->guide != SFU_GUIDE_COLOR) {
        box = &worker->grey;
        uint32_t *grey = sfu_ring_row(&box->rows, 0, y);
        sfu_guide_words(rows, words, false, grey, count);
        worker->kernels->slide(&box->sums, grey, leaving_row(worker, box, y), count, NULL);
    }
}

/* The tile's squares that start in row y, without the first `skipped` of them. */
static sfu_byte_squares squares_at(const struct worker *worker, int32_t skipped, int32_t y) {
    const sfu_ring *ring = &worker->measured;
    bool paired = worker->squares->x.side * worker->squares->y.side <= SFU_PAIRED_AREA;
    return (sfu_byte_squares){(int32_t *)sfu_ring_row(ring, LOW, y) + skipped,
                              paired ? NULL : (int32_t *)sfu_ring_row(ring, HIGH, y) + skipped,
                              (uint32_t *)sfu_ring_row(ring, MEANS, y) + skipped,
                              worker->widths + skipped, sfu_square_extent(&worker->squares->y, y)};
}

static void measure(const struct worker *worker, int32_t y) {
    const sfu_square_axis *axis = &worker->squares->x;
    sfu_byte_squares row = squares_at(worker, 0, y);
    int32_t area = axis->side * row.height, count = sfu_square_count(axis, worker->rect.width);
    sfu_range uniform = sfu_unclipped_squares(axis, worker->rect);
    const box_filter *boxes[] = {&worker->pixels, &worker->premultiplied, &worker->grey};
    for (size_t i = 0; i < SFU_COUNT(boxes); i++) {
        const sfu_byte_sums *sums = &boxes[i]->sums;
        if (!sums->has_scores && !sums->has_means)
            continue;
        /* From left to right, since each call may overwrite a vector beyond its end. */
        worker->kernels->measure(sums, &row, 0, 0, uniform.first);
        worker->kernels->measure(sums, &row, area, uniform.first, uniform.end);
        worker->kernels->measure(sums, &row, 0, uniform.end, count);
    }
    if (worker->has_straight_alpha)
        worker->kernels->mean_weighted(&worker->pixels.sums, &worker->premultiplied.sums,
                                       worker->rows.alpha, &row, count);
}

static void choose(const struct worker *worker, sfu_span output) {
    const sfu_square_axis *axis = &worker->squares->x;
    sfu_byte_squares four[4];
    for (int i = 0; i < 4; i++) {
        sfu_point corner = sfu_square_corner(worker->squares, i);
        four[i] = squares_at(worker, corner.x - axis->first, output.y + corner.y);
    }
    sfu_range uniform = {0, 0};
    if (four[0].height == four[3].height)
        uniform = sfu_unclipped_pixels(axis, worker->rect);
    worker->kernels->choose(four, false, worker->chosen, 0, uniform.first);
    worker->kernels->choose(four, true, worker->chosen, uniform.first, uniform.end);
    worker->kernels->choose(four, false, worker->chosen, uniform.end, output.width);
    sfu_write_words(&worker->rows, output, worker->chosen);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_square_axis *across = &worker->squares->x, *down = &worker->squares->y;
    worker->rect = tile->rect;
    for (int32_t i = 0; i < sfu_square_count(across, tile->rect.width); i++)
        worker->widths[i] = (float)sfu_square_extent(across, tile->rect.x + across->first + i);
    const box_filter *boxes[] = {&worker->pixels, &worker->premultiplied, &worker->grey};
    for (size_t i = 0; i < SFU_COUNT(boxes); i++)
        if (boxes[i]->sums.columns)
            memset(boxes[i]->sums.columns, 0, sums_bytes(&boxes[i]->sums));

    sfu_sweep sweep = sfu_squares_sweep(worker->job, tile);
    while (sfu_sweep_next(&sweep)) {
        enter(worker, &sweep);
        if (sweep.output.y >= tile->rect.y - down->gap)
            measure(worker, sweep.output.y + down->second);
        if (sweep.is_primed)
            choose(worker, sweep.output);
    }
}

const sfu_squares_tiling sfu_squares_bytes = {
    .workers = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile},
    .width = 2048,
    .sides = 20};

static const char *why_unsupported(const sfu_operation *operation) {
    return operation->format.channels > 4 ? "it takes up to four channels" : NULL;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return sfu_squares_run(job, &sfu_squares_bytes, error);
}

const sfu_cpu_method sfu_method_squares_bytes = {
    .name = "squares_bytes",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA,
    .why_unsupported = why_unsupported,
    .prepare = sfu_squares_prepare,
    .run = run,
};
