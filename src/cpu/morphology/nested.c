/* Erosion and dilation by a union of rectangles of which each is narrower and higher than the one
 * before, and crosses it: a disc, an ellipse, a diamond, a cross, or a single rectangle.
 *
 * It is Horner's rule. The least of each column grows in height from one rectangle to the next. The
 * result so far is widened by the difference between their widths, and then joined by the columns.
 * That loads each row under the footprint once, and stores two rows a rectangle. It is exact. */
#include <stdio.h>
#include <stdlib.h>

#include "cpu/method.h"
#include "cpu/morphology/runs.h"

#define MOST_TERMS 5

/* From the widest to the highest, with the corner of the footprint's bounds at (0, 0). */
typedef struct rectangles {
    int32_t count;
    sfu_rect rect[];
} rectangles;

static bool covers(sfu_chord outer, sfu_chord inner) {
    return outer.x <= inner.x && outer.x + outer.length >= inner.x + inner.length;
}

static bool is_alike(sfu_chord a, sfu_chord b) {
    return a.x == b.x && a.length == b.length;
}

/* Grows a range of rows from the longest chord outward, and puts each rectangle in `found` unless
 * that is NULL. Gives their number, or 0 if the footprint is no such union. */
static int32_t find_rectangles(const sfu_footprint *footprint, sfu_rect *found) {
    const sfu_chord *chords = footprint->chords;
    int32_t height = footprint->chord_count, top = 0, count = 0;
    for (int32_t y = 0; y < height; y++) {
        if (chords[y].y != footprint->bounds.y + y)
            return 0;
        top = chords[y].length > chords[top].length ? y : top;
    }
    sfu_chord current = chords[top];
    for (int32_t end = top;; count++) {
        while (top > 0 && is_alike(chords[top - 1], current))
            top--;
        while (end < height && is_alike(chords[end], current))
            end++;
        if (found)
            found[count] =
                (sfu_rect){current.x - footprint->bounds.x, top, current.length, end - top};
        if (end - top == height)
            return count + 1;
        bool goes_up = end == height || (top > 0 && chords[top - 1].length > chords[end].length);
        sfu_chord next = chords[goes_up ? top - 1 : end];
        if (!covers(current, next) || (top > 0 && !covers(current, chords[top - 1])) ||
            (end < height && !covers(current, chords[end])))
            return 0;
        current = next;
    }
}

/* The least of each column, over a range of rows that grows. */
typedef struct columns {
    void *const *window; /* the rows under the footprint */
    const char *least;   /* a buffer, or the row itself while there is only one */
    int32_t top, end;
} columns;

/* The terms that give the columns of `rect`, from byte `start` on, which the caller is to store in
 * `buffer`. Any rows that do not fit among the terms go there first. */
static sfu_terms column_terms(sfu_morphology_worker *worker, columns *so_far, sfu_rect rect,
                              char *buffer, size_t start, size_t bytes) {
    sfu_terms terms;
    terms.rows[0] = so_far->least + start;
    terms.count = 1;
    while (so_far->end - so_far->top < rect.height) {
        if (terms.count == SFU_MAX_TERMS) {
            worker->rows.loops->combine(buffer + start, &terms, bytes, &worker->prefetch);
            terms.rows[0] = buffer + start;
            terms.count = 1;
        }
        int32_t y = so_far->top > rect.y ? --so_far->top : so_far->end++;
        terms.rows[terms.count++] = (const char *)so_far->window[y] + start;
    }
    so_far->least = buffer;
    return terms;
}

/* Replaces the runs, which stand for all rectangles up to `rect`, with those that include the next.
 * They go to `result` if that is not NULL. Otherwise the pass starts up to a vector early, so that
 * its loads of the columns are aligned. */
static void add_rectangle(sfu_morphology_worker *worker, columns *so_far, sfu_runs *runs,
                          const sfu_rect *rect, bool is_last, void *result) {
    const sfu_rect *next = rect + 1;
    size_t step = worker->rows.ordering.step, offset = (size_t)next->x * step;
    size_t early = result ? 0 : offset % SFU_MAX_VECTOR_BYTES, start = offset - early;
    int32_t count = runs->count - (rect->width - next->width);
    size_t bytes = early + (size_t)count * step;

    /* Each entry will be widened by the next width in any case, so it counts as such a run. */
    runs->length = next->width;
    sfu_terms across = sfu_runs_terms(worker, runs, 0, rect->width, MOST_TERMS);
    for (int i = 0; i < across.count; i++)
        across.rows[i] -= early;
    char *buffer = worker->carried[0], *joined = result ? result : sfu_take_table(worker);
    sfu_terms down = column_terms(worker, so_far, *next, buffer, start, bytes);
    worker->rows.loops->join(is_last ? NULL : buffer + start, &down, joined, &across, bytes,
                             &worker->prefetch);
    *runs = (sfu_runs){joined + early, .count = count};
}

static void take_row(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                     const void *input, void *result) {
    (void)input; /* it is in the ring */
    if (!result)
        return;
    const sfu_extreme_loops *loops = worker->rows.loops;
    const rectangles *list = worker->state;
    const sfu_rect *first = list->rect, *last = first + list->count - 1;
    size_t step = worker->rows.ordering.step;
    void *const *window = sfu_ring_window(&worker->ring, plane, sweep->input.y + 1);
    columns so_far = {window, window[first->y], first->y, first->y + 1};
    if (first->height > 1) {
        size_t bytes = (size_t)sweep->input.width * step;
        sfu_terms down = column_terms(worker, &so_far, *first, worker->carried[1], 0, bytes);
        loops->combine(worker->carried[1], &down, bytes, &worker->prefetch);
    }
    sfu_runs runs = {so_far.least, .count = sweep->input.width};
    for (const sfu_rect *rect = first; rect < last; rect++)
        add_rectangle(worker, &so_far, &runs, rect, rect + 1 == last,
                      rect[1].width == 1 ? result : NULL);
    if (runs.table != result) {
        runs.length = 1;
        sfu_terms across = sfu_runs_terms(worker, &runs, 0, last->width, SFU_MAX_TERMS);
        loops->combine(result, &across, (size_t)sweep->output.width * step, &worker->prefetch);
    }
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_footprint *footprint = &operation->window.extreme.footprint;
    if (!sfu_inputs_fit_ring(operation))
        return "the footprint is too large";
    return find_rectangles(footprint, NULL) ? NULL : "the footprint is not of nested rectangles";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    (void)isa;
    return operation->window.extreme.footprint.bounds.height;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_footprint *footprint = &operation->window.extreme.footprint;
    rectangles *list = malloc(sizeof *list + (size_t)footprint->chord_count * sizeof(sfu_rect));
    if (!list)
        return SFU_NO_MEMORY(error);
    list->count = find_rectangles(footprint, list->rect);
    *prepared = (sfu_prepared){.state = list, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "nested rectangles");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    static const sfu_morphology_method method = {take_row, .ring_holds_inputs = true};
    return sfu_morphology_run(job, &method, error);
}

const sfu_cpu_method sfu_method_extreme_nested = {
    .name = "extreme_nested",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_ANY_TYPE,
    .features = SFU_ORDERED_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
