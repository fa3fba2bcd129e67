/* The filters that keep edges by weighing or fitting: guided and bilateral. */
#include <string.h>

#include "reference/definitions.h"

/* Each result may be off by this share of the largest magnitude that it depends on. */
#define GUIDED_ERROR 5e-4
#define BILATERAL_ERROR 1e-4

enum { MOST = 3 };

/* The place in the image that stands for (x, y), as a pixel's number, or -1 if there is none. */
static long find_pixel(const ref_picture *picture, ref_borders borders, int x, int y) {
    int column = ref_fold(borders.x, x, picture->width);
    int row = ref_fold(borders.y, y, picture->height);
    return column < 0 || row < 0 ? -1 : (long)row * picture->width + column;
}

/* The weight of a pixel beyond the image, whose samples are 0. */
static double outside_weight(const ref_edges *edges, const ref_picture *picture) {
    return ref_has_border(edges->borders, SFU_BORDER_ZERO) && picture->alpha == SFU_ALPHA_NONE;
}

/* A pixel's weight, given the samples that are taken together. NaN spreads from it. */
static double weight_of(const ref_edges *edges, double opacity, const double *samples, int count) {
    double weight = fmin(opacity, 1);
    for (int i = 0; i < count; i++) {
        if (opacity == 0 || (isnan(samples[i]) && edges->skip_nan))
            return 0;
        weight = isfinite(samples[i]) ? weight : NAN;
    }
    return weight;
}

/* `largest` holds the magnitude that sets each pixel's bound. */
static ref_expectation expect(const ref_edges *edges, const ref_picture *source,
                              const ref_picture *result, const double *largest, double error) {
    ref_expectation expected =
        ref_expect(source, edges->out_type, edges->linear, source->width, source->height);
    double white = ref_full_scale(source->type);
    double usual = fmin(ref_largest(source->samples, ref_sample_count(source), INFINITY), white);
    usual = ref_is_float(source->type) ? usual : white;
    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++) {
            double bound = error * fmax(usual, largest[(size_t)y * source->width + x]);
            bound = fmax(bound, ref_is_float(edges->out_type) ? 0 : 1);
            ref_accept_pixel(&expected, source, x, y, ref_pixel(result, x, y), bound);
        }
    return expected;
}

/* ---- bilateral ---- */

/* Returns the largest magnitude among the pixels that count. */
static double average_disc(const sfu_bilateral_params *params, const ref_edges *edges,
                           const ref_picture *straight, const double *constant, int x, int y,
                           double *result) {
    int colours = ref_colours(straight);
    double sigma = ref_number(params->sigma, 3);
    double range = ref_number(params->sigma_range, 0.1) * ref_full_scale(straight->type);
    int radius = ref_bilateral_radius(params);
    const double *own = ref_pixel(straight, x, y);
    bool has_weight = weight_of(edges, ref_opacity(straight, own), own, colours) != 0;
    double *zeros = ref_allocate(colours, sizeof *zeros), total = 0, largest = 0;
    memset(result, 0, colours * sizeof *result);
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int column = ref_fold(edges->borders.x, x + dx, straight->width);
            int row = ref_fold(edges->borders.y, y + dy, straight->height);
            sfu_border outside =
                column < 0 || row < 0 ? ref_border_at(edges->borders, column, row) : 0;
            const double *other = !outside ? ref_pixel(straight, column, row)
                                  : outside == SFU_BORDER_CONSTANT ? constant
                                                                   : zeros;
            double weight = outside == SFU_BORDER_RENORMALIZE ? 0
                            : outside == SFU_BORDER_ZERO
                                ? outside_weight(edges, straight)
                                : weight_of(edges, ref_opacity(straight, other), other, colours);
            if (weight == 0 || dx * dx + dy * dy > radius * radius)
                continue;
            weight *= exp(-(dx * dx + dy * dy) / (2 * sigma * sigma));
            for (int c = 0; has_weight && c < colours; c++)
                weight *= exp(-pow(other[c] - own[c], 2) / (2 * range * range));
            for (int c = 0; c < colours; c++)
                result[c] += weight * other[c];
            total += weight;
            largest = fmax(largest, weight > 0 ? ref_largest(other, colours, INFINITY) : 0);
        }
    for (int c = 0; c < colours; c++)
        result[c] = !has_weight && !isnan(own[c]) ? own[c] : result[c] / total;
    free(zeros);
    return largest;
}

