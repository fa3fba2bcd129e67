/* What the user asks of an output file. */
#ifndef IO_WRITE_OPTIONS_H
#define IO_WRITE_OPTIONS_H

#include <stdbool.h>

#include <sfumato.h>

typedef struct io_write_options {
    const char *format; /* an extension without its dot */
    int quality;        /* 1..100, for lossy formats */
    bool quality_given; /* otherwise a lossless source stays lossless, where the format can be */
    int bits;           /* 8 or 16, or 0 to keep the type where the format holds it */
    int32_t out_type;   /* the sfu_type that the user asked for, or 0 for the source file's own */
    double exposure;    /* stops, applied in linear light */
    bool strip;         /* leave out the metadata, except what the colours need */
    sfu_pair range;     /* the values that become black and white; one number is the white */
    bool filtered;      /* the rows have been through a filter */
    sfu_point origin;   /* where their first pixel lay in the source's frame */
} io_write_options;

#endif
