#include "run/plans.h"

#include <pthread.h>
#include <stdlib.h>

#include "media/system.h"

/* A folder of photos usually has an upright and a lying shape from each camera. */
enum { IDLE_SHAPES = 4 };

typedef struct entry {
    struct entry *next;
    int step, borrowers;
    sfu_image shape;
    sfu_plan *plan;
} entry;

struct cli_plans {
    pthread_mutex_t lock;
    entry *newest;
    int most_idle;
};

cli_plans *cli_plans_create(int step_count, sfu_error *error) {
    cli_plans *plans = cli_allocate(sizeof *plans, error);
    if (plans) {
        pthread_mutex_init(&plans->lock, NULL);
        plans->most_idle = IDLE_SHAPES * step_count;
    }
    return plans;
}

static void drop_idle(cli_plans *plans, int keep) {
    for (entry **link = &plans->newest; *link;) {
        entry *item = *link;
        if (item->borrowers > 0 || keep-- > 0) {
            link = &item->next;
            continue;
        }
        *link = item->next;
        sfu_plan_destroy(item->plan);
        free(item);
    }
}

void cli_plans_destroy(cli_plans *plans) {
    if (!plans)
        return;
    drop_idle(plans, 0);
    pthread_mutex_destroy(&plans->lock);
    free(plans);
}

int32_t cli_step_out_type(const cli_recipe *recipe, int step, const sfu_image *shape) {
    int32_t asked = recipe->settings->out_type;
    return asked && step == recipe->step_count - 1 ? asked : shape->type;
}

static entry *take_out(cli_plans *plans, int step, const sfu_image *shape) {
    for (entry **link = &plans->newest; *link; link = &(*link)->next) {
        entry *item = *link;
        if (item->step == step && cli_same_shape(&item->shape, shape)) {
            *link = item->next;
            return item;
        }
    }
    return NULL;
}

static entry *make(const cli_recipe *recipe, int step, const sfu_image *shape, sfu_error *error) {
    entry *item = cli_allocate(sizeof *item, error);
    if (!item)
        return NULL;
    *item = (entry){.step = step, .shape = *shape};
    if (sfu_plan_create(recipe->context, recipe->steps[step].filter->name,
                        recipe->steps[step].params, shape, cli_step_out_type(recipe, step, shape),
                        &item->plan, error) == SFU_OK)
        return item;
    free(item);
    return NULL;
}

const sfu_plan *cli_plans_borrow(const cli_recipe *recipe, int step, const sfu_image *shape,
                                 sfu_error *error) {
    /* A plan is made under the lock, since whoever waits is likely to want that very plan. */
    cli_plans *plans = recipe->plans;
    pthread_mutex_lock(&plans->lock);
    entry *item = take_out(plans, step, shape);
    if (!item)
        item = make(recipe, step, shape, error);
    if (item) {
        item->borrowers++;
        item->next = plans->newest;
        plans->newest = item;
    }
    pthread_mutex_unlock(&plans->lock);
    return item ? item->plan : NULL;
}

void cli_plans_give_back(cli_plans *plans, const sfu_plan *plan) {
    pthread_mutex_lock(&plans->lock);
    for (entry *item = plans->newest; item; item = item->next)
        item->borrowers -= item->plan == plan;
    drop_idle(plans, plans->most_idle);
    pthread_mutex_unlock(&plans->lock);
}
