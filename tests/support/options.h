/* The command line of the tests that run on any device. See `--help`. */
#ifndef TESTS_SUPPORT_OPTIONS_H
#define TESTS_SUPPORT_OPTIONS_H

#include <stdbool.h>

#include "sfumato.h"

typedef enum test_scale { SCALE_TINY, SCALE_SMALL, SCALE_FULL } test_scale;

typedef struct options {
    const char *program;
    const char *filters; /* names between commas, or NULL for all */
    test_scale scale;
    long seed;
    long cases;     /* of each filter; 0 leaves it to the scale */
    long only_case; /* or -1 */
    bool verbose;
    sfu_context_params context;
} options;

extern const char *const scale_names[];

/* Ends the program if the arguments are wrong. */
options options_parse(int count, char **arguments);

bool options_select(const options *given, const char *filter);

/* Ends the program with a failure if the device is missing. */
sfu_context *context_open(sfu_context_params params);

bool context_is_cpu(const sfu_context *context);

#endif
