/* What JPEG's decoder and encoder share. */
#ifndef IO_CODECS_JPEG_H
#define IO_CODECS_JPEG_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

/* After jpeglib.h, on whose settings the numbers of its messages depend. */
#include <jerror.h>

#include "imageio/codec.h"

#define JPEG_EXIF_PREFIX "Exif\0\0"
#define JPEG_XMP_PREFIX "http://ns.adobe.com/xap/1.0/\0"
#define JPEG_PHOTOSHOP_PREFIX "Photoshop 3.0\0"

enum { JPEG_BUFFER_SIZE = 1 << 16, JPEG_ROWS_AT_ONCE = 16 };

/* libjpeg's errors set the message and jump to `escape`. Set both before each call into it. */
typedef struct jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    sfu_error *error;
} jpeg_errors;

struct jpeg_error_mgr *io_jpeg_errors(jpeg_errors *errors);

/* Sets a compressor up for 8-bit grey, RGB or CMYK. */
void io_jpeg_set_picture(j_compress_ptr jpeg, int width, int height, int channels, int quality);

#endif
