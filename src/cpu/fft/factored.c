/* A kernel of rank one in two stages of overlap-save: its row, then its column. Tiles are then long
 * and thin, so they stay in the cache, and the cost hardly grows with the kernel. The output is
 * made block by block, so that the store between the stages follows the kernel and not the image.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/fft/overlap_save.h"
#include "cpu/fft/transform.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

enum { ACROSS, DOWN, STAGES };

typedef struct scheme {
    sfu_fft_precision precision;
    sfu_size block;
    int32_t store_rows;
    sfu_fft_layout layouts[STAGES];
} scheme;

typedef struct factored {
    scheme scheme;
    sfu_operation operations[STAGES];
    sfu_fft_stage *stages[STAGES];
} factored;

/* The operation with a kernel of one factor's shape, which has no weights yet. */
static sfu_operation one_axis(const sfu_operation *operation, int stage) {
    const sfu_kernel *whole = &operation->window.sum.kernels[0];
    sfu_operation part = *operation;
    part.window.sum.kernels[0] = stage == ACROSS
                                     ? (sfu_kernel){whole->width, 1, .anchor.x = whole->anchor.x}
                                     : (sfu_kernel){1, whole->height, .anchor.y = whole->anchor.y};
    return part;
}

/* Whether each row of the bordered image is one of the source's, or all zeros in every plane. The
 * zeros of the zero border count as valid samples. */
static bool rows_repeat(const sfu_operation *operation) {
    return operation->format.border != SFU_BORDER_ZERO || !operation->format.skip_nan;
}

static int32_t rows_to_store(const sfu_operation *operation, int32_t height, int32_t taps) {
    /* With wrap, the source may hold its own margin. */
    bool is_bounded = rows_repeat(operation) && operation->format.border != SFU_BORDER_WRAP;
    return is_bounded ? SFU_MIN(height + taps - 1, operation->format.size.height)
                      : height + taps - 1;
}

static size_t store_bytes(const sfu_operation *operation, const scheme *how) {
    return (size_t)how->block.width * how->store_rows * sfu_planes_count(operation) *
           sfu_fft_real_size(how->precision.is_double);
}

static int32_t even_part(int32_t length, int32_t most) {
    return (int32_t)sfu_ceil_div(length, sfu_ceil_div(length, most));
}

static scheme make_scheme(const sfu_operation *operation, sfu_isa isa) {
    sfu_folds folds = sfu_fold_kernel(operation);
    scheme how = {.precision = sfu_fft_precision_for(operation, STAGES)};
    sfu_size most = {SFU_MAX(1024, 5 * folds.x.count), SFU_MAX(1024, 8 * folds.y.count)};
    do {
        how.block = (sfu_size){even_part(operation->format.size.width, most.width),
                               even_part(operation->format.size.height, most.height)};
        how.store_rows = rows_to_store(operation, how.block.height, folds.y.count);
        /* A lower block needs hardly fewer rows once it is lower than the kernel. */
        if (how.block.height > 2 * folds.y.count)
            most.height = how.block.height * 3 / 4;
        else
            most.width = SFU_MAX(how.block.width * 3 / 4, 1);
    } while (store_bytes(operation, &how) > SFU_FFT_MAX_STORE);

    for (int stage = 0; stage < STAGES; stage++) {
        sfu_operation part = one_axis(operation, stage);
        sfu_size size = {how.block.width, stage == ACROSS ? how.store_rows : how.block.height};
        how.layouts[stage] = sfu_fft_lay_out(&part, size, how.precision.is_double, isa);
    }
    return how;
}

static const char *why_unsupported(const sfu_operation *operation) {
    return operation->window.sum.kernel_count == 1 && operation->window.sum.kernels[0].row
               ? NULL
               : "the kernel is not one row times one column";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    enum { STORE_CYCLES = 3 };
    scheme how = make_scheme(operation, isa);
    return (how.layouts[ACROSS].cost + STORE_CYCLES) * how.store_rows / how.block.height +
           how.layouts[DOWN].cost;
}

static void release(void *state) {
    factored *own = state;
    for (int stage = 0; stage < STAGES; stage++) {
        sfu_kernel_free(&own->operations[stage].window.sum.kernels[0]);
        free(own->stages[stage]);
    }
    free(own);
}

