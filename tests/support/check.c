#include "support/check.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_REPORTS = 60 };

_Thread_local sfu_error check_error;
static _Thread_local char context[1024];
static atomic_long passes, failures;

void check_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void check_count(void) {
    atomic_fetch_add_explicit(&passes, 1, memory_order_relaxed);
}

void check_failed(const char *file, int line, const char *format, ...) {
    if (failures++ >= MOST_REPORTS)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *slash = strrchr(file, '/');
    fprintf(stderr, "FAILED %s:%d: %s%s%s\n", slash ? slash + 1 : file, line, message,
            *context ? "\n  in " : "", context);
}

bool check_refusal(const char *file, int line, sfu_status got, sfu_status wanted,
                   const char *text) {
    const char *message = check_error.message;
    if (got == wanted && *message && strstr(message, text) && !strchr(message, '\n'))
        return check_passed();
    check_failed(file, line, "wanted status %d and \"%s\", got %d and \"%s\"", wanted, text, got,
                 message);
    return false;
}

long check_failures(void) {
    return failures;
}

int check_summary(void) {
    printf("%ld checks held, %ld failed\n", (long)passes, (long)failures);
    return failures > 0 || passes == 0;
}
