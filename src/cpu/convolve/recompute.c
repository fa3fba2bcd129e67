#include "cpu/convolve/recompute.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "cpu/planner.h"

/* The cells that are marked. They are then gathered into those that suit the other method. */
static const sfu_size marked_cell = {128, 32};

typedef struct grid {
    sfu_rect area; /* whole cells round the destination */
    sfu_size cell;
    int32_t columns, rows;
    atomic_bool *marks;
} grid;

typedef struct marking_job {
    sfu_cpu_job job;
    grid cells;
} marking_job;

/* The marks are NULL if memory ran out. */
static grid create_grid(const sfu_job *job, sfu_size cell) {
    sfu_rect area = sfu_view_rect(&job->destination);
    sfu_point origin = job->grid_origin;
    area = sfu_rect_round_out(
        (sfu_rect){area.x - origin.x, area.y - origin.y, area.width, area.height}, cell);
    int32_t columns = area.width / cell.width, rows = area.height / cell.height;
    return (grid){{area.x + origin.x, area.y + origin.y, area.width, area.height},
                  cell,
                  columns,
                  rows,
                  calloc((size_t)columns * (size_t)rows, sizeof(atomic_bool))};
}

static atomic_bool *mark_at(const grid *cells, int32_t column, int32_t row) {
    return cells->marks + (size_t)row * (size_t)cells->columns + column;
}

/* The destination's pixels in a rectangle of cells. */
static sfu_rect pixels_of(const sfu_job *job, const grid *cells, sfu_rect block) {
    sfu_size cell = cells->cell;
    return sfu_rect_intersect(sfu_view_rect(&job->destination),
                              (sfu_rect){cells->area.x + block.x * cell.width,
                                         cells->area.y + block.y * cell.height,
                                         block.width * cell.width, block.height * cell.height});
}

void sfu_mark_ill_conditioned(const sfu_cpu_job *job, sfu_span span, const float *shares,
                              const float *divisors, float most_ratio) {
    const grid *cells = &((const marking_job *)job)->cells;
    int32_t left = span.x - cells->area.x, row = (span.y - cells->area.y) / marked_cell.height;
    for (int32_t x = 0, column = left / marked_cell.width; x < span.width; column++) {
        int32_t end = SFU_MIN((column + 1) * marked_cell.width - left, span.width);
        atomic_bool *mark = mark_at(cells, column, row);
        int exceeds = 0;
        for (x = *mark ? end : x; x < end; x++)
            exceeds |= (divisors[x] != 0) & ((shares ? shares[x] : 1) > divisors[x] * most_ratio);
        if (exceeds)
            *mark = true;
    }
}

static void gather_marks(const sfu_job *job, const grid *from, const grid *to) {
    for (int32_t i = 0; i < from->rows * from->columns; i++) {
        if (!from->marks[i])
            continue;
        sfu_rect rect =
            pixels_of(job, from, (sfu_rect){i % from->columns, i / from->columns, 1, 1});
        int32_t x = rect.x - to->area.x, y = rect.y - to->area.y;
        for (int32_t row = y / to->cell.height; row * to->cell.height < y + rect.height; row++)
            for (int32_t column = x / to->cell.width; column * to->cell.width < x + rect.width;
                 column++)
                *mark_at(to, column, row) = true;
    }
}

static int32_t count_marks(const grid *cells, int32_t first, int32_t end, int32_t row) {
    int32_t count = 0;
    for (int32_t column = first; column < end; column++)
        count += *mark_at(cells, column, row);
    return count;
}

/* Takes the run of marked cells that starts at one, and the rows below it that are mostly marked
 * too, and clears their marks. */
static sfu_rect take_cells(const grid *cells, int32_t first, int32_t top) {
    int32_t end = first, bottom = top;
    while (end < cells->columns && *mark_at(cells, end, top))
        end++;
    for (; bottom < cells->rows && 2 * count_marks(cells, first, end, bottom) > end - first;
         bottom++)
        for (int32_t column = first; column < end; column++)
            *mark_at(cells, column, bottom) = false;
    return (sfu_rect){first, top, end - first, bottom - top};
}

/* A cell is at least as large as the window, so that leaving one out saves as much as the halos
 * cost. It is a multiple of the method's grain, since that makes whole tiles of an FFT. */
static sfu_status recompute(sfu_cpu *cpu, const marking_job *marked, const sfu_prepared *prepared,
                            sfu_error *error) {
    const sfu_operation *operation = marked->job.operation;
    const sfu_job *job = marked->job.job;
    sfu_halo halo = operation->window.halo;
    grid cells = create_grid(
        job, (sfu_size){(int32_t)sfu_round_up(SFU_MAX(halo.left + halo.right, marked_cell.width),
                                              prepared->grain.width),
                        (int32_t)sfu_round_up(SFU_MAX(halo.top + halo.bottom, marked_cell.height),
                                              prepared->grain.height)});
    if (!cells.marks)
        return SFU_NO_MEMORY(error);
    gather_marks(job, &marked->cells, &cells);

    sfu_job part = *job;
    part.reporter.start += part.reporter.span;
    part.reporter.span = 0;
    sfu_status status = SFU_OK;
    for (int32_t i = 0; status == SFU_OK && i < cells.rows * cells.columns; i++)
        if (cells.marks[i]) {
            sfu_rect block = take_cells(&cells, i % cells.columns, i / cells.columns);
            part.destination = sfu_view_crop(&job->destination, pixels_of(job, &cells, block));
            status = sfu_cpu_run(&cpu->device, operation, prepared, &part, error);
        }
    free(cells.marks);
    return status;
}

/* Most runs mark nothing, so the other method is not prepared with the plan. */
static sfu_status prepare_and_recompute(const marking_job *marked, const sfu_cpu_method *own,
                                        sfu_error *error) {
    sfu_cpu cpu = *marked->job.cpu;
    cpu.only_method = NULL;
    sfu_prepared prepared = {0};
    SFU_TRY(sfu_cpu_prepare_without(&cpu, marked->job.operation, own, &prepared, error));
    sfu_status status = recompute(&cpu, marked, &prepared, error);
    sfu_cpu_release(&cpu.device, marked->job.operation, &prepared);
    return status;
}

sfu_status sfu_run_and_recompute(const sfu_cpu_job *job, sfu_first_pass *pass,
                                 const sfu_cpu_method *own, sfu_error *error) {
    marking_job marking = {*job, create_grid(job->job, marked_cell)};
    if (!marking.cells.marks)
        return SFU_NO_MEMORY(error);
    sfu_status status = pass(&marking.job, error);
    if (status == SFU_OK &&
        count_marks(&marking.cells, 0, marking.cells.columns * marking.cells.rows, 0) > 0)
        status = prepare_and_recompute(&marking, own, error);
    free(marking.cells.marks);
    return status;
}
