#include "manual/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const cli_example examples[] = {
    {NULL, "Turn the lights of a night scene into hexagons",
     "bokeh -r 24 --blades 6 --highlights 8 night.jpg out.jpg"},
    {NULL, "Paint and sharpen a folder of photos",
     "kuwahara -r 8 + sharpen photos --out-dir painted --format jpg"},
    {NULL, "Filter a clip, and keep its sound", "kuwahara -r 5 clip.mp4 painted.mp4"},
    {NULL, "Compare three radii on a contact sheet",
     "kuwahara --try radius=4,8,16 photo.jpg sheet.png"},
    {NULL, "Blur each photo in a folder and its subfolders by 1% of its longer side",
     "gaussian -s 1% photos --recursive --out-dir soft"},
    {"box", "Average 21 by 21 pixels", "box -r 10 photo.jpg soft.jpg"},
    {"box", "Blur horizontally", "box --size 41x1 photo.jpg moving.jpg"},
    {"box", "Hide a number plate", "box -r 20 --passes 3 --region 40,60,120,30 photo.jpg out.jpg"},
    {"gaussian", "Blur", "gaussian -s 4 photo.jpg soft.jpg"},
    {"gaussian", "Blur only where a mask is white",
     "gaussian -s 12 --mask mask.png photo.jpg out.jpg"},
    {"gaussian", "Smooth measurements that have gaps", "gaussian -s 2 --nan skip data.npy out.npy"},
    {"gaussian", "Smooth a stack along z too", "gaussian -s 2,2,1 stack.tif smooth.tif"},
    {"sharpen", "Sharpen", "sharpen photo.jpg crisp.jpg"},
    {"sharpen", "Sharpen more, but leave the noise alone",
     "sharpen -s 2 --amount 1.5 --threshold 4 photo.jpg crisp.jpg"},
    {"sharpen", "Compare six settings on a contact sheet",
     "sharpen --try sigma=1,2 --try amount=50%,100%,200% photo.jpg sheet.png"},
    {"convolve", "Apply a point spread function from a file",
     "convolve -k psf.txt --normalize scan.tif seen.tif"},
    {"convolve", "Keep only the pixels where the kernel fits inside the image",
     "convolve -k '1 2 1; 2 4 2; 1 2 1' --normalize --valid data.npy inner.npy"},
    {"correlate", "Measure a gradient, with its sign",
     "correlate -k '-1 0 1; -2 0 2; -1 0 1' --out-type f32 scan.tif edges.npy"},
    {"correlate", "Show a gradient as a picture, with zero as middle grey",
     "correlate -k sobel-x --offset 128 photo.jpg edges.png"},
    {"bokeh", "Throw a picture out of focus", "bokeh -r 12 photo.jpg out.jpg"},
    {"bokeh", "Turn lights into hexagons",
     "bokeh -r 24 --blades 6 --highlights 8 night.jpg out.jpg"},
    {"bokeh", "Turn lights into hearts",
     "bokeh -r 16 --aperture heart --highlights 8 night.jpg out.jpg"},
    {"bokeh", "Motion blur, at 30 degrees",
     "bokeh -r 20 --aperture line --rotation 30 photo.jpg out.jpg"},
    {"kuwahara", "Paint with flat patches", "kuwahara -r 8 photo.jpg painted.jpg"},
    {"kuwahara", "Paint with strokes that follow the edges",
     "kuwahara --style anisotropic -r 6 photo.jpg painted.jpg"},
    {"pixelate", "Hide two faces",
     "pixelate --ellipse 40,30,60,80 --ellipse 150,40,50,70 photo.jpg out.jpg"},
    {"pixelate", "Hide the bottom fifth of each photo",
     "pixelate --region 0,80%,100%,20% photos --out-dir hidden"},
    {"pixelate", "Make a mosaic", "pixelate --size 16 photo.jpg mosaic.png"},
    {"median", "Remove dust and hot pixels", "median scan.tif clean.tif"},
    {"median", "Smooth a photo, but keep its edges",
     "median -r 7 --footprint disc photo.jpg out.jpg"},
    {"median", "Estimate the sky behind stars", "median -r 40 --percentile 30 scan.tif sky.tif"},
    {"median", "Denoise a stack as a volume", "median --size 3x3x3 stack.tif clean.tif"},
    {"erode", "Shrink a mask by three pixels", "erode -r 3 --footprint disc mask.png inner.png"},
    {"dilate", "Grow a mask by three pixels", "dilate -r 3 --footprint disc mask.png outer.png"},
    {"dilate", "Use a shape of your own",
     "dilate --footprint '0 1 0; 1 1 1; 0 1 0' mask.png out.png"},
    {"opening", "Remove white specks", "opening -r 2 --footprint disc mask.png clean.png"},
    {"closing", "Bridge gaps in horizontal lines", "closing --size 15x1 mask.png joined.png"},
    {"tophat", "Subtract an uneven background", "tophat -r 25 --footprint disc scan.tif spots.tif"},
    {"tophat", "Find dark writing on shaded paper", "tophat --dark -r 10 photo.jpg ink.png"},
    {"bilateral", "Remove noise, and keep the edges", "bilateral photo.jpg clean.jpg"},
    {"bilateral", "Flatten into a cartoon",
     "bilateral -s 5 --sigma-range 0.15 + bilateral -s 5 photo.jpg flat.jpg"},
    {"guided", "Smooth skin", "guided -r 6 --epsilon 0.003 photo.jpg smooth.jpg"},
    {"guided", "Denoise a dark photo, guided by a flash photo of the same scene",
     "guided --epsilon 0.0004 --guide photo.jpg night.jpg clean.jpg"},
    {"defocus", "Soften the background of a phone's portrait photo",
     "defocus portrait.heic out.jpg"},
    {"defocus", "Keep a cut-out subject sharp", "defocus --matte mask.png photo.jpg out.jpg"},
    {"defocus", "Make a scene look like a miniature (tilt-shift)",
     "defocus --depth tilt photo.jpg out.jpg"},
    {"defocus", "Focus on a point, with a depth map",
     "defocus --depth depth.png --focus-at 120,80 -r 20 photo.jpg out.jpg"},
    {"convert", "Change the format", "convert photo.jpg photo.webp"},
    {"convert", "Make an HDR picture viewable", "convert --exposure -1 lamps.hdr lamps.jpg"},
    {"convert", "Turn packed frames into planar ones",
     "convert --raw 64x48:rgb24 --raw-out gbrp packed.raw planar.raw"},
    {"devices", "List the names that --device accepts", "devices"},
};

