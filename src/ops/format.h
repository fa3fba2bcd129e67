/* What an operation's pixels are: the first of its three parts (see operation.h). */
#ifndef SFU_OPS_FORMAT_H
#define SFU_OPS_FORMAT_H

#include "base/view.h"

/* What lies beyond the image along each axis. `value` is the stored colour of a constant border. */
typedef struct sfu_borders {
    sfu_border x, y;
    double value;
} sfu_borders;

static inline bool sfu_has_border(sfu_borders borders, sfu_border border) {
    return borders.x == border || borders.y == border;
}

typedef struct sfu_format {
    sfu_size size;         /* of the whole image */
    int channels, colours; /* `channels` counts alpha, and `colours` does not */
    sfu_type type, out_type;
    sfu_alpha alpha;

    /* A method knows one border for both axes, which is never constant. Where `borders` asks for
     * more than that, the engine pads the method's inputs: see engine/padding.h. */
    sfu_border border;
    sfu_borders borders;

    /* The value of white and of opaque. It is that of the run's source, so float planes between
     * two stages keep the scale of the integers that they came from. */
    double white;

    bool linear; /* colours are sRGB-encoded, and are filtered decoded */

    /* Colours equal to `nodata` are loaded as NaN, and NaN is stored as it. */
    bool has_nodata;
    double nodata;

    /* Each is set only where loaded samples can be NaN. */
    bool skip_nan;     /* NaN has no weight */
    bool preserve_nan; /* a sample that is missing in the source is stored as missing */

    bool inverts_mask; /* a mask selects where it is 0 */
} sfu_format;

/* Whether a loaded sample can be NaN, infinite, or far larger than white. */
static inline bool sfu_may_be_non_finite(const sfu_format *format) {
    return sfu_types[format->type].is_float || format->has_nodata;
}

/* Whether a pixel keeps its value when it is loaded, mixed with a share of 0, and stored. */
static inline bool sfu_mixing_is_exact(const sfu_format *format) {
    return format->alpha == SFU_ALPHA_NONE && !format->has_nodata &&
           !(format->linear && sfu_types[format->out_type].is_float);
}

/* Sets `borders`, and from them `border`. */
void sfu_format_set_borders(sfu_format *format, sfu_borders borders);

/* The same with one border for both axes. */
static inline void sfu_format_set_border(sfu_format *format, sfu_border border) {
    sfu_format_set_borders(format, (sfu_borders){border, border, format->borders.value});
}

static inline bool sfu_needs_padding(const sfu_format *format) {
    return format->borders.x != format->border || format->borders.y != format->border;
}

/* Whether the source's type has this value, or for a float type one close to it. */
bool sfu_format_holds(const sfu_format *format, double value);

/* Sets the mark of missing samples, unless it is NaN. False if the source's type cannot hold it. */
bool sfu_format_set_nodata(sfu_format *format, double nodata);

/* `mark` is nodata in the output's type. A valid result from `low` to `high`, ends included, would
 * be rounded to it, and so is stored as `next`. */
typedef struct sfu_stored_nodata {
    double mark, next, low, high;
} sfu_stored_nodata;

sfu_stored_nodata sfu_stored_nodata_of(const sfu_format *format);

static inline sfu_rect sfu_image_rect(const sfu_format *format) {
    return (sfu_rect){0, 0, format->size.width, format->size.height};
}

/* The index that stands for `index` of the endless bordered image, in a view that holds `held`
 * indices from `first_held` on. Under wrap, a view either carries its own margin, or holds a whole
 * period of the axis. */
static inline int32_t sfu_source_index(sfu_border border, int32_t index, int32_t length,
                                       int32_t first_held, int32_t held) {
    if (border != SFU_BORDER_WRAP)
        return sfu_border_index(border, index, length);
    if (index >= first_held && index - first_held < held)
        return index;
    return first_held + sfu_border_index(border, index - first_held, length);
}

/* The same for a column or a row of `source`. Each is SFU_OUTSIDE where the border has none. */
static inline int32_t sfu_source_column(const sfu_format *format, const sfu_view *source,
                                        int32_t x) {
    return sfu_source_index(format->border, x, format->size.width, source->origin.x,
                            source->image.width);
}

static inline int32_t sfu_source_row(const sfu_format *format, const sfu_view *source, int32_t y) {
    return sfu_source_index(format->border, y, format->size.height, source->origin.y,
                            source->image.height);
}

#endif
