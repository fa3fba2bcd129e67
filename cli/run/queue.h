/* Hands strips from one thread to another, through a few buffers that are used again. */
#ifndef CLI_RUN_QUEUE_H
#define CLI_RUN_QUEUE_H

#include <pthread.h>

#include "media/frame.h"

#define CLI_QUEUE_SLOTS 3

/* Rows of packed pixels, or a whole frame of planes. */
typedef struct cli_strip {
    sfu_image rows;
    int y, frame_height;
    cli_buffer memory;
    cli_frame planes;
} cli_strip;

typedef struct cli_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cli_strip slots[CLI_QUEUE_SLOTS];
    unsigned long long sent, taken;
    bool ended, broken;
} cli_queue;

void cli_queue_init(cli_queue *queue);
void cli_queue_destroy(cli_queue *queue);

/* The sender waits for a free strip, fills it and sends it. It gets NULL if the queue is broken or
 * memory has run out. The strip has `height` rows, from `y` on, of a frame of `shape`. */
cli_strip *cli_queue_claim(cli_queue *queue, const sfu_image *shape, int y, int height,
                           sfu_error *error);
/* The same for planes, which the sender makes room for. */
cli_frame *cli_queue_claim_planes(cli_queue *queue, sfu_error *error);
void cli_queue_send(cli_queue *queue);
void cli_queue_end(cli_queue *queue);

/* The taker waits for the next strip, uses it and releases it. It gets NULL after the last one, or
 * if the queue is broken. */
cli_strip *cli_queue_take(cli_queue *queue);
void cli_queue_release(cli_queue *queue);

/* Ends all waiting on both sides, now and later. */
void cli_queue_break(cli_queue *queue);

/* The shape of the frame that a strip is part of. */
sfu_image cli_strip_frame(const cli_strip *strip);

#endif
