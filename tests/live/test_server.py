"""The server on runs that are made by hand. They have no cache, and are never learnt from."""

import io
import re
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from live.client import connect, rows, send, step, wait_until, withdrawal
from numpy.testing import assert_allclose
from PIL import Image
from pipeline.scenes import HEIGHT, WIDTH, ball_box, save_ball
from review.numbered import make_run, number_in, video, write_boxes, write_clip

import cotube
from cotube.boxes import iou
from cotube.errors import CotubeError, UsageError
from cotube.formats.changes import digest
from cotube.formats.hints import stored_hints
from cotube.live.frames import frame_at
from cotube.types import Source


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr("cotube.live.background.PAUSE", 600)
    return make_run(tmp_path, [video("a.mp4", 12), video("b.mp4", 3)])


@pytest.fixture
def client(out):
    with cotube.live_review(out) as address, connect(address) as client:
        yield client


def stored(out, name="a.mp4"):
    hints = cotube.load(out / "hints.csv").hints_by_frame(name)
    return {
        at: (dict(zip(one.names, one.boxes.tolist(), strict=True)), one.partial) for at, one in hints.items()
    }


def test_any_edits_in_any_order_leave_the_file_as_the_last_of_each_frame_says(client, out):
    random, expected = np.random.default_rng(0), {}
    for _ in range(25):
        frame, count = int(random.integers(5)), int(random.integers(-1, 3))
        boxes = [[10.0 * n, float(random.integers(40)), 10.0 * n + 9, 60.0] for n in range(count)]
        names, partial = ("7", '=kit, "b"')[: max(count, 0)], bool(count > 0 and random.integers(2))
        if count < 0:
            send(client, withdrawal("a.mp4", frame, frame + 2))
            expected = {at: hint for at, hint in expected.items() if at not in (frame, frame + 1)}
        else:
            send(client, step("a.mp4", frame, *boxes, names=names, partial=partial))
            expected[frame] = dict(zip(names, boxes, strict=True)), partial
        assert stored(out) == expected


def test_a_rejection_can_be_taken_back_and_a_box_lifts_it(client, out):
    for change, status in [
        ({"rejected": True}, "rejected"),
        ({"rejected": False}, "ok"),
        ({"rejected": True}, "rejected"),
        (withdrawal("b.mp4", 0, 1), "rejected"),
        (step("b.mp4", 0, [1, 1, 9, 9]), "ok"),
    ]:
        assert send(client, {"video": "b.mp4", "stretches": []} | change)["b.mp4"]["status"] == status
        assert bool(cotube.load(out / "hints.csv").rejected) == (status == "rejected")


def test_rows_changed_by_hand_meanwhile_stay_so(client, out):
    send(client, step("a.mp4", 0))
    write_boxes(out / "hints.csv", "b.mp4,1,,,,", "gone.mp4,4,1,1,5,5")
    assert len(send(client, step("a.mp4", 2))["b.mp4"]["hints"]) == 1
    assert [list(stored(out, name)) for name in ("a.mp4", "b.mp4", "gone.mp4")] == [[2], [1], [4]]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (step("c.mp4", 0), "no video"),
        (step("a.mp4", 12), "no frames 12"),
        (step("a.mp4", 0, [5, 5, 5, 9]), "no area"),
        (step("a.mp4", 0, [1, 1, 5, 5], [6, 6, 9, 9], names=["Kit", "kit"]), "same track"),
        ({"video": "a.mp4"}, "could not follow"),
    ],
)
def test_a_bad_step_is_refused_with_its_cause_and_nothing_is_saved(client, out, bad, cause):
    answer = client.post("news", json={"steps": [step("a.mp4", 1), bad]})
    assert answer.status_code == 400 and cause in answer.text
    assert not (out / "hints.csv").exists()


def test_only_the_page_itself_is_answered_and_only_with_its_own_files(client, out):
    root, edit = str(client.base_url.join("/")), {"steps": [step("a.mp4", 0)]}
    assert client.base_url.host == "127.0.0.1"
    for path in "", "wrong/", "é/", "data/run.js":
        assert client.get(root + path).status_code == 403
    for headers in {"Host": "site.example"}, {"Origin": "http://site.example"}, {"Origin": "null"}:
        assert client.post("news", json=edit, headers=headers).status_code == 403
    assert not (out / "hints.csv").exists()
    for path in "run.json", "media/%2e%2e/%2e%2e/run.json", "assets/%2e%2e/%2e%2e/page.py", "frames/x/0":
        assert client.get(path).status_code == 404
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert client.post("news", json=edit, headers=tunnel).status_code == 200


