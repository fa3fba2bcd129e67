"""Many files at once, with --out-dir."""

import gzip
import os

import numpy as np
import pytest
from PIL import Image


def picture(path, seed=0, size=(12, 16)):
    pixels = np.random.default_rng(seed).integers(0, 256, (*size, 3), dtype=np.uint8)
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return pixels


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_folder_gives_what_single_runs_give(sfumato, tmp_path):
    # There are more shapes than plans are kept.
    images = [picture(tmp_path / f"in/{i}.png", i, (8 + i % 7, 9)) for i in range(16)]
    picture(tmp_path / "in/.hidden.png")
    picture(tmp_path / "in/deeper.png/x.png")
    (tmp_path / "in/notes.txt").write_text("no picture")
    chain = ["kuwahara", "-r", 2, "+", "box"]
    said = sfumato(*chain, "in/", "--out-dir", "new/out", "--format", ".npy").stderr
    assert said == "sfumato: in/: skipped 1 subfolder; give --recursive to include subfolders\n"
    assert sorted(os.listdir(tmp_path / "new/out")) == sorted(f"{i}.npy" for i in range(16))
    for i, image in enumerate(images):
        assert np.array_equal(np.load(tmp_path / f"new/out/{i}.npy"), sfumato.array(image, *chain))


def test_each_file_keeps_its_format(sfumato, tmp_path):
    for name in ["a.b.JPG", "c.tiff", "d.png"]:
        picture(tmp_path / name)
    (tmp_path / "d.png").rename(tmp_path / "d")
    sfumato("box", "a.b.JPG", "c.tiff", "d", "--out-dir", "out")
    formats = {path.name: Image.open(path).format for path in (tmp_path / "out").iterdir()}
    assert formats == {"a.b.JPG": "JPEG", "c.tiff": "TIFF", "d.png": "PNG"}


def test_a_bad_file_is_reported_and_the_rest_go_on(sfumato, tmp_path):
    for name in "abd":
        picture(tmp_path / f"in/{name}.png")
    (tmp_path / "in/c.png").write_bytes((tmp_path / "in/a.png").read_bytes()[:200])
    said = sfumato("box", "in", "absent.png", "--out-dir", "out", status=1).stderr
    assert "in/c.png" in said
    assert "absent.png" in said
    assert "2 of 5 files failed" in said
    assert sorted(os.listdir(tmp_path / "out")) == ["a.png", "b.png", "d.png"]


def test_skip_existing_resumes(sfumato, tmp_path):
    picture(tmp_path / "in/a.png")
    picture(tmp_path / "in/b.png")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.png").write_text("done")
    sfumato("box", "in", "--out-dir", "out", "--skip-existing")
    assert (tmp_path / "out/a.png").read_text() == "done"
    assert Image.open(tmp_path / "out/b.png").size == (16, 12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("one two --out-dir out", "one/a.png and two/a.png would both be written to out/a.png"),
        ("one/a.png one/a.jpg --out-dir out --format tif", "would both be written"),
        ("one/a.png one/a.png --out-dir out", "would both be written"),
        ("two/a.png link.png --out-dir one", "would replace the input link.png"),
        ("two/a.png one/a.jpg --out-dir linked", "would replace the input one/a.jpg"),
        ("--mask one/a.png two/a.png --out-dir one", "would replace the input one/a.png"),
    ],
)
def test_clashes_are_refused_before_any_work(sfumato, tmp_path, arguments, message):
    for name in ["one/a.png", "one/a.jpg", "two/a.png"]:
        picture(tmp_path / name)
    (tmp_path / "link.png").symlink_to("one/a.png")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/a.png").symlink_to("../one/a.jpg")
    before = snapshot(tmp_path)
    assert message in sfumato("box", *arguments.split(), status=2).stderr
    assert snapshot(tmp_path) == before


def test_a_folder_may_be_filtered_in_place(sfumato, tmp_path):
    image = picture(tmp_path / "in/a.png")
    sfumato("box", "in", "--out-dir", "in")
    assert os.listdir(tmp_path / "in") == ["a.png"]
    assert np.array_equal(Image.open(tmp_path / "in/a.png"), sfumato.array(image, "box"))


def test_an_empty_folder_and_a_file_for_a_folder_are_errors(sfumato, tmp_path):
    (tmp_path / "empty").mkdir()
    picture(tmp_path / "a.png")
    assert "holds no picture" in sfumato("box", "empty", "--out-dir", "out", status=1).stderr
    assert "Not a directory" in sfumato("box", "a.png", "--out-dir", "a.png", status=1).stderr


def test_gzipped_arrays_are_taken_and_lose_the_suffix(sfumato, tmp_path):
    picture(tmp_path / "a.png")
    sfumato("convert", "a.png", "a.fits")
    (tmp_path / "in").mkdir()
    for name in ["m31.r.fits.gz", "notes.tar.gz"]:
        (tmp_path / "in" / name).write_bytes(gzip.compress((tmp_path / "a.fits").read_bytes()))
    sfumato("box", "in", "--out-dir", "out")
    assert os.listdir(tmp_path / "out") == ["m31.r.fits"]
