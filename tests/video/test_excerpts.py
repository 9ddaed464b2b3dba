"""A job on one chunk of a frame folder carries only the files that it needs."""

import pickle
from types import SimpleNamespace

import pytest
from video.footage import number_on, pictures, save_frames, source_at, survivors

from cotube.config import Config
from cotube.jobs import extract
from cotube.jobs.outlines import Outline
from cotube.jobs.records import fetch
from cotube.runtime.cache import Cache, key
from cotube.types import Scope, Source
from cotube.video import split
from cotube.video.excerpts import excerpt, find_anchors


@pytest.mark.parametrize("lost", [(), (0,), (3, 4), range(6), range(2, 9), range(1, 12), range(11)])
def test_an_excerpt_gives_the_frames_of_the_whole(tmp_path, lost):
    save_frames(tmp_path, [pixels.repeat(1 + number % 3, 0) for number, pixels in enumerate(pictures(12))])
    for number in lost:
        (tmp_path / f"{number}.png").write_bytes(b"")
    source = source_at(tmp_path)
    chunks = split(source, 4)
    anchors = list(find_anchors(source, chunks))

    def seen(source, chunk):
        frames, damaged = survivors(source, [chunk])
        return [(number_on(frame), frame.size, frame.lost) for frame in frames], damaged

    for chunk in chunks:
        part = excerpt(source, chunk, anchors)
        assert len(part.images) == 6
        assert seen(part, chunk) == seen(source, chunk)


def test_ten_times_the_frames_is_ten_times_as_much_to_send(tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "CHUNK_FRAMES", 20)
    cache = Cache(tmp_path / "out")
    cache.folder.mkdir(parents=True)
    features = SimpleNamespace(version="", semantic=False)
    work = SimpleNamespace(cache=cache, key=key, config=Config(), features=features, scope=Scope())
    folder = save_frames(tmp_path / "a", pictures(1))

    def sent(count):
        source = Source("a", "", folder, tuple(folder / "0.png" for _ in range(count)))
        extract.find_chunks(job := extract.SplitJob(cache, key(count), source))
        jobs = extract._extract_jobs(Outline(source), fetch(cache, job.key, extract.Division), True, work)
        return sum(len(pickle.dumps(one)) for one in jobs)

    assert sent(400) < 11 * sent(40)
