#include "cpu/defocus/layers_simd.h"

#include "cpu/simd/real.h"

#define NOISE ((real)(REAL_BITS == 32 ? SFU_LAYER_NOISE_F32 : SFU_LAYER_NOISE_F64))

/* The limits of `suits_fft`. They are for double precision, which float samples always get. */
#define MAX_FFT_PEAK 1e35
#define MAX_FFT_RANGE 1e10

/* Runs the statement that follows with `at` as the index of each vector of a patch. */
#define EACH_VECTOR(at, patch)                                                                     \
    for (ptrdiff_t row_ = 0; row_ < (patch).height * (patch).pitch; row_ += (patch).pitch)         \
        for (ptrdiff_t at = row_; (at) < row_ + (patch).width; (at) += LANES)

INLINE vreal get(const void *plane, ptrdiff_t at) {
    return load_real((const real *)plane + at);
}

INLINE void put(void *plane, ptrdiff_t at, vreal value) {
    store_real((real *)plane + at, value);
}

INLINE vreal clamp_to_unit(vreal value) {
    return min_real(max_real(value, splat_real(0)), splat_real(1));
}

/* Goes from 0 at one depth to 1 at another. The slope is rounded up, so that it reaches exactly 1.
 */
typedef struct ramp {
    vreal start, slope;
} ramp;

INLINE ramp ramp_between(double from, double to) {
    return (ramp){splat_real((real)from), splat_real((real)((1 + 3e-7) / (to - from)))};
}

INLINE vreal ramp_at(ramp r, vreal depth) {
    return clamp_to_unit((depth - r.start) * r.slope);
}

static void fill(sfu_patch patch, double value, void *plane) {
    for (int32_t y = 0; y < patch.height; y++)
        for (int32_t x = 0; x < patch.width; x++)
            ((real *)plane)[y * patch.pitch + x] = (real)value;
}

static void clamp_depths(void *depths, int32_t count) {
    for (int32_t x = 0; x < count; x += LANES) {
        vreal depth = get(depths, x);
        depth = keep_real(abs_real(depth) > 0, depth);
        put(depths, x, min_real(max_real(depth, splat_real(-1)), splat_real(1)));
    }
}

INLINE vmask lane_numbers(void) {
    vmask lanes;
    for (int i = 0; i < LANES; i++)
        lanes[i] = i;
    return lanes;
}

/* Grows `bounds` to hold the vector at (x, y) of a patch, if any lane within the patch is set. */
INLINE void extend_bounds(sfu_bin *bounds, vmask is_set, sfu_patch patch, int32_t x, int32_t y) {
    if (!any_set((vi32)(is_set & (lane_numbers() < patch.width - x))))
        return;
    int32_t end = SFU_MIN(x + LANES, patch.width);
    sfu_bin old = bounds->right ? *bounds : (sfu_bin){x, y, end, y};
    *bounds = (sfu_bin){SFU_MIN(old.left, x), old.top, SFU_MAX(old.right, end), y + 1};
}

static sfu_bin clamp_matte(sfu_patch patch, void *matte) {
    sfu_bin bounds = {0};
    for (int32_t y = 0; y < patch.height; y++)
        for (int32_t x = 0; x < patch.width; x += LANES) {
            vreal share = get(matte, y * patch.pitch + x);
            put(matte, y * patch.pitch + x, keep_real(share > 0, min_real(share, splat_real(1))));
            extend_bounds(&bounds, share > 0, patch, x, y);
        }
    return bounds;
}

static void purity(sfu_patch patch, const void *matte, void *purities) {
    EACH_VECTOR(at, patch) {
        vreal rest = 1 - get(matte, at), square = rest * rest;
        put(purities, at, square * square);
    }
}

INLINE real tap_weight(real share) {
    real square = share * share, fourth = square * square;
    return fourth * fourth + SFU_LEAST_TAP_WEIGHT;
}

