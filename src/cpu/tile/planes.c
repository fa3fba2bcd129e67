#include "cpu/tile/planes.h"

#include <math.h>
#include <string.h>

#include "cpu/tile/masked.h"
#include "cpu/tile/rgba_simd.h"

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
    planes->mask_plane = layout.mask;
    for (int i = 0; i < colours; i++) {
        int kernel = SFU_MIN(planes->colours.first + i, last_kernel);
        planes->plane[i] =
            (sfu_plane){kernel, sfu_divides_by_alpha(operation) ? layout.alpha : layout.mask};
        if (layout.divisors >= 0) {
            planes->plane[i].divisor = layout.divisors + i;
            planes->plane[layout.divisors + i] = (sfu_plane){kernel, -1};
        }
    }
    if (layout.alpha >= 0)
        planes->plane[layout.alpha] = (sfu_plane){last_kernel, layout.alpha_divisor};
    if (layout.alpha_divisor >= 0)
        planes->plane[layout.alpha_divisor] = (sfu_plane){last_kernel, -1};
    if (layout.mask >= 0)
        planes->plane[layout.mask] = (sfu_plane){last_kernel, -1};
}

int sfu_planes_parts(const sfu_operation *operation) {
    return sfu_channel_groups(operation->format.colours);
}

int sfu_planes_count(const sfu_operation *operation) {
    return sfu_lay_out_planes(operation, SFU_MIN(operation->format.colours, SFU_GROUP)).count;
}

bool sfu_planes_are_plain(const sfu_operation *operation) {
    return operation->format.alpha == SFU_ALPHA_NONE && !operation->format.skip_nan &&
           !operation->format.has_nodata && !operation->pointwise.weighs_by_mask &&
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
    unsigned conversions = SFU_FEATURE_OTHER_TYPE | SFU_FEATURE_OTHER_WHITE;
    planes->is_bare = !(sfu_operation_features(operation) & ~conversions) &&
                      operation->pointwise.rounding_bias == 0 && !sfu_may_miss_image(operation, 0);
    planes->are_masked_bytes = !is_double && sfu_is_on_masked_bytes(operation);
    planes->only_skips_nan =
        (sfu_operation_features(operation) & ~SFU_FEATURE_PRESERVE_NAN) == SFU_FEATURE_SKIP_NAN &&
        job->job->source.image.type == (is_double ? SFU_F64 : SFU_F32);
    size_t capacity = (size_t)width * (size_t)planes->step;
    sfu_pixels_set_up(&planes->pixels, job, is_double, capacity, arena);
    for (size_t i = 0; i < SFU_COUNT(planes->spare); i++)
        planes->spare[i] = sfu_arena_take(arena, capacity * planes->pixels.real_size);
    sfu_normalizer_set_up(&planes->normalizer, &planes->pixels, planes->step,
                          planes->spare[SFU_SPARE_FACTORS], arena);
    sfu_planes_select(planes, 0);
}

void sfu_planes_select(sfu_planes *planes, int part) {
    const sfu_operation *operation = planes->pixels.job->operation;
    planes->colours = sfu_channel_group(operation->format.colours, part, planes->step > 1);
    lay_out(operation, planes);
}

/* ---- Packed RGBA bytes in stored light, the commonest image with alpha ---- */

/* These take one pass each way, and give the same bits as the general steps below. */
static bool is_packed_rgba(const sfu_planes *planes, sfu_span span) {
    const sfu_cpu_job *job = planes->pixels.job;
    const sfu_format *format = &job->operation->format;
    unsigned on_store = SFU_FEATURE_UNSHARP | SFU_FEATURE_OFFSET;
    return planes->alpha_plane == SFU_RGBA_ALPHA && format->channels == SFU_RGBA &&
           format->type == SFU_U8 &&
           (sfu_operation_features(job->operation) & ~on_store) == SFU_FEATURE_STRAIGHT_ALPHA &&
           !planes->pixels.is_double && span.width >= SFU_LEAST_RGBA_PIXELS &&
           sfu_job_is_packed(job->job);
}

static sfu_rgba_planes rgba_planes(const sfu_cpu_job *job, void *const rows[]) {
    sfu_rgba_planes placed;
    for (int c = 0; c < SFU_RGBA; c++) {
        placed.planes[c] = rows[c];
        placed.slots[c] = sfu_channel_slot(&job->job->source.image, c);
    }
    return placed;
}

static void read_rgba(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    const void *pixels;
    sfu_read_row(job, &job->job->source, span, (sfu_channels){0, SFU_RGBA, true},
                 planes->pixels.stored, &pixels);
    sfu_rgba_planes to = rgba_planes(job, rows);
    sfu_rgba_kernels_for(job->cpu->isa)->premultiply(&to, pixels, (size_t)span.width);
}

