#include "cpu/kuwahara/sectors_blocks_simd.h"

#include "cpu/kuwahara/sectors_blend.h"
#include "cpu/kuwahara/sectors_weights.h"

enum { CELL = SFU_SECTOR_CELL, CELL_VECTORS = CELL * CELL / LANES };

INLINE int planes_of(const sfu_sector_strip *strip) {
    return strip->channels + strip->has_non_finite;
}

INLINE real *block_at(const sfu_block_level *level, int32_t column, int32_t row) {
    return (real *)level->planes + row * level->row_stride + column;
}

/* ---- The pyramid ---- */

/* Loads the four quarters of a vector of blocks from one plane of the level below. */
INLINE void load_quarters(const real *first, ptrdiff_t row_stride, vreal quarters[4]) {
    for (int row = 0; row < 2; row++, first += row_stride) {
        real lefts[LANES], rights[LANES];
        for (ptrdiff_t i = 0; i < LANES; i++)
            lefts[i] = first[2 * i], rights[i] = first[2 * i + 1];
        quarters[2 * row] = load_real(lefts), quarters[2 * row + 1] = load_real(rights);
    }
}

/* Makes a vector of blocks of level n. */
INLINE void merge(const sfu_sector_strip *strip, const sfu_pyramid *pyramid, int n, int32_t column,
                  int32_t row) {
    const sfu_block_level below = pyramid->levels[n - 1], level = pyramid->levels[n];
    const real *from = block_at(&below, 2 * column, 2 * row);
    real *to = block_at(&level, column, row);
    const int channels = strip->channels;
    vreal areas[4], largest = {0};
    load_quarters(from + sfu_valid_plane(channels) * below.stride, below.row_stride, areas);
    vreal area = (areas[0] + areas[1]) + (areas[2] + areas[3]);
    vreal inverse = 1 / max_real(area, splat_real(1));
    vmask is_irregular = (area > 0) & (area < (real)(1 << 2 * n));
    for (int p = 0, planes = planes_of(strip); p < planes; p++) {
        vreal means[4], variances[4] = {0}, sum = {0}, squares = {0};
        load_quarters(from + p * below.stride, below.row_stride, means);
        if (n > 1)
            load_quarters(from + sfu_variance_plane(channels, p) * below.stride, below.row_stride,
                          variances);
        /* Summing differences keeps the mean of equal samples exact. */
        UNROLLED(i, 3) {
            sum = fma_real(areas[i + 1], means[i + 1] - means[0], sum);
        }
        vreal mean = fma_real(sum, inverse, means[0]);
        UNROLLED(i, 4) {
            vreal difference = means[i] - mean;
            squares = fma_real(areas[i], fma_real(difference, difference, variances[i]), squares);
        }
        store_real(to + p * level.stride, mean);
        store_real(to + sfu_variance_plane(channels, p) * level.stride, squares * inverse);
        largest = max_real(squares * inverse, largest);
        if (p == channels)
            is_irregular |= mean > 0;
    }
    const vreal most = splat_real((real)SFU_MAX_CONTRAST);
    vreal contrast = min_real(largest * (real)pyramid->contrast_scale, most);
    store_real(to + sfu_valid_plane(channels) * level.stride, area);
    store_real(to + sfu_contrast_plane(channels) * level.stride,
               select_real(is_irregular, most, contrast));
}

static void build(const sfu_sector_strip *strip, const sfu_pyramid *pyramid) {
    for (int n = 1; n <= pyramid->top; n++)
        for (int32_t row = 0; row < pyramid->size.height >> n; row++)
            for (int32_t column = 0; column < pyramid->size.width >> n; column += LANES)
                merge(strip, pyramid, n, column, row);
}

/* ---- A cell's taps ---- */

/* A leaf has its offset from the cell's centre and the inverse of its area. Then, for each plane,
 * it has the mean and the mean square of its differences from the origin. */
enum { LEAF_X, LEAF_Y, LEAF_INVERSE_AREA, LEAF_MOMENTS };

typedef struct cell {
    const sfu_sector_strip *strip;
    const sfu_pyramid *pyramid;
    sfu_point corner; /* in the pyramid */
    int32_t x;        /* in the strips */
    real *leaves_end;
} cell;

