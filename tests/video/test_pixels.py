"""Orientation, shape, colour and scaling."""

from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from video.footage import RED, encode, first_frame, number_on, picture, pictures, source_at

from cotube.errors import VideoError
from cotube.video import images, read, write_video
from cotube.video.resampling import WHOLE, resample

LOSSLESS = {"qp": "0"}


def assert_shows(frame, upright):
    height, width = upright.shape[:2]
    assert frame.size == (width, height)
    assert np.abs(frame.rgb().astype(int) - upright).mean() < 5
    assert np.abs(frame.rgb(region=(4, 10, 40, 60)).astype(int) - upright[10:60, 4:40]).mean() < 5
    grey = cv2.resize(cv2.cvtColor(upright, cv2.COLOR_RGB2GRAY), (16, 8), interpolation=cv2.INTER_AREA)
    assert np.abs(frame.grey((16, 8)).astype(int) - grey).mean() < 8


def flat_video(path, samples, layout="yuv420p", **tags):
    """One frame of a single Y'CbCr colour."""
    frame = av.VideoFrame(32, 32, layout)
    for plane, sample in zip(frame.planes, samples, strict=True):
        np.frombuffer(plane, np.uint16 if layout.endswith("le") else np.uint8)[:] = sample

    def tag(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return first_frame(encode(path, [frame], options=LOSSLESS, layout=layout, prepare=tag))


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_the_display_matrix_is_applied(tmp_path, turns, mirror):
    path = encode(
        tmp_path / "a.mp4",
        [picture(5)],
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirror),
    )
    upright = np.rot90(picture(5), turns)
    assert_shows(first_frame(path), np.ascontiguousarray(upright[:, ::-1] if mirror else upright))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, orientation, suffix):
    image = PIL.Image.fromarray(picture(5))
    exif = image.getexif()
    exif[0x0112] = orientation
    image.save(tmp_path / f"a{suffix}", exif=exif, quality=98) if suffix != ".tif" else image.save(
        tmp_path / "a.tif", exif=exif
    )
    assert_shows(first_frame(tmp_path / f"a{suffix}"), np.asarray(PIL.ImageOps.exif_transpose(image)))


def test_broken_exif_is_ignored(tmp_path):
    PIL.Image.fromarray(picture(5)).save(tmp_path / "a.jpg", exif=b"Exif\0\0nonsense", quality=98)
    assert_shows(first_frame(tmp_path / "a.jpg"), picture(5))


@pytest.mark.parametrize(("degrees", "size", "aspect"), [(0, (96, 64), 2), (90, (64, 96), 0.5)])
def test_the_pixel_aspect_turns_with_the_frame(tmp_path, degrees, size, aspect):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)
        stream.set_display_rotation(degrees)

    frame = first_frame(encode(tmp_path / "a.mp4", pictures(1), prepare=prepare))
    assert (frame.size, frame.pixel_aspect) == (size, aspect)


@pytest.mark.parametrize(
    ("samples", "layout", "tags"),
    [
        ((81, 90, 240), "yuv420p", {}),
        ((63, 102, 240), "yuv420p", {"colorspace": 1}),
        ((54, 99, 255), "yuv444p", {"colorspace": 1, "color_range": 2}),
        ((250, 409, 960), "yuv422p10le", {"colorspace": 1}),
        ((294, 387, 960), "yuv420p10le", {"colorspace": 9}),
    ],
)
def test_pure_red_is_red_in_every_matrix_and_range(tmp_path, samples, layout, tags):
    assert_allclose(flat_video(tmp_path / "a.mp4", samples, layout, **tags).rgb()[0, 0], (255, 0, 0), atol=2)


