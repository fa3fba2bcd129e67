"""The path of CuPy's arrays, with an imitation of CuPy over the mock CUDA driver.

test_dlpack.py runs this in a process of its own, whose libcuda.so.1 is the mock driver. The host
cannot touch that driver's memory, and work runs only when its own stream is waited for.
"""

import contextlib
import ctypes
import functools
import sys
import threading
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace

import numpy as np
import pytest
import sfumato
from array_examples import EXAMPLES
from capsules import tensor_in
from filter_calls import CALLS, assert_agrees

cuda = ctypes.CDLL("libcuda.so.1")
context, stream, event = c_void_p(), c_void_p(), c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxPushCurrent_v2(context)
cuda.cuStreamCreate(byref(stream), 1)  # which does not wait for the default stream
cuda.cuEventCreate(byref(event), 0)


def synchronize():
    cuda.cuEventRecord(event, stream)
    cuda.cuEventSynchronize(event)


class DeviceArray:
    device = SimpleNamespace(id=0)

    def __init__(self, view, host=None):
        """An array that `put` made remembers its values, so that the host can do its arithmetic."""
        self.view, self.shape, self.ndim, self.dtype = view, view.shape, view.ndim, view.dtype
        self.host = host

    def __getitem__(self, index):
        return DeviceArray(self.view[index], None if self.host is None else self.host[index])

    @property
    def flags(self):
        return self.view.flags

    def reshape(self, *shape):
        return DeviceArray(self.view.reshape(*shape))

    def max(self):
        return put(self.host.max(keepdims=True))

    def __le__(self, number):
        return put(self.host <= number)

    def __mul__(self, number):
        return put(self.host * number)

    def __dlpack__(self, *, stream, max_version):
        assert stream == cupy.cuda.get_current_stream().ptr
        capsule = self.view.__dlpack__(max_version=max_version)
        tensor = tensor_in(capsule)
        tensor.device_type = 2
        for axis, stride in enumerate(self.view.strides if tensor.strides else ()):
            tensor.strides[axis] = stride % 2**64 // self.dtype.itemsize  # as some CuPy does
        return capsule

    def get(self):
        host = np.empty(self.shape, self.dtype)
        cuda.cuMemcpyDtoHAsync_v2(address(host), address(self.view), c_size_t(host.nbytes), stream)
        synchronize()
        return host


def address(array):
    return c_void_p(array.ctypes.data)


def empty(shape, dtype):
    like, start = np.empty(shape, dtype), c_void_p()
    cuda.cuMemAlloc_v2(byref(start), c_size_t(like.nbytes))
    interface = like.__array_interface__ | {"data": (start.value, False)}
    return DeviceArray(np.asarray(SimpleNamespace(__array_interface__=interface)))


def put(host):
    """The copy is only queued, so whatever reads the array must follow it on the stream."""
    array = empty(host.shape, host.dtype)
    host = array.host = host.copy()
    cuda.cuMemcpyHtoDAsync_v2(address(array.view), address(host), c_size_t(host.nbytes), stream)
    kept.append(host)
    return array


kept = []
cupy = sys.modules["cupy"] = SimpleNamespace(
    ndarray=DeviceArray,
    asarray=put,
    empty=empty,
    moveaxis=lambda array, *axes: DeviceArray(np.moveaxis(array.view, *axes)),
    may_share_memory=lambda first, second: np.may_share_memory(first.view, second.view),
    where=lambda *arrays: put(np.where(*(array.host for array in arrays))),
    cuda=SimpleNamespace(
        runtime=SimpleNamespace(is_hip=False),
        Device=contextlib.nullcontext,
        get_current_stream=lambda: SimpleNamespace(ptr=stream.value, synchronize=synchronize),
    ),
)
photo = np.random.default_rng(5).integers(0, 256, (2, 13, 17, 3), dtype=np.uint8)


def check_filters():
    for name, call in CALLS.items():
        assert_agrees(name, call(put(photo)).get(), call(photo))


def check_flipped_floats_and_masks():
    image, mask = photo[0].astype("f4"), photo[1, ..., 0]
    expected = sfumato.box(image[::-1, ::-2], mask=mask[:, ::2])
    for placed in (mask, put(mask)):
        result = sfumato.box(put(image)[::-1, ::-2], mask=placed[:, ::2])
        np.testing.assert_allclose(result.get(), expected, 1e-5)


