#include "run/pipeline.h"

#include <string.h>

/* A stream's frame up to this size, which is 4K in 16-bit RGB, passes as one strip. */
static const size_t largest_whole_frame_bytes = (size_t)56 << 20;

typedef struct pipeline {
    cli_source *source;
    cli_sink *sink;
    cli_queue decoded, filtered;
    cli_times *times;
    atomic_bool failed;
    sfu_error *error;
} pipeline;

/* The first failure is the cause, and the others follow from it. */
static void stop(pipeline *line, const sfu_error *error) {
    if (!atomic_exchange(&line->failed, true))
        *line->error = *error;
    atomic_store(&line->source->stopping, true);
    cli_queue_break(&line->decoded);
    cli_queue_break(&line->filtered);
}

static bool read_frame(pipeline *line, const sfu_image *shape, sfu_error *error) {
    bool whole = !line->source->picture &&
                 cli_row_bytes(shape) * (size_t)shape->height <= largest_whole_frame_bytes;
    int step = whole ? shape->height : cli_strip_rows(shape);
    for (int y = 0; y < shape->height; y += step) {
        int height = shape->height - y < step ? shape->height - y : step;
        cli_strip *strip = cli_queue_claim(&line->decoded, shape, y, height, error);
        if (!strip)
            return io_fail(error, "%s: %s", line->source->name, error->message);
        double start = cli_now();
        if (!line->source->read(line->source, &strip->rows, error))
            return false;
        line->times->reading += cli_now() - start;
        cli_queue_send(&line->decoded);
    }
    return true;
}

static bool read_frames(pipeline *line, sfu_error *error) {
    for (long long frame = 0; !line->sink->most_frames || frame < line->sink->most_frames;
         frame++) {
        sfu_image shape;
        double start = cli_now();
        if (!line->source->next_frame(line->source, &shape, error))
            return false;
        line->times->reading += cli_now() - start;
        if (shape.height == 0)
            break;
        if (!read_frame(line, &shape, error))
            return false;
    }
    return true;
}

static void *read_all(void *user) {
    pipeline *line = user;
    sfu_error error;
    if (read_frames(line, &error))
        cli_queue_end(&line->decoded);
    else
        stop(line, &error);
    return NULL;
}

static void *write_all(void *user) {
    pipeline *line = user;
    cli_sink *sink = line->sink;
    for (const cli_strip *strip; (strip = cli_queue_take(&line->filtered));) {
        sfu_error error;
        sfu_image shape = cli_strip_frame(strip);
        double start = cli_now();
        if ((strip->y == 0 && !sink->begin_frame(sink, &shape, &error)) ||
            !sink->write(sink, &strip->rows, &error))
            stop(line, &error);
        line->times->writing += cli_now() - start;
        cli_queue_release(&line->filtered);
    }
    return NULL;
}

static void filter_all(pipeline *line, cli_chain *chain) {
    for (const cli_strip *strip; (strip = cli_queue_take(&line->decoded));) {
        sfu_error error;
        if (!cli_chain_push(chain, strip, &line->filtered, &error))
            stop(line, &error);
        cli_queue_release(&line->decoded);
    }
    cli_queue_end(&line->filtered);
}

static bool start_thread(pipeline *line, pthread_t *thread, void *(*work)(void *)) {
    int problem = pthread_create(thread, NULL, work, line);
    if (problem) {
        sfu_error error;
        io_set_error(&error, "%s: cannot start a thread: %s", line->source->name,
                     strerror(problem));
        stop(line, &error);
    }
    return !problem;
}

bool cli_pipeline_run(cli_source *source, cli_chain *chain, cli_sink *sink, cli_times *times,
                      sfu_error *error) {
    pipeline line = {.source = source, .sink = sink, .times = times, .error = error};
    cli_queue_init(&line.decoded);
    cli_queue_init(&line.filtered);
    pthread_t reader, writer;
    if (start_thread(&line, &reader, read_all)) {
        if (start_thread(&line, &writer, write_all)) {
            filter_all(&line, chain);
            pthread_join(writer, NULL);
        }
        pthread_join(reader, NULL);
    }
    cli_queue_destroy(&line.decoded);
    cli_queue_destroy(&line.filtered);

    double start = cli_now();
    bool committed = !atomic_load(&line.failed) && sink->commit(sink, error);
    times->writing += cli_now() - start;
    return committed;
}
