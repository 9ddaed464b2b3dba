"""Footage is known again by its content."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from video.footage import SIZE, encode, number_on, pictures, save_frames, source_at

from cotube.errors import VideoError
from cotube.types import Result, Source, Video
from cotube.video import discover, has_signature, read_again, signature, sources_of


def run_on(clips, count):
    common = {"width": SIZE[0], "height": SIZE[1], "frame_count": count}
    videos = [Video(name=one.name, signature=signature(one), **common) for one in discover(clips).sources]
    return Result(clips=clips, videos=tuple(videos))


def test_names_times_and_places_do_not_matter(tmp_path):
    save_frames(tmp_path / "here" / "a", pictures(20))
    encode(tmp_path / "here" / "b.mp4", pictures(3))
    there = shutil.copytree(tmp_path / "here", tmp_path / "there")
    for path in list(there.rglob("*.*")):
        os.utime(path.rename(path.with_name(f"x{path.name}")), (0, 0))
    before, after = ([signature(one) for one in discover(at).sources] for at in (tmp_path / "here", there))
    assert before == after
    assert len(set(before)) == 2


def test_stored_signatures_stay_valid(tmp_path):
    paths = tuple(tmp_path / f"{number}.png" for number in range(11))
    for number, path in enumerate(paths):
        path.write_bytes(bytes(range(251 - number)) * 2000)
    assert signature(Source("a", "", paths[0])) == "0-5c2c2f2de27000809378e73911a8e970"
    assert signature(Source("a", "", tmp_path, paths)) == "11-d6a653441799124bd8cd416d68124cdb"


@pytest.mark.parametrize("seed", range(8))
def test_a_twentieth_of_a_file_cannot_change_unseen(tmp_path, seed):
    random, source = np.random.default_rng(seed), Source("a", "", tmp_path / "a.mp4")
    data = bytearray(random.bytes(int(10 ** random.uniform(2, 6.5))))
    source.path.write_bytes(data)
    stored, length = signature(source), len(data) // 20
    start = int(random.integers(len(data) - length))
    data[start : start + length] = random.bytes(length)
    source.path.write_bytes(data)
    assert not has_signature(source, stored)


def test_a_frame_folder_may_grow_at_its_end_but_not_lose_an_image(tmp_path):
    result = run_on(save_frames(tmp_path, pictures(30), ".bmp"), 30)
    (video,) = result.videos
    save_frames(tmp_path, pictures(34), ".bmp")
    assert has_signature(source_at(tmp_path), video.signature)
    for source in (source_at(tmp_path), sources_of(result)[video.name]):
        assert [number_on(frame) for _, frame in read_again(source, video)] == list(range(30))
    for number in (29, 13, 0):
        (tmp_path / f"{number}.bmp").unlink()
        assert not has_signature(source_at(tmp_path), video.signature)
        save_frames(tmp_path, pictures(34), ".bmp")


def test_a_photo_is_not_the_folder_that_begins_with_it(tmp_path):
    save_frames(tmp_path, pictures(3))
    assert not has_signature(source_at(tmp_path), signature(source_at(tmp_path / "0.png")))


def test_a_replaced_clip_of_the_same_size_and_length_is_named(tmp_path):
    for name in ("a.y4m", "b.y4m"):
        encode(tmp_path / name, pictures(4), "wrapped_avframe", {})
    result = run_on(tmp_path, 4)
    sources, (kept, replaced) = sources_of(result), result.videos
    encode(tmp_path / "b.y4m", pictures(4, 9), "wrapped_avframe", {})
    for attempt in (lambda: sources_of(result), lambda: next(read_again(sources["b.y4m"], replaced))):
        with pytest.raises(VideoError, match=r"^\S+b\.y4m has changed since the run"):
            attempt()
    for harmless in (replace(replaced, signature=""), replace(replaced, status="rejected")):
        assert len(sources_of(replace(result, videos=(kept, harmless)))) == 2