/* `offsets` lead from the pixel `at` to its taps. */
static void separate_pixel(real radius, const ptrdiff_t offsets[], const real *depth,
                           const real *matte, ptrdiff_t at, int count, void *const values[],
                           void *const subject[]) {
    real front[SFU_OUTLINE_TAPS], back[SFU_OUTLINE_TAPS], front_sum = 0, back_sum = 0;
    ptrdiff_t places[SFU_OUTLINE_TAPS];
    int taps = 0;
    for (int i = 0; i < SFU_OUTLINE_TAPS; i++) {
        ptrdiff_t place = places[taps] = at + offsets[i];
        if (depth[place] == SFU_NO_PIXEL)
            continue;
        real sharpness = SFU_SUBJECT_RADIUS_END - (real)fabs(depth[place]) * radius;
        real share = matte[place] > 0 ? matte[place] : SFU_CLAMP(sharpness, 0, 1);
        front_sum += front[taps] = tap_weight(share);
        back_sum += back[taps++] = tap_weight(1 - share);
    }
    real share = matte[at], rest = 1 - share;
    for (int plane = 0; plane < count; plane++) {
        const real *samples = values[plane];
        real own = samples[at], low = own, high = own, front_mean = 0, back_mean = 0;
        for (int i = 0; i < taps; i++) {
            real value = samples[places[i]];
            front_mean += front[i] * value;
            back_mean += back[i] * value;
            low = SFU_MIN(low, value);
            high = SFU_MAX(high, value);
        }
        front_mean /= front_sum;
        real residual = own - share * front_mean - rest * back_mean / back_sum;
        real value = front_mean + residual * share / (share * share + rest * rest);
        ((real *)subject[plane])[at] = isfinite(value) ? SFU_CLAMP(value, low, high) : own;
    }
}

static void separate_subject(const sfu_layers *layers, sfu_patch patch, const void *depth,
                             const void *matte, int count, void *const values[],
                             void *const subject[]) {
    ptrdiff_t offsets[SFU_OUTLINE_TAPS];
    for (int i = 0; i < SFU_OUTLINE_TAPS; i++)
        offsets[i] =
            sfu_fold_offset(layers->border, layers->taps[i].y, layers->size.height) * patch.pitch +
            sfu_fold_offset(layers->border, layers->taps[i].x, layers->size.width);
    for (ptrdiff_t row = 0; row < patch.height * patch.pitch; row += patch.pitch)
        for (ptrdiff_t at = row; at < row + patch.width; at++)
            if (((const real *)matte)[at] > 0)
                separate_pixel((real)layers->radius, offsets, depth, matte, at, count, values,
                               subject);
}

static sfu_plane_range scan_range(sfu_patch patch, const void *plane) {
    vreal most = {0}, least = splat_real(INFINITY);
    vmask lanes = lane_numbers(), too_large = {0}, negative = {0};
    for (ptrdiff_t row = 0; row < patch.height * patch.pitch; row += patch.pitch)
        for (int32_t x = 0; x < patch.width; x += LANES) {
            vreal value = keep_real(lanes < patch.width - x, get(plane, row + x)),
                  size = abs_real(value);
            too_large |= ~(size < (real)MAX_FFT_PEAK);
            negative |= value < 0;
            most = max_real(size, most);
            least = min_real(select_real(size > 0, size, least), least);
        }
    real peak = 0, floor = INFINITY;
    for (int i = 0; i < LANES; i++) {
        peak = SFU_MAX(peak, most[i]);
        floor = SFU_MIN(floor, least[i]);
    }
    return (sfu_plane_range){!any_set((vi32)too_large) && peak <= MAX_FFT_RANGE * floor,
                             any_set((vi32)negative)};
}

static int find_bin(const sfu_layers *layers, real depth, int near) {
    while (near > 0 && layers->layer[near].depth < depth)
        near--;
    while (layers->layer[near].farther >= depth)
        near++;
    return 2 * near + (layers->layer[near].depth != depth);
}

/* Where the run of depths that share a bin with the one at `x` ends. */
INLINE int32_t end_of_run(const real *row, int32_t x, int32_t width, const sfu_layer *between) {
    real first = row[x], low = between ? between->farther : 0, high = between ? between->depth : 0;
    for (; x + LANES <= width; x += LANES) {
        vreal depth = load_real(row + x);
        if (any_set((vi32) ~((depth == first) | ((depth > low) & (depth < high)))))
            break;
    }
    while (x < width && (row[x] == first || (row[x] > low && row[x] < high)))
        x++;
    return x;
}

