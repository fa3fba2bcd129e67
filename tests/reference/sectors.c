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

static void sector_weights(double u, double v, double radius, double gamma,
                           double weights[SECTORS]) {
    double zeta = fmin(1, 2 / radius);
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

/* What the taps stand for: the step x step block around each place, which for a step of 1 is a
 * pixel. A place has the area of its block within the image, and for each channel the integrals of
 * the samples and of their squares. Places run `margin` beyond the image. */
typedef struct blocks {
    int step, margin, width, height, channels;
    double *sums;
} blocks;

/* Fine blocks fill the square that reaches `split` pixels from the output's centre, and coarse ones
 * the rest. */
typedef struct layout {
    int fine, coarse;
    double split, gamma;
} layout;

static layout layout_for(const sfu_kuwahara_params *params, double radius) {
    if (params->method == SFU_METHOD_DIRECT || radius <= 12)
        return (layout){1, 1, 0.5, 3 * M_PI / 16};
    int fine = radius <= 30 ? 1 : 2, ratio = radius <= 21 || (radius > 30 && radius <= 46) ? 2 : 3;
    bool is_wide = radius <= 17 || (radius > 30 && radius <= 38);
    return (layout){fine, fine * ratio, fine * ratio * (is_wide ? 2.5 : 1.5), 0.18 * M_PI};
}

/* The share of a block's side that lies within the split. */
static double share_within(layout grids, int offset, int step) {
    return fmin(1, fmax(0, (grids.split - abs(offset)) / step + 0.5));
}

/* NULL where the block lies outside the image. */
static double *block_at(const blocks *all, int x, int y) {
    x += all->margin, y += all->margin;
    if (x < 0 || x >= all->width || y < 0 || y >= all->height)
        return NULL;
    return all->sums + ((size_t)y * all->width + x) * (1 + 2 * all->channels);
}

static blocks blocks_of(const ref_picture *in, int step) {
    int margin = step / 2;
    blocks all = {step,         margin, in->width + 2 * margin, in->height + 2 * margin,
                  in->channels, NULL};
    all.sums =
        ref_allocate((size_t)all.width * all.height * (1 + 2 * in->channels), sizeof(double));
    for (size_t i = 0; i < ref_pixel_count(in); i++) {
        int x = i % in->width, y = i / in->width;
        const double *pixel = ref_pixel(in, x, y);
        for (int dy = -margin; dy <= margin; dy++)
            for (int dx = -margin; dx <= margin; dx++) {
                double area =
                    fmin(1, (step + 1) / 2.0 - abs(dx)) * fmin(1, (step + 1) / 2.0 - abs(dy));
                double *block = block_at(&all, x + dx, y + dy);
                block[0] += area;
                for (int c = 0; c < in->channels; c++) {
                    block[1 + 2 * c] += area * pixel[c];
                    block[2 + 2 * c] += area * pixel[c] * pixel[c];
                }
            }
    }
    return all;
}

/* `moments` gets, for each sector and channel, the weighted mean and the weighted mean square. */
static void gather(const blocks both[2], layout grids, int x, int y, ellipse window, double radius,
                   double (*moments)[2]) {
    double totals[SECTORS] = {0}, weights[SECTORS];
    double cosine = cos(window.angle), sine = sin(window.angle);
    int channels = both->channels;
    memset(moments, 0, sizeof *moments * SECTORS * channels);
    for (const blocks *in = both; in < both + 2; in++) {
        int step = in->step,
            reach = (int)ceil((in == both ? grids.split : window.along) / step) * step;
        for (int dy = -reach; dy <= reach; dy += step)
            for (int dx = -reach; dx <= reach && block_at(in, x, y + dy); dx += step) {
                const double *block = block_at(in, x + dx, y + dy);
                double u = (dx * cosine + dy * sine) / window.along;
                double v = (dy * cosine - dx * sine) / window.across;
                if (!block || u * u + v * v >= 1)
                    continue;
                double within = share_within(grids, dx, step) * share_within(grids, dy, step);
                double share = in == both ? within : 1 - within;
                sector_weights(u, v, radius, grids.gamma, weights);
                for (int i = 0; share > 0 && i < SECTORS; i++) {
                    double weight = share * weights[i];
                    totals[i] += weight * block[0];
                    for (int c = 0; c < channels; c++) {
                        moments[i * channels + c][0] += weight * block[1 + 2 * c];
                        moments[i * channels + c][1] += weight * block[2 + 2 * c];
                    }
                }
            }
    }
    for (int i = 0; i < SECTORS * channels; i++) {
        moments[i][0] /= totals[i / channels];
        moments[i][1] /= totals[i / channels];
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
    layout grids = layout_for(params, radius);
    blocks taps[] = {blocks_of(&in, grids.fine), blocks_of(&in, grids.coarse)};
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
        gather(taps, grids, x, y, window, radius, moments);
        blend(&in, moments, ref_number(params->sharpness, 8), out);
        ref_accept_pixel(&expected, source, x, y, out, 4 * ref_full_scale(in.type) / 255);
    }
    free(out);
    free(taps[0].sums);
    free(taps[1].sums);
    free(moments);
    free(tensor);
    ref_picture_free(&in);
    return expected;
}
