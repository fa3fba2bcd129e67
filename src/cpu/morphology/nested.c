/* Erosion and dilation by a union of rectangles with one horizontal axis, of which each is narrower
 * and higher than the one before: a disc, an ellipse, a diamond, a cross, or a single rectangle.
 *
 * It is Horner's rule. The least of each column grows in height from one rectangle to the next. The
 * result so far is widened by the difference between their widths, and then joined by the columns.
 * Two output rows are made at once, since their columns differ only at the ends. It is exact. */
#include <stdio.h>
#include <stdlib.h>

#include "cpu/method.h"
#include "cpu/morphology/runs.h"

/* Up to this many terms are cheaper than one more table of runs. */
#define MOST_TERMS 5

/* From the widest to the highest, with the corner of the footprint's bounds at (0, 0). */
typedef struct rectangles {
    int32_t count;
    sfu_rect rect[];
} rectangles;

/* ---- One step ------------------------------------------------------------------------------ */

/* One plane of two output rows, part of the way through the rectangles. */
typedef struct progress {
    sfu_morphology_worker *worker;
    void *const *window; /* the rows under the first output's footprint, and one more */

    /* The least of each column from row `top` to just before `end`: a buffer, or the only row. */
    const char *columns;
    int32_t top, end;

    sfu_runs runs[2]; /* what is still to be widened by the latest rectangle's width */
} progress;

/* The terms that give the rows of `rect` that both outputs see, from byte `start` on. Any rows that
 * do not fit among the terms go into the buffer first. */
static sfu_terms shared_terms(progress *so_far, sfu_rect rect, size_t start, size_t bytes) {
    sfu_morphology_worker *worker = so_far->worker;
    char *buffer = (char *)worker->carried[0] + start;
    sfu_terms terms;
    terms.rows[0] = so_far->columns + start;
    terms.count = 1;
    while (so_far->end - so_far->top < rect.height - 1) {
        if (terms.count == SFU_MAX_TERMS) {
            worker->rows.loops->combine(buffer, &terms, bytes, &worker->prefetch);
            terms.rows[0] = buffer;
            terms.count = 1;
        }
        int32_t y = so_far->top > rect.y + 1 ? --so_far->top : so_far->end++;
        terms.rows[terms.count++] = (const char *)so_far->window[y] + start;
    }
    return terms;
}

/* Widens the runs to `width_before`, unless that is 0, and joins them with the columns of `rect`.
 * The new runs go to `results` if that is not NULL. Otherwise the pass starts up to a vector early,
 * so that its loads of the columns are aligned. */
static void add_rectangle(progress *so_far, int32_t width_before, sfu_rect rect, bool is_last,
                          void *const results[]) {
    sfu_morphology_worker *worker = so_far->worker;
    size_t step = worker->rows.ordering.step, offset = (size_t)rect.x * step;
    size_t early = results ? 0 : offset % SFU_MAX_VECTOR_BYTES, start = offset - early;
    int32_t count = so_far->runs[0].count - (width_before ? width_before - rect.width : 0);
    size_t bytes = early + (size_t)count * step;

    sfu_row_pair pair;
    for (int row = 0; row < 2; row++) {
        /* Each entry will yet be widened by this width, so it counts as a run of that length. */
        sfu_runs *runs = &so_far->runs[row];
        runs->length = rect.width;
        pair.own[row].count = 0;
        if (width_before)
            sfu_runs_terms(worker, runs, 0, width_before, MOST_TERMS, &pair.own[row]);
        for (int i = 0; i < pair.own[row].count; i++)
            pair.own[row].rows[i] -= early;
        pair.ends[row] = (const char *)so_far->window[rect.y + row * rect.height] + start;
        pair.results[row] = results ? results[row] : sfu_runs_take_buffer(runs);
        runs->table = pair.results[row] + early;
        runs->count = count;
    }
    pair.shared = shared_terms(so_far, rect, start, bytes);
    pair.columns = is_last ? NULL : (char *)worker->carried[0] + start;
    worker->rows.loops->join(&pair, bytes, &worker->prefetch);
    so_far->columns = worker->carried[0];
    so_far->top = rect.y;
    so_far->end = rect.y + rect.height + 1;
}

static void take_rows(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                      const void *input, void *const results[]) {
    (void)input; /* it is in the ring */
    if (!sweep->is_primed)
        return;
    const rectangles *list = worker->state;
    const sfu_rect *first = list->rect, *last = first + list->count - 1;
    void *const *window = sfu_ring_window(&worker->ring, plane, sweep->input.y + 2);
    progress so_far = {worker, window, window[first->y + 1], first->y + 1, .end = first->y + 2};
    for (int row = 0; row < 2; row++)
        so_far.runs[row] = sfu_runs_of(worker, row, window[first->y + row], sweep->input.width);

    /* The columns of a rectangle of one row are that row itself. */
    for (const sfu_rect *rect = first + (first->height == 1); rect <= last; rect++)
        add_rectangle(&so_far, rect > first ? rect[-1].width : 0, *rect, rect == last,
                      rect->width == 1 ? results : NULL);
    for (int row = 0; row < 2 && so_far.runs[row].table != results[row]; row++) {
        sfu_terms terms;
        so_far.runs[row].length = 1;
        sfu_runs_terms(worker, &so_far.runs[row], 0, last->width, SFU_MAX_TERMS, &terms);
        worker->rows.loops->combine(results[row], &terms,
                                    (size_t)sweep->output.width * worker->rows.ordering.step,
                                    &worker->prefetch);
    }
}

/* ---- Planning ------------------------------------------------------------------------------ */

static bool covers(sfu_chord outer, sfu_chord inner) {
    return outer.x <= inner.x && outer.x + outer.length >= inner.x + inner.length;
}

/* Each row must have one chord, which is like its mirror image and within the next one inward. */
static bool is_nested(const sfu_footprint *footprint) {
    const sfu_chord *chords = footprint->chords;
    int32_t height = footprint->chord_count;
    for (int32_t y = 0; y < height; y++) {
        sfu_chord chord = chords[y];
        if (chord.y != footprint->bounds.y + y || !covers(chords[height - 1 - y], chord) ||
            (y < height / 2 && !covers(chords[y + 1], chord)))
            return false;
    }
    return true;
}

static const char *why_unsupported(const sfu_operation *operation) {
    if (!is_nested(&operation->window.extreme.footprint))
        return "the footprint is no union of nested rectangles";
    return sfu_inputs_fit_ring(operation) ? NULL : "the footprint is too large";
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_footprint *footprint = &operation->window.extreme.footprint;
    int32_t height = footprint->chord_count;
    rectangles *list = calloc(1, sizeof *list + (size_t)height * sizeof(sfu_rect));
    if (!list)
        return SFU_NO_MEMORY(error);
    for (int32_t y = (height - 1) / 2; y >= 0; y--) {
        sfu_chord chord = footprint->chords[y];
        if (y == 0 || footprint->chords[y - 1].length < chord.length)
            list->rect[list->count++] =
                (sfu_rect){chord.x - footprint->bounds.x, y, chord.length, height - 2 * y};
    }
    *prepared = (sfu_prepared){.state = list, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "nested rectangles");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    static const sfu_morphology_method method = {take_rows, .rows_per_step = 2,
                                                 .ring_holds_inputs = true};
    return sfu_morphology_run(job, &method, error);
}

const sfu_cpu_method sfu_method_extreme_nested = {
    .name = "extreme_nested",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_ANY_TYPE,
    .features = SFU_ORDERED_FEATURES,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
