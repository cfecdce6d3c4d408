"""Solves the 3D Poisson equation on a grid, on a GPU or the CPU.

>>> import poisson3d
>>> result = poisson3d.solve({"grid": {"nodes": 33, "size": 1}, "boundary": {"z_max": 1}})
>>> result.potential.shape
(33, 33, 33)
"""

from . import _core
from ._arrays import DeviceArray
from ._errors import InputError, MachineError, NotConverged, SolverWarning
from ._images import effective
from ._result import Result, load
from ._solver import Solver, converge, solve

__version__: str = _core.version
built_with_cuda: bool = _core.built_with_cuda

__all__ = [
    "DeviceArray",
    "InputError",
    "MachineError",
    "NotConverged",
    "Result",
    "Solver",
    "SolverWarning",
    "built_with_cuda",
    "converge",
    "effective",
    "load",
    "solve",
]
