"""The filters as PyTorch's operators: compiled, traced, exported and mapped."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sfumato
from filter_calls import CALLS, KERNEL, each_filter
from sfumato import _native

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore:`torch.jit:DeprecationWarning"
)


def random(*shape, seed=0):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))


def compiled(function, backend="aot_eager", **options):
    """With fullgraph, a graph break is an error."""
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=backend, **options)


def gradient_of(function, image):
    image = image.clone().requires_grad_()
    return torch.autograd.grad(function(image).square().sum(), image)[0]


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("kernel", torch.tensor(KERNEL))

    def forward(self, batch):
        soft = sfumato.gaussian(batch * 2, sigma=(1, 1.5), channel_axis=1)
        return sfumato.convolve(soft + 1, self.kernel, valid=True, channel_axis=1).relu()


@each_filter
def test_every_filter_is_compiled_traced_and_mapped(name):
    def function(image):
        return CALLS[name](image + 1) * 2

    first, second = images = random(2, 9, 11, 3)
    expected = function(second)
    assert torch.equal(compiled(function)(second), expected)
    assert torch.equal(torch.jit.trace(function, first)(second), expected)
    assert torch.equal(torch.fx.symbolic_trace(function)(second), expected)
    assert torch.equal(torch.vmap(function)(images)[1], expected)
    assert torch.equal(torch.vmap(function, 2)(images.movedim(0, 2))[1], expected)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_a_compiled_model_trains_on_any_size(memory_format):
    model = Model()
    fast = compiled(model, dynamic=True)
    for shape in (2, 3, 12, 14), (4, 3, 20, 17):
        batch = random(*shape).contiguous(memory_format=memory_format)
        assert torch.equal(fast(batch), model(batch))
        torch.testing.assert_close(gradient_of(fast, batch), gradient_of(model, batch))


def test_the_default_compiler():
    model, batch = Model(), random(2, 3, 12, 14).contiguous(memory_format=torch.channels_last)
    fast = compiled(model, "inductor")
    torch.testing.assert_close(gradient_of(fast, batch), gradient_of(model, batch))


def test_compiled_transforms():
    def blur(image):
        return sfumato.gaussian(image).square()

    def transforms(image):
        gradient = torch.func.grad(lambda image: blur(image).sum())(image)
        return gradient, torch.func.jvp(blur, (image,), (image + 1,))[1], torch.vmap(blur)(image)

    image = random(4, 5, 3)
    torch.testing.assert_close(compiled(transforms)(image), transforms(image))


def test_traced_and_exported_models_train():
    model, batch = Model(), random(2, 3, 12, 14)
    for recorded in torch.jit.trace(model, batch), torch.export.export(model, (batch,)).module():
        assert torch.equal(gradient_of(recorded, batch), gradient_of(model, batch))


def test_a_compiled_call_follows_its_arguments():
    image, blur = random(9, 11), compiled(lambda image, sigma: sfumato.gaussian(image, sigma))
    for sigma in 1.5, 2.5, 3.5, 1, 2, (1, 0), np.float32(0.7):
        assert torch.equal(blur(image, sigma), sfumato.gaussian(image, sigma))
    blur = compiled(lambda image, sigma: sfumato.gaussian(image, sigma))
    for sigma in torch.linspace(0.5, 2, 20):  # more values than PyTorch will compile graphs for
        assert torch.equal(blur(image, sigma), sfumato.gaussian(image, sigma.item()))


@pytest.mark.parametrize(
    "options",
    [
        {"region": np.s_[1:5, :4], "feather": 2},
        {"ellipse": [(0, 0, 5, 5), (3, 4, 4, 4)]},
        {"region": []},
        {"mask": np.arange(99).reshape(9, 11) % 3 == 0, "invert_mask": True},
        {"nodata": float("nan"), "out_type": np.float32},
        {"out_type": torch.float64, "axes": 0},
        {"out_type": np.dtype("f4"), "axes": [1, 0], "size": np.array([3, 5])},
    ],
    ids=lambda options: "-".join(options),
)
def test_options_reach_the_operator(options):
    def function(image):
        return sfumato.box(image, **options)

    first, second = (random(2, 9, 11) * 255).to(torch.uint8)
    torch.testing.assert_close(compiled(function)(second), function(second), rtol=0, atol=0)
    assert torch.equal(torch.jit.trace(function, first)(second), function(second))


def test_plans_and_out_are_compiled_and_traced():
    first, second = random(2, 9, 11)
    blur = sfumato.plan(sfumato.convolve, like=first, kernel=KERNEL)

    def function(image):
        result = blur(image)
        sfumato.median(result, out=result)
        return result

    assert torch.equal(compiled(function)(second), function(second))
    assert torch.equal(torch.jit.trace(function, first)(second), function(second))
    with pytest.raises(ValueError, match=r"out has the shape \(2, 9, 11\)"):
        torch.jit.trace(lambda image: blur(image, out=torch.empty(2, 9, 11)), first)


def test_a_compiled_filter_without_a_gradient_is_refused_by_name():
    with pytest.raises(Exception, match="median has no gradient"):
        compiled(lambda image: sfumato.median(image))(random(4, 5).requires_grad_())


def test_saved_models_load_in_a_new_process(tmp_path):
    model, first, second = Model(), random(2, 3, 12, 14), random(2, 3, 12, 14, seed=1)
    torch.jit.trace(model, first).save(tmp_path / "traced.pt")
    torch.export.save(torch.export.export(model, (first,)), tmp_path / "exported.pt2")
    torch.save((second, model(second)), tmp_path / "data.pt")
    script = """
