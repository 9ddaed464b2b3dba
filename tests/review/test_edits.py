import os
import shlex

import pytest
from numpy.testing import assert_allclose
from review.driving import boxes_on_screen, drag, listed, open_video, press, save, wait_for_frame
from review.numbered import box, make_run, video, write_boxes

import cotube
from cotube.formats.hints import add_hints


@pytest.fixture
def out(tmp_path, page):
    out = make_run(tmp_path, [video("a.mp4", 30, shots=((0, 25), (25, 30))), video("b.mp4", 5)])
    page.goto(cotube.build_review(out).as_uri())
    return out


def test_every_kind_of_edit_reads_back_from_the_saved_file(page, out):
    open_video(page, "a.mp4")
    drag(page, 100, 70, 20, 30)
    page.keyboard.down("Shift")
    drag(page, 120, 50, 170, 110)
    page.keyboard.up("Shift")
    press(page, "ArrowRight", "a", "ArrowRight", "e")
    press(
        page, "Shift+ArrowRight", "m", "ArrowLeft", "ArrowLeft", "ArrowLeft", "e", "ArrowRight", "Backspace"
    )
    press(page, "End", "Shift+E", "ArrowDown", "x")

    hints = save(page)
    frames = hints.boxes_by_frame("a.mp4")
    assert_allclose(frames[0], [[20, 30, 100, 70], [120, 50, 160, 96]], atol=0.3)
    assert frames[1].tolist() == [box(1)]
    assert hints.empty == {"a.mp4": {2, 9, 11, 12, 25, 26, 27, 28, 29}}
    assert hints.rejected == {"b.mp4"}


def test_edits_outlast_a_reload_and_a_rebuild_and_can_still_be_undone(page, out):
    open_video(page, "a.mp4")
    drag(page, 20, 30, 100, 70)
    drag(page, 40, 35, 90, 60)
    cotube.build_review(out)
    page.reload()
    wait_for_frame(page, 0)
    assert boxes_on_screen(page, ".edit") == [[40, 35, 90, 60]]
    press(page, "z")
    assert boxes_on_screen(page, ".edit") == [[20, 30, 100, 70]]
    press(page, "Control+z")
    assert boxes_on_screen(page) == [box(0)]
    assert page.is_disabled("#save")
    press(page, "Shift+Z")
    assert boxes_on_screen(page, ".edit") == [[20, 30, 100, 70]]


def test_a_click_or_a_sliver_draws_no_box(page, out):
    open_video(page, "a.mp4")
    drag(page, 20, 30, 20, 30)
    drag(page, 20, 30, 120, 30.2)
    assert page.is_disabled("#undo")


def test_runs_keep_their_edits_apart_and_tabs_share_them(page, out, tmp_path):
    other = page.context.new_page()
    other.goto(page.url)
    press(page, "x")
    other.wait_for_selector(".card.rejected")
    press(other, "ArrowDown", "x")
    assert save(other).rejected == {"a.mp4", "b.mp4"}
    page.goto(cotube.build_review(make_run(tmp_path / "second", [video("a.mp4", 5)])).as_uri())
    assert page.is_disabled("#undo")


def test_edits_that_a_run_has_taken_in_become_stored_hints(page, out):
    open_video(page, "a.mp4")
    drag(page, 20, 30, 100, 70)
    press(page, "ArrowDown", "x")
    add_hints(out, save(page))
    page.goto(cotube.build_review(out).as_uri())
    listed(page)
    assert page.locator(".card .badge").all_text_contents() == ["1 stored hint", "Rejected by hint"]
    assert page.is_disabled("#save")


