/* A plane is blurred in one of three ways:
 *
 * - If it is nearly all zeros, the point spread function is added for each pixel that is not.
 * - If the kernel is large and the values allow it, by plain overlap-save. The layers ignore
 *   whatever is as small as a transform's noise, so they need none of the FFT method's safeguards.
 * - Otherwise as a weighted sum, by whichever method the planner picks.
 *
 * A wide blur may do either of the first two at half size (half_size.h). */
#include "cpu/defocus/blurs.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/defocus/half_size.h"
#include "cpu/fft/transform.h"
#include "cpu/planner.h"

enum { LEAST_FFT_TAPS = 100 };

typedef struct blur {
    sfu_point reach;
    bool is_halved; /* what follows is then for the small kernel */
    sfu_psf psf;

    /* Both are NULL for a small kernel. */
    sfu_fft_transform *transform;
    void *spectrum;

    sfu_operation sum;
    sfu_prepared prepared; /* has no state if the transform suits every plane */
} blur;

struct sfu_blurs {
    sfu_cpu one_thread; /* for the weighted sums, since the device's threads are busy with tiles */
    bool is_double;
    int kernel_count, count;
    int32_t reach;
    size_t transform_bytes; /* the start of the scratch; the small planes follow */
    sfu_patch half_plane;   /* of no size if nothing is halved */
    blur each[];
};

static bool make_psf(const sfu_kernel *kernel, bool is_double, sfu_psf *psf) {
    psf->shape = (sfu_patch){kernel->width, kernel->height, kernel->width + SFU_PATCH_LANES};
    psf->weights = calloc((size_t)psf->shape.pitch * kernel->height, sfu_fft_real_size(is_double));
    for (int32_t i = 0; psf->weights && i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++)
            sfu_fft_set_real(
                psf->weights, is_double, i * psf->shape.pitch + j,
                sfu_kernel_weight(kernel, kernel->width - 1 - j, kernel->height - 1 - i));
    return psf->weights;
}

/* The transform length with the least work for `outputs` and for half as many, since a layer often
 * fills only part of a tile. */
static int32_t choose_length(int32_t taps, int32_t outputs) {
    int32_t best = 0;
    double least = INFINITY;
    for (int32_t length = sfu_fft_length_from(taps);; length = sfu_fft_length_from(length + 1)) {
        int32_t step = length - taps + 1;
        int64_t count = sfu_ceil_div(outputs, step);
        double work = (double)(count + sfu_ceil_div(outputs, 2 * step)) * length * log2(length);
        if (work < least) {
            least = work;
            best = length;
        }
        if (count == 1)
            return best;
    }
}

/* The correlation of one plane with `kernel`, which it borrows. Under the wrap border a source may
 * carry its own margin, as a patch does. The image is at least as large as the kernel, so that no
 * method folds the kernel. */
static sfu_operation weighted_sum(const sfu_kernel *kernel, sfu_size tile, sfu_type type) {
    sfu_size size = {SFU_MAX(tile.width, kernel->width), SFU_MAX(tile.height, kernel->height)};
    sfu_point reach = kernel->anchor;
    return (sfu_operation){.format = {size, .channels = 1, .colours = 1, .type = type,
                                      .out_type = type, .border = SFU_BORDER_WRAP, .white = 1},
                           .window = {SFU_WINDOW_SUM,
                                      {reach.x, reach.y, reach.x, reach.y},
                                      .sum = {1, {*kernel}, SFU_METHOD_AUTO}}};
}

static sfu_status prepare_blur(sfu_blurs *blurs, const sfu_kernel *kernel, sfu_size tile,
                               bool may_be_non_finite, blur *b, sfu_error *error) {
    if (!make_psf(kernel, blurs->is_double, &b->psf))
        return SFU_NO_MEMORY(error);
    if (kernel->width * kernel->height >= LEAST_FFT_TAPS || b->is_halved) {
        sfu_size taps = {kernel->width, kernel->height};
        sfu_size size = {choose_length(taps.width, tile.width),
                         choose_length(taps.height, tile.height)};
        b->transform = sfu_fft_transform_create(size, blurs->one_thread.isa, blurs->is_double);
        if (b->transform)
            b->spectrum = sfu_fft_spectrum_create(b->transform, kernel->weights, taps);
        if (!b->spectrum)
            return SFU_NO_MEMORY(error);
        if (!may_be_non_finite)
            return SFU_OK;
    }
    b->sum = weighted_sum(kernel, tile, blurs->is_double ? SFU_F64 : SFU_F32);
    sfu_prepared prepared = {0};
    SFU_TRY(sfu_cpu_prepare(&blurs->one_thread.device, &b->sum, &prepared, error));
    b->prepared = prepared;
    return SFU_OK;
}

