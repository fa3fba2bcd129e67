"""A filter along three axes, beside SciPy."""

import numpy as np
import sfumato
from scipy import ndimage

from .report import Report, Table, ms, number, verdict
from .settings import Settings
from .timing import best_times, seconds

LABEL = "gaussian f32 volume σ=2"
SIGMA, TARGET = 2, 15


def measure(settings: Settings) -> Report:
    shape = (32, 128, 128) if settings.quick else (128, 512, 512)
    table = Table(
        "Volumes",
        f"The volume is {'×'.join(map(str, shape))} of noise. Times are in ms, on one thread.",
        ["Case", "sfumato", "SciPy", "Ratio", "Target", ""],
    )
    if settings.wants(LABEL):
        volume = np.random.default_rng(0).random(shape, np.float32)
        result, expected = volume.copy(), volume.copy()

        def blur() -> None:
            sfumato.gaussian(volume, SIGMA, axes=(0, 1, 2), border="reflect", out=result, threads=1)

        ours = best_times({LABEL: blur}, settings.rounds)[LABEL]
        theirs = seconds(lambda: ndimage.gaussian_filter(volume, SIGMA, output=expected))
        is_right = np.allclose(result, expected, rtol=0, atol=1e-5)
        outcome = verdict(theirs / ours >= TARGET, is_right)
        table.add(LABEL, ms(ours), ms(theirs), number(theirs / ours), str(TARGET), outcome)
    return Report([table])
