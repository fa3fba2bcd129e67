"""The gradients of the linear filters, and the refusal of all others."""

import functools
import itertools

import numpy as np
import pytest
import sfumato
from filter_calls import BORDERS, CALLS, KERNEL

torch = pytest.importorskip("torch")

RANDOM = np.random.default_rng(3)
ONE_SIDED = np.array([[0, 0, 0, 0, 0], [0, 0, 0, 1, 2], [0, 0, 0, 3, 0]], float)
COLOURED = RANDOM.random((4, 3, 3))
CUBE = RANDOM.random((2, 3, 4))

call = functools.partial
IMAGES = {
    "box": call(sfumato.box, radius=2),
    "box-even": call(sfumato.box, size=(4, 3)),
    "box-passes": call(sfumato.box, size=(2, 3), passes=3),
    "gaussian": call(sfumato.gaussian, sigma=(0.5, 1.2)),
    "gaussian-truncated": call(sfumato.gaussian, sigma=2, truncate=(1, 2.5)),
    "gaussian-fft": call(sfumato.gaussian, sigma=2, method="fft"),
    "convolve": call(sfumato.convolve, kernel=KERNEL, offset=3),
    "convolve-fft": call(sfumato.convolve, kernel=KERNEL, normalize=True, method="fft"),
    "correlate": call(sfumato.correlate, kernel=KERNEL, anchor=(0, 5)),
    "correlate-one-sided": call(sfumato.correlate, kernel=ONE_SIDED),
    "correlate-one-sided-fft": call(sfumato.correlate, kernel=ONE_SIDED, method="fft"),
    "disc": call(sfumato.bokeh, radius=2.4),
    "blades": call(sfumato.bokeh, radius=3, blades=3, rotation=20),
    "heart": call(sfumato.bokeh, radius=2, aperture="heart", correlate=True),
    "coloured": call(sfumato.bokeh, aperture=COLOURED),
}
VOLUMES = {
    "box": call(sfumato.box, radius=1),
    "box-even": call(sfumato.box, size=(4, 3, 2)),
    "gaussian": call(sfumato.gaussian, sigma=(1, 0.5, 0.7)),
    "convolve": call(sfumato.convolve, kernel=CUBE),
    "correlate": call(sfumato.correlate, kernel=CUBE, anchor=(0, 2, 1), offset=1),
}
LINES = {
    "box": call(sfumato.box, size=4),
    "gaussian": call(sfumato.gaussian, sigma=1),
    "convolve": call(sfumato.convolve, kernel=[1, 2, 4, 8]),
}

each_border = pytest.mark.parametrize("border", BORDERS)


def random(*shape, dtype=torch.float64):
    return torch.tensor(np.random.default_rng(0).normal(size=shape), dtype=dtype).requires_grad_()


def check_gradient(function, *shapes):
    """The filters are affine, so finite differences are exact at any step."""
    for shape in shapes:
        assert torch.autograd.gradcheck(
            function, random(*shape), eps=1, atol=1e-10, rtol=0, check_undefined_grad=False
        )


def assert_is_adjoint(function, image):
    """For images with too many samples for gradcheck: ⟨Ax, y⟩ = ⟨x, Aᵀy⟩."""
    result = function(image) - function(torch.zeros_like(image))
    weights = torch.tensor(np.random.default_rng(1).normal(size=result.shape))
    (gradient,) = torch.autograd.grad(result, image, weights)
    assert (gradient * image).sum().item() == pytest.approx((result * weights).sum().item(), 1e-9)


@each_border
@pytest.mark.parametrize("name", IMAGES)
def test_images(name, border):
    function = call(IMAGES[name], border=border)
    check_gradient(function, (5, 8), (1, 2), (2, 1, 3))  # in the last two, windows wrap many times
    assert_is_adjoint(call(function, channel_axis=1), random(2, 3, 41, 37))


@each_border
@pytest.mark.parametrize("name", VOLUMES)
def test_volumes(name, border):
    function = call(VOLUMES[name], border=border)
    check_gradient(call(function, axes=(0, 1, 2)), (3, 2, 5), (1, 2, 1))
    assert_is_adjoint(call(function, axes=(4, 2, 3), channel_axis=1), random(2, 2, 11, 9, 13))


