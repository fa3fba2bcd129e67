/* The generalized and anisotropic Kuwahara filters, on finite samples. With alpha they work on
 * premultiplied colours, and alpha counts toward a sector's deviation. */
#include <string.h>

#include "reference/definitions.h"

enum { SECTORS = 8 };

typedef struct ellipse {
    double along, across, angle;
} ellipse;

/* Three planes: E, F and G. */
static double *structure_tensor(const ref_picture *in, double uniformity) {
    static double across_weights[] = {-0.182, 0, 0.182, -0.636, 0, 0.636, -0.182, 0, 0.182};
    static double down_weights[] = {-0.182, -0.636, -0.182, 0, 0, 0, 0.182, 0.636, 0.182};
    ref_kernel across = {3, 3, .anchor = {1, 1}, .weights = across_weights};
    ref_kernel down = {3, 3, .anchor = {1, 1}, .weights = down_weights};
    size_t count = ref_pixel_count(in);
    double *tensor = ref_allocate(5 * count, sizeof(double));
    double *fx = tensor + 3 * count, *fy = tensor + 4 * count;
    for (int c = 0; c < ref_colours(in); c++) {
        for (size_t i = 0; i < count; i++)
            fx[i] = fy[i] = in->samples[i * in->channels + c] / ref_full_scale(in->type);
        ref_correlate(fx, in->width, in->height, &across, SFU_BORDER_NEAREST, 0);
        ref_correlate(fy, in->width, in->height, &down, SFU_BORDER_NEAREST, 0);
        for (size_t i = 0; i < count; i++) {
            tensor[i] += fx[i] * fx[i];
            tensor[count + i] += fx[i] * fy[i];
            tensor[2 * count + i] += fy[i] * fy[i];
        }
    }
    ref_kernel blur = ref_gaussian_kernel(uniformity, uniformity);
    for (size_t i = 0; i < 3; i++)
        ref_correlate(tensor + i * count, in->width, in->height, &blur, SFU_BORDER_NEAREST, 0);
    for (size_t i = 0; i < 3 * count; i++)
        tensor[i] /= blur.divisor;
    ref_kernel_free(&blur);
    return tensor;
}

static ellipse window_for(double e, double f, double g, double radius, double eccentricity) {
    double anisotropy = sqrt((e - g) * (e - g) + 4 * f * f) / (e + g + 1e-8);
    double stretch = 1 + eccentricity * anisotropy;
    double direction = anisotropy < 1e-3 ? 0 : atan2(2 * f, e - g) / 2 + M_PI / 2;
    return (ellipse){radius * stretch, radius / stretch, direction};
}

static void sector_weights(double u, double v, double radius, double weights[SECTORS]) {
    double gamma = 3 * M_PI / 16, zeta = fmin(1, 2 / radius);
    double eta = (zeta + cos(gamma)) / (sin(gamma) * sin(gamma));
    double fade = exp(-M_PI * (u * u + v * v)) - exp(-M_PI), total = 0;
    for (int i = 0; i < SECTORS; i++) {
        double k = fmax(0, u + zeta - eta * v * v), turned_u = (u - v) * M_SQRT1_2;
        weights[i] = k * k;
        total += k * k;
        v = (u + v) * M_SQRT1_2;
        u = turned_u;
    }
    for (int i = 0; i < SECTORS; i++)
        weights[i] *= fade / total;
}

/* The image, cut into blocks of one side. A block has its area within the image, and for each
 * channel the sums of the samples and of their squares. */
typedef struct blocks {
    int side, columns, rows, channels;
    double *sums;
} blocks;

static double *block_at(const blocks *all, int column, int row) {
    return all->sums + ((size_t)row * all->columns + column) * (1 + 2 * all->channels);
}

static blocks blocks_of(const ref_picture *in, int side) {
    blocks all = {side, (in->width - 1) / side + 1, (in->height - 1) / side + 1, in->channels,
                  NULL};
    all.sums =
        ref_allocate((size_t)all.columns * all.rows * (1 + 2 * in->channels), sizeof(double));
    for (size_t i = 0; i < ref_pixel_count(in); i++) {
        int x = i % in->width, y = i / in->width;
        const double *pixel = ref_pixel(in, x, y);
        double *block = block_at(&all, x / side, y / side);
        block[0]++;
        for (int c = 0; c < in->channels; c++) {
            block[1 + 2 * c] += pixel[c];
            block[2 + 2 * c] += pixel[c] * pixel[c];
        }
    }
    return all;
}

/* One output's window. `moments` has, for each sector and channel, the weighted sums of the samples
 * and of their squares. */
typedef struct gathering {
    int x, y;
    ellipse window;
    double cosine, sine, radius, contrast_scale;
    double totals[SECTORS];
    double (*moments)[2];
} gathering;

/* (x, y) is the block's centre. */
static bool is_split(const gathering *to, const blocks *level, const double *block, double x,
                     double y) {
    double area = level->side * level->side, contrast = block[0] < area ? INFINITY : 0;
    for (int c = 0; c < level->channels; c++) {
        double mean = block[1 + 2 * c] / area, variance = block[2 + 2 * c] / area - mean * mean;
        contrast = fmax(contrast, variance * to->contrast_scale);
    }
    double dx = x - (to->x - to->x % 8 + 3.5), dy = y - (to->y - to->y % 8 + 3.5);
    return (dx * dx + dy * dy) * to->radius * to->radius <=
           3e5 * area * area * fmin(contrast, 0.0063);
}

