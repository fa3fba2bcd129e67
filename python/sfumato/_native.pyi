from typing import Any, NewType, TypedDict

Context = NewType("Context", object)
Plan = NewType("Plan", object)

class Parameter(TypedDict):
    name: str
    help: str
    default_text: str | None
    default_value: float
    choices: dict[str, int]

class DeviceError(RuntimeError): ...

def version() -> str: ...
def filters() -> dict[str, list[Parameter]]: ...
def devices() -> list[str]: ...
def create_context(device: str, threads: int, block_size: int, /) -> Context: ...
def create_plan(
    context: Context,
    filter: str,
    params: dict[str, Any],
    shape: tuple[int, ...],
    alpha: int,
    type: int,
    out_type: int,
    /,
) -> tuple[Plan, tuple[int, int]]: ...
def describe(plan: Plan, /) -> str: ...
def input_rect(plan: Plan, output: tuple[int, int, int, int], /) -> tuple[int, int, int, int]: ...
def run(
    plan: Plan,
    order: int,
    alpha: int,
    source: object,
    depth: object,
    mask: object,
    destination: object,
    source_origin: tuple[int, int],
    mask_origin: tuple[int, int],
    destination_origin: tuple[int, int],
    stream: int,
    /,
) -> None: ...
def prepare_depth(
    context: Context,
    params: dict[str, Any],
    order: int,
    alpha: int,
    image: object,
    depth: object,
    prepared: object,
    /,
) -> None: ...
def resize_mask(
    mask: object, size: tuple[int, int], origin: tuple[int, int], resized: object, /
) -> None: ...