static void write_rgba(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    sfu_rgba_planes from = rgba_planes(job, rows);
    void *alpha = from.planes[SFU_RGBA_ALPHA] = planes->spare[SFU_SPARE_ALPHA];
    memcpy(alpha, rows[SFU_RGBA_ALPHA], (size_t)span.width * sizeof(float));
    sfu_normalize(&planes->normalizer, span, 0, 1, alpha);
    sfu_rgba_kernels_for(job->cpu->isa)
        ->unpremultiply(sfu_view_pixel(&job->job->destination, span.x, span.y), &from,
                        rows[SFU_RGBA_ALPHA], (float)sfu_whole_weight(job->operation, 0),
                        (size_t)span.width);
}

/* ---- Reading ---- */

void sfu_planes_apply_gains(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    void *gains = planes->spare[SFU_SPARE_FACTORS];
    sfu_read_reals(&planes->pixels, &job->job->inputs[job->operation->pointwise.gain_input], span,
                   (sfu_channels){0, 1, false}, &gains);
    for (int i = 0; i < planes->colours.count; i++)
        planes->pixels.kernels->weigh(rows[i], gains, (size_t)span.width);
}

/* The zeros outside the image count as data, unless the border is to renormalize. */
static void clear_outside(const sfu_planes *planes, sfu_span span, void *valid) {
    const sfu_format *format = &planes->pixels.job->operation->format;
    size_t size = planes->pixels.real_size;
    if (format->border != SFU_BORDER_RENORMALIZE)
        return;
    int32_t first, end;
    sfu_span_inside(format, span, &first, &end);
    memset(valid, 0, (size_t)first * size);
    memset(sfu_planes_at(planes, valid, end), 0, (size_t)(span.width - end) * size);
}

/* Makes `valid` the weight of each sample of `row`, and weighs the row by it. */
static void skip_missing(const sfu_planes *planes, sfu_span span, void *row, const void *weights,
                         void *valid) {
    planes->pixels.kernels->find_valid(valid, row, weights, (size_t)span.width);
    planes->pixels.kernels->weigh(row, valid, (size_t)span.width);
    clear_outside(planes, span, valid);
}

/* The same in one pass, straight from the source. */
static void read_skipping_nan(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    const void *samples[SFU_GROUP];
    sfu_read_row(job, &job->job->source, span, planes->colours, rows, samples);
    for (int i = 0; i < planes->colours.count; i++) {
        void *valid = rows[planes->plane[i].divisor];
        planes->pixels.kernels->split_valid(rows[i], valid, samples[i], (size_t)span.width);
        clear_outside(planes, span, valid);
    }
}

/* Weighs one plane, and fills its divisor, if it has one. `weights` may be NULL under skipping. */
static void weigh_plane(const sfu_planes *planes, sfu_span span, int plane, const void *weights,
                        void *const rows[]) {
    const sfu_pixels *pixels = &planes->pixels;
    int divisor = planes->plane[plane].divisor;
    if (divisor < 0)
        return;
    if (!weights || pixels->job->operation->format.skip_nan) {
        skip_missing(planes, span, rows[plane], weights, rows[divisor]);
        return;
    }
    pixels->kernels->weigh(rows[plane], weights, (size_t)span.width);
    if (rows[divisor] != weights)
        memcpy(rows[divisor], weights, (size_t)span.width * pixels->real_size);
}

void sfu_planes_read(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    if (planes->is_bare) {
        sfu_read_reals(&planes->pixels, &planes->pixels.job->job->source, span, planes->colours,
                       rows);
        return;
    }
    if (planes->are_masked_bytes) {
        sfu_read_masked_bytes(&planes->pixels, span, planes->colours, rows, planes->spare);
        return;
    }
    if (planes->only_skips_nan) {
        read_skipping_nan(planes, span, rows);
        return;
    }
    if (is_packed_rgba(planes, span)) {
        read_rgba(planes, span, rows);
        return;
    }
    const sfu_pixels *pixels = &planes->pixels;
    const sfu_operation *operation = pixels->job->operation;
    void *alpha = planes->alpha_plane >= 0 ? rows[planes->alpha_plane] : NULL;
    sfu_read_colours(pixels, &pixels->job->job->source, span, planes->colours, rows,
                     alpha ? alpha : planes->spare[SFU_SPARE_ALPHA]);
    if (operation->pointwise.highlight_gain != 0 && !planes->defers_gains)
        sfu_planes_apply_gains(planes, span, rows);

    void *weights = NULL;
    if (operation->pointwise.weighs_by_mask) {
        weights =
            planes->mask_plane >= 0 ? rows[planes->mask_plane] : planes->spare[SFU_SPARE_FACTORS];
        sfu_read_mask(pixels, span, weights);
    }
    bool divides = sfu_divides_by_alpha(operation);
    for (int i = 0; alpha && !divides && !pixels->keeps_premultiplied && i < planes->colours.count;
         i++)
        pixels->kernels->weigh(rows[i], alpha, (size_t)span.width);
    if (alpha)
        weigh_plane(planes, span, planes->alpha_plane, weights, rows);
    for (int i = 0; i < sfu_row_count(planes->colours); i++)
        weigh_plane(planes, span, i, divides ? alpha : weights, rows);
}

