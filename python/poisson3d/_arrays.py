"""Arrays on their way in and out. NumPy's go by its array interface, and all others by DLPack."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

# DLPack's numbers for kinds of device, and for CUDA's default stream.
CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
DEFAULT_STREAM = 1
LONGEST_AXIS = 2**30


class DeviceArray:
    """An array where its solve was made, for `torch.from_dlpack` and its like in CuPy and JAX."""

    def __init__(self, array: _core.Array) -> None:
        self._array = array

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (CPU, 0) if self._array.gpu is None else (CUDA, self._array.gpu)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Its values are complete, so any stream may use them at once."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("this array can only be shared where it is")
        return self._array.capsule()


def is_foreign(value: object) -> bool:
    """Whether it is an array of another library than NumPy."""
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def is_on_gpu(value: Any) -> bool:
    return is_foreign(value) and value.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED)


def without_gradient(value: Any) -> Any:
    """PyTorch shares no tensor that records its gradient, or whose sign is still to be changed."""
    return value.detach().resolve_neg() if hasattr(value, "resolve_neg") else value


def _from_dlpack(value: Any, place: str) -> _core.Array:
    value = without_gradient(value)
    if value.__dlpack_device__()[0] not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise InputError(f"{place}: the array is neither on the host nor on an NVIDIA GPU")
    try:
        capsule = (
            value.__dlpack__(stream=DEFAULT_STREAM) if is_on_gpu(value) else value.__dlpack__()
        )
    except (BufferError, RuntimeError) as error:
        raise InputError(f"{place}: the array cannot be shared: {error}") from error
    return _core.Array.from_capsule(capsule, place)


def _from_numpy(value: object, place: str) -> _core.Array:
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise InputError(f"{place}: some of the array's values are masked; fill them in")
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{place}: this is not an array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{place}: the array holds {array.dtype}, which is not a real number")
    if array.itemsize > 8:
        array = array.astype(np.float64)
    address = array.__array_interface__["data"][0]
    return _core.Array.from_interface(address, array.dtype.str, array.shape, array.strides, array)


def shared(value: object, place: str) -> _core.Array:
    """The same memory, as the solver takes it. Messages call it `place`."""
    array = _from_dlpack(value, place) if is_foreign(value) else _from_numpy(value, place)
    if max(array.shape, default=0) > LONGEST_AXIS:
        raise InputError(f"{place}: the array has an axis that is longer than the limit of 2^30")
    return array


def as_numpy(array: _core.Array) -> NDArray[Any]:
    return np.asarray(array)


def like(model: Any, array: _core.Array) -> Any:
    """As an array of the model's own library."""
    if not is_foreign(model):
        return as_numpy(array)
    if hasattr(model, "__array_namespace__"):
        library = model.__array_namespace__()
    else:
        makers = (sys.modules.get(kind.__module__.split(".")[0]) for kind in type(model).__mro__)
        library = next((maker for maker in makers if hasattr(maker, "from_dlpack")), None)
    return DeviceArray(array) if library is None else library.from_dlpack(DeviceArray(array))
