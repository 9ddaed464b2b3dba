import numpy as np
import pytest

from cotube.config import ChoiceConfig
from cotube.method.discovery.candidates import Candidates, find_candidates
from cotube.method.discovery.choice import Witnesses, choose

OTTER, BOAT, BUS, ROCK, BENCH, RIDER = np.eye(6, dtype=np.float32)


def thing(kind, mass=0.02, prominence=0.5):
    return kind, mass, prominence


def shot(*candidates, bonded=False):
    columns = (np.array(column, np.float32) for column in zip(*candidates, strict=True))
    return Candidates(*columns, np.full((len(candidates), len(candidates)), bonded))


def best(*shots, labelled=True, cameras=None, scenes=None):
    witnesses = Witnesses(*(np.array(own or range(len(shots))) for own in (cameras, scenes)))
    return [choice.best for choice in choose(shots, witnesses, ChoiceConfig(), labelled=labelled)]


@pytest.mark.parametrize("labelled", [True, False])
def test_the_shared_thing_beats_a_larger_one(labelled):
    shots = shot(thing(BOAT, 0.2), thing(OTTER)), shot(thing(BUS, 0.2), thing(OTTER))
    assert best(*shots, labelled=labelled) == [1, 1]


def test_two_distractors_that_are_alike_do_not_keep_each_other():
    def mixed(kind, shared, cosine):
        return np.sqrt(1 - cosine) * kind + np.sqrt(cosine) * shared

    odd_otter, bus, boat = mixed(RIDER, OTTER, 0.1), mixed(BUS, ROCK, 0.5), mixed(BOAT, ROCK, 0.5)
    shots = shot(thing(bus, 0.03), thing(odd_otter)), shot(thing(boat), thing(OTTER)), shot(thing(OTTER))
    assert best(*shots) == [1, 1, 0]


def test_one_distractor_in_two_videos_does_not_outvote_a_kind_that_all_show():
    otters = [np.sqrt(0.5) * (OTTER + own) for own in (ROCK, BENCH, RIDER)]
    distractors = BUS, BUS, BOAT
    assert (
        best(
            *(
                shot(thing(distractor), thing(one))
                for distractor, one in zip(distractors, otters, strict=True)
            )
        )
        == [1] * 3
    )


def test_a_faint_thing_is_no_object_where_its_video_shows_a_clearer_one():
    bench, otter = shot(thing(BENCH, prominence=0.3)), shot(thing(OTTER))
    assert best(bench, otter, cameras=[0, 0]) == [None, 0]
    assert best(bench, otter, cameras=[0, 1]) == [0, 0]


def test_chapters_of_one_recording_do_not_vouch_for_their_distractor():
    chapter, other = shot(thing(BUS, 0.2), thing(OTTER)), shot(thing(np.sqrt(0.5) * (OTTER + ROCK)))
    chapter.prominence[1] = 0.33
    assert best(chapter, chapter, chapter, other)[:3] == [0, 0, 0]
    assert best(chapter, chapter, chapter, other, cameras=[0, 0, 0, 1], scenes=[0, 0, 0, 1]) == [1, 1, 1, 0]


def test_a_video_alone_gets_its_main_thing():
    assert best(shot(thing(BOAT, 0.2), thing(OTTER))) == [0]


def test_a_clear_object_is_kept_although_the_other_videos_differ():
    assert best(shot(thing(BOAT)), shot(thing(OTTER)), shot(thing(OTTER))) == [0, 0, 0]


def test_a_shot_where_nothing_stands_out_is_empty_even_if_all_videos_show_it():
    grass = shot(thing(ROCK, 0.2, prominence=0.2))
    assert best(grass, grass, shot(thing(OTTER))) == [None, None, 0]


def test_a_faint_thing_is_accepted_where_others_show_it_clearly():
    assert best(shot(thing(OTTER, prominence=0.2)), shot(thing(OTTER))) == [0, 0]


def test_what_moves_with_the_object_is_part_of_it_and_all_else_is_a_distractor():
    for bonded in (True, False):
        shots = [shot(thing(BUS, 0.1), thing(RIDER), bonded=bonded)]
        (choice,) = choose(shots, Witnesses(*np.zeros((2, 1), int)), ChoiceConfig(), labelled=True)
        assert choice.chosen.tolist() == [True, bonded]
        assert choice.distractors.tolist() == [False, not bonded]


def test_the_order_of_the_videos_does_not_matter():
    rng = np.random.default_rng(0)
    for _ in range(20):
        kinds = [rng.permutation(np.eye(6))[:2] for _ in range(5)]
        shots = [shot(*(thing(kind, rng.uniform(0.01, 0.2)) for kind in pair)) for pair in kinds]
        assert best(*shots) == best(*shots[::-1])[::-1]


def test_salient_patches_group_into_candidates_by_appearance():
    descriptors, cue = np.tile(ROCK, (2, 10, 10, 1)), np.zeros((2, 10, 10), np.float32)
    descriptors[:, 1:5, 1:5], cue[:, 1:5, 1:5] = OTTER, 2
    descriptors[:, 7:9, 7:9], cue[:, 7:9, 7:9] = BOAT, 2
    candidates, members = find_candidates(descriptors, {"visual": cue, "distinctness": cue})
    np.testing.assert_allclose(candidates.descriptors, [OTTER, BOAT])
    np.testing.assert_allclose(candidates.mass, [0.16, 0.04])
    assert (members[0, 2, 2], members[0, 8, 8], members[0, 0, 9]) == (0, 1, -1)


def test_a_flat_shot_has_no_candidates():
    flat = np.zeros((1, 4, 4), np.float32)
    candidates, members = find_candidates(np.tile(ROCK, (1, 4, 4, 1)), {"visual": flat, "distinctness": flat})
    assert (members == -1).all()
    assert best(candidates) == [None]
