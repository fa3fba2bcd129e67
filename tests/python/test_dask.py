import pickle

import dask
import dask.array as da
import numpy as np
import pytest
import sfumato
import zarr
from distributed import Client, LocalCluster
from filter_calls import BORDERS, CALLS, DEPTH, KERNEL, assert_agrees, assert_same, each_filter
from sfumato import _dask, _request


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@each_filter
@pytest.mark.parametrize("border", BORDERS)
def test_no_seams(name, border, photo):
    # Some chunks are smaller than any halo, one is empty, and the channels are split.
    lazy = da.from_array(photo, chunks=((1, 2, 0, 12, 8), (17, 1, 3, 10), (2, 1)))
    result = CALLS[name](lazy, border=border)
    assert isinstance(result, da.Array)
    assert (result.shape, result.dtype) == (photo.shape, photo.dtype)
    assert_agrees(name, result.compute(), CALLS[name](photo, border=border))


@pytest.mark.parametrize("border", BORDERS)
def test_a_window_wider_than_the_image(border, photo):
    result = sfumato.box(da.from_array(photo, chunks=(8, 9, 3)), size=(70, 25), border=border)
    assert_same(result.compute(), sfumato.box(photo, size=(70, 25), border=border))


def test_wrap_is_applied_to_the_image_not_the_chunk():
    row = da.from_array(np.uint8([[0, 0, 0, 0, 0, 0, 0, 60]]), chunks=4)
    assert sfumato.box(row, border="wrap").compute().tolist() == [[20, 0, 0, 0, 0, 0, 20, 20]]


@pytest.mark.parametrize("border", BORDERS)
def test_a_wide_gaussian(border, rng):
    image = rng.integers(0, 256, (4, 5), dtype=np.uint8).repeat(60, 0).repeat(60, 1)
    result = sfumato.gaussian(da.from_array(image, chunks=(97, 131)), 12, border=border)
    assert_agrees("gaussian", result.compute(), sfumato.gaussian(image, 12, border=border))


@each_filter
def test_masks_and_regions(name, photo, rng):
    lazy = da.from_array(photo, chunks=(10, 12, 3))
    for limit in (
        {"region": (3, 13, 12, 9), "border": "wrap"},
        {"mask": photo[..., 0] > 99},
        {"mask": da.from_array(photo[..., 0], chunks=(7, 20))},
        {"mask": da.from_array(rng.random((4, 6)), chunks=3)},
    ):
        assert_agrees(name, CALLS[name](lazy, **limit).compute(), CALLS[name](photo, **limit))


@pytest.mark.parametrize("axis", [-1, 0, 1, None])
def test_stacks_valid_and_types(axis, rng):
    stack = rng.integers(-999, 999, (5, 6, 9, 12), dtype=np.int16)
    options = {"valid": True, "channel_axis": axis, "out_type": "f64", "mask": rng.random((9, 12))}
    result = sfumato.convolve(da.from_array(stack, chunks=(2, 4, 4, 5)), KERNEL, **options)
    expected = sfumato.convolve(stack, KERNEL, **options)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(result.compute(), expected, atol=1e-9)


def test_a_depth_map_and_a_mask_for_each_frame(photo, rng):
    frames = np.stack([photo, photo[::-1], photo])
    depths, masks = np.stack([DEPTH, -DEPTH, DEPTH**2]), rng.random(frames.shape[:3])
    lazy = da.from_array(frames, chunks=(2, 12, 16, 3))
    for depth in (depths, DEPTH):
        result = sfumato.defocus(lazy, da.from_array(depth, chunks=5), 3, mask=masks)
        assert_agrees("defocus", result.compute(), sfumato.defocus(frames, depth, 3, mask=masks))


def test_masked_and_empty_arrays(photo):
    masked = np.ma.masked_less(photo[..., 0], 200)
    result = sfumato.box(da.from_array(masked, chunks=10, asarray=False), border="reflect")
    np.testing.assert_array_equal(result.compute().mask, sfumato.box(masked).mask)
    np.testing.assert_allclose(
        result.compute(), sfumato.box(masked, border="reflect") * 1.0, atol=1
    )
    assert sfumato.box(da.zeros((0, 4))).compute().shape == (0, 4)