static bool is_usable_as_planes(const sfu_planes *planes, const sfu_view *view) {
    const sfu_operation *operation = planes->pixels.job->operation;
    return planes->may_borrow &&
           view->image.type == (planes->pixels.is_double ? SFU_F64 : SFU_F32) &&
           sfu_planes_are_plain(operation) && !operation->format.linear;
}

void sfu_planes_borrow(const sfu_planes *planes, sfu_span span, void *const buffers[],
                       void *rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    if (is_usable_as_planes(planes, &job->job->source) &&
        job->operation->pointwise.highlight_gain == 0) {
        sfu_read_row(job, &job->job->source, span, planes->colours, buffers, (const void **)rows);
        return;
    }
    memcpy(rows, buffers, (size_t)planes->count * sizeof *rows);
    sfu_planes_read(planes, span, rows);
}

sfu_strips sfu_planes_strips(const sfu_planes *planes, sfu_span span, sfu_halo halo) {
    const sfu_view *source = &planes->pixels.job->job->source;
    return is_usable_as_planes(planes, source)
               ? sfu_cut_off_ends(source, span, halo, planes->colours)
               : sfu_one_strip(span);
}

/* ---- Writing ---- */

sfu_span sfu_planes_finished(const sfu_operation *operation, sfu_span span) {
    sfu_span none = {span.x, span.y, 0};
    if (!sfu_planes_are_plain(operation) || operation->format.linear ||
        operation->pointwise.unsharp || operation->pointwise.offset != 0)
        return none;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return span;
    sfu_rect interior =
        sfu_rect_intersect((sfu_rect){span.x, span.y, span.width, 1}, sfu_interior(operation));
    return sfu_rect_is_empty(interior) ? none : (sfu_span){interior.x, span.y, interior.width};
}

/* Whether rows can be stored once their ends are scaled. */
static bool is_nearly_finished(const sfu_planes *planes, sfu_span span) {
    return planes->is_bare && sfu_scales_only_ends(&planes->normalizer, span.y);
}

