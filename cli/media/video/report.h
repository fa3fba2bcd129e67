/* What the user is told about a clip's output. */
#ifndef CLI_MEDIA_VIDEO_REPORT_H
#define CLI_MEDIA_VIDEO_REPORT_H

#include <stdbool.h>

/* Phrases separated by commas, none of them twice. */
typedef struct cli_phrases {
    char text[320];
} cli_phrases;

/* Start it zeroed. */
typedef struct cli_report {
    cli_phrases changed;  /* whole statements, such as "the pixel format became yuv444p" */
    cli_phrases lost;     /* parts of the input, such as "the timecode" */
    cli_phrases withheld; /* parts that are left out on purpose, by a run that hides something */
    char notice[1100];
} cli_report;

__attribute__((format(printf, 2, 3))) void cli_phrases_add(cli_phrases *phrases, const char *format,
                                                           ...);

/* All of it in one line about the output `name`, or NULL if there is nothing to tell. */
const char *cli_report_notice(cli_report *report, const char *name);

#endif
