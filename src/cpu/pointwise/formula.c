/* The pointwise formulas of ops/window.h. Each result is rounded once. */
#include <stdio.h>
#include <string.h>

#include "cpu/method.h"
#include "cpu/pointwise/formula_simd.h"
#include "cpu/pointwise/highlights_simd.h"
#include "cpu/tile/pixels.h"

struct worker {
    const sfu_formula_kernels *kernels;
    const sfu_highlights_kernels *highlights;
    sfu_pixels pixels;
    bool is_plain, interleaved; /* whether stored samples are subtracted, and as whole pixels */
    void *source[SFU_GROUP + 1], *input[SFU_GROUP + 1]; /* colours, then alpha */
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_format *format = &job->operation->format;
    const sfu_view *input = &job->job->inputs[0];
    worker->kernels = sfu_formula_kernels_for(job->cpu->isa);
    worker->is_plain = sfu_is_difference(&job->operation->window.formula) &&
                       input->image.type == (int32_t)format->type &&
                       worker->kernels->subtract[format->type] &&
                       sfu_operation_features(job->operation) == 0;
    worker->interleaved =
        worker->is_plain && sfu_job_is_packed(job->job) &&
        sfu_job_is_packed(&(sfu_job){.source = *input, .destination = job->job->destination});

    size_t capacity = (size_t)largest.width * (size_t)(worker->interleaved ? format->channels : 1);
    bool is_double = format->type == SFU_F64 || format->out_type == SFU_F64;
    worker->highlights = sfu_highlights_kernels_for(job->cpu->isa, is_double);
    sfu_pixels_set_up(&worker->pixels, job, is_double, capacity, arena);
    sfu_arena_take_rows(arena, worker->source, SFU_GROUP + 1, capacity * worker->pixels.real_size);
    sfu_arena_take_rows(arena, worker->input, SFU_GROUP + 1, capacity * worker->pixels.real_size);
}

/* Subtracts rows of `type`, in the order that the formula names. */
static void subtract(const struct worker *worker, sfu_type type, void *to, const void *source,
                     const void *input, size_t count) {
    bool reverses = worker->pixels.job->operation->window.formula.kind == SFU_INPUT_MINUS_SOURCE;
    worker->kernels->subtract[type](to, reverses ? input : source, reverses ? source : input,
                                    count);
}

static void subtract_stored(const struct worker *worker, sfu_span span, sfu_channels channels) {
    const sfu_cpu_job *job = worker->pixels.job;
    const void *source[SFU_GROUP], *input[SFU_GROUP];
    void *targets[SFU_GROUP];
    sfu_read_row(job, &job->job->source, span, channels, worker->source, source);
    sfu_read_row(job, &job->job->inputs[0], span, channels, worker->input, input);
    sfu_row_targets(job, span, channels, worker->source, targets);
    for (int i = 0; i < sfu_row_count(channels); i++)
        subtract(worker, job->operation->format.type, targets[i], source[i], input[i],
                 sfu_row_samples(span, channels));
    sfu_write_row(job, span, channels, targets);
}

static void subtract_colours(const struct worker *worker, sfu_span span, sfu_channels colours) {
    const sfu_pixels *pixels = &worker->pixels;
    const sfu_job *job = pixels->job->job;
    void *const *rows = worker->source, *const *input = worker->input;
    sfu_read_colours(pixels, &job->source, span, colours, rows, rows[SFU_GROUP]);
    sfu_read_colours(pixels, &job->inputs[0], span, colours, input, input[SFU_GROUP]);
    for (int i = 0; i < colours.count; i++)
        subtract(worker, pixels->is_double ? SFU_F64 : SFU_F32, rows[i], rows[i], input[i],
                 (size_t)span.width);
    sfu_write_colours(pixels, span, colours, rows, rows[SFU_GROUP]);
}

/* Fills `largest` with each pixel's largest colour. The source's alpha is left in its row. */
static void read_largest(const struct worker *worker, sfu_span span, void *largest) {
    const sfu_pixels *pixels = &worker->pixels;
    int colours = pixels->job->operation->format.colours;
    memset(largest, 0, (size_t)span.width * pixels->real_size);
    for (int part = 0; part < sfu_channel_groups(colours); part++) {
        sfu_channels group = sfu_channel_group(colours, part, false);
        sfu_read_colours(pixels, &pixels->job->job->source, span, group, worker->source,
                         worker->source[SFU_GROUP]);
        for (int i = 0; i < group.count; i++)
            worker->highlights->maximum(largest, worker->source[i], (size_t)span.width);
    }
}

static void find_highlights(const struct worker *worker, sfu_span span) {
    const sfu_pixels *pixels = &worker->pixels;
    const sfu_format *format = &pixels->job->operation->format;
    const sfu_formula *formula = &pixels->job->operation->window.formula;
    const sfu_channels plane = {0, 1, false};
    void *row = worker->input[SFU_GROUP];
    read_largest(worker, span, row);
    if (formula->kind == SFU_BRIGHT) {
        void *alpha = format->alpha == SFU_ALPHA_NONE ? NULL : worker->source[SFU_GROUP];
        worker->highlights->bright(formula, format->white, row, alpha, (size_t)span.width);
    } else {
        for (int i = 0; i < (formula->has_depths ? 3 : 1); i++)
            sfu_read_reals(pixels, &pixels->job->job->inputs[i], span, plane, &worker->input[i]);
        worker->highlights->gains(formula, format->white, row, worker->input, (size_t)span.width);
    }
    sfu_write_reals(pixels, span, plane, &row);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    const struct worker *worker = memory;
    const sfu_operation *operation = worker->pixels.job->operation;
    sfu_channels colours =
        sfu_channel_group(operation->format.colours, tile->part, worker->interleaved);
    for (int32_t row = 0; row < tile->rect.height; row++) {
        sfu_span span = {tile->rect.x, tile->rect.y + row, tile->rect.width};
        if (!sfu_is_difference(&operation->window.formula))
            find_highlights(worker, span);
        else if (worker->is_plain)
            subtract_stored(worker, span, colours);
        else
            subtract_colours(worker, span, colours);
    }
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "pointwise");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    bool has_colours = sfu_is_difference(&job->operation->window.formula);
    sfu_tiling tiling = {.tile = sfu_even_tile(job, (sfu_size){4096, 64}, 32),
                         .exact = true,
                         .parts =
                             has_colours ? sfu_channel_groups(job->operation->format.colours) : 1,
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_pointwise = {
    .name = "pointwise",
    .kind = SFU_WINDOW_FORMULA,
    .types = SFU_ANY_TYPE,
    .features = SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN,
    .prepare = prepare,
    .run = run,
};