@pytest.mark.parametrize(("transfer", "grey_card", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_reference_levels_look_as_they_do_in_sdr(tmp_path, transfer, grey_card, white):
    for signal, low, high in [(0, 0, 0), (grey_card, 90, 120), (white, 215, 240), (1, 250, 255)]:
        samples = (round(64 + 876 * signal), 512, 512)
        frame = flat_video(tmp_path / "a.mp4", samples, "yuv420p10le", color_trc=transfer, color_primaries=9)
        assert low <= frame.rgb().min() <= frame.rgb().max() <= high
        assert low <= frame.grey((4, 4))[0, 0] <= high


def test_interlaced_frames_show_one_field(tmp_path):
    combed = picture(5)
    combed[1::2] = picture(10)[1::2]
    frame = first_frame(encode(tmp_path / "a.mp4", [combed], options={"x264-params": "tff=1:qp=4"}))
    assert number_on(frame) == 5
    assert np.ptp(frame.rgb()[:24, 4]) < 12


@pytest.mark.parametrize(
    ("name", "image", "colour"),
    [
        ("deep.png", PIL.Image.new("I;16", (8, 8), 100 * 257), (100, 100, 100)),
        ("deep.pgm", PIL.Image.new("I", (8, 8), 100 * 257), (100, 100, 100)),
        ("twelve-bit.png", PIL.Image.new("I;16", (8, 8), 1600), (100, 100, 100)),
        ("whole-numbers.tif", PIL.Image.new("I", (8, 8), 100), (100, 100, 100)),
        ("float-counts.tif", PIL.Image.new("F", (8, 8), 100), (100, 100, 100)),
        ("float.tif", PIL.Image.new("F", (8, 8), 0.4), (102, 102, 102)),
        ("one-bit.png", PIL.Image.new("1", (8, 8), 1), (255, 255, 255)),
        ("palette.gif", PIL.Image.new("RGB", (8, 8), RED).quantize(), RED),
        ("print.jpg", PIL.Image.new("RGB", (8, 8), RED).convert("CMYK"), RED),
        ("clear.png", PIL.Image.new("RGBA", (8, 8), (9, 9, 9, 0)), (255, 255, 255)),
        ("grey-alpha.png", PIL.Image.new("LA", (8, 8), (70, 255)), (70, 70, 70)),
        ("new.avif", PIL.Image.new("RGB", (8, 8), RED), RED),
    ],
)
def test_every_image_mode_becomes_rgb(tmp_path, name, image, colour):
    image.save(tmp_path / name)
    assert_allclose(first_frame(tmp_path / name).rgb(), np.full((8, 8, 3), colour), atol=3)


def test_a_large_jpeg_is_decoded_again_only_for_fine_detail(tmp_path, monkeypatch):
    stripes = np.tile(np.uint8([0, 255]), (1200, 1100))
    PIL.Image.fromarray(stripes).save(tmp_path / "a.jpg", quality=95)
    frame = first_frame(tmp_path / "a.jpg")
    assert_allclose(frame.rgb(region=(1000, 0, 1004, 1))[0, :, 0], [0, 255, 0, 255], atol=8)
    monkeypatch.delattr(images, "_decode")
    assert_allclose(frame.grey((256, 144)), 128, atol=3)
    assert_allclose(frame.rgb((450, 250)), 128, atol=3)


@pytest.mark.parametrize("size", [(256, 144), (450, 250), (100, 300)])
def test_fine_patterns_do_not_alias(size):
    checks = (np.indices((1080, 1920)).sum(axis=0) % 2 * 255).astype(np.uint8)
    assert_allclose(resample(checks, WHOLE, size), 128, atol=20)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(*[st.floats(0.05, 0.45)] * 2, *[st.floats(0.5, 0.95)] * 2, st.integers(8, 200), st.integers(8, 200))
def test_each_output_pixel_is_centred_where_it_should_be(x1, y1, x2, y2, width, height):
    y, x = (np.indices((151, 203)) + 0.5).astype(np.float32)
    found = resample(np.dstack([x, y, x]), (x1, y1, x2, y2), (width, height))
    assert_allclose(
        found[height // 2, :, 0], 203 * (x1 + (x2 - x1) * (np.arange(width) + 0.5) / width), atol=0.6
    )
    assert_allclose(
        found[:, width // 2, 1], 151 * (y1 + (y2 - y1) * (np.arange(height) + 0.5) / height), atol=0.6
    )


def test_a_written_video_reads_back(tmp_path):
    write_video(tmp_path / "a.tmp", (pixels[:63, :95] for pixels in pictures(6)), 29.97)
    with av.open(tmp_path / "a.tmp") as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    frames = list(read(source_at(tmp_path / "a.tmp")))
    assert [number_on(frame) for frame in frames] == list(range(6))
    assert frames[5].time == pytest.approx(5 / 29.97)
    assert_shows(frames[5], picture(5))


def test_a_video_without_frames_is_not_written(tmp_path):
    with pytest.raises(VideoError, match="no frames"):
        write_video(tmp_path / "a.mp4", [], 25)
    assert not list(tmp_path.iterdir())


def test_writing_the_same_frames_gives_the_same_bytes(tmp_path):
    random, written = np.random.default_rng(0), set()
    image = cv2.resize(random.integers(0, 255, (12, 16, 3), np.uint8), (130, 90))
    for _ in range(20):
        random.bytes(int(random.integers(1, 500_000)))  # Leaves other litter in freed memory.
        write_video(tmp_path / "clip.mp4", (np.roll(image, 2 * step, 1) for step in range(12)), 25)
        written.add((tmp_path / "clip.mp4").read_bytes())
    assert len(written) == 1
