#include "cpu/fft/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "cpu/tile/planes.h"

/* ---- Precision ---- */

/* The steepest slope of the sRGB curve. */
#define ENCODING_GAIN 12.92

static bool has_double_bound(const sfu_format *format) {
    return format->type == SFU_F64 || format->out_type == SFU_F64;
}

/* The error allowed in a stored result, as a share of the largest sample times the sum of the
 * weights' magnitudes. */
static double bound(const sfu_format *format, const sfu_kernel *kernel) {
    if (has_double_bound(format))
        return 1e-12;
    if (sfu_types[format->out_type].is_float)
        return 1e-5;
    /* The documented bounds in levels, less what rounding takes. */
    double levels = format->out_type == SFU_U8 ? 0.45 : format->linear ? 7 : 1.4;
    return levels / SFU_CLAMP(kernel->absolute_sum, 1, 10) / sfu_types[format->out_type].white;
}

sfu_fft_precision sfu_fft_precision_for(const sfu_operation *operation, int correlations) {
    const sfu_format *format = &operation->format;
    double allowed = bound(format, operation->window.sum.kernels);
    if (format->linear)
        allowed /= ENCODING_GAIN;
    allowed /= 1 + operation->pointwise.highlight_gain;
    /* A constant image must round back to itself. */
    if (!sfu_types[format->out_type].is_float)
        allowed = fmin(allowed, 0.45 / sfu_types[format->out_type].white);
    /* An exact half must not slip below its bias. */
    if (operation->pointwise.rounding_bias > 0)
        allowed = fmin(allowed, operation->pointwise.rounding_bias / format->white);
    allowed /= correlations;

    /* At these ranges, the relative error of the quietest output is a thousandth in single
     * precision, and within the bound for float results in double precision. */
    sfu_fft_precision precision = {
        .is_double = sfu_planes_need_double(operation) || allowed < sfu_fft_noise(false),
        .headroom = {allowed / sfu_fft_noise(false), allowed / sfu_fft_noise(true)},
        .range = {8, 24},
        .band_bits = 24};
    /* The bound for doubles must hold beside an outlier 10,000 times the rest, so a gap of 2^12
     * ends a band. A first correlation blurs the outlier and may fill that gap; then a band may
     * span no more than the headroom. */
    if (has_double_bound(format) && correlations == 1)
        precision.range[true] = 12;
    else if (has_double_bound(format))
        precision.range[true] = precision.band_bits = 7;
    return precision;
}

/* ---- Folding the kernel ---- */

static sfu_fft_fold fold_axis(const sfu_operation *operation, const sfu_kernel *kernel,
                              bool is_down) {
    const sfu_format *format = &operation->format;
    int32_t weights = is_down ? kernel->height : kernel->width;
    int32_t anchor = is_down ? kernel->anchor.y : kernel->anchor.x;
    int32_t length = is_down ? format->size.height : format->size.width;
    sfu_border border = format->border;
    /* The zeros outside count as valid samples, so their weights go to the nearest tap outside. */
    if (sfu_zero_border_counts(operation)) {
        border = SFU_BORDER_NEAREST;
        length++;
    }
    int32_t period = sfu_border_period(border, length);
    if (period)
        return (sfu_fft_fold){border, -anchor, SFU_MIN(weights, period)};
    int32_t before = SFU_MIN(anchor, length - 1), after = SFU_MIN(weights - 1 - anchor, length - 1);
    return (sfu_fft_fold){border, -before, before + 1 + after};
}

sfu_size sfu_fft_folded_size(const sfu_operation *operation, const sfu_kernel *kernel) {
    return (sfu_size){fold_axis(operation, kernel, false).count,
                      fold_axis(operation, kernel, true).count};
}

/* The tap for the weight at `offset` from the anchor, or -1 if the weight is dropped. */
static int32_t tap_of(const sfu_fft_fold *fold, int32_t offset) {
    int32_t tap = offset - fold->first;
    if (tap >= 0 && tap < fold->count)
        return tap;
    if (fold->border == SFU_BORDER_ZERO || fold->border == SFU_BORDER_RENORMALIZE)
        return -1;
    return fold->border == SFU_BORDER_NEAREST ? SFU_CLAMP(tap, 0, fold->count - 1)
                                              : tap % fold->count;
}

static double share(double weight, sfu_tap_role role) {
    return role == SFU_TAP_WEIGHT    ? weight
           : role == SFU_TAP_SUPPORT ? weight != 0
                                     : (weight > 0) - (weight < 0);
}

/* A row or a column of weights. */
typedef struct line {
    const double *weights;
    int32_t count, anchor;
} line;

static void fold_line(line from, const sfu_fft_fold *fold, int32_t first, int32_t count,
                      sfu_tap_role role, double *taps) {
    memset(taps, 0, count * sizeof *taps);
    for (int32_t j = 0; j < from.count; j++) {
        int32_t tap = tap_of(fold, j - from.anchor) - first;
        if (tap >= 0 && tap < count)
            taps[tap] += share(from.weights[j], role);
    }
}

