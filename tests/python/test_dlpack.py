"""Tensors of other libraries. PyTorch's and CuPy's reach C as capsules, the rest through NumPy."""

import ctypes
import gc
import sys
import weakref

import numpy as np
import pytest
import sfumato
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
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )

    def export(array):
        capsule = array.__dlpack__(max_version=(1, 0))
        ctypes.memset(get_pointer(capsule, b"dltensor_versioned") + offset, value, 1)
        return capsule

    monkeypatch.setattr(_libraries.NUMPY, "export", export)
    with pytest.raises(kind, match=words):
        sfumato.box(photo[None])  # a single image would take the shortcut, which exports nothing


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


def test_bfloat16_and_gradients():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor([[0.0, 3, 0]], dtype=torch.bfloat16, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        sfumato.box(tensor)
    with torch.no_grad():
        result = sfumato.box(tensor)
    assert (result.dtype, result.tolist()) == (torch.bfloat16, [[1.5, 1, 1.5]])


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
