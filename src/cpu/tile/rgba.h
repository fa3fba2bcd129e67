/* A short way into and out of the planes for the commonest image with alpha: packed RGBA bytes in
 * stored light. Each function gives the bits of the long way, or returns false and does nothing. */
#ifndef SFU_CPU_TILE_RGBA_H
#define SFU_CPU_TILE_RGBA_H

#include "cpu/tile/planes.h"

bool sfu_rgba_read(const sfu_planes *planes, sfu_span span, void *const rows[]);
bool sfu_rgba_write(const sfu_planes *planes, sfu_span span, void *const rows[]);

#endif
