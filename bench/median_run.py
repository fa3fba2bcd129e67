"""Several runs of a section, as one report."""

import statistics
from dataclasses import replace

from .report import WRONG, Plot, Report, Table


def _figure(table: Table, row: list[str]) -> float:
    """What the runs of a row are ordered by: its ratio, or else its first number."""
    cells = row[table.columns.index("Ratio") :] + row if "Ratio" in table.columns else row
    for cell in cells:
        try:
            return float(cell.strip("*~"))
        except ValueError:
            continue
    return 0


def _table(runs: tuple[Table, ...]) -> Table:
    """Each row comes whole from the run in which it was the median, unless one was wrong."""
    rows = []
    for versions in zip(*(run.rows for run in runs), strict=True):
        ordered = sorted(versions, key=lambda row: _figure(runs[0], row))
        rows.append(next((row for row in ordered if WRONG in row), ordered[len(ordered) // 2]))
    return replace(runs[0], rows=rows)


def _plot(runs: tuple[Plot, ...]) -> Plot:
    def line(name: str) -> list[float]:
        points = zip(*(run.milliseconds[name] for run in runs), strict=True)
        return [statistics.median(times) for times in points]

    return replace(runs[0], milliseconds={name: line(name) for name in runs[0].milliseconds})


def median_run(runs: list[Report]) -> Report:
    return Report(
        [_table(tables) for tables in zip(*(run.tables for run in runs), strict=True)],
        [_plot(plots) for plots in zip(*(run.plots for run in runs), strict=True)],
    )
