"""Each example of docs/arrays.md runs by itself. on_the_mock_driver.py runs CuPy's too."""

import pytest
from array_examples import EXAMPLES

NEEDS = {
    "Masked arrays": "numpy",
    "PyTorch": "torch",
    "CuPy": "cupy",
    "Dask": "zarr",
    "xarray": "xarray",
    "Astropy": "astropy",
}


@pytest.mark.parametrize("heading", EXAMPLES)
def test_the_example_runs(heading, tmp_path, monkeypatch):
    pytest.importorskip(NEEDS[heading])
    monkeypatch.chdir(tmp_path)
    assert "\nassert " in EXAMPLES[heading]
    exec(EXAMPLES[heading], {})
