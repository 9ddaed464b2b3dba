import numpy as np

from cotube.doubts import doubt
from cotube.types import Result, Tube, Video


def doubts(scores, **facts):
    frames = np.arange(len(scores))
    tube = Tube("a", "", 0, frames, frames / 25, np.zeros((len(frames), 4), np.float32), np.float32(scores))
    return doubt(Result(tubes=(tube,), videos=(Video(name="a", frame_count=len(frames), **facts),)), "a")


def test_the_most_doubtful_frame_has_the_low_score_the_likely_miss_or_the_doubtful_join():
    sure = [0.9] * 100
    assert doubts([0.9] * 60 + [0.2] * 11 + [0.9] * 29).argmax() == 65
    assert doubts(sure, complete=((0, 0.95), (20, 0.1), (31, 0.95))).argmax() == 25
    assert doubts(sure, doubtful_joins=((42, 0),)).argmax() == 42


def test_a_hint_settles_the_frames_near_it():
    own = doubts([0.5] * 10 + [1] + [0.5] * 189)
    assert own[10] == 0 < own[20] < own[100]


def test_frames_that_were_not_searched_have_no_doubt_and_lend_none():
    own = doubts([0.9] * 100, analysed=(40, 60))
    assert not own[:40].any() and not own[60:].any()
    np.testing.assert_allclose(own[40:60], 0.1, atol=1e-6)
