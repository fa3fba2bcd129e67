/* Finds the valid name that is nearest to a mistyped one. */
#ifndef CLI_COMMAND_NEAREST_H
#define CLI_COMMAND_NEAREST_H

#include <stdbool.h>
#include <stddef.h>

/* Start with the typed text, which need not end in a 0, and its length; then offer each name. */
typedef struct cli_nearest {
    const char *typed;
    size_t length;
    const char *name; /* the nearest so far; of equals, the first */
    int distance;     /* an edit counts 2, and a left-out ending 1 */
} cli_nearest;

void cli_nearest_offer(cli_nearest *nearest, const char *name);

/* Whether the typed text could be a slip for the nearest name, and not some other word. */
static inline bool cli_nearest_is_close(const cli_nearest *nearest) {
    /* An edit counts 2, and a missing ending 1. A short word may be one edit off, a long one two.
     */
    size_t length = nearest->length, most = length < 2 ? 1 : length < 5 ? 2 : length < 7 ? 3 : 5;
    return nearest->name && (size_t)nearest->distance <= most;
}

#endif
