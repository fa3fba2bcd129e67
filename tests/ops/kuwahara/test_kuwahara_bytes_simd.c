/* The kernels of the 8-bit Kuwahara sweep, on every instruction set, against plain arithmetic. */
#include <string.h>

#include "cpu/kuwahara/squares_bytes_simd.h"
#include "cpu/kuwahara/squares_words_simd.h"
#include "support/check.h"
#include "support/guarded.h"
#include "support/random.h"

__extension__ typedef unsigned __int128 wide;

/* Rows have room for the vectors that run past their end. */
enum { LONGEST = 70, ROOM = 96 };

static unsigned byte_of(uint32_t word, int index) {
    return word >> 8 * index & 255;
}

static uint32_t random_word(rng *r, int channels) {
    uint32_t word = 0;
    for (int c = 0; c < channels; c++)
        word |= (uint32_t)(random_one_in(r, 2) ? random_int(r, 0, 255) : 255 * random_int(r, 0, 1))
                << 8 * c;
    return word;
}

/* Rows of bytes are the caller's, so nothing may be touched on either side of them. */
static void test_layouts(const sfu_words_kernels *kernels, int channels, int count, rng *r) {
    uint32_t words[ROOM] = {0}, back[ROOM];
    for (int x = 0; x < count; x++)
        words[x] = random_word(r, channels);
    int stride = channels + (random_one_in(r, 3) ? 5 : 0);
    guarded packed = guarded_create((size_t)(count - 1) * stride + channels, true);
    kernels->to_packed(words, channels, stride, packed.data, count);
    for (int i = 0; i < count * channels; i++)
        CHECK(((uint8_t *)packed.data)[i / channels * stride + i % channels] ==
              byte_of(words[i / channels], i % channels));
    kernels->from_packed(packed.data, channels, stride, back, count);
    CHECK(memcmp(back, words, count * sizeof *words) == 0);
    guarded_free(&packed);

    for (int shorts = 0; shorts <= (channels % 2 == 0); shorts++) {
        guarded planes[4];
        void *rows[4];
        for (int c = 0; c < channels >> shorts; c++)
            rows[c] = (planes[c] = guarded_create((size_t)count << shorts, true)).data;
        kernels->to_planar(words, shorts ? SFU_U16 : SFU_U8, channels >> shorts, rows, count);
        for (int x = 0; x < count; x++)
            CHECK(shorts ? ((uint16_t *)rows[0])[x] == ((words[x] & 0xFFFF) ^ 0x8000)
                         : ((uint8_t *)rows[0])[x] == byte_of(words[x], 0));
        memset(back, 0xff, sizeof back);
        kernels->from_planar((const void *const *)rows, shorts ? SFU_U16 : SFU_U8,
                             channels >> shorts, back, count);
        CHECK(memcmp(back, words, count * sizeof *words) == 0);
        for (int c = 0; c < channels >> shorts; c++)
            guarded_free(&planes[c]);
    }
}

static void test_guides(const sfu_words_kernels *kernels, uint32_t alpha, rng *r) {
    uint32_t words[256], premultiplied[256], largest[256], luma[256], visible[256];
    for (uint32_t x = 0; x < 256; x++)
        visible[x] = words[x] = alpha | x << 8 | random_word(r, 2) << 16;
    kernels->premultiply(words, 0, premultiplied, 256);
    kernels->largest(words, 0xffffff00, false, largest, 256);
    kernels->weigh(words, 54 << 8 | 183 << 16 | 19 << 24, false, luma, 256);
    kernels->clear_invisible(visible, 0, 256);
    for (int x = 0; x < 256; x++) {
        unsigned red = byte_of(words[x], 1), green = byte_of(words[x], 2);
        unsigned blue = byte_of(words[x], 3), wanted = alpha;
        for (int c = 1; c < 4; c++)
            wanted |= (byte_of(words[x], c) * alpha + 127) / 255 << 8 * c;
        CHECK(premultiplied[x] == wanted);
        CHECK(largest[x] == fmax(red, fmax(green, blue)));
        CHECK(luma[x] == (54 * red + 183 * green + 19 * blue + 128) / 256);
        CHECK(visible[x] == (alpha ? words[x] : 0));
    }
}

