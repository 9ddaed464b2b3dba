import os
import sys

import cv2
import numpy as np
import PIL.Image
import pytest
from scipy.io import savemat
from video.footage import encode, number_on, pictures, save_frames

from cotube.errors import UsageError, VideoError
from cotube.intake import find_sources
from cotube.types import Result, Video
from cotube.video import common_parent, discover, read, sources_of, stated_splits
from cotube.video.layouts import benchmark_sources

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"\0")
    return root


def labels(root, **options):
    return {source.name: source.label for source in discover(root, **options).sources}


def scene(seed, size=(48, 32)):
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), dtype=np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize(
    ("file", "name", "label"),
    [
        ("otter/a.mp4", "otter/a.mp4", "otter"),
        ("otter/2024/a.MoV", "otter/2024/a.MoV", "otter"),
        ("otter/a/1.jpg", "otter/a", "otter"),
        ("a.mp4", "a.mp4", ""),
        ("a/1.PNG", "a", ""),
        ("DCIM/100MEDIA/a.mp4", "DCIM/100MEDIA/a.mp4", ""),
        ("100_PANA/a.mp4", "100_PANA/a.mp4", ""),
        ("PRIVATE/AVCHD/BDMV/STREAM/00000.MTS", "PRIVATE/AVCHD/BDMV/STREAM/00000.MTS", ""),
        ("pond/DCIM/100MEDIA/a.mp4", "pond/DCIM/100MEDIA/a.mp4", "pond"),
        ("20240131/a.mp4", "20240131/a.mp4", "20240131"),
        ("stream/a.mp4", "stream/a.mp4", "stream"),
    ],
)
def test_the_label_is_the_first_folder_unless_a_camera_made_it(tmp_path, file, name, label):
    assert labels(tree(tmp_path, file)) == {name: label}


@pytest.mark.parametrize(
    "expected",
    [
        {
            "train/bear/a.mp4": ("bear", "train"),
            "Valid/bear/b.mp4": ("bear", "val"),
            "test/c.mp4": ("", "test"),
        },
        {"train/a.mp4": ("", "train"), "val/DCIM/b.mp4": ("", "val"), "bear/c.mp4": ("bear", None)},
        {"train/bear/a.mp4": ("bear", "train"), "train/train/b.mp4": ("train", "train")},
        {"train/2024/a.mp4": ("train", None), "car/b.mp4": ("car", None)},
        {"train/a.mp4": ("train", None), "train/b.mp4": ("train", None)},
        {"bear/val/a.mp4": ("bear", None), "test.mp4": ("", None)},
    ],
)
def test_labels_lie_below_a_split_but_a_train_may_be_the_object(tmp_path, expected):
    found = labels(tree(tmp_path, *expected))
    assert {name: (label, stated_splits(found).get(name)) for name, label in found.items()} == expected


def test_spellings_of_one_label_become_the_most_common(tmp_path):
    tree(tmp_path, "train/b\xe4r/a.mp4", "train/b\xe4r/b.mp4", "val/Ba\u0308r/c.mp4", "test/bar/d.mp4")
    assert list(labels(tmp_path).values()) == ["bar", "b\xe4r", "b\xe4r", "b\xe4r"]


def test_a_list_is_named_below_its_common_parent_and_found_again(tmp_path, monkeypatch):
    tree(tmp_path, "otter/a.mp4", "otter/b.mp4", "otter/c.jpg", "seal/d/1.jpg", "seal/d/2.jpg")
    monkeypatch.chdir(tmp_path / "seal")
    given = ["d", "../otter/a.mp4", tmp_path / "otter/c.jpg", tmp_path / "otter/a.mp4"]
    found = discover(iter(given))
    assert found.root == common_parent(given) == tmp_path
    assert [(one.name, one.label, len(one.images)) for one in found.sources] == [
        ("otter/a.mp4", "otter", 0),
        ("otter/c.jpg", "otter", 1),
        ("seal/d", "seal", 2),
    ]
    videos = tuple(Video(name=one.name, label=one.label) for one in found.sources)
    assert tuple(sources_of(Result(clips=found.root, videos=videos)).values()) == found.sources
    assert labels(["../otter/a.mp4"]) == {"a.mp4": ""}
    for wrong, cause in [([], "is empty"), (["d", "e.mp4"], r"e\.mp4 does not exist")]:
        with pytest.raises(UsageError, match=cause):
            discover(wrong)


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
@pytest.mark.parametrize("stills", [False, True])
@pytest.mark.parametrize("below", ["", "a", "a/a.mp4", "b", "davis"])
def test_a_stored_run_finds_all_that_was_discovered(tmp_path, below, stills):
    tree(
        tmp_path,
        "a/a.mp4",
        "a/caf\udce9.mp4",
        "a/\\xe9.mp4",
        "b/1.jpg",
        "b/2.jpg",
        "b/cover.jpg",
        "b/c/x.png",
    )
    found = discover(tree(tmp_path, "davis/JPEGImages/480p/bear/0.jpg") / below, stills=stills)
    videos = tuple(Video(name=one.name, label=one.label) for one in found.sources)
    assert tuple(sources_of(Result(clips=found.root, videos=videos, stills=stills)).values()) == found.sources


