/* Correlation by overlap-save (Stockham 1966): out = IFFT(FFT(tile) conj(FFT(kernel))), of which
 * the outputs that did not wrap round are kept.
 *
 * A transform spreads each sample's rounding error over its tile, so the error is a few roundings
 * of the largest sample that enters it. Outliers (samples that are not finite, or over 16 times as
 * large as nearly all others) are therefore left out, and their products are added directly.
 * Outputs that are ill-conditioned, because they will be divided by a small sum, are recomputed
 * directly. */
#include "gpu/fft/fft.h"

#include <math.h>

#include "gpu/fft/arguments.h"

enum { LEAST_BITS = 3, TWIDDLES = 3 << (GPU_FFT_MAX_BITS - 2) };

/* A block transforms this many bytes at once. With padding, that stays under GPU_SHARED_LIMIT. */
enum { LINE_BYTES = 16384 };

/* A plan keeps its kernels' spectra up to this size, or a quarter of the memory that it may use.
 * Any beyond that are computed again for each piece. */
#define MOST_SPECTRUM_BYTES (256ull << 20)

typedef struct tiling {
    int32_t part, step;
    double overhead; /* points transformed for each output */
} tiling;

/* A kernel that fills much of a tile leaves few outputs, so it may be cheaper in parts. */
static tiling tile_axis(int32_t side, int bits, int32_t length, int tiles_at_once) {
    int32_t points = 1 << bits;
    tiling best = {.part = 1, .step = 1, .overhead = INFINITY};
    int64_t fewest = sfu_ceil_div(side, points);
    for (int64_t parts = fewest; parts <= 2 * fewest + 1; parts++) {
        int32_t part = (int32_t)sfu_ceil_div(side, parts), step = points - part + 1;
        int64_t tiles = sfu_round_up(sfu_ceil_div(length, step), tiles_at_once);
        double overhead = (double)(sfu_ceil_div(side, part) * tiles * points) / length;
        if (overhead < best.overhead)
            best = (tiling){part, step, overhead};
    }
    return best;
}

void sfu_gpu_fft_choose(sfu_correlator *correlator, const sfu_gpu_plan *plan, int planes) {
    const gpu_window *window = &correlator->window;
    sfu_size size = plan->operation->format.size;
    double real_size = (double)sfu_real_size(plan->precision);
    double pixels = (double)size.width * size.height * planes;

    for (int bits_x = LEAST_BITS; bits_x <= GPU_FFT_MAX_BITS; bits_x++) {
        tiling x = tile_axis(window->width, bits_x, size.width, 2);
        for (int bits_y = LEAST_BITS; bits_y <= GPU_FFT_MAX_BITS; bits_y++) {
            tiling y = tile_axis(window->height, bits_y, size.height, 1);
            /* The terms are the memory traffic of planes and tiles, the butterflies, and five
             * launches for each further part. */
            double parts = (double)(sfu_ceil_div(window->width, x.part) *
                                    sfu_ceil_div(window->height, y.part));
            double cost = x.overhead * y.overhead * (60 * real_size + 12 * (bits_x + bits_y)) +
                          (parts - 1) * 5e8 / pixels;
            double bytes =
                (double)(2 << (bits_x + bits_y)) * real_size * (planes + window->kernels);
            bool fits = 4 * bytes <= (double)plan->gpu->budget;
            if (cost < correlator->cost && (fits || correlator->bits_x == 0)) {
                correlator->cost = cost;
                correlator->bits_x = bits_x;
                correlator->bits_y = bits_y;
                correlator->part = (sfu_size){x.part, y.part};
                correlator->step = (sfu_size){x.step, y.step};
            }
        }
    }
}

static int64_t parts_of(const sfu_correlator *correlator) {
    return sfu_ceil_div(correlator->window.width, correlator->part.width) *
           sfu_ceil_div(correlator->window.height, correlator->part.height);
}

/* The reals in the spectra of one part of all the kernels. */
static size_t spectra_size(const sfu_correlator *correlator) {
    return (size_t)correlator->window.kernels * 2 << (correlator->bits_x + correlator->bits_y);
}

