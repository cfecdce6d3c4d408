"""What goes wrong, and how it is told."""

import sys
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class InputError(ValueError):
    """The problem cannot be solved as stated, or does not fit the memory."""


class MachineError(RuntimeError):
    """The disk or the GPU failed, or a value overflowed."""


class NotConverged(RuntimeError):
    """A solve did not reach its tolerance, or a search its accuracy. `result` is what it found."""

    result: "Result"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A result cannot be sent to another process, so the error goes without it."""
        return type(self), self.args


class SolverWarning(UserWarning):
    """The result may not be what was meant."""


def warn_of(texts: Iterable[str]) -> None:
    """Each warning points to the first caller outside this package."""
    for text in texts:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, SolverWarning, stacklevel=level)
