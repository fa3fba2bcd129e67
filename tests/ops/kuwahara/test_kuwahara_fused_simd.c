/* Kuwahara's fused loop, on every instruction set, against plain arithmetic. */
#include <string.h>

#include "cpu/kuwahara/squares_fused_simd.h"
#include "cpu/kuwahara/squares_words_simd.h"
#include "cpu/tile/tiles.h"
#include "support/check.h"
#include "support/guarded.h"
#include "support/random.h"

enum { LONGEST = 70, WIDTH = 192, HEIGHT = 36, MAX_SIDE = SFU_FUSED_LONG_SIDE };

typedef struct square {
    int64_t score;
    int means[8];
} square;

static int picture[HEIGHT][WIDTH][8];

static square square_at(const sfu_fused_row *row, int x, int y) {
    int64_t area = (int64_t)row->side * row->side;
    square result = {0};
    for (int c = 0; c < row->channels; c++) {
        int64_t sum = 0, energy = 0;
        for (int i = 0; i < area; i++) {
            int64_t sample = picture[y + i / row->side][x + i % row->side][c];
            sum += sample;
            energy += sample * sample;
        }
        result.score += !row->guide_is_fourth || c == 3 ? area * energy - sum * sum : 0;
        result.means[c] = (int)((2 * sum + area) / (2 * area));
    }
    return result;
}

/* Noise, black and white, or faint noise at either end, where the scores' terms cancel most. */
static int random_sample(rng *r, int kind, int full) {
    return kind == 0   ? random_int(r, 0, full)
           : kind == 1 ? full * random_int(r, 0, 1)
           : kind == 2 ? full - random_int(r, 0, 1)
                       : random_int(r, 0, 1);
}

static void check_row(const sfu_fused_row *row, const uint32_t *chosen, int top, int count) {
    for (int x = 0; x < count; x++) {
        square best = {.score = INT64_MAX};
        for (int i = 0; i < 4; i++) {
            square one = square_at(row, x + i % 2 * row->gap, top + i / 2 * row->gap);
            best = one.score <= best.score ? one : best;
        }
        for (int c = 0; c < row->channels; c++) {
            uint32_t got = row->shorts ? (chosen[c / 2 * WIDTH + x] >> c % 2 * 16 & 0xFFFF) ^ 0x8000
                                       : chosen[c / 4 * WIDTH + x] >> c % 4 * 8 & 255;
            CHECK(got == (uint32_t)best.means[c]);
        }
    }
}

/* A short sweep, whose rows end against a guard page after the slack that scratch has. */
static void test_sweep(sfu_isa isa, sfu_fused_row row, int kind, rng *r) {
    static _Alignas(64) char state[2 * MAX_SIDE + 2][SFU_FUSED_SUMS * SFU_FUSED_ROW_BYTES(WIDTH)];
    memset(state, 0, sizeof state);
    int halo = row.side - 1 + row.gap, count = random_int(r, 1, LONGEST);
    int second = row.channels > (row.shorts ? 2 : 4) ? WIDTH : 0;
    guarded in = guarded_create((second + count + halo) * 4 + 2 * SFU_SLACK, true);
    guarded out = guarded_create((second + count) * 4 + SFU_SLACK, true);
    uint32_t *entering = (uint32_t *)in.data + SFU_SLACK / 4;
    row.word_stride = WIDTH;
    row.columns = state[0];
    row.recent = state[1];
    for (int y = 0; y < halo + (row.side < 8 ? 4 : 2); y++) {
        memset(entering, 0, (second + count + halo) * sizeof *entering);
        for (int i = 0; i < (count + halo) * row.channels; i++) {
            int x = i / row.channels, c = i % row.channels;
            uint32_t sample = picture[y][x][c] = random_sample(r, kind, row.shorts ? 65535 : 255);
            if (row.shorts)
                entering[c / 2 * WIDTH + x] |= (sample ^ 0x8000) << c % 2 * 16;
            else
                entering[c / 4 * WIDTH + x] |= sample << c % 4 * 8;
        }
        row.leaving = state[2 + y % row.side];
        row.upper = state[2 + MAX_SIDE + y % row.gap];
        sfu_fused_squares_kernels_for(isa)->step(&row, entering, out.data, count);
        if (y >= halo)
            check_row(&row, out.data, y - halo, count);
    }
    guarded_free(&out);
    guarded_free(&in);
}

static void test_guide_of_shorts(const sfu_words_kernels *kernels, int count, rng *r) {
    for (int colours = 1; colours <= 4; colours++) {
        bool is_luma = colours == 4;
        uint32_t first[WIDTH] = {0}, second[WIDTH] = {0}, blues[LONGEST];
        for (int x = 0; x < count; x++) {
            first[x] = random_sample(r, x % 4, 65535);
            first[x] |= (uint32_t)random_sample(r, x % 4, 65535) << 16;
            second[x] = blues[x] = random_sample(r, x % 4, 65535);
        }
        kernels->guide_shorts(first, second, is_luma ? 3 : colours, is_luma, count);
        for (int x = 0; x < count; x++) {
            uint32_t red = (first[x] & 0xFFFF) ^ 0x8000, green = first[x] >> 16 ^ 0x8000;
            uint32_t blue = blues[x] ^ 0x8000;
            uint32_t wanted = SFU_MAX(red, SFU_MAX(green * (colours > 1), blue * (colours > 2)));
            wanted = is_luma ? (54 * red + 183 * green + 19 * blue + 128) / 256 : wanted;
            CHECK((second[x] >> 16 ^ 0x8000) == wanted &&
                  (colours < 3 || (second[x] & 0xFFFF) == blues[x]));
        }
    }
}

int main(void) {
    rng r = {.state = 6};
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++) {
        if (!sfu_isa_is_supported(isa))
            continue;
        check_context("%s", sfu_isa_name(isa));
        for (int count = 1; count <= LONGEST; count++)
            test_guide_of_shorts(sfu_words_kernels_for(isa), count, &r);
        for (int side = 2; side <= MAX_SIDE; side++)
            for (int variant = 0; variant < (side > SFU_FUSED_SHORT_SIDE ? 20 : 40); variant++) {
                int form = variant % 5;
                sfu_fused_row row = {side, side - random_int(&r, 0, 1), SFU_MIN(form + 1, 4),
                                     .guide_is_fourth = form == 4, .shorts = variant >= 20};
                check_context("%s, side %d, variant %d", sfu_isa_name(isa), side, variant);
                test_sweep(isa, row, variant / 5 % 4, &r);
                if (!row.shorts && form == side % 4 && side <= SFU_FUSED_SHORT_SIDE) {
                    row.channels += 4;
                    test_sweep(isa, row, variant / 5, &r);
                }
            }
    }
    return check_summary();
}
