/* Each lane is a pixel with its own ellipse. An offset has weight in only a few sectors, and in
 * much the same ones for neighbouring pixels, so each sector gets a list of the offsets that any
 * lane gives weight to. The opposite offsets have the same weights in the opposite sector. */
#include "cpu/kernels/real/sectors.h"

#include "cpu/simd/real.h"

enum { AXES = SFU_SECTORS / 2, GROUP = 4 };

/* (exp(pi r) - 1) / (pi r) on 0..1, within 2e-4 or 4e-11. */
#if REAL_BITS == 32
static const real fade_terms[] = {0.99986962f, 1.5825651f,   1.4841008f,
                                  2.0466295f,  -0.67604331f, 1.6093625f};
#else
static const real fade_terms[] = {0.999999999971693,  1.57079633602653,     1.64493357623885,
                                  1.29193824289149,   0.811637674793197,    0.425662697077672,
                                  0.188342810605959,  0.08082983817592,     0.0166166385925791,
                                  0.0180801769485008, -0.00383142810569604, 0.00259478853280752};
#endif

/* With r = 1 - rho^2, this is exp(-pi rho^2) - exp(-pi), up to a factor. */
INLINE vreal fade(vreal r) {
    enum { LAST = SFU_COUNT(fade_terms) - 1 };
    vreal sum = splat_real(fade_terms[LAST]);
    UNROLLED(i, LAST) {
        sum = fma_real(sum, r, splat_real(fade_terms[LAST - 1 - i]));
    }
    return sum * r;
}

/* ---- Ellipses ---- */

/* An offset (dx, dy) lies at dx * per_x[i] + dy * per_y[i] along the middle of sector i, in units
 * of 1 / eta of the unit disc. */
typedef struct ellipse {
    vreal per_x[AXES], per_y[AXES];
} ellipse;

INLINE vreal with_sign_of(vreal magnitude, vreal sign) {
    return select_real(sign < 0, -magnitude, magnitude);
}

/* Stretches by `stretch` at right angles to the direction (cosine, sine). */
INLINE ellipse ellipse_of(vreal cosine, vreal sine, vreal stretch, real scale) {
    /* Turning the disc by an eighth only renumbers the sectors. Turning it as near to upright as
     * that allows gives a direction nearly the same sector in every lane. */
    const vreal half_root = splat_real((real)M_SQRT1_2), one = splat_real(1);
    vmask is_level = abs_real(cosine) > (real)0.92388, is_upright = abs_real(sine) > (real)0.92388;
    vreal c = with_sign_of(select_real(is_level, one, keep_real(~is_upright, half_root)), cosine);
    vreal s = with_sign_of(select_real(is_upright, one, keep_real(~is_level, half_root)), sine);

    vreal across = scale * stretch, along = scale / stretch;
    ellipse result;
    result.per_x[0] = c * cosine * across + s * sine * along;
    result.per_y[0] = c * sine * across - s * cosine * along;
    result.per_x[2] = s * cosine * across - c * sine * along;
    result.per_y[2] = s * sine * across + c * cosine * along;
    result.per_x[1] = (result.per_x[2] + result.per_x[0]) * half_root;
    result.per_y[1] = (result.per_y[2] + result.per_y[0]) * half_root;
    result.per_x[3] = (result.per_x[2] - result.per_x[0]) * half_root;
    result.per_y[3] = (result.per_y[2] - result.per_y[0]) * half_root;
    return result;
}

