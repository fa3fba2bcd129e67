/* What a back end offers the engine. */
#ifndef SFU_OPS_BACKEND_H
#define SFU_OPS_BACKEND_H

#include "ops/operation.h"

/* The most images that a filter or an operation reads besides its source and a mask. */
#define SFU_MAX_INPUTS 3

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

/* The unit of work: fill `destination`. Everything has been checked. The destination is not empty
 * and overlaps no other view; under the wrap border it may reach outside the image. The source and
 * the other inputs hold all that the halo needs (see sfu_source_column), and perhaps no more. */
typedef struct sfu_job {
    sfu_view source, destination;
    sfu_view inputs[SFU_MAX_INPUTS]; /* what the window reads besides, such as a depth map */
    sfu_view mask;                   /* for `blend`, and for weighing by it */
    sfu_point grid_origin;           /* the whole output's first pixel, where tile grids start */
    void *stream;
    sfu_reporter reporter;

    /* With SFU_FEATURE_SLICES, the window reads these, one for each slice of its footprint, and the
     * source gives only the samples that an output keeps. They are laid out as the source is, or
     * else packed in its order. One that is left out has no data. A GPU has them in its memory. */
    const sfu_view *slices;
} sfu_job;

/* One of the slices that the window reads. A flat window has only the source. */
static inline const sfu_view *sfu_job_slice(const sfu_job *job, int32_t slice) {
    return job->slices ? &job->slices[slice] : &job->source;
}

/* An operation made ready for one device. It is not changed by running. */
typedef struct sfu_prepared {
    void *state;
    sfu_halo halo; /* how far the method reads: the window's halo, or further */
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

    /* The operation outlives what is prepared, at the same address. It has a window. A
     * failure leaves nothing to release. */
    sfu_status (*prepare)(sfu_device *device, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error);
    void (*release)(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared);
    sfu_status (*run)(sfu_device *device, const sfu_operation *operation,
                      const sfu_prepared *prepared, const sfu_job *job, sfu_error *error);

    /* Fills the destination with the source's pixels at the same place, as sfu_convert does. */
    sfu_status (*copy)(sfu_device *device, const sfu_job *job, sfu_error *error);

    /* The destination holds the filtered pixels, on the source's scale. Makes it source + mask *
     * (filtered - source), premultiplied and in the format's light. Where the mask is 0 or less
     * (or NaN), or full or more, that is exactly the one or the other. */
    sfu_status (*blend)(sfu_device *device, const sfu_format *format, const sfu_job *job,
                        sfu_error *error);

    /* Device memory, if it has any. Freeing waits for queued work that uses it. */
    sfu_status (*allocate)(sfu_device *device, size_t bytes, void **address, sfu_error *error);
    void (*free)(sfu_device *device, void *address);
};

#endif
