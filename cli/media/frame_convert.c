/* Planes are copied where that is enough. The others pass row by row through floats, one for each
 * pixel, with black at 0 and white at 1. The formulas are those of ITU-T H.273:
 *
 *     Y = Kr R + (1 - Kr - Kb) G + Kb B     U = (B - Y) / (2 - 2 Kb)     V = (R - Y) / (2 - 2 Kr)
 */
#include "media/frame_convert.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALPHA = 3 };        /* its place among the rows, whatever the number of colours */
enum { MOST_SHARING = 4 }; /* of the pixels in a row that share a chroma sample */

/* A stored sample is value * scale + offset, from 0 to `most`. */
typedef struct coding {
    float scale, offset, most;
} coding;

typedef struct converter {
    const cli_frame *from, *to;
    cli_conversion how;
    bool flattens;
    bool copied[CLI_MOST_PLANES]; /* of the target's planes */
    float *rows[CLI_MOST_PLANES], *spare_rows[2];
    float *chroma_sums[2], *chroma_weights;
    int32_t *levels, *old_levels;
    uint8_t *covered;
} converter;

static coding coding_of(const cli_layout *layout, int plane) {
    if (layout->bits == CLI_FLOAT_BITS)
        return (coding){1, 0, INFINITY};
    float most = (float)((1 << layout->bits) - 1), unit = (float)(1 << (layout->bits - 8));
    bool is_limited = layout->model == CLI_YUV && plane != ALPHA && !layout->full_range;
    if (cli_is_chroma(layout, plane))
        return (coding){is_limited ? 224 * unit : most, 128 * unit, most};
    return is_limited ? (coding){219 * unit, 16 * unit, most} : (coding){most, 0, most};
}

static char *sample_at(const sfu_image *plane, int x, int y) {
    return (char *)plane->data + y * plane->row_stride + x * plane->pixel_stride;
}

static ptrdiff_t stride_of(const sfu_image *plane) {
    return plane->pixel_stride / (ptrdiff_t)sfu_type_size(plane->type);
}

/* ---- Samples ------------------------------------------------------------------------------- */

/* Each loop over bytes is written twice, as compilers vectorise only the one without a stride. */
static void read_levels(const sfu_image *plane, sfu_rect span, int32_t *restrict levels) {
    const void *first = sample_at(plane, span.x, span.y);
    const uint8_t *restrict bytes = first;
    const uint16_t *restrict words = first;
    ptrdiff_t stride = stride_of(plane);
    if (plane->type == SFU_U16)
        for (int i = 0; i < span.width; i++)
            levels[i] = words[i * stride];
    else if (stride == 1)
        for (int i = 0; i < span.width; i++)
            levels[i] = bytes[i];
    else
#pragma GCC unroll 4
        for (int i = 0; i < span.width; i++)
            levels[i] = bytes[i * stride];
}

static void write_levels(const sfu_image *plane, sfu_rect span, const int32_t *restrict levels) {
    void *first = sample_at(plane, span.x, span.y);
    uint8_t *restrict bytes = first;
    uint16_t *restrict words = first;
    ptrdiff_t stride = stride_of(plane);
    if (plane->type == SFU_U16)
        for (int i = 0; i < span.width; i++)
            words[i * stride] = (uint16_t)levels[i];
    else if (stride == 1)
        for (int i = 0; i < span.width; i++)
            bytes[i] = (uint8_t)levels[i];
    else
#pragma GCC unroll 4
        for (int i = 0; i < span.width; i++)
            bytes[i * stride] = (uint8_t)levels[i];
}

/* `span` is a part of one row of the source's plane. */
static void load_samples(const converter *job, int plane, sfu_rect span, float *restrict values) {
    const sfu_image *image = &job->from->planes[plane];
    if (image->type == SFU_F32) {
        memcpy(values, sample_at(image, span.x, span.y), (size_t)span.width * sizeof *values);
        return;
    }
    int32_t *restrict levels = job->levels;
    read_levels(image, span, levels);
    coding code = coding_of(&job->from->layout, plane);
    float factor = 1 / code.scale;
    for (int i = 0; i < span.width; i++)
        values[i] = ((float)levels[i] - code.offset) * factor;
}

