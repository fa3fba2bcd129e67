"""Whether the planner picks the fastest method."""

from . import images
from .cases import Case
from .report import Report, Table, ms, number, verdict
from .settings import Settings
from .timing import Trial, best_times

SIDES = (3, 5, 7, 9, 11, 13, 15, 19, 25, 31, 45, 63, 91, 127, 181, 255)
LIMIT = 1.25
# The direct sum grows with the kernel's area, so once it is this far behind it stays behind.
HOPELESS = 3


def measure(settings: Settings) -> Report:
    table = Table(
        "The planner's choice",
        f"`auto` should take at most {LIMIT} times as long as the best forced method. On a 3 MP "
        f"crop and one thread, in ms. `direct` is left out once it is {HOPELESS} times slower "
        "than `fft`.",
        ["Case", "auto", "direct", "fft", "Ratio", ""],
    )
    for kind in ("f32 plane", "u8 RGB"):
        methods = ["auto", "direct", "fft"]
        for case in (Case("correlate", side) for side in SIDES):
            if not settings.wants(case.label(kind)):
                continue
            image = images.load(settings.photo, kind, images.QUARTER)
            trials = {method: Trial(case.using(method=method), image, 1) for method in methods}
            times = best_times(trials, settings.rounds, patience=0.3)
            ratio = times["auto"] / min(times[method] for method in methods[1:])
            result = verdict(ratio <= LIMIT, all(trial.is_right() for trial in trials.values()))
            direct = ms(times["direct"]) if "direct" in times else ""
            cells = (ms(times["auto"]), direct, ms(times["fft"]), number(ratio), result)
            table.add(case.label(kind), *cells)
            if times.get("direct", 0) > HOPELESS * times["fft"]:
                methods.remove("direct")
    return Report([table])