static void bin_depths(const sfu_layers *layers, sfu_patch patch, const void *depth,
                       sfu_bin bins[]) {
    int index = 0;
    for (int32_t y = 0; y < patch.height; y++) {
        const real *row = (const real *)depth + y * patch.pitch;
        for (int32_t x = 0, end; x < patch.width; x = end) {
            if (row[x] == SFU_NO_PIXEL) {
                end = end_of_run(row, x, patch.width, NULL);
                continue;
            }
            index = find_bin(layers, row[x], index / 2);
            end = end_of_run(row, x, patch.width, index % 2 ? &layers->layer[index / 2] : NULL);
            sfu_bin old = bins[index].right ? bins[index] : (sfu_bin){x, y, end, y};
            bins[index] = (sfu_bin){SFU_MIN(old.left, x), old.top, SFU_MAX(old.right, end), y + 1};
        }
    }
}

INLINE int64_t sum_of_lanes(vmask counts) {
    int64_t count = 0;
    for (int i = 0; i < LANES; i++)
        count += counts[i];
    return count;
}

static int64_t membership(const sfu_layer *layer, sfu_patch patch, const void *depth,
                          void *shares) {
    ramp back = ramp_between(layer->depth, layer->farther);
    ramp forth = ramp_between(layer->depth, layer->nearer);
    vmask lanes = lane_numbers(), counts = {0};
    for (ptrdiff_t row = 0; row < patch.height * patch.pitch; row += patch.pitch)
        for (int32_t x = 0; x < patch.width; x += LANES) {
            vreal s = get(depth, row + x), share = 1 - ramp_at(back, s) - ramp_at(forth, s);
            put(shares, row + x, share);
            counts -= (share > 0) & (lanes < patch.width - x);
        }
    return sum_of_lanes(counts);
}

static void behind(const sfu_layer *layer, sfu_patch patch, const void *depth, void *shares) {
    ramp back = ramp_between(layer->depth, layer->farther);
    EACH_VECTOR(at, patch) {
        put(shares, at, ramp_at(back, get(depth, at)));
    }
}

static void multiply(sfu_patch patch, const void *factors, const void *values, void *products) {
    EACH_VECTOR(at, patch) {
        vreal factor = get(factors, at);
        put(products, at, keep_real(factor > 0, factor * get(values, at)));
    }
}

/* Adds `value` times the function, with its top left corner at the output (x, y). */
INLINE void add_psf(const sfu_psf *psf, real value, int32_t x, int32_t y, sfu_patch patch,
                    void *destination) {
    sfu_patch shape = psf->shape;
    int32_t left = SFU_MAX(x, 0), right = SFU_MIN(x + shape.width, patch.width);
    int32_t bottom = SFU_MIN(y + shape.height, patch.height);
    for (int32_t row = SFU_MAX(y, 0); row < bottom; row++) {
        const real *weights = (const real *)psf->weights + (row - y) * shape.pitch;
        real *sums = (real *)destination + row * patch.pitch;
        for (int32_t at = left; at < right; at += LANES) {
            vreal weight = get(weights, at - x);
            put(sums, at, get(sums, at) + keep_real(weight > 0, weight * value));
        }
    }
}

static void scatter(const sfu_psf *psf, sfu_patch patch, const void *source, void *destination) {
    int32_t extra_x = psf->shape.width - 1, extra_y = psf->shape.height - 1;
    EACH_VECTOR(at, patch) {
        put(destination, at, splat_real(0));
    }
    for (int32_t y = 0; y < patch.height + extra_y; y++)
        for (int32_t x = 0; x < patch.width + extra_x; x += LANES) {
            const real *values = (const real *)source + y * patch.pitch + x;
            if (!any_set((vi32)(load_real(values) != 0)))
                continue;
            for (int i = 0; i < LANES && x + i < patch.width + extra_x; i++)
                if (values[i] != 0)
                    add_psf(psf, values[i], x + i - extra_x, y - extra_y, patch, destination);
        }
}

