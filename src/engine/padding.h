/* Constant borders, and a different border for each axis.
 *
 * A method knows one border, which is never constant. Along an axis that has another, the method is
 * given a larger image, whose margins hold what that border would put there. The margins are as
 * wide as the window reaches, so the method's own border has no effect on that axis. Only the part
 * of this padded image that one strip reads is ever made. */
#ifndef SFU_ENGINE_PADDING_H
#define SFU_ENGINE_PADDING_H

#include "ops/stages.h"

/* Runs a stage, on padded inputs if its format needs them. The job is in the coordinates of the
 * image itself. */
sfu_status sfu_run_stage(sfu_device *device, const sfu_stage *stage, const sfu_job *job,
                         sfu_error *error);

#endif
