"""A job on one span of a frame folder carries only the files that it needs."""

import pickle
from types import SimpleNamespace

import pytest
from video.footage import number_on, pictures, save_frames, source_at, survivors

from cotube.config import Config
from cotube.runtime.cache import Cache, key
from cotube.stages import survey
from cotube.types import Source
from cotube.video import split
from cotube.video.excerpts import excerpt, find_anchors


@pytest.mark.parametrize("lost", [(), (0,), (3, 4), range(6), range(2, 9), range(1, 12), range(11)])
def test_an_excerpt_gives_the_frames_of_the_whole(tmp_path, lost):
    save_frames(tmp_path, [pixels.repeat(1 + number % 3, 0) for number, pixels in enumerate(pictures(12))])
    for number in lost:
        (tmp_path / f"{number}.png").write_bytes(b"")
    source = source_at(tmp_path)
    spans = split(source, 4)
    anchors = list(find_anchors(source, spans))

    def seen(source, span):
        frames, damaged = survivors(source, [span])
        return [(number_on(frame), frame.size, frame.lost) for frame in frames], damaged

    for span in spans:
        part = excerpt(source, span, anchors)
        assert len(part.images) == 6
        assert seen(part, span) == seen(source, span)


def test_ten_times_the_frames_is_ten_times_as_much_to_send(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SPAN_FRAMES", 20)
    cache = Cache(tmp_path / "out")
    cache.folder.mkdir(parents=True)
    work = SimpleNamespace(cache=cache, key=key, config=Config(), features=SimpleNamespace(version=""))
    folder = save_frames(tmp_path / "a", pictures(1))

    def sent(count):
        source = Source("a", "", folder, tuple(folder / "0.png" for _ in range(count)))
        survey.find_spans(job := survey.SplitJob(cache, key(count), source))
        return sum(len(pickle.dumps(one)) for one in survey._describe_jobs(job, work))

    assert sent(400) < 11 * sent(40)