/* Says for each sample of the span whether all of its pixels are covered. */
static const uint8_t *find_covered(const converter *job, int plane, sfu_rect span) {
    const sfu_image *coverage = job->how.coverage;
    sfu_point step = cli_plane_step(&job->to->layout, plane);
    if (step.x == 1 && step.y == 1)
        return (const uint8_t *)sample_at(coverage, span.x, span.y);
    uint8_t *restrict covered = job->covered;
    memset(covered, 1, (size_t)span.width);
    for (int y = span.y * step.y; y < io_min((span.y + 1) * step.y, coverage->height); y++)
        for (int phase = 0; phase < step.x; phase++) {
            int x = span.x * step.x + phase;
            int count = io_min(span.width, (coverage->width - x + step.x - 1) / step.x);
            const uint8_t *restrict pixels = (const uint8_t *)sample_at(coverage, x, y);
            for (int i = 0; i < count; i++)
                covered[i] &= pixels[(ptrdiff_t)i * step.x] != 0;
        }
    return covered;
}

static void store_samples(const converter *job, int plane, sfu_rect span,
                          const float *restrict values) {
    const sfu_image *image = &job->to->planes[plane];
    if (image->type == SFU_F32) {
        memcpy(sample_at(image, span.x, span.y), values, (size_t)span.width * sizeof *values);
        return;
    }
    coding code = coding_of(&job->to->layout, plane);
    int32_t *restrict levels = job->levels;
    for (int i = 0; i < span.width; i++) {
        float level = values[i] * code.scale + (code.offset + 0.5f);
        level = level > 0 ? level : 0;
        levels[i] = (int32_t)(level < code.most ? level : code.most);
    }
    if (job->how.coverage) {
        const uint8_t *restrict covered = find_covered(job, plane, span);
        int32_t *restrict old = job->old_levels;
        read_levels(image, span, old);
        for (int i = 0; i < span.width; i++)
            levels[i] = old[i] + (levels[i] - old[i]) * (covered[i] != 0);
    }
    write_levels(image, span, levels);
}

/* ---- Planes that keep their size ----------------------------------------------------------- */

static void copy_span(const sfu_image *from, const sfu_image *to, sfu_rect span, uint16_t most) {
    const void *source = sample_at(from, span.x, span.y);
    void *target = sample_at(to, span.x, span.y);
    ptrdiff_t from_stride = stride_of(from), to_stride = stride_of(to);
    if (from_stride == 1 && to_stride == 1)
        memcpy(target, source, (size_t)span.width * sfu_type_size(to->type));
    else if (to->type == SFU_U8)
        for (int i = 0; i < span.width; i++)
            ((uint8_t *)target)[i * to_stride] = ((const uint8_t *)source)[i * from_stride];
    else
        for (int i = 0; i < span.width; i++)
            ((uint16_t *)target)[i * to_stride] = ((const uint16_t *)source)[i * from_stride];

    /* To a filter, 10 bits are 16, so it can overshoot them. */
    uint16_t *words = target;
    if (to->type == SFU_U16 && most < UINT16_MAX)
        for (int i = 0; i < span.width; i++)
            words[i * to_stride] = words[i * to_stride] < most ? words[i * to_stride] : most;
}

static void copy_plane(const converter *job, int plane) {
    const sfu_image *from = &job->from->planes[plane], *to = &job->to->planes[plane];
    coding before = coding_of(&job->from->layout, plane),
           after = coding_of(&job->to->layout, plane);
    bool is_verbatim = before.scale == after.scale && to->type != SFU_F32 && !job->how.coverage;
    sfu_rect rect = cli_plane_rect(job->how.area, cli_plane_step(&job->to->layout, plane));

    /* Narrow columns keep a transposed plane's rows in the cache. */
    bool is_transposed = llabs(from->pixel_stride) > llabs(from->row_stride) ||
                         llabs(to->pixel_stride) > llabs(to->row_stride);
    int columns = is_transposed ? 128 : rect.width;
    for (int x = 0; x < rect.width; x += columns)
        for (int y = rect.y; y < rect.y + rect.height; y++) {
            sfu_rect span = {rect.x + x, y, io_min(columns, rect.width - x), 1};
            if (is_verbatim) {
                copy_span(from, to, span, (uint16_t)after.most);
            } else {
                load_samples(job, plane, span, job->rows[0]);
                store_samples(job, plane, span, job->rows[0]);
            }
        }
}

