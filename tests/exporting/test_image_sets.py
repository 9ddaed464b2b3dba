import math
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
import yaml
from exporting.small_runs import HEIGHT, WIDTH, boxes_of, draw, moving, tube
from numpy.testing import assert_allclose

import cotube
from cotube.errors import CotubeError
from cotube.exporting import Reason, export
from cotube.formats.file_names import identify
from cotube.formats.run import write_run
from cotube.types import Video


def exported(run, video="a.mp4", **options):
    """The summary, and the numbers of one video's frames with boxes and without."""
    summary = export(run.out, run.dataset, "coco", **{"min_change": 0} | options)
    frames = cotube.load(run.dataset).boxes_by_frame(video)
    assert len(list(run.dataset.rglob("*.jpg"))) == sum(summary.images.values())
    return summary, [n for n in frames if len(frames[n])], [n for n in frames if not len(frames[n])]


def test_unsure_frames_are_left_out_and_are_not_background(run):
    run.add("a.mp4", moving(range(4)), scores={1: 0.49, 2: 0.5})
    summary, boxed, empty = exported(run, absence_margin=0, background=math.inf)
    assert (boxed, empty) == ([0, 2, 3], [])
    assert "1 frame: the box is unsure. To keep: --min-score 0" in str(summary)
    assert exported(run, min_score=0)[1] == [0, 1, 2, 3]


def test_one_unsure_box_drops_a_frame_that_has_two(run):
    boxes = moving(range(3))
    run.add("a.mp4", boxes, images=[np.maximum(draw(box), draw((60, 5, 80, 25))) for box in boxes.values()])
    run.store(tubes=(*run.result.tubes, tube("a.mp4", {1: (60, 5, 80, 25), 2: (60, 5, 80, 25)}, {1: 0.1}, 1)))
    summary, boxed, _ = exported(run)
    assert (boxed, summary.boxes) == ([0, 2], 3)


def test_hints_are_applied_unasked_and_are_sure(run):
    run.add("a.mp4", moving(range(4)), scores={1: 0.1}).add("b.mp4", moving(range(2)))
    run.hint("a.mp4,1,30,5,50,25", "a.mp4,2,,,,", "b.mp4,,,,,")
    summary, boxed, empty = exported(run)
    assert (boxed, empty, summary.videos, summary.left_out) == ([0, 1, 3], [2], 1, {Reason.REJECTED: 1})
    assert_allclose(boxes_of(cotube.load(run.dataset))["a.mp4", 1], [[30, 5, 50, 25]])
    assert exported(run, "b.mp4", keep_rejected=True)[1] == [0, 1]


def test_failed_and_rejected_videos_give_no_background(run):
    run.add("a.mp4", moving(range(2))).add("b.mp4", {}, length=3, status="rejected")
    run.store(videos=(*run.result.videos, Video(name="gone.mp4", status="failed", error="It is empty.")))
    summary, *_ = exported(run, background=math.inf)
    assert (summary.background, summary.left_out) == (0, {Reason.FAILED: 1, Reason.REJECTED_IN_RUN: 1})


def test_frames_with_an_unlabelled_instance_or_exported_class_are_left_out(run):
    rivals = {"dog": ((3, 4), (6, 7)), "kettle": ((4, 5),)}
    run.add("cat/a.mp4", moving(range(6)), length=8, second_instance=((1, 3),), other_objects=rivals)
    run.add("dog/a.mp4", moving(range(2)))
    options = {"absence_margin": 0, "background": math.inf}
    summary, boxed, empty = exported(run, "cat/a.mp4", **options)
    assert (boxed, empty) == ([0, 4, 5], [7])
    assert summary.left_out == {Reason.SECOND_INSTANCE: 2, Reason.OTHER_CLASS: 2}
    assert exported(run, "cat/a.mp4", keep_unlabelled=True, **options)[1:] == ([0, 1, 2, 3, 4, 5], [6, 7])


def test_a_second_instance_is_labelled_by_a_hint_of_two_boxes(run):
    run.add("a.mp4", moving(range(3)), second_instance=((1, 3),))
    run.hint("a.mp4,1,1,1,9,9", "a.mp4,2,1,1,9,9", "a.mp4,2,30,1,39,9")
    assert exported(run)[1] == [0, 2]


def test_background_is_well_away_from_the_boxes_of_its_own_shot(run):
    run.add("a.mp4", moving([12, 24]), length=28, shots=((0, 25), (25, 28)))
    summary, _, empty = exported(run, background=math.inf)
    assert empty == [0, 1, 25, 26, 27]
    assert summary.left_out == {Reason.NEAR_A_BOX: 21}


def test_background_is_a_share_that_the_videos_take_turns_to_fill(run):
    run.add("a.mp4", moving(range(20))).add("b.mp4", {}, length=20).add("c.mp4", {}, length=4)
    summary, _, empty = exported(run, "b.mp4", keep_empty=True)
    assert (summary.background, len(empty), summary.left_out) == (2, 1, {Reason.SPARE_BACKGROUND: 22})
    assert exported(run, background=0)[0].background == 0


