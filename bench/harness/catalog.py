"""What is measured: the groups of benchmarks, their allocators and their figures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from .allocators import MARKINGS, OURS

ROOT = Path(__file__).resolve().parents[2]

METRICS = {
    "time_s": "Time, s",
    "cpu_s": "CPU time, s",
    "peak_mb": "Peak memory, MB",
    "time_ms": "Time, ms",
    "stall_ms": "Longest stall, ms",
    "collect_ms": "One full collection, ms",
    "gb_per_s": "Live data marked, GB/s",
    "read_gb_per_s": "One core reading memory in order, GB/s",
    "ns_per_step": "One free and malloc, ns",
    "p50_ms": "Median latency, ms",
    "p999_ms": "99.9th-percentile latency, ms",
    "worst_ms": "Worst latency, ms",
    "idle_ms": "2 MiB that lay idle, ms",
    "reused_ms": "2 MiB that were just freed, ms",
    "cycles": "Cycles completed",
}
COSTS = ("time_s", "cpu_s", "peak_mb")
MALLOCS = (OURS, "glibc", "jemalloc", "mimalloc", "tcmalloc")
COLLECTORS = (OURS, "bdwgc")
EVERYONE = (*MALLOCS, "bdwgc")


@dataclass(frozen=True)
class Benchmark:
    """One row. A program is one of bench/*.c; a script runs its subject through $RUN."""

    name: str
    command: tuple[str, ...]
    kind: Literal["program", "script", "command"] = "program"
    allocators: tuple[str, ...] = EVERYONE
    starts: int = 1  # runs that make up one sample
    against: str | None = None  # the row whose baseline this one is compared with
    options: str = ""  # for tracegc
    environment: tuple[tuple[str, str], ...] = ()
    rest_s: float = 0  # before each sample


@dataclass(frozen=True)
class Group:
    """Benchmarks that share their tables. The first metric is the one that they are about."""

    name: str
    benchmarks: tuple[Benchmark, ...]
    metrics: tuple[str, ...] = COSTS
    baseline: str = "jemalloc"
    repeats: int = 3
    sampled_once: tuple[str, ...] = ("glibc",)  # to keep a whole run short
    summary: Literal["mean", "growth"] | None = None
    is_contest: bool = True  # whether a row sets tracegc against peers, like for like


def _loops(program: str, names: str) -> tuple[Benchmark, ...]:
    return tuple(Benchmark(name, (program, name)) for name in names.split())


def _script(path: Path, allocators: tuple[str, ...]) -> Benchmark:
    return Benchmark(path.stem, ("bash", str(path)), "script", allocators)


def _stall(live_mb: int, turnover_mb: int, ways: tuple[str, ...] = ()) -> Benchmark:
    """A virtual machine's host stalls busy cores while it takes back the last sample's memory."""
    return Benchmark(
        f"{live_mb}M",
        ("records", "leak", str(live_mb), str(turnover_mb)),
        allocators=(OURS, *(f"{OURS}-{way}" for way in ways), "bdwgc"),
        rest_s=live_mb / 128,
    )


def _squeezed(name: str, limit: str, divisor: int) -> Benchmark:
    environment = (("GC_FREE_SPACE_DIVISOR", str(divisor)),)
    return replace(_leak(name, 256, 2048), options=f"limit={limit}", environment=environment)


def _mark(shape: str, live_mb: int = 512) -> Benchmark:
    return Benchmark(f"{shape}-{live_mb}M", ("mark", shape, str(live_mb)), allocators=COLLECTORS)


def _top(shape: str, millions: int) -> Benchmark:
    command = ("bash", str(ROOT / "bench/top.sh"), shape, str(millions * 10**6))
    return Benchmark(f"{shape}-{millions}M", command, "script", (f"{OURS}-top",))


def _scaling(name: str, blocks: int, threads: int, steps: int) -> Benchmark:
    return Benchmark(name, ("scaling", str(blocks), str(threads), str(steps)), allocators=MALLOCS)


def _leak(name: str, live_mb: int, turnover_mb: int, against: str | None = None) -> Benchmark:
    command = ("records", "leak", str(live_mb), str(turnover_mb))
    return Benchmark(name, command, allocators=COLLECTORS, against=against)


GROUPS = (
    Group(
        "patterns",
        _loops("patterns", "hot cold trees handoff threads grow large"),
        repeats=5,
        sampled_once=("glibc", "bdwgc"),
        summary="mean",
    ),
    Group(
        "scenarios",
        (
            *_loops("scenarios", "outlive crowd sharing phases buffers fragment bursts columns"),
            Benchmark("containers", ("containers",)),
        ),
        sampled_once=("glibc", "bdwgc"),
        summary="mean",
    ),
    Group(
        "workloads",
        tuple(_script(path, MALLOCS) for path in sorted(ROOT.glob("tests/workloads/*.sh"))),
        repeats=5,
        sampled_once=("glibc", "mimalloc", "tcmalloc"),
        summary="mean",
    ),
    Group(
        "records",
        (
            Benchmark("free", ("records", "free", "256", "2048"), allocators=MALLOCS),
            _leak("leak", 256, 2048, against="free"),
        ),
        repeats=5,
        sampled_once=("glibc", "mimalloc", "tcmalloc", "bdwgc"),
    ),
    Group(
        "squeezed",
        (_squeezed("tight", "560M", 5), _squeezed("tighter", "480M", 8)),
        ("time_s", "peak_mb"),
        baseline="bdwgc",
        repeats=1,
        is_contest=False,
    ),
    Group(
        "binary-trees",
        (Benchmark("19", ("binary-trees", "19"), allocators=("precise", *EVERYONE)),),
        sampled_once=("glibc", "tcmalloc", "bdwgc"),
    ),
    Group(
        "mark",
        (
            *map(_mark, ("list", "tree", "records", "array", "data")),
            _mark("table", 128),
            _mark("graph", 32),
        ),
        ("collect_ms", "gb_per_s", "read_gb_per_s"),
        baseline="bdwgc",
        repeats=2,
    ),
    Group(
        "stall",
        (_stall(64, 256, MARKINGS), _stall(512, 2048, MARKINGS), _stall(4096, 6144)),
        ("stall_ms", "time_s", "peak_mb", "cycles"),
        baseline="bdwgc",
        repeats=5,
        sampled_once=(*(f"{OURS}-{way}" for way in MARKINGS), "bdwgc"),
    ),
    Group(
        "server",
        (_script(ROOT / "bench/redis.sh", (OURS, f"{OURS}-stress", "jemalloc")),),
        ("p999_ms", "p50_ms", "worst_ms", "peak_mb", "cycles"),
    ),
    Group(
        "start",
        (Benchmark("true", ("/bin/true",), "command", MALLOCS, starts=200),),
        ("time_ms", "peak_mb"),
        repeats=5,
        sampled_once=(),
    ),
    Group(
        "check",
        tuple(
            _script(ROOT / f"tests/workloads/{name}.sh", (f"{OURS}-check", "glibc"))
            for name in ("gawk", "jq", "lua")
        ),
        ("cpu_s", "peak_mb"),
        baseline="glibc",
        sampled_once=(),
        summary="mean",
    ),
    Group(
        "top",
        tuple(_top(shape, size) for shape in ("list", "tree", "table") for size in (1, 10)),
        ("time_s", "peak_mb"),
        baseline=f"{OURS}-top",
        repeats=1,
        is_contest=False,
    ),
    Group(
        "first-touch",
        tuple(replace(row, allocators=("glibc",)) for row in _loops("first-touch", "small huge")),
        ("idle_ms", "reused_ms"),
        baseline="glibc",
        is_contest=False,
    ),
    Group(
        "heap-scaling",
        (_scaling("100k-blocks", 10**5, 1, 3 * 10**6), _scaling("1M-blocks", 10**6, 1, 3 * 10**6)),
        ("ns_per_step",),
        repeats=7,
        sampled_once=(),
        summary="growth",
    ),
    Group(
        "thread-scaling",
        (_scaling("2-threads", 20000, 2, 10**7), _scaling("20-threads", 20000, 20, 10**7)),
        ("ns_per_step",),
        repeats=7,
        sampled_once=(),
        summary="growth",
    ),
    Group(
        "leak-scaling",
        (_leak("16M", 16, 640), _leak("160M", 160, 640)),
        ("time_s",),
        baseline="bdwgc",
        summary="growth",
    ),
)


def own_group(commands: list[str]) -> Group:
    """A user's shell commands. The preload reaches every process that they start."""
    rows = (Benchmark(line, ("sh", "-c", line), "command", MALLOCS) for line in commands)
    return Group("own", tuple(rows), sampled_once=())


def group_named(name: str) -> Group:
    """How a group's results are presented."""
    return next((group for group in GROUPS if group.name == name), own_group([]))
