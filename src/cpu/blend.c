/* Mixing the filtered picture with the source through a mask. */
#include "cpu/cpu.h"
#include "cpu/tile/pixels.h"

/* Doubles hold every type's samples exactly. Each pair is the source's, then the filtered. */
typedef struct blender {
    sfu_pixels pixels;
    double *shares;
    void *colours[2][SFU_GROUP], *alpha[2];
} blender;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    blender *own = worker;
    size_t bytes = (size_t)largest.width * sizeof(double);
    sfu_pixels_set_up(&own->pixels, job, true, (size_t)largest.width, arena);
    own->shares = sfu_arena_take(arena, bytes);
    for (int side = 0; side < 2; side++) {
        own->alpha[side] = sfu_arena_take(arena, bytes);
        for (int i = 0; i < SFU_GROUP; i++)
            own->colours[side][i] = sfu_arena_take(arena, bytes);
    }
}

static void restore(const blender *own, sfu_span span) {
    const sfu_view *source = &own->pixels.job->job->source;
    for (int part = 0; part < sfu_channel_groups(source->image.channels); part++) {
        sfu_channels channels = sfu_channel_group(source->image.channels, part, false);
        sfu_copy_row(&own->pixels, span, channels, own->colours[0]);
    }
}

static void mix(const blender *own, sfu_span span, const double *shares) {
    const sfu_pixels *pixels = &own->pixels;
    const sfu_operation *operation = pixels->job->operation;
    const sfu_view *views[2] = {&pixels->job->job->source, &pixels->job->job->destination};
    bool has_alpha = operation->format.alpha != SFU_ALPHA_NONE;
    size_t count = (size_t)span.width;

    /* The first group overwrites the filtered alpha, so it goes last. */
    for (int part = sfu_channel_groups(operation->format.colours) - 1; part >= 0; part--) {
        sfu_channels colours = sfu_channel_group(operation->format.colours, part, false);
        for (int side = 0; side < 2; side++) {
            sfu_read_colours(pixels, views[side], span, colours, own->colours[side],
                             own->alpha[side]);
            for (int i = 0; has_alpha && i < colours.count; i++)
                pixels->kernels->weigh(own->colours[side][i], own->alpha[side], count);
        }
        if (has_alpha)
            pixels->kernels->mix(own->alpha[1], own->alpha[0], shares, count);
        for (int i = 0; i < colours.count; i++) {
            pixels->kernels->mix(own->colours[1][i], own->colours[0][i], shares, count);
            if (has_alpha)
                pixels->kernels->divide(own->colours[1][i], own->alpha[1], 1, 0, count);
        }
        sfu_write_colours(pixels, span, colours, own->colours[1], own->alpha[1]);
    }
}

typedef enum effect { KEEPS_SOURCE, MIXES, KEEPS_FILTERED } effect;

static effect effect_of(double share, double full) {
    return share >= full ? KEEPS_FILTERED : share > 0 ? MIXES : KEEPS_SOURCE;
}

static void blend_tile(void *worker, const sfu_tile *tile) {
    const blender *own = worker;
    const sfu_view *mask = &own->pixels.job->job->mask;
    double full = sfu_types[mask->image.type].white, *shares = own->shares;
    sfu_rect rect = tile->rect;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        sfu_read_reals(&own->pixels, mask, (sfu_span){rect.x, y, rect.width},
                       (sfu_channels){0, 1, false}, (void *const[]){shares});
        for (int32_t first = 0, end = 0; first < rect.width; first = end) {
            effect what = effect_of(shares[first], full);
            for (; end < rect.width && effect_of(shares[end], full) == what; end++)
                shares[end] *= 1 / full;
            sfu_span span = {rect.x + first, y, end - first};
            if (what == KEEPS_SOURCE)
                restore(own, span);
            else if (what == MIXES)
                mix(own, span, shares + first);
        }
    }
}

sfu_status sfu_cpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error) {
    sfu_operation mixing = sfu_operation_on(format);
    sfu_cpu_job own = {(const sfu_cpu *)device, &mixing, NULL, job};
    sfu_tiling tiling = {.tile = sfu_even_tile(&own, (sfu_size){512, 128}, 32),
                         .exact = true,
                         .worker_size = sizeof(blender),
                         .set_up = set_up,
                         .run = blend_tile};
    return sfu_run_tiles(&own, &tiling, error);
}
