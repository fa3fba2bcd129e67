"""The few things that differ between the array libraries whose memory is filtered in place."""

import contextlib
import functools
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _samples

# Arrays come from libraries that need not be installed, so they have no common static type.
Array: TypeAlias = Any

# DLPack and the CUDA driver both call the default stream 1; to them 0 is ambiguous.
_DEFAULT_STREAM = 1

_NOT_CUDA = "arrays on a ROCm GPU cannot be read: move them to the host, and pass device='opencl'"


@functools.cache
def _type_name(dtype: object) -> str:
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def type_of(array: Array) -> str:
    return _type_name(array.dtype)


class Library:
    """NumPy. The subclasses say where another library departs from it."""

    xp: Any = np
    array_type: type = np.ndarray
    gpu: str | None = None  # the device that holds the arrays
    stream = 0  # the CUDA stream that the caller's other work is on
    marks_missing = False

    def adopt(self, array: Array) -> Array:
        return np.asarray(array)

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return self.xp.empty(shape, dtype)

    def new_result(self, image: Array, shape: Sequence[int], dtype: str) -> Array:
        """An empty array with whatever the image carries besides its samples."""
        return self.empty(shape, dtype)

    def is_usable(self, array: Array, dtype: str) -> bool:
        """Whether C can take the array's memory for samples of `dtype`."""
        return type_of(array) == dtype and array.dtype.isnative and array.flags.aligned

    def is_writable(self, array: Array) -> bool:
        return bool(array.flags.writeable)

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.flags.c_contiguous)

    def mark_changed(self, array: Array) -> None:
        """Tells the library that C is about to write to the array."""

    def may_overlap(self, first: Array, second: Array) -> bool:
        return bool(self.xp.may_share_memory(first, second))

    def copy_as(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)

    def samples(self, array: Array, dtype: str) -> Array:
        return array if self.is_usable(array, dtype) else self.copy_as(array, dtype)

    def new_samples(self, shape: Sequence[int], dtype: str) -> Array:
        return self.empty(shape, dtype)

    def store(self, values: Array, destination: Array) -> None:
        """Assigns, rounding halves up and clamping on the way from floats to integers."""
        dtype = type_of(destination)
        if _samples.is_float(type_of(values)) and not _samples.is_float(dtype):
            values = _samples.rounded(self.xp, values, dtype)
        destination[...] = values

    def export(self, array: Array) -> object:
        """A buffer or a DLPack capsule, for the native module."""
        return array

    def to_numpy(self, array: Array) -> Array:
        return array

    def current(self) -> contextlib.AbstractContextManager[object]:
        """Makes the arrays' GPU the library's current one."""
        return contextlib.nullcontext()

    def synchronize(self) -> None:
        """Waits for the work queued on `stream`."""


class Masked(Library):
    """NumPy's masked arrays. Masked samples pass through the filter as NaN."""

    marks_missing = True

    def adopt(self, array: Array) -> Array:
        return array

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return np.ma.masked_array(np.empty(shape, dtype), np.zeros(shape, bool))

    def new_result(self, image: Array, shape: Sequence[int], dtype: str) -> Array:
        result = self.empty(shape, dtype)
        # The default for integers, 999999, would wrap round in a short type.
        if image.fill_value != np.ma.default_fill_value(image):
            result.fill_value = image.fill_value
        return result

    def is_usable(self, array: Array, dtype: str) -> bool:
        return False

    def copy_as(self, array: Array, dtype: str) -> Array:
        return np.ma.filled(array.astype(dtype), np.nan)

    def new_samples(self, shape: Sequence[int], dtype: str) -> Array:
        return np.empty(shape, dtype)

    def store(self, values: Array, destination: Array) -> None:
        super().store(values, destination.data)
        destination[...] = np.ma.masked_array(destination.data, np.isnan(values))


class DLPack(Library):
    """A library whose arrays reach C as DLPack capsules.

    Work is queued on the library's current stream and results come from its own allocator. So its
    usual rules of order and lifetime hold.
    """

    def is_usable(self, array: Array, dtype: str) -> bool:
        return type_of(array) == dtype

    def is_writable(self, array: Array) -> bool:
        return True  # the capsule says if it is not

    def export(self, array: Array) -> object:
        try:
            return array.__dlpack__(stream=self.stream or None, max_version=(1, 0))
        except TypeError:  # a producer from before DLPack 1.0
            return array.__dlpack__(stream=self.stream or None)