void sfu_gpu_fft_load(sfu_correlator *correlator, sfu_gpu_plan *plan) {
    sfu_gpu_table *table = &plan->table;
    uint64_t room = SFU_MIN(plan->gpu->budget, plan->gpu->properties.largest_buffer) / 4;
    size_t count = spectra_size(correlator) * (size_t)parts_of(correlator);
    correlator->keeps_spectra = (table->computed + count) * sfu_real_size(plan->precision) <=
                                SFU_MIN(room, MOST_SPECTRUM_BYTES);
    if (correlator->keeps_spectra)
        correlator->spectra = sfu_table_reserve(table, count);

    size_t first = sfu_table_append(table, 2 * (size_t)TWIDDLES);
    correlator->twiddles = (int32_t)(first - correlator->records);
    for (size_t i = 0; i < TWIDDLES; i++) {
        double angle = -2 * M_PI * (double)i / (1 << GPU_FFT_MAX_BITS);
        sfu_table_set(table, first + 2 * i, cos(angle));
        sfu_table_set(table, first + 2 * i + 1, sin(angle));
    }
}

/* Launches one of the three transforms on the first `lines` lines of each tile. */
static void transform(sfu_gpu_task *task, sfu_gpu_call call, gpu_fft_args args, int64_t tiles,
                      int32_t lines) {
    bool down = call.kernel == sfu_kernel_transform_columns;
    int bits = down ? args.bits_y : args.bits_x, other_bits = down ? args.bits_x : args.bits_y;
    call.precision = task->plan->precision;
    size_t line_bytes = 2 * sfu_real_size(call.precision) << bits;
    args.line_bits = SFU_MIN(__builtin_ctzll(LINE_BYTES / line_bytes), other_bits);
    call.blocks = tiles * sfu_ceil_div(lines, 1 << args.line_bits);
    call.threads =
        sfu_gpu_threads(task, call.kernel, call.precision, 1 << (bits + args.line_bits - 2));
    call.shared_bytes = line_bytes * ((1u << args.line_bits) + (args.line_bits > 0));
    call.arguments = &args;
    call.arguments_size = sizeof args;
    sfu_gpu_enqueue(task, &call);
}

typedef struct buffers {
    const void *in, *out, *table, *ranges, *tiles, *spectra;
} buffers;

static int64_t pairs_of(const gpu_fft_args *args) {
    return (int64_t)args->across * args->down * args->in.count;
}

/* Transforms the kernels into spectra, or the planes into tiles that are multiplied by them. */
static void transform_forward(sfu_gpu_task *task, gpu_fft_args args, const buffers *at,
                              bool of_kernels) {
    args.of_kernels = of_kernels;
    int64_t count = of_kernels ? args.window.kernels : pairs_of(&args);
    const void *target = of_kernels ? at->spectra : at->tiles;
    transform(task,
              (sfu_gpu_call){sfu_kernel_transform_rows,
                             .buffers = {at->in, target, at->table, at->ranges}},
              args, count, 1 << args.bits_y);
    transform(task,
              (sfu_gpu_call){sfu_kernel_transform_columns,
                             .buffers = {target, of_kernels ? NULL : at->spectra, at->table}},
              args, count, 1 << args.bits_x);
}

/* The arguments that do not depend on the piece. */
static gpu_fft_args arguments_for(const sfu_correlator *correlator) {
    return (gpu_fft_args){.window = correlator->window,
                          .bits_x = correlator->bits_x,
                          .bits_y = correlator->bits_y,
                          .step_x = correlator->step.width,
                          .step_y = correlator->step.height,
                          .across = 1,
                          .down = 1,
                          .twiddles = correlator->twiddles,
                          .has_negative_weight = correlator->has_negative};
}

/* Parts are numbered in reading order. */
static gpu_rect part_at(const sfu_correlator *correlator, int64_t index) {
    const gpu_window *window = &correlator->window;
    sfu_size part = correlator->part;
    int64_t across = sfu_ceil_div(window->width, part.width);
    int32_t x = (int32_t)(index % across) * part.width, y = (int32_t)(index / across) * part.height;
    return (gpu_rect){x, y, SFU_MIN(part.width, window->width - x),
                      SFU_MIN(part.height, window->height - y)};
}

static const void *kept_spectra(const sfu_gpu_plan *plan, const sfu_correlator *correlator,
                                int64_t part) {
    return sfu_gpu_computed_at(plan, correlator->spectra + (size_t)part * spectra_size(correlator));
}

