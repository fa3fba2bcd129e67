#include "imageio/colour/profile.h"

#include <math.h>
#include <string.h>

enum { HEADER_SIZE = 128, SPACE_OFFSET = 16, DATE_OFFSET = 24 };

/* XYZ, with a luminance of 1. */
static const cmsCIEXYZ d65 = {0.3127 / 0.3290, 1, 0.3583 / 0.3290};

static cmsHPROFILE open_profile(io_blob profile) {
    return cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
}

bool io_profile_suits(io_blob profile, int colours) {
    const char *name = colours == 4 ? "CMYK" : colours == 3 ? "RGB " : "GRAY";
    return profile.size > HEADER_SIZE && memcmp(profile.data + SPACE_OFFSET, name, 4) == 0;
}

static cmsUInt32Number sixteen_bits(int colours) {
    return colours == 4 ? TYPE_CMYK_16 : colours == 3 ? TYPE_RGB_16 : TYPE_GRAY_16;
}

/* Closes both profiles, either of which may be NULL. */
static cmsHTRANSFORM link_profiles(cmsHPROFILE from, cmsUInt32Number from_type, cmsHPROFILE to,
                                   cmsUInt32Number to_type, cmsUInt32Number flags) {
    cmsHTRANSFORM transform = from && to ? cmsCreateTransform(from, from_type, to, to_type,
                                                              INTENT_RELATIVE_COLORIMETRIC, flags)
                                         : NULL;
    cmsCloseProfile(from);
    cmsCloseProfile(to);
    return transform;
}

cmsHTRANSFORM io_make_srgb_transform(io_blob profile, int colours) {
    return link_profiles(open_profile(profile), sixteen_bits(colours), cmsCreate_sRGBProfile(),
                         TYPE_RGB_16, cmsFLAGS_BLACKPOINTCOMPENSATION);
}

/* ---- Tone curves --------------------------------------------------------------------------- */

/* It belongs to the profile. NULL if there is none. */
static const cmsToneCurve *read_curve(cmsHPROFILE profile, int channel) {
    static const cmsTagSignature tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    return cmsReadTag(profile, cmsGetColorSpace(profile) == cmsSigGrayData ? cmsSigGrayTRCTag
                                                                           : tags[channel]);
}

/* The luminance of each grey, from the profile's black at 0 to its white at 1. */
static cmsToneCurve *measure_greys(io_blob profile) {
    enum { GREYS = 256 };
    int colours = io_profile_suits(profile, 3) ? 3 : 1;
    cmsHTRANSFORM transform = link_profiles(open_profile(profile), sixteen_bits(colours),
                                            cmsCreateXYZProfile(), TYPE_XYZ_DBL, 0);
    if (!transform)
        return NULL;
    cmsCIEXYZ greys[GREYS];
    for (int i = 0; i < GREYS; i++) {
        uint16_t level = (uint16_t)(i * UINT16_MAX / (GREYS - 1));
        cmsDoTransform(transform, (uint16_t[]){level, level, level}, &greys[i], 1);
    }
    cmsDeleteTransform(transform);
    double black = greys[0].Y, range = greys[GREYS - 1].Y - black;
    uint16_t light[GREYS];
    for (int i = 0; i < GREYS; i++)
        light[i] = (uint16_t)lrint(fmin(fmax((greys[i].Y - black) / range, 0), 1) * UINT16_MAX);
    return range > 0 ? cmsBuildTabulatedToneCurve16(NULL, GREYS, light) : NULL;
}

static cmsToneCurve *copy_curve(io_blob bytes, int channel) {
    cmsHPROFILE profile = open_profile(bytes);
    cmsToneCurve *curve = profile ? cmsDupToneCurve(read_curve(profile, channel)) : NULL;
    cmsCloseProfile(profile);
    return curve;
}

