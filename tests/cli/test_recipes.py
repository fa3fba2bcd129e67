"""The commands of docs/recipes.md, on stand-ins for its photos, and the links among the pages."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

ROOT = Path(__file__).parents[2]
RECIPES = (ROOT / "docs/recipes.md").read_text()
SCRIPTS = re.findall(r"^```sh\n(.*?)^```", RECIPES, re.M | re.S)
SCRIPTS += re.findall(r"(?:^    |`)(sfumato [^`\n]*)", RECIPES, re.M)
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def make_input(path, request):
    coffee = Image.open(ROOT / "examples/photos/coffee.png").resize((300, 200))
    depth = Image.open(ROOT / "examples/photos/coffee-depth.png")
    if path.suffix == ".heic":
        path.symlink_to(request.getfixturevalue("shared") / "data/depth/pug.heic")
    elif path.suffix == ".tif":
        tifffile.imwrite(path, np.random.default_rng(0).random((6, 20, 30), np.float32))
    elif path.suffix == ".npy":
        np.save(path, 300 / (np.asarray(depth) + 30.0))
    else:
        (depth if re.search("depth|subject", path.name) else coffee).save(path)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.split()[-1])
def test_a_recipe_writes_its_outputs(build, tmp_path, request, script):
    outputs = set(re.findall(r"^sfumato .* (\S+)$", script, re.M))
    inputs = set(re.findall(r"[\w-]+\.[a-z]{3,4}\b", script)) - outputs
    for name in inputs:
        make_input(tmp_path / name, request)
    environment = {**os.environ, "PATH": f"{build}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, check=True)
    assert outputs and {path.name for path in tmp_path.iterdir()} == inputs | outputs


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []
