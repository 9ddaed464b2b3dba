from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from review.numbered import make_run, number_in, tube, video, write_boxes, write_clip
from typer.testing import CliRunner

import cotube
from cotube.cli.app import app
from cotube.errors import UsageError
from cotube.review import inputs
from cotube.review.spots import thumbnail_frames


def test_building_again_decodes_only_the_footage_that_changed(tmp_path, monkeypatch):
    same, changed = video("same.mp4", 40), video("changed.mp4", 5)
    media = cotube.build_review(make_run(tmp_path, [changed, same])).parent / "media"
    write_clip(tmp_path / "clips/changed.mp4", 3)
    changed = video("changed.mp4", 3)
    out = make_run(tmp_path, [changed, same], [tube(same, frames=range(30, 36))])
    decoded, read = [], inputs.read_again
    monkeypatch.setattr(
        inputs, "read_again", lambda source, video, **_: decoded.append(source.name) or read(source, video)
    )

    cotube.build_review(out)
    cotube.build_review(out)
    assert decoded == ["changed.mp4"]
    assert len(list(media.iterdir())) == 4
    strip = max((np.array(Image.open(path)) for path in media.glob("*.jpg")), key=len)
    assert [number_in(part) for part in np.split(strip, 6)] == [30, 31, 32, 33, 34, 35]


def test_footage_that_changed_after_the_run_is_reported_and_not_shown(tmp_path):
    out = make_run(tmp_path, [video("a.mp4", 5)])
    write_clip(tmp_path / "clips/a.mp4", 8)
    review = cotube.build_review(out).parent
    assert "it has more than its 5 frames" in (review / "data/run.js").read_text()
    assert not list(review.glob("media/*"))


def test_a_file_saved_beside_the_page_is_kept(tmp_path):
    out = make_run(tmp_path, [video("a.mp4", 3)])
    saved = write_boxes(cotube.build_review(out).with_name("hints.csv"), "a.mp4,0,,,,")
    before = saved.read_bytes()
    cotube.build_review(cotube.load(out))
    assert saved.read_bytes() == before


def test_progress_ends_at_the_number_of_frames(tmp_path):
    calls = []
    out = make_run(tmp_path, [video("a.mp4", 3), video("b.mp4", 4)])
    cotube.build_review(out, progress=lambda *call: calls.append(call))
    assert calls[-1][1:] == (7, 7)


def test_unusable_input_is_refused_before_anything_is_written(tmp_path):
    out = make_run(tmp_path, [video("a.mp4", 3)])
    with pytest.raises(UsageError, match="no folder"):
        cotube.build_review(replace(cotube.load(out), out=None))
    with pytest.raises(UsageError, match="matches no video"):
        cotube.build_review(out, write_boxes(tmp_path / "truth.csv", "z.mp4,0,1,1,5,5"))
    (tmp_path / "clips").rename(tmp_path / "moved")
    with pytest.raises(UsageError, match="no longer at"):
        cotube.build_review(out)
    assert not (out / "review").exists()


def test_the_command_opens_the_page_unless_told_not_to(tmp_path, monkeypatch):
    out, opened = make_run(tmp_path, [video("a.mp4", 3)]), []
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert CliRunner().invoke(app, ["review", str(out), "--no-open"]).exit_code == 0
    assert not opened
    assert CliRunner().invoke(app, ["review", str(out)]).exit_code == 0
    assert opened == [(out / "review/index.html").resolve().as_uri()]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40), st.dictionaries(st.integers(0, 39), st.floats(0, 1)))
def test_thumbnails_are_distinct_frames_and_include_the_worst(count, scores):
    scores = {frame: scores[frame] for frame in sorted(scores) if frame < count}
    frames = thumbnail_frames(count, list(scores), scores)
    assert frames == sorted(set(frames) & set(range(count)))
    assert len(frames) == min(count, 6)
    assert not scores or min(scores, key=scores.get) in frames
