import json
import unicodedata

import pytest
from review.driving import (
    boxes_on_screen,
    drag,
    listed,
    number_on_screen,
    open_video,
    press,
    save,
    wait_for_frame,
)
from review.numbered import make_run, tube, video, write_boxes

import cotube


def test_labels_and_groups_are_listed_least_certain_first(page, tmp_path):
    scores = {"cat/a.mp4": 0.9, "cat/b.mp4": 0.5, "dog/a.mp4": 0.2, "x.mp4": 0.6, "y.mp4": 0.7}
    videos = [video(name, 4) for name in scores]
    out = make_run(tmp_path, videos, [tube(v, scores[v.name]) for v in videos], groups=(("y.mp4",),))
    page.goto(cotube.build_review(out).as_uri())
    assert listed(page) == ["dog/a.mp4", "cat/b.mp4", "cat/a.mp4", "x.mp4", "y.mp4"]
    assert page.text_content("#list section:last-child h2").startswith("Related group 1")
    page.click("#sections >> text=cat")
    assert listed(page) == ["cat/b.mp4", "cat/a.mp4"]
    press(page, "/", "a", ".", "x", "Backspace")
    assert listed(page) == ["cat/a.mp4"]
    assert page.is_disabled("#undo")


def test_with_truth_the_misses_come_first_and_true_boxes_are_drawn(page, tmp_path):
    right, wrong, false = video("right.mp4", 9), video("wrong.mp4", 9), video("false.mp4", 9)
    out = make_run(tmp_path, [false, right, wrong], [tube(right, 0.1), tube(wrong), tube(false)])
    rows = "right.mp4,0,0,40,50,80", "Wrong.mp4,7,90,20,150,60", "false.mp4,0,0,40,50,80", "false.mp4,3,,,,"
    page.goto(cotube.build_review(out, write_boxes(tmp_path / "truth.csv", *rows)).as_uri())
    assert listed(page) == ["wrong.mp4", "false.mp4", "right.mp4"]
    open_video(page, "wrong.mp4")
    press(page, "w")
    wait_for_frame(page, 7)
    assert boxes_on_screen(page, ".truth") == [[90, 20, 150, 60]]
    assert page.text_content("#state .miss") == "IoU 0.00"


def test_thumbnails_show_a_brief_visit_and_open_at_their_frame(page, tmp_path):
    clip = video("a.mp4", 100)
    page.goto(cotube.build_review(make_run(tmp_path, [clip], [tube(clip, frames=[61, 62])])).as_uri())
    listed(page)
    boxed = page.locator(".thumbnail:has(.box)")
    assert boxed.locator("small").all_text_contents() == ["61", "62"]
    assert number_on_screen(page, ".thumbnail:has(.box) .shot") == 61
    boxed.last.click()
    wait_for_frame(page, 62)


def test_unreadable_inputs_are_listed_with_causes_beside_the_others(page, tmp_path):
    failed = video("failed.mp4", 0, status="failed", error="It is empty.")
    partial = video("partial.mp4", 4, status="partial", error="It is cut off.")
    out = make_run(tmp_path, [failed, video("gone.mp4", 4), partial])
    (tmp_path / "clips/gone.mp4").unlink()
    page.goto(cotube.build_review(out).as_uri())
    terms = ["Failedfailed.mp4", "No previewgone.mp4", "Partly readpartial.mp4"]
    assert page.locator("#problems dt").all_text_contents() == terms
    assert page.locator("#problems dd").all_text_contents()[::2] == ["It is empty.", "It is cut off."]
    press(page, "Enter")
    assert "gone.mp4" in page.text_content("#notice")
    press(page, "e", "Space", "ArrowRight", "ArrowDown")
    wait_for_frame(page, 0)


def test_photos_are_tiles_that_can_be_corrected(page, tmp_path):
    out = make_run(tmp_path, [video(f"cat/{n}.png", 1, fps=None) for n in range(3)], stills=True)
    page.goto(cotube.build_review(out).as_uri())
    assert page.locator(".tiles .card").count() == 3
    press(page, "ArrowRight", "Enter", "ArrowRight")
    wait_for_frame(page, 0)
    drag(page, 20, 30, 100, 70)
    assert list(save(page).tubes_by_video) == ["cat/2.png"]


