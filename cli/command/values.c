#include "command/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/nearest.h"
#include "command/options.h"
#include "command/raw_formats.h"

/* Reads one number that fills `length` characters. It is copied, since strtod would take the "0x5"
 * of a size for hexadecimal. */
static bool read_number(const char *text, size_t length, double *number) {
    char copy[128];
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length == 0 || length >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *end;
    *number = strtod(copy, &end);
    return *end == '\0';
}

/* Reads up to `most` numbers, separated by commas or an x, from the first `length` characters.
 * Returns how many there were, or 0 if the text is anything else. */
static int read_numbers(const char *text, size_t length, double *numbers, int most) {
    const char *end = text + length;
    for (int count = 0; count < most; count++) {
        size_t part = strcspn(text, ",xX");
        if (part > (size_t)(end - text))
            part = (size_t)(end - text);
        if (!read_number(text, part, &numbers[count]))
            return 0;
        if (text + part == end)
            return count + 1;
        text += part + 1;
    }
    return 0;
}

static cli_status check_number(const sfu_param_info *option, const char *text, double number,
                               sfu_error *error) {
    /* A number without limits, as --nodata is, may be NaN or infinite too. */
    if (option->kind == SFU_PARAM_NUMBER && isinf(option->minimum) && isinf(option->maximum))
        return CLI_DONE;
    if (!isfinite(number))
        return cli_usage(error, "--%s: %s is not a finite number", option->name, text);
    if (number < option->minimum)
        return cli_usage(error, "--%s: %s is below the limit of %.10g", option->name, text,
                         option->minimum);
    if (number > option->maximum)
        return cli_usage(error, "--%s: %s is above the limit of %.10g", option->name, text,
                         option->maximum);
    if (option->whole && number != floor(number))
        return cli_usage(error, "--%s: %s is not a whole number", option->name, text);
    return CLI_DONE;
}

static cli_status parse_number(const sfu_param_info *option, const char *text, sfu_number *field,
                               sfu_error *error) {
    double number;
    if (read_numbers(text, strlen(text), &number, 1) != 1)
        return cli_usage(error, "--%s: '%s' is not a number", option->name, text);
    *field = (sfu_number)SFU_SET(number);
    return check_number(option, text, number, error);
}

static cli_status parse_pair(const sfu_param_info *option, const char *text, sfu_pair *field,
                             sfu_error *error) {
    /* One number stands for both of a size, but is not a position. */
    bool is_position = strcmp(option->value_name, "X,Y") == 0;
    double numbers[2];
    int count = read_numbers(text, strlen(text), numbers, 2);
    if (count < (is_position ? 2 : 1))
        return cli_usage(error, "--%s: '%s' is not %s", option->name, text,
                         is_position ? "a position X,Y" : "one number, or two such as 5x3 or 5,3");
    *field = (sfu_pair)SFU_SET_XY(numbers[0], numbers[count - 1]);
    cli_status status = check_number(option, text, field->x, error);
    return status != CLI_DONE ? status : check_number(option, text, field->y, error);
}

bool cli_value_is_pair(const char *text) {
    double numbers[2];
    return read_numbers(text, strlen(text), numbers, 2) == 2;
}

cli_status cli_value_parse_sides(const sfu_param_info *option, const char *text, sfu_pair *field,
                                 sfu_number *along_z, sfu_error *error) {
    double numbers[3];
    *along_z = (sfu_number){0};
    if (read_numbers(text, strlen(text), numbers, 3) != 3)
        return parse_pair(option, text, field, error);
    *field = (sfu_pair)SFU_SET_XY(numbers[0], numbers[1]);
    *along_z = (sfu_number)SFU_SET(numbers[2]);
    cli_status status = CLI_DONE;
    for (int i = 0; i < 3 && status == CLI_DONE; i++)
        status = check_number(option, text, numbers[i], error);
    return status;
}

static bool is_whole_within(double number, double low, double high) {
    return number >= low && number <= high && number == floor(number);
}

static cli_status parse_rect(const sfu_param_info *option, const char *text, sfu_rect *field,
                             sfu_error *error) {
    double n[4];
    bool valid = read_numbers(text, strlen(text), n, 4) == 4;
    for (int i = 0; valid && i < 4; i++)
        valid = is_whole_within(n[i], i < 2 ? -SFU_MAX_SIDE : 1, SFU_MAX_SIDE);
    if (!valid)
        return cli_usage(error,
                         "--%s: '%s' is not X,Y,W,H in whole pixels, with W and H from 1 to %d",
                         option->name, text, SFU_MAX_SIDE);
    *field = (sfu_rect){(int32_t)n[0], (int32_t)n[1], (int32_t)n[2], (int32_t)n[3]};
    return CLI_DONE;
}

