/* Erosion and dilation by any footprint, chord by chord (Urbach and Wilkinson, IEEE Transactions on
 * Image Processing 17, 2008). It is exact, and takes about one comparison a sample for each chord.
 *
 * The paper keeps tables of runs for every row under the footprint. Here the ring holds unfinished
 * outputs instead, and each input row adds its chords to them, from the shortest up. So only the
 * current row needs tables, and chords that differ only in their row are worked out once. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/method.h"
#include "cpu/morphology/runs.h"

#define MOST_TERMS 3
#define MOST_TARGETS 32

typedef struct chord_list {
    /* An output row starts from one chord of the footprint's top row, and is finished by one of its
     * bottom row. */
    const sfu_chord *starting, *finishing;
    int32_t *firsts;    /* the first chord of each slice, and then their number */
    sfu_chord chords[]; /* by slice, then by length, and then by x */
} chord_list;

/* One plane of an input row, on its way into the outputs. */
typedef struct row_work {
    sfu_morphology_worker *worker;
    void *result;
    size_t bytes;
    void *const *unfinished; /* entry -y is the output to which this row is the footprint's row y */
    int32_t least_y, most_y; /* of the chords whose outputs lie in the tile */
} row_work;

/* Adds the terms to the outputs of the chords from `chord` up to `end`. */
static void add_chords(const row_work *work, const sfu_chord *chord, const sfu_chord *end,
                       sfu_terms *terms) {
    const sfu_extreme_loops *loops = work->worker->rows.loops;
    sfu_paced_prefetch *prefetch = &work->worker->prefetch;
    const chord_list *list = work->worker->state;
    void *targets[MOST_TARGETS];
    int count = 0;
    bool finishes = false;
    for (; chord < end; chord++) {
        if (chord->y < work->least_y || chord->y > work->most_y)
            continue;
        if (chord == list->starting) {
            loops->combine(work->unfinished[-chord->y], terms, work->bytes, prefetch);
        } else if (chord != list->finishing) {
            targets[count++] = work->unfinished[-chord->y];
        }
        finishes |= chord == list->finishing;
        if (count == MOST_TARGETS) {
            loops->accumulate(targets, count, terms, work->bytes, prefetch);
            count = 0;
        }
    }
    if (count)
        loops->accumulate(targets, count, terms, work->bytes, prefetch);
    if (finishes) {
        terms->rows[terms->count++] = work->unfinished[-list->finishing->y];
        loops->combine(work->result, terms, work->bytes, prefetch);
    }
}

static void take_rows(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                      const void *input, void *const results[]) {
    const chord_list *list = worker->state;
    sfu_rect tile = sweep->tile->rect;
    row_work work = {.worker = worker,
                     .result = results[0],
                     .bytes = (size_t)tile.width * worker->rows.ordering.step,
                     .unfinished = sfu_ring_window(&worker->ring, plane, sweep->output.y) +
                                   list->finishing->y,
                     .least_y = sweep->input.y - (tile.y + tile.height - 1),
                     .most_y = sweep->input.y - tile.y};
    sfu_runs runs = sfu_runs_of(worker, 0, input, sweep->input.width);
    const sfu_chord *end = list->chords + list->firsts[worker->slice + 1];
    for (const sfu_chord *chord = list->chords + list->firsts[worker->slice], *next; chord < end;
         chord = next) {
        next = chord + 1;
        while (next < end && next->length == chord->length && next->x == chord->x)
            next++;
        sfu_terms terms;
        sfu_runs_terms(worker, &runs, tile.x + chord->x - sweep->input.x, chord->length, MOST_TERMS,
                       &terms);
        add_chords(&work, chord, next, &terms);
    }
}

static int compare_chords(const void *first, const void *second) {
    const sfu_chord *a = first, *b = second;
    if (a->slice != b->slice)
        return a->slice - b->slice;
    return a->length != b->length ? a->length - b->length : a->x - b->x;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_footprint *footprint = &operation->window.extreme.footprint;
    size_t count = (size_t)footprint->chord_count;
    chord_list *list = calloc(1, sizeof *list + count * sizeof(sfu_chord) +
                                     ((size_t)footprint->depth + 1) * sizeof(int32_t));
    if (!list)
        return SFU_NO_MEMORY(error);
    memcpy(list->chords, footprint->chords, count * sizeof(sfu_chord));
    qsort(list->chords, count, sizeof(sfu_chord), compare_chords);
    list->firsts = (int32_t *)(list->chords + count);
    for (const sfu_chord *chord = list->chords; chord < list->chords + count; chord++) {
        list->firsts[chord->slice + 1]++;
        if (chord->y == footprint->bounds.y && !list->starting)
            list->starting = chord;
        if (chord->y == footprint->bounds.y + footprint->bounds.height - 1)
            list->finishing = chord;
    }
    for (int32_t slice = 0; slice < footprint->depth; slice++)
        list->firsts[slice + 1] += list->firsts[slice];
    *prepared = (sfu_prepared){.state = list, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "%zu chords", count);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    static const sfu_morphology_method method = {take_rows, .rows_per_step = 1,
                                                 .ring_holds_inputs = false};
    return sfu_morphology_run(job, &method, error);
}

const sfu_cpu_method sfu_method_extreme_chords = {
    .name = "extreme_chords",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_ANY_TYPE,
    .features = SFU_ORDERED_FEATURES | SFU_FEATURE_SLICES,
    .prepare = prepare,
    .run = run,
};