/* ---- Rows of pixels ------------------------------------------------------------------------ */

/* How far a pixel lies from its own chroma sample, in samples. */
static float chroma_offset(const converter *job, int phase, int step, bool cosited) {
    if (!job->how.interpolates)
        return 0;
    return ((float)phase - (cosited ? 0 : (float)(step - 1) / 2)) / (float)step;
}

/* Loads the span, and the sample on each side of it, which at an edge is repeated. */
static void load_padded(const converter *job, int plane, sfu_rect span, float *values) {
    int before = span.x > 0, after = span.x + span.width < job->from->planes[plane].width;
    load_samples(job, plane, (sfu_rect){span.x - before, span.y, span.width + before + after, 1},
                 values - before);
    if (!before)
        values[-1] = values[0];
    if (!after)
        values[span.width] = values[span.width - 1];
}

static inline void enlarge_row(const converter *job, int step, const float *restrict samples,
                               int count, float *restrict values) {
    float before[MOST_SHARING], after[MOST_SHARING]; /* the neighbours' weights in each pixel */
    for (int phase = 0; phase < step; phase++) {
        float offset = chroma_offset(job, phase, step, job->from->layout.cosited_x);
        before[phase] = fmaxf(-offset, 0);
        after[phase] = fmaxf(offset, 0);
    }
    for (ptrdiff_t i = 0; i < count; i++)
        for (int phase = 0; phase < step; phase++)
            values[i * step + phase] = samples[i] + (samples[i - 1] - samples[i]) * before[phase] +
                                       (samples[i + 1] - samples[i]) * after[phase];
}

static void load_enlarged(const converter *job, int plane, sfu_rect pixels,
                          float *restrict values) {
    const cli_layout *layout = &job->from->layout;
    sfu_point step = layout->subsampling;
    sfu_rect span = cli_plane_rect(pixels, step);
    float *restrict own = job->spare_rows[0] + 1, *restrict other = job->spare_rows[1] + 1;
    load_padded(job, plane, span, own);

    float down = chroma_offset(job, pixels.y % step.y, step.y, layout->cosited_y);
    span.y += down < 0 ? -1 : 1;
    if (down != 0 && span.y >= 0 && span.y < job->from->planes[plane].height) {
        load_padded(job, plane, span, other);
        for (int i = -1; i <= span.width; i++)
            own[i] += (other[i] - own[i]) * fabsf(down);
    }
    if (step.x == 2) /* a constant, for which the loop is vectorised */
        enlarge_row(job, 2, own, span.width, values);
    else
        enlarge_row(job, step.x, own, span.width, values);
}

static void load_row(const converter *job, sfu_rect pixels) {
    const cli_layout *layout = &job->from->layout;
    int colours = cli_colour_count(layout);
    for (int i = 0; i < colours; i++) {
        sfu_point step = cli_plane_step(layout, i);
        if (step.x > 1 || step.y > 1)
            load_enlarged(job, i, pixels, job->rows[i]);
        else if (!job->copied[i] || i >= cli_colour_count(&job->to->layout))
            load_samples(job, i, pixels, job->rows[i]);
    }
    /* Grey is luma without chroma. */
    for (int i = colours; i < 3; i++)
        memset(job->rows[i], 0, (size_t)pixels.width * sizeof(float));
    if (layout->has_alpha)
        load_samples(job, colours, pixels, job->rows[ALPHA]);
}