class CuPy(DLPack):
    def __init__(self, cupy: Any, array: Array) -> None:
        if cupy.cuda.runtime.is_hip:
            raise TypeError(_NOT_CUDA)
        self.xp, self.array_type = cupy, cupy.ndarray
        self._device = array.device
        self.gpu = f"cuda:{self._device.id}"
        with self.current():
            self._stream = cupy.cuda.get_current_stream()
        self.stream = self._stream.ptr or _DEFAULT_STREAM

    def adopt(self, array: Array) -> Array:
        return array

    def to_numpy(self, array: Array) -> Array:
        return array.get()

    def current(self) -> Any:
        return self.xp.cuda.Device(self._device.id)

    def synchronize(self) -> None:
        self._stream.synchronize()


class Torch(DLPack):
    def __init__(self, torch: Any, tensor: Array) -> None:
        self.xp, self.array_type = torch, torch.Tensor
        self._device = tensor.device
        if self._device.type == "cuda":
            if torch.version.hip:  # which also calls its devices "cuda"
                raise TypeError(_NOT_CUDA)
            self.gpu = f"cuda:{self._device.index}"
            self.stream = torch.cuda.current_stream(self._device).cuda_stream or _DEFAULT_STREAM
        elif self._device.type != "cpu":
            raise TypeError(f"a tensor must be on the CPU or a CUDA device, not on {self._device}")
        if tensor.layout != torch.strided:
            raise TypeError(f"a tensor must be dense, not {tensor.layout}")

    def adopt(self, array: Array) -> Array:
        if array.requires_grad and self.xp.is_grad_enabled():
            raise ValueError("no gradient can reach this tensor: pass tensor.detach()")
        return array.detach().resolve_neg()

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=self._device)

    def new_result(self, image: Array, shape: Sequence[int], dtype: str) -> Array:
        return empty_tensor_like(image, shape, dtype)

    def is_usable(self, array: Array, dtype: str) -> bool:
        return type_of(array) == dtype and not array.data_ptr() % array.element_size()

    def is_writable(self, array: Array) -> bool:
        return not array.is_neg()  # adopting a lazily negated view copies it

    def is_contiguous(self, array: Array) -> bool:
        return bool(array.is_contiguous())

    def mark_changed(self, array: Array) -> None:
        # Or else a backward pass would take the new values for those that it had saved.
        if increment := getattr(self.xp.autograd.graph, "increment_version", None):
            increment(array)

    def may_overlap(self, first: Array, second: Array) -> bool:
        a, b = first.untyped_storage(), second.untyped_storage()
        return bool(-a.nbytes() < a.data_ptr() - b.data_ptr() < b.nbytes())

    def copy_as(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self.xp, dtype), copy=True)

    def to_numpy(self, array: Array) -> Array:
        return (array.float() if type_of(array) == "bfloat16" else array).cpu().numpy()

    def current(self) -> Any:
        return self.xp.cuda.device(self._device) if self.gpu else super().current()

    def synchronize(self) -> None:
        if self.gpu:
            self.xp.cuda.current_stream(self._device).synchronize()


def memory_format(tensor: Array) -> Any:
    """channels_last for a batch that is stored so, or for a part of one."""
    torch = sys.modules["torch"]
    if tensor.ndim in (4, 5) and tensor.shape[1] > 1 and tensor.stride(1) == 1:
        return torch.channels_last if tensor.ndim == 4 else torch.channels_last_3d
    return torch.contiguous_format


def empty_tensor_like(tensor: Array, shape: Sequence[int], dtype: str) -> Array:
    torch = sys.modules["torch"]
    return torch.empty(
        shape,
        dtype=getattr(torch, dtype),
        device=tensor.device,
        memory_format=memory_format(tensor),
    )


NUMPY = Library()
MASKED = Masked()


def is_instance(value: object, module: str, name: str) -> bool:
    """isinstance, without importing a library that the caller does not use."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def library_of(array: Array) -> Library:
    if type(array) is np.ndarray:
        return NUMPY
    if is_instance(array, "numpy.ma", "MaskedArray"):
        return MASKED
    if is_instance(array, "torch", "Tensor"):
        return Torch(sys.modules["torch"], array)
    if is_instance(array, "cupy", "ndarray"):
        return CuPy(sys.modules["cupy"], array)
    return NUMPY