size_t sfu_fft_taps_bytes(const sfu_fft_layout *layout) {
    size_t width = layout->piece.width, height = layout->piece.height;
    return (width + height + width * height) * sizeof(double);
}

const double *sfu_fft_fold_factors(const sfu_fft_layout *layout, const sfu_kernel *kernel,
                                   sfu_rect piece, sfu_tap_role role, double *buffer) {
    fold_line((line){kernel->row, kernel->width, kernel->anchor.x}, &layout->x, piece.x,
              piece.width, role, buffer);
    fold_line((line){kernel->column, kernel->height, kernel->anchor.y}, &layout->y, piece.y,
              piece.height, role, buffer + piece.width);
    return buffer;
}

const double *sfu_fft_fold_taps(const sfu_fft_layout *layout, const sfu_kernel *kernel,
                                sfu_rect piece, sfu_tap_role role, double *buffer) {
    size_t width = piece.width;
    double *factors = buffer, *taps = buffer + width + piece.height;
    if (!kernel->weights) {
        sfu_fft_fold_factors(layout, kernel, piece, role, factors);
        for (int32_t i = 0; i < piece.height; i++)
            for (size_t j = 0; j < width; j++)
                taps[i * width + j] = factors[j] * factors[width + i];
        return taps;
    }
    memset(taps, 0, width * piece.height * sizeof *taps);
    for (int32_t i = 0; i < kernel->height; i++) {
        int32_t row = tap_of(&layout->y, i - kernel->anchor.y) - piece.y;
        if (row < 0 || row >= piece.height)
            continue;
        /* Summing each row separately keeps the rounding of millions of folded weights small. */
        line from = {kernel->weights + (size_t)i * kernel->width, kernel->width, kernel->anchor.x};
        fold_line(from, &layout->x, piece.x, piece.width, role, factors);
        for (size_t j = 0; j < width; j++)
            taps[row * width + j] += factors[j];
    }
    return taps;
}

/* ---- The size of the tiles, from a model of their cost ---- */

/* Powers of two, and 3 and 5 times those. */
static const int32_t sides[] = {16,   32,   48,   64,   80,   96,   128,   160,   192,
                                256,  320,  384,  512,  640,  768,  1024,  1280,  1536,
                                2048, 2560, 3072, 4096, 6144, 8192, 10240, 12288, 16384};

/* A worker holds two tiles of doubles for each plane, and fewer than this many others. */
enum { SPARE_TILES = 12 };

/* Fitted to measurements: the cycles to move a sample in and out, to start a row and to start a
 * tile. Then the cycles for each float in the product and in a pass of each radix, as measured with
 * vectors of FITTED_VECTOR_BYTES. */
enum { FITTED_VECTOR_BYTES = 32 };
enum { SAMPLE_CYCLES = 3, ROW_CYCLES = 500, TILE_CYCLES = 3000, CACHE_BYTES = 512 << 10 };
static const double product_cycles = 1.4, pass_cycles[] = {[2] = 0.6, 0.75, 0.7, 1.1};

/* One way to cut one axis. */
typedef struct cut {
    int32_t side, piece, pieces, step;
    double transforms; /* tiles times pieces */
    double passes;     /* cycles for each sample in the passes along this axis */
} cut;

static cut cut_axis(int32_t side, int32_t taps, int32_t pieces, int32_t outputs) {
    int32_t piece = (int32_t)sfu_ceil_div(taps, pieces), step = side - piece + 1;
    pieces = (int32_t)sfu_ceil_div(taps, piece);
    double transforms = step > 0 ? (double)sfu_ceil_div(outputs, step) * pieces : INFINITY;
    return (cut){side, piece, pieces, step, transforms, 0};
}

/* A piece is best at about half the side, or at the side less the outputs if that is more. */
static cut best_cut(int32_t side, int32_t taps, int32_t outputs) {
    int32_t most = (int32_t)sfu_ceil_div(taps, SFU_MAX(side / 2, side - outputs + 1));
    cut best = cut_axis(side, taps, 1, outputs);
    for (int32_t pieces = SFU_MAX(most - 1, 2); pieces <= most; pieces++) {
        cut split = cut_axis(side, taps, pieces, outputs);
        if (1.5 * split.transforms < best.transforms)
            best = split;
    }
    return best;
}

