/* The types that files store samples in, which are more than the four that the library filters. */
#ifndef IO_SAMPLES_H
#define IO_SAMPLES_H

#include <stdbool.h>

#include <sfumato.h>

typedef enum io_sample {
    IO_U8,
    IO_U16,
    IO_U32,
    IO_U64,
    IO_I8,
    IO_I16,
    IO_I32,
    IO_I64,
    IO_F16,
    IO_F32,
    IO_F64,
    IO_BOOL,
    IO_SAMPLE_COUNT
} io_sample;

typedef struct io_sample_info {
    const char *name; /* for messages */
    char kind;        /* as in NumPy: 'u', 'i', 'f' or 'b' */
    size_t size;
    sfu_type working;    /* the type that it is filtered in */
    double black, white; /* the ends of an integer's range, and 0 and 1 for a float */
} io_sample_info;

extern const io_sample_info io_samples[IO_SAMPLE_COUNT];

/* IO_SAMPLE_COUNT if there is no such type. */
io_sample io_sample_find(char kind, size_t size);

io_sample io_sample_of(int32_t type);

static inline bool io_sample_is_float(io_sample sample) {
    return io_samples[sample].kind == 'f';
}

void io_samples_load(io_sample sample, const void *from, double *to, size_t count);

/* Integers are rounded to nearest, halves up, and clamped; NaN becomes 0. */
void io_samples_store(io_sample sample, const double *from, void *to, size_t count);

/* Changes the type and keeps the values. */
void io_samples_cast(io_sample from_sample, const void *from, io_sample to_sample, void *to,
                     size_t count);

/* The value as it is after being stored in the type. */
double io_sample_round(io_sample sample, double value);

/* Whether the value is one of an integer type's, or within a float type's range. */
bool io_sample_holds(io_sample sample, double value);

/* Rounds floats, in place, to what a narrower type holds. NaN stays, since it marks a hole. */
void io_samples_round(io_sample stored, io_sample working, void *samples, size_t count);

/* Replaces each unsigned sample v of the first `colours` channels by full scale minus v. */
void io_samples_invert(io_sample sample, void *pixels, size_t count, int channels, int colours);

/* Stretches u8 or u16 samples from 0..`largest` to the whole range of their type. */
void io_samples_stretch(io_sample sample, void *samples, size_t count, unsigned largest);

/* Copies `count` items of `size` bytes, with the given strides in bytes. */
void io_copy_strided(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step,
                     size_t count, size_t size);

#endif
