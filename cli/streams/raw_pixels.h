/* Gives pixels the channels and the type of a raw format. */
#ifndef CLI_STREAMS_RAW_PIXELS_H
#define CLI_STREAMS_RAW_PIXELS_H

#include <sfumato.h>

/* Both are packed, with one to four channels: grey or RGB, and alpha if the count is even. Grey is
 * made from colour as luma, and missing alpha is opaque. Integers convert by full scale. Float
 * colour is linear light, which `gain` multiplies on its way to sRGB integers. Premultiplied
 * colour is divided out, unless the result is premultiplied too. */
void cli_raw_convert(const sfu_image *from, const sfu_image *to, double gain);

#endif
