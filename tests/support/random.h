/* Seeded choices that are the same on every machine. C leaves the order of a call's arguments and
 * of an initialiser's values open, so draw one value in each statement. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A fuzzer can dictate the first choices through `script`, two bytes for each. */
typedef struct rng {
    uint64_t state;
    const uint8_t *script;
    size_t script_size;
} rng;

/* SplitMix64. */
static inline uint64_t random_bits(rng *r) {
    if (r->script_size >= 2) {
        uint64_t word = (uint64_t)r->script[0] << 8 | r->script[1];
        r->script += 2;
        r->script_size -= 2;
        return word * 0x0001000100010001;
    }
    uint64_t bits = r->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* A generator of its own, which costs `r` one choice. */
static inline rng random_fork(rng *r) {
    return (rng){.state = random_bits(r)};
}

/* From `low` up to, but not including, `high`. */
static inline double random_real(rng *r, double low, double high) {
    return low + (high - low) * (double)(random_bits(r) >> 11) * 0x1p-53;
}

/* From `low` to `high`, both included. */
static inline int random_int(rng *r, int low, int high) {
    return low + (int)((random_bits(r) >> 32) * (uint64_t)(high - low + 1) >> 32);
}

/* The same range, with each order of magnitude equally likely. */
static inline int random_size(rng *r, int low, int high) {
    return low - 1 + (int)fmin(exp(random_real(r, 0, log(high - low + 2))), high - low + 1);
}

static inline bool random_one_in(rng *r, int count) {
    return random_int(r, 1, count) == count;
}

#define RANDOM_PICK(r, array) (array)[random_int(r, 0, sizeof(array) / sizeof((array)[0]) - 1)]

#endif
