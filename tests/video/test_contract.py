"""What holds for every source, whichever reader serves it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from video.footage import (
    BLUE,
    OPEN_GOP,
    RED,
    SIZE,
    X264,
    X265,
    encode,
    number_on,
    picture,
    pictures,
    save_frames,
    save_stack,
    source_at,
)

from cotube.errors import VideoError
from cotube.jobs import rereading
from cotube.jobs.rereading import Reader, Reel
from cotube.video import Chunk, decoder, read, read_numbered, split

COUNT = 50
MPEG = {"g": "9", "bf": "2", "sc_threshold": "1000000000", "qmax": "3"}
VIDEOS = {
    "h264.mp4": ("libx264", X264, {}),
    "open-gop.mp4": ("libx264", OPEN_GOP, {}),
    "fragments.mp4": ("libx264", X264, {"movflags": "frag_keyframe+empty_moov"}),
    "open-gop.mkv": ("libx264", OPEN_GOP, {}),
    "streamed.mkv": ("libx264", X264, {"live": "1"}),
    "open-gop.ts": ("libx264", OPEN_GOP, {}),
    "camcorder.m2ts": ("libx264", X264, {}),
    "open-gop.avi": ("libx264", OPEN_GOP, {}),
    "h264.flv": ("libx264", X264, {}),
    "raw.h264": ("libx264", OPEN_GOP, {}),
    "hevc.mov": ("libx265", X265, {"layout": "yuv420p10le"}),
    "hevc.ts": ("libx265", X265, {}),
    "raw.hevc": ("libx265", X265, {}),
    "vp9.webm": ("libvpx-vp9", {"g": "8", "cpu-used": "8"}, {}),
    "mpeg4.avi": ("mpeg4", MPEG, {}),
    "mpeg2.mpg": ("mpeg2video", MPEG, {}),
    "raw.m2v": ("mpeg2video", MPEG, {}),
    "wmv2.wmv": ("wmv2", {"g": "8", "qmax": "3"}, {}),
    "mjpeg.avi": ("mjpeg", {"qmax": "3"}, {"layout": "yuvj422p"}),
    "prores.mov": ("prores", {}, {"layout": "yuv422p10le"}),
    "png.mov": ("png", {}, {"layout": "rgb24"}),
    "packed.avi": ("rawvideo", {}, {"layout": "uyvy422"}),
}
FOLDERS = (".png", ".JPG", ".bmp", ".tiff", ".webp", ".ppm")
UNTIMED = ("raw.h264", "raw.hevc", "raw.m2v", "pages.tif")


@pytest.fixture(scope="module", params=[*VIDEOS, *FOLDERS, "pages.tif"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    if request.param in FOLDERS:
        return source_at(save_frames(folder, pictures(COUNT), request.param))
    if request.param == "pages.tif":
        return source_at(save_stack(folder / request.param, pictures(COUNT)))
    codec, options, more = VIDEOS[request.param]
    return source_at(encode(folder / request.param, pictures(COUNT), codec, options, **more))


@pytest.mark.parametrize("threads", [1, 3])
def test_frames_come_in_order_and_outlive_the_reader(source, threads):
    frames = list(read(source, threads=threads))
    assert [number_on(frame) for frame in frames] == list(range(COUNT))
    assert {(frame.size, frame.pixel_aspect, frame.lost) for frame in frames} == {(SIZE, 1, False)}


def reel_of(source, chunk):
    return Reel(source, chunk, np.array([frame.packet for frame in read(source, chunk)]), False)


@pytest.mark.parametrize("threads", [1, 3])
def test_rereading_some_frames_gives_the_same_pixels(source, threads, monkeypatch):
    monkeypatch.setattr(rereading, "spare_threads", lambda: threads)
    random = np.random.default_rng(threads)
    for chunk in split(source, 16):
        frames = list(read(source, chunk))
        numbers = np.flatnonzero(random.random(len(frames)) < 0.4).tolist()
        with Reader(reel_of(source, chunk)) as reader:
            for number in numbers:
                assert_array_equal(reader.frame(number).rgb(), frames[number].rgb())


def test_rereading_a_video_that_has_become_shorter_is_an_error(tmp_path):
    reel = reel_of(source_at(encode(tmp_path / "clip.mp4", pictures(16))), Chunk(16))
    encode(tmp_path / "clip.mp4", pictures(8))
    with Reader(reel) as reader, pytest.raises(VideoError, match="changed while"):
        reader.frame(12)


def test_times_follow_the_frame_rate_or_are_absent(source):
    times = [frame.time for frame in read(source)]
    if source.images or source.name in UNTIMED:
        assert times == [None] * COUNT
    else:
        assert_allclose(np.diff(times), 0.04, atol=0.002)


@pytest.mark.parametrize("length", [1, 8, 17])
def test_chunks_add_up_to_the_whole(source, length):
    chunks = pickle.loads(pickle.dumps(split(source, length)))
    assert len(chunks) >= 3
    assert [chunk.first for chunk in chunks] == [True] + [False] * (len(chunks) - 1)
    assert sum(chunk.estimate for chunk in chunks) == COUNT
    assert min(chunk.estimate for chunk in chunks) >= length / 2
    assert repr(chunks) == repr(split(source, length))
    parts = [frame for chunk in chunks for frame in read(source, chunk)]
    for part, whole in zip(parts, read(source), strict=True):
        assert (part.time, part.size) == (whole.time, whole.size)
        assert_array_equal(part.rgb(), whole.rgb())


def test_a_late_chunk_is_reached_by_seeking(source, monkeypatch):
    chunk = split(source, 17)[-1]
    if source.name == "mpeg2.mpg":
        pytest.skip("such tiny frames share packs, and have no positions of their own")
    monkeypatch.delattr(decoder, "islice")  # The slow way: counting packets from the beginning.
    assert [number_on(frame) for frame in read(source, chunk)][-1] == COUNT - 1


def test_up_to_one_and_a_half_lengths_is_one_chunk(source):
    assert len(split(source, 34)) == 1
    assert len(split(source, 33)) == 2


def test_numbered_frames_ascend_and_leave_out_those_that_do_not_exist(source):
    found = [(number, number_on(frame)) for number, frame in read_numbered(source, [31, 0, 49, 31, 50, -1])]
    assert found == [(0, 0), (31, 31), (49, 49)]


def test_colours_survive_at_any_size(source):
    ((_, frame),) = read_numbered(source, [5])
    assert frame.rgb().dtype == np.uint8
    assert np.abs(frame.rgb().astype(int) - picture(5)).mean() < 6
    assert_allclose(frame.rgb((7, 5))[-1, [1, -2]], [RED, BLUE], atol=6)
    assert_allclose(frame.grey((24, 8))[0, [1, 4]], [220, 40], atol=5)


def test_a_region_is_cut_out_and_scaled(source):
    frame = next(read(source))
    assert_allclose(frame.rgb((33, 21), (56.5, 40, 96, 64)), np.full((21, 33, 3), BLUE), atol=10)
    assert frame.rgb(region=(8, 40, 40, 60)).shape == (20, 32, 3)