def check_volumes():
    volume, options = np.moveaxis(photo, 3, 0).reshape(6, 13, 17), {"axes": (0, 1, 2)}
    for dtype, name, more in [
        ("f4", "gaussian", {"sigma": 0.5}),
        ("u1", "box", {"border": "constant", "border_value": 9}),
        ("f4", "sharpen", {"nan": "skip"}),
        ("f4", "convolve", {"kernel": np.ones((3, 2, 2))}),
        ("u1", "median", {"border": ("renormalize", "wrap", "mirror")}),
        ("u2", "tophat", {"size": (4, 3, 3), "border": "zero"}),
        ("f4", "dilate", {"footprint": "disc"}),
    ]:
        function, on_device = getattr(sfumato, name), put(volume.astype(dtype))
        expected = function(volume.astype(dtype), **options, **more)
        for out in (None, on_device):
            result = function(on_device, out=out, **options, **more)
            np.testing.assert_allclose(result.get(), expected, rtol=1e-5, atol=1e-4)


class Counts(ctypes.Structure):
    """mock_counts, of tests/gpu/mock_driver/mock_driver.h."""

    _fields_ = [
        ("before", ctypes.c_long * 5),
        ("launches", ctypes.c_long),
        ("after", ctypes.c_long * 2),
    ]


def launches_in(call):
    cuda.mock_count.restype = Counts
    before = cuda.mock_count().launches
    result = call().get()
    return cuda.mock_count().launches - before, result


def check_a_batch_of_float_planes_is_one_launch():
    batch = np.random.default_rng(6).random((4, 3, 9, 11), "f4")
    tensor, out, kernel = put(batch), put(batch), np.arange(6).reshape(2, 3) / 15
    for function, options in [
        (sfumato.box, {"radius": 2}),
        (sfumato.gaussian, {"sigma": 3}),
        (sfumato.correlate, {"kernel": kernel, "valid": True}),
    ]:
        options |= {"channel_axis": 1}
        expected, plan = function(batch, **options), sfumato.plan(function, tensor, **options)
        for call, count in [
            (functools.partial(function, tensor, **options), 4),
            *((functools.partial(plan, tensor[:count]), count) for count in (4, 2, 1, 4)),
        ]:
            launches, result = launches_in(call)
            assert launches == 1
            np.testing.assert_allclose(result, expected[:count], atol=1e-5)

    blur = functools.partial(sfumato.box, radius=2, channel_axis=1)
    np.testing.assert_allclose(blur(tensor, out=out).get(), blur(batch), atol=1e-5)
    for part, options in [(np.s_[::2], {}), (np.s_[:], {"alpha": "straight"})]:
        result = blur(tensor[part], **options).get()
        np.testing.assert_allclose(result, blur(batch[part], **options), atol=1e-4)
    with pytest.raises(ValueError, match="not for 9 × 11 × 6"):
        plan(tensor.reshape(2, 6, 9, 11))


def check_other_threads_run_while_a_plan_waits():
    def lets_another_run():
        blur, ran, gate = sfumato.plan("gaussian", image), [], threading.Lock()
        blur(image)
        gate.acquire()
        other = threading.Thread(target=lambda: ran.append(gate.acquire()))
        other.start()
        gate.release()
        del blur
        has_run = bool(ran)
        other.join()
        return has_run

    image = put(np.ones((200, 200), "f4"))
    sys.setswitchinterval(1000)  # so that the GIL changes hands only where it is released
    assert any(lets_another_run() for _ in range(200))


def check_refusals():
    class Tensor:
        device = SimpleNamespace(type="cuda", index=0)
        layout = None

    torch = sys.modules["torch"] = SimpleNamespace(
        __version__="2.4",  # which has no operators to register
        Tensor=Tensor,
        strided=None,
        version=SimpleNamespace(hip=None),
        cuda=SimpleNamespace(current_stream=lambda device: SimpleNamespace(cuda_stream=0)),
    )
    with pytest.raises(TypeError, match="of the image's library"):
        sfumato.box(put(photo), mask=Tensor())
    torch.version.hip = cupy.cuda.runtime.is_hip = True
    for image in (put(photo), Tensor()):
        with pytest.raises(TypeError, match="ROCm"):
            sfumato.box(image)


if __name__ == "__main__":
    exec(EXAMPLES["CuPy"], {})
    check_filters()
    check_flipped_floats_and_masks()
    check_volumes()
    check_a_batch_of_float_planes_is_one_launch()
    check_other_threads_run_while_a_plan_waits()
    check_refusals()
    synchronize()
