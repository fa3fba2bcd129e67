/* Finds out what an output has failed to keep, by reading it back. What a container holds varies
 * with its codec and with FFmpeg's version, and muxers drop the rest without a word. */
#ifndef CLI_MEDIA_VIDEO_AUDIT_H
#define CLI_MEDIA_VIDEO_AUDIT_H

#include "command/command.h"
#include "media/video/decoder.h"
#include "media/video/report.h"

/* Adds as keys the names of all that the clip has and its output should have too, such as "the
 * field order" or "the tag title". The decoder is at its first picture. */
bool cli_audit_list(const cli_decoder *decoder, const cli_settings *settings, AVDictionary **parts,
                    sfu_error *error);

/* Reports as lost those of the `expected` parts that a finished file lacks. */
bool cli_audit_file(int descriptor, const AVDictionary *expected, const cli_settings *settings,
                    cli_report *report, sfu_error *error);

#endif
