"""What programs rely on: the names, the signatures, and their agreement with the C tables."""

import inspect
import math
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import sfumato
from sfumato import _native

RECORD = Path(__file__).with_name("signatures.txt")
TABLES = _native.filters()


def public_interface():
    """One line for each name and each parameter, so that adding either breaks no line."""
    members = {name: getattr(sfumato, name) for name in sfumato.__all__}
    members |= {f"Plan.{name}": getattr(sfumato.Plan, name) for name in ("__call__", "describe")}
    for name, member in members.items():
        if inspect.isclass(member):
            yield f"{name}: class of {member.__base__.__name__}"
            continue
        yield f"{name}: function"
        for position, parameter in enumerate(inspect.signature(member).parameters.values()):
            place = position if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "keyword"
            yield f"{name} {place} {parameter.replace(annotation=parameter.empty)}"


def test_the_recorded_interface_holds():
    recorded, present = set(RECORD.read_text().splitlines()), set(public_interface())
    assert not recorded - present, "removed or changed"
    assert not present - recorded, f"new: add these lines to {RECORD.name}"


def literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation))
    return set().union(*map(literals, typing.get_args(annotation)))


@pytest.mark.parametrize("name", TABLES)
def test_keywords_agree_with_the_table(name):
    parameters = inspect.signature(getattr(sfumato, name)).parameters
    for row in TABLES[name]:
        parameter = parameters[row["name"].replace("-", "_")]
        default, value = parameter.default, row["default_value"]
        if isinstance(default, str):
            assert row["choices"][default] == value, parameter
        elif default is False:
            assert value == 0 or math.isnan(value), parameter
        elif default not in (None, parameter.empty):  # None leaves the default to C
            assert default == value, parameter
        if row["choices"] and parameter.name not in ("kernel", "aperture", "footprint"):
            assert literals(parameter.annotation) == set(row["choices"]), parameter


@pytest.mark.parametrize("name", TABLES)
def test_every_keyword_is_documented(name):
    function = getattr(sfumato, name)
    for keyword in inspect.signature(function).parameters:
        assert function.__doc__.partition(f"\n{keyword}\n    ")[2][:1].strip(), keyword


def test_only_numpy_is_imported():
    package = Path(sfumato.__file__).parent
    assert (package / "py.typed").exists()
    script = "import sys, sfumato; sfumato.box([[1.0]]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], cwd=package.parent, capture_output=True)
    modules = set(run.stdout.decode().split())
    assert "numpy" in modules
    assert not modules & {"PIL", "dask", "torch", "cupy", "scipy", "xarray", "astropy"}
