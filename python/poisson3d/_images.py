"""The conductivity of a voxel image."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _core
from ._arrays import shared
from ._config import Backend, as_json, device_for
from ._errors import InputError, warn_of
from ._manner import Manner


def _crop_text(crop: str | Sequence[slice | tuple[int, int]]) -> str:
    if isinstance(crop, str):
        return crop
    try:
        ends = [(r.start, r.stop) if isinstance(r, slice) and not r.step else r for r in crop]
        return ",".join(":".join("" if end is None else str(end) for end in r) for r in ends)  # type: ignore[union-attr]
    except TypeError:
        raise InputError("crop: give a start and an end for each of x, y and z") from None


def effective(
    image: Any,
    values: Mapping[Any, float] | None = None,
    axis: Literal["x", "y", "z", "all"] = "all",
    *,
    periodic: bool = False,
    subdivide: int = 1,
    voxel_size: float | Sequence[float] = 1,
    crop: str | Sequence[slice | tuple[int, int]] | None = None,
    tolerance: float | None = None,
    dataset: str | None = None,
    shape: Sequence[int] | None = None,
    type: str | None = None,
    byte_order: Literal["little", "big"] | None = None,
    output: str | os.PathLike[str] | None = None,
    backend: Backend = "auto",
    device: int | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Bounds an image's conductivity. Returns the dict that `poisson3d effective --json` prints.

    Args:
        image: An array of labels, indexed (z, y, x), or the path of a file.
        values: What each label, or each range such as "0..127", conducts. By default the lower of
            two labels conducts 0, and the higher 1.
        axis: The flux's direction. "z" is the array's first index.

    The other arguments are the command's options. `voxel_size`, `crop` and `shape` are in the
    order x, y, z.
    """
    is_file = isinstance(image, str | os.PathLike)
    options = {
        "file" if is_file else "array": image if is_file else "image",
        "values": values,
        "axis": axis,
        "periodic": periodic,
        "subdivide": subdivide,
        "voxel_size": voxel_size,
        "crop": None if crop is None else _crop_text(crop),
        "accuracy": tolerance,
        "dataset": dataset,
        "shape": shape,
        "type": type,
        "byte_order": byte_order,
    }
    texts = [(key, as_json(value, key)) for key, value in options.items() if value is not None]
    array = None if is_file else shared(image, "image")
    device = device_for(backend, device, [] if array is None else [array])
    manner = Manner(quiet, threads).now()
    found: dict[str, Any] = json.loads(
        _core.effective(manner, texts, array, backend, device, output)
    )
    warn_of(found["warnings"])
    return found
