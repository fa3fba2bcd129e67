#include "command/percent.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rectangle may reach beyond the picture, but this far is a mistake. */
static const double largest_place = 1000;

cli_percent_kind cli_percent_kind_of(const sfu_param_info *option) {
    static const struct {
        const char *name;
        cli_percent_kind kind;
    } kinds[] = {
        {"radius", CLI_PERCENT_LENGTH},        {"sigma", CLI_PERCENT_LENGTH},
        {"size", CLI_PERCENT_LENGTH},          {"feather", CLI_PERCENT_LENGTH},
        {"uniformity", CLI_PERCENT_LENGTH},    {"region", CLI_PERCENT_PLACE},
        {"ellipse", CLI_PERCENT_PLACE},        {"focus-at", CLI_PERCENT_PLACE},
        {"try-at", CLI_PERCENT_PLACE},         {"amount", CLI_PERCENT_FRACTION},
        {"sigma-range", CLI_PERCENT_FRACTION}, {"focus", CLI_PERCENT_FRACTION},
        {"focus-range", CLI_PERCENT_FRACTION}, {"highlight-threshold", CLI_PERCENT_FRACTION},
        {"percentile", CLI_PERCENT_PLAIN},     {"quality", CLI_PERCENT_PLAIN}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(option->name, kinds[i].name) == 0)
            return kinds[i].kind;
    return CLI_PERCENT_NONE;
}

static bool is_rect(const sfu_param_info *option) {
    return option->kind == SFU_PARAM_RECT || option->kind == SFU_PARAM_RECTS;
}

/* ---- Parsing ------------------------------------------------------------------------------- */

bool cli_percent_is_in(const sfu_param_info *option, const char *text) {
    return strchr(text, '%') && cli_percent_kind_of(option) != CLI_PERCENT_NONE;
}

/* Reads a finite number and its per cent sign, which together fill `length` characters. */
static bool read_share(const char *text, size_t length, double *share) {
    char *end;
    *share = strtod(text, &end);
    const char *sign = end + strspn(end, " ");
    return end > text && isfinite(*share) && *sign == '%' &&
           sign + 1 + strspn(sign + 1, " ") == text + length;
}

static bool suits(const sfu_param_info *option, int index, double share) {
    switch (cli_percent_kind_of(option)) {
    case CLI_PERCENT_LENGTH:
        return share > 0 || (share == 0 && option->minimum == 0);
    case CLI_PERCENT_PLACE:
        return is_rect(option) ? fabs(share) <= largest_place && (index < 2 || share > 0)
                               : share >= 0 && share <= 100;
    default:
        return true;
    }
}

cli_status cli_percent_parse(const sfu_filter_info *filter, const sfu_param_info *option,
                             const char *text, cli_percent *percent, cli_plain_value *plain,
                             sfu_error *error) {
    cli_percent_kind kind = cli_percent_kind_of(option);
    bool depends = kind == CLI_PERCENT_LENGTH || kind == CLI_PERCENT_PLACE;
    int most = is_rect(option) ? 4 : option->kind == SFU_PARAM_PAIR ? 2 : 1;
    bool is_odd =
        filter && strcmp(option->name, "size") == 0 && strcmp(filter->name, "pixelate") != 0;
    *percent = (cli_percent){depends ? option : NULL, text, {NAN, NAN, NAN, NAN}, is_odd};
    const char *part = text;
    for (size_t index = 0, used = 0;; index++) {
        size_t length = strcspn(part, ",xX"), room = sizeof plain->text - used;
        const char *comma = part[length] ? "," : "";
        double share = NAN;
        if (memchr(part, '%', length)) {
            if (index >= (size_t)most || !read_share(part, length, &share))
                break;
            if (!suits(option, (int)index, share))
                return cli_usage(error, "--%s: %.60s is out of range", option->name, text);
            percent->shares[index] = share;
        }
        double number = depends ? 1 : kind == CLI_PERCENT_FRACTION ? share / 100 : share;
        used +=
            (size_t)(isnan(share)
                         ? snprintf(plain->text + used, room, "%.*s%s", (int)length, part, comma)
                         : snprintf(plain->text + used, room, "%.15g%s", number, comma));
        if (used >= sizeof plain->text)
            break;
        if (!*comma) {
            if (index == 0 && most == 2)
                percent->shares[1] = share;
            return CLI_DONE;
        }
        part += length + 1;
    }
    return cli_usage(error, "--%s: '%.60s' is not %s%s such as 1.5%%", option->name, text,
                     most > 1 ? option->value_name : "a number or a percentage",
                     most > 1 ? " in pixels, or in percentages" : "");
}

/* ---- Resolving ----------------------------------------------------------------------------- */

/* Rounded to a millionth, so that a share that is a whole pixel in decimal is one in binary too. */
static double pixels_of(double share, int side) {
    return round(share * side * 1e4) / 1e6;
}

static cli_status resolve_length(const cli_percent *percent, int index, sfu_size picture,
                                 double *length, sfu_error *error) {
    const sfu_param_info *option = percent->option;
    double share = percent->shares[index];
    if (isnan(share))
        return CLI_DONE;
    *length = pixels_of(share, picture.width > picture.height ? picture.width : picture.height);
    if (option->whole && share > 0)
        *length = percent->is_odd ? 2 * floor(*length / 2) + 1 : fmax(round(*length), 1);
    if (*length <= option->maximum)
        return CLI_DONE;
    return cli_usage(error, "--%s: %.60s of %dx%d is %.10g pixels, above the limit of %.10g",
                     option->name, percent->text, picture.width, picture.height, *length,
                     option->maximum);
}

static void resolve_span(double start_share, double length_share, int side, int32_t *start,
                         int32_t *length) {
    double first = isnan(start_share) ? *start : pixels_of(start_share, side);
    *start = (int32_t)floor(first);
    if (!isnan(length_share))
        *length = (int32_t)fmax(ceil(first + pixels_of(length_share, side) - 1e-6) - *start, 1);
}

static void resolve_coordinate(double share, int side, double *coordinate) {
    if (!isnan(share))
        *coordinate = fmin(floor(pixels_of(share, side)), side - 1);
}

cli_status cli_percent_resolve(const cli_percent *percent, sfu_size picture, void *field,
                               sfu_error *error) {
    const sfu_param_info *option = percent->option;
    const double *shares = percent->shares;
    if (is_rect(option)) {
        sfu_rect *rect = field;
        resolve_span(shares[0], shares[2], picture.width, &rect->x, &rect->width);
        resolve_span(shares[1], shares[3], picture.height, &rect->y, &rect->height);
        return CLI_DONE;
    }
    if (option->kind == SFU_PARAM_NUMBER)
        return resolve_length(percent, 0, picture, &((sfu_number *)field)->value, error);
    sfu_pair *pair = field;
    if (cli_percent_kind_of(option) == CLI_PERCENT_PLACE) {
        resolve_coordinate(shares[0], picture.width, &pair->x);
        resolve_coordinate(shares[1], picture.height, &pair->y);
        return CLI_DONE;
    }
    cli_status status = resolve_length(percent, 0, picture, &pair->x, error);
    return status != CLI_DONE ? status : resolve_length(percent, 1, picture, &pair->y, error);
}

void *cli_step_percent_field(const cli_step_percent *percent, void *params) {
    void *field = (char *)params + percent->offset;
    return percent->item < 0 ? field : (void *)&((sfu_rects *)field)->items[percent->item];
}