typedef struct square {
    int64_t score;
    uint32_t mean;
} square;

static square square_at(const uint32_t *row, int width, int64_t height) {
    int64_t area = width * height;
    square result = {0};
    for (int c = 0; c < 4; c++) {
        int64_t sum = 0, energy = 0;
        for (int x = 0; x < width; x++) {
            int64_t sample = byte_of(row[x], c);
            sum += height * sample;
            energy += height * sample * sample;
        }
        result.score += area * energy - sum * sum;
        result.mean |= (uint32_t)((2 * sum + area) / (2 * area)) << 8 * c;
    }
    return result;
}

typedef struct square_row {
    int32_t low[ROOM], high[ROOM];
    uint32_t means[ROOM];
    float widths[ROOM];
} square_row;

static sfu_byte_squares squares_of(square_row *row, bool paired, int height) {
    return (sfu_byte_squares){row->low, paired ? NULL : row->high, row->means, row->widths, height};
}

/* Squares of `height` copies of one row, after another row has come and gone. */
static void test_measures(const sfu_byte_squares_kernels *kernels, int channels, int side,
                          int height, rng *r) {
    enum { STRIDE = 256 + ROOM };
    static const uint32_t zeros[STRIDE];
    uint32_t words[STRIDE], gone[STRIDE], columns[5 * STRIDE] = {0}, prefixes[5 * STRIDE + 1] = {0};
    for (int x = 0; x < STRIDE; x++) {
        words[x] = random_word(r, channels);
        gone[x] = random_word(r, channels);
    }
    int count = random_int(r, 1, LONGEST), inputs = count + side - 1;
    int64_t area = (int64_t)side * height;
    bool paired = area <= SFU_PAIRED_AREA;
    sfu_byte_sums sums = {channels, paired, true, true, side, columns, prefixes + 1, STRIDE};
    kernels->slide(&sums, gone, zeros, inputs, NULL);
    for (int y = 0; y < height; y++)
        kernels->slide(&sums, words, y ? zeros : gone, inputs, NULL);

    square_row row = {0}, uniform = {0};
    for (int x = 0; x < ROOM; x++)
        row.widths[x] = (float)side;
    sfu_byte_squares squares = squares_of(&row, paired, height);
    kernels->measure(&sums, &squares, 0, 0, count);
    squares = squares_of(&uniform, paired, height);
    bool has_shortcut = area > 1 && area <= SFU_RECIPROCAL_AREA;
    if (has_shortcut)
        kernels->measure(&sums, &squares, (int32_t)area, 0, count);
    for (int x = 0; x < count; x++) {
        square wanted = square_at(words + x, side, height);
        CHECK(row.high[x] * ((int64_t)1 << 32) + row.low[x] == wanted.score &&
              row.means[x] == wanted.mean);
        CHECK(!has_shortcut || (uniform.low[x] == row.low[x] && uniform.high[x] == row.high[x] &&
                                uniform.means[x] == wanted.mean));
    }
}

/* Every sum that lies next to a half, where a mean's rounding could go wrong. */
static void test_halves(const sfu_byte_squares_kernels *kernels, int width, int height) {
    uint32_t area = width * height, prefixes[ROOM + 1] = {0};
    sfu_byte_sums sums = {1, area <= SFU_PAIRED_AREA, false, true, 1, NULL, prefixes + 1, 0};
    square_row row = {0};
    sfu_byte_squares squares = squares_of(&row, sums.paired, height);
    for (uint32_t first = 0; first < 255; first += 17) {
        for (uint32_t x = 0; x < 34; x++) {
            prefixes[x + 1] = prefixes[x] + (first + x / 2) * area + (area - 1) / 2 + x % 2;
            row.widths[x] = (float)width;
        }
        for (int uniform = 0; uniform <= (area > 1 && area <= SFU_RECIPROCAL_AREA); uniform++) {
            kernels->measure(&sums, &squares, uniform ? (int32_t)area : 0, 0, 34);
            for (uint32_t x = 0; x < 34; x++)
                CHECK_THAT(row.means[x] == first + x / 2 + x % 2, "area %u", area);
        }
    }
}

