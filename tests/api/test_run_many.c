/* Many runs at once give what they give one by one, report as one, and stop on the first fault. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/scenes.h"

enum { COUNT = 7 };

typedef struct watcher {
    pthread_t thread;
    double last, cancel_from;
    bool cancelled;
} watcher;

static int watch(void *user, double fraction) {
    watcher *w = user;
    CHECK(pthread_equal(pthread_self(), w->thread));
    CHECK_THAT(fraction >= w->last && fraction <= 1, "progress went from %.17g to %.17g", w->last,
               fraction);
    CHECK_THAT(!w->cancelled, "called again after it cancelled");
    w->last = fraction;
    return w->cancelled = fraction >= w->cancel_from;
}

/* `pixels` has room for the sources, the results, and one more image. */
static void check_runs(const sfu_plan *plan, sfu_size size, uint8_t *pixels) {
    size_t bytes = (size_t)size.width * (size_t)size.height;
    for (size_t i = 0; i < COUNT * bytes; i++)
        pixels[i] = (uint8_t)(i * 2654435761U >> 13);
    sfu_image images[2 * COUNT + 1];
    for (size_t i = 0; i < 2 * COUNT + 1; i++)
        images[i] = sfu_image_packed(pixels + i * bytes, SFU_U8, size.width, size.height, 1);
    sfu_image *results = &images[COUNT], *alone = &results[COUNT];
    sfu_run_params runs[COUNT];
    const sfu_run_params *list[COUNT];
    for (int i = 0; i < COUNT; i++) {
        runs[i] = (sfu_run_params){sizeof *runs, .source = &images[i], .destination = &results[i]};
        list[i] = &runs[i];
    }

    watcher w = {pthread_self(), .cancel_from = 2};
    CHECK_OK(sfu_plan_run_many(plan, list, COUNT, watch, &w, &check_error));
    CHECK(w.last == 1);
    for (int i = 0; i < COUNT; i++) {
        sfu_run_params run = {sizeof run, .source = &images[i], .destination = alone};
        CHECK_OK(sfu_plan_run(plan, &run, &check_error));
        CHECK(memcmp(alone->data, results[i].data, bytes) == 0);
    }

    for (int halves = 0; halves <= 2; halves++) {
        w = (watcher){pthread_self(), .cancel_from = halves / 2.0};
        CHECK_FAILS(sfu_plan_run_many(plan, list, COUNT, watch, &w, &check_error),
                    SFU_ERROR_CANCELLED, "cancel");
    }

    results[COUNT - 2].channels = 2;
    CHECK_FAILS(sfu_plan_run_many(plan, list, COUNT, NULL, NULL, &check_error), SFU_ERROR_INVALID,
                "destination has 2 channels");
    CHECK(sfu_plan_run_many(plan, list, COUNT, NULL, NULL, NULL) == SFU_ERROR_INVALID);
    CHECK_FAILS(sfu_plan_run_many(plan, NULL, 1, NULL, NULL, &check_error), SFU_ERROR_INVALID,
                "runs");
    CHECK_OK(sfu_plan_run_many(plan, NULL, 0, NULL, NULL, &check_error));
}

static void test_size(sfu_context *context, sfu_size size) {
    check_context("%dx%d", size.width, size.height);
    uint8_t *pixels = calloc((size_t)size.width * (size_t)size.height, 2 * COUNT + 1);
    sfu_image like = {SFU_U8, size.width, size.height, .channels = 1};
    sfu_plan *plan = NULL;
    if (CHECK(pixels) &&
        CHECK_OK(sfu_plan_create(context, "box", NULL, &like, 0, &plan, &check_error)))
        check_runs(plan, size, pixels);
    sfu_plan_destroy(plan);
    free(pixels);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    given.context.threads = 3;
    sfu_context *context = context_open(given.context);
    test_size(context, (sfu_size){9, 5});      /* side by side */
    test_size(context, (sfu_size){300, 400});  /* each of which is also cut into tiles */
    test_size(context, (sfu_size){1100, 960}); /* in turn */
    CHECK_FAILS(sfu_plan_run_many(NULL, NULL, 0, NULL, NULL, &check_error), SFU_ERROR_INVALID,
                "plan");
    sfu_context_destroy(context);
    return check_summary();
}