@pytest.mark.parametrize("complete", [(), ((0, 0.3),)], ids=["no estimate", "doubtful"])
def test_without_evidence_of_absence_only_hints_give_background(run, complete):
    run.add("a.mp4", moving(range(2))).add("b.mp4", {}, length=5, complete=complete)
    run.hint("b.mp4,3,,,,")
    summary, _, empty = exported(run, "b.mp4", background=math.inf)
    assert (empty, summary.left_out) == ([3], {Reason.NOTHING_FOUND: 4})
    assert exported(run, "b.mp4", background=math.inf, keep_empty=True)[2] == [0, 1, 2, 3, 4]


def test_a_hinted_box_in_a_missed_shot_does_not_make_the_rest_of_it_background(run):
    run.add("a.mp4", moving(range(2)), length=7, shots=((0, 2), (2, 5), (5, 7)))
    run.hint("a.mp4,3,1,1,9,9")
    assert exported(run, background=math.inf, absence_margin=0)[1:] == ([0, 1, 3], [5, 6])


def test_a_partly_read_video_gives_boxes_but_no_background(run):
    run.add("a.mp4", moving(range(2)), length=4, status="partial", error="A job failed.")
    summary, boxed, empty = exported(run, background=math.inf, absence_margin=0)
    assert (boxed, empty, summary.left_out) == ([0, 1], [], {Reason.PARTLY_READ: 2})


def test_every_frame_is_exported_or_accounted_for(run):
    still = dict.fromkeys(range(30), (4, 10, 20, 40))
    images = [draw(still[0])] * 30 + [np.full((HEIGHT, WIDTH, 3), 25 * n, np.uint8) for n in range(10)]
    run.add("a.mp4", still, length=40, images=images, scores={3: 0.2})
    summary, boxed, empty = exported(run, min_change=0.05, absence_margin=0.2)
    assert (len(boxed), len(empty)) == (1, 1)
    assert sum(summary.left_out.values()) == 38


def test_noise_and_a_jittering_box_do_not_make_a_frame_new_but_a_hint_does(run):
    noise = np.random.default_rng(0).integers(0, 12, (8, HEIGHT, WIDTH, 1), dtype=np.uint8)
    boxes = {n: (20 + n % 2 * 2, 10, 50, 40 + n % 3) for n in range(8)}
    run.add("a.mp4", boxes, images=[draw(boxes[0]) + it for it in noise])
    assert exported(run, min_change=0.05)[1] == [0]
    run.hint("a.mp4,5,20,10,50,40")
    assert exported(run, min_change=0.05)[1] == [0, 5]
    assert len(exported(run, min_change=0)[1]) == 8


def test_a_small_object_that_moves_in_a_still_scene_is_new_until_it_comes_back(run):
    run.add("a.mp4", {n: (x, 30, x + 6, 36) for n, x in enumerate([10, 10, 12, 20, 20, 10])})
    assert exported(run, min_change=0.05)[1] == [0, 2, 3]


def test_stills_are_one_frame_videos_and_a_burst_counts_once(run):
    boxes = {"a/1.png": (4, 10, 20, 40), "a/2.png": (4, 10, 20, 40), "a/3.png": (50, 10, 70, 40)}
    (run.clips / "a").mkdir(parents=True)
    for name, box in boxes.items():
        PIL.Image.fromarray(draw(box)).save(run.clips / name)
    run.store(
        stills=True,
        videos=tuple(Video(name=it, label="a", width=WIDTH, height=HEIGHT, frame_count=1) for it in boxes),
        tubes=tuple(tube(name, {0: box}, label="a") for name, box in boxes.items()),
    )
    assert export(run.out, run.dataset, "coco").images == {"train": 1, "val": 1}
    assert boxes_of(cotube.load(run.dataset)).keys() == {("a/1.png", 0), ("a/3.png", 0)}


def test_boxes_are_cut_to_the_picture(run):
    run.add("a.mp4", {0: (-10, 20, 30, 90), 1: (200, 0, 220, 10)})
    summary, boxed, empty = exported(run)
    assert (boxed, empty, summary.left_out) == ([0], [], {Reason.OUTSIDE: 1})
    assert_allclose(cotube.load(run.dataset).tubes[0].boxes, [[0, 20, 30, HEIGHT]])


def test_each_label_with_two_usable_videos_has_both_parts_and_no_video_has(run):
    for name in ("cat/a.mp4", "cat/b.mp4", "dog/a.mp4", "a.mp4"):
        run.add(name, moving(range(3)))
    run.add("cat/c.mp4", moving([0]), scores={0: 0.1}).add("dog/b.mp4", moving([0]), scores={0: 0.1})
    summary = export(run.out, run.dataset)
    train, val = (
        {identify(it.name)[0] for it in part.iterdir()} for part in sorted(run.dataset.glob("images/*"))
    )
    assert val in ({"cat/a.mp4"}, {"cat/b.mp4"})
    assert len(train) == 3
    assert not train & val
    assert summary.classes == ("cat", "dog", "object")
    assert "Too few videos to validate on for dog, object" in str(summary)


