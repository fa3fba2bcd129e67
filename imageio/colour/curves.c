/* Every curve but sRGB's and the straight line is sampled into a table that rises strictly.
 * Decoding interpolates in the table, and encoding searches it, so each undoes the other whatever
 * the curve's shape. */
#include "imageio/colour/curves.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/colour/profile.h"

/* A search starts from a bucket that the top bits of the light, as a float, choose: the exponent
 * and the first bits of the mantissa. The buckets span the octaves below 1. */
enum { MANTISSA_BITS = 9, OCTAVES = 32, BUCKETS = OCTAVES << MANTISSA_BITS };

typedef struct table {
    int steps;
    float *light;                    /* at each of steps + 1 evenly spaced samples */
    uint16_t first[BUCKETS + 1];     /* the last step that starts below each bucket */
    cmsToneCurve *formula, *inverse; /* for samples above 1, if the curve has a formula */
} table;

struct io_curves {
    io_transfer formula; /* sRGB or linear; or unstated, where there are tables */
    int count;
    table tables[];
};

/* ---- Formulas ------------------------------------------------------------------------------ */

/* Single precision is within a hundredth of a 16-bit level, and twice as quick. */
static double decode_srgb(double value) {
    return value <= 0.04045 ? value / 12.92 : powf((float)((value + 0.055) / 1.055), 2.4F);
}

static double encode_srgb(double light) {
    return light <= 0.0031308 ? light * 12.92 : 1.055 * powf((float)light, 1 / 2.4F) - 0.055;
}

/* The EOTF of ITU-R BT.2100, table 4. */
static double decode_pq(double value) {
    const double m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
    const double c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
    double root = pow(value, 1 / m2);
    return pow(fmax(root - c1, 0) / (c2 - c3 * root), 1 / m1);
}

/* The inverse OETF of ITU-R BT.2100, table 5. */
static double decode_hlg(double value) {
    const double a = 0.17883277, b = 0.28466892, c = 0.55991073;
    return value <= 0.5 ? value * value / 3 : (exp((value - c) / a) + b) / 12;
}

/* ---- Tables -------------------------------------------------------------------------------- */

static int bucket_of(float light) {
    enum { FLOAT_MANTISSA_BITS = 23, EXPONENT_OF_ONE = 127 };
    uint32_t bits;
    memcpy(&bits, &light, sizeof bits);
    int bucket = (int)(bits >> (FLOAT_MANTISSA_BITS - MANTISSA_BITS)) -
                 ((EXPONENT_OF_ONE - OCTAVES) << MANTISSA_BITS);
    return light > 0 ? io_min(io_max(bucket, 0), BUCKETS - 1) : 0;
}

/* `curve` is NULL for PQ and HLG. */
static void fill_table(table *t, const io_colour_space *space, const cmsToneCurve *curve) {
    for (int i = 0; i <= t->steps; i++) {
        double value = (double)i / t->steps;
        if (space->narrow_range)
            value = fmax(value * UINT16_MAX / 256 - 16, 0) / 219;
        float light = curve ? cmsEvalToneCurveFloat(curve, (float)value)
                      : space->transfer == IO_TRANSFER_PQ ? (float)decode_pq(value)
                                                          : (float)decode_hlg(value);
        light = isfinite(light) ? light : 0;
        /* A flat stretch rises by a few units in the last place, so that its levels stay apart. */
        float before = i > 0 ? t->light[i - 1] : 0;
        t->light[i] =
            i > 0 ? fmaxf(light, before * (1 + 4 * FLT_EPSILON) + FLT_MIN) : fmaxf(light, 0);
    }
    for (int bucket = 0, step = 0; bucket <= BUCKETS; bucket++) {
        while (step + 1 < t->steps && bucket_of(t->light[step + 1]) < bucket)
            step++;
        t->first[bucket] = (uint16_t)step;
    }
}

