#include "cpu/defocus/half_size.h"

/* A smaller picture takes little time, and is looked at pixel by pixel. */
enum { LEAST_PIXELS = 1 << 20 };

/* The area of a disc of radius 16. Below that, the softer rim shows in a crisp photo. */
#define LEAST_AREA 800

/* A disc's area is 4 pi times its variance. A ring, a star or a line has much less. */
#define LEAST_AREA_PER_VARIANCE 9

/* In squared pixels: of the 2x2 mean, of bilinear enlarging, and of sharing a weight between cells.
 */
#define ADDED_VARIANCE (1.0 / 4 + 3.0 / 4 + 2.0 / 3)

typedef struct spread {
    double mean[2], variance[2]; /* of the offsets from the anchor: across, and down */
    double area;                 /* of the flat kernel that averages as much noise away */
} spread;

static spread spread_of(const sfu_kernel *kernel) {
    spread found = {0};
    double squares = 0;
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++) {
            double weight = sfu_kernel_weight(kernel, j, i) / kernel->sum;
            double offsets[] = {j - kernel->anchor.x, i - kernel->anchor.y};
            squares += weight * weight;
            for (int axis = 0; axis < 2; axis++) {
                found.mean[axis] += weight * offsets[axis];
                found.variance[axis] += weight * offsets[axis] * offsets[axis];
            }
        }
    for (int axis = 0; axis < 2; axis++)
        found.variance[axis] -= found.mean[axis] * found.mean[axis];
    found.area = 1 / squares;
    return found;
}

bool sfu_suits_half_size(const sfu_operation *operation, const sfu_kernel *kernel) {
    const sfu_format *format = &operation->format;
    const sfu_layers *layers = operation->window.layers;
    /* Brightened lamps show the aperture's rim. And no kernel may be folded to the image. */
    if (format->type != SFU_U8 || format->out_type != SFU_U8 || sfu_may_be_non_finite(format) ||
        operation->pointwise.highlight_gain != 0 || layers->kernel_count > 1 ||
        (int64_t)format->size.width * format->size.height < LEAST_PIXELS ||
        SFU_MIN(format->size.width, format->size.height) < 2 * layers->reach)
        return false;
    spread found = spread_of(kernel);
    return found.area >= LEAST_AREA &&
           found.area >= LEAST_AREA_PER_VARIANCE * fmax(found.variance[0], found.variance[1]);
}

sfu_status sfu_kernel_halve(const sfu_kernel *kernel, sfu_kernel *half, sfu_error *error) {
    spread found = spread_of(kernel);
    sfu_point reach = {(kernel->anchor.x + 1) / 2, (kernel->anchor.y + 1) / 2};
    SFU_TRY(sfu_kernel_create(half, 2 * reach.x + 1, 2 * reach.y + 1, error));
    double scale_x = sqrt(1 - ADDED_VARIANCE / found.variance[0]);
    double scale_y = sqrt(1 - ADDED_VARIANCE / found.variance[1]);
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++) {
            double x = found.mean[0] + scale_x * (j - kernel->anchor.x - found.mean[0]);
            double y = found.mean[1] + scale_y * (i - kernel->anchor.y - found.mean[1]);
            x = reach.x + x / 2;
            y = reach.y + y / 2;
            int32_t left = SFU_MIN((int32_t)x, half->width - 2);
            int32_t top = SFU_MIN((int32_t)y, half->height - 2);
            for (int corner = 0; corner < 4; corner++) {
                int32_t column = left + corner % 2, row = top + corner / 2;
                half->weights[row * half->width + column] +=
                    sfu_kernel_weight(kernel, j, i) * (1 - fabs(x - column)) * (1 - fabs(y - row));
            }
        }
    return sfu_kernel_finish(half, SFU_BORDER_ZERO, error);
}
