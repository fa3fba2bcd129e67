#include "command/suggestions.h"

#include <string.h>
#include <strings.h>

#include "command/options.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

/* `words` is a list, separated by spaces. */
typedef struct synonyms {
    const char *words, *meaning;
} synonyms;

static const synonyms jobs[] = {
    {"blur soften smooth gblur gaussian-blur gaussianblur lowpass", "'gaussian'"},
    {"portrait background dof depth depth-of-field", "'defocus'"},
    {"tilt-shift tiltshift miniature", "'defocus --depth tilt'"},
    {"paint painting painterly oil oil-paint oilify watercolor watercolour", "'kuwahara'"},
    {"denoise noise noise-reduction", "'bilateral', or 'median' for specks"},
    {"despeckle dust rank percentile", "'median'"},
    {"unsharp unsharp-mask unsharpmask usm clarity", "'sharpen'"},
    {"mean average uniform boxblur box-blur", "'box'"},
    {"lens lens-blur disc disk", "'bokeh'"},
    {"motion motion-blur", "'bokeh --aperture line'"},
    {"mosaic censor redact hide anonymize anonymise pixelize pixelise", "'pixelate'"},
    {"skin", "'guided'"},
    {"cartoon surface-blur", "'bilateral'"},
    {"min minimum erosion", "'erode'"},
    {"max maximum dilation grow", "'dilate'"},
    {"close", "'closing'"},
    {"blackhat bottomhat", "'tophat --dark'"},
    {"edge edges", "'convolve -k edge'"},
    {"sobel", "'correlate -k sobel-x'"},
    {"convolution kernel", "'convolve'"},
};

/* Here the meaning is a list too. The first of those options that the filter has is suggested. */
static const synonyms options[] = {
    {"radius r sigma s size blur", "radius sigma size"},
    {"width window ksize", "size"},
    {"strength intensity", "amount radius sigma size"},
    {"iterations repeat", "passes"},
    {"angle rotate", "rotation"},
    {"mode edge edges boundary padding", "border"},
    {"shape", "aperture footprint"},
    {"area rect rectangle roi", "region"},
    {"jobs j cores", "threads"},
    {"gpu cuda opencl", "device"},
    {"R recurse subfolders", "recursive"},
    {"output-dir dir dest destination folder", "out-dir"},
    {"preview compare sweep", "try"},
};

/* Case matters only in a single letter, since -R is not -r. */
static bool has_word(const char *list, const char *word, size_t length) {
    for (size_t step; *list; list += step + (list[step] == ' ')) {
        step = strcspn(list, " ");
        if (step == length && (length == 1 ? *list == *word : strncasecmp(list, word, length) == 0))
            return true;
    }
    return false;
}

static const char *look_up(const synonyms *table, size_t count, const char *word, size_t length) {
    for (size_t i = 0; i < count; i++)
        if (has_word(table[i].words, word, length))
            return table[i].meaning;
    return NULL;
}

const char *cli_suggest_filter(const char *word) {
    return look_up(jobs, COUNT(jobs), word, strlen(word));
}

const sfu_param_info *cli_suggest_option(const sfu_filter_info *filter, const char *name,
                                         size_t length) {
    const char *meanings = look_up(options, COUNT(options), name, length);
    for (size_t step; meanings && *meanings; meanings += step + (meanings[step] == ' ')) {
        step = strcspn(meanings, " ");
        const sfu_param_info *option = cli_option_find(filter, meanings, step);
        if (option || (option = cli_option_find(NULL, meanings, step)))
            return option;
    }
    return NULL;
}

const char *cli_suggest_nothing(const char *word, size_t length) {
    return has_word("resize scale crop rotate flip thumbnail width height", word, length)
               ? "sfumato does not resize, crop or rotate pictures"
               : NULL;
}
