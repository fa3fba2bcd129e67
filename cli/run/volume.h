/* Filters a file's frames as the slices of a volume, holding only a few windows' depth of them. */
#ifndef CLI_RUN_VOLUME_H
#define CLI_RUN_VOLUME_H

#include "run/pipeline.h"

/* Refuses a command that a volume cannot take, or that gives a third number without one. */
cli_status cli_volume_check(const cli_command *command, sfu_error *error);

/* As cli_pipeline_run, for the chain's one step. */
bool cli_volume_run(cli_chain *chain, cli_sink *sink, cli_times *times, sfu_error *error);

#endif
