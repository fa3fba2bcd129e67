/* A wide Gaussian for 8-bit results, at a cost that does not grow with sigma: shrink with a
 * quadratic spline, blur with the variance that is left, and enlarge with the same spline.
 *
 * Coarse sample k of an axis lies under the blocks k, k + 1 and k + 2 of `factor` pixels, counted
 * from the image's corner. Only the first shrinking and the last enlarging, both down the columns,
 * see every row. The rest works on transposed batches of coarse rows, one in each lane. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/convolve/bytes.h"
#include "cpu/convolve/resample_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* Sigma in coarse samples, at least. No 8-bit image is then off by more than half a level, or by a
 * tenth with the finer grid, which serves where a later step magnifies the error. */
#define COARSE_SIGMA 2.5
#define FINE_SIGMA 4.0

enum { ORDER = SFU_SPLINE_ORDER, MAX_LANES = SFU_MAX_VECTOR_BYTES / 4 };

/* A batch of coarse rows, and those that its last blocks reach. */
enum { RING_ROWS = MAX_LANES + ORDER - 1 };

/* The factor is rounded down, so sigma stays below twice its least. */
enum { MAX_BLUR_TAPS = 2 * 4 * 2 * (int)FINE_SIGMA + 1 };

typedef struct axis {
    int32_t factor, radius;
    float blur[MAX_BLUR_TAPS];
    float *spline;             /* ORDER * factor weights */
    float (*shrinking)[ORDER]; /* of each pixel of block k in coarse samples k, k - 1 and k - 2 */
    float (*enlarging)[ORDER]; /* of coarse samples k - 2, k - 1 and k in each pixel of block k */
} axis;

typedef struct axes {
    axis across, down;
    float tables[];
} axes;

static int32_t factor_of(const sfu_operation *operation, double sigma, int32_t length) {
    /* The kernel is folded to the image, so on a short axis it is small enough as it is. */
    if (2 * length + 1 <= MAX_BLUR_TAPS)
        return 1;
    bool magnified = operation->format.linear || operation->pointwise.unsharp ||
                     (operation->format.border == SFU_BORDER_RENORMALIZE && length < 4 * sigma);
    return SFU_MAX((int32_t)(sigma / (magnified ? FINE_SIGMA : COARSE_SIGMA)), 1);
}

static sfu_size factors_of(const sfu_operation *operation) {
    return (sfu_size){
        factor_of(operation, operation->window.sum.sigma_x, operation->format.size.width),
        factor_of(operation, operation->window.sum.sigma_y, operation->format.size.height)};
}

/* The ways that three whole numbers below `factor` add up to `sum`, by inclusion and exclusion. */
static double spline_weight(int32_t sum, int32_t factor) {
    static const int signs[ORDER] = {1, -3, 3};
    double ways = 0;
    for (int32_t j = 0, rest = sum; j < ORDER && rest >= 0; j++, rest -= factor)
        ways += signs[j] * (rest + 1.0) * (rest + 2.0) / 2;
    return ways / ((double)factor * factor * factor);
}

/* Returns the end of the tables that it used. */
static float *build_axis(axis *along, double sigma, const double *weights, int32_t radius,
                         int32_t factor, float *tables) {
    double blur[MAX_BLUR_TAPS];
    if (factor > 1) {
        /* Each of the two splines is three boxes, of variance (factor^2 - 1) / 12. */
        double left = sqrt(sigma * sigma - ((double)factor * factor - 1) / 2) / factor;
        sfu_gaussian_weights(left, blur);
        weights = blur;
        radius = sfu_gaussian_radius(left);
    }
    *along = (axis){.factor = factor,
                    .radius = radius,
                    .spline = tables,
                    .shrinking = (float(*)[ORDER])tables + factor,
                    .enlarging = (float(*)[ORDER])tables + 2 * factor};
    for (int32_t i = 0; i <= 2 * radius; i++)
        along->blur[i] = (float)weights[i];
    for (int32_t i = 0; i < ORDER * factor; i++) {
        double weight = spline_weight(i, factor);
        along->spline[i] = along->shrinking[i % factor][i / factor] = (float)weight;
        along->enlarging[i % factor][ORDER - 1 - i / factor] = (float)(weight * factor);
    }
    return tables + 3 * ORDER * factor;
}

/* The coarse samples that a stretch of output needs. */
typedef struct coverage {
    int32_t first_block, blocks; /* that the output lies in */
    int32_t first, count;        /* before the blur */
} coverage;

