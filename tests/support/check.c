#include "support/check.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_REPORTS = 60 };

_Thread_local sfu_error check_error;
static _Thread_local char context[1024];
static atomic_long passes, failures, skipped_cases;

/* A device may lack doubles. Once it has refused a call for that reason, the rest of the case, up
 * to the next check_context, is skipped. */
static _Thread_local bool is_skipping;

void check_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    is_skipping = false;
}

void check_count(void) {
    atomic_fetch_add_explicit(&passes, 1, memory_order_relaxed);
}

void check_failed(const char *file, int line, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!is_skipping && strstr(message, "has no double precision (fp64)")) {
        is_skipping = true;
        skipped_cases++;
    }
    if (is_skipping || failures++ >= MOST_REPORTS)
        return;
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
    printf("%ld checks held, %ld failed", (long)passes, (long)failures);
    if (skipped_cases > 0)
        printf(", %ld cases skipped for want of double precision", (long)skipped_cases);
    printf("\n");
    return failures > 0 || passes == 0;
}
