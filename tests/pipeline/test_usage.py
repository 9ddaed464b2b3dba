import json
import os

import pytest
from pipeline.running import run, table
from pipeline.scenes import save_ball

import cotube
from cotube.video import sources_of

FILES = {
    "empty/notes.txt": "",
    "clips/ball/a.mp4": "",
    "file": "",
    "foreign/boxes.csv": "mine\n",
    "typo.toml": "[linking]\nsmothness = 1\n",
    "range.toml": "[keyframes]\npatches = 3\n",
    "syntax.toml": "[linking]\nsmoothness = 1,5\n",
    "other.csv": "video,frame,x1,y1,x2,y2\nz.mp4,0,1,1,9,9\n",
}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing -o out", "missing does not exist"),
        ("empty -o out", "has no videos"),
        ("clips", "Missing option"),
        ("clips -o out --fast", "No such option"),
        ("clips -o out --preset quick", "no preset 'quick'"),
        ("clips -o out --device tpu", "no device 'tpu'"),
        ("clips -o out --workers 0", "--workers"),
        ("clips -o out --weights missing", "missing is not a folder"),
        ("clips -o out --label a --no-labels", "contradict"),
        ("clips -o out --config missing.toml", "missing.toml is not a file"),
        ("clips -o out --config typo.toml", "Did you mean linking.smoothness?"),
        ("clips -o out --config range.toml", "from 64 to 4096"),
        ("clips -o out --config syntax.toml", "line 2"),
        ("clips -o out --hints missing.csv", "missing.csv does not exist"),
        ("clips -o out --hints other.csv", "name none of the videos"),
        ("clips -o out --count 0", "--count"),
        ("clips -o out --count 2 --main-instance", "--count and --main-instance contradict"),
        ("clips -o out --count 2 --preset paper", "--count and --preset paper contradict"),
        ("clips -o out --sample 0", "--sample"),
        ("clips -o out --start soon", "H:MM:SS"),
        ("clips -o out --start 1:00 --end 30", "after the start"),
        ("clips -o out --region 10,10,50", "X1,Y1,X2,Y2"),
        ("clips -o out --region 100,100,50,50", "not a width and a height"),
        ("clips -o file", "is a file"),
        ("clips -o file/out", "is a file"),
        ("clips -o clips", "both CLIPS and OUT"),
        ("clips -o clips/ball", "holds footage"),
        ("clips -o foreign --overwrite", "not written by a cotube run"),
    ],
)
def test_wrong_usage_gets_one_message_and_changes_nothing(cotube_run, tmp_path, arguments, message):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    before = set(tmp_path.rglob("*"))
    status, printed = cotube_run(*arguments.split())
    assert (status, printed.count("Error:")) == (2, 1)
    assert message in printed
    assert set(tmp_path.rglob("*")) == before
    assert all((tmp_path / name).read_text() == text for name, text in FILES.items())


def test_the_real_program_ends_with_the_message_alone(tmp_path):
    ended = run("missing", "-o", "out", cwd=tmp_path)
    assert ended.returncode == 2
    assert ended.stderr == "Error: missing does not exist. Pass a video file or a folder of videos.\n"


def test_an_out_that_cannot_be_written_is_refused(cotube_run, clips, tmp_path):
    (tmp_path / "closed").mkdir(mode=0o555)
    if os.access(tmp_path / "closed", os.W_OK):
        pytest.skip("this account may write anywhere")
    status, printed = cotube_run(clips, "-o", "closed/out")
    assert status == 2
    assert "closed is not writable" in printed


def test_the_results_of_other_clips_are_replaced_only_on_request(cotube_run, clips, cheap, out, expected):
    arguments = clips / "toy", "-o", out, "--config", cheap
    status, printed = cotube_run(*arguments)
    assert (status, table(out)) == (2, expected)
    assert "--overwrite" in printed
    assert cotube_run(*arguments, "--overwrite")[0] == 0
    assert set(cotube.load(out).tubes_by_video) == {"c.mp4"}


def test_an_out_inside_clips_is_not_read_back(cotube_run, cheap, tmp_path):
    save_ball(tmp_path / "a.mp4", length=2)
    assert cotube_run(".", "-o", "out", "--config", cheap)[0] == 0
    save_ball(tmp_path / "out" / "drawn.mp4", length=2)
    status, printed = cotube_run(".", "-o", "out", "--config", cheap)
    assert status == 0
    assert printed.startswith("Found 1 video")


@pytest.mark.skipif(os.name == "nt", reason="makes a symbolic link")
def test_a_link_to_a_video_keeps_its_name_and_is_found_again(localize, clips, tmp_path):
    (tmp_path / "link.mp4").symlink_to(clips / "toy" / "c.mp4")
    result, _, _ = localize(tmp_path / "link.mp4", tmp_path / "out")
    assert list(sources_of(result)) == list(result.tubes_by_video) == ["link.mp4"]


def test_a_run_says_what_it_found_and_what_to_do_next(cotube_run, clips, cheap, out):
    status, printed = cotube_run(clips, "-o", "out", "--config", cheap)
    assert status == 0
    assert printed.startswith("Found 3 videos: ball (2), toy (1)\n30 boxes in 30 frames of 3 inputs")
    assert "cotube review out --live\n" in printed


def test_broken_inputs_are_named_and_the_others_finish(cotube_run, cheap, tmp_path):
    save_ball(tmp_path / "clips" / "good.mp4")
    (tmp_path / "clips" / "empty.mp4").touch()
    cut = save_ball(tmp_path / "clips" / "cut.mkv", length=20)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    for _ in "first", "cached":
        status, printed = cotube_run("clips", "-o", "out", "--config", cheap)
        assert status == 3
        assert "Not read: empty.mp4: " in printed
        assert "Partly read: cut.mkv: " in printed
    videos = json.loads((tmp_path / "out" / "run.json").read_text())["videos"]
    assert [video["status"] for video in videos] == ["partial", "failed", "ok"]
    assert set(cotube.load("out").tubes_by_video) == {"cut.mkv", "good.mp4"}

    (tmp_path / "reject.csv").write_text("video,frame,x1,y1,x2,y2\nempty.mp4,,,,,\ncut.mkv,,,,,\n")
    assert cotube_run("clips", "-o", "out", "--config", cheap, "--hints", "reject.csv")[0] == 0


def test_a_run_that_reads_nothing_fails_and_keeps_the_earlier_results(cotube_run, out, expected, tmp_path):
    (tmp_path / "empty.mp4").touch()
    status, printed = cotube_run("empty.mp4", "-o", out, "--overwrite")
    assert (status, table(out)) == (1, expected)
    assert "No input could be read.\n  empty.mp4: " in printed