const cli_example *cli_example_at(const char *topic, size_t index) {
    for (size_t i = 0; i < sizeof examples / sizeof examples[0]; i++) {
        const char *own = examples[i].topic;
        if ((own && topic ? strcmp(own, topic) == 0 : own == topic) && index-- == 0)
            return &examples[i];
    }
    return NULL;
}

const char *cli_synopsis_at(size_t index) {
    static const char *const forms[] = {"FILTER [OPTIONS] [+ FILTER [OPTIONS]]... INPUT OUTPUT",
                                        "FILTER [OPTIONS] INPUT... --out-dir DIR [--format EXT]",
                                        "FILTER [OPTIONS] --try OPTION=A,B,... INPUT SHEET",
                                        "convert [OPTIONS] INPUT OUTPUT", "devices"};
    return index < sizeof forms / sizeof forms[0] ? forms[index] : NULL;
}

const char *cli_topic_summary(const char *topic) {
    const sfu_filter_info *filter = sfu_filter_find(topic);
    if (filter)
        return filter->help;
    return strcmp(topic, "convert") == 0
               ? "change the file format or pixel layout, without filtering"
               : "list the CPU instruction sets and GPUs that are available";
}

__attribute__((format(printf, 2, 3))) static void append(cli_text *line, const char *format, ...) {
    size_t used = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);
    va_end(arguments);
}

cli_text cli_option_usage(const sfu_param_info *option) {
    cli_text line = {""};
    if (option->short_name)
        append(&line, "-%c, ", option->short_name);
    append(&line, "--%s", option->name);
    if (option->value_name) {
        append(&line, " %s", option->value_name);
    } else if (option->kind == SFU_PARAM_CHOICE) {
        const char *dash = strrchr(option->name, '-');
        append(&line, " ");
        for (const char *letter = dash ? dash + 1 : option->name; *letter; letter++)
            append(&line, "%c", toupper((unsigned char)*letter));
    }
    return line;
}

cli_text cli_option_values(const sfu_param_info *option) {
    /* A limit this far out only keeps the arithmetic finite, and is not worth the reading. */
    const double no_limit = 1e9;
    cli_text line = {""};
    switch (option->kind) {
    case SFU_PARAM_NUMBER:
    case SFU_PARAM_PAIR:
        if (option->minimum > -no_limit && option->maximum < no_limit)
            append(&line, "%.10g to %.10g", option->minimum, option->maximum);
        else if (option->minimum > -no_limit)
            append(&line, "%.10g or more", option->minimum);
        break;
    case SFU_PARAM_CHOICE:
    case SFU_PARAM_WEIGHTS:
    case CLI_PARAM_FILE:
    case CLI_PARAM_CODEC:
    case CLI_PARAM_RAW_FORMAT:
        for (size_t i = 0; cli_option_word_at(option, i); i++)
            append(&line, "%s%s", i ? ", " : "", cli_option_word_at(option, i));
        break;
    default:
        break;
    }
    static const char *const percents[] = {[CLI_PERCENT_LENGTH] = "% of the longer side",
                                           [CLI_PERCENT_PLACE] = "% of each side",
                                           [CLI_PERCENT_FRACTION] = "%",
                                           [CLI_PERCENT_PLAIN] = NULL};
    const char *percent = percents[cli_percent_kind_of(option)];
    if (percent)
        append(&line, "%s, or in %s", line.text[0] ? "" : "in pixels", percent);
    return line;
}

cli_text cli_option_description(const sfu_param_info *option) {
    cli_text line = {""}, values = cli_option_values(option);
    append(&line, "%s", option->help);
    if (!values.text[0] && !option->default_text)
        return line;
    append(&line, " (%s", values.text);
    if (option->default_text)
        append(&line, "%sdefault: %s", values.text[0] ? "; " : "", option->default_text);
    append(&line, ")");
    return line;
}
