/* The kinds of video file, and what each can hold. Lists are ffmpeg's codec names, each between
 * spaces. */
#ifndef CLI_MEDIA_CONTAINERS_H
#define CLI_MEDIA_CONTAINERS_H

#include <stdbool.h>

typedef struct cli_container {
    const char *extension;
    const char *muxer; /* with its options */
    const char *video; /* a clip keeps its codec if that is listed, or else gets the first */
    const char *sound; /* these are copied */
    const char *sound_encoder; /* for the others; NULL if there can be no sound */
    const char *subtitles;     /* these are copied, and others left out */
    bool has_rotation, has_fixed_rate;
} cli_container;

typedef struct cli_codec {
    const char *name;
    const char *encoder; /* with its options */
    bool takes_crf;
} cli_codec;

/* NULL unless it can be written. */
const cli_container *cli_container_find(const char *extension);

bool cli_list_has(const char *list, const char *name);

/* The codec that a clip of `codec` gets in the container. */
const cli_codec *cli_container_codec(const cli_container *container, const char *codec);

#endif
