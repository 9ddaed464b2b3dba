"""The paths of a video's tracks, as a Matplotlib plot."""

from typing import TYPE_CHECKING

import numpy as np

from cotube.boxes import centre
from cotube.notebook.libraries import library
from cotube.notebook.lookup import printable, video_named
from cotube.notebook.pictures import track_colour
from cotube.types import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_trajectories(result: Result, name: str, ax: "Axes | None") -> "Axes":
    """Draw a line for each track, broken where it has no box, with a dot and its number at the end."""
    video = video_named(result, name)
    ax = ax or library("matplotlib.pyplot", "plot_trajectories").subplots()[1]
    for tube in (tube for tube in result.tubes_by_video.get(name, ()) if len(tube.frames)):
        gaps = np.flatnonzero(np.diff(tube.frames) > 1) + 1
        path = np.insert(centre(tube.boxes), gaps, np.nan, axis=0)
        ax.plot(*path.T, "o-", markevery=[-1], color=track_colour(tube.track), label=f"track {tube.track}")
        ax.annotate(str(tube.track), path[-1], xytext=(4, 4), textcoords="offset points")
    if video.width:
        ax.set(xlim=(0, video.width), ylim=(0, video.height))
    ax.yaxis.set_inverted(True)
    ax.set(xlabel="x (pixels)", ylabel="y (pixels)", aspect="equal")
    ax.set_title(printable(name), parse_math=False)
    return ax
