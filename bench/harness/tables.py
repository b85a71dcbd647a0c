"""Results as Markdown tables, aligned so that they also read well in a terminal."""

import math
import re
from pathlib import Path

from .catalog import METRICS, group_named
from .results import Run, Table


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value or 100)))}f}"


def times(ratio: float | None) -> str:
    """A ratio, with a third decimal where two would say too little."""
    return "" if ratio is None else f"{ratio:.{3 if ratio < 0.1 else 2}f}×"


def _cell(table: Table, row: str, column: str) -> str:
    result, median = table.cells.get((row, column)), table.median(row, column)
    if result is None or median is None:
        return "failed" if result and result.failure else ""
    if table.metric == "cycles":
        return f"{median:g} ({result.marking})"
    spread, ratio = result.spread(table.metric), table.ratio(row, column)
    text = figure(median) + ("" if spread is None else f" ±{spread:.0%}")
    is_baseline = column == group_named(table.group).baseline
    return text + (f" ({times(ratio)})" if ratio and not is_baseline else "")


def markdown(lines: list[list[str]]) -> str:
    """The first line is the heading."""
    lines = [[" ".join(cell.replace("|", "\\|").split()) for cell in line] for line in lines]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |"
        for line in lines
    )


def _render(table: Table) -> str:
    lines = [[METRICS[table.metric], *table.columns]]
    lines += [[row, *(_cell(table, row, column) for column in table.columns)] for row in table.rows]
    summary = group_named(table.group).summary if len(table.rows) > 1 else None
    if summary:
        figures = table.growths() if summary == "growth" else table.mean_ratios()
        title = "growth" if summary == "growth" else "geometric mean"
        lines.append([title, *(times(figures.get(column)) for column in table.columns)])
    return markdown(lines)


def group_tables(run: Run, group: str) -> list[str]:
    """One table for each of the group's metrics."""
    tables = [run.table(group, metric) for metric in group_named(group).metrics]
    return [_render(table) for table in tables if table.cells]


def fill(page: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between each <!-- figures: NAME --> and <!-- end -->."""

    def block(marked: re.Match[str]) -> str:
        return f"{marked[1]}\n\n{blocks[marked[2]]}\n\n{marked[3]}"

    pattern = re.compile(r"(<!-- figures: (\S+) -->).*?(<!-- end -->)", re.DOTALL)
    page.write_text(pattern.sub(block, page.read_text()))
