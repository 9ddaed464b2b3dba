from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cotube.method.detector.detection import APPEARANCE
from cotube.method.tracking.association import associate
from cotube.method.tracking.linking import best_stretches, link
from cotube.method.tracking.observations import Observations, Observed
from cotube.method.tracking.selection import Wanted, select
from cotube.types import Hint

RATE = 25


def at(x, side=20):
    return np.float32([x, 0, x + side, side])


def observed(rows):
    """Detections from rows of a frame, a box and a score. All look the same."""
    frames, boxes, scores = (np.array([row[column] for row in rows]) for column in range(3))
    looks = np.tile(np.eye(len(APPEARANCE), dtype=np.float32)[0], (len(rows), 1))
    bare = Observed.bare(0, np.float32(boxes).reshape(-1, 4), np.float32(scores), 5)
    return replace(bare, appearance=looks, frames=frames.astype(int))


def seen(*paths, frames=range(0, 41, 2), score=0.9):
    """Each path gives a frame's box, or None."""
    rows = [(frame, path(frame), score) for frame in frames for path in paths if path(frame) is not None]
    return Observations(np.array(frames), observed(rows), np.zeros(len(frames)))


def selected(observations, hints, wanted):
    """The detector's scores stand in for the fitted ones."""
    linked = link(observations, hints, "", RATE, wanted.count)
    return select([replace(one, track=replace(one.track, scores=one.strength)) for one in linked], wanted)


def tracks(observations, hints=None, count=None):
    return selected(observations, hints or {}, Wanted(count=count))[0]


def test_two_that_cross_keep_their_own_way():
    crossing = seen(lambda t: at(3 * t), lambda t: at(125 - 3 * t))
    assert sorted(tuple(one.boxes[[0, -1], 0]) for one in tracks(crossing)) == [(0, 120), (125, 5)]


@pytest.mark.parametrize("seed", range(10))
def test_no_detection_is_in_two_tracklets_and_no_tracklet_twice_on_a_frame(seed):
    rng = np.random.default_rng(seed)
    rows = [(frame, at(rng.uniform(0, 80)), rng.random()) for frame in np.sort(rng.integers(0, 12, 40))]
    tracklets = associate(observations := Observations(np.arange(12), observed(rows), np.zeros(12)), RATE)
    assert np.bincount(np.concatenate(tracklets)).max() == 1
    assert all((np.diff(observations.found.frames[rows]) > 0).all() for rows in tracklets)


def test_two_that_share_one_detection_as_they_cross_go_on_as_they_came():
    paths = (lambda t: at(3 * t + 30 - 4 * (t == 35)), lambda t: None if t == 35 else at(200 - 2 * t))
    found = tracks(seen(*paths, frames=range(0, 61, 5)), count=2)
    assert sorted(tuple(one.boxes[[0, -1], 0]) for one in found) == [(30, 210), (200, 80)]


def test_every_frame_between_detections_has_a_box_on_the_line():
    (track,) = tracks(seen(lambda t: at(2 * t)))
    assert_allclose(track.boxes, [at(2 * t) for t in range(41)], atol=0.1)


def test_a_track_outlasts_an_occlusion_without_boxing_it():
    (track,) = tracks(seen(lambda t: None if 10 < t < 30 else at(2 * t)))
    assert track.frames.tolist() == [*range(11), *range(30, 41)]


def test_a_faint_flicker_is_dropped():
    assert not tracks(seen(lambda t: at(0) if t == 10 else None, score=0.55))


def test_a_track_begins_where_its_instance_came_in_faintly():
    rows = [(frame, at(2 * frame), 0.25 if frame == 10 else 0.95) for frame in range(10, 41, 2)]
    (track,) = tracks(Observations(np.arange(0, 41, 2), observed(rows), np.zeros(21)))
    assert track.frames.tolist() == list(range(10, 41))


@pytest.mark.parametrize(("score", "count"), [(0.4, 1), (0.2, 0)])
def test_a_photo_keeps_a_middling_box(score, count):
    assert len(tracks(seen(lambda _: at(0), frames=[0], score=score))) == count


def test_the_frames_beside_a_hint_take_its_extent():
    shorter = np.float32([0, 0, 12, 20])
    (track,) = tracks(seen(lambda _: at(0)), {20: Hint(shorter[None])})
    assert_allclose(track.boxes[[19, 20, 21]], [shorter] * 3, atol=0.3)


@pytest.mark.parametrize(("partial", "count"), [(False, 1), (True, 2)])
def test_only_a_full_hint_denies_the_other_tracks(partial, count):
    found = tracks(seen(lambda _: at(0), lambda _: at(100)), {20: Hint(at(100)[None], partial)})
    assert (len(found), found[0].boxes[0, 0]) == (count, 100)


def test_an_empty_frame_at_the_end_of_a_long_track_spares_its_beginning():
    (track,) = tracks(
        seen(lambda _: at(0), frames=range(0, 201, 5)), {200: Hint(np.empty((0, 4), np.float32))}
    )
    assert track.frames.tolist() == list(range(151))


def test_a_hint_keeps_a_track_that_is_too_faint_alone():
    faint = seen(lambda _: at(0), score=0.4)
    assert not tracks(faint)
    assert len(tracks(faint, {20: Hint(at(0)[None])})[0].frames) == 41