/* These two are plain loops, which compilers vectorise with the right shuffles. */
static void shrink(sfu_patch half, const void *source, const void *factors, ptrdiff_t pitch,
                   void *means) {
    for (ptrdiff_t y = 0; y < half.height; y++) {
        const real *restrict upper = (const real *)source + 2 * y * pitch, *lower = upper + pitch;
        real *restrict row = (real *)means + y * half.pitch;
        if (!factors) {
            for (ptrdiff_t x = 0; x < half.width; x++)
                row[x] = (upper[2 * x] + lower[2 * x] + (upper[2 * x + 1] + lower[2 * x + 1])) / 4;
            continue;
        }
        const real *restrict above = (const real *)factors + 2 * y * pitch, *below = above + pitch;
        for (ptrdiff_t x = 0; x < half.width; x++)
            row[x] = (above[2 * x] * upper[2 * x] + below[2 * x] * lower[2 * x] +
                      (above[2 * x + 1] * upper[2 * x + 1] + below[2 * x + 1] * lower[2 * x + 1])) /
                     4;
    }
}

/* Writes the two pixels between each pair of neighbours. */
INLINE void enlarge_row(const real *restrict small, ptrdiff_t pairs, real *restrict row) {
    for (ptrdiff_t x = 0; x < pairs; x++) {
        real quarter = (small[x + 1] - small[x]) / 4;
        row[2 * x] = small[x] + quarter;
        row[2 * x + 1] = small[x + 1] - quarter;
    }
}

static void enlarge(sfu_patch patch, const void *half, ptrdiff_t half_pitch, sfu_point odd,
                    void *rows, void *destination) {
    /* Counted from the first pixel between the first two small ones, the outputs start here. */
    sfu_point first = {odd.x + 1, odd.y + 1};
    ptrdiff_t pairs = (first.x + patch.width + 1) / 2, enlarged = first.y / 2;
    real *ring[] = {rows, (real *)rows + 2 * half_pitch};
    for (int32_t y = 0; y < patch.height; y++) {
        int32_t above = (first.y + y) / 2;
        for (; enlarged <= above + 1; enlarged++)
            enlarge_row((const real *)half + enlarged * half_pitch, pairs, ring[enlarged % 2]);
        const real *upper = ring[above % 2] + first.x, *lower = ring[(above + 1) % 2] + first.x;
        real share = (first.y + y) % 2 ? (real)0.75 : (real)0.25;
        for (int32_t x = 0; x < patch.width; x += LANES)
            put(destination, y * patch.pitch + x,
                get(upper, x) + share * (get(lower, x) - get(upper, x)));
    }
}

/* Moves g M from T to W, and puts g in place of M. `gain` is 0 where nothing is taken. */
INLINE void take(sfu_outputs outputs, ptrdiff_t at, vreal gain, vreal covered, void *gains) {
    vreal taken = keep_real(gain > 0, gain * covered);
    put(gains, at, gain);
    put(outputs.transmittance, at, get(outputs.transmittance, at) - taken);
    put(outputs.weight, at, get(outputs.weight, at) + taken);
}

static bool compute_gains(const sfu_layer *layer, sfu_patch patch, sfu_outputs outputs,
                          const void *farther, double support, void *coverage) {
    ramp hidden = ramp_between(layer->nearer, 2.0 * layer->nearer - layer->depth);
    vreal given = splat_real((real)support);
    vmask any = {0};
    EACH_VECTOR(at, patch) {
        vreal covered = get(coverage, at), transmittance = get(outputs.transmittance, at);
        vreal divisor = max_real(farther ? covered + get(farther, at) : given, covered);
        divisor = max_real(divisor, SFU_LEAST_SUPPORT * ramp_at(hidden, get(outputs.depth, at)));
        vmask counts = (covered > NOISE) & (transmittance > NOISE);
        take(outputs, at, keep_real(counts, transmittance / divisor), covered, coverage);
        any |= counts;
    }
    return any_set((vi32)any);
}

static void compute_subject_gains(sfu_patch patch, sfu_outputs outputs, const void *matte,
                                  void *gains) {
    EACH_VECTOR(at, patch) {
        take(outputs, at, get(outputs.transmittance, at) * get(matte, at), splat_real(1), gains);
    }
}

