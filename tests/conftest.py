"""Fixtures for tests that run the command line as a user would."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("SFUMATO_BUILD", "build")
LEAKS = ROOT / "tests/support/leaks.supp"
os.environ.setdefault("LSAN_OPTIONS", f'suppressions="{LEAKS}":print_suppressions=0')


class Runner:
    """Runs the program in the test's own folder."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        """Checks the exit status, unless that is None. `stdout` is bytes and `stderr` text."""
        options = {"cwd": self.folder, "timeout": 120, "stdout": subprocess.PIPE, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [self.program, *map(str, arguments)]
        result = subprocess.run(command, stderr=subprocess.PIPE, check=False, **options)
        result.stderr = result.stderr.decode(errors="replace")
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, *arguments, **options):
        """Starts the program, and leaves it running."""
        return subprocess.Popen([self.program, *map(str, arguments)], cwd=self.folder, **options)

    def array(self, image, *arguments):
        """Filters an array through .npy files."""
        import numpy as np

        np.save(self.folder / "in.npy", image)
        self(*arguments, "in.npy", "out.npy")
        return np.load(self.folder / "out.npy")


@pytest.fixture(scope="session")
def build():
    if not (BUILD / "sfumato").is_file():
        pytest.fail(f"{BUILD / 'sfumato'} is not built; SFUMATO_BUILD names the build folder")
    return BUILD


@pytest.fixture
def sfumato(build, tmp_path):
    return Runner(build / "sfumato", tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of sample files that lies beside the repository."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the sample files in ../shared are absent")
    return folder
