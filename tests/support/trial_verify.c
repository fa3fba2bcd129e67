/* Running a trial in several ways, and comparing the results with the reference and each other. */
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

/* How the pixels get to the library and back. */
typedef struct route {
    layout source, destination;
    sfu_rect output; /* empty for all of it */
    bool overlap;    /* the destination starts in or near the source's first pixel */
    sfu_point shift;
    bool on_device;
    sfu_point origin; /* the source pixel under the first output */
} route;

static bool upload(sfu_context *context, const sfu_image *host, sfu_image *device, bool copy) {
    *device = *host;
    device->memory = SFU_MEMORY_DEVICE;
    device->data = NULL;
    return CHECK_OK(sfu_image_alloc(context, device, &check_error)) &&
           (!copy || CHECK_OK(sfu_convert(context, host, device, &check_error)));
}

static bool run_on_device(sfu_context *context, const sfu_plan *plan, sfu_run_params run) {
    const sfu_image *host = run.destination;
    sfu_image source = {0}, destination = {0};
    bool done =
        upload(context, run.source, &source, true) && upload(context, host, &destination, false);
    run.source = &source;
    run.destination = &destination;
    done = done && CHECK_OK(sfu_plan_run(plan, &run, &check_error)) &&
           CHECK_OK(sfu_convert(context, &destination, host, &check_error));
    sfu_image_free(context, &source);
    sfu_image_free(context, &destination);
    return done;
}

static buffer buffer_of_part(const ref_picture *picture, sfu_rect rect, layout how) {
    ref_picture part = picture_cut(picture, rect);
    buffer b = buffer_create(&part, how);
    ref_picture_free(&part);
    return b;
}

/* Every view holds no more than the plan asks for, and lies against a guard page. */
static ref_picture travel(const trial *t, sfu_context *context, const sfu_plan *plan, route way) {
    sfu_size size = sfu_plan_output_size(plan);
    sfu_rect output = {0, 0, size.width, size.height};
    sfu_rect input = {0, 0, t->source.width, t->source.height}, masked = input;
    if (way.output.width) {
        output = way.output;
        input = sfu_plan_input_rect(plan, output);
        masked = ref_mask_separates(t->filter)
                     ? input
                     : (sfu_rect){output.x + way.origin.x, output.y + way.origin.y, output.width,
                                  output.height};
    }
    ref_picture result = {t->out_type ? t->out_type : t->source.type,
                          t->source.alpha,
                          output.width,
                          output.height,
                          t->source.channels,
                          NULL};
    sfu_rect held = {input.x, input.y, input.width + 2 * way.overlap,
                     input.height + 2 * way.overlap};
    held.x -= way.overlap;
    held.y -= way.overlap;
    buffer in = buffer_of_part(&t->source, held, way.source), out = {0}, mask = {0};
    sfu_image source = in.image, destination;
    if (way.overlap) {
        source = sfu_image_crop(&in.image, (sfu_rect){1, 1, input.width, input.height});
        destination = sfu_image_crop(
            &in.image, (sfu_rect){1 + way.shift.x, 1 + way.shift.y, output.width, output.height});
    } else {
        out = buffer_create(&result, way.destination);
        destination = out.image;
    }
    if (t->mask.samples) {
        way.destination.order = SFU_ORDER_RGBA;
        mask = buffer_of_part(&t->mask, masked, way.destination);
    }
    buffer guide = {0};
    if (t->guide.samples) {
        rng r = {.state = (uint64_t)way.overlap + way.source.order};
        guide = buffer_of_part(&t->guide, input, layout_random(&r, t->guide.channels));
    }
    sfu_run_params run = {.struct_size = sizeof run,
                          .inputs = &(sfu_input){&guide.image, {input.x, input.y}},
                          .input_count = t->guide.samples != NULL,
                          .source_origin = {input.x, input.y},
                          .destination_origin = {output.x, output.y},
                          .mask_origin = {masked.x, masked.y},
                          .source = &source,
                          .destination = &destination,
                          .mask = t->mask.samples ? &mask.image : NULL};
    if (way.on_device ? run_on_device(context, plan, run)
                      : CHECK_OK(sfu_plan_run(plan, &run, &check_error)))
        result = image_read(&destination);
    buffer_free(&guide);
    buffer_free(&mask);
    buffer_free(&out);
    buffer_free(&in);
    return result;
}

static ref_picture plan_and_travel(const trial *t, sfu_context *context, route way) {
    sfu_plan *plan = NULL;
    ref_picture result = {0};
    if (CHECK_OK(trial_plan(t, context, &plan)))
        result = travel(t, context, plan, way);
    sfu_plan_destroy(plan);
    return result;
}

ref_picture trial_run(const trial *t, sfu_context *context) {
    return plan_and_travel(t, context, (route){0});
}

ref_picture trial_run_plan(const trial *t, const sfu_plan *plan) {
    return travel(t, NULL, plan, (route){0});
}

static route random_route(const trial *t, rng *r) {
    route way = {.source = layout_random(r, t->source.channels)};
    way.destination = random_one_in(r, 2) ? way.source : layout_random(r, t->source.channels);
    return way;
}

static bool check_result(const ref_picture *got, route way, const ref_expectation *expected) {
    char what[96] = "whole run";
    sfu_rect part = way.output;
    if (part.width)
        snprintf(what, sizeof what, "run over %d,%d,%d,%d", part.x, part.y, part.width,
                 part.height);
    return got->samples &&
           CHECK(part.width ||
                 (got->width == expected->shape.width && got->height == expected->shape.height)) &&
           check_expected(got, (sfu_point){part.x, part.y}, expected, what);
}

