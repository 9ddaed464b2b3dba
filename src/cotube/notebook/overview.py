"""How a result prints: one line at a prompt, and a table with thumbnails in a notebook."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape

import numpy as np

from cotube.errors import CotubeError
from cotube.formats.names import named_videos
from cotube.notebook.lookup import printable, video_named
from cotube.notebook.pictures import boxed_frame
from cotube.runtime.wording import counted, listed
from cotube.types import Result, Source, Tube, Video
from cotube.video import sources_of

ROWS = 10
THUMBNAIL = 240, 135
"""The most pixels across and down."""
EARLY = 300
"""A thumbnail is of one of the first so many frames, since all before it must be decoded."""
COLUMNS = "", "video", "label", "frames", "tracks", "boxes", "mean score", "status"


def headline(result: Result) -> str:
    """Return the counts of videos, tracks and boxes, and the labels."""
    faults = Counter(video.status for video in result.videos if video.status != "ok")
    videos = counted(len(named_videos(result)), "photo" if result.stills else "video")
    if faults:
        videos += f" ({', '.join(f'{count:,} {status}' for status, count in sorted(faults.items()))})"
    boxes = counted(sum(len(tube.frames) for tube in result.tubes), "box")
    labels = listed([printable(label) for label in result.labels if label])
    return f"{videos}, {counted(len(result.tubes), 'track')}, {boxes}" + (labels and f" of {labels}")


def html_table(result: Result) -> str:
    """Return a row for each of the first videos. Footage that is out of reach costs only its thumbnail."""
    names, sources = sorted(named_videos(result)), cache(lambda: sources_of(result))
    rows = ["".join(f"<th>{column}</th>" for column in COLUMNS)]
    for name in names[:ROWS]:
        video, tubes = video_named(result, name), result.tubes_by_video.get(name, [])
        scores = np.concatenate([[], *(tube.scores for tube in tubes)])
        status = "rejected" if name in result.rejected else video.status
        cells = (
            name,
            listed(sorted({tube.label for tube in tubes})) or video.label,
            f"{video.frame_count:,}" if video.frame_count else "",
            f"{len(tubes):,}",
            f"{len(scores):,}",
            f"{scores.mean():.2f}" if len(scores) else "",
            f"{status}: {video.error}" if video.error else status,
        )
        picture = _thumbnail(video, tubes, sources) if video.frame_count else ""
        rows.append("".join(f"<td>{cell}</td>" for cell in (picture, *map(_text, cells))))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    more = f"<p>And {len(names) - ROWS:,} more. <code>to_pandas()</code> has all the boxes.</p>"
    # The classes keep a notebook from reading a name between dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(headline(result))}</p>'
        f"<table>{body}</table>{more if len(names) > ROWS else ''}</div>"
    )


def _thumbnail(video: Video, tubes: Sequence[Tube], sources: Callable[[], Mapping[str, Source]]) -> str:
    """Show the first frame of the longest track that starts early."""
    early = [tube.frames for tube in tubes if len(tube.frames) and tube.frames[0] < EARLY]
    frame = int(max(early, key=len)[0]) if early else 0
    scale = min(THUMBNAIL[0] / video.width, THUMBNAIL[1] / video.height)
    size = max(1, round(video.width * scale)), max(1, round(video.height * scale))
    try:
        picture = boxed_frame(sources()[video.name], video, tubes, frame, size)
    except CotubeError as error:
        return f'<span title="{_text(str(error))}">no picture</span>'
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    data = base64.b64encode(jpeg.getvalue()).decode()
    return f'<img src="data:image/jpeg;base64,{data}" alt="frame {frame}" title="frame {frame}">'


def _text(text: str) -> str:
    return escape(printable(text))
