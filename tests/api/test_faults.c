/* Fails every allocation and thread start in turn, and cancels at every progress call. Each call
 * then gives a clean error or the right result, leaks nothing, and leaves its context usable. */
#include <string.h>

#include "api/allocator.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/scenes.h"

static options given;
static long failed_threads;

static void check_result(const scene *s, const ref_picture *wanted, const char *what) {
    ref_picture got = scene_result(s);
    check_identical(&got, wanted, what);
    ref_picture_free(&got);
}

static usage play_with(scene *s, faults plan, const ref_picture *wanted) {
    sfu_context *context = NULL;
    check_error.message[0] = 0;
    allocator_watch(plan);
    sfu_status status = sfu_context_create(&given.context, &context, &check_error);
    if (status == SFU_OK)
        status = scene_play(s, context, NULL, NULL);
    if (status != SFU_OK)
        check_refusal(__FILE__, __LINE__, status, SFU_ERROR_MEMORY, "memory");
    if (status != SFU_OK && context && !plan.then_all &&
        CHECK_OK(scene_play(s, context, NULL, NULL)))
        status = SFU_OK;
    sfu_context_destroy(context);
    usage used = allocator_stop();
    failed_threads += used.failed_threads;
    CHECK_THAT(used.leaked == 0, "%ld blocks leaked when request %ld failed", used.leaked,
               plan.fail_at);
    if (status == SFU_OK)
        check_result(s, wanted, "after a failed request");
    return used;
}

static void test_failed_requests(scene *s, const ref_picture *wanted) {
    for (int then_all = 0; then_all < 2; then_all++) {
        faults plan = {.fail_at = 1, .then_all = then_all};
        while (play_with(s, plan, wanted).failed > 0)
            plan.fail_at++;
        CHECK(plan.fail_at > 2);
    }
}

static int count_down(void *user, double fraction) {
    (void)fraction;
    return --*(int *)user == 0;
}

static void test_cancelling(scene *s, const ref_picture *wanted, int threads) {
    sfu_context_params params = given.context;
    params.threads = threads;
    allocator_watch((faults){0});
    sfu_context *context = context_open(params);
    /* After the first hundred calls, which pass through every stage, the steps grow. */
    for (int call = 1, left = 0; left <= 0; call += 1 + call / 100) {
        left = call;
        sfu_status status = scene_play(s, context, count_down, &left);
        CHECK_THAT(status == (left <= 0 ? SFU_ERROR_CANCELLED : SFU_OK),
                   "status %d when cancelled at call %d", status, call);
    }
    sfu_context_destroy(context);
    CHECK(allocator_stop().leaked == 0);
    check_result(s, wanted, "after cancelled runs");
}

/* The call that makes its own plan and depth map, on the shared context. */
static void test_one_call(scene *s) {
    for (faults plan = {.fail_at = 1};; plan.fail_at++) {
        const sfu_image *source = &s->source.image, *destination = &s->destination.image;
        allocator_watch(plan);
        sfu_status status =
            sfu_defocus(NULL, NULL, source, &s->depth.image, destination, &check_error);
        usage used = allocator_stop();
        CHECK(status == SFU_OK || (status == SFU_ERROR_MEMORY && used.failed));
        if (!used.failed)
            break;
    }
    allocator_watch((faults){0});
    CHECK_OK(sfu_defocus(NULL, NULL, &s->source.image, &s->depth.image, &s->destination.image,
                         &check_error));
    CHECK(allocator_stop().leaked == 0);
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    given.context.threads = 3;
    sfu_context *context = context_open(given.context);
    scene s;
    for (size_t i = 0; scene_create(&s, i, (sfu_size){12, 200}); i++) {
        if (options_select(&given, s.t.filter) && CHECK_OK(scene_play(&s, context, NULL, NULL))) {
            ref_picture wanted = scene_result(&s);
            test_failed_requests(&s, &wanted);
            test_cancelling(&s, &wanted, 1);
            test_cancelling(&s, &wanted, 3);
            if (s.depth.image.data)
                test_one_call(&s);
            ref_picture_free(&wanted);
        }
        scene_free(&s);
    }
    sfu_context_destroy(context);
    CHECK(failed_threads > 0 || given.filters || strcmp(given.context.device, "cpu") != 0);
    return check_summary();
}
