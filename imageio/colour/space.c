#include "imageio/colour/space.h"

#include <math.h>

/* clang-format off */
#define D65 {0.3127, 0.3290}
#define ILLUMINANT_C {0.310, 0.316}
#define XYZ {{1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3}}
/* clang-format on */

const io_primaries io_xyz_primaries = XYZ;

/* Where two numbers mean the same, the first is the one that is written. */
static const struct {
    int code;
    io_primaries primaries;
} standard_primaries[] = {
    {1, {{0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}, D65}},          /* sRGB, BT.709 */
    {4, {{0.670, 0.330}, {0.210, 0.710}, {0.140, 0.080}, ILLUMINANT_C}}, /* NTSC of 1953 */
    {5, {{0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}, D65}},          /* PAL */
    {6, {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, D65}},          /* NTSC */
    {7, {{0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}, D65}},          /* SMPTE 240M */
    {8, {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, ILLUMINANT_C}}, /* film */
    {9, {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, D65}},          /* BT.2020 */
    {10, XYZ},
    {11, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351}}}, /* DCI-P3 */
    {12, {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, D65}},            /* Display P3 */
    {22, {{0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}, D65}}};           /* EBU 3213 */

static const struct {
    int code;
    io_transfer transfer;
    double gamma;
} standard_transfers[] = {
    {13, IO_TRANSFER_SRGB, 0},    {8, IO_TRANSFER_LINEAR, 0},  {16, IO_TRANSFER_PQ, 0},
    {18, IO_TRANSFER_HLG, 0},     {4, IO_TRANSFER_GAMMA, 2.2}, {5, IO_TRANSFER_GAMMA, 2.8},
    {17, IO_TRANSFER_GAMMA, 2.6}, {1, IO_TRANSFER_BT709, 0},   {6, IO_TRANSFER_BT709, 0},
    {7, IO_TRANSFER_BT709, 0},    {11, IO_TRANSFER_BT709, 0},  {12, IO_TRANSFER_BT709, 0},
    {14, IO_TRANSFER_BT709, 0},   {15, IO_TRANSFER_BT709, 0}};

/* Profiles of one standard from different makers agree this well. */
static const double chromaticity_tolerance = 0.002, gamma_tolerance = 0.002;

static bool is_near(io_xy a, io_xy b) {
    return fabs(a.x - b.x) < chromaticity_tolerance && fabs(a.y - b.y) < chromaticity_tolerance;
}

bool io_same_primaries(io_primaries a, io_primaries b) {
    return is_near(a.red, b.red) && is_near(a.green, b.green) && is_near(a.blue, b.blue) &&
           is_near(a.white, b.white);
}

bool io_same_transfer(const io_colour_space *a, const io_colour_space *b) {
    if (a->transfer != b->transfer || a->narrow_range != b->narrow_range)
        return false;
    if (a->transfer == IO_TRANSFER_CURVES || a->transfer == IO_TRANSFER_TABLES)
        return a->profile.size == b->profile.size &&
               io_starts(a->profile.data, a->profile.size, (const char *)b->profile.data,
                         b->profile.size);
    return a->transfer != IO_TRANSFER_GAMMA || fabs(a->gamma - b->gamma) < gamma_tolerance;
}

bool io_same_space(const io_colour_space *a, const io_colour_space *b) {
    return io_same_transfer(a, b) &&
           io_same_primaries(io_space_primaries(a), io_space_primaries(b));
}

io_primaries io_space_primaries(const io_colour_space *space) {
    return space->primaries.white.y > 0 ? space->primaries : standard_primaries[0].primaries;
}

bool io_space_has_srgb_primaries(const io_colour_space *space) {
    return io_same_primaries(io_space_primaries(space), standard_primaries[0].primaries);
}

bool io_space_is_imaginary(const io_colour_space *space) {
    io_primaries primaries = io_space_primaries(space);
    return primaries.green.y >= 1 && primaries.blue.y <= 0;
}

/* Twice the area of a triangle, with a sign for the order of its corners. */
static double signed_area(io_xy a, io_xy b, io_xy c) {
    return (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
}

/* White must be a mixture of all three primaries. A NaN fails the comparisons. */
static bool spans_gamut(io_primaries p) {
    double whole = signed_area(p.red, p.green, p.blue), least_share = 0.001;
    return fabs(whole) > 0.001 && p.white.y > 0.01 &&
           signed_area(p.white, p.green, p.blue) / whole > least_share &&
           signed_area(p.red, p.white, p.blue) / whole > least_share &&
           signed_area(p.red, p.green, p.white) / whole > least_share;
}

void io_space_set_primaries(io_colour_space *space, io_primaries primaries) {
    if (!spans_gamut(primaries))
        return;
    space->primaries = primaries;
    for (size_t i = 0; i < IO_COUNT(standard_primaries); i++)
        if (io_same_primaries(primaries, standard_primaries[i].primaries))
            space->primaries = standard_primaries[i].primaries;
}

void io_space_set_gamma(io_colour_space *space, double gamma) {
    if (!(gamma > 0.1 && gamma < 7))
        return;
    space->transfer = fabs(gamma - 1) < gamma_tolerance ? IO_TRANSFER_LINEAR : IO_TRANSFER_GAMMA;
    space->gamma = gamma;
}

io_colour_space io_space_for(io_colour_space space, io_sample sample) {
    if (space.transfer == IO_TRANSFER_UNSTATED)
        space.transfer = io_sample_is_float(sample) ? IO_TRANSFER_LINEAR : IO_TRANSFER_SRGB;
    return space;
}

io_colour_space io_space_from_code_points(io_code_points codes) {
    io_colour_space space = {0};
    for (size_t i = 0; i < IO_COUNT(standard_primaries); i++)
        if (standard_primaries[i].code == codes.primaries)
            space.primaries = standard_primaries[i].primaries;
    for (size_t i = 0; i < IO_COUNT(standard_transfers); i++) {
        if (standard_transfers[i].code == codes.transfer) {
            space.transfer = standard_transfers[i].transfer;
            space.gamma = standard_transfers[i].gamma;
        }
    }
    return space;
}

bool io_space_code_points(const io_colour_space *space, io_code_points *codes) {
    *codes = (io_code_points){0};
    for (size_t i = 0; i < IO_COUNT(standard_primaries) && !codes->primaries; i++)
        if (io_same_primaries(io_space_primaries(space), standard_primaries[i].primaries))
            codes->primaries = standard_primaries[i].code;
    for (size_t i = 0; i < IO_COUNT(standard_transfers) && !codes->transfer; i++) {
        io_colour_space standard = {.transfer = standard_transfers[i].transfer,
                                    .gamma = standard_transfers[i].gamma};
        if (io_same_transfer(space, &standard))
            codes->transfer = standard_transfers[i].code;
    }
    return codes->primaries && codes->transfer;
}
