/* TIFF 6.0's own colorimetry, which counts where a page has no ICC profile: the fields WhitePoint,
 * PrimaryChromaticities and TransferFunction. */
#include "imageio/codecs/tiff_file.h"
#include "imageio/colour/profile.h"

static void read_primaries(TIFF *tiff, io_colour_space *space) {
    const float *p, *white = (const float[]){0.3127F, 0.3290F};
    TIFFGetField(tiff, TIFFTAG_WHITEPOINT, &white);
    if (TIFFGetField(tiff, TIFFTAG_PRIMARYCHROMATICITIES, &p))
        io_space_set_primaries(
            space, (io_primaries){{p[0], p[1]}, {p[2], p[3]}, {p[4], p[5]}, {white[0], white[1]}});
}

/* The field has the light of every level. Of 16-bit ones, 256 evenly spaced levels are taken. */
static cmsToneCurve *make_curve(const uint16_t *table, int bits) {
    enum { ENTRIES = 256 };
    uint16_t light[ENTRIES];
    for (int i = 0; i < ENTRIES; i++)
        light[i] = table[i * ((1 << bits) - 1) / (ENTRIES - 1)];
    return cmsBuildTabulatedToneCurve16(NULL, ENTRIES, light);
}

bool io_tiff_read_colorimetry(TIFF *tiff, io_frame *frame, sfu_error *error) {
    uint32_t size;
    void *icc;
    if (frame->model != IO_MODEL_PICTURE || TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &icc))
        return true;
    io_colour_space space = {0};
    read_primaries(tiff, &space);
    uint16_t bits = 0, *tables[3] = {0};
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    if (!TIFFGetField(tiff, TIFFTAG_TRANSFERFUNCTION, &tables[0], &tables[1], &tables[2]) ||
        !tables[0] || (bits != 8 && bits != 16) || io_sample_is_float(frame->sample)) {
        frame->space = space;
        return true;
    }
    cmsToneCurve *curves[3];
    for (int c = 0; c < 3; c++)
        curves[c] = make_curve(tables[c] ? tables[c] : tables[0], bits);
    return io_save_profile(
        io_profile_of_curves(io_space_primaries(&space), curves, io_frame_colours(frame)),
        &frame->metadata.icc, error);
}
