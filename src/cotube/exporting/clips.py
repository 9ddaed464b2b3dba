"""Whole videos with their tracks, for trackers and annotation tools.

Those tools count frames by their own rules, and browsers play few codecs. So each video is written again:
upright, one frame for each of the run's, at a constant whole rate.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cotube.exporting.footage import Footage, visible
from cotube.exporting.keyframes import simplify
from cotube.exporting.options import ExportOptions
from cotube.exporting.selection import select_boxes
from cotube.exporting.threads import Threads, save_images
from cotube.formats.exchange import Clip, Track
from cotube.runtime.side_by_side import Progress
from cotube.video import write_video


def as_clip(footage: Footage, options: ExportOptions, *, to_edit: bool) -> Clip:
    """Describe a video's tracks on every frame, or if `to_edit` on keyframes of its H.264 copy."""
    width, height = footage.size
    (start, stop), searched = footage.stretch, footage.searched
    tracks, pinned = [], footage.pinned[start:stop]
    for tube in footage.tubes:
        shown = visible(tube) & searched[tube.frames]
        if shown.any():
            frames = tube.frames[shown] - start
            sure = select_boxes(footage, tube, options)[0][shown]
            last = np.append(np.diff(frames) > 1, True)
            track = Track(label=tube.label, frames=frames, boxes=tube.boxes[shown], sure=sure, last=last)
            tracks.append(simplify(track, options.keyframe_iou, pinned) if to_edit else track)
    return Clip(
        video=footage.video.name,
        stem=footage.stem,
        size=(width + width % 2, height + height % 2) if to_edit else (width, height),
        frame_count=stop - start,
        stretch=None if searched.all() else (start, stop),
        rate=max(1, round(footage.rate)),
        tracks=tuple(tracks),
    )


def write_frames(
    footage: Sequence[Footage],
    clips: Sequence[Clip],
    path_of: Callable[[Clip, int], Path],
    progress: Progress | None,
) -> None:
    """Write every searched frame of each video as an image."""
    work = Threads(sum(clip.frame_count for clip in clips), progress)

    def write(index: int) -> None:
        one, clip = footage[index], clips[index]
        frames = enumerate(work.frames(one, range(*one.stretch)))
        save_images((path_of(clip, place), one.shown(frame)) for place, (_, frame) in frames)

    work.map(write, range(len(clips)))


def write_copies(
    footage: Sequence[Footage],
    clips: Sequence[Clip],
    path_of: Callable[[Clip], Path],
    progress: Progress | None,
) -> None:
    """Write each video as an H.264 file, in which an odd side grows by a pixel."""
    work = Threads(sum(clip.frame_count for clip in clips), progress)

    def write(index: int) -> None:
        one, clip = footage[index], clips[index]
        frames = work.frames(one, range(*one.stretch))
        path_of(clip).parent.mkdir(parents=True, exist_ok=True)
        write_video(path_of(clip), (one.shown(frame) for _, frame in frames), clip.rate)

    work.map(write, range(len(clips)))
