/* The parameter tables are complete, and say what the checks then enforce. */
#include <math.h>
#include <string.h>

#include "reference/reference.h"
#include "support/check.h"

static const size_t field_sizes[] = {
    [SFU_PARAM_NUMBER] = sizeof(sfu_number),   [SFU_PARAM_PAIR] = sizeof(sfu_pair),
    [SFU_PARAM_CHOICE] = sizeof(int32_t),      [SFU_PARAM_FLAG] = sizeof(int32_t),
    [SFU_PARAM_WEIGHTS] = sizeof(sfu_weights), [SFU_PARAM_RECT] = sizeof(sfu_rect),
    [SFU_PARAM_RECTS] = sizeof(sfu_rects)};

static ref_params least_params(const sfu_filter_info *filter) {
    ref_params params;
    memset(&params, 0, sizeof params);
    params.common.struct_size = filter->params_size;
    if (!strcmp(filter->name, "convolve") || !strcmp(filter->name, "correlate"))
        params.convolve.kernel.name = "sobel-x";
    return params;
}

static void check_refuses_value(const sfu_filter_info *filter, const sfu_param_info *param,
                                double value) {
    for (int second = 0; second <= (param->kind == SFU_PARAM_PAIR); second++) {
        ref_params params = least_params(filter);
        void *field = (char *)&params + param->offset;
        double fine = fmax(param->minimum, fmin(param->maximum, 1));
        if (param->kind == SFU_PARAM_PAIR)
            *(sfu_pair *)field = (sfu_pair)SFU_SET_XY(second ? fine : value, second ? value : fine);
        else
            *(sfu_number *)field = (sfu_number)SFU_SET(value);
        check_context("%s --%s %g", filter->name, param->name, value);
        CHECK_REFUSED(sfu_params_check(filter->name, &params, &check_error), param->name);
    }
}

static void check_number(const sfu_filter_info *filter, const sfu_param_info *param) {
    CHECK(param->minimum < param->maximum);
    CHECK(!(param->default_value < param->minimum || param->default_value > param->maximum));
    if (strcmp(param->name, "nodata") == 0 || strcmp(param->name, "border-value") == 0)
        return; /* any value that a sample can have will do */
    const double wrong[] = {NAN, INFINITY, -INFINITY, nextafter(param->minimum, -INFINITY),
                            nextafter(param->maximum, INFINITY)};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        check_refuses_value(filter, param, wrong[i]);
    if (param->whole)
        check_refuses_value(filter, param, fmax(param->minimum, 0) + 0.5);
    if (!strcmp(param->name, "radius") || !strcmp(param->name, "sigma")) {
        check_refuses_value(filter, param, -1);
        check_refuses_value(filter, param, 0x1p31);
    }
}

static void check_choice(const sfu_filter_info *filter, const sfu_param_info *param) {
    bool has_default = isnan(param->default_value);
    for (const sfu_choice *choice = param->choices; choice->name; choice++) {
        CHECK(choice->value > 0);
        has_default |=
            choice->value == param->default_value && strcmp(choice->name, param->default_text) == 0;
    }
    CHECK(has_default);
    static const int32_t wrong[] = {-1, 99, INT32_MIN};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ref_params params = least_params(filter);
        memcpy((char *)&params + param->offset, &wrong[i], sizeof(int32_t));
        CHECK_REFUSED(sfu_params_check(filter->name, &params, &check_error), param->name);
    }
}

static void check_weights(const sfu_filter_info *filter, const sfu_param_info *param) {
    ref_params params = least_params(filter);
    sfu_weights *weights = (sfu_weights *)((char *)&params + param->offset);
    uint8_t pixels[25] = {[12] = 255}, result[25];
    sfu_image source = sfu_image_packed(pixels, SFU_U8, 5, 5, 1);
    sfu_image destination = sfu_image_packed(result, SFU_U8, 5, 5, 1);
    sfu_run_params run = {sizeof run, .source = &source, .destination = &destination};
    for (const sfu_choice *choice = param->choices; choice->name; choice++) {
        sfu_plan *plan = NULL;
        weights->name = choice->name;
        if (CHECK_OK(
                sfu_plan_create(NULL, filter->name, &params, &source, 0, &plan, &check_error)) &&
            !filter->needs_depth)
            CHECK_OK(sfu_plan_run(plan, &run, &check_error));
        sfu_plan_destroy(plan);
    }
    weights->name = "%s%n no such name";
    CHECK_REFUSED(sfu_params_check(filter->name, &params, &check_error), weights->name);
}