ref_expectation ref_bilateral(const sfu_bilateral_params *params, const ref_edges *edges,
                              const ref_picture *source) {
    ref_picture straight = ref_straighten(source, edges->linear);
    ref_picture result = ref_straighten(source, edges->linear);
    ref_picture stored = ref_constant_pixel(edges->borders, source);
    ref_picture constant = ref_straighten(&stored, edges->linear);
    double *largest = ref_allocate(ref_pixel_count(source), sizeof *largest);
    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++)
            largest[(size_t)y * source->width + x] = average_disc(
                params, edges, &straight, constant.samples, x, y, ref_pixel(&result, x, y));
    ref_expectation expected = expect(edges, source, &result, largest, BILATERAL_ERROR);
    ref_picture_free(&stored), ref_picture_free(&constant);
    free(largest);
    ref_picture_free(&straight), ref_picture_free(&result);
    return expected;
}

/* ---- guided ---- */

/* One pixel of a group of colours, and the fit in the window around it. */
typedef struct fit {
    double samples[2 * MOST]; /* the guide, on a scale of 0 to 1, and then the colours */
    double weight;
    double slopes[MOST][MOST], offsets[MOST], means[MOST];
    double largest;
} fit;

typedef struct group {
    const ref_edges *edges;
    const ref_picture *straight;
    int radius, guides, colours;
    double epsilon;
    fit *fits, outside;
} group;

/* The pixel number `index` of the window around (x, y). */
static const fit *in_window(const group *g, int x, int y, int index) {
    int side = 2 * g->radius + 1;
    long place = find_pixel(g->straight, g->edges->borders, x - g->radius + index % side,
                            y - g->radius + index / side);
    return place < 0 ? &g->outside : &g->fits[place];
}

/* Gauss-Jordan elimination of the first `size` columns, which are positive definite. */
static void eliminate(double rows[MOST][2 * MOST], int size) {
    for (int i = 0; i < size; i++) {
        for (int k = 2 * MOST - 1; k >= i; k--)
            rows[i][k] /= rows[i][i];
        for (int j = 0; j < size; j++)
            for (int k = 2 * MOST - 1; j != i && k >= i; k--)
                rows[j][k] -= rows[j][i] * rows[i][k];
    }
}

static void fit_window(const group *g, int x, int y, fit *found) {
    int area = (2 * g->radius + 1) * (2 * g->radius + 1), count = g->guides + g->colours;
    double means[2 * MOST] = {0}, covariances[MOST][2 * MOST] = {{0}}, total = 0;
    for (int index = 0; index < area; index++) {
        const fit *pixel = in_window(g, x, y, index);
        if (pixel->weight == 0)
            continue;
        total += pixel->weight;
        for (int i = 0; i < count; i++)
            means[i] += pixel->weight * pixel->samples[i];
        found->largest =
            fmax(found->largest, ref_largest(pixel->samples + g->guides, g->colours, INFINITY));
    }
    for (int i = 0; i < count; i++)
        means[i] /= total;
    for (int index = 0; index < area; index++) {
        const fit *pixel = in_window(g, x, y, index);
        for (int i = 0; pixel->weight != 0 && i < g->guides; i++)
            for (int j = 0; j < count; j++)
                covariances[i][j] += pixel->weight / total * (pixel->samples[i] - means[i]) *
                                     (pixel->samples[j] - means[j]);
    }
    /* An epsilon that is lost in rounding would leave the matrix singular. */
    for (int i = 0; i < g->guides; i++)
        covariances[i][i] += fmax(g->epsilon, 1e-14 * (covariances[i][i] + means[i] * means[i]));
    eliminate(covariances, g->guides);
    for (int c = 0; c < g->colours; c++) {
        found->offsets[c] = found->means[c] = means[g->guides + c];
        for (int i = 0; i < g->guides; i++) {
            found->slopes[c][i] = covariances[i][g->guides + c];
            found->offsets[c] -= found->slopes[c][i] * means[i];
        }
    }
}