@pytest.mark.parametrize("rebuilt_between", [False, True])
def test_a_hint_deleted_from_the_file_does_not_come_back(page, out, rebuilt_between):
    open_video(page, "a.mp4")
    press(page, "a", "ArrowRight", "a")
    first = save(page)
    press(page, "ArrowRight", "e")
    add_hints(out, first)
    if rebuilt_between:
        page.goto(cotube.build_review(out).as_uri())
    write_boxes(out / "hints.csv", "a.mp4,1,1,40,51,80")
    page.goto(cotube.build_review(out).as_uri())
    assert list(save(page).boxes_by_frame("a.mp4")) == [2]


def test_a_download_that_no_run_took_in_is_not_forgotten(page, out):
    write_boxes(out / "hints.csv", "a.mp4,0,0,40,50,80")
    page.goto(cotube.build_review(out).as_uri())
    open_video(page, "a.mp4")
    press(page, "a", "ArrowRight", "e")
    save(page)
    write_boxes(out / "hints.csv", "a.mp4,0,0,40,50,80", "b.mp4,0,,,,")
    page.goto(cotube.build_review(out).as_uri())
    assert list(save(page).boxes_by_frame("a.mp4")) == [1]


def test_edits_that_an_earlier_release_left_in_the_browser_are_kept(page, out):
    steps = [{"video": "a.mp4", "start": 3, "stop": 4, "boxes": [[1, 2, 30, 40]]}]
    steps += [{"video": "b.mp4", "rejected": True}]
    page.evaluate("steps => localStorage.setItem(`cotube-review:${run.id}`, JSON.stringify(steps))", steps)
    page.reload()
    hints = save(page)
    assert (hints.boxes_by_frame("a.mp4")[3].tolist(), hints.rejected) == ([[1, 2, 30, 40]], {"b.mp4"})


def test_a_stretch_ends_with_the_next_edit(page, out):
    open_video(page, "a.mp4")
    press(page, "m", "ArrowRight")
    wait_for_frame(page, 1)
    drag(page, 20, 30, 100, 70)
    press(page, "End", "e")
    hints = save(page)
    assert (list(hints.boxes_by_frame("a.mp4")), hints.empty) == ([1, 29], {"a.mp4": {29}})


def test_after_the_save_dialog_enter_opens_a_video(page, out):
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    press(page, "x")
    page.click("#save")
    page.click("#saved >> text=Close")
    press(page, "ArrowDown", "Enter")
    wait_for_frame(page, 0)
    assert (page.text_content("h1"), len(downloads)) == ("b.mp4", 1)


def test_a_box_lifts_a_stored_rejection(page, out):
    write_boxes(out / "hints.csv", "b.mp4,,,,,")
    page.goto(cotube.build_review(out).as_uri())
    open_video(page, "b.mp4")
    drag(page, 20, 30, 100, 70)
    assert "Rejected" not in page.text_content("#heading")
    assert add_hints(out, save(page)).rejected == set()


@pytest.mark.skipif(os.name == "nt", reason="Windows does not allow these names")
def test_names_stay_text_on_the_page_in_the_file_and_in_the_command(page, tmp_path):
    names = ["<b>&\"'/<img src=x onerror=alert(1)>.mp4", "'=1+1.mp4", "=a,b\n鹿 #%41.mp4", "__proto__/c.mp4"]
    folder = tmp_path / "<b>&\"' $HOME"
    failed = video("<b>.mp4", 0, status="failed", error="</script><b>bad")
    out = make_run(folder, [*(video(name, 3) for name in names), failed])
    page.goto(cotube.build_review(out).as_uri())
    assert sorted(listed(page)) == sorted(names)
    assert page.text_content("#problems dd") == "</script><b>bad"
    press(page, "Enter", *["x", "ArrowDown"] * len(names))
    wait_for_frame(page, 0)
    assert page.locator("main b:not(.meter b), img").count() == 0

    assert save(page).rejected == set(names)
    *words, file = shlex.split(page.text_content("#command"))
    assert words == ["cotube", "update", str(out), "--hints"]
    assert shlex.split(page.text_content("#review-command")) == ["cotube", "review", str(out)]
    assert file.endswith(page.text_content("#saved-name"))
