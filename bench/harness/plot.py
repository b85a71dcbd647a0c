"""Line plots, side by side under one legend."""

import math
from dataclasses import dataclass
from pathlib import Path

from .svg import Canvas

WIDTH, HEIGHT, MARGIN, TOP = 250, 220, 60, 70

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """It reaches from its first tick to its last."""

    ticks: tuple[float, ...]
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """How far along the axis the value lies, from 0 to 1."""
        low, at, high = (
            math.log(each) if self.logarithmic else each
            for each in (self.ticks[0], value, self.ticks[-1])
        )
        return (at - low) / (high - low)


def axis_from_zero(most: float) -> Axis:
    """Round ticks, at most five steps of them."""
    unit = 10.0 ** math.floor(math.log10(most / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 5 * unit * factor >= most)
    return Axis(tuple(step * tick for tick in range(math.ceil(most / step) + 1)))


def axis_of_powers(least: float, most: float) -> Axis:
    """A tick at each power of ten."""
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    return Axis(tuple(10.0**power for power in powers), logarithmic=True)


@dataclass(frozen=True)
class Plot:
    """The title names what is plotted upwards, and the caption what is plotted across."""

    title: str
    caption: str
    across: Axis
    up: Axis
    lines: dict[str, list[Point]]


def _draw(canvas: Canvas, left: int, plot: Plot, colours: dict[str, str]) -> None:
    bottom = TOP + HEIGHT

    def place(x: float, y: float) -> Point:
        return left + WIDTH * plot.across.share(x), bottom - HEIGHT * plot.up.share(y)

    canvas.add("text", plot.title, x=left, y=TOP - 14, font_weight="bold")
    canvas.add("text", plot.caption, x=left + WIDTH / 2, y=bottom + 34, text_anchor="middle")
    for tick in plot.up.ticks:
        y = bottom - HEIGHT * plot.up.share(tick)
        canvas.add("line", x1=left, x2=left + WIDTH, y1=y, y2=y, stroke="#d1d9e0")
        canvas.add("text", f"{tick:g}", x=left - 6, y=y + 4, text_anchor="end")
    for tick in plot.across.ticks:
        x = left + WIDTH * plot.across.share(tick)
        canvas.add("text", f"{tick:g}", x=x, y=bottom + 16, text_anchor="middle")
    for name, line in plot.lines.items():
        dots = [place(*point) for point in sorted(line)]
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in dots)
        canvas.add("polyline", points=points, fill="none", stroke=colours[name], stroke_width=2)
        for x, y in dots:
            canvas.add("circle", cx=x, cy=y, r=3, fill=colours[name])


def draw_plots(title: str, plots: list[Plot], colours: dict[str, str], path: Path) -> None:
    """`colours` has one for the name of each line."""
    canvas = Canvas((MARGIN + WIDTH) * len(plots) + MARGIN // 2, TOP + HEIGHT + 50, title)
    for index, (name, colour) in enumerate(colours.items()):
        canvas.add("rect", x=MARGIN + 150 * index, y=14, width=14, height=10, fill=colour)
        canvas.add("text", name, x=MARGIN + 20 + 150 * index, y=24)
    for index, plot in enumerate(plots):
        _draw(canvas, MARGIN + (MARGIN + WIDTH) * index, plot, colours)
    canvas.save(path)
