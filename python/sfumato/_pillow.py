"""Pillow images to arrays and back. Only imported once one has been passed."""

import contextlib
import struct
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageChops

from . import _masks
from ._libraries import Array
from ._request import Request

_ALPHA = {"LA": "straight", "RGBA": "straight", "La": "premultiplied", "RGBa": "premultiplied"}
# The sRGB curve means nothing for inks or colour differences.
_NOT_SRGB = {"CMYK", "YCbCr", "LAB"}
# The library's luma weights, and no offset.
_LUMA = (54 / 256, 183 / 256, 19 / 256, 0)
# Pillow hands over a and b as signed bytes. Flipping the top bit puts them in order.
_LAB_SIGNS = np.array([0, 128, 128], np.uint8)
_MAY_HOLD_PREVIEWS = {"exif", "xmp", "XML:com.adobe.xmp"}
_DAMAGED_EXIF = (SyntaxError, ValueError, TypeError, struct.error)
# What is needed to show the pixels as they were meant.
_APPEARANCE = {"icc_profile", "nclx_profile", "srgb", "gamma", "chromaticity", "dpi", "aspect"}
_APPEARANCE |= {"background", "duration", "loop"}


def _averageable(image: Image.Image) -> Image.Image:
    """The image in a mode whose numbers can be averaged: no indices, bits, hues or colour keys."""
    has_key = "transparency" in image.info
    if image.mode in ("P", "PA"):
        palette_alpha = image.palette is not None and image.palette.mode == "RGBA"
        return image.convert("RGBA" if has_key or palette_alpha or image.mode == "PA" else "RGB")
    if image.mode in ("1", "L"):
        mode = "LA" if has_key else "L"
    elif image.mode in ("RGB", "RGBX", "HSV"):
        mode = "RGBA" if has_key else "RGB"
    else:
        return image
    return image if mode == image.mode else image.convert(mode)


def open_image(request: Request, image: Image.Image) -> tuple[Request, Array, str]:
    """The request as the image's mode decides it, the pixels, and the mode they are in."""
    image = _averageable(image)
    alpha = _ALPHA.get(image.mode) if request.alpha is None else request.alpha
    channel_axis = -1 if len(image.getbands()) > 1 else None
    request = request._replace(alpha=alpha, channel_axis=channel_axis, channel_order="rgb")
    if image.mode in _NOT_SRGB:
        request = request.with_params(light="stored")
    pixels = np.asarray(image)
    return request, pixels ^ _LAB_SIGNS if image.mode == "LAB" else pixels, image.mode


def close_image(pixels: Array, mode: str, original: Image.Image, hides: bool) -> Image.Image:
    """`hides` says that only a part was filtered, which may have been to hide it."""
    if pixels.dtype.kind == "f":
        if pixels.ndim != 2 or pixels.dtype != np.float32:
            raise TypeError(
                "Pillow holds floats only as one f32 channel: pass numpy.asarray(image)"
            )
        mode = "F"
    elif mode == "LAB":
        pixels ^= _LAB_SIGNS
    elif mode in ("I;16", "I;16L", "I;16B"):
        pixels = pixels.astype(">u2" if mode == "I;16B" else "<u2", copy=False)
    result = Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())
    if original.mode in ("HSV", "RGBX"):
        result = result.convert(original.mode)
    result.info = _appearance_only(original) if hides else _without_previews(original.info)
    result.info.pop("transparency", None)
    return result


def _appearance_only(image: Image.Image) -> dict[Any, Any]:
    """A position or a caption could give away what was hidden."""
    kept = {key: value for key, value in image.info.items() if key in _APPEARANCE}
    if "exif" in image.info:
        with contextlib.suppress(KeyError, *_DAMAGED_EXIF):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = image.getexif()[ExifTags.Base.Orientation]
            kept["exif"] = exif.tobytes()
    return kept


def _holds_jpeg(value: object) -> bool:
    """Whether the start of a JPEG is in it, in binary or in base64."""
    data = value.encode(errors="replace") if isinstance(value, str) else value
    return isinstance(data, bytes) and any(s in data for s in (b"\xff\xd8\xff", b"/9j/4", b"/9j/2"))


def _without_previews(info: dict[Any, Any]) -> dict[Any, Any]:
    """A preview would show what was blurred, and some of Pillow's writers save `info` unasked."""
    kept = {k: v for k, v in info.items() if k not in _MAY_HOLD_PREVIEWS or not _holds_jpeg(v)}
    if "exif" in info and "exif" not in kept:
        exif = Image.Exif()
        try:
            exif.load(info["exif"])
            exif.get_ifd(ExifTags.IFD.Exif).pop(ExifTags.Base.MakerNote, None)
            kept["exif"] = exif.tobytes()  # which leaves out the thumbnail's directory
        except _DAMAGED_EXIF:
            pass  # Damaged EXIF cannot be separated from its preview.
    return kept


def mask(image: Image.Image) -> Array:
    """What the image selects."""
    if image.mode == "F" or image.mode.startswith("I") or image.mode == "CMYK":
        return plane(image)
    pixels = np.asarray(_straight(image))
    return pixels if pixels.ndim == 2 else _masks.read(pixels, ())


def plane(image: Image.Image) -> Array:
    """A depth map: its grey times its alpha, as deep as the image has it."""
    if image.mode == "F" or image.mode.startswith("I"):
        return np.asarray(image)
    image = _straight(image)
    is_grey = image.mode in ("L", "LA")
    grey = image.convert("L") if is_grey else image.convert("RGB").convert("L", _LUMA)
    if image.mode in _ALPHA:
        grey = ImageChops.multiply(grey, image.getchannel("A"))
    return np.asarray(grey)


def colours(image: Image.Image) -> Array:
    """Grey or RGB, without alpha."""
    image = _straight(image)
    return np.asarray(image.convert(image.mode[:-1]) if image.mode in _ALPHA else image)


def weights(image: Image.Image) -> Any:
    """A kernel or an aperture."""
    return np.asarray(_straight(image))


def _straight(image: Image.Image) -> Image.Image:
    """The image as grey or RGB, with straight alpha if any."""
    image = _averageable(image)
    mode = "RGB" if image.mode in _NOT_SRGB else {"La": "LA", "RGBa": "RGBA"}.get(image.mode)
    return image.convert(mode) if mode else image