/* Where a vector starts in its cell. */
INLINE sfu_point start_of(int vector) {
    return (sfu_point){vector * COLUMNS % CELL, vector * COLUMNS / CELL * BLOCK_LANES};
}

/* The place of one of the cell's vectors, in strips that have this many planes each. */
INLINE ptrdiff_t place_in_band(const cell *at, int vector, int planes) {
    sfu_point first = start_of(vector);
    return place_of(at->strip, first.y / BLOCK_LANES * planes, at->x + first.x);
}

INLINE vreal own_pixels(const cell *at, int vector, int plane) {
    ptrdiff_t place = place_in_band(at, vector, sfu_valid_plane(at->strip->channels) + 1);
    return load_real((const real *)at->strip->pixels.planes + place + plane * at->strip->stride);
}

INLINE real largest_lane(vreal values) {
    real lanes[LANES];
    store_real(lanes, values);
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLLED(i, half) {
            lanes[i] = SFU_MAX(lanes[i], lanes[i + half]);
        }
    }
    return lanes[0];
}

/* All lanes share their taps, and so their origin. It is the value nearest to 0 in the range of the
 * cell's samples, so that a bright pixel does not cost its dark neighbours their precision. */
OUT_OF_LINE void find_origins(const cell *at) {
    for (int p = 0; p < planes_of(at->strip); p++) {
        vreal lows = own_pixels(at, 0, p), highs = lows;
        for (int i = 1; i < CELL_VECTORS; i++) {
            lows = min_real(own_pixels(at, i, p), lows);
            highs = max_real(own_pixels(at, i, p), highs);
        }
        real low = -largest_lane(-lows), high = largest_lane(highs);
        ((vreal *)at->pyramid->origins)[p] = splat_real(SFU_CLAMP(0, low, high));
    }
}

/* From the centre of the cell that starts at `corner`, to that of block `index` of level n. */
INLINE int32_t twice_offset(int32_t corner, int32_t index, int n) {
    return ((2 * index + 1) << n) - (2 * corner + CELL);
}

typedef struct block_list {
    sfu_point *blocks;
    size_t count;
} block_list;

/* Lists the blocks of level n that stay whole, and the quarters of the others. To avoid a branch,
 * each is written to both lists, but only one grows. */
OUT_OF_LINE void split_blocks(const cell *at, int n, block_list all, block_list *whole,
                              block_list *quarters) {
    const sfu_block_level level = at->pyramid->levels[n];
    const real *contrasts =
        block_at(&level, 0, 0) + sfu_contrast_plane(at->strip->channels) * level.stride;
    const real factor = (real)(4 * sfu_split_factor(at->strip->sector, n));
    const sfu_point corner = at->corner;
    sfu_point *next_whole = whole->blocks, *next_quarters = quarters->blocks;
    for (size_t i = 0; i < all.count; i++) {
        sfu_point block = all.blocks[i];
        int32_t dx = twice_offset(corner.x, block.x, n), dy = twice_offset(corner.y, block.y, n);
        bool splits =
            (real)(dx * dx + dy * dy) <= factor * contrasts[block.y * level.row_stride + block.x];
        *next_whole = *next_quarters = block;
        next_whole += !splits;
        next_quarters += splits;
    }
    whole->count = (size_t)(next_whole - whole->blocks);
    size_t split = (size_t)(next_quarters - quarters->blocks);
    quarters->count = 4 * split;
    while (split-- > 0) {
        sfu_point block = quarters->blocks[split];
        UNROLLED(k, 4) {
            quarters->blocks[4 * split + k] = (sfu_point){2 * block.x + k % 2, 2 * block.y + k / 2};
        }
    }
}

