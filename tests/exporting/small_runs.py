"""Tiny runs made by hand: a white box on a dark frame, and a result that says where it is."""

from dataclasses import replace

import numpy as np

from cotube.formats.run import read_run, write_run
from cotube.types import Result, Tube, Video
from cotube.video import write_video

WIDTH, HEIGHT = 96, 64


def moving(frames):
    """Boxes by frame, a quarter of their width apart."""
    return {n: (4 + 4 * (n % 16), 10, 20 + 4 * (n % 16), 40) for n in frames}


def tube(video, boxes, scores=None, track=0, label=""):
    frames = sorted(boxes)
    return Tube(
        video=video,
        label=label,
        track=track,
        frames=np.array(frames),
        times=np.array(frames) / 10,
        boxes=np.float32([boxes[frame] for frame in frames]),
        scores=np.float32([(scores or {}).get(frame, 0.9) for frame in frames]),
    )


def draw(box):
    image = np.full((HEIGHT, WIDTH, 3), 40, np.uint8)
    if box is not None:
        x1, y1, x2, y2 = (max(0, round(value)) for value in box)
        image[y1:y2, x1:x2] = 230
    return image


class Run:
    def __init__(self, root):
        self.clips, self.out, self.dataset = root / "clips", root / "out", root / "dataset"
        self.result = Result(clips=self.clips)

    def add(self, name, boxes, *, length=None, scores=None, images=None, **facts):
        """Add a video of 10 frames a second, and store the run."""
        length = length or max(boxes) + 1
        label = facts.pop("label", name.rpartition("/")[0])
        (self.clips / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(self.clips / name, images or [draw(boxes.get(n)) for n in range(length)], 10)
        facts = {"width": WIDTH, "height": HEIGHT, "fps": 10.0, "shots": ((0, length),)} | facts
        facts.setdefault("complete", ((0, 0.9),))
        video = Video(name=name, label=label, frame_count=length, **facts)
        tubes = (tube(name, boxes, scores, label=label),) if boxes else ()
        return self.store(videos=(*self.result.videos, video), tubes=(*self.result.tubes, *tubes))

    def store(self, **changes):
        write_run(replace(self.result, **changes), self.out)
        self.result = read_run(self.out)
        return self

    def hint(self, *rows):
        (self.out / "hints.csv").write_text("\n".join(["video,frame,x1,y1,x2,y2", *rows]) + "\n")


def boxes_of(result):
    """Every known frame's boxes, by video and frame."""
    videos = {*result.tubes_by_video, *result.empty}
    return {(video, n): boxes for video in videos for n, boxes in result.boxes_by_frame(video).items()}
