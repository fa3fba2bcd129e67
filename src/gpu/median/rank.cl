/* Ranks on planes of keys; see rank.c. Each kernel's buffers are: keys, results, the rank for each
 * number of present samples, and the lists of the window's pixels, of those that enter it and of
 * those that leave. Where a window has no result, its least key says why.
 * Precisions: single, double. */
#include "gpu/median/arguments.h"
#include "gpu/morphology/key.h"

INLINE key greatest(key a, key b) {
    return a > b ? a : b;
}

/* The key at pixel i of a list. */
INLINE key listed_key(GLOBAL const key *centre, const gpu_planes *planes, GLOBAL const real *list,
                      i32 i) {
    return centre[(i64)(i32)list[2 * i + 1] * planes->pitch + (i32)list[2 * i]];
}

/* ---- Sorting networks ---------------------------------------------------------------------- */

/* Batcher's odd-even merge sort. `count` is a constant, so the keys stay in registers. */
INLINE void sort_keys(key keys[GPU_MOST_SORTED], i32 count) {
    UNROLL
    for (i32 level = 0; level < 6; level++) {
        UNROLL
        for (i32 step = 0; step < 6; step++) {
            UNROLL
            for (i32 low = 0; low < count; low++) {
                i32 distance = 1 << level >> step, high = low + distance;
                if (distance == 0 || high >= count || low >> (level + 1) != high >> (level + 1) ||
                    ((low & distance) != 0) != (step > 0))
                    continue;
                key lesser_key = least(keys[low], keys[high]);
                keys[high] = greatest(keys[low], keys[high]);
                keys[low] = lesser_key;
            }
        }
    }
}

/* A thread serves one pixel. */
INLINE void sort_windows(GLOBAL const key *in, GLOBAL key *out, GLOBAL const real *ranks,
                         const gpu_rank_args *args, i32 count) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args->out), &x, &y))
        return;
    ROLLED
    for (i32 c = 0; c < args->out.count; c++) {
        GLOBAL const key *centre = in + key_offset(&args->in, args->depth, c, x, y);
        key keys[GPU_MOST_SORTED];
        i32 present = 0;
        UNROLL
        for (i32 i = 0; i < count; i++) {
            keys[i] = i < args->area ? centre[args->offsets[i]] : OUTSIDE_KEY;
            present += keys[i] < SKIPPED_KEY;
        }
        sort_keys(keys, count);
        i32 rank = keys[0] == SPREADING_KEY ? 0 : (i32)ranks[present];
        key found = keys[0];
        UNROLL
        for (i32 i = 1; i < count; i++)
            found = i <= rank ? keys[i] : found;
        out[c * args->out.size + offset_at(&args->out, x, y)] = found;
    }
}

KERNEL(sort_9_keys, gpu_rank_args) {
    sort_windows(BUFFER(const key, 0), BUFFER(key, 1), BUFFER(const real, 2), &args, 9);
}

KERNEL(sort_25_keys, gpu_rank_args) {
    sort_windows(BUFFER(const key, 0), BUFFER(key, 1), BUFFER(const real, 2), &args, 25);
}

KERNEL(sort_49_keys, gpu_rank_args) {
    sort_windows(BUFFER(const key, 0), BUFFER(key, 1), BUFFER(const real, 2), &args, 49);
}

/* ---- Sliding histograms of bytes ----------------------------------------------------------- */

typedef struct histogram {
    LOCAL u16 *bins; /* THREADS apart */
    i32 present, skipped, spreading;
    i32 level, below; /* the last result, and the samples that are less */
} histogram;

INLINE void count_pixels(histogram *window, GLOBAL const key *centre, const gpu_planes *planes,
                         GLOBAL const real *list, i32 count, i32 sign) {
    for (i32 i = 0; i < count; i++) {
        real_bits sample;
        sample.bits = listed_key(centre, planes, list, i);
        window->skipped += sample.bits == SKIPPED_KEY ? sign : 0;
        window->spreading += sample.bits == SPREADING_KEY ? sign : 0;
        if (sample.bits == SPREADING_KEY || sample.bits >= SKIPPED_KEY)
            continue;
        i32 level = (i32)sample.value;
        window->bins[level * THREADS] += (u16)sign;
        window->present += sign;
        window->below += level < window->level ? sign : 0;
    }
}

