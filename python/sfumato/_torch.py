"""Sends a call through PyTorch's dispatcher when PyTorch needs to see it.

Only imported once a tensor has been passed. torch.compile traces this file, so it keeps to plain
Python on the arguments.
"""

from typing import Any, TypeVar

import torch

from ._request import Request

_Image = TypeVar("_Image")

# Older versions cannot register an operator's rule for vmap. There, tensors are plain arrays.
_HAS_OPERATORS = torch.__version__ >= "2.5"


def needs_operator(arguments: dict[str, Any]) -> bool:
    """Whether the call is being differentiated, compiled, traced or mapped."""
    if not _HAS_OPERATORS:
        return False
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return True
    image = arguments["image"]
    return bool(
        type(image) not in (torch.Tensor, torch.nn.Parameter)
        or image.is_meta
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or any(map(_has_derivative, arguments.values()))
    )


def _has_derivative(value: Any) -> bool:
    if isinstance(value, torch.Tensor):
        has_tangent = torch.autograd.forward_ad.unpack_dual(value).tangent is not None
        return has_tangent or (value.requires_grad and torch.is_grad_enabled())
    return isinstance(value, list | tuple) and any(map(_has_derivative, value))


def call(name: str, image: _Image, arguments: dict[str, Any]) -> _Image:
    """Runs a filter's operator, given the arguments of its function."""
    from . import _torch_options
    from . import torch as operators

    out = arguments["out"]
    options = {key: value for key, value in arguments.items() if key not in ("image", "out")}
    if out is not None:
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"out must be an array of the image's kind, not {type(out).__name__}")
        if options["out_type"] is None:
            options["out_type"] = out.dtype
    tensors, text = _torch_options.encode(options)
    result: _Image = operators.run(name, image, tensors, text)
    return result if out is None else _store(result, out)


def _store(result: Any, out: Any) -> Any:
    """Autograd follows the copy, as it does any other operation in place."""
    if result.shape != out.shape:
        given, wanted = (tuple(map(int, tensor.shape)) for tensor in (out, result))
        raise ValueError(f"out has the shape {given}, and the result {wanted}")
    if result.dtype != out.dtype:
        raise ValueError(f"out holds {out.dtype}, and the result {result.dtype}")
    return out.copy_(result)


def call_planned(request: Request, image: _Image, images: dict[str, Any]) -> _Image:
    """An operator cannot hold a plan, so it gets the options that the plan was made from."""
    run_options = {key: getattr(request, key) for key in Request._fields[2:]}
    given = {key: value for key, value in images.items() if value is not None or key == "out"}
    return call(request.name, image, request.params | run_options | given)
