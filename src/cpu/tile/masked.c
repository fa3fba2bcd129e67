#include "cpu/tile/masked.h"

#include "cpu/tile/masked_simd.h"
#include "cpu/tile/normalize.h"

bool sfu_are_masked_bytes(const sfu_pixels *pixels, sfu_span span) {
    const sfu_operation *operation = pixels->job->operation;
    return operation->pointwise.mixes_by_mask && operation->format.type == SFU_U8 &&
           sfu_operation_features(operation) == SFU_FEATURE_MASK_WEIGHTS && !pixels->is_double &&
           span.width >= SFU_MAX_VECTOR_BYTES && !sfu_has_hole_at_anchor(operation, 0);
}

static sfu_masked_rows read_source(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                                   const void *bytes[SFU_GROUP], void *shares) {
    sfu_read_mask(pixels, span, shares);
    sfu_read_row(pixels->job, &pixels->job->job->source, span, colours, pixels->stored, bytes);
    return (sfu_masked_rows){colours.count, bytes, shares, (size_t)span.width};
}

void sfu_read_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                           void *const rows[]) {
    const void *bytes[SFU_GROUP];
    sfu_masked_kernels_for(pixels->job->cpu->isa)
        ->weigh(rows, read_source(pixels, span, colours, bytes, rows[colours.count]));
}

void sfu_write_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                            void *const rows[], void *const spare[]) {
    const sfu_cpu_job *job = pixels->job;
    const void *bytes[SFU_GROUP];
    void *targets[SFU_GROUP];
    sfu_row_targets(job, span, colours, spare, targets);
    sfu_masked_kernels_for(job->cpu->isa)
        ->mix(targets, read_source(pixels, span, colours, bytes, spare[SFU_GROUP]), rows,
              rows[colours.count], (float)sfu_whole_weight(job->operation, 0),
              (float)job->operation->pointwise.rounding_bias);
    sfu_write_row(job, span, colours, targets);
}
