#include "cpu/tile/planes.h"

#include <math.h>
#include <string.h>

#include "cpu/tile/normalize.h"
#include "cpu/tile/rgba.h"

/* Weights outside this range could underflow in single precision, or overflow with samples of 1e30.
 */
#define LEAST_SINGLE_WEIGHT 1e-30
#define MOST_SINGLE_WEIGHT 1e7

static void lay_out(const sfu_operation *operation, sfu_planes *planes) {
    int colours = sfu_row_count(planes->colours);
    int last_kernel = sfu_operation_kernel_count(operation) - 1;
    sfu_plane_layout layout = sfu_lay_out_planes(operation, colours);
    planes->count = layout.count;
    planes->alpha_plane = layout.alpha;
    for (int i = 0; i < colours; i++) {
        int kernel = SFU_MIN(planes->colours.first + i, last_kernel);
        planes->plane[i] = (sfu_plane){kernel, layout.alpha};
        if (layout.divisors >= 0) {
            planes->plane[i].divisor = layout.divisors + i;
            planes->plane[layout.divisors + i] = (sfu_plane){kernel, -1};
        }
    }
    if (layout.alpha >= 0)
        planes->plane[layout.alpha] = (sfu_plane){last_kernel, layout.alpha_divisor};
    if (layout.alpha_divisor >= 0)
        planes->plane[layout.alpha_divisor] = (sfu_plane){last_kernel, -1};
}

int sfu_planes_parts(const sfu_operation *operation) {
    return sfu_channel_groups(operation->format.colours);
}

int sfu_planes_count(const sfu_operation *operation) {
    return sfu_lay_out_planes(operation, SFU_MIN(operation->format.colours, SFU_GROUP)).count;
}

bool sfu_planes_are_plain(const sfu_operation *operation) {
    return operation->format.alpha == SFU_ALPHA_NONE && !operation->format.skip_nan &&
           sfu_operation_kernel_count(operation) == 1;
}

bool sfu_planes_need_double(const sfu_operation *operation) {
    bool is_sum = operation->window.kind == SFU_WINDOW_SUM;
    for (int k = 0; is_sum && k < operation->window.sum.kernel_count; k++) {
        const sfu_kernel *kernel = &operation->window.sum.kernels[k];
        if (kernel->smallest < LEAST_SINGLE_WEIGHT || kernel->absolute_sum > MOST_SINGLE_WEIGHT)
            return true;
    }
    return operation->format.type == SFU_F64 || operation->format.out_type == SFU_F64;
}

void sfu_planes_set_up(sfu_planes *planes, const sfu_cpu_job *job, bool is_double,
                       bool may_interleave, int32_t width, sfu_arena *arena) {
    const sfu_operation *operation = job->operation;
    bool interleaved = may_interleave && operation->format.channels > 1 &&
                       sfu_planes_are_plain(operation) &&
                       operation->pointwise.highlight_gain == 0 && sfu_job_is_packed(job->job);
    planes->step = interleaved ? operation->format.channels : 1;
    size_t capacity = (size_t)width * (size_t)planes->step;
    sfu_pixels_set_up(&planes->pixels, job, is_double, capacity, arena);
    for (size_t i = 0; i < SFU_COUNT(planes->spare); i++)
        planes->spare[i] = sfu_arena_take(arena, capacity * planes->pixels.real_size);
    if (sfu_renormalizes(operation))
        sfu_edges_set_up(planes, arena);
    sfu_planes_select(planes, 0);
}

void sfu_planes_select(sfu_planes *planes, int part) {
    const sfu_operation *operation = planes->pixels.job->operation;
    planes->colours = sfu_channel_group(operation->format.colours, part, planes->step > 1);
    lay_out(operation, planes);
}

/* ---- Reading ---- */

