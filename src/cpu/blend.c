/* Mixing the filtered picture with the source through a mask. */
#include "cpu/cpu.h"
#include "cpu/tile/pixels.h"

/* Where mixing is exact at the ends, rows are mixed in stretches of this many pixels, until the
 * mask is 0 or full for as long. */
#define STRETCH 64

/* Each pair is the source's, then the filtered. */
typedef struct blender {
    sfu_pixels pixels;
    size_t least_run; /* of shares of 0 or 1 that is not mixed */
    void *shares, *colours[2][SFU_GROUP], *alpha[2];
} blender;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    blender *own = worker;
    const sfu_format *format = &job->operation->format;
    bool is_double = format->type == SFU_F64 || format->out_type == SFU_F64 ||
                     job->job->mask.image.type == SFU_F64;
    sfu_pixels_set_up(&own->pixels, job, is_double, (size_t)largest.width, arena);
    own->least_run = sfu_mixing_is_exact(format) ? STRETCH : 1;
    size_t bytes = (size_t)largest.width * own->pixels.real_size;
    own->shares = sfu_arena_take(arena, bytes);
    for (int side = 0; side < 2; side++) {
        own->alpha[side] = sfu_arena_take(arena, bytes);
        for (int i = 0; i < SFU_GROUP; i++)
            own->colours[side][i] = sfu_arena_take(arena, bytes);
    }
}

static void restore(const blender *own, sfu_span span) {
    const sfu_view *source = &own->pixels.job->job->source;
    bool interleaved = sfu_job_is_packed(own->pixels.job->job) &&
                       source->image.type == own->pixels.job->job->destination.image.type;
    for (int part = 0; part < sfu_channel_groups(source->image.channels); part++) {
        sfu_channels channels = sfu_channel_group(source->image.channels, part, interleaved);
        sfu_copy_row(&own->pixels, span, channels, own->colours[0]);
    }
}

static void mix(const blender *own, sfu_span span, const void *shares) {
    const sfu_pixels *pixels = &own->pixels;
    const sfu_operation *operation = pixels->job->operation;
    const sfu_view *views[2] = {&pixels->job->job->source, &pixels->job->job->destination};
    bool has_alpha = operation->format.alpha != SFU_ALPHA_NONE;
    bool is_straight = has_alpha && !pixels->keeps_premultiplied;
    size_t count = (size_t)span.width;

    /* The first group overwrites the filtered alpha, so it goes last. */
    for (int part = sfu_channel_groups(operation->format.colours) - 1; part >= 0; part--) {
        sfu_channels colours = sfu_channel_group(operation->format.colours, part, false);
        for (int side = 0; side < 2; side++) {
            sfu_read_colours(pixels, views[side], span, colours, own->colours[side],
                             own->alpha[side]);
            for (int i = 0; is_straight && i < colours.count; i++)
                pixels->kernels->weigh(own->colours[side][i], own->alpha[side], count);
        }
        if (has_alpha)
            pixels->kernels->mix(own->alpha[1], own->alpha[0], shares, count);
        for (int i = 0; i < colours.count; i++) {
            pixels->kernels->mix(own->colours[1][i], own->colours[0][i], shares, count);
            if (is_straight)
                pixels->kernels->divide(own->colours[1][i], own->alpha[1], 1, 0, count);
        }
        sfu_write_colours(pixels, span, colours, own->colours[1], own->alpha[1]);
    }
}

static const void *share_at(const blender *own, int32_t x) {
    return (const char *)own->shares + (size_t)x * own->pixels.real_size;
}

static double share_value(const blender *own, int32_t x) {
    return sfu_sample_get(share_at(own, x), own->pixels.is_double ? SFU_F64 : SFU_F32);
}

/* The length of the run of 0 or of 1 that starts at x, if that is not to be mixed; or else 0. */
static int32_t unmixed_run(const blender *own, int32_t x, int32_t width) {
    double share = share_value(own, x);
    if (share != 0 && share != 1)
        return 0;
    size_t length = own->pixels.kernels->run_length(share_at(own, x), (size_t)(width - x));
    return length >= own->least_run || x + (int32_t)length == width ? (int32_t)length : 0;
}

static void blend_row(const blender *own, sfu_span row) {
    sfu_read_mask(&own->pixels, row, own->shares);
    for (int32_t x = 0; x < row.width;) {
        int32_t first = x, run = 0;
        while (x < row.width && (run = unmixed_run(own, x, row.width)) == 0)
            x = SFU_MIN(x + (int32_t)own->least_run, row.width);
        if (x > first)
            mix(own, (sfu_span){row.x + first, row.y, x - first}, share_at(own, first));
        if (run > 0 && share_value(own, x) == 0)
            restore(own, (sfu_span){row.x + x, row.y, run});
        x += run;
    }
}

static void blend_tile(void *worker, const sfu_tile *tile) {
    sfu_rect rect = tile->rect;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        blend_row(worker, (sfu_span){rect.x, y, rect.width});
}

sfu_status sfu_cpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error) {
    sfu_operation mixing = sfu_operation_on(format);
    sfu_cpu_job own = {(const sfu_cpu *)device, &mixing, NULL, job};
    sfu_tiling tiling = {.tile = sfu_even_tile(&own, (sfu_size){1024, 64}, 32),
                         .exact = true,
                         .worker_size = sizeof(blender),
                         .set_up = set_up,
                         .run = blend_tile};
    return sfu_run_tiles(&own, &tiling, error);
}