static sfu_status prepare_at_its_size(sfu_blurs *blurs, const sfu_operation *operation,
                                      const sfu_kernel *kernel, sfu_size tile, blur *b,
                                      sfu_error *error) {
    b->reach = kernel->anchor;
    b->is_halved = sfu_suits_half_size(operation, kernel);
    if (!b->is_halved)
        return prepare_blur(blurs, kernel, tile, sfu_may_be_non_finite(&operation->format), b,
                            error);
    sfu_kernel half = {0};
    sfu_size half_tile = {(tile.width + 1) / 2 + SFU_HALF_SIZE_EXTRA,
                          (tile.height + 1) / 2 + SFU_HALF_SIZE_EXTRA};
    sfu_status status = sfu_kernel_halve(kernel, &half, error);
    if (status == SFU_OK)
        status = prepare_blur(blurs, &half, half_tile, false, b, error);
    b->reach = sfu_half_size_reach(&half);
    sfu_patch *plane = &blurs->half_plane;
    plane->width = SFU_MAX(plane->width, half_tile.width + half.width);
    plane->height = SFU_MAX(plane->height, half_tile.height + half.height);
    plane->pitch = sfu_round_up(plane->width, SFU_PATCH_LANES) + SFU_PATCH_LANES;
    sfu_kernel_free(&half);
    return status;
}

sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_operation *operation, sfu_size tile,
                            bool is_double, sfu_blurs **blurs, sfu_error *error) {
    const sfu_layers *layers = operation->window.layers;
    int kernels = layers->kernel_count, count = layers->blur_count * kernels;
    sfu_blurs *all = calloc(1, sizeof *all + count * sizeof(blur));
    if (!all)
        return SFU_NO_MEMORY(error);
    *all = (sfu_blurs){
        .one_thread = {.device = cpu->device, .isa = cpu->isa, .pool = sfu_pool_create(1)},
        .is_double = is_double,
        .kernel_count = kernels,
        .count = count,
        .reach = layers->reach};
    sfu_status status = all->one_thread.pool ? SFU_OK : SFU_NO_MEMORY(error);
    for (int i = 0; i < count && status == SFU_OK; i++) {
        blur *b = &all->each[i];
        status = prepare_at_its_size(
            all, operation, &layers->blurs[i / kernels].kernels[i % kernels], tile, b, error);
        all->reach = SFU_MAX(all->reach, SFU_MAX(b->reach.x, b->reach.y));
        if (b->transform)
            all->transform_bytes = SFU_MAX(all->transform_bytes, b->transform->scratch_bytes);
    }
    if (status == SFU_OK)
        *blurs = all;
    else
        sfu_blurs_destroy(all);
    return status;
}

void sfu_blurs_destroy(sfu_blurs *blurs) {
    for (blur *b = blurs->each; b < blurs->each + blurs->count; b++) {
        free(b->psf.weights);
        free(b->transform);
        free(b->spectrum);
        if (b->prepared.state)
            sfu_cpu_release(&blurs->one_thread.device, &b->sum, &b->prepared);
    }
    sfu_pool_destroy(blurs->one_thread.pool);
    free(blurs);
}

static size_t half_plane_bytes(const sfu_blurs *blurs) {
    return (size_t)blurs->half_plane.pitch * blurs->half_plane.height *
           sfu_fft_real_size(blurs->is_double);
}

size_t sfu_blurs_scratch_bytes(const sfu_blurs *blurs) {
    return blurs->transform_bytes + 2 * half_plane_bytes(blurs);
}

sfu_point sfu_blur_reach(const sfu_blurs *blurs, int index) {
    return blurs->each[(ptrdiff_t)index * blurs->kernel_count].reach;
}

int32_t sfu_blurs_reach(const sfu_blurs *blurs) {
    return blurs->reach;
}