static void boost_highlights(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_sample_kernels *kernels = planes->pixels.kernels;
    void *gains = planes->spare[SFU_SPARE_FACTORS];
    sfu_read_highlights(&planes->pixels, span, operation->pointwise.highlight_threshold, gains,
                        planes->spare);
    kernels->scale(gains, gains, operation->pointwise.highlight_gain, 1, (size_t)span.width);
    for (int i = 0; i < planes->colours.count; i++)
        kernels->weigh(rows[i], gains, (size_t)span.width);
}

/* Makes `valid` the weight of each sample of `row`, and weighs the row by it. The zeros outside the
 * image count as data, unless the border is to renormalize. */
static void skip_missing(const sfu_planes *planes, sfu_span span, void *row, const void *weights,
                         void *valid) {
    const sfu_operation *operation = planes->pixels.job->operation;
    size_t size = planes->pixels.real_size;
    planes->pixels.kernels->find_valid(valid, row, weights, (size_t)span.width);
    planes->pixels.kernels->weigh(row, valid, (size_t)span.width);
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return;
    bool inside = span.y >= 0 && span.y < operation->format.size.height;
    int32_t first = inside ? SFU_CLAMP(-span.x, 0, span.width) : span.width;
    int32_t end = SFU_CLAMP(operation->format.size.width - span.x, first, span.width);
    memset(valid, 0, (size_t)first * size);
    memset(sfu_planes_at(planes, valid, end), 0, (size_t)(span.width - end) * size);
}

void sfu_planes_read(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    if (sfu_rgba_read(planes, span, rows))
        return;
    const sfu_pixels *pixels = &planes->pixels;
    const sfu_operation *operation = pixels->job->operation;
    void *alpha = planes->alpha_plane >= 0 ? rows[planes->alpha_plane] : NULL;
    sfu_read_colours(pixels, &pixels->job->job->source, span, planes->colours, rows,
                     alpha ? alpha : planes->spare[SFU_SPARE_ALPHA]);
    if (operation->pointwise.highlight_gain != 0)
        boost_highlights(planes, span, rows);

    for (int i = 0; i < sfu_row_count(planes->colours); i++) {
        int divisor = planes->plane[i].divisor;
        if (operation->format.skip_nan) {
            skip_missing(planes, span, rows[i], alpha, rows[divisor]);
        } else if (alpha) {
            pixels->kernels->weigh(rows[i], alpha, (size_t)span.width);
            if (divisor != planes->alpha_plane)
                memcpy(rows[divisor], alpha, (size_t)span.width * pixels->real_size);
        }
    }
    if (alpha && operation->format.skip_nan)
        skip_missing(planes, span, alpha, NULL, rows[planes->plane[planes->alpha_plane].divisor]);
}

static bool holds_planes(const sfu_planes *planes, const sfu_view *view) {
    const sfu_operation *operation = planes->pixels.job->operation;
    return planes->may_borrow &&
           view->image.type == (planes->pixels.is_double ? SFU_F64 : SFU_F32) &&
           sfu_planes_are_plain(operation) && !operation->format.linear;
}

void sfu_planes_borrow(const sfu_planes *planes, sfu_span span, void *const buffers[],
                       void *rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    if (holds_planes(planes, &job->job->source) && job->operation->pointwise.highlight_gain == 0) {
        sfu_read_row(job, &job->job->source, span, planes->colours, buffers, (const void **)rows);
        return;
    }
    memcpy(rows, buffers, (size_t)planes->count * sizeof *rows);
    sfu_planes_read(planes, span, rows);
}

/* ---- Writing ---- */

sfu_span sfu_planes_finished(const sfu_operation *operation, sfu_span span) {
    sfu_span none = {span.x, span.y, 0};
    if (!sfu_planes_are_plain(operation) || operation->format.linear ||
        operation->pointwise.unsharp || operation->pointwise.offset != 0)
        return none;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return span;
    sfu_rect uncut =
        sfu_rect_intersect((sfu_rect){span.x, span.y, span.width, 1}, sfu_uncut_rect(operation));
    return sfu_rect_is_empty(uncut) ? none : (sfu_span){uncut.x, span.y, uncut.width};
}

