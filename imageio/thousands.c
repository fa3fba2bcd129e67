#include "imageio/thousands.h"

#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \v"

/* The thousands separator of the text from `at` to `end`, if all of that is one number with such
 * separators; otherwise 0. `*could_be_decimal` is set for the likes of 1,234 and 1.234. */
static char separator_of(const char *at, const char *end, bool *could_be_decimal) {
    at += *at == '-' || *at == '+';
    size_t leading = strspn(at, DIGITS);
    char separator = at[leading];
    if (leading < 1 || leading > 3 || *at == '0' || !separator || !strchr(",.'" SPACES, separator))
        return 0;
    int groups = 0;
    for (at += leading; at < end && *at == separator && strspn(at + 1, DIGITS) == 3; at += 4)
        groups++;
    *could_be_decimal = groups == 1 && at == end && (separator == ',' || separator == '.');
    if (at < end && *at != separator && (*at == ',' || *at == '.'))
        at += 1 + strspn(at + 1, DIGITS);
    return groups > 0 && at == end ? separator : '\0';
}

/* What separates the cells of the first line: a tab, a semicolon or a comma, or else the line's
 * end. On a file's only line, semicolons may separate rows instead. */
static char cell_delimiter(const char *text, bool commas_are_decimal) {
    size_t length = strcspn(text, "\n");
    bool more_lines = strpbrk(text + length, DIGITS) != NULL;
    for (const char *delimiter = commas_are_decimal ? "\t;" : "\t;,"; *delimiter; delimiter++) {
        const char *digit = text + strcspn(text, DIGITS "\n");
        const char *found = memchr(digit, *delimiter, length - (size_t)(digit - text));
        if (found && found[strcspn(found, DIGITS "\n")] >= '0')
            return *delimiter != ';' || more_lines ? *delimiter : '\n';
    }
    return '\n';
}

static io_grouped_number trimmed(const char *start, size_t length) {
    while (length > 0 && strchr(SPACES, *start))
        start++, length--;
    while (length > 0 && strchr(SPACES, start[length - 1]))
        length--;
    return (io_grouped_number){start, length};
}

/* Without quotes, 12,050 is two cells, but no program writes the second of them as 050 unless it
 * pads all numbers to three digits. */
static io_grouped_number find_unquoted(const char *text) {
    io_grouped_number group = io_find_possible_group(text);
    while (group.start && (group.start[group.length - 3] != '0' || group.length == 7))
        group = io_find_possible_group(group.start + group.length - 3);
    return group;
}

io_grouped_number io_find_grouped_number(const char *text, bool commas_are_decimal) {
    char delimiter = cell_delimiter(text, commas_are_decimal);
    io_grouped_number doubtful = {0};
    bool has_fraction = false, has_whole = false;
    for (const char *at = text; *at; at += *at != '\0') {
        bool quoted = at[strspn(at, SPACES)] == '"';
        at += quoted ? strspn(at, SPACES) + 1 : 0;
        size_t length = strcspn(at, (char[]){'\n', quoted ? '"' : delimiter, '\0'});
        io_grouped_number cell = trimmed(at, length);
        at += length;
        bool could_be_decimal = false;
        char separator = separator_of(cell.start, cell.start + cell.length, &could_be_decimal);
        /* A line that is not cut into cells may list its numbers with spaces. */
        bool is_list = delimiter == '\n' && !quoted && separator == ' ';
        if (separator && !could_be_decimal && !is_list && !(delimiter == '\n' && separator == ','))
            return cell;
        /* Spreadsheets that write semicolons may mean thousands by either mark. */
        if (!doubtful.start && (delimiter == ';' ? separator != 0 : separator == ',' && quoted))
            doubtful = cell;
        bool has_mark = memchr(cell.start, ',', cell.length) ||
                        (delimiter == ';' && memchr(cell.start, '.', cell.length));
        has_fraction |= has_mark && !separator;
        has_whole |= !has_mark && cell.length > 0;
    }
    if (has_fraction || (delimiter == ';' && !has_whole))
        return (io_grouped_number){0};
    return doubtful.start || delimiter != ',' ? doubtful : find_unquoted(text);
}

io_grouped_number io_find_possible_group(const char *text) {
    for (const char *at = text; *(at += strcspn(at, DIGITS));) {
        size_t leading = strspn(at, DIGITS);
        bool whole = at == text || !strchr(".eE", at[-1]);
        if (whole && leading <= 3 && *at != '0' && at[leading] == ',' &&
            strspn(at + leading + 1, DIGITS) == 3)
            return (io_grouped_number){at, leading + 4};
        at += leading;
    }
    return (io_grouped_number){0};
}
