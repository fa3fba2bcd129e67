/* The weights of a disc, a polygon or a picture. */
#include "reference/definitions.h"

/* How far a point lies outside a regular polygon; negative inside. */
static double polygon_distance(double x, double y, double radius, int corners, double rotation) {
    double nearest = INFINITY;
    bool inside = true;
    for (int i = 0; i < corners; i++) {
        double from = rotation + 2 * M_PI * i / corners, to = from + 2 * M_PI / corners;
        double start_x = radius * sin(from), start_y = -radius * cos(from);
        double edge_x = radius * sin(to) - start_x, edge_y = -radius * cos(to) - start_y;
        double dx = x - start_x, dy = y - start_y;
        double along =
            ref_clamp((dx * edge_x + dy * edge_y) / (edge_x * edge_x + edge_y * edge_y), 0, 1);
        nearest = fmin(nearest, hypot(dx - along * edge_x, dy - along * edge_y));
        inside = inside && edge_x * dy - edge_y * dx >= 0;
    }
    return inside ? -nearest : nearest;
}

static ref_kernel drawn(const sfu_bokeh_params *params) {
    double radius = ref_number(params->radius, 6);
    double rotation = ref_number(params->rotation, 0) * M_PI / 180;
    int reach = (int)ceil(radius + 0.5), side = 2 * reach + 1;
    ref_kernel kernel = ref_kernel_create(side, side);
    for (int y = -reach; y <= reach; y++)
        for (int x = -reach; x <= reach; x++) {
            double outside = params->blades.is_set
                                 ? polygon_distance(x, y, radius, params->blades.value, rotation)
                                 : sqrt(x * x + y * y) - radius;
            kernel.weights[(y + reach) * side + x + reach] = ref_clamp(0.5 - outside, 0, 1);
        }
    return kernel;
}

static ref_kernel picture_channel(const ref_picture *picture, int channel) {
    ref_kernel kernel = ref_kernel_create(picture->width, picture->height);
    for (size_t i = 0; i < ref_pixel_count(picture); i++) {
        const double *pixel = picture->samples + i * picture->channels;
        double opacity = picture->alpha == SFU_ALPHA_STRAIGHT ? ref_opacity(picture, pixel) : 1;
        kernel.weights[i] = pixel[channel] * opacity;
    }
    return kernel;
}

static ref_kernel quarter_turn(ref_kernel old) {
    ref_kernel kernel = ref_kernel_create(old.height, old.width);
    for (int y = 0; y < old.height; y++)
        for (int x = 0; x < old.width; x++)
            kernel.weights[x * kernel.width + old.height - 1 - y] = old.weights[y * old.width + x];
    ref_kernel_free(&old);
    return kernel;
}

/* The length that one of `cells` shares with one of `pixels`, when both rows are centred. */
static double overlap(int cell, int cells, int pixel, int pixels, double scale) {
    double cell_start = cell - cells / 2.0, pixel_start = (pixel - pixels / 2.0) * scale;
    return fmax(0, fmin(cell_start + 1, pixel_start + scale) - fmax(cell_start, pixel_start));
}

static ref_kernel area_average(ref_kernel old, double radius) {
    double scale = (2 * radius + 1) / fmax(old.width, old.height);
    int side = 2 * (int)ceil(radius) + 1;
    ref_kernel kernel = ref_kernel_create(side, side);
    for (int i = 0; i < side * side; i++)
        for (int j = 0; j < old.width * old.height; j++)
            kernel.weights[i] += old.weights[j] *
                                 overlap(i % side, side, j % old.width, old.width, scale) *
                                 overlap(i / side, side, j / old.width, old.height, scale);
    ref_kernel_free(&old);
    return kernel;
}

static ref_kernel one_channel(const sfu_bokeh_params *params, const ref_picture *picture,
                              int channel) {
    ref_kernel kernel = picture ? picture_channel(picture, channel) : drawn(params);
    int quarters = picture ? ((int)lround(ref_number(params->rotation, 0) / 90) % 4 + 4) % 4 : 0;
    for (int i = 0; i < quarters; i++)
        kernel = quarter_turn(kernel);
    if (picture && params->radius.is_set)
        kernel = area_average(kernel, params->radius.value);
    kernel.divisor = ref_kernel_sum(&kernel, false);
    return kernel;
}

ref_kernel ref_aperture(const sfu_bokeh_params *params, const ref_picture *picture, int channel) {
    if (!picture || ref_colours(picture) < 3)
        return one_channel(params, picture, 0);
    if (channel != REF_GREY)
        return one_channel(params, picture, channel);
    ref_kernel mean = {0};
    for (int c = 0; c < 3; c++) {
        ref_kernel kernel = one_channel(params, picture, c);
        if (c == 0)
            mean = ref_kernel_create(kernel.width, kernel.height);
        for (int i = 0; i < kernel.width * kernel.height; i++)
            mean.weights[i] += kernel.weights[i] / kernel.divisor;
        ref_kernel_free(&kernel);
    }
    mean.divisor = ref_kernel_sum(&mean, false);
    return mean;
}
