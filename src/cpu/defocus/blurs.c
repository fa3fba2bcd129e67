#include "cpu/defocus/blurs.h"

#include <stdlib.h>

typedef struct prepared_sum {
    sfu_operation operation;
    sfu_prepared prepared;
} prepared_sum;

struct sfu_blurs {
    sfu_cpu *alone; /* the device with a single thread, since its own are busy with tiles */
    sfu_cpu device;
    int kernel_count, count;
    prepared_sum sums[];
};

static sfu_status prepare_sums(sfu_blurs *blurs, const sfu_layers *layers, sfu_size tile, bool wide,
                               sfu_error *error) {
    sfu_device *device = &blurs->alone->device;
    for (int i = 0; i < layers->blur_count; i++)
        for (int k = 0; k < layers->kernel_count; k++) {
            prepared_sum *sum = &blurs->sums[blurs->count];
            sum->operation =
                sfu_blur_operation(&layers->blurs[i], k, tile, 1, wide ? SFU_F64 : SFU_F32);
            /* This border lets a source bring its own margin, so a patch can start at the corner
             * of the method's grid. */
            sum->operation.border = SFU_BORDER_WRAP;
            SFU_TRY(device->backend->prepare(device, &sum->operation, &sum->prepared, error));
            blurs->count++;
        }
    return SFU_OK;
}

sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_layers *layers, sfu_size tile, bool wide,
                            sfu_blurs **created, sfu_error *error) {
    size_t count = (size_t)layers->blur_count * layers->kernel_count;
    sfu_blurs *blurs = calloc(1, sizeof *blurs + count * sizeof(prepared_sum));
    if (!blurs)
        return SFU_NO_MEMORY(error);
    blurs->device = (sfu_cpu){.device = cpu->device, .isa = cpu->isa, .pool = sfu_pool_create(1)};
    blurs->alone = &blurs->device;
    blurs->kernel_count = layers->kernel_count;
    sfu_status status =
        blurs->device.pool ? prepare_sums(blurs, layers, tile, wide, error) : SFU_NO_MEMORY(error);
    if (status == SFU_OK)
        *created = blurs;
    else
        sfu_blurs_destroy(blurs);
    return status;
}

void sfu_blurs_destroy(sfu_blurs *blurs) {
    sfu_device *device = &blurs->alone->device;
    for (int i = 0; i < blurs->count; i++)
        device->backend->release(device, &blurs->sums[i].operation, &blurs->sums[i].prepared);
    if (blurs->device.pool)
        sfu_pool_destroy(blurs->device.pool);
    free(blurs);
}

static sfu_view view_of(void *data, sfu_type type, sfu_patch patch, sfu_point margin) {
    sfu_image image =
        sfu_image_packed(data, type, patch.width + 2 * margin.x, patch.height + 2 * margin.y, 1);
    image.row_stride = patch.pitch * image.pixel_stride;
    return (sfu_view){image, {-margin.x, -margin.y}};
}

bool sfu_blurs_run(const sfu_blurs *blurs, int blur, int kernel, sfu_patch patch, void *source,
                   void *destination) {
    const prepared_sum *sum = &blurs->sums[blur * blurs->kernel_count + kernel];
    const sfu_operation *operation = &sum->operation;
    sfu_job job = {
        .source = view_of(source, operation->type, patch, operation->sum.kernels[0].anchor),
        .destination = view_of(destination, operation->type, patch, (sfu_point){0, 0}),
    };
    sfu_device *device = &blurs->alone->device;
    return device->backend->run(device, operation, &sum->prepared, &job, NULL) == SFU_OK;
}
