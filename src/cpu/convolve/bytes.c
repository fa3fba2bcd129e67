#include "cpu/convolve/bytes.h"

/* Its rows are quicker to make in one part than in three. */
#define NARROW_IMAGE 128

void sfu_byte_writer_set_up(sfu_byte_writer *writer, int32_t width, sfu_arena *arena) {
    for (int p = 0; p < writer->planes->count; p++)
        writer->rows[p] =
            sfu_arena_take(arena, (size_t)width * (size_t)writer->planes->step * sizeof(float));
}

static void write_through_planes(const sfu_byte_writer *writer, sfu_span part) {
    if (part.width == 0)
        return;
    for (int p = 0; p < writer->planes->count; p++)
        writer->make(writer->user, p, part, false, writer->rows[p]);
    sfu_planes_write(writer->planes, part, writer->rows);
}

void sfu_write_bytes(const sfu_byte_writer *writer, sfu_span span) {
    const sfu_planes *planes = writer->planes;
    const sfu_operation *operation = planes->pixels.job->operation;
    sfu_span finished = sfu_planes_finished(operation, span);
    if (operation->format.border == SFU_BORDER_RENORMALIZE &&
        operation->format.size.width < NARROW_IMAGE)
        finished = (sfu_span){span.x, span.y, 0};
    int32_t end = finished.x + finished.width;
    write_through_planes(writer, (sfu_span){span.x, span.y, finished.x - span.x});
    if (finished.width > 0) {
        void *rows[SFU_GROUP];
        sfu_row_targets(planes->pixels.job, finished, planes->colours, writer->rows, rows);
        for (int p = 0; p < planes->count; p++)
            writer->make(writer->user, p, finished, true, rows[p]);
        sfu_write_row(planes->pixels.job, finished, planes->colours, rows);
    }
    write_through_planes(writer, (sfu_span){end, span.y, span.x + span.width - end});
}
