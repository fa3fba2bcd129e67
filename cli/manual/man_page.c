#include "manual/pages.h"
#include "manual/text.h"

static const char description[] =
    ".SH DESCRIPTION\n"
    ".B sfumato\n"
    "filters pictures, NumPy arrays and video on the CPU or a GPU.\n"
    "Pictures go through in strips, so they may be larger than memory.\n"
    "Filters joined by\n.B +\nrun one after the other, in one pass.\n"
    ".PP\n"
    "A filter's options follow its name.\n"
    "Options may stand before or after the file names, and\n.B \\-\\-\nends them.\n"
    "A file name of\n.B \\-\nis standard input or output.\n"
    ".PP\n"
    "An output is written completely or not at all, and may replace its input.\n"
    "Video needs FFmpeg's libraries.\n"
    ".SS Choosing a setting\n"
    ".B \\-\\-try radius=4,8,16\n"
    "writes a contact sheet in place of the output.\n"
    "For each value, the sheet shows the whole picture reduced and a crop at full size.\n"
    "Give the option twice to vary one setting down the rows and another across the columns.\n"
    "In a chain, put it after the filter whose option it varies.\n"
    "For a clip, the sheet shows one frame.\n"
    "The original comes first, unless the command may be hiding something:\n"
    "it is left out with a region, an ellipse, a mask or pixelate.\n"
    ".SS Sizes in per cent\n"
    "A radius, sigma, size or feather may be a percentage of each picture's longer side, as in\n"
    ".BR \"\\-r 1%\" .\n"
    "In a region or a position, X and W are percentages of the width, and Y and H of the height.\n"
    ".SS Folders\n"
    "With\n.BR \\-\\-out\\-dir ,\nan input may be a folder.\n"
    "Its subfolders are skipped, with a notice, unless you give\n.BR \\-\\-recursive .\n"
    "If an output would replace a file that lies among the inputs and is not its own input,\n"
    "the command is refused before anything is written.\n";

static const char ending[] = ".SH EXIT STATUS\n"
                             ".TP\n0\nDone.\n"
                             ".TP\n1\nA file or the device failed.\n"
                             ".TP\n2\nThe command line is wrong.\n"
                             ".SH ENVIRONMENT\n"
                             ".TP\n.B TMPDIR\n"
                             "Where a picture waits when it cannot be read from top to bottom.\n"
                             ".SH SEE ALSO\n"
                             ".BR ffmpeg (1),\n.BR vips (1)\n";

/* Writes text in which nothing is taken for markup, between two pieces of markup. */
static void write_text(FILE *stream, const char *before, const char *text, const char *after) {
    fprintf(stream, "%s\\&", before);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '\\' ? "\\e"
                                             : NULL;
        if (escape)
            fputs(escape, stream);
        else
            fputc(*text, stream);
    }
    fputs(after, stream);
}

static void write_options(FILE *stream, const sfu_filter_info *filter) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = cli_option_at(filter, i)); i++) {
        write_text(stream, ".TP\n\\fB", cli_option_usage(option).text, "\\fR\n");
        write_text(stream, "", cli_option_description(option).text, "\n");
    }
}

static void write_examples(FILE *stream, const char *topic) {
    const cli_example *example;
    for (size_t i = 0; (example = cli_example_at(topic, i)); i++) {
        write_text(stream, ".PP\n", example->purpose, ":\n");
        write_text(stream, ".RS\n.EX\nsfumato ", example->command, "\n.EE\n.RE\n");
    }
}

void cli_write_man_page(FILE *stream) {
    fprintf(stream, ".TH SFUMATO 1 \"\" \"sfumato %s\" \"User Commands\"\n.nh\n.ad l\n",
            sfu_version());
    fputs(".SH NAME\nsfumato \\- blur, sharpen, convolve and paint pictures, arrays and video\n"
          ".SH SYNOPSIS\n.nf\n",
          stream);
    for (size_t i = 0; cli_synopsis_at(i); i++)
        write_text(stream, "\\fBsfumato\\fR ", cli_synopsis_at(i), "\n");
    fprintf(stream, ".fi\n%s.SH FILTERS AND COMMANDS\n", description);
    const char *topic;
    for (size_t i = 0; (topic = cli_topic_at(i)); i++) {
        fprintf(stream, ".SS %s\n", topic);
        write_text(stream, "", cli_topic_summary(topic), "\n");
        if (sfu_filter_find(topic))
            write_options(stream, sfu_filter_find(topic));
        write_examples(stream, topic);
    }
    fputs(".SH OPTIONS OF THE WHOLE RUN\n", stream);
    write_options(stream, NULL);
    fputs(".SH EXAMPLES\n", stream);
    write_examples(stream, NULL);
    fputs(ending, stream);
}
