/* Valid parameters, types and strides through the C API, against the reference. */
#include "fuzz/target.h"
#include "support/trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static context_pair contexts[2];
    if (!contexts[0].first) {
        contexts[0] = context_pair_open((sfu_context_params){.device = "cpu"});
        contexts[1] = context_pair_open((sfu_context_params){.device = "cpu:generic"});
    }
    rng r = {.state = size, data, size};
    const char *kind = RANDOM_PICK(&r, trial_kinds);
    context_pair pair = RANDOM_PICK(&r, contexts);
    trial t = trial_random(kind, (trial_limits){70, 160, 60, 6e4, false}, &r);
    check_context("%s on %s", trial_describe(&t), sfu_context_device(pair.first));
    trial_verify(&t, pair, &r);
    trial_free(&t);
    return fuzz_verdict();
}
