"""Where a call's progress goes, and how many threads it takes."""

import operator
import os
import sys
from dataclasses import dataclass

from . import _core
from ._errors import InputError

MOST_THREADS = 1024
_IMPORTING_PROCESS = os.getpid()


def whole_number(name: str, value: int, least: int, most: int) -> int:
    try:
        if least <= operator.index(value) <= most:
            return operator.index(value)
    except TypeError:
        pass
    raise InputError(f"{name}: it is {value!r}; give a whole number from {least} to {most}")


def _write(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()


@dataclass(frozen=True)
class Manner:
    quiet: bool = False
    threads: int | None = None

    def now(self) -> _core.Manner:
        """For a call that starts now: a program may replace its standard error at any time."""
        threads = self.threads
        if threads is not None:
            threads = whole_number("threads", threads, 1, MOST_THREADS)
        if os.getpid() != _IMPORTING_PROCESS:
            threads = 1  # OpenMP would wait for ever for the threads that a fork leaves behind.
        if self.quiet or sys.stderr is None:
            return _core.Manner(None, False, threads)
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        is_terminal = getattr(sys.stderr, "isatty", bool)()
        return _core.Manner(_write, is_notebook or bool(is_terminal), threads)
