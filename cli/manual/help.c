#include "manual/help.h"

#include <string.h>

#include "manual/text.h"

enum { LINE_WIDTH = 80, OPTION_WIDTH = 28, TOPIC_WIDTH = 13 };

/* Prints `label`, and beside it `text`, wrapped in a column that starts at `indent`. */
static void print_entry(FILE *stream, const char *label, int indent, const char *text) {
    int column = fprintf(stream, "  %s", label);
    if (column + 2 > indent)
        column = LINE_WIDTH;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column >= indent && column + 1 + length > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column +=
            fprintf(stream, "%*s%.*s", column < indent ? indent - column : 1, "", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', stream);
}

static void print_options(FILE *stream, const char *title, const sfu_filter_info *filter) {
    fprintf(stream, "\n%s:\n", title);
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++)
        print_entry(stream, cli_option_usage(option).text, OPTION_WIDTH,
                    cli_option_description(option).text);
}

static void print_examples(FILE *stream, const char *topic) {
    fputs("\nExamples:\n", stream);
    const cli_example *example;
    for (size_t i = 0; (example = cli_example_at(topic, i)); i++)
        fprintf(stream, "  # %s\n  sfumato %s\n", example->purpose, example->command);
}

static void print_overview(FILE *stream) {
    fputs("sfumato: blur, sharpen, convolve and paint pictures, arrays and video\n\n", stream);
    for (size_t i = 0; cli_synopsis_at(i); i++)
        fprintf(stream, "%6s sfumato %s\n", i ? "" : "Usage:", cli_synopsis_at(i));
    fputs("\nFilters and commands:\n", stream);
    for (size_t i = 0; cli_topic_at(i); i++)
        print_entry(stream, cli_topic_at(i), TOPIC_WIDTH, cli_topic_summary(cli_topic_at(i)));
    print_options(stream, "Options of the whole run", NULL);
    print_examples(stream, NULL);
    fputs("\n'sfumato FILTER --help' lists a filter's options. A file name of - is standard\n"
          "input or output.\n",
          stream);
}

void cli_help_print(FILE *stream, const char *topic) {
    if (!topic) {
        print_overview(stream);
        return;
    }
    bool takes_files = strcmp(topic, "devices") != 0;
    fprintf(stream, "sfumato %s: %s\n\nUsage: sfumato %s%s\n", topic, cli_topic_summary(topic),
            topic, takes_files ? " [OPTIONS] INPUT OUTPUT" : "");
    if (takes_files) {
        fprintf(stream, "       sfumato %s [OPTIONS] INPUT... --out-dir DIR\n", topic);
        print_options(stream, "Options", sfu_filter_find(topic));
    }
    print_examples(stream, topic);
    if (sfu_filter_find(topic))
        fputs("\nTo compare settings by eye, add --try OPTION=A,B,... and open the output.\n"
              "'sfumato --help' lists the options that every filter takes, such as --device.\n",
              stream);
}