def test_yolo_never_names_an_empty_folder_to_validate_on(run):
    run.add("1e3/a.mp4", moving(range(2)))
    assert "too good a score" in str(export(run.out, run.dataset))
    text = (run.dataset / "data.yaml").read_text()
    assert yaml.safe_load(text) == {"train": "images/train", "val": "images/train", "nc": 1, "names": ["1e3"]}
    assert '"1e3"' in text


def test_an_export_with_nothing_fit_fails_with_the_reasons_and_keeps_the_last(run):
    export(run.add("a.mp4", moving([0])).out, run.dataset)
    with pytest.raises(CotubeError, match="--min-score 0"):
        export(run.out, run.dataset, min_score=1)
    with pytest.raises(CotubeError, match="no box"):
        export(replace(run.result, tubes=()), run.dataset)
    assert len(list(run.dataset.rglob("*.jpg"))) == 1


def test_boxes_and_background_both_need_a_likely_complete_frame(run):
    run.add("a.mp4", moving(range(4)), length=7, complete=((0, 0.95), (2, 0.2), (5, 0.95)))
    run.hint("a.mp4,3,16,10,32,40")
    options = {"absence_margin": 0, "background": math.inf}
    summary, boxed, empty = exported(run, **options)
    assert (boxed, empty) == ([0, 1, 3], [5, 6])
    assert summary.left_out == {Reason.INCOMPLETE: 1, Reason.NOTHING_FOUND: 1}
    assert exported(run, keep_unlabelled=True, **options)[1:] == ([0, 1, 2, 3], [5, 6])


def test_a_video_of_another_kind_gives_only_its_hinted_frames(run):
    run.add("a.mp4", moving(range(3)), other_kind=True).hint("a.mp4,1,8,10,24,40")
    summary, boxed, _ = exported(run)
    assert (boxed, summary.left_out) == ([1], {Reason.OTHER_KIND: 2})
    assert export(run.out, run.dataset, "crops").left_out == {Reason.OTHER_KIND: 2}
    assert exported(run, min_score=0)[1] == [0, 1, 2]


def test_frames_that_were_not_searched_are_never_background(run):
    run.add("a.mp4", moving([2, 3]), length=7, analysed=(2, 5))
    summary, boxed, empty = exported(run, keep_empty=True, absence_margin=0, background=math.inf)
    assert (boxed, empty, summary.left_out) == ([2, 3], [4], {Reason.UNSEARCHED: 4})


@pytest.mark.parametrize("format", ["coco", "mot"])
def test_an_instance_outside_the_region_is_hidden(run, format):
    image = np.maximum(draw((30, 10, 60, 40)), draw((70, 10, 90, 40)))
    run.add("a.mp4", {0: (30, 10, 60, 40)}, images=[image], region=(0, 0, 48, 64))
    export(run.out, run.dataset, format)
    with PIL.Image.open(next(run.dataset.rglob("*.jpg"))) as written:
        pixels = np.asarray(written, int)
    assert_allclose(pixels[:, 48:], 114, atol=3)
    assert pixels[20, 40, 0] > 200
    assert_allclose(cotube.load(run.dataset).tubes[0].boxes, [[30, 10, 48, 40]])


@pytest.mark.parametrize("format", ["yolo", "crops"])
def test_a_black_frame_is_not_exported_with_a_box(run, format):
    boxes = moving(range(2))
    run.add("a.mp4", boxes, images=[draw(boxes[0]) // 20, draw(boxes[1])])
    assert export(run.out, run.dataset, format).left_out == {Reason.BLANK: 1}


def test_no_recording_floods_its_class_and_it_keeps_its_best_frames_from_end_to_end(run):
    run.add("cat/a.mp4", moving(range(50)), scores=dict.fromkeys(range(0, 50, 2), 0.7))
    run.add("cat/b.mp4", moving(range(3))).add("dog/a.mp4", moving(range(30)))
    summary, boxed, _ = exported(run, "cat/a.mp4")
    assert (boxed, summary.left_out) == (list(range(1, 50, 2)), {Reason.FLOOD: 25})
    assert summary.boxes_by_class == {"cat": 28, "dog": 30}
    assert len(exported(run, "cat/a.mp4", balance=math.inf)[1]) == 50


def test_spellings_of_one_label_are_one_class_and_a_class_with_no_image_is_named(run):
    for name, label in {"a": "Käfer", "b": "ka\u0308fer", "c": "Käfer"}.items():
        run.add(f"{name}.mp4", moving([0]), label=label)
    run.add("fox/a.mp4", {}, length=1, complete=()).add("owl/a.mp4", moving([0]), scores={0: 0.1})
    summary = export(run.out, run.dataset)
    assert summary.boxes_by_class == {"Käfer": 3}
    assert "No image at all for fox, owl" in str(summary)


@pytest.mark.parametrize(("score", "kept"), [(0.9, [0, 1, 2]), (0.6, [0, 2])])
def test_several_middling_boxes_are_unlikely_to_be_all_right(run, score, kept):
    run.add("a.mp4", moving(range(3)), scores={1: score})
    result = cotube.load(run.out)
    (tube,) = result.tubes
    write_run(replace(result, tubes=(tube, replace(tube, track=1))), run.out)
    assert exported(run)[1] == kept
