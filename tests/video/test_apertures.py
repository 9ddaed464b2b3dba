"""Margins that the container hides."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from video.footage import SIZE, encode, first_frame, pictures, source_at

from cotube.types import Video
from cotube.video import crop_offset, read, read_again, split

MARGINS = (10, 4, 22, 16)
NOISE = np.random.default_rng(0).integers(0, 256, (SIZE[1], SIZE[0], 3), np.uint8)


def with_aperture(path, margins, size=SIZE):
    """Add a `clap` box to a file whose index comes last."""
    left, top, right, bottom = margins
    shown = (size[0] - left - right, 1, size[1] - top - bottom, 1)
    box = struct.pack(">I4s8i", 40, b"clap", *shown, left - right, 2, top - bottom, 2)
    data = bytearray(path.read_bytes())
    start = data.rindex(b"moov")
    starts = [data.index(kind, start) - 4 for kind in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd")]
    entry = starts[-1] + 16
    for at in (*starts, entry):
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(box))
    struct.pack_into(">2H", data, entry + 32, *size)
    data[entry + 86 : entry + 86] = box
    path.write_bytes(data)
    return path


def with_pixel_crop(path, margins):
    """Add PixelCrop to a streamed file, in which nothing points past the tracks."""
    kinds = (0xCC, 0xBB, 0xDD, 0xAA)
    crop = b"".join(bytes([0x54, kind, 0x81, pixels]) for kind, pixels in zip(kinds, margins, strict=True))
    data = bytearray(path.read_bytes())
    tracks, size = data.rindex(b"\x16\x54\xae\x6b"), data.index(bytes([0xB0, 0x81, SIZE[0]]))
    data[size:size] = crop
    grown = len(crop)
    for at in (size - 1, data.index(b"\xae\x01", tracks + 4) + 1, tracks + 4):
        width = 9 - data[at].bit_length()
        length = int.from_bytes(data[at : at + width]) % 128**width
        data[at : at + width] = b"\1" + (length + grown).to_bytes(7)
        grown += 8 - width
    path.write_bytes(data)
    return path


def cropped(path, frames, margins, *arguments, **options):
    if path.suffix == ".mov":
        return with_aperture(encode(path, frames, *arguments, **options), margins)
    return with_pixel_crop(encode(path, frames, *arguments, live="1", write_crc32="0", **options), margins)


@pytest.mark.parametrize("margins", [MARGINS, (3, 5, 0, 2), (0, 0, 0, 8)])
@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_the_margins_are_cut_off_exactly(tmp_path, name, margins):
    left, top, right, bottom = margins
    shown = NOISE[top : SIZE[1] - bottom, left : SIZE[0] - right]
    frame = first_frame(cropped(tmp_path / name, [NOISE], margins, "libx264rgb", {"qp": "0"}, layout="rgb24"))
    assert_array_equal(frame.rgb(), shown)
    assert_array_equal(
        frame.rgb(region=(-2, 0, 6, 9)), np.pad(shown[:9, :6], [(0, 0), (2, 0), (0, 0)], "edge")
    )


@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_every_chunk_is_cropped_even_between_colour_samples(tmp_path, name):
    wholes = list(read(source_at(encode(tmp_path / f"whole-{name}", pictures(16)))))
    source = source_at(cropped(tmp_path / name, pictures(16), (7, 3, 2, 0)))
    frames = [frame for chunk in split(source, 8) for frame in read(source, chunk)]
    for frame, whole in zip(frames, wholes, strict=True):
        assert_allclose(frame.rgb(), whole.rgb()[3:, 7:-2], atol=4)


@pytest.mark.parametrize(
    ("margins", "size"), [((60, 0, 60, 0), SIZE), ((-4, 0, 0, 0), SIZE), ((0, 0, 0, 8), (96, 72))]
)
def test_an_impossible_crop_or_one_that_the_codec_has_made_is_ignored(tmp_path, margins, size):
    assert first_frame(with_aperture(encode(tmp_path / "a.mov", pictures(1)), margins, size)).size == SIZE


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_boxes_of_a_run_that_saw_the_margins_stay_on_their_objects(tmp_path, turns, mirror):
    def prepare(stream):
        stream.set_display_rotation(90 * turns, hflip=mirror)

    path = encode(tmp_path / "a.mov", [NOISE], "png", {}, layout="rgb24", prepare=prepare)
    seen = first_frame(path).rgb()
    earlier = Video(name="a.mov", width=seen.shape[1], height=seen.shape[0], frame_count=1)
    source = source_at(path)
    assert crop_offset(source, earlier) == (0, 0)
    frame = first_frame(with_aperture(path, MARGINS))
    (x, y), (width, height) = crop_offset(source, earlier), frame.size
    assert sorted(frame.size) == [44, 64]
    assert_array_equal(frame.rgb(), seen[y : y + height, x : x + width])
    assert_array_equal(next(read_again(source, earlier))[1].rgb(), seen)
    later = replace(earlier, width=width, height=height)
    assert crop_offset(source, later) == (0, 0)
    assert_array_equal(next(read_again(source, later))[1].rgb(), frame.rgb())
