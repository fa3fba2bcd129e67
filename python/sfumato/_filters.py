"""What the filters' signatures share, and the list of them all.

In a signature, a default of None depends on the other arguments, or on the image.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from ._dispatch import call
from ._docstrings import document

Image = TypeVar("Image")
_Function = TypeVar("_Function", bound=Callable[..., Any])

Pair: TypeAlias = float | Sequence[float]  # one number for all axes, or one for each: (y, x)
Rectangle: TypeAlias = Sequence[int] | tuple[slice, slice]
Region: TypeAlias = Rectangle | Sequence[Rectangle]
BorderName: TypeAlias = Literal[
    "renormalize", "reflect", "mirror", "nearest", "wrap", "zero", "constant"
]
Border: TypeAlias = BorderName | Sequence[BorderName]
Light: TypeAlias = Literal["stored", "linear"]
NanRule: TypeAlias = Literal["propagate", "skip", "preserve"]
Alpha: TypeAlias = Literal["none", "straight", "premultiplied"]
ChannelOrder: TypeAlias = Literal["rgb", "bgr", "rgba", "bgra", "argb", "abgr"]

BY_NAME: dict[str, Callable[..., Any]] = {}


def register(function: _Function) -> _Function:
    document(function)
    BY_NAME[function.__name__] = function
    vars(function)["_torchdynamo_inline"] = _without_locals(function)
    return function


def _without_locals(function: Callable[..., Any]) -> Callable[..., Any]:
    """What torch.compile traces in the function's place. Most versions cannot trace locals()."""
    name, parameters = function.__name__, inspect.signature(function).parameters
    defaults = {key: parameter.default for key, parameter in parameters.items()}
    positional = tuple(key for key, each in parameters.items() if each.kind != each.KEYWORD_ONLY)

    def traced(*values: Any, **keywords: Any) -> Any:
        arguments = defaults | {positional[i]: value for i, value in enumerate(values)} | keywords
        return call(name, arguments["image"], arguments)

    return traced
