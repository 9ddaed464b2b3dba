"""Swapping, joining, splitting and deleting tracks, and the hints that say so."""

import pytest
from review.driving import click, go_to, open_video, press, save, tracks_on_screen
from review.numbered import make_run, track, video

import cotube


def left(frame):
    """Meets `right` on frame 20, and turns back."""
    x = 60 - 3 * abs(frame - 20)
    return [x, 30, x + 20, 50]


def right(frame):
    x = 65 + 3 * abs(frame - 20)
    return [x, 30, x + 20, 50]


def low(_):
    return [70, 70, 90, 90]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    clip = video("a.mp4", 40, fps=5.0)
    paths = (range(40), left), (range(40), right), (range(10), low), (range(15, 40), low)
    tubes = [track(clip, number, *path) for number, path in enumerate(paths)]
    return cotube.build_review(make_run(tmp_path_factory.mktemp("tracks"), [clip], tubes)).as_uri()


@pytest.fixture
def player(page, address):
    """On frame 30, where the boxes are at x = 30, 70 and 95."""
    page.goto(address)
    open_video(page, "a.mp4")
    go_to(page, 30)
    return page


def named(page):
    """The left edge of each named box, by frame and name. They must say nothing of other boxes."""
    hints = save(page).hints_by_frame("a.mp4")
    assert all(hint.partial for hint in hints.values())
    return {at: dict(zip(hint.names, hint.boxes[:, 0].tolist(), strict=True)) for at, hint in hints.items()}


def test_each_track_has_a_number_and_a_colour(player):
    assert tracks_on_screen(player) == [0, 3, 1]
    colours = player.eval_on_selector_all(
        "#stage .box", "all => all.map(b => getComputedStyle(b).borderColor)"
    )
    assert len(set(colours)) == 3


def test_a_swap_names_both_boxes_before_the_crossing_and_after_it(player):
    click(player, 40, 40)
    player.get_by_label("Swap with").select_option("1")
    assert named(player) == {16: {"0": 48, "1": 77}, 30: {"1": 30, "0": 95}}
    press(player, "Escape")
    for frame, expected in (39, [1, 3, 0]), (5, [0, 2, 1]):
        go_to(player, frame)
        assert tracks_on_screen(player) == expected


def test_swapping_back_restores_the_names(player):
    click(player, 40, 40)
    player.get_by_label("Swap with").select_option("1")
    player.get_by_label("Swap with").select_option("0")
    assert named(player) == {16: {"0": 48, "1": 77}, 30: {"0": 30, "1": 95}}


def test_only_tracks_that_are_never_seen_together_can_be_joined(player):
    click(player, 80, 80)
    assert player.get_by_label("Join to").locator("option").all_text_contents()[1:] == [
        "Track 2, frames 0 to 9"
    ]
    player.get_by_label("Join to").select_option("2")
    assert (tracks_on_screen(player), named(player)) == ([0, 2, 1], {9: {"2": 70}, 15: {"2": 70}})


def test_a_split_gives_a_new_number_from_this_frame_on(player):
    click(player, 40, 40)
    player.click("text=Split here")
    assert (tracks_on_screen(player), named(player)) == ([4, 3, 1], {29: {"0": 33}, 30: {"4": 30}})


def test_a_deleted_track_is_left_out_of_hints_along_its_length(player):
    click(player, 80, 80)
    player.click("text=Delete track")
    hints = save(player).hints_by_frame("a.mp4")
    assert {at: hint.boxes.tolist() for at, hint in hints.items()} == {
        at: [left(at), right(at)] for at in (15, 25, 30, 39)
    }
    go_to(player, 20)
    assert tracks_on_screen(player) == [0, 1]
    press(player, "z")
    assert player.is_disabled("#save")
