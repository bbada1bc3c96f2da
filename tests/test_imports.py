"""Only what runs a network waits for torch."""

import subprocess
import sys

SCRIPT = """
import sys
from contextlib import suppress
from faunabench.cli.main import COMMANDS, main

for name in COMMANDS:
    with suppress(SystemExit):
        main([name, "--help"])
for line in sys.stdin:
    assert main(line.split()) == 0
    assert "torch" not in sys.modules, line
"""
LINES = """init copy
simulate --videos 2 --frames 12 --animals 3 -o videos
split videos -o dataset
describe videos --no-figures -o out
motion videos --oracle -o cues
embed videos --oracle --model patches -o cues
track videos --oracle --tracker botsort --embeddings cues --motion cues -o tracks
track videos --oracle --tracker longterm --only simulated-1 --results -o long
tune videos --oracle --tracker bytetrack --trials 2 -o tuned
stitch tracks -o stitched
pool tracks -o pooled
evaluate videos tracks -o scores.json
compare videos a=scores.json -o out
events videos a=tracks -o out
lapses videos a=tracks -o out
draw videos/simulated-1 tracks -o clip.mp4
cvat videos tracks -o out
pick videos/simulated-1/video.mp4 --frames 2 -o labels"""


def test_commands_without_a_network_do_not_import_torch(tmp_path):
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, input=LINES, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and (tmp_path / "labels/ranking.csv").exists(), done.stderr
