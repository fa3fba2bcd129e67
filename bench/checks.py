"""Whether a timed result is right: patches of it against the definitions, in double precision."""

import itertools
from collections.abc import Iterator

import numpy as np

from . import edges
from .cases import Case
from .images import Array, to_linear, to_srgb

PATCH = 48
# The side of the largest block in a wide sector window. A crop must cut the image between them.
SECTOR_BLOCK = 32
Window = tuple[slice, slice]


def _correlate(planes: Array, weights: Array, mode: str) -> Array:
    reach = len(weights) // 2
    margins = ((reach, reach), (reach, reach), (0, 0))
    padded = np.pad(planes, margins, "symmetric" if mode == "reflect" else "constant")
    size = [-(-side // 64) * 64 for side in padded.shape[:2]]
    spectrum = (
        np.fft.rfft2(padded, size, (0, 1)) * np.fft.rfft2(weights[::-1, ::-1], size)[..., None]
    )
    full = np.fft.irfft2(spectrum, size, (0, 1))
    return full[2 * reach : padded.shape[0], 2 * reach : padded.shape[1]]


def _weighted_mean(case: Case, patch: Array) -> Array:
    """With alpha, the colours come out premultiplied, which is how the bounds are stated."""
    values, weights = patch.astype(float), case.weights()
    mode = "reflect" if case.filter == "correlate" else "renormalize"
    top = float(np.iinfo(patch.dtype).max) if patch.dtype.kind == "u" else 1.0
    is_lens = case.filter in ("bokeh", "defocus") and case.option("light") != "stored"
    is_linear = is_lens and patch.dtype.kind == "u"
    has_alpha = case.option("alpha") is not None
    colours = values[..., :-1] if has_alpha else values
    if is_linear:
        colours[...] = to_linear(colours / top)
    if has_alpha:
        colours *= values[..., -1:] / top
    missing = np.isnan(values)
    valid = ~missing if missing.any() else np.ones_like(values[..., :1])
    mean = _correlate(np.nan_to_num(values), weights, mode) / _correlate(valid * 1.0, weights, mode)
    if missing.any() and case.option("nan") != "skip":
        mean[_correlate(missing * 1.0, (weights > 0) * 1.0, mode) > 0.5] = np.nan
    alpha = mean[..., -1:].clip(1e-9) / top if has_alpha else 1.0
    colours = mean[..., :-1] if has_alpha else mean
    if is_linear:
        colours[...] = to_srgb((colours / alpha).clip(0)) * top * alpha
    return mean


def _kuwahara(radius: int, patch: Array) -> Array:
    """The classic style on integers, with the colour guide."""
    side, (height, width) = radius + 1, patch.shape[:2]

    def square_sums(planes: Array) -> Array:
        table = np.pad(planes, ((side, radius), (side, radius), (0, 0))).cumsum(0).cumsum(1)
        rows = table[side:] - table[:-side]
        return np.asarray(rows[:, side:] - rows[:, :-side])

    values = patch.astype(np.int64)
    count, sums = square_sums(np.ones_like(values[..., :1])), square_sums(values)
    variance = (count * square_sums(values**2) - sums**2).sum(2, keepdims=True) / count**2
    least, result = np.full((height, width, 1), np.inf), np.empty(patch.shape)
    for y, x in itertools.product((0, radius), repeat=2):
        square = np.s_[y : y + height, x : x + width]
        result = np.where(variance[square] <= least, (sums / count)[square], result)
        least = np.minimum(least, variance[square])
    return result


def _ranked(case: Case, patch: Array, within: Window) -> Array:
    """The median or the erosion of a part of a patch, sample by sample."""
    reach, footprint = case.extent, case.footprint() != 0
    padded = np.pad(patch, ((reach, reach), (reach, reach), (0, 0)), "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, footprint.shape, (0, 1))[within]
    rank = footprint.sum() // 2 if case.filter == "median" else 0
    return np.array([np.partition(row[..., footprint], rank)[..., rank] for row in windows])


def _windows(shape: tuple[int, ...], reach: int) -> Iterator[tuple[Window, Window, Window]]:
    """At two corners and the centre: a patch, it with its halo, and the one within the other."""
    for share in (0, 0.5, 1):
        spans = []
        for side in shape[:2]:
            start = int(share * max(0, side - PATCH))
            first = max(0, start - reach) // SECTOR_BLOCK * SECTOR_BLOCK
            stop = start + PATCH
            spans.append(np.s_[start:stop, first : stop + reach, start - first : stop - first])
        patch, with_halo, within = zip(*spans, strict=True)
        yield patch, with_halo, within


def _is_close(case: Case, result: Array, exact: Array, image: Array) -> bool:
    if image.dtype.kind == "f":
        # Sums of denormals have no relative precision, so the smallest normal is the floor.
        bound = max(1e-5 * float(np.nanmax(np.abs(image))), float(np.finfo(image.dtype).tiny))
        return np.allclose(result, exact, 0, bound, equal_nan=True)
    if case.option("alpha"):
        result = np.dstack([result[..., :-1] * (result[..., -1:] / 255), result[..., -1]])
        return np.allclose(result, exact, 0, 4.5 if case.filter == "defocus" else 2)
    levels = {"box": 0, "kuwahara": 0, "defocus": 4}.get(case.filter, image.itemsize)
    return np.allclose(result, np.floor(exact + 0.5 + 1e-7), 0, levels)


def is_right(case: Case, image: Array, result: Array) -> bool:
    image, result = np.atleast_3d(image), np.atleast_3d(result)
    # These have no short definition. The test suite holds the portable path to a long one.
    is_plain = image.dtype.kind == "u" and not case.options
    is_kuwahara = case.filter == "kuwahara"
    by_portable_path = case.filter == "sharpen" or (is_kuwahara and not is_plain)
    reach = SECTOR_BLOCK + 2 * case.extent if is_kuwahara else len(case.weights()) // 2
    reach *= 2 if case.keeps_edges else 1
    for index, (patch, with_halo, within) in enumerate(_windows(image.shape, reach)):
        source = image[with_halo]
        if by_portable_path:
            portable = case.call(source, None, device="cpu:generic")()[within]
            bound = 1 if image.dtype.kind == "u" else 1e-5
            right = np.isclose(result[patch], portable, 0, bound, equal_nan=True).mean() >= 0.99
        elif case.keeps_edges:
            exact = edges.by_definition(case, source)[within]
            right = np.allclose(result[patch], exact, 0, edges.white(image) / 255)
        elif case.has_footprint:
            right = np.array_equal(result[patch], _ranked(case, source, within))
        elif is_kuwahara:
            right = _is_close(case, result[patch], _kuwahara(case.extent, source)[within], source)
        elif case.filter == "defocus" and index > 0:
            # The sky in the first patch is plain bokeh, and the subject in the second is sharp.
            return np.array_equal(result[patch], image[patch])
        else:
            right = _is_close(case, result[patch], _weighted_mean(case, source)[within], source)
        if not right:
            return False
    return True


def peer_agrees(case: Case, ours: Array, theirs: Array) -> bool:
    """Whether a peer did the same job all over the image, allowing for its borders and rounding."""
    reach = case.extent if case.filter == "kuwahara" else len(case.weights()) // 2
    inside = np.s_[reach : -reach - 1 : 7, reach : -reach - 1 : 7]
    if case.has_footprint:
        return np.array_equal(ours[inside], theirs[inside])
    top = np.iinfo(ours.dtype).max if ours.dtype.kind == "u" else 1
    return bool(np.abs(ours[inside].astype(float) - theirs[inside]).mean() <= top * 2 / 255)
