"""Footage that shows each frame's number, and runs on it that are made without the pipeline."""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from cotube.formats.run import write_run
from cotube.types import Result, Tube, Video

WIDTH, HEIGHT = 160, 96
BITS = 8


def picture(number):
    """Draw the number in binary along the top, lowest bit first, over a plain grey."""
    image = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
    bits = (number >> np.arange(BITS)) & 1
    image[:16] = np.repeat(255 * bits, WIDTH // BITS)[:, None]
    return image


def number_in(image):
    """Read the number from a picture of any size."""
    height, width = image.shape[:2]
    samples = image[height // 12, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return int(((samples > 128) << np.arange(BITS)).sum())


def box(number):
    """The box of each frame, whose left edge is the frame's number."""
    return [number, 40, number + 50, 80]


def write_clip(path, count, codec="libx264", gaps=(40,), pixel_aspect=1):
    """Write a video whose frames last `gaps` milliseconds in turn, or images if `path` has no suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".png":
        return Image.fromarray(picture(0)).save(path)
    if not path.suffix:
        path.mkdir()
        for number in range(count):
            Image.fromarray(picture(number)).save(path / f"{number}.png")
        return
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, Fraction(1000 * len(gaps), sum(gaps)), width=WIDTH, height=HEIGHT)
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        for number, time in enumerate(np.cumsum([0, *np.resize(gaps, count - 1)]).tolist()):
            frame = av.VideoFrame.from_ndarray(picture(number), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


def video(name, count, **fields):
    label = name.partition("/")[0] if "/" in name else ""
    known = {"width": WIDTH, "height": HEIGHT, "frame_count": count, "fps": 25.0, "shots": ((0, count),)}
    return Video(name=name, label=label, **known | fields)


def tube(video, score=0.9, frames=None):
    frames = np.arange(video.frame_count) if frames is None else np.array(frames)
    boxes = np.float32([box(frame) for frame in frames])
    scores = np.broadcast_to(np.float32(score), frames.shape)
    return Tube(video.name, video.label, 0, frames, frames / 25, boxes, scores)


def track(video, number, frames, box_at):
    """A tube whose box on each frame is `box_at(frame)`."""
    return replace(tube(video, frames=frames), track=number, boxes=np.float32([*map(box_at, frames)]))


def make_run(folder, videos, tubes=None, **fields):
    """Write a run into folder/out, and into folder/clips the footage that is not there yet."""
    for entry in videos:
        if entry.frame_count and not (folder / "clips" / entry.name).exists():
            write_clip(folder / "clips" / entry.name, entry.frame_count)
    tubes = [tube(entry) for entry in videos if entry.frame_count] if tubes is None else tubes
    write_run(
        Result(videos=tuple(videos), tubes=tuple(tubes), clips=folder / "clips", **fields), folder / "out"
    )
    return folder / "out"


def write_boxes(path, *rows):
    path.write_text("\n".join(["video,frame,x1,y1,x2,y2", *rows, ""]), encoding="utf-8")
    return path