static void yuv_to_rgb(cli_matrix matrix, float *const rows[3], int count) {
    float *restrict first = rows[0], *restrict second = rows[1], *restrict third = rows[2];
    float green_share = 1 - matrix.red - matrix.blue;
    float red_in_green = matrix.red / green_share, blue_in_green = matrix.blue / green_share;
    for (int i = 0; i < count; i++) {
        float luma = first[i];
        float blue = (2 - 2 * matrix.blue) * second[i], red = (2 - 2 * matrix.red) * third[i];
        first[i] = luma + red;
        second[i] = luma - red_in_green * red - blue_in_green * blue;
        third[i] = luma + blue;
    }
}

static void rgb_to_yuv(cli_matrix matrix, float *const rows[3], int count) {
    float *restrict first = rows[0], *restrict second = rows[1], *restrict third = rows[2];
    float to_u = 1 / (2 - 2 * matrix.blue), to_v = 1 / (2 - 2 * matrix.red);
    for (int i = 0; i < count; i++) {
        float red = first[i], green = second[i], blue = third[i];
        float luma = green + matrix.red * (red - green) + matrix.blue * (blue - green);
        first[i] = luma;
        second[i] = (blue - luma) * to_u;
        third[i] = (red - luma) * to_v;
    }
}

static void change_colours(const converter *job, int count) {
    const cli_layout *from = &job->from->layout, *to = &job->to->layout;
    if (from->model != CLI_RGB && to->model == CLI_RGB)
        yuv_to_rgb(from->matrix, job->rows, count);
    else if (from->model == CLI_RGB && to->model != CLI_RGB)
        rgb_to_yuv(to->model == CLI_YUV ? to->matrix : CLI_BT709, job->rows, count);

    float *restrict alpha = job->rows[ALPHA];
    for (int plane = 0; job->flattens && plane < cli_colour_count(to); plane++) {
        float *restrict values = job->rows[plane];
        float ground = job->how.flattening == CLI_ONTO_WHITE && !cli_is_chroma(to, plane) ? 1 : 0;
        for (int i = 0; i < count; i++)
            values[i] = ground + (values[i] - ground) * alpha[i];
    }
    if (to->has_alpha && !from->has_alpha)
        for (int i = 0; i < count; i++)
            alpha[i] = 1;
}

/* Adds the row's chroma to the sums of its samples. With alpha the pixels are weighted, so that
 * invisible colours do not tint an outline. */
static inline void reduce_row(const converter *job, int step, int count, float *restrict u_sums,
                              float *restrict v_sums, float *restrict weights) {
    const cli_layout *layout = &job->to->layout;
    float by_alpha = layout->has_alpha && layout->alpha == SFU_ALPHA_STRAIGHT ? 1e5f : 0;
    const float *restrict u = job->rows[1], *restrict v = job->rows[2];
    const float *restrict alpha = job->rows[ALPHA];
    for (ptrdiff_t i = 0; i < count; i++)
        for (int phase = 0; phase < step; phase++) {
            float weight = 1 + by_alpha * alpha[i * step + phase];
            u_sums[i] += weight * u[i * step + phase];
            v_sums[i] += weight * v[i * step + phase];
            weights[i] += weight;
        }
}

/* A chroma sample is the mean of its pixels, and is stored with their last row. */
static void store_reduced(const converter *job, sfu_rect pixels) {
    sfu_point step = job->to->layout.subsampling;
    sfu_rect span = cli_plane_rect(pixels, step);
    float *u = job->chroma_sums[0], *v = job->chroma_sums[1], *weights = job->chroma_weights;
    if (pixels.y % step.y == 0) {
        memset(u, 0, (size_t)span.width * sizeof *u);
        memset(v, 0, (size_t)span.width * sizeof *v);
        memset(weights, 0, (size_t)span.width * sizeof *weights);
    }
    /* The last pixel stands in for those that its sample lacks. */
    for (int i = 1; i < CLI_MOST_PLANES; i++)
        for (int x = pixels.width; x < span.width * step.x; x++)
            job->rows[i][x] = job->rows[i][x - 1];
    if (step.x == 2)
        reduce_row(job, 2, span.width, u, v, weights);
    else
        reduce_row(job, step.x, span.width, u, v, weights);

    if ((pixels.y + 1) % step.y != 0 && pixels.y + 1 < job->to->size.height)
        return;
    for (int i = 0; i < span.width; i++) {
        u[i] /= weights[i];
        v[i] /= weights[i];
    }
    store_samples(job, 1, span, u);
    store_samples(job, 2, span, v);
}