void sfu_planes_targets(const sfu_planes *planes, sfu_span span, void *const buffers[],
                        void *rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    if (is_usable_as_planes(planes, &job->job->destination) && is_nearly_finished(planes, span))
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
    if (!sfu_may_miss_image(operation, planes->plane[plane].kernel))
        return;
    const sfu_kernel *kernel = &operation->window.sum.kernels[planes->plane[plane].kernel];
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

static void mix_by_mask(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_pixels *pixels = &planes->pixels;
    const sfu_operation *operation = pixels->job->operation;
    bool clips =
        operation->pointwise.highlight_gain != 0 && !sfu_types[operation->format.out_type].is_float;
    void *shares = planes->spare[SFU_SPARE_FACTORS];
    read_input(planes, span);
    sfu_read_mask(pixels, span, shares);
    for (int i = 0; i < planes->colours.count; i++) {
        if (clips)
            pixels->kernels->clamp(rows[i], sfu_types[operation->format.out_type].lowest,
                                   operation->format.white, (size_t)span.width);
        pixels->kernels->mix(rows[i], planes->spare[i], shares, (size_t)span.width);
    }
}

/* The input is also kept where such a kernel covers nothing that the mask selects. */
static void keep_unselected(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    if (!operation->pointwise.weighs_by_mask || operation->format.skip_nan)
        return;
    bool has_input = false;
    for (int i = 0; i < planes->count; i++) {
        sfu_plane plane = planes->plane[i];
        if (plane.divisor < 0 || !sfu_has_hole_at_anchor(operation, plane.kernel))
            continue;
        if (!has_input)
            read_input(planes, span);
        has_input = true;
        planes->pixels.kernels->replace_zero(
            rows[i], rows[planes->mask_plane >= 0 ? planes->mask_plane : plane.divisor],
            planes->spare[i == planes->alpha_plane ? SFU_SPARE_ALPHA : i], (size_t)span.width);
    }
}

/* Turns the filtered planes into colours and alpha. Under negative weights, alpha is F(a). */
static void finish_means(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_sample_kernels *kernels = planes->pixels.kernels;
    int colours = sfu_row_count(planes->colours), alpha = planes->alpha_plane;
    bool has_negative_weights = sfu_has_negative_weights(operation);
    double no_data = operation->format.skip_nan ? NAN : 0;
    for (int k = 0; k < colours + (alpha >= 0); k++) {
        int i = k < colours ? k : alpha;
        sfu_plane plane = planes->plane[i];
        double gain =
            i != alpha || has_negative_weights ? sfu_whole_weight(operation, plane.kernel) : 1;
        /* Negative weights can leave the valid samples a negative weight, which counts as none. */
        if (plane.divisor >= 0 && has_negative_weights)
            kernels->clamp(rows[plane.divisor], 0, INFINITY, (size_t)span.width);
        if (plane.divisor >= 0)
            kernels->divide(rows[i], rows[plane.divisor], gain, no_data, (size_t)span.width);
        else
            sfu_normalize(&planes->normalizer, span, plane.kernel, gain, rows[i]);
    }

    for (int i = 0; i < colours; i++)
        keep_unreached(planes, span, i, i, rows);
    if (alpha >= 0)
        keep_unreached(planes, span, alpha, SFU_SPARE_ALPHA, rows);
    keep_unselected(planes, span, rows);
}

/* Where alpha is copied, this lets the filtered colours fit it. The input is in the spare rows. */
static void fit_own_alpha(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_sample_kernels *kernels = planes->pixels.kernels;
    void *const *own = planes->spare;
    void *own_alpha = own[SFU_SPARE_ALPHA], *filtered = rows[planes->alpha_plane];
    size_t count = (size_t)span.width;
    if (sfu_has_negative_weights(operation)) {
        void *invisible = filtered;
        kernels->scale(invisible, filtered, -1, sfu_whole_weight(operation, 0), count);
        kernels->replace_zero(invisible, own_alpha, own_alpha, count);
        for (int i = 0; i < planes->colours.count; i++) {
            if (planes->pixels.keeps_premultiplied)
                kernels->weigh_unless_light(rows[i], own_alpha, own[i], count);
            kernels->add_finite(rows[i], own[i], invisible, 1, count);
        }
    } else if (planes->pixels.keeps_premultiplied) {
        void *ratios = memcpy(own[SFU_SPARE_FACTORS], own_alpha, count * planes->pixels.real_size);
        kernels->divide(ratios, filtered, 1, 0, count);
        kernels->replace_zero(ratios, own_alpha, own_alpha, count);
        for (int i = 0; i < planes->colours.count; i++)
            kernels->weigh_unless_light(rows[i], ratios, own[i], count);
    }
}

void sfu_planes_write(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    if (is_nearly_finished(planes, span)) {
        for (int p = 0; p < planes->count; p++)
            sfu_normalize_ends(&planes->normalizer, span, rows[p]);
        sfu_write_reals(&planes->pixels, span, planes->colours, rows);
        return;
    }
    const sfu_operation *operation = planes->pixels.job->operation;
    const sfu_pointwise *pointwise = &operation->pointwise;
    bool copies_alpha =
        pointwise->unsharp || sfu_has_negative_weights(operation) || planes->alpha_plane < 0;
    if (is_packed_rgba(planes, span) && !copies_alpha && pointwise->offset == 0 &&
        pointwise->rounding_bias == 0 && !sfu_may_miss_image(operation, 0)) {
        write_rgba(planes, span, rows);
        return;
    }
    if (planes->are_masked_bytes) {
        sfu_write_masked_bytes(&planes->pixels, span, planes->colours, rows, planes->spare, NULL);
        return;
    }
    finish_means(planes, span, rows);
    if (pointwise->mixes_by_mask)
        mix_by_mask(planes, span, rows);

    if (pointwise->unsharp || (copies_alpha && operation->format.alpha != SFU_ALPHA_NONE))
        read_input(planes, span);
    if (copies_alpha && planes->alpha_plane >= 0)
        fit_own_alpha(planes, span, rows);
    for (int i = 0; pointwise->unsharp && i < sfu_row_count(planes->colours); i++)
        planes->pixels.kernels->unsharp(rows[i], planes->spare[i], pointwise->amount,
                                        pointwise->threshold,
                                        sfu_row_samples(span, planes->colours));
    sfu_write_colours(&planes->pixels, span, planes->colours, rows,
                      copies_alpha ? planes->spare[SFU_SPARE_ALPHA] : rows[planes->alpha_plane]);
}
