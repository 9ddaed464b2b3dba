"""Open a video file and nothing else."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from cotube.errors import VideoError
from cotube.video.endings import chunk_ends
from cotube.video.memory import check_memory

MAX_VIDEO_PIXELS = 8192 * 8192
DEMUXERS = (
    "asf,av1,avi,dhav,dv,flv,gif,h263,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mxf,nut,obu,ogg,rm,vc1,vvc,wtv,yuv4mpegpipe,cine,dnxhd,gxf,ifv,mpjpeg,nuv,ser,swf"
)
"""Formats that hold their own pictures. Playlists, scripts and file patterns are left out on purpose."""
OPTIONS = {
    "format_whitelist": DEMUXERS,
    "protocol_whitelist": "file",
    "enable_drefs": "0",
}
LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Earlier PyAV refuses a file whose tags are not UTF-8, unless told not to. Later PyAV has no such option."""
GLANCE_BYTES = 2**15
"""How much of a file of unknown kind is searched for a format."""
MOST_PREVIEWS = 8
"""Further JPEGs within a photo's file, which FFmpeg takes for frames."""


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """Open a file and choose its main video stream. The caller closes the container."""
    try:
        if path.is_dir():
            os.listdir(path)  # noqa: PTH208 - raises the reason why its frames were not found
        if not path.is_file():
            path.stat()
            raise VideoError(f"{path} is not a regular file. Pass a video file or a folder of frames.")
        check_not_empty(path)
        container = _open(path, max_pixels=str(MAX_VIDEO_PIXELS))
    except OSError as error:
        check_memory(path)
        raise VideoError(
            f"{path} cannot be opened: {error.strerror}. Check the file and its drive."
        ) from error
    except av.FFmpegError as error:
        check_memory(path)
        raise VideoError(f"{path} {_fault(path)}") from error
    try:
        return container, _main_stream(container, path)
    except VideoError:
        container.close()
        raise


def holds_video(path: Path) -> bool:
    """Whether FFmpeg decodes several sound frames from a file, which it does not from a photo."""
    try:
        with _open(path, max_pixels=str(MAX_VIDEO_PIXELS), formatprobesize=str(GLANCE_BYTES)) as container:
            enough = MOST_PREVIEWS + 2 if container.format.name in ("jpeg_pipe", "mjpeg") else 2
            stream = _main_stream(container, path)
            stream.codec_context.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
            return sum(not frame.is_corrupt for frame in islice(container.decode(stream), enough)) == enough
    except (OSError, av.FFmpegError, VideoError, IndexError):
        check_memory(path)
        return False


def check_stated_size(path: Path) -> None:
    """Refuse frames over the limit, of which a decoder that has that limit may not even tell the size."""
    with suppress(av.FFmpegError), _open(path, skip_frame="all") as container:
        _main_stream(container, path)


def check_not_empty(path: Path) -> None:
    """Refuse a file of no length."""
    if path.stat().st_size == 0:
        raise VideoError(f"{path} is empty (0 bytes). Copy it again from its source.")


def check_size(path: Path, width: int, height: int, limit: int) -> None:
    """Refuse frames of more than `limit` pixels."""
    if width * height > limit:
        raise VideoError(f"{path} is {width} x {height}, over the limit of {limit:,} pixels. Scale it down.")


def _open(path: Path, **options: str) -> InputContainer:
    return av.open(f"file:{path.absolute()}", "r", options=OPTIONS | options, **LENIENT)


def _main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    moving = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not moving:
        raise VideoError(f"{path} has no video stream, only sound, data or cover art. Leave it out.")
    best = container.streams.best("video")
    main = next((stream for stream in moving if best and stream.index == best.index), moving[0])
    if main.codec_context is None:
        raise VideoError(f"{path} uses a video codec that FFmpeg cannot decode. Convert it to H.264.")
    check_size(path, main.codec_context.width, main.codec_context.height, MAX_VIDEO_PIXELS)
    return main


def _fault(path: Path) -> str:
    with path.open("rb") as file:
        chunks = chunk_ends(file)
    if b"ftyp" in chunks and chunks.get(b"moov", float("inf")) > path.stat().st_size:
        return "has no index (moov atom): the recording or the copy was cut off. Copy it again, or repair it."
    return "is not a video in a format that cotube reads, or its header is damaged. Convert it to MP4."
