#include "cpu/kuwahara/exact_choice.h"

#include "base/geometry.h"

/* whole + fraction / divisor, where the fraction is below the divisor, which is at most 2^32. */
typedef struct exact_variance {
    int64_t whole;
    uint64_t fraction, divisor;
} exact_variance;

static exact_variance variance_of(const sfu_square_planes *planes, const double *sums,
                                  int64_t area) {
    int64_t energy = 0, remainders = 0;
    for (int g = 0; g < planes->guides; g++) {
        if (g % SFU_GUIDES_PER_ENERGY == 0)
            energy +=
                (int64_t)sums[(planes->first_energy + g / SFU_GUIDES_PER_ENERGY) * planes->stride];
        int64_t sum = (int64_t)sums[(planes->first_guide + g) * planes->stride];
        int64_t remainder = sum % area;
        energy -= sum / area * (sum + remainder);
        remainders += remainder * remainder;
    }
    int64_t divisor = area * area, rest = energy % area * area - remainders;
    int64_t carry = sfu_floor_div(rest, divisor);
    return (exact_variance){energy / area + carry, (uint64_t)(rest - carry * divisor),
                            (uint64_t)divisor};
}

static bool is_less(exact_variance a, exact_variance b) {
    return a.whole != b.whole ? a.whole < b.whole : a.fraction * b.divisor < b.fraction * a.divisor;
}

void sfu_choose_exactly(const sfu_square_planes *planes, const sfu_double_squares four[4],
                        double *means, int32_t x) {
    exact_variance least = {INT64_MAX, 0, 1};
    for (int i = 0; i < 4; i++) {
        double area = four[i].widths[x] * four[i].height;
        if (area == 0)
            continue;
        exact_variance variance = variance_of(planes, four[i].sums + x, (int64_t)area);
        if (is_less(least, variance))
            continue;
        least = variance;
        for (int c = 0; c < planes->channels; c++)
            means[c * planes->stride + x] = four[i].sums[c * planes->stride + x] / area;
    }
}
