#include <string.h>

#include "manual/pages.h"
#include "manual/text.h"

/* Whether every filter has this option, with the same help, values and default. */
static bool is_common(const sfu_param_info *option) {
    cli_text description = cli_option_description(option);
    for (size_t f = 0; sfu_filter_at(f); f++) {
        const sfu_param_info *other;
        size_t i = 0;
        while ((other = cli_step_option_at(sfu_filter_at(f), i)) &&
               strcmp(other->name, option->name) != 0)
            i++;
        if (!other || strcmp(cli_option_description(other).text, description.text) != 0)
            return false;
    }
    return true;
}

static void write_cell(FILE *stream, const char *before, const char *text, const char *after) {
    fputs(before, stream);
    for (; *text; text++)
        fprintf(stream, "%s%c", *text == '|' ? "\\" : "", *text);
    fputs(after, stream);
}

static void write_table(FILE *stream, const sfu_filter_info *filter, bool common) {
    fputs("| Option | Meaning | Values | Default |\n| --- | --- | --- | --- |\n", stream);
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++) {
        if (is_common(option) != common)
            continue;
        write_cell(stream, "| `", cli_option_usage(option).text, "` ");
        write_cell(stream, "| ", option->help, " ");
        write_cell(stream, "| ", cli_option_values(option).text, " ");
        write_cell(stream, "| ", option->default_text ? option->default_text : "", " |\n");
    }
}

void cli_write_reference(FILE *stream) {
    fputs("### The whole run\n\n", stream);
    write_table(stream, NULL, false);
    fputs("\n### Every filter\n\n", stream);
    write_table(stream, sfu_filter_at(0), true);
    for (size_t i = 0; sfu_filter_at(i); i++) {
        fprintf(stream, "\n### %s\n\n", sfu_filter_at(i)->name);
        write_table(stream, sfu_filter_at(i), false);
    }
}

static const char *kind_name(const sfu_param_info *option) {
    switch (option->kind) {
    case SFU_PARAM_NUMBER:
        return option->whole ? "integer" : "number";
    case SFU_PARAM_PAIR:
        return option->whole ? "integer-pair" : "pair";
    case SFU_PARAM_FLAG:
        return "flag";
    case SFU_PARAM_RECT:
    case SFU_PARAM_RECTS:
        return "rectangle";
    case SFU_PARAM_WEIGHTS:
        return "weights";
    default:
        return "text";
    }
}

static void record_options(FILE *stream, const sfu_filter_info *filter) {
    const char *scope = filter ? filter->name : "run";
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++) {
        fprintf(stream, "%s --%s %s", scope, option->name, kind_name(option));
        if (option->short_name)
            fprintf(stream, " -%c", option->short_name);
        if (option->kind == SFU_PARAM_NUMBER || option->kind == SFU_PARAM_PAIR)
            fprintf(stream, " range=%g..%g", option->minimum, option->maximum);
        /* A default in words may be reworded. */
        if (option->default_text && !strchr(option->default_text, ' '))
            fprintf(stream, " default=%s", option->default_text);
        for (size_t w = 0; cli_option_word_at(option, w); w++)
            fprintf(stream, " %s", cli_option_word_at(option, w));
        fputc('\n', stream);
    }
}

void cli_write_record(FILE *stream) {
    record_options(stream, NULL);
    for (size_t i = 0; sfu_filter_at(i); i++)
        record_options(stream, sfu_filter_at(i));
}
