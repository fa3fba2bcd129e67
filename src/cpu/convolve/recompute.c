#include "cpu/convolve/recompute.h"

#include <stdlib.h>

#include "cpu/planner.h"

#define LEAST_CELL_SIDE 64

/* A cell is as large as the window, so that leaving one out saves as much as the halos cost. */
sfu_status sfu_cells_create(sfu_cells *cells, const sfu_cpu_job *job, sfu_error *error) {
    sfu_halo halo = job->operation->window.halo;
    sfu_rect area = sfu_view_rect(&job->job->destination);
    sfu_size cell = {SFU_MAX(halo.left + halo.right, LEAST_CELL_SIDE),
                     SFU_MAX(halo.top + halo.bottom, LEAST_CELL_SIDE)};
    *cells = (sfu_cells){area, cell, (int32_t)sfu_ceil_div(area.width, cell.width),
                         (int32_t)sfu_ceil_div(area.height, cell.height), NULL};
    cells->marks = calloc((size_t)cells->columns * (size_t)cells->rows, sizeof *cells->marks);
    return cells->marks ? SFU_OK : SFU_NO_MEMORY(error);
}

void sfu_cells_free(sfu_cells *cells) {
    free(cells->marks);
}

static atomic_bool *mark_at(const sfu_cells *cells, int32_t column, int32_t row) {
    return cells->marks + (size_t)row * (size_t)cells->columns + column;
}

void sfu_cells_mark(const sfu_cells *cells, sfu_span span, const float *shares,
                    const float *divisors, float most_ratio) {
    int32_t left = span.x - cells->area.x, row = (span.y - cells->area.y) / cells->cell.height;
    for (int32_t x = 0, column = left / cells->cell.width; x < span.width; column++) {
        int32_t end = SFU_MIN((column + 1) * cells->cell.width - left, span.width);
        atomic_bool *mark = mark_at(cells, column, row);
        int exceeds = 0;
        for (x = *mark ? end : x; x < end; x++)
            exceeds |= shares[x] > divisors[x] * most_ratio;
        if (exceeds)
            *mark = true;
    }
}

static int32_t count_marks(const sfu_cells *cells, int32_t first, int32_t end, int32_t row) {
    int32_t count = 0;
    for (int32_t column = first; column < end; column++)
        count += *mark_at(cells, column, row);
    return count;
}

/* Takes the run of marked cells that starts at one, and the rows below it that are mostly marked
 * too. Clears their marks, and returns their pixels. */
static sfu_rect take_cells(const sfu_cells *cells, int32_t first, int32_t top) {
    int32_t end = first, bottom = top;
    while (end < cells->columns && *mark_at(cells, end, top))
        end++;
    for (; bottom < cells->rows && 2 * count_marks(cells, first, end, bottom) > end - first;
         bottom++)
        for (int32_t column = first; column < end; column++)
            *mark_at(cells, column, bottom) = false;
    sfu_size cell = cells->cell;
    return sfu_rect_intersect(cells->area,
                              (sfu_rect){cells->area.x + first * cell.width,
                                         cells->area.y + top * cell.height,
                                         (end - first) * cell.width, (bottom - top) * cell.height});
}

sfu_status sfu_cells_recompute(const sfu_cells *cells, const sfu_cpu_job *job,
                               const sfu_cpu_method *excluded, sfu_error *error) {
    sfu_cpu cpu = *job->cpu;
    cpu.only_method = NULL;
    sfu_job part = *job->job;
    part.reporter.start += part.reporter.span;
    part.reporter.span = 0;
    sfu_prepared prepared = {0};
    sfu_status status = SFU_OK;
    for (int32_t row = 0; row < cells->rows; row++)
        for (int32_t column = 0; status == SFU_OK && column < cells->columns; column++) {
            if (!*mark_at(cells, column, row))
                continue;
            if (!prepared.state)
                SFU_TRY(sfu_cpu_prepare_without(&cpu, job->operation, excluded, &prepared, error));
            part.destination =
                sfu_view_crop(&job->job->destination, take_cells(cells, column, row));
            status = sfu_cpu_run(&cpu.device, job->operation, &prepared, &part, error);
        }
    if (prepared.state)
        sfu_cpu_release(&cpu.device, job->operation, &prepared);
    return status;
}