def test_the_main_instance_is_the_larger_and_another_takes_over_when_it_has_gone():
    both = seen(lambda _: at(0), lambda t: at(100, 60) if t <= 20 else None)
    (large, small), unboxed = selected(both, {}, Wanted(all_instances=False))
    assert large.frames.tolist() == unboxed.tolist() == list(range(21))
    assert small.frames.tolist() == list(range(21, 41))


@pytest.mark.parametrize("seed", range(20))
def test_the_best_stretches_beat_every_other_choice(seed):
    gains = np.random.default_rng(seed).normal(0, 1, 7)

    def total(chosen):
        return gains @ chosen - 0.8 * np.sum(np.diff(chosen, prepend=0) == 1)

    assert total(best_stretches(gains, 0.8).astype(int)) == pytest.approx(
        max(map(total, product((0, 1), repeat=7)))
    )


def named(**places):
    return Hint(np.array([at(x) for x in places.values()]), individuals=tuple(places))


def ends(found):
    return {one.individual: tuple(one.boxes[[0, -1], 0].round()) for one in found}


CROSSING = seen(lambda t: at(3 * t), lambda t: at(120 - 3 * t))


def test_two_hints_say_that_a_pair_met_and_turned_back():
    found = tracks(CROSSING, {5: named(a=15, b=105), 35: named(a=15, b=105)})
    assert ends(found) == {"a": (0, 0), "b": (120, 120)}
    assert all(np.abs(np.diff(one.boxes[:, 0])).max() < 10 for one in found)


def test_naming_one_of_the_pair_mends_both():
    hints = {frame: replace(named(a=15), partial=True) for frame in (5, 35)}
    assert ends(tracks(CROSSING, hints)) == {"a": (0, 0), "": (120, 120)}


def test_a_name_joins_pieces_however_far_apart():
    twice = seen(lambda t: at(0) if t < 20 else at(300) if t > 280 else None, frames=range(0, 301, 5))
    assert len(tracks(twice)) == 2
    assert ends(tracks(twice, {10: named(a=0), 290: named(a=300)})) == {"a": (0, 300)}


def test_a_hint_between_two_detections_is_on_its_track():
    (track,) = tracks(seen(lambda t: at(t), frames=range(0, 41, 5)), {12: named(a=12)})
    assert (track.individual, len(track.frames)) == ("a", 41)


@pytest.mark.parametrize("seed", range(15))
def test_a_count_gives_so_many_tracks_on_every_frame_and_each_name_has_one(seed):
    rng = np.random.default_rng(seed)
    walks = rng.normal(0, 3, (3, 101)).cumsum(axis=1) + np.array([[0], [60], [120]])
    shown = np.where(rng.random(walks.shape) > 0.3, walks, None)
    paths = [lambda t, own=own: own[t] and at(own[t]) for own in shown]
    observations = seen(*paths, lambda t: at(400) if t == 50 else None, frames=range(0, 101, 2))
    assert [len(one.frames) for one in tracks(observations, count=3)] == [101] * 3
    hints = {
        frame: named(**dict(zip(rng.permutation([*"abc"]), walks[:, frame], strict=True)))
        for frame in (9, 70)
    }
    found = {one.individual: one for one in link(observations, hints, "", RATE) for one in [one.track]}
    for frame, hint in hints.items():
        for name, box in zip(hint.names, hint.boxes, strict=True):
            assert_allclose(found[name].boxes[found[name].frames == frame], [box], atol=0.01)
    assert all((np.diff(one.frames) > 0).all() for one in found.values())


def test_a_join_that_could_go_either_way_is_recorded():
    meeting = seen(
        lambda t: at(min(0, 2 * t - 20) + max(0, 2 * t - 60)),
        lambda t: at(2 - min(0, 2 * t - 20) - max(0, 2 * t - 60)),
    )
    assert any(one.doubts.any() for one in tracks(meeting))
    assert not any(one.doubts.any() for one in tracks(seen(lambda t: at(t), lambda t: at(200 + t))))


def test_the_flow_bends_the_line_between_two_detections():
    jolted = seen(lambda _: at(0), frames=[0, 4, 8])
    jolted.found.paths[0, :, 0] = [3, 6, 3, 0, 0]
    assert_allclose(tracks(jolted)[0].boxes[:, 0], [0, 3, 6, 3, 0, 0, 0, 0, 0])


def test_a_swap_between_two_detections_moves_no_box_on_the_frames_before():
    apart = seen(lambda _: at(0), lambda _: at(40), frames=range(0, 41, 5))
    found = tracks(apart, {2: named(a=0, b=40), 22: named(a=40, b=0)})
    assert ends(found) == {"a": (0, 40), "b": (40, 0)}
    assert all(len(one.frames) == 41 and np.ptp(one.boxes[:21, 0]) == 0 for one in found)


def test_scenery_that_one_hint_denies_stays_denied_for_the_whole_shot():
    post = seen(lambda _: at(0), frames=range(0, 501, 5))
    post.found.measure("steadiness")[:], post.found.measure("change inside")[:] = 1, 0
    post.found.measure("change inside")[80:] = 0.8  # Something has come to stand before it.
    (track,) = tracks(post, {10: Hint(np.empty((0, 4), np.float32))})
    assert track.frames.tolist() == list(range(450, 501))  # Two seconds after the last that is denied.
