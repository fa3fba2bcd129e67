/* Filters a file's frames as the slices of volumes, holding only a few windows' depth of them. */
#ifndef CLI_RUN_VOLUME_H
#define CLI_RUN_VOLUME_H

#include "run/pipeline.h"

/* Refuses a chain that filters along z, and has a step that a volume cannot take. */
cli_status cli_volume_check(const cli_recipe *recipe, sfu_error *error);

/* The frame that shows the middle of the first volume. */
int cli_volume_middle(const io_reader *reader);

/* As cli_pipeline_run. */
bool cli_volume_run(cli_chain *chain, cli_sink *sink, cli_times *times, sfu_error *error);

#endif
