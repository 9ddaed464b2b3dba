"""One frame with its boxes and tracks drawn on."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cotube.boxes import centre, twice
from cotube.notebook.lookup import check_frame, video_named
from cotube.types import ASSUMED_RATE, Result, Size, Source, Tube, Video
from cotube.video import read_again, sources_of

COLOURS = (
    *("#3ddc97", "#ff5c8a", "#ffc53d", "#5ab0ff", "#c77dff"),
    *("#ff8a3d", "#3de0e0", "#b5d33d", "#ffa8e8", "#c9a27e"),
)
"""Light enough for black text."""
PIXELS_PER_LINE = 320
"""Lines and text grow by one step for this many pixels of the picture's longer side."""


def track_colour(track: int) -> str:
    """Return the same colour for a track in pictures and plots."""
    return COLOURS[track % len(COLOURS)]


def shown(result: Result, name: str, frame: int, trail: float) -> Image.Image:
    """Return a frame at the size that the boxes refer to."""
    video = video_named(result, name)
    check_frame(video, frame)
    source, tubes = sources_of(result)[name], result.tubes_by_video.get(name, [])
    return boxed_frame(source, video, tubes, frame, (video.width, video.height), trail)


def boxed_frame(
    source: Source, video: Video, tubes: Sequence[Tube], number: int, size: Size, trail: float = 0
) -> Image.Image:
    """Return a frame at a size, with the tubes' boxes and their paths over the last `trail` seconds."""
    ((_, frame),) = read_again(source, video, [number], threads=0)
    picture = Image.fromarray(frame.rgb(size))
    pen, line = ImageDraw.Draw(picture), max(1, round(max(size) / PIXELS_PER_LINE))
    font, scale = ImageFont.load_default(6 + 4 * line), twice(np.divide(size, frame.size))
    since = number - max(trail, 0) * (video.fps or ASSUMED_RATE)
    for tube in (tube for tube in tubes if number in tube.frames):
        boxes = tube.boxes[(tube.frames >= since) & (tube.frames <= number)] * scale
        colour, (x1, y1, x2, y2) = track_colour(tube.track), boxes[-1].round().tolist()
        pen.line(centre(boxes).ravel().tolist(), colour, line, joint="curve")
        pen.rectangle((x1, y1, max(x1, x2 - 1), max(y1, y2 - 1)), outline=colour, width=line)
        width, height = (edge + 2 * line for edge in font.getbbox(str(tube.track))[2:])
        left, top = np.clip([x1, y1 - height], 0, np.subtract(size, [width, height])).tolist()
        pen.rectangle((left, top, left + width, top + height), colour)
        pen.text((left + line, top), str(tube.track), "black", font)
    return picture
