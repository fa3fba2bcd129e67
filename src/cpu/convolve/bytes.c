#include "cpu/convolve/bytes.h"

/* A narrower image's rows are quicker to make in one part than in three. */
#define NARROW_IMAGE 128

void sfu_write_bytes(const sfu_planes *planes, sfu_span span, void *const buffers[],
                     sfu_sum_maker *make, const void *worker) {
    const sfu_cpu_job *job = planes->pixels.job;
    const sfu_format *format = &job->operation->format;
    sfu_span middle = sfu_planes_finished(job->operation, span);
    if (format->border == SFU_BORDER_RENORMALIZE && format->size.width < NARROW_IMAGE)
        middle = (sfu_span){span.x, span.y, 0};
    if (middle.width > 0) {
        void *rows[SFU_GROUP];
        sfu_row_targets(job, middle, planes->colours, buffers, rows);
        for (int p = 0; p < planes->count; p++)
            make(worker, p, middle, true, rows[p]);
        sfu_write_row(job, middle, planes->colours, rows);
    }
    int32_t end = middle.x + middle.width;
    sfu_span sides[] = {{span.x, span.y, middle.x - span.x},
                        {end, span.y, span.x + span.width - end}};
    for (int i = 0; i < 2; i++)
        if (sides[i].width > 0) {
            for (int p = 0; p < planes->count; p++)
                make(worker, p, sides[i], false, buffers[p]);
            sfu_planes_write(planes, sides[i], buffers);
        }
}
