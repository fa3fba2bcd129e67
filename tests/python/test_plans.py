"""Plans, devices, threads, forks and signals."""

import _thread
import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sfumato
from filter_calls import CALLS, KERNEL, assert_same, each_filter
from PIL import Image


@each_filter
def test_a_plan_equals_the_call(name, photo):
    call = CALLS[name]
    options = {key: value for key, value in call.keywords.items() if key != "depth"}
    plan = sfumato.plan(call.func, like=np.empty_like(photo), region=(1, 2, 15, 20), **options)
    expected = call(photo, region=(1, 2, 15, 20))
    depth = call.keywords.get("depth")
    assert_same(plan(photo, depth), expected)
    assert_same(pickle.loads(pickle.dumps(plan))(photo, depth), expected)
    assert_same(plan(np.stack([photo] * 2), depth)[1], expected)
    assert call.func.__name__ in plan.describe()


def test_a_plan_owns_its_kernel_and_keeps_its_mask(photo):
    kernel, mask = KERNEL.copy(), photo[..., 0]
    plan = sfumato.plan("convolve", photo, kernel=kernel, mask=mask)
    kernel[...] = 0
    assert_same(pickle.loads(pickle.dumps(plan))(photo), sfumato.convolve(photo, KERNEL, mask=mask))
    assert_same(plan(photo, mask=np.zeros((1, 1))), photo)


def test_a_plan_outlives_the_cache_of_contexts(photo):
    plan = sfumato.plan("box", photo, threads=3)
    for block_size in range(32, 32 * 20, 32):
        sfumato.box(photo, threads=1, block_size=block_size)
    assert_same(plan(photo), sfumato.box(photo))


def test_a_plan_for_pillow_images(photo):
    image = Image.fromarray(np.dstack([photo, photo[..., 0]]))
    plan = sfumato.plan("gaussian", image)
    assert plan(image) == sfumato.gaussian(image)
    with pytest.raises(ValueError, match="mode"):
        plan(image.convert("CMYK"))


def test_a_plan_refuses_what_it_is_not_for(photo):
    plan = sfumato.plan("box", photo)
    for other in (photo[1:], photo.astype("u2")):
        with pytest.raises(ValueError, match="the plan is for 23 × 31 × 3 uint8"):
            plan(other)
    with pytest.raises(ValueError, match="the plan gives uint8"):
        plan(photo, out=np.empty(photo.shape))
    with pytest.raises(TypeError, match="depth"):
        plan(photo, photo[..., 0])
    with pytest.raises(ValueError, match="filter"):
        sfumato.plan(np.mean, photo)
    with pytest.raises(TypeError, match="sigma"):
        sfumato.plan("box", photo, sigma=1)


def test_every_listed_device_runs(photo):
    assert {"cpu", "cpu:generic"} <= set(sfumato.devices())
    for device in sfumato.devices():
        assert_same(sfumato.box(photo, 3, device=device), sfumato.box(photo, 3))


def test_threads_share_contexts_and_plans(rng):
    image = rng.integers(0, 256, (150, 200, 3), dtype=np.uint8)
    calls = [sfumato.plan("bokeh", image, radius=9), CALLS["gaussian"], CALLS["kuwahara"]]
    alone = [call(image) for call in calls]
    with ThreadPoolExecutor(6) as pool:
        for i, result in enumerate(pool.map(lambda i: calls[i % 3](image), range(60))):
            assert_same(result, alone[i % 3])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_filters(rng):
    image = rng.integers(0, 256, (600, 800, 3), dtype=np.uint8)
    expected = sfumato.box(image, 5, threads=3)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(sfumato.box, (image, 5), {"threads": 3}).get(60), expected)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_long_call(threads):
    """The interrupting thread can only see the first pixels arrive if the GIL is released."""
    image, out = np.ones((4000, 4000), np.float32), np.zeros((4000, 4000), np.float32)
    kernel = np.random.default_rng(0).random((101, 101))

    def interrupt():
        while not out[::100, ::100].any() and not ended.wait(0.01):
            pass
        if not ended.is_set():
            _thread.interrupt_main()

    ended, watcher = threading.Event(), threading.Thread(target=interrupt)
    # A shell starts background jobs with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    watcher.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            sfumato.convolve(image, kernel, method="direct", threads=threads, out=out)
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, handler)
    assert 0 < np.count_nonzero(out) < out.size


@pytest.mark.parametrize("options", [{"alpha": "straight"}, {"light": "linear"}])
@pytest.mark.parametrize("sigma", [1, 3])
def test_a_gaussian_too_narrow_to_shrink_is_not_resampled(options, sigma):
    like = np.zeros((900, 1200, 4), np.uint8)
    assert "resample" not in sfumato.plan("gaussian", like, sigma=sigma, **options).describe()
