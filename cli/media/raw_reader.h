/* Reads headerless frames from a descriptor: those of --raw, and those that ffmpeg decodes. */
#ifndef CLI_MEDIA_RAW_READER_H
#define CLI_MEDIA_RAW_READER_H

#include "media/raw_layout.h"
#include "media/stream.h"

typedef struct cli_raw_reader {
    cli_source base;
    int descriptor;
    cli_raw_store store;
    sfu_image shape;
    long long frame; /* the current one, from 1 */
    int y;
    char first_byte; /* read ahead, to tell another frame from the end */
    bool has_first_byte;
} cli_raw_reader;

/* Fills in all of `base` but `close`. The caller then sets the descriptor. */
bool cli_raw_reader_init(cli_raw_reader *reader, const char *name, cli_raw_frames frames,
                         const cli_settings *settings, sfu_context *context, sfu_error *error);

bool cli_raw_reader_next(cli_source *base, sfu_image *shape, sfu_error *error);

/* Closes the descriptor too. */
void cli_raw_reader_free(cli_raw_reader *reader);

#endif
