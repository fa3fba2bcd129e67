"""SciPy's own tests of its filters and morphology, from the installed wheel, run on our module."""

import json
import os
import subprocess
import sys
from pathlib import Path

import scipy
import sfumato

SCIPY = Path(scipy.__file__).parent
FILES = [SCIPY / "ndimage/tests" / name for name in ("test_filters.py", "test_morphology.py")]


def test_scipys_tests_pass(tmp_path):
    """Any failure that scipy_tests_plugin.py gives no reason for fails this test."""
    paths = [Path(__file__).parent, Path(sfumato.__file__).parents[1]]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    (tmp_path / "pytest.ini").touch()
    options = ["-c", "pytest.ini", "--confcutdir", SCIPY, "-p", "scipy_tests_plugin"]
    options += ["--quiet", "--assert=plain", "--tb=line", "--disable-warnings", "-rfE"]
    command = [sys.executable, "-m", "pytest", *options, *FILES]
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-8000:] + run.stderr

    tally = json.loads((tmp_path / "tally.json").read_text())
    print({outcome: len(tests) for outcome, tests in tally.items()})
    alone, helped = len(tally["passed without SciPy's loops"]), len(tally["passed with them"])
    total = alone + helped + len(tally["failed"])
    assert total > 2000
    assert alone + helped >= 0.97 * total
    assert alone >= 0.88 * total