def test_a_stored_name_never_leads_out_of_clips(tmp_path):
    tree(tmp_path, "clips/a.mp4", "b.mp4")
    videos = tuple(Video(name=name) for name in ("a.mp4", "../b.mp4", str(tmp_path / "b.mp4")))
    assert list(sources_of(Result(clips=tmp_path / "clips", videos=videos))) == ["a.mp4"]


def test_clips_may_be_one_video(tmp_path, monkeypatch):
    tree(tmp_path, "a.mp4", "b/1.jpg", "b/2.jpg")
    assert labels(tmp_path / "a.mp4") == {"a.mp4": ""}
    assert labels(tmp_path / "b") == {"b": ""}
    monkeypatch.chdir(tmp_path / "b")
    assert labels(".") == {"b": ""}


def test_images_beside_or_above_videos_are_counted_as_skipped(tmp_path):
    tree(tmp_path, "poster.png", "otter/a.mp4", "otter/1.jpg", "otter/2.jpg")
    assert (labels(tmp_path), discover(tmp_path).skipped_images) == ({"otter/a.mp4": "otter"}, 3)
    assert list(labels(tmp_path, stills=True)) == ["otter/1.jpg", "otter/2.jpg", "otter/a.mp4", "poster.png"]


def test_frames_sort_by_number_and_a_cover_is_not_one(tmp_path):
    (source,) = discover(tree(tmp_path, "f10.jpg", "F2.JPG", "f1.jpg", "cover.jpg")).sources
    assert [path.name for path in source.images] == ["f1.jpg", "F2.JPG", "f10.jpg"]


def test_hidden_files_documents_and_thumbnails_are_passed_over(tmp_path):
    tree(
        tmp_path,
        "a.mp4",
        "._a.mp4",
        ".trash/b.mp4",
        "notes.txt",
        "a.THM",
        "a.LRV",
        "list.m3u8",
        "__MACOSX/c.mp4",
    )
    tree(tmp_path, "PRIVATE/M4ROOT/THMBNL/C0001T01.JPG", "PRIVATE/M4ROOT/SUB/C0001S03.MP4")
    (tmp_path / "script.ts").write_text("export {}")
    assert (labels(tmp_path), discover(tmp_path).skipped_images) == ({"a.mp4": ""}, 0)


def test_content_says_what_is_a_video_and_the_rest_is_named(tmp_path):
    videos = {
        "a.TLV": "mp4",
        "a.insv": "mov",
        "a.360": "mp4",
        "a": "matroska",
        "a.dat": "mpegts",
        "a.sec": "h264",
    }
    for name, kind in {**videos, "a.LRV": "mp4", "b.mp4.part": "mp4"}.items():
        encode(tmp_path / name, pictures(20), format=kind)
    encode(tmp_path / "one-picture.CR3", pictures(1), format="mp4")
    PIL.Image.fromarray(scene(0)).save(
        tmp_path / "photo.insp", "MPO", save_all=True, append_images=[PIL.Image.new("RGB", (48, 32))]
    )
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).integers(0, 4, 50_000, np.uint8))
    for name, padding in [("list.txt", ""), ("list.bin", "\0")]:
        (tmp_path / name).write_text(f"ffconcat version 1.0\nfile a.dat\n{padding}")
    found = discover(tmp_path)
    assert {source.name: len(list(read(source))) for source in found.sources} == dict.fromkeys(videos, 20)
    assert set(found.passed_over) == {path.name for path in tmp_path.iterdir()} - set(videos)


def test_an_animated_gif_is_a_video(tmp_path):
    first, *rest = map(PIL.Image.fromarray, pictures(4))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=40)
    (source,) = discover(tmp_path).sources
    assert [number_on(frame) for frame in read(source)] == [0, 1, 2, 3]


def test_our_own_output_is_not_input(tmp_path):
    tree(tmp_path, "a.mp4", "out/b.mp4", "old/run.json", "old/boxes.csv", "old/review/c.mp4")
    tree(tmp_path, "set/.cotube-files", "set/images/1.jpg")
    assert labels(tmp_path, exclude=tmp_path / "out") == {"a.mp4": ""}
    assert labels(tmp_path / "out", exclude=tmp_path / "out") == {"b.mp4": ""}


@posix
def test_links_are_followed_once_and_loops_end(tmp_path):
    clips = tree(tmp_path, "clips/otter/a.mp4", "far/b.mp4", "outside.mp4") / "clips"
    links = {
        "alias": "otter",
        "otter/loop": "..",
        "up": "..",
        "self": "self",
        "seal": "../far",
        "gone.mp4": "no",
    }
    for name, target in links.items():
        (clips / name).symlink_to(target)
    os.mkfifo(clips / "pipe.mp4")
    assert labels(clips) == {"gone.mp4": "", "otter/a.mp4": "otter", "seal/b.mp4": "seal"}
    for source, cause in [
        (discover(clips), "No such file"),
        (discover(clips / "pipe.mp4"), "not a regular file"),
    ]:
        with pytest.raises(VideoError, match=cause):
            next(read(source.sources[0]))


