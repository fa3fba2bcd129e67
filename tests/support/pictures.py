"""Small pictures, and ways to get at what the program makes of a file."""

import numpy as np
from PIL import Image, ImageSequence


def noise(shape, dtype="u1", seed=0):
    """Random samples over the type's range; floats from 0 to 1."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return random.random(shape).astype(dtype)
    if dtype.kind == "b":
        return random.random(shape) > 0.5
    info = np.iinfo(dtype)
    low, high = max(info.min, -(2**53)), min(info.max, 2**53)
    return random.integers(low, high, shape, endpoint=True).astype(dtype)


def ramps(height=48, width=64, channels=3):
    """A smooth 8-bit picture, which lossy formats keep well and in which no two corners match."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    planes = [x, y, (x + y) / 2, 1 - x / 2][:channels]
    return np.rint(np.dstack(planes) * 255).astype("u1")


def decode(sfumato, path, *options):
    """The samples that the program reads from a file."""
    sfumato("convert", *options, path, "decoded.npy")
    return np.load(sfumato.folder / "decoded.npy")


def encode(sfumato, samples, name, *options):
    """Writes an array in another format. Gives the file, and the notice."""
    np.save(sfumato.folder / "given.npy", samples)
    return sfumato.folder / name, sfumato("convert", *options, "given.npy", name).stderr


def pillow_frames(path):
    """The frames as RGBA, and their durations."""
    with Image.open(path) as image:
        frames = [
            (np.array(frame.convert("RGBA")), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(image)
        ]
    return np.stack([pixels for pixels, _ in frames]), [duration for _, duration in frames]


def visible(rgba):
    """Without the colour of clear pixels, which formats are free to change."""
    return np.where(rgba[..., -1:] > 0, rgba, 0)


def distance(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, float) - np.asarray(b, float))


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def srgb_encode(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_decode(value):
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