@pytest.mark.parametrize("axes", [0, (0, 2), (0, 1, 2)])
def test_a_masked_volume_keeps_its_mask_and_its_fill_value(axes):
    volume = np.ma.masked_greater(np.random.default_rng(0).random((7, 8, 9)), 0.8)
    volume.fill_value = -9999
    lazy = da.from_array(volume, chunks=3, asarray=False)
    result = sfumato.median(lazy, axes=axes, nan="preserve").compute()
    expected = sfumato.median(volume, axes=axes, nan="preserve")
    assert result.fill_value == -9999
    np.testing.assert_array_equal(result.filled(), expected.filled())


def test_only_the_needed_chunks_are_computed():
    computed = []

    def make(block, block_id):
        computed.append(block_id)
        return block

    image = da.zeros((40, 40), chunks=10).map_blocks(make, meta=np.empty((0, 0)))
    result = sfumato.plan("gaussian", like=image)(image)
    assert not computed
    result[:10, :10].compute()
    assert sorted(computed) == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_names_follow_the_arguments():
    image = da.zeros((8, 8))
    assert sfumato.convolve(image, [1, 2]).name == sfumato.convolve(image, [1, 2]).name
    assert sfumato.convolve(image, [1, 2]).name != sfumato.convolve(image, [1, 3]).name


@pytest.mark.parametrize(("threads", "used"), [(None, 1), (3, 3)])
def test_a_chunk_gets_one_thread_unless_told(threads, used, monkeypatch):
    result = sfumato.box(da.zeros((8, 8), chunks=4), threads=threads)
    contexts, create = [], _request._context
    monkeypatch.setattr(_request, "_context", lambda *args: contexts.append(args) or create(*args))
    result.compute()
    assert set(contexts) == {("cpu", used, 0)}


def test_mistakes_show_before_any_work():
    image = da.zeros((8, 8), chunks=4)
    with pytest.raises(ValueError, match="radius"):
        sfumato.box(image, -1)
    with pytest.raises(TypeError, match="out"):
        sfumato.box(image, out=np.empty((8, 8)))
    with pytest.raises(TypeError, match="mask"):
        sfumato.box(image, mask=np.ones((8, 8), complex))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        sfumato.box(image[image[:, 0] > 0])


def as_received(value):
    """As between workers, where arrays are views of a message at any offset."""
    buffers = []
    head = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(head, buffers=[memoryview(b"." + part.raw())[1:] for part in buffers])


@pytest.mark.parametrize("name", ["convolve", "defocus"])
def test_arrays_may_arrive_unaligned(name, photo, rng, monkeypatch):
    image, options = photo.astype("f4"), {"mask": rng.random(photo.shape[:2])}
    if name == "defocus":
        options["aperture"] = KERNEL
    for task in ("_prepare_chunk", "_filter_chunk"):
        run = getattr(_dask, task)
        monkeypatch.setattr(_dask, task, lambda *args, run=run: run(*as_received(args)))
    result = CALLS[name](da.from_array(image), **options)
    assert_same(result.compute(), CALLS[name](image, **options))


def test_zarr_to_zarr_on_two_worker_processes(tmp_path, rng):
    image = rng.integers(0, 256, (150, 200, 3), dtype=np.uint8)
    da.from_array(image, chunks=(64, 64, 3)).to_zarr(tmp_path / "in.zarr")
    workers = {"n_workers": 2, "threads_per_worker": 1, "local_directory": tmp_path}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **workers) as cluster,
        Client(cluster) as client,
    ):
        for name in ("box", "kuwahara", "bokeh", "defocus"):
            result = CALLS[name](da.from_zarr(tmp_path / "in.zarr"), border="wrap")
            result.to_zarr(tmp_path / f"{name}.zarr")
            stored = zarr.open_array(tmp_path / f"{name}.zarr")[:]
            assert_agrees(name, stored, CALLS[name](image, border="wrap"))
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(counts) == 2
        assert all(counts.values())
