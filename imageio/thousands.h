/* Finds numbers with thousands separators, which would be misread as several numbers or as
 * fractions. The text is that of io_plain_text. */
#ifndef IO_THOUSANDS_H
#define IO_THOUSANDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct io_grouped_number {
    const char *start; /* NULL if there is none */
    size_t length;
} io_grouped_number;

/* The first cell that is one number in groups of three digits, such as "1,234.5", 1.234,5, 1 234 or
 * 1'234. Cells lie within quotes, or between tabs, semicolons or commas. */
io_grouped_number io_find_grouped_number(const char *text, bool commas_are_decimal);

/* The first comma that could be a thousands separator, with the digits around it. */
io_grouped_number io_find_possible_group(const char *text);

#endif
