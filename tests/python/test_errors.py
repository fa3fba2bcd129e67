"""Each mistake gets the right kind of exception, which names its cause."""

import numpy as np
import pytest
import sfumato

IMAGE = np.zeros((4, 5, 3), np.uint8)
MASKED = np.ma.masked_array(IMAGE)

MISTAKES = [
    *(("box", {"radius": r}, ValueError, "radius") for r in (-1, np.nan, np.inf, 2**31, 10**400)),
    ("box", {"radius": 1.5}, ValueError, "radius"),
    ("box", {"radius": "3"}, TypeError, "radius must be a number"),
    ("box", {"radius": 1, "size": 3}, ValueError, "size"),
    ("box", {"radius": (1, 2)}, TypeError, "size= takes one for each axis"),
    ("box", {"size": (1, 2, 3)}, ValueError, "size .* unless axes= names three"),
    ("box", {"border": "edge"}, ValueError, "border must be one of .*'zero'"),
    ("box", {"border": 1}, TypeError, "border"),
    ("box", {"alpha": "yes"}, ValueError, "alpha"),
    ("box", {"channel_order": "grb"}, ValueError, "channel_order"),
    ("box", {"channel_axis": 3}, ValueError, "channel_axis"),
    ("box", {"threads": -1}, ValueError, "threads"),
    ("box", {"threads": 2**40}, ValueError, "threads"),
    ("box", {"threads": 1.5}, TypeError, "threads"),
    ("box", {"device": 0}, TypeError, "device"),
    ("box", {"device": "cuda:99"}, sfumato.DeviceError, "(?i)cuda"),
    ("box", {"out_type": "u16"}, ValueError, "out_type"),
    ("box", {"out": np.zeros((4, 5), np.uint8)}, ValueError, "shape"),
    ("box", {"out": np.zeros((4, 5, 3), np.int8)}, ValueError, "int8"),
    ("box", {"out": IMAGE.copy(), "out_type": "f32"}, ValueError, "out holds uint8"),
    ("box", {"out": np.broadcast_to(IMAGE, IMAGE.shape)}, ValueError, "read-only"),
    ("box", {"out": IMAGE.tolist()}, TypeError, "out"),
    ("box", {"region": (0, 0, 0, 0)}, ValueError, "region"),
    ("box", {"region": (0, 0, 1.5, 2)}, ValueError, "region"),
    ("box", {"region": (0, 0, 2**32 + 1, 2)}, ValueError, "region"),
    ("box", {"region": np.s_[::2, :]}, ValueError, "step"),
    ("box", {"mask": np.full((4, 5), 2)}, TypeError, "mask"),
    ("box", {"mask": np.ones((4, 5, 6))}, ValueError, "mask must have the shape"),
    ("box", {"mask": np.ones((0, 5))}, ValueError, "mask is empty"),
    ("box", {"image": np.zeros(5)}, ValueError, "2 axes"),
    ("box", {"image": "photo.jpg"}, TypeError, "file name"),
    ("box", {"image": IMAGE.astype(complex)}, TypeError, "complex"),
    ("box", {"image": IMAGE.astype(object)}, TypeError, "object"),
    ("box", {"image": IMAGE.astype("m8[s]")}, TypeError, "timedelta"),
    ("box", {"image": IMAGE[:0], "radius": -1}, ValueError, "radius"),
    ("box", {"image": np.broadcast_to(np.uint8(0), (1, 10**6 + 1))}, ValueError, "1000000"),
    ("box", {"image": np.broadcast_to(np.uint8(0), (1, 2**32 + 1))}, ValueError, "1000000"),
    ("box", {"image": IMAGE.astype(int), "rounding": "down"}, ValueError, "rounding"),
    ("bokeh", {"image": MASKED}, ValueError, "light='stored'"),
    ("bokeh", {"aperture": "hart"}, ValueError, "hart"),
    ("bokeh", {"aperture": "ring\0"}, ValueError, "null"),
    ("gaussian", {"sigma": "wide"}, ValueError, "sigma"),
    ("gaussian", {"sigma": 1j}, TypeError, "sigma"),
    ("convolve", {"kernel": None}, ValueError, "kernel"),
    ("convolve", {"kernel": [[1, 2], [3]]}, ValueError, "kernel"),
    ("convolve", {"kernel": []}, ValueError, "kernel"),
    ("convolve", {"kernel": 3}, ValueError, "kernel"),
    ("convolve", {"kernel": [1j]}, TypeError, "kernel"),
    ("convolve", {"kernel": np.ones((3, 3, 3))}, ValueError, "kernel"),
    ("convolve", {"kernel": [1], "valid": "no"}, TypeError, "valid"),
    ("convolve", {"kernel": [1] * 6, "valid": True}, ValueError, "valid"),
    ("defocus", {"depth": None}, TypeError, "depth"),
    ("defocus", {"depth": np.zeros(4)}, ValueError, "depth"),
]


@pytest.mark.parametrize(("name", "arguments", "kind", "words"), MISTAKES)
def test_mistake(name, arguments, kind, words):
    with pytest.raises(kind, match=words):
        getattr(sfumato, name)(**{"image": IMAGE} | arguments)


def test_a_refusal_leaves_out_alone():
    out = np.full_like(IMAGE, 7)
    with pytest.raises(TypeError):
        sfumato.box(IMAGE, mask=np.full((4, 5), 2), out=out)
    assert (out == 7).all()


def test_highlights_need_a_white():
    with pytest.raises(ValueError, match="int64 has no white"):
        sfumato.bokeh(IMAGE.astype(np.int64), 4, highlights=2)
