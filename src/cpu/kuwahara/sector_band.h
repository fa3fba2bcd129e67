/* Finding one's way in an sfu_sector_band. For sectors.c only. */
#ifndef SFU_CPU_KUWAHARA_SECTOR_BAND_H
#define SFU_CPU_KUWAHARA_SECTOR_BAND_H

#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/simd/real.h"

/* A vector holds this many columns of a band. Planes are summed up to a GROUP at once. */
enum { COLUMNS = LANES / BLOCK_LANES, GROUP = 4 };

INLINE ptrdiff_t place_of(const sfu_sector_band *band, int plane, int32_t x) {
    return plane * band->stride + (ptrdiff_t)x * BLOCK_LANES;
}

INLINE const real *plane_at(const sfu_sector_band *band, int plane, int32_t x) {
    return (const real *)band->planes + place_of(band, plane, x);
}

INLINE bool is_whole_at(const sfu_sector_band *band, int32_t x) {
    return x >= band->first_whole && x + COLUMNS <= band->end_whole;
}

INLINE bool has_squares(const sfu_sector_band *band) {
    return REAL_BITS == 32 && band->has_squares;
}

#endif
