/* libjxl, for JPEG XL. */
#ifndef IO_CODECS_JXL_H
#define IO_CODECS_JXL_H

#include <jxl/decode.h>
#include <jxl/encode.h>
#include <jxl/thread_parallel_runner.h>
#include <jxl/version.h>

#include "imageio/codec.h"
#include "imageio/library.h"

/* clang-format off */
#define IO_JXL_FUNCTIONS(X) \
    X(JxlColorEncodingSetToLinearSRGB) X(JxlDecoderCreate) \
    X(JxlDecoderDestroy) X(JxlDecoderGetBasicInfo) X(JxlDecoderGetBoxType) \
    X(JxlDecoderGetColorAsEncodedProfile) X(JxlDecoderGetColorAsICCProfile) \
    X(JxlDecoderGetExtraChannelInfo) X(JxlDecoderGetFrameHeader) X(JxlDecoderGetICCProfileSize) \
    X(JxlDecoderProcessInput) X(JxlDecoderReleaseBoxBuffer) X(JxlDecoderReset) \
    X(JxlDecoderSetBoxBuffer) X(JxlDecoderSetDecompressBoxes) X(JxlDecoderSetImageOutBuffer) \
    X(JxlDecoderSetInput) X(JxlDecoderSetParallelRunner) X(JxlDecoderSetPreferredColorProfile) \
    X(JxlDecoderSubscribeEvents) X(JxlEncoderAddBox) X(JxlEncoderAddImageFrame) \
    X(JxlEncoderCloseInput) X(JxlEncoderCreate) X(JxlEncoderDestroy) \
    X(JxlEncoderFrameSettingsCreate) X(JxlEncoderFrameSettingsSetOption) \
    X(JxlEncoderInitBasicInfo) X(JxlEncoderInitFrameHeader) X(JxlEncoderProcessOutput) \
    X(JxlEncoderSetBasicInfo) X(JxlEncoderSetColorEncoding) X(JxlEncoderSetFrameDistance) \
    X(JxlEncoderSetFrameHeader) X(JxlEncoderSetFrameLossless) X(JxlEncoderSetICCProfile) \
    X(JxlEncoderSetParallelRunner) X(JxlEncoderUseBoxes)
/* clang-format on */

/* clang-format off */
#define IO_JXL_THREAD_FUNCTIONS(X) \
    X(JxlThreadParallelRunner) X(JxlThreadParallelRunnerCreate) X(JxlThreadParallelRunnerDestroy)
/* clang-format on */

extern struct io_jxl { IO_JXL_FUNCTIONS(IO_POINTER) } io_jxl;

extern struct io_jxl_threads { IO_JXL_THREAD_FUNCTIONS(IO_POINTER) } io_jxl_threads;

/* Opens the libraries, and gives a new runner of threads, or NULL. */
void *io_jxl_open(sfu_error *error);

JxlPixelFormat io_jxl_format(int channels, io_sample sample);

/* The space that libjxl's numbers describe; unstated if they leave a part of it unknown. */
io_colour_space io_jxl_space(const JxlColorEncoding *encoding);

/* Whether there are such numbers for a space, and what they are. */
bool io_jxl_can_state(const io_colour_space *space);
JxlColorEncoding io_jxl_encoding(const io_colour_space *space, bool grey);

#endif
