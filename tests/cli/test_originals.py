"""The recorded outputs of the programs that sfumato grew from, through the command line.

They run on every device that `sfumato devices` lists, or on those in SFUMATO_DEVICES (names between
spaces).
"""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT.parent / "shared" / "cases" / "originals"
PROGRAM = ROOT / os.environ.get("SFUMATO_BUILD", "build") / "sfumato"

if not CASES.is_dir():
    pytest.skip("the recorded outputs are not here", allow_module_level=True)


def devices():
    if "SFUMATO_DEVICES" in os.environ:
        return os.environ["SFUMATO_DEVICES"].split()
    listing = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=True)
    # "cpu" is another name for one of the others.
    return [line.split()[0] for line in listing.stdout.splitlines() if ":" in line.split()[0]]


@pytest.mark.parametrize("device", devices())
@pytest.mark.parametrize(
    "case", json.loads((CASES / "cases.json").read_text()), ids=lambda case: case["name"]
)
def test_matches_the_original(case, device, tmp_path):
    output = tmp_path / "out.npy"
    command = [PROGRAM, *case["args"], "--device", device, case["input"], output]
    subprocess.run(command, cwd=CASES, check=True)

    got, expected = np.load(output), np.load(CASES / case["expected"])
    assert got.shape == expected.shape
    error = np.abs(got.astype(np.float64) - expected)
    if "mask" in case:
        error = error[np.load(CASES / case["mask"]).astype(bool)]
    assert error.max() <= case["tolerance"]