static void store_row(const converter *job, sfu_rect pixels) {
    const cli_layout *layout = &job->to->layout;
    for (int i = 0; i < cli_plane_count(layout); i++) {
        sfu_point step = cli_plane_step(layout, i);
        if (job->copied[i])
            continue;
        if (step.x == 1 && step.y == 1)
            store_samples(job, i, pixels, job->rows[i < cli_colour_count(layout) ? i : ALPHA]);
        else if (i == 1)
            store_reduced(job, pixels);
    }
}

/* ---- The whole ----------------------------------------------------------------------------- */

static sfu_rect area_in_whole_samples(const cli_frame *from, const cli_frame *to, sfu_rect area) {
    if (area.width == 0)
        return cli_frame_rect(to);
    sfu_point a = cli_plane_step(&from->layout, 1), b = cli_plane_step(&to->layout, 1);
    sfu_point step = {io_max(a.x, b.x), io_max(a.y, b.y)};
    sfu_rect samples = cli_plane_rect(area, step);
    int x = samples.x * step.x, y = samples.y * step.y;
    return (sfu_rect){x, y, io_min(samples.width * step.x, to->size.width - x),
                      io_min(samples.height * step.y, to->size.height - y)};
}

static bool can_copy(const converter *job, int plane) {
    const cli_layout *from = &job->from->layout, *to = &job->to->layout;
    sfu_point before = cli_plane_step(from, plane), after = cli_plane_step(to, plane);
    bool is_luma = plane == 0 && from->model != CLI_RGB && to->model != CLI_RGB;
    return (from->model == to->model || is_luma) && !job->flattens &&
           plane < cli_plane_count(from) && before.x == after.x && before.y == after.y;
}

/* Gives the one allocation that holds the converter's rows. */
static float *allocate_rows(converter *job, sfu_error *error) {
    enum { ROWS = 12, PADDING = 8 };
    size_t length = (size_t)job->how.area.width + PADDING;
    float *memory = cli_allocate(ROWS * length * sizeof *memory, error), *next = memory;
    if (!memory)
        return NULL;
    for (int i = 0; i < CLI_MOST_PLANES; i++, next += length)
        job->rows[i] = next;
    for (int i = 0; i < 2; i++, next += 2 * length) {
        job->spare_rows[i] = next;
        job->chroma_sums[i] = next + length;
    }
    job->chroma_weights = next;
    job->levels = (int32_t *)(next + length);
    job->old_levels = (int32_t *)(next + 2 * length);
    job->covered = (uint8_t *)(next + 3 * length);
    return memory;
}

bool cli_frame_convert(const cli_frame *from, const cli_frame *to, cli_conversion how,
                       sfu_error *error) {
    sfu_rect area = how.area = area_in_whole_samples(from, to, how.area);
    converter job = {.from = from,
                     .to = to,
                     .how = how,
                     .flattens = how.flattening != CLI_DROP_ALPHA && from->layout.has_alpha &&
                                 !to->layout.has_alpha};
    float *memory = allocate_rows(&job, error);
    if (!memory)
        return false;
    bool all_copied = true;
    for (int i = 0; i < cli_plane_count(&to->layout); i++) {
        job.copied[i] = can_copy(&job, i);
        if (job.copied[i])
            copy_plane(&job, i);
        all_copied = all_copied && job.copied[i];
    }
    for (int y = area.y; !all_copied && y < area.y + area.height; y++) {
        sfu_rect pixels = {area.x, y, area.width, 1};
        load_row(&job, pixels);
        change_colours(&job, pixels.width);
        store_row(&job, pixels);
    }
    free(memory);
    return true;
}
