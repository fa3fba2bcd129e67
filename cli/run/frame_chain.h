/* Runs a chain's stages over whole frames of planes. Each step changes the frame in place, and only
 * where its mask and regions cover it, so that all other samples stay as they are, bit for bit. */
#ifndef CLI_RUN_FRAME_CHAIN_H
#define CLI_RUN_FRAME_CHAIN_H

#include "run/chain.h"

typedef struct cli_frame_step cli_frame_step;

/* Start it zeroed, but for `chain`. */
typedef struct cli_frame_chain {
    cli_chain *chain;
    cli_frame_step *steps;
    cli_frame source, result; /* of a step that cannot take the frame's planes as they are */
} cli_frame_chain;

/* All frames have one layout and size. Messages name the source. */
bool cli_frame_chain_run(cli_frame_chain *frames, cli_frame *frame, sfu_error *error);

void cli_frame_chain_free(cli_frame_chain *frames);

#endif
