from typing import Any, NewType, TypedDict

Context = NewType("Context", object)
Plan = NewType("Plan", object)

class Parameter(TypedDict):
    name: str
    help: str
    default_text: str | None
    default_value: float
    choices: dict[str, int]

class Input(TypedDict):
    name: str
    help: str
    built_ins: dict[str, int]
    default_text: str | None
    kind: str
    channels: int
    is_required: int
    needs_halo: int
    is_prepared: int

class DeviceError(RuntimeError): ...

def version() -> str: ...
def filters() -> dict[str, list[Parameter]]: ...
def inputs(filter: str, /) -> list[Input]: ...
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
def input_rect(plan: Plan, output: tuple[int, ...], /) -> tuple[int, ...]: ...
def run(
    plan: Plan,
    order: int,
    alpha: int,
    source: object,
    inputs: tuple[tuple[object, tuple[int, ...]], ...],
    mask: object,
    destination: object,
    source_origin: tuple[int, ...],
    mask_origin: tuple[int, ...],
    destination_origin: tuple[int, ...],
    stream: int,
    /,
) -> None: ...
def create_volume_plan(
    context: Context,
    filter: str,
    params: dict[str, Any],
    along_z: tuple[Any, ...],  # sigma, size, anchor, order, truncate, border, kernel or footprint
    shape: tuple[int, ...],
    alpha: int,
    type: int,
    out_type: int,
    /,
) -> tuple[Plan, str]: ...
def input_cuboid(plan: Plan, output: tuple[int, ...], /) -> tuple[int, ...]: ...
def run_volume(
    plan: Plan,
    order: int,
    alpha: int,
    source: object,
    destination: object,
    source_origin: tuple[int, ...],
    destination_origin: tuple[int, ...],
    stream: int,
    /,
) -> None: ...
def prepare_inputs(
    context: Context,
    filter: str,
    params: dict[str, Any],
    order: int,
    alpha: int,
    image: object,
    inputs: tuple[tuple[object, object], ...],
    /,
) -> None: ...
def resize_mask(
    mask: object, size: tuple[int, ...], origin: tuple[int, int], resized: object, /
) -> None: ...
def check_aspect(noun: str, given: tuple[int, int], size: tuple[int, ...], /) -> None: ...
