/* Reads, filters and writes one file, each on a thread of its own. */
#ifndef CLI_RUN_PIPELINE_H
#define CLI_RUN_PIPELINE_H

#include "run/chain.h"
#include "run/moving_inputs.h"

/* The seconds of work on either side of the chain, without waiting for it. */
typedef struct cli_times {
    double reading, writing;
} cli_times;

/* Advances `moving`, whose recipe the chain has, with each frame; it may be NULL. Adds to `times`,
 * and commits the sink if all went well. */
bool cli_pipeline_run(cli_source *source, cli_moving_inputs *moving, cli_chain *chain,
                      cli_sink *sink, cli_times *times, sfu_error *error);

#endif
