import numpy as np
import pytest

from cotube.cli.summary import summarise
from cotube.types import Result, Tube, Video


@pytest.fixture
def summary(capsys, tmp_path):
    def of(*entries):
        """Each entry has a name, the scores of its 101 frames or None, and more of what a run knows."""
        videos, tubes, frames = [], [], np.arange(101)
        for name, scores, more in entries:
            videos.append(Video(name=name, label=name.rpartition("/")[0], frame_count=101, **more))
            if scores is not None:
                columns = frames, frames / 25, np.ones((101, 4), np.float32), np.float32(scores + 0 * frames)
                tubes.append(Tube(name, videos[-1].label, 0, *columns))
        summarise(Result(tubes=tuple(tubes), videos=tuple(videos)), tmp_path, 1)
        return capsys.readouterr().err.splitlines()[1:-1]

    return of


def test_a_sure_run_has_no_remarks(summary):
    assert summary(("cat/a", 0.9, {}), ("b", 0.6, {})) == []


def test_unsure_labels_and_videos_are_named_with_the_frame_to_draw_on(summary):
    worst_at_70 = 0.1 + np.abs(np.arange(101) - 70) / 200
    assert summary(
        ("cat/a", 0.9, {}),
        ("cat/b", 0.9, {}),
        ("cat/c", worst_at_70, {}),
        ("cat/d", None, {}),
        ("dog/a", 0.45, {}),
        ("dog/b", worst_at_70, {}),
    ) == [
        "No object was found in cat/d.",
        "cotube is unsure of these labels. One drawn box would help most here: dog (dog/b frame 70).",
        "cotube is unsure of these videos. One drawn box would help most here: "
        "cat/c frame 70, cat/d frame 50.",
    ]


def test_copies_other_kinds_and_videos_outside_the_scope_are_named(summary):
    assert summary(
        ("cat/a", 0.9, {"recording": "cat/a"}),
        ("cat/b", 0.9, {"recording": "cat/a"}),
        ("cat/car", 0.2, {"other_kind": True}),
        ("cat/short", None, {"analysed": (0, 0)}),
    ) == [
        "These have no frame between --start and --end: cat/short.",
        "These seem to show another kind of object than their label's, and score low: cat/car.",
        "Copies or parts of one recording, which count as one: (cat/a, cat/b).",
    ]
