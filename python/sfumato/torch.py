"""The filters as PyTorch's custom operators: `torch.ops.sfumato.gaussian` and so on.

A filter registers them when it first needs them. Import this module yourself only before you load
a traced or exported model that calls a filter.

Each operator takes the image, and the keywords as _torch_options encodes them. A linear filter has
a second one, such as `gaussian_backward`, for its adjoint; each of the two is the other's gradient.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _axes, _dispatch, _filters, _samples, _torch_adjoint, _torch_options
from ._libraries import empty_tensor_like, memory_format, type_of
from ._volumes import job_of

__all__: list[str] = []

_BACKWARD = "_backward"
_NAMED_KERNEL_SIDE = 3


def run(operator: str, image: Tensor, tensors: list[Tensor], text: str) -> Tensor:
    if torch.jit.is_tracing() or not isinstance(image, Tensor):  # the latter is torch.fx's proxy
        return getattr(torch.ops.sfumato, operator)(image, tensors, text)
    return _run_differentiable(operator, image, tensors, text)


def _run_differentiable(operator: str, image: Tensor, tensors: list[Tensor], text: str) -> Tensor:
    return _Differentiable.apply(image, operator, text, *tensors)


# torch.compile's front end cannot read a function with a forward mode, but its back end can.
torch.compiler.allow_in_graph(_run_differentiable)


def _filter_of(operator: str) -> str:
    return operator.removesuffix(_BACKWARD)


def _layout(image: Tensor, options: Mapping[str, Any]) -> _axes.Layout:
    return _axes.layout_of(image.shape, options["axes"], options["channel_axis"])


# ---- Results, and their shapes ----


def _compute(operator: str, image: Tensor, tensors: list[Tensor], text: str) -> Tensor:
    name = _filter_of(operator)
    options = _torch_options.decode(name, tensors, text)
    others = {key: options.pop(key) for key in _torch_options.images(name)}
    mask = others.pop("mask")
    request = _dispatch.make_request(name, options)
    if operator == name:
        return _dispatch.apply(request, job_of, image, others, mask, None)
    result = _torch_adjoint.adjoint(request, image, _shape(operator, image, tensors, text))
    return result.contiguous(memory_format=memory_format(image))


def _fake(operator: str, image: Tensor, tensors: list[Tensor], text: str) -> Tensor:
    out_type = _torch_options.literals(_filter_of(operator), text)["out_type"]
    dtype = _samples.result_type(type_of(image), out_type)
    return empty_tensor_like(image, _shape(operator, image, tensors, text), dtype)


def _shape(operator: str, image: Tensor, tensors: list[Tensor], text: str) -> list[int]:
    """The image's shape, unless `valid` shrinks it, or its adjoint restores it."""
    options = _torch_options.literals(_filter_of(operator), text)
    axes, shape = _layout(image, options).axes, list(image.shape)
    if options.get("valid"):
        kernel = options["kernel"]
        if isinstance(kernel, str):
            sides: Sequence[int] = (_NAMED_KERNEL_SIDE,) * 2
        elif isinstance(kernel, dict):
            sides = tensors[kernel["tensor"]].shape
        else:
            sides = np.shape(kernel)
        for axis, side in zip(reversed(axes), reversed(sides), strict=False):
            shape[axis] += side - 1 if operator.endswith(_BACKWARD) else 1 - side
    return shape


def _map(
    operator: str, info: Any, dims: Any, image: Tensor, tensors: list[Tensor], text: str
) -> tuple[Tensor, int]:
    """The rule for vmap: the mapped axis becomes the first of a stack."""
    function = getattr(torch.ops.sfumato, operator)
    image_dim, tensor_dims = dims[0], dims[1] or []
    name = _filter_of(operator)
    options = _torch_options.literals(name, text)
    has_others = any(options[key] is not None for key in _torch_options.images(name))
    if not has_others and all(dim is None for dim in tensor_dims):
        stack = image.movedim(image_dim, 0)
        layout = _axes.layout_of(stack.shape[1:], options["axes"], options["channel_axis"])
        text = _torch_options.amended(
            text,
            axes=tuple(axis + 1 for axis in layout.axes),
            channel_axis=None if layout.channel is None else layout.channel + 1,
        )
        return function(stack, tensors, text), 0

    # One run takes one kernel, and how a mask is read depends on all of it.
    def member(index: int) -> Tensor:
        first, *rest = (
            tensor if dim is None else tensor.select(dim, index)
            for tensor, dim in zip([image, *tensors], [image_dim, *tensor_dims], strict=True)
        )
        return function(first, rest, text)

    return torch.stack([member(index) for index in range(info.batch_size)]), 0


