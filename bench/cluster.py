"""An array larger than its workers' memory, Zarr to Zarr, beside dask-image."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import dask.array as da
import numpy as np
import sfumato
import zarr
from dask_image import ndfilters
from distributed import Client, LocalCluster

from . import BUILD, images
from .cases import Case
from .checks import is_right
from .images import Array
from .report import WRONG, Report, Table, number
from .settings import Settings
from .timing import process_megabytes, seconds

WORKERS, WORKER_LIMIT_MB = 2, 350
CHUNK = (2048, 2048)
SHAPE = (42 * CHUNK[0], 4 * CHUNK[1])
MEGABYTES = SHAPE[0] * SHAPE[1] * 4 / 1e6
CASE = Case("gaussian", 3)


def _create(path: Path) -> zarr.Array:
    """Uncompressed, so that filtering is what is timed."""
    return zarr.create_array(path, shape=SHAPE, chunks=CHUNK, dtype="float32", compressors=None)


def _has_no_seams(source: zarr.Array, result: zarr.Array) -> bool:
    """Around the corners where four chunks meet, first and last."""
    for y in (CHUNK[0], SHAPE[0] - CHUNK[0]):
        corner = np.s_[y - 100 : y + 100, CHUNK[1] - 100 : CHUNK[1] + 100]
        margin = np.s_[20:-20, 20:-20]
        whole: Array = CASE.call(source[corner], None)()
        if not is_right(CASE, source[corner], whole):
            return False
        if not np.allclose(result[corner][margin], whole[margin], 0, 1e-5):
            return False
    return True


def measure(settings: Settings) -> Report:
    table = Table(
        "Larger than memory, with Dask",
        f"{CASE} on {SHAPE[0]:,} × {SHAPE[1]:,} f32, from one uncompressed Zarr store to another "
        f"in chunks of {CHUNK[0]} × {CHUNK[1]}; one run. Its {MEGABYTES:,.0f} MB are "
        f"{MEGABYTES / WORKERS / WORKER_LIMIT_MB:.1f} times the memory limit of the {WORKERS} "
        f"worker processes together ({WORKER_LIMIT_MB} MB and one thread each). The stores may "
        "stay in the system's file cache.",
        ["", "Seconds", "MB a second", "A worker's peak, MB"],
    )
    filters: dict[str, Callable[[da.Array], da.Array]] = {
        "sfumato": lambda array: sfumato.gaussian(array, CASE.extent, border="reflect"),
        "dask-image": lambda array: ndfilters.gaussian_filter(array, CASE.extent),
    }
    # Not the temporary folder, which may be in memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        source = _create(folder / "in.zarr")
        band = images.load(settings.photo, "f32 plane", (CHUNK[0], SHAPE[1]))
        for y in range(0, SHAPE[0], CHUNK[0]):
            source[y : y + CHUNK[0]] = band
        for label, apply in filters.items():
            if not settings.wants(label):
                continue
            result = _create(folder / "out.zarr")
            time, peak = _run(
                folder, da.store(apply(da.from_zarr(source)), result, lock=False, compute=False)
            )
            cell = number(time) if _has_no_seams(source, result) else WRONG
            table.add(label, cell, number(MEGABYTES / time), number(peak))
            shutil.rmtree(folder / "out.zarr")
    return Report([table])


def _run(folder: Path, work: da.Array) -> tuple[float, float]:
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=f"{WORKER_LIMIT_MB}MB",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        return seconds(work.compute), max(client.run(process_megabytes, "VmHWM").values())