@each_border
@pytest.mark.parametrize("name", LINES)
def test_lines(name, border):
    function = call(LINES[name], border=border)
    check_gradient(call(function, axes=0), (11,), (3, 2))
    check_gradient(call(function, axes=1), (2, 6))


@pytest.mark.parametrize("name", ["box-passes", "gaussian", "correlate-one-sided", "disc"])
def test_a_border_for_each_axis(name):
    for border in itertools.product([*BORDERS, "constant"], repeat=2):
        value = 7 if "constant" in border else 0
        function = call(IMAGES[name], border=border, border_value=value)
        assert_is_adjoint(function, random(13, 4))
        assert_is_adjoint(call(function, axes=(1, 0)), random(2, 15))


@pytest.mark.parametrize("name", ["box", "convolve"])
def test_a_constant_border(name):
    options = {"border": "constant", "border_value": -2.5}
    check_gradient(call(IMAGES[name], **options), (4, 5))
    check_gradient(call(LINES[name], axes=0, **options), (6, 2))
    check_gradient(call(VOLUMES[name], axes=(0, 1, 2), **options), (3, 2, 4))


@pytest.mark.parametrize("name", VOLUMES)
def test_a_border_for_each_axis_of_a_volume(name):
    names = [*BORDERS, "constant"]
    for start in range(len(names)):
        border = [names[(start + step) % len(names)] for step in (0, 1, 3)]
        mixes = "renormalize" in border and {"zero", "constant"} & set(border)
        if mixes and "kernel" in VOLUMES[name].keywords:  # which the filter itself refuses
            continue
        value = 7 if "constant" in border else 0
        function = call(VOLUMES[name], axes=(2, 0, 1), border=border, border_value=value)
        assert_is_adjoint(function, random(9, 3, 10))


@pytest.mark.parametrize("border", [None, *BORDERS[1:], ("mirror", "nearest")])
@pytest.mark.parametrize("order", [(0, 1), 2, (3, 2)])
def test_gaussian_derivatives(order, border):
    function = call(sfumato.gaussian, sigma=(1, 0.8), order=order, border=border)
    check_gradient(function, (3, 9))
    assert_is_adjoint(function, random(21, 2))


def test_derivatives_along_one_and_three_axes():
    check_gradient(call(sfumato.gaussian, sigma=(0, 1), order=(1, 0)), (2, 6))  # which is a blur
    check_gradient(call(sfumato.gaussian, order=1, axes=0), (11,))
    check_gradient(call(sfumato.gaussian, order=(1, 0, 2), axes=(0, 1, 2)), (4, 2, 3))


@pytest.mark.parametrize("name", ["box", "gaussian", "convolve", "correlate", "disc"])
def test_the_default_border(name):
    check_gradient(call(IMAGES[name], border=None), (3, 4))


@pytest.mark.parametrize("function", [sfumato.convolve, sfumato.correlate])
def test_valid(function):
    check_gradient(call(function, kernel=KERNEL, valid=True), (5, 9), (4, 7, 2))
    check_gradient(call(function, kernel=ONE_SIDED, anchor=(0, 4), valid=True), (4, 7))
    check_gradient(call(function, kernel="sobel-x", valid=True), (4, 5))
    check_gradient(call(function, kernel=[1, -2, 5, 1], valid=True, axes=0), (6, 2))
    check_gradient(call(function, kernel=KERNEL, valid=True, axes=(1, 0)), (8, 5))
    assert_is_adjoint(call(function, kernel=KERNEL, valid=True), random(7, 9, 5))


@pytest.mark.parametrize("border", ["renormalize", "nearest"])
def test_second_derivatives_and_forward_mode(border):
    def function(image):
        return sfumato.convolve(image, KERNEL, border=border, offset=1) ** 2

    assert torch.autograd.gradcheck(function, random(3, 4), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, random(3, 4), check_fwd_over_rev=True)


