"""The help, the man page, the completions, docs/cli.md, and the record of the options."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs/cli.md").read_text()
README = (HERE.parents[1] / "README.md").read_text()
VIDEO = (HERE.parents[1] / "docs/video.md").read_text()
RECORD = (HERE / "options.txt").read_text().splitlines()
FILTERS = sorted({line.split()[0] for line in RECORD} - {"run"})


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def generated(build, page):
    return subprocess.check_output([build / "cli/sfumato-manual", page], text=True)


def options_of(scope):
    return [line.split()[1] for line in RECORD if line.split()[0] == scope]


def test_no_option_is_removed_or_changed(build):
    """Scripts rely on every line of options.txt, which is `sfumato-manual record`."""
    present = generated(build, "record").splitlines()
    assert [line for line in RECORD if line not in present] == [], "removed or changed"
    assert [line for line in present if line not in RECORD] == [], "add these to options.txt"


def test_the_reference_in_the_docs_is_current(build):
    assert PAGE.split("-->\n\n")[1] == generated(build, "reference")


@pytest.mark.parametrize("topic", ["run", *FILTERS])
def test_help_has_every_option_and_examples(sfumato, topic):
    words = [] if topic == "run" else [topic]
    text = sfumato(*words, "--help").stdout.decode()
    assert [option for option in options_of(topic) if f"{option} " not in text] == []
    assert f"\n  sfumato {''.join(words)}" in text.split("Examples:")[1]
    assert sfumato("help", *words).stdout.decode() == text


@pytest.fixture
def run_example(sfumato, tmp_path, request):
    """Runs shell commands among the files that the examples speak of."""
    rng = np.random.default_rng(7)
    photo = Image.fromarray(rng.integers(0, 256, (100, 170, 3), dtype=np.uint8))
    ramp = Image.fromarray(np.tile(np.arange(0, 256, 8, dtype=np.uint8), (20, 1)))
    (tmp_path / "photos").mkdir()
    for name in ["photo.jpg", "night.jpg", "scan.tif", "photos/a.jpg", "photos/b.png"]:
        photo.save(tmp_path / name)
    for name in ["mask.png", "depth.png"]:
        ramp.save(tmp_path / name)
    ramp.save(tmp_path / "stack.tif", save_all=True, append_images=[ramp] * 4)
    np.save(tmp_path / "data.npy", rng.random((20, 30)))
    (tmp_path / "psf.txt").write_text("1 2 1\n2 4 2\n1 2 1\n")
    (tmp_path / "packed.raw").write_bytes(rng.bytes(64 * 48 * 3))
    radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n"
    (tmp_path / "lamps.hdr").write_bytes(radiance + bytes([200, 150, 100, 130] * 4))

    def files():
        return {(path, path.stat().st_ino) for path in tmp_path.rglob("*")}

    def run(script):
        if "clip.mp4" in script:
            needs("ffmpeg")
            make = "ffmpeg -v error -y -f lavfi -i testsrc2=s=96x64:d=0.1 clip.mp4"
            subprocess.run([*make.split(), "face.mkv"], cwd=tmp_path, check=True)
        if "portrait.heic" in script:
            portrait = request.getfixturevalue("shared") / "data/depth/pug.heic"
            (tmp_path / "portrait.heic").symlink_to(portrait)
        before = files()
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=tmp_path,
            env={**os.environ, "PATH": f"{sfumato.program.parent}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        assert result.returncode == 0, (script, result.stderr)
        assert result.stdout or files() - before

    return run


EXAMPLES = re.findall(r"```sh\n(.*?)```", PAGE + VIDEO, re.DOTALL)
EXAMPLES += re.findall(r"^    (sfumato .*)", README, re.MULTILINE)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script[:40])
def test_the_examples_of_the_docs_run(run_example, script):
    run_example(script)


@pytest.mark.parametrize("topic", ["help", "convert", "devices", *FILTERS])
def test_the_examples_of_the_help_run(sfumato, run_example, topic):
    examples = re.findall(r"^  (sfumato .*)", sfumato(topic, "--help").stdout.decode(), re.M)
    assert examples
    for example in examples:
        if example not in PAGE:
            run_example(example)


def test_the_man_page_is_well_formed_and_complete(build):
    needs("groff")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", build / "cli/sfumato.1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert [line for line in RECORD if line.split()[1] not in result.stdout] == []
    assert "-k '-1 0 1;" in result.stdout


COMPLETIONS = [
    ("kuw", "kuwahara"),
    ("--device cpu gau", "gaussian"),
    ("box -r 3 + sha", "sharpen"),
    ("box --pas", "--passes"),
    ("box + sharpen --am", "--amount"),
    ("box --out-d", "--out-dir"),
    ("box --border mi", "mirror"),
    ("bokeh --aperture hea", "heart"),
    ("convert --raw-out bgr2", "bgr24"),
    ("box --mask pho", "photo.jpg"),
    ("box -v pho", "photo.jpg"),
]


@pytest.mark.parametrize(("line", "expected"), [*COMPLETIONS, ("box --border = mi", "mirror")])
def test_bash_completes(build, tmp_path, line, expected):
    (tmp_path / "photo.jpg").touch()
    script = (
        'source "$0"; COMP_WORDS=(sfumato "$@"); COMP_CWORD=$#; _sfumato; echo "${COMPREPLY[@]}"'
    )
    command = ["bash", "-c", script, build / "cli/sfumato.bash", *line.split()]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{expected}\n"


# Completion needs a line editor, so each line is typed into a zsh on a terminal, with a tab.
ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D" \
    '; sfumato() { print -r -- "$@" >>typed }' \
    '; zle-line-init() { print READY$((0)) }; zle -N zle-line-init'
for line in "${@:2}"; do
    zpty -r shell seen '*READY0*'
    zpty -w shell "sfumato $line"$'\t'
done
zpty -r shell seen '*READY0*'
zpty -w shell exit
zpty -r shell >/dev/null
"""


def test_zsh_completes(build, tmp_path):
    needs("zsh")
    (tmp_path / "photo.jpg").touch()
    command = ["zsh", "-fc", ZSH_DRIVER, "zsh", build / "cli", *(line for line, _ in COMPLETIONS)]
    subprocess.run(command, cwd=tmp_path, timeout=60, check=False)
    typed = (tmp_path / "typed").read_text().splitlines()
    assert [line.split()[-1].rstrip("=") for line in typed] == [word for _, word in COMPLETIONS]
