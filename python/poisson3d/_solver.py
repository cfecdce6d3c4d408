"""Solving: once, again and again, or on finer and finer grids."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import shared
from ._config import Backend, Config, statement_of
from ._errors import InputError, NotConverged, warn_of
from ._manner import Manner, whole_number
from ._result import Result


def _numbers(place: str, given: Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{place}: give a dict of names and numbers")
    numbers = {}
    for name, value in (given or {}).items():
        try:
            if isinstance(value, np.complexfloating):
                raise TypeError
            numbers[str(name)] = float(value)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{place}: the value for {name!r} is not a real number") from None
    return numbers


def _judged(core: _core.Result, manner: Manner) -> Result:
    if core.status == "converged":
        warn_of(core.warnings)
        return Result(core, manner)
    error = NotConverged("; ".join([f"the solve ended as {core.status}", *core.warnings]))
    error.result = Result(core, manner)
    try:
        raise error
    finally:
        del error  # Its traceback holds this frame, and that cycle would keep the result.


class Solver:
    """A config, assembled once, for any number of solves. Threads take turns at one solver.

    The arguments are those of `poisson3d.solve`. With `superpose`, a sweep over potentials or
    charges is answered by sums of its earlier solutions, wherever those meet the tolerance.
    """

    def __init__(
        self,
        config: Config,
        set: Mapping[str, Any] | None = None,
        backend: Backend = "auto",
        *,
        device: int | None = None,
        threads: int | None = None,
        quiet: bool = False,
        superpose: bool = True,
    ) -> None:
        self._manner = Manner(quiet, threads)
        statement = statement_of(config, set, backend, device)
        self._session = _core.Session.open(self._manner.now(), statement, True, bool(superpose))

    @property
    def x(self) -> NDArray[np.float64]:
        """The nodes' coordinates along x. With an `accuracy`, they are the finest grid's."""
        return np.array(self._session.coordinates(0))

    @property
    def y(self) -> NDArray[np.float64]:
        """The nodes' coordinates along y."""
        return np.array(self._session.coordinates(1))

    @property
    def z(self) -> NDArray[np.float64]:
        """The nodes' coordinates along z."""
        return np.array(self._session.coordinates(2))

    def solve(
        self,
        *,
        potentials: Mapping[str, float] | None = None,
        charges: Mapping[str, float] | None = None,
        points: Any = None,
        density: Any = None,
        guess: Result | None = None,
        quiet: bool | None = None,
    ) -> Result:
        """Solves with the config's values, but for those that are given here.

        Args:
            potentials: Of electrodes and fixed walls, by name. A floating electrode is then held.
            charges: Of floating electrodes, by name.
            points: Further point charges, as N rows of x, y, z and the charge.
            density: A further density on the nodes or the cells, indexed (z, y, x).
            guess: An earlier result on a grid of the same nodes, to start from.
            quiet: Overrules the solver's own.

        Raises:
            InputError: For bad input. The solver can still be used.
            NotConverged: If the tolerance or the accuracy is not met.
        """
        if not isinstance(guess, Result | None):
            raise InputError("guess: give an earlier result")
        manner = self._manner if quiet is None else Manner(quiet, self._manner.threads)
        core = self._session.solve(
            manner.now(),
            _numbers("potentials", potentials),
            _numbers("charges", charges),
            None if points is None else shared(points, "points"),
            None if density is None else shared(density, "density"),
            None if guess is None else guess._core,
        )
        return _judged(core, manner)


def solve(
    config: Config,
    set: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
    *,
    device: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> Result:
    """Solves a problem, as `poisson3d run` does, but writes no file.

    Args:
        config: The path of a YAML file, or a dict of the same keys. In a dict, an array may stand
            wherever a dataset does, alone or as {"array": a, "values": ...}.
        set: Changes to the config, such as {"grid.nodes": 129}.
        backend: Where to solve.
        device: The GPU's number.
        threads: How many of the CPU's threads to take; by default one for each core.
        quiet: Whether a long solve is to show no progress.

    Raises:
        InputError: For bad input.
        NotConverged: If the tolerance or the accuracy is not met. It holds the `result`.
    """
    manner = Manner(quiet, threads)
    session = _core.Session.open(
        manner.now(), statement_of(config, set, backend, device), False, False
    )
    core = session.solve(manner.now(), {}, {}, None, None, None)
    del session
    return _judged(core, manner)


def converge(
    config: Config,
    levels: int = 3,
    set: Mapping[str, Any] | None = None,
    backend: Backend = "auto",
    *,
    device: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Solves on `levels` finer and finer grids. Returns what `poisson3d converge --json` prints.

    The other arguments are those of `solve`.
    """
    levels = whole_number("levels", levels, *_core.levels_range)
    statement = statement_of(config, set, backend, device)
    study: dict[str, Any] = json.loads(
        _core.converge(Manner(quiet, threads).now(), statement, levels)
    )
    warn_of(study["warnings"])
    return study
