"""Read and split a video file."""

import struct
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from zlib import crc32

import av
from av.video.frame import PictureType

from cotube.errors import DamagedVideoError, VideoError
from cotube.types import ASSUMED_RATE
from cotube.video.apertures import shown_part
from cotube.video.chunks import Chunk, Entry, even_cuts, spread
from cotube.video.container import check_stated_size
from cotube.video.decoder import REORDERING, Decoder
from cotube.video.endings import is_cut_short
from cotube.video.frame import Frame, Orientation, Picture
from cotube.video.holes import stamp_of
from cotube.video.levels import SAMPLED_FRAMES, Levels, measure
from cotube.video.planes import deep_samples, is_deep, picture_of
from cotube.video.resampling import WHOLE, Region

MAX_PIXEL_ASPECT = 8
"""A more extreme shape is taken for a faulty tag."""


def read_file(
    path: Path, chunk: Chunk, threads: int, wanted: Callable[[int], bool] | None
) -> Iterator[Frame]:
    """Yield a chunk's frames, then raise if any were lost."""
    with closing(Decoder(path, threads, wanted)) as decoder:
        frames = decoder.frames()
        opening = _opening(frames, decoder)
        orientation = _orientation(opening[2])
        stored = opening[2].width, opening[2].height
        size, window = orientation.turn_size(stored), shown_part(path, decoder.stream, stored)
        levels = chunk.levels or (_levels(path) if is_deep(opening[2].format) else None)
        aspect = float(decoder.stream.sample_aspect_ratio or 1)
        if not 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT:
            aspect = 1.0
        aspect = 1 / aspect if orientation.transpose else aspect
        frames = decoder.frames(chunk.start) if isinstance(chunk.start, Entry) else chain([opening], frames)
        del opening
        for number, time, frame in frames:
            if chunk.stop is not None and (number == chunk.stop or number > chunk.stop + REORDERING):
                break
            whole = Frame(picture_of(frame, WHOLE, levels), orientation, size, time, aspect, packet=number)
            yield whole if window == WHOLE else _cropped(whole, picture_of(frame, window, levels), window)
        if decoder.damaged:
            decoder.check_memory()
    if chunk.stop is None and is_cut_short(path):
        raise DamagedVideoError(f"{path} is cut off before its end. Copy it again to get the rest.")
    if decoder.damaged:
        raise DamagedVideoError(f"{path} has damaged or missing frames. Copy it again to get them all.")


def split_file(path: Path, length: int) -> list[Chunk]:
    """Cut at the sound keyframes that are nearest to even cuts."""
    with closing(Decoder(path)) as decoder:
        deep = is_deep(decoder.stream.codec_context.format)
        entries, counts, total = _keyframes(decoder)
    levels = _levels(path) if deep else None
    cuts = even_cuts(total, length)
    if not cuts or not entries:
        return [Chunk(total).with_levels(levels)]

    chunks = []
    start, done, seconds = None, 0, 0.0
    with closing(Decoder(path)) as decoder:
        opening, origin, _ = _opening(decoder.frames(), decoder)
        for index in dict.fromkeys(_nearest(counts, cut) for cut in cuts):
            entry, count = entries[index], counts[index]
            roomy = min(count - done, total - count) >= length / 2
            if roomy and entry.packet > opening and _decodes_alone(decoder, entry):
                chunks.append(Chunk(count - done, start, entry.packet, seconds))
                time = decoder.seconds(entry.stamp and entry.stamp + entry.shift)
                seconds = count / ASSUMED_RATE if time is None or origin is None else time - origin
                start, done = entry, count
    return [chunk.with_levels(levels) for chunk in (*chunks, Chunk(total - done, start, None, seconds))]


def _keyframes(decoder: Decoder) -> tuple[list[Entry], list[int], int]:
    """Return the keyframes, how many frames come before each, and how many there are in all."""
    total = 0
    entries, counts = [], []
    for number, shift, packet in decoder.packets():
        if packet.is_keyframe and not packet.is_discard:
            entries.append(Entry(number, packet.pos, crc32(packet), stamp_of(packet), shift))
            counts.append(total)
        total += not packet.is_discard
    return entries, counts, total


def _levels(path: Path) -> Levels:
    """Measure deep grey on keyframes where there are enough, and else on frames from one whole pass."""
    with closing(Decoder(path)) as decoder:
        entries, _, total = _keyframes(decoder)
    with closing(Decoder(path)) as decoder:
        if len(entries) >= SAMPLED_FRAMES:
            chosen = [entries[index] for index in spread(len(entries), SAMPLED_FRAMES)]
            frames = (frame for entry in chosen for *_, frame in islice(decoder.frames(entry), 1))
        else:
            numbers = spread(total, SAMPLED_FRAMES)
            frames = (frame for number, (*_, frame) in enumerate(decoder.frames()) if number in numbers)
        return measure(map(deep_samples, frames))


def _cropped(whole: Frame, picture: Picture, window: Region) -> Frame:
    edges = zip(whole.orientation.upright_part(window), whole.size * 2, strict=True)
    x1, y1, x2, y2 = (round(share * side) for share, side in edges)
    return replace(whole, picture=picture, size=(x2 - x1, y2 - y1), uncropped=whole, offset=(x1, y1))


def _nearest(counts: list[int], cut: int) -> int:
    after = min(bisect_left(counts, cut), len(counts) - 1)
    return min(max(after - 1, 0), after, key=lambda index: abs(counts[index] - cut))


def _decodes_alone(decoder: Decoder, entry: Entry) -> bool:
    """Containers also flag packets that are damaged, or that only begin a gradual refresh."""
    for _, _, frame in decoder.frames(entry):
        return bool(frame.key_frame) and frame.pict_type == PictureType.I and not frame.is_corrupt
    return False


def _opening(
    frames: Iterator[tuple[int, float | None, av.VideoFrame]], decoder: Decoder
) -> tuple[int, float | None, av.VideoFrame]:
    for opening in frames:
        return opening
    decoder.check_memory()
    check_stated_size(decoder.path)
    raise VideoError(
        f"{decoder.path} has no frame that decodes: it is damaged or encrypted. "
        "Check that it plays, and convert it to H.264."
    )


def _orientation(frame: av.VideoFrame) -> Orientation:
    """Read the display matrix, which takes (x, y) to (a x + c y, b x + d y), to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)