/* Variances as close together as their areas let them be, which no double could tell apart. */
static void test_choice(const sfu_byte_squares_kernels *kernels, bool paired, bool uniform,
                        rng *r) {
    int longest = paired ? 11 : 256;
    square_row rows[4] = {0};
    sfu_byte_squares four[4];
    for (int i = 0; i < 4; i++)
        four[i] = squares_of(&rows[i], paired, longest - (uniform ? 0 : i / 2));
    uint32_t wanted[LONGEST], got[ROOM];
    for (int x = 0; x < LONGEST; x++) {
        wide least = 1, least_area = 0;
        uint64_t base = random_bits(r) >> random_int(r, 1, 40);
        for (int i = 0; i < 4; i++) {
            int width = uniform ? longest : random_int(r, longest - 2, longest);
            width *= uniform || i == x % 4 || !random_one_in(r, 8);
            wide area = (wide)width * four[i].height;
            wide score = (base * area * area >> 48) + (width && random_one_in(r, 3));
            rows[i].widths[x] = (float)width;
            rows[i].means[x] = i;
            rows[i].low[x] = (int32_t)(uint32_t)score;
            rows[i].high[x] = (int32_t)((score + 0x80000000) >> 32);
            if (area && score * least_area * least_area <= least * area * area)
                least = score, least_area = area, wanted[x] = i;
        }
    }
    kernels->choose(four, uniform, got, 0, LONGEST);
    CHECK(memcmp(got, wanted, sizeof wanted) == 0);
}

/* Scores whose cross products differ by exactly 1, near 2^79. */
static void test_closest_call(const sfu_byte_squares_kernels *kernels) {
    const uint64_t small = (uint64_t)255 * 255 * 255 * 255, large = (uint64_t)1 << 32;
    uint64_t inverse = small;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - small * inverse;
    for (int sign = -1; sign <= 1; sign += 2) {
        /* scores[0] * small - scores[1] * large == sign */
        uint64_t scores[2] = {sign * inverse % large + 30000 * large};
        scores[1] = (uint64_t)(((wide)scores[0] * small - sign) / large);
        square_row rows[2] = {0};
        sfu_byte_squares four[4];
        for (int i = 0; i < 2; i++) {
            rows[i].widths[0] = (float)(256 - i);
            rows[i].means[0] = i;
            rows[i].low[0] = (int32_t)(uint32_t)scores[i];
            rows[i].high[0] = (int32_t)((scores[i] + 0x80000000) >> 32);
            four[i] = four[i + 2] = squares_of(&rows[i], false, 256 - i);
        }
        uint32_t got[ROOM];
        kernels->choose(four, false, got, 0, 1);
        CHECK(got[0] == (sign > 0));
    }
}

static void test_instruction_set(sfu_isa isa, rng *r) {
    const sfu_words_kernels *words = sfu_words_kernels_for(isa);
    const sfu_byte_squares_kernels *squares = sfu_byte_squares_kernels_for(isa);
    for (int channels = 1; channels <= 4; channels++) {
        check_context("%s, %d channels", sfu_isa_name(isa), channels);
        for (int count = 1; count <= LONGEST; count++)
            test_layouts(words, channels, count, r);
        for (int side = 1; side <= SFU_PAIRED_AREA + 1; side++)
            test_measures(squares, channels, side, 1, r);
        static const int sides[] = {2, 11, 12, 104, 105, 181, 182, 255, 256};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            test_measures(squares, channels, sides[i], sides[i], r);
    }
    check_context("%s", sfu_isa_name(isa));
    for (uint32_t alpha = 0; alpha < 256; alpha++)
        test_guides(words, alpha, r);
    for (int round = 0; round < 200; round++)
        test_choice(squares, round & 1, round & 2, r);
    test_closest_call(squares);
    for (int width = 1; width <= 256; width++)
        for (int height = width; height >= 1; height -= 1 + (width - height) * 3)
            test_halves(squares, width, height);
}

int main(void) {
    rng r = {.state = 3};
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++)
        if (sfu_isa_is_supported(isa))
            test_instruction_set(isa, &r);
    return check_summary();
}
