/* What a source holds that its filtered copy will lack, in words for the user. */
#ifndef IO_OMISSIONS_H
#define IO_OMISSIONS_H

#include "imageio/sink.h"

typedef struct io_omissions {
    char lost[160];   /* "its depth map and gain map": what is gone if the source is replaced */
    char notice[400]; /* on those parts, and on metadata that was left out on purpose */
} io_omissions;

/* Either text is empty where there is nothing to tell. */
io_omissions io_find_omissions(const io_sink *sink);

#endif
