/* Forces each registered method in turn, and compares it with the reference on the random trials
 * that it accepts. A method that accepts too few fails. */
#include <string.h>

#include "cases.h"
#include "gpu/planner.h"

enum { WANTED = 6, MOST_ATTEMPTS = 20000 };

/* A context is its device. */
static void force(context_pair contexts, const char *name) {
    ((sfu_gpu *)contexts.first)->only_method = ((sfu_gpu *)contexts.second)->only_method = name;
}

/* False also for a trial that needs no method, such as a 1x1 box. */
static bool is_planned_with(const trial *t, sfu_context *context, const char *name) {
    sfu_plan *plan;
    if (trial_plan(t, context, &plan) != SFU_OK)
        return false;
    bool is_used = strstr(sfu_plan_describe(plan), name) != NULL;
    sfu_plan_destroy(plan);
    return is_used;
}

static void test_method(const sfu_gpu_method *method, context_pair contexts, rng *r) {
    const char *name = method->name;
    trial_limits limits = {.side = 24, .pixels = 400, .reach = 20, .work = 1e6};
    int met = 0;
    force(contexts, name);
    for (int attempt = 0; met < WANTED && attempt < MOST_ATTEMPTS; attempt++) {
        trial t = trial_random(trial_kinds[attempt % TRIAL_KINDS], limits, r);
        /* A masked run is planned apart, for a method that weighs by the mask. */
        if (t.mask.samples && !(method->features & SFU_FEATURE_MASK_WEIGHTS))
            trial_drop_mask(&t);
        check_context("%s by %s", trial_describe(&t), name);
        if (is_planned_with(&t, contexts.first, name))
            met += trial_verify(&t, contexts, r) != NULL;
        trial_free(&t);
    }
    CHECK_THAT(met == WANTED, "%s was compared with the reference only %d times", name, met);
}

static void test_refusal(context_pair contexts) {
    trial t = {"box", .source = picture_painted(SFU_U16, 8, 8, 1, PATTERN_NOISE, 1)};
    sfu_plan *plan;
    force(contexts, "sliding_window");
    CHECK_REFUSED(trial_plan(&t, contexts.first, &plan), "this type of sample");
    t.source.type = SFU_U8;
    t.params.box.light = SFU_LIGHT_LINEAR;
    CHECK_REFUSED(trial_plan(&t, contexts.first, &plan), "these options");
    trial_free(&t);
}

/* A stage may read floats on an integer's scale, and write that integer type. Its result is then
 * the same as from the integers themselves. Two calls would not show this, so it asks the back end.
 */
static void test_floats_on_an_integer_scale(sfu_device *device, const sfu_window *window) {
    enum { SIDE = 9, CHANNELS = 4, SAMPLES = SIDE * SIDE * CHANNELS };
    uint8_t bytes[SAMPLES], results[2][SAMPLES] = {{0}};
    float floats[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        floats[i] = bytes[i] = (uint8_t)(i * i * 7 + i);
    check_context("floats on the scale of u8, with a window of kind %d", window->kind);
    for (int i = 0; i < 2; i++) {
        sfu_format format = {.size = {SIDE, SIDE},
                             .channels = CHANNELS,
                             .colours = CHANNELS - 1,
                             .type = i ? SFU_F32 : SFU_U8,
                             .out_type = SFU_U8,
                             .alpha = SFU_ALPHA_STRAIGHT,
                             .border = SFU_BORDER_RENORMALIZE,
                             .white = 255,
                             .linear = true};
        sfu_operation operation = sfu_operation_on(&format);
        operation.window = *window;
        sfu_job job = {
            .source.image =
                sfu_image_packed(i ? (void *)floats : bytes, format.type, SIDE, SIDE, CHANNELS),
            .destination.image = sfu_image_packed(results[i], SFU_U8, SIDE, SIDE, CHANNELS)};
        sfu_prepared prepared;
        if (!CHECK_OK(device->backend->prepare(device, &operation, &prepared, &check_error)))
            return;
        CHECK_OK(device->backend->run(device, &operation, &prepared, &job, &check_error));
        device->backend->release(device, &operation, &prepared);
    }
    CHECK(memcmp(results[0], results[1], SAMPLES) == 0);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context_pair contexts = context_pair_open(given.context);
    sfu_device *device = (sfu_device *)contexts.first;
    test_floats_on_an_integer_scale(device,
                                    &(sfu_window){SFU_WINDOW_MEAN, {1, 1, 1, 1}, .mean = {3, 3}});
    test_floats_on_an_integer_scale(
        device, &(sfu_window){SFU_WINDOW_SECTOR, {2, 2, 2, 2}, .sector = {2, .sharpness = 8}});

    int layer_methods = 0;
    for (size_t i = 0; sfu_gpu_methods[i]; i++)
        if (sfu_gpu_methods[i]->kind == SFU_WINDOW_LAYERS)
            layer_methods++;
        else if (strcmp(sfu_gpu_methods[i]->name, "pointwise") != 0) /* see test_stages */
            test_method(sfu_gpu_methods[i], contexts,
                        &(rng){.state = (uint64_t)given.seed << 16 | i});
    /* There are no random trials of defocus. test_defocus_layers has its reference. */
    CHECK_THAT(layer_methods == 1, "test_defocus_layers must force each method for layers");
    test_refusal(contexts);
    context_pair_close(&contexts);
    return check_summary();
}
