"""Cut, corrupt and oddly stitched files."""

import struct
import zlib

import av
import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose
from video.footage import OPEN_GOP, X264, X265, encode, number_on, pictures, save_frames, source_at, survivors

from cotube.errors import DamagedVideoError, VideoError
from cotube.video import container, decoder, images, read, read_numbered, split
from cotube.video.decoder import Decoder


def numbers(source, chunks=(None,)):
    frames, damaged = survivors(source, chunks)
    return [number_on(frame) for frame in frames], damaged


def extents(path):
    with av.open(path) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]


def noisy(count):
    frames = np.array(pictures(count))
    frames[:, 40:] = np.random.default_rng(0).integers(0, 256, frames[:, 40:].shape)
    return frames


@pytest.mark.parametrize("within", [0, 0.5])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_file_keeps_its_first_frames_and_says_so(tmp_path, name, within):
    path = encode(tmp_path / name, noisy(40), **({"movflags": "faststart"} if name == "a.mp4" else {}))
    position, size = extents(path)[24]
    path.write_bytes(path.read_bytes()[: position + int(within * size)])
    source = source_at(path)
    found, damaged = numbers(source)
    assert found[:24] == list(range(24))
    assert damaged
    assert numbers(source, split(source, 8)) == (found, True)
    assert [number for number, _ in read_numbered(source, [3, 39])] == [3]