def test_figures_are_those_of_eval_and_misses_are_marked(page, tmp_path):
    out = make_run(tmp_path, [clip := video("a.mp4", 6)], [tube(clip, frames=[0, 1])])
    truth = write_boxes(
        tmp_path / "truth.csv", "a.mp4,0,100,5,150,30", *(f"a.mp4,{n},,,," for n in range(1, 5))
    )
    page.goto(cotube.build_review(out, truth).as_uri())
    listed(page)
    scores = cotube.evaluate(out, truth)
    assert (scores.f1, scores.corloc, scores.false_boxes) == (0, 0, 25)
    assert page.locator(".meter").all_text_contents()[:3] == ["F10.0", "CorLoc0.0", "False boxes25.0"]
    assert page.locator(".thumbnail.miss").all_inner_texts() == ["miss 0", "miss 1"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Forty photos, least certain first. The first has no box, and a hint confirms the second as empty."""
    names = [f"café/VID_20240612_a_long_way_from_the_start_{n:02}.png" for n in range(38)]
    videos = [video(name, 1, fps=None) for name in [*names, "dog/a  b.png", "dog/c.png"]]
    tubes = [tube(one, 0.3 + n / 100) for n, one in enumerate(videos)][2:]
    out = make_run(tmp_path_factory.mktemp("photos"), videos, tubes, stills=True)
    write_boxes(out / "hints.csv", f"{names[1]},0,,,,")
    return cotube.build_review(out).as_uri(), [one.name for one in videos]


def test_an_action_goes_to_the_card_that_is_pointed_at_and_names_it(page, photos):
    address, names = photos
    page.goto(address)
    page.locator(".card").last.hover()
    press(page, "x")
    assert page.text_content("#toast") == f"Rejected {names[-1]}"
    page.locator(".card").nth(-2).get_by_text("Reject").click()
    page.mouse.move(0, 0)
    page.evaluate("document.getElementById('scroller').scrollTop = 0")
    press(page, "x")  # The selected card is out of sight, so this only brings it back into view.
    assert save(page).rejected == set(names[-2:])


def test_the_filter_agrees_with_its_box_and_overlooks_accents_and_spaces(page, photos):
    page.goto(photos[0])
    for text, count in (unicodedata.normalize("NFD", "CAFÉ"), 38), ("cafe/", 38), (" a b ", 1):
        page.fill("#search", text)
        assert page.locator(".card").count() == count
    press(page, "Escape")
    assert (page.input_value("#search"), page.locator(".card").count()) == ("", 40)


def test_edits_can_be_listed_and_what_is_confirmed_sinks(page, photos):
    address, names = photos
    page.goto(address)
    page.locator(".card").nth(1).get_by_text("Confirm").click()
    page.locator(".card").nth(2).get_by_text("Reject").click()
    page.select_option("#state-filter", "Edited")
    assert listed(page) == names[1:3]
    assert page.locator(".card .badge").all_text_contents() == ["Confirmed empty", "Confirmed"]
    page.select_option("#state-filter", "Rejected")
    assert listed(page) == [names[3]]
    page.select_option("#state-filter", "Not yet reviewed")
    assert page.locator(".card").count() == 37
    page.select_option("#state-filter", "any")
    assert page.evaluate("overview.listed().map(video => video.name)")[35:38] == names[1:4]


def test_a_reload_keeps_the_filters_the_order_and_the_place(page, photos):
    page.goto(photos[0])
    page.click("#sections >> text=café")
    page.select_option("#order", "name")
    page.fill("#search", "VID")
    press(page, "Enter", *["ArrowDown"] * 6)
    state = """() => [...document.querySelectorAll("#search, #order")].map(node => node.value).concat(
        document.querySelector("#sections .current").textContent, overview.target().name)"""
    before = page.evaluate(state)
    page.reload()
    assert page.evaluate(state) == before
    assert before[:3] == ["VID", "name", "café38"]


def test_in_a_narrow_window_names_are_whole_and_every_control_is_within_reach(page, photos, tmp_path):
    page.set_viewport_size({"width": 683, "height": 384})
    page.goto(photos[0])
    page.wait_for_selector(".card .name")
    assert page.locator(".name").first.evaluate("name => name.scrollWidth <= name.clientWidth")
    for control in (
        "#sections >> text=dog",
        "#order",
        "#state-filter",
        "#next",
        "#overview-keys >> text=Shift Z",
    ):
        page.click(control, trial=True)
    page.goto(cotube.build_review(make_run(tmp_path, [video("a.mp4", 4)])).as_uri())
    open_video(page, "a.mp4")
    for control in "#timeline", "#play", "#player-keys kbd >> nth=-1", "#stage":
        page.click(control, trial=True)


def test_next_goes_across_videos_to_the_most_doubtful_frame(page, tmp_path):
    sure, unsure, swapped = video("a.mp4", 9), video("b.mp4", 1), video("c.mp4", 9, doubtful_joins=((4, 0),))
    out = make_run(tmp_path, [sure, unsure, swapped], [tube(sure, 0.95), tube(unsure, 0.1), tube(swapped)])
    page.goto(cotube.build_review(out).as_uri())
    for name, frame in ("b.mp4", 0), ("c.mp4", 4):
        press(page, "n")
        wait_for_frame(page, frame)
        assert page.text_content("h1") == name


def test_of_a_thousand_videos_only_those_near_the_screen_are_drawn(page, tmp_path):
    index = cotube.build_review(make_run(tmp_path, [video("a.mp4", 8)]))
    script = index.parent / "data/run.js"
    run = json.loads(script.read_text().removeprefix("const run = ").removesuffix(";\n"))
    run["videos"] = [run["videos"][0] | {"id": str(n), "name": f"{n}.mp4"} for n in range(1000)]
    script.write_text(f"const run = {json.dumps(run)}")
    page.goto(index.as_uri())
    page.wait_for_selector(".card .name")
    assert page.locator(".card").count() == 1000
    assert page.locator(".card .name").count() < 30
    page.locator(".card").last.scroll_into_view_if_needed()
    open_video(page, "999.mp4")
