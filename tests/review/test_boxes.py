"""Editing one box among several, with the mouse and the keys."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from review.driving import boxes_on_screen, click, drag, open_video, point_at, press, save, wait_for_frame
from review.numbered import make_run, track, video

import cotube

THREE = [[10, 30, 40, 60], [60, 30, 90, 60], [110, 30, 140, 60]]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    clip = video("a.mp4", 3)
    tubes = [track(clip, number, range(3), lambda _, box=box: box) for number, box in enumerate(THREE)]
    return cotube.build_review(make_run(tmp_path_factory.mktemp("three"), [clip], tubes)).as_uri()


@pytest.fixture
def player(page, address):
    page.goto(address)
    open_video(page, "a.mp4")
    return page


def test_a_box_is_resized_by_a_side_or_corner_moved_and_nudged(player):
    drag(player, 90, 45, 100, 50)
    assert boxes_on_screen(player, ".edit")[1] == [60, 30, 100, 60]
    drag(player, 60, 30, 55, 25)
    click(player, 70, 45)
    assert player.locator(".handles i").count() == 8
    drag(player, 70, 45, 72, 55)
    press(player, "ArrowLeft", "ArrowUp", "ArrowUp", "Shift+ArrowRight")
    assert_allclose(
        save(player).boxes_by_frame("a.mp4")[0], [THREE[0], [56, 33, 102, 68], THREE[2]], atol=0.4
    )
    press(player, "Escape", "ArrowRight")
    wait_for_frame(player, 1)


def test_redrawing_adding_and_deleting_leave_the_other_boxes(player):
    drag(player, 55, 25, 85, 65)
    drag(player, 20, 70, 50, 90)
    click(player, 120, 45)
    press(player, "Backspace")
    expected = [THREE[0], [55, 25, 85, 65], [20, 70, 50, 90]]
    assert_allclose(save(player).boxes_by_frame("a.mp4")[0], expected, atol=0.4)


def test_a_drag_can_begin_outside_the_picture_and_escape_cancels_one(player):
    point_at(player, 20, 70)
    player.mouse.down()
    point_at(player, 50, 90)
    press(player, "Escape")
    player.mouse.up()
    assert player.is_visible("#stage") and player.is_disabled("#undo")
    drag(player, -1, 70, 30, 90)
    assert boxes_on_screen(player, ".edit")[-1] == [0, 70, 30, 90]


def test_a_frame_can_be_marked_as_holding_more(player):
    press(player, "p")
    drag(player, 20, 70, 50, 90)
    hint = save(player).hints_by_frame("a.mp4")[0]
    assert (len(hint.boxes), hint.partial) == (4, True)


def test_a_small_object_in_a_tall_picture_is_boxed_with_and_without_zoom(page, tmp_path):
    size = 1080, 1920
    (tmp_path / "clips").mkdir()
    Image.fromarray(np.zeros((1920, 1080, 3), np.uint8)).save(tmp_path / "clips/a.png")
    out = make_run(tmp_path, [video("a.png", 1, width=1080, height=1920)], [], stills=True)
    page.goto(cotube.build_review(out).as_uri())
    open_video(page, "a.png")
    drag(page, 100, 100, 124, 118, size)
    point_at(page, 700, 1500, size)
    for _ in range(4):
        page.mouse.wheel(0, -200)
    page.wait_for_selector("#zoom:has-text('7.4')")
    before = page.locator("#stage").bounding_box()
    drag(page, 700, 1500, 700, 1480, size, "right")
    assert page.locator("#stage").bounding_box()["y"] < before["y"] - 20
    drag(page, 700, 1500, 724, 1518, size)
    rough, exact = save(page).boxes_by_frame("a.png")[0]
    assert_allclose(rough, [100, 100, 124, 118], atol=4)
    assert_allclose(exact, [700, 1500, 724, 1518], atol=0.6)