INLINE ellipse ellipse_at(const sfu_sector_row *row, int32_t x, real scale) {
    const real *tensor = (const real *)row->tensor + x;
    vreal d = load_real(tensor), f = load_real(tensor + row->stride);
    vreal trace = load_real(tensor + 2 * row->stride);

    /* Scaled, so that their squares can neither overflow nor vanish. */
    vreal size = max_real(abs_real(d), abs_real(f));
    d = select_real(size > 0, d / size, splat_real(1));
    f = keep_real(size > 0, f / size);
    vreal length = sqrt_real(d * d + f * f);
    real floor = (real)(SFU_TRACE_FLOOR * row->full_scale * row->full_scale);
    vreal anisotropy = min_real(length * size / (trace + floor), splat_real(1));

    /* Half the angle of (d, f), in whichever form does not cancel. */
    vreal cosine = select_real(d < 0, f, length + d), sine = select_real(d < 0, length - d, f);
    vreal norm = 1 / sqrt_real(cosine * cosine + sine * sine);
    return ellipse_of(cosine * norm, sine * norm, 1 + (real)row->sector->eccentricity * anisotropy,
                      scale);
}

/* ---- Weights ---- */

/* An offset's weight in a sector is its share there times its factor. */
typedef struct tap_list {
    vreal weights[SFU_TAP_BATCH];   /* at first the shares */
    int32_t offsets[SFU_TAP_BATCH]; /* at first the places in the batch */
} tap_list;

typedef struct tap_batch {
    tap_list lists[SFU_SECTORS];
    vreal factors[SFU_TAP_BATCH]; /* at first the sums of the shares */
    vreal inside[SFU_TAP_BATCH];  /* 1 - rho^2 */
    int32_t offsets[SFU_TAP_BATCH];
} tap_batch;

_Static_assert(sizeof(tap_batch) <= SFU_TAP_BYTES, "a batch must fit its scratch");

/* Pixels that share their weights, and how far these have got. */
typedef struct stroke {
    const sfu_sector_row *row;
    int32_t first, end;
    real peak;                  /* eta * zeta */
    real rim_slope, rim_offset; /* take 2 * peak - (eta * rho)^2 to 1 - rho^2 */
    ellipse window;
    int32_t weighed;
    size_t lengths[SFU_SECTORS];
} stroke;

/* Appends the offsets from (dx, dy) rightward. */
static __attribute__((noinline)) void weigh(stroke *self, int32_t dx, int32_t dy, int32_t count) {
    tap_batch *batch = self->row->taps;
    vreal along[AXES];
    UNROLLED(i, AXES) {
        along[i] = self->window.per_x[i] * (real)dx + self->window.per_y[i] * (real)dy;
    }
    size_t lengths[SFU_SECTORS];
    UNROLLED(i, SFU_SECTORS) {
        lengths[i] = self->lengths[i];
    }
    const vreal zero = {0}, peak = splat_real(self->peak);
    const vreal slope = splat_real(self->rim_slope), rim = splat_real(self->rim_offset);
    int32_t offset = (int32_t)(dy * self->row->row_stride + dx);
    for (ptrdiff_t tap = self->weighed, end = tap + count; tap < end; tap++) {
        vreal height[AXES], totals[2];
        UNROLLED(i, AXES) {
            vreal aside = along[(i + 2) % AXES];
            height[i] = fnma_real(aside, aside, peak);
        }
        vreal inside = fma_real(height[0] + height[2], slope, rim);
        batch->inside[tap] = inside;
        batch->offsets[tap] = offset++;
        UNROLLED(i, SFU_SECTORS) {
            vreal root = i < AXES ? height[i] + along[i] : height[i - AXES] - along[i - AXES];
            vreal share = max_real(root, zero) * max_real(root, zero);
            batch->lists[i].weights[lengths[i]] = share;
            batch->lists[i].offsets[lengths[i]] = (int32_t)tap;
            lengths[i] += any_set((vi32)keep_real(inside > 0, share));
            totals[i % 2] = i < 2 ? share : totals[i % 2] + share;
        }
        batch->factors[tap] = totals[0] + totals[1];
        UNROLLED(i, AXES) {
            along[i] += self->window.per_x[i];
        }
    }
    UNROLLED(i, SFU_SECTORS) {
        self->lengths[i] = lengths[i];
    }
    self->weighed += count;
}

