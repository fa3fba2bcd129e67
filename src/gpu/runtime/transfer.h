/* Moving the part of a host view that one piece needs to and from dense pinned memory. */
#ifndef SFU_GPU_RUNTIME_TRANSFER_H
#define SFU_GPU_RUNTIME_TRANSFER_H

#include "base/pool.h"
#include "ops/backend.h"

/* The part of `view` that the outputs in `rect` read. With wrap it may reach outside the view. */
sfu_rect sfu_transfer_rect(const sfu_format *format, sfu_halo halo, const sfu_view *view,
                           sfu_rect rect);

/* The layout of a dense copy of `rect`: planar if `view` is, and otherwise interleaved. */
sfu_view sfu_transfer_view(const sfu_view *view, sfu_rect rect);

size_t sfu_transfer_bytes(const sfu_view *dense);

/* `period` is the image's size, after which a wrapped view repeats. */
void sfu_transfer_pack(sfu_pool *pool, const sfu_view *view, sfu_size period,
                       const sfu_view *dense);
void sfu_transfer_unpack(sfu_pool *pool, const sfu_view *dense, const sfu_view *view);

#endif
