/* Weighted sums by overlap-save, in one stage. */
#include <stdio.h>

#include "base/error.h"
#include "cpu/fft/overlap_save.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

static sfu_fft_layout lay_out(const sfu_operation *operation, sfu_isa isa) {
    return sfu_fft_lay_out(operation, operation->format.size,
                           sfu_fft_precision_for(operation, 1).is_double, isa);
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return lay_out(operation, isa).cost;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    sfu_fft_layout layout = lay_out(operation, cpu->isa);
    sfu_fft_precision precision = sfu_fft_precision_for(operation, 1);
    prepared->state = sfu_fft_stage_create(operation, layout, precision, cpu->isa);
    if (!prepared->state)
        return SFU_NO_MEMORY(error);
    prepared->grain = layout.step;
    snprintf(prepared->method, sizeof prepared->method, "fft, %dx%d tiles%s, %s", layout.tile.width,
             layout.tile.height, sfu_fft_piece_count(&layout) > 1 ? ", kernel in pieces" : "",
             precision.is_double ? "f64" : "f32");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return sfu_fft_stage_run(&(sfu_fft_sweep){.job = job, .stage = job->state},
                             sfu_view_rect(&job->job->destination), job->job->reporter, error);
}

const sfu_cpu_method sfu_method_fft = {
    .name = "fft",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_FFT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
