"""The examples and the claims of the Python pages."""

import io
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import scipy.signal
import sfumato
from PIL import Image, ImageFilter
from scipy import ndimage

DOCS = Path(__file__).resolve().parents[2] / "docs"
EQUIVALENTS = (DOCS / "python-equivalents.md").read_text()
# A peer's call, ours, and words that start with "Same" or "Within N".
ROWS = re.findall(r"^\| `(.+?)` \| `(sfumato\..+?)` \| (?:Same|Within (\d+))", EQUIVALENTS, re.M)


def examples(text):
    return re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)


@pytest.fixture(scope="module")
def coffee():
    return Image.open(DOCS.parent / "examples/photos/coffee.png").crop((150, 30, 390, 230))


def test_the_examples_run(coffee, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    coffee.save("photo.jpg")
    names = {}
    for example in examples((DOCS / "python.md").read_text()):
        exec(example, names)
    assert Image.open("painted.jpg").size == coffee.size


def test_the_example_of_the_readme_runs():
    names = {}
    (example,) = examples((DOCS.parent / "README.md").read_text())
    exec(example, names)
    assert np.isfinite(names["smooth"]).all()


def by_imagemagick(options, picture):
    program = shutil.which("magick") or shutil.which("convert") or pytest.skip("no ImageMagick")
    file = io.BytesIO()
    picture.save(file, "ppm")
    command = [program, "ppm:-", *shlex.split(options), "ppm:-"]
    run = subprocess.run(command, input=file.getvalue(), capture_output=True, check=True)
    return Image.open(io.BytesIO(run.stdout))


def test_every_row_makes_a_claim():
    assert len(ROWS) == EQUIVALENTS.count("| `sfumato.")


@pytest.mark.parametrize(("theirs", "ours", "levels"), ROWS, ids=[row[0] for row in ROWS])
def test_equivalent(theirs, ours, levels, coffee):
    kernel = np.random.default_rng(0).random((5, 5))
    names = {
        **{"cv2": cv2, "ndimage": ndimage, "signal": scipy.signal, "ImageFilter": ImageFilter},
        **{"sfumato": sfumato, "picture": coffee, "rgb": np.asarray(coffee)},
        **{"grey": np.asarray(coffee.convert("L"), np.float32), "k": kernel / kernel.sum()},
    }
    expected = by_imagemagick(theirs, coffee) if theirs[0] == "-" else eval(theirs, names)
    result, expected = (np.asarray(image, float) for image in (eval(ours, names), expected))
    if "ImageFilter.Kernel" in theirs or "ImageFilter.SHARPEN" in theirs:
        result, expected = result[1:-1, 1:-1], expected[1:-1, 1:-1]
    np.testing.assert_allclose(result, expected, rtol=0, atol=int(levels or 0) + 0.01)