/* Apart from the loop above, which the fade's long chain would hold up. Only far outside the disc
 * does no sector have a share. */
static void finish_weights(const stroke *self) {
    tap_batch *batch = self->row->taps;
    for (int32_t tap = 0, end = self->weighed; tap < end; tap++)
        batch->factors[tap] =
            fade(max_real(batch->inside[tap], splat_real(0))) / (batch->factors[tap] + (real)1e-30);
    for (int sector = 0; sector < SFU_SECTORS; sector++) {
        tap_list *list = &batch->lists[sector];
        for (size_t i = 0, end = self->lengths[sector]; i < end; i++) {
            list->weights[i] *= batch->factors[list->offsets[i]];
            list->offsets[i] = batch->offsets[list->offsets[i]];
        }
    }
}

/* ---- Moments ---- */

/* A sector's moments are its total weight, then for each plane the weighted sum of the differences
 * from the pixel itself, and of their squares. The pixel has weight in every sector, so these
 * cannot cancel much, however bright it is. */
INLINE int moment_count(const sfu_sector_row *row) {
    return 1 + 2 * (row->channels + row->has_spoilt);
}

INLINE vreal *moments_at(const stroke *self, int32_t x, int sector) {
    ptrdiff_t index = (x - self->first) / LANES * SFU_SECTORS + sector;
    return (vreal *)self->row->moments + index * moment_count(self->row);
}

INLINE void sum_group(const stroke *self, int32_t x, int first, int planes, bool is_whole) {
    const sfu_sector_row *row = self->row;
    const tap_batch *batch = row->taps;
    const real *present = (const real *)row->present + x, *plane[GROUP];
    vreal middle[GROUP];
    UNROLLED(p, planes) {
        plane[p] = (const real *)row->planes + (first + p) * row->stride + x;
        middle[p] = load_real(plane[p]);
    }
    for (int list = 0; list < SFU_SECTORS; list++) {
        vreal total = {0};
        UNROLLED(is_opposite, 2) {
            vreal sums[GROUP] = {0}, squares[GROUP] = {0};
            if (!is_whole)
                total = splat_real(0);
            for (size_t i = 0; i < self->lengths[list]; i++) {
                ptrdiff_t offset = batch->lists[list].offsets[i];
                offset = is_opposite ? -offset : offset;
                vreal weight = batch->lists[list].weights[i];
                if (!is_whole)
                    weight *= load_real(present + offset);
                if (!is_whole || !is_opposite)
                    total += weight;
                UNROLLED(p, planes) {
                    vreal difference = middle[p] - load_real(plane[p] + offset);
                    vreal weighted = weight * difference;
                    sums[p] -= weighted;
                    squares[p] = fma_real(weighted, difference, squares[p]);
                }
            }
            vreal *moments = moments_at(self, x, (list + is_opposite * AXES) % SFU_SECTORS);
            if (first == 0)
                moments[0] += total;
            UNROLLED(p, planes) {
                moments[1 + 2 * (first + p)] += sums[p];
                moments[2 + 2 * (first + p)] += squares[p];
            }
        }
    }
}

static void sum_batch(stroke *self) {
    const sfu_sector_row *row = self->row;
    int planes = row->channels + row->has_spoilt;
    finish_weights(self);
    for (int32_t x = self->first; x < self->end; x += LANES) {
        bool is_whole = x >= row->first_whole && x + LANES <= row->end_whole;
        for (int first = 0; first < planes; first += GROUP) {
            UNROLLED(last, GROUP) {
                if (last != SFU_MIN(planes - first, GROUP) - 1)
                    continue;
                if (is_whole)
                    sum_group(self, x, first, last + 1, true);
                else
                    sum_group(self, x, first, last + 1, false);
            }
        }
    }
    self->weighed = 0;
    memset(self->lengths, 0, sizeof self->lengths);
}

