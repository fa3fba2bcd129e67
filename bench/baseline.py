"""The gain over release 1.0, which scripts/bench builds from its commit."""

import functools
import importlib.util
import sys
from types import ModuleType

from . import BUILD, images
from .cases import ANISOTROPIC, BINOMIAL, Case, stored_bokeh
from .report import Report, Table, ms, number, verdict
from .rows import ROWS
from .settings import Settings
from .timing import Call, Trial, best_times

PACKAGE = BUILD / "baseline" / "build" / "python" / "sfumato"

GAINS = {
    (Case("correlate", 3), "f32 plane"): 1.7,
    (Case("correlate", 5), "f32 plane"): 1.7,
    (Case("correlate", 7), "f32 plane"): 1.4,
    (Case("gaussian", 1), "f32 plane"): 1.9,
    (Case("box", 9), "f32 RGB"): 1.5,
    (BINOMIAL, "u8 RGB"): 1.5,
    (Case("gaussian", 1), "u8 RGB"): 1.8,
    (Case("gaussian", 2), "u8 RGB"): 1.5,
    (Case("gaussian", 20), "f32 plane"): 1.7,
    (Case("gaussian", 40), "f32 plane"): 2.5,
    (Case("gaussian", 20), "u16 RGB"): 2.5,
    (Case("gaussian", 40), "u16 RGB"): 4,
    (stored_bokeh(3), "u8 RGB"): 1.9,
    (stored_bokeh(7), "u8 RGB"): 1.6,
    (stored_bokeh(12), "u8 RGB"): 1.3,
    (Case("bokeh", 3), "u8 RGB"): 1.6,
    (Case("bokeh", 25), "u8 RGB"): 1.2,
    (Case("defocus", 40), "u8 RGB"): 2,
    (ANISOTROPIC, "u8 RGB"): 1.3,
}
# What any other row must keep of its speed.
LEAST_GAIN = 0.9


@functools.cache
def _release() -> ModuleType:
    """Under a name of its own, so that both versions can take turns in one process."""
    spec = importlib.util.spec_from_file_location("sfumato_baseline", PACKAGE / "__init__.py")
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def measure(settings: Settings) -> Report:
    table = Table(
        "Beside release 1.0",
        "On one thread, in ms; best of three to seven runs. 1.0 has no AVX-512 code, so the second "
        "gain is with AVX2 on both sides.",
        ["Case", "Now", "1.0", "Ratio", "Target", "", "Ratio with AVX2"],
    )
    if not PACKAGE.exists():
        table.text = "Skipped: release 1.0 is not built."
        return Report([table])
    others = {(case, kind): LEAST_GAIN for case, kind, _ in ROWS if (case, kind) not in GAINS}
    for (case, kind), target in (GAINS | others).items():
        if not settings.wants(case.label(kind)) or not hasattr(_release(), case.filter):
            continue
        trial = Trial(case, images.load(settings.photo, kind), 1)
        call = functools.partial(case.call, trial.image, trial.out.copy(), threads=1)
        calls: dict[str, Call] = {"now": trial, "then": call(library=_release())}
        if "cpu:avx2" in _release().devices():
            calls["avx2"] = call(device="cpu:avx2")
        times = best_times(calls, settings.rounds, patience=1.5)
        gain = times["then"] / times["now"]
        table.add(
            *(case.label(kind), ms(times["now"]), ms(times["then"]), number(gain), f"{target:g}"),
            verdict(gain >= target, trial.is_right()),
            number(times["then"] / times["avx2"]) if "avx2" in times else "",
        )
    return Report([table])