cmsToneCurve *io_make_tone_curve(const io_colour_space *space, int channel) {
    /* This kind of curve has the parameters g, a, b, c, d: (a v + b)^g from v = d, and c v below.
     */
    enum { POWER_WITH_TOE = 4 };
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    static const double bt709[] = {1 / 0.45, 1 / 1.0992968, 0.0992968 / 1.0992968, 1 / 4.5,
                                   0.0812429};
    switch (space->transfer) {
    case IO_TRANSFER_LINEAR:
        return cmsBuildGamma(NULL, 1);
    case IO_TRANSFER_GAMMA:
        return cmsBuildGamma(NULL, space->gamma);
    case IO_TRANSFER_BT709:
        return cmsBuildParametricToneCurve(NULL, POWER_WITH_TOE, bt709);
    case IO_TRANSFER_CURVES:
        return copy_curve(space->profile, channel);
    case IO_TRANSFER_TABLES:
        return measure_greys(space->profile);
    default:
        return cmsBuildParametricToneCurve(NULL, POWER_WITH_TOE, srgb);
    }
}

/* ---- Reading a profile --------------------------------------------------------------------- */

/* Whether the profile's curves lie within `levels` of 255 of the space's. */
static bool has_curve_of(cmsHPROFILE profile, const io_colour_space *space, float levels) {
    enum { PROBES = 51 };
    cmsToneCurve *named = io_make_tone_curve(space, 0);
    float margin = levels / 255, table_step = 1.0F / UINT16_MAX;
    bool same = named;
    for (int channel = 0; same && channel < 3; channel++) {
        const cmsToneCurve *own = read_curve(profile, channel);
        for (int i = 0; same && i <= PROBES; i++) {
            float value = (float)i / PROBES, light = cmsEvalToneCurveFloat(own, value);
            same = light >= cmsEvalToneCurveFloat(named, value - margin) - table_step &&
                   light <= cmsEvalToneCurveFloat(named, value + margin) + table_step;
        }
    }
    cmsFreeToneCurve(named);
    return same;
}

/* Makers approximate sRGB's curve with tables as short as 26 entries, so it gets more room. */
static void name_curves(cmsHPROFILE profile, io_colour_space *space) {
    space->transfer = IO_TRANSFER_SRGB;
    if (has_curve_of(profile, space, 1))
        return;
    io_space_set_gamma(space, -log2(cmsEvalToneCurveFloat(read_curve(profile, 1), 0.5F)));
    if (!has_curve_of(profile, space, 0.05F))
        space->transfer = IO_TRANSFER_CURVES;
}

static io_xy seen_under_d65(const cmsCIEXYZ *under_d50) {
    cmsCIEXYZ adapted;
    cmsAdaptToIlluminant(&adapted, cmsD50_XYZ(), &d65, under_d50);
    cmsCIExyY point;
    cmsXYZ2xyY(&point, &adapted);
    return (io_xy){point.x, point.y};
}

/* A profile's colorants are adapted to D50, whatever the white of its space. Adapted to D65 they
 * mean the same colours, and are the familiar numbers for most spaces. */
static bool read_primaries(cmsHPROFILE profile, io_colour_space *space) {
    const cmsCIEXYZ *red = cmsReadTag(profile, cmsSigRedColorantTag),
                    *green = cmsReadTag(profile, cmsSigGreenColorantTag),
                    *blue = cmsReadTag(profile, cmsSigBlueColorantTag);
    if (!red || !green || !blue)
        return false;
    cmsCIEXYZ white = {red->X + green->X + blue->X, red->Y + green->Y + blue->Y,
                       red->Z + green->Z + blue->Z};
    io_space_set_primaries(space, (io_primaries){seen_under_d65(red), seen_under_d65(green),
                                                 seen_under_d65(blue), seen_under_d65(&white)});
    return true;
}

/* An HDR profile names its space in a cicp tag. Its curves or tables only stand in for that. */
static bool read_hdr_tag(cmsHPROFILE profile, io_colour_space *space) {
    enum { CICP = 0x63696370, PRIMARIES = 8, TRANSFER = 9 };
    /* As bytes, since lcms2 2.14 fails to parse it. */
    uint8_t tag[12] = {0};
    cmsReadRawTag(profile, (cmsTagSignature)CICP, tag, sizeof tag);
    io_colour_space named =
        io_space_from_code_points((io_code_points){tag[PRIMARIES], tag[TRANSFER]});
    if (io_space_is_hdr(&named))
        *space = named;
    return io_space_is_hdr(&named);
}