void sfu_planes_targets(const sfu_planes *planes, sfu_span span, void *const buffers[],
                        void *rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    if (holds_planes(planes, &job->job->destination) &&
        sfu_planes_finished(job->operation, span).width == span.width)
        sfu_row_targets(job, span, planes->colours, buffers, rows);
    else
        memcpy(rows, buffers, (size_t)planes->count * sizeof *rows);
}

static void read_input(const sfu_planes *planes, sfu_span span) {
    sfu_read_colours(&planes->pixels, &planes->pixels.job->job->source, span, planes->colours,
                     planes->spare, planes->spare[SFU_SPARE_ALPHA]);
}

/* Where a kernel with a hole at its anchor has no weight inside the image, the input is kept. */
static void keep_unreached(const sfu_planes *planes, sfu_span span, int plane, int spare,
                           void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_kernel *kernel = &operation->window.sum.kernels[planes->plane[plane].kernel];
    if (!sfu_may_miss_image(operation, planes->plane[plane].kernel))
        return;
    bool has_input = false;
    int32_t last_whole = operation->format.size.width - 1 - operation->window.halo.right - span.x;
    for (int32_t x = 0; x < span.width; x++) {
        if (sfu_kernel_inside(kernel, operation->format.size, span.x + x, span.y) != 0) {
            if (span.x + x >= operation->window.halo.left)
                x = SFU_MAX(x, last_whole);
            continue;
        }
        if (!has_input)
            read_input(planes, span);
        has_input = true;
        memcpy(sfu_planes_at(planes, rows[plane], x),
               sfu_planes_at(planes, planes->spare[spare], x),
               (size_t)planes->step * planes->pixels.real_size);
    }
}

/* Turns the filtered planes into straight colours and alpha. */
static void finish_means(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_sample_kernels *kernels = planes->pixels.kernels;
    int colours = sfu_row_count(planes->colours), alpha = planes->alpha_plane;
    double no_data = operation->format.skip_nan ? NAN : 0;
    for (int i = 0; i < colours; i++) {
        sfu_plane plane = planes->plane[i];
        double gain = sfu_whole_weight(operation, plane.kernel);
        if (plane.divisor >= 0)
            kernels->divide(rows[i], rows[plane.divisor], gain, no_data, (size_t)span.width);
        else
            sfu_normalize(planes, span, plane.kernel, gain, rows[i]);
    }
    if (alpha >= 0 && operation->format.skip_nan)
        kernels->divide(rows[alpha], rows[planes->plane[alpha].divisor], 1, NAN,
                        (size_t)span.width);
    else if (alpha >= 0)
        sfu_normalize(planes, span, planes->plane[alpha].kernel, 1, rows[alpha]);

    for (int i = 0; i < colours; i++)
        keep_unreached(planes, span, i, i, rows);
    if (alpha >= 0)
        keep_unreached(planes, span, alpha, SFU_SPARE_ALPHA, rows);
}

void sfu_planes_write(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    if (sfu_rgba_write(planes, span, rows))
        return;
    const sfu_operation *operation = planes->pixels.job->operation;
    finish_means(planes, span, rows);

    bool copies_alpha = operation->pointwise.unsharp || planes->alpha_plane < 0;
    if (operation->pointwise.unsharp || (copies_alpha && operation->format.alpha != SFU_ALPHA_NONE))
        read_input(planes, span);
    for (int i = 0; operation->pointwise.unsharp && i < sfu_row_count(planes->colours); i++)
        planes->pixels.kernels->unsharp(rows[i], planes->spare[i], operation->pointwise.amount,
                                        operation->pointwise.threshold,
                                        sfu_row_samples(span, planes->colours));
    sfu_write_colours(&planes->pixels, span, planes->colours, rows,
                      copies_alpha ? planes->spare[SFU_SPARE_ALPHA] : rows[planes->alpha_plane]);
}