# ---- Derivatives ----


def _check_derivative(operator: str, text: str, varying: Sequence[bool]) -> None:
    """`varying` says which of the tensors besides the image have a derivative."""
    name = _filter_of(operator)
    if any(varying):
        keyword = _torch_options.keyword_of(list(varying).index(True), text)
        raise ValueError(f"{name} has no gradient with respect to {keyword}: pass it detach()ed")
    _torch_adjoint.check_is_linear(name, _torch_options.literals(name, text))


def _linear_part(operator: str, text: str) -> str:
    options = _torch_options.literals(_filter_of(operator), text)
    return _torch_options.amended(text, **_torch_adjoint.without_constants(options))


def _backward(operator: str, text: str, gradient: Tensor, tensors: Sequence[Tensor]) -> Tensor:
    name = _filter_of(operator)
    adjoint = name + _BACKWARD if operator == name else name
    return run(adjoint, gradient, list(tensors), _linear_part(operator, text))


def _with_known_axes(operator: str, image: Tensor, text: str) -> str:
    """The gradient may have another shape than the image, from which another guess would follow."""
    layout = _layout(image, _torch_options.literals(_filter_of(operator), text))
    return _torch_options.amended(text, axes=layout.axes, channel_axis=layout.channel)


class _Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """An operator's own gradient serves neither torch.func nor forward mode, and this does.

    A saved model holds the operator itself, and so has only that gradient.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(image: Tensor, operator: str, text: str, *tensors: Tensor) -> Tensor:
        return getattr(torch.ops.sfumato, operator)(image, list(tensors), text)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        image, operator, text, *tensors = inputs
        if any(ctx.needs_input_grad):
            _check_derivative(operator, text, ctx.needs_input_grad[3:])
        ctx.operator, ctx.text = operator, _with_known_axes(operator, image, text)
        ctx.dtype = output.dtype
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, ...]:
        tensors = ctx.saved_tensors
        result = None if gradient is None else _backward(ctx.operator, ctx.text, gradient, tensors)
        return result, None, None, *[None] * len(tensors)

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *others: Tensor | None) -> Tensor:
        _check_derivative(ctx.operator, ctx.text, [other is not None for other in others[2:]])
        text = _linear_part(ctx.operator, ctx.text)
        return run(ctx.operator, tangent.to(ctx.dtype), list(ctx.saved_tensors), text)


def _register(operator: str) -> None:
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        image, tensors, text = inputs
        _check_derivative(operator, text, [tensor.requires_grad for tensor in tensors])
        ctx.text = _with_known_axes(operator, image, text)
        ctx.save_for_backward(*tensors)

    def backward(ctx: Any, gradient: Tensor) -> tuple[Any, ...]:
        tensors = ctx.saved_tensors
        return _backward(operator, ctx.text, gradient, tensors), [None] * len(tensors), None

    name = f"sfumato::{operator}"
    torch.library.define(
        name,
        "(Tensor image, Tensor[] tensors, str options) -> Tensor",
        # The result's memory format follows the image's. A run may wait for the GPU.
        tags=[torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order]
        + ([torch.Tag.cudagraph_unsafe] if hasattr(torch.Tag, "cudagraph_unsafe") else []),
    )
    torch.library.impl(name, "default", functools.partial(_compute, operator))
    torch.library.register_fake(name, functools.partial(_fake, operator))
    torch.library.register_vmap(name, functools.partial(_map, operator))
    torch.library.register_autograd(name, backward, setup_context=setup_context)


for _operator in [*_filters.BY_NAME, *(name + _BACKWARD for name in _torch_adjoint.LINEAR)]:
    _register(_operator)