void sfu_gpu_fft_precompute(sfu_gpu_task *task, const sfu_correlator *correlator) {
    gpu_fft_args args = arguments_for(correlator);
    buffers at = {.table = sfu_gpu_table_at(task->plan, correlator->records)};
    for (int64_t part = 0; correlator->keeps_spectra && part < parts_of(correlator); part++) {
        args.part = part_at(correlator, part);
        at.spectra = kept_spectra(task->plan, correlator, part);
        transform_forward(task, args, &at, true);
    }
}

static void apply_parts(sfu_gpu_task *task, const sfu_correlator *correlator, gpu_fft_args args,
                        buffers at) {
    uint64_t real_size = sfu_real_size(task->plan->precision);
    sfu_scratch tiles = sfu_gpu_scratch(task, (uint64_t)pairs_of(&args) * 2 * real_size
                                                  << (args.bits_x + args.bits_y));
    sfu_scratch spectra =
        sfu_gpu_scratch(task, correlator->keeps_spectra ? 0 : spectra_size(correlator) * real_size);
    at.tiles = tiles.address;
    at.spectra = spectra.address;
    for (int64_t part = 0; part < parts_of(correlator); part++) {
        args.part = part_at(correlator, part);
        if (correlator->keeps_spectra)
            at.spectra = kept_spectra(task->plan, correlator, part);
        else
            transform_forward(task, args, &at, true);
        transform_forward(task, args, &at, false);
        transform(task,
                  (sfu_gpu_call){sfu_kernel_inverse_rows,
                                 .buffers = {at.tiles, at.out, at.table, at.ranges}},
                  args, pairs_of(&args), args.step_y);
    }
    sfu_gpu_release(task, tiles);
    sfu_gpu_release(task, spectra);
}

static void recompute(sfu_gpu_task *task, gpu_fft_args args, const buffers *at) {
    sfu_precision precision = task->plan->precision;
    int64_t runs = sfu_ceil_div(args.in.y.count, GPU_PEAK_ROWS) * args.in.count;
    sfu_scratch peaks =
        sfu_gpu_scratch(task, (uint64_t)(runs * args.in.pitch) * sfu_real_size(precision));
    SFU_LAUNCH(task, sfu_kernel_find_peaks, precision, args, .items = runs * args.in.x.count,
               .buffers = {at->in, peaks.address});
    SFU_LAUNCH(task, sfu_kernel_recompute_sums, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {at->in, at->out, at->table, at->ranges, peaks.address});
    sfu_gpu_release(task, peaks);
}

void sfu_gpu_fft_run(sfu_gpu_task *task, const sfu_correlation *how, const sfu_gpu_planes *in,
                     const sfu_gpu_planes *out) {
    const sfu_correlator *correlator = how->correlator;
    gpu_fft_args args = arguments_for(correlator);
    args.in = in->shape;
    args.out = out->shape;
    args.format = how->format;
    args.layout = how->layout;
    args.across = (i32)sfu_ceil_div(task->rect.width, 2 * correlator->step.width);
    args.down = (i32)sfu_ceil_div(task->rect.height, correlator->step.height);
    args.has_ranges = how->needs_ranges;
    args.may_be_ill_conditioned = how->may_be_ill_conditioned;
    sfu_scratch ranges = sfu_gpu_scratch(task, (uint64_t)pairs_of(&args) * GPU_RANGE_SIZE *
                                                   sfu_real_size(in->precision));
    buffers at = {in->memory.address, out->memory.address,
                  sfu_gpu_table_at(task->plan, correlator->records), .ranges = ranges.address};
    size_t exponents = in->precision == SFU_DOUBLE ? GPU_DOUBLE_EXPONENTS : GPU_SINGLE_EXPONENTS;
    if (args.has_ranges)
        SFU_LAUNCH(task, sfu_kernel_scan_ranges, in->precision, args, .blocks = pairs_of(&args),
                   .shared_bytes = (2 * exponents + 2) * sizeof(uint32_t),
                   .buffers = {at.in, at.ranges});
    apply_parts(task, correlator, args, at);
    if (args.has_ranges || args.may_be_ill_conditioned)
        recompute(task, args, &at);
    sfu_gpu_release(task, ranges);
}
