"""The parameter lists of the filters' docstrings, from the library's own tables."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from . import _inputs, _native

_TABLES = _native.filters()

# What has no row in a table, or means more in Python.
_HELP = {
    "image": "(H, W) or (..., H, W, C): a NumPy, PyTorch, CuPy or Dask array, or a Pillow image",
    "region": "filter only (y, x, height, width), or a pair of slices such as "
    "numpy.s_[10:50, :80], or a list of those",
    "ellipse": "filter only the ellipse in such a rectangle, or a list of them; adds to region",
    "mask": "how much of the filtered picture shows, from 0 to True, 255, 65535 or 1.0; or a "
    "picture that selects by its alpha or its colours. Stretched if it has another size",
    "alpha": "what the last channel is: 'none', 'straight' or 'premultiplied'. "
    "Default: none, or what a Pillow image's mode says",
    "axes": "the one, two or three axes to filter; sequences and kernels follow their order. "
    "Default: the last two but for channels",
    "channel_axis": "where the channels are, or None for a stack (..., H, W) without any. "
    "Default: the last axis, if it is at most 4 long, or at most 16 and shorter than the two "
    "before it",
    "channel_order": "'rgb', 'bgr' (as in OpenCV), 'rgba', 'bgra', 'argb' or 'abgr'",
    "out": "the array to fill and return; it may be the image, or overlap it",
    "out_type": "'f32' or 'f64' for the same values neither rounded nor clamped. "
    "Default: the type of out, or else of the image",
    "device": "a name from sfumato.devices(). Default: where the image is",
    "threads": "CPU threads. Default: one for each core, or one for each Dask chunk",
    "block_size": "GPU threads per block; changes speed only",
}


def _help_of(row: "_native.Parameter") -> str:
    sentences = [row["help"].rstrip(".")]
    if row["choices"]:
        sentences.append("Names: " + ", ".join(map(repr, row["choices"])))
    if row["default_text"]:
        sentences.append(f"Default: {row['default_text']}")
    return ". ".join(sentences)


def document(function: Callable[..., Any]) -> None:
    rows = _TABLES.get(function.__name__, [])
    helps = {row["name"].replace("-", "_"): _help_of(row) for row in rows} | _HELP
    if "border" in helps:
        helps["border"] += ". Or one name for each axis, such as ('nearest', 'wrap') for (y, x)"
    for other in _inputs.rows(function.__name__):
        default = f". Default: {other['default_text']}" if other["default_text"] else ""
        helps[other["name"]] = f"{_inputs.describe(other)}. A stack may have one each{default}"
    lines = [inspect.cleandoc(function.__doc__ or ""), "", "Parameters", "----------"]
    for keyword in inspect.signature(function).parameters:
        lines += [keyword, textwrap.indent(textwrap.fill(helps.get(keyword, ""), 76), "    ")]
    function.__doc__ = "\n".join(lines)
