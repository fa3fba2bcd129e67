#include "ops/format.h"

#include <float.h>
#include <math.h>

/* The next value that the type holds: the one above, or the one below its largest. */
static double next_value(sfu_type type, double value) {
    if (type == SFU_F32)
        return nextafterf((float)value, value < FLT_MAX ? INFINITY : 0);
    if (type == SFU_F64)
        return nextafter(value, value < DBL_MAX ? INFINITY : 0);
    return value < sfu_types[type].white ? value + 1 : value - 1;
}

bool sfu_format_set_nodata(sfu_format *format, double nodata) {
    if (isnan(nodata))
        return true;
    const sfu_type_info *type = &sfu_types[format->type];
    format->has_nodata = true;
    format->nodata = format->type == SFU_F32 ? (float)nodata : nodata;
    if (!type->is_float)
        return nodata >= 0 && nodata <= type->white && nodata == floor(nodata);
    return isinf(format->nodata) == isinf(nodata);
}

sfu_stored_nodata sfu_stored_nodata_of(const sfu_format *format) {
    const sfu_type_info *type = &sfu_types[format->out_type];
    double mark = format->out_type == SFU_F32 ? (float)format->nodata : format->nodata;
    double next = next_value(format->out_type, mark);
    double half_step = isinf(mark) ? 0 : fabs(next - mark) / 2;
    return (sfu_stored_nodata){
        mark, next, !type->is_float && mark == 0 ? -INFINITY : mark - half_step,
        !type->is_float && mark == type->white ? INFINITY : mark + half_step};
}
