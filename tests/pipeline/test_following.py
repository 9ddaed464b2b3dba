"""Hints stay with their footage. No network runs here: a file's text stands for its content."""

import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from cotube import intake
from cotube.errors import FormatError, UsageError
from cotube.formats.hints import stored_hints
from cotube.formats.names import named_videos
from cotube.formats.run import write_run
from cotube.types import Result, Source, Video

HEADER = "video,frame,x1,y1,x2,y2"


class Project:
    def __init__(self, root):
        self.clips, self.out, self.given = root / "clips", root / "out", root / "given.csv"
        self.out.mkdir()

    def put(self, files):
        """Make CLIPS hold just these files, by name."""
        for path in self.clips.rglob("*.*"):
            path.unlink()
        for name, content in files.items():
            (self.clips / name).parent.mkdir(parents=True, exist_ok=True)
            (self.clips / name).write_text(content)
        self.sources = [Source(name, "", self.clips / name) for name in sorted(files)]
        return self

    def run(self, *rows, hints=None):
        """Do what a run does with hints. Return those that apply, as each video's frames or "rejected"."""
        if rows:
            hints = self.given
            hints.write_text("\n".join([HEADER, *rows]))
        said, inputs = [], intake.Inputs.of(self.sources)
        given = intake.read_hints(hints, inputs, self.out, said.append)
        found = intake.gather_hints(self.out, given, inputs, intake.last_run(self.out), said.append)
        videos = (Video(name=name, signature=signed) for name, signed in inputs.signatures.by_name.items())
        write_run(Result(videos=tuple(videos), clips=self.clips), self.out)
        self.said = "\n".join(said)
        assert summary(found) == summary(stored_hints(self.out))
        return {name: own for name, own in summary(found).items() if name in inputs.sources}


def summary(hints):
    return {
        name: "rejected" if name in hints.rejected else list(hints.boxes_by_frame(name))
        for name in named_videos(hints)
    }


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path).put({"a.mp4": "bear", "b.mp4": "person"})
    assert project.run("a.mp4,0,1,1,9,9", "a.mp4,40,,,,", "b.mp4,,,,,") == {
        "a.mp4": [0, 40],
        "b.mp4": "rejected",
    }
    return project


@pytest.mark.parametrize("again", [False, True])
def test_hints_on_replaced_footage_are_set_aside_until_it_returns(project, again):
    hints, before = project.given if again else None, (project.out / "hints.csv").read_text()
    assert project.put({"a.mp4": "car", "b.mp4": "person"}).run(hints=hints) == {"b.mp4": "rejected"}
    assert "made on: a.mp4. The hints are set aside" in project.said
    assert (project.out / "hints-set-aside-1.csv").read_text().splitlines()[1:] == [
        "a.mp4,0,1.0,1.0,9.0,9.0",
        "a.mp4,40,,,,",
    ]
    assert project.run(hints=hints) == {"b.mp4": "rejected"}
    assert project.run("a.mp4,7,2,2,8,8")["a.mp4"] == [7]

    assert project.put({"a.mp4": "bear", "b.mp4": "person"}).run()["a.mp4"] == [0, 40]
    assert "is back, and so are its hints: a.mp4" in project.said
    assert (project.out / "hints.csv").read_text() == before
    assert [path.name for path in project.out.glob("*aside*")] == ["hints-set-aside-2.csv"]


def test_hints_that_still_fit_are_taken_back_on_request(project):
    project.put({"a.mp4": "bear, encoded again", "b.mp4": "person"}).run()
    assert project.run(hints=project.out / "hints-set-aside-1.csv")["a.mp4"] == [0, 40]
    assert project.run(hints=project.given)["a.mp4"] == [0, 40]
    assert "set aside" not in project.said


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize(("bear", "person"), [("x/c.mp4", "y/b.mp4"), ("b.mp4", "a.mp4"), ("A.mp4", "a.mp4")])
def test_hints_follow_a_rename(project, bear, person, again):
    if (project.clips / "A.mp4").exists() and bear == "A.mp4":
        pytest.skip("this file system ignores case")
    project.put({bear: "bear", person: "person"})
    for _ in range(2):
        assert project.run(hints=project.given if again else None) == {bear: [0, 40], person: "rejected"}
        assert "not in CLIPS" not in project.said


