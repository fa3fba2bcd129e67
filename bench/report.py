"""What a section hands to the page: tables and plots."""

from dataclasses import dataclass, field

MET, MISSED, WRONG = "met", "**missed**", "**wrong result**"


@dataclass
class Table:
    title: str
    text: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: str) -> None:
        """Also prints the row, since a section takes a while."""
        if not self.rows:
            print(f"\n{self.title}\n{' | '.join(self.columns)}")
        print(" | ".join(cells), flush=True)
        self.rows.append(list(cells))


@dataclass
class Plot:
    title: str
    axis: str
    extents: list[int]
    milliseconds: dict[str, list[float]]


@dataclass
class Report:
    tables: list[Table]
    plots: list[Plot] = field(default_factory=list)


def number(value: float) -> str:
    """Three digits, or all those before the point."""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def ms(seconds: float) -> str:
    return number(1000 * seconds)


def verdict(is_met: bool, is_right: bool = True) -> str:
    return WRONG if not is_right else MET if is_met else MISSED