/* Lists the best cut for each side that is not far too long. Returns how many. */
static int list_cuts(int32_t taps, int32_t outputs, bool is_down, bool is_double, cut cuts[]) {
    int count = 0;
    for (size_t i = 0; i < SFU_COUNT(sides) && sides[i] < 2 * (taps + outputs) + SFU_FFT_UNIT;
         i++) {
        if (sides[i] % SFU_FFT_UNIT != 0)
            continue;
        sfu_fft_axis axis = sfu_fft_axis_for(sides[i], is_down, is_double);
        cuts[count] = best_cut(sides[i], taps, outputs);
        for (int level = 0; level < axis.count; level++)
            cuts[count].passes += pass_cycles[axis.pass[level].radix];
        count++;
    }
    return count;
}

/* Cycles for one plane of all the tiles. */
static double total_cost(const sfu_operation *operation, cut x, cut y, double planes,
                         bool is_double, sfu_isa isa) {
    double area = (double)x.side * y.side, real_size = (double)sfu_fft_real_size(is_double);
    /* Everything is slower once the planes and a spectrum outgrow the second-level cache. */
    double excess = area * (planes + 1) * real_size / CACHE_BYTES;
    double spill = excess > 1 ? log2(excess) : 0;
    double transform =
        ((product_cycles + x.passes + y.passes) * FITTED_VECTOR_BYTES / sfu_isa_vector_bytes(isa) +
         0.3 * spill + 0.1 * spill * spill) *
        real_size / 4;
    double transfer = SAMPLE_CYCLES + (ROW_CYCLES * y.side + TILE_CYCLES) / planes / area;

    /* A whole kernel is transformed once. Pieces are transformed again for each tile. */
    double tiles = x.transforms * y.transforms, spectra = x.pieces * y.pieces > 1 ? tiles : 1;
    return area * (tiles * (transform + transfer) +
                   spectra * operation->window.sum.kernel_count * transform / planes);
}

sfu_fft_layout sfu_fft_lay_out(const sfu_operation *operation, const sfu_kernel *kernel,
                               sfu_size size, bool is_double, sfu_isa isa) {
    sfu_fft_fold across = fold_axis(operation, kernel, false);
    sfu_fft_fold down = fold_axis(operation, kernel, true);
    cut columns[SFU_COUNT(sides)], rows[SFU_COUNT(sides)];
    int column_count = list_cuts(across.count, size.width, false, is_double, columns);
    int row_count = list_cuts(down.count, size.height, true, is_double, rows);
    int planes = sfu_planes_count(operation);
    size_t most_bytes = SFU_FFT_MAX_SCRATCH / (2 * planes + SPARE_TILES);

    sfu_fft_layout best = {.cost = INFINITY};
    for (const cut *x = columns; x < columns + column_count; x++)
        for (const cut *y = rows; y < rows + row_count; y++) {
            sfu_size tile = {x->side, y->side};
            if (sfu_fft_tile_bytes(tile, true) > most_bytes)
                break;
            double cost =
                total_cost(operation, *x, *y, planes, is_double, isa) / size.width / size.height;
            if (cost < best.cost)
                best = (sfu_fft_layout){across,
                                        down,
                                        tile,
                                        {x->piece, y->piece},
                                        {x->pieces, y->pieces},
                                        {x->step, y->step},
                                        cost};
        }
    return best;
}

sfu_rect sfu_fft_piece(const sfu_fft_layout *layout, int32_t index) {
    sfu_rect piece = {index % layout->pieces.width * layout->piece.width,
                      index / layout->pieces.width * layout->piece.height, layout->piece.width,
                      layout->piece.height};
    return sfu_rect_intersect(piece, (sfu_rect){0, 0, layout->x.count, layout->y.count});
}

/* ---- Transforms and spectra ---- */

bool sfu_fft_plan_finish(sfu_fft_plan *plan, sfu_isa isa) {
    const sfu_fft_layout *layout = &plan->layout;
    for (int is_double = plan->precision.is_double; is_double < 2; is_double++) {
        plan->transforms[is_double] = sfu_fft_transform_create(layout->tile, isa, is_double);
        if (!plan->transforms[is_double])
            return false;
    }
    if (sfu_fft_piece_count(layout) > 1)
        return true;
    double *buffer = malloc(sfu_fft_taps_bytes(layout));
    bool has_memory = buffer != NULL;
    for (int k = 0; k < plan->operation->window.sum.kernel_count && has_memory; k++) {
        const double *taps = sfu_fft_fold_taps(layout, &plan->kernels[k], sfu_fft_piece(layout, 0),
                                               SFU_TAP_WEIGHT, buffer);
        plan->spectra[k] = sfu_fft_spectrum_create(plan->transforms[plan->precision.is_double],
                                                   taps, layout->piece);
        has_memory = plan->spectra[k] != NULL;
    }
    free(buffer);
    return has_memory;
}

void sfu_fft_plan_free(sfu_fft_plan *plan) {
    for (size_t i = 0; i < SFU_COUNT(plan->transforms); i++)
        free(plan->transforms[i]);
    for (size_t i = 0; i < SFU_COUNT(plan->spectra); i++)
        sfu_aligned_free(plan->spectra[i]);
}