/* The trial without its regions, and perhaps without its mask. */
static trial unlimited(const trial *t, bool keeps_mask) {
    trial step = *t;
    if (strcmp(t->filter, "pixelate") == 0 && !t->params.pixelate.size.is_set) {
        ref_params params = trial_params(t);
        sfu_size block = ref_block_size(&params.pixelate, &t->source);
        step.params.pixelate.size = (sfu_pair)SFU_SET_XY(block.width, block.height);
    }
    step.params.common.region = step.regions[0] = step.ellipses[0] = (sfu_rect){0};
    *(sfu_number *)trial_field(&step, "feather") = (sfu_number){0};
    if (!keeps_mask) {
        step.mask.samples = NULL;
        *(int32_t *)trial_field(&step, "invert-mask") = 0;
    }
    return step;
}

/* Several passes equal so many calls. Without weights, each is checked in its turn, and the next
 * starts from the library's own result. With `shares` the library shows no such result, so the
 * reference's serves. `filtered` gets the last result, if it is not NULL. */
static bool expect_passes(const trial *t, sfu_context *context, const ref_picture *shares,
                          ref_expectation *expected, ref_picture *filtered) {
    trial step = unlimited(t, false);
    int passes = 1;
    if (strcmp(t->filter, "box") == 0 && t->params.box.passes.is_set) {
        passes = t->params.box.passes.value;
        step.params.box.passes.value = 1;
    }
    bool sound = true;
    const ref_picture *other = t->guide.samples ? &t->guide : &t->weights;
    ref_picture previous = {0};
    for (int pass = 1; sound && pass <= passes; pass++) {
        step.out_type = pass == passes ? t->out_type : 0;
        ref_expectation_free(expected);
        *expected = ref_filter_weighted(t->filter, &step.params, other->samples ? other : NULL,
                                        &step.source, shares,
                                        step.out_type ? step.out_type : t->source.type);
        if (pass == passes && !filtered)
            break;
        step.source = shares ? ref_first_answers(expected) : trial_run(&step, context);
        sound = shares || check_result(&step.source, (route){0}, expected);
        ref_picture_free(&previous);
        previous = step.source;
    }
    if (filtered)
        *filtered = previous;
    else
        ref_picture_free(&previous);
    return sound;
}

/* A mask mixes the finished output with the source, and regions then mix that result. */
static bool expect(const trial *t, sfu_context *context, ref_expectation *expected) {
    ref_params params = trial_params(t);
    bool has_regions = params.common.region.width || t->regions[0].width || t->ellipses[0].width;
    ref_picture shares = {0}, filtered = {0};
    if (t->mask.samples)
        shares = ref_mask_shares(&t->mask, ref_more(t->filter, &params)->invert_mask);
    bool weighs =
        shares.samples && ref_mask_separates(t->filter) && !ref_is_derivative(t->filter, &params);
    bool sound = expect_passes(t, context, weighs ? &shares : NULL, expected,
                               shares.samples || has_regions ? &filtered : NULL);
    if (sound && shares.samples)
        ref_limit(expected, &t->source, &filtered, &shares);
    if (sound && shares.samples && has_regions) {
        trial masked = unlimited(t, true);
        ref_picture_free(&filtered);
        filtered = trial_run(&masked, context);
        sound = check_result(&filtered, (route){0}, expected);
    }
    if (sound && has_regions) {
        ref_picture_free(&shares);
        shares = ref_region_shares(t->filter, &params, t->source.width, t->source.height);
        ref_limit(expected, &t->source, &filtered, &shares);
    }
    ref_picture_free(&filtered);
    ref_picture_free(&shares);
    return sound;
}

static bool check_same_bytes(const trial *t, sfu_context *context, const ref_picture *first,
                             rng *r) {
    route way = random_route(t, r);
    way.overlap = first->type == t->source.type && random_one_in(r, 4);
    way.shift.x = random_one_in(r, 2) ? random_int(r, -1, 1) : 0;
    way.shift.y = random_one_in(r, 2) ? random_int(r, -1, 1) : 0;
    way.on_device = random_one_in(r, 3) && !context_is_cpu(context);
    ref_picture second = plan_and_travel(t, context, way);
    bool same = second.samples && check_identical(&second, first,
                                                  way.on_device ? "in device memory"
                                                  : way.overlap ? "into its own source"
                                                                : "on other threads and layouts");
    ref_picture_free(&second);
    return same;
}

static void check_part(const trial *t, sfu_context *context, const sfu_plan *plan,
                       const ref_expectation *expected, rng *r) {
    route way = random_route(t, r);
    int width = expected->shape.width, height = expected->shape.height;
    bool is_strip = random_one_in(r, 3);
    way.origin = expected->origin;
    way.output.x = is_strip ? 0 : random_int(r, 0, width - 1);
    way.output.y = random_int(r, 0, height - 1);
    way.output.width = is_strip ? width : random_int(r, 1, width - way.output.x);
    way.output.height = random_int(r, 1, height - way.output.y);
    ref_picture part = travel(t, context, plan, way);
    check_result(&part, way, expected);
    ref_picture_free(&part);
}

const char *trial_verify(const trial *t, context_pair contexts, rng *r) {
    static char description[256];
    sfu_plan *plan = NULL;
    if (!CHECK_OK(trial_plan(t, contexts.first, &plan)))
        return NULL;
    snprintf(description, sizeof description, "%s", sfu_plan_describe(plan));

    ref_expectation expected = {0};
    if (expect(t, contexts.first, &expected)) {
        route way = random_route(t, r);
        ref_picture whole = travel(t, contexts.first, plan, way);
        if (check_result(&whole, way, &expected) && check_same_bytes(t, contexts.second, &whole, r))
            check_part(t, contexts.first, plan, &expected, r);
        ref_picture_free(&whole);
    }
    ref_expectation_free(&expected);
    sfu_plan_destroy(plan);
    return description;
}
