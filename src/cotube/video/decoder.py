"""Decode a video stream from its beginning or from a keyframe, and note any damage on the way."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from zlib import crc32

import av

from cotube.video.chunks import Entry
from cotube.video.container import MAX_VIDEO_PIXELS, open_video
from cotube.video.holes import HoleFinder, Reach, stamp_of
from cotube.video.memory import check_memory, out_of_memory

BYTE_SEEKING = ("mpegts", "mpeg", "h264", "hevc", "mpegvideo", "m4v")
"""Formats without an index, whose clocks may be absent or reset."""
NO_TIMESTAMPS, CLOCK_RESETS = 0x80, 0x200
"""The flags AVFMT_NOTIMESTAMPS and AVFMT_TS_DISCONT of a format."""
LEAD_IN = 2**16
"""Bytes read before an entry, in which the demuxer finds where packets begin."""
REORDERING = 256
"""More packets than any decoder holds back."""


class Decoder:
    """One pass over a file's main video stream.

    Frames are traced to their packets by number, because stored times may be missing or out of order.
    """

    def __init__(self, path: Path, threads: int = 1, wanted: Callable[[int], bool] | None = None) -> None:
        self.path = path
        self.threads = threads
        self.damaged = False
        self.wanted = wanted
        """Takes a packet's number. An unwanted frame is left out if no other frame depends on it."""
        self._open()

    def close(self) -> None:
        self.container.close()

    def packets(self, entry: Entry | None = None) -> Iterator[tuple[int, int, av.Packet]]:
        """Yield the number, clock shift and data of each packet, from an entry or a freshly opened file."""
        number, shift = (entry.packet, entry.shift) if entry else (0, 0)
        clock = None
        for packet in self._seek(entry) if entry else self._demux():
            stamp = stamp_of(packet)
            if entry and number == entry.packet and stamp is not None and entry.stamp is not None:
                shift += entry.stamp - stamp  # Times that FFmpeg counts for itself start again after a seek.
            if packet.dts is not None:
                if self._resets and clock is not None and packet.dts < clock - self._period:
                    shift += clock + self._period - packet.dts
                clock = packet.dts
            yield number, shift, packet
            number += 1
        if self.container.format.name == "avi":  # Its packets have no times of their own to show a hole.
            self.damaged |= number < len(self.stream.index_entries)
        elif self.container.format.name == "mxf":  # Its duration is a count of frames.
            self.damaged |= number < (self.stream.duration or 0)

    def frames(self, entry: Entry | None = None) -> Iterator[tuple[int, float | None, av.VideoFrame]]:
        """Yield the packet number, time and pixels of each frame that is shown, in order."""
        stamps: dict[int, int | None] = {}
        stamp = None
        begun, shown = entry is None, False
        for frame in self._decode(entry, stamps):
            number = -1 if frame.pts is None else frame.pts
            if self._withholds and frame.is_corrupt:
                self.damaged |= shown  # A recording may begin between two keyframes.
                continue
            if entry and not begun:
                if number != entry.packet:
                    if number > entry.packet + REORDERING:
                        return
                    continue  # An open GOP's leading frames and their faults belong to the chunk before.
                begun, self.damaged = True, False
            # AVI stores times in decoding order, so a frame takes that of the packet that released it.
            stored = frame.dts if self.container.format.name == "avi" else stamps.get(number)
            stamp = stored if stored is not None or stamp is None else stamp + self._period
            self.damaged |= frame.is_corrupt
            shown = True
            yield number, self.seconds(stamp), frame

    def seconds(self, stamp: int | None) -> float | None:
        """Convert a stored time, if the format has any."""
        return None if stamp is None or not self._timed else stamp * self._tick

    def check_memory(self) -> None:
        """Raise if what looks like damage may be a lack of memory."""
        codec = self.stream.codec_context
        check_memory(self.path, min(codec.width * codec.height, MAX_VIDEO_PIXELS))

    def _open(self) -> None:
        self.container, self.stream = open_video(self.path)
        codec = self.stream.codec_context
        codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        self._withholds = codec.name == "hevc"
        if self._withholds:  # It would drop frames whose references are lost without a word.
            codec.options["flags"] = "+output_corrupt"
        codec.thread_count = self.threads
        codec.thread_type = "AUTO"
        flags = self.container.format.flags
        self._timed = not flags & NO_TIMESTAMPS
        self._resets = bool(flags & CLOCK_RESETS)
        self._tick = float(self.stream.time_base or 1)
        self._period = max(round(1 / (self._tick * float(self.stream.guessed_rate or 25))), 1)

    def _demux(self) -> Iterator[av.Packet]:
        try:
            holes = HoleFinder(self.container.format.name, self.stream.index, self._period)
            reach = Reach()
            for packet in self.container.demux():
                if packet.size:
                    self.damaged |= holes.follows_hole(packet)
                    reach.extend(packet)
                    if packet.stream_index == self.stream.index:
                        yield packet
            self.damaged |= reach.falls_short(self.path, self.container, self._period * self._tick)
        except av.FFmpegError:
            self.check_memory()
            self.damaged = True
        except IndexError:
            pass  # PyAV's closing flush trips over streams that appeared after the header.

    def _seek(self, entry: Entry) -> Iterator[av.Packet]:
        """Yield packets from the entry's on. Where a seek misses it, count packets from the beginning."""
        if entry.position is not None and self._jump(entry):
            packets = self._demux()
            for packet in packets:
                if packet.pos == entry.position and crc32(packet) == entry.checksum:
                    yield packet
                    yield from packets
                    return
                if packet.pos is not None and packet.pos > entry.position:
                    break
        self.close()
        self._open()
        yield from islice(self._demux(), entry.packet, None)

    def _jump(self, entry: Entry) -> bool:
        self.stream.codec_context.flush_buffers()
        try:
            if self.container.format.name in BYTE_SEEKING and entry.position is not None:
                self.container.seek(max(entry.position - LEAD_IN, 0), unsupported_byte_offset=True)
            elif entry.stamp is not None:
                self.container.seek(entry.stamp, stream=self.stream)
            else:
                return False
        except av.FFmpegError:
            return False
        return True

    def _decode(self, entry: Entry | None, stamps: dict[int, int | None]) -> Iterator[av.VideoFrame]:
        """Yield frames whose `pts` is their packet's number, and keep recent packets' times in `stamps`."""
        keyed, last = False, None
        for number, shift, packet in self.packets(entry):
            stamp = stamp_of(packet)
            stamps[number] = None if stamp is None else stamp + shift
            stamps.pop(number - REORDERING, None)
            packet.pts = number
            keyed |= packet.is_keyframe
            # In HEVC, a frame that FFmpeg takes for no reference can be one for a higher temporal layer.
            if self.wanted and (codec := self.stream.codec_context).name == "h264":
                codec.skip_frame = "DEFAULT" if self.wanted(number) else "NONREF"
            yield from self._send(packet)
            self.damaged &= keyed  # A recording may begin between two keyframes.
            last = packet.dts
        held = self._send(None)
        for late, frame in enumerate(held, self.stream.codec_context.reorder_depth - len(held) + 1):
            if frame.dts is None and last is not None:
                frame.dts = last + late * self._period  # As if more packets had come to release it.
            yield frame

    def _send(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return self.stream.codec_context.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, BlockingIOError) and not self.stream.codec_context.is_open:
                raise out_of_memory(self.path) from error  # Its threads could not be started.
            self.check_memory()
            self.damaged = True
            return []