static coverage cover(const axis *along, int32_t start, int32_t length) {
    int32_t first = (int32_t)sfu_floor_div(start, along->factor);
    int32_t blocks = (int32_t)sfu_floor_div(start + length - 1, along->factor) - first + 1;
    int32_t before = ORDER - 1 + along->radius;
    return (coverage){first, blocks, first - before, before + blocks + along->radius};
}

typedef struct plane_rows {
    void *input[SFU_SHRINK_ROWS];
    float *ring[RING_ROWS]; /* coarse rows of full width, by their number modulo RING_ROWS */
    float *coarse;          /* the whole shrunken tile, column by column */
} plane_rows;

typedef struct resampler {
    const sfu_resample_kernels *kernels;
    const axes *axes;
    size_t lanes, pitch; /* floats in a vector, and in a column of `coarse` */
    sfu_planes planes;
    sfu_byte_writer writer;
    coverage across, down;
    float *columns, *blurred; /* one vector for each sample of a row */
    plane_rows rows[SFU_MAX_PLANES];
} resampler;

static void enlarge_down(void *user, int plane, sfu_span part, bool bytes, void *to) {
    const resampler *own = user;
    const axis *down = &own->axes->down;
    int32_t y = part.y - own->down.first_block * down->factor;
    int32_t x = part.x - own->across.first_block * own->axes->across.factor;
    const float *coarse[ORDER];
    for (int j = 0; j < ORDER; j++)
        coarse[j] =
            own->rows[plane].ring[(y / down->factor + j) % RING_ROWS] + x * own->planes.step;
    sfu_prefetch prefetch = {0};
    sfu_prefetch_add(&prefetch, &own->planes.pixels.job->job->destination, part.x, part.y + 1,
                     own->planes.colours, plane);
    own->kernels->enlarge[bytes](to, coarse, down->enlarging[y % down->factor],
                                 sfu_row_samples(part, own->planes.colours), &prefetch);
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    resampler *own = worker;
    own->kernels = sfu_resample_kernels_for(job->cpu->isa);
    own->axes = job->state;
    own->lanes = (size_t)sfu_isa_vector_bytes(job->cpu->isa) / sizeof(float);

    /* A tile touches the most blocks when it starts at the end of one. */
    int32_t columns = cover(&own->axes->across, -1, largest.width).count;
    int32_t rows = cover(&own->axes->down, -1, largest.height).count;
    int32_t padded = (columns + ORDER - 1) * own->axes->across.factor;
    sfu_planes_set_up(&own->planes, job, false, true, padded, arena);
    own->writer = (sfu_byte_writer){.planes = &own->planes, .make = enlarge_down, .user = own};
    sfu_byte_writer_set_up(&own->writer, largest.width, arena);

    size_t pixel_bytes = (size_t)own->planes.step * sizeof(float);
    own->pitch = sfu_row_pitch((size_t)(rows + MAX_LANES) * sizeof(float)) / sizeof(float);
    own->columns = sfu_arena_take(arena, (size_t)padded * pixel_bytes * own->lanes);
    own->blurred = sfu_arena_take(arena, (size_t)columns * pixel_bytes * own->lanes);
    for (int p = 0; p < own->planes.count; p++) {
        for (int i = 0; i < SFU_SHRINK_ROWS; i++)
            own->rows[p].input[i] = sfu_arena_take_row(arena, (size_t)padded * pixel_bytes);
        for (int i = 0; i < RING_ROWS; i++)
            own->rows[p].ring[i] = sfu_arena_take_row(arena, (size_t)padded * pixel_bytes);
        own->rows[p].coarse = sfu_arena_take(arena, (size_t)columns * pixel_bytes * own->pitch);
    }
}

static void list_batch(const plane_rows *rows, int32_t first, float *batch[MAX_LANES]) {
    for (int32_t i = 0; i < MAX_LANES; i++)
        batch[i] = rows->ring[(first + i) % RING_ROWS];
}