static void check_filter(const sfu_filter_info *filter) {
    bool described[sizeof(ref_params)] = {false};
    size_t bytes = 0;
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++) {
        check_context("%s --%s", filter->name, param->name);
        CHECK(param->help && *param->help && !strchr(param->help, '\n'));
        bool is_word = param->kind == SFU_PARAM_FLAG || param->kind == SFU_PARAM_CHOICE;
        CHECK(is_word == !param->value_name);
        for (size_t j = 0; j < i; j++) {
            const sfu_param_info *other = sfu_param_at(filter->name, j);
            CHECK(strcmp(other->name, param->name) != 0);
            CHECK(!param->short_name || param->short_name != other->short_name);
        }
        size_t end = param->offset + field_sizes[param->kind];
        if (!CHECK(param->offset >= sizeof(uint32_t) && end <= filter->params_size))
            continue;
        for (size_t at = param->offset; at < end; at++, bytes++) {
            CHECK(!described[at]);
            described[at] = true;
        }
        if (param->kind == SFU_PARAM_NUMBER || param->kind == SFU_PARAM_PAIR)
            check_number(filter, param);
        else if (param->kind == SFU_PARAM_CHOICE)
            check_choice(filter, param);
        else if (param->kind == SFU_PARAM_WEIGHTS)
            check_weights(filter, param);
    }
    check_context("%s", filter->name);
    /* The focus lock is state and no option, so it has no row. A reserved pointer follows it. */
    if (strcmp(filter->name, "defocus") == 0) {
        memset(&described[offsetof(sfu_defocus_params, lock)], true, sizeof(void *));
        bytes += 2 * sizeof(void *);
    }
    CHECK_THAT(filter->params_size - bytes <= 3 * sizeof(uint32_t),
               "fields other than the size and reserved ones are missing from the table");
    ref_params params = least_params(filter);
    CHECK_OK(sfu_params_check(filter->name, &params, &check_error));
    for (size_t at = sizeof(uint32_t); at < filter->params_size; at++) {
        params = least_params(filter);
        ((char *)&params)[at] = 1;
        if (!described[at])
            CHECK_REFUSED(sfu_params_check(filter->name, &params, &check_error), "reserved");
    }
}

int main(void) {
    static const sfu_filter_info wanted[] = {
        {"box", .params_size = sizeof(sfu_box_params)},
        {"gaussian", .params_size = sizeof(sfu_gaussian_params)},
        {"sharpen", .params_size = sizeof(sfu_sharpen_params)},
        {"convolve", .params_size = sizeof(sfu_convolve_params)},
        {"correlate", .params_size = sizeof(sfu_convolve_params)},
        {"bokeh", .params_size = sizeof(sfu_bokeh_params)},
        {"kuwahara", .params_size = sizeof(sfu_kuwahara_params)},
        {"median", .params_size = sizeof(sfu_median_params)},
        {"erode", .params_size = sizeof(sfu_morphology_params)},
        {"dilate", .params_size = sizeof(sfu_morphology_params)},
        {"opening", .params_size = sizeof(sfu_morphology_params)},
        {"closing", .params_size = sizeof(sfu_morphology_params)},
        {"tophat", .params_size = sizeof(sfu_tophat_params)},
        {"pixelate", .params_size = sizeof(sfu_pixelate_params)},
        {"defocus", .params_size = sizeof(sfu_defocus_params), .needs_depth = 1}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const sfu_filter_info *found = sfu_filter_find(wanted[i].name);
        CHECK_THAT(found && found->params_size == wanted[i].params_size &&
                       found->needs_depth == wanted[i].needs_depth,
                   "%s is missing or misdescribed", wanted[i].name);
    }
    const sfu_filter_info *filter;
    for (size_t i = 0; (filter = sfu_filter_at(i)); i++) {
        CHECK(sfu_filter_find(filter->name) == filter && *filter->help);
        check_filter(filter);
    }
    check_context("names that are no filter");
    CHECK(!sfu_filter_at(SIZE_MAX) && !sfu_param_at("box", SIZE_MAX));
    CHECK(!sfu_filter_find("blur") && !sfu_filter_find(NULL));
    CHECK(!sfu_param_at("blur", 0) && !sfu_param_at(NULL, 0));
    CHECK_REFUSED(sfu_params_check("blur", NULL, &check_error), "blur");
    CHECK_REFUSED(sfu_params_check(NULL, NULL, &check_error), "filter");
    return check_summary();
}
