"""A lack of memory is never taken for a fault of the footage."""

import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from video.footage import encode, save_stack

SQUEEZED = """
import resource, sys
import psutil
from cotube.video import discover, read

for name in sys.argv[2:]:
    (source,) = discover(name).sources
    outcomes = set()
    for megabytes in (1, 4, 12, 30, 2000):
        limits = resource.getrlimit(resource.RLIMIT_AS)
        allowed = psutil.Process().memory_info().vms + megabytes * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (allowed, limits[1]))
        try:
            outcomes.add(f"{len(list(read(source, threads=int(sys.argv[1]))))} frames")
        except MemoryError:
            outcomes.add("no memory")
        resource.setrlimit(resource.RLIMIT_AS, limits)
    print(*sorted(outcomes), sep=", ")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize(
    ("name", "threads"), [("a.mp4", 1), ("a.ts", 4), ("a.avi", 1), ("a.tif", 1), ("a.webp", 1), ("folder", 1)]
)
def test_sound_footage_is_read_whole_or_memory_is_blamed(tmp_path, name, threads):
    path, frames = tmp_path / name, [np.full((1440, 2560, 3), 50 * shade, np.uint8) for shade in range(3)]
    if name == "folder":
        path.mkdir()
        for number, pixels in enumerate(frames):
            PIL.Image.fromarray(pixels[:1152, :2048]).save(path / f"{number}.png", compress_level=1)
    elif name in ("a.tif", "a.webp"):
        save_stack(path, frames, compression="packbits", method=0)
    else:
        encode(path, frames, *(("mpeg4", {}) if name == "a.avi" else ("libx264", {"preset": "ultrafast"})))
    ran = subprocess.run([sys.executable, "-c", SQUEEZED, str(threads), path], capture_output=True, text=True)
    assert ran.stdout == "3 frames, no memory\n", ran.stderr
