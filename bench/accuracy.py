"""How much a very bright sample disturbs the faint ones around it."""

import cv2
import numpy as np
import sfumato
from scipy import signal

from .cases import Case
from .report import Report, Table
from .settings import Settings

SIDE, STAR, PSF = 512, 1e10, Case("gaussian", 8)


def measure(settings: Settings) -> Report:
    psf = PSF.weights().astype(np.float32)
    table = Table(
        "Accuracy beside a bright star",
        f"An f32 sky of {SIDE} × {SIDE} samples from 1 to 2 has one of {STAR:g} in its middle, and "
        f"is convolved with a Gaussian PSF of {len(psf)} × {len(psf)} by FFT. The error is against "
        "direct sums in double precision, away from the borders.",
        ["Library", "Largest relative error"],
    )
    if settings.wants("accuracy star"):
        sky = 1 + np.random.default_rng(0).random((SIDE, SIDE), np.float32)
        sky[SIDE // 2, SIDE // 2] = STAR
        exact = signal.convolve2d(sky.astype(float), psf.astype(float), "valid")
        inside = (np.s_[len(psf) // 2 : -(len(psf) // 2)],) * 2
        for name, result in {
            "sfumato": sfumato.convolve(sky, psf, method="fft"),
            "scipy.signal.fftconvolve": signal.fftconvolve(sky, psf, "same"),
            "OpenCV's filter2D": cv2.filter2D(sky, -1, psf),
        }.items():
            table.add(name, f"{np.abs(result[inside] / exact - 1).max():.2g}")
    return Report([table])