static sfu_status prepare_stage(factored *own, const sfu_operation *operation, int stage,
                                sfu_isa isa, sfu_error *error) {
    const sfu_kernel *whole = &operation->window.sum.kernels[0];
    sfu_operation *part = &own->operations[stage];
    *part = one_axis(operation, stage);
    sfu_kernel *kernel = &part->window.sum.kernels[0];
    size_t bytes = (size_t)kernel->width * kernel->height * sizeof(double);
    kernel->weights = malloc(bytes);
    if (!kernel->weights)
        return SFU_NO_MEMORY(error);
    memcpy(kernel->weights, stage == ACROSS ? whole->row : whole->column, bytes);
    SFU_TRY(sfu_kernel_finish(kernel, operation->format.border, error));
    own->stages[stage] =
        sfu_fft_stage_create(part, own->scheme.layouts[stage], own->scheme.precision, isa);
    return own->stages[stage] ? SFU_OK : SFU_NO_MEMORY(error);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    factored *own = calloc(1, sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    own->scheme = make_scheme(operation, cpu->isa);
    for (int stage = 0; stage < STAGES; stage++) {
        sfu_status status = prepare_stage(own, operation, stage, cpu->isa, error);
        if (status != SFU_OK) {
            release(own);
            return status;
        }
    }
    const sfu_fft_layout *across = &own->scheme.layouts[ACROSS], *down = &own->scheme.layouts[DOWN];
    bool is_split = sfu_fft_piece_count(across) * sfu_fft_piece_count(down) > 1;
    prepared->state = own;
    prepared->grain = own->scheme.block;
    snprintf(prepared->method, sizeof prepared->method,
             "fft, separable, %dx%d and %dx%d tiles%s, %s", across->tile.width, across->tile.height,
             down->tile.width, down->tile.height, is_split ? ", kernel in pieces" : "",
             own->scheme.precision.is_double ? "f64" : "f32");
    return SFU_OK;
}

/* Places the store over the rows that a block needs: the source's own, if those are fewer. */
static void place_store(const sfu_cpu_job *job, sfu_fold fold, sfu_rect block,
                        sfu_fft_store *store) {
    store->rect =
        (sfu_rect){block.x, block.y + fold.first, block.width, block.height + fold.count - 1};
    int32_t top = INT32_MAX, bottom = INT32_MIN;
    for (int32_t y = store->rect.y; y < store->rect.y + store->rect.height; y++) {
        int32_t row = sfu_source_row(&job->operation->format, &job->job->source, y);
        if (row != SFU_OUTSIDE) {
            top = SFU_MIN(top, row);
            bottom = SFU_MAX(bottom, row + 1);
        }
    }
    store->is_bordered = !rows_repeat(job->operation) || bottom - top >= store->rect.height;
    if (!store->is_bordered)
        store->rect = (sfu_rect){block.x, top, block.width, bottom - top};
}

/* `reporter` spans one stage, and is moved on past both. */
static sfu_status run_block(const sfu_cpu_job *job, sfu_rect block, sfu_fft_store *store,
                            sfu_reporter *reporter, sfu_error *error) {
    const factored *own = job->state;
    place_store(job, own->scheme.layouts[DOWN].folds.y, block, store);
    sfu_fft_sweep across = {job, own->stages[ACROSS], .to = store};
    SFU_TRY(sfu_fft_stage_run(&across, store->rect, *reporter, error));
    reporter->start += reporter->span;
    sfu_fft_sweep down = {job, own->stages[DOWN], .from = store};
    SFU_TRY(sfu_fft_stage_run(&down, block, *reporter, error));
    reporter->start += reporter->span;
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const scheme *how = &((const factored *)job->state)->scheme;
    sfu_fft_store store = {.reals = malloc(store_bytes(job->operation, how) + SFU_SLACK)};
    if (!store.reals)
        return SFU_NO_MEMORY(error);
    sfu_rect whole = sfu_view_rect(&job->job->destination);
    int64_t columns = sfu_ceil_div(whole.width, how->block.width);
    int64_t parts = sfu_planes_parts(job->operation);
    int64_t tasks = columns * sfu_ceil_div(whole.height, how->block.height) * parts;
    sfu_reporter reporter = job->job->reporter;
    reporter.span /= (double)(tasks * STAGES);

    sfu_status status = SFU_OK;
    for (int64_t task = 0; task < tasks && status == SFU_OK; task++) {
        sfu_rect block = {whole.x + (int32_t)(task / parts % columns) * how->block.width,
                          whole.y + (int32_t)(task / parts / columns) * how->block.height,
                          how->block.width, how->block.height};
        store.part = (int)(task % parts);
        status = run_block(job, sfu_rect_intersect(block, whole), &store, &reporter, error);
    }
    free(store.reals);
    return status;
}

const sfu_cpu_method sfu_method_factored_fft = {
    .name = "factored_fft",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_FFT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .release = release,
    .run = run,
};