INLINE key find_level(histogram *window, GLOBAL const real *ranks) {
    if (window->spreading || !window->present)
        return window->spreading ? SPREADING_KEY : window->skipped ? SKIPPED_KEY : OUTSIDE_KEY;
    i32 rank = (i32)ranks[window->present];
    while (window->below > rank)
        window->below -= window->bins[--window->level * THREADS];
    while (window->below + window->bins[window->level * THREADS] <= rank)
        window->below += window->bins[window->level++ * THREADS];
    real_bits result;
    result.value = (real)window->level;
    return result.bits;
}

/* A thread serves some rows of one column of one plane. */
KERNEL(slide_histograms, gpu_rank_args) {
    u32 item = ITEM;
    i32 x = args.out.x.first + next_coordinate(&item, args.out.x.count);
    i32 plane = next_coordinate(&item, args.out.count), top = (i32)item * args.rows;
    GLOBAL const real *whole = BUFFER(const real, 3);
    GLOBAL const real *entering = whole + 2 * args.area, *leaving = entering + 2 * args.edge;
    histogram window = {SHARED(u16) + THREAD, 0, 0, 0, 0, 0};
    for (i32 level = 0; level < GPU_BYTE_LEVELS; level++)
        window.bins[level * THREADS] = 0;
    for (i32 row = top; row < lesser(top + args.rows, args.out.y.count); row++) {
        i32 y = args.out.y.first + row;
        GLOBAL const key *centre =
            BUFFER(const key, 0) + key_offset(&args.in, args.depth, plane, x, y);
        if (row == top) {
            count_pixels(&window, centre, &args.in, whole, args.area, 1);
        } else {
            count_pixels(&window, centre, &args.in, leaving, args.edge, -1);
            count_pixels(&window, centre, &args.in, entering, args.edge, 1);
        }
        BUFFER(key, 1)
        [plane * args.out.size + offset_at(&args.out, x, y)] =
            find_level(&window, BUFFER(const real, 2));
    }
}

/* ---- Bisection ----------------------------------------------------------------------------- */

/* What a window has on each side of a pivot: the count at or below it, and the nearest keys. */
typedef struct partition {
    i32 count;
    key lowest, lower, upper;
} partition;

INLINE partition split_at(key pivot, GLOBAL const key *centre, const gpu_rank_args *args,
                          GLOBAL const real *list) {
    partition found = {0, LAST_KEY, SPREADING_KEY, LAST_KEY};
    for (i32 i = 0; i < args->area; i++) {
        key sample = listed_key(centre, &args->in, list, i);
        found.count += sample <= pivot;
        found.lowest = least(found.lowest, sample);
        found.lower = sample <= pivot ? greatest(found.lower, sample) : found.lower;
        found.upper = sample <= pivot ? found.upper : least(found.upper, sample);
    }
    return found;
}

/* A thread serves one pixel. */
KERNEL(bisect_keys, gpu_rank_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    for (i32 c = 0; c < args.out.count; c++) {
        GLOBAL const key *centre = BUFFER(const key, 0) + key_offset(&args.in, args.depth, c, x, y);
        partition present = split_at(SKIPPED_KEY - 1, centre, &args, BUFFER(const real, 3));
        i32 rank = (i32)BUFFER(const real, 2)[present.count];
        key low = present.lowest, high = present.lower;
        while (low != SPREADING_KEY && low < high) {
            key middle = (low >> 1) + (high >> 1) + (low & high & 1);
            partition sides = split_at(middle, centre, &args, BUFFER(const real, 3));
            if (sides.count == rank + 1)
                low = high = sides.lower;
            else if (sides.count == rank)
                low = high = sides.upper;
            else if (sides.count > rank)
                high = sides.lower;
            else
                low = sides.upper;
        }
        BUFFER(key, 1)[c * args.out.size + offset_at(&args.out, x, y)] = low;
    }
}
