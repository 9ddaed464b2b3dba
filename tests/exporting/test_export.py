import dataclasses
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from exporting.small_runs import Run, draw, moving
from typer.testing import CliRunner

import cotube
from cotube.cli.app import app
from cotube.errors import CotubeError, UsageError
from cotube.exporting import ExportOptions, export
from cotube.runtime.owned import STAGING
from cotube.video import write_video

FORMATS = ["yolo", "coco", "voc", "mot", "cvat", "label-studio", "crops"]


def files(folder):
    return {it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


@pytest.mark.parametrize("format", FORMATS)
def test_exporting_again_leaves_no_stale_files_and_keeps_the_users(run, tmp_path, format):
    run.add("cat/IMG_0001.mp4", moving(range(3))).add("dog/IMG_0001.mp4", moving(range(3)))
    export(run.out, run.dataset, "voc")
    (run.dataset / "notes.txt").write_text("mine")
    run.hint("dog/IMG_0001.mp4,,,,,")
    export(run.out, run.dataset, format)
    cotube.export(run.result, str(tmp_path / "fresh"), format=format)
    assert files(run.dataset) == files(tmp_path / "fresh") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("format", ["yolo", "mot", "cvat"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: path.unlink(), "a.mp4 is no longer"),
        (lambda path: write_video(path, [draw(None)[:32]] * 4, 10), "is 96 x 32 pixels, and was 96 x 64"),
        (lambda path: write_video(path, [draw(None)] * 2, 10), "frame 2 cannot be read, and it had 4"),
    ],
)
def test_a_source_that_has_changed_is_named_and_nothing_is_written(run, format, change, message):
    run.add("a.mp4", moving(range(4))).add("b.mp4", moving(range(4)))
    change(run.clips / "a.mp4")
    with pytest.raises(CotubeError, match=message):
        export(run.out, run.dataset, format)
    assert not run.dataset.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "tfrecord"}, "Use one of yolo, coco"),
        ({"min_scroe": 0}, "no option 'min_scroe'"),
        ({"format": "voc", "masks": True}, "holds no masks"),
        ({"val": 20}, "--val is 20"),
        ({"background": float("nan")}, "--background is nan"),
    ],
)
def test_wrong_options_are_refused(run, options, message):
    with pytest.raises(UsageError, match=message):
        export(run.out, run.dataset, **options)


def test_boxes_with_no_footage_are_refused(run):
    with pytest.raises(UsageError, match="where their videos are"):
        export(replace(run.add("a.mp4", moving([0])).result, clips=None), run.dataset)


def test_an_export_may_lie_beside_the_footage_but_not_around_it(run):
    run.add("cat/a.mp4", moving([0]))
    with pytest.raises(UsageError, match="folder of its own"):
        export(run.out, run.clips / "cat")
    assert export(run.out, run.clips / "dataset").boxes == 1


def test_each_image_shows_the_frame_that_its_name_says(run):
    boxes = moving([1, 4, 5, 9])
    export(run.add("a.mp4", boxes).out, run.dataset, "voc")
    export(run.out, run.dataset / "mot", "mot")
    for frame, box in boxes.items():
        for name in (f"JPEGImages/a.mp4@{frame:06d}.jpg", f"mot/a.mp4@all/img1/{frame + 1:06d}.jpg"):
            with PIL.Image.open(run.dataset / name) as image:
                assert np.abs(np.asarray(image, dtype=int) - draw(box)).max() < 40


def test_progress_counts_up_to_its_total(run):
    run.add("a.mp4", moving(range(3))).add("b.mp4", moving(range(2)))
    calls = []
    export(run.out, run.dataset, progress=lambda _, done, total: calls.append((done, total)))
    assert (calls[0], calls[-1]) == ((0, 5), (5, 5))
    assert calls == sorted(calls)


def test_an_export_and_rendered_videos_in_one_folder_leave_each_other_alone(run):
    run.add("a.mp4", moving(range(2)))
    rendered = cotube.render(run.out, run.dataset).files["a.mp4"]
    export(run.out, run.dataset)
    assert rendered.is_file()
    cotube.render(run.out, run.dataset)
    assert (run.dataset / "data.yaml").is_file()


def test_the_summary_says_how_to_name_the_class_of_unlabelled_videos(run):
    run.add("otter/a.mp4", moving(range(2)))
    assert "--label" not in str(export(run.out, run.dataset))
    run.add("b.mp4", moving(range(2)))
    assert "--label NAME" in str(export(run.out, run.dataset))


def test_a_wrong_path_for_the_run_is_told_apart_from_a_missing_one(run):
    run.add("a.mp4", moving(range(2)))
    for path, fault in (run.out / "boxes.csv", "is a file"), (run.out / "typo", "does not exist"):
        with pytest.raises(UsageError, match=fault):
            export(path, run.dataset)


def test_the_command_exports_and_reports_on_standard_error(run):
    run.add("[red].mp4", moving(range(3)), scores={1: 0.3, 2: 0.1})
    command = [sys.executable, "-m", "cotube", "export", run.out, "--format", "coco", "-o", run.dataset]
    done = subprocess.run([*command, "--min-score", "0.2"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert "2 images (2 train, 0 val) from 1 video" in done.stderr
    assert "1 frame: the box is unsure" in done.stderr


def test_the_help_states_every_option_with_its_real_default():
    text = " ".join(CliRunner().invoke(app, ["export", "--help"]).output.split())
    for field in dataclasses.fields(ExportOptions):
        flag = f"--{field.name.replace('_', '-')} "
        assert flag in text
        if field.type is float:
            assert float(re.search(flag + r".*?default: ([\d.]+)", text)[1]) == field.default


@pytest.mark.parametrize("format", ["yolo", "visits"])
def test_the_export_of_another_run_is_replaced_only_with_consent(run, tmp_path, format):
    export(run.add("a.mp4", moving(range(2))).out, run.dataset, format)
    other, before = Run(tmp_path / "other").add("a.mp4", moving([1])), files(run.dataset)
    with pytest.raises(UsageError, match="--overwrite"):
        export(other.out, run.dataset, format)
    assert files(run.dataset) == before
    export(other.out, run.dataset, format, overwrite=True)
    assert files(run.dataset) != before
    export(other.out, run.dataset, format)


def test_an_export_with_no_record_of_its_run_is_known_by_its_videos(run, tmp_path):
    export(run.add("a.mp4", moving([0])).out, run.dataset)
    (run.dataset / ".cotube-run-export").unlink()
    with pytest.raises(UsageError, match="--overwrite"):
        export(Run(tmp_path / "other").add("b.mp4", moving([0])).out, run.dataset)
    assert export(run.out, run.dataset).boxes == 1


def test_a_project_that_was_copied_whole_needs_no_consent(tmp_path):
    run = Run(tmp_path / "here").add("a.mp4", moving([0]))
    export(run.out, run.dataset)
    there = shutil.copytree(tmp_path / "here", tmp_path / "there")
    assert export(there / "out", there / "dataset").boxes == 1


@pytest.mark.parametrize("format", FORMATS)
def test_long_names_leave_room_for_the_folder_within_the_limit_of_windows(run, format):
    run.add(f"{'ё' * 60}/{'ж' * 39}.mp4", moving([0]))
    export(run.out, run.dataset, format)
    assert max(len(f"/{STAGING}/files/{name}") for name in files(run.dataset)) <= 259 - 80