def test_a_taken_port_and_a_missing_run_are_named(client, tmp_path):
    other = make_run(tmp_path / "other", [video("a.mp4", 3)])
    with (
        pytest.raises(UsageError, match="Cannot listen"),
        cotube.live_review(other, port=client.base_url.port),
    ):
        pass
    with pytest.raises(UsageError, match="does not exist"), cotube.live_review(tmp_path / "typo"):
        pass


def test_frames_are_the_sources_own(client):
    summary = send(client)["a.mp4"]
    image = Image.open(io.BytesIO(client.get(f"frames/{summary['id']}/7").content))
    assert number_in(np.array(image)) == 7
    assert "cannot be read" in client.get(f"frames/{summary['id']}/12").text


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "mpeg4"), ("a.mp4", "libx264")])
def test_every_frame_is_found_by_its_number(tmp_path, name, codec):
    write_clip(tmp_path / name, 60, codec, gaps=(7, 300, 20))
    source, clip = Source(name, "", tmp_path / name), video(name, 60)
    assert [number_in(frame_at(source, clip, number).rgb()) for number in range(60)] == list(range(60))


def test_a_click_boxes_the_object_and_its_box_is_carried_up_to_a_cut_or_a_hint(tmp_path, out):
    save_ball(tmp_path / "clips/ball.mp4", length=20)
    make_run(tmp_path, [video("ball.mp4", 20, width=WIDTH, height=HEIGHT, shots=((0, 3), (3, 20)))], [])
    with cotube.live_review(out) as address, connect(address) as client:
        point = (ball_box(9)[:2] + 22).tolist()
        box = client.post("segment", json={"video": "ball.mp4", "frame": 9, "point": point}).json()["box"]
        assert iou(np.array(box), ball_box(9)) > 0.8
        summary = send(client, step("ball.mp4", 9, ball_box(9)), step("ball.mp4", 17))["ball.mp4"]
        found = rows(client, summary)
        assert (list(found), summary["provisional"]) == (list(range(3, 17)), [0])
        assert_allclose([found[at][0][:4] for at in found], [*map(ball_box, found)], atol=2)
        assert not rows(client, send(client, withdrawal("ball.mp4", 9, 10))["ball.mp4"])


def test_a_failure_to_learn_is_shown_and_edits_are_still_saved(out, monkeypatch):
    def fail(*_, **__):
        raise CotubeError("The disk is full.")

    monkeypatch.setattr("cotube.live.background.update", fail)
    monkeypatch.setattr("cotube.live.background.PAUSE", 0)
    write_boxes(out / "hints.csv", "a.mp4,0,,,,")  # As after a crash: saved, and not yet learnt.
    with cotube.live_review(out) as address, connect(address) as client:
        assert "The disk is full." in wait_until(client, lambda now: now.get("failed"))["message"]
        send(client, step("a.mp4", 1))
    assert list(stored(out)) == [0, 1]


def test_an_edit_that_is_taken_back_during_learning_is_unlearnt(out, monkeypatch):
    begun, go_on = threading.Event(), threading.Event()

    def update(out, **_):
        versions = {"hints": digest(stored_hints(out))}
        begun.set()
        assert go_on.wait(60)
        runs.append(replace(cotube.load(out), versions=versions))
        return runs[-1]

    runs = []
    monkeypatch.setattr("cotube.live.background.update", update)
    monkeypatch.setattr("cotube.live.background.PAUSE", 0)
    with cotube.live_review(out) as address, connect(address) as client:
        send(client, step("a.mp4", 0))
        assert begun.wait(60)
        send(client, withdrawal("a.mp4", 0, 1))
        go_on.set()
        wait_until(client, lambda now: "step" not in now)
    assert [bool(run.versions["hints"]) for run in runs] == [True, False]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_command_keeps_other_writers_out_and_its_edits_outlast_ctrl_c(out):
    command = [sys.executable, "-m", "cotube", "review", str(out), "--live", "--no-open"]
    heed_ctrl_c = partial(
        signal.signal, signal.SIGINT, signal.SIG_DFL
    )  # A background job inherits ignoring it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            for writer in cotube.update, cotube.build_review:
                with pytest.raises(CotubeError, match="Another cotube command"):
                    writer(out)
            with connect(address) as client:
                send(client, step("a.mp4", 4))
        finally:
            server.send_signal(signal.SIGINT)
        assert "cotube update" in server.stderr.read()
    assert (server.returncode, list(stored(out))) == (0, [4])
