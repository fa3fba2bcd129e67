/* A video source, as the encoder sees it. */
#ifndef CLI_MEDIA_DECODER_H
#define CLI_MEDIA_DECODER_H

#include <stdio.h>

#include "media/child.h"
#include "media/clip.h"
#include "media/raw_reader.h"

typedef struct cli_decoder {
    cli_raw_reader reader;
    int file;
    cli_clip clip;
    cli_child child;
    FILE *times; /* a line for each frame, written before the frame itself; or NULL */
    long long last_time;
} cli_decoder;

/* Adds the clip as an input of an ffmpeg that has -copyts, with its times counted from 0. */
void cli_decoder_add_input(const cli_decoder *decoder, cli_child *child);

/* The time of the next frame that has been read, in seconds: always later than the one before. This
 * may be called while another thread reads. */
double cli_decoder_next_time(cli_decoder *decoder);

#endif
