"""The library's memory as arrays, without a copy."""

import ctypes
import sys
from typing import Any

import numpy as np

from renderset import _native
from renderset._native import quick

_DLPACK_CUDA = 2


def device_number(device: object) -> int:
    """Takes what PyTorch takes: "cpu", "cuda", "cuda:1", a number or a torch.device."""
    name = f"cuda:{device}" if isinstance(device, int) else str(device or "cpu")
    kind, _, number = name.partition(":")
    if name in ("cpu", "cpu:0"):
        return _native.HOST
    if name == "cuda":
        torch = sys.modules.get("torch")
        return int(torch.cuda.current_device()) if torch and torch.cuda.is_initialized() else 0
    if kind == "cuda" and number.isdecimal() and len(number) < 5:
        return int(number)
    raise ValueError(f'the device must be "cpu", "cuda" or "cuda:N", not {device!r}')


class _Memory:
    """Takes the memory over from a task's array. Gray and bit images have no channel axis."""

    def __init__(self, array: _native.Array, leading: tuple[int, ...]) -> None:
        self._memory, array.memory = array.memory, None
        self._data: int = array.data
        self.shape: tuple[int, ...] = (*leading, array.height, array.width, array.channels)
        if array.channels == 1:
            self.shape = self.shape[:-1]
        self.dtype: np.dtype[Any] = np.dtype(np.uint8 if array.sample_nbytes == 1 else np.uint16)

    def __del__(self, free: Any = quick.render_memory_free) -> None:
        free(self._memory)

    def __reduce__(self) -> Any:
        raise TypeError("a GPU's array cannot be copied or pickled; make it a tensor first, with from_dlpack")

    def _interface(self) -> dict[str, Any]:
        return {"version": 3, "shape": self.shape, "typestr": self.dtype.str, "data": (self._data, False)}


class _HostMemory(_Memory):
    __array_interface__ = property(_Memory._interface)


class GpuArray(_Memory):
    """Pixels on a GPU, for `torch.from_dlpack`, `cupy.from_dlpack` and the like, which share its memory."""

    __cuda_array_interface__ = property(_Memory._interface)

    def __init__(self, array: _native.Array, leading: tuple[int, ...], device: int) -> None:
        super().__init__(array, leading)
        self._device = device

    @property
    def device(self) -> str:
        return f"cuda:{self._device}"

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"GpuArray(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        raise TypeError("these pixels are on the GPU; take them with from_dlpack, or ask for the batch on the host")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The pixels are finished by now, so they are in order on whichever stream the consumer names."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError(f"this array is only shared, on {self.device}; copy it after taking it")
        shape = (ctypes.c_int64 * len(self.shape))(*self.shape)
        versioned = max_version is not None and max_version[0] >= 1
        return quick.renderset_capsule(self._memory, shape, len(shape), self.dtype.itemsize, versioned)


def take_array(array: _native.Array, leading: tuple[int, ...], device: int) -> Any:
    """`leading` is the axes in front of an image's."""
    return np.asarray(_HostMemory(array, leading)) if device == _native.HOST else GpuArray(array, leading, device)
