"""A project through renames, moves and an upgrade, from the run to the export."""

import shutil
from pathlib import Path

import pytest
from pipeline.running import table
from pipeline.scenes import HEIGHT, WIDTH, save_ball, scene
from video.footage import encode
from video.test_apertures import with_aperture

import cotube
from cotube import intake
from cotube.errors import VideoError
from cotube.formats.hints import stored_hints

RELEASED = Path(__file__).parent / "written_by_0.1.0"
"""What that release wrote for the clips of `draw_released`, with a hint on each."""


def draw_released(clips):
    save_ball(clips / "ball" / "a.mp4", 1, length=3)
    save_ball(clips / "ball" / "b.mp4", 2, length=3)
    cropped = encode(clips / "ball" / "c.mov", [scene(frame, 3) for frame in range(3)])
    with_aperture(cropped, (10, 4, 22, 16), (WIDTH, HEIGHT))


@pytest.fixture
def project(localize, clips, out, tmp_path):
    """A folder with the reference run and its footage, which has come from another place."""
    shutil.copytree(clips, tmp_path / "project" / "clips")
    shutil.move(out, tmp_path / "project" / "out")
    localize(tmp_path / "project" / "clips", tmp_path / "project" / "out")
    return tmp_path / "project"


def test_a_copy_of_a_project_uses_its_own_footage_and_does_nothing_twice(project, expected, tmp_path):
    copy, steps = shutil.copytree(project, tmp_path / "copy"), set()
    (copy / "clips" / "toy" / "c.mp4").rename(copy / "clips" / "toy" / "d.mp4")
    result = cotube.update(copy / "out", device="cpu", progress=lambda step, *_: steps.add(step))
    assert (result.clips, steps) == (copy / "clips", {"Opening"})
    assert table(copy / "out") == expected.replace("toy/c.mp4", "toy/d.mp4")


def test_no_hint_lands_on_other_footage_and_a_rejection_follows_its_clip(localize, project):
    clips, out = project / "clips", project / "out"
    (out / "hints.csv").write_text("video,frame,x1,y1,x2,y2\ntoy/c.mp4,1,5,5,25,25\nball/b.mp4,,,,,\n")
    save_ball(clips / "toy" / "c.mp4", 4)
    with pytest.raises(VideoError, match=r"c\.mp4 has changed"):
        cotube.export(out, project / "dataset")
    (clips / "ball" / "b.mp4").rename(clips / "toy" / "moved.mp4")
    result, steps, messages = localize(clips, out)
    assert steps["Extracting"] == 10
    assert "set aside" in messages
    assert [video.name for video in result.videos if video.status == "rejected"] == ["toy/moved.mp4"]
    assert all((tube.scores < 1).all() for tube in result.tubes)


def test_the_results_of_the_first_release_open_whole_and_keep_their_hints(localize, tmp_path):
    clips, out, said = tmp_path / "clips", shutil.copytree(RELEASED, tmp_path / "out"), []
    draw_released(clips)
    result = cotube.load(out)
    assert (result.clips, [video.status for video in result.videos]) == (clips, ["ok", "rejected", "ok"])
    assert sum(len(tube.frames) for tube in result.tubes) == len(table(out).splitlines()) - 1 == 5
    cotube.export(out, tmp_path / "dataset", format="cvat")
    assert cotube.load(tmp_path / "dataset").boxes_by_frame("ball/c.mov")[1].tolist() == [[32, 52, 76, 96]]

    stored = intake.stored_arguments(result, (), None)
    assert (stored["all_instances"], stored["clips"]) == (False, clips)
    assert intake.settings(stored["preset"], stored["config"], said.append).keyframes.patches == 64
    assert "looks.patches" in said[0]

    with pytest.raises(ZeroDivisionError):
        cotube.update(out, device="cpu", progress=lambda *_: 1 / 0)
    assert stored_hints(out).boxes_by_frame("ball/c.mov")[1].tolist() == [[32, 52, 76, 96]]
    for _ in range(2):
        result, _, _ = localize(clips, out)
        assert result.videos[1].status == "rejected"
        assert 2 not in result.boxes_by_frame("ball/a.mp4")
        assert result.boxes_by_frame("ball/a.mp4")[0].tolist() == [[30, 52, 74, 96]]
        for boxes in result, stored_hints(out):  # The picture now starts at 10, 4.
            assert boxes.boxes_by_frame("ball/c.mov")[1].tolist() == [[22, 48, 66, 92]]