import torch, sfumato.torch
batch, expected = torch.load("data.pt")
assert torch.equal(torch.jit.load("traced.pt")(batch), expected)
assert torch.equal(torch.export.load("exported.pt2").module()(batch), expected)
"""
    run_alone(script, tmp_path)


def test_the_first_call_of_a_process_may_be_compiled(tmp_path):
    script = """
import sfumato, torch
blur = torch.compile(lambda image: sfumato.box(image), fullgraph=True, backend="aot_eager")
assert blur(torch.tensor([[0.0, 3, 0]])).tolist() == [[1.5, 1, 1.5]]
"""
    run_alone(script, tmp_path)


def run_alone(script, folder):
    environment = os.environ | {"PYTHONPATH": str(Path(sfumato.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)


@pytest.mark.parametrize("operator", ["convolve", "convolve_backward"])
def test_pytorch_accepts_the_registration(operator):
    import sfumato.torch  # noqa: F401

    batch = random(2, 3, 8, 9).contiguous(memory_format=torch.channels_last).requires_grad_()
    options = "{'kernel': {'tensor': 0}, 'valid': True, 'channel_axis': 1}"
    torch.library.opcheck(getattr(torch.ops.sfumato, operator), (batch, [random(2, 3)], options))


def test_each_member_of_a_map_may_have_its_own_kernel_and_mask():
    def function(image, kernel, mask):
        return sfumato.convolve(image, kernel, mask=mask)

    arguments = random(3, 9, 11), random(3, 2, 4), random(3, 9, 11, seed=1)
    expected = torch.stack([function(*member) for member in zip(*arguments, strict=True)])
    assert torch.equal(torch.vmap(function)(*arguments), expected)
    shared = torch.vmap(function, (None, 0, 0))(arguments[0][1], *arguments[1:])
    assert torch.equal(shared[1], expected[1])


def test_a_batch_is_one_native_run(monkeypatch):
    runs, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda *arguments: runs.append(run(*arguments)))
    batch = random(5, 3, 8, 9)
    sfumato.gaussian(batch, channel_axis=1)
    torch.vmap(lambda image: sfumato.gaussian(image, channel_axis=0))(batch)
    gradient_of(lambda batch: sfumato.gaussian(batch, border="mirror", channel_axis=1), batch)
    assert len(runs) == 4


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("shape", "memory_format"),
    [((2, 3, 9, 12), torch.channels_last), ((2, 3, 5, 9, 12), torch.channels_last_3d)],
)
def test_channels_last_is_kept(shape, memory_format, dtype):
    def blur(batch):
        return sfumato.gaussian(batch, axes=tuple(range(2, len(shape))), channel_axis=1)

    plain = (random(*shape) * 255).to(dtype)
    batch = plain.contiguous(memory_format=memory_format)
    assert blur(plain).is_contiguous()
    assert blur(batch).is_contiguous(memory_format=memory_format)
    assert blur(batch[..., 1:-1]).is_contiguous(memory_format=memory_format)
    torch.testing.assert_close(blur(batch), blur(plain))
    if dtype.is_floating_point:
        assert gradient_of(blur, batch).is_contiguous(memory_format=memory_format)
        torch.testing.assert_close(gradient_of(blur, batch), gradient_of(blur, plain))


def test_a_meta_tensor_gets_its_shape():
    result = Model()(torch.empty(2, 3, 12, 14, device="meta"))
    assert (result.is_meta, result.shape) == (True, (2, 3, 9, 8))
