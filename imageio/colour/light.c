#include "imageio/colour/light.h"

#include <math.h>
#include <stdlib.h>

typedef struct row_job {
    const io_curves *curves;
    int colours;
    sfu_alpha alpha;
    double white, offset, nodata;
    bool rounds; /* the stored samples are integers */
} row_job;

/* The curve applies to straight colours. Light without cover, such as a flame, has no straight
 * form, and goes through the curve as it is. */
static double premultiplier(const row_job *job, const double *pixel, double opaque) {
    return job->alpha == SFU_ALPHA_PREMULTIPLIED && pixel[job->colours] > 0
               ? pixel[job->colours] / opaque
               : 1;
}

static void decode_pixel(const row_job *job, double *pixel) {
    double cover = premultiplier(job, pixel, job->white), scale = 1 / (job->white * cover);
    for (int c = 0; c < job->colours; c++)
        pixel[c] = isnan(pixel[c]) || pixel[c] == job->nodata
                       ? NAN
                       : cover * io_decode(job->curves, c, pixel[c] * scale);
    if (job->alpha)
        pixel[job->colours] /= job->white;
}

static void encode_pixel(const row_job *job, double *pixel) {
    double cover = premultiplier(job, pixel, 1), scale = 1 / cover;
    double alpha = job->alpha ? pixel[job->colours] * job->white : job->white;
    bool vanishes = job->rounds && alpha > 0 && alpha < 0.5;
    for (int c = 0; c < job->colours; c++) {
        if (isnan(pixel[c])) {
            pixel[c] = job->nodata;
            continue;
        }
        double value = job->white * io_encode(job->curves, c, pixel[c] * scale) + job->offset;
        pixel[c] = vanishes ? 0 : cover * (job->rounds && value > job->white ? job->white : value);
        if (job->rounds && floor(fmax(pixel[c], 0) + 0.5) == job->nodata)
            pixel[c] = job->nodata == job->white ? job->nodata - 1 : job->nodata + 1;
    }
    if (job->alpha)
        pixel[job->colours] = alpha;
}

static inline bool convert_rows(const row_job *job, void (*convert)(const row_job *, double *),
                                const sfu_image *from, const sfu_image *to, sfu_error *error) {
    size_t count = (size_t)from->width * (size_t)from->channels;
    double *values = malloc(count * sizeof *values);
    if (!values)
        return io_no_memory(error);
    for (int y = 0; y < from->height; y++) {
        io_samples_load(io_sample_of(from->type), (const char *)from->data + y * from->row_stride,
                        values, count);
        for (size_t i = 0; i < count; i += (size_t)from->channels)
            convert(job, values + i);
        io_samples_store(io_sample_of(to->type), values, (char *)to->data + y * to->row_stride,
                         count);
    }
    free(values);
    return true;
}

static row_job job_for(const io_curves *curves, const sfu_image *stored, double white,
                       double nodata) {
    io_sample sample = io_sample_of(stored->type);
    return (row_job){.curves = curves,
                     .colours = stored->channels - (stored->alpha != SFU_ALPHA_NONE),
                     .alpha = (sfu_alpha)stored->alpha,
                     .white = white,
                     .nodata = nodata,
                     .rounds = !io_sample_is_float(sample)};
}

bool io_rows_to_light(const io_curves *curves, const sfu_image *stored, double white, double nodata,
                      const sfu_image *light, sfu_error *error) {
    row_job job = job_for(curves, stored, white, nodata);
    return convert_rows(&job, decode_pixel, stored, light, error);
}

bool io_rows_from_light(const io_curves *curves, const sfu_image *light, double white,
                        double offset, double nodata, const sfu_image *stored, sfu_error *error) {
    row_job job = job_for(curves, stored, white, nodata);
    job.offset = offset;
    return convert_rows(&job, encode_pixel, light, stored, error);
}
