"""`--explain`: draw what each step made of a frame, from the entries that the phases stored."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from cotube.arrays import decompressed, resized
from cotube.errors import UsageError, VideoError
from cotube.jobs import panel
from cotube.jobs.detect import Detected
from cotube.jobs.findings import Findings, Steps
from cotube.jobs.outlines import Outline, Place
from cotube.jobs.records import fetch
from cotube.jobs.rereading import Reader
from cotube.jobs.work import Work
from cotube.method.cues.consensus import consensus_map, reliability, trimap
from cotube.method.discovery.common import CommonObject
from cotube.method.discovery.evidence import UserCue, gather
from cotube.method.discovery.keyframes import displayed_aspect
from cotube.method.discovery.matching import Match
from cotube.method.discovery.segments import Segment
from cotube.runtime.cache import Cache
from cotube.runtime.files import replacing
from cotube.types import Result

MOST_SCORES = 5
"""So many fit in a caption."""
Request = tuple[str, int]
"""A video's name, and a frame."""


def parse_requests(requests: Sequence[str], names: Sequence[str]) -> list[Request]:
    """Check each "VIDEO:FRAME" against the names of the videos."""
    parsed = []
    for request in [requests] if isinstance(requests, str) else requests:
        if not (match := re.fullmatch(r"(.+):([0-9]{1,9})", request, re.DOTALL)):
            raise UsageError(f"--explain takes VIDEO:FRAME, such as {names[0] + ':0'!r}, not {request!r}.")
        if match[1] not in names:
            guess = (get_close_matches(match[1], names, 1) or names)[0]
            raise UsageError(
                f"--explain names {match[1]!r}, which is not among the videos. "
                f"Give a path below CLIPS, such as {guess!r}."
            )
        parsed.append((match[1], int(match[2])))
    return list(dict.fromkeys(parsed))


def explain_frames(
    requests: Sequence[Request],
    outlines: Sequence[Outline],
    findings: Findings,
    result: Result,
    cache: Cache,
    out: Path,
    notify: Callable[[str], None],
) -> None:
    """Write a panel in OUT/explain for each request. One that cannot be drawn costs only a message."""
    by_name = {outline.source.name: outline for outline in outlines}
    for video, frame in requests:
        outline, path = by_name.get(video), out / "explain" / file_name(video, frame)
        refusal = f"Frame {frame} of {video} is not explained:"
        if outline is None:
            notify(f"{refusal} the hints reject the video.")
        elif outline.places and frame >= outline.frame_count:
            notify(f"{refusal} the video ends at frame {outline.frame_count - 1}.")
        elif video not in findings.tracks or not (place := outline.place_of(frame)):
            notify(f"{refusal} it {'could not be read' if outline.error else 'was not analysed'}.")
        elif obstacle := _obstacle(path):
            notify(f"{refusal} {obstacle} is in the way. Move it.")
        else:
            try:
                rows = _rows(outline, place, frame, findings, result, cache)
            except VideoError as error:
                notify(f"{refusal} {error}")
                continue
            with replacing(path) as temporary:
                panel.assemble(f"{video}, frame {frame}", rows).save(temporary)
            notify(f"Frame {frame} of {video} is explained in {path}")


def file_name(video: str, frame: int) -> str:
    """Name a panel portably. The digest keeps apart the videos whose names come out alike."""
    plain = re.sub(r"[^A-Za-z0-9]+", "-", video)[-100:].lstrip("-")
    return f"{plain}_{frame:06d}_{hashlib.sha256(os.fsencode(video)).hexdigest()[:6]}.png"


def detector_steps(
    work: Work,
    matches: Mapping[str, str],
    detections: Mapping[str, str],
    cues: Mapping[str, UserCue],
    place: Place,
    index: int,
    frame: int,
) -> Steps:
    """Return a keyframe's cues, and the detections that are nearest to a frame."""
    found = fetch(work.cache, detections[place.key], Detected) if place.key in detections else []
    seen = [one.seen for one in found]
    nearest = int(seen[0].frames[np.abs(seen[0].frames - frame).argmin()]) if seen else frame
    boxes = np.vstack(
        [np.empty((0, 4), np.float32), *(one.found.boxes[one.found.frames == nearest] for one in seen)]
    )
    if place.key not in matches:
        return Steps({}, None, boxes, nearest)
    segment, match = fetch(work.cache, place.key, Segment), fetch(work.cache, matches[place.key], Match)
    evidence = gather(segment, match, work.features, cues)
    own = {name: cue[index] for name, cue in evidence.cues.items()}
    return Steps(own, CommonObject(segment, evidence, work.features).masks[index], boxes, nearest)


def _rows(
    outline: Outline, place: Place, frame: int, findings: Findings, result: Result, cache: Cache
) -> list[list[panel.Tile]]:
    """Draw the nearest keyframe's cues, their votes and its mask, and then the outcome."""
    if place.key not in findings.matches:
        return [_outcome(outline, place, frame, findings.steps(place, 0, frame), result)]
    segment = fetch(cache, place.key, Segment)
    index = int(np.abs(place.start + segment.keyframes - frame).argmin())
    steps, image = findings.steps(place, index, frame), decompressed(segment.jpegs[index])
    outcome = _outcome(outline, place, frame, steps, result)
    assert steps.mask is not None
    size = panel.tile_size(image.shape[1] / image.shape[0])
    cues = [resized(cue, image.shape) for cue in steps.cues.values()]
    trimaps, reliabilities = np.stack([*map(trimap, cues)]), np.array([*map(reliability, cues)], np.float32)
    consensus = consensus_map(trimaps, reliabilities) / max(reliabilities.sum(), 1e-6)
    top = [(f"Keyframe {place.start + segment.keyframes[index]}", panel.photo(image, size))]
    middle = [("Consensus: orange for, blue against", panel.votes(consensus, size))]
    for (name, cue), votes, trust in zip(steps.cues.items(), trimaps, reliabilities, strict=True):
        top.append((f"{name}: reliability {trust:.2f}", panel.heat(cue, size)))
        middle.append((f"Trimap of {name}", panel.votes(votes, size)))
    return [top, middle, [("Mask", panel.masked(image, steps.mask, size)), *outcome]]


def _outcome(outline: Outline, place: Place, frame: int, steps: Steps, result: Result) -> list[panel.Tile]:
    """Draw the proposals and the boxes on the frame itself."""
    with Reader(outline.reels[place.chunk]) as reader:
        shown = reader.frame(place.offset + frame - place.start)
        image = shown.rgb(panel.tile_size(displayed_aspect(shown)))
    count = len(steps.proposals)
    caption = f"{count} proposals, made on frame {steps.proposed_on}" if count else "No proposals"
    tubes = result.tubes_by_video.get(outline.source.name, ())
    rows = [(tube, row) for tube in tubes for row in np.flatnonzero(tube.frames == frame)]
    scores = ", ".join(f"{tube.scores[row]:.2f}" for tube, row in rows[:MOST_SCORES])
    boxes = [tube.boxes[row] for tube, row in rows]
    return [
        (caption, panel.boxed(image, list(steps.proposals), outline.size, width=1)),
        (f"Box, with score {scores}" if rows else "No box", panel.boxed(image, boxes, outline.size, width=3)),
    ]


def _obstacle(path: Path) -> Path | None:
    """Return what stands where a panel's folder goes, or is no plain file and has its name."""
    if os.path.lexists(path.parent) and not path.parent.is_dir():
        return path.parent
    return path if path.is_symlink() or path.is_dir() else None