/* Returns the largest magnitude that the result depends on. */
static double apply_fits(const group *g, int x, int y, double *result) {
    int area = (2 * g->radius + 1) * (2 * g->radius + 1);
    const double *own = in_window(g, x, y, area / 2)->samples;
    bool has_guide = true;
    for (int i = 0; i < g->guides; i++)
        has_guide &= isfinite(own[i]) != 0;
    double largest = 0;
    for (int c = 0; c < g->colours; c++) {
        double sum = 0, total = 0;
        for (int index = 0; index < area; index++) {
            const fit *window = in_window(g, x, y, index);
            if (window->weight == 0)
                continue;
            double value = has_guide ? window->offsets[c] : window->means[c];
            for (int i = 0; has_guide && i < g->guides; i++)
                value += window->slopes[c][i] * own[i];
            sum += window->weight * value;
            total += window->weight;
            largest = fmax(largest, window->largest);
        }
        double colour = own[g->guides + c];
        bool keeps = !isnan(sum) && (total == 0 || (!has_guide && !isnan(colour)));
        result[c] = keeps ? colour : sum / total;
        largest = fmax(largest, ref_largest(&result[c], 1, INFINITY));
    }
    return largest;
}

static void load_group(group *g, const ref_picture *guide, int first_guide, int first_colour) {
    for (size_t place = 0; place < ref_pixel_count(guide); place++) {
        const double *pixel = g->straight->samples + place * g->straight->channels;
        fit *own = memset(&g->fits[place], 0, sizeof *own);
        for (int i = 0; i < g->guides; i++)
            own->samples[i] = guide->samples[place * guide->channels + first_guide + i] /
                              ref_full_scale(guide->type);
        memcpy(own->samples + g->guides, pixel + first_colour, g->colours * sizeof *pixel);
        own->weight = weight_of(g->edges, ref_opacity(g->straight, pixel), own->samples,
                                g->guides + g->colours);
    }
}

ref_expectation ref_guided(const sfu_guided_params *params, const ref_edges *edges,
                           const ref_picture *guide, const ref_picture *source) {
    ref_picture straight = ref_straighten(source, edges->linear);
    ref_picture result = ref_straighten(source, edges->linear);
    guide = guide ? guide : &straight;
    int width = source->width, guides = ref_colours(guide), colours = ref_colours(source);
    size_t pixels = ref_pixel_count(source);
    double *largest = ref_allocate(pixels, sizeof *largest);
    group g = {edges,
               &straight,
               (int)ref_number(params->radius, 8),
               guides == 3 ? 3 : 1,
               colours == 3 ? 3 : 1,
               ref_number(params->epsilon, 0.01),
               ref_allocate(pixels, sizeof(fit)),
               .outside.weight = outside_weight(edges, source)};
    for (int first = 0; first < colours; first += g.colours) {
        load_group(&g, guide, guides == 1 || guides == 3 ? 0 : first, first);
        for (size_t i = 0; i < pixels; i++)
            fit_window(&g, (int)(i % width), (int)(i / width), &g.fits[i]);
        for (size_t i = 0; i < pixels; i++)
            largest[i] = fmax(largest[i], apply_fits(&g, (int)(i % width), (int)(i / width),
                                                     result.samples + i * result.channels + first));
    }
    ref_expectation expected = expect(edges, source, &result, largest, GUIDED_ERROR);
    free(largest), free(g.fits);
    ref_picture_free(&straight), ref_picture_free(&result);
    return expected;
}
