/* Assertions. A failed one is reported and counted, and the test goes on; `main` ends with
 * `return check_summary();`. They may be used from any thread. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stdbool.h>

#include "base/system.h"
#include "sfumato.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status that CTest shows as skipped. */
#define EXIT_SKIPPED 77

/* Each yields whether it held. */
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_THAT(condition, ...)                                                                 \
    ((condition) ? check_passed() : (check_failed(__FILE__, __LINE__, __VA_ARGS__), false))

/* For library calls whose last argument is `&check_error`. */
extern _Thread_local sfu_error check_error;
#define CHECK_OK(call) CHECK_THAT((call) == SFU_OK, "%s: %s", #call, check_error.message)

/* The call must fail with this status, and a message of one line that holds `text`. */
#define CHECK_FAILS(call, status, text)                                                            \
    (check_error.message[0] = 0, check_refusal(__FILE__, __LINE__, call, status, text))
#define CHECK_REFUSED(call, text) CHECK_FAILS(call, SFU_ERROR_INVALID, text)

/* Words that this thread prints with each failure from now on. */
SFU_PRINTF(1, 2) void check_context(const char *format, ...);

long check_failures(void);

/* Prints the totals and gives the exit status. To have checked nothing is a failure. */
int check_summary(void);

void check_count(void);
SFU_PRINTF(3, 4) void check_failed(const char *file, int line, const char *format, ...);
bool check_refusal(const char *file, int line, sfu_status got, sfu_status wanted, const char *text);

static inline bool check_passed(void) {
    check_count();
    return true;
}

#endif
