/* Progress comes on the calling thread, from 0 to 1 and never backwards, and can cancel. */
#include <pthread.h>

#include "support/check.h"
#include "support/scenes.h"

typedef struct watcher {
    pthread_t thread;
    double last;
    int calls, calls_between;
    double cancel_from;
    bool cancelled;
} watcher;

static int watch(void *user, double fraction) {
    watcher *w = user;
    CHECK(pthread_equal(pthread_self(), w->thread));
    CHECK_THAT(fraction >= w->last && fraction <= 1, "progress went from %.17g to %.17g", w->last,
               fraction);
    CHECK_THAT(!w->cancelled, "called again after it cancelled");
    w->last = fraction;
    w->calls++;
    w->calls_between += fraction > 0 && fraction < 1;
    return w->cancelled = fraction >= w->cancel_from;
}

/* A large image must report as it goes, and stop when it is told to. */
static void test_long_run(void) {
    check_context("a long run");
    sfu_context *context = context_open((sfu_context_params){.threads = 1});
    sfu_image image = {SFU_U8, 2000, 3000, .channels = 1}, source = image;
    source.data = &(uint8_t){7};
    sfu_plan *plan = NULL;
    if (CHECK_OK(sfu_image_alloc(context, &image, &check_error)) &&
        CHECK_OK(sfu_plan_create(context, "box", NULL, &image, 0, &plan, &check_error))) {
        uint8_t *last = (uint8_t *)image.data + 2000 * 3000 - 1;
        *last = 0;
        watcher w = {pthread_self(), .cancel_from = 0.01};
        sfu_run_params run = {sizeof run, .source = &source, .destination = &image,
                              .progress = watch, .user = &w};
        CHECK_FAILS(sfu_plan_run(plan, &run, &check_error), SFU_ERROR_CANCELLED, "cancel");
        CHECK(w.calls_between > 0 && w.last < 0.5 && *last == 0);
    }
    sfu_plan_destroy(plan);
    sfu_image_free(context, &image);
    sfu_context_destroy(context);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    given.context.threads = 3;
    sfu_context *context = context_open(given.context);
    scene s;
    for (size_t i = 0; scene_create(&s, i, (sfu_size){90, 400}); i++) {
        watcher w = {pthread_self(), .cancel_from = 0};
        CHECK_FAILS(scene_play(&s, context, watch, &w), SFU_ERROR_CANCELLED, "cancel");
        w = (watcher){pthread_self(), .cancel_from = 2};
        CHECK_OK(scene_play(&s, context, watch, &w));
        CHECK_THAT(w.last == 1, "progress ended at %.17g", w.last);
        scene_free(&s);
    }
    sfu_context_destroy(context);
    test_long_run();
    return check_summary();
}
