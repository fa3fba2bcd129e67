#include "imageio/sink.h"

#include <stdarg.h>
#include <string.h>

bool io_append(io_sink *sink, const void *data, size_t size, sfu_error *error) {
    sink->size += size;
    return io_write_at(sink->descriptor, sink->size - size, data, size, error);
}

void io_note(io_sink *sink, const char *format, ...) {
    char note[sizeof sink->notes];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    size_t used = strlen(sink->notes);
    if (strstr(sink->notes, note) || used + 2 + strlen(note) >= sizeof sink->notes)
        return;
    stpcpy(stpcpy(sink->notes + used, used ? "; " : ""), note);
}
