#include "run/window.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"

static const char spool_name[] = "the temporary file for --border wrap (see TMPDIR)";

bool cli_window_begin(cli_window *window, const sfu_image *shape, bool spooled, sfu_error *error) {
    window->shape = *shape;
    window->arrived = window->first = 0;
    window->lent = NULL;
    window->spooled = spooled;
    if (!spooled)
        return true;
    if (!window->has_spool) {
        window->spool = io_scratch_file(error);
        window->has_spool = window->spool >= 0;
        return window->has_spool;
    }
    return lseek(window->spool, 0, SEEK_SET) == 0 || cli_fail_errno(error, spool_name);
}

void cli_window_free(cli_window *window) {
    free(window->memory.data);
    if (window->has_spool)
        close(window->spool);
}

bool cli_window_reserve(cli_window *window, int keep_from, int height, sfu_image *rows,
                        sfu_error *error) {
    size_t row_bytes = cli_row_bytes(&window->shape);
    if (window->spooled || keep_from > window->arrived)
        keep_from = window->arrived;
    if (keep_from > window->first) {
        memmove(window->memory.data,
                window->memory.data + (size_t)(keep_from - window->first) * row_bytes,
                (size_t)(window->arrived - keep_from) * row_bytes);
        window->first = keep_from;
    }
    size_t held = (size_t)(window->arrived - window->first) * row_bytes;
    size_t size = held + (size_t)height * row_bytes;
    /* Growing by half keeps the copies few, and pages that are never written cost nothing. */
    if (size > window->memory.size && !cli_buffer_reserve(&window->memory, size + held / 2, error))
        return false;
    *rows = cli_rows_at(window->memory.data + held, &window->shape, height);
    return true;
}

bool cli_window_add(cli_window *window, const sfu_image *rows, sfu_error *error) {
    window->arrived += rows->height;
    return !window->spooled ||
           io_write_fully(window->spool, rows->data, cli_row_bytes(rows) * (size_t)rows->height) ||
           cli_fail_errno(error, spool_name);
}

void cli_window_lend(cli_window *window, const sfu_image *frame) {
    window->lent = frame->data;
    window->arrived = frame->height;
    window->spooled = false;
}

static bool read_spool(cli_window *window, int y, const sfu_image *rows, sfu_error *error) {
    size_t row_bytes = cli_row_bytes(rows);
    int period = window->shape.height;
    for (int done = 0; done < rows->height;) {
        int from = ((y + done) % period + period) % period;
        int count = period - from < rows->height - done ? period - from : rows->height - done;
        size_t size = (size_t)count * row_bytes;
        if (lseek(window->spool, (off_t)from * (off_t)row_bytes, SEEK_SET) < 0 ||
            io_read_fully(window->spool, (char *)rows->data + (size_t)done * row_bytes, size,
                          NULL) != (ssize_t)size)
            return cli_fail_errno(error, spool_name);
        done += count;
    }
    return true;
}

bool cli_window_view(cli_window *window, int y, int height, sfu_image *rows, sfu_error *error) {
    if (window->spooled)
        return cli_rows_in(&window->memory, &window->shape, height, rows, error) &&
               read_spool(window, y, rows, error);
    const char *start = window->lent ? window->lent : window->memory.data;
    size_t offset = (size_t)(y - window->first) * cli_row_bytes(&window->shape);
    *rows = cli_rows_at((char *)start + offset, &window->shape, height);
    return true;
}
