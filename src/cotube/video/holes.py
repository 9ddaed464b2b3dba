"""Notice frames that the demuxer lost, which it passes over without an error."""

from pathlib import Path

import av
from av.container import InputContainer

from cotube.video.endings import tail_of

OVERHEAD = 256
"""The most bytes that Matroska and FLV put between two packets."""
LAG = 3
"""How many packets after the one that is flagged a transport stream's loss may show."""
STATING_LENGTH = ("matroska,webm", "avi", "asf", "flv", "ivf", "nut")
"""Formats with a duration in their header, whose demuxers may give up early without an error."""
SLACK = 0.05
"""The share by which a sound file's header may overstate its duration."""


def stamp_of(packet: av.Packet) -> int | None:
    """A packet's stored time."""
    return packet.dts if packet.pts is None else packet.pts


class HoleFinder:
    """Follows a file's packets, of all streams.

    A hole needs both missing bytes and missing time: joined recordings and padding show
    only the first, and a variable frame rate only the second.
    """

    def __init__(self, demuxer: str, stream: int, period: int) -> None:
        self._contiguous, self._transport = demuxer in ("matroska,webm", "flv"), demuxer == "mpegts"
        self._stream, self._period = stream, period
        self._end: int | None = None
        self._clock: int | None = None
        self._suspect = 0

    def follows_hole(self, packet: av.Packet) -> bool:
        """Whether video was lost in or just before this packet."""
        if self._contiguous and packet.pos is not None:
            if self._end is not None and packet.pos > self._end + OVERHEAD:
                self._suspect = 1
            unsized = packet.has_sidedata("matroska_block_additional")
            self._end = None if unsized else max(packet.pos, self._end or 0) + packet.size
        if packet.stream_index != self._stream:
            return False
        if not self._transport and (packet.is_corrupt or not self._contiguous):
            return packet.is_corrupt

        stamp = packet.pts if self._contiguous else packet.dts
        late = False
        if stamp is not None:
            late = self._clock is not None and stamp > self._clock + 1.5 * self._period
            self._clock = max(stamp, self._clock or stamp) if self._contiguous else stamp
        hole = late and (self._suspect > 0 or packet.is_corrupt)
        self._suspect = LAG if packet.is_corrupt else self._suspect - 1
        return hole


class Reach:
    """How far a file's packets, of all streams, have come in time and in bytes."""

    def __init__(self) -> None:
        self._seconds, self._bytes = 0.0, 0

    def extend(self, packet: av.Packet) -> None:
        stamp = stamp_of(packet)
        if stamp is not None and packet.time_base:
            self._seconds = max(self._seconds, (stamp + (packet.duration or 0)) * float(packet.time_base))
        self._bytes = max(self._bytes, (packet.pos or 0) + packet.size)

    def falls_short(self, path: Path, container: InputContainer, period: float) -> bool:
        """Whether the end of the file gave no packets.

        Headers can be wrong, so bytes must be left over for the time that is missing. Zeros are what a
        copy leaves that was stopped after its space had been set aside.
        """
        size = path.stat().st_size
        if container.format.name == "yuv4mpegpipe":  # Nothing follows its last frame.
            return self._bytes < size
        duration = (container.duration or 0) / av.time_base
        if container.format.name not in STATING_LENGTH or duration <= self._seconds + 1.5 * period:
            return False
        missing, unread = 1 - self._seconds / duration, 1 - self._bytes / size
        return unread > missing / 2 and (missing > SLACK or not any(tail_of(path)))
