"""Filters along three axes, beside SciPy and IPP."""

import functools

import numpy as np
import sfumato
from scipy import ndimage

from . import ipp
from .report import Report, Table, ms, number, verdict
from .settings import Settings
from .timing import Call, best_times, seconds

GAUSSIAN, MEDIAN = "gaussian f32 volume σ=2", "median u16 volume 3×3×3"
TARGET = 15


def measure(settings: Settings) -> Report:
    shape = (32, 128, 128) if settings.quick else (128, 512, 512)
    table = Table(
        "Volumes",
        f"The volume is {'×'.join(map(str, shape))} of noise. Times are in ms, on one thread.",
        ["Case", "sfumato", "Peer", "Its time", "Ratio", "Target", ""],
    )

    def add(label: str, ours: float, peer: str, theirs: float, is_right: bool) -> None:
        outcome = verdict(theirs / ours >= TARGET, is_right)
        table.add(label, ms(ours), peer, ms(theirs), number(theirs / ours), str(TARGET), outcome)

    random = np.random.default_rng(0)
    if settings.wants(GAUSSIAN):
        volume = random.random(shape, np.float32)
        result, expected = volume.copy(), volume.copy()
        blur = functools.partial(
            sfumato.gaussian, volume, 2, axes=(0, 1, 2), border="reflect", out=result, threads=1
        )
        ours = best_times({"": blur}, settings.rounds)[""]
        theirs = seconds(lambda: ndimage.gaussian_filter(volume, 2, output=expected))
        add(GAUSSIAN, ours, "SciPy", theirs, np.allclose(result, expected, rtol=0, atol=1e-5))
    if settings.wants(MEDIAN) and ipp.is_installed():
        words = random.integers(0, 65536, shape, np.uint16)
        ranked, by_ipp = words.copy(), words.copy()
        median = functools.partial(
            sfumato.median, words, 1, axes=(0, 1, 2), border="nearest", out=ranked, threads=1
        )
        calls: dict[str, Call] = {"": median, "IPP": ipp.median_of_volume(words, by_ipp)}
        ours, theirs = best_times(calls, settings.rounds, patience=2).values()
        add(MEDIAN, ours, "IPP", theirs, np.array_equal(ranked, by_ipp))
    return Report([table])
