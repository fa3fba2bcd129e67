/* The filters of a command, joined so that each fills the window of the next. */
#ifndef CLI_RUN_CHAIN_H
#define CLI_RUN_CHAIN_H

#include "media/stream.h"
#include "run/queue.h"
#include "run/stage.h"

/* How far a file has come. Other threads read it. */
typedef struct cli_meter {
    _Atomic double frames;   /* filtered so far, with the fraction of the current one */
    _Atomic double expected; /* in all, or 0 if that is unknown */
} cli_meter;

typedef struct cli_chain {
    const cli_recipe *recipe;
    const cli_source *source;
    cli_meter *meter;
    cli_stage *stages;
    int running;             /* the stage that is making a strip */
    long long frame;         /* the current one, from 0 */
    double seconds;          /* spent filtering */
    char volume_plans[1024]; /* a volume has no stages, and leaves a line here for each step */
} cli_chain;

/* Free the chain whatever the result. Messages name the source. */
bool cli_chain_init(cli_chain *chain, const cli_recipe *recipe, const cli_source *source,
                    cli_meter *meter, sfu_error *error);

/* Takes the source's next strip, and sends whatever that completes to `results`. */
bool cli_chain_push(cli_chain *chain, const cli_strip *strip, cli_queue *results, sfu_error *error);

void cli_chain_free(cli_chain *chain);

#endif
