import shutil

import numpy as np
import pytest
from review.driving import boxes_on_screen, number_on_screen, open_video, press, wait_for_frame
from review.numbered import box, make_run, tube, video, write_boxes, write_clip

import cotube


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A page that has been zipped and moved, and whose run and footage are gone."""
    folder = tmp_path_factory.mktemp("run")
    write_clip(folder / "clips/uneven.mkv", 60, gaps=(7, 300, 20, 33))
    write_clip(folder / "clips/wide.mkv", 60, codec="mpeg4", pixel_aspect=2)
    cut = video("cut.mp4", 30, shots=((0, 12), (12, 30)), second_instance=((12, 15),))
    videos = [video("uneven.mkv", 60), video("wide.mkv", 60), video("frames", 60, fps=None)]
    scores = [0.2 if frame == 17 else 0.8 for frame in range(20)]
    out = make_run(folder, [*videos, cut], [*map(tube, videos), tube(cut, scores, range(20))])
    write_boxes(out / "hints.csv", "cut.mp4,1,10,20,30,40", "cut.mp4,2,,,,")
    archive = shutil.make_archive(folder / "sent", "zip", cotube.build_review(out).parent)
    moved = tmp_path_factory.mktemp("received") / "a #1 ö 100%"
    shutil.unpack_archive(archive, moved)
    shutil.rmtree(folder)
    return (moved / "index.html").as_uri()


@pytest.mark.parametrize("name", ["uneven.mkv", "wide.mkv", "frames"])
def test_each_box_is_on_its_own_frame(page, address, name):
    page.goto(address)
    open_video(page, name)
    steps = [((), 0), (("Shift+ArrowRight", "ArrowRight"), 11), (("ArrowRight",), 12), (("End",), 59)]
    for keys, frame in [*steps, (("Shift+ArrowLeft", "ArrowLeft", "ArrowLeft"), 47)]:
        press(page, *keys)
        wait_for_frame(page, frame)
        assert (number_on_screen(page), boxes_on_screen(page)) == (frame, [box(frame)])


def test_boxes_stay_on_their_frames_during_playback(launch, address):
    # Without the flag, a page on disk may not read its own canvas.
    with launch("--allow-file-access-from-files") as browser:
        page = browser.new_page(viewport={"width": 800, "height": 500})
        page.goto(address)
        open_video(page, "uneven.mkv")
        press(page, "Space")
        seen = page.evaluate("""() => new Promise((resolve) => {
            const [seen, picture] = [[], document.getElementById("picture").getContext("2d")];
            new MutationObserver(() => {
                const row = picture.getImageData(0, 8, 160, 1).data;
                let shown = 0;
                for (let bit = 0; bit < 8; bit++) shown |= (row[4 * (20 * bit + 10)] > 128) << bit;
                const left = parseFloat(document.querySelector("#stage .box").style.left);
                if (seen.push([shown, Math.round(1.6 * left)]) === 30) resolve(seen);
            }).observe(document.getElementById("boxes"), { childList: true });
        })""")
    assert len({shown for shown, _ in seen}) > 5
    assert [shown for shown, _ in seen] == [boxed for _, boxed in seen]


def test_wide_pixels_are_shown_in_their_displayed_shape(page, address):
    page.goto(address)
    open_video(page, "wide.mkv")
    stage = page.locator("#stage").bounding_box()
    assert stage["width"] / stage["height"] == pytest.approx(320 / 96, rel=0.01)


def test_keys_lead_to_hints_cuts_weak_spots_and_absence(page, address):
    page.goto(address)
    open_video(page, "cut.mp4")
    for key, frame, state, boxes in [
        ("ArrowRight", 1, ["Stored hint"], [[10, 20, 30, 40]]),
        ("ArrowRight", 2, ["Stored hint: empty"], []),
        ("]", 12, ["Score 0.80", "Second instance"], [box(12)]),
        ("w", 17, ["Score 0.20"], [box(17)]),
        ("End", 29, ["Absent"], []),
    ]:
        press(page, key)
        wait_for_frame(page, frame)
        assert (page.locator("#state .badge").all_text_contents(), boxes_on_screen(page)) == (state, boxes)
    assert "Shot 2 of 2" in page.text_content("#position")


def test_weak_spots_go_on_after_a_step_and_pass_over_what_was_corrected(page, tmp_path):
    clip, scores = video("a.mp4", 200), np.full(200, 0.99)
    scores[28:33], scores[98:103], scores[168:173] = 0.1, 0.3, 0.5
    page.goto(cotube.build_review(make_run(tmp_path, [clip], [tube(clip, scores)])).as_uri())
    open_video(page, "a.mp4")
    press(page, "w")
    wait_for_frame(page, 30)
    press(page, "a")
    page.wait_for_url("**frame=30")
    page.reload()
    press(page, "w")
    wait_for_frame(page, 100)
    press(page, "ArrowRight", "w")
    wait_for_frame(page, 170)


def test_frames_that_were_not_analysed_are_unknown_and_not_absent(page, tmp_path):
    clip = video("a.mp4", 20, analysed=(10, 20))
    page.goto(cotube.build_review(make_run(tmp_path, [clip], [tube(clip, frames=range(10, 20))])).as_uri())
    open_video(page, "a.mp4")
    assert page.locator("#heading .badge, #state .badge").all_text_contents() == [
        "Analysed in part",
        "Not analysed",
    ]


@pytest.mark.parametrize(
    ("stand_in", "cause"),
    [("() => 0", "does not confirm that it shows frame 0"), ("undefined", "cannot tell")],
)
def test_a_browser_that_confirms_no_frame_gets_a_message(page, address, stand_in, cause):
    page.add_init_script(f"HTMLVideoElement.prototype.requestVideoFrameCallback = {stand_in}")
    page.goto(address)
    page.evaluate("Picture.PATIENCE = 100")
    press(page, "Enter")
    page.wait_for_selector(f"#notice:has-text('{cause}')")
    assert page.is_hidden("#stage")


def test_a_click_on_the_timeline_seeks_and_a_reload_comes_back_to_that_frame(page, address):
    page.goto(address)
    open_video(page, "frames")
    width = page.locator("#timeline").bounding_box()["width"]
    page.click("#timeline", position={"x": width * 33.5 / 60, "y": 20})
    page.wait_for_url("**frame=33")
    page.reload()
    wait_for_frame(page, 33)
    assert number_on_screen(page) == 33


def test_the_keyboard_moves_between_videos_and_back_to_the_overview(page, address):
    page.goto(address)
    press(page, "Enter", "ArrowDown", "j", "k", "Escape", "ArrowDown")
    assert page.text_content(".card.selected .name") == "uneven.mkv"
    assert page.is_hidden("#player")