static void start_moments(const stroke *self) {
    const sfu_sector_row *row = self->row;
    vreal own_weight = fade(splat_real(1)) / (real)SFU_SECTORS;
    memset(row->moments, 0, (char *)moments_at(self, self->end, 0) - (char *)row->moments);
    for (int32_t x = self->first; x < self->end; x += LANES)
        for (int sector = 0; sector < SFU_SECTORS; sector++)
            *moments_at(self, x, sector) = own_weight * load_real((const real *)row->present + x);
}

/* The offsets in one row that any lane's ellipse holds. */
typedef struct chord {
    int32_t left, right;
} chord;

/* The largest lane of each of a square of vectors, cut to a whole number. */
INLINE void largest_lanes(vreal rows[LANES], int32_t largest[LANES]) {
    transpose_real(rows);
    UNROLLED(i, LANES - 1) {
        rows[0] = max_real(rows[0], rows[i + 1]);
    }
    UNROLLED(i, LANES) {
        largest[i] = (int32_t)rows[0][i];
    }
}

/* Covers the lower half of the ellipses, and returns the number of rows. */
static int32_t find_chords(const stroke *self, real eta, chord *chords) {
    /* An ellipse is a dx^2 + 2 b dx dy + c dy^2 < eta^2, and has the area of the circle. */
    const ellipse *window = &self->window;
    vreal a = window->per_x[0] * window->per_x[0] + window->per_x[2] * window->per_x[2];
    vreal b = window->per_x[0] * window->per_y[0] + window->per_x[2] * window->per_y[2];
    vreal lean = -b / a, width_squared = eta * eta / a;
    int32_t radius = self->row->sector->radius;
    vreal narrowing = width_squared / (real)(radius * radius);
    narrowing *= narrowing;

    /* Ends are counted from beyond the far side of the reach, so that truncating rounds inward. */
    sfu_point reach = self->row->reach;
    int32_t beyond = reach.x + 1, rows = 0;
    while (rows <= reach.y && any_set((vi32)(width_squared > narrowing * (real)(rows * rows)))) {
        vreal lefts[LANES], rights[LANES];
        UNROLLED(i, LANES) {
            real dy = (real)(rows + i);
            vreal half_squared = width_squared - narrowing * (dy * dy);
            vreal half = sqrt_real(max_real(half_squared, splat_real(0))) + (real)beyond;
            lefts[i] = keep_real(half_squared > 0, half - lean * dy);
            rights[i] = keep_real(half_squared > 0, half + lean * dy);
        }
        int32_t left[LANES], right[LANES];
        largest_lanes(lefts, left);
        largest_lanes(rights, right);
        for (int i = 0; i < LANES; i++)
            chords[rows++] =
                (chord){SFU_MAX(beyond - left[i], -reach.x), SFU_MIN(right[i] - beyond, reach.x)};
    }
    chords[0].left = 1;
    return SFU_MIN(rows, reach.y + 1);
}

static void gather_moments(stroke *self, real eta) {
    chord chords[SFU_LONGEST_SECTOR_REACH + LANES];
    int32_t rows = find_chords(self, eta, chords);
    start_moments(self);
    for (int32_t dy = 0; dy < rows; dy++)
        for (int32_t dx = chords[dy].left, count; dx <= chords[dy].right; dx += count) {
            count = SFU_MIN(chords[dy].right + 1 - dx, SFU_TAP_BATCH - self->weighed);
            weigh(self, dx, dy, count);
            if (self->weighed == SFU_TAP_BATCH)
                sum_batch(self);
        }
    if (self->weighed)
        sum_batch(self);
}

/* ---- The blend ---- */