def test_functional_transforms():
    function, image = call(sfumato.gaussian, sigma=1), random(3, 4).detach()
    impulses = torch.eye(12, dtype=torch.float64).reshape(12, 3, 4)
    matrix = function(impulses, channel_axis=None).permute(1, 2, 0).reshape(3, 4, 3, 4)
    torch.testing.assert_close(torch.func.jacrev(function)(image), matrix)
    torch.testing.assert_close(torch.func.jacfwd(function)(image), matrix)
    each = torch.vmap(torch.func.grad(lambda image: function(image).square().sum() / 2))(impulses)
    flat = matrix.reshape(12, 12)
    torch.testing.assert_close(each.reshape(12, 12), flat.T @ flat)


@pytest.mark.parametrize("out_type", [None, "f64"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_shorter_floats(dtype, out_type):
    image, exact = random(9, 11, dtype=dtype), random(9, 11)
    sfumato.gaussian(image, 2, out_type=out_type).sum().backward()
    sfumato.gaussian(exact, 2).sum().backward()
    torch.testing.assert_close(image.grad, exact.grad.to(dtype))


def test_an_empty_batch():
    image = random(0, 3, 4, 5)
    sfumato.gaussian(image, channel_axis=1).sum().backward()
    assert image.grad.shape == image.shape


def test_a_plan_and_an_out_pass_the_gradient_on():
    check_gradient(sfumato.plan(sfumato.convolve, like=random(3, 4), kernel=KERNEL), (3, 4))
    check_gradient(lambda image: sfumato.box(image, out=torch.empty_like(image)), (3, 4))


def test_the_gradient_is_that_of_the_kernel_as_it_was():
    image, array, tensor = random(3, 4), KERNEL.astype(">f8"), torch.tensor(KERNEL)
    (expected,) = torch.autograd.grad(sfumato.convolve(image, KERNEL).sum(), image)
    by_array, by_tensor = (sfumato.convolve(image, kernel).sum() for kernel in (array, tensor))
    array *= 2
    tensor *= 2
    assert torch.equal(torch.autograd.grad(by_array, image)[0], expected)
    with pytest.raises(RuntimeError, match="inplace"):
        by_tensor.backward()


LINEAR = (sfumato.box, sfumato.gaussian, sfumato.convolve, sfumato.correlate, sfumato.bokeh)


@pytest.mark.parametrize("name", [name for name in CALLS if CALLS[name].func not in LINEAR])
def test_other_filters_are_refused_by_name(name):
    function, image = CALLS[name], random(9, 11)
    words = f"{function.func.__name__} has no gradient"
    with pytest.raises(ValueError, match=words):
        function(image)
    with pytest.raises(ValueError, match=words):
        torch.func.jvp(function, (image.detach(),), (image.detach(),))
    with pytest.raises(ValueError, match=words):
        torch.func.grad(lambda images: torch.vmap(function)(images).sum())(image.detach()[None])
    with torch.no_grad():
        assert torch.equal(function(image), function(image.detach()))


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("alpha", "straight"),
        ("nan", "skip"),
        ("nodata", 0),
        ("highlights", 2),
        ("mask", np.ones((5, 6))),
        ("region", np.s_[1:3, :]),
        ("ellipse", (0, 0, 4, 4)),
    ],
)
def test_other_options_are_refused_by_name(keyword, value):
    with pytest.raises(ValueError, match=f"bokeh has no gradient with {keyword}"):
        sfumato.bokeh(random(5, 6, 4), 2, **{keyword: value})


def test_other_tensors_are_refused_by_name():
    image, number = random(3, 4).detach(), torch.tensor(1.5, requires_grad=True)
    with pytest.raises(ValueError, match="convolve has no gradient with respect to kernel"):
        sfumato.convolve(image, random(2, 2))
    with pytest.raises(ValueError, match="gaussian has no gradient with respect to sigma"):
        sfumato.gaussian(image, (1, number))
    with pytest.raises(ValueError, match="guided has no gradient with respect to guide"):
        sfumato.guided(image, guide=random(3, 4))
    with pytest.raises(ValueError, match=r"kernel cannot be used.*detach"):
        sfumato.convolve(image.numpy(), random(2, 2))
