#include "cpu/fft/layout.h"

#include <math.h>

#include "cpu/fft/transform.h"
#include "cpu/planes.h"

/* Powers of two, and 3 and 5 times those. */
static const int32_t sides[] = {16,   32,   48,   64,   80,   96,   128,   160,   192,
                                256,  320,  384,  512,  640,  768,  1024,  1280,  1536,
                                2048, 2560, 3072, 4096, 6144, 8192, 10240, 12288, 16384};

/* A worker holds two tiles of doubles for each plane, and this many more. */
enum { SPARE_TILES = 11 };

/* Measured: cycles to move a sample in and out, to start on a row, and to start on a tile. */
enum { SAMPLE_CYCLES = 2, ROW_CYCLES = 500, TILE_CYCLES = 3000, CACHE_BYTES = 512 << 10 };

/* One way to cut one axis. */
typedef struct cut {
    int32_t side, piece, pieces, step;
    double transforms; /* tiles times pieces */
} cut;

static cut cut_axis(int32_t side, int32_t taps, int32_t pieces, int32_t outputs) {
    int32_t piece = (int32_t)sfu_ceil_div(taps, pieces), step = side - piece + 1;
    pieces = (int32_t)sfu_ceil_div(taps, piece);
    double transforms = step > 0 ? (double)sfu_ceil_div(outputs, step) * pieces : INFINITY;
    return (cut){side, piece, pieces, step, transforms};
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

/* Cycles for each sample of a tile, there and back. It is slower once the planes and a spectrum
 * outgrow the second-level cache. */
static double transform_cost(double area, double planes, bool wide, sfu_isa isa) {
    double bytes = area * (planes + 1) * (double)sfu_fft_real_size(wide);
    double spill = fmax(log2(bytes / CACHE_BYTES), 0);
    double arithmetic = log2(area) * (isa == SFU_ISA_generic ? 0.8 : 0.5);
    return (arithmetic + 0.2 * spill * spill) * (wide ? 2 : 1);
}

sfu_fft_layout sfu_fft_lay_out(const sfu_operation *operation, sfu_size size, bool wide,
                               sfu_isa isa) {
    sfu_fft_layout layout = {.folds = sfu_fold_kernel(operation), .cost = INFINITY};
    double planes = sfu_planes_count(operation), pixels = (double)size.width * size.height;
    double most_bytes = SFU_FFT_MAX_SCRATCH / 1.1 / (2 * planes + SPARE_TILES);

    cut rows[SFU_COUNT(sides)];
    for (size_t i = 0; i < SFU_COUNT(sides); i++)
        rows[i] = best_cut(sides[i], layout.folds.y.count, size.height);
    for (size_t j = 0; j < SFU_COUNT(sides); j++) {
        cut x = best_cut(sides[j], layout.folds.x.count, size.width);
        for (size_t i = 0; i < SFU_COUNT(sides); i++) {
            cut y = rows[i];
            sfu_size tile = {x.side, y.side};
            if (isinf(x.transforms * y.transforms))
                continue;
            if ((double)sfu_fft_tile_bytes(tile, true) > most_bytes)
                break;
            /* A whole kernel is analysed once, and a piece for each tile. */
            double area = (double)x.side * y.side, transforms = x.transforms * y.transforms;
            double analyses = x.pieces * y.pieces > 1 ? transforms : 1;
            double each = transform_cost(area, planes, wide, isa);
            double reading =
                SAMPLE_CYCLES + (ROW_CYCLES + TILE_CYCLES / (double)y.side) / planes / x.side;
            double cost = area / pixels *
                          (transforms * (each + reading) +
                           analyses * operation->sum.kernel_count * each / planes);
            if (cost < layout.cost)
                layout = (sfu_fft_layout){layout.folds,       tile,
                                          {x.piece, y.piece}, {x.pieces, y.pieces},
                                          {x.step, y.step},   cost};
        }
    }
    return layout;
}

sfu_rect sfu_fft_piece(const sfu_fft_layout *layout, int32_t index) {
    sfu_rect piece = {index % layout->pieces.width * layout->piece.width,
                      index / layout->pieces.width * layout->piece.height, layout->piece.width,
                      layout->piece.height};
    return sfu_rect_intersect(piece,
                              (sfu_rect){0, 0, layout->folds.x.count, layout->folds.y.count});
}
