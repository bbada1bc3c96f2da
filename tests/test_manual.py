"""The manual's links, commands and examples hold."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import faunabench
from faunabench.cli.init import PARTS
from faunabench.cli.main import COMMANDS, parse
from faunabench.data.images import write_jpeg
from faunabench.data.simulate import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
VOC = """<annotation><filename>{}.jpg</filename><object><bndbox>
<xmin>11</xmin><ymin>21</ymin><xmax>40</xmax><ymax>60</ymax></bndbox></object></annotation>"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text().replace("\\\n", "")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    for line in re.findall(r"^ *faunabench (\w+ .*)", text, re.MULTILINE):
        if not line.startswith("needs "):
            assert parse(shlex.split(re.sub(r"[\[\]]", "", line), comments=True)).run


def test_the_reference_has_every_command():
    rows = re.findall(r"^\| (`\w[^|]*) \|", (ROOT / "docs/commands.md").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"\w+", " ".join(rows))) == sorted(COMMANDS)


def test_one_file_and_one_line_add_a_tracker_a_detector_and_a_format(tmp_path):
    package = shutil.copytree(Path(faunabench.__file__).parent, tmp_path / "code/faunabench")
    text = (ROOT / "docs/extending.md").read_text()
    places = re.findall(r"\| `(.+\.py)` \| `(.+\.py)` \| `(.+)` \|", text)
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    for (file, registry, line), example in zip(places, examples, strict=True):
        (package / file).write_text(example)
        listed = (package / registry).read_text()
        (package / registry).write_text(
            listed.replace('    "faunabench.', f'{line} "faunabench.', 1)
        )
    for name in "abcd":
        write_jpeg(tmp_path / f"voc/{name}.jpg", np.zeros((80, 60, 3), np.uint8))
        (tmp_path / f"voc/{name}.xml").write_text(VOC.format(name))
    simulate(tmp_path / "videos", 1, 5, 2, 0)
    study = "images: voc, detectors: [ssdlite], sequences: videos, trackers: [overlap]"
    (tmp_path / "my.yaml").write_text(f"studies: {{barn: {{{study}}}}}")
    script = """from faunabench.cli.main import main
for line in (
    "init .",
    "split voc -o dataset",
    "train voc --detector ssdlite --set epochs=1 --set batch=3 -o model",
    "track videos --oracle --tracker overlap -o tracks",
    "plan barn --configfile my.yaml",
):
    assert main(line.split()) == 0"""
    for part in PARTS:
        (link := package / "template" / part).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(ROOT / part)
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    plan = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)

    assert "[[10.0, 20.0, 30.0, 40.0]]" in (tmp_path / "dataset/dataset.json").read_text()
    assert (tmp_path / "model/best.pth").exists() and b"train ssdlite" in plan
    truth, tracks = tmp_path / "videos/simulated-1/gt/gt.txt", tmp_path / "tracks/simulated-1.txt"
    assert faunabench.evaluate(truth, tracks)["IDP"] == 100
