"""PyTorch's usual batches, volumes and gradients on a GPU, against the same on the CPU."""

import functools

import pytest
import sfumato
from filter_calls import KERNEL

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(
        not (torch.cuda.is_available() and "cuda:0" in sfumato.devices()), reason="no CUDA device"
    ),
]

call = functools.partial
FILTERS = {
    "box": call(sfumato.box, radius=3, channel_axis=1),
    "gaussian": call(sfumato.gaussian, sigma=3, channel_axis=1),
    "gaussian-wide": call(sfumato.gaussian, sigma=20, border="wrap", channel_axis=1),
    "derivative": call(sfumato.gaussian, sigma=2, order=(0, 1), channel_axis=1),
    "correlate": call(sfumato.correlate, kernel=KERNEL, normalize=True, channel_axis=1),
    "bokeh": call(sfumato.bokeh, radius=9, channel_axis=1),
    "volume": call(sfumato.gaussian, sigma=1, axes=(1, 2, 3)),
}


def result_and_gradient(function, batch, weights):
    batch = batch.clone().requires_grad_()
    result = function(batch)
    (gradient,) = torch.autograd.grad(result, batch, weights)
    assert result.device == gradient.device == batch.device
    return result.detach().cpu(), gradient.cpu()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("name", FILTERS)
def test_results_and_gradients_are_the_cpus(name, layout):
    batch, weights = torch.rand(2, 4, 3, 150, 260, generator=torch.manual_seed(1))
    batch = batch.contiguous(memory_format=layout)
    expected = result_and_gradient(FILTERS[name], batch, weights)
    got = result_and_gradient(FILTERS[name], batch.cuda(), weights.cuda())
    torch.testing.assert_close(got, expected, rtol=0, atol=1e-4)
