"""A whole run in a few lines: its headline figures, and where tracegc loses."""

from collections.abc import Iterator

from .allocators import OURS, is_ours
from .catalog import METRICS, group_named
from .results import Figures, Run
from .tables import figure, markdown, times

NOTABLE_LOSS = 1.1


def headline(run: Run) -> str:
    """The README's table."""
    records, trees = run.table("records"), run.table("binary-trees").medians("19")
    either = records.medians("free") | records.medians("leak")
    rows = {
        "7 allocation patterns, time (jemalloc = 1)": run.table("patterns").mean_ratios(),
        "16 real programs, time (jemalloc = 1)": run.table("workloads").mean_ratios(),
        "16 real programs, memory (jemalloc = 1)": run.table("workloads", "peak_mb").mean_ratios(),
        "2 GB of records, lost on a collector and freed on the rest, s": either,
        "Longest stall with 512 MB live, ms": run.table("stall").medians("512M"),
        "Binary trees, tracegc on its precise heap, s": trees | {OURS: trees.get("precise", 0)},
    }
    columns = [OURS, "glibc", "jemalloc", "mimalloc", "tcmalloc", "bdwgc"]
    lines = [
        [title, *(figure(value) if (value := row.get(name)) else "" for name in columns)]
        for title, row in rows.items()
    ]
    return markdown([["Lower is better", *columns], *lines])


def _contests(run: Run) -> Iterator[tuple[str, str, Figures]]:
    for group in (name for name in run.groups if group_named(name).is_contest):
        table, summary = run.table(group), group_named(group).summary
        if summary == "growth":
            yield group, "Growth", table.growths()
            continue
        for row in table.rows:
            yield f"{group}/{row}", METRICS[table.metric], table.medians(row)
        memory = run.table(group, "peak_mb")
        if summary == "mean":
            yield group, "Peak memory, jemalloc = 1", memory.mean_ratios()
        else:
            for row in memory.rows:
                yield f"{group}/{row}", METRICS["peak_mb"], memory.medians(row)


def losses(run: Run) -> str:
    """Each figure on which the default options are notably behind the best peer."""
    lines = []
    for name, metric, figures in _contests(run):
        ours = figures.get(OURS)
        peers = [(value, peer) for peer, value in figures.items() if not is_ours(peer)]
        if ours and peers and ours > NOTABLE_LOSS * min(peers)[0]:
            best, peer = min(peers)
            theirs = f"{figure(best)} ({peer})"
            lines.append([name, metric, figure(ours), theirs, times(ours / best)])
    heading = ["Benchmark", "Figure", OURS, "Best peer", "Ratio"]
    return markdown([heading, *lines]) if lines else "None in this run."