static bool make_table(table *t, const io_colour_space *space, int channel, io_sample sample) {
    /* Every level is an entry. 8 bits get entries in between, so that results round correctly. */
    t->steps = sample == IO_U8 ? 16 * UINT8_MAX : UINT16_MAX;
    t->light = malloc((size_t)(t->steps + 1) * sizeof *t->light);
    t->formula = io_space_is_hdr(space) ? NULL : io_make_tone_curve(space, channel);
    if (!t->light || (!t->formula && !io_space_is_hdr(space)))
        return false;
    fill_table(t, space, t->formula);
    if (t->formula && cmsGetToneCurveParametricType(t->formula) > 0 && !space->narrow_range)
        t->inverse = cmsReverseToneCurve(t->formula);
    return true;
}

static double look_up(const table *t, double value) {
    if (!(value < 1))
        return t->inverse && isfinite(value) ? cmsEvalToneCurveFloat(t->formula, (float)value)
                                             : value * t->light[t->steps];
    double place = value * t->steps;
    int step = (int)place;
    return t->light[step] + (place - step) * ((double)t->light[step + 1] - t->light[step]);
}

static double search(const table *t, double light) {
    if (!(light <= t->light[t->steps]))
        return t->inverse && isfinite(light) ? cmsEvalToneCurveFloat(t->inverse, (float)light)
                                             : light / t->light[t->steps];
    if (light <= t->light[0])
        return 0;
    int bucket = bucket_of((float)light), low = t->first[bucket], high = t->first[bucket + 1];
    while (low < high) {
        int middle = (low + high + 1) / 2;
        bool reached = t->light[middle] <= light;
        low = reached ? middle : low;
        high = reached ? high : middle - 1;
    }
    return (low + (light - t->light[low]) / ((double)t->light[low + 1] - t->light[low])) / t->steps;
}

/* ---- The curves of a space ----------------------------------------------------------------- */

io_curves *io_curves_create(const io_colour_space *space, io_sample sample, sfu_error *error) {
    bool by_formula = !space->narrow_range && (space->transfer == IO_TRANSFER_SRGB ||
                                               space->transfer == IO_TRANSFER_LINEAR);
    int count = by_formula ? 0 : space->transfer == IO_TRANSFER_CURVES ? 3 : 1;
    io_curves *curves = calloc(1, sizeof *curves + (size_t)count * sizeof(table));
    bool ok = curves;
    if (ok) {
        curves->formula = by_formula ? space->transfer : IO_TRANSFER_UNSTATED;
        curves->count = count;
    }
    for (int channel = 0; ok && channel < count; channel++)
        ok = make_table(&curves->tables[channel], space, channel, sample);
    if (ok)
        return curves;
    io_curves_free(curves);
    (void)io_no_memory(error);
    return NULL;
}

void io_curves_free(io_curves *curves) {
    for (int i = 0; curves && i < curves->count; i++) {
        free(curves->tables[i].light);
        cmsFreeToneCurve(curves->tables[i].formula);
        cmsFreeToneCurve(curves->tables[i].inverse);
    }
    free(curves);
}

int io_curve_of(const io_curves *curves, int channel) {
    return curves->count < 3 ? 0 : channel < 3 ? channel : 1;
}

static const table *table_of(const io_curves *curves, int channel) {
    return &curves->tables[io_curve_of(curves, channel)];
}

/* Below 0, each curve is its own mirror image. */

double io_decode(const io_curves *curves, int channel, double value) {
    if (curves->formula == IO_TRANSFER_LINEAR)
        return value;
    double size = fabs(value);
    return copysign(curves->formula ? decode_srgb(size) : look_up(table_of(curves, channel), size),
                    value);
}

double io_encode(const io_curves *curves, int channel, double light) {
    if (curves->formula == IO_TRANSFER_LINEAR)
        return light;
    double size = fabs(light);
    return copysign(curves->formula ? encode_srgb(size) : search(table_of(curves, channel), size),
                    light);
}

void io_decode_row(const io_curves *curves, io_row_layout row, double *values) {
    for (int x = 0; curves->formula != IO_TRANSFER_LINEAR && x < row.width;
         x++, values += row.channels)
        for (int c = 0; c < row.colours; c++)
            values[c] = io_decode(curves, c, values[c]);
}

void io_encode_row(const io_curves *curves, io_row_layout row, double *values) {
    for (int x = 0; curves->formula != IO_TRANSFER_LINEAR && x < row.width;
         x++, values += row.channels)
        for (int c = 0; c < row.colours; c++)
            values[c] = io_encode(curves, c, values[c]);
}
