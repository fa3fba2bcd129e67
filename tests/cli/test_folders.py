"""Many files at once, with --out-dir."""

import gzip
import os

import numpy as np
import pytest
from PIL import Image


def picture(path, seed=0, size=(12, 16)):
    pixels = np.random.default_rng(seed).integers(0, 256, (*size, 3), dtype=np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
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


@pytest.mark.parametrize(
    ("arguments", "victim"),
    [
        ("one/a.png --out-dir one --format jpg", "one/a.jpg"),
        ("one/a.png --out-dir two/../one/ --format jpg", "two/../one/a.jpg"),
        ("one/a.png --out-dir alias --format jpg", "alias/a.jpg"),
        ("one/a.png --out-dir linked --format jpg", "linked/a.jpg"),
        ("link/a.png --out-dir one --format jpg", "one/a.jpg"),
        ("one/a.jpg --try r=1,2 --out-dir one", "one/a.png"),
        ("two/a.png one/b.png --out-dir one", "one/a.png"),
        ("two --recursive --out-dir two/old", "two/old/a.png"),
    ],
)
def test_an_unrelated_file_among_the_inputs_is_never_replaced(sfumato, tmp_path, arguments, victim):
    for name in ["one/a.png", "one/a.jpg", "one/b.png", "two/a.png", "two/old/a.png"]:
        picture(tmp_path / name)
    (tmp_path / "alias").symlink_to("one")
    for link, target in [("link/a.png", "../one/a.png"), ("linked/a.jpg", "../one/a.jpg")]:
        (tmp_path / link).parent.mkdir()
        (tmp_path / link).symlink_to(target)
    before = snapshot(tmp_path)
    assert f"would replace {victim}" in sfumato("box", *arguments.split(), status=2).stderr
    assert snapshot(tmp_path) == before
    sfumato("box", *arguments.split(), "--skip-existing", "--format", victim[-3:])
    assert (tmp_path / victim).read_bytes() == before[(tmp_path / victim).resolve()]


def test_earlier_results_in_a_folder_of_their_own_are_replaced(sfumato, tmp_path):
    image = picture(tmp_path / "in/a.png")
    for radius in [1, 3]:
        assert sfumato("box", "-r", radius, "in", "--out-dir", "in/out").stderr == ""
    assert np.array_equal(Image.open(tmp_path / "in/out/a.png"), sfumato.array(image, "box", "-r3"))


def test_recursive_mirrors_a_tree(sfumato, tmp_path):
    names = ["a.png", "x/a.png", "x/y/z/b.png", "-two words %s/a.png"]
    images = [picture(tmp_path / "in" / name, seed) for seed, name in enumerate(names)]
    picture(tmp_path / "in/.thumbnails/c.png")
    (tmp_path / "in/empty").mkdir()
    (tmp_path / "in/x/circle").symlink_to("..")
    said = sfumato("box", "in", "--recursive", "--out-dir", "out").stderr
    assert "skipped 1 link to a folder" in said
    out = tmp_path / "out"
    assert {path for path in out.rglob("*") if path.is_file()} == {out / name for name in names}
    for name, image in zip(names, images, strict=True):
        assert np.array_equal(Image.open(out / name), sfumato.array(image, "box"))


def test_recursive_does_not_take_its_results_for_inputs(sfumato, tmp_path):
    picture(tmp_path / "in/x/a.png")
    for _ in range(2):
        sfumato("box", "in", "--recursive", "--out-dir", "in/out", "--skip-existing")
    assert list((tmp_path / "in/out").rglob("*.png")) == [tmp_path / "in/out/x/a.png"]


def test_skipped_subfolders_are_mentioned(sfumato, tmp_path):
    picture(tmp_path / "in/x/a.png")
    picture(tmp_path / "in/y/a.png")
    assert "--recursive" in sfumato("box", "in", "--out-dir", "out", status=1).stderr
    picture(tmp_path / "in/a.png")
    assert "skipped 2 subfolders" in sfumato("box", "in", "--out-dir", "out").stderr
    assert sfumato("box", "-q", "in", "--out-dir", "out").stderr == ""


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
