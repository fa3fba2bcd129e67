/* What each fuzz_NAME.c defines. libFuzzer calls it, or replay.c does. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void check_one_line(const char *message) {
    CHECK_THAT(*message && !strchr(message, '\n'), "the message is not one line: \"%s\"", message);
}

/* Ends an input. A fuzzer takes notice of crashes only. */
static inline int fuzz_verdict(void) {
    if (check_failures() > 0)
        abort();
    return 0;
}

#endif
