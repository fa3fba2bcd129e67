/* Finds filters by name or index, and hands out their public tables. */
#include <string.h>

#include "filters/filter.h"

#define ADDRESS(name, family) &sfu_filter_##name,
static const sfu_filter *const filters[] = {SFU_EACH_FILTER(ADDRESS)};

const sfu_filter *sfu_filter_named(const char *name, sfu_error *error) {
    for (size_t i = 0; name && i < SFU_COUNT(filters); i++)
        if (strcmp(filters[i]->info.name, name) == 0)
            return filters[i];
    sfu_error_set(error, "there is no filter named '%.80s'", name ? name : "");
    return NULL;
}

const sfu_filter_info *sfu_filter_at(size_t index) {
    return index < SFU_COUNT(filters) ? &filters[index]->info : NULL;
}

const sfu_filter_info *sfu_filter_find(const char *name) {
    const sfu_filter *found = sfu_filter_named(name, NULL);
    return found ? &found->info : NULL;
}

const sfu_param_info *sfu_param_at(const char *filter, size_t index) {
    const sfu_filter *found = sfu_filter_named(filter, NULL);
    return found && index < found->param_count ? &found->params[index] : NULL;
}

const sfu_input_info *sfu_input_at(const char *filter, size_t index) {
    const sfu_filter *found = sfu_filter_named(filter, NULL);
    return found && index < (size_t)found->input_count ? &found->inputs[index] : NULL;
}

sfu_status sfu_params_check(const char *filter, const void *params, sfu_error *error) {
    const sfu_filter *found = sfu_filter_named(filter, error);
    sfu_params resolved;
    return found ? sfu_params_resolve(found, params, &resolved, error) : SFU_ERROR_INVALID;
}
