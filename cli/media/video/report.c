#include "media/video/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool has_phrase(const char *text, const char *phrase) {
    size_t length = strlen(phrase);
    for (const char *found = text; (found = strstr(found, phrase)); found++)
        if (found[length] == ',' || found[length] == '\0')
            return true;
    return false;
}

void cli_phrases_add(cli_phrases *phrases, const char *format, ...) {
    static const char overflow[] = "and more";
    char phrase[100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase, sizeof phrase, format, arguments);
    va_end(arguments);
    if (has_phrase(phrases->text, phrase) || has_phrase(phrases->text, overflow))
        return;
    size_t used = strlen(phrases->text), room = sizeof phrases->text - used;
    bool fits = strlen(phrase) + sizeof overflow + 2 * strlen(", ") <= room;
    snprintf(phrases->text + used, room, "%s%s", used ? ", " : "", fits ? phrase : overflow);
}

const char *cli_report_notice(cli_report *report, const char *name) {
    const struct {
        const char *before, *phrases, *after;
    } parts[] = {{"", report->changed.text, ""},
                 {"left out: ", report->lost.text, ""},
                 {"left out, since the run hides something: ", report->withheld.text,
                  " (see --keep-metadata)"}};
    char *notice = report->notice;
    notice[0] = '\0';
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        size_t used = strlen(notice);
        if (parts[i].phrases[0])
            snprintf(notice + used, sizeof report->notice - used, "%s%s %s%s%s", used ? "" : name,
                     used ? ";" : ":", parts[i].before, parts[i].phrases, parts[i].after);
    }
    return notice[0] ? notice : NULL;
}
