"""A config from Python becomes JSON, which the one reader takes, and the arrays that it names."""

import copy
import json
import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._arrays import is_foreign, is_on_gpu, shared, without_gradient
from ._errors import InputError
from ._manner import whole_number

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Backend: TypeAlias = Literal["auto", "cpu", "cuda"]

DATASET_KEYS = ("permittivity", "density", "charges", "mask", "array")
USERS_NAMES = ("parameters", "probes", "slices")
DEEPEST_NESTING = 64
MOST_LISTED_NUMBERS = 1_500_000


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") or is_foreign(value)


def _key_text(key: object) -> str:
    return str(key.item() if isinstance(key, np.generic) else key)


class _Writer:
    def __init__(self) -> None:
        self.arrays: dict[str, _core.Array] = {}

    def json(self, value: object, path: tuple[str, ...]) -> str:
        return json.dumps(self._plain(value, path))

    def _plain(self, value: Any, path: tuple[str, ...]) -> object:
        if len(path) > DEEPEST_NESTING:
            raise InputError(f"the config is nested more than {DEEPEST_NESTING} levels deep")
        if value is None or isinstance(value, str | bool):
            return value
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real):
            if not math.isfinite(value):
                raise InputError(f"{'.'.join(path)}: the value is {value}; give a finite number")
            return float(value)
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, Mapping):
            items = [(_key_text(key), item) for key, item in value.items()]
            return {key: self._plain(item, (*path, key)) for key, item in items}
        if self._is_dataset(value, path):
            name = self._keep(value, ".".join(path).removesuffix(".array"))
            return name if path[-1].lower() == "array" else {"array": name}
        if _is_array(value):
            return self._plain(self._listed(value, path), path)
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            return [self._plain(item, (*path, str(i))) for i, item in enumerate(value)]
        kind = type(value).__name__
        raise InputError(f"{'.'.join(path)}: a config cannot hold a value of the type {kind}")

    @staticmethod
    def _is_dataset(value: Any, path: tuple[str, ...]) -> bool:
        """Elsewhere an array is a list of numbers, such as a centre or a permittivity's three."""
        key, shape = path[-1].lower(), tuple(getattr(value, "shape", (0,)))
        is_on_a_wall = path[0].lower() == "boundary" and key != "center"
        if not (key in DATASET_KEYS or is_on_a_wall) or (len(path) > 1 and path[-2] in USERS_NAMES):
            return False
        if isinstance(value, list | tuple):
            return key in ("array", "charges")
        return _is_array(value) and len(shape) > 0 and (key, shape) != ("permittivity", (3,))

    @staticmethod
    def _listed(value: Any, path: tuple[str, ...]) -> object:
        if math.prod(getattr(value, "shape", ())) > MOST_LISTED_NUMBERS:
            raise InputError(f"{'.'.join(path)}: this key takes no array of such a size")
        listed = (value if is_foreign(value) else np.asarray(value)).tolist()
        if _is_array(listed) or isinstance(listed, complex):
            return str(listed)
        return listed

    def _keep(self, value: object, name: str) -> str:
        # On the host a later change to the array is noticed. On a GPU a copy costs less than that.
        own = copy.deepcopy(without_gradient(value)) if is_on_gpu(value) else value
        self.arrays[name] = shared(own, name)
        return name


def as_json(value: object, name: str) -> str:
    """For a value that holds no dataset."""
    return _Writer().json(value, (name,))


def device_for(backend: Backend, device: int | None, arrays: Iterable[_core.Array]) -> int | None:
    """The GPU that is asked for, or else the one that holds an array."""
    if device is None:
        return next((a.gpu for a in arrays if a.gpu is not None and backend != "cpu"), None)
    if backend == "cpu":
        raise InputError("device: this picks a GPU, but the backend is cpu; drop one of the two")
    return whole_number("device", device, 0, 1023)


def statement_of(
    config: Config, settings: Mapping[str, Any] | None, backend: Backend, device: int | None
) -> _core.Statement:
    writer = _Writer()
    file: str | os.PathLike[str]
    if isinstance(config, Mapping):
        file, text = "config", writer.json(config, ())
    elif isinstance(config, str | os.PathLike):
        file, text = config, None
    else:
        raise InputError(f"config: give a path or a dict, and not a {type(config).__name__}")
    if not isinstance(settings, Mapping | None):
        raise InputError("set: give a dict, such as {'grid.nodes': 65}")
    changes = [
        f"{key}={writer.json(value, tuple(str(key).split('.')))}"
        for key, value in (settings or {}).items()
    ]
    device = device_for(backend, device, writer.arrays.values())
    return _core.Statement(file, text, changes, writer.arrays, str(backend), device)
