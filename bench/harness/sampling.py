"""Runs benchmarks, with the allocators interleaved so that a noisy minute costs them all alike."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .allocators import Allocator
from .catalog import METRICS, Benchmark, Group
from .results import Result

TIME_LIMIT_S = 300


class SampleError(Exception):
    """The benchmark did not do its work, so it has no figures."""


def _execute(command: list[str], environment: dict[str, str]) -> tuple[bytes, str]:
    with subprocess.Popen(
        command,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=TIME_LIMIT_S)
        except subprocess.TimeoutExpired:
            raise SampleError(f"still running after {TIME_LIMIT_S} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
    said = errors.decode(errors="replace")
    # The loader only warns about a library that it cannot use, and glibc would be measured.
    if process.returncode != 0 or "cannot be preloaded" in said:
        raise SampleError(": ".join([f"status {process.returncode}", *said.splitlines()[-1:]]))
    return output, said


def _sample(
    build: Path, group: Group, benchmark: Benchmark, allocator: Allocator, result: Result
) -> bytes:
    """Adds one sample to the result, and returns what the benchmark printed."""
    statistics = "stats=1" if "cycles" in group.metrics else ""
    options = [os.environ.get("TRACEGC_OPTIONS"), allocator.options, benchmark.options, statistics]
    environment = dict(benchmark.environment) | {"TRACEGC_OPTIONS": ":".join(filter(None, options))}
    command = list(benchmark.command)
    if benchmark.kind == "program":
        command[0] = (allocator.twin or f"{build}/bench/{{}}").replace("{}", command[0])

    time.sleep(benchmark.rest_s)
    with tempfile.NamedTemporaryFile("r") as usage:
        measure = [f"{build}/bench/measure", usage.name, allocator.preload, str(benchmark.starts)]
        measure += allocator.launcher
        if benchmark.kind == "script":
            environment |= {"RUN": "\n".join(measure), "PYTHON": sys.executable}
            environment["BUILD"] = str(build)
        else:
            command = measure + command
        output, said = _execute(command, environment)
        wall_s, cpu_s, peak_kb = zip(*(map(float, line.split()) for line in usage))

    figures = {"time_s": sum(wall_s), "cpu_s": sum(cpu_s), "peak_mb": max(peak_kb) / 1024}
    figures["time_ms"] = figures["time_s"] * 1000
    for name, value in re.findall(r"^(\w+) ([\d.]+)$", said, re.MULTILINE):
        if name in METRICS:
            figures[name] = float(value)
    if closing := re.search(r"^tracegc: cycles=(\d+) .*marking=(\w+)", said, re.MULTILINE):
        figures["cycles"], result.marking = float(closing[1]), closing[2]
    for name in group.metrics:
        if name in figures:
            result.samples.setdefault(name, []).append(figures[name])
    return output


def run_benchmark(
    build: Path,
    group: Group,
    benchmark: Benchmark,
    allocators: list[Allocator],
    repeats: int | None,
) -> list[Result]:
    """One result for each allocator. Printing anything else than the others did is a failure."""
    results = {each: Result(group.name, benchmark.name, each.name) for each in allocators}
    first: tuple[str, bytes] | None = None
    for repeat in range(repeats or group.repeats):
        # Each round starts one further on, so that none always runs in the same one's wake.
        for allocator in allocators[repeat:] + allocators[:repeat]:
            result = results[allocator]
            if result.failure or (repeat and not repeats and allocator.name in group.sampled_once):
                continue
            try:
                output = _sample(build, group, benchmark, allocator, result)
                first = first or (allocator.name, output)
                if output != first[1] and benchmark.kind != "command":
                    raise SampleError(f"its output differs from that on {first[0]}")
            except SampleError as error:
                result.failure = str(error)
    return list(results.values())
