#include "command/status.h"

#include <stdarg.h>
#include <stdio.h>

cli_status cli_usage(sfu_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return CLI_USAGE;
}

cli_status cli_out_of_memory(sfu_error *error) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return CLI_FAILED;
}
