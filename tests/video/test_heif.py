"""HEIC and AVIF photos."""

from contextlib import suppress
from struct import pack

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from video.footage import RED, first_frame, number_on, picture, source_at, survivors
from video.photographs import box, save_heic

from cotube.errors import VideoError
from cotube.video import discover, images, read


def assert_shows(path, upright):
    frame = first_frame(path)
    assert frame.size == upright.shape[1::-1]
    assert np.abs(frame.rgb().astype(int) - upright).mean() < 4


def exif_with(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    return save_heic(tmp_path_factory.mktemp("heif") / "a.heic", picture(5), box(b"irot", b"\3"), tile=40)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le"])
@pytest.mark.parametrize("tile", [None, 32, 40])
def test_tiles_are_put_together_and_trimmed(tmp_path, tile, layout):
    assert_shows(save_heic(tmp_path / "a.heic", picture(5), tile=tile, layout=layout), picture(5))


@pytest.mark.parametrize("mirror", [None, 0, 1])
@pytest.mark.parametrize("turns", range(4))
def test_a_turn_and_then_a_mirror_are_applied(tmp_path, turns, mirror):
    steps, upright = [box(b"irot", bytes([turns]))], np.rot90(picture(5), turns)
    if mirror is not None:
        steps, upright = [*steps, box(b"imir", bytes([mirror]))], np.flip(upright, mirror)
    assert_shows(save_heic(tmp_path / "a.heic", picture(5), *steps), upright)


def test_a_turn_that_exif_repeats_is_applied_once(tmp_path):
    exif = exif_with(6).tobytes()
    path = save_heic(tmp_path / "a.heic", picture(5), box(b"irot", b"\3"), tile=64, exif=exif)
    assert_shows(path, np.rot90(picture(5), -1))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_avif_is_turned_once(tmp_path, orientation):
    image = PIL.Image.fromarray(picture(5))
    image.save(tmp_path / "a.avif", exif=exif_with(orientation), speed=10, max_threads=1)
    image.getexif()[0x0112] = orientation
    assert_shows(tmp_path / "a.avif", np.asarray(PIL.ImageOps.exif_transpose(image)))


def test_the_clean_aperture_is_cut_out_before_the_turn(tmp_path):
    aperture = box(b"clap", pack(">8i", 71, 1, 50, 1, -25, 2, 3, 1))
    path = save_heic(tmp_path / "a.heic", picture(5), aperture, box(b"irot", b"\1"))
    assert_shows(path, np.rot90(picture(5)[10:60, :71]))


@pytest.mark.parametrize(("full_range", "grey"), [(0, 0), (128, 16)])
def test_the_colour_tags_of_the_index_hold(tmp_path, full_range, grey):
    tags = box(b"colr", b"nclx", pack(">3HB", 1, 13, 6, full_range))
    path = save_heic(tmp_path / "a.heic", np.zeros((32, 64, 3), np.uint8), tags, tile=32)
    assert_allclose(first_frame(path).rgb(), grey, atol=1)


def test_a_cut_out_is_drawn_on_white(tmp_path):
    alpha = np.zeros((64, 96), np.uint8)
    alpha[:, :48] = 255
    pixels = first_frame(save_heic(tmp_path / "a.heic", picture(5), alpha=alpha)).rgb()
    assert_allclose(pixels[-1, [0, -1]], [RED, (255, 255, 255)], atol=4)


def test_photos_are_frames_or_stills_whatever_they_are_called(tmp_path):
    for number, suffix in enumerate([".HEIC", ".heif", ".HIF", ".jpg"]):
        save_heic(tmp_path / f"{number}{suffix}", picture(number))
    PIL.Image.fromarray(picture(4)).save(tmp_path / "4.heic", "JPEG")
    assert [number_on(frame) for frame in read(source_at(tmp_path))] == [0, 1, 2, 3, 4]
    assert [number_on(next(read(one))) for one in discover(tmp_path, stills=True).sources] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:200], "cut off"),
        (lambda data: data[:-20], "cut off"),
        (lambda data: data[:-400] + bytes(400), "damaged"),
        (lambda data: data.replace(b"hvc1", b"vvc1"), "'vvc1'.*Convert it"),
    ],
)
def test_an_unreadable_photo_is_named_with_its_cause(tmp_path, tiled, spoil, cause):
    (tmp_path / "1.heic").write_bytes(spoil(tiled.read_bytes()))
    with pytest.raises(VideoError, match=rf"1\.heic.*{cause}"):
        first_frame(tmp_path / "1.heic")
    (tmp_path / "0.heic").write_bytes(tiled.read_bytes())
    assert [frame.lost for frame in survivors(source_at(tmp_path))[0]] == [False, True]


def test_a_photo_over_the_limit_is_refused(tiled, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGE_PIXELS", 6000)
    with pytest.raises(VideoError, match="96 x 64, over the limit"):
        first_frame(tiled)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 1600), st.sampled_from([0, 1, 127, 255]))
def test_a_wrong_byte_gives_a_picture_or_a_clear_error(tiled, position, value):
    data = bytearray(tiled.read_bytes())
    data[position] = value
    tiled.with_stem("b").write_bytes(data)
    with suppress(VideoError):
        assert first_frame(tiled.with_stem("b")).rgb((8, 8)).shape == (8, 8, 3)
