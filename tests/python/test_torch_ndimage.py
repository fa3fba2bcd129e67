"""sfumato.ndimage on PyTorch's tensors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sfumato import ndimage

torch = pytest.importorskip("torch")
pytest.importorskip("scipy")

from ndimage_calls import FILTERS, SHAPES, assert_agrees, trials  # noqa: E402


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def as_tensor(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    return lambda array: torch.tensor(array, device=request.param)


@pytest.mark.parametrize("name", FILTERS)
def test_tensors(name, as_tensor, no_forwarding):
    for array, options in trials(name, SHAPES, 12):
        tensor = as_tensor(array)
        given = {k: as_tensor(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
        result = getattr(ndimage, name)(tensor, **given)
        assert result.device == tensor.device
        assert_agrees(name, result.cpu().numpy(), array, options)
        assert getattr(ndimage, name)(tensor, output=tensor, **given) is tensor
        assert_array_equal(tensor.cpu().numpy(), result.cpu().numpy())


def test_tensors_in_host_memory_go_to_scipy_and_back():
    labels, count = ndimage.label(torch.tensor([1, 0, 1]), output=torch.int16)
    assert (labels.dtype, labels.tolist(), count) == (torch.int16, [1, 0, 2], 2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gaussian_filter", {"sigma": 1, "order": (0, 1)}),
        ("gaussian_gradient_magnitude", {"sigma": 1}),
        ("uniform_filter", {"size": (2, 3), "origin": (0, 1), "mode": ("wrap", "nearest")}),
        ("correlate1d", {"weights": [1, 2, -1], "mode": "constant", "cval": 3}),
        ("sobel", {}),
    ],
)
def test_gradients_reach_the_input(rng, name, options):
    tensor = torch.tensor(rng.random((5, 6)), requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: getattr(ndimage, name)(x, **options), tensor)


def test_no_gradient_is_lost_in_silence():
    tensor = torch.ones(3, 3, requires_grad=True)
    with pytest.raises(ValueError, match="detach"):
        ndimage.correlate(torch.ones(5, 5), tensor)
    with pytest.raises(ValueError, match="detach"):
        ndimage.zoom(tensor, 2)
