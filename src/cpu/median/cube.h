/* The median of 3 x 3 x 3 plain integers, read straight from the slices.
 *
 * Every row of a volume enters three windows of slices, and is short. Copying it each time to add
 * its border would take longer than the network does. So only the tile's first and last columns are
 * copied, into one short row that the network runs on separately. */
#ifndef SFU_CPU_MEDIAN_CUBE_H
#define SFU_CPU_MEDIAN_CUBE_H

#include "cpu/median/keys.h"
#include "cpu/median/network_simd.h"
#include "cpu/tile/sweep.h"

/* Sets what a step of sfu_network_kernels.cube prefetches, by either way of reading. */
void sfu_cube_find_upcoming(const sfu_job *job, const sfu_sweep *sweep, sfu_square_step *step);

/* For a job with that window, and without gaps. */
bool sfu_cube_can_read_directly(const sfu_keys *keys, const sfu_tile *tile);

/* `kept` is for the network, and `spare` has room for one row of the tile. */
void sfu_cube_run_directly(const sfu_keys *keys, const sfu_tile *tile, void *kept, void *spare);

#endif
