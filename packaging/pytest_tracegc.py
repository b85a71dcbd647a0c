"""Makes `tracegc check` name the pytest test that leaked: pytest -p pytest_tracegc."""

import ctypes
import os
from typing import Optional


def mark(name: Optional[str]) -> None:
    """Does nothing in a process without the library."""
    mark_test = getattr(ctypes.CDLL(None), "tracegc_mark_test", None)
    if mark_test:
        mark_test(None if name is None else os.fsencode(name))


def pytest_runtest_logstart(nodeid: str) -> None:
    mark(nodeid)


def pytest_runtest_logfinish() -> None:
    mark(None)
