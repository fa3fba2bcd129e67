/* Copying pixels between layouts and types. */
#include "cpu/cpu.h"
#include "cpu/tile/pixels.h"

typedef struct copier {
    sfu_pixels pixels;
    void *rows[SFU_GROUP];
    bool interleaved;
} copier;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    copier *own = worker;
    const sfu_operation *operation = job->operation;
    own->interleaved = sfu_job_is_packed(job->job);
    size_t capacity = (size_t)largest.width * (own->interleaved ? operation->format.channels : 1);
    sfu_pixels_set_up(&own->pixels, job, operation->format.type == SFU_F64, capacity, arena);
    for (int i = 0; i < SFU_GROUP; i++)
        own->rows[i] = sfu_arena_take(arena, capacity * own->pixels.real_size);
}

static void copy_tile(void *worker, const sfu_tile *tile) {
    const copier *own = worker;
    sfu_rect rect = tile->rect;
    sfu_channels channels = sfu_channel_group(own->pixels.job->operation->format.channels,
                                              tile->part, own->interleaved);
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        sfu_copy_row(&own->pixels, (sfu_span){rect.x, y, rect.width}, channels, own->rows);
}

sfu_status sfu_cpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error) {
    /* Wrap lets the source lie anywhere; nothing outside it is read. */
    const sfu_image *source = &job->source.image;
    sfu_operation operation = {.format = {.size = {source->width, source->height},
                                          .channels = source->channels,
                                          .type = (sfu_type)source->type,
                                          .border = SFU_BORDER_WRAP}};
    sfu_cpu_job own = {(const sfu_cpu *)device, &operation, NULL, job};
    sfu_tiling tiling = {.tile = sfu_even_tile(&own, (sfu_size){4096, 64}, 32),
                         .exact = true,
                         .parts = sfu_channel_groups(source->channels),
                         .worker_size = sizeof(copier),
                         .set_up = set_up,
                         .run = copy_tile};
    return sfu_run_tiles(&own, &tiling, error);
}
