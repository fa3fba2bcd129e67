"""The syntax of the command line, and what a mistake gets."""

import os
import re
import shlex

import numpy as np
import pytest

IMAGE = np.random.default_rng(1).integers(0, 256, (9, 11, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    "command",
    [
        "box --radius 2 --border zero in.npy out.npy",
        "box --radius=2 --border=zero in.npy out.npy",
        "box -r2 in.npy --border zero out.npy",
        "box -r=2 --border zero -- in.npy out.npy",
        "box in.npy out.npy --border zero -r 2",
        "-q --threads 1 box --size 5 --border zero in.npy out.npy",
        "box --size 5x5 --border zero in.npy out.npy",
        "box --size 5,5 --border wrap --border zero in.npy out.npy",
    ],
)
def test_spellings_mean_the_same(sfumato, command):
    expected = sfumato.array(IMAGE, "box", "-r", 2, "--border", "zero")
    (sfumato.folder / "out.npy").unlink()
    sfumato(*command.split())
    assert not np.array_equal(expected, IMAGE)
    assert np.array_equal(np.load(sfumato.folder / "out.npy"), expected)


def test_values_may_start_with_a_dash(sfumato):
    row = np.array([[1, 2, 6, 4]], np.float32)
    result = sfumato.array(row, "correlate", "-k", "-1 0 1", "--offset", "-10")
    assert result.tolist() == [[-9, -5, -8, -12]]


def test_pairs_are_x_then_y(sfumato):
    point = np.zeros((5, 5), np.float32)
    point[2, 2] = 3
    assert sfumato.array(point, "box", "--size", "3x1")[2].tolist() == [0, 1, 1, 1, 0]
    assert np.count_nonzero(sfumato.array(point, "gaussian", "-s", "0,1").sum(axis=0)) == 1


@pytest.mark.parametrize("name", ["-r.npy", "+", "--", "a b%d:[1]é.npy", "$(x);'.npy"])
def test_names_after_two_dashes_are_only_names(sfumato, name):
    with (sfumato.folder / name).open("wb") as file:
        np.save(file, IMAGE)
    sfumato("convert", "--", name, f"{name}.npy")
    assert np.array_equal(np.load(sfumato.folder / f"{name}.npy"), IMAGE)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("guassian a b", "did you mean 'gaussian'"),
        ("kuw a b", "did you mean 'kuwahara'"),
        ("box + sharpn a b", "did you mean 'sharpen'"),
        ("box + convert a b", "unknown filter 'convert'"),
        ("box --raduis 3 a b", "did you mean --radius"),
        ("box -radius 3 a b", "did you mean --radius"),
        ("box --outdir=x a", "did you mean --out-dir"),
        ("box --border reflct a b", "did you mean 'reflect'"),
        ("box --raw 4x4:rgb42 a b", "did you mean 'rgb24'"),
        ("correlate -k sobelx a.png b.png", "did you mean 'sobel-x'"),
        ("bokeh --aperture haert a.png b.png", "did you mean 'heart'"),
        ("box --format jgp a.png b.png", "did you mean 'jpg'"),
        ("box a.png b.pgn", "did you mean 'png'"),
        ("box --device cpu:generik a.png b.png", "did you mean 'cpu:generic'"),
        ("box --device gpu a.png b.png", "did you mean 'cuda' or 'opencl'"),
        ("portrait a b", "did you mean 'defocus'"),
        ("paint a b", "did you mean 'kuwahara'"),
        ("box + Blur a b", "did you mean 'gaussian'"),
        ("denoise a b", "did you mean 'bilateral'"),
        ("unsharp a b", "did you mean 'sharpen'"),
        ("gaussian -r 3 a b", "did you mean -s"),
        ("median --sigma 3 a b", "did you mean -r"),
        ("pixelate -r 3 a b", "did you mean --size"),
        ("box --mode wrap a b", "did you mean --border"),
        ("box -R a b", "did you mean --recursive"),
        ("bokeh --rotate 5 a b", "did you mean --rotation"),
        ("box --resize 50% a b", "does not resize"),
        ("box -resize 50% a b", "does not resize"),
        ("resize a b", "does not resize"),
        ("box --force a b", "unknown option '--force'; see"),
        ("box --border black a b", "unknown value 'black' (renormalize"),
        ("emboss a b", "the filters are box, gaussian"),
        ("box --interactive a b", "unknown option '--interactive'; see 'sfumato box --help'"),
        ("box a -o b", "give INPUT OUTPUT without options"),
        ("box a --output=b", "give INPUT OUTPUT without options"),
        ("box \u2013r 2 a b", "long dash"),
        ("box a.png b.pdf", "try jpg, png"),
        ("box a.png new/", "is a folder"),
        ("convert --exposure 1 a.mp4 b.mp4", "not for video"),
        ("box --sigma 2 a b", "box has no option --sigma"),
        ("convert -r 2 a b", "convert has no option -r"),
        ("-r 2 box a b", "after the name of its filter"),
        ("box a b -r", "--radius needs a value"),
        ("box -r '' a b", "--radius: the value is empty"),
        ("box -r 3px a b", "--radius: '3px' is not a number"),
        ("box -r 1%% a b", "--radius: '1%%' is not a number or a percentage"),
        ("box -r nan% a b", "--radius: 'nan%' is not"),
        ("box -r -1% a b", "--radius: -1% is out of range"),
        ("box --size 1%x1%x1% a b", "--size: '1%x1%x1%' is not"),
        ("box --region 1%,1%,0%,5% a b", "--region: 1%,1%,0%,5% is out of range"),
        ("box --region 1%,1%,5% a b", "--region: '1%,1%,5%' is not X,Y,W,H"),
        ("box --passes 50% a b", "--passes: '50%' is not a number"),
        ("sharpen --amount 1e9% a b", "--amount: 1e9% is above the limit"),
        ("box -r 0x5 a b", "--radius: '0x5' is not a number"),
        ("box -r 1.5 a b", "--radius: 1.5 is not a whole number"),
        ("box -r -1 a b", "--radius: -1 is below the limit of 0"),
        ("box -r 10001 a b", "--radius: 10001 is above the limit of 10000"),
        ("box -r 2147483648 a b", "--radius: 2147483648 is above"),
        ("gaussian -s nan a b", "--sigma: nan is not a finite number"),
        ("gaussian -s 1,inf a b", "--sigma: 1,inf is not a finite number"),
        ("box --size 0x5 a b", "--size: 0x5 is below"),
        ("box --size 3x3x3x3 a b", "--size: '3x3x3x3' is not"),
        ("box --region 0,0,0,0 a b", "--region: '0,0,0,0' is not X,Y,W,H"),
        ("correlate -k 1 --anchor 0 a b", "--anchor: '0' is not a position"),
        ("correlate -k '1 2; 3' a.png b.png", "--kernel"),
        ("correlate -k '1 x' a.png b.png", "--kernel"),
        ("box + correlate a.png b.png", "correlate: a kernel is required"),
        ("box -r 1 --size 3 a.png b.png", "size"),
        ("box --strip=no a b", "--strip takes no value"),
        ("box --raw 4:gray a b", "is not WxH:FORMAT"),
        ("box --bits 8 --out-type f32 a b", "give one"),
        ("box -v -q a b", "exclude each other"),
        ("box -photo.jpg b.jpg", "put -- before file names"),
        ("box", "needs an INPUT and an OUTPUT"),
        ("box a", "needs an OUTPUT"),
        ("box a b c", "use --out-dir"),
        ("box sharpen a b", "put a + before 'sharpen'"),
        ("box a b +", "between two filters"),
        ("+ box a b", "between two filters"),
        ("box --recursive a b", "--recursive needs an --out-dir"),
        ("box --try radius a b", "is not OPTION=A,B"),
        ("box --try r=1,,2 a.png b.png", "--radius: the value is empty"),
        ("box --try r=1,x a.png b.png", "--radius: 'x' is not a number"),
        ("box --try r=1,2,3,4,5,6,7,8,9,10,11,12,13 a b", "at most 12 values"),
        ("box --try r=1 --try radius=2 a b", "names radius twice"),
        ("box --try r=1 --try passes=2 --try light=linear a b", "twice at most"),
        ("box --try raduis=1 a b", "did you mean radius"),
        ("gaussian --try radius=1 a b", "did you mean sigma"),
        ("--try r=1 box + median a b", "several filters have --radius"),
        ("box --try region=1,2,3,4 a b", "cannot vary --region"),
        ("box --try quality=1,2 a b", "takes a filter's option"),
        ("box --try r=1,2 a.mp4 b.mp4", "--try writes a picture"),
        ("box --try-at 1,1 a b", "--try-at needs a --try"),
        ("box --out-dir x", "at least one INPUT"),
        ("box --out-dir x -", "not standard input"),
        ("box a.png b", "give --format"),
        ("box a.png .", "is a folder"),
        ("box a.mp4 b.png", "a video can become another video"),
        ("box --raw 4x4:gray a b.mp4", "no rate"),
        ("box --raw-out gray a.png b.png", "headerless"),
        ("box --raw 4x4:gray --out-type f32 a b", "--raw-out"),
        ("devices x", "no file names"),
        ("-v", "no filter is named"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(sfumato, command, message):
    result = sfumato(*shlex.split(command), status=2)
    assert message in result.stderr
    assert result.stderr.startswith("sfumato: ")
    assert result.stderr.count("\n") == 1
    assert result.stdout == b""
    assert os.listdir(sfumato.folder) == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("box absent.png out.npy", "absent.png"),
        ("box in.npy absent/out.npy", "absent/out.npy"),
        ("box --mask absent.png in.npy out.npy", "--mask: absent.png"),
        ("convolve -k absent.txt in.npy out.npy", "absent.txt"),
        ("defocus in.npy out.npy", "--depth"),
        ("box --max-pixels 98 in.npy out.npy", "in.npy"),
        ("box --device cuda:99 in.npy out.npy", "cuda:99"),
        ("box --raw 1x1:gray 'two\nlines\x1b' out", "two?lines?"),
        (f"box {'long/' * 200}x.png out.npy", "long/long"),
    ],
    ids=lambda value: value[:30],
)
def test_a_failure_gets_one_line_and_status_1(sfumato, command, message):
    np.save(sfumato.folder / "in.npy", IMAGE)
    result = sfumato(*shlex.split(command), status=1)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert os.listdir(sfumato.folder) == ["in.npy"]