const char *cli_value_nearest(const sfu_param_info *option, const char *text) {
    cli_nearest nearest = {.typed = text, .length = strlen(text)};
    for (size_t i = 0; cli_option_word_at(option, i); i++)
        cli_nearest_offer(&nearest, cli_option_word_at(option, i));
    return cli_nearest_is_close(&nearest) ? nearest.name : NULL;
}

static cli_status refuse_word(const sfu_param_info *option, const char *text, sfu_error *error) {
    char words[320] = "";
    for (size_t i = 0; cli_option_word_at(option, i); i++) {
        size_t used = strlen(words);
        snprintf(words + used, sizeof words - used, "%s%s", i ? ", " : "",
                 cli_option_word_at(option, i));
    }
    if (strlen(words) == sizeof words - 1)
        strcpy(words, "--help lists them");
    const char *nearest = cli_value_nearest(option, text);
    if (!nearest)
        return cli_usage(error, "--%s: unknown value '%.60s' (%s)", option->name, text, words);
    return cli_usage(error, "--%s: unknown value '%.60s'; did you mean '%s'? (%s)", option->name,
                     text, nearest, words);
}

static cli_status parse_choice(const sfu_param_info *option, const char *text, int32_t *field,
                               sfu_error *error) {
    for (const sfu_choice *choice = option->choices; choice->name; choice++) {
        if (strcmp(choice->name, text) == 0) {
            *field = choice->value;
            return CLI_DONE;
        }
    }
    return refuse_word(option, text, error);
}

cli_status cli_value_parse_choices(const sfu_param_info *option, const char *text,
                                   int32_t *const fields[], int count, sfu_error *error) {
    for (int i = 0; i < count; i++)
        *fields[i] = 0;
    const char *rest = text;
    for (int i = 0; i < count; i++) {
        char word[64];
        size_t length = strcspn(rest, ",");
        snprintf(word, sizeof word, "%.*s", (int)length, rest);
        cli_status status = cli_value_parse(option, word, fields[i], error);
        if (status != CLI_DONE || rest[length] == '\0')
            return status;
        rest += length + 1;
    }
    return cli_usage(error, "--%s: '%.60s' has more than %d names", option->name, text, count);
}

static cli_status parse_raw_format(const char *option_name, const char *text,
                                   const cli_raw_format **field, sfu_error *error) {
    const sfu_param_info option = {.name = option_name, .kind = CLI_PARAM_RAW_FORMAT};
    *field = cli_raw_format_find(text);
    return *field ? CLI_DONE : refuse_word(&option, text, error);
}

static cli_status parse_raw_frames(const sfu_param_info *option, const char *text,
                                   cli_raw_frames *field, sfu_error *error) {
    const char *colon = strchr(text, ':');
    double sides[2];
    if (!colon || read_numbers(text, (size_t)(colon - text), sides, 2) != 2 ||
        !is_whole_within(sides[0], 1, SFU_MAX_SIDE) || !is_whole_within(sides[1], 1, SFU_MAX_SIDE))
        return cli_usage(error,
                         "--%s: '%s' is not WxH:FORMAT, such as 1920x1080:rgb24, with sides from 1 "
                         "to %d",
                         option->name, text, SFU_MAX_SIDE);
    field->size = (sfu_size){(int32_t)sides[0], (int32_t)sides[1]};
    return parse_raw_format(option->name, colon + 1, &field->format, error);
}

static cli_status parse_extension(const sfu_param_info *option, const char *text,
                                  const char **field, sfu_error *error) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    *field = text[0] == '.' ? text + 1 : text;
    if (**field == '\0' || (*field)[strspn(*field, allowed)] != '\0')
        return cli_usage(error, "--%s: '%s' is not an extension such as png", option->name, text);
    return CLI_DONE;
}

cli_status cli_value_parse(const sfu_param_info *option, const char *text, void *field,
                           sfu_error *error) {
    if (text[0] == '\0')
        return cli_usage(error, "--%s: the value is empty", option->name);
    switch (option->kind) {
    case SFU_PARAM_NUMBER:
        return parse_number(option, text, field, error);
    case SFU_PARAM_PAIR:
        return parse_pair(option, text, field, error);
    case SFU_PARAM_RECT:
    case SFU_PARAM_RECTS: /* the parser passes the place of one item */
        return parse_rect(option, text, field, error);
    case SFU_PARAM_CHOICE:
        return parse_choice(option, text, field, error);
    case SFU_PARAM_WEIGHTS:
        *(sfu_weights *)field = (sfu_weights){.name = text};
        return CLI_DONE;
    case CLI_PARAM_EXTENSION:
        return parse_extension(option, text, field, error);
    case CLI_PARAM_RAW_FRAMES:
        return parse_raw_frames(option, text, field, error);
    case CLI_PARAM_RAW_FORMAT:
        return parse_raw_format(option->name, text, field, error);
    default:
        *(const char **)field = text;
        return CLI_DONE;
    }
}
