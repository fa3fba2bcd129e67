"""Tensors of other libraries. PyTorch's and CuPy's reach C as capsules, the rest through NumPy."""

import ctypes
import gc
import os
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import sfumato
from capsules import tensor_in
from filter_calls import CALLS, KERNEL, assert_agrees, assert_same, each_filter
from sfumato import _libraries


@each_filter
def test_an_array_api_library_gets_its_own_kind(name, photo):
    xp = pytest.importorskip("array_api_strict")
    result = CALLS[name](xp.asarray(photo))
    assert type(result) is type(xp.asarray(photo))
    assert_same(np.from_dlpack(result), CALLS[name](photo))


def test_a_foreign_out_kernel_and_mask(photo):
    xp = pytest.importorskip("array_api_strict")
    image, mask = xp.asarray(photo.copy()), photo[..., 0] > 99
    assert sfumato.convolve(image, xp.asarray(KERNEL), mask=xp.asarray(mask), out=image) is image
    assert_same(np.from_dlpack(image), sfumato.convolve(photo, KERNEL, mask=mask))


def test_an_unknown_gpu_library_is_refused():
    class Tensor:
        __dlpack__ = None

        def __dlpack_device__(self):
            return 2, 0

    with pytest.raises(TypeError, match="from_dlpack"):
        sfumato.box(Tensor())


def test_a_cuda_array_is_not_quietly_copied_to_the_host():
    class DeviceArray:  # as Numba's
        __cuda_array_interface__ = None

        def __array__(self, dtype=None, copy=None):
            return np.ones((2, 2))

    with pytest.raises(TypeError, match="asarray"):
        sfumato.box(DeviceArray())


@pytest.fixture(params=[None, (1, 0)], ids=["legacy", "versioned"])
def capsules(request, monkeypatch):
    """Makes NumPy the producer of the capsules that C reads."""
    export = lambda array: array.__dlpack__(max_version=request.param)  # noqa: E731
    return lambda: monkeypatch.setattr(_libraries.NUMPY, "export", export)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_capsules_are_read_and_released(capsules, dtype, photo):
    image = photo.astype(dtype)[:0:-1, 1::2].swapaxes(0, 1)
    mask = photo[:15, 1:23, 0]
    expected = sfumato.box(image, size=(3, 4), mask=mask)
    capsules()
    owner = image.base
    references = sys.getrefcount(owner)
    result = sfumato.box(image, size=(3, 4), mask=mask)
    assert_same(result, expected)
    assert sys.getrefcount(owner) == references
    watch = weakref.ref(result)
    del result
    gc.collect()
    assert watch() is None


@pytest.mark.parametrize(
    ("offset", "value", "kind", "words"),
    [
        (0, 2, TypeError, "version"),
        (24, 1, ValueError, "read-only"),
        (24, 2, ValueError, "read-only"),
        (40, 10, TypeError, "host or CUDA"),
        (52, 0, TypeError, "uint8"),
        (54, 4, TypeError, "uint8"),
    ],
    ids=["version", "read-only", "copied", "device", "signed", "lanes"],
)
def test_unusable_capsules_are_refused(offset, value, kind, words, photo, monkeypatch):
    def export(array):
        capsule = array.__dlpack__(max_version=(1, 0))
        ctypes.memset(ctypes.addressof(tensor_in(capsule)) + offset, value, 1)
        return capsule

    monkeypatch.setattr(_libraries.NUMPY, "export", export)
    with pytest.raises(kind, match=words):
        sfumato.box(photo[None])  # a single image would take the shortcut, which exports nothing


def test_a_capsule_without_strides_and_with_an_offset(photo, monkeypatch):
    image = photo[None].astype("f4")
    expected = sfumato.box(image)

    def export(array):
        capsule = array.__dlpack__(max_version=(1, 0))
        tensor = tensor_in(capsule)
        tensor.strides, tensor.data, tensor.byte_offset = None, tensor.data - 256, 256
        return capsule

    monkeypatch.setattr(_libraries.NUMPY, "export", export)
    assert_same(sfumato.box(image), expected)


def test_cuda_arrays_on_the_mock_driver():
    driver = Path(sfumato.__file__).parents[2] / "tests/gpu/mock_driver/libcuda.so.1"
    if not driver.exists():
        pytest.skip("this build has no mock CUDA driver")
    script = Path(__file__).with_name("on_the_mock_driver.py")
    paths = {
        "PYTHONPATH": str(Path(sfumato.__file__).parents[1]),
        "LD_LIBRARY_PATH": str(driver.parent),
    }
    subprocess.run([sys.executable, script], env=os.environ | paths, check=True)


