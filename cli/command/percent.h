/* Values in per cent. A length or a place depends on the picture, so it is resolved for each one.
 * Until then, its field holds a placeholder. */
#ifndef CLI_COMMAND_PERCENT_H
#define CLI_COMMAND_PERCENT_H

#include <stdbool.h>

#include "command/status.h"

typedef enum cli_percent_kind {
    CLI_PERCENT_NONE,
    CLI_PERCENT_LENGTH,   /* of the picture's longer side */
    CLI_PERCENT_PLACE,    /* a point or a rectangle: of the width for x, and the height for y */
    CLI_PERCENT_FRACTION, /* 150% is 1.5 */
    CLI_PERCENT_PLAIN     /* the option counts in per cent anyway */
} cli_percent_kind;

cli_percent_kind cli_percent_kind_of(const sfu_param_info *option);

typedef struct cli_percent {
    const sfu_param_info *option; /* NULL unless the value depends on the picture */
    const char *text;
    double shares[4]; /* for each of the value's numbers: its per cent, or NaN if it is in pixels */
    bool is_odd;      /* it is a window's side, which has a centre only if it is odd */
} cli_percent;

/* One in a filter's parameters. */
typedef struct cli_step_percent {
    cli_percent value;
    uint32_t offset;
    int item; /* in the list of rectangles at that offset, or -1 if that is no list */
} cli_step_percent;

typedef struct cli_plain_value {
    char text[160];
} cli_plain_value;

/* Whether the text has a per cent sign, and the option takes one. */
bool cli_percent_is_in(const sfu_param_info *option, const char *text);

/* For such a text, gives another without per cent, which is to be parsed in its place. `filter` is
 * NULL for an option of the whole run. */
cli_status cli_percent_parse(const sfu_filter_info *filter, const sfu_param_info *option,
                             const char *text, cli_percent *percent, cli_plain_value *plain,
                             sfu_error *error);

/* Replaces the placeholders in the value's field by pixels. A length above 0% is at least one pixel
 * if it must be whole, and a rectangle grows to whole pixels. */
cli_status cli_percent_resolve(const cli_percent *percent, sfu_size picture, void *field,
                               sfu_error *error);

/* The field of `params` that holds the value. */
void *cli_step_percent_field(const cli_step_percent *percent, void *params);

#endif
