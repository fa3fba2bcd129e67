#include "run/queue.h"

#include <stdlib.h>

void cli_queue_init(cli_queue *queue) {
    *queue = (cli_queue){0};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

void cli_queue_destroy(cli_queue *queue) {
    for (int i = 0; i < CLI_QUEUE_SLOTS; i++) {
        free(queue->slots[i].memory.data);
        cli_frame_free(&queue->slots[i].planes);
    }
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}

static void announce_and_unlock(cli_queue *queue) {
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
}

static cli_strip *claim(cli_queue *queue, sfu_error *error) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->broken && queue->sent - queue->taken == CLI_QUEUE_SLOTS)
        pthread_cond_wait(&queue->changed, &queue->lock);
    cli_strip *strip = queue->broken ? NULL : &queue->slots[queue->sent % CLI_QUEUE_SLOTS];
    pthread_mutex_unlock(&queue->lock);
    if (!strip)
        io_set_error(error, "stopped");
    return strip;
}

cli_frame *cli_queue_claim_planes(cli_queue *queue, sfu_error *error) {
    cli_strip *strip = claim(queue, error);
    return strip ? &strip->planes : NULL;
}

cli_strip *cli_queue_claim(cli_queue *queue, const sfu_image *shape, int y, int height,
                           sfu_error *error) {
    cli_strip *strip = claim(queue, error);
    if (!strip)
        return NULL;
    strip->y = y;
    strip->frame_height = shape->height;
    return cli_rows_in(&strip->memory, shape, height, &strip->rows, error) ? strip : NULL;
}

void cli_queue_send(cli_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->sent++;
    announce_and_unlock(queue);
}

void cli_queue_end(cli_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->ended = true;
    announce_and_unlock(queue);
}

cli_strip *cli_queue_take(cli_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->broken && !queue->ended && queue->sent == queue->taken)
        pthread_cond_wait(&queue->changed, &queue->lock);
    bool has_strip = !queue->broken && queue->sent != queue->taken;
    cli_strip *strip = has_strip ? &queue->slots[queue->taken % CLI_QUEUE_SLOTS] : NULL;
    pthread_mutex_unlock(&queue->lock);
    return strip;
}

void cli_queue_release(cli_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->taken++;
    announce_and_unlock(queue);
}

void cli_queue_break(cli_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->broken = true;
    announce_and_unlock(queue);
}

sfu_image cli_strip_frame(const cli_strip *strip) {
    return cli_rows_at(NULL, &strip->rows, strip->frame_height);
}