/* Adds a few rows of a block, from its row `first` on, to the three coarse rows above them. */
static void shrink_down(const resampler *own, sfu_span span, int32_t block, int32_t first) {
    static const float no_weights[ORDER];
    const sfu_cpu_job *job = own->planes.pixels.job;
    const axis *down = &own->axes->down;
    bool bytes = sfu_planes_are_plain(job->operation) && !job->operation->format.linear;
    const void *rows[SFU_SHRINK_ROWS][SFU_MAX_PLANES];
    const float *weights[SFU_SHRINK_ROWS];
    int count = SFU_MIN(down->factor - first, SFU_SHRINK_ROWS);
    for (int i = 0; i < SFU_SHRINK_ROWS; i++) {
        void *buffers[SFU_MAX_PLANES];
        for (int p = 0; p < own->planes.count; p++)
            rows[i][p] = buffers[p] = own->rows[p].input[i];
        weights[i] = i < count ? down->shrinking[first + i] : no_weights;
        sfu_span row = {span.x, span.y + i, span.width};
        if (i < count && bytes)
            sfu_read_row(job, &job->job->source, row, own->planes.colours, buffers, rows[i]);
        else if (i < count)
            sfu_planes_read(&own->planes, row, buffers);
    }
    int32_t margin = span.x - own->across.first * own->axes->across.factor;
    for (int p = 0; p < own->planes.count; p++) {
        float *coarse[ORDER];
        for (int32_t j = 0; j < ORDER; j++)
            coarse[j] =
                own->rows[p].ring[(block - j + RING_ROWS) % RING_ROWS] + margin * own->planes.step;
        sfu_prefetch prefetch = {0};
        for (int i = 0; i < SFU_SHRINK_ROWS; i++)
            sfu_prefetch_add(&prefetch, &job->job->source, span.x, span.y + count + i,
                             own->planes.colours, p);
        const void *own_rows[] = {rows[0][p], rows[1][p], rows[2][p], rows[3][p]};
        own->kernels->shrink[bytes](coarse, first == 0, own_rows, weights,
                                    sfu_row_samples(span, own->planes.colours), &prefetch);
    }
}

static void shrink_across(const resampler *own, const plane_rows *rows, int32_t first,
                          int32_t width) {
    const axis *across = &own->axes->across;
    size_t step = (size_t)own->planes.step, pixel = step * own->lanes;
    float *batch[MAX_LANES];
    list_batch(rows, first, batch);
    own->kernels->to_columns(own->columns, batch, (size_t)width * step);
    for (size_t c = 0; c < step; c++)
        own->kernels->sum_vectors(
            &(sfu_vector_sums){rows->coarse + c * own->pitch + first, own->columns + c * own->lanes,
                               step * own->pitch, (size_t)across->factor * pixel, pixel,
                               (size_t)own->across.count, across->spline, ORDER * across->factor});
}

/* A border of zeros is not read: a coarse row of `width` pixels only holds those in [first, end).
 */
static void clear_margins(const resampler *own, int32_t row, int32_t first, int32_t end,
                          int32_t width) {
    size_t step = (size_t)own->planes.step;
    for (int p = 0; p < own->planes.count; p++) {
        float *samples = own->rows[p].ring[row % RING_ROWS];
        memset(samples, 0, (size_t)first * step * sizeof(float));
        memset(samples + (size_t)end * step, 0, (size_t)(width - end) * step * sizeof(float));
    }
}

static bool shrink_tile(const resampler *own, const sfu_tile *tile) {
    const sfu_cpu_job *job = own->planes.pixels.job;
    int32_t factor = own->axes->down.factor, lanes = (int32_t)own->lanes;
    int32_t left = own->across.first * own->axes->across.factor;
    int32_t width = (own->across.count + ORDER - 1) * own->axes->across.factor;
    sfu_span span = {left, 0, width};
    if (sfu_source_column(&job->operation->format, &job->job->source, -1) == SFU_OUTSIDE) {
        span.x = SFU_MAX(left, 0);
        span.width = SFU_MIN(left + width, job->operation->format.size.width) - span.x;
    }
    for (int32_t block = 0; block < own->down.count + ORDER - 1; block++) {
        if (sfu_tile_is_cancelled(tile, block, (int64_t)span.width * factor))
            return false;
        int32_t top = (own->down.first + block) * factor;
        bool is_blank =
            sfu_source_row(&job->operation->format, &job->job->source, top) == SFU_OUTSIDE;
        for (int32_t row = 0; row < (is_blank ? 1 : factor); row += SFU_SHRINK_ROWS) {
            span.y = top + row;
            shrink_down(own, span, block, row);
        }
        int32_t complete = block - (ORDER - 1);
        if (complete >= 0)
            clear_margins(own, complete, span.x - left, span.x - left + span.width, width);
        if (complete >= 0 && (complete % lanes == lanes - 1 || complete == own->down.count - 1))
            for (int p = 0; p < own->planes.count; p++)
                shrink_across(own, &own->rows[p], complete / lanes * lanes, width);
    }
    return true;
}