@pytest.mark.parametrize(("age", "applied"), [(-60, [0, 40]), (60, [0, 3, 40])])
def test_corrections_that_were_saved_before_a_clip_was_replaced_are_not_for_the_new_one(
    project, age, applied
):
    project.put({"a.mp4": "car"}).given.write_text(f"{HEADER}\na.mp4,3,5,5,9,9")
    os.utime(project.given, (saved := project.given.stat().st_mtime - age, saved))
    assert project.run(hints=project.given) == ({} if age > 0 else {"a.mp4": [3]})
    assert project.put({"a.mp4": "bear"}).run() == {"a.mp4": applied}


def test_rows_that_were_added_to_hints_csv_belong_to_the_last_run_s_footage(project):
    project.put({"c.mp4": "rhino"}).run()
    with (project.out / "hints.csv").open("a") as file:
        file.write("c.mp4,5,,,,\n")
    assert project.put({"c.mp4": "car", "d.mp4": "rhino"}).run() == {"d.mp4": [5]}


def test_a_run_that_moves_no_hint_leaves_the_file_as_it_was_typed(project):
    typed = "Video;Frame;X1;Y1;X2;Y2;note\na.mp4;3;1;1;9;9;ask about this\n"
    (project.out / "hints.csv").write_text(typed)
    assert project.run() == {"a.mp4": [3]}
    assert (project.out / "hints.csv").read_text() == typed


def test_the_rejection_of_a_copy_never_passes_to_the_original(project):
    assert project.put({"x/b.mp4": "person", "x/a.mp4": "person"}).run() == {"x/b.mp4": "rejected"}
    assert project.put({"y/b.mp4": "person", "y/a.mp4": "person"}).run() == {"y/b.mp4": "rejected"}
    assert project.put({"y/a.mp4": "person"}).run() == {}
    assert project.put({"z.mp4": "person"}).run() == {}


def test_a_frame_folder_keeps_its_hints_while_it_only_grows_at_its_end(tmp_path):
    def frames(*numbers):
        project.put({f"f/{number}.png": f"frame {number}" for number in numbers})
        project.sources = [Source("f", "", project.clips / "f", tuple(one.path for one in project.sources))]
        return project

    project = Project(tmp_path)
    assert frames(0, 1, 2).run("f,2,1,1,9,9") == frames(0, 1, 2, 3).run() == {"f": [2]}
    assert frames(0, 2, 3).run() == {}
    assert frames(0, 1, 2, 3, 4).run() == {"f": [2]}


@pytest.mark.parametrize("text", ["", "[]", '{"owners": [{"video": "a.mp4", "file": "../given.csv"}]}'])
def test_a_damaged_record_of_owners_is_named_and_can_be_done_without(project, text):
    (project.out / "hints.json").write_text(text)
    with pytest.raises(FormatError, match=r"hints\.json is damaged.*Move it away"):
        project.run()
    (project.out / "hints.json").unlink()
    assert project.put({"c.mp4": "bear"}).run() == {"c.mp4": [0, 40]}


def test_other_clips_are_refused_but_the_same_ones_may_move(project, tmp_path):
    def check(files):
        now = intake.Inputs.of(project.put(files).sources).signatures
        intake.check_out(project.out, tmp_path / "elsewhere", False, now)

    check({"c.mp4": "bear", "d.mp4": "person", "e.mp4": "car"})
    with pytest.raises(UsageError, match="--overwrite"):
        check({"a.mp4": "bear", "b.mp4": "car"})


@pytest.mark.parametrize("seed", range(12))
def test_through_any_changes_and_interruptions_each_clip_has_just_its_own_hints(tmp_path, monkeypatch, seed):
    chance, project, rename = random.Random(seed), Project(tmp_path), Path.replace
    names, frames = ["a.mp4", "b.mp4", "x/a.mp4", "x/c.mp4"], {content: [] for content in "pqrst"}

    def failing(path, target):
        if chance.random() < 0.3:
            raise KeyboardInterrupt
        return rename(path, target)

    for step in range(10):
        files = dict(zip(chance.sample(names, 3), chance.sample(list(frames), 3), strict=True))
        project.put(files)
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", failing)
            project.run()
        if chance.random() < 0.3:
            continue
        assert project.run() == {name: frames[content] for name, content in files.items() if frames[content]}
        name = chance.choice(list(files))
        project.run(f"{name},{step},1,1,9,9")
        frames[files[name]].append(step)