static bool read_space(cmsHPROFILE profile, io_blob bytes, io_colour_space *space) {
    if (read_hdr_tag(profile, space))
        return true;
    bool grey = cmsGetColorSpace(profile) == cmsSigGrayData;
    if (cmsGetPCS(profile) == cmsSigXYZData && read_curve(profile, 0) && read_curve(profile, 1) &&
        read_curve(profile, 2) && (grey || read_primaries(profile, space))) {
        name_curves(profile, space);
        return true;
    }
    space->transfer = IO_TRANSFER_TABLES;
    cmsToneCurve *greys = measure_greys(bytes);
    bool usable = greys;
    cmsFreeToneCurve(greys);
    return usable;
}

io_colour_space io_space_from_profile(io_blob bytes) {
    cmsHPROFILE profile =
        io_profile_suits(bytes, 1) || io_profile_suits(bytes, 3) ? open_profile(bytes) : NULL;
    io_colour_space space = {0};
    bool usable = profile && read_space(profile, bytes, &space);
    cmsCloseProfile(profile);
    space.profile = bytes;
    return usable ? space : (io_colour_space){0};
}

/* ---- Making a profile ---------------------------------------------------------------------- */

cmsHPROFILE io_profile_of_curves(io_primaries p, cmsToneCurve *curves[3], int colours) {
    cmsCIExyY white = {p.white.x, p.white.y, 1};
    cmsCIExyYTRIPLE primaries = {
        {p.red.x, p.red.y, 1}, {p.green.x, p.green.y, 1}, {p.blue.x, p.blue.y, 1}};
    cmsHPROFILE profile = NULL;
    if (curves[0] && curves[1] && curves[2])
        profile = colours == 1 ? cmsCreateGrayProfile(cmsD50_xyY(), curves[1])
                               : cmsCreateRGBProfile(&white, &primaries, curves);
    cmsFreeToneCurveTriple(curves);
    return profile;
}

cmsHPROFILE io_create_profile(const io_colour_space *space, int colours) {
    cmsToneCurve *curves[3];
    for (int channel = 0; channel < 3; channel++)
        curves[channel] = io_make_tone_curve(space, channel);
    return io_profile_of_curves(io_space_primaries(space), curves, colours);
}

bool io_save_profile(cmsHPROFILE profile, io_blob *bytes, sfu_error *error) {
    /* The start of the year 2000 replaces the present time, so that runs give the same bytes. */
    static const uint8_t date[12] = {2000 >> 8, 2000 & 255, 0, 1, 0, 1};
    cmsUInt32Number size = 0;
    bytes->size = 0;
    bool ok = profile && cmsSaveProfileToMem(profile, NULL, &size) &&
              io_blob_append(bytes, NULL, size, error) &&
              cmsSaveProfileToMem(profile, bytes->data, &size);
    cmsCloseProfile(profile);
    if (ok)
        memcpy(bytes->data + DATE_OFFSET, date, sizeof date);
    return ok || io_no_memory(error);
}

/* ---- Matrices ------------------------------------------------------------------------------ */

bool io_make_matrix(io_primaries from, io_primaries to, double matrix[3][3], sfu_error *error) {
    /* The white point of XYZ only sets the scale of its channels. The scene's white is taken to be
     * D65, so that the colours come out as they were measured. */
    cmsCIEXYZ white = {1, 1, 1};
    if (io_same_primaries(from, io_xyz_primaries)) {
        white = d65;
        from.white = seen_under_d65(cmsD50_XYZ());
    }
    io_colour_space source = {.transfer = IO_TRANSFER_LINEAR, .primaries = from};
    io_colour_space target = {.transfer = IO_TRANSFER_LINEAR, .primaries = to};
    cmsHTRANSFORM transform = link_profiles(io_create_profile(&source, 3), TYPE_RGB_DBL,
                                            io_create_profile(&target, 3), TYPE_RGB_DBL, 0);
    if (!transform)
        return io_fail(error, "its primaries cannot be converted");
    const double scales[3] = {white.X, white.Y, white.Z};
    for (int column = 0; column < 3; column++) {
        double primary[3] = {0}, converted[3];
        primary[column] = 1;
        cmsDoTransform(transform, primary, converted, 1);
        for (int row = 0; row < 3; row++)
            matrix[row][column] = converted[row] / scales[column];
    }
    cmsDeleteTransform(transform);
    return true;
}