@pytest.mark.parametrize("name", ["a.ts", "a.h264", "a.flv"])
def test_a_stream_cut_inside_a_frame_says_so(tmp_path, name):
    path = encode(tmp_path / name, noisy(40))
    position, size = extents(path)[24]
    path.write_bytes(path.read_bytes()[: position + size // 2])
    found, damaged = numbers(source_at(path))
    assert found[:24] == list(range(24))
    assert damaged


@pytest.mark.parametrize("packet", [8, 13, 16, 23])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_reading_goes_on_after_a_hole(tmp_path, name, packet):
    path = encode(tmp_path / name, noisy(48))
    data = bytearray(path.read_bytes())
    position, size = extents(path)[packet]
    data[position : position + size] = bytes(size)
    path.write_bytes(data)
    source = source_at(path)
    found, damaged = numbers(source)
    assert damaged
    assert found[-8:] == list(range(40, 48))
    in_chunks, damaged = numbers(source, split(source, 8))
    assert damaged
    assert len(in_chunks) == len(found)


KINDS = {
    "live.mkv": ("libx264", X264, {"live": "1"}),
    "a.ogv": ("libvpx", {"cpu-used": "8"}, {"page_duration": "1"}),
    "hevc.ts": ("libx265", X265, {}),
    "a.mxf": ("mpeg2video", {}, {}),
    "a.y4m": ("wrapped_avframe", {}, {}),
    "a.gif": ("gif", {}, {"layout": "rgb8"}),
    "a.webm": ("libvpx-vp9", {"cpu-used": "8"}, {}),
    "a.wmv": ("wmv2", {"qmax": "3"}, {}),
    "mjpeg.avi": ("mjpeg", {}, {"layout": "yuvj420p"}),
    "hevc.mkv": ("libx265", X265, {}),
}


@pytest.mark.parametrize("name", KINDS)
def test_a_stopped_copy_says_so_even_if_its_space_was_set_aside(tmp_path, name):
    codec, options, more = KINDS[name]
    path = encode(tmp_path / name, noisy(24), codec, options, **more)
    source, data = source_at(path), path.read_bytes()
    assert numbers(source) == (list(range(24)), False)
    kept = data[: len(data) * 3 // 5 | 1]  # A transport stream that is cut between packets looks whole.
    for content in (kept, kept.ljust(len(data), b"\0"))[: 1 if name == "live.mkv" else 2]:
        path.write_bytes(content)
        for chunks in ([None], split(source, 8)):
            found, damaged = numbers(source, chunks)
            assert (found[:4], damaged) == ([0, 1, 2, 3], True)


@pytest.mark.parametrize("stated", [1100, 5000])
def test_an_overstated_duration_is_not_damage(tmp_path, stated):
    path = encode(tmp_path / "a.mkv", noisy(25))
    before, _, after = path.read_bytes().partition(struct.pack(">d", 1000))
    assert after
    path.write_bytes(before + struct.pack(">d", stated) + after)
    assert numbers(source_at(path)) == (list(range(25)), False)


def test_hevc_frames_that_lost_their_reference_are_reported(tmp_path):
    path = encode(tmp_path / "a.hevc", noisy(24), "libx265", X265)
    data, starts = path.read_bytes(), [position for position, _ in extents(path)]
    path.write_bytes(data[: starts[9]] + data[starts[10] :])
    source = source_at(path)
    found, damaged = numbers(source)
    assert (len(found) < 23, found[-1], damaged) == (True, 23, True)
    assert numbers(source, split(source, 8)) == (found, True)
    path.write_bytes(data[: data.index(b"\0\0\1\x28")] + data[starts[3] :])
    assert numbers(source) == (list(range(8, 24)), False)  # It only begins between keyframes.


def test_a_jpeg_that_runs_into_zeros_is_lost_but_a_padded_one_is_not(tmp_path):
    data = (save_frames(tmp_path, noisy(2), ".jpg") / "0.jpg").read_bytes()
    (tmp_path / "0.jpg").write_bytes(data + bytes(999))
    (tmp_path / "1.jpg").write_bytes(data[:-500] + bytes(500))
    frames, damaged = survivors(source_at(tmp_path))
    assert ([frame.lost for frame in frames], damaged) == ([False, True], True)


def test_bytes_after_the_end_are_not_damage(tmp_path):
    path = encode(tmp_path / "a.mp4", pictures(10))
    path.write_bytes(path.read_bytes() + b"a phone's own trailer")
    assert numbers(source_at(path)) == (list(range(10)), False)


def test_tags_that_are_not_utf_8_are_not_damage(tmp_path):
    path = encode(
        tmp_path / "a.mkv", pictures(3), prepare=lambda stream: stream.metadata.update(title="cafe!")
    )
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!").replace(b"Lavf", b"Lav\xff"))
    assert numbers(source_at(path)) == ([0, 1, 2], False)


def test_a_recording_may_begin_between_keyframes(tmp_path):
    path = encode(tmp_path / "a.ts", pictures(40))
    path.write_bytes(path.read_bytes()[extents(path)[3][0] :])
    source = source_at(path)
    assert numbers(source) == numbers(source, split(source, 4)) == (list(range(8, 40)), False)


def test_time_runs_on_across_a_clock_reset(tmp_path):
    parts = [encode(tmp_path / f"{start}.ts", pictures(20, start)).read_bytes() for start in (0, 20, 40)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    source = source_at(tmp_path / "joined.ts")
    for chunks in ([None], split(source, 8)):
        frames, damaged = survivors(source, chunks)
        assert ([number_on(frame) for frame in frames], damaged) == (list(range(60)), False)
        assert_allclose(np.diff([frame.time for frame in frames]), 0.04)


def test_an_edit_list_hides_frames_from_every_chunk(tmp_path):
    source = source_at(encode(tmp_path / "a.mp4", pictures(48), options=OPEN_GOP, stamps=range(-11, 37)))
    assert numbers(source) == numbers(source, split(source, 8)) == (list(range(11, 48)), False)


def test_a_variable_rate_keeps_its_times(tmp_path):
    stamps = [number * (number + 1) // 2 for number in range(30)]
    source = source_at(encode(tmp_path / "a.mkv", pictures(30), stamps=stamps))
    frames, damaged = survivors(source, split(source, 8))
    assert not damaged
    assert_allclose([frame.time for frame in frames], np.array(stamps) / 25)


def test_a_gradual_refresh_is_no_place_to_split(tmp_path):
    options = {"x264-params": "keyint=8:intra-refresh=1:scenecut=0:bframes=0"}
    source = source_at(encode(tmp_path / "a.mp4", pictures(40), options=options))
    assert numbers(source, split(source, 8)) == (list(range(40)), False)


def test_chunks_are_exact_where_seeking_fails(tmp_path, monkeypatch):
    source = source_at(encode(tmp_path / "a.mp4", pictures(40), options=OPEN_GOP))
    chunks = split(source, 8)
    monkeypatch.setattr(Decoder, "_jump", lambda *_: False)
    assert numbers(source, chunks) == (list(range(40)), False)


def test_every_chunk_has_the_size_of_the_first_frame(tmp_path):
    large = encode(tmp_path / "large.h264", pictures(16), options=X264)
    small = encode(tmp_path / "small.h264", [pixels[::2, ::2].copy() for pixels in pictures(16, 16)])
    large.write_bytes(large.read_bytes() + small.read_bytes())
    source = source_at(large)
    frames, _ = survivors(source, split(source, 8))
    assert [number_on(frame) for frame in frames] == list(range(32))
    assert {(frame.size, frame.rgb().shape) for frame in frames} == {((96, 64), (64, 96, 3))}


@pytest.mark.parametrize("length", [1, 2, 100])
def test_a_lost_image_keeps_its_number(tmp_path, length):
    folder = save_frames(tmp_path, pictures(7), ".jpg")
    (folder / "0.jpg").write_bytes(b"")
    (folder / "3.jpg").write_bytes((folder / "3.jpg").read_bytes()[:-100])
    (folder / "4.jpg").write_text("not an image")
    source = source_at(folder)
    assert numbers(source, split(source, length)) == ([1, 1, 2, 2, 2, 5, 6], True)
    assert [frame.lost for _, frame in read_numbered(source, [0, 4, 5])] == [True, True, False]
    with pytest.raises(DamagedVideoError, match=r"0\.jpg.* 2 more"):
        list(read(source))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.png", b"", "empty"),
        ("a.avi", b"words " * 99, "not a video"),
        ("a.jpg", b"%!PS-Adobe", "not an image"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=f"{name}.*{cause}") as caught:
        list(read(source_at(tmp_path / name)))
    assert not isinstance(caught.value, DamagedVideoError)


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_does_not_open_other_files(tmp_path, script, name):
    encode(tmp_path / "other.ts", pictures(5))
    (tmp_path / name).write_text(script)
    with pytest.raises(VideoError, match="not a video"):
        list(read(source_at(tmp_path / name)))


def test_a_file_name_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.mp4", pictures(5))
    encode(tmp_path / "concat:other.mp4", pictures(2, 7))
    assert numbers(source_at("concat:other.mp4")) == ([7, 8], False)


def test_frames_over_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "MAX_VIDEO_PIXELS", 6000)
    monkeypatch.setattr(images, "MAX_IMAGE_PIXELS", 6000)
    PIL.Image.new("RGB", (96, 64)).save(tmp_path / "a.png")
    for path in (tmp_path / "a.png", encode(tmp_path / "a.mp4", pictures(1))):
        with pytest.raises(VideoError, match="96 x 64, over the limit of 6,000 pixels"):
            list(read(source_at(path)))


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.m2v", "mpeg2video", "yuv420p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
    ],
)
def test_the_size_is_named_where_the_decoder_withholds_it(tmp_path, monkeypatch, name, codec, layout):
    for module in (container, decoder):
        monkeypatch.setattr(module, "MAX_VIDEO_PIXELS", 6000)
    with pytest.raises(VideoError, match="96 x 64, over the limit of 6,000 pixels"):
        list(read(source_at(encode(tmp_path / name, pictures(20), codec, {}, layout=layout))))


def test_the_size_is_named_where_pillow_withholds_it(tmp_path):
    PIL.Image.new("L", (1, 1)).save(tmp_path / "a.png")
    data = bytearray((tmp_path / "a.png").read_bytes())
    struct.pack_into(">2I", data, 16, 30000, 20000)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(VideoError, match="30000 x 20000, over the limit of 160,000,000 pixels"):
        list(read(source_at(tmp_path / "a.png")))
