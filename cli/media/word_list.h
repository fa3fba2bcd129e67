/* A set of names as one string, with a space on both sides of each: " h264 hevc ". */
#ifndef CLI_MEDIA_WORD_LIST_H
#define CLI_MEDIA_WORD_LIST_H

#include <stdbool.h>
#include <string.h>

/* `list` may be NULL. */
static inline bool cli_list_has(const char *list, const char *name) {
    size_t length = strlen(name);
    if (!list || length == 0 || strchr(name, ' '))
        return false;
    for (const char *found = list; (found = strstr(found, name)); found++)
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

#endif