static bool is_zero(const char *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

/* Fills as many outputs as one transform covers. */
static void transform_cell(const blur *b, sfu_patch cell, const char *source, char *destination,
                           void *scratch) {
    const sfu_fft_transform *transform = b->transform;
    size_t size = sfu_fft_real_size(transform->is_double);
    size_t stride = cell.pitch * size, tile_stride = transform->pitch * size;
    size_t input_bytes = (cell.width + b->psf.shape.width - 1) * size;
    int32_t first = 0, end = cell.height + b->psf.shape.height - 1;
    while (first < end && is_zero(source + first * stride, input_bytes))
        first++;
    if (first == end) {
        for (int32_t y = 0; y < cell.height; y++)
            memset(destination + y * stride, 0, cell.width * size);
        return;
    }
    char *tile = (char *)scratch + transform->panel_bytes;
    for (int32_t y = 0; y < transform->height; y++) {
        size_t given = y >= first && y < end ? input_bytes : 0;
        if (given)
            memcpy(tile + y * tile_stride, source + y * stride, given);
        memset(tile + y * tile_stride + given, 0, transform->width * size - given);
    }
    transform->kernels->correlate(transform, tile, scratch, b->spectrum);
    for (int32_t y = 0; y < cell.height; y++)
        memcpy(destination + y * stride, tile + y * tile_stride, cell.width * size);
}

static void overlap_save(const blur *b, const sfu_blur_task *task, const char *source,
                         char *destination) {
    sfu_patch all = task->patch;
    sfu_size step = {b->transform->width - b->psf.shape.width + 1,
                     b->transform->height - b->psf.shape.height + 1};
    for (int32_t y = 0; y < all.height; y += step.height)
        for (int32_t x = 0; x < all.width; x += step.width) {
            sfu_patch cell = {SFU_MIN(step.width, all.width - x),
                              SFU_MIN(step.height, all.height - y), all.pitch};
            size_t offset = (y * all.pitch + x) * sfu_fft_real_size(b->transform->is_double);
            transform_cell(b, cell, source + offset, destination + offset, task->scratch);
        }
}

static sfu_view view_of(void *data, sfu_type type, sfu_patch patch, sfu_point margin) {
    sfu_image image =
        sfu_image_packed(data, type, patch.width + 2 * margin.x, patch.height + 2 * margin.y, 1);
    image.row_stride = patch.pitch * image.pixel_stride;
    return (sfu_view){image, {-margin.x, -margin.y}};
}

/* Compares rough counts of cycles. They are the same for every instruction set. */
static bool scattering_is_cheaper(sfu_patch taps, sfu_patch patch, int64_t nonzero) {
    enum { TAPS_PER_STEP = 8 };
    double each_nonzero = 10 + 2.0 * taps.height * (double)sfu_ceil_div(taps.width, TAPS_PER_STEP);
    double each_input = fmin(1 + taps.width * taps.height / 12.0, 10);
    return (double)nonzero * each_nonzero <
           each_input * (patch.width + taps.width) * (patch.height + taps.height);
}

static bool correlate(const blur *b, const sfu_blur_task *task, void *source, int64_t nonzero,
                      bool suits_fft, void *destination) {
    const sfu_blurs *blurs = task->blurs;
    if (task->blur == 0) { /* the layer in focus */
        size_t size = sfu_fft_real_size(blurs->is_double), stride = task->patch.pitch * size;
        for (int32_t y = 0; y < task->patch.height; y++)
            memcpy((char *)destination + y * stride, (char *)source + y * stride,
                   task->patch.width * size);
        return true;
    }
    if (scattering_is_cheaper(b->psf.shape, task->patch, nonzero)) {
        sfu_layers_kernels_for(blurs->one_thread.isa, blurs->is_double)
            ->scatter(&b->psf, task->patch, source, destination);
        return true;
    }
    if (b->spectrum && suits_fft) {
        overlap_save(b, task, source, destination);
        return true;
    }
    sfu_type type = b->sum.format.type;
    sfu_job job = {
        .source = view_of(source, type, task->patch, b->sum.window.sum.kernels[0].anchor),
        .destination = view_of(destination, type, task->patch, (sfu_point){0, 0}),
    };
    sfu_cpu cpu = blurs->one_thread;
    return sfu_cpu_run(&cpu.device, &b->sum, &b->prepared, &job, NULL) == SFU_OK;
}

/* The small pixels start at even coordinates of the image, so that all tiles and parts agree. */
static void blur_at_half_size(const blur *b, const sfu_blur_task *task, const char *source,
                              const char *factors, int64_t nonzero, void *destination) {
    const sfu_blurs *blurs = task->blurs;
    const sfu_layers_kernels *kernels =
        sfu_layers_kernels_for(blurs->one_thread.isa, blurs->is_double);
    char *means = (char *)task->scratch + blurs->transform_bytes;
    char *blurred = means + half_plane_bytes(blurs);
    sfu_patch full = task->patch;
    sfu_point odd = {task->corner.x & 1, task->corner.y & 1};
    sfu_blur_task small = *task;
    small.patch =
        (sfu_patch){(full.width + odd.x) / 2 + SFU_HALF_SIZE_EXTRA,
                    (full.height + odd.y) / 2 + SFU_HALF_SIZE_EXTRA, blurs->half_plane.pitch};
    sfu_patch inputs = {small.patch.width + b->psf.shape.width - 1,
                        small.patch.height + b->psf.shape.height - 1, small.patch.pitch};
    size_t start = ((1 - odd.y) * full.pitch + 1 - odd.x) * sfu_fft_real_size(blurs->is_double);
    kernels->shrink(inputs, source + start, factors ? factors + start : NULL, full.pitch, means);
    correlate(b, &small, means, nonzero, true, blurred);
    kernels->enlarge(full, blurred, small.patch.pitch, odd, means, destination);
}

bool sfu_blur_plane(const sfu_blur_task *task, void *source, const void *factors, int64_t nonzero,
                    bool suits_fft, void *destination) {
    const sfu_blurs *blurs = task->blurs;
    const blur *b = &blurs->each[task->blur * blurs->kernel_count + task->kernel];
    if (b->is_halved) {
        blur_at_half_size(b, task, source, factors, nonzero, destination);
        return true;
    }
    const sfu_layers_kernels *kernels =
        sfu_layers_kernels_for(blurs->one_thread.isa, blurs->is_double);
    if (factors && task->blur == 0) {
        kernels->multiply(task->patch, factors, source, destination);
        return true;
    }
    if (factors) {
        sfu_patch inputs = {task->patch.width + 2 * b->reach.x, task->patch.height + 2 * b->reach.y,
                            task->patch.pitch};
        kernels->multiply(inputs, factors, source, task->products);
    }
    return correlate(b, task, factors ? task->products : source, nonzero, suits_fft, destination);
}
