/* The windows of the median and of morphology. */
#include <string.h>

#include "reference/definitions.h"

/* The distance from the middle of a side. An even side has two middle pixels. */
static double from_middle(int index, int side) {
    return floor(fabs(index - (side - 1) / 2.0));
}

static bool is_in_ellipse(int column, int row, int width, int height) {
    double x = from_middle(column, width), a = from_middle(0, width);
    double y = from_middle(row, height), b = from_middle(0, height);
    return x * x * b * b + y * y * a * a <= a * a * b * b;
}

ref_kernel ref_footprint(const ref_params *params, const ref_picture *picture) {
    const sfu_morphology_params *given = &params->morphology;
    int side = 2 * ref_number(given->radius, 1) + 1;
    int width = picture ? picture->width : given->size.is_set ? given->size.x : side;
    int height = picture ? picture->height : given->size.is_set ? given->size.y : side;
    bool is_disc = given->footprint.name && strcmp(given->footprint.name, "disc") == 0;
    ref_kernel footprint = ref_kernel_create(width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            footprint.weights[y * width + x] = picture
                                                   ? *ref_pixel(picture, x, y) != 0
                                                   : !is_disc || is_in_ellipse(x, y, width, height);
    return footprint;
}
