#include "ops/format.h"

#include <float.h>
#include <math.h>

/* The next value that the type holds: the one above, or the one below its largest. */
static double next_value(sfu_type type, double value) {
    if (type == SFU_F16) {
        /* A half's magnitude grows with its bits. */
        uint16_t half = sfu_half_from_float((float)value);
        return sfu_half_to_float(value == 0                          ? 1
                                 : value > 0 && value < SFU_HALF_MAX ? half + 1
                                                                     : half - 1);
    }
    if (type == SFU_F32)
        return nextafterf((float)value, value < FLT_MAX ? INFINITY : 0);
    if (type == SFU_F64)
        return nextafter(value, value < DBL_MAX ? INFINITY : 0);
    return value < sfu_types[type].highest ? value + 1 : value - 1;
}

/* Of two borders, the method gets the first in this list, and the other is padded. Renormalize
 * cannot be padded, and padded zeros could be taken for nodata. */
static const sfu_border methods_prefer[] = {SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO,
                                            SFU_BORDER_WRAP,        SFU_BORDER_REFLECT,
                                            SFU_BORDER_MIRROR,      SFU_BORDER_NEAREST};

void sfu_format_set_borders(sfu_format *format, sfu_borders borders) {
    format->borders = borders;
    format->border = SFU_BORDER_NEAREST; /* which extends one padded pixel of a constant border */
    for (size_t i = SFU_COUNT(methods_prefer); i-- > 0;)
        if (sfu_has_border(borders, methods_prefer[i]))
            format->border = methods_prefer[i];
}

bool sfu_format_holds(const sfu_format *format, double value) {
    const sfu_type_info *type = &sfu_types[format->type];
    if (!type->is_float)
        return value >= type->lowest && value <= type->highest && value == floor(value);
    return isinf(sfu_round_to_precision(format->type, value)) == isinf(value);
}

bool sfu_format_set_nodata(sfu_format *format, double nodata) {
    if (isnan(nodata))
        return true;
    format->has_nodata = true;
    format->nodata = sfu_round_to_precision(format->type, nodata);
    return sfu_format_holds(format, nodata);
}

sfu_stored_nodata sfu_stored_nodata_of(const sfu_format *format) {
    const sfu_type_info *type = &sfu_types[format->out_type];
    double mark = sfu_round_to_precision(format->out_type, format->nodata);
    double next = next_value(format->out_type, mark);
    if (!type->is_float)
        return (sfu_stored_nodata){mark, next, mark == type->lowest ? -INFINITY : mark - 0.5,
                                   mark == type->highest ? INFINITY : mark + 0.5};
    /* The two steps differ at a power of two. */
    double up = isinf(mark) ? 0 : fabs(next - mark);
    double down = isinf(mark) ? 0 : fabs(next_value(format->out_type, -mark) + mark);
    return (sfu_stored_nodata){mark, next, mark - down / 2, mark + up / 2};
}