def test_nothing_to_read_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        discover(tmp_path / "missing")
    with pytest.raises(UsageError, match=r"no videos, only notes\.txt"):
        discover(tree(tmp_path, "notes.txt"))


def test_many_unrelated_photos_are_pointed_out(tmp_path):
    save_frames(tmp_path / "holiday", map(scene, range(200)), ".bmp")
    with pytest.raises(UsageError, match=r"200 images.*--stills"):
        discover(tmp_path)
    found = discover(tree(tmp_path, "a.mp4"))
    assert (len(found.sources), found.skipped_images, found.photo_folders) == (1, 200, ("holiday",))


def test_a_few_photos_of_mixed_sizes_are_pointed_out(tmp_path):
    save_frames(tmp_path, [scene(seed, (40 + seed, 32)) for seed in range(6)])
    with pytest.raises(UsageError, match="--stills"):
        discover(tmp_path)


def test_a_few_photos_of_one_size_are_read_as_a_video_with_a_remark(tmp_path):
    save_frames(tmp_path / "holiday", map(scene, range(9)))
    save_frames(tmp_path / "pan", [np.roll(scene(0), 2 * number, axis=1) for number in range(9)])
    for stills, count, remarks in [(False, 2, 1), (True, 18, 0)]:
        said = []
        assert len(find_sources(tmp_path, tmp_path / "out", None, False, stills, said.append)) == count
        assert ["photos: holiday. With --stills" in line for line in said[1:]] == [True] * remarks


@pytest.mark.parametrize(
    "frame",
    [
        pytest.param(lambda number: scene(number // 4), id="frequent cuts"),
        pytest.param(lambda number: np.roll(scene(0), 3 * number, axis=1), id="fast pan"),
        pytest.param(lambda number: scene(0) // (1 + number % 2 * 3), id="day and night"),
        pytest.param(lambda number: scene(0, (48 + number % 7, 32)), id="changing size"),
    ],
)
def test_real_frames_are_not_taken_for_photos(tmp_path, frame):
    (source,) = discover(save_frames(tmp_path, map(frame, range(200)), ".bmp")).sources
    assert len(source.images) == 200


def test_a_stored_run_finds_its_inputs_and_keeps_its_labels(tmp_path):
    videos = (Video(name="otter/a.mp4", label="seal"), Video(name="gone.mp4"))
    sources = sources_of(Result(clips=tree(tmp_path, "otter/a.mp4", "new.mp4"), videos=videos))
    assert {name: source.label for name, source in sources.items()} == {"otter/a.mp4": "seal"}
    with pytest.raises(VideoError, match=r"gone\.mp4 is no longer"):
        sources["gone.mp4"]
    with pytest.raises(UsageError, match="no longer at"):
        sources_of(Result(clips=tmp_path / "moved", videos=videos))


def test_davis_gives_one_resolution_and_no_masks(tmp_path):
    tree(tmp_path, *(f"JPEGImages/{size}/bear/00000.jpg" for size in ("1080p", "480p")))
    tree(tmp_path, "Annotations/480p/bear/00000.png")
    assert labels(tmp_path) == {"JPEGImages/480p/bear": ""}
    assert labels(tmp_path / "JPEGImages" / "480p") == {"bear": ""}


def test_masks_are_not_input_where_davis_lies_deeper(tmp_path):
    tree(tmp_path, "DAVIS/JPEGImages/480p/bear/00000.jpg", "DAVIS/Annotations/480p/bear/00000.png")
    assert list(labels(tmp_path)) == ["DAVIS/JPEGImages/480p/bear"]


def test_youtube_objects_1_gives_each_shot_that_has_frames(tmp_path):
    shots = "cat/data/0004/shots"
    tree(
        tmp_path, f"{shots}/055/frame0001.jpg", f"{shots}/055/frame0001.jpg_sticks.mat", f"{shots}/056/empty"
    )
    assert labels(tmp_path) == {f"{shots}/055": "cat"}
    assert labels(tmp_path / "cat") == {"data/0004/shots/055": "cat"}


def test_youtube_objects_2_is_cut_by_its_ranges_which_may_overlap(tmp_path):
    tree(tmp_path, *(f"horse/{number:08d}.jpg" for number in range(1, 6)), "Ranges/ranges_horse.mat")
    with pytest.raises(UsageError, match="ranges_horse"):
        discover(tmp_path)
    savemat(tmp_path / "Ranges/ranges_horse.mat", {"ranges": np.array([[1, 3, 9], [3, 5, 12], [1, 1, 2]])})
    found = [
        (item.name, item.label, [int(path.stem) for path in item.images])
        for item in benchmark_sources(tmp_path)
    ]
    assert found == [
        ("horse/00000001-00000003", "horse", [1, 2, 3]),
        ("horse/00000003-00000005", "horse", [3, 4, 5]),
    ]


def test_an_ordinary_folder_is_no_benchmark(tmp_path):
    assert benchmark_sources(tree(tmp_path, "otter/a/1.jpg", "JPEGImages/1.jpg")) is None