static void add_tap(gathering *to, const blocks *level, const double *block,
                    const double weights[SECTORS]) {
    for (int i = 0; i < SECTORS; i++) {
        to->totals[i] += weights[i] * block[0];
        for (int c = 0; c < level->channels; c++) {
            to->moments[i * level->channels + c][0] += weights[i] * block[1 + 2 * c];
            to->moments[i * level->channels + c][1] += weights[i] * block[2 + 2 * c];
        }
    }
}

/* The level of half the side lies just before `level`. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_block(gathering *to, const blocks *level, int column, int row) {
    if (column >= level->columns || row >= level->rows)
        return;
    const double *block = block_at(level, column, row);
    double x = (column + 0.5) * level->side - 0.5, y = (row + 0.5) * level->side - 0.5;
    if (level->side > 1 && is_split(to, level, block, x, y)) {
        for (int i = 0; i < 4; i++)
            add_block(to, level - 1, 2 * column + i % 2, 2 * row + i / 2);
        return;
    }
    double u = ((x - to->x) * to->cosine + (y - to->y) * to->sine) / to->window.along;
    double v = ((y - to->y) * to->cosine - (x - to->x) * to->sine) / to->window.across;
    if (u * u + v * v >= 1)
        return;
    double weights[SECTORS];
    sector_weights(u, v, to->radius, weights);
    add_tap(to, level, block, weights);
}

/* Leaves weighted means in the moments. */
static void gather(gathering *to, const blocks *pixels, const blocks *top) {
    int reach = (int)ceil(to->window.along), side = top->side;
    memset(to->moments, 0, sizeof *to->moments * SECTORS * top->channels);
    static const double own[SECTORS] = {0.01, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01};
    if (top != pixels)
        add_tap(to, pixels, block_at(pixels, to->x, to->y), own);
    for (int row = (int)fmax(0, to->y - reach) / side; row * side <= to->y + reach; row++)
        for (int column = (int)fmax(0, to->x - reach) / side; column * side <= to->x + reach;
             column++)
            add_block(to, top, column, row);
    for (int i = 0; i < SECTORS * top->channels; i++) {
        to->moments[i][0] /= to->totals[i / top->channels];
        to->moments[i][1] /= to->totals[i / top->channels];
    }
}

static void blend(const ref_picture *in, double (*moments)[2], double sharpness, double *out) {
    double deviations[SECTORS] = {0}, least = INFINITY, total = 0;
    int channels = in->channels;
    for (int i = 0; i < SECTORS; i++) {
        for (int c = 0; c < channels; c++) {
            const double *moment = moments[i * channels + c];
            deviations[i] += sqrt(fmax(0, moment[1] - moment[0] * moment[0]));
        }
        deviations[i] = fmax(deviations[i] / ref_full_scale(in->type), 0.02);
        least = fmin(least, deviations[i]);
    }
    memset(out, 0, sizeof *out * channels);
    for (int i = 0; i < SECTORS; i++) {
        double share = pow(least / deviations[i], sharpness);
        total += share;
        for (int c = 0; c < channels; c++)
            out[c] += share * moments[i * channels + c][0];
    }
    for (int c = 0; c < channels; c++)
        out[c] /= total;
    double opacity = ref_opacity(in, out);
    for (int c = 0; c < ref_colours(in); c++)
        out[c] = opacity == 0 ? 0 : out[c] / opacity;
}

ref_expectation ref_sectors(const sfu_kuwahara_params *params, bool linear,
                            const ref_picture *source, sfu_type out_type) {
    double radius = ref_number(params->radius, 6);
    ref_picture in = ref_straighten(source, linear);
    ref_premultiply(&in);
    double *tensor = params->style == SFU_STYLE_ANISOTROPIC
                         ? structure_tensor(&in, ref_number(params->uniformity, 2))
                         : NULL;
    double(*moments)[2] = ref_allocate(SECTORS * in.channels, sizeof *moments);
    bool is_exact = params->method == SFU_METHOD_DIRECT || radius <= (tensor ? 12 : 16);
    int top = is_exact ? 0 : radius < 12 ? 2 : radius < 24 ? 3 : radius < 48 ? 4 : 5;
    blocks levels[6];
    for (int i = 0; i <= top; i++)
        levels[i] = blocks_of(&in, 1 << i);
    double *out = ref_allocate(in.channels, sizeof *out);
    ref_expectation expected = ref_expect(source, out_type, linear, in.width, in.height);
    expected.mostly_tight = true;

    size_t count = ref_pixel_count(&in);
    for (size_t i = 0; i < count; i++) {
        int x = i % in.width, y = i / in.width;
        ellipse window = {radius, radius, 0};
        if (tensor)
            window = window_for(tensor[i], tensor[count + i], tensor[2 * count + i], radius,
                                ref_number(params->eccentricity, 1));
        gathering sums = {x,
                          y,
                          window,
                          cos(window.angle),
                          sin(window.angle),
                          radius,
                          (linear ? 6 : 1) / pow(ref_full_scale(in.type), 2),
                          .moments = moments};
        gather(&sums, levels, &levels[top]);
        blend(&in, moments, ref_number(params->sharpness, 8), out);
        ref_accept_pixel(&expected, source, x, y, out, 4 * ref_full_scale(in.type) / 255);
    }
    free(out);
    for (int i = 0; i <= top; i++)
        free(levels[i].sums);
    free(moments);
    free(tensor);
    ref_picture_free(&in);
    return expected;
}
