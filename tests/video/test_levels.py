"""Grey of more than 8 bits has one range for the whole video."""

import json
from dataclasses import astuple, replace

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from video.footage import encode, save_frames, save_stack, source_at

from cotube.video import Chunk, read, read_numbered, split
from cotube.video.excerpts import excerpt, find_anchors
from cotube.video.levels import measure

COUNT = 40
RAMP = np.tile(np.repeat(np.arange(16), 4), (32, 1))
EXPECTED = [RAMP * 9 + round(120 * number / (COUNT - 1)) for number in range(COUNT)]
"""A scene that brightens, from 0 in its first frame to 255 in its last."""


def as_video(path, frames, **options):
    deep = [av.VideoFrame.from_ndarray(pixels, "gray16le") for pixels in frames]
    return encode(path, deep, "ffv1", options, layout="gray16le")


WRITERS = {
    "folder": lambda path, frames: save_frames(path, frames),
    "floats": lambda path, frames: save_frames(path, np.float32(frames) / 100 - 300, ".tif"),
    "pages.tif": save_stack,
    "animation.png": save_stack,
    "keyframes.mkv": lambda path, frames: as_video(path, frames, g="1"),
    "few-keyframes.mkv": lambda path, frames: as_video(path, frames, g="10"),
}


@pytest.mark.parametrize(("black", "step"), [(29000, 4), (0, 16), (0, 257)])
@pytest.mark.parametrize("name", WRITERS)
def test_every_way_of_reading_gives_the_same_range(tmp_path, name, black, step):
    source = source_at(WRITERS[name](tmp_path / name, [np.uint16(black + step * one) for one in EXPECTED]))
    assert_array_equal([frame.rgb()[..., 1] for frame in read(source)], EXPECTED)
    chunks = split(source, 10)
    anchors = list(find_anchors(source, chunks))
    stored = [replace(Chunk(*json.loads(json.dumps(astuple(chunk)))), start=chunk.start) for chunk in chunks]
    parts = [frame.grey() for chunk in stored for frame in read(excerpt(source, chunk, anchors), chunk)]
    assert_array_equal(parts, EXPECTED)
    assert_array_equal(next(read_numbered(source, [17]))[1].grey(), EXPECTED[17])


def test_a_photo_has_its_own_range(tmp_path):
    save_frames(tmp_path, [np.uint16(29000 + RAMP)])
    assert_array_equal(next(read(source_at(tmp_path / "0.png"))).grey(), RAMP * 17)


def test_stuck_pixels_missing_values_and_blank_frames_do_not_widen_the_range():
    frame = np.float32(29000 + 10 * RAMP)
    frame[5, 5], frame[9, 40], frame[20, 20], frame[22, 22] = 65535, 0, np.nan, np.inf
    levels = measure([frame, np.zeros_like(frame), np.full_like(frame, np.nan)])
    assert levels == (29000, 29150)
    assert levels.apply(frame)[[5, 9, 20, 22], [5, 40, 20, 22]].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize(("slope", "spot", "white"), [(10, 300, 300), (10, 30000, 600), (0, 30000, 30000)])
def test_a_small_bright_object_widens_the_range_but_does_not_flatten_the_rest(slope, spot, white):
    frame = np.uint16(slope * RAMP)
    frame[10:14, 10:14] = spot
    assert_allclose(measure([frame]), (0, white))
