/* Encoding guesses the level by interpolating in a table of the curve, and checks the guess against
 * the light at which that level starts and ends. The few wrong guesses go to io_encode.
 *
 * In 8 bits, most curves start at most one level between two nodes, so one comparison is enough. */
#include "imageio/colour/levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The table's nodes are the floats from 2^-OCTAVES to 1 whose low mantissa bits are all 0. The high
 * bits of a float then give its node, and the low ones its place between that and the next. */
enum { OCTAVES = 40, LOW_BITS = 16, NODES = (OCTAVES << (23 - LOW_BITS)) + 2 };
static const int32_t bits_of_one = 127 << 23, bits_of_first_node = (127 - OCTAVES) << 23;

typedef struct level {
    float light;
    float start; /* the least light that is rounded to this level */
} level;

/* The level at a node, and the light at which the next level starts. */
typedef struct node_level {
    int level;
    float next_start;
} node_level;

typedef struct level_table {
    const io_curves *curves;
    int channel, white;
    float guesses[NODES]; /* the unrounded level of each node, plus a half */
    bool has_node_levels;
    node_level node_levels[NODES];
    level levels[]; /* one more than there are, for the end of the last */
} level_table;

struct io_levels {
    const io_curves *curves;
    level_table *tables[3]; /* NULL for a channel that shares another's curve */
};

static float light_of_node(int node) {
    int32_t bits = bits_of_first_node + (node << LOW_BITS);
    float light;
    memcpy(&light, &bits, sizeof light);
    return light;
}

/* Gives false unless the levels start in order, with at most one from each node to the next. */
static bool fill_node_levels(level_table *table) {
    const level *levels = table->levels;
    for (int i = 0; i <= table->white; i++)
        if (!(levels[i].start < levels[i + 1].start))
            return false;
    for (int node = 0, at = 0; node < NODES; node++) {
        at += node > 0 && light_of_node(node) >= levels[at + 1].start;
        if (light_of_node(node) >= levels[at + 1].start)
            return false;
        table->node_levels[node] = (node_level){at, levels[at + 1].start};
    }
    return true;
}

static level_table *make_table(const io_curves *curves, int channel, int white) {
    level_table *table = malloc(sizeof *table + (size_t)(white + 2) * sizeof(level));
    if (!table)
        return NULL;
    table->curves = curves;
    table->channel = channel;
    table->white = white;
    for (int i = 0; i <= white; i++)
        table->levels[i] = (level){(float)io_decode(curves, channel, (double)i / white),
                                   (float)io_decode(curves, channel, (i - 0.5) / white)};
    table->levels[0].start = -INFINITY;
    table->levels[white + 1] = (level){INFINITY, INFINITY};
    for (int i = 0; i < NODES; i++)
        table->guesses[i] =
            (float)(fmin(io_encode(curves, channel, light_of_node(i)), 1) * white + 0.5);
    table->has_node_levels = white == UINT8_MAX && fill_node_levels(table);
    return table;
}

io_levels *io_levels_create(const io_curves *curves, io_sample sample, sfu_error *error) {
    io_levels *levels = calloc(1, sizeof *levels);
    bool ok = levels;
    for (int c = 0; ok && c < 3; c++) {
        if (io_curve_of(curves, c) == c) {
            levels->tables[c] = make_table(curves, c, (int)io_samples[sample].white);
            ok = levels->tables[c];
        }
    }
    if (!ok) {
        io_levels_free(levels);
        (void)io_no_memory(error);
        return NULL;
    }
    levels->curves = curves;
    return levels;
}

void io_levels_free(io_levels *levels) {
    for (int c = 0; levels && c < 3; c++)
        free(levels->tables[c]);
    free(levels);
}

static const level_table *table_of(const io_levels *levels, int channel) {
    return levels->tables[io_curve_of(levels->curves, channel)];
}

static inline int level_by_node(const level_table *table, float light) {
    const float least = light_of_node(0);
    light = light > least ? light : least; /* NaN too */
    light = light < 1 ? light : 1;
    int32_t bits;
    memcpy(&bits, &light, sizeof bits);
    node_level node = table->node_levels[(bits - bits_of_first_node) >> LOW_BITS];
    return node.level + (light >= node.next_start);
}

static inline int level_of(const level_table *table, float light) {
    int32_t bits;
    memcpy(&bits, &light, sizeof bits);
    int place = io_min(io_max(bits, bits_of_first_node), bits_of_one) - bits_of_first_node;
    const float *node = table->guesses + (place >> LOW_BITS);
    float fraction = (float)(place & ((1 << LOW_BITS) - 1)) / (1 << LOW_BITS);
    int guess = (int)(node[0] + fraction * (node[1] - node[0]));
    if (light >= table->levels[guess].start && light < table->levels[guess + 1].start)
        return guess;
    double value = io_encode(table->curves, table->channel, light);
    return value > 0 ? (int)(fmin(value, 1) * table->white + 0.5) : 0;
}

void io_levels_decode(const io_levels *levels, io_row_layout row, const void *samples,
                      float *light) {
    size_t step = (size_t)row.channels, end = (size_t)row.width * step;
    for (int c = 0; c < row.colours; c++) {
        const level_table *table = table_of(levels, c);
        if (table->white == UINT8_MAX)
            for (size_t i = (size_t)c; i < end; i += step)
                light[i] = table->levels[((const uint8_t *)samples)[i]].light;
        else
            for (size_t i = (size_t)c; i < end; i += step)
                light[i] = table->levels[((const uint16_t *)samples)[i]].light;
    }
}

void io_levels_encode(const io_levels *levels, io_row_layout row, const float *light,
                      void *samples) {
    size_t step = (size_t)row.channels, end = (size_t)row.width * step;
    for (int c = 0; c < row.colours; c++) {
        const level_table *table = table_of(levels, c);
        if (table->has_node_levels)
            for (size_t i = (size_t)c; i < end; i += step)
                ((uint8_t *)samples)[i] = (uint8_t)level_by_node(table, light[i]);
        else if (table->white == UINT8_MAX)
            for (size_t i = (size_t)c; i < end; i += step)
                ((uint8_t *)samples)[i] = (uint8_t)level_of(table, light[i]);
        else
            for (size_t i = (size_t)c; i < end; i += step)
                ((uint16_t *)samples)[i] = (uint16_t)level_of(table, light[i]);
    }
}

void io_levels_decode_fractions(const io_levels *levels, io_row_layout row, double *values) {
    size_t step = (size_t)row.channels, end = (size_t)row.width * step;
    for (int c = 0; c < row.colours; c++) {
        const level_table *table = table_of(levels, c);
        for (size_t i = (size_t)c; i < end; i += step)
            values[i] = table->levels[(int)(values[i] * table->white + 0.5)].light;
    }
}

void io_levels_encode_fractions(const io_levels *levels, io_row_layout row, double *values) {
    size_t step = (size_t)row.channels, end = (size_t)row.width * step;
    for (int c = 0; c < row.colours; c++) {
        const level_table *table = table_of(levels, c);
        double scale = 1.0 / table->white;
        for (size_t i = (size_t)c; i < end; i += step)
            values[i] = level_of(table, (float)values[i]) * scale;
    }
}
