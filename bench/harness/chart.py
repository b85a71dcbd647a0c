"""A run's chief results as a page of small bar charts, and those of leaking as plots."""

from pathlib import Path

from .allocators import OURS, is_ours
from .catalog import METRICS, group_named
from .plot import Axis, Plot, axis_from_zero, axis_of_powers, draw_plots
from .results import Figures, Run, Table
from .svg import OUR_COLOUR, PEER_COLOUR, Canvas
from .tables import figure

PANEL_WIDTH, PANEL_HEIGHT, PANELS_ACROSS = 330, 170, 3
LABEL_WIDTH, BAR_WIDTH, BAR_STEP = 135, 145, 18

Panel = tuple[str, str, Figures]  # title, unit, bars


def _mean_panel(table: Table) -> Panel:
    quantity = METRICS[table.metric].split(",")[0]
    unit = f"{quantity}, {group_named(table.group).baseline} = 1, geometric mean"
    return table.group, unit, table.mean_ratios()


def _row_panel(table: Table, row: str) -> Panel:
    return f"{table.group}: {row}"[:44], METRICS[table.metric], table.medians(row)


def _panels(run: Run, group: str) -> list[Panel]:
    if not group_named(group).is_contest:
        return []
    table = run.table(group)
    summary = group_named(group).summary
    if summary == "mean":
        return [_mean_panel(table), _mean_panel(run.table(group, "peak_mb"))]
    if summary == "growth":
        return [(group, "Growth of the cost per step", table.growths())]
    return [_mean_panel(table)] if group == "mark" else [_row_panel(table, r) for r in table.rows]


def _draw(canvas: Canvas, left: int, top: int, panel: Panel) -> None:
    title, unit, figures = panel
    bars = sorted((value, name) for name, value in figures.items())
    canvas.add("text", title, x=left + 12, y=top + 14, font_weight="bold")
    canvas.add("text", unit, x=left + 12, y=top + 30, fill="#59636e")
    for index, (value, name) in enumerate(bars):
        x, y = left + LABEL_WIDTH, top + 38 + index * BAR_STEP
        width = max(1.0, BAR_WIDTH * value / bars[-1][0])
        colour = OUR_COLOUR if is_ours(name) else PEER_COLOUR
        canvas.add("text", name, x=x - 6, y=y + 11, text_anchor="end")
        canvas.add("rect", x=x, y=y, width=width, height=BAR_STEP - 4, fill=colour)
        canvas.add("text", figure(value), x=x + width + 5, y=y + 11)


def draw_chart(run: Run, path: Path) -> None:
    """In every panel a shorter bar is better."""
    panels = [p for group in run.groups for p in _panels(run, group) if p[2]]
    rows = -(-len(panels) // PANELS_ACROSS)
    canvas = Canvas(PANEL_WIDTH * PANELS_ACROSS, PANEL_HEIGHT * rows + 40, "tracegc benchmarks")
    canvas.add("text", f"Shorter is better. {run.machine}.", x=12, y=20)
    for index, panel in enumerate(panels):
        row, column = divmod(index, PANELS_ACROSS)
        _draw(canvas, column * PANEL_WIDTH, 36 + row * PANEL_HEIGHT, panel)
    canvas.save(path)


def _stall_plot(run: Run, names: list[str]) -> Plot:
    table = run.table("stall")
    stalls = {float(row.removesuffix("M")): table.medians(row) for row in table.rows}
    lines = {name: [(mb, ms[name]) for mb, ms in stalls.items() if name in ms] for name in names}
    every_ms = [ms for line in lines.values() for _, ms in line]
    across, up = Axis(tuple(stalls), logarithmic=True), axis_of_powers(min(every_ms), max(every_ms))
    return Plot(METRICS["stall_ms"], "Live heap, MB", across, up, lines)


def _squeezed_plot(run: Run, names: list[str]) -> Plot:
    rows = [("records", "leak"), *(("squeezed", row) for row in run.table("squeezed").rows)]
    runs = [(run.table(g, "peak_mb").medians(row), run.table(g).medians(row)) for g, row in rows]
    lines = {name: [(mb[name], s[name]) for mb, s in runs if name in s] for name in names}
    across, up = (axis_from_zero(max(each)) for each in zip(*sum(lines.values(), [])))
    return Plot("Time for 2 GB of lost records, s", METRICS["peak_mb"], across, up, lines)


def draw_leaking(run: Run, path: Path) -> None:
    """In both plots lower is better."""
    colours = {OURS: OUR_COLOUR, "bdwgc": PEER_COLOUR}
    plots = [_stall_plot(run, list(colours)), _squeezed_plot(run, list(colours))]
    draw_plots("What leaking costs, beside bdwgc", plots, colours, path)
