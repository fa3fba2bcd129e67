/* libjxl, for JPEG XL. A frame's own metadata is its JxlColorEncoding, if it has one. */
#ifndef IO_CODECS_JXL_H
#define IO_CODECS_JXL_H

#include <jxl/decode.h>
#include <jxl/encode.h>
#include <jxl/thread_parallel_runner.h>
#include <jxl/version.h>

#include "io/codec.h"
#include "io/library.h"

/* clang-format off */
#define IO_JXL_FUNCTIONS(X) \
    X(JxlDecoderCreate) X(JxlDecoderDestroy) X(JxlDecoderReset) X(JxlDecoderSubscribeEvents) \
    X(JxlDecoderSetParallelRunner) X(JxlDecoderSetInput) X(JxlDecoderProcessInput) \
    X(JxlDecoderGetBasicInfo) X(JxlDecoderGetExtraChannelInfo) X(JxlDecoderGetFrameHeader) \
    X(JxlDecoderGetICCProfileSize) X(JxlDecoderGetColorAsICCProfile) \
    X(JxlDecoderSetPreferredColorProfile) X(JxlDecoderSetDecompressBoxes) X(JxlDecoderGetBoxType) \
    X(JxlDecoderSetBoxBuffer) X(JxlDecoderReleaseBoxBuffer) X(JxlEncoderCreate) \
    X(JxlEncoderSetParallelRunner) X(JxlEncoderInitBasicInfo) X(JxlEncoderSetBasicInfo) \
    X(JxlEncoderSetICCProfile) X(JxlEncoderSetColorEncoding) X(JxlColorEncodingSetToSRGB) \
    X(JxlColorEncodingSetToLinearSRGB) X(JxlEncoderUseBoxes) X(JxlEncoderAddBox) \
    X(JxlEncoderFrameSettingsCreate) X(JxlEncoderFrameSettingsSetOption) \
    X(JxlEncoderSetFrameDistance) X(JxlEncoderSetFrameLossless) X(JxlEncoderInitFrameHeader) \
    X(JxlEncoderSetFrameHeader) X(JxlEncoderAddImageFrame) X(JxlEncoderCloseInput) \
    X(JxlEncoderProcessOutput)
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

#endif
