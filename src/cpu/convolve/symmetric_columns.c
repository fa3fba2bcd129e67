#include "cpu/convolve/symmetric_columns.h"

#include <math.h>

#define ONE 65536.0
#define WHITE 255.0

/* The weight at a distance from the middle. */
static double weight_at(const sfu_kernel *kernel, int32_t across, int32_t down) {
    return sfu_kernel_weight(kernel, kernel->anchor.x + across, kernel->anchor.y + down);
}

bool sfu_suits_columns(const sfu_kernel *kernel) {
    sfu_point radius = kernel->anchor;
    if (kernel->width != 2 * radius.x + 1 || kernel->height != 2 * radius.y + 1 ||
        SFU_MAX(radius.x, radius.y) > SFU_MAX_COLUMN_RADIUS || kernel->has_negative ||
        kernel->sum <= 0)
        return false;
    for (int32_t i = 0; i <= radius.y; i++)
        for (int32_t j = 0; j <= radius.x; j++) {
            double weight = weight_at(kernel, j, i);
            if (weight != weight_at(kernel, -j, i) || weight != weight_at(kernel, j, -i) ||
                weight != weight_at(kernel, -j, -i))
                return false;
        }
    return true;
}

static double largest_weight(const sfu_kernel *kernel) {
    double largest = 0;
    for (int32_t i = 0; i <= kernel->anchor.y; i++)
        for (int32_t j = 0; j <= kernel->anchor.x; j++)
            largest = SFU_MAX(largest, weight_at(kernel, j, i));
    return largest;
}

/* Lists the columns from the outermost inward, with the rims' weights in `weights`. */
static void list_columns(const sfu_kernel *kernel, double full, sfu_columns *columns,
                         double weights[]) {
    columns->reach = kernel->anchor.x;
    columns->count = columns->pair_count = columns->weight_count = 0;
    int32_t next = INT32_MAX; /* the pair that can be read next, if none has been left out */
    for (int32_t j = kernel->anchor.x; j >= 0; j--) {
        int32_t last = kernel->anchor.y, core = 0;
        while (last >= 0 && weight_at(kernel, j, last) == 0)
            last--;
        if (last < 0)
            continue;
        while (core < last && weight_at(kernel, j, core) == full)
            core++;
        sfu_column column = {.offset = j,
                             .restarts = next - 1 > core || weight_at(kernel, j, core) == 0};
        next = column.restarts ? 0 : next;
        bool has_gap = false;
        for (int32_t i = SFU_MIN(next, core); i <= last; i++) {
            double weight = weight_at(kernel, j, i);
            has_gap |= weight == 0;
            if (weight != 0 && i >= next) {
                columns->pairs[columns->pair_count++] = (uint8_t)i;
                column.advances += column.rim == 0;
            }
            if (weight != 0 && i >= core) {
                weights[columns->weight_count++] = weight;
                column.rim++;
            }
        }
        next = has_gap ? INT32_MAX : last + 1;
        columns->each[columns->count++] = column;
    }
}

void sfu_list_float_columns(const sfu_kernel *kernel, double gain, sfu_columns *columns) {
    double full = largest_weight(kernel), weights[SFU_MAX_COLUMN_PAIRS];
    list_columns(kernel, full, columns, weights);
    columns->gain = gain;
    columns->full.real = (float)(full / gain);
    for (int32_t i = 0; i < columns->weight_count; i++)
        columns->weights[i].real = (float)(weights[i] / gain);
}

static int32_t sides_of(const sfu_column *column) {
    return column->offset > 0 ? 2 : 1;
}

/* The largest gain with which a pair, and the sum of a column and its mirror image, fit 16 bits. */
static double fixed_gain(const sfu_kernel *kernel, double full, const sfu_columns *columns) {
    double most = 2;
    for (const sfu_column *column = columns->each; column < columns->each + columns->count;
         column++) {
        double sum = 0;
        for (int32_t i = -kernel->anchor.y; i <= kernel->anchor.y; i++)
            sum += weight_at(kernel, column->offset, i) / full;
        most = fmax(most, sides_of(column) * sum);
    }
    return floor((ONE - 1) / WHITE / most);
}

/* Rounded down, so that no sum exceeds its exact value. */
static uint16_t fraction_below(double value) {
    return (uint16_t)fmin(value * ONE, ONE - 1);
}

void sfu_list_fixed_columns(const sfu_kernel *kernel, sfu_columns *columns) {
    const double unit = 1.0 / (1 << SFU_COLUMN_FRACTION_BITS);
    double full = largest_weight(kernel), weights[SFU_MAX_COLUMN_PAIRS];
    list_columns(kernel, full, columns, weights);
    columns->gain = fixed_gain(kernel, full, columns);
    double level = full / columns->gain; /* what 1 in a column sum adds to the result */
    columns->full.fixed = fraction_below(level / unit + 0.5 / ONE);
    for (int32_t i = 0; i < columns->weight_count; i++)
        columns->weights[i].fixed = fraction_below(weights[i] / full);

    /* Each product loses less than 1 by truncation. A rim's may lose as much again by its weight.
     */
    double rims = 0;
    for (int32_t i = 0; i < columns->count; i++)
        rims += sides_of(&columns->each[i]) * columns->each[i].rim * level;
    double truncation = rims + columns->count * unit;
    columns->start = (uint16_t)(truncation / 2 / unit);
    columns->error = truncation - columns->start * unit + rims * 2 * WHITE * columns->gain / ONE +
                     WHITE * kernel->sum * fabs(columns->full.fixed / ONE * unit / level - 1);
}
