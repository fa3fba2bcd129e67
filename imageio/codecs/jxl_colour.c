/* JPEG XL numbers its curves as ITU-T H.273 does. Its primaries and white points have numbers of
 * their own, but libjxl always fills in the chromaticities too. */
#include "imageio/codecs/jxl.h"

enum { SRGB_PRIMARIES = 1, BT2020_PRIMARIES = 9, DISPLAY_P3_PRIMARIES = 12 };

static io_xy point_of(const double xy[2]) {
    return (io_xy){xy[0], xy[1]};
}

io_colour_space io_jxl_space(const JxlColorEncoding *encoding) {
    io_colour_space space =
        io_space_from_code_points((io_code_points){.transfer = (int)encoding->transfer_function});
    if (encoding->transfer_function == JXL_TRANSFER_FUNCTION_GAMMA)
        io_space_set_gamma(&space, 1 / encoding->gamma);
    if (space.transfer != IO_TRANSFER_UNSTATED && encoding->color_space == JXL_COLOR_SPACE_RGB)
        io_space_set_primaries(&space, (io_primaries){point_of(encoding->primaries_red_xy),
                                                      point_of(encoding->primaries_green_xy),
                                                      point_of(encoding->primaries_blue_xy),
                                                      point_of(encoding->white_point_xy)});
    return space;
}

bool io_jxl_can_state(const io_colour_space *space) {
    return space->transfer != IO_TRANSFER_CURVES && space->transfer != IO_TRANSFER_TABLES &&
           (space->transfer != IO_TRANSFER_GAMMA || space->gamma >= 1) && !space->narrow_range;
}

JxlColorEncoding io_jxl_encoding(const io_colour_space *space, bool grey) {
    io_primaries p = io_space_primaries(space);
    io_code_points codes;
    io_space_code_points(space, &codes);
    JxlPrimaries named = codes.primaries == SRGB_PRIMARIES         ? JXL_PRIMARIES_SRGB
                         : codes.primaries == BT2020_PRIMARIES     ? JXL_PRIMARIES_2100
                         : codes.primaries == DISPLAY_P3_PRIMARIES ? JXL_PRIMARIES_P3
                                                                   : JXL_PRIMARIES_CUSTOM;
    bool power = space->transfer == IO_TRANSFER_GAMMA;
    return (JxlColorEncoding){.color_space = grey ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
                              .white_point = named == JXL_PRIMARIES_CUSTOM ? JXL_WHITE_POINT_CUSTOM
                                                                           : JXL_WHITE_POINT_D65,
                              .white_point_xy = {p.white.x, p.white.y},
                              .primaries = named,
                              .primaries_red_xy = {p.red.x, p.red.y},
                              .primaries_green_xy = {p.green.x, p.green.y},
                              .primaries_blue_xy = {p.blue.x, p.blue.y},
                              .transfer_function = power ? JXL_TRANSFER_FUNCTION_GAMMA
                                                         : (JxlTransferFunction)codes.transfer,
                              .gamma = power ? 1 / space->gamma : 0,
                              .rendering_intent = JXL_RENDERING_INTENT_RELATIVE};
}