def test_no_arguments_show_the_help_as_an_error(sfumato):
    assert sfumato(status=2).stderr == sfumato("--help").stdout.decode()


def test_version(sfumato):
    assert re.fullmatch(rb"sfumato \d+\.\d+\.\d+\n", sfumato("--version").stdout)


def test_devices_lists_names_that_device_takes(sfumato):
    result = sfumato("devices")
    names = [line.split()[0] for line in result.stdout.decode().splitlines()]
    assert names[0] == "cpu"
    assert "cpu:generic" in names
    for back_end in ["cuda", "opencl"]:
        assert (f"{back_end}:0" in names) != (f"{back_end} is unavailable" in result.stderr)
    # test_originals.py filters on each of them.
    padded = np.pad(IMAGE[..., ::-1], [(0, 0), (0, 0), (0, 1)]).tobytes()
    for name in names:
        command = ["convert", "--device", name, "--raw", "11x9:rgb24", "--raw-out", "bgr0"]
        assert sfumato(*command, "-", "-", input=IMAGE.tobytes()).stdout == padded


def test_verbose_tells_the_device_the_method_and_the_times(sfumato):
    np.save(sfumato.folder / "in.npy", IMAGE)
    command = ["gaussian", "--method", "direct", "--device", "cpu:generic", "in.npy", "out.npy"]
    assert sfumato(*command).stderr == ""
    said = sfumato("-v", *command).stderr
    assert "device: cpu:generic" in said
    assert re.search(r"gaussian.*(direct|separable)", said)
    assert re.search(r"reading [\d.]+ ms, filtering [\d.]+ ms, writing [\d.]+ ms", said)


