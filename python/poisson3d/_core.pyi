import enum
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

version: str
built_with_cuda: bool
levels_range: tuple[int, int]

class Quantity(enum.Enum):
    potential = 0
    field = 1
    permittivity = 2
    density = 3
    conductor = 4

class Array:
    @staticmethod
    def from_interface(
        address: int, type: str, shape: Sequence[int], strides: Sequence[int], owner: object, /
    ) -> Array: ...
    @staticmethod
    def from_capsule(capsule: object, place: str, /) -> Array: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def gpu(self) -> int | None: ...
    @property
    def __array_interface__(self) -> dict[str, Any]: ...
    def capsule(self) -> object: ...

class Manner:
    def __init__(
        self, write: Callable[[str], None] | None, is_terminal: bool, threads: int | None, /
    ) -> None: ...

class Statement:
    def __init__(
        self,
        file: str | os.PathLike[str],
        text: str | None,
        settings: Sequence[str],
        arrays: Mapping[str, Array],
        backend: str,
        device: int | None,
        /,
    ) -> None: ...

class Result:
    @property
    def status(self) -> str: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def gpu(self) -> int | None: ...
    @property
    def volumes(self) -> list[Quantity]: ...
    @property
    def length_unit(self) -> str: ...
    def unit_of(self, quantity: Quantity, /) -> str: ...
    def coordinates(self, axis: int, /) -> list[float]: ...
    def json(self, manner: Manner, /) -> str: ...
    def text(self, manner: Manner, /) -> str: ...
    def volume(self, manner: Manner, quantity: Quantity, stays: bool, /) -> Array: ...
    def values_at(self, manner: Manner, quantity: Quantity, points: Array, /) -> Array: ...
    def unit_potential(self, manner: Manner, name: str, /) -> tuple[Array, list[str]]: ...
    def save(self, manner: Manner, path: str | os.PathLike[str], /) -> list[str]: ...
    def picture(self, manner: Manner, /) -> str: ...

class Session:
    @staticmethod
    def open(
        manner: Manner, statement: Statement, solves_again: bool, superposes: bool, /
    ) -> Session: ...
    def coordinates(self, axis: int, /) -> list[float]: ...
    def solve(
        self,
        manner: Manner,
        potentials: Mapping[str, float],
        charges: Mapping[str, float],
        points: Array | None,
        density: Array | None,
        guess: Result | None,
        /,
    ) -> Result: ...

def converge(manner: Manner, statement: Statement, levels: int, /) -> str: ...
def effective(
    manner: Manner,
    options: Sequence[tuple[str, str]],
    array: Array | None,
    backend: str,
    device: int | None,
    output: str | os.PathLike[str] | None,
    /,
) -> str: ...
def load(manner: Manner, path: str | os.PathLike[str], /) -> Result: ...
