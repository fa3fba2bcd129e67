#include "command/params.h"

#include <stdlib.h>
#include <string.h>

/* The offset of the first list of rectangles at or after `from`, or the size of the struct. */
static size_t next_list(const sfu_filter_info *filter, size_t from) {
    size_t next = filter->params_size;
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++)
        if (param->kind == SFU_PARAM_RECTS && param->offset >= from && param->offset < next)
            next = param->offset;
    return next;
}

void *cli_params_copy(const sfu_filter_info *filter, const void *params) {
    char *copy = malloc(filter->params_size);
    if (!copy)
        return NULL;
    memcpy(copy, params, filter->params_size);
    bool complete = true;
    for (size_t at = 0; (at = next_list(filter, at)) < filter->params_size; at++) {
        sfu_rects *list = (sfu_rects *)(copy + at);
        size_t size = list->count * sizeof *list->items;
        void *items = size ? malloc(size) : NULL;
        list->items = items ? memcpy(items, list->items, size) : NULL;
        complete = complete && (items || !size);
    }
    if (complete)
        return copy;
    cli_params_free(filter, copy);
    return NULL;
}

static bool same_rects(const sfu_rects *a, const sfu_rects *b) {
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

bool cli_params_equal(const sfu_filter_info *filter, const void *a, const void *b) {
    const char *first = a, *second = b;
    for (size_t from = 0;;) {
        size_t at = next_list(filter, from);
        if (memcmp(first + from, second + from, at - from) != 0)
            return false;
        if (at == filter->params_size)
            return true;
        if (!same_rects((const sfu_rects *)(first + at), (const sfu_rects *)(second + at)))
            return false;
        from = at + sizeof(sfu_rects);
    }
}

void cli_params_free(const sfu_filter_info *filter, void *params) {
    for (size_t at = 0; params && (at = next_list(filter, at)) < filter->params_size; at++)
        free((void *)((sfu_rects *)((char *)params + at))->items);
    free(params);
}