class Place:
    """Moves arrays between NumPy and one library on one device."""

    def __init__(self, name):
        self.is_torch = name != "cupy"
        self.xp = pytest.importorskip("torch" if self.is_torch else "cupy")
        self.device = "cpu" if name == "torch" else "cuda"
        if self.device == "cuda" and "cuda:0" not in sfumato.devices():
            pytest.skip("no CUDA device")

    def put(self, array):
        return self.xp.tensor(array, device=self.device) if self.is_torch else self.xp.array(array)

    def get(self, tensor):
        return tensor.cpu().numpy() if self.is_torch else tensor.get()

    def new_stream(self):
        cuda = self.xp.cuda
        return cuda.stream(cuda.Stream()) if self.is_torch else cuda.Stream(non_blocking=True)


ON_GPU = [pytest.param(name, marks=pytest.mark.cuda) for name in ("torch-cuda", "cupy")]


@pytest.fixture(params=["torch", *ON_GPU])
def place(request):
    return Place(request.param)


@pytest.fixture(params=ON_GPU)
def gpu(request):
    return Place(request.param)


@each_filter
def test_a_tensor_gives_its_like(name, place, photo):
    tensor = place.put(np.moveaxis(photo, 2, 0).copy())
    result = CALLS[name](tensor, channel_axis=0)
    assert (type(result), result.device) == (type(tensor), tensor.device)
    assert_agrees(name, np.moveaxis(place.get(result), 0, 2), CALLS[name](photo))


@pytest.mark.parametrize("dtype", ["bool", "int16", "int64", "float16", "float32", "float64"])
def test_tensor_types(dtype, place, photo):
    image = (photo // 128 * 9).astype(dtype)
    result = place.get(sfumato.box(place.put(image)[1:, ::2], border="reflect"))
    assert result.dtype == dtype
    np.testing.assert_allclose(result, sfumato.box(image[1:, ::2], border="reflect"), 1e-3)


def test_tensors_as_kernel_mask_depth_and_overlapping_out(place, photo):
    arrays = {"depth": photo[..., 1], "mask": photo[..., 0] > 99, "aperture": KERNEL}
    tensors = {key: place.put(array) for key, array in arrays.items()}
    frames = place.put(np.stack([photo] * 3))
    sfumato.defocus(frames[:2], radius=3, out=frames[1:], **tensors)
    assert_agrees("defocus", place.get(frames[2]), sfumato.defocus(photo, radius=3, **arrays))


def test_a_plan_takes_tensors(place, photo):
    blur = sfumato.plan(sfumato.box, like=place.put(photo), radius=2)
    assert_same(place.get(blur(place.put(photo))), sfumato.box(photo, 2))


def test_bfloat16():
    torch = pytest.importorskip("torch")
    result = sfumato.box(torch.tensor([[0.0, 3, 0]], dtype=torch.bfloat16))
    assert (result.dtype, result.tolist()) == (torch.bfloat16, [[1.5, 1, 1.5]])


def test_autograd_learns_that_out_has_changed():
    torch = pytest.importorskip("torch")
    weight, saved = torch.ones(1, 3, requires_grad=True), torch.tensor([[0.0, 3, 0]])
    loss = (weight * saved).sum()
    sfumato.box(saved, out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with torch.inference_mode():
        assert sfumato.box(torch.ones(1, 3), out=torch.zeros(1, 3)).tolist() == [[1, 1, 1]]


def test_an_unaligned_tensor():
    torch = pytest.importorskip("torch")
    tensor = torch.frombuffer(bytearray(13), dtype=torch.float32, offset=1)[None]
    tensor[0, 1] = 3
    assert sfumato.box(tensor, out=tensor).tolist() == [[1.5, 1, 1.5]]


def test_a_lazily_negated_tensor_is_read_but_not_written():
    torch = pytest.importorskip("torch")
    negated = torch.tensor([[0, 3j, 0]]).conj().imag
    assert sfumato.box(negated).tolist() == [[-1.5, -1, -1.5]]
    with pytest.raises(ValueError, match="read-only"):
        sfumato.box(negated, out=negated)


def test_work_keeps_its_order_on_a_side_stream(gpu):
    with gpu.new_stream():
        image = gpu.put(np.zeros((3000, 4000), np.float32))
        for _ in range(30):
            image = sfumato.box(image + 1, 3)  # frees each input while its work is still queued
        result = gpu.get(image)
    np.testing.assert_allclose(result, 30, 1e-3)


def test_a_gpu_tensor_stays_on_its_device(gpu, photo):
    with pytest.raises(ValueError, match="cuda:0"):
        sfumato.box(gpu.put(photo), device="cpu")
