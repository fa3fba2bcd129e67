#include "ops/stages.h"

#include <stdlib.h>

#include "base/error.h"

sfu_status sfu_stages_add(sfu_stages *stages, sfu_type out_type, sfu_stage **added,
                          sfu_error *error) {
    if (stages->count == SFU_MAX_STAGES)
        return SFU_INVALID(error, "a filter may have at most %d stages", SFU_MAX_STAGES);
    sfu_stage *grown = realloc(stages->stage, ((size_t)stages->count + 1) * sizeof *grown);
    if (!grown)
        return SFU_NO_MEMORY(error);
    stages->stage = grown;

    int index = stages->count++;
    sfu_stage *stage = *added = &grown[index];
    *stage = (sfu_stage){sfu_operation_on(&stages->format), SFU_SOURCE,
                         .result = SFU_FIRST_RESULT + index};
    stage->operation.format.out_type = out_type;
    if (index > 0) {
        stage->source = stage[-1].result;
        stage->operation.format.type = stage[-1].operation.format.out_type;
    }
    return SFU_OK;
}

sfu_status sfu_stages_add_last(sfu_stages *stages, sfu_window_kind kind, sfu_operation **added,
                               sfu_error *error) {
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, stages->format.out_type, &stage, error));
    stage->operation.window.kind = kind;
    *added = &stage->operation;
    return SFU_OK;
}

void sfu_stages_free(sfu_stages *stages) {
    for (int i = 0; i < stages->count; i++)
        sfu_operation_free(&stages->stage[i].operation);
    free(stages->stage);
}
