#include "command/assign.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/options.h"
#include "command/values.h"

bool cli_is_for_hiding(const char *name) {
    static const char *const names[] = {"region", "ellipse", "mask", "pixelate"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* The place for one more item, or NULL if memory ran out. */
static sfu_rect *append_rect(sfu_rects *list) {
    sfu_rect *items = realloc((void *)list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return NULL;
    list->items = items;
    return &items[list->count++];
}

/* Records the per cent of the value in `field`, to be resolved for each picture. It drops the
 * record of an earlier value in that field. */
static cli_status note_percent(cli_step *step, const sfu_param_info *option, cli_percent percent,
                               const void *field, sfu_error *error) {
    cli_step_percent note = {percent, option->offset, -1};
    if (field != cli_step_field(step, option)) {
        const char *name = option->kind == SFU_PARAM_RECT ? CLI_MORE_REGIONS : option->name;
        const sfu_rects *list = cli_step_param(step, name);
        note.offset = (uint32_t)((const char *)list - (const char *)step->params);
        note.item = (int)list->count - 1;
    }
    for (int i = 0; i < step->percent_count; i++)
        if (step->percents[i].offset == note.offset && step->percents[i].item == note.item)
            step->percents[i] = step->percents[--step->percent_count];
    if (!percent.option)
        return CLI_DONE;
    cli_step_percent *notes =
        realloc(step->percents, ((size_t)step->percent_count + 1) * sizeof note);
    if (!notes)
        return cli_out_of_memory(error);
    step->percents = notes;
    notes[step->percent_count++] = note;
    return CLI_DONE;
}

/* Where the third number of a step's pair goes, or NULL if it can have none. */
static sfu_number *third_number(sfu_z_params *z, const char *name) {
    return strcmp(name, "sigma") == 0      ? &z->sigma
           : strcmp(name, "size") == 0     ? &z->size
           : strcmp(name, "anchor") == 0   ? &z->anchor
           : strcmp(name, "order") == 0    ? &z->order
           : strcmp(name, "truncate") == 0 ? &z->truncate
                                           : NULL;
}

static cli_status parse_value(cli_step *step, const sfu_param_info *option, const char *text,
                              void *field, sfu_error *error) {
    sfu_number *along_z = step ? third_number(&step->along_z, option->name) : NULL;
    if (along_z && option->kind == SFU_PARAM_PAIR) {
        if (along_z == &step->along_z.sigma || along_z == &step->along_z.size)
            step->has_flat_window = cli_value_is_pair(text);
        if (along_z == &step->along_z.order)
            step->has_flat_order = cli_value_is_pair(text);
        return cli_value_parse_sides(option, text, field, along_z, error);
    }
    if (step && strcmp(option->name, "border") == 0) {
        int32_t *const axes[] = {field, cli_step_param(step, CLI_BORDER_Y), &step->along_z.border};
        return cli_value_parse_choices(option, text, axes, sizeof axes / sizeof *axes, error);
    }
    return cli_value_parse(option, text, field, error);
}

/* Puts the text as it was typed into a message that quotes the one that was parsed in its place. */
static void quote_as_typed(const char *parsed, const char *typed, sfu_error *error) {
    sfu_error old = *error;
    const char *quote = strstr(old.message, parsed);
    if (quote)
        snprintf(error->message, sizeof error->message, "%.*s%s%s", (int)(quote - old.message),
                 old.message, typed, quote + strlen(parsed));
}

cli_status cli_assign(cli_settings *settings, cli_step *step, const sfu_param_info *option,
                      const char *text, sfu_error *error) {
    void *field = step ? cli_step_field(step, option) : (char *)settings + option->offset;
    settings->hides |= cli_is_for_hiding(option->name);
    if (step && field == &step->mask && step->mask)
        return cli_usage(error,
                         "--mask is given twice for %s; merge the masks, or repeat the "
                         "filter after a + with the second",
                         step->filter->name);
    if (option->kind == SFU_PARAM_RECTS)
        field = append_rect(field);
    else if (step && option->kind == SFU_PARAM_RECT && ((const sfu_rect *)field)->width > 0)
        field = append_rect(cli_step_param(step, CLI_MORE_REGIONS));
    if (!field)
        return cli_out_of_memory(error);

    cli_percent percent = {0};
    cli_plain_value plain;
    bool has_percent = cli_percent_is_in(option, text);
    if (has_percent && cli_percent_parse(step ? step->filter : NULL, option, text, &percent, &plain,
                                         error) != CLI_DONE)
        return CLI_USAGE;
    cli_status status = parse_value(step, option, has_percent ? plain.text : text, field, error);
    if (status != CLI_DONE && has_percent)
        quote_as_typed(plain.text, text, error);
    if (field == &settings->try_at)
        settings->try_at_percent = percent;
    if (status != CLI_DONE || !step || cli_percent_kind_of(option) == CLI_PERCENT_NONE)
        return status;
    return note_percent(step, option, percent, field, error);
}
