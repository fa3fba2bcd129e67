#include "run/pipeline.h"

#include <string.h>

#include "media/frame_convert.h"
#include "run/frame_chain.h"

/* A stream's frame up to this size, which is 4K in 16-bit RGB, passes as one strip. */
static const size_t largest_whole_frame_bytes = (size_t)56 << 20;

typedef struct pipeline {
    cli_source *source;
    cli_sink *sink;
    cli_moving_inputs *moving;
    bool in_planes;     /* frames pass as planes, and not as rows */
    cli_frame unpacked; /* of a source that has planes, when they do not */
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

static bool send_as_rows(pipeline *line, const cli_frame *frame, sfu_error *error) {
    sfu_image shape = cli_frame_packed_shape(frame);
    cli_strip *strip = cli_queue_claim(&line->decoded, &shape, 0, shape.height, error);
    if (!strip)
        return false;
    double start = cli_now();
    cli_frame rows = cli_frame_of_image(&strip->rows);
    bool converted = cli_frame_convert(frame, &rows, (cli_conversion){.interpolates = true}, error);
    line->times->reading += cli_now() - start;
    return converted;
}

static bool read_planes(pipeline *line, sfu_error *error) {
    for (;; cli_queue_send(&line->decoded)) {
        cli_frame *frame =
            line->in_planes ? cli_queue_claim_planes(&line->decoded, error) : &line->unpacked;
        double start = cli_now();
        if (!frame || !line->source->read_frame(line->source, frame, error))
            return false;
        line->times->reading += cli_now() - start;
        if (frame->size.height == 0)
            return true;
        if (!line->in_planes && !send_as_rows(line, frame, error))
            return io_fail(error, "%s: %s", line->source->name, error->message);
    }
}

static void *read_all(void *user) {
    pipeline *line = user;
    sfu_error error;
    if ((line->source->read_frame ? read_planes : read_frames)(line, &error))
        cli_queue_end(&line->decoded);
    else
        stop(line, &error);
    return NULL;
}

static bool write_strip(const pipeline *line, const cli_strip *strip, sfu_error *error) {
    cli_sink *sink = line->sink;
    if (line->in_planes)
        return sink->write_frame(sink, &strip->planes, error);
    sfu_image shape = cli_strip_frame(strip);
    return (strip->y > 0 || sink->begin_frame(sink, &shape, error)) &&
           sink->write(sink, &strip->rows, error);
}

static void *write_all(void *user) {
    pipeline *line = user;
    for (const cli_strip *strip; (strip = cli_queue_take(&line->filtered));) {
        sfu_error error;
        double start = cli_now();
        if (!write_strip(line, strip, &error))
            stop(line, &error);
        line->times->writing += cli_now() - start;
        cli_queue_release(&line->filtered);
    }
    return NULL;
}

/* The frame is filtered in place, and changes places with a free one of the next queue. */
static bool filter_planes(pipeline *line, cli_frame_chain *chain, cli_frame *frame,
                          sfu_error *error) {
    cli_frame *sent = cli_frame_chain_run(chain, frame, error)
                          ? cli_queue_claim_planes(&line->filtered, error)
                          : NULL;
    if (!sent)
        return false;
    cli_frame spare = *sent;
    *sent = *frame;
    *frame = spare;
    cli_queue_send(&line->filtered);
    return true;
}

/* Makes the file's recipe ready for the frame that starts with this strip. */
static bool begin_frame(const pipeline *line, const cli_strip *strip, sfu_error *error) {
    sfu_size size =
        line->in_planes ? strip->planes.size : (sfu_size){strip->rows.width, strip->frame_height};
    return !line->moving ||
           (cli_moving_inputs_advance(line->moving, error) &&
            cli_recipe_resolve(&line->moving->recipe, size, line->source->name, error));
}

static void filter_all(pipeline *line, cli_chain *chain) {
    cli_frame_chain frame_chain = {.chain = chain};
    for (cli_strip *strip; (strip = cli_queue_take(&line->decoded));) {
        sfu_error error;
        if ((strip->y == 0 && !begin_frame(line, strip, &error)) ||
            !(line->in_planes ? filter_planes(line, &frame_chain, &strip->planes, &error)
                              : cli_chain_push(chain, strip, &line->filtered, &error)))
            stop(line, &error);
        cli_queue_release(&line->decoded);
    }
    cli_queue_end(&line->filtered);
    cli_frame_chain_free(&frame_chain);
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

bool cli_pipeline_run(cli_source *source, cli_moving_inputs *moving, cli_chain *chain,
                      cli_sink *sink, cli_times *times, sfu_error *error) {
    pipeline line = {.source = source,
                     .sink = sink,
                     .moving = moving,
                     .in_planes = source->read_frame && sink->write_frame,
                     .times = times,
                     .error = error};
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
    cli_frame_free(&line.unpacked);

    double start = cli_now();
    bool committed = !atomic_load(&line.failed) && sink->commit(sink, error);
    times->writing += cli_now() - start;
    return committed;
}
