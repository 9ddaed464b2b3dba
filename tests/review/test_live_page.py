"""The live page in a browser, on a real run."""

import shutil

import numpy as np
import pytest
from pipeline.scenes import CHEAP, HEIGHT, WIDTH, ball_box, save_ball
from review.driving import boxes_on_screen, drag, go_to, number_on_screen, open_video, press
from review.numbered import make_run, video, write_boxes

import cotube
from cotube.boxes import iou

SIZE = WIDTH, HEIGHT
LEARNING = 240_000


@pytest.fixture
def tab(browser, monkeypatch):
    """A tab that must end with no script error, and a server that learns only when it has to."""
    monkeypatch.setattr("cotube.live.background.PAUSE", 600)
    faults = []
    with browser.new_context(viewport={"width": 1100, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        yield page
    assert not faults


def saved(tab):
    tab.wait_for_function("() => !server.steps().length")


def test_a_correction_moves_its_neighbours_and_ends_as_a_run_with_the_same_hints(tab, tmp_path):
    clips, out, config = tmp_path / "clips", tmp_path / "out", tmp_path / "cheap.toml"
    config.write_text(CHEAP)
    for seed, name in enumerate("ab", 1):
        save_ball(clips / f"ball/{name}.mp4", seed)
    cotube.localize(clips, out, config=config, device="cpu", workers=1)
    twin, wider = shutil.copytree(out, tmp_path / "twin"), np.array([-12, -12, 12, 12])
    with cotube.live_review(out, device="cpu", workers=1) as address:
        tab.goto(address)
        open_video(tab, "ball/a.mp4")
        go_to(tab, 4)
        drag(tab, *(ball_box(4) + wider).tolist(), SIZE)
        saved(tab)
        assert list(cotube.load(out / "hints.csv").boxes_by_frame("ball/a.mp4")) == [4]
        for frame in 3, 5:
            go_to(tab, frame)
            (box,) = boxes_on_screen(tab, size=SIZE)
            assert iou(np.array(box), ball_box(frame) + wider) > 0.8

        tab.click("#export")
        tab.select_option("#format", "coco")
        tab.click("#start-export")
        tab.wait_for_selector("#export-report:has-text('Wrote coco')", timeout=LEARNING)
        assert tab.text_content("#activity").startswith("Learnt. Boxes changed in ball/a.mp4")
        (box,) = boxes_on_screen(tab, size=SIZE)
    assert list((out / "exports/coco").rglob("*.json"))
    again = cotube.localize(clips, twin, config=config, device="cpu", workers=1, hints=out / "hints.csv")
    assert (out / "boxes.csv").read_bytes() == (twin / "boxes.csv").read_bytes()
    assert np.abs(again.boxes_by_frame("ball/a.mp4")[5] - box).max() <= 1


def test_any_hint_can_be_taken_back_and_that_can_be_undone(tab, tmp_path):
    out = make_run(tmp_path, [video("a.mp4", 5)])
    hints = write_boxes(out / "hints.csv", "a.mp4,0,10,20,30,40")
    with cotube.live_review(out) as address:
        tab.goto(address)
        open_video(tab, "a.mp4")
        for key, frames, rejected in (
            ("Backspace", [], set()),
            ("z", [0], set()),
            ("x", [0], {"a.mp4"}),
            ("z", [0], set()),
        ):
            press(tab, key)
            saved(tab)
            stored = cotube.load(hints)
            assert (list(stored.boxes_by_frame("a.mp4")), stored.rejected) == (frames, rejected)
        assert boxes_on_screen(tab) == [[10, 20, 30, 40]]
    press(tab, "e")
    tab.wait_for_selector("#toast:has-text('was not saved')")
    assert boxes_on_screen(tab) == [[10, 20, 30, 40]]


def test_a_paused_frame_has_the_sources_own_pixels(tab, tmp_path, monkeypatch):
    monkeypatch.setattr("cotube.review.media._PREVIEW_SIDE", 80)
    with cotube.live_review(make_run(tmp_path, [video("a.mp4", 5)])) as address:
        tab.goto(address)
        open_video(tab, "a.mp4")
        go_to(tab, 3)
        tab.wait_for_selector("#picture[width='160']")
        assert number_on_screen(tab) == 3
