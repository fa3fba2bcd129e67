#include "ops/stages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* The format in which a stage reads the result of `writer`. */
static sfu_format format_of_result(const sfu_stages *stages, const sfu_stage *writer) {
    sfu_format format = stages->format;
    if (writer->planes)
        format = (sfu_format){.size = format.size,
                              .channels = writer->planes,
                              .colours = writer->planes,
                              .border = format.border,
                              .borders = format.borders,
                              .white = 1};
    format.type = writer->operation.format.out_type;
    return format;
}

sfu_status sfu_stages_add_on(sfu_stages *stages, int image, sfu_type out_type, sfu_stage **added,
                             sfu_error *error) {
    if (stages->count == SFU_MAX_STAGES)
        return SFU_INVALID(error, "a filter may have at most %d stages", SFU_MAX_STAGES);
    sfu_stage *grown = realloc(stages->stage, ((size_t)stages->count + 1) * sizeof *grown);
    if (!grown)
        return SFU_NO_MEMORY(error);
    stages->stage = grown;

    const sfu_stage *writer = image >= SFU_FIRST_RESULT ? &grown[image - SFU_FIRST_RESULT] : NULL;
    sfu_format format = writer ? format_of_result(stages, writer) : stages->format;
    format.out_type = out_type;
    int index = stages->count++;
    *added = &grown[index];
    **added = (sfu_stage){sfu_operation_on(&format), image, .result = SFU_FIRST_RESULT + index,
                          .planes = writer ? writer->planes : 0};
    return SFU_OK;
}

sfu_status sfu_stages_add(sfu_stages *stages, sfu_type out_type, sfu_stage **added,
                          sfu_error *error) {
    int latest = stages->count ? SFU_FIRST_RESULT + stages->count - 1 : SFU_SOURCE;
    return sfu_stages_add_on(stages, latest, out_type, added, error);
}

sfu_status sfu_stages_add_last(sfu_stages *stages, sfu_window_kind kind, sfu_operation **added,
                               sfu_error *error) {
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, stages->format.out_type, &stage, error));
    stage->operation.window.kind = kind;
    *added = &stage->operation;
    return SFU_OK;
}

void sfu_stages_let_mask_separate(sfu_stages *stages) {
    sfu_stage *last = &stages->stage[stages->count - 1];
    const sfu_window *window = &last->operation.window;
    last->mask_separates = window->kind == SFU_WINDOW_MEAN || !window->sum.kernels[0].has_negative;
}

bool sfu_mask_separates(const sfu_stages *stages) {
    for (int i = 0; i < stages->count; i++)
        if (stages->stage[i].mask_separates)
            return true;
    return false;
}

/* On a wrapped axis, the stage's own outputs lie up to `overhang` beyond the image. */
static int32_t padding_for(const sfu_format *format, sfu_border border, int32_t reach,
                           int32_t overhang) {
    return sfu_padding_for(format, border, reach + (border == SFU_BORDER_WRAP ? overhang : 0));
}

static sfu_size reach_of(sfu_halo halo) {
    return (sfu_size){SFU_MAX(halo.left, halo.right), SFU_MAX(halo.top, halo.bottom)};
}

/* The last stage comes first, since each one's padding depends on the halos of those after it. */
sfu_status sfu_stages_prepare(sfu_stages *stages, sfu_device *device, sfu_error *error) {
    sfu_size size = stages->format.size, overhang = {0, 0};
    for (int i = stages->count - 1; i >= 0; i--) {
        sfu_stage *stage = &stages->stage[i];
        sfu_format *format = &stage->operation.format;
        sfu_size reach = reach_of(stage->operation.window.halo);
        stage->padding =
            (sfu_size){padding_for(format, format->borders.x, reach.width, overhang.width),
                       padding_for(format, format->borders.y, reach.height, overhang.height)};
        format->size = (sfu_size){size.width + 2 * stage->padding.width,
                                  size.height + 2 * stage->padding.height};
        sfu_prepared prepared = {0};
        SFU_TRY(device->backend->prepare(device, &stage->operation, &prepared, error));
        stage->prepared = prepared;
        overhang.width += reach_of(prepared.halo).width;
        overhang.height += reach_of(prepared.halo).height;
    }
    return SFU_OK;
}

void sfu_stages_release(sfu_stages *stages, sfu_device *device) {
    for (int i = 0; i < stages->count; i++) {
        sfu_stage *stage = &stages->stage[i];
        if (stage->prepared.state)
            device->backend->release(device, &stage->operation, &stage->prepared);
    }
}

void sfu_stages_describe(const sfu_stages *stages, char *text, size_t size) {
    snprintf(text, size, "%s", stages->count ? stages->stage[0].prepared.method : "copy");
    for (int i = 1; i < stages->count; i++) {
        const char *method = stages->stage[i].prepared.method;
        size_t length = strlen(text);
        if (strcmp(method, stages->stage[i - 1].prepared.method) != 0)
            snprintf(text + length, size - length, "; %s", method);
    }
}

void sfu_stages_free(sfu_stages *stages) {
    for (int i = 0; i < stages->count; i++)
        sfu_operation_free(&stages->stage[i].operation);
    free(stages->stage);
}
