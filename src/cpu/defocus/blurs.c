/* A few pixels are scattered one by one. Otherwise small kernels and wild planes go to whichever
 * method the planner picks, and the rest to a spectrum. */
#include "cpu/defocus/blurs.h"

#include <stdlib.h>

#include "cpu/defocus/spectrum.h"
#include "cpu/planner.h"

enum { LEAST_SPECTRUM_TAPS = 100 };

typedef struct blur {
    sfu_stamp stamp;
    sfu_spectrum *spectrum; /* NULL for a small kernel */
    sfu_operation operation;
    sfu_prepared prepared; /* has no state if the spectrum will always do */
} blur;

struct sfu_blurs {
    sfu_cpu alone; /* the device with a single thread, since its own are busy with tiles */
    int kernel_count, count;
    blur each[];
};

static bool make_stamp(const sfu_kernel *kernel, bool is_double, sfu_stamp *stamp) {
    stamp->shape = (sfu_patch){kernel->width, kernel->height, kernel->width + SFU_LAYER_LANES};
    stamp->weights =
        calloc((size_t)stamp->shape.pitch * kernel->height, sfu_fft_real_size(is_double));
    for (int32_t i = 0; stamp->weights && i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++)
            sfu_fft_set_real(
                stamp->weights, is_double, i * stamp->shape.pitch + j,
                sfu_kernel_weight(kernel, kernel->width - 1 - j, kernel->height - 1 - i));
    return stamp->weights;
}

static sfu_status prepare_blur(sfu_cpu *cpu, bool may_be_wild, blur *b, sfu_error *error) {
    const sfu_kernel *kernel = &b->operation.window.sum.kernels[0];
    bool is_double = b->operation.format.type == SFU_F64;
    if (!make_stamp(kernel, is_double, &b->stamp))
        return SFU_NO_MEMORY(error);
    if (kernel->width * kernel->height >= LEAST_SPECTRUM_TAPS) {
        b->spectrum = sfu_spectrum_create(kernel, b->operation.format.size, cpu->isa, is_double);
        if (!b->spectrum)
            return SFU_NO_MEMORY(error);
        if (!may_be_wild)
            return SFU_OK;
    }
    /* This border lets a source bring its own margin, so a patch can start at the corner of the
     * method's grid. The period is at least the kernel, or a method might fold that. */
    b->operation.format.border = SFU_BORDER_WRAP;
    b->operation.format.size.width = SFU_MAX(b->operation.format.size.width, kernel->width);
    b->operation.format.size.height = SFU_MAX(b->operation.format.size.height, kernel->height);
    sfu_prepared prepared = {0};
    SFU_TRY(sfu_cpu_prepare(&cpu->device, &b->operation, &prepared, error));
    b->prepared = prepared;
    return SFU_OK;
}

sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_operation *operation, sfu_size tile,
                            bool is_double, sfu_blurs **blurs, sfu_error *error) {
    const sfu_layers *layers = operation->window.layers;
    int count = layers->blur_count * layers->kernel_count;
    sfu_blurs *all = calloc(1, sizeof *all + count * sizeof(blur));
    if (!all)
        return SFU_NO_MEMORY(error);
    all->alone = (sfu_cpu){.device = cpu->device, .isa = cpu->isa, .pool = sfu_pool_create(1)};
    all->kernel_count = layers->kernel_count;
    all->count = count;
    sfu_status status = all->alone.pool ? SFU_OK : SFU_NO_MEMORY(error);
    for (int i = 0; i < count && status == SFU_OK; i++) {
        all->each[i].operation =
            sfu_blur_operation(&layers->blurs[i / all->kernel_count], i % all->kernel_count, tile,
                               1, is_double ? SFU_F64 : SFU_F32);
        status = prepare_blur(&all->alone, sfu_types[operation->format.type].is_float,
                              &all->each[i], error);
    }
    if (status == SFU_OK)
        *blurs = all;
    else
        sfu_blurs_destroy(all);
    return status;
}

void sfu_blurs_destroy(sfu_blurs *blurs) {
    for (blur *b = blurs->each; b < blurs->each + blurs->count; b++) {
        free(b->stamp.weights);
        free(b->spectrum);
        if (b->prepared.state)
            sfu_cpu_release(&blurs->alone.device, &b->operation, &b->prepared);
    }
    sfu_pool_destroy(blurs->alone.pool);
    free(blurs);
}

size_t sfu_blurs_scratch_bytes(const sfu_blurs *blurs) {
    size_t most = 0;
    for (const blur *b = blurs->each; b < blurs->each + blurs->count; b++)
        if (b->spectrum)
            most = SFU_MAX(most, sfu_spectrum_scratch_bytes(b->spectrum));
    return most;
}

static sfu_view view_of(void *data, sfu_type type, sfu_patch patch, sfu_point margin) {
    sfu_image image =
        sfu_image_packed(data, type, patch.width + 2 * margin.x, patch.height + 2 * margin.y, 1);
    image.row_stride = patch.pitch * image.pixel_stride;
    return (sfu_view){image, {-margin.x, -margin.y}};
}

/* By rough counts of cycles. */
static bool is_sparse(sfu_patch taps, const sfu_blurring *blurring) {
    sfu_patch patch = blurring->patch;
    double each_pixel = 10 + 2.0 * taps.height * (double)sfu_ceil_div(taps.width, SFU_LAYER_LANES);
    double each_input = fmin(1 + taps.width * taps.height / 12.0, 10);
    return (double)blurring->pixels * each_pixel <
           each_input * (patch.width + taps.width) * (patch.height + taps.height);
}

bool sfu_blurs_run(const sfu_blurs *blurs, const sfu_blurring *blurring) {
    const blur *b = &blurs->each[blurring->blur * blurs->kernel_count + blurring->kernel];
    sfu_patch patch = blurring->patch;
    if (is_sparse(b->stamp.shape, blurring)) {
        sfu_layers_kernels_for(blurs->alone.isa, b->operation.format.type == SFU_F64)
            ->scatter(&b->stamp, patch, blurring->source, blurring->destination);
        return true;
    }
    if (b->spectrum && blurring->is_tame) {
        sfu_spectrum_correlate(b->spectrum, patch, blurring->source, blurring->destination,
                               blurring->scratch);
        return true;
    }
    sfu_type type = b->operation.format.type;
    sfu_job job = {
        .source = view_of(blurring->source, type, patch, b->operation.window.sum.kernels[0].anchor),
        .destination = view_of(blurring->destination, type, patch, (sfu_point){0, 0}),
    };
    sfu_cpu alone = blurs->alone;
    return sfu_cpu_run(&alone.device, &b->operation, &b->prepared, &job, NULL) == SFU_OK;
}