/* Raises each sector's base, from 0 to 1, to a power. */
INLINE void raise_all(vreal bases[SFU_SECTORS], double exponent, vreal results[SFU_SECTORS]) {
    unsigned whole = (unsigned)exponent;
    UNROLLED(sector, SFU_SECTORS) {
        results[sector] = splat_real(1);
    }
    for (int i = 0; exponent > whole && i < SFU_SECTORS * LANES; i++)
        results[i / LANES][i % LANES] = (real)pow(bases[i / LANES][i % LANES], exponent - whole);
    for (; whole; whole >>= 1) {
        UNROLLED(sector, SFU_SECTORS) {
            /* What is this small counts for nothing, and would go on to be a slow denormal. */
            vreal base =
                keep_real(bases[sector] > (real)(REAL_BITS == 32 ? 1e-12 : 1e-100), bases[sector]);
            if (whole & 1)
                results[sector] *= base;
            bases[sector] = base * base;
        }
    }
}

static void blend_moments(const stroke *self, int32_t x, real *result) {
    const sfu_sector_row *row = self->row;
    const real *middle = (const real *)row->planes + x;
    const vreal zero = {0}, endless = splat_real(INFINITY);
    vreal deviations[SFU_SECTORS], least = endless;
    vmask spoilt = {0};
    if (row->has_spoilt)
        spoilt = load_real(middle + row->channels * row->stride) > 0;
    for (int sector = 0; sector < SFU_SECTORS; sector++) {
        vreal *moments = moments_at(self, x, sector), deviation = zero;
        vreal inverse = keep_real(moments[0] > 0, 1 / moments[0]);
        for (int c = 0; c < row->channels; c++) {
            vreal mean = moments[1 + 2 * c] *= inverse;
            deviation += sqrt_real(max_real(moments[2 + 2 * c] * inverse - mean * mean, zero));
        }
        if (row->has_spoilt)
            spoilt |= moments[2 + 2 * row->channels] > 0;
        deviation = max_real(deviation, splat_real((real)(SFU_DEVIATION_FLOOR * row->full_scale)));
        deviations[sector] = select_real(moments[0] > 0, deviation, endless);
        least = min_real(deviations[sector], least);
    }

    vreal ratios[SFU_SECTORS], shares[SFU_SECTORS], total = zero;
    UNROLLED(sector, SFU_SECTORS) {
        ratios[sector] = least / deviations[sector];
    }
    raise_all(ratios, row->sector->sharpness, shares);
    UNROLLED(sector, SFU_SECTORS) {
        shares[sector] = keep_real(deviations[sector] < endless, shares[sector]);
        total += shares[sector];
    }
    vreal inverse = select_real(spoilt | (total == 0), splat_real(NAN), 1 / total);
    for (int c = 0; c < row->channels; c++) {
        vreal sum = zero;
        for (int sector = 0; sector < SFU_SECTORS; sector++)
            sum = fma_real(shares[sector], moments_at(self, x, sector)[1 + 2 * c], sum);
        store_real(result + c * row->stride + x,
                   fma_real(sum, inverse, load_real(middle + c * row->stride)));
    }
}

static void blend(const sfu_sector_row *row, void *result, int32_t count) {
    /* The rim is drawn in a little, lest rounding give weight to an offset that lies right on it.
     */
    sfu_sector_shape shape = sfu_sector_shape_of(row->sector);
    stroke self = {.row = row,
                   .peak = (real)(shape.eta * shape.zeta),
                   .rim_slope = (real)(1 / (shape.eta * shape.eta)),
                   .rim_offset = (real)(1 - 0x1p-40 - 2 * shape.zeta / shape.eta)};
    real scale = (real)(shape.eta / row->sector->radius);
    for (; self.first < count; self.first = self.end) {
        self.end = row->tensor ? self.first + LANES : count;
        self.window = row->tensor ? ellipse_at(row, self.first, scale)
                                  : ellipse_of(splat_real(1), splat_real(0), splat_real(1), scale);
        gather_moments(&self, (real)shape.eta);
        for (int32_t x = self.first; x < self.end; x += LANES)
            blend_moments(&self, x, result);
    }
}

const sfu_sectors_kernels REAL_KERNEL_TABLE(sectors) = {blend};
