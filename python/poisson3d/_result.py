"""What a solve has found."""

import base64
import html
import json
import math
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import CPU, CUDA, DeviceArray, as_numpy, is_foreign, like, shared
from ._core import Quantity
from ._errors import InputError, warn_of
from ._manner import Manner

if TYPE_CHECKING:
    import xarray


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


class Result:
    """The answer to one solve. Volumes are indexed (z, y, x), in the solve's precision.

    It keeps its potential where it was solved, and makes each array when that is first asked for.
    So it does with the figures of a `Solver`'s solve, and any warning about them.
    It stays valid after its solver has solved again, or is gone.
    """

    def __init__(self, core: _core.Result, manner: Manner) -> None:
        self._core = core
        self._manner = manner
        self._early_warnings = len(core.warnings)

    @cached_property
    def potential(self) -> NDArray[np.floating[Any]]:
        """The potential on each node."""
        return self._volume(Quantity.potential)

    @cached_property
    def field(self) -> NDArray[np.floating[Any]]:
        """The electric field on each node. The last index picks its x, y or z component."""
        return self._volume(Quantity.field)

    @cached_property
    def x(self) -> NDArray[np.float64]:
        """The nodes' coordinates along x."""
        return np.array(self._core.coordinates(0))

    @cached_property
    def y(self) -> NDArray[np.float64]:
        """The nodes' coordinates along y."""
        return np.array(self._core.coordinates(1))

    @cached_property
    def z(self) -> NDArray[np.float64]:
        """The nodes' coordinates along z."""
        return np.array(self._core.coordinates(2))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The dict that `poisson3d run --json` prints."""
        summary: dict[str, Any] = json.loads(self._core.json(self._manner.now()))
        warn_of(summary["warnings"][self._early_warnings :])
        return summary

    @property
    def charges(self) -> dict[str, float]:
        """The charge of each electrode and fixed wall. An infinite one is NaN."""
        return {name: _or_nan(c["charge"]) for name, c in self.summary["conductors"].items()}

    @property
    def potentials(self) -> dict[str, float]:
        """The potential of each electrode and fixed wall. One that varies is NaN."""
        return {name: _or_nan(c["potential"]) for name, c in self.summary["conductors"].items()}

    @property
    def energy(self) -> float:
        """The energy in the field. An infinite one is NaN."""
        return _or_nan(self.summary["energy"])

    @property
    def capacitance(self) -> NDArray[np.float64] | None:
        """The matrix, in the order of the electrodes, if `output.capacitance` asks for it."""
        table = self.summary["capacitance"]
        return None if table is None else np.array(table["matrix"], dtype=np.float64)

    @property
    def uncertainties(self) -> dict[str, float]:
        """With an `accuracy`, the error bar of each figure, such as "conductors.tip.charge"."""
        figures = (self.summary["quantities"] or {}).items()
        return {name: f["uncertainty"] for name, f in figures if f["uncertainty"] is not None}

    def unit_potential(self, electrode: str) -> NDArray[np.floating[Any]]:
        """The potential with this electrode at 1, and no other source. Each call solves for it."""
        values, warnings = self._core.unit_potential(self._manner.now(), str(electrode))
        warn_of(warnings)
        return as_numpy(values)

    def potential_at(self, points: Any) -> Any:
        """The potential at N x 3 points, as accurate as a probe's: N values, or one for one point.

        The values are an array of the points' own library, on their own device.
        """
        return self._values_at(Quantity.potential, points)

    def field_at(self, points: Any) -> Any:
        """The field at N x 3 points, as N x 3 values. See `potential_at`."""
        return self._values_at(Quantity.field, points)

    def on_device(self, quantity: Literal["potential", "field"] = "potential") -> DeviceArray:
        """A volume where it was solved, for `torch.from_dlpack` and its like in CuPy and JAX."""
        if quantity not in ("potential", "field"):
            raise InputError(f"on_device: unknown quantity {quantity!r}; give potential or field")
        return DeviceArray(self._core.volume(self._manner.now(), Quantity[quantity], True))

    def to_xarray(self) -> "xarray.Dataset":
        """The potential and the config's `output.volume`, with their coordinates and units."""
        import xarray

        length = {"units": self._core.length_unit}
        dataset = xarray.Dataset(
            coords={axis: (axis, getattr(self, axis), length) for axis in "xyz"},
            attrs={"status": self._core.status},
        )
        for quantity in dict.fromkeys([Quantity.potential, *self._core.volumes]):
            is_cached = quantity in (Quantity.potential, Quantity.field)
            values = getattr(self, quantity.name) if is_cached else self._volume(quantity)
            axes = ("z", "y", "x", "component")[: values.ndim]
            dataset[quantity.name] = (axes, values, {"units": self._core.unit_of(quantity)})
        return dataset.assign_coords(component=list("xyz")) if "field" in dataset else dataset

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the HDF5 file that `poisson3d run` would."""
        warn_of(self._core.save(self._manner.now(), path))

    def __dlpack__(self, **options: Any) -> Any:
        """A result stands for its potential, where that was solved."""
        return self.on_device().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self._core.gpu is None else (CUDA, self._core.gpu)

    def __str__(self) -> str:
        return self._core.text(self._manner.now()).rstrip()

    def __repr__(self) -> str:
        nodes = " x ".join(str(len(axis)) for axis in (self.x, self.y, self.z))
        return f"<poisson3d.Result: {self._core.status}, {nodes} nodes>"

    def _repr_html_(self) -> str:
        text = f"<pre>{html.escape(str(self))}</pre>"
        picture = base64.b64encode(self._core.picture(self._manner.now()).encode()).decode()
        image = f'<img alt="The first slice" src="data:image/svg+xml;base64,{picture}">'
        return text + image if picture else text

    def _volume(self, quantity: Quantity) -> NDArray[Any]:
        return as_numpy(self._core.volume(self._manner.now(), quantity, False))

    def _values_at(self, quantity: Quantity, points: Any) -> Any:
        table = shared(points, "points")
        if table.shape == [3]:
            row = points if is_foreign(points) else np.asarray(points)
            return self._values_at(quantity, row[None])[0]
        return like(points, self._core.values_at(self._manner.now(), quantity, table))


def load(path: str | os.PathLike[str]) -> Result:
    """Reads a result that `Result.save` or `poisson3d run` wrote, with all of its volumes."""
    manner = Manner()
    return Result(_core.load(manner.now(), path), manner)