/* Leaves out the blocks without a valid pixel. */
INLINE void add_leaves(cell *at, int planes, int n, block_list list) {
    const sfu_block_level level = at->pyramid->levels[n];
    const vreal *origins = at->pyramid->origins;
    const ptrdiff_t areas = sfu_valid_plane(at->strip->channels) * level.stride;
    const ptrdiff_t variances = sfu_variance_plane(at->strip->channels, 0) * level.stride;
    const sfu_point corner = at->corner;
    real *restrict leaf = at->leaves_end;
    for (size_t i = 0; i < list.count; i++) {
        const sfu_point place = list.blocks[i];
        const real *block = block_at(&level, place.x, place.y);
        if (block[areas] == 0)
            continue;
        leaf[LEAF_X] = (real)twice_offset(corner.x, place.x, n) / 2;
        leaf[LEAF_Y] = (real)twice_offset(corner.y, place.y, n) / 2;
        leaf[LEAF_INVERSE_AREA] = 1 / block[areas];
        leaf += LEAF_MOMENTS;
        for (int p = 0; p < planes; p++, block += level.stride, leaf += 2) {
            real difference = *block - origins[p][0];
            leaf[0] = difference;
            leaf[1] = difference * difference + (n > 0 ? block[variances] : 0);
        }
    }
    at->leaves_end = leaf;
}

/* The offsets that a cell's windows hold have |dx|, |dy|, |dx + dy| and |dx - dy| up to these. */
typedef struct octagon {
    int32_t x, y, sum, difference;
} octagon;

/* The blocks of the top level that the windows may touch. */
static block_list list_roots(const cell *at, octagon reach, sfu_point *blocks) {
    const int top = at->pyramid->top;
    const sfu_point first = at->corner, last = {first.x + CELL - 1, first.y + CELL - 1};
    size_t count = 0;
    for (int32_t row = (first.y - reach.y) >> top; row <= (last.y + reach.y) >> top; row++) {
        int32_t least_dy = (row << top) - last.y, most_dy = ((row + 1) << top) - 1 - first.y;
        int32_t left = SFU_MIN(reach.x, SFU_MIN(reach.sum + most_dy, reach.difference - least_dy));
        int32_t right = SFU_MIN(reach.x, SFU_MIN(reach.sum - least_dy, reach.difference + most_dy));
        for (int32_t column = (first.x - left) >> top; column <= (last.x + right) >> top; column++)
            blocks[count++] = (sfu_point){column, row};
    }
    return (block_list){blocks, count};
}

/* Searches the quadtrees, a level at a time. */
OUT_OF_LINE void find_leaves(cell *at, octagon reach) {
    sfu_point *const *lists = at->pyramid->lists;
    const int top = at->pyramid->top, planes = planes_of(at->strip);
    block_list all = list_roots(at, reach, lists[top % 2]);
    at->leaves_end = at->pyramid->leaves;
    for (int n = top; n >= 0; n--) {
        block_list whole = all, quarters = {lists[1 - n % 2], 0};
        if (n > 0) {
            whole.blocks = lists[2];
            split_blocks(at, n, all, &whole, &quarters);
        }
        if (planes == 3)
            add_leaves(at, 3, n, whole);
        else
            add_leaves(at, planes, n, whole);
        all = quarters;
    }
}

/* ---- A vector's moments ---- */

/* A leaf at (x, y) lies at u = x * per_x[0] + y * per_y[0] + u_at_centre in the lanes' discs, and
 * at v likewise, with axis 2. */
typedef struct window_map {
    sector_axes sectors;
    vreal u_at_centre, v_at_centre;
    real radius_squared; /* of the disc */
} window_map;

/* For the vector that starts at `first` in its cell. */
INLINE window_map map_of(const ellipse *window, sfu_sector_shape shape, sfu_point first) {
    window_map map;
    map.radius_squared = (real)(shape.eta * shape.eta);
    set_axes(&map.sectors, window, shape);
    vreal dx = {0}, dy = {0};
    UNROLLED(i, LANES) {
        int column = i / BLOCK_LANES, row = i % BLOCK_LANES;
        dx[i] = (real)(CELL - 1) / 2 - (real)column, dy[i] = (real)(CELL - 1) / 2 - (real)row;
    }
    dx -= (real)first.x, dy -= (real)first.y;
    map.u_at_centre = fma_real(map.sectors.per_x[0], dx, map.sectors.per_y[0] * dy);
    map.v_at_centre = fma_real(map.sectors.per_x[2], dx, map.sectors.per_y[2] * dy);
    return map;
}

/* A set of a batch's leaves, with a bit for each. */
typedef uint64_t leaf_set;

enum { LEAF_BATCH = 64 };

