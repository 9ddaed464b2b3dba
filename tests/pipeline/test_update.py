"""A run's settings are stored, used again, and never replaced in silence."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pipeline.running import contents, table
from pipeline.scenes import save_ball

import cotube
from cotube.errors import CotubeError, UsageError
from cotube.formats.hints import stored_hints
from cotube.runtime.lock import reserved

HEADER = "video,frame,x1,y1,x2,y2\n"


class Stop(Exception):
    pass


def stop(*_):
    raise Stop


def test_an_update_with_nothing_new_does_no_work(program, out, expected):
    before = contents(out)
    status, printed = program("update", out, "--device", "cpu")
    assert (status, contents(out), table(out)) == (0, before, expected)
    assert "differ" not in printed


def test_a_run_of_a_preset_that_has_gone_is_updated_with_its_stored_settings(program, out, expected):
    record = json.loads((out / "run.json").read_text())
    assert record["settings"]["preset"] == "default"
    record["settings"]["preset"] = "accurate"
    (out / "run.json").write_text(json.dumps(record))
    assert (program("update", out, "--device", "cpu")[0], table(out)) == (0, expected)


def test_an_update_keeps_the_options_and_takes_in_new_clips_and_hints(localize, program, cheap, tmp_path):
    save_ball(tmp_path / "clips" / "a.mp4", length=2)
    (tmp_path / "mine.toml").write_text(cheap.read_text())
    first, _, _ = localize("clips", "out", label="ball", all_instances=False, config="mine.toml")
    (tmp_path / "mine.toml").unlink()
    save_ball(tmp_path / "clips" / "b.mp4", 1, length=2)
    (tmp_path / "given.csv").write_text(f"{HEADER}b.mp4,1,30,50,75,95\n")
    assert program("update", "out", "--hints", "given.csv", "--device", "cpu")[0] == 0
    result = cotube.load("out")
    assert [(video.name, video.label) for video in result.videos] == [("a.mp4", "ball"), ("b.mp4", "ball")]
    assert result.boxes_by_frame("b.mp4")[1].tolist() == [[30, 50, 75, 95]]
    assert {**result.settings, "config": None} == {**first.settings, "config": None}


def test_a_run_with_other_settings_says_which_before_it_starts(localize, clips, out, expected):
    said = []
    with pytest.raises(Stop):
        cotube.localize(clips, out, label="toy", device="cpu", notify=said.append, progress=stop)
    (message,) = [line for line in said if "settings differ" in line]
    assert 'label = "toy" (was not set), keyframes.patches = 448 (was 64), detector.crops = ' in message
    assert "hierarchy" not in message
    assert table(out) == expected


@pytest.mark.parametrize("name", ["out/run.json", "out", "Good.JSON"])
def test_a_run_s_record_serves_as_a_settings_file(localize, clips, out, tmp_path, name):
    (tmp_path / "Good.JSON").write_text((out / "run.json").read_text(encoding="utf-8"), encoding="utf-16")
    result, steps, messages = localize(clips, out, config=tmp_path / name)
    assert (steps, result.settings["keyframes"]["patches"]) == ({}, 64)
    assert "differ" not in messages


def test_an_update_says_what_it_lacks(program, out, tmp_path):
    status, printed = program("update", "missing")
    assert (status, list(tmp_path.iterdir())) == (2, [out])
    assert "missing does not exist" in printed

    record = json.loads((out / "run.json").read_text(encoding="utf-8"))
    record["settings"]["cues"] = ["red"]
    (out / "run.json").write_text(json.dumps(record))
    with pytest.raises(UsageError, match="cannot be stored: red"):
        cotube.update(out)
    (out / "run.json").write_text(json.dumps(record | {"clips": str(tmp_path / "gone"), "from_out": {}}))
    with pytest.raises(UsageError, match=r"no longer at .*gone"):
        cotube.update(out)


def test_a_program_that_reserves_out_can_update_it_and_save_hints_meanwhile(localize, out):
    (out / "hints.csv").write_text(f"{HEADER}toy/c.mp4,,,,,\n")

    def save_more(message):
        if message.startswith("Using the hints"):
            (out / "hints.csv").write_text(f"{HEADER}toy/c.mp4,,,,,\nball/a.mp4,3,,,,\n")

    with reserved(out), ThreadPoolExecutor() as background:
        result = background.submit(cotube.update, out, device="cpu", notify=save_more).result()
        other = subprocess.run([sys.executable, "-m", "cotube", "clean", out], capture_output=True, text=True)
    assert "Another cotube command" in other.stderr
    assert result.videos[2].status == "rejected"
    assert stored_hints(out).empty == {"ball/a.mp4": {3}}


def test_a_table_that_is_open_in_excel_is_named_and_no_work_is_lost(
    localize, clips, out, expected, monkeypatch
):
    """Windows lets nobody replace such a file, or open it for writing."""
    boxes, rename, open_file, said = out / "boxes.csv", Path.replace, Path.open, []
    (out / "hints.csv").write_text(f"{HEADER}toy/c.mp4,,,,,\n")

    def deny():
        raise PermissionError(13, "Access is denied")

    with (
        monkeypatch.context() as patch,
        pytest.raises(CotubeError, match=r"boxes\.csv: it is open .* Close it"),
    ):
        patch.setattr(Path, "replace", lambda path, to: deny() if to == boxes else rename(path, to))
        patch.setattr(
            Path,
            "open",
            lambda *given, **more: deny() if given[:2] == (boxes, "r+b") else open_file(*given, **more),
        )
        cotube.update(out, device="cpu", notify=said.append)
    assert any("boxes.csv is open in another program" in line for line in said)
    assert (table(out), cotube.load(out).videos[2].status) == (expected, "ok")
    result, steps, _ = localize(clips, out)
    assert (steps, result.videos[2].status) == ({}, "rejected")


def test_an_update_keeps_to_a_given_model_even_when_that_has_gone(localize, clips, out, tmp_path):
    first, steps, _ = localize(clips / "toy", tmp_path / "second", model=out)
    assert "Learning" not in steps
    before, steps = table(first.out), set()
    (out / "model.safetensors").unlink()
    cotube.update(first.out, device="cpu", progress=lambda step, *_: steps.add(step))
    assert (steps, table(first.out)) == (set(), before)