/* Blurs a batch of coarse rows both ways, and puts them in the ring at full width. */
static void enlarge_across(const resampler *own, const plane_rows *rows, int32_t first) {
    const axis *across = &own->axes->across, *down = &own->axes->down;
    size_t step = (size_t)own->planes.step, lanes = own->lanes, pixel = step * lanes;
    size_t blocks = (size_t)own->across.blocks, factor = (size_t)across->factor;
    own->kernels->sum_vectors(&(sfu_vector_sums){own->columns, rows->coarse + first, lanes,
                                                 own->pitch, 1, (size_t)own->across.count * step,
                                                 down->blur, 2 * down->radius + 1});
    own->kernels->sum_vectors(&(sfu_vector_sums){own->blurred, own->columns, lanes, lanes, pixel,
                                                 (blocks + ORDER - 1) * step, across->blur,
                                                 2 * across->radius + 1});

    /* A few blocks at a time, so that their pixels stay in the cache until all are filled in. */
    size_t together = 16;
    for (size_t done = 0; done < blocks; done += together) {
        size_t count = SFU_MIN(together, blocks - done);
        for (size_t i = 0; i < factor * step; i++)
            own->kernels->sum_vectors(&(sfu_vector_sums){
                own->columns + i * lanes, own->blurred + done * pixel + i % step * lanes,
                factor * pixel, pixel, pixel, count, across->enlarging[i / step], ORDER});
        float *batch[MAX_LANES];
        list_batch(rows, first, batch);
        for (int i = 0; i < MAX_LANES; i++)
            batch[i] += done * factor * step;
        own->kernels->to_rows(batch, own->columns, count * factor * step);
    }
}

static void resample_tile(void *worker, const sfu_tile *tile) {
    resampler *own = worker;
    sfu_rect rect = tile->rect;
    sfu_planes_select(&own->planes, tile->part);
    own->across = cover(&own->axes->across, rect.x, rect.width);
    own->down = cover(&own->axes->down, rect.y, rect.height);
    if (!shrink_tile(own, tile))
        return;
    int32_t factor = own->axes->down.factor, ready = 0;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        if (sfu_tile_is_cancelled(tile, y, rect.width))
            return;
        int32_t block = (y - own->down.first_block * factor) / factor;
        for (; ready < block + ORDER; ready += (int32_t)own->lanes)
            for (int p = 0; p < own->planes.count; p++)
                enlarge_across(own, &own->rows[p], ready);
        sfu_write_bytes(&own->writer, (sfu_span){rect.x, y, rect.width});
    }
}

static const char *why_unsupported(const sfu_operation *operation) {
    return operation->window.sum.is_gaussian && operation->format.out_type == SFU_U8
               ? NULL
               : "resampling is for Gaussians with 8-bit results";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    sfu_size factors = factors_of(operation);
    sfu_halo halo = operation->window.halo;
    double across = factors.width > 1 ? 5 * operation->window.sum.sigma_x : halo.left;
    double down = factors.height > 1 ? 5 * operation->window.sum.sigma_y : halo.top;
    double taps = 1.6 * (across / factors.width + down / factors.height);
    double per_row = 18 + 1.5 * taps / factors.width;
    double margins = (1 + 2 * across / operation->format.size.width) *
                     (1 + 2 * down / operation->format.size.height);
    return (4 + 4 * margins + per_row / factors.height) * 4 / sfu_isa_vector_bytes(isa);
}

static sfu_halo halo_of(const axes *own, const sfu_operation *operation, sfu_size factors) {
    /* With a factor of 1 the spline is a single weight, and reaches nowhere. */
    int32_t across = own->across.radius * factors.width + ORDER * (factors.width - 1);
    int32_t down = own->down.radius * factors.height + ORDER * (factors.height - 1);
    return sfu_halo_union((sfu_halo){across, down, across, down}, operation->window.halo);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    sfu_size factors = factors_of(operation);
    axes *own =
        malloc(sizeof *own + (size_t)(factors.width + factors.height) * 3 * ORDER * sizeof(float));
    if (!own)
        return SFU_NO_MEMORY(error);
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    float *tables = build_axis(&own->across, operation->window.sum.sigma_x, kernel->row,
                               kernel->anchor.x, factors.width, own->tables);
    build_axis(&own->down, operation->window.sum.sigma_y, kernel->column, kernel->anchor.y,
               factors.height, tables);

    prepared->state = own;
    prepared->halo = halo_of(own, operation, factors);
    prepared->grain = factors;
    snprintf(prepared->method, sizeof prepared->method, "resample, by %dx%d", factors.width,
             factors.height);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_halo halo = halo_of(job->state, job->operation, factors_of(job->operation));
    sfu_size wanted = {SFU_MAX(24 * halo.left, 1024), SFU_MAX(24 * halo.top, 512)};
    sfu_tiling tiling = {.worker_size = sizeof(resampler), .set_up = set_up, .run = resample_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(halo.top, 32), error);
}

const sfu_cpu_method sfu_method_resample = {
    .name = "resample",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_RESAMPLE,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