/* A leaf has weight in only a few sectors, and in much the same ones for neighbouring pixels, so
 * each sector has the set of those that any lane gives weight to. */
typedef struct leaf_batch {
    vreal shares[LEAF_BATCH][SFU_SECTORS];
    vreal factors[LEAF_BATCH], heights[LEAF_BATCH]; /* until the leaves are weighed, u and v */
    const real *leaves[LEAF_BATCH];
    leaf_set members[SFU_SECTORS];
    ptrdiff_t count;
} leaf_batch;

_Static_assert(sizeof(leaf_batch) <= SFU_TAP_BYTES, "a batch must fit its scratch");
_Static_assert(LEAF_BATCH % AT_ONCE == 0, "overshooting must stay within the batch");

/* Fills the batch with leaves, from `next` on, that lie in any lane's window, and returns where it
 * stopped. */
OUT_OF_LINE const real *pick_leaves(leaf_batch *restrict batch, const window_map *restrict map,
                                    const real *next, const real *end, ptrdiff_t leaf_size) {
    const sector_axes *axes = &map->sectors;
    ptrdiff_t count = 0;
    for (; next < end && count < LEAF_BATCH; next += leaf_size) {
        vreal x = splat_real(next[LEAF_X]), y = splat_real(next[LEAF_Y]);
        vreal u = fma_real(axes->per_x[0], x, fma_real(axes->per_y[0], y, map->u_at_centre));
        vreal v = fma_real(axes->per_x[2], x, fma_real(axes->per_y[2], y, map->v_at_centre));
        batch->factors[count] = u, batch->heights[count] = v;
        batch->leaves[count] = next;
        count +=
            !all_negative_real(fnma_real(u, u, fnma_real(v, v, splat_real(map->radius_squared))));
    }
    batch->count = count;
    return next;
}

OUT_OF_LINE void weigh(leaf_batch *batch, const sector_axes *sectors) {
    const vreal peak = splat_real(sectors->peak);
    leaf_set members[SFU_SECTORS] = {0};
    for (ptrdiff_t index = batch->count - 1; index >= 0; index--) {
        vreal along[AXES], heights[AXES], total[2];
        spread_axes(batch->factors[index], batch->heights[index], along);
        batch->heights[index] = find_heights(along, peak, heights);
        UNROLLED(i, AXES) {
            UNROLLED(side, 2) {
                const int sector = i + side * AXES;
                vreal root = side ? heights[i] - along[i] : heights[i] + along[i];
                vreal share = max_real(root, splat_real(0));
                batch->shares[index][sector] = share *= share;
                members[sector] = 2 * members[sector] + !all_negative_real(root);
                KEEP_ADDRESS(members[sector]); /* or the compiler packs the sets into a vector */
                total[side] = i == 0 ? share : total[side] + share;
            }
        }
        batch->factors[index] = (total[0] + total[1]) * batch->leaves[index][LEAF_INVERSE_AREA];
    }
    UNROLLED(i, SFU_SECTORS) {
        batch->members[i] = members[i];
    }
    finish_factors(batch->factors, batch->heights, batch->count, sectors);
}

/* Adds a batch to one sector's moments, for a group of `planes` from `first` on. */
INLINE void sum_sector(const leaf_batch *batch, int planes, int first, int sector, vreal *moments) {
    vreal total = moments[0], sums[2 * GROUP];
    UNROLLED(k, 2 * planes) {
        sums[k] = moments[1 + 2 * first + k];
    }
    for (leaf_set rest = batch->members[sector]; rest; rest &= rest - 1) {
        const size_t index = (size_t)__builtin_ctzll(rest);
        const real *leaf = batch->leaves[index] + LEAF_MOMENTS + (ptrdiff_t)2 * first;
        vreal weight = batch->shares[index][sector] * batch->factors[index];
        total += weight;
        UNROLLED(k, 2 * planes) {
            sums[k] = fma_real(weight, splat_real(leaf[k]), sums[k]);
        }
    }
    if (first == 0)
        moments[0] = total;
    UNROLLED(k, 2 * planes) {
        moments[1 + 2 * first + k] = sums[k];
    }
}

