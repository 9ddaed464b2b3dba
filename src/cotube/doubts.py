"""Where a drawn box would teach most."""

import numpy as np
import scipy

from cotube.types import ASSUMED_RATE, Floats, Result, Video

JOIN = 0.5
"""What a doubtful join counts, against a box that is surely wrong."""
SPREAD, SETTLED = 0.3, 3.0
"""The seconds over which doubt is averaged, and over which it returns after a hint."""
TAUGHT = 0.5
"""What is left of a video's doubt for each of its hinted frames, since another video has more to teach."""


def doubt(result: Result, video: Video | str) -> Floats:
    """Return, for each frame, about how many of its boxes are wrong, missing, or on the wrong track."""
    if isinstance(video, str):
        video = next(one for one in result.videos if one.name == video)
    own, hinted = 1 - video.completeness(), np.zeros(video.frame_count, bool)
    for tube in result.tubes_by_video.get(video.name, ()):
        shown = tube.frames < video.frame_count
        own[tube.frames[shown]] += 1 - tube.scores[shown]
        hinted[tube.frames[shown]] |= tube.scores[shown] == 1
    rate, searched = video.fps or ASSUMED_RATE, slice(*video.analysed or [None])
    doubts = np.zeros(video.frame_count, np.float32)
    if len(own[searched]):
        doubts[searched] = scipy.ndimage.gaussian_filter1d(own[searched], SPREAD * rate, mode="nearest")
    np.add.at(doubts, [frame for frame, _ in video.doubtful_joins], JOIN)
    if hinted.any():
        away = scipy.ndimage.distance_transform_edt(~hinted) / rate
        doubts *= (1 - np.exp(-away / SETTLED)) * TAUGHT ** min(hinted.sum(), 3)
    return doubts
