/* Kuwahara's four squares. */
#include "reference/definitions.h"

__extension__ typedef unsigned __int128 wide;

/* Columns [left, right) of rows [top, bottom), and what is known of them. */
typedef struct square {
    int left, top, right, bottom;
    uint64_t count;
    bool can_win;
    wide spread; /* of integers: count * count * variance */
    double variance;
} square;

static ref_picture make_guide(const ref_picture *premultiplied, sfu_guide kind, bool is_whole) {
    const ref_picture *in = premultiplied;
    int channels = kind == SFU_GUIDE_COLOR ? in->channels : 1, colours = ref_colours(in);
    sfu_type type = is_whole ? in->type : SFU_F64;
    ref_picture guide = ref_picture_create(type, in->width, in->height, channels, SFU_ALPHA_NONE);
    for (size_t i = 0; i < ref_pixel_count(in); i++) {
        const double *pixel = in->samples + i * in->channels;
        double *out = guide.samples + i * channels;
        for (int c = 0; c < channels; c++)
            out[c] = ref_round(type, pixel[c]);
        for (int c = 1; kind == SFU_GUIDE_VALUE && c < colours; c++)
            *out = fmax(*out, ref_round(type, pixel[c]));
        if (kind == SFU_GUIDE_LUMA && colours >= 3)
            *out =
                ref_round(type, (54 * ref_round(type, pixel[0]) + 183 * ref_round(type, pixel[1]) +
                                 19 * ref_round(type, pixel[2])) /
                                    256);
    }
    return guide;
}

/* The sum of one channel's differences from `centre`, or of their squares. */
static double sum_over(const ref_picture *picture, const square *s, int channel, double centre,
                       bool squared) {
    double sum = 0;
    for (int y = s->top; y < s->bottom; y++)
        for (int x = s->left; x < s->right; x++) {
            double difference = ref_pixel(picture, x, y)[channel] - centre;
            sum += squared ? difference * difference : difference;
        }
    return sum;
}

/* Integer sums stay below 256^2 * 65535^2 < 2^53, so doubles hold them exactly. */
static square measure(const ref_picture *source, const ref_picture *guide, int left, int top,
                      int side) {
    square s = {.left = ref_clamp(left, 0, guide->width),
                .top = ref_clamp(top, 0, guide->height),
                .right = ref_clamp(left + side, 0, guide->width),
                .bottom = ref_clamp(top + side, 0, guide->height)};
    s.count = (uint64_t)(s.right - s.left) * (s.bottom - s.top);
    s.can_win = s.count > 0;
    for (int c = 0; ref_is_float(source->type) && c < source->channels; c++)
        s.can_win &= isfinite(sum_over(source, &s, c, 0, false)) != 0;
    for (int c = 0; s.can_win && c < guide->channels; c++) {
        double sum = sum_over(guide, &s, c, 0, false);
        if (ref_is_float(guide->type))
            s.variance += sum_over(guide, &s, c, sum / s.count, true) / s.count;
        else
            s.spread +=
                (wide)sum_over(guide, &s, c, 0, true) * s.count - (wide)fabs(sum) * (wide)fabs(sum);
    }
    return s;
}

static double largest_in(const ref_picture *picture, const square *s) {
    double largest = 0;
    for (int y = s->top; s->count > 0 && y < s->bottom; y++)
        largest = fmax(largest, ref_largest(ref_pixel(picture, s->left, y),
                                            (s->right - s->left) * picture->channels, INFINITY));
    return largest;
}

/* Clears `can_win` in all but the last of the least, or on floats all but those near the least. */
static void choose(square squares[4], const ref_picture *source, bool is_whole) {
    const square *best = NULL;
    double largest = 0;
    for (const square *s = squares; s < squares + 4; s++) {
        if (!is_whole)
            largest = fmax(largest, largest_in(source, s));
        if (s->can_win && (!best || (is_whole ? s->spread * best->count * best->count <=
                                                    best->spread * s->count * s->count
                                              : s->variance <= best->variance)))
            best = s;
    }
    for (square *s = squares; best && s < squares + 4; s++)
        s->can_win &=
            is_whole ? s == best : s->variance <= best->variance + 1e-10 * largest * largest;
}

static void mean_colour(const ref_picture *premultiplied, const square *s, double *mean) {
    for (int c = 0; c < premultiplied->channels; c++)
        mean[c] = sum_over(premultiplied, s, c, 0, false) / s->count;
    double opacity = ref_opacity(premultiplied, mean);
    for (int c = 0; c < ref_colours(premultiplied); c++)
        mean[c] = opacity == 0 ? 0 : mean[c] / opacity;
}

ref_expectation ref_quadrants(const sfu_kuwahara_params *params, bool linear,
                              const ref_picture *source, sfu_type out_type) {
    bool disjoint = params->style == SFU_STYLE_DISJOINT;
    int size = ref_number(params->size, 2 * ref_number(params->radius, 6) + 1);
    int side = (size + 1) / 2, starts[2] = {-(size / 2), disjoint ? side - size / 2 : 0};
    sfu_guide kind = params->guide ? params->guide : disjoint ? SFU_GUIDE_VALUE : SFU_GUIDE_COLOR;
    bool is_whole = !ref_is_float(source->type) && !linear;

    ref_picture premultiplied = ref_straighten(source, linear);
    ref_premultiply(&premultiplied);
    ref_picture guide = make_guide(&premultiplied, kind, is_whole);
    ref_expectation expected = ref_expect(source, out_type, linear, source->width, source->height);
    double largest = ref_largest(source->samples, ref_sample_count(source), INFINITY);
    bool is_exact = is_whole && !ref_is_float(out_type) && source->alpha == SFU_ALPHA_NONE;
    double bound = is_exact ? 0 : ref_bound(&expected, 1, largest);
    double *mean = ref_allocate(source->channels, sizeof(double));

    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++) {
            square squares[4];
            for (int i = 0; i < 4; i++)
                squares[i] =
                    measure(&premultiplied, &guide, x + starts[i % 2], y + starts[i / 2], side);
            choose(squares, source, is_whole);
            for (int i = 0; i < 4; i++)
                if (squares[i].can_win) {
                    mean_colour(&premultiplied, &squares[i], mean);
                    ref_accept_pixel(&expected, source, x, y, mean, bound);
                }
            if (ref_answers(&expected, x, y)->count == 0)
                ref_keep_input(&expected, source, x, y);
        }
    free(mean);
    ref_picture_free(&guide);
    ref_picture_free(&premultiplied);
    return expected;
}