/* Picks the loop that was compiled for this many planes. */
OUT_OF_LINE void sum_group(const sfu_sector_strip *strip, int first, int planes) {
    const ptrdiff_t count = moment_count(strip);
    UNROLLED(last, GROUP) {
        for (int sector = 0; planes == last + 1 && sector < SFU_SECTORS; sector++)
            sum_sector(strip->taps, last + 1, first, sector,
                       (vreal *)strip->moments + sector * count);
    }
}

/* Starts each sector with the outputs' own pixels. */
static void start_moments(const cell *at, int vector) {
    const vreal *origins = at->pyramid->origins;
    const ptrdiff_t count = moment_count(at->strip);
    const vreal weight = (real)(SFU_OWN_WEIGHT * WEIGHT_SCALE) *
                         own_pixels(at, vector, sfu_valid_plane(at->strip->channels));
    vreal *moments = at->strip->moments;
    UNROLLED(sector, SFU_SECTORS) {
        moments[sector * count] = weight;
    }
    for (int p = 0; p < planes_of(at->strip); p++) {
        vreal difference = own_pixels(at, vector, p) - origins[p];
        UNROLLED(sector, SFU_SECTORS) {
            moments[sector * count + 1 + 2 * p] = weight * difference;
            moments[sector * count + 2 + 2 * p] = weight * difference * difference;
        }
    }
}

static void gather_moments(const cell *at, const window_map *map) {
    const sfu_sector_strip *strip = at->strip;
    const ptrdiff_t leaf_size = SFU_LEAF_REALS(planes_of(strip));
    for (const real *next = at->pyramid->leaves; next < at->leaves_end;) {
        next = pick_leaves(strip->taps, map, next, at->leaves_end, leaf_size);
        weigh(strip->taps, &map->sectors);
        for (int first = 0; first < planes_of(strip); first += GROUP)
            sum_group(strip, first, SFU_MIN(planes_of(strip) - first, GROUP));
    }
}

/* ---- Cells ---- */

static int32_t extent_of(const sfu_sector *sector, vreal coefficients) {
    return (int32_t)(sector->radius * sector->radius * sqrt((double)largest_lane(coefficients))) +
           1;
}

/* An ellipse has the area of its circle, so it extends radius^2 sqrt(yy) along x, and so on. */
static octagon reach_of(const sfu_sector *sector, const ellipse windows[CELL_VECTORS]) {
    vreal x = {0}, y = {0}, sum = {0}, difference = {0};
    for (const ellipse *window = windows; window < windows + CELL_VECTORS; window++) {
        x = max_real(window->yy, x), y = max_real(window->xx, y);
        sum = max_real(window->xx + window->yy - 2 * window->xy, sum);
        difference = max_real(window->xx + window->yy + 2 * window->xy, difference);
    }
    int32_t longest = sfu_longest_half_axis(sector);
    return (octagon){SFU_MIN(extent_of(sector, x), longest), SFU_MIN(extent_of(sector, y), longest),
                     extent_of(sector, sum), extent_of(sector, difference)};
}

static void blend_cell(cell *at, sfu_sector_shape shape, real *result) {
    const sfu_sector_strip *strip = at->strip;
    ellipse windows[CELL_VECTORS];
    for (int i = 0; i < CELL_VECTORS; i++)
        windows[i] = ellipse_at(strip, place_in_band(at, i, SFU_TENSOR_PLANES),
                                1 / (real)strip->sector->radius);
    find_origins(at);
    find_leaves(at, reach_of(strip->sector, windows));
    for (int i = 0; i < CELL_VECTORS; i++) {
        window_map map = map_of(&windows[i], shape, start_of(i));
        start_moments(at, i);
        gather_moments(at, &map);
        blend_moments(strip, strip->moments, at->pyramid->origins, LANES,
                      result + place_in_band(at, i, strip->channels));
    }
}

static void blend(const sfu_sector_strip *strip, const sfu_pyramid *pyramid, sfu_point corner,
                  void *result, int32_t count) {
    sfu_sector_shape shape = sfu_sector_shape_of(strip->sector);
    for (int32_t x = 0; x < count; x += CELL)
        blend_cell(&(cell){strip, pyramid, {corner.x + x, corner.y}, .x = x}, shape, result);
}

const sfu_sector_blocks_kernels REAL_KERNEL_TABLE(sector_blocks) = {build, blend};
