#include "cpu/fft/plan.h"

#include <math.h>

#include "cpu/fft/transform.h"
#include "cpu/tile/planes.h"

/* Powers of two, and 3 and 5 times those. */
static const int32_t sides[] = {16,   32,   48,   64,   80,   96,   128,   160,   192,
                                256,  320,  384,  512,  640,  768,  1024,  1280,  1536,
                                2048, 2560, 3072, 4096, 6144, 8192, 10240, 12288, 16384};

/* A worker holds two tiles of doubles for each plane, and less than this many more. */
enum { SPARE_TILES = 12 };

/* Fitted to measurements: the cycles to move a sample in and out, and to start on a row and on a
 * tile; and with 8 lanes, those for each sample in the product, and in a pass of each radix. */
enum { SAMPLE_CYCLES = 3, ROW_CYCLES = 500, TILE_CYCLES = 3000, CACHE_BYTES = 512 << 10 };
static const double product_cycles = 1.4, pass_cycles[] = {[2] = 0.6, 0.75, 0.7, 1.1};

/* One way to cut one axis. */
typedef struct cut {
    int32_t side, piece, pieces, step;
    double transforms; /* tiles times pieces */
    double passes;     /* their cycles */
} cut;

static cut cut_axis(int32_t side, int32_t taps, int32_t pieces, int32_t outputs) {
    int32_t piece = (int32_t)sfu_ceil_div(taps, pieces), step = side - piece + 1;
    pieces = (int32_t)sfu_ceil_div(taps, piece);
    double transforms = step > 0 ? (double)sfu_ceil_div(outputs, step) * pieces : INFINITY;
    return (cut){side, piece, pieces, step, transforms, 0};
}

/* The best pieces fill about half the side, or all that the outputs leave of it. */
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

/* The cuts that are worth a look. Returns how many. */
static int list_cuts(int32_t taps, int32_t outputs, bool down, bool is_double, cut cuts[]) {
    int count = 0;
    for (size_t i = 0; i < SFU_COUNT(sides) && sides[i] < 2 * (taps + outputs) + SFU_FFT_UNIT;
         i++) {
        sfu_fft_transform transform;
        sfu_fft_transform_shape(&transform, (sfu_size){sides[i], sides[i]}, is_double);
        const sfu_fft_axis *axis = down ? &transform.down : &transform.across;
        cuts[count] = best_cut(sides[i], taps, outputs);
        for (int level = 0; level < axis->count; level++)
            cuts[count].passes += pass_cycles[axis->pass[level].radix];
        count++;
    }
    return count;
}

/* Cycles for one plane of all the tiles. */
static double total_cost(const sfu_operation *operation, cut x, cut y, double planes,
                         bool is_double, sfu_isa isa) {
    double area = (double)x.side * y.side, real_size = (double)sfu_fft_real_size(is_double);
    /* All is slower once the planes and a spectrum outgrow the second-level cache. */
    double excess = area * (planes + 1) * real_size / CACHE_BYTES;
    double spill = excess > 1 ? log2(excess) : 0;
    double transform = ((product_cycles + x.passes + y.passes) * 32 / sfu_isa_vector_bytes(isa) +
                        0.3 * spill + 0.1 * spill * spill) *
                       real_size / 4;
    double traffic = SAMPLE_CYCLES + (ROW_CYCLES * y.side + TILE_CYCLES) / planes / area;

    /* A whole kernel is analysed once, and a piece for each tile. */
    double tiles = x.transforms * y.transforms, analyses = x.pieces * y.pieces > 1 ? tiles : 1;
    return area * (tiles * (transform + traffic) +
                   analyses * operation->window.sum.kernel_count * transform / planes);
}

sfu_fft_layout sfu_fft_lay_out(const sfu_operation *operation, sfu_size size, bool is_double,
                               sfu_isa isa) {
    sfu_folds folds = sfu_fold_kernel(operation);
    cut columns[SFU_COUNT(sides)], rows[SFU_COUNT(sides)];
    int column_count = list_cuts(folds.x.count, size.width, false, is_double, columns);
    int row_count = list_cuts(folds.y.count, size.height, true, is_double, rows);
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
                best = (sfu_fft_layout){
                    folds, tile, {x->piece, y->piece}, {x->pieces, y->pieces}, {x->step, y->step},
                    cost};
        }
    return best;
}

sfu_rect sfu_fft_piece(const sfu_fft_layout *layout, int32_t index) {
    sfu_rect piece = {index % layout->pieces.width * layout->piece.width,
                      index / layout->pieces.width * layout->piece.height, layout->piece.width,
                      layout->piece.height};
    return sfu_rect_intersect(piece,
                              (sfu_rect){0, 0, layout->folds.x.count, layout->folds.y.count});
}