static sfu_bin find_open(const sfu_fill *fill, sfu_patch patch, sfu_outputs outputs) {
    sfu_bin bounds = {0};
    for (int32_t y = 0; y < patch.height; y++)
        for (int32_t x = 0; x < patch.width; x += LANES) {
            ptrdiff_t at = y * patch.pitch + x;
            extend_bounds(&bounds,
                          (get(outputs.depth, at) > SFU_FILL_DIVIDE * fill->depth) &
                              (get(outputs.transmittance, at) > SFU_LEAST_WEIGHT),
                          patch, x, y);
        }
    return bounds;
}

static int64_t fill_membership(const sfu_fill *fill, sfu_patch patch, const void *depth,
                               void *shares) {
    ramp sharper = ramp_between(SFU_FILL_DIVIDE * fill->depth, SFU_FILL_SOURCE_END * fill->depth);
    vmask lanes = lane_numbers(), counts = {0};
    for (ptrdiff_t row = 0; row < patch.height * patch.pitch; row += patch.pitch)
        for (int32_t x = 0; x < patch.width; x += LANES) {
            vreal share = ramp_at(sharper, abs_real(get(depth, row + x)));
            put(shares, row + x, share);
            counts -= (share > 0) & (lanes < patch.width - x);
        }
    return sum_of_lanes(counts);
}

static bool compute_fill_gains(const sfu_fill *fill, sfu_patch patch, sfu_outputs outputs,
                               void *coverage) {
    ramp served = ramp_between(SFU_FILL_DIVIDE * fill->depth, SFU_FILL_TARGET_START * fill->depth);
    vmask any = {0};
    EACH_VECTOR(at, patch) {
        vreal covered = get(coverage, at), transmittance = get(outputs.transmittance, at);
        vreal gain = transmittance * ramp_at(served, get(outputs.depth, at)) /
                     max_real(covered, splat_real(SFU_LEAST_SUPPORT));
        vmask counts = (covered > NOISE) & (transmittance > SFU_LEAST_WEIGHT);
        take(outputs, at, keep_real(counts, gain), covered, coverage);
        any |= counts;
    }
    return any_set((vi32)any);
}

static void add(sfu_patch patch, const void *gains, const void *blurred, bool may_be_negative,
                void *sums) {
    vreal least = splat_real(may_be_negative ? -INFINITY : 0);
    EACH_VECTOR(at, patch) {
        vreal gain = get(gains, at), value = get(blurred, at);
        put(sums, at, get(sums, at) + keep_real((gain > 0) & ~(value < least), gain * value));
    }
}

static void finish(sfu_patch patch, sfu_outputs outputs, int count, void *const values[],
                   void *const sums[]) {
    EACH_VECTOR(at, patch) {
        vreal weight = get(outputs.weight, at), lack = SFU_LEAST_WEIGHT - weight;
        vreal scale = 1 / max_real(weight, splat_real(SFU_LEAST_WEIGHT));
        for (int plane = 0; plane < count; plane++) {
            vreal sum = get(sums[plane], at);
            if (any_set((vi32)(lack > 0)))
                sum += keep_real(lack > 0, lack * get(values[plane], at));
            put(sums[plane], at, sum * scale);
        }
    }
}

static void zero_noise(sfu_patch patch, void *plane) {
    EACH_VECTOR(at, patch) {
        vreal value = get(plane, at);
        put(plane, at, keep_real(~(abs_real(value) <= NOISE), value));
    }
}

const sfu_layers_kernels REAL_KERNEL_TABLE(layers) = {
    .fill = fill,
    .clamp_depths = clamp_depths,
    .clamp_matte = clamp_matte,
    .purity = purity,
    .separate_subject = separate_subject,
    .scan_range = scan_range,
    .bin_depths = bin_depths,
    .membership = membership,
    .behind = behind,
    .multiply = multiply,
    .scatter = scatter,
    .shrink = shrink,
    .enlarge = enlarge,
    .compute_gains = compute_gains,
    .compute_subject_gains = compute_subject_gains,
    .find_open = find_open,
    .fill_membership = fill_membership,
    .compute_fill_gains = compute_fill_gains,
    .add = add,
    .finish = finish,
    .zero_noise = zero_noise,
};
