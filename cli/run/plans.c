#include "run/plans.h"

#include <pthread.h>
#include <stdlib.h>

#include "command/params.h"
#include "media/system.h"

/* A folder of photos usually has an upright and a lying shape from each camera. */
enum { IDLE_SHAPES = 4 };

typedef struct entry {
    struct entry *next;
    int borrowers;
    cli_plan_request request;
    sfu_plan *plan;
    void *params; /* a copy, which `request` points to */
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
        cli_params_free(item->request.filter, item->params);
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

static entry *take_out(cli_plans *plans, const cli_plan_request *request) {
    for (entry **link = &plans->newest; *link; link = &(*link)->next) {
        entry *item = *link;
        if (item->request.filter == request->filter &&
            cli_params_equal(request->filter, item->params, request->params) &&
            item->request.out_type == request->out_type &&
            cli_same_shape(&item->request.shape, &request->shape)) {
            *link = item->next;
            return item;
        }
    }
    return NULL;
}

static entry *make(const cli_plan_request *request, sfu_error *error) {
    entry *item = cli_allocate(sizeof *item, error);
    if (!item)
        return NULL;
    item->request = *request;
    item->request.params = item->params = cli_params_copy(request->filter, request->params);
    if (!item->params)
        (void)io_no_memory(error);
    else if (sfu_plan_create(request->context, request->filter->name, item->params, &request->shape,
                             request->out_type, &item->plan, error) == SFU_OK)
        return item;
    cli_params_free(request->filter, item->params);
    free(item);
    return NULL;
}

const sfu_plan *cli_plans_borrow(cli_plans *plans, const cli_plan_request *request,
                                 sfu_error *error) {
    /* A plan is made under the lock, since whoever waits is likely to want that very plan. */
    pthread_mutex_lock(&plans->lock);
    entry *item = take_out(plans, request);
    if (!item)
        item = make(request, error);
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
