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
