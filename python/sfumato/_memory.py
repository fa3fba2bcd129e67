"""Filtering arrays that are in memory, a GPU's included."""

from collections.abc import Callable

from . import _axes, _batches, _inputs, _masks
from ._inputs import Inputs
from ._job import ImageKind, Job, kind_of
from ._libraries import Array, Library, library_of, type_of
from ._request import Request

# Makes a job, or gives the one that a plan has kept.
JobSource = Callable[[Request, ImageKind], Job]


def filter_array(
    request: Request,
    job_for: JobSource,
    image: Array,
    inputs: Inputs,
    mask: Array | None,
    out: Array | None,
) -> Array:
    library = library_of(image)
    image = library.adopt(image)
    layout = request.layout(image)
    source = layout.arrange(library.xp, image)
    if mask is not None:
        layout.check_takes_mask()
    if out is not None:
        _check_home(library, out)
        if request.out_type is None and type_of(out) != type_of(image):
            request = request._replace(out_type=type_of(out))
    kind = kind_of(library, source, layout)
    if mask is None and _batches.can_merge(request, library, layout, image, out):
        kind = _batches.merged_kind(kind, image)
    job = job_for(request, kind)
    shape = tuple(image.shape)
    if job.size != job.kind.size:
        shape = layout.with_size(shape, job.size)

    with library.current():
        if out is None:
            result = out = library.new_result(image, shape, job.result_type)
            may_clash = False
        else:
            result = _checked_out(library, out, shape, job.result_type)
            may_clash = source.ndim > layout.rank + 1
        if 0 in shape:
            return out
        inputs = job.prepare(library, source, _arranged(request, inputs, library, source, image))
        if mask is not None:
            stack = tuple(source.shape[:-3])
            mask = _adopted("mask", mask, library)
            mask = _masks.read(layout.arrange_plane(library_of(mask).xp, mask, image.shape), stack)
            mask = _masks.as_samples(_axes.as_planes("mask", mask, stack))
            if tuple(mask.shape[-2:]) != job.kind.size:
                _masks.check_shape(mask, job.kind.size)
                mask = _masks.stretch(mask, job.kind.size, (0, 0, *job.kind.size))
        # C copes with overlap within one image, but cannot see that the next is still to be read.
        target = result
        if may_clash and (mask is not None or inputs or library.may_overlap(result, source)):
            target = library.empty(shape, job.result_type)
        destination = layout.arrange(library.xp, target)
        if kind.batch > 1:
            source, destination = (_batches.merged(library.xp, each) for each in (image, target))
        library.mark_changed(target)
        job.run(library, source, inputs, mask, destination)
        if target is not result:
            result[...] = target
    return out


def _check_home(library: Library, out: Array) -> None:
    home = library_of(out)
    if type(home) is not type(library) or not isinstance(out, library.array_type):
        raise TypeError(f"out must be an array of the image's kind, not {type(out).__name__}")
    if home.gpu != library.gpu:
        raise ValueError(f"out is on {home.gpu or 'cpu'}, and the image on {library.gpu or 'cpu'}")


def _checked_out(library: Library, out: Array, shape: tuple[int, ...], dtype: str) -> Array:
    if tuple(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, and the result {shape}")
    if type_of(out) != dtype:
        raise ValueError(f"out holds {type_of(out)}, and the result {dtype}")
    if not library.is_writable(out):
        raise ValueError("out is read-only")
    if library.marks_missing:
        out.mask = library.xp.ma.getmaskarray(out)  # views share only a mask that exists already
    return library.adopt(out)


def _arranged(
    request: Request, inputs: Inputs, library: Library, source: Array, image: Array
) -> Inputs:
    arranged = []
    for row, value in zip(_inputs.rows(request.name), inputs, strict=True):
        if _inputs.is_array(value):
            value = _adopted(row["name"], value, library)
            value = _inputs.arrange(library_of(value).xp, row, value, source, request, image)
        arranged.append(value)
    return tuple(arranged)


def _adopted(name: str, array: Array, library: Library) -> Array:
    home = library_of(array)
    if home.gpu not in (None, library.gpu):
        raise ValueError(f"{name} is on {home.gpu}, and the image on {library.gpu or 'cpu'}")
    if home.gpu and type(home) is not type(library):  # its stream and allocator are not the run's
        raise TypeError(f"{name} on a GPU must be of the image's library: from_dlpack converts it")
    return home.adopt(array)
