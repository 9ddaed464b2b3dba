"""The commands of docs/export.md, as they stand there."""

import re
import shlex
import shutil
from pathlib import Path

import yaml
from typer.testing import CliRunner

from cotube.cli.app import app

PAGE = (Path(__file__).parents[2] / "docs" / "export.md").read_text(encoding="utf-8")


def test_the_walkthrough_turns_a_folder_of_clips_into_a_yolo_data_set(clips, cheap, tmp_path, monkeypatch):
    shutil.copytree(clips / "ball", tmp_path / "clips" / "ball")
    monkeypatch.chdir(tmp_path)
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        words = shlex.split(line.removesuffix(" --live"))[1:]  # The live page runs until it is stopped.
        quick = ["--config", str(cheap), "--workers", "1", "--device", "cpu"] if words[0] == "run" else []
        ended = CliRunner().invoke(app, words + quick, catch_exceptions=False)
        assert ended.exit_code == 0, ended.output

    assert opened == [Path("out/review/index.html").resolve().as_uri()]
    description = yaml.safe_load(Path("dataset/data.yaml").read_text(encoding="utf-8"))
    assert description["names"] == ["ball"]
    for part in "train", "val":
        images = list(Path("dataset", description[part]).glob("*.jpg"))
        assert images
        for image in images:
            kind, *box = Path("dataset/labels", part, f"{image.stem}.txt").read_text().split()
            assert kind == "0" and len(box) == 4 and all(0 < float(value) <= 1 for value in box)
