"""Image files that hold a video."""

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL.TiffImagePlugin import AppendingTiffWriter
from video.footage import SIZE, first_frame, number_on, picture, pictures, save_stack, source_at, survivors

from cotube.types import Result, Video
from cotube.video import discover, images, read, read_again, read_numbered, sources_of, split

SMALL = np.ascontiguousarray(picture(99)[::2, ::2])


def save_pages(path, pages):
    """Write pairs of pixels and TIFF tags."""
    with AppendingTiffWriter(path, new=True) as file:
        for pixels, tags in pages:
            PIL.Image.fromarray(pixels).save(file, "TIFF", tiffinfo=tags)
            file.newFrame()
    return path


def shown(path):
    source = source_at(path)
    frames, damaged = survivors(source, split(source, 4))
    return [number_on(frame) for frame in frames], damaged


@pytest.mark.parametrize("name", ["a.png", "a.apng", "a.webp", "a.avif"])
def test_an_animation_is_a_video_with_its_own_times(tmp_path, name):
    save_stack(tmp_path / name, pictures(4), duration=[40, 200, 80, 40])
    assert shown(tmp_path) == ([0, 1, 2, 3], False)
    source = source_at(tmp_path)
    assert_allclose([frame.time for frame in read(source)], [0, 0.04, 0.24, 0.32])
    assert [(number, number_on(frame)) for number, frame in read_numbered(source, [3, 1, 9])] == [
        (1, 1),
        (3, 3),
    ]


def test_the_fallback_picture_of_a_png_is_no_frame(tmp_path):
    assert shown(save_stack(tmp_path / "a.png", pictures(4), default_image=True)) == ([1, 2, 3], False)


@pytest.mark.parametrize("stills", [False, True])
def test_each_tiff_of_several_pages_is_a_video_with_its_folders_label(tmp_path, stills):
    (tmp_path / "cell").mkdir()
    for name in ("1.tif", "2.TIFF"):
        save_stack(tmp_path / "cell" / name, pictures(3))
    found = [(one.name, one.label, len(list(read(one)))) for one in discover(tmp_path, stills=stills).sources]
    assert found == [("cell/1.tif", "cell", 3), ("cell/2.TIFF", "cell", 3)]


def test_thumbnails_pyramid_levels_and_masks_are_not_frames(tmp_path):
    extras = [(SMALL, {254: 1}), (SMALL, {}), (picture(98), {254: 4})]
    pages = [page for pixels in pictures(3) for page in (*extras, (pixels, {}))]
    assert shown(save_pages(tmp_path / "video.tif", pages)) == ([0, 1, 2], False)
    photo = save_pages(tmp_path / "photo.tif", [*extras, (picture(7), {}), *extras])
    assert source_at(photo).images == (photo,)
    assert (first_frame(photo).size, number_on(first_frame(photo))) == (SIZE, 7)


def ome(order, channels, depths, moments):
    sizes = f'SizeC="{channels}" SizeZ="{depths}" SizeT="{moments}"'
    return f'<OME><Pixels DimensionOrder="XY{order}" {sizes}/></OME>'


@pytest.mark.parametrize(
    ("description", "expected", "damaged"),
    [
        ("ImageJ=1.54\nimages=12\nslices=12\n", range(12), False),
        ("ImageJ=1.54\nimages=12\n", range(12), False),
        ("ImageJ=1.54\nimages=12\nchannels=2\nframes=6\n", range(0, 12, 2), False),
        ("ImageJ=1.54\nimages=12\nchannels=2\nslices=3\nframes=2\n", [2, 8], False),
        ("ImageJ=1.54\nimages=12\nchannels=12\n", [0], False),
        ("ImageJ=1.54\nimages=40\nframes=40\n", range(12), True),
        (ome("TZC", 2, 1, 6), range(6), False),
        (ome("CZT", 3, 1, 12), range(12), False),
    ],
)
def test_a_microscopes_channels_and_depths_are_not_moments(tmp_path, description, expected, damaged):
    path = save_pages(tmp_path / "a.tif", [(pixels, {270: description}) for pixels in pictures(12)])
    assert shown(path) == (list(expected), damaged)


@pytest.mark.parametrize("share", [0.4, 0.55, 0.7, 0.9])
@pytest.mark.parametrize(
    ("name", "options"), [("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"}), ("a.png", {})]
)
def test_a_cut_stack_keeps_its_first_frames_and_says_so(tmp_path, name, options, share):
    data = save_stack(tmp_path / name, pictures(12), **options).read_bytes()
    (tmp_path / name).write_bytes(data[: int(share * len(data))])
    found, damaged = shown(tmp_path / name)
    assert (found[:2], damaged) == ([0, 1], True)


def test_a_large_page_is_read_again_for_its_detail(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "KEPT_SIDE", 30)
    for name in ("a.tif", "a.png"):
        frames = list(read(source_at(save_stack(tmp_path / name, pictures(3)))))
        assert_array_equal([frame.rgb() for frame in frames], pictures(3))


def test_a_run_that_took_stacks_for_pictures_still_finds_them(tmp_path):
    (tmp_path / "cell").mkdir()
    for start in (3, 6):
        save_stack(tmp_path / "cell" / f"{start}.tif", pictures(3, start))
    for name, expected in [("cell", [3, 6]), ("cell/6.tif", [6])]:
        video = Video(name=name, width=SIZE[0], height=SIZE[1], frame_count=len(expected))
        source = sources_of(Result(clips=tmp_path, videos=(video,)))[name]
        assert [number_on(frame) for _, frame in read_again(source, video)] == expected
