/* The layouts of headerless frames, under ffmpeg's names. */
#ifndef CLI_COMMAND_RAW_FORMATS_H
#define CLI_COMMAND_RAW_FORMATS_H

#include "command/command.h"

/* Samples are little-endian. */
struct cli_raw_format {
    const char *name;
    sfu_type type;
    /* A letter for each stored sample of a pixel, or for each plane: r, g, b, a, y (grey) or 0
     * (padding). YUV formats have the capitals Y, U, V and A, and a space between their planes. */
    const char *samples;
    bool planar;
    struct {
        int bits;              /* 0 if the format is not YUV */
        sfu_point subsampling; /* the pixels that share a chroma sample */
        int shift;             /* the unused bits below a sample */
        bool full_range;
    } yuv;
};

/* NULL past the last. */
const cli_raw_format *cli_raw_format_at(size_t index);

/* NULL if there is no such format. */
const cli_raw_format *cli_raw_format_find(const char *name);

#endif
