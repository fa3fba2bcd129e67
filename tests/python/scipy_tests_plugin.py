"""A pytest plugin that gives SciPy's own ndimage tests `sfumato.ndimage` in place of SciPy's.

Each test first runs with SciPy's compiled loops disabled, and runs again with them only if it
reaches one. test_ndimage_by_scipy.py starts this in a process of its own, and reads the tally.
"""

import collections
import json
import re
from pathlib import Path

import pytest
import scipy.ndimage
from scipy._lib._array_api import xp_capabilities_table
from scipy.ndimage import _nd_image, _rank_filter_1d
from sfumato import ndimage

# A pattern for the names of the tests that fail, with their parameters, and the reason.
EXPECTED_FAILURES = {
    r"(sobel|prewitt)0[123].*uint": "expects negative results to wrap round; ours clamp",
    r"white_tophat03": "expects False - 1 to wrap round to True; ours clamps",
    r"gaussian_(laplace|gradient_magnitude)0[12].*int32": "rounds each term; we round once",
    r"generic_laplace01.*int": "rounds and wraps each term; we round and clamp once",
    r"uniform_filter1d_roundoff_errors": "expects integer means to be truncated; we round",
    r"gauss03": "needs float32 results to add up to within 3e-8; single precision gives 4e-8",
    r"multiple_modes_sequentially": "needs two 1-D calls to match one 2-D call in the last bit",
    r"gaussian_filter_float16": "expects float16 to be refused; we filter it",
    r"gh_5430": "calls SciPy's private module _ni_support",
}

FILTER_LOOPS = [
    (_nd_image, "binary_erosion"),
    (_nd_image, "binary_erosion2"),
    (_nd_image, "correlate"),
    (_nd_image, "correlate1d"),
    (_nd_image, "generic_filter"),
    (_nd_image, "generic_filter1d"),
    (_nd_image, "min_or_max_filter"),
    (_nd_image, "min_or_max_filter1d"),
    (_nd_image, "rank_filter"),
    (_nd_image, "uniform_filter1d"),
    (_rank_filter_1d, "rank_filter"),
]

tally = collections.defaultdict(list)


class ReachedScipy(BaseException):
    """No test that expects an Exception can catch this by mistake."""


def disabled(*args):
    raise ReachedScipy


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    for name in scipy.ndimage.__all__:  # SciPy's marks look each function up in this table
        capabilities = xp_capabilities_table[getattr(scipy.ndimage, name)]
        xp_capabilities_table[getattr(ndimage, name)] = capabilities
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scipy, "ndimage", ndimage)
        return (yield)


def pytest_collection_modifyitems(items):
    for item in items:
        assert item.module.ndimage is ndimage
        for pattern, reason in EXPECTED_FAILURES.items():
            if re.match(f"test_{pattern}", item.name):
                item.add_marker(pytest.mark.xfail(reason=reason))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    try:
        with pytest.MonkeyPatch.context() as patch:
            for module, name in FILTER_LOOPS:
                patch.setattr(module, name, disabled)
            pyfuncitem.obj(**arguments)
        tally["passed without SciPy's loops"].append(pyfuncitem.name)
    except ReachedScipy:
        pyfuncitem.obj(**arguments)
        tally["passed with them"].append(pyfuncitem.name)
    return True


def pytest_runtest_logreport(report):
    if report.failed or (report.skipped and hasattr(report, "wasxfail")):
        tally["failed"].append(report.nodeid)
    elif report.skipped:
        tally["skipped"].append(report.nodeid)


def pytest_sessionfinish():
    Path("tally.json").write_text(json.dumps(tally))
