/* What a back end offers the front door. */
#ifndef SFU_OPS_BACKEND_H
#define SFU_OPS_BACKEND_H

#include "ops/operation.h"

/* Maps the progress of one job onto its share of the whole run. */
typedef struct sfu_reporter {
    sfu_progress callback;
    void *user;
    double start, span;
} sfu_reporter;

/* Call on the thread that started the run. True if it is to be cancelled. */
static inline bool sfu_report(const sfu_reporter *reporter, double fraction) {
    return reporter->callback &&
           reporter->callback(reporter->user, reporter->start + reporter->span * fraction) != 0;
}

/* The unit of work: fill `destination`. The front door has checked everything: the views do not
 * overlap, the destination is not empty, and the source and depth hold all that its halo needs, as
 * found by sfu_source_column and sfu_source_row. They may hold no more than that. With the wrap
 * border the destination may reach outside the image. */
typedef struct sfu_job {
    sfu_view source, destination;
    sfu_view mask, depth;
    void *stream;
    sfu_reporter reporter;
} sfu_job;

/* With wrap, a source either carries its own margin, or holds a whole period of the axis. */
static inline int32_t sfu_source_index(sfu_border border, int32_t index, int32_t length,
                                       int32_t first_held, int32_t held) {
    if (border != SFU_BORDER_WRAP)
        return sfu_border_index(border, index, length);
    if (index >= first_held && index - first_held < held)
        return index;
    return first_held + sfu_border_index(border, index - first_held, length);
}

/* The column or row of `source` that stands for one of the endless bordered image, or SFU_OUTSIDE.
 */
static inline int32_t sfu_source_column(const sfu_operation *operation, const sfu_view *source,
                                        int32_t x) {
    return sfu_source_index(operation->border, x, operation->size.width, source->origin.x,
                            source->image.width);
}

static inline int32_t sfu_source_row(const sfu_operation *operation, const sfu_view *source,
                                     int32_t y) {
    return sfu_source_index(operation->border, y, operation->size.height, source->origin.y,
                            source->image.height);
}

/* An operation made ready for one device. It is not changed by running. */
typedef struct sfu_prepared {
    void *state;
    sfu_size grain;
    char method[96]; /* in words: "fft, 256x256 tiles, f32" */
} sfu_prepared;

typedef struct sfu_backend sfu_backend;

/* The first member of each back end's own device struct. */
typedef struct sfu_device {
    const sfu_backend *backend;
    char name[32];
} sfu_device;

typedef void (*sfu_device_visitor)(void *user, const sfu_device_info *info);

struct sfu_backend {
    const char *name; /* "cpu", "cuda", "opencl" */
    bool has_device_memory;

    void (*list)(sfu_device_visitor visit, void *user);

    /* `which` is what follows the colon of the device's name, or NULL. */
    sfu_status (*open)(const char *which, const sfu_context_params *params, sfu_device **device,
                       sfu_error *error);
    void (*close)(sfu_device *device);

    /* The operation outlives what is prepared, at the same address. It is never SFU_OP_COPY. A
     * failure leaves nothing to release. */
    sfu_status (*prepare)(sfu_device *device, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error);
    void (*release)(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared);
    sfu_status (*run)(sfu_device *device, const sfu_operation *operation,
                      const sfu_prepared *prepared, const sfu_job *job, sfu_error *error);

    /* Fills the destination with the source's pixels at the same place, as sfu_convert does. */
    sfu_status (*copy)(sfu_device *device, const sfu_job *job, sfu_error *error);

    /* The destination holds the filtered pixels, on the source's scale. Makes it source + mask *
     * (filtered - source), premultiplied and in the operation's light. Where the mask is 0 or less
     * (or NaN), or full or more, that is exactly the one or the other. */
    sfu_status (*blend)(sfu_device *device, const sfu_operation *operation, const sfu_job *job,
                        sfu_error *error);

    /* Device memory, if it has any. Freeing waits for queued work that uses it. */
    sfu_status (*allocate)(sfu_device *device, size_t bytes, void **address, sfu_error *error);
    void (*free)(sfu_device *device, void *address);
};

#endif