def test_quiet_hides_notices_but_not_errors(sfumato):
    np.save(sfumato.folder / "in.npy", IMAGE.astype(np.uint16) * 257)
    assert "out.jpg" in sfumato("convert", "in.npy", "out.jpg").stderr
    assert sfumato("convert", "-q", "in.npy", "out.jpg").stderr == ""
    assert "absent.npy" in sfumato("convert", "-q", "absent.npy", "out.jpg", status=1).stderr


def test_only_text_is_sent_to_a_terminal(sfumato):
    np.save(sfumato.folder / "in.npy", np.array([[7, 8]]))
    screen, terminal = os.openpty()
    assert "terminal" in sfumato("convert", "in.npy", "-", stdout=terminal, status=2).stderr
    sfumato("convert", "in.npy", "-", "--format", "csv", stdout=terminal)
    assert os.read(screen, 100).split() == [b"7,8"]
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("dtype", "white", "told"),
    [
        ("u1", 0, True),
        ("u1", 1, False),
        ("u2", 255, True),
        ("u1", 255, False),
        ("?", 1, False),
        ("i8", 1, False),
    ],
)
def test_a_mask_that_selects_nothing_gets_a_notice(sfumato, dtype, white, told):
    np.save(sfumato.folder / "in.npy", IMAGE)
    np.save(sfumato.folder / "mask.npy", np.array([[0, white]], dtype))
    said = sfumato("box", "--mask", "mask.npy", "in.npy", "out.npy").stderr
    assert ("mask.npy is black" in said) == told
